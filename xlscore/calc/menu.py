"""Calc as the host of a button: what the menu's entries read, ask and show."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from xlscore.calc.build import EXAMPLE
from xlscore.calc.cells import formulas_in
from xlscore.calc.drawing import draw
from xlscore.calc.extension.channel import FarError
from xlscore.errors import Place, XlscoreError
from xlscore.host.pressing import press, unexpected
from xlscore.report.layout.sheet import Report
from xlscore.table.book import Book
from xlscore.table.sources.opening import open_book
from xlscore.workflow.example import example_path

_TITLE = "xlscore"
_OK, _OK_OR_CANCEL = 1, 2
_SAVE_WITH_ENDING = 10
"""Of com.sun.star.ui.dialogs.TemplateDescription."""


def choose(name: str, document: Any, services: Any, uno: Any) -> None:
    """Carries out an entry of the menu. ``uno`` is LibreOffice's module of that name."""
    with _host(document, services, uno) as host:
        if name == EXAMPLE:
            host.open_example()
        else:
            press(name, host)


class CalcHost:
    """A `host.pressing.ButtonHost`."""

    def __init__(self, document: Any, services: Any, uno: Any, folder: Path) -> None:
        self._document, self._services, self._uno, self._folder = document, services, uno, folder
        self._view = document.CurrentController
        self.status = self._view.Frame.createStatusIndicator()

    def book(self) -> Book:
        """A copy as it is now, so that formats, merged cells and hidden rows are read as they are in a file."""
        address = self._document.URL
        copy = self._folder / (self._path(address).name if address.startswith("file:") else "Untitled")
        self._document.storeToURL(copy.as_uri(), self._properties(FilterName="Calc MS Excel 2007 XML"))
        return open_book(copy)

    def active_sheet(self) -> str:
        return self._view.ActiveSheet.Name

    def formulas(self, sheet: str) -> dict[tuple[int, int], str]:
        return formulas_in(self._document.Sheets.getByName(sheet))

    def progress(self, message: str) -> None:
        self.status.start(f"{_TITLE}: {message}", 0)

    def draw(self, report: Report) -> None:
        draw(self._document, self._uno, report, self.progress)

    def tell(self, message: str) -> None:
        self.ask("INFOBOX", _OK, message)

    def confirm(self, question: str) -> bool:
        return self.ask("QUERYBOX", _OK_OR_CANCEL, question)

    def save_as(self, suggestion: str) -> Path | None:
        picker = self._services.createInstance("com.sun.star.ui.dialogs.FilePicker")
        picker.initialize([_SAVE_WITH_ENDING])
        picker.appendFilter(*[f"*{Path(suggestion).suffix}"] * 2)
        picker.setDefaultName(suggestion)
        if folder := self._document.URL.rpartition("/")[0]:
            picker.setDisplayDirectory(folder)
        return self._path(picker.getSelectedFiles()[0]) if picker.execute() == _OK else None

    def ask(self, kind: str, buttons: int, text: str) -> bool:
        window = self._view.Frame.ContainerWindow
        return window.Toolkit.createMessageBox(window, kind, buttons, _TITLE, text).execute() == _OK

    def show(self, place: Place | None) -> None:
        if place and (place.row or place.column):
            with suppress(FarError):  # The place may be in a file.
                sheet = self._document.Sheets.getByName(place.sheet)
                self._view.select(sheet.getCellByPosition((place.column or 1) - 1, (place.row or 1) - 1))

    def open_example(self) -> None:
        """As a new workbook, so that Save asks where to keep it."""
        copy = Path(shutil.copy(example_path("loan_book"), self._folder))
        desktop = self._services.createInstance("com.sun.star.frame.Desktop")
        desktop.loadComponentFromURL(copy.as_uri(), "_blank", 0, self._properties(AsTemplate=True))

    def _path(self, address: str) -> Path:
        return Path(self._uno.fileUrlToSystemPath(address))

    def _properties(self, **values: Any) -> list[Any]:
        return [
            self._uno.createUnoStruct("com.sun.star.beans.PropertyValue", k, 0, v, 0)
            for k, v in values.items()
        ]


@contextmanager
def _host(document: Any, services: Any, uno: Any) -> Iterator[CalcHost]:
    with tempfile.TemporaryDirectory(prefix="xlscore-", ignore_cleanup_errors=True) as folder:
        host = CalcHost(document, services, uno, Path(folder))
        try:
            yield host
        except XlscoreError as error:
            host.show(error.place)
            host.ask("ERRORBOX", _OK, str(error))
        except Exception as error:
            host.ask("ERRORBOX", _OK, unexpected(error))
        finally:
            host.status.end()
