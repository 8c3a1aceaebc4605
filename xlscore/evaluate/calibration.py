"""Whether some loans defaulted as often as their PDs promised: the one test of validation and of monitoring."""

import math
from dataclasses import dataclass

from xlscore.arrays import Floats
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.sample.rows import Rows

AGREES, TOO_LOW, CAUTIOUS = "Agrees", "PD too low", "PD cautious"

LARGE_MISS = 1.5
"""The factor by which a grade's odds of default must be out."""
SURE_OF_A_GRADE = 3.1
"""Standard errors. A sound grade passes them once in a thousand tests, and a card has many grades."""
LEAST_IN_A_GRADE = 20


@dataclass(frozen=True)
class Defaults:
    """Of all loans, or of one grade or band of risk."""

    name: str
    rows: int
    accounts: float
    expected: float | None
    actual: float
    sigmas: float
    """How many standard errors the actual defaults lie above the expected."""

    @property
    def mean_pd(self) -> float | None:
        return self.expected and self.expected / self.accounts

    @property
    def bad_rate(self) -> float:
        return self.actual / self.accounts

    @property
    def ratio(self) -> float | None:
        return self.actual / self.expected if self.expected else None

    @property
    def verdict(self) -> str:
        """A grade fails only if its miss is both large and beyond chance.

        The size of the miss is an odds ratio, since a PD of 70% cannot be out by half as much again.
        """
        if not self.expected or self.rows < LEAST_IN_A_GRADE or abs(self.sigmas) <= SURE_OF_A_GRADE:
            return AGREES
        actual = self.actual * (self.accounts - self.expected)
        expected = self.expected * (self.accounts - self.actual)
        if actual >= LARGE_MISS * expected:
            return TOO_LOW
        return CAUTIOUS if expected >= LARGE_MISS * actual else AGREES


def training_rows(model: Model) -> float:
    """How many independent loans the PDs were learned from. Where that is not known, they are taken as exact."""
    if evidence := model.record.figures.get("evidence"):
        return float(evidence["effective_loans"])
    rows = sum(model.sections[0].row_counts) if isinstance(model, Scorecard) else 0
    return float(rows) or math.inf


def defaults_of(
    name: str, loans: Rows, pd: Floats, rows: int, squares: Floats, learned_from: float
) -> Defaults:
    """``squares`` are the loans' squared weights, and ``learned_from`` the training rows behind their PDs.

    This is the test of two proportions on the arcsine scale. There a rate of n loans has the variance 1/4n whatever
    its size, and is nearly normal even for few defaults. The PD is the second proportion, since it is an estimate too.
    """
    accounts, is_bad = loans.accounts, ~loans.is_good
    expected, actual = loans.total(pd), loans.total(is_bad)
    if math.isnan(expected) or not accounts:
        return Defaults(name, rows, accounts, None if accounts else 0.0, actual, 0.0)
    rate, promised = min(actual / accounts, 1.0), min(expected / accounts, 1.0)
    size = accounts**2 / squares.sum()
    if 0 < rate < 1:  # Oversampled defaults tell more than their weights suggest.
        size = rate * (1 - rate) * accounts**2 / float(squares @ (is_bad - rate) ** 2)
    # Yates' correction of half a loan, without which no default among a few loans would look like proof.
    corrected = min(max(promised, rate - 0.5 / size), rate + 0.5 / size)
    gap = math.asin(math.sqrt(corrected)) - math.asin(math.sqrt(promised))
    return Defaults(name, rows, accounts, expected, actual, 2 * gap / math.sqrt(1 / size + 1 / learned_from))
