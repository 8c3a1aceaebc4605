"""From a learner's weights to whole points and a cut-off that ends in .5."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.model.scorecard import OddsCurve
from xlscore.options import Options
from xlscore.sample.rows import Rows
from xlscore.training.scale.odds import bent_if_needed, odds_curve, odds_line
from xlscore.training.tuning import BIN_FREEDOM, NARROW_SPREAD

SPANS = tuple(
    digits * 10**power for power in range(1, 6) for digits in (2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15)
)
"""The points from the worst bin to the best of the weightiest characteristic, in the order they are tried."""
MOST_CHANGED, LARGEST_SPAN = 0.005, 1000
LEAST_SPREAD = 25
"""The scores' standard deviation at which no score holds over 2% of a bell-shaped population."""
BASE_SCORE, BASE_ODDS, PDO = 600.0, 50.0, 20.0


@dataclass(frozen=True, eq=False)
class Points:
    by_bin: Sequence[Ints]
    """For each characteristic a row of risk points and one of deal points: by bin, and last for an unseen value."""
    cutoff: float
    curve: OddsCurve
    scores: Floats
    """Of the training rows."""
    changed: float
    """The share of the learner's decisions on them that rounding changed."""


def total(by_bin: Sequence[Floats | Ints], bins: Sequence[Ints], parts: slice = slice(None)) -> Floats:
    """Each row's sum over the characteristics, of these ``parts`` of their points."""
    sums = np.zeros(len(bins[0]))
    for values, column in zip(by_bin, bins, strict=True):
        sums += values[parts].sum(axis=0, dtype=np.float64).take(column)
    return sums


RISK = slice(1)


@dataclass(frozen=True, eq=False)
class Weights:
    """What a learner found, by characteristic. It accepts where the sum and the offset are above 0."""

    by_bin: Sequence[Floats]
    """Laid out as `Points.by_bin` is."""
    offset: float
    bins: Sequence[Ints]
    """For each characteristic, the bin of each training row."""
    is_exact: bool = False
    """Whether it makes no error on them, so that rounding should change no decision."""
    freedom: float | None = None
    """As `Learned` has it."""

    @property
    def parameters(self) -> float:
        if self.freedom is not None:
            return self.freedom
        return BIN_FREEDOM * (sum(len(np.unique(part[0, :-1].round(9))) - 1 for part in self.by_bin) + 1)

    def measured_from(self, zeros: Sequence[Floats]) -> tuple[list[Floats], Floats, float]:
        """The weights less these zeros, each row's sum of them, and the sum above which a row is accepted."""
        weights = [part - zero for part, zero in zip(self.by_bin, zeros, strict=True)]
        sums = total(weights, self.bins)
        threshold = _in_gap(sums, -self.offset - float(np.sum(zeros)), 1e-9 if self.is_exact else 1e-6)
        return weights, sums, threshold


def small_points(learned: Weights, rows: Rows) -> Points:
    """The papers' card: each characteristic's worst bin gets 0, on the smallest scale that keeps the decisions."""
    weights, sums, threshold = learned.measured_from(
        [part.min(axis=1, keepdims=True) for part in learned.by_bin]
    )
    scale = _smallest_scale(weights, learned.bins, sums, threshold, learned.is_exact)
    by_bin = _rounded(weights, scale)
    scores, accepted = total(by_bin, learned.bins), sums > threshold
    curve = odds_curve(total(by_bin, learned.bins, RISK), rows, learned.parameters)
    cutoff = _closest_cutoff(scores, accepted, scale * threshold)
    return Points(by_bin, cutoff, curve, scores, float(np.mean((scores > cutoff) != accepted)))


