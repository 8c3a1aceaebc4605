"""A card read back from cells, with whatever an analyst has edited in them."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.model.base import Record
from xlscore.model.bins import Bin, Blank, Characteristic, Member, Range, Values
from xlscore.model.bins_json import (
    MOST_POINTS,
    check_bins,
    finite,
    segment_from_json,
    text,
    traits_from_json,
    whole,
)
from xlscore.model.decision import DEAL_REASON, Grade, Policy
from xlscore.model.load import bands_from_json, check_card, known_version, record_from_json
from xlscore.model.policy_json import policy_from_json
from xlscore.model.scorecard import IMPORTED, OddsCurve, Scorecard
from xlscore.model.section import Section, plain
from xlscore.report.card import grid
from xlscore.report.card.grid import BELOW, BIN_TYPES, FITTED, FROM, NAME, POINTS, REASON, TYPE, VALUE
from xlscore.sample.language.derived import parse_derivations
from xlscore.sample.sample import Kind
from xlscore.table.cells import UNCACHED, Cell, CellError, Grid
from xlscore.table.text import fold, number_text

_SETTING_TYPES = (*grid.SETTING_TYPES, *grid.POLICY_TYPES, "odds", "format", "record")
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
        return None if value == UNCACHED or (isinstance(value, str) and not value.strip()) else value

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

    def points(self, is_whole: bool) -> tuple[float, float]:
        """In all, and for the deal. A total that was typed over its formula counts, and one left stale does not."""
        read = self.whole if is_whole else self.number
        deal = read(grid.DEAL, 0)
        if self.get(grid.RISK) is not None:
            total = read(grid.RISK) + deal
            if self.get(POINTS) in (None, self.get(FITTED)):
                return total, deal
        return plain(read(POINTS)), deal

    @property
    def type(self) -> str:
        return fold(str(self.get(TYPE) or ""))

    def _wrong(self, header: str, remedy: str) -> InputError:
        value = self.get(header)
        shown = "blank" if value is None else f'"{value.text if isinstance(value, CellError) else value}"'
        return self.error(header, f'on the card, "{header}" is {shown}. {remedy}.')


def has_card(cells: Grid) -> bool:
    return _header_row(cells) is not None


def read_card(cells: Grid, sheet: str = "card", top: int = 1, left: int = 1) -> Scorecard:
    """The card in some cells, whose first is in row ``top`` and column ``left`` of ``sheet``."""
    place = Place(sheet)
    header = _header_row(cells)
    if header is None:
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
        if row.type in BIN_TYPES:
            sections.setdefault(fold(row.text(NAME)), []).append(row)
        elif row.type in settings:
            settings[row.type].append(row)
        elif row.get(TYPE) is not None or isinstance(row.get(POINTS), int | float):
            raise row.error(
                TYPE, f"this row of the card has no known type. Enter one of: {', '.join(BIN_TYPES)}."
            )
    for type in ("cutoff", "format"):
        if len(settings[type]) != 1:
            raise InputError(
                f'the card needs one row of the type "{type}", and has {len(settings[type])}. '
                "Give the card's whole range, or fit it again.",
                place,
            )
    version = known_version(settings["format"][0].whole(VALUE), place)
    try:
        about = json.loads(joined_parts(row.text(VALUE) for row in settings["record"]))
        card = _card(settings, list(sections.values()), about, version)
        check_card(card)
        card = card.made_from(text(about.get("id", "")))  # If it was edited, it came from the one written.
    except XlscoreError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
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


def _card(settings: dict[str, list[_Row]], sections: list[list[_Row]], about: Any, version: int) -> Scorecard:
    cutoff = settings["cutoff"][0].number(POINTS)
    fitted_cutoff = settings["cutoff"][0].number(FITTED, cutoff)
    knots = settings["odds"]
    curve = None
    if knots:
        curve = OddsCurve(tuple(row.number(FROM) for row in knots), tuple(row.number(VALUE) for row in knots))
    stored = {"rules": about.get("rules", []), **about.get("policy", {})}
    policy, record = policy_from_json(stored, record_from_json(about["record"]))
    _check_derived(settings["derived"], record)
    read = [_in_its_segment(rows, about) for rows in sections]
    return Scorecard(
        tuple(section if version == 1 else replace(section, terms=None) for section in read),
        cutoff,
        curve,
        text(about["method"]),
        refer_band=next((row.whole(POINTS, 0) for row in settings["refer"]), 0),
        dimension=whole(about["dimension"]),
        vc_bound=next((row.number(POINTS) for row in settings["bound"] if row.get(POINTS) is not None), None),
        fitted_cutoff=None if fitted_cutoff == cutoff else fitted_cutoff,
        bands=bands_from_json(about["bands"]),
        record=record,
        inputs=text(about.get("inputs", "")),
        policy=_edited(policy, about.get("grades", []), settings),
        version=version,
    )


def _check_derived(rows: list[_Row], record: Record) -> None:
    formulas = {x.formula for x in parse_derivations(record.settings.get("derive", ()))}
    for row in rows:
        if row.get(grid.BIN) is not None and row.text(grid.BIN) not in formulas:
            raise row.error(
                grid.BIN, "a derived column is changed on the Setup sheet, and not here. Undo the change."
            )


def _edited(policy: Policy, names: list[Any], settings: dict[str, list[_Row]]) -> Policy:
    """A rule's condition is built into the formulas of other sheets, so only its reason can be edited here."""
    rules = policy.rules
    if (len(names), len(rules)) != (len(settings["grade"]), len(settings["rule"])):
        raise ValueError("rows of rules or grades were added or removed, which only the Setup sheet can do")
    for rule, row in zip(rules, settings["rule"], strict=True):
        if row.get(grid.BIN) is not None and row.text(grid.BIN) != rule.condition:
            raise row.error(
                grid.BIN, f"a rule is changed on the Setup sheet, and not here. Restore {rule.condition}"
            )
    grades = (
        Grade(text(name), row.number(VALUE)) for name, row in zip(names, settings["grade"], strict=True)
    )
    worded = (
        replace(rule, reason=row.text(REASON)) for rule, row in zip(rules, settings["rule"], strict=True)
    )
    return replace(
        policy,
        grades=tuple(grades),
        rules=tuple(worded),
        usual_deal=next((plain(row.number(POINTS)) for row in settings["deal"]), None),
        deal_reason=next((row.text(REASON) for row in settings["deal"]), DEAL_REASON),
    )


