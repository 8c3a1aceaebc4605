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
from xlscore.evaluate.policy.waterfall import profit
from xlscore.sample.candidates.protected import AGE
from xlscore.sample.rows import Rows
from xlscore.sample.sample import BLANK
from xlscore.table.text import fold
from xlscore.table.wording import money

FOUR_FIFTHS = 0.8
FEWEST_LOANS = 30
_SMALL_GROUP = 100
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

    @property
    def is_compared(self) -> bool:
        return self.rows >= FEWEST_LOANS and self.label not in (OTHERS, BLANK)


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
    profit: float | None = None
    """Of the score alone, per applicant."""
    is_read_by_rule: bool = False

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
            f'that of "{high.label}" ({high.approval_rate:.0%}). {self.detail}'
        )
        return [Note(message, level="warning")]

    @property
    def failing(self) -> list[GroupRates]:
        """Where the gap is adverse, every group that is approved under four fifths as often as its higher one."""
        if not (self.gap and self.gap.is_adverse):
            return []
        least = FOUR_FIFTHS * self.gap.high.approval_rate
        return [group for group in self.groups if group.is_compared and group.approval_rate < least]

    @property
    def detail(self) -> str:
        """The sentences that follow the statement of an adverse gap."""
        assert self.gap
        low, high = self.gap.low, self.gap.high
        others = [f'"{group.label}"' for group in self.failing if group is not low]
        rates = f"{low.bad_rate:.1%} and {high.bad_rate:.1%}"
        sentences = [
            f"Check whether their bad rates, {rates}, justify it."
            if low.bad_rate > high.bad_rate
            else f"Their bad rates, {rates}, do not explain it: the less approved group is no riskier.",
            *(f'"{x.label}" has only {x.rows} loans.' for x in (low, high) if x.rows < _SMALL_GROUP),
            f"Also under four fifths: {', '.join(others)}." if others else "",
            self.remedy,
            self.caveat,
        ]
        return " ".join(filter(None, sentences))

    @property
    def remedy(self) -> str:
        """What the alternative would do, and what it would cost."""
        best = self.alternative
        if not best or best.ratio_without is None:
            return ""
        fails = ", which still fails the four-fifths rule" if best.ratio_without < FOUR_FIFTHS else ""
        effect = f'Without "{best.name}" the ratio would be {ratio_text(best.ratio_without)}{fails}.'
        if best.extra_cost <= 0:
            return f"{effect} On these loans that costs nothing."
        share = (
            f" ({best.extra_cost / self.profit:.1%} of the profit)" if self.profit and self.profit > 0 else ""
        )
        return f"{effect} That costs {money(best.extra_cost)} per applicant{share}, which may be chance."

    @property
    def caveat(self) -> str:
        if not self.is_read_by_rule:
            return ""
        return f'These figures are of the score alone, without the rule that reads "{self.name}".'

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


def ratio_text(ratio: float) -> str:
    """One that is under four fifths is never rounded up to it."""
    return f"{min(ratio, 0.799):.3f}" if 0.79 < ratio < FOUR_FIFTHS else f"{ratio:.2f}"


def widest_gap(groups: Sequence[GroupRates]) -> Gap | None:
    """The lowest ratio between two groups of some size. A gap that is clear comes before one that may be chance."""
    sizeable = [group for group in groups if group.is_compared]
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
    carriers.sort(key=lambda carrier: -carrier.points)
    is_read = omissions is not None and fold(name) in map(fold, omissions.card.policy.columns)
    return Fairness(name, kind, rates, gap, tuple(carriers), profit(held_out), is_read)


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
