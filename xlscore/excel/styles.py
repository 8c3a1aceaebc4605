"""Applying a sheet's styles: each property once for each rectangle of cells that share its value."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from xlscore.excel import native
from xlscore.excel.areas import rectangles
from xlscore.excel.cells import range_of
from xlscore.report.layout.sheet import FONT, Area, Sheet, Style

_PLAIN = Style()


def _line_above(cells: Any, colour: str) -> None:
    sides = ["edge_top", "inside_horizontal"] if cells.shape[0] > 1 else ["edge_top"]
    cells.borders.set(sides, line_style="continuous", weight="thin", color=f"#{colour}")


# In this order, since an indent changes the alignment of a cell that has none yet.
_SETTERS: dict[str, Callable[[Any, Any], None]] = {
    "number_format": lambda cells, value: setattr(cells, "number_format", value),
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
    font.name, font.size = FONT, _PLAIN.size
    for name, setter in _SETTERS.items():
        for value, area in _areas(sheet, name):
            # "General" is the default, and a localised Excel knows it by another name.
            if value not in (getattr(_PLAIN, name), "General"):
                setter(range_of(target, area), value)


def extent(sheet: Sheet) -> Area:
    corners = [(1, 1), *sheet.cells]
    if bulk := sheet.bulk:
        corners.append((bulk.top + bulk.rows - 1, len(bulk.columns)))
    return Area(1, 1, *map(max, zip(*corners, strict=True)))


def _areas(sheet: Sheet, name: str) -> Iterator[tuple[Any, Area]]:
    places: dict[Any, list[tuple[int, int]]] = {}
    for place, (_, style) in sheet.cells.items():
        places.setdefault(getattr(style, name), []).append(place)
    for value, cells in places.items():
        for area in rectangles(cells):
            yield value, area
    if (bulk := sheet.bulk) and bulk.rows:
        right = 0
        for value, columns in groupby(getattr(column.style, name) for column in bulk.columns):
            left, right = right + 1, right + len(list(columns))
            yield value, Area(bulk.top, left, bulk.top + bulk.rows - 1, right)
