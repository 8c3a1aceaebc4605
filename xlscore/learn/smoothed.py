"""A rough SVM by Newton's method, which tells the quadratic programme which rows lie near the margin.

The hinge's corner is rounded over slacks from −width to width, and the width shrinks in stages (Madsen and
Nielsen's continuation). A row's multiplier is then ``upper * share(slack, width)``.
"""

from contextlib import suppress

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.programme import cholesky
from xlscore.learn.space import Space

_NARROWING = 4
_NARROWEST = 1e-4
_MOST_STEPS = 80


def share(slack: Floats, width: float) -> Floats:
    return np.clip(slack * (0.5 / width) + 0.5, 0, 1)


def smoothed_slacks(space: Space, signed: Floats, penalty: Floats, few: int) -> tuple[Floats, float]:
    """Each row's slack 1 − y (w·x + b), and the width, once the corner holds `few` rows or is narrow."""
    sign, upper = np.sign(signed), np.abs(signed)
    weights, slack, width = np.zeros(len(penalty)), np.ones(len(signed)), 2.0
    rounded = np.arange(len(signed))
    pulls, pull = np.zeros(len(signed)), np.zeros(len(penalty))
    with suppress(ArithmeticError):  # A rougher answer only costs the programme more rounds.
        for _ in range(_MOST_STEPS):
            # Just after a narrowing, `rounded` are still the wider corner's rows, which predicts the new optimum.
            before, pulls = pulls, signed * share(slack, width)
            pulls[rounded] = signed[rounded] * (slack[rounded] * (0.5 / width) + 0.5)
            moved = np.flatnonzero(pulls != before)
            pull += space.sum_rows(moved, pulls[moved] - before[moved])
            curvature = space.sum_products(rounded, upper[rounded] * (0.5 / width)) + np.diag(penalty + 1e-9)
            direction = cholesky(curvature)(pull - penalty * weights)

            rate = sign * space.margins(direction)
            slope, bend = float(penalty * direction @ weights), float(penalty @ direction**2)
            length = _line_search(slack, rate, upper, width, slope, bend)
            weights += length * direction
            slack -= length * rate
            is_rounded = np.abs(slack) < width
            stayed, had = np.count_nonzero(is_rounded[rounded]), len(rounded)
            rounded = np.flatnonzero(is_rounded)
            if had + len(rounded) - 2 * stayed <= 0.05 * len(rounded) and length > 0.5:
                if len(rounded) <= few or width < _NARROWEST:
                    break
                width /= _NARROWING
    return slack, width


def _line_search(
    slack: Floats, rate: Floats, upper: Floats, width: float, slope: float, bend: float
) -> float:
    """The step up to 1 at which the objective stops falling. `slope` and `bend` are the penalty's derivatives."""
    force = upper * rate
    first, last = share(slack, width), share(slack - rate, width)
    if slope + bend <= force @ last:
        return 1.0
    moving = np.flatnonzero(first != last)
    slope -= float(force @ first - force[moving] @ first[moving])
    slack, rate, force = slack[moving], rate[moving], force[moving]
    low, high = 1e-16, 1.0
    while high > 1.1 * low:
        middle = max((low * high) ** 0.5, high / 4)
        if slope + middle * bend <= force @ share(slack - middle * rate, width):
            low = middle
        else:
            high = middle
    return high
