"""A characteristic's ranges, put in order and joined so that each number falls in exactly one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from xlscore.errors import InputError, Note
from xlscore.model.foreign.intervals import Interval, written_number
from xlscore.model.foreign.labels import Label
from xlscore.table.dates import date_text
from xlscore.table.numbers import split_unit
from xlscore.table.text import number_text
from xlscore.table.wording import listed

Link = tuple[Label, Interval]


def chain_of(labels: Sequence[Label], notes: list[Note], *, joins_numbers: bool) -> list[Link]:
    """The rising ranges, or none if the characteristic has categories.

    With ``joins_numbers``, a lone number is a range too if it adjoins them or stands between them, as in 0, 1, 2+.
    Any other is a special code.
    """
    chain = [(label, label.interval) for label in labels if label.interval]
    if not chain:
        return []
    for label, interval in chain:
        if not interval.start < interval.stop:
            message = f'the range "{label.row.text}" holds no number. Put its lower end first.'
            raise InputError(message, label.row.place)
    chain.sort(key=lambda link: link[1].start)
    if joins_numbers:
        chain = _with_lone_numbers(chain, labels)
    chain = _with_shared_edges_settled(chain, notes)
    for (earlier, below), (later, above) in pairwise(chain):
        row = later.row
        pair = f'"{earlier.row.text}" in row {earlier.row.place.row} and "{row.text}" of "{row.name}"'
        if below.stop > above.start:
            raise InputError(
                f"{pair} overlap. Let each number fall in one bin, as in 25-39 and 40+.", row.place
            )
        if below.stop < above.start and not below.steps_to(above):
            raise InputError(f"there is a gap between {pair}. Widen one of them, or add a bin.", row.place)
    return chain


def unit_of(labels: Sequence[Label]) -> str:
    """The word after the numbers of the ranges, if any. There may be only one, however it is spelled."""
    units: dict[str, str] = {}
    for label in labels:
        for word in sorted(label.interval.units if label.interval else ()):
            units.setdefault(split_unit(f"2 {word}")[1] or word, word)
        if len(units) > 1:
            first, second, *_ = units.values()
            raise InputError(
                f'the ranges of "{label.row.name}" are in both {first} and {second}. Write them all in the unit of '
                "its column. If they are categories, put each in double quotes.",
                label.row.place,
            )
    return next(iter(units.values()), "")


def label_numbers(label: Label) -> list[float | None]:
    """For each of its values the number, perhaps before a unit, or None for a word."""
    return [written_number(split_unit(value)[0], label.row.decimal) for value in label.values]


def _with_lone_numbers(chain: list[Link], labels: Sequence[Label]) -> list[Link]:
    low, high = chain[0][1].lower, max(interval.upper for _, interval in chain)
    open_ranges = [interval for _, interval in chain if math.isinf(interval.upper - interval.lower)]
    lone: list[Link] = []
    for label in labels:
        run = None if label.interval else _run_of(label)
        # A number within an open range, as -999 is within <25, is a code.
        if run and not any(interval.lower < run.lower < interval.upper for interval in open_ranges):
            lone.append((label, run))
    lone.sort(key=lambda link: link[1].lower)
    chain = [*chain, *(link for link in lone if low <= link[1].lower <= high)]
    chain.sort(key=lambda link: (link[1].start, link[1].stop))
    for label, run in reversed(lone):
        if run.upper < low and run.steps_to(chain[0][1]):
            chain.insert(0, (label, run))
    for label, run in lone:
        if run.lower > high and chain[-1][1].steps_to(run):
            chain.append((label, run))
    return chain


def _run_of(label: Label) -> Interval | None:
    """The range that one number spans, or consecutive ones such as 1, 2, 3."""
    found = label_numbers(label)
    numbers = [number for number in found if number is not None]
    if not numbers or len(numbers) < len(found) or max(numbers) - min(numbers) != len(numbers) - 1:
        return None
    return Interval(min(numbers), max(numbers))


def _with_shared_edges_settled(chain: list[Link], notes: list[Note]) -> list[Link]:
    """An edge that two ranges both name, as 17 in 5-17 and 17+, belongs to the one above.

    The exception is a range below that alone says that it holds the edge, as <=5 or a lone 5 does before 5-17.
    """
    labels, intervals = [label for label, _ in chain], [interval for _, interval in chain]
    settled: dict[str, list[int]] = {"above": [], "below": []}
    for at in range(1, len(chain)):
        below, above = intervals[at - 1], intervals[at]
        if not (below.upper == above.lower < above.upper and below.has_upper and above.has_lower):
            continue
        if above.is_loose and (below.keeps_upper or not below.is_loose):
            intervals[at] = replace(above, has_lower=False)
            settled["below"].append(at)
        elif below.lower < below.upper:
            intervals[at - 1] = replace(below, has_upper=False)
            settled["above"].append(at)
    for side, links in settled.items():
        if links:
            row = labels[links[0]].row
            edges = listed(
                [(date_text if intervals[at].is_date else number_text)(intervals[at].lower) for at in links]
            )
            message = (
                f'two bins of "{row.name}" share an edge at {edges}. A value there goes in the bin {side}.'
            )
            notes.append(Note(message, row.place))
    return list(zip(labels, intervals, strict=True))
