"""The chosen characteristics' bins and weights: those nearest to the full model that keep the rules."""

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.additive import centred_sums, logistic
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.nonnegative import nonnegative_minimum
from xlscore.training.bins.classing import membership
from xlscore.training.bins.order import agreement
from xlscore.training.evidence import prior_shift
from xlscore.training.scale.odds import matching_offset
from xlscore.training.strict.full import FullModel, block_diagonal
from xlscore.training.strict.steps import Staircase, staircase
from xlscore.training.tuning import (
    BIN_CHI_SHARE,
    LEAST_AGREEMENT,
    MOST_BINS,
    MOST_CHARACTERISTICS,
    STEP_RIDGE,
)
from xlscore.training.weights.design import Design, Learned

NEWTON_STEPS = 3


def project(
    full: FullModel, chosen: list[int], deal: list[int], deal_weights: Floats, most_bins: int
) -> tuple[Design, Learned]:
    wanted = full.nearest(full.odds.plane.weights, chosen)[0]
    charge, wary = BIN_CHI_SHARE * full.chi_squared, set[int]()

    def staircases() -> list[Staircase]:
        return [
            staircase(full, j, wanted, deal_weights if j in deal else None, charge, most_bins, j in wary)
            for j in chosen
        ]

    stairs, budget = staircases(), MOST_BINS * max(1, len(chosen) / MOST_CHARACTERISTICS)
    while sum(len(x.groups) for x in stairs) > budget and charge < 300 * BIN_CHI_SHARE * full.chi_squared:
        charge *= 1.4
        stairs = staircases()
    design = full.design.merged(chosen, [x.groups for x in stairs], [x.coarse for x in stairs])
    while True:
        risk = _risk(full, design, chosen, stairs)
        parts = zip(chosen, design.classings, design.split(risk.weights), strict=True)
        opposed = {j for j, classing, part in parts if agreement(classing, part) < LEAST_AGREEMENT} - wary
        if not opposed:
            break
        wary |= opposed
        stairs = staircases()

    members = np.zeros((len(wanted), len(risk.weights)))
    members[full.places(chosen)] = block_diagonal([membership(x.groups) for x in stairs])
    missed = full.odds.plane.weights - members @ risk.weights
    is_deal = np.repeat([j in deal for j in chosen], np.diff(design.codes.starts))
    weights = np.zeros(len(risk.weights))
    weights[is_deal] = _nearest(full, members[:, is_deal], full.deal.weights + missed)
    deciding = _offset(full, design, risk + Hyperplane(weights, 0.0))
    gain, loss = (Hyperplane(_nearest(full, members, term.weights), 0.0) for term in full.amounts)
    amounts = (
        gain + _level(full, design, full.amounts[0], gain),
        loss + _level(full, design, full.amounts[1], loss),
    )
    return design, Learned(
        risk,
        Hyperplane(weights, deciding),
        amounts,
        full.odds.strengths[chosen],
        float(full.odds.freedom[chosen].sum()),
    )


def _risk(full: FullModel, design: Design, chosen: list[int], stairs: list[Staircase]) -> Hyperplane:
    """Logistic regression on the full model's probabilities, with no step downward."""
    places, shift = full.places(chosen), prior_shift(full.design)
    steps, fine = block_diagonal([x.steps for x in stairs]), block_diagonal([x.fine_steps for x in stairs])
    ridge = STEP_RIDGE * np.eye(steps.shape[1])
    square = fine.T @ full.gram[np.ix_(places, places)] @ fine
    heights = nonnegative_minimum(square + ridge, fine.T @ (full.gram[places] @ full.odds.plane.weights))
    wanted = logistic(full.design.margins(full.odds.plane) - shift)
    importance = full.importance
    offset = _matching(design.margins(Hyperplane(steps @ heights, 0.0)), wanted, importance)
    for _ in range(NEWTON_STEPS):
        good = logistic(design.margins(Hyperplane(steps @ heights, offset)))
        slope, curvature = importance * (wanted - good), importance * (good * (1 - good) + 1e-9)
        gradient, hessian, mass = centred_sums(design.codes, slope, curvature)
        square = steps.T @ hessian @ steps
        change = nonnegative_minimum(square + ridge, steps.T @ gradient + square @ heights) - heights
        offset += (slope.sum() - mass @ steps @ change) / curvature.sum()
        heights += change
    return Hyperplane(steps @ heights, float(offset + shift))


def _nearest(full: FullModel, members: Floats, wanted: Floats) -> Floats:
    """The weights of coarse bins that come nearest to those of the fine ones."""
    pull = members.T @ full.gram
    return np.linalg.solve(pull @ members + 1e-3 * np.eye(len(pull)), pull @ wanted).astype(np.float64)


def _offset(full: FullModel, design: Design, card: Hyperplane) -> float:
    """What the card must add to break even where the full model does."""
    wanted = logistic(full.design.margins(full.odds.plane + full.deal))
    return _matching(design.margins(card), wanted, full.importance)


def _level(full: FullModel, design: Design, wanted: Hyperplane, found: Hyperplane) -> Hyperplane:
    return design.flat(float(full.design.margins(wanted).mean() - design.margins(found).mean()))


def _matching(margins: Floats, wanted: Floats, weight: Floats) -> float:
    return matching_offset(margins, float(np.average(wanted, weights=weight)), weight)
