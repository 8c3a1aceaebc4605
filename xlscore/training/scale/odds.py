"""From a score to the odds of being good, by logistic regression on the score.

A card tells its own training rows apart better than new ones. So the fitted log-odds are shrunk toward their mean by
van Houwelingen and le Cessie's factor, 1 − parameters ÷ χ², and then shifted so that the mean PD is the bad rate.
"""

import math

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.additive import logistic
from xlscore.model.scorecard import OddsCurve
from xlscore.sample.rows import Rows
from xlscore.training.evidence import evidence_weights
from xlscore.training.tuning import BEND_CHI, BEND_GAP, KNOT_QUANTILES, MOST_OPTIMISM, OPTIMISM, STIFFNESS

MOST_LEVELS = 2000


def odds_line(scores: Floats, rows: Rows, freedom: float) -> tuple[float, float]:
    """The slope, never below zero, and the intercept. ``freedom`` is the parameters that were fitted to these rows."""
    levels, good, count = _levels(scores, rows)
    slope = _line(levels, good, count)[0] * _shrinkage(levels, good, count, freedom)
    return slope, _level(slope * scores, rows)


def odds_curve(scores: Floats, rows: Rows, freedom: float) -> OddsCurve:
    """A rising curve through at most five knots, which bends only as far as the rows bear out."""
    levels, good, count = _levels(scores, rows)

    def curve(knots: Floats, log_odds: Floats) -> OddsCurve:
        log_odds = log_odds * _shrinkage(levels, good, count, freedom)
        log_odds += _level(OddsCurve(tuple(knots), tuple(log_odds)).at(scores), rows)
        return OddsCurve(tuple(knots.tolist()), tuple(log_odds.round(6).tolist()))

    slope, intercept = _line(levels, good, count)
    knots = np.unique(np.quantile(scores, KNOT_QUANTILES).round())
    while len(knots) > 2:
        hats = [OddsCurve(tuple(knots), tuple(row)).at(levels) for row in np.eye(len(knots))]
        log_odds = _logistic_fit(np.transpose(hats), good, count, intercept + slope * knots, STIFFNESS)
        rise = np.diff(log_odds)
        if rise.min() > 0:
            return curve(knots, log_odds)
        knots = np.delete(knots, min(int(rise.argmin()) + 1, len(knots) - 2))
    ends = np.array([scores.min(), max(scores.max(), scores.min() + 1)])
    return curve(ends, intercept + slope * ends)


def bent_if_needed(line: OddsCurve, scores: Floats, rows: Rows, freedom: float) -> OddsCurve:
    """The line, unless the `odds_curve` gives PDs that are far from its own and clearly truer."""
    curve, weight = odds_curve(scores, rows, freedom), evidence_weights(rows)
    straight, bent = line.at(scores), curve.at(scores)
    sign = np.where(rows.is_good, 1, -1)
    chi_squared = 2 * weight @ (np.logaddexp(0, -sign * straight) - np.logaddexp(0, -sign * bent))
    gap = rows.mean(np.abs(logistic(straight) - logistic(bent)))
    return curve if len(curve.scores) > 2 and chi_squared > BEND_CHI and gap > BEND_GAP else line


def _level(log_odds: Floats, rows: Rows) -> float:
    """What makes the mean PD the bad rate. A sample of one class gets half a row of the other."""
    margin = 0.5 / (len(rows) + 1)
    good_rate = rows.mean(rows.is_good)
    return matching_offset(log_odds, good_rate if 0 < good_rate < 1 else abs(good_rate - margin), rows.weight)


def matching_offset(log_odds: Floats, mean: float, weight: Floats) -> float:
    """What must be added to the log-odds for the probabilities to have this mean."""
    mean = min(max(mean, 1e-12), 1 - 1e-12)
    offset = math.log(mean / (1 - mean)) - float(np.average(log_odds, weights=weight))
    for _ in range(50):
        chance = logistic(log_odds + offset)
        step = weight @ (mean - chance) / (weight @ (chance * (1 - chance)) + 1e-300)
        offset += min(max(float(step), -2), 2)
        if abs(step) < 1e-5:
            break
    return offset


def _levels(scores: Floats, rows: Rows) -> tuple[Floats, Floats, Floats]:
    """Rows of nearly the same score taken together: their score, how many are good, and how many there are.

    As in Platt scaling, each class gives about one row to the other, so that a perfect score has finite odds.
    """
    weight = evidence_weights(rows)
    goods, bads = weight @ rows.is_good, weight @ ~rows.is_good
    target = np.where(rows.is_good, (goods + 1) / (goods + 2), 1 / (bads + 2))
    level = ((scores - scores.min()) * (MOST_LEVELS / (np.ptp(scores) or 1.0))).astype(np.intp)
    count, total, good = (
        np.bincount(level, weight * values).astype(np.float64) for values in (1, scores, target)
    )
    used = count > 0
    return total[used] / count[used], good[used], count[used]


def _shrinkage(levels: Floats, good: Floats, count: Floats, freedom: float) -> float:
    """One minus the share of the score's χ² that chance would give."""
    rate = good.sum() / count.sum()
    centred = levels - np.average(levels, weights=count)
    chi_squared = (centred @ good) ** 2 / ((centred**2 @ count or 1.0) * rate * (1 - rate))
    return 1 - min(OPTIMISM * freedom / max(float(chi_squared), 1e-9), MOST_OPTIMISM)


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
