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
    rough = max(float(np.ptp(score)) / _STEPS, 1.0)
    step = next(
        m * 10 ** int(math.log10(rough)) for m in (1, 2, 5, 10) if m * 10 ** int(math.log10(rough)) >= rough
    )
    first, last = math.ceil((score.min() - cutoff) / step) - 1, math.ceil((score.max() - cutoff) / step)
    if not first <= 0 <= last:  # An edited cut-off may lie far from every score.
        return np.union1d(cutoff + step * np.arange(first, last + 1.0), [cutoff])
    return cutoff + step * np.arange(first, last + 1.0)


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
