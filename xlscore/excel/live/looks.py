"""What a user sees on a sheet that its values do not tell: merged cells, padded numbers and hidden rows.

Each question is a call to Excel, so it is asked of a whole column first, and of halves only where they differ.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from typing import Any

from xlscore.excel.live import native
from xlscore.excel.live.cells import area_of
from xlscore.host.ranges import CellRange, as_rows
from xlscore.table.numbers import shown_digits

_HEADER_ROWS = 30
_MOST_HALVINGS = 8
"""Of a column whose number formats differ. Beyond these, its numbers are read as they are."""
_EMPTY = (None, "")


def merged_areas(cells: Any, block: CellRange) -> Iterator[tuple[int, int, int, int]]:
    """Those that reach down over empty cells and, among the first rows of text, those that reach to the right."""
    if cells.merge_cells is False and not native.is_mac():
        return  # Windows says None of a mixture; what a Mac says is not documented.
    rows = block.rows
    places = {
        (i, j)
        for i, row in enumerate(rows[:_HEADER_ROWS])
        if float not in map(type, row)
        for j, cell in enumerate(row)
        if cell not in _EMPTY
        and any(other in _EMPTY for other in (*row[j + 1 : j + 2], *(r[j] for r in rows[i + 1 : i + 2])))
    }
    for j in range(len(rows[0])):
        tops = [i for i in range(len(rows) - 1) if rows[i + 1][j] in _EMPTY and rows[i][j] not in _EMPTY]
        for alike, is_merged in _stretches(cells, j, tops, lambda part: part.merge_cells, len(rows)):
            places.update((i, j) for i in alike if is_merged)
    for i, j in sorted(places):
        area = area_of(cells[i, j].merge_area)
        if (area.top, area.left) != (area.bottom, area.right):
            yield astuple(area)


def with_shown_digits(cells: Any, block: CellRange) -> tuple[CellRange, set[int]]:
    """The cells with the text that a format such as ``00000`` shows, and the columns that this changes."""
    rows: list[Any] = list(block.rows)
    changed = set()
    for j in range(len(rows[0])):
        numbers = [i for i, row in enumerate(rows) if type(row[j]) is float]
        if all(rows[i][j].is_integer() for i in numbers):
            for alike, code in _stretches(cells, j, numbers, lambda part: part.number_format, _MOST_HALVINGS):
                for i in alike if isinstance(code, str) and "00" in code else ():
                    if shown := shown_digits(int(rows[i][j]), code):
                        rows[i] = [*rows[i][:j], shown, *rows[i][j + 1 :]]
                        changed.add(block.left + j)
    return replace(block, rows=rows), changed


def hidden_rows(cells: Any) -> list[int]:
    """The rows with no value in view, by one formula: asking each row would take minutes. Only on Windows."""
    area = area_of(cells)
    first, down = replace(area, bottom=area.top), replace(area, right=area.left)
    formula = f"IF(ROW({down}),SUBTOTAL(103,OFFSET({first},ROW({down})-{area.top},0)))"
    if not native.is_mac():
        with suppress(Exception):  # They only make a note, which must not end the work.
            counts = as_rows(cells.sheet.api.Evaluate(formula))
            return [row for row, (count,) in enumerate(counts, area.top) if count == 0]
    return []


def _stretches(
    cells: Any, column: int, rows: Sequence[int], ask: Callable[[Any], Any], halvings: int
) -> Iterator[tuple[Sequence[int], Any]]:
    """Stretches of ``rows`` with the answer that holds for each. Excel answers None for a mixture."""
    if not rows:
        return
    answer = ask(cells[rows[0] : rows[-1] + 1, column])
    if answer is not None:
        yield rows, answer
    elif halvings and len(rows) > 1:
        for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
            yield from _stretches(cells, column, half, ask, halvings - 1)
