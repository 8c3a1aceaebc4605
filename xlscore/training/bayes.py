"""The Bayes rule as a card: log-odds + log gain − log loss > 0 (Geibel and Wysotzki, rule 2)."""

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.additive import fit_log_mean, fit_log_odds
from xlscore.learn.inputs import Hyperplane
from xlscore.training.design import Design
from xlscore.training.learned import Learned

NEXT_TO_NOTHING = 1e-6


def learn_bayes(design: Design) -> Learned:
    odds = fit_log_odds(design.codes, design.tied_shapes, design.is_good, np.ones(len(design.cost))).plane
    gain = _log_expected(design, design.gain, design.is_good)
    loss = _log_expected(design, design.loss, ~design.is_good)
    plane = Hyperplane(odds.weights + gain.weights - loss.weights, odds.offset + gain.offset - loss.offset)
    return Learned(plane, (gain, loss))


def _log_expected(design: Design, amount: Floats | None, is_own: Flags) -> Hyperplane:
    """The log of the expected gain or loss: from every row where it is known, or else from its own class's costs.

    Amounts above zero give the shape. Those below lower the level, so that the mean is right.
    """
    rows = is_own if amount is None else ~np.isnan(amount)
    amount = (design.cost if amount is None else amount)[rows]
    if amount.sum() <= 0:
        level = NEXT_TO_NOTHING * (np.abs(design.cost).mean() or 1.0)
        return Hyperplane(np.zeros(design.codes.starts[-1]), float(np.log(level)))
    positive = np.maximum(amount, 0)
    plane = fit_log_mean(design.codes[rows], design.tied_shapes, positive).plane
    return Hyperplane(plane.weights, plane.offset + float(np.log(amount.sum() / positive.sum())))
