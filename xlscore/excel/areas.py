"""Covering cells with few rectangles, since each rectangle costs a call to Excel."""

from collections.abc import Iterable, Iterator

from xlscore.report.layout.sheet import Area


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
