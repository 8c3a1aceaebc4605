"""Rectangles of cells: those that come in, and few enough to go out, since each costs a call to the host."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from xlscore.errors import Place
from xlscore.report.layout.sheet import Area, BulkColumn, Sheet, Value
from xlscore.table.cells import Cell


@dataclass(frozen=True)
class CellRange:
    """It knows where it came from, so that a message can name a cell."""

    rows: Sequence[Sequence[Cell]]
    sheet: str = "array"
    top: int = 1
    left: int = 1

    @classmethod
    def of(cls, value: Any) -> "CellRange":
        return value if isinstance(value, CellRange) else cls(as_rows(value))

    def place(self, row: int = 0, column: int = 0) -> Place:
        """Both count from 0, within the block."""
        return Place(self.sheet, self.top + row, self.left + column)

    def with_blanks(self) -> list[list[Cell]]:
        """None for ``""``, which is how a Mac and a spilled array give an empty cell."""
        return [[None if cell == "" else cell for cell in row] for row in self.rows]


def as_rows(value: Any) -> Sequence[Sequence[Any]]:
    """One value, one row or many rows, as rows."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return [[value]]
    return value if value and isinstance(value[0], list | tuple) else [value]


def runs(numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each stretch of consecutive numbers."""
    present = set(numbers)
    firsts = sorted(number for number in present if number - 1 not in present)
    lasts = sorted(number for number in present if number + 1 not in present)
    return zip(firsts, lasts, strict=True)


def rectangles(cells: Iterable[tuple[int, int]]) -> list[Area]:
    """Areas that hold exactly these (row, column) cells, each of them once."""
    columns_by_row: dict[int, list[int]] = {}
    for row, column in cells:
        columns_by_row.setdefault(row, []).append(column)
    rows_by_span: dict[tuple[int, int], list[int]] = {}
    for row, columns in columns_by_row.items():
        for span in runs(columns):
            rows_by_span.setdefault(span, []).append(row)
    return [
        Area(top, left, bottom, right)
        for (left, right), rows in rows_by_span.items()
        for top, bottom in runs(rows)
    ]


def bulk_values(column: BulkColumn, rows: slice) -> list[Value]:
    values = np.full(rows.stop - rows.start, None, dtype=object)
    if column.numbers is not None:
        numbers = np.asarray(column.numbers[rows], dtype=np.float64)
        values[~np.isnan(numbers)] = numbers[~np.isnan(numbers)]
    if column.text_codes is not None:
        codes = column.text_codes[rows]
        values[codes >= 0] = [column.texts[code] for code in codes[codes >= 0].tolist()]
    return values.tolist()


def extent(sheet: Sheet) -> Area:
    corners = [(1, 1), *sheet.cells]
    if bulk := sheet.bulk:
        corners.append((bulk.top + bulk.rows - 1, len(bulk.columns)))
    return Area(1, 1, *map(max, zip(*corners, strict=True)))


def styled_areas(sheet: Sheet, name: str) -> Iterator[tuple[Any, Area]]:
    """Each value of one property of `Style`, with a rectangle that has it."""
    places: dict[Any, list[tuple[int, int]]] = {}
    for place, (_, style) in sheet.cells.items():
        places.setdefault(getattr(style, name), []).append(place)
    for value, cells in places.items():
        for area in rectangles(cells):
            yield value, area
    bulk = sheet.bulk
    if bulk and bulk.rows:
        right = 0
        for value, columns in groupby(getattr(column.style, name) for column in bulk.columns):
            left, right = right + 1, right + len(list(columns))
            yield value, Area(bulk.top, left, bulk.top + bulk.rows - 1, right)
