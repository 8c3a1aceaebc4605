"""Cost, approval rate and bad rate as the cut-off moves."""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.sample.rows import Rows

_STEPS = 30


@dataclass(frozen=True, eq=False)
class Curve:
    mean_cost: Floats
    approval_rate: Floats
    bad_rate: Floats
    """Among the accepted; NaN where there are none."""


def cutoff_grid(score: Floats, cutoff: float) -> Floats:
    """Round steps through the card's cut-off, from accepting everyone to rejecting everyone."""
    step = round_step(float(np.ptp(score)) / _STEPS)
    first, last = math.ceil((score.min() - cutoff) / step) - 1, math.ceil((score.max() - cutoff) / step)
    # An edited cut-off may lie far from every score.
    return np.union1d(cutoff + step * np.arange(first, last + 1.0), [cutoff])


def round_step(rough: float) -> int:
    """The least of 1, 2, 5, 10, 20, … that is no smaller."""
    unit = 10 ** int(math.log10(max(rough, 1)))
    return next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)


def curve(rows: Rows, score: Floats, cutoffs: Floats) -> Curve:
    first_rejecting = np.searchsorted(cutoffs, score, side="left")

    def accepted(values: Floats) -> Floats:
        return np.bincount(first_rejecting, values, len(cutoffs) + 1)[::-1].cumsum()[::-1][1:]

    approved, profit = accepted(rows.weight), accepted(np.where(rows.is_good, rows.stake, -rows.stake))
    return Curve(
        (rows.total(rows.cost * rows.is_good) - profit) / rows.accounts,
        approved / rows.accounts,
        accepted(rows.weight * ~rows.is_good) / np.where(approved > 0, approved, np.nan),
    )
