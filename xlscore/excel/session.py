"""What surrounds the work of every button: progress in the status bar, and problems as plain messages."""

import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import xlwings

from xlscore.errors import Place, XlscoreError
from xlscore.excel import native
from xlscore.excel.actions import act
from xlscore.excel.book import LiveBook
from xlscore.excel.drawing import draw
from xlscore.progress import Progress
from xlscore.report.layout.placement import Placement
from xlscore.workflow.result import Result

TITLE = "xlscore"


@contextmanager
def button_press() -> Iterator[tuple[Any, Progress]]:
    """The workbook whose button was pressed, and a way to show progress."""
    book = xlwings.Book.caller()
    app = book.app

    def progress(message: str) -> None:
        with suppress(Exception):  # Excel may be busy with the user, which must not end the work.
            app.status_bar = f"{TITLE}: {message}"

    try:
        yield book, progress
    except XlscoreError as error:
        _select(book, error.place)
        app.alert(str(error), TITLE, mode="critical")
    except Exception as error:
        app.alert(_unexpected(error), TITLE, mode="critical")
    finally:
        app.status_bar = False


def run_and_draw(name: str, book: Any, progress: Progress) -> Result:
    progress("Reading the workbook")
    live = LiveBook(book)
    result = act(name, live, live.cursor.sheet, progress)
    draw(book, result.report(Placement(live)), progress)
    return result


def _select(book: Any, place: Place | None) -> None:
    if place and (place.row or place.column):
        with suppress(Exception):  # The place may be in a file, or on a sheet that cannot be shown.
            sheet = book.sheets[place.sheet]
            native.show(sheet)
            sheet.range((place.row or 1, place.column or 1)).select()


def _unexpected(error: Exception) -> str:
    log = Path(tempfile.gettempdir()) / "xlscore-error.txt"
    log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    return (
        f"xlscore could not finish ({type(error).__name__}: {str(error)[:300]}).\n\n"
        "If a cell was being edited or a dialog was open, close it and press the button again. "
        f"Otherwise please report this, with the details in {log}."
    )
