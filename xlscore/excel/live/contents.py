"""Writing a sheet's values, formulas and styles, a rectangle at a time.

Excel reads what it is given as if it were typed: ``1-5`` becomes a date, ``007`` a number and ``=x`` a formula.
So all text goes behind an apostrophe, which Excel takes as "this is text" and does not store in the value.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from xlscore.excel.live import native
from xlscore.excel.live.cells import range_of
from xlscore.host.ranges import bulk_values, extent, rectangles, styled_areas
from xlscore.progress import Progress
from xlscore.report.layout.sheet import FONT, Area, Bulk, BulkColumn, Formula, Sheet, Style, Value

_CELLS_PER_WRITE = 100_000


def write_contents(target: Any, sheet: Sheet, progress: Progress) -> None:
    """Formulas go through ``formula``: ``formula2`` would not read them as Excel 2007 does."""
    contents = {place: content for place, (content, _) in sheet.cells.items()}
    formulas = {place: content.text for place, content in contents.items() if isinstance(content, Formula)}
    values = {place: typed(value) for place, value in contents.items() if not isinstance(value, Formula)}
    if values:
        area = Area(1, 1, *map(max, zip(*values, strict=True)))
        range_of(target, area).value = _grid(values, area)
    for area in rectangles(formulas):
        range_of(target, area).formula = _grid(formulas, area)
    if sheet.bulk:
        _write_bulk(target, sheet.bulk, progress)


def typed(value: Value) -> Value:
    """What to give Excel so that the cell holds ``value``."""
    if isinstance(value, float) and not math.isfinite(value):
        value = None if math.isnan(value) else str(value)
    if isinstance(value, str):
        return "'" + value if value else None
    return value


def _grid(cells: dict[tuple[int, int], Any], area: Area) -> list[list[Any]]:
    columns = range(area.left, area.right + 1)
    return [[cells.get((row, column)) for column in columns] for row in range(area.top, area.bottom + 1)]


def _write_bulk(target: Any, bulk: Bulk, progress: Progress) -> None:
    step = max(1, _CELLS_PER_WRITE // len(bulk.columns))
    for start in range(0, bulk.rows, step):
        progress(f"Writing {target.name}, row {start + 1:,} of {bulk.rows:,}")
        rows = slice(start, min(start + step, bulk.rows))
        columns = {number: _column(bulk, column, rows) for number, column in enumerate(bulk.columns, 1)}
        for attribute, has_formula in (("value", False), ("formula", True)):
            chosen = [n for n, column in enumerate(bulk.columns, 1) if bool(column.formula) == has_formula]
            for span in rectangles((1, number) for number in chosen):
                area = Area(bulk.top + rows.start, span.left, bulk.top + rows.stop - 1, span.right)
                grid = zip(*(columns[number] for number in range(span.left, span.right + 1)), strict=True)
                setattr(range_of(target, area), attribute, list(map(list, grid)))


def _column(bulk: Bulk, column: BulkColumn, rows: slice) -> Sequence[Value]:
    cells = list(map(typed, bulk_values(column, rows)))
    if column.formula:
        for i in range(rows.start, rows.stop):
            if column.is_fixed is None or not column.is_fixed[i]:
                source = None if bulk.source_rows is None else int(bulk.source_rows[i])
                cells[i - rows.start] = column.formula.format(row=bulk.top + i, source=source)
    return cells


def _line_above(cells: Any, colour: str) -> None:
    sides = ["edge_top", "inside_horizontal"] if cells.shape[0] > 1 else ["edge_top"]
    cells.borders.set(sides, line_style="continuous", weight="thin", color=f"#{colour}")


# In this order, since an indent changes the alignment of a cell that has none yet.
_SETTERS: dict[str, Callable[[Any, Any], None]] = {
    "number_format": lambda cells, value: native.set_number_format(cells, value, cells.sheet.book.app),
    "bold": lambda cells, value: setattr(cells.font, "bold", value),
    "italic": lambda cells, value: setattr(cells.font, "italic", value),
    "size": lambda cells, value: setattr(cells.font, "size", value),
    "colour": lambda cells, value: setattr(cells.font, "color", f"#{value}"),
    "fill": lambda cells, value: setattr(cells, "color", f"#{value}"),
    "align": lambda cells, value: setattr(cells, "horizontal_alignment", value),
    "vertical": lambda cells, value: setattr(cells, "vertical_alignment", value),
    "wrap": lambda cells, value: setattr(cells, "wrap_text", value),
    "indent": lambda cells, value: native.put(cells, native.INDENT, value),
    "line_above": _line_above,
}


def apply_styles(target: Any, sheet: Sheet) -> None:
    font = range_of(target, extent(sheet)).font
    font.name, font.size = FONT, Style().size
    for name, setter in _SETTERS.items():
        for value, area in styled_areas(sheet, name):
            # "General" is the default, and a localised Excel knows it by another name.
            if value not in (getattr(Style(), name), "General"):
                setter(range_of(target, area), value)
