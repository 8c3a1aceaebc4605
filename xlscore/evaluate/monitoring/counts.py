"""All that monitoring needs to know of a table. They are sums, so a database can work them out as well as numpy."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.figures import Figures, figures
from xlscore.evaluate.ranking import Ranking
from xlscore.sample.rows import Rows

BAD, GOOD, UNKNOWN = range(3)
UNDATED = -1


@dataclass(frozen=True, eq=False)
class Spread:
    """How the accounts are spread over the values of one thing, such as a characteristic's bins."""

    values: Floats
    accounts: Floats
    """Months × outcomes (`BAD`, `GOOD`, `UNKNOWN`) × values."""

    @classmethod
    def of(cls, value: Floats | Ints, place: Ints, weight: Floats, months: int, size: int = 0) -> Self:
        """``place`` is 3 × the month's index + the outcome. With a ``size``, the values are codes below it."""
        values, codes = (np.arange(size), value) if size else np.unique(value, return_inverse=True)
        sums = np.bincount(place * len(values) + codes.astype(np.intp), weight, months * 3 * len(values))
        return cls(values.astype(np.float64), sums.reshape(months, 3, len(values)).astype(np.float64))

    def within(self, months: Flags) -> Floats:
        return self.accounts[months].sum(axis=(0, 1))

    def scaled(self, factors: Floats) -> Self:
        return replace(self, accounts=self.accounts * factors[:, None])


@dataclass(frozen=True, eq=False)
class Population:
    """Some loans on the card as it was fitted, so that an edit by hand does not pass for drift."""

    bins: tuple[Spread, ...]
    scores: Spread
    squares: Floats
    """Months × outcomes: the sum of the squared weights."""

    def seen(self, months: Flags) -> float:
        """How many rows of equal weight would tell as much as the loans of these months."""
        return effective(self.scores.within(months).sum(), self.squares[months].sum())

    def scaled(self, factors: Floats) -> Self:
        bins = tuple(spread.scaled(factors) for spread in self.bins)
        return replace(self, bins=bins, scores=self.scores.scaled(factors), squares=self.squares * factors**2)


@dataclass(frozen=True, eq=False, kw_only=True)
class Cohorts(Rows):
    """Loans with a known outcome. An entry is one row, or all that share its month, risk, decision and outcome.

    ``weight`` is their accounts, and ``cost`` and ``pd`` are means. A cost that is not known is NaN.
    """

    month: Ints
    risk: Floats
    pd: Floats
    """NaN for a card that gives none."""
    grade: Ints
    is_accepted: Flags
    rows: Floats
    squares: Floats
    """Entries × 3: the sums of w², w²·cost and w²·cost², from which standard errors follow."""
    segment: Ints | None = None
    """The place among a segmented card's segments."""

    @classmethod
    def of_rows(cls, rows: Rows, pd: Floats, **by_row: Any) -> Self:
        """With an entry for each row.

        A row that counts n loans has the squared weights of those n. Where one customer's loans go bad together, the
        squares grow by the design effect of what the PDs leave unexplained, so every test counts customers.
        """
        loans = np.ones(len(rows)) if rows.multiplicity is None else rows.multiplicity
        squares, is_known = rows.weight**2 / loans, rows.labels != UNKNOWN
        if rows.family is not None and is_known.any():
            residual: Floats = ~rows.is_good - np.nan_to_num(pd)
            squares *= Rows.take(rows, is_known).design_effect(residual[is_known])
        squares = squares[:, None] * rows.cost[:, None] ** np.arange(3)
        return cls(
            labels=rows.labels,
            cost=rows.cost,
            weight=rows.weight,
            pd=pd,
            rows=loans,
            squares=squares,
            **by_row,
        )

    def take(self, rows: Ints | Flags) -> Self:
        columns = {item.name: getattr(self, item.name) for item in fields(self)}
        return replace(self, **{name: values[rows] for name, values in columns.items() if values is not None})

    def scaled(self, factors: Floats) -> Self:
        """With each entry's weight multiplied by its factor."""
        return replace(self, weight=self.weight * factors, squares=self.squares * factors[:, None] ** 2)

    def ranking(self, *, as_expected: bool = False) -> Ranking:
        """By the risk score, with the outcomes as they were, or as the PDs expect them."""
        is_bad = self.pd if as_expected else (~self.is_good).astype(np.float64)
        _, rank = np.unique(self.risk, return_inverse=True)
        good, bad = (
            np.bincount(rank, self.weight * share).astype(np.float64) for share in (1 - is_bad, is_bad)
        )
        seen = [
            effective(self.total(side), self.squares[side, 0].sum()) for side in (self.is_good, ~self.is_good)
        ]
        return Ranking(good, bad, (seen[0], seen[1]))

    def standard_error(self, values: Floats) -> float:
        """Of the mean of what some decisions cost, as it would be from the rows one by one.

        A value must be a multiple of its entry's cost, so that the sums of squares tell its spread within the entry.
        """
        rows, mean = self.rows.sum(), self.mean(values)
        factor = np.divide(values, self.cost, out=np.zeros(len(self)), where=self.cost != 0)
        plain, linear, quadratic = self.squares.T
        scatter = max(quadratic @ factor**2 - 2 * mean * (linear @ factor) + mean**2 * plain.sum(), 0.0)
        return math.sqrt(scatter * rows / (rows - 1)) / self.accounts if rows > 1 else 0.0

    def figures_of(self, decided: Ints) -> Figures:
        """As they would be from the rows one by one."""
        return replace(figures(self, decided), rows=int(self.rows.sum()))


@dataclass(frozen=True, eq=False)
class Counts:
    months: Ints
    """Rising, as 12 × the year + the month from 0, or `UNDATED`."""
    rows: Floats
    """Months × outcomes."""
    everyone: Population
    accepted: Population
    """Those whom the card accepts, by which a table of booked loans is judged."""
    decisions: Spread
    cohorts: Cohorts

    @property
    def by_outcome(self) -> Floats:
        return self.decisions.accounts.sum(axis=(0, 2))

    def scaled(self, factors: Floats) -> Self:
        """With the weights of each outcome multiplied by its factor."""
        return replace(
            self,
            everyone=self.everyone.scaled(factors),
            accepted=self.accepted.scaled(factors),
            decisions=self.decisions.scaled(factors),
            cohorts=self.cohorts.scaled(factors[self.cohorts.labels]),
        )


def customer_squares(rows: Rows) -> Floats:
    """Each row's share of its customer's squared weight. For drift, a customer's loans are one applicant."""
    if rows.family is not None:
        customer = np.unique(rows.family, return_inverse=True)[1]
        return np.asarray(rows.weight * np.bincount(customer, rows.weight)[customer])
    return rows.weight**2 if rows.multiplicity is None else rows.weight**2 / rows.multiplicity


def summed(place: Ints, values: Floats, months: int) -> Floats:
    """Months × outcomes. ``place`` is as `Spread.of` takes it."""
    return np.bincount(place, values, 3 * months).reshape(-1, 3).astype(np.float64)


def effective(accounts: float, squares: float) -> float:
    """How many rows of equal weight would tell as much (Kish)."""
    return float(accounts**2 / squares) if squares else 0.0
