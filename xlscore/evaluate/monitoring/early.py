"""Early warning: loans that are too young to judge are set beside the development's at the same age."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import Note
from xlscore.evaluate.monitoring.verdict import AMBER, RED, SURE, Cause
from xlscore.model.scorecard import Scorecard
from xlscore.sample.ledger import Fate
from xlscore.sample.recipe import Loans
from xlscore.sample.timing.maturity import sums_by

MORE_EARLY_DEFAULTS = {RED: 1.6, AMBER: 1.25}
"""Actual over expected. They are wider than for mature loans, since defaults may also just come sooner."""


def development_curve(loans: Loans) -> dict[str, Any]:
    """For a card's figures: by each month on book, the share of the horizon's bad loans that are bad by then.

    Beside it stands how many bad loans that share rests on.
    """
    ages, horizon = loans.ages, loans.recipe.horizon
    if not ages or not horizon:
        return {}
    is_bad = loans.is_rated & (loans.labels == 0)
    if ages.turned_bad is not None:
        months = ages.turned_bad[is_bad].astype(np.intp)
        shares = (
            np.cumsum(np.bincount(months, loans.weight[is_bad], horizon + 1)) / loans.weight[is_bad].sum()
        )
        evidence = is_bad.sum() * shares.mean()
    else:  # Only the development's own young loans show it, each at one age.
        is_young = loans.fate == Fate.TOO_YOUNG
        if not is_young.any():
            return {}
        months, weight = ages.months[is_young].astype(np.intp), loans.weight[is_young]
        total, bad = (sums_by(months, w) for w in (weight, weight * ages.is_bad[is_young]))
        seen = np.flatnonzero(total)
        mature = loans.weight[is_bad].sum() / loans.weight[loans.is_applicant & ~is_young].sum()
        rising = (_isotonic(bad[seen], total[seen]) / mature).clip(0, 1)
        shares = np.interp(np.arange(horizon + 1), [*seen, horizon], [*rising, 1])
        evidence = ages.is_bad[is_young].sum()
    return {"vintage": {"shares": shares.round(4).tolist(), "bad_loans": round(float(evidence), 1)}}


def _isotonic(bad: Floats, total: Floats) -> Floats:
    """Isotonic regression: the rates that never fall with age, and are nearest by weighted least squares.

    By the max-min formula, the rate at an age is the greatest, over the runs of ages that start at or before it, of
    the least pooled rate of such a run that ends at or after it.
    """
    bads, totals = (np.concatenate([[0], np.cumsum(each)]) for each in (bad, total))
    rates = np.empty(len(bad))
    for k in range(len(bad)):
        pooled = (bads[k + 1 :] - bads[: k + 1, None]) / (
            totals[k + 1 :] - totals[: k + 1, None]
        )  # Starts × ends.
        rates[k] = pooled.min(axis=1).max()
    return rates


@dataclass(frozen=True)
class Early:
    horizon: int
    loans: int
    actual: float
    expected: float
    standard_error: float
    """Of the difference, from these loans and from the development's curve."""

    @property
    def causes(self) -> list[Cause]:
        levels = [
            level for level, least in MORE_EARLY_DEFAULTS.items() if self.actual >= least * self.expected
        ]
        if not levels or self.actual - self.expected <= SURE * self.standard_error:
            return []
        return [Cause(levels[0], f"young loans are turning bad faster than in development ({self._counts})")]

    @property
    def note(self) -> Note:
        return Note(f"the {self.loans:,} loans under {self.horizon} months old: {self._counts}.")

    @property
    def _counts(self) -> str:
        return f"{self.actual:,.0f} bad so far, against {self.expected:,.0f} expected at their age"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class YoungLoans:
    """An entry is one row, or all that share its age, PD and outcome so far."""

    horizon: int
    age: Floats
    pd: Floats
    is_bad: Flags
    weight: Floats
    rows: Floats


def has_curve(card: Scorecard) -> bool:
    """A card that was recalibrated to another horizon has outlived its curve."""
    shares = card.record.figures.get("vintage", {}).get("shares", ())
    return card.has_pd and len(shares) - 1 == card.record.settings.get("horizon")


def young_loans(card: Scorecard, loans: Loans) -> YoungLoans | None:
    is_young = loans.fate == Fate.TOO_YOUNG
    if not (has_curve(card) and loans.ages and is_young.any()):
        return None
    age, is_bad, weight = (each[is_young] for each in (loans.ages.months, loans.ages.is_bad, loans.weight))
    pd = card.pd(loans.table.take(is_young))
    return YoungLoans(loans.recipe.horizon or 0, age, pd, is_bad, weight, np.ones(len(age)))


def early_warning(card: Scorecard, young: YoungLoans) -> Early:
    """A loan is expected to be bad by now with its PD times the development curve's share at its age.

    The variance of actual − expected is that of a Poisson count, with one more bad loan for safety, plus that of the
    curve, whose relative variance is 1 ÷ the bad loans that it rests on.
    """
    curve, weight, is_bad = card.record.figures["vintage"], young.weight, young.is_bad
    shares = np.array(curve["shares"])
    share = shares[young.age.astype(np.intp).clip(max=len(shares) - 1)]
    expected, actual = float(weight @ (young.pd * share)), float(weight @ is_bad)
    # The curve is least sure in its first months, where few of the development's loans were bad.
    earliness = min(1, float(np.average(share, weights=weight) / shares.mean()))
    evidence = max(curve["bad_loans"] * earliness**2, 1)
    weight_of_a_row = actual / young.rows[is_bad].sum() if is_bad.any() else 1.0
    of_count = weight_of_a_row * (expected + actual) / 2 + weight_of_a_row**2
    error = math.sqrt(of_count + expected**2 / evidence)
    return Early(young.horizon, int(young.rows.sum()), actual, expected, error)
