"""Resampling, which gives costs to a learner that knows none (Geibel and Wysotzki, section 6)."""

import math

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError

MOST_DRAWS = 10_000_000


def resample(cost: Floats, factor: float, seed: int) -> Ints:
    """The indices of ⌈rows × factor⌉ independent draws, each of a row in proportion to the size of its cost.

    A drawn row with a negative cost is to be learned as one of the other class: see `without_negative_costs`.
    """
    size = np.abs(cost)
    if not size.any():
        raise InputError("every cost is zero, so there is nothing to draw. Give some rows a cost.")
    # Rounded first, since 100 × 1.1 is a hair above 110 in binary.
    draws = max(1, math.ceil(round(len(cost) * factor, 6)))
    if draws > MOST_DRAWS:
        raise InputError(
            f"resampling would draw {draws:,} rows, over the limit of {MOST_DRAWS:,}. "
            "Lower the option resample."
        )
    size = size / size.max()
    return np.random.default_rng(seed).choice(len(cost), size=draws, p=size / size.sum())
