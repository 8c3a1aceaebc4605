"""What calamine does not tell of an .ods file: how far its sheets reach, and which cells are merged."""

import re
from collections.abc import Iterator

from xlscore.table.cells import Span

CONTENT = "content.xml"

_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([\s/][^>]*)?>")
_REPEATED, _ROWS, _COLUMNS = (
    re.compile(name + rb'="(\d+)"') for name in (rb"-repeated", rb"rows-spanned", rb"columns-spanned")
)


def extent(content: bytes) -> int:
    """The cells from A1 to the last value, over all sheets."""
    corners: dict[int, tuple[int, int]] = {}
    for sheet, row, column, _ in _values(content):
        corners[sheet] = row, max(column, corners.get(sheet, (0, 0))[1])
    return sum(rows * columns for rows, columns in corners.values())


def merged_cells(content: bytes, sheet: int) -> list[Span]:
    """Those that hold a value, on the sheet with this index."""
    if b"-spanned" not in content:
        return []
    return [
        (row, column, row + _count(_ROWS, tag) - 1, column + _count(_COLUMNS, tag) - 1)
        for index, row, column, tag in _values(content)
        if index == sheet and b"-spanned" in tag
    ]


def _values(content: bytes) -> Iterator[tuple[int, int, int, bytes]]:
    """The sheet, row, column and tag of each cell with a value. Of a repeated one, its last row and column."""
    sheet, row, column = -1, 0, 0
    for tag in _TAG.finditer(content):
        if tag[1] == b"table":
            sheet, row = sheet + 1, 0
        elif tag[1] == b"table-row":
            row, column = row + _count(_REPEATED, tag[0]), 0
        else:
            column += _count(_REPEATED, tag[0])
            if b"value-type" in tag[0]:
                yield sheet, row, column, tag[0]


def _count(attribute: re.Pattern[bytes], tag: bytes) -> int:
    return int(found[1]) if (found := attribute.search(tag)) else 1
