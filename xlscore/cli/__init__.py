"""The command line. Commands import their work when they run, so that ``--help`` is quick."""

from xlscore.cli.commands import main

__all__ = ["main"]
