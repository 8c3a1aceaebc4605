"""The full model: the Bayes rule on the fine bins of every candidate, free of the card's rules.

A card that is fitted to this model's odds, and not to the outcomes, inherits its caution: choosing characteristics
and edges cannot then chase noise (Piironen and Vehtari call this projection). Near the model, a card's loss of fit
is a quadratic in the bins' weights, so the choices need no further pass over the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.learn.additive import Additive, logistic
from xlscore.learn.inputs import Hyperplane
from xlscore.training.bins.classing import Classing
from xlscore.training.evidence import evidence_weights, prior_shift
from xlscore.training.tuning import (
    DECIDING_SHARE,
    FULL,
    OWN_SHAPE,
    REFIT_STRENGTH,
    REPEAT_CORRELATION,
    SPREAD_CURVATURE,
)
from xlscore.training.weights.bayes import Amounts, log_amounts, log_odds, nearness, size_weights
from xlscore.training.weights.design import Design
from xlscore.training.weights.shapes import TREND, WALK


@dataclass(frozen=True, eq=False)
class FullModel:
    design: Design
    odds: Additive
    deal: Hyperplane
    amounts: Amounts
    importance: Floats
    """Each row's weight: more for a large loan, and near the cut-off."""
    gram: Floats
    """Bins × bins: a change d of the weights is a χ² of dᵀ·gram·d."""
    mass: Floats
    """Each bin's part in that, alone."""

    @cached_property
    def chi_squared(self) -> float:
        return float(self.odds.plane.weights @ self.gram @ self.odds.plane.weights)

    @cached_property
    def repeats(self) -> Flags:
        """For each two characteristics, whether their ranks or their weights of evidence are nearly the same."""
        ranks = []
        for classing in self.design.classings:
            size, rank = classing.size[classing.line], np.zeros(len(classing.size))
            rank[classing.line] = (size.cumsum() - size / 2 - size.sum() / 2) * classing.is_ordered
            ranks.append(rank)
        own = self.design.split(self.gram @ self.odds.plane.weights / (self.mass + 1e-9))
        repeats = np.zeros((len(ranks), len(ranks)), dtype=bool)
        for values in ranks, own:
            columns = block_diagonal([part[:, None] for part in values])
            moments = columns.T @ self.gram @ columns
            spread = np.sqrt(np.maximum(moments.diagonal(), 1e-9))
            repeats |= np.abs(moments) >= REPEAT_CORRELATION * np.outer(spread, spread)
        return repeats & ~np.eye(len(ranks), dtype=bool)

    def places(self, chosen: Sequence[int]) -> Ints:
        """The bins of these characteristics."""
        starts = self.design.codes.starts
        return np.concatenate([np.arange(starts[j], starts[j + 1]) for j in chosen])

    def nearest(self, weights: Floats, chosen: Sequence[int]) -> tuple[Floats, float]:
        """The smooth weights on these characteristics alone that come nearest, and the χ² that they keep."""
        places, found = self.places(chosen), np.zeros(len(weights))
        square, pull = self.gram[np.ix_(places, places)], self.gram[places] @ weights
        prior = REFIT_STRENGTH * block_diagonal([self.design.shapes[j].sum(axis=0) for j in chosen])
        missed = pull - square @ weights[places]
        found[places] = own = weights[places] + prior @ np.linalg.solve(
            np.eye(len(places)) + square @ prior, missed
        )
        return found, float(own @ (2 * pull - square @ own))


def fit_full(design: Design) -> FullModel:
    """The odds are a blend of a plain fit, which ranks best, and one weighted to large loans near the cut-off."""
    flipped = design.without_negative_costs()
    gain, loss = amounts = log_amounts(flipped)
    shapes = [
        _prior(classing, own) for classing, own in zip(design.classings, design.risk_shapes, strict=True)
    ]
    plain, deal = log_odds(design, FULL, shapes=shapes), gain - loss
    if flipped is not design:  # That a wrong decision can pay is part of the deal.
        deal += log_odds(flipped, FULL, None, plain, shapes).plane - plain.plane
    weight = nearness(design.margins(plain.plane + deal)) * size_weights(design, amounts)
    deciding = log_odds(design, FULL, weight, plain, shapes).plane
    odds = replace(plain, plane=plain.plane * (1 - DECIDING_SHARE) + deciding * DECIDING_SHARE)

    importance = evidence_weights(design, weight)
    good = logistic(design.margins(odds.plane) - prior_shift(design))
    variance = good * (1 - good) + 1e-9
    variance += SPREAD_CURVATURE * (np.average(variance, weights=importance) - variance)
    _, gram, mass = design.inputs.centred_sums(importance, importance * variance)
    return FullModel(design, odds, deal, amounts, importance, gram, mass)


def _prior(classing: Classing, shapes: Floats) -> Floats:
    """`shapes_of` a characteristic, with its own weights of evidence as one more smooth trend."""
    shapes = shapes.copy()
    if not classing.has_trend:
        shapes[[TREND, WALK]] = 0
    elif classing.is_ordered:
        own_shape = np.outer(classing.log_odds, classing.log_odds)
        shapes[TREND] += OWN_SHAPE * classing.support * classing.reliability**2 * own_shape
    return shapes


def block_diagonal(blocks: Sequence[Floats]) -> Floats:
    rows, columns = np.cumsum([(0, 0), *(block.shape for block in blocks)], axis=0).T
    matrix = np.zeros((rows[-1], columns[-1]))
    for k, block in enumerate(blocks):
        matrix[rows[k] : rows[k + 1], columns[k] : columns[k + 1]] = block
    return matrix
