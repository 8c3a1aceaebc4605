"""The columns of the Scorecard sheet, and how each kind of row looks in them."""

from dataclasses import dataclass, replace
from functools import cache

from xlscore.model.scorecard import Scorecard
from xlscore.report.card import grid
from xlscore.report.card.grid import CardRow, definition_columns, point_columns
from xlscore.report.layout import page as look
from xlscore.report.layout.page import COUNT, PERCENT, RATIO, cell_style, fitting_width
from xlscore.report.layout.sheet import Style

BAR, SHARE, BAD_RATE, WOE, IV = "Points above the lowest", "Share", "Bad rate", "WoE", "IV"
LEVEL, IMPORTANCE = "Level (**)", "Importance (**)"
"""Of Falkowski and Clausen's form: before any edit, points = importance × level + the lowest points."""

_HIDDEN = 0
_INVISIBLE = ";;;"
"""The number format that shows nothing."""
_BAR_COLOUR, _FAINT = "7FA6CC", "BFBFBF"
_SETTING_FORMATS = {"cutoff": "General", "bound": RATIO}


@dataclass(frozen=True)
class Column:
    header: str
    number_format: str | None
    """None for text."""
    width: float = _HIDDEN

    @property
    def is_printed(self) -> bool:
        return self.width != _HIDDEN and self.header != grid.REASON


def card_columns(card: Scorecard, rows: list[CardRow]) -> list[Column]:
    """At most eleven are in view, and the last of those is Reason."""

    def text(header: str, least: float, most: float) -> Column:
        texts = (str(row.cells.get(header) or "") for row in rows if row.section is not None)
        return Column(header, None, fitting_width(texts, least, most))

    is_whole = all(points == int(points) for section in card.sections for points in section.points)
    points = look.POINTS if is_whole else "0.00"
    columns = [text(grid.NAME, 20, 34), text(grid.BIN, 28, 44)]
    columns += [Column(header, points, 8 if header == grid.POINTS else 7) for header in point_columns(card)]
    if card.sections[0].low:
        columns += [Column(grid.LOW, points, 7), Column(grid.HIGH, points, 7)]
    columns.append(Column(BAR, None, 26))
    if card.has_counts:
        columns += [Column(SHARE, PERCENT, 9), Column(BAD_RATE, PERCENT, 9)]
    columns.append(text(grid.REASON, 30, 50))
    if card.has_counts:
        columns += [Column(grid.GOOD, COUNT), Column(grid.BAD, COUNT), Column(WOE, "0.00"), Column(IV, RATIO)]
    columns += [Column(LEVEL, "0.0"), Column(IMPORTANCE, "0.00")]
    return columns + [
        Column(header, None if header in (grid.TYPE, grid.VALUE, grid.REFERRED) else "General")
        for header in definition_columns(card)
        if header != grid.REASON
    ]


@cache
def card_cell_style(column: Column, row_type: str, is_first: bool, has_deal: bool) -> Style:
    """``is_first`` says whether the row starts a characteristic, or another block of rows."""
    wraps = column.header in (grid.NAME, grid.BIN)
    plain = replace(look.TEXT, line_above=look.MID_GREY if is_first else None, wrap=wraps)
    style = cell_style(column.number_format, plain)
    if row_type in grid.BIN_TYPES:
        return _in_a_bin(style, column, is_first, has_deal)
    if column.header == grid.POINTS and row_type in grid.SETTING_TYPES:
        fill = look.PALE if row_type == "bound" else look.EDITABLE
        return replace(style, number_format=_SETTING_FORMATS.get(row_type, look.POINTS), bold=True, fill=fill)
    if column.header == grid.REASON and row_type in ("rule", "deal"):
        return replace(style, fill=look.EDITABLE)
    if column.is_printed:
        return replace(style, fill=look.PALE, bold=column.header == grid.NAME, colour=look.ACCENT)
    return replace(style, colour=look.INK_GREY)


def _in_a_bin(style: Style, column: Column, is_first: bool, has_deal: bool) -> Style:
    if column.header == grid.NAME and is_first:
        return replace(style, bold=True, colour=look.ACCENT)
    if column.header == grid.NAME:  # Every row holds the name, and the first shows it.
        return replace(style, number_format=_INVISIBLE, colour=_FAINT, wrap=False)
    if column.header == grid.POINTS:
        return replace(style, bold=True, fill=None if has_deal else look.EDITABLE)
    if column.header in (grid.RISK, grid.DEAL) or (column.header == grid.REASON and is_first):
        return replace(style, fill=look.EDITABLE)
    if column.header == BAR:
        return replace(style, size=8, colour=_BAR_COLOUR)
    return style if column.is_printed else replace(style, colour=look.INK_GREY)
