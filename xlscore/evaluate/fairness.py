"""How a card treats the groups of each protected attribute, and whether it could treat them more alike.

A card can treat groups unequally without reading the column that tells them apart. So for each attribute the held-out
approval rates are compared, the widest gap is traced to the characteristics whose points differ between the two
groups, and each characteristic is left out in turn: a first search for a less discriminatory alternative.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from statistics import NormalDist
from typing import Any

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import Note
from xlscore.evaluate.figures import figures
from xlscore.evaluate.groups import OTHERS, Group, groups_of
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.omission import Omission, Omissions
from xlscore.sample.candidates.protected import AGE
from xlscore.sample.rows import Rows
from xlscore.sample.sample import BLANK

FOUR_FIFTHS = 0.8
FEWEST_LOANS = 30
_WORTHWHILE = 0.1
"""The share of a gap that an alternative must close."""


@dataclass(frozen=True)
class GroupRates:
    label: str
    rows: int
    approval_rate: float
    bad_rate: float
    bad_rate_accepted: float | None
    approval_error: float = 0.0
    """The standard error of the approval rate."""
    good_approval_rate: float | None = None
    """Among those who turned out good. A gap in this is one that the bad rates do not explain."""


@dataclass(frozen=True)
class Gap:
    """Between the approval rates of two groups."""

    low: GroupRates
    high: GroupRates
    pairs: int = 1
    """How many pairs of groups it was picked from."""

    @property
    def size(self) -> float:
        return self.high.approval_rate - self.low.approval_rate

    @property
    def ratio(self) -> float:
        """The adverse impact ratio."""
        return self.low.approval_rate / self.high.approval_rate

    @property
    def is_clear(self) -> bool:
        """Whether it is significant at 5%, with Bonferroni's allowance for the pairs."""
        critical = NormalDist().inv_cdf(1 - 0.025 / self.pairs)
        return self.size > critical * math.hypot(self.low.approval_error, self.high.approval_error)

    @property
    def is_adverse(self) -> bool:
        """Whether it breaks the four-fifths rule, and not by chance."""
        return self.is_clear and self.ratio < FOUR_FIFTHS


@dataclass(frozen=True)
class Carrier:
    """What one characteristic adds to a gap, and the held-out results without it."""

    name: str
    points: float
    """The mean points of the more approved group less those of the other. These add up to the gap in mean score."""
    gap_without: float
    ratio_without: float | None
    approval_rate_without: float
    """Of all applicants."""
    extra_cost: float
    extra_cost_error: float
    is_alternative: bool
    """Whether dropping it clearly narrows a clear gap, by a tenth or more, at an extra cost that is within noise."""


@dataclass(frozen=True)
class Fairness:
    """On one attribute."""

    name: str
    kind: str | None
    """Such as sex or age. None for a column that only the option group names."""
    groups: tuple[GroupRates, ...]
    gap: Gap | None
    carriers: tuple[Carrier, ...]
    """From the one that adds most to the gap."""

    @property
    def title(self) -> str:
        """Its name, and what it holds where the name does not say."""
        return self.name if not self.kind or self.kind in self.name.lower() else f"{self.name} ({self.kind})"

    @property
    def warnings(self) -> list[Note]:
        if not (self.gap and self.gap.is_adverse):
            return []
        low, high = self.gap.low, self.gap.high
        message = (
            f'by "{self.name}", the approval rate of "{low.label}" ({low.approval_rate:.0%}) is under four fifths of '
            f'that of "{high.label}" ({high.approval_rate:.0%}). Check whether their bad rates, {low.bad_rate:.1%} '
            f"and {high.bad_rate:.1%}, justify it."
        )
        if best := self.alternative:
            message += (
                f' Without "{best.name}" the gap would be {best.gap_without:.0%} and not {self.gap.size:.0%}, at no '
                "clear cost."
            )
        return [Note(message, level="warning")]

    @property
    def alternative(self) -> Carrier | None:
        """The one that leaves the least gap."""
        return min((c for c in self.carriers if c.is_alternative), key=lambda c: c.gap_without, default=None)

    def to_json(self) -> dict[str, Any]:
        gap = self.gap
        return {
            "name": self.name,
            "kind": self.kind,
            "groups": [asdict(group) for group in self.groups],
            "gap": gap
            and {
                "low": gap.low.label,
                "high": gap.high.label,
                "size": gap.size,
                "ratio": gap.ratio,
                "is_clear": gap.is_clear,
                "is_adverse": gap.is_adverse,
            },
            "characteristics": [asdict(carrier) for carrier in self.carriers],
        }


