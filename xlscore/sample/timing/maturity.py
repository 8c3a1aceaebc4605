"""How long loans take to turn bad, and so which of them are too young to judge.

With a history, the month in which each loan turned bad is known, and the vintage curve says where the horizon is. With
only a date, age shows in the outcomes: toward the latest dates the bad rate falls away, or more outcomes are open.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints

USUAL_HORIZON, LONGEST_HORIZON = 12, 36
"""A year is the convention. A curve that never flattens is followed for three years at the most."""
FLAT = 0.9
"""The curve has flattened where it has made this share of its rise."""
_OLDEST = 180
"""Older loans count as this old."""
_SURE = 2.33
"""Standard errors, which chance passes once in a hundred times."""


@dataclass(frozen=True)
class Horizon:
    months: int
    """0 keeps every loan."""
    reason: str
    """It follows "since"."""
    is_doubtful: bool = False


def sums_by(age: Ints, weight: Floats, length: int = 0) -> Floats:
    return np.bincount(age, weight, length).astype(np.float64)


def from_oldest(by_age: Floats) -> Floats:
    """The sum over each age and all that are older."""
    return np.cumsum(by_age[::-1])[::-1]


def age_reached(by_age: Floats, share: float) -> int:
    """The greatest age that this share of the loans has."""
    return int(np.flatnonzero(from_oldest(by_age) >= (share - 1e-9) * by_age.sum())[-1])


def emergence(age: Floats, turned_bad: Floats, weight: Floats) -> Floats:
    """The share of loans that is bad by each month on book.

    Each month adds the share that turned bad in it, among the loans that are old enough. Unlike the bad rate of all
    those loans, this does not bend where a worse or a better vintage drops out.
    """
    months = age.astype(np.intp)
    is_bad = turned_bad <= age
    new = sums_by(turned_bad[is_bad].astype(np.intp), weight[is_bad], months.max() + 1)
    return np.cumsum(new / from_oldest(sums_by(months, weight)).clip(1e-12))


def horizon_by_history(age: Floats, turned_bad: Floats, weight: Floats) -> Horizon:
    """Where the vintage curve flattens, in half years. Failing that, an age that enough of the loans have reached."""
    is_bad = ~np.isnan(turned_bad)
    if is_bad.any() and np.mean(turned_bad[is_bad] <= 1) > 0.9:
        # The final outcome is repeated in every month, so it tells no more than a table of loans would.
        reason = "the bad loans are marked so from their first month, and the latest are bad as often as the others"
        return ByAge.of(age, np.where(is_bad, 0, 1), weight).horizon() or Horizon(0, reason)
    curve, by_age = emergence(age, turned_bad, weight), sums_by(age.astype(np.intp), weight)
    seen, longest, median = (age_reached(by_age, share) for share in (0.1, 0.15, 0.5))
    if longest < USUAL_HORIZON:
        reason = f"the history is too short for the usual {USUAL_HORIZON}, and half of the loans are that old"
        return Horizon(max(median, 1), reason, is_doubtful=True)
    flat = int(np.argmax(curve >= FLAT * curve[seen]))
    months = min(max(USUAL_HORIZON, 6 * math.ceil(flat / 6)), longest)
    # A curve that rises evenly makes nine tenths of its rise in nine tenths of the time.
    if flat <= min(0.8 * seen, months) and curve[seen] > 0:
        share = curve[months] / curve[seen]
        reason = f"the curve flattens: {share:.0%} of the loans that turn bad in {seen} months have done so by then"
        return Horizon(months, reason)
    months = min(max(USUAL_HORIZON, 6 * (median // 6), age_reached(by_age, 0.9)), LONGEST_HORIZON)
    kept = from_oldest(by_age)[months] / by_age.sum()
    return Horizon(
        months, f"the curve is still rising after {seen} months, and {kept:.0%} of the loans are that old"
    )


@dataclass(frozen=True, eq=False)
class ByAge:
    """Loans with only a date, by the months from their opening to the latest one.

    A month in which no outcome is known, as of new applicants at the foot of a table, says nothing and is left out.
    """

    ages: Ints
    loans: Floats
    bad: Floats
    open: Floats
    """These three are weighted. An open outcome is blank or indeterminate."""
    rows: Floats
    bad_rows: Floats

    @classmethod
    def of(cls, age: Floats, labels: Ints, weight: Floats, rows: Floats | None = None) -> Self:
        """``labels`` are those of `read_labels`. Each entry is one row, or so many ``rows``."""
        is_dated = ~np.isnan(age)
        months, labels, weight = (
            age[is_dated].clip(0, _OLDEST).astype(np.intp),
            labels[is_dated],
            weight[is_dated],
        )
        rows = np.ones(len(months)) if rows is None else rows[is_dated]
        ages = np.flatnonzero(sums_by(months, weight * (labels >= 0)))
        parts = weight, weight * (labels == 0), weight * (labels < 0), rows, rows * (labels == 0)
        return cls(ages, *(sums_by(months, part)[ages] for part in parts))

    def horizon(self) -> Horizon | None:
        """None where the latest loans look as mature as the others."""
        if len(self.ages) < 2 or not self.bad.any():
            return None
        signs = {}
        if self._bad_rate_falls_away():
            signs["the bad rate falls away"] = self.ramp()[1]
        if self._more_are_open():
            closed = 1 - self.open / self.loans
            signs["ever more outcomes are open"] = _ramp(self.ages, closed, self.rows, has_floor=True)[1]
        if not signs:
            return None
        by_age = sums_by(self.ages, self.loans)
        flat, longest = max(signs.values()), age_reached(by_age, 0.15)
        months = max(3 * math.ceil(flat / 3), min(USUAL_HORIZON, age_reached(by_age, 0.3)))
        reason = f"{' and '.join(signs)} among the younger loans"
        if flat > longest:
            reason += ". Older ones may still turn bad too, but few would be left"
        return Horizon(max(min(months, longest), 1), reason, is_doubtful=flat > longest)

    def looks_mature(self, horizon: int) -> bool:
        """Whether the data must end well after the latest opening, since the latest loans turn bad as the others do."""
        if not len(self.ages) or self._more_are_open():
            return False
        is_latest = self.ages <= self.ages[0] + min(max(horizon // 6, 2), np.ptp(self.ages) // 3)
        others = self._rate(~is_latest) if self.loans[~is_latest].any() else 0
        is_as_bad = self.bad_rows[is_latest].sum() >= 5 and self._rate(is_latest) >= 0.6 * others
        return bool(is_as_bad and not self._bad_rate_falls_away())

    def ramp(self) -> tuple[float, int, float]:
        return _ramp(self.ages, self.bad / self.loans, self.loans, has_floor=False)

    def _rate(self, among: Flags) -> float:
        return float(self.bad[among].sum() / self.loans[among].sum())

    def _contrasts(self) -> list[tuple[Flags, Flags]]:
        """The latest three, six or twelve months, each beside the older half of the loans and their oldest quarter."""
        if len(self.ages) < 2:
            return []
        by_age = sums_by(self.ages, self.loans)
        oldest = [self.ages >= max(age_reached(by_age, share), self.ages[1]) for share in (0.5, 0.25)]
        return [((self.ages < self.ages[0] + span) & ~old, old) for span in (3, 6, 12) for old in oldest]

    def _bad_rate_falls_away(self) -> bool:
        """A book whose bad rate drifts, or that was tightened, has fewer bad loans too, but it does not lose them all.

        So the latest loans must have under a fifth of the older ones' bad rate, and surely under 45% of it. Surely
        under 60% will do if the rates rise to a plateau, and fit neither a trend nor a step.
        """
        is_lower = is_nearly_none = False
        for latest, old in self._contrasts():
            expected = self._rate(old) * self.loans[latest].sum() * self.bad_rows.sum() / self.bad.sum()
            seen, evidence = self.bad_rows[latest].sum(), self.bad_rows[old].sum()
            is_lower |= _is_surely_under(seen, 0.6 * expected, evidence)
            is_nearly_none |= bool(seen < 0.2 * expected) and _is_surely_under(
                seen, 0.45 * expected, evidence
            )
        if not is_lower:
            return False
        # A χ² that is lower by 4 is a clearly better fit.
        ramp, trend, step = self._misfits()
        return ramp < step + 4 if is_nearly_none else ramp + 4 < min(trend, step)

    def _misfits(self) -> tuple[float, float, float]:
        """χ² of the monthly bad rates about the best ramp, the best straight line and the best step.

        Young loans make a ramp, a drifting book a line, and a tightened policy a step. The sums of squares are divided
        by the Poisson variance, or by the best fit's residual variance if the rates scatter more than that.
        """
        rate, ages = self.bad / self.loans, self.ages
        trend = _least_squares(ages[None, :].astype(np.float64), rate, self.loans, True)[0]
        step = _least_squares((ages >= ages[1:, None]).astype(np.float64), rate, self.loans, True).min()
        misfits = np.array([self.ramp()[2], trend, step])
        by_chance = self._rate(ages >= 0) * self.bad.sum() / self.bad_rows.sum()
        ramp, trend, step = misfits / max(by_chance, misfits.min() / max(len(ages) - 3, 1))
        return ramp, trend, step

    def _more_are_open(self) -> bool:
        """Whether the share of open outcomes is higher among the latest loans, by 0.15 and by four standard errors."""
        for latest, old in self._contrasts():
            new, before = (self.open[among].sum() / self.loans[among].sum() for among in (latest, old))
            error = 0.5 * math.sqrt(1 / self.rows[latest].sum() + 1 / self.rows[old].sum())
            if new - before > max(0.15, 4 * error):
                return True
        return False


def _is_surely_under(seen: float, expected: float, evidence: float) -> bool:
    """Whether a Poisson count is below its expectation by more than chance.

    The square root of such a count has a standard error of ½, whatever its mean. The expectation was itself estimated
    from a count, the ``evidence``, which widens that error by √(1 + expected / evidence).
    """
    shortfall = 2 * (math.sqrt(expected) - math.sqrt(seen + 0.5))
    return bool(evidence and shortfall > _SURE * math.sqrt(1 + expected / evidence))


def _ramp(ages: Ints, values: Floats, weight: Floats, has_floor: bool) -> tuple[float, int, float]:
    """The best line that rises from 0, or from a floor, and then stays level: its two ages, and its misfit."""
    starts = np.concatenate([ages[0] - np.array([24, 18, 12, 9, 6, 4, 3, 2, 1]), ages[:-1]])
    start, end = (each.ravel() for each in np.meshgrid(starts, ages[1:]))
    start, end = start[start < end], end[start < end]
    shapes = ((ages - start[:, None]) / (end - start)[:, None]).clip(0, 1)
    misfits = _least_squares(shapes, values, weight, has_floor)
    best = misfits.argmin()
    return float(start[best]), int(end[best]), float(misfits[best])


def _least_squares(shapes: Floats, values: Floats, weight: Floats, has_intercept: bool) -> Floats:
    """The weighted sum of squares that is left when the values are regressed on each row of ``shapes``."""
    if has_intercept:
        shapes = shapes - np.average(shapes, axis=1, weights=weight)[:, None]
        values = values - np.average(values, weights=weight)
    explained = (shapes @ (weight * values)) ** 2 / (shapes**2 @ weight).clip(1e-12)
    return np.asarray(weight @ values**2 - explained).clip(0)
