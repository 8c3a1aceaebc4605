"""The rows of a card that was made elsewhere become sections, a cut-off and notes on how they were read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from xlscore.errors import InputError, Note, Place
from xlscore.model.bins import Bin, Blank, Characteristic, Range, Values, ranges
from xlscore.model.foreign import libraries
from xlscore.model.foreign.chain import Link, chain_of, label_numbers, unit_of
from xlscore.model.foreign.intervals import read_interval
from xlscore.model.foreign.labels import Label, typed_labels
from xlscore.model.foreign.rows import BASE, CUTOFF, Row, letters, too_many_bins
from xlscore.model.scorecard import DECIMALS
from xlscore.model.section import Section, plain
from xlscore.table.limits import MAX_BINS
from xlscore.table.numbers import split_unit
from xlscore.table.table import Column, Table
from xlscore.table.text import category_key, fold, number_text

_PERCENT_POINTS = 5
"""A column whose median is this many times its highest edge in percent holds 30, and not 0.3, for 30%."""


@dataclass
class ForeignCard:
    sections: list[Section] = field(default_factory=list)
    base_points: float = 0
    cutoff: float | None = None
    refer_band: int = 0
    rules: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def read_foreign(
    rows: Sequence[Row],
    special: Mapping[str, Sequence[Sequence[str]]],
    loans: Table | None = None,
    library: libraries.Library | None = None,
) -> ForeignCard:
    """``special`` has the codes of optbinning's special bins. ``library`` is found from the rows if not given."""
    card, sheet = ForeignCard(), rows[0].place.sheet
    library = library or libraries.library_of(rows)
    characteristics: dict[str, list[Row]] = {}
    for row in rows:
        if not _take_setting(card, row):
            characteristics.setdefault(fold(row.name), []).append(row)
    if not characteristics:
        raise InputError("the card has no characteristics. Add their bins.", Place(sheet))
    codes, unknown = {fold(name): groups for name, groups in special.items()}, list[Row]()
    for key, own in characteristics.items():
        column = loans.find(key) if loans else None
        labels = _labels(own, library, column, codes.get(key, ()), unknown, card.notes)
        card.sections.append(_section(labels, column, card.notes, is_typed=library is None))
        if len(own) == 1:
            message = (
                f'"{own[0].name}" has only this bin. If it belongs with others, spell its name as they do.'
            )
            card.notes.append(Note(message, own[0].place, "warning"))
    count = sum(len(section.characteristic.bins) for section in card.sections)
    if count > MAX_BINS:
        raise too_many_bins(count, sheet)
    if unknown:
        message = (
            f"the card does not say which codes are special, so {len(unknown)} such rows are left out. "
            "If it has special codes, give them in the option special."
        )
        card.notes.append(Note(message, unknown[0].place, "warning"))
    card.notes += libraries.rounding_notes(rows)
    _spread_base_points(card)
    return card


def _take_setting(card: ForeignCard, row: Row) -> bool:
    """Whether the row is about the card as a whole, and has been taken as that."""
    word = letters(row.name)
    if word in BASE:
        card.base_points += row.points
    elif word in CUTOFF:
        card.cutoff = _cutoff(row)
    elif word == "referralband":
        card.refer_band = int(row.points)
    elif row.name.startswith("Rule: "):
        card.rules.append(f"{row.name.removeprefix('Rule: ')} {row.text}")
    else:
        return False
    return True


def _cutoff(row: Row) -> float:
    """A score above it is accepted, unless its row says ``>= 600``."""
    interval = row.limits or read_interval(row.text, row.decimal, "score")
    if not interval or interval.upper < math.inf:
        return row.points
    return interval.lower - 10.0**-6 if interval.has_lower else interval.lower


def _labels(
    rows: Sequence[Row],
    library: libraries.Library | None,
    column: Column | None,
    codes: Sequence[Sequence[str]],
    unknown: list[Row],
    notes: list[Note],
) -> list[Label]:
    categories = set(column.categories.keys) if column and column.kind == "text" else set()
    if library is None or any(row.limits or not row.text for row in rows):
        return typed_labels(rows, categories, notes)
    if library == "toad":
        return libraries.toad_labels(rows, categories, notes)
    if library == "scorecardpy":
        return libraries.scorecardpy_labels(rows)
    return libraries.optbinning_labels(rows, categories, codes, unknown)


