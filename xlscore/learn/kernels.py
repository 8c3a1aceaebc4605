"""The per-example loops, which numba turns into machine code.

`columns`, `values`, `gram` and `starts` are the arrays of a `Packed`. `weights` ends with the offset, and
`signed` holds each row's cost, negated for a bad customer. Sums are taken in a fixed order and random numbers
come from integer arithmetic, so a seed gives the same bits on every processor.
"""

from collections.abc import Callable
from typing import TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Floats, Ints

State = NDArray[np.uint64]
Loop = TypeVar("Loop")

# No loop allocates, and without _nrt=False counting references to the arrays doubles their time.
_SETTINGS = {"error_model": "numpy", "_nrt": False}
_inlined: Callable[[Loop], Loop] = numba.njit(forceinline=True, **_SETTINGS)


def _compiled(loop: Loop) -> Loop:
    """The machine code is kept for the next run, unless numba finds no folder that it may write to."""
    try:
        return numba.njit(cache=True, nogil=True, **_SETTINGS)(loop)
    except RuntimeError:
        return numba.njit(nogil=True, **_SETTINGS)(loop)


@_inlined
def _margin(columns: Ints, values: Floats, row: int, weights: Floats) -> float:
    total = 0.0
    if values.shape[1] == 0:
        for four in range(columns.shape[1] >> 2):  # Sums of four need not wait for one another.
            j = 4 * four
            pair = weights[columns[row, j]] + weights[columns[row, j + 1]]
            total += pair + (weights[columns[row, j + 2]] + weights[columns[row, j + 3]])
        for j in range(columns.shape[1] & ~3, columns.shape[1]):
            total += weights[columns[row, j]]
    elif columns.shape[1] == 0:
        for j in range(values.shape[1]):
            total += weights[j] * values[row, j]
    else:
        for j in range(columns.shape[1]):
            total += weights[columns[row, j]] * values[row, j]
    return total + weights[len(weights) - 1]


@_inlined
def _add(columns: Ints, values: Floats, row: int, amount: float, weights: Floats) -> None:
    if values.shape[1] == 0:
        for j in range(columns.shape[1]):
            weights[columns[row, j]] += amount
    elif columns.shape[1] == 0:
        for j in range(values.shape[1]):
            weights[j] += amount * values[row, j]
    else:
        for j in range(columns.shape[1]):
            weights[columns[row, j]] += amount * values[row, j]


@_inlined
def _step(
    columns: Ints, values: Floats, gram: Floats, starts: Ints, row: int, amount: float, weights: Floats
) -> None:
    """Add a multiple of a row. In a basis, that moves each bin by its inner product with the row's bin."""
    if len(gram) == 0:
        _add(columns, values, row, amount, weights)
        return
    for j in range(columns.shape[1]):
        code, first = columns[row, j], starts[j]
        for k in range(starts[j + 1] - first):
            weights[first + k] += amount * gram[code, k]


