"""Two cards side by side: their characteristics bin by bin, and their policies."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from xlscore.model.bins import Characteristic, Member, Range
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.sample.language.derived import needed_for
from xlscore.table.text import fold, key_number, number_text

SAME, ADDED, REMOVED = "the same", "added", "removed"

_Pair = tuple[int | None, int | None]


@dataclass(frozen=True)
class BinPair:
    """Applicants in this bin of the old card and that of the new. A card without the characteristic has none."""

    old_bin: str | None
    new_bin: str | None
    old_points: float | None
    new_points: float | None

    @property
    def change(self) -> float | None:
        if self.old_points is None or self.new_points is None:
            return None
        return round(self.new_points - self.old_points, 10)


@dataclass(frozen=True)
class CharacteristicChange:
    name: str
    change: str
    """`SAME`, `ADDED`, `REMOVED`, or what differs, such as "other bins"."""
    bins: tuple[BinPair, ...]


@dataclass(frozen=True)
class Setting:
    name: str
    old: str
    new: str

    @property
    def is_changed(self) -> bool:
        return self.old != self.new


@dataclass(frozen=True)
class Differences:
    characteristics: tuple[CharacteristicChange, ...]
    settings: tuple[Setting, ...]

    @property
    def changed(self) -> list[CharacteristicChange]:
        return [item for item in self.characteristics if item.change != SAME]

    def to_json(self) -> dict[str, Any]:
        return {
            "changed": [item.name for item in self.changed],
            "characteristics": [asdict(item) for item in self.characteristics],
            "policy_changes": [asdict(setting) for setting in self.settings if setting.is_changed],
        }


def differences(old: Scorecard, new: Scorecard) -> Differences:
    before, after = ({fold(section.name): section.within for section in card.sections} for card in (old, new))
    names = {fold(section.name): section.name for section in (*old.sections, *new.sections)}
    characteristics = []
    for key in after | before:
        first, second = before.get(key), after.get(key)
        if first and second:
            is_derived_anew = _formulas(old, first) != _formulas(new, second)
            change = "another formula" if is_derived_anew else _change(first, second)
        else:
            change = REMOVED if first else ADDED
        characteristics.append(CharacteristicChange(names[key], change, _bin_pairs(first, second)))
    return Differences(tuple(characteristics), tuple(_settings(old, new)))


def _formulas(card: Scorecard, section: Section) -> list[str]:
    return [derivation.formula for derivation in needed_for(section.characteristic.columns, card.derivations)]


def _change(old: Section, new: Section) -> str:
    """Bins are the same if they hold the same values, in whichever order they are listed."""
    first, second = old.characteristic, new.characteristic
    pairs = _overlaps(first, second)
    is_one_to_one = len(pairs) == len(old.points) == len(new.points)
    if first.kind != second.kind or first.edges != second.edges or not is_one_to_one:
        return "other bins"

    def differ(before: Any, after: Any) -> bool:
        return any(before[i] != after[j] for i, j in pairs)

    if differ(old.points, new.points) or differ(old.risk_points, new.risk_points):
        return "other points"
    if first.known != second.known or differ(old.is_unseen, new.is_unseen):
        return "other values referred"
    return SAME if old.reason == new.reason else "another reason"


def _bin_pairs(old: Section | None, new: Section | None) -> tuple[BinPair, ...]:
    pairs: list[_Pair]
    if old and new and old.characteristic.kind == new.characteristic.kind:
        pairs = [*_overlaps(old.characteristic, new.characteristic)]
    else:
        pairs = [(code, None) for code in range(len(old.points) if old else 0)]
        pairs += [(None, code) for code in range(len(new.points) if new else 0)]

    def side(section: Section | None, code: int | None) -> tuple[str | None, float | None]:
        if section is None or code is None:
            return None, None
        remark = " (referred)" if code in section.referred else ""
        return section.labels[code] + remark, section.points[code]

    sides = ((side(old, i), side(new, j)) for i, j in pairs)
    return tuple(BinPair(first[0], second[0], first[1], second[1]) for first, second in sides)


def _overlaps(old: Characteristic, new: Characteristic) -> list[tuple[int, int]]:
    """The pairs of bins that some value falls in: a number, a listed value, a column's 1, a blank, or any other."""
    pairs = {(old.blank, new.blank), (old.unseen, new.unseen)}
    if old.kind == new.kind == "number":
        starts = (-np.inf, *old.edges, *new.edges)
        pairs |= {(_range_of(old, start), _range_of(new, start)) for start in starts}
    pairs |= {(_bin_of(old, key), _bin_of(new, key)) for key in (*old.keys, *new.keys)}
    before, after = (
        {fold(bin.column): code for code, bin in enumerate(item.bins) if isinstance(bin, Member)}
        for item in (old, new)
    )
    pairs |= {(before.get(name, old.unseen), after.get(name, new.unseen)) for name in before | after}
    return sorted(pairs)


def _range_of(item: Characteristic, number: float) -> int:
    return int(np.searchsorted(item.edges, number, side="right"))


def _bin_of(item: Characteristic, key: str) -> int:
    """One card's special code may be an ordinary number on the other."""
    if key in item.keys:
        return item.keys[key]
    number = key_number(key)
    if (
        number is not None
        and isinstance(item.bins[0], Range)
        and item.known.lower <= number < item.known.upper
    ):
        return _range_of(item, number)
    return item.unseen


def _settings(old: Scorecard, new: Scorecard) -> Iterator[Setting]:
    before, after = _described(old), _described(new)
    for name in before | after:
        # Rules that both cards have stand side by side, in whichever order they were given.
        first, second = before.get(name, []), after.get(name, [])
        yield from (Setting(name, line, line) for line in first if line in second)
        gone, come = [x for x in first if x not in second], [x for x in second if x not in first]
        yield from (Setting(name, *pair) for pair in zip_longest(gone, come, fillvalue="none"))
    if old.curve != new.curve:
        yield from _odds(old, new)


def _described(card: Scorecard) -> dict[str, list[str]]:
    policy = card.policy
    return {
        "Method": [card.method_name],
        "Cut-off": [number_text(card.cutoff)],
        "Segment": [f"{x.column}: {', '.join(x.members)}" for x in card.segments],
        "Referral band": [str(card.refer_band)],
        "Rule": [str(rule) for rule in policy.rules],
        "Grade": [f"{grade.name}: PD up to {100 * grade.highest_pd:.6g}%" for grade in policy.grades],
        "Derived column": [f"{x.name} = {x.formula}" for x in card.derivations],
        "Only for": [f"{x.name}: {'not ' * x.is_negated}{', '.join(x.values)}" for x in policy.scope],
        "Gain": [policy.gain] if policy.gain else [],
        "Loss": [policy.loss] if policy.loss else [],
    }


def _odds(old: Scorecard, new: Scorecard) -> Iterator[Setting]:
    """What a risk score means on each card, at the ends and the middle of their curves."""
    knots = sorted({score for card in (old, new) if card.curve for score in card.curve.scores})
    for score in dict.fromkeys([knots[0], knots[len(knots) // 2], knots[-1]]):
        old_pd, new_pd = (
            f"{100 * card.pd_at(np.array([score]))[0]:.3g}%" if card.has_pd else "none" for card in (old, new)
        )
        yield Setting(f"PD at risk score {number_text(score)}", old_pd, new_pd)
