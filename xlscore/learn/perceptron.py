"""The cost perceptron of Geibel and Wysotzki, section 3."""

import math
from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.inputs import Hyperplane, Inputs
from xlscore.learn.packed import Packed, constant_rule, examples, has_both_classes, hyperplane, loops

_LARGEST_COST = 4
"""In mean costs. A dearer row is shown several times an epoch, each time with its share of the cost."""

_BLOCKS = 2048
"""The most pieces in which the rows, shuffled once, are reordered for each epoch."""


def perceptron(
    inputs: Inputs | Packed,
    is_good: Flags,
    cost: Floats,
    *,
    epochs: int = 20,
    seed: int = 0,
    margin: float = 1.0,
    step: float = 1.0,
    ridge: float = 0.0,
    start: Hyperplane | None = None,
) -> Hyperplane:
    """The averaged weights of rule (7), which minimises Σ cost · max(0, margin − y (w·x + b)) / Σ cost.

    Steps fall as t^(−5/8), so that they tend to 0, their sum diverges and that of their squares converges. The
    time t counts the cost of the rows that moved the weights, which keeps steps long on nearly separable classes.

    `step` multiplies the usual steps. `ridge` adds ridge · |w|² / (2 margin) to the criterion, so that the
    margin only ever scales the result.
    """
    return perceptron_path(
        inputs, is_good, cost, epochs=[epochs], seed=seed, margin=margin, step=step, ridge=ridge, start=start
    )[0]


def perceptron_path(
    inputs: Inputs | Packed,
    is_good: Flags,
    cost: Floats,
    *,
    epochs: Sequence[int],
    seed: int = 0,
    margin: float = 1.0,
    step: float = 1.0,
    ridge: float = 0.0,
    start: Hyperplane | None = None,
) -> list[Hyperplane]:
    """What `perceptron` returns for each number of `epochs`, from a single run."""
    if not (min(epochs) >= 1 and margin > 0 and step > 0 and ridge >= 0):
        raise ValueError("epochs, margin and step must be above 0, and ridge must not be negative")
    packed, signed = examples(inputs, is_good, cost)
    if not has_both_classes(signed):
        return [constant_rule(packed.size, signed, margin) for _ in epochs]
    weights = np.zeros(packed.size + 1)
    if start:
        weights[:-1], weights[-1] = start.weights / margin, start.offset / margin

    packed, signed = _shuffled(packed, signed, seed)
    arrays, square = packed.stepping()
    size = -(-len(signed) // _BLOCKS)
    blocks = np.arange(-(-len(signed) // size))
    first_step = step / (square * math.sqrt(size))
    mean, clocks, state = np.zeros_like(weights), np.zeros(3), np.array([seed], np.uint64)
    found, done = {}, 0
    for count in sorted(set(epochs)):
        settings = signed, int(count - done), first_step, float(ridge), blocks, size
        loops().perceptron_epochs(*arrays, *settings, state, weights, mean, clocks)
        found[count], done = hyperplane(margin * mean), count
    return [found[count] for count in epochs]


def _shuffled(packed: Packed, signed: Floats, seed: int) -> tuple[Packed, Floats]:
    """An epoch's rows, with costs whose mean is 1 and none of which throws the weights far."""
    cost = np.abs(signed)
    copies = 1 + (cost / (_LARGEST_COST * cost.mean())).astype(np.int64)
    # Unlike a Generator, a RandomState draws the same in every release of numpy.
    order = np.random.RandomState(seed).permutation(np.repeat(np.arange(len(cost)), copies))
    return packed[order], (signed / cost.sum() * len(order) / copies)[order]
