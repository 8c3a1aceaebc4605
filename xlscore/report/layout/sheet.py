"""Sheets described without a host. Files and live Excel draw the same descriptions.

Rows and columns count from 1. A ``str`` is always text, whatever it looks like; only `Formula` and
`BulkColumn.formula` are formulas.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import column_letters

Value = None | bool | int | float | str

FONT = "Calibri"
SHEET_ROWS = 1_048_576


@dataclass(frozen=True)
class Style:
    """Colours are RRGGBB."""

    number_format: str | None = None
    bold: bool = False
    italic: bool = False
    size: int = 10
    colour: str | None = None
    fill: str | None = None
    align: Literal["left", "center", "right"] | None = None
    vertical: Literal["top", "center"] | None = None
    wrap: bool = False
    indent: int = 0
    line_above: str | None = None
    """The colour of a thin top border."""


@dataclass(frozen=True)
class Formula:
    text: str
    """With its ``=``, in English, using only functions that Excel 2007 has."""
    value: Value
    """What it calculates to, stored for readers that do not calculate."""


@dataclass(frozen=True)
class Area:
    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        """The absolute address."""
        first = f"${column_letters(self.left)}${self.top}"
        last = f"${column_letters(self.right)}${self.bottom}"
        return first if first == last else f"{first}:{last}"

    def on(self, sheet: str) -> str:
        return f"{quoted(sheet)}!{self}"


def quoted(sheet: str) -> str:
    """A sheet's name as formulas write it."""
    return "'" + sheet.replace("'", "''") + "'"


@dataclass(frozen=True, eq=False)
class BulkColumn:
    """A column of many rows, held as arrays.

    A cell is the text ``texts[text_codes[i]]`` where that code is 0 or more, else ``numbers[i]``, else (NaN, or
    no numbers) empty.
    """

    numbers: Floats | None = None
    text_codes: Ints | None = None
    texts: Sequence[str] = ()
    style: Style = Style()
    formula: str | None = None
    """If given, the cells hold this and the values are its results. It is a `str.format` template: ``{row}`` is
    the cell's own row and ``{source}`` is the row in `Bulk.source_rows`."""
    is_fixed: Flags | None = None
    """The rows that hold their value in spite of ``formula``."""


@dataclass(frozen=True, eq=False)
class Bulk:
    """The rows at the foot of a sheet, from column A. No other cell lies on or below ``top``."""

    top: int
    rows: int
    columns: Sequence[BulkColumn]
    source_rows: Ints | None = None


@dataclass(frozen=True)
class Series:
    name: str
    x: Area
    y: Area
    colour: str
    line: Literal["solid", "dashed", "none"] = "solid"
    markers: bool = False
    is_second: bool = False
    """In a column chart: drawn as a line over the columns, against a second axis on the right."""


@dataclass(frozen=True)
class Chart:
    """A chart of cells on its own sheet. It has a legend if it has several series."""

    kind: Literal["scatter", "column", "bar"]
    title: str
    x_title: str
    """For columns and bars, the title of the category axis."""
    y_title: str
    series: Sequence[Series]
    over: Area
    """The cells that it covers."""
    x_format: str = "General"
    y_format: str = "General"
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    second_title: str = ""
    second_format: str = "General"


@dataclass(frozen=True)
class DropDown:
    """Offers the values in ``choices``, cells of the same sheet, and lets the user type others."""

    cells: Area
    choices: Area


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: Mapping[tuple[int, int], tuple[Value | Formula, Style]] = field(default_factory=dict)
    bulk: Bulk | None = None
    widths: Mapping[int, float] = field(default_factory=dict)
    """In characters. 0 hides a column."""
    heights: Mapping[int, float] = field(default_factory=dict)
    """In points. 0 hides a row."""
    grouped: tuple[int, int] | None = None
    """The first and last of some hidden columns that a click on their outline shows."""
    merged: Sequence[Area] = ()
    frozen: tuple[int, int] = (0, 0)
    """How many rows and columns stay in view."""
    charts: Sequence[Chart] = ()
    drop_downs: Sequence[DropDown] = ()
    gridlines: bool = False
    landscape: bool = False
    """Either way, a sheet prints one page wide on A4."""
    is_one_page: bool = False
    """Whether it is shrunk to one page in height too."""
    print_header_row: int | None = None
    print_area: Area | None = None
    page_breaks: Sequence[int] = ()
    """Rows that start a new page."""
    functions: Mapping[str, str] = field(default_factory=dict)
    """Workbook names that hold a LAMBDA which reads this sheet, each after those that it calls. See functions.py."""
    tab_colour: str | None = None
    is_hidden: bool | None = None
    """None leaves a sheet of a file as the user had it."""


@dataclass(frozen=True)
class Report:
    """Sheets to put in a workbook, the first of them on top.

    A sheet that has the name of one in the workbook replaces it in place, so that references to it keep
    working: `Placement` has made sure that it is ours. `new_tabs` places the others.
    """

    sheets: Sequence[Sheet]
    names: Mapping[str, tuple[str, Area]] = field(default_factory=dict)
    """Workbook names to set, each with its sheet and cells. Those that start with `book.MARK` are hidden."""
    retired_names: Sequence[str] = ()
    """Names to remove, if the workbook has them."""
    tab_order: Sequence[str] = ()
    """Our sheets as they should follow one another, with those that the workbook has already."""

    def new_tabs(self, existing: Sequence[str]) -> Iterator[tuple[str, int]]:
        """Each sheet that the workbook lacks, with the index at which to insert it, one after the other.

        It goes beside its neighbour in ``tab_order``, or else at the end. No sheet that is there is moved.
        """
        tabs, order = [name.lower() for name in existing], [name.lower() for name in self.tab_order]
        spelling = {sheet.name.lower(): sheet.name for sheet in self.sheets}
        for name in dict.fromkeys([*order, *spelling]):
            if name in tabs or name not in spelling:
                continue
            index = len(tabs)
            if name in order:
                earlier = [other for other in order[: order.index(name)] if other in tabs]
                later = [other for other in order[order.index(name) :] if other in tabs]
                if earlier:
                    index = tabs.index(earlier[-1]) + 1
                elif later:
                    index = tabs.index(later[0])
            tabs.insert(index, name)
            yield spelling[name], index