def scaled_points(learned: Weights, rows: Rows, options: Options) -> Points:
    """The trade's card: risk score = base score + pdo × log₂(odds ÷ base odds).

    The base score is spread evenly over the characteristics. A typical deal gets no points, so that the score stays
    near the risk score.
    """
    bins = learned.bins
    weights, sums, threshold = learned.measured_from(
        [np.array([[part[0].min()], [part[1, -1]]]) for part in learned.by_bin]
    )
    risk = total(weights, bins, RISK)
    slope, intercept = odds_line(risk, rows, learned.parameters)
    curve = promised_curve(options, slope * float(risk.std()))
    factor = (curve.scores[1] - curve.scores[0]) / math.log(2)
    scale = factor * slope

    by_bin = [_rounded_closely(scale * part, column) for part, column in zip(weights, bins, strict=True)]
    wanted = curve.scores[0] + factor * (intercept + slope * risk - curve.log_odds[0])
    base = round(rows.mean(wanted - total(by_bin, bins, RISK)))
    bearers = [part for part in by_bin if part[0].any()] or by_bin[:1]
    for j, part in enumerate(bearers):
        part[0] += (base + j) // len(bearers)

    # Pocket and the hinge look only near the cut-off, so their scores need not be log-odds.
    if options.method != "bayes" and not options.is_scaled:
        curve = bent_if_needed(curve, total(by_bin, bins, RISK), rows, learned.parameters)

    scores, accepted = total(by_bin, bins), sums > threshold
    unrounded = scale * threshold + float(np.mean(scores - scale * sums))
    cutoff = math.floor(unrounded) + 0.5
    if learned.is_exact or not np.ptp(scores):
        cutoff = _closest_cutoff(scores, accepted, unrounded)
    return Points(by_bin, cutoff, curve, scores, float(np.mean((scores > cutoff) != accepted)))


def _rounded_closely(points: Floats, bins: Ints) -> Ints:
    """A constant may be added to a characteristic's points, so it is first the one that brings most rows near a whole
    number: their circular mean."""
    rows = np.bincount(bins, minlength=points.shape[1])
    fraction = np.angle(np.exp(2j * np.pi * points) @ rows) / (2 * np.pi)
    return np.rint(points - fraction[:, None]).astype(np.int64)


def _rounded(weights: list[Floats], scale: float) -> list[Ints]:
    return [np.rint(scale * part).astype(np.int64) for part in weights]


def _smallest_scale(
    weights: list[Floats], bins: Sequence[Ints], sums: Floats, threshold: float, is_exact: bool
) -> float:
    """The first of the `SPANS` on which rounding changes few enough decisions, as points for a weight of 1."""
    widest = max(np.ptp(part, axis=1).max() for part in weights)
    if widest <= 1e-9:
        return 0.0
    allowed = 0 if is_exact else math.ceil(MOST_CHANGED * len(sums)) - 1

    def changes(scale: float, rows: Ints | slice) -> int:
        scores = total(_rounded(weights, scale), [column[rows] for column in bins])
        accepted = sums[rows] > threshold
        return int(np.count_nonzero((scores > _closest_cutoff(scores, accepted, 0.0)) != accepted))

    # The rows nearest to the cut-off are enough to rule most scales out.
    count = min(len(sums), 2000 + 8 * allowed)
    near = np.argpartition(np.abs(sums - threshold), count - 1)[:count]
    scales = [span / widest for span in SPANS if is_exact or span <= LARGEST_SPAN]
    scales = [s for s in scales if is_exact or s * sums.std() >= LEAST_SPREAD or s * widest >= 200]
    for scale in scales:
        if changes(scale, near) <= allowed and changes(scale, slice(None)) <= allowed:
            return float(scale)
    return float(min(scales, key=lambda scale: changes(scale, near)))


def _in_gap(sums: Floats, threshold: float, precision: float) -> float:
    """The same decisions from a threshold half-way between two rows. A tie, to a solver's precision, is rejected."""
    accepted = sums > threshold + precision * np.abs(sums).max()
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


def promised_curve(options: Options, spread: float) -> OddsCurve:
    """``spread`` is the standard deviation of the log-odds."""
    score = BASE_SCORE if options.base_score is None else options.base_score
    log_odds = math.log(options.base_odds or BASE_ODDS)
    pdo = options.pdo or PDO
    if not options.is_scaled and spread * pdo / math.log(2) < NARROW_SPREAD:
        pdo *= 2
    return OddsCurve((score, score + pdo), (log_odds, log_odds + math.log(2)))
