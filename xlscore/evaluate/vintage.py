"""Vintage curves: the share of loans that is bad by each month on book, in all and for each quarter of opening."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.sample.timing.maturity import from_oldest, sums_by


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    loans: Floats
    """By months on book, from 0: the loans that are at least so old."""
    bad: Floats
    """Of those, the ones that were bad by then."""

    @property
    def bad_rates(self) -> Floats:
        """NaN at an age that no loan has."""
        return self.bad / np.where(self.loans > 0, self.loans, np.nan)

    def until(self, month: int) -> "Curve":
        return Curve(self.name, self.loans[: month + 1], self.bad[: month + 1])


def cumulative_curve(name: str, age: Floats, turned_bad: Floats, weight: Floats) -> Curve:
    """A loan that was closed stays among the loans, as good or bad as it was."""
    months, is_bad = age.astype(np.intp), turned_bad <= age
    length = months.max() + 2
    # A bad loan counts from the month in which it turned bad to the last that it has reached.
    enters = sums_by(turned_bad[is_bad].astype(np.intp), weight[is_bad], length)
    leaves = sums_by(months[is_bad] + 1, weight[is_bad], length)
    return Curve(name, from_oldest(sums_by(months, weight)), np.cumsum(enters - leaves)[:-1].clip(0))


def curves_by_quarter(
    age: Floats, turned_bad: Floats, weight: Floats, end: int, is_calendar: bool
) -> list[Curve]:
    """The oldest first, each for as long as all of its loans have run. The data ``end`` in that month."""
    quarters = ((end - age) // 3).astype(np.intp)
    curves = []
    for quarter in np.unique(quarters).tolist():
        own = quarters == quarter
        name = f"{quarter // 4} Q{quarter % 4 + 1}"
        if not is_calendar:
            name = f"Months {end - age[own].max():.0f} to {end - age[own].min():.0f}"
        curves.append(
            cumulative_curve(name, age[own], turned_bad[own], weight[own]).until(int(age[own].min()))
        )
    return curves


def cross_section(age: Floats, is_bad: Flags, weight: Floats) -> Curve:
    """Without a history each loan is seen at one age only, so each month's rate is that of other loans."""
    months = age.astype(np.intp)
    return Curve("All loans", sums_by(months, weight), sums_by(months, weight * is_bad))
