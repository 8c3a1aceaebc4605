"""Guided inputs and costs: a Bayes card, the pilot, says which bins learn together and what each deal is worth."""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.training.tuning import (
    FREE_SHAPES,
    LEVELLING,
    MOST_FURTHER_INPUTS,
    POCKET_FREE_SHAPES,
)
from xlscore.training.weights.bayes import loan_sizes
from xlscore.training.weights.design import Design, Learned
from xlscore.training.weights.linear import Examples


def guided_examples(design: Design, pilot: Learned, method: str) -> Examples:
    """A characteristic's inputs have the Gram matrix p·pᵀ + f·K: p is the pilot's weights, and K its prior."""
    assert pilot.strengths is not None
    free = POCKET_FREE_SHAPES if method == "pocket" else FREE_SHAPES
    grams = []
    for classing, tie, shapes, strengths, found in zip(
        design.classings,
        design.ties,
        design.risk_shapes,
        pilot.strengths,
        design.split(pilot.risk.weights),
        strict=True,
    ):
        found = tie @ (found - found @ classing.shares[1])
        grams.append(np.outer(found, found) + free * np.einsum("k,kab->ab", strengths, shapes))
    return Examples(
        replace(design.codes, basis=_roots(grams)), design.is_good, _levelled(design, pilot), design
    )


def _levelled(design: Design, pilot: Learned) -> Floats:
    """The costs without what the deal points account for, the same in all for both classes, with a mean of 1.

    Dividing both of an applicant's costs by one number leaves the best decision as it is, and multiplying a
    class's costs only moves the cut-off, which is set afterwards. With unequal classes the hinge would
    see only one tail of the scores, and with a weak signal its optimum would be to accept everyone.
    """
    assert pilot.amounts is not None
    deal, sign = design.margins(pilot.deal), 2.0 * design.is_good - 1
    cost = np.maximum(design.stake, 0) / loan_sizes(design, pilot.amounts, LEVELLING)
    cost *= np.exp(sign * (deal.mean() - deal) / 2)
    if design.worth is not None:
        cost *= design.worth
    for own in design.is_good, ~design.is_good:
        if not cost[own].any():
            cost[own] = design.weight[own]
    if (good := cost[design.is_good].sum()) and (bad := cost[~design.is_good].sum()):
        cost[design.is_good] *= bad / good
    return cost / cost.mean()


def _roots(grams: list[Floats]) -> tuple[Floats, ...]:
    """A square root of each. A wide table keeps each one's main direction, and the largest of the others."""
    spectra = [np.linalg.eigh(gram) for gram in grams]
    others = np.sort(np.concatenate([values[:-1] for values, _ in spectra]))
    smallest = max(others[:-MOST_FURTHER_INPUTS].max(initial=0), 1e-12)
    roots = []
    for values, vectors in spectra:
        kept = max(1, int(np.count_nonzero(values > smallest)))
        roots.append((vectors * np.sqrt(np.where(values > 1e-12, values, 0)))[:, -kept:])
    return tuple(roots)
