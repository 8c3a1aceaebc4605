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


def odds_line(scores: Floats, is_good: Flags) -> tuple[float, float]:
    """The slope, never below zero, and the intercept of the log-odds by score."""
    levels, good, count = _levels(scores, is_good)
    mean, spread = scores.mean(), scores.std() or 1.0
    inputs = np.c_[(levels - mean) / spread, np.ones(len(levels))]
    overall = math.log(good.sum() / (count - good).sum())
    slope, level = _logistic_fit(inputs, good, count, np.array([0.0, overall]), 1e-3)
    return (slope / spread, level - slope * mean / spread) if slope > 0 else (0.0, overall)


def odds_curve(scores: Floats, is_good: Flags) -> OddsCurve:
    """A rising curve through at most five knots, which bends only as far as the rows bear out."""
    slope, intercept = odds_line(scores, is_good)
    levels, good, count = _levels(scores, is_good)
    knots = np.unique(np.quantile(scores, KNOT_QUANTILES).round())
    while len(knots) > 2:
        hats = [OddsCurve(tuple(knots), tuple(row)).at(levels) for row in np.eye(len(knots))]
        log_odds = _logistic_fit(np.transpose(hats), good, count, intercept + slope * knots, STIFFNESS)
        if (rise := np.diff(log_odds)).min() > 0:
            return OddsCurve(tuple(knots.tolist()), tuple(log_odds.round(6).tolist()))
        knots = np.delete(knots, min(rise.argmin() + 1, len(knots) - 2))
    ends = np.array([scores.min(), max(scores.max(), scores.min() + 1)])
    return OddsCurve(tuple(ends.tolist()), tuple((intercept + slope * ends).round(6).tolist()))


def _levels(scores: Floats, is_good: Flags) -> tuple[Floats, Floats, Floats]:
    """Rows of nearly the same score taken together: their score, how many are good, and how many there are.

    Each class is credited with one row of the other (Platt 1999), so that the odds stay finite.
    """
    level = ((scores - scores.min()) * (MOST_LEVELS / (np.ptp(scores) or 1.0))).astype(np.intp)
    count, good = np.bincount(level), np.bincount(level, is_good)
    goods, bads = good.sum(), len(scores) - good.sum()
    good = good * (goods + 1) / (goods + 2) + (count - good) / (bads + 2)
    used = count > 0
    return np.bincount(level, scores)[used] / count[used], good[used], count[used].astype(np.float64)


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