def _section(labels: Sequence[Label], column: Column | None, notes: list[Note], *, is_typed: bool) -> Section:
    """A value that has no bin gets the points of the catch-all, or else the fewest."""
    _refuse_repeats(labels)
    unit, first = unit_of(labels), labels[0].row
    chain = chain_of(labels, notes, joins_numbers=is_typed)
    if unit == "%":
        chain = _on_the_columns_scale(chain, column, notes)
    bins = _bins(labels, chain)
    if not any(isinstance(bin, Range | Values) for bin, _ in bins):
        raise InputError(f'"{first.name}" has no bin with values. Add some, or remove it.', first.place)
    item = Characteristic(
        first.name,
        "number" if chain else "category",
        tuple(bin for bin, _ in bins),
        takes_rest=any(label.is_rest for label in labels),
    )
    if chain:
        item = _with_range_traits(item, chain, unit)
    points = [points for _, points in bins]
    unseen = next((label.row.points for label in labels if label.is_rest or label.is_unseen), min(points))
    nothing = (0,) * (len(bins) + 1)
    return Section(item, (*points, unseen), nothing, nothing)


def _bins(labels: Sequence[Label], chain: Sequence[Link]) -> list[tuple[Bin, float]]:
    """Each with its points: the ranges, then the listed values, then the blank."""
    edges = [interval.start for _, interval in chain[1:]]
    bins: list[tuple[Bin, float]] = [
        (replace(bin, with_blank=label.has_blank), label.row.points)
        for bin, (label, _) in zip(ranges(edges), chain, strict=False)
    ]
    in_chain = {label.row.place for label, _ in chain}
    for label in labels:
        is_range = label.row.place in in_chain
        if label.values and (label.interval or not is_range):
            values = _codes(label) if chain else label.values
            bins.append((Values(values, with_blank=label.has_blank and not is_range), label.row.points))
        elif label.has_blank and not is_range:
            bins.append((Blank(), label.row.points))
    return sorted(bins, key=lambda entry: isinstance(entry[0], Blank))


def _codes(label: Label) -> tuple[str, ...]:
    numbers = zip(label.values, label_numbers(label), strict=True)
    return tuple(value if number is None else number_text(number) for value, number in numbers)


def _with_range_traits(item: Characteristic, chain: Sequence[Link], unit: str) -> Characteristic:
    intervals = [interval for _, interval in chain]
    has_steps = any(below.steps_to(above) for below, above in pairwise(intervals))
    return replace(
        item,
        is_whole=has_steps and all(interval.lower % 1 == 0 for interval in intervals[1:]),
        is_date=any(interval.is_date for interval in intervals),
        known=Range(intervals[0].start, intervals[-1].stop),
        units=(unit,) if split_unit(f"2 {unit}")[1] else (),
    )


def _on_the_columns_scale(chain: list[Link], column: Column | None, notes: list[Note]) -> list[Link]:
    """30% is 0.3, as in a spreadsheet, unless the loans show that their column runs to 100."""
    row = chain[0][0].row
    highest = max(abs(end) for _, x in chain for end in (x.lower, x.upper, 0) if math.isfinite(end))
    numbers = np.abs(column.numbers[np.isfinite(column.numbers)]) if column else np.empty(0)
    numbers = numbers[numbers > 0]
    if len(numbers) and np.median(numbers) > _PERCENT_POINTS * highest:
        notes.append(Note(f'in "{row.name}", 30% is read as 30, as the loans have it.', row.place))
        return [(label, interval.shifted(2)) for label, interval in chain]
    if column is None:
        message = (
            f'in "{row.name}", 30% is read as 0.3. If its column runs to 100, leave out the percent signs.'
        )
        notes.append(Note(message, row.place))
    return chain


def _refuse_repeats(labels: Sequence[Label]) -> None:
    seen: dict[str, Row] = {}
    for label in labels:
        row, held = label.row, list(label.values)
        if label.has_blank:
            held.append("(blank)")
        if label.is_rest:
            held.append("(all other)")
        for value in held:
            key = category_key(value)
            if key in seen:
                raise InputError(
                    f'"{value}" of "{row.name}" overlaps with row {seen[key].place.row}. Keep it in one bin.',
                    row.place,
                )
            seen[key] = row


def _spread_base_points(card: ForeignCard) -> None:
    """Evenly, in whole points, with the rest on the first characteristic. Our cards have no row for them."""
    if card.base_points:
        card.notes.append(
            Note(f"the {number_text(card.base_points)} base points are spread over the characteristics.")
        )
    share, rest = divmod(card.base_points, len(card.sections))
    for at, section in enumerate(card.sections):
        added = share if at else share + rest
        points = tuple(plain(round(points + added, DECIMALS)) for points in section.points)
        card.sections[at] = replace(section, points=points)
