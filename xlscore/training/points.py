"""From a learner's weights to whole points and a cut-off that ends in .5."""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.model.scorecard import OddsCurve
from xlscore.options import Options
from xlscore.training.odds import odds_curve, odds_line

SPANS = tuple(
    digits * 10**power for power in range(1, 6) for digits in (2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15)
)
"""The points from the worst bin to the best of the weightiest characteristic, in the order they are tried."""
MOST_CHANGED = 0.005
BASE_SCORE, BASE_ODDS, PDO = 600.0, 50.0, 20.0


@dataclass(frozen=True, eq=False)
class Points:
    by_bin: list[Ints]
    """For each characteristic the points of its bins, and last those of an unseen value."""
    cutoff: float
    curve: OddsCurve
    scores: Floats
    """Of the training rows."""


def total(by_bin: list[Floats] | list[Ints], bins: list[Ints]) -> Floats:
    """Each row's sum over the characteristics."""
    sums = np.zeros(len(bins[0]))
    for values, column in zip(by_bin, bins, strict=True):
        sums += values.astype(np.float64).take(column)
    return sums


def whole_points(
    weights: list[Floats], offset: float, bins: list[Ints], is_good: Flags, is_exact: bool, options: Options
) -> Points:
    """``weights`` have an entry for unseen values too. ``is_exact`` lets the rounding change no decision."""
    lowest = [part.min() for part in weights]
    weights = [part - low for part, low in zip(weights, lowest, strict=True)]
    sums = total(weights, bins)
    threshold = _in_gap(sums, -offset - sum(lowest))
    if options.is_scaled:
        return _scaled(weights, threshold, sums, bins, is_good, options)
    widest = max(part.max() for part in weights)
    accepted = sums > threshold
    for span in SPANS:
        scale = span / widest if widest > 1e-9 else 0.0
        by_bin = [np.rint(scale * part).astype(np.int64) for part in weights]
        scores = total(by_bin, bins)
        cutoff = _closest_cutoff(scores, accepted, scale * threshold)
        changed = np.count_nonzero((scores > cutoff) != accepted)
        if changed == 0 or (not is_exact and changed < MOST_CHANGED * len(sums)):
            break
    return Points(by_bin, cutoff, odds_curve(scores, is_good), scores)


def _in_gap(sums: Floats, threshold: float) -> float:
    """The same decisions from a threshold half-way between two rows. A tie is rejected."""
    accepted = sums > threshold + 1e-9 * np.abs(sums).max()
    if accepted.all() or not accepted.any():
        return threshold
    return float(sums[accepted].min() + sums[~accepted].max()) / 2


def _closest_cutoff(scores: Floats, accepted: Flags, unrounded: float) -> float:
    """Of the cut-offs that change the fewest decisions, the one nearest to the learner's own."""
    lowest = scores.min()
    balance = np.bincount((scores - lowest).astype(np.intp), np.where(accepted, 1.0, -1.0))
    changed = np.r_[0, balance.cumsum()]
    cutoffs = lowest - 0.5 + np.flatnonzero(changed == changed.min())
    return float(cutoffs[np.abs(cutoffs - unrounded).argmin()])


def _scaled(
    weights: list[Floats], threshold: float, sums: Floats, bins: list[Ints], is_good: Flags, options: Options
) -> Points:
    """Score = base score + pdo × log₂(odds ÷ base odds). The points that everyone gets are spread evenly."""
    base_score = BASE_SCORE if options.base_score is None else options.base_score
    base_log_odds, pdo = math.log(options.base_odds or BASE_ODDS), options.pdo or PDO
    factor = pdo / math.log(2)
    slope, intercept = odds_line(sums, is_good)
    scale, shift = factor * slope, base_score + factor * (intercept - base_log_odds)
    by_bin = [np.rint(scale * part).astype(np.int64) for part in weights]
    common = round(shift + (scale * sums - total(by_bin, bins)).mean())
    by_bin = [part + (common + j) // len(by_bin) for j, part in enumerate(by_bin)]
    scores = total(by_bin, bins)
    curve = OddsCurve((base_score, base_score + pdo), (base_log_odds, base_log_odds + math.log(2)))
    return Points(by_bin, _closest_cutoff(scores, sums > threshold, shift + scale * threshold), curve, scores)
