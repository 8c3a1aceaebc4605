"""Least squares with no coefficient below zero."""

import numpy as np

from xlscore.arrays import Flags, Floats

_TRIES = 3


def nonnegative_minimum(square: Floats, linear: Floats, guess: Flags | None = None) -> Floats:
    """The x ≥ 0 that minimises ½ xᵀ·square·x − linear·x, for a positive definite matrix.

    This is Júdice and Pires' block principal pivoting. ``guess`` says which coefficients are likely to be above 0.
    """
    is_free = np.ones(len(linear), dtype=bool) if guess is None else guess.copy()
    fewest, tries, found = len(linear) + 1, _TRIES, np.zeros(len(linear))
    for _ in range(10 * len(linear)):
        found = np.zeros(len(linear))
        found[is_free] = np.linalg.solve(square[np.ix_(is_free, is_free)], linear[is_free])
        wrong = np.flatnonzero(np.where(is_free, found < 0, linear - square @ found > 1e-9))
        if not len(wrong):
            break
        fewest, tries = (len(wrong), _TRIES) if len(wrong) < fewest else (fewest, tries - 1)
        is_free[wrong if tries >= 0 else wrong[-1]] ^= True
    return np.maximum(found, 0)
