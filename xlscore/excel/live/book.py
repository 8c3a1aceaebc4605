"""A workbook that is open in Excel, as the use cases read it."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from xlscore.errors import InputError, NoTableError, Place
from xlscore.excel.live import native
from xlscore.excel.live.cells import area_of, range_of, read_range
from xlscore.excel.live.looks import hidden_rows, merged_areas, with_shown_digits
from xlscore.report.layout.sheet import Area
from xlscore.table.block import block_of_rows
from xlscore.table.cells import Cell
from xlscore.table.grid import read_block
from xlscore.table.layout import Hints
from xlscore.table.limits import MAX_CELLS
from xlscore.table.table import Table


class LiveBook:
    """A `table.book.Book` over an xlwings book, with the cursor where it was when the button was pressed."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self.name: str = book.name
        self._sheet_names = native.sheet_names(book)
        self._worksheets = {sheet.name: sheet for sheet in book.sheets}
        self._names = {
            name: item.refers_to.removeprefix("=")
            for item in book.names
            if (name := item.name).startswith("xlscore_") and "!" not in name
        }
        self.cursor = _cursor(book)

    def sheet_names(self) -> Sequence[str]:
        return self._sheet_names

    def defined_names(self) -> Mapping[str, str]:
        """Only ours: a workbook may have thousands, and each costs a call to Excel."""
        return self._names

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        if sheet not in self._worksheets:
            return []
        used = self._used_area(sheet)
        return read_range(
            range_of(self._worksheets[sheet], Area(1, 1, used.bottom, used.right))
        ).with_blanks()

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        if sheet not in self._worksheets:
            raise NoTableError("this is a chart. Click in the table of loans.", Place(sheet))
        cells = range_of(self._worksheets[sheet], self._used_area(sheet))
        block, rewritten = with_shown_digits(cells, read_range(cells))
        merged = list(merged_areas(cells, block))
        hints = Hints(self._cursor_on(sheet), merged, hidden_rows=hidden_rows(cells), rewritten=rewritten)
        hints = _with_excel_table(hints, self._worksheets[sheet], len(block.rows))
        return read_block(sheet, block_of_rows(block.rows, block.top, block.left), hints, decimal)

    def _cursor_on(self, sheet: str) -> tuple[int, int] | None:
        cursor = self.cursor
        return (cursor.row, cursor.column) if cursor.sheet == sheet and cursor.row and cursor.column else None

    def _used_area(self, sheet: str) -> Area:
        """One far cell that was once formatted stretches the used range. Then the cursor's region will do."""
        cells = self._worksheets[sheet].used_range
        if _is_too_large(cells) and (cursor := self._cursor_on(sheet)):
            cells = self._worksheets[sheet].range(cursor).current_region
        if _is_too_large(cells):
            raise InputError(
                f"the cells in use reach to {area_of(cells)}, which is more than {MAX_CELLS:,} cells. "
                "Click in the table, or delete the rows and columns beyond it.",
                Place(sheet),
            )
        return area_of(cells)


def _cursor(book: Any) -> Place:
    """Not xlwings' ``selection``, which counts the cells and overflows when all of them are selected."""
    sheet = book.sheets.active.name
    try:
        return Place(
            sheet, native.get(book.app, native.CURSOR_ROW), native.get(book.app, native.CURSOR_COLUMN)
        )
    except Exception:  # A chart is active.
        return Place(sheet)


def _is_too_large(cells: Any) -> bool:
    rows, columns = cells.shape
    return bool(rows * columns > MAX_CELLS)


def _with_excel_table(hints: Hints, sheet: Any, rows: int) -> Hints:
    """The Excel Table under the cursor or, as in a file, one that takes up most of the sheet's rows."""
    row, column = hints.at or (0, 0)
    tables = {astuple(area_of(table.range)): table for table in sheet.tables}
    under_cursor = [a for a in tables if a[0] <= row <= a[2] and a[1] <= column <= a[3]]
    large = [a for a in tables if 2 * (a[2] - a[0] + 1) > rows]
    areas = under_cursor or large
    if not areas:
        return hints
    area = max(areas, key=lambda a: (a[2] - a[0]) * (a[3] - a[1] + 1))
    return replace(hints, excel_table=area, totals_row=area[2] if tables[area].show_totals else None)