def _in_its_segment(rows: list[_Row], about: Any) -> Section:
    """A segment's section has a hidden row for the other segments, whose counts are in the record."""
    name, own = rows[0].text(NAME), [row for row in rows if row.type != "outside"]
    stored = about.get("outside", {}).get(name)
    if not own or len(rows) - len(own) != bool(stored):
        raise rows[0].error(
            NAME,
            f'"{name}" was renamed, or has lost or gained the hidden row for other segments. Undo the change.',
        )
    section = _section(own, about.get("traits", {}), about["method"] != IMPORTED)
    if not stored:
        return section
    for row in rows:
        if row.type == "outside" and (any(row.points(is_whole=False)) or row.get(grid.REFERRED) is not None):
            raise row.error(POINTS, f'"{name}" gives the other segments no points. Enter 0.')
    segment = segment_from_json(about["segments"][stored["segment"]])
    counts = (plain(finite(stored["counts"].get(header, 0))) for header in (grid.GOOD, grid.BAD, grid.ROWS))
    item = replace(section.characteristic, name=text(stored["column"]))
    return replace(section, characteristic=item).only_for(segment, *counts)


def _section(rows: list[_Row], traits: Any, is_whole: bool) -> Section:
    name = rows[0].text(NAME)
    others = [row for row in rows if row.type == "other"]
    if len(others) != 1:
        raise rows[-1].error(
            TYPE, f'"{name}" needs one row of the type "other", for unseen values. Restore it.'
        )
    bins, firsts = _bins([row for row in rows if row.type != "other"], is_whole)
    firsts += others
    characteristic = _characteristic(rows, bins, others[0], traits.get(name, {}))

    def numbers(header: str, defaults: Iterable[float] = repeat(0)) -> tuple[float, ...]:
        return tuple(
            plain(row.number(header, default)) for row, default in zip(firsts, defaults, strict=False)
        )

    def has(header: str) -> bool:
        return rows[0].get(header) is not None

    points, deal = zip(*(row.points(is_whole) for row in firsts), strict=True)
    fitted, fitted_deal = numbers(FITTED, points), numbers(grid.FITTED_DEAL)
    reason = next((row.text(REASON) for row in rows if row.get(REASON) is not None), "")
    return Section(
        characteristic,
        points,
        numbers(grid.GOOD),
        numbers(grid.BAD),
        "" if reason == f"Few points for {name}" else reason,  # Format version 1 wrote its default out.
        numbers(grid.LOG_ODDS) if has(grid.LOG_ODDS) else None,
        None if fitted == points else fitted,
        low=numbers(grid.LOW) if has(grid.LOW) else None,
        high=numbers(grid.HIGH) if has(grid.LOW) else None,
        deal_points=deal if any(deal) else None,
        rows=numbers(grid.ROWS) if has(grid.ROWS) else None,
        fitted_deal_points=None if fitted_deal == deal else fitted_deal,
        referred=tuple(code for code, row in enumerate(firsts[:-1]) if row.get(grid.REFERRED) is not None),
    )


