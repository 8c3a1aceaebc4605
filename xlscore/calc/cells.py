"""Calc's ranges and Excel's: their addresses, their formulas, and their values as cells."""

import datetime as dt
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from xlscore.host.ranges import CellRange
from xlscore.report.layout.sheet import SHEET_ROWS, Area
from xlscore.table.cells import ERRORS, Cell

_DATE, _LOGICAL = 2, 1024
"""Of com.sun.star.util.NumberFormat."""
_FORMULAS = 16
"""Of com.sun.star.sheet.CellFlags."""
_SHEET = re.compile(r"\$?('(?:[^']|'')+'|\w+)\.(?=\$?[A-Z]+\$?\d)")
_TOKENS = re.compile(r"""("(?:[^"]|"")*")|('(?:[^']|'')+'|[\w.]+)!|(\{(?:"[^"]*"|[^}"])*\})|,""")


def range_of(sheet: Any, area: Area) -> Any:
    return sheet.getCellRangeByPosition(area.left - 1, area.top - 1, area.right - 1, area.bottom - 1)


def area_of(cells: Any) -> Area:
    address = cells.RangeAddress
    return Area(address.StartRow + 1, address.StartColumn + 1, address.EndRow + 1, address.EndColumn + 1)


def used_area(sheet: Any) -> Area:
    cursor = sheet.createCursor()
    cursor.gotoStartOfUsedArea(False)
    cursor.gotoEndOfUsedArea(True)
    return area_of(cursor)


def in_calc(formula: str) -> str:
    """One of Excel's formulas or references, as Calc's programming interface writes it."""

    def translated(token: re.Match[str]) -> str:
        text, sheet, array = token.groups()
        if array:
            return re.sub(r'"[^"]*"|[,;]', lambda part: {",": ";", ";": "|"}.get(part[0], part[0]), array)
        return text or (f"${sheet}." if sheet else ";")

    return _TOKENS.sub(translated, formula)


def formulas_in(sheet: Any) -> dict[tuple[int, int], str]:
    """By row and column, with references to sheets as Excel writes them."""
    found, formulas = sheet.queryContentCells(_FORMULAS), {}
    for cells in map(found.getByIndex, range(found.Count)):
        area = area_of(cells)
        for row, texts in enumerate(cells.getFormulaArray(), area.top):
            for column, text in enumerate(texts, area.left):
                formulas[row, column] = _SHEET.sub(r"\1!", text)
    return formulas


def read_range(cells: Any, document: Any) -> CellRange:
    """Calc gives None for an error, and a number for a date or a truth value, which only its format tells."""
    sheet, area = cells.Spreadsheet, area_of(cells)
    if area.bottom >= SHEET_ROWS:
        area = Area(area.top, area.left, max(area.top, used_area(sheet).bottom), area.right)
        cells = range_of(sheet, area)
    rows = cells.getDataArray()
    for row in rows:
        if None in row:
            row[:] = [ERRORS["#N/A"] if cell is None else cell for cell in row]
    for part, convert in _formatted(cells, document):
        for row in rows[part.top - area.top : part.bottom - area.top + 1]:
            for j in range(part.left - area.left, part.right - area.left + 1):
                if isinstance(row[j], float):
                    with suppress(OverflowError):
                        row[j] = convert(row[j])
    return CellRange(rows, sheet.Name, area.top, area.left)


def _formatted(cells: Any, document: Any) -> Iterator[tuple[Area, Callable[[float], Cell]]]:
    """The parts that hold dates or truth values, each with what turns its numbers into those."""
    groups = cells.getUniqueCellFormatRanges()
    for group in map(groups.getByIndex, range(groups.Count)):
        kind = (key := group.NumberFormat) and document.NumberFormats.getByKey(key).Type
        if kind & (_DATE | _LOGICAL):
            convert = partial(_date, _day_zero(document)) if kind & _DATE else bool
            yield from ((area_of(group.getByIndex(index)), convert) for index in range(group.Count))


def _day_zero(document: Any) -> dt.datetime:
    day = document.NullDate
    return dt.datetime(day.Year, day.Month, day.Day)


def _date(day_zero: dt.datetime, days: float) -> dt.datetime:
    return day_zero + dt.timedelta(seconds=round(days * 86_400))
