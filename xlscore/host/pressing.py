"""The press of a button, from reading the workbook to the closing message."""

import tempfile
import traceback
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from xlscore.errors import Place
from xlscore.host.buttons import BUTTONS, act
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.saving import copies_kept
from xlscore.table.book import Book, own_sheets
from xlscore.table.cells import Grid
from xlscore.workflow.results.edits import FORMULA, edited_cells, recorded, upset_formulas

_MOST_LINES = 6
_ONE_SHEET_ONLY = (".csv", ".tsv", ".txt", ".prn")
_TOLD = ("set_up", "score", "validate", "import")
"""The results whose sheets do not hold their message and notes."""


class ButtonHost(Protocol):
    """A spreadsheet program, with the workbook whose button was pressed."""

    def book(self) -> Book: ...

    def active_sheet(self) -> str: ...

    def progress(self, message: str) -> None: ...

    def draw(self, report: Report) -> None: ...

    def tell(self, message: str) -> None: ...

    def confirm(self, question: str) -> bool: ...

    def formulas(self, sheet: str) -> Mapping[tuple[int, int], str]:
        """By row and column, in Excel's notation. Text that starts with ``=`` may be among them."""

    def save_as(self, suggestion: str) -> Path | None:
        """Where the user wants a file of about this name, or None if they cancel."""


def press(name: str, host: ButtonHost) -> None:
    host.progress("Reading the workbook")
    book = host.book()
    result = act(name, book, host.active_sheet(), host.progress)
    if BUTTONS[name].case.is_document:
        _save_document(host, book, result)
        return
    host.progress("Laying out the sheets")
    report = recorded(result.report(Placement(book)), book)
    question = _question(host, book, report)
    if question and not host.confirm(question):
        return
    notes = upset_formulas(book, report, _users_formulas(host, book))
    host.draw(report)
    lines = [result.message, *map(str, (*notes, *result.notes))] if name in _TOLD else list(map(str, notes))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"… and {len(lines) - _MOST_LINES:,} more notes."]
    if lines:
        host.tell("\n\n".join(lines))


def _save_document(host: ButtonHost, book: Book, document: Any) -> None:
    from xlscore.batch.word import save_document

    if path := host.save_as(f"{Path(book.name).stem} model.docx"):
        with copies_kept() as notes:
            save_document(document, path)
        host.tell("\n\n".join([f"Written to {path}", *map(str, notes)]))


def _question(host: ButtonHost, book: Book, report: Report) -> str:
    """What could be lost by drawing the report, or nothing."""
    risks = []
    if Path(book.name).suffix.lower() in _ONE_SHEET_ONLY:
        risks.append(
            f"{book.name} is a text file, such as CSV, which holds one sheet. If you save it with a result sheet "
            "in view, that sheet takes the place of your table. Use File > Save As, and choose .xlsx."
        )
    if edited := edited_cells(book, report, partial(_entries, host, book)):
        places = "; ".join(map(str, edited[:_MOST_LINES])) + ("; and more" if edited[_MOST_LINES:] else "")
        risks.append(
            f"What you typed in these places will be overwritten, and that cannot be undone: {places}. "
            "To keep it, cancel, and copy the sheet."
        )
    return "\n\n".join([*risks, "Go on?"]) if risks else ""


def _entries(host: ButtonHost, book: Book, sheet: str) -> Grid:
    formulas = host.formulas(sheet)
    return [
        [
            cell if formulas.get((row, column), cell) == cell else FORMULA
            for column, cell in enumerate(cells, 1)
        ]
        for row, cells in enumerate(book.cells(sheet), 1)
    ]


def _users_formulas(host: ButtonHost, book: Book) -> Iterator[tuple[Place, str]]:
    ours = own_sheets(book).values()
    for sheet in book.sheet_names():
        if sheet not in ours:
            yield from ((Place(sheet, *at), text) for at, text in host.formulas(sheet).items())


def unexpected(error: Exception) -> str:
    """What to tell the user of an error that is no `XlscoreError`."""
    log = Path(tempfile.gettempdir()) / "xlscore-error.txt"
    log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    return (
        f"xlscore could not finish ({type(error).__name__}: {str(error)[:300]}).\n\n"
        "If a cell was being edited or a dialog was open, close it and press the button again. "
        f"Otherwise please report this, with the details in {log}."
    )
