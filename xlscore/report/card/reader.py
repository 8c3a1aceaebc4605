"""A card read back from cells, with whatever an analyst has edited in them."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.model.bins import Bin, Blank, Characteristic, Member, Range, Values
from xlscore.model.bins_json import MOST_POINTS, check_bins, finite, text, whole
from xlscore.model.load import check_card, check_format_version, record_from_json
from xlscore.model.scorecard import BayesTerms, OddsCurve, ScoreBands, Scorecard, Section
from xlscore.report.card import grid
from xlscore.report.card.grid import BELOW, FITTED, FROM, NAME, POINTS, REASON, TERMS, TYPE, VALUE
from xlscore.sample.sample import Kind
from xlscore.table.cells import Cell, CellError, Grid
from xlscore.table.text import fold, number_text

_BIN_TYPES = ("range", "value", "or", "blank", "column", "other")
_SETTING_TYPES = ("cutoff", "refer", "bound", "odds", "format", "record")
_REQUIRED = (NAME, POINTS, TYPE, FROM, BELOW, VALUE)


@dataclass(frozen=True)
class _Row:
    cells: Sequence[Cell]
    columns: dict[str, int]
    start: Place
    """Of its first cell."""

    def get(self, header: str) -> Cell:
        column = self.columns.get(fold(header), len(self.cells))
        value = self.cells[column] if column < len(self.cells) else None
        return None if isinstance(value, str) and not value.strip() else value

    def error(self, header: str, message: str) -> InputError:
        column = (self.start.column or 1) + self.columns.get(fold(header), 0)
        return InputError(message, replace(self.start, column=column))

    def text(self, header: str) -> str:
        value = self.get(header)
        if isinstance(value, int | float) and math.isfinite(value):
            return number_text(float(value))
        if not isinstance(value, str):
            raise self._wrong(header, "Enter text")
        return value

    def number(self, header: str, default: float | None = None) -> float:
        value = self.get(header)
        if value is None and default is not None:
            return default
        try:
            return finite(value)
        except TypeError:
            raise self._wrong(header, "Enter a number") from None

    def whole(self, header: str, default: int | None = None) -> int:
        number = float(self.number(header, default))
        if not number.is_integer() or abs(number) > MOST_POINTS:
            raise self._wrong(header, "Enter a whole number")
        return int(number)

    @property
    def type(self) -> str:
        return fold(str(self.get(TYPE)))

    def _wrong(self, header: str, remedy: str) -> InputError:
        value = self.get(header)
        shown = "blank" if value is None else f'"{value.text if isinstance(value, CellError) else value}"'
        return self.error(header, f'on the card, "{header}" is {shown}. {remedy}.')


def has_card(cells: Grid) -> bool:
    return _header_row(cells) is not None


def read_card(cells: Grid, sheet: str = "card", top: int = 1, left: int = 1) -> Scorecard:
    """The card in some cells, whose first is in row ``top`` and column ``left`` of ``sheet``."""
    place = Place(sheet)
    if (header := _header_row(cells)) is None:
        raise InputError(
            f"these cells hold no card: no row has the headers {', '.join(_REQUIRED)}. "
            "Give the whole range named xlscore_card, or the result of COSTSCORE_FIT.",
            place,
        )
    columns = {fold(cell): k for k, cell in reversed(list(enumerate(cells[header]))) if isinstance(cell, str)}
    rows = [_Row(cells[k], columns, Place(sheet, top + k, left)) for k in range(header + 1, len(cells))]
    settings: dict[str, list[_Row]] = {type: [] for type in _SETTING_TYPES}
    sections: dict[str, list[_Row]] = {}
    for row in rows:
        if row.type in _BIN_TYPES:
            sections.setdefault(fold(row.text(NAME)), []).append(row)
        elif row.type in settings:
            settings[row.type].append(row)
        elif row.get(TYPE) is not None or isinstance(row.get(POINTS), int | float):
            raise row.error(
                TYPE, f"this row of the card has no known type. Enter one of: {', '.join(_BIN_TYPES)}."
            )
    for type in ("cutoff", "format"):
        if len(settings[type]) != 1:
            raise InputError(
                f'the card needs one row of the type "{type}", and has {len(settings[type])}. '
                "Give the card's whole range, or fit it again.",
                place,
            )
    check_format_version(settings["format"][0].whole(VALUE), place)
    try:
        card = _card(settings, tuple(map(_section, sections.values())))
        check_card(card)
    except XlscoreError:
        raise
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise InputError(f"the card is damaged: {error}. Undo the change, or fit it again.", place) from None
    return card


def joined_parts(parts: Iterable[str]) -> str:
    """The reverse of `text_parts`."""
    return "".join(part[1:-1] for part in parts)


def _header_row(cells: Grid) -> int | None:
    required = set(map(fold, _REQUIRED))
    return next(
        (k for k, row in enumerate(cells) if required <= {fold(c) for c in row if isinstance(c, str)}), None
    )


def _card(settings: dict[str, list[_Row]], sections: tuple[Section, ...]) -> Scorecard:
    about: Any = json.loads(joined_parts(row.text(VALUE) for row in settings["record"]))
    cutoff = settings["cutoff"][0].number(POINTS)
    fitted_cutoff = settings["cutoff"][0].number(FITTED, cutoff)
    odds = settings["odds"]
    return Scorecard(
        sections,
        cutoff,
        OddsCurve(tuple(row.number(FROM) for row in odds), tuple(row.number(VALUE) for row in odds)),
        text(about["method"]),
        refer_band=next((row.whole(POINTS, 0) for row in settings["refer"]), 0),
        dimension=whole(about["dimension"]),
        vc_bound=next((row.number(POINTS) for row in settings["bound"] if row.get(POINTS) is not None), None),
        fitted_cutoff=None if fitted_cutoff == cutoff else fitted_cutoff,
        bands=ScoreBands(
            tuple(map(finite, about["bands"]["edges"])), tuple(map(whole, about["bands"]["counts"]))
        ),
        record=record_from_json(about["record"]),
    )


def _section(rows: list[_Row]) -> Section:
    name = rows[0].text(NAME)
    others = [row for row in rows if row.type == "other"]
    if len(others) != 1:
        raise rows[-1].error(
            TYPE, f'"{name}" needs one row of the type "other", for unseen values. Restore it.'
        )
    bins: list[Bin] = []
    firsts: list[_Row] = []
    for row in (row for row in rows if row.type != "other"):
        bin = _bin(row)
        # A category whose points were edited apart from its bin's becomes a bin of its own.
        is_same = row.type == "or" and firsts and firsts[-1].whole(POINTS) == row.whole(POINTS)
        if is_same and isinstance(bins[-1], Values) and isinstance(bin, Values):
            bins[-1] = replace(bins[-1], values=bins[-1].values + bin.values)
        else:
            bins.append(bin)
            firsts.append(row)
    firsts += others
    types = {row.type for row in rows}
    kind: Kind = "number" if "range" in types else "group" if "column" in types else "category"
    characteristic = Characteristic(name, kind, tuple(bins))
    try:
        check_bins(characteristic)
    except ValueError as error:
        raise rows[0].error(
            NAME, f"{error}. Undo the change; to move bins, edit the Setup sheet and refit."
        ) from None

    points = tuple(row.whole(POINTS) for row in firsts)
    fitted = tuple(row.whole(FITTED, now) for row, now in zip(firsts, points, strict=True))
    terms = None
    if all(rows[0].get(header) is not None for header in TERMS):
        terms = BayesTerms(*(tuple(row.number(header, 0.0) for row in firsts) for header in TERMS))
    good, bad = (tuple(row.whole(header, 0) for row in firsts) for header in (grid.GOOD, grid.BAD))
    section = Section(characteristic, points, good, bad, "", terms, None if fitted == points else fitted)
    if rows[0].get(grid.LOW) is not None:
        low, high = (tuple(row.whole(header, 0) for row in firsts) for header in (grid.LOW, grid.HIGH))
        section = replace(section, low=low, high=high)
    reason = next((row.text(REASON) for row in rows if row.get(REASON) is not None), section.reason_text)
    return section if reason == section.reason_text else replace(section, reason=reason)


def _bin(row: _Row) -> Bin:
    if row.type == "range":
        return Range(row.number(FROM, -math.inf), row.number(BELOW, math.inf))
    if row.type == "column":
        return Member(row.text(VALUE))
    if row.type == "blank":
        return Blank()
    # The label keeps the spelling of a category that is held as a number, such as TRUE.
    label = str(row.get(grid.BIN)).removeprefix(grid.SAME_BIN if row.type == "or" else "")
    return Values(
        (label if grid.value_cell(label) == row.get(VALUE) else row.text(VALUE),), is_split=row.type == "or"
    )
