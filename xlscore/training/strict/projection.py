"""The chosen characteristics' bins and weights: those nearest to the full model that keep the rules.

Each characteristic is cut into a staircase (steps.py). The steps' heights h ≥ 0 then minimise the Kullback-Leibler
divergence from the full model's probabilities p to the card's q, with a small ridge:

    −Σ importance · (p·log q + (1 − p)·log(1 − q)) + ½·ridge·|h|².
"""

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.additive import logistic
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.nonnegative import nonnegative_minimum
from xlscore.training.bins.classing import membership
from xlscore.training.bins.order import agreement
from xlscore.training.bins.trends import TURNS, along
from xlscore.training.evidence import prior_shift
from xlscore.training.scale.odds import matching_offset
from xlscore.training.strict.full import FullModel, block_diagonal
from xlscore.training.strict.steps import Staircase, Stairs
from xlscore.training.tuning import (
    BIN_CHI_SHARE,
    LEAST_AGREEMENT,
    MOST_BINS,
    MOST_CHARACTERISTICS,
    STEP_RIDGE,
)
from xlscore.training.weights.design import Design, Learned

NEWTON_STEPS = 3
_CHARGE_FACTORS = 1.4 ** np.arange(18)


def project(
    full: FullModel, chosen: list[int], deal: list[int], deal_weights: Floats, most_bins: int
) -> tuple[Design, Learned]:
    """``deal`` is those of the ``chosen`` that get deal points, and ``deal_weights`` theirs on the fine bins."""
    wanted = full.nearest(full.odds.plane.weights, chosen)[0]
    deal_weights = _turning_once(full.design, deal_weights)
    makers = [Stairs(full, j, wanted, deal_weights if j in deal else None) for j in chosen]

    # Each bin must add more and more, until the card is short enough.
    budget = MOST_BINS * max(1, len(chosen) / MOST_CHARACTERISTICS)
    for charge in (BIN_CHI_SHARE * full.chi_squared * _CHARGE_FACTORS).tolist():
        groups = [maker.merging.groups(charge, most_bins) for maker in makers]
        if sum(map(len, groups)) <= budget:
            break
    stairs = [maker.over(own) for maker, own in zip(makers, groups, strict=True)]
    design = full.design.merged(chosen, groups, [x.coarse for x in stairs])

    # A characteristic whose weights come out against its bad rates is held to their order, and all are fitted again.
    wary: set[int] = set()
    while True:
        risk = _risk(full, design, chosen, stairs)
        parts = enumerate(zip(design.classings, design.split(risk.weights), strict=True))
        opposed = {k for k, (classing, part) in parts if agreement(classing, part) < LEAST_AGREEMENT} - wary
        if not opposed:
            break
        wary |= opposed
        for k in opposed:
            stairs[k] = makers[k].over(groups[k], is_wary=True)

    members = np.zeros((len(wanted), len(risk.weights)))
    members[full.places(chosen)] = block_diagonal([membership(x.groups) for x in stairs])
    has_deal = np.repeat([j in deal for j in chosen], np.diff(design.codes.starts))
    gain, loss = (_amount(full, design, members, term) for term in full.amounts)
    strengths, freedom = full.odds.strengths[chosen], float(full.odds.freedom[chosen].sum())
    return design, Learned(
        risk, _deal(full, design, members, has_deal, risk), (gain, loss), strengths, freedom
    )


def _risk(full: FullModel, design: Design, chosen: list[int], stairs: list[Staircase]) -> Hyperplane:
    """Logistic regression on the full model's probabilities, with no step downward.

    It starts from the least-squares heights. Each Newton step is then a non-negative least-squares problem.
    """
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
        gradient, hessian, mass = design.inputs.centred_sums(slope, curvature)
        square = steps.T @ hessian @ steps
        change = nonnegative_minimum(square + ridge, steps.T @ gradient + square @ heights) - heights
        offset += (slope.sum() - mass @ steps @ change) / curvature.sum()
        heights += change
    return Hyperplane(steps @ heights, float(offset + shift))


def _deal(full: FullModel, design: Design, members: Floats, has_deal: Flags, risk: Hyperplane) -> Hyperplane:
    """The deal weights, and the offset with which the card breaks even where the full model does.

    They also make up for what the risk weights miss of the full model, as far as their characteristics can.
    """
    missed = full.odds.plane.weights - members @ risk.weights
    weights = np.zeros(len(risk.weights))
    weights[has_deal] = _nearest(full, members[:, has_deal], full.deal.weights + missed)
    weights = _turning_once(design, weights)
    wanted = logistic(full.design.margins(full.odds.plane + full.deal))
    return Hyperplane(
        weights, _matching(design.margins(risk + Hyperplane(weights, 0.0)), wanted, full.importance)
    )


def _turning_once(design: Design, weights: Floats) -> Floats:
    """The nearest weights that turn at most once along each ordered characteristic. Realised costs are noisy."""
    weights = weights.copy()
    for classing, own in zip(design.classings, design.split(weights), strict=True):
        if classing.is_ordered and own.any():
            line = classing.line
            fits = np.array([along(turn, own[line], classing.size[line]) for turn in TURNS])
            own[line] = fits[np.argmin((fits - own[line]) ** 2 @ classing.size[line])]
    return weights


def _amount(full: FullModel, design: Design, members: Floats, term: Hyperplane) -> Hyperplane:
    """The full model's log gain or log loss on the card's bins, with the same mean."""
    weights = _nearest(full, members, term.weights)
    level = full.design.margins(term).mean() - design.margins(Hyperplane(weights, 0.0)).mean()
    return Hyperplane(weights, float(level))


def _nearest(full: FullModel, members: Floats, wanted: Floats) -> Floats:
    """The weights of coarse bins that come nearest to those of the fine ones."""
    pull = members.T @ full.gram
    return np.linalg.solve(pull @ members + 1e-3 * np.eye(len(pull)), pull @ wanted).astype(np.float64)


def _matching(margins: Floats, wanted: Floats, weight: Floats) -> float:
    return matching_offset(margins, float(np.average(wanted, weights=weight)), weight)
