"""The logistic regression on a card's weights of evidence, which is how a validator expects a card to be tested.

    ln(odds of being good) = intercept + Σ coefficient × WoE of the applicant's bin

It is fitted by maximum likelihood, with no penalty. The card's points do not come from it: they are learned bin by
bin. A coefficient is 1 for a characteristic whose evidence is all its own, and nearer 0 the more the others repeat it.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.evaluate.evidence import weight_of_evidence
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample

_MOST_STEPS = 25
_SETTLED = 1e-6
"""Newton's method doubles its digits at each step, so after a step this small the estimate is exact."""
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


def evidence_of(card: Scorecard, sample: Sample) -> Floats:
    """Rows × characteristics: the weight of evidence of each row's bin, by the card's own counts."""
    columns = zip(card.sections, card.bins(sample.table).T, strict=True)
    return np.array([_by_bin(section)[codes] for section, codes in columns]).T


def _by_bin(section: Section) -> Floats:
    """A segment's characteristic is weighed within it, and is 0 elsewhere. Otherwise it would repeat the segment."""
    good, bad = (np.multiply(counts, section.applies).tolist() for counts in (section.good, section.bad))
    return weight_of_evidence(good, bad)[0]


def regress(rows: Rows, columns: Floats) -> Regression:
    correlations = _correlations(columns, rows.weight)
    is_used = _independent(correlations)
    design = np.column_stack([np.ones(len(rows)), columns[:, is_used]])
    is_robust = rows.family is not None or rows.is_sampled
    intercept, *slopes = _logistic(rows, design, is_robust)
    by_column = dict(zip(np.flatnonzero(is_used).tolist(), slopes, strict=True))
    coefficients = tuple(map(by_column.get, range(len(is_used))))
    return Regression(intercept, coefficients, _inflation(correlations, is_used), correlations, is_robust)


def _logistic(rows: Rows, design: Floats, is_robust: bool) -> list[Coefficient | None]:
    """By Newton's method. A coefficient that separates the classes grows at every step, and never settles."""
    values = np.zeros(design.shape[1])
    values[0] = math.log(rows.total(rows.is_good) / rows.total(~rows.is_good))
    for _ in range(_MOST_STEPS):
        chance = 1 / (1 + np.exp(-(design @ values).clip(-30, 30)))
        residual = rows.weight * (rows.is_good - chance)
        information = design.T @ (design * (rows.weight * chance * (1 - chance))[:, None])
        inverse = np.linalg.pinv(information, rcond=1e-15, hermitian=True)
        step = inverse @ (residual @ design)
        values += step
        if np.abs(step).max() < _SETTLED:
            break
    if is_robust:
        variances = np.array([rows.variance(residual * (design @ column)) for column in inverse])
    else:
        variances = np.diag(inverse)
    return [
        Coefficient(float(value), math.sqrt(variance)) if abs(last) < _SETTLED and variance > 0 else None
        for value, variance, last in zip(values, variances, step, strict=True)
    ]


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
