"""What a sheet prints, cut at its headings into paragraphs, tables and charts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_HALF_UP, Decimal
from itertools import groupby

from xlscore.report.layout.page import ACCENT, HEADING, TEXT
from xlscore.report.layout.sheet import Area, Chart, Formula, Sheet, Style, Value

_FOR_A_SHEET_ONLY = re.compile(r"\b(?:yellow|cells?|press|[Tt]ype)\b")
_NUMBER_FORMAT = re.compile(r"([^#0]*)([#,]*0*)(?:\.([0#]+))?(.*)")


@dataclass(frozen=True)
class Passage:
    """A paragraph, or a cell of a table, where it may take several columns."""

    text: str
    style: Style = TEXT
    span: int = 1


@dataclass(frozen=True)
class Listing:
    rows: Sequence[Sequence[Passage]]
    widths: Sequence[float]
    """In characters."""

    @property
    def has_header(self) -> bool:
        return self.rows[0][0].style.fill == ACCENT


@dataclass(frozen=True)
class Charts:
    """Side by side, with the sheet that holds their numbers."""

    charts: Sequence[Chart]
    sheet: Sheet


@dataclass(frozen=True)
class Part:
    heading: str
    blocks: list[Passage | Listing | Charts] = field(default_factory=list)


@dataclass(frozen=True)
class Chapter:
    title: str
    parts: Sequence[Part]


def parts_of(sheet: Sheet) -> list[Part]:
    """Without its title, and without what only serves typing on the sheet. The first part has no heading."""
    printed = sheet.print_area or Area(1, 1, *map(max, zip(*sheet.cells, strict=True)))
    columns = [column for column in range(1, printed.right + 1) if sheet.widths.get(column) != 0]
    merged = {(area.top, area.left): area for area in sheet.merged}
    rows = [row for row in range(2, printed.bottom + 1) if sheet.heights.get(row) != 0]

    def kind(row: int) -> str:
        if (row, 1) not in sheet.cells:
            return "gap"
        if sheet.cells[row, 1][1] == HEADING:
            return "heading"
        if (row, 1) in merged or not any((row, column) in sheet.cells for column in columns[1:]):
            return "text"
        return (
            "facts"
            if any((row, column) in merged for column in columns) or _is_last_fact(sheet, row)
            else "table"
        )

    parts, charts = [Part("")], sorted(sheet.charts, key=lambda chart: (chart.over.top, chart.over.left))
    for name, group in groupby(rows, kind):
        stretch = list(group)
        if name == "heading":
            parts += [Part(_passage(sheet, row, 1).text) for row in stretch]
        elif name == "text":
            texts = (_passage(sheet, row, 1) for row in stretch)
            parts[-1].blocks.extend(
                text for text in (texts if parts[1:] else map(_for_paper, texts)) if text.text
            )
        elif name != "gap":
            parts[-1].blocks.extend(_listings(sheet, stretch, columns, merged))
        here = (chart for chart in charts if stretch[0] <= chart.over.top <= stretch[-1])
        parts[-1].blocks.extend(Charts(list(row), sheet) for _, row in groupby(here, lambda c: c.over.top))
    return parts


def shown(value: Value, number_format: str | None) -> str:
    """As a sheet shows it, for the formats that our sheets use."""
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(value)
    forms = (number_format or "").split(";")
    index = 1 if value < 0 and forms[1:] else 2 if value == 0 and forms[2:] else 0
    form = _NUMBER_FORMAT.fullmatch(forms[index])
    if not form or not form[2]:
        return forms[index].strip('"') if index else f"{value:.10g}"
    before, whole, decimals, after = (part.replace('"', "") for part in form.groups(""))
    number = Decimal(f"{abs(value) if index else value:.15g}") * (100 if "%" in after else 1)
    if abs(number) < 1e15:
        number = number.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP)
    digits = f"{number:z{',' * (',' in whole)}f}"
    return before + re.sub(rf"(?<=\.)(\d*?)0{{0,{decimals.count('#')}}}$", r"\1", digits).rstrip(".") + after


def _is_last_fact(sheet: Sheet, row: int) -> bool:
    """On a sheet of two columns, a label's text has no cells to merge."""
    return len(sheet.widths) == 2 and sheet.cells[row, 1][1].fill != ACCENT


def _passage(sheet: Sheet, row: int, column: int, span: int = 1) -> Passage:
    content, style = sheet.cells.get((row, column), (None, TEXT))
    value = content.value if isinstance(content, Formula) else content
    return Passage(shown(value, style.number_format), style, span)


def _for_paper(passage: Passage) -> Passage:
    sentences = re.split(r"(?<=\.) (?=[A-Z])", passage.text)
    return replace(passage, text=" ".join(text for text in sentences if not _FOR_A_SHEET_ONLY.search(text)))


def _listings(
    sheet: Sheet, rows: list[int], columns: list[int], merged: dict[tuple[int, int], Area]
) -> Iterator[Listing]:
    """A header starts another. Columns that are empty, or are there for text to be typed in, are left out."""
    starts = [row for row in rows if row == rows[0] or sheet.cells[row, 1][1].fill == ACCENT]
    for start, end in zip(starts, [*starts[1:], rows[-1] + 1], strict=True):
        own = [row for row in rows if start <= row < end]
        is_merged = any((row, column) in merged for row in own for column in columns)
        kept = [
            column
            for column in columns
            if _is_printed([_passage(sheet, row, column) for row in own], is_merged)
        ]
        grid = [list(_row(sheet, row, kept, merged)) for row in own]
        widths = [sheet.widths.get(column, 10.0) for column in kept]
        if not is_merged:
            widths = [
                _fitted(width, cells) for width, cells in zip(widths, zip(*grid, strict=True), strict=True)
            ]
        if kept:
            yield Listing(grid, widths)


def _is_printed(column: Sequence[Passage], is_merged: bool) -> bool:
    if any(cell.style.number_format == "@" for cell in column):
        return False
    body = column if len(column) == 1 else [cell for cell in column if cell.style.fill != ACCENT]
    return is_merged or any(cell.text for cell in body)


def _row(
    sheet: Sheet, row: int, columns: list[int], merged: dict[tuple[int, int], Area]
) -> Iterator[Passage]:
    right = 0
    for column in columns:
        if column > right:
            right = merged[row, column].right if (row, column) in merged else column
            yield _passage(sheet, row, column, sum(column <= other <= right for other in columns))


def _fitted(width: float, cells: Sequence[Passage]) -> float:
    """No wider than on the sheet or than its cells need, but wide enough for each word of its header."""
    header = [word for cell in cells if cell.style.fill == ACCENT for word in cell.text.split()]
    body = [cell.text for cell in cells if cell.style.fill != ACCENT]
    return max(min(width, max(map(len, body), default=0) + 3), max(map(len, header), default=0) + 2.5)
