"""``python -m xlscore``."""

from xlscore.cli import main

main()
