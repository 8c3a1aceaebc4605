"""Excel's values become cells, once, where they come in: for macros and worksheet functions alike."""

import datetime as dt
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from xlwings.conversion import RawValueAccessor

from xlscore.excel.live import native
from xlscore.host.ranges import CellRange, as_rows
from xlscore.report.layout.sheet import SHEET_ROWS, Area
from xlscore.table.cells import Cell, CellError

_PLAIN = {float, str, bool, type(None)}

# COM delivers an error value as this plus its number in VBA. Numbers themselves are never integers.
_COM_ERROR = -2146828288
_ERRORS = {
    2000: "#NULL!",
    2007: "#DIV/0!",
    2015: "#VALUE!",
    2023: "#REF!",
    2029: "#NAME?",
    2036: "#NUM!",
    2042: "#N/A",
    2045: "#SPILL!",
    2050: "#CALC!",
}


class CellRangeAccessor(RawValueAccessor):  # type: ignore[misc]
    """The xlwings converter that gives a `CellRange`.

    The default one visits every cell in Python, and cannot tell an error value from a blank or from text.
    """

    @classmethod
    def reader(cls, options: dict[str, Any]) -> Any:
        return super().reader(options).prepend_stage(_trim_whole_columns).append_stage(_make_cell_range)


def read_range(cells: Any) -> CellRange:
    return cells.options(CellRangeAccessor).value


def read_formulas(sheet: Any) -> dict[tuple[int, int], str]:
    """By row and column. Text that starts with ``=`` is among them, since Excel gives it in the same way."""
    used = sheet.used_range
    if not native.is_mac() and native.get(used, native.HAS_FORMULA) is False:
        return {}
    return dict(_formulas(used))


def _formulas(cells: Any) -> Iterator[tuple[tuple[int, int], str]]:
    """Excel gives none of a range that holds a text longer than any formula. Halving it finds that cell."""
    try:
        rows = as_rows(cells.formula)
    except Exception:
        height, width = cells.shape
        if height > 1:
            yield from chain(_formulas(cells[: height // 2, :]), _formulas(cells[height // 2 :, :]))
        elif width > 1:
            yield from chain(_formulas(cells[:, : width // 2]), _formulas(cells[:, width // 2 :]))
        elif not isinstance(cells.value, str):
            raise
        return
    left = cells.column
    for row, texts in enumerate(rows, cells.row):
        for column, text in enumerate(texts, left):
            if isinstance(text, str) and text.startswith("="):
                yield (row, column), text


def range_of(sheet: Any, area: Area) -> Any:
    return sheet.range(str(area))


def area_of(cells: Any) -> Area:
    rows, columns = cells.shape
    return Area(cells.row, cells.column, cells.row + rows - 1, cells.column + columns - 1)


def _trim_whole_columns(context: Any) -> None:
    cells = context.range
    if cells is not None and cells.shape[0] == SHEET_ROWS:
        context.range = cells[: area_of(cells.sheet.used_range).bottom, :]


def _make_cell_range(context: Any) -> None:
    cells, rows = context.range, as_rows(context.value)
    kinds = set(map(type, chain.from_iterable(rows)))
    if Decimal in kinds and cells is not None:
        rows = _unrounded(rows, cells)
    if not kinds <= _PLAIN:
        rows = [[value if type(value) in _PLAIN else _cell(value) for value in row] for row in rows]
    context.value = (
        CellRange(rows) if cells is None else CellRange(rows, cells.sheet.name, cells.row, cells.column)
    )


def _unrounded(rows: Sequence[Sequence[Any]], cells: Any) -> list[list[Any]]:
    """COM rounds a number that is formatted as currency to four decimals."""
    exact = as_rows(native.get(cells, native.UNROUNDED))
    return [
        [number if type(value) is Decimal else value for value, number in zip(row, numbers, strict=True)]
        for row, numbers in zip(rows, exact, strict=True)
    ]


def _cell(value: Any) -> Cell:
    if isinstance(value, dt.datetime):
        return dt.datetime.combine(value.date(), value.time())
    if isinstance(value, int) and 2000 <= value - _COM_ERROR < 2100:
        return CellError(_ERRORS.get(value - _COM_ERROR, "#VALUE!"))
    if isinstance(value, int | Decimal):
        return float(value)
    return CellError("#N/A")  # A Mac says "missing value" for every error.
