"""From a score to the odds of being good."""

import math

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.additive import logistic
from xlscore.model.scorecard import OddsCurve

KNOT_QUANTILES = (0.02, 0.15, 0.4, 0.7, 0.95)
STIFFNESS = 5.0
"""The penalty on the squared distance, in log-odds, of each knot from the straight line."""
MOST_LEVELS = 2000
OPTIMISM, MOST_OPTIMISM = 0.5, 0.9
"""The χ² that each of a card's dimensions gains by chance, and the most of the score's that is put down to it."""


def odds_line(scores: Floats, is_good: Flags, dimension: int) -> tuple[float, float]:
    """The slope, never below zero, and the intercept of the log-odds by score."""
    return _line(*_levels(scores, is_good, dimension))


def odds_curve(scores: Floats, is_good: Flags, dimension: int) -> OddsCurve:
    """A rising curve through at most five knots, which bends only as far as the rows bear out."""
    levels, good, count = _levels(scores, is_good, dimension)
    slope, intercept = _line(levels, good, count)
    knots = np.unique(np.quantile(scores, KNOT_QUANTILES).round())
    while len(knots) > 2:
        hats = [OddsCurve(tuple(knots), tuple(row)).at(levels) for row in np.eye(len(knots))]
        log_odds = _logistic_fit(np.transpose(hats), good, count, intercept + slope * knots, STIFFNESS)
        if (rise := np.diff(log_odds)).min() > 0:
            return OddsCurve(tuple(knots.tolist()), tuple(log_odds.round(6).tolist()))
        knots = np.delete(knots, min(int(rise.argmin()) + 1, len(knots) - 2))
    ends = np.array([scores.min(), max(scores.max(), scores.min() + 1)])
    return OddsCurve(tuple(ends.tolist()), tuple((intercept + slope * ends).round(6).tolist()))


def _levels(scores: Floats, is_good: Flags, dimension: int) -> tuple[Floats, Floats, Floats]:
    """Rows of nearly the same score taken together: their score, how many are good, and how many there are.

    A card tells its own training rows apart better than new ones, the more so the more points it had to learn.
    So the outcomes are drawn toward the overall rate by the share of the score's χ² that chance would give.
    """
    level = ((scores - scores.min()) * (MOST_LEVELS / (np.ptp(scores) or 1.0))).astype(np.intp)
    count = np.bincount(level).astype(np.float64)
    used = count > 0
    levels, good = np.bincount(level, scores)[used] / count[used], np.bincount(level, is_good)[used]
    count = count[used]
    rate = (good.sum() + 0.5) / (len(scores) + 1)
    centred = scores - scores.mean()
    chi_squared = (centred @ is_good) ** 2 / ((centred @ centred or 1.0) * rate * (1 - rate))
    chance = OPTIMISM * dimension / max(chi_squared, OPTIMISM * dimension / MOST_OPTIMISM)
    return levels, good + chance * (rate * count - good), count


def _line(levels: Floats, good: Floats, count: Floats) -> tuple[float, float]:
    mean = np.average(levels, weights=count)
    spread = math.sqrt(np.average((levels - mean) ** 2, weights=count)) or 1.0
    inputs = np.column_stack([(levels - mean) / spread, np.ones(len(levels))])
    overall = math.log(good.sum() / (count - good).sum())
    slope, level = _logistic_fit(inputs, good, count, np.array([0.0, overall]), 1e-3).tolist()
    return (slope / spread, float(level - slope * mean / spread)) if slope > 0 else (0.0, overall)


def _logistic_fit(inputs: Floats, good: Floats, count: Floats, prior: Floats, ridge: float) -> Floats:
    """Newton's method, with each step halved until it gains."""

    def loss(weights: Floats) -> float:
        margins = inputs @ weights
        return count @ np.logaddexp(0, margins) - good @ margins + ridge / 2 * ((weights - prior) ** 2).sum()

    weights = prior
    for _ in range(50):
        p = logistic(inputs @ weights)
        hessian = (inputs.T * (count * p * (1 - p))) @ inputs + ridge * np.eye(len(prior))
        step = np.linalg.solve(hessian, (good - count * p) @ inputs - ridge * (weights - prior))
        before = loss(weights)
        while np.abs(step).max() > 1e-5 and loss(weights + step) > before:
            step /= 2
        weights = weights + step
        if np.abs(step).max() <= 1e-5:
            break
    return weights
