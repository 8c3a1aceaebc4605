"""Which of a characteristic's bins must have at least as many points as which."""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.model.bins import Blank
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.trends import along
from xlscore.training.tuning import CLEAR_Z, LEAST_AGREEMENT, ORDERED_LOG_ODDS


@dataclass(frozen=True, eq=False)
class Order:
    pairs: Ints
    """In each row a bin, and a bin that must not have more points than it."""
    answers: list[int]
    blank: int | None = None
    """A bin that must not have more points than the best of the ``answers``."""

    def pooled(self, points: Floats, weight: Floats, pools: Ints | None = None) -> tuple[Floats, Ints]:
        """Points in this order, and a number for each pool of bins that were averaged to make them so.

        ``points`` may have several rows, which are all put in order by the same pools.
        """
        points, weight = np.array(points, ndmin=2), weight + 1e-9 * (weight.sum() or 1.0)
        pools = np.arange(len(weight)) if pools is None else pools.copy()
        pairs = self.pairs
        while len(pairs):  # Pool the worst violation, until none is left.
            excess = (points[:, pairs[:, 1]] - points[:, pairs[:, 0]]).max(axis=0)
            if not excess.max() > 0:
                break
            first, second = pools[pairs[excess.argmax()]]
            is_in = (pools == first) | (pools == second)
            pools[is_in] = pools[is_in][0]
            points[:, is_in] = np.average(points[:, is_in], axis=1, weights=weight[is_in], keepdims=True)
        if self.blank is not None and self.answers:  # Lowered alone, so that no answer gains by it.
            points[:, self.blank] = np.minimum(points[:, self.blank], points[:, self.answers].max(axis=1))
        return points, pools


def asked_order(classing: Classing, points: Floats, weight: Floats, caps_blank: bool) -> Order:
    """Along the trend, which turns where ``points`` would have it; the rule for age; and the cap on blanks."""
    line, trend = np.array(classing.line, dtype=np.intp), classing.trend or classing.predictor.trend or "none"
    pairs = np.empty((0, 2), dtype=np.intp)
    if trend != "none" and len(line):
        rises = _rises(trend, points[line], weight[line])
        neighbours = np.column_stack([line[:-1], line[1:]])
        pairs = np.where(rises[:, None], neighbours[:, ::-1], neighbours)
    answers = classing.answers
    is_capped = caps_blank and Blank() in classing.item.bins and not classing.predictor.blank
    return Order(
        np.vstack([pairs, classing.senior_pairs]), answers, classing.item.blank if is_capped else None
    )


def _rises(trend: str, points: Floats, weight: Floats) -> Flags:
    """For each step from a bin to the next, whether the trend has it go up."""
    steps = np.arange(len(points) - 1)
    if trend == "peak":
        return steps < along(trend, points, weight).argmax()
    if trend == "valley":
        return steps >= along(trend, points, weight).argmin()
    return np.full(len(steps), trend == "up")


def strict_order(classing: Classing, points: Floats, weight: Floats, is_wary: bool = False) -> Order:
    """The `asked_order`, and also that of the bad rates wherever two of them clearly differ.

    With ``is_wary``, or if ``points`` would still oppose the bad rates, it is their order between any two bins.
    """
    asked = asked_order(classing, points, weight, caps_blank=True)
    size = classing.size + 1e-9
    rate = classing.good / size
    # The z-test of two proportions, for every two bins.
    pooled = (classing.good[:, None] + classing.good) / (size[:, None] + size)
    z = (rate[:, None] - rate) / np.sqrt(pooled * (1 - pooled) * (1 / size[:, None] + 1 / size) + 1e-12)
    log_odds = np.log((classing.good + 0.5) / (classing.bad + 0.5))
    is_clear = (z > CLEAR_Z) & (log_odds[:, None] - log_odds > ORDERED_LOG_ODDS)
    is_safer = (z > 0) & (classing.size > 0) & (classing.size[:, None] > 0)

    def with_pairs(is_above: Flags) -> Order:
        if classing.predictor.trend not in ("", "none"):  # The analyst's trend overrules the bad rates.
            is_above[np.ix_(classing.line, classing.line)] = False
        is_above[classing.senior_pairs[:, 1], classing.senior_pairs[:, 0]] = False
        return replace(asked, pairs=np.vstack([asked.pairs, np.argwhere(is_above)]))

    if Blank() in classing.item.bins and classing.predictor.blank != "own":
        # A capped blank cannot be made to beat the answers that are riskier than it.
        is_clear[classing.item.blank] = False
    order = with_pairs(is_clear)
    is_wary = is_wary or agreement(classing, order.pooled(points, weight)[0][0]) < LEAST_AGREEMENT
    return with_pairs(is_safer) if is_wary else order


def agreement(classing: Classing, points: Floats) -> float:
    """The correlation of the points with the share of good customers: over all bins or the answers, if less."""

    def among(codes: list[int] | slice) -> float:
        size = classing.size[codes]
        if np.count_nonzero(size) < 2 or np.ptp(points[codes][size > 0]) < 1e-9:
            return 1.0
        share = size / size.sum()
        x, y = (values - values @ share for values in (points[codes], classing.good[codes] / (size + 1e-9)))
        return float(share @ (x * y) / math.sqrt((share @ x**2) * (share @ y**2) + 1e-300))

    return min(among(slice(None)), among(classing.line))
