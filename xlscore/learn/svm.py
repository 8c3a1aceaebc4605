"""The linear support vector machine, with a cost for each row."""

import math
from contextlib import nullcontext

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InseparableError
from xlscore.learn.inputs import Hyperplane, Inputs
from xlscore.learn.packed import Packed, constant_rule, examples, has_both_classes
from xlscore.learn.programme import solve_programme
from xlscore.learn.smoothed import share, smoothed_slacks
from xlscore.learn.space import Space, space_of
from xlscore.learn.threads import one_blas_thread

_MANY_COLUMNS = 1000
"""From here on, BLAS gains from its threads."""

_TOLERANCE = 1e-8
"""The share of the objective that the rows outside the programme may leave unexplained."""


def svm(inputs: Inputs | Packed, is_good: Flags, cost: Floats, *, c: float = 1.0) -> Hyperplane:
    """Minimise ½ |w|² + c Σ cost · max(0, 1 − y (w·x + b)), whose dual has 0 ≤ α ≤ c · cost.

    An infinite `c` is the hard margin, for which the size of a cost does not matter. It raises
    `InseparableError` where no hyperplane separates the classes.
    """
    if not c > 0:
        raise ValueError("C must be above 0")
    packed, signed = examples(inputs, is_good, cost)
    if not has_both_classes(signed):
        return constant_rule(packed.size, signed)
    packed, signed = _merged(packed, signed)
    with one_blas_thread() if packed.size < _MANY_COLUMNS else nullcontext():
        space = space_of(packed)
        if math.isinf(c):
            return space.hyperplane(_hard_margin(space, np.sign(signed)))
        return space.hyperplane(_soft_margin(space, signed, c))


def _soft_margin(space: Space, signed: Floats, c: float) -> Floats:
    mean = float(np.abs(signed).mean())
    strength = min(
        max(float(c) * mean, 1e-80), 1e80
    )  # Far past where C makes any difference, short of overflow.
    signed, penalty = signed / mean, space.penalty / strength
    weights = _centred(space, signed, _minimise(space, signed, penalty))
    # Where a constant rule is the optimum, the weights found are rounding noise.
    found = penalty @ weights**2 / 2 + np.maximum(np.abs(signed) - signed * space.margins(weights), 0).sum()
    if np.abs(signed).sum() - abs(signed.sum()) <= found:
        return np.append(np.zeros(len(weights) - 1), math.copysign(1, signed.sum()))
    return weights


def _merged(packed: Packed, signed: Floats) -> tuple[Packed, Floats]:
    """Equal rows of one class become one row with the sum of their costs."""
    key = (signed > 0).astype(np.uint64)
    for cells in packed.columns, packed.values.view(np.uint32):
        mixer = np.random.RandomState(0).randint(2**63, size=cells.shape[1], dtype=np.uint64) | np.uint64(1)
        key += np.einsum("ij,j->i", cells, mixer)
    in_order = np.sort(key)
    if np.count_nonzero(in_order[1:] == in_order[:-1]) < len(key) / 20:
        return packed, signed
    order = np.argsort(key, kind="stable")
    packed, signed = packed[order], signed[order]
    differs = (signed[1:] > 0) != (signed[:-1] > 0)
    for part in packed.columns, packed.values:
        differs |= (part[1:] != part[:-1]).any(axis=1)
    firsts = np.flatnonzero(np.append(True, differs))
    return packed[firsts], np.add.reduceat(signed, firsts)


def _minimise(space: Space, signed: Floats, penalty: Floats, enough: float = 0.0) -> Floats:
    """The optimal weights, from programmes on the rows near the margin.

    Each class's other rows enter as one row: their mean, weighted by their multipliers. That can only lower the
    objective, so once the true objective is no higher than the programme's, the weights are optimal for all rows.
    """
    sign, upper = np.sign(signed), np.abs(signed)
    few = 100 + 4 * len(penalty)
    is_free, shares = np.ones(len(signed), np.bool_), np.zeros(len(signed))
    if len(signed) > 2 * few:
        slack, width = smoothed_slacks(space, signed, penalty, few)
        shares = share(slack, width)
        is_free[:] = False
        is_free[_largest(-np.abs(slack), few)] = True
    while True:
        free = np.flatnonzero(is_free)
        fixed = np.where(is_free, 0.0, upper * shares)
        groups = [rows for side in (1, -1) if len(rows := np.flatnonzero(fixed * sign * side > 0))]
        means = [space.sum_rows(rows, fixed[rows] * sign[rows]) / fixed[rows].sum() for rows in groups]
        bounds = np.append(upper[free], [fixed[rows].sum() for rows in groups])
        weights = solve_programme(
            np.vstack([space.matrix(free) * sign[free, None], *means]), bounds, penalty, enough
        )

        slack = 1 - sign * space.margins(weights)
        loss = upper * np.maximum(slack, 0)
        missed = np.where(is_free, 0.0, loss - fixed * slack)
        unexplained = loss[~is_free].sum() - sum(max(float(fixed[rows] @ slack[rows]), 0) for rows in groups)
        objective = loss.sum() + penalty @ weights**2 / 2
        if unexplained <= max(enough, _TOLERANCE * objective) or missed.max() <= 0:
            return weights
        worst = _largest(missed, len(free))
        is_free[worst[missed[worst] > 0]] = True


def _largest(values: Floats, count: int) -> Ints:
    return np.argpartition(values, -count)[-count:]


def _hard_margin(space: Space, sign: Floats) -> Floats:
    """Without a penalty, the least total slack is 0 for separable classes and at least 2 for others.

    Separating weights then bound the optimum's Σ α = |w|², and a soft margin with that C is the hard one.
    """
    weights = _minimise(space, sign, np.full(len(space.penalty), 1e-18), enough=0.01)
    nearest = (sign * space.margins(weights)).min()
    if nearest <= 0:
        raise InseparableError(
            "the good and bad customers are not linearly separable, so there is no hard margin. "
            "Give the option svm_c a finite number, or leave it out."
        )
    weights = _minimise(space, sign, space.penalty / (space.penalty @ (weights / nearest) ** 2))
    return weights / (sign * space.margins(weights)).min()


def _centred(space: Space, signed: Floats, weights: Floats) -> Floats:
    """With no row on the margin a range of offsets is optimal. Take its middle, as libsvm does."""
    to_margin = np.sign(signed) - space.margins(weights)
    if np.abs(to_margin).min() < 1e-6:
        return weights
    order = np.argsort(to_margin)
    slopes = np.cumsum(np.abs(signed[order])) / signed[signed > 0].sum()
    ends = np.minimum(np.searchsorted(slopes, [1 - 1e-12, 1 + 1e-12]), len(order) - 1)
    return np.append(weights[:-1], weights[-1] + to_margin[order[ends]].mean())
