"""The press of a button, from reading the workbook to the closing message."""

import tempfile
import traceback
from pathlib import Path
from typing import Protocol

from xlscore.host.buttons import act
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.table.book import Book

_MOST_NOTES = 5
_TOLD = ("set_up", "score", "validate")
"""The results whose sheets do not hold their message and notes."""


class Host(Protocol):
    """A spreadsheet program, with the workbook whose button was pressed."""

    def book(self) -> Book: ...

    def active_sheet(self) -> str: ...

    def progress(self, message: str) -> None: ...

    def draw(self, report: Report) -> None: ...

    def tell(self, message: str) -> None: ...

    def confirm(self, question: str) -> bool: ...


def press(name: str, host: Host) -> None:
    host.progress("Reading the workbook")
    book = host.book()
    result = act(name, book, host.active_sheet(), host.progress)
    host.draw(result.report(Placement(book)))
    if name in _TOLD:
        lines = [result.message, *map(str, result.notes[:_MOST_NOTES])]
        if len(result.notes) > _MOST_NOTES:
            lines.append(f"… and {len(result.notes) - _MOST_NOTES:,} more notes.")
        host.tell("\n\n".join(lines))


def unexpected(error: Exception) -> str:
    """What to tell the user of an error that is no `XlscoreError`."""
    log = Path(tempfile.gettempdir()) / "xlscore-error.txt"
    log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    return (
        f"xlscore could not finish ({type(error).__name__}: {str(error)[:300]}).\n\n"
        "If a cell was being edited or a dialog was open, close it and press the button again. "
        f"Otherwise please report this, with the details in {log}."
    )
