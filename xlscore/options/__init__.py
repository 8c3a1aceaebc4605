"""Every option, declared once. Flags, the Setup sheet, settings ranges and keywords all come from here."""

from xlscore.options.declaration import CARD_METHODS, METHODS, OPTIONS, Option, Options
from xlscore.options.merge import find_option, parse_arguments, resolve

__all__ = [
    "CARD_METHODS",
    "METHODS",
    "OPTIONS",
    "Option",
    "Options",
    "find_option",
    "parse_arguments",
    "resolve",
]
