"""Cost, approval rate and bad rate as the cut-off moves."""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.sample.sample import Sample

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


def curve(sample: Sample, score: Floats, cutoffs: Floats) -> Curve:
    first_rejecting = np.searchsorted(cutoffs, score, side="left")

    def rejected(weights: Floats) -> Floats:
        return np.bincount(first_rejecting, weights, len(cutoffs) + 1).cumsum()[:-1]

    is_good = sample.is_good.astype(np.float64)
    loss, is_bad = sample.cost * (1 - is_good), 1 - is_good
    accepted = len(sample) - rejected(np.ones(len(sample)))
    return Curve(
        (rejected(sample.cost * is_good) + loss.sum() - rejected(loss)) / len(sample),
        accepted / len(sample),
        (is_bad.sum() - rejected(is_bad)) / np.where(accepted > 0, accepted, np.nan),
    )
