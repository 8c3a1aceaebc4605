"""Rules that hold for a characteristic's weights however they were learned: for blanks, for age, and for trifles.

The weights have a row for risk and one for the deal, with a column for each bin and a last one for unseen values.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.bins import Blank
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.order import Order
from xlscore.training.tuning import ALIKE_LOG_ODDS, ALIKE_Z, SOLID_SHARE, TRIFLE


def with_neutral(classing: Classing, weights: Floats) -> Floats:
    """Rows of weights by bin, with the training mean for unseen values and for bins without rows.

    An empty bin within an order keeps the weight that its neighbours gave it.
    """
    neutral = weights @ classing.shares[0] / classing.shares[0].sum()
    is_learned = classing.size > 0
    is_learned[classing.line] |= classing.is_ordered
    return np.column_stack([np.where(is_learned, weights, neutral[:, None]), neutral])


def with_blank_points(classing: Classing, weights: Floats, is_capped: bool) -> None:
    """Set a blank's risk and deal weights as the analyst has asked, or else give it no prize.

    It then beats no answer in both, and a few blanks that did worse than every answer get the fewest points: shrinkage
    alone would leave them near the mean.
    """
    answers = classing.answers
    if Blank() not in classing.item.bins or not answers:
        return
    (risk, deal), blank, asked = weights, classing.item.blank, classing.predictor.blank
    if asked == "neutral":
        weights[:, blank] = np.average(weights[:, answers], axis=1, weights=classing.shares[0, answers])
    elif asked == "worst":
        risk[blank] = risk[:-1].min()
        deal[blank] = deal[:-1].min()
    elif is_capped and not asked:
        bad_rate = classing.bad / (classing.size + 1e-9)
        is_worst = bad_rate[blank] > bad_rate[answers].max() and classing.shares[1, blank] < SOLID_SHARE
        risk[blank] = min(risk[blank], risk[answers].min() if is_worst else risk[answers].max())
        deal[blank] = min(deal[blank], deal[answers][risk[answers] >= risk[blank]].max())
    weights[:, -1] = weights[:, :-1] @ classing.shares[0] / classing.shares[0].sum()


def with_rule_for_age(classing: Classing, weights: Floats) -> None:
    """Hold the risk weights and the deal weights each to Regulation B, so that it still holds after rounding."""
    if len(classing.senior_pairs):
        weights[:, :-1] = Order(classing.senior_pairs, []).pooled(weights[:, :-1], classing.size)[0]


def pool_alike(classing: Classing, weights: Floats) -> None:
    """Give equal weights to neighbours whose bad rates and weights are both nearly the same, the closest first."""
    line = (
        classing.answers
        if classing.is_ordered
        else sorted(classing.answers, key=lambda code: weights[0, code])
    )
    pools = [[code] for code in line]
    while len(pools) > 2:
        gaps = [_gap_if_alike(classing, weights, *pair) for pair in pairwise(pools)]
        k = int(np.argmin(gaps))
        if gaps[k] >= ALIKE_LOG_ODDS:
            break
        pool = pools[k] + pools.pop(k + 1)
        pools[k] = pool
        weights[:, pool] = np.average(weights[:, pool], axis=1, weights=classing.size[pool], keepdims=True)


def _gap_if_alike(classing: Classing, weights: Floats, first: list[int], second: list[int]) -> float:
    """How far apart two pools' weights are, or infinity if their bad rates differ."""
    gap = float(np.abs(weights[:, first[0]] - weights[:, second[0]]).max())
    bad, size = (
        np.array([counts[first].sum(), counts[second].sum()]) for counts in (classing.bad, classing.size)
    )
    rate = bad.sum() / size.sum()
    differ = np.ptp(bad / size) ** 2 > ALIKE_Z**2 * rate * (1 - rate) * (1 / size).sum()
    return math.inf if differ and gap else gap


def flatten_trifles(classings: Sequence[Classing], weights: list[Floats]) -> None:
    """Give equal weights to a characteristic that hardly moves a score, and would get a point only by rounding."""
    variances = [
        ((own[:, :-1] - own[:, -1:]) ** 2 @ x.shares[0]).sum()
        for x, own in zip(classings, weights, strict=True)
    ]
    for classing, own, variance in zip(classings, weights, variances, strict=True):
        if variance < TRIFLE**2 * sum(variances) and not classing.predictor.is_kept:
            own[:] = own[:, -1:]
