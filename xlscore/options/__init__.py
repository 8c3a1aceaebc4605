"""Every option, declared once. Flags, the Setup sheet, settings ranges and keywords all come from here."""

from xlscore.options.declaration import CARD_METHODS, METHODS, OPTIONS, Option, Options
from xlscore.options.merge import applies, as_settings, find_option, parse_arguments, resolve, unused_options

__all__ = [
    "CARD_METHODS", "METHODS", "OPTIONS", "Option", "Options",
    "applies", "as_settings", "find_option", "parse_arguments", "resolve", "unused_options",
]  # fmt: skip
