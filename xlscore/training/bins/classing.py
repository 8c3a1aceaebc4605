"""A characteristic with its training rows counted, and with what may be done to its bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.model.bins import Bin, Blank, Characteristic, Member, Range, Values, holds_blanks
from xlscore.sample.candidates.age import Seniors
from xlscore.sample.sample import Predictor, Sample
from xlscore.sample.weighing.deal_ratio import RATIO
from xlscore.table.text import category_key, key_number
from xlscore.training.bins.binning import reading_order
from xlscore.training.bins.trends import TURNS, along, one_way, trend_fits
from xlscore.training.evidence import has_equal_evidence
from xlscore.training.tuning import CLEAR_Z, LIKELY_TURN_CHI, PRIOR_BADS, SOLID_SHARE, TURN_CHI

Groups = list[list[int]]
"""For each coarse bin, the codes of the bins that it is made of."""


@dataclass(frozen=True, eq=False)
class Classing:
    predictor: Predictor
    item: Characteristic
    codes: Ints
    """Each row's bin."""
    good: Floats
    """For each bin, by `evidence_weights`, as is ``bad``."""
    bad: Floats
    shares: Floats
    """Each bin's share of the accounts, and in a second row its share of the rows."""
    is_given: bool
    """Whether its bins must stay as they are."""
    trend: str = ""
    """Once it is settled."""
    support: float = 1.0
    """How well its effect on the risk is established, from 0 to 1. With 0 it can have only deal points."""
    has_trend: bool = True
    """False where only its blanks or special codes tell of the risk, and its ranges differ by no more than chance."""

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def size(self) -> Floats:
        return self.good + self.bad

    @cached_property
    def rank(self) -> tuple[float, str]:
        """Sorts the strongest first, so that nothing that is learned depends on the order of the table's columns."""
        size = self.size + 1e-9
        return -float((self.good**2 / size + self.bad**2 / size).sum()), self.name

    @property
    def apart(self) -> Groups:
        """Each bin on its own."""
        return [[code] for code in range(self.item.unseen)]

    @cached_property
    def is_ordered(self) -> bool:
        return (
            self.item.kind == "number"
            or bool(self.predictor.order)
            or self.predictor.trend not in ("", "none")
        )

    @cached_property
    def line(self) -> list[int]:
        """The bins that have an order, from the lowest; of a characteristic without one, those of its answers."""
        bins = self.item.bins
        if self.item.kind != "category":
            return [code for code, bin in enumerate(bins) if isinstance(bin, Range | Member)]
        places = {code: self._place(code) for code in range(len(bins))}
        placed = {code: place for code, place in places.items() if place is not None}
        return sorted(placed, key=placed.__getitem__)

    def _place(self, code: int) -> float | None:
        """Where a bin of categories stands: by the option order, by its numbers, or else as it comes.

        None for blanks and special codes, and for categories that the order does not hold.
        """
        bin = self.item.bins[code]
        if not isinstance(bin, Values):
            return None
        special = {category_key(value) for values in self.predictor.special for value in values}
        keys = set(map(category_key, bin.values)) - special
        if self.predictor.order:
            places = [self._order.get(key) for key in keys]
        elif self.is_ordered:
            places = [key_number(key) for key in keys]
        else:
            return code if keys else None
        return min((place for place in places if place is not None), default=None)

    @cached_property
    def _order(self) -> dict[str, float]:
        return {category_key(value): place for place, value in enumerate(self.predictor.order)}

    @cached_property
    def answers(self) -> list[int]:
        """The bins of the `line` that have rows."""
        return [code for code in self.line if self.size[code]]

    @cached_property
    def fits(self) -> dict[str, float]:
        return trend_fits(self.good[self.line], self.bad[self.line])

    @cached_property
    def trends(self) -> list[str]:
        """Those that the points may follow: the analyst's, or the bad rate's way and each turn that it may have."""
        if self.trend or self.predictor.trend:
            return [self.trend or self.predictor.trend]
        if not self.is_ordered:
            return ["none"]
        if self.predictor.seniors:  # Regulation B: points never fall with age.
            return ["up" if self.predictor.seniors.are_above else "down"]
        way = one_way(self.fits)
        return [way, *(turn for turn in TURNS if self.fits[turn] - self.fits[way] > LIKELY_TURN_CHI)]

    def is_proven(self, trend: str) -> bool:
        """Whether the bad rates are evidence enough for one of the `trends`."""
        return trend == self.trends[0] or self.fits[trend] - self.fits[self.trends[0]] > TURN_CHI

    @cached_property
    def own_trend(self) -> str:
        return max(filter(self.is_proven, self.trends), key=lambda trend: self.fits[trend])

    @cached_property
    def log_odds(self) -> Floats:
        """The weights of evidence along its own trend, drawn toward 0 where a bin has few rows."""
        size, line = self.size + 1e-9, self.line
        overall = (self.good.sum() + 0.5) / (size.sum() + 1)
        rate, prior = self.good / size, PRIOR_BADS / (overall * (1 - overall))
        if self.own_trend != "none" and line:
            rate[line] = along(self.own_trend, rate[line], size[line])
            pool = np.unique(rate[line], return_inverse=True)[1]
            size[line] = np.bincount(pool, size[line])[pool]
        rate = (rate * size + prior * overall) / (size + prior)
        log_odds = np.log(rate / (1 - rate))
        return log_odds - log_odds @ self.shares[1]

    @cached_property
    def curvature(self) -> Floats:
        """Each bin's weight in a χ² of log-odds."""
        total = self.size.sum() + 1
        return self.size * (self.good.sum() + 0.5) * (self.bad.sum() + 0.5) / total**2

    @cached_property
    def reliability(self) -> float:
        """The share of the χ² of its `log_odds` that is more than chance."""
        chi_squared = float(self.log_odds**2 @ self.curvature)
        return max(0.0, 1 - (len(np.unique(self.log_odds)) + 2) / max(chi_squared, 1e-9))

    @cached_property
    def has_safe_blanks(self) -> bool:
        """Whether blanks are safer than every answer by more than chance."""
        answers = self.answers
        if Blank() not in self.item.bins or not answers:
            return False
        lead = self.log_odds[self.item.blank] - self.log_odds[answers].max()
        variance = 1 / (self.curvature[self.item.blank] + 1e-300) + 1 / (
            self.curvature[answers].sum() + 1e-300
        )
        return bool(lead > CLEAR_Z * np.sqrt(variance))

    @property
    def blank_means_none(self) -> bool:
        """Whether blanks are common and clearly safest, as are the blank months since arrears of those who had none."""
        return self.has_safe_blanks and bool(self.shares[:, self.item.blank].min() >= SOLID_SHARE)

    @cached_property
    def senior_pairs(self) -> Ints:
        """Of an age: in each row a bin that may hold an applicant of 62 or over, and one that may hold a younger."""
        seniors = self.predictor.seniors
        if seniors and seniors.by_birth:
            births = {code: _first_birth(bin, self.item) for code, bin in enumerate(self.item.bins)}
            rising = sorted((birth, code) for code, birth in births.items() if birth is not None)
            return np.array([*pairwise(code for _, code in rising)], dtype=np.intp).reshape(-1, 2)
        kinds = [_age_kinds(bin, seniors) for bin in self.item.bins] if seniors else []
        old = [code for code, (is_old, _) in enumerate(kinds) if is_old]
        young = [code for code, (_, is_young) in enumerate(kinds) if is_young]
        return np.array([(a, b) for a in old for b in young if a != b], dtype=np.intp).reshape(-1, 2)

    def grouped(self, groups: Groups) -> Characteristic:
        bins = tuple(_joined([self.item.bins[code] for code in group], self.is_ordered) for group in groups)
        return replace(self.item, bins=bins)

    def merged(self, groups: Groups, trend: str = "") -> "Classing":
        members = membership(groups)
        recode = np.append(members.argmax(axis=1), len(groups)).astype(self.codes.dtype)
        return replace(
            self,
            item=self.grouped(groups),
            codes=recode[self.codes],
            good=self.good @ members,
            bad=self.bad @ members,
            shares=self.shares @ members,
            trend=trend or self.trend,
        )


