"""The Bayes rule as a card: log-odds + log gain − log loss > 0 (Geibel and Wysotzki, rule 2).

Each of the three terms is an additive model on the bins: a logistic regression for the odds, and a log-link regression
for the gain and for the loss. The first gives the risk points, and the other two the deal points.
"""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.additive import Additive, Belief, Shapes, effective, fit_log_mean, fit_log_odds
from xlscore.learn.inputs import Hyperplane
from xlscore.training.evidence import evidence_weights, prior_shift
from xlscore.training.tuning import AMOUNTS, DECISIONS, FAR_WEIGHT, HALF_WEIGHTED_ROWS, ODDS
from xlscore.training.weights.design import Design, Learned

NEXT_TO_NOTHING = 1e-6
"""In mean costs: what stands for an expected gain or loss of zero, which has no logarithm."""

Amounts = tuple[Hyperplane, Hyperplane]


def learn_bayes(design: Design) -> Learned:
    """The free shape. Where costs vary by applicant, the odds are fitted again with most weight near the cut-off."""
    flipped = design.without_negative_costs()
    first = fit_rule(flipped)
    assert first.amounts is not None and first.strengths is not None
    start = Additive(first.risk, first.strengths, np.zeros(len(design.classings)))
    if flipped is design and not any(term.weights.any() for term in first.amounts):
        return replace(first, risk=log_odds(design, ODDS, start=start).plane)
    weight = nearness(design.margins(first.plane)) * size_weights(design, first.amounts)
    deciding = log_odds(flipped, DECISIONS, weight, start).plane
    if flipped is design:
        return replace(first, risk=deciding)
    risk = log_odds(design, ODDS, start=start).plane  # That a wrong decision can pay is part of the deal.
    return replace(first, risk=risk, deal=first.deal + deciding - risk)


def fit_rule(design: Design) -> Learned:
    """The three terms, each an additive model on the same bins, from a design without negative costs."""
    gain, loss = amounts = log_amounts(design)
    odds = log_odds(design, DECISIONS, size_weights(design, amounts))
    return Learned(odds.plane, gain - loss, amounts, odds.strengths, float(odds.freedom.sum()))


def log_odds(
    design: Design,
    belief: Belief,
    importance: Floats | None = None,
    start: Additive | None = None,
    shapes: Shapes | None = None,
) -> Additive:
    """Of the portfolio. ``importance`` must follow from the bins alone, and then leaves the odds unbiased."""
    shift = design.flat(prior_shift(design))
    start = start and replace(start, plane=start.plane - shift)
    weight = evidence_weights(design, importance)
    odds = fit_log_odds(design.codes, shapes or design.risk_shapes, design.is_good, weight, belief, start)
    return replace(odds, plane=odds.plane + shift)


def log_amounts(design: Design) -> Amounts:
    """The logarithms of the expected gain and loss, from a design without negative costs."""
    gain, loss = design.gain, design.loss
    first = _log_expected(design, gain, design.is_good)
    if gain is not None and loss is not None and gain.sum() > 0 and loss.sum() > 0:
        ratio = loss.sum() / gain.sum()
        if np.allclose(ratio * gain, loss, rtol=1e-3, atol=0):
            return first, first + design.flat(float(np.log(ratio)))
    return first, _log_expected(design, loss, ~design.is_good)


def _log_expected(design: Design, amount: Floats | None, is_own: Flags) -> Hyperplane:
    """From every row where the amount is known, or else from the costs of its own class."""
    rows = np.flatnonzero(is_own if amount is None else ~np.isnan(amount))
    amount, weight = (design.cost if amount is None else amount)[rows], effective(design.weight[rows])
    if design.worth is not None:
        weight = weight * design.worth[rows]
    if amount @ weight:
        return fit_log_mean(design.codes[rows], design.shapes, amount, weight, AMOUNTS).plane
    return design.flat(float(np.log((design.cost.mean() or 1.0) * (NEXT_TO_NOTHING if len(rows) else 1.0))))


def loan_sizes(design: Design, amounts: Amounts, power: float) -> Floats:
    """A power of √(expected gain × expected loss), relative to the typical loan's."""
    logs = design.margins(amounts[0] + amounts[1]) / 2
    return np.exp(power * (logs - logs.mean()))


def size_weights(design: Design, amounts: Amounts) -> Floats:
    """Large loans weigh more, as far as the table has rows to spare."""
    return loan_sizes(design, amounts, 0.5 * len(design) / (len(design) + HALF_WEIGHTED_ROWS))


def nearness(margins: Floats) -> Floats:
    """A weight that is largest at the cut-off, where an error in the odds changes a decision."""
    return FAR_WEIGHT + np.exp(-(margins**2) / 2)
