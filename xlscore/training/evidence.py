"""How much each weighted row tells of the odds."""

import math

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.additive import effective
from xlscore.sample.rows import Rows


def evidence_weights(rows: Rows) -> Floats:
    """The weights, scaled within each class to its effective number of rows.

    Sampling a class at another rate shifts all log-odds alike, so a fit on these has the portfolio's slopes with
    the certainty of the rows really seen. `prior_shift` gives the shift back.
    """
    weight = np.ones(len(rows))
    for own in (rows.is_good, ~rows.is_good) if rows.is_weighted else ():
        if own.any():
            weight[own] = effective(rows.weight[own])
    return weight


def prior_shift(rows: Rows) -> float:
    """The portfolio's log-odds of being good, less those by `evidence_weights`."""
    if not rows.is_weighted:
        return 0.0
    totals = [np.bincount(rows.is_good, weight, 2) for weight in (rows.weight, evidence_weights(rows))]
    bad, good = totals[0] / np.maximum(totals[1], 1e-300)
    return math.log(good / bad) if good and bad else 0.0