@_inlined
def _draw(state: State, count: int) -> int:
    """A number below `count`, from the high bits of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(((state[0] >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))  # type: ignore[return-value]


@_inlined
def _copy(source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@_compiled
def perceptron_epochs(
    columns: Ints, values: Floats, gram: Floats, starts: Ints, unit: float, signed: Floats, epochs: int,
    first_step: float, ridge: float, blocks: Ints, size: int, state: State, weights: Floats, mean: Floats,
    clocks: Floats,
) -> None:  # fmt: skip
    """Rule (7) with margin 1, on costs whose mean is 1. Rows come in shuffled `blocks` of `size`.

    Every 16 blocks the ridge is applied and the weights join their `mean`, in which later ones count for more.
    `clocks` holds the rows seen, the cost of those that moved the weights, and how far the step has slowed.
    """
    rows, last = len(signed), len(weights) - 1
    for _ in range(epochs):
        step, waiting, moved = first_step / (1 + clocks[2]), 0, 0.0
        for done in range(len(blocks)):
            other = done + _draw(state, len(blocks) - done)
            blocks[done], blocks[other] = blocks[other], blocks[done]
            first = blocks[done] * size
            stop = min(first + size, rows)
            for row in range(np.uint64(first), np.uint64(stop)):  # Unsigned, so never counted from the end.
                cost = signed[row]
                if cost * _margin(columns, values, row, weights) <= abs(cost):
                    _step(columns, values, gram, starts, row, step * cost, weights)
                    weights[last] += step * cost * unit
                    moved += abs(cost)
            waiting += stop - first
            if done % 16 == 15 or done == len(blocks) - 1:
                shrink = 1 / (1 + step * ridge * waiting)
                for j in range(last):
                    weights[j] *= shrink
                share = 1 - (clocks[0] / (clocks[0] + waiting)) ** 2
                for j in range(last + 1):
                    mean[j] += share * (weights[j] - mean[j])
                clocks[0] += waiting
                waiting = 0
        if moved == 0 and ridge == 0:  # Both margins lie in the gap between the classes.
            _copy(weights, mean)
            return
        # The 5/8 power of the time, by its differential equation: a library's powers round differently.
        clocks[2] += (1 + clocks[2]) * 0.625 * moved / (rows / 2 + clocks[1] + moved / 4)
        clocks[1] += moved


@_compiled
def pocket_search(
    columns: Ints, values: Floats, gram: Floats, starts: Ints, unit: float, signed: Floats, urn: Ints,
    iterations: int, interval: int, state: State, weights: Floats, candidate: Floats, pocket: Floats,
    best: float, tie: float,
) -> None:  # fmt: skip
    """Perceptron steps on rows drawn from `urn`. `pocket` starts with the training cost `best`.

    The ratchet reads every row. So it tries only the longest run of each `interval` iterations, and a run that
    has grown as long as the table, which one of the rows that it gets wrong then ends. A row within
    `tie` of the hyperplane is wrong, since rounding could put it on either side.
    """
    run = longest = to_beat = due = row = 0
    for iteration in range(iterations):
        must_try = run > len(signed) + to_beat or iteration == iterations - 1
        if not must_try:
            row = urn[_draw(state, len(urn))]
            if signed[row] * _margin(columns, values, row, weights) > tie * abs(signed[row]):
                run += 1
                continue
        if run > max(longest, to_beat):
            longest = run
            _copy(weights, candidate)
        if longest and (must_try or iteration >= due):
            cost, wrong = 0.0, 0
            for i in range(len(signed)):
                if signed[i] * _margin(columns, values, i, candidate) <= tie * abs(signed[i]):
                    cost += abs(signed[i])
                    wrong += 1
                    if must_try and _draw(state, wrong) == 0:
                        row = i
            if cost < best:
                best, to_beat = cost, to_beat + 1
                _copy(candidate, pocket)
            if wrong == 0:
                return
            longest, due = 0, iteration + interval
        sign = 1.0 if signed[row] > 0 else -1.0
        _step(columns, values, gram, starts, row, sign, weights)
        weights[len(weights) - 1] += sign * unit
        run = 0


@_compiled
def margins(columns: Ints, values: Floats, weights: Floats, found: Floats) -> None:
    for row in range(len(found)):
        found[row] = _margin(columns, values, row, weights)


@_compiled
def sum_rows(columns: Ints, values: Floats, rows: Ints, amounts: Floats, total: Floats) -> None:
    """Add Σ amount · x over `rows`."""
    for i in range(len(rows)):
        _add(columns, values, rows[i], amounts[i], total)


@_compiled
def sum_products(columns: Ints, values: Floats, rows: Ints, amounts: Floats, half: Floats) -> None:
    """Add to `half` what makes ``half + half.T`` Σ amount · x xᵀ over sparse `rows`, with x extended by a 1."""
    has_values, last = values.shape[1] > 0, len(half) - 1
    for i in range(len(rows)):
        row = rows[i]
        half[last, last] += amounts[i] / 2
        for j in range(columns.shape[1]):
            column, value = columns[row, j], values[row, j] if has_values else 1.0
            amount = amounts[i] * value
            half[column, last] += amount
            half[column, column] += amount * value / 2
            for k in range(j):
                half[column, columns[row, k]] += amount * values[row, k] if has_values else amount
