"""What surrounds the work of every button: progress in the status bar, and problems as plain messages."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import xlwings

from xlscore.errors import Place, XlscoreError
from xlscore.excel.live import native
from xlscore.excel.live.book import LiveBook
from xlscore.excel.live.cells import read_formulas
from xlscore.excel.live.drawing import draw
from xlscore.host.pressing import unexpected
from xlscore.report.layout.sheet import Report

_TITLE = "xlscore"


@dataclass(frozen=True)
class ExcelHost:
    """A `host.pressing.ButtonHost` over an xlwings book."""

    workbook: Any

    def book(self) -> LiveBook:
        return LiveBook(self.workbook)

    def active_sheet(self) -> str:
        return self.workbook.sheets.active.name

    def progress(self, message: str) -> None:
        with suppress(Exception):  # Excel may be busy with the user, which must not end the work.
            self.workbook.app.status_bar = f"{_TITLE}: {message}"

    def draw(self, report: Report) -> None:
        draw(self.workbook, report, self.progress)

    def tell(self, message: str, mode: str = "info") -> None:
        self.workbook.app.alert(message, _TITLE, mode=mode)

    def confirm(self, question: str) -> bool:
        return self.workbook.app.alert(question, _TITLE, buttons="ok_cancel") == "ok"

    def formulas(self, sheet: str) -> dict[tuple[int, int], str]:
        return read_formulas(self.workbook.sheets[sheet]) if sheet in self.workbook.sheet_names else {}

    def save_as(self, suggestion: str) -> Path | None:
        return native.ask_for_file_name(self.workbook.app, suggestion)


@contextmanager
def button_press() -> Iterator[ExcelHost]:
    host = ExcelHost(xlwings.Book.caller())
    try:
        yield host
    except XlscoreError as error:
        _select(host.workbook, error.place)
        host.tell(str(error), "critical")
    except Exception as error:
        host.tell(unexpected(error), "critical")
    finally:
        host.workbook.app.status_bar = False


def _select(book: Any, place: Place | None) -> None:
    if place and (place.row or place.column):
        with suppress(Exception):  # The place may be in a file, or on a sheet that cannot be shown.
            sheet = book.sheets[place.sheet]
            native.show(sheet)
            sheet.range((place.row or 1, place.column or 1)).select()


def open_example(app: Any, source: Path) -> Any:
    """A copy, opened read-only so that Save asks where to keep it. Excel opens no two files of one name."""
    taken = {book.name.casefold() for book in app.books}
    names = (source.name if n == 1 else f"{source.stem} {n}{source.suffix}" for n in count(1))
    copy = Path(tempfile.mkdtemp(prefix="xlscore-")) / next(n for n in names if n.casefold() not in taken)
    shutil.copyfile(source, copy)
    return app.books.open(copy, read_only=True)
