"""The Gini coefficient of unweighted rows, for judging a column before anything is learned."""

import numpy as np

from xlscore.arrays import Flags, Floats


def gini(score: Floats, is_good: Flags) -> float:
    """2 × AUC − 1, where the AUC is Mann and Whitney's: the share of the pairs of a good and a bad loan in which the
    good one has the higher score. A tie counts half.
    """
    good, bad = np.sort(score[is_good]), np.sort(score[~is_good])
    twice_beaten = np.searchsorted(bad, good, "left") + np.searchsorted(bad, good, "right")
    return float(twice_beaten.mean() / len(bad) - 1)
