"""The look of every sheet, and a page that is filled from the top."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Any, Literal

from xlscore.arrays import Floats
from xlscore.errors import Note
from xlscore.report.layout.sheet import Area, Chart, Formula, Series, Sheet, Style, Value
from xlscore.table.wording import money as money
from xlscore.table.wording import money_decimals

ACCENT, PALE, INK_GREY, MID_GREY, RULE = "1F4E79", "DDE8F3", "595959", "8C8C8C", "D9D9D9"
ALERT, EDITABLE = "9C3A00", "FFF9E5"

TEXT = Style(align="left", vertical="center")
QUIET = Style(colour=INK_GREY, align="left", vertical="center")
TITLE = Style(bold=True, size=16, colour=ACCENT, vertical="center")
HEADING = Style(bold=True, size=12, colour=ACCENT)
HEADLINE = Style(bold=True, size=12, colour=ACCENT, fill=PALE, indent=1, align="left")
WARNING = Style(colour=ALERT, align="left")
HEADER = Style(bold=True, colour="FFFFFF", fill=ACCENT, wrap=True, vertical="center")

COUNT, PERCENT, RATIO, POINTS, CUTOFF = "#,##0", "0.0%", "0.000", "0", "0.0"

# A4 within its margins, in characters across and points down.
_PORTRAIT, _LANDSCAPE = (96.0, 700.0), (142.0, 470.0)
_ROW_HEIGHT = 13.5

Content = Value | Formula
Columns = Sequence[tuple[str, str | None]]
"""Each column's header and number format; None for text."""


def money_format(amount: float) -> str:
    """About four digits for amounts of this size."""
    return "#,##0." + "0" * decimals if (decimals := money_decimals(amount)) else COUNT


def round_range(values: Floats, steps: int) -> tuple[float, float, int]:
    """Round ends around the values, at most about so many round steps apart, and that step: 1, 2, 5, 10, 20, …"""
    rough = float(values.max() - values.min()) / steps
    unit = 10 ** int(math.log10(max(rough, 1)))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)
    return step * math.floor(values.min() / step), step * math.ceil(values.max() / step), step


@cache
def cell_style(number_format: str | None, base: Style = TEXT) -> Style:
    if number_format is None:
        return replace(base, align="left", indent=1)
    return replace(base, number_format=number_format, align="right")


def fitting_width(texts: Iterable[str], least: float, most: float) -> float:
    return min(most, max([least, *(len(text) + 3 for text in texts)]))


def text_height(text: str, width: float, size: int = 10) -> float:
    """The height in points of wrapped text, erring on the tall side."""
    per_line = max(1.0, (width - 2) * 11.2 / size)
    lines = sum(math.ceil(len(line) / per_line) or 1 for line in text.split("\n"))
    return min(409.0, lines * size * 1.32 + 3)