def classing_of(
    sample: Sample, evidence: Floats, predictor: Predictor, item: Characteristic, is_given: bool
) -> Classing:
    codes = item.codes(sample.table)
    both = 2 * codes.astype(np.intp) + sample.is_good

    def counted(weight: Floats | None) -> Floats:
        return np.bincount(both, weight, 2 * item.unseen + 2).reshape(-1, 2).T[:, :-1].astype(np.float64)

    rows = counted(None)
    bad, good = rows if has_equal_evidence(sample) else counted(evidence)
    accounts = counted(sample.weight) if sample.is_weighted else rows
    shares = np.array([accounts.sum(axis=0) / sample.accounts, rows.sum(axis=0) / len(sample)])
    classing = Classing(
        predictor, item, codes, good, bad, shares, is_given, support=float(item.name != RATIO)
    )
    if not predictor.blank and classing.blank_means_none:
        return replace(classing, predictor=replace(predictor, blank="own"))
    return classing


def _first_birth(bin: Bin, item: Characteristic) -> float | None:
    """None for blanks, and for special codes."""
    if isinstance(bin, Range):
        return bin.lower
    values = bin.values if isinstance(bin, Values) and item.kind == "category" else ()
    return min(filter(None, (key_number(category_key(value)) for value in values)), default=None)


def _age_kinds(bin: Bin, seniors: Seniors) -> tuple[bool, bool]:
    """Whether a bin of ages may hold an applicant of 62 or over, and whether it may hold a younger one."""
    if seniors.edge is None:
        levels = {bin.column} if isinstance(bin, Member) else set()
        if isinstance(bin, Values):
            levels = set(map(category_key, bin.values))
        return bool(levels & seniors.levels), bool(levels - (seniors.levels - seniors.mixed))
    if not isinstance(bin, Range):
        return False, False
    above, below = bin.upper > seniors.edge, bin.lower < seniors.edge
    return (above, below) if seniors.are_above else (below, above)


def membership(groups: Groups) -> Floats:
    """Bins × groups, with a 1 for each bin's group."""
    members = np.zeros((sum(map(len, groups)), len(groups)))
    for place, group in enumerate(groups):
        members[group, place] = 1
    return members


def _joined(bins: Sequence[Bin], is_ordered: bool) -> Bin:
    """Neighbouring ranges, or any categories, as one bin."""
    first, last, with_blank = bins[0], bins[-1], any(map(holds_blanks, bins))
    if len(bins) == 1:
        return first
    if isinstance(first, Range) and isinstance(last, Range):
        return Range(first.lower, last.upper, with_blank)
    values = [value for bin in bins if isinstance(bin, Values) for value in bin.values]
    if not is_ordered:
        values.sort(key=lambda value: reading_order(category_key(value)))
    return Values(tuple(values), with_blank=with_blank) if values else Blank()
