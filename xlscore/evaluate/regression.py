"""The logistic regression on a card's weights of evidence, which is how a validator expects a card to be tested.

    ln(odds of being good) = intercept + Σ coefficient × WoE of the applicant's bin

It is fitted by maximum likelihood, with no penalty. The card's points do not come from it: they are learned bin by
bin. A coefficient is 1 for a characteristic whose evidence is all its own, and nearer 0 the more the others repeat it.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.evidence import weight_of_evidence
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.sample.rows import Rows

_MOST_STEPS, _ROWS_TO_START_FROM = 25, 10_000
_SETTLED = 1e-6
"""Newton's method doubles its digits at each step, so after a step this small the estimate is exact."""
_ROUNDING = 1e-12
_ALIASED = 1e-8
"""The share of a column's variance that the others must leave unexplained, for it to have a coefficient."""


@dataclass(frozen=True)
class Coefficient:
    value: float
    standard_error: float

    @property
    def p_value(self) -> float:
        """Of Wald's two-sided test that it is 0."""
        return math.erfc(abs(self.value) / self.standard_error / math.sqrt(2))

    def interval(self, confidence: float) -> tuple[float, float]:
        reach = NormalDist().inv_cdf((1 + confidence) / 2) * self.standard_error
        return self.value - reach, self.value + reach


@dataclass(frozen=True, eq=False)
class Regression:
    """Each tuple has an entry for each column."""

    intercept: Coefficient | None
    coefficients: tuple[Coefficient | None, ...]
    """None where there is no estimate: the column is constant, follows from earlier ones, or separates the classes."""
    inflation: tuple[float | None, ...]
    """The variance inflation factor, 1 / (1 − R²) of the column on the others. None where it is not finite."""
    correlations: Floats
    """NaN for a constant column."""
    is_robust: bool
    """Whether the standard errors are sandwich estimates, as sampling weights and repeat customers need."""


def evidence_of(card: Scorecard, bins: Ints) -> Floats:
    """Rows × characteristics: the weight of evidence of each row's bin, by the card's own counts."""
    columns = zip(card.sections, bins.T, strict=True)
    return np.array([_by_bin(section)[codes] for section, codes in columns]).T


def _by_bin(section: Section) -> Floats:
    """A segment's characteristic is weighed within it, and is 0 elsewhere. Otherwise it would repeat the segment."""
    good, bad = (np.multiply(counts, section.applies).tolist() for counts in (section.good, section.bad))
    return weight_of_evidence(good, bad)[0]


def regress(rows: Rows, columns: Floats) -> Regression:
    correlations = _correlations(columns, rows.weight)
    is_used = _independent(correlations)
    design = np.vstack([np.ones(len(rows)), columns.T[is_used]])
    is_robust = rows.family is not None or rows.is_sampled
    intercept, *slopes = _logistic(rows, design, is_robust)
    by_column = dict(zip(np.flatnonzero(is_used).tolist(), slopes, strict=True))
    coefficients = tuple(map(by_column.get, range(len(is_used))))
    return Regression(intercept, coefficients, _inflation(correlations, is_used), correlations, is_robust)


def _logistic(rows: Rows, design: Floats, is_robust: bool) -> list[Coefficient | None]:
    """``design`` has a row for each coefficient. A large table starts from the fit to a part of it, to save steps."""
    values = np.zeros(len(design))
    values[0] = math.log(rows.total(rows.is_good) / rows.total(~rows.is_good))
    stride = len(rows) // _ROWS_TO_START_FROM
    if stride > 1:
        part = _newton(design[:, ::stride].copy(), rows.is_good[::stride], rows.weight[::stride], values)
        values = part.values if part.is_settled.all() else values
    found = _newton(design, rows.is_good, rows.weight, values)
    if is_robust:
        variances = np.array([rows.variance(terms * found.residual) for terms in found.covariance @ design])
    else:
        variances = np.diag(found.covariance)
    return [
        Coefficient(float(value), math.sqrt(variance)) if is_settled and variance > 0 else None
        for value, variance, is_settled in zip(found.values, variances, found.is_settled, strict=True)
    ]


class _Estimate(NamedTuple):
    values: Floats
    is_settled: Flags
    covariance: Floats
    """The inverse of the information."""
    residual: Floats


def _newton(design: Floats, is_good: Flags, weight: Floats, values: Floats) -> _Estimate:
    """A step is halved until it gains: where bad loans are rare and some bins are very risky, a whole one overshoots.

    A coefficient that separates the classes grows at every step, and never settles.
    """

    def fitted(values: Floats) -> tuple[Floats, float]:
        """Each row's chance of being good, and the log-likelihood."""
        chance = 1 / (1 + np.exp(-(values @ design).clip(-30, 30)))
        return chance, float(weight @ np.log(np.where(is_good, chance, 1 - chance)))

    scaled, (chance, likelihood) = np.empty_like(design), fitted(values)
    for _ in range(_MOST_STEPS):
        residual = weight * (is_good - chance)
        np.multiply(design, np.sqrt(weight * chance * (1 - chance)), out=scaled)
        covariance = np.linalg.pinv(scaled @ scaled.T, rcond=1e-15, hermitian=True)
        step = covariance @ (design @ residual)
        if np.abs(step).max() < _SETTLED:
            values = values + step
            break
        least = likelihood - _ROUNDING * abs(likelihood)
        for share in 0.5 ** np.arange(_MOST_STEPS):
            chance, likelihood = fitted(values + share * step)
            if likelihood >= least:
                break
        values = values + share * step
    return _Estimate(values, np.abs(step) < _SETTLED, np.asarray(covariance), residual)


def _correlations(columns: Floats, weight: Floats) -> Floats:
    covariance = np.atleast_2d(np.cov(columns, rowvar=False, aweights=weight, ddof=0))
    deviation = np.sqrt(np.diag(covariance))
    deviation[deviation < 1e-9] = np.nan
    return np.asarray((covariance / np.outer(deviation, deviation)).clip(-1, 1))


def _independent(correlations: Floats) -> Flags:
    """The columns that vary, and do not follow from those before them. Each in turn is swept out of the rest."""
    left, is_used = np.nan_to_num(correlations), np.zeros(len(correlations), dtype=bool)
    for j in range(len(left)):
        if left[j, j] > _ALIASED:
            is_used[j] = True
            left = left - np.outer(left[j], left[j]) / left[j, j]
    return is_used


def _inflation(correlations: Floats, is_used: Flags) -> tuple[float | None, ...]:
    """The diagonal of the inverse of the correlations. A column that helps to make up an aliased one has none."""
    inverse = np.linalg.inv(correlations[np.ix_(is_used, is_used)])
    shares = inverse @ np.nan_to_num(correlations[np.ix_(is_used, ~is_used)])
    factors = np.full(len(is_used), np.nan)
    factors[is_used] = np.where((shares**2 > _ALIASED).any(axis=1), np.nan, np.diag(inverse))
    return tuple(None if math.isnan(factor) else factor for factor in factors.tolist())