@dataclass
class Page:
    name: str
    widths: dict[int, float]
    span: int
    """How many columns running text takes, and how many are printed."""
    row: int = 1
    cells: dict[tuple[int, int], tuple[Content, Style]] = field(default_factory=dict)
    heights: dict[int, float] = field(default_factory=dict)
    merged: list[Area] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    """The rows at which a printed page may begin."""

    @classmethod
    def titled(
        cls, name: str, widths: Sequence[float], title: str, about: str, span: int | None = None
    ) -> "Page":
        page = cls(name, dict(enumerate(widths, 1)), span or len(widths))
        page.put(1, 1, title, TITLE)
        page.heights[1] = 28
        page.row = 2
        page.say(about, QUIET)
        return page

    def put(self, row: int, column: int, content: Content, style: Style = TEXT) -> None:
        if isinstance(content, float) and not math.isfinite(content):
            content = None
        self.cells[row, column] = (content, style)

    def say(self, content: str | Formula, style: Style = TEXT, left: int = 1) -> None:
        """Running text, from the column ``left`` to the edge of the page."""
        text = str(content.value) if isinstance(content, Formula) else content
        width = sum(self.widths[column] for column in range(left, self.span + 1))
        for column in range(left, self.span + 1):
            self.put(
                self.row,
                column,
                content if column == left else None,
                replace(style, wrap=True, vertical="center"),
            )
        if left < self.span:
            self.merged.append(Area(self.row, left, self.row, self.span))
        height = text_height(text, width * (0.95 if style.bold else 1), style.size) + (
            10 if style.fill else 0
        )
        self.heights[self.row] = min(409.0, max(self.heights.get(self.row, 0), height))
        self.row += 1

    def gap(self, height: float = 8) -> None:
        self.heights[self.row] = height
        self.row += 1

    def heading(self, text: str, about: str = "") -> None:
        self.starts.append(self.row)
        self.gap()
        self.put(self.row, 1, text, HEADING)
        self.heights[self.row] = 19
        self.row += 1
        if about:
            self.say(about, QUIET)

    def header(self, columns: Columns, left: int = 1, base: Style = HEADER) -> None:
        for column, (text, number_format) in enumerate(columns, left):
            self.put(self.row, column, text, replace(cell_style(number_format, base), number_format=None))
            height = text_height(text, self.widths[column] + 1 if self.widths[column] else 100) + 3
            self.heights[self.row] = min(58.0, max(self.heights.get(self.row, 0), height))
        self.row += 1

    def table(
        self, columns: Columns, rows: Iterable[Sequence[Content]], stressed: Sequence[int] = ()
    ) -> Area:
        """Returns the cells under the header. ``stressed`` are the rows, from 0, to show in bold."""
        self.header(columns)
        top = self.row
        for index, values in enumerate(rows):
            self.line([number_format for _, number_format in columns], values, index in stressed)
        return Area(top, 1, self.row - 1, len(columns))

    def line(
        self, formats: Sequence[str | None], values: Sequence[Content], is_stressed: bool = False
    ) -> None:
        """One row of a table."""
        base = replace(TEXT, line_above=RULE, bold=is_stressed, fill=PALE if is_stressed else None)
        for column, (value, number_format) in enumerate(zip(values, formats, strict=True), 1):
            style = cell_style(number_format, base)
            if isinstance(value, str) and len(value) + 2 > self.widths[column]:
                style = replace(style, wrap=True)
                height = text_height(value, self.widths[column] - 1)
                self.heights[self.row] = max(self.heights.get(self.row, 0), height)
            self.put(self.row, column, value, style)
        self.row += 1

    def listing(
        self, *columns: tuple[str, str | None, Iterable[Content]], stressed: Sequence[int] = ()
    ) -> Area:
        """A `table` given by its columns: each one's header, number format and values."""
        return self.table([c[:2] for c in columns], zip(*(c[2] for c in columns), strict=True), stressed)

    def aside(self, top: int, title: str, *columns: tuple[str, str, Iterable[Content]]) -> Area:
        """Columns that charts and formulas draw on, to the right of all else and outside the printed page."""
        left, bottom = max(self.widths) + 2, top
        self.widths[left - 1] = 3
        self.put(top - 1, left, title, replace(QUIET, bold=True))
        for column, (header, number_format, values) in enumerate(columns, left):
            self.widths[column] = max(12, len(header) + 1)
            self.put(top, column, header, replace(QUIET, align="right"))
            for bottom, value in enumerate(values, top + 1):
                self.put(bottom, column, value, cell_style(number_format, QUIET))
        return Area(top + 1, left, bottom, left + len(columns) - 1)

    def chart(
        self, kind: Literal["scatter", "column", "bar"], titles: tuple[str, str, str], over: Area, *series: Series,
        **axes: Any,
    ) -> None:  # fmt: skip
        """``titles`` are those of the chart, of x and of y."""
        self.charts.append(Chart(kind, *titles, series, over, **axes))

    def fact(
        self,
        label: str,
        value: Content,
        number_format: str | None = None,
        meaning: str = "",
        is_stressed: bool = True,
    ) -> None:
        """A label and its text, or a label, its figure and what that means."""
        ruled = replace(TEXT, line_above=RULE)
        self.line([None], [label])
        self.row -= 1
        if number_format is None:
            self.say(value if isinstance(value, Formula) else str(value), cell_style(None, ruled), left=2)
        else:
            self.put(self.row, 2, value, cell_style(number_format, replace(ruled, bold=is_stressed)))
            self.say(meaning, cell_style(None, replace(ruled, colour=INK_GREY)), left=3)

    def notes(self, notes: Sequence[Note], most: int = 25) -> None:
        for heading, level, style in (("Warnings", "warning", WARNING), ("Notes", "info", QUIET)):
            chosen = [note for note in dict.fromkeys(notes) if note.level == level]
            if chosen:
                self.heading(heading)
                for note in chosen[:most]:
                    self.say(f"•  {note}", style)
                if len(chosen) > most:
                    self.say(f"… and {len(chosen) - most:,} more, which Check lists.", style)

    def room(self, rows: int) -> Area:
        """Leaves rows empty for a chart."""
        self.gap()
        self.heights |= dict.fromkeys(range(self.row, self.row + rows), 15)
        self.row += rows
        return Area(self.row - rows, 1, self.row - 1, self.span)

    def sheet(self, **settings: Any) -> Sheet:
        settings.setdefault("print_area", Area(1, 1, self.row - 1, self.span))
        settings["page_breaks"] = self._page_breaks(settings["print_area"], settings.get("landscape", False))
        return Sheet(
            self.name, self.cells, widths=self.widths, heights=self.heights, merged=self.merged, charts=self.charts,
            **settings,
        )  # fmt: skip

    def _page_breaks(self, printed: Area | None, landscape: bool) -> list[int]:
        """So that no part that fits on a page is split. A wide sheet is shrunk, and more of it fits."""
        page_width, page_height = _LANDSCAPE if landscape else _PORTRAIT
        page_height *= max(1, sum(self.widths[column] for column in range(1, self.span + 1)) / page_width)
        breaks, used = [], 0.0
        for start, end in pairwise([1, *self.starts, min(self.row, printed.bottom + 1 if printed else 0)]):
            height = sum(self.heights.get(row, _ROW_HEIGHT) for row in range(start, end))
            if height <= page_height < used + height:
                breaks.append(start)
                used = 0
            used = (used + height) % page_height
        return breaks


def column_of(area: Area, column: int) -> Area:
    return replace(area, left=column, right=column)


def plotted(name: str, table: Area, x: int, y: int, colour: str = ACCENT, **look: Any) -> Series:
    """One column of a table against another, each counted from the table's first."""
    return Series(
        name, column_of(table, table.left + x - 1), column_of(table, table.left + y - 1), colour, **look
    )