def widest_gap(groups: Sequence[GroupRates]) -> Gap | None:
    """The lowest ratio between two groups of some size. A gap that is clear comes before one that may be chance."""
    sizeable = [
        group for group in groups if group.rows >= FEWEST_LOANS and group.label not in (OTHERS, BLANK)
    ]
    pairs = math.comb(len(sizeable), 2)
    gaps = [
        Gap(low, high, pairs)
        for low, high in permutations(sizeable, 2)
        if low.approval_rate < high.approval_rate
    ]
    return min(gaps, key=lambda gap: (not gap.is_clear, gap.ratio), default=None)


def fairness_of(held_out: HeldOut, name: str, kind: str | None, omissions: Omissions | None) -> Fairness:
    """A model that is no card has no ``omissions``."""
    groups = groups_of(held_out.sample.table, name, held_out.sample.weight, is_age=kind == AGE)
    rates = tuple(_rates(held_out, group) for group in groups)
    gap, carriers = widest_gap(rates), []
    if gap and omissions:
        low, high = (groups[rates.index(own)].rows for own in (gap.low, gap.high))
        for points, omission in zip(_points_apart(omissions, low, high), omissions, strict=True):
            carriers.append(_carrier(held_out, gap, low, high, points, omission))
    return Fairness(name, kind, rates, gap, tuple(sorted(carriers, key=lambda carrier: -carrier.points)))


def _rates(held_out: HeldOut, group: Group) -> GroupRates:
    rows, decided = Rows.take(held_out.sample, group.rows), held_out.decided[group.rows]
    own = figures(rows, decided)
    return GroupRates(
        group.label,
        own.rows,
        own.approval_rate,
        rows.mean(~rows.is_good),
        own.bad_rate,
        rows.standard_error((decided > 0).astype(np.float64)),
        rows.mean(decided > 0, rows.is_good) if rows.total(rows.is_good) else None,
    )


def _points_apart(omissions: Omissions, low: Flags, high: Flags) -> list[float]:
    sample = omissions.held_out.sample
    contrast = sample.weight * (high / sample.total(high) - low / sample.total(low))
    columns = zip(omissions.card.sections, omissions.bins.T, strict=True)
    return [float(contrast @ np.array(section.points)[codes]) for section, codes in columns]


def _carrier(
    held_out: HeldOut, gap: Gap, low: Flags, high: Flags, points: float, without: Omission
) -> Carrier:
    sample = held_out.sample
    low_rate, high_rate = (sample.mean(without.is_accepted, rows) for rows in (low, high))
    size, ratio = high_rate - low_rate, low_rate / high_rate if high_rate else None
    # To refuse nearly everyone would narrow the gap too, so the ratio must rise as well.
    is_fairer = gap.is_clear and abs(size) <= (1 - _WORTHWHILE) * gap.size and (ratio or 0) > gap.ratio
    is_alternative = (
        is_fairer
        and not without.costs_clearly_more
        and gap.size - size > 2 * _narrowing_error(held_out, low, high, without)
    )
    return Carrier(
        without.name,
        points,
        size,
        ratio,
        sample.mean(without.is_accepted),
        without.extra_cost,
        without.extra_cost_error,
        is_alternative,
    )


def _narrowing_error(held_out: HeldOut, low: Flags, high: Flags, without: Omission) -> float:
    """The standard error of the change in the gap, from the decisions that change."""
    sample, change = held_out.sample, 1.0 * without.is_accepted - (held_out.decided > 0)
    in_low, in_high = (
        rows * (change - sample.mean(change, rows)) / sample.total(rows) for rows in (low, high)
    )
    return math.sqrt(sample.variance(sample.weight * (in_high - in_low)))
