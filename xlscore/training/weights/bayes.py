"""The Bayes rule as a card: log-odds + log gain − log loss > 0 (Geibel and Wysotzki, rule 2)."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.additive import DECISIONS, ODDS, Additive, fit_log_mean, fit_log_odds, logistic, margins_of
from xlscore.learn.inputs import Codes, Hyperplane
from xlscore.training.weights.design import Design, Learned

NEXT_TO_NOTHING = 1e-6
"""In mean costs: what stands for an expected gain or loss of zero, which has no logarithm."""
HALF_WEIGHTED_ROWS = 2000
FAR_WEIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Rule:
    """The three terms, each an additive model on the same bins."""

    odds: Additive
    gain: Hyperplane
    loss: Hyperplane

    @property
    def plane(self) -> Hyperplane:
        return _combined(self.odds.plane, self.gain, self.loss)


def learn_bayes(design: Design) -> Learned:
    """The rule. Where costs vary by applicant, it is fitted again with most weight near the cut-off.

    The odds that decide are then those that matter to the cost, and a poorer default probability than plain
    ones. So the points come from the former, and the default probability and the profit from the latter.
    """
    flipped = design.without_negative_costs()
    codes, shapes = design.codes, design.tied_shapes
    rule = fit_rule(flipped)
    plain = fit_log_odds(codes, shapes, design.is_good, np.ones(len(codes)), ODDS, rule.odds).plane
    deciding, gain, loss = plain, rule.gain, rule.loss
    if flipped is not design or gain.weights.any() or loss.weights.any():
        nearness = FAR_WEIGHT + np.exp(-(margins_of(rule.plane, codes) ** 2) / 2)
        weight = nearness * _size_weights(codes, gain, loss)
        deciding = fit_log_odds(codes, shapes, flipped.is_good, weight, DECISIONS, rule.odds).plane
        good = logistic(margins_of(plain, codes))
        gain, loss = (
            _matched(gain, design, good, design.is_good),
            _matched(loss, design, 1 - good, ~design.is_good),
        )
    return Learned(_combined(deciding, rule.gain, rule.loss), (plain, gain, loss))


def _matched(term: Hyperplane, design: Design, chance: Floats, is_own: Flags) -> Hyperplane:
    """A log gain or loss, shifted so that its expected total is what its class really made or lost."""
    realised, expected = design.cost[is_own].sum(), chance @ np.exp(margins_of(term, design.codes))
    return (
        Hyperplane(term.weights, term.offset + float(np.log(realised / expected))) if realised > 0 else term
    )


def fit_rule(design: Design) -> Rule:
    """From a design without negative costs."""
    gain = _log_expected(design, design.gain, design.is_good)
    loss = _log_expected(design, design.loss, ~design.is_good)
    weight = _size_weights(design.codes, gain, loss)
    odds = fit_log_odds(design.codes, design.tied_shapes, design.is_good, weight, DECISIONS)
    return Rule(odds, gain, loss)


def loan_sizes(codes: Codes, gain: Hyperplane, loss: Hyperplane, power: float) -> Floats:
    """A power of √(expected gain × expected loss), relative to the typical loan's."""
    logs = margins_of(Hyperplane((gain.weights + loss.weights) / 2, 0.0), codes)
    return np.exp(power * (logs - logs.mean()))


def _size_weights(codes: Codes, gain: Hyperplane, loss: Hyperplane) -> Floats:
    """Large loans weigh more, as far as the table has rows to spare.

    Weights that follow from the bins alone, and not from the outcome, leave the odds unbiased.
    """
    return loan_sizes(codes, gain, loss, 0.5 * len(codes) / (len(codes) + HALF_WEIGHTED_ROWS))


def _log_expected(design: Design, amount: Floats | None, is_own: Flags) -> Hyperplane:
    """The log of the expected gain or loss: from every row where it is known, or else from its own class."""
    rows = np.flatnonzero(is_own if amount is None else ~np.isnan(amount))
    amount = (design.cost if amount is None else amount)[rows]
    if amount.any():
        return fit_log_mean(design.codes[rows], design.tied_shapes, amount).plane
    level = (design.cost.mean() or 1.0) * (NEXT_TO_NOTHING if len(rows) else 1.0)
    return Hyperplane(np.zeros(design.codes.starts[-1]), float(np.log(level)))


def _combined(first: Hyperplane, plus: Hyperplane, minus: Hyperplane) -> Hyperplane:
    return Hyperplane(first.weights + plus.weights - minus.weights, first.offset + plus.offset - minus.offset)