def _characteristic(rows: list[_Row], bins: list[Bin], other: _Row, traits: Any) -> Characteristic:
    types = {row.type for row in rows}
    kind: Kind = "category"
    if types & set(grid.RANGES):
        kind = "number"
    elif "column" in types:
        kind = "group"
    known = _range(other) if kind == "number" else Range()
    characteristic = Characteristic(
        rows[0].text(NAME), kind, tuple(bins), known=known, **traits_from_json(traits)
    )
    try:
        check_bins(characteristic)
    except ValueError as error:
        raise rows[0].error(
            NAME, f"{error}. Undo the change; to move bins, edit the Setup sheet and refit."
        ) from None
    return characteristic


def _bins(rows: list[_Row], is_whole: bool) -> tuple[list[Bin], list[_Row]]:
    """The bins, and each one's first row. A category whose points were edited apart becomes a bin of its own."""
    bins: list[Bin] = []
    firsts: list[_Row] = []
    for row in rows:
        bin, last = _bin(row), bins[-1] if bins else None
        if isinstance(last, Values) and _shares_the_bin_of(firsts[-1], row, is_whole):
            more = bin.values if isinstance(bin, Values) else ()
            bins[-1] = replace(last, values=last.values + more, with_blank=last.with_blank or not more)
            continue
        bins.append(bin)
        firsts.append(row)
    return bins, firsts


def _shares_the_bin_of(first: _Row, row: _Row, is_whole: bool) -> bool:
    """Whether a row that is marked "or" still has the points, and the referral, of its bin's first row."""
    if row.type not in ("or", "or blank"):
        return False
    # The hidden rows of a long bin are formulas, which a file may hold without their values.
    if row.get(POINTS) is None and row.get(grid.RISK) is None:
        return True
    has_same_points = first.points(is_whole) == row.points(is_whole)
    return has_same_points and first.get(grid.REFERRED) == row.get(grid.REFERRED)


def _range(row: _Row) -> Range:
    return Range(row.number(FROM, -math.inf), row.number(BELOW, math.inf), row.type in grid.BLANKS)


def _bin(row: _Row) -> Bin:
    if row.type in grid.RANGES:
        return _range(row)
    if row.type in ("column", "none"):
        return Member(row.text(VALUE) if row.type == "column" else "")
    if row.type in grid.BLANKS:
        return Blank()
    # The label keeps the spelling of a category that is held as a number, such as TRUE.
    label = str(row.get(grid.BIN)).removeprefix(grid.SAME_BIN if row.type == "or" else "")
    value = label if grid.value_cell(label) == row.get(VALUE) else row.text(VALUE)
    return Values((value,), is_split=row.type == "or")
