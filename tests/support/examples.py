"""Synthetic inputs for the learners, and the criteria that they minimise."""

from dataclasses import replace

import numpy as np

from xlscore.learn.inputs import Codes

PAPER_SIZES = (3,) * 12 + (4,) * 2
"""14 characteristics with 44 bins."""


def coded(rows, sizes=PAPER_SIZES, *, noise=1.0, bad_share=0.3, seed=0):
    """Codes, outcomes and costs. Without noise, the classes are separable."""
    random = np.random.default_rng(seed)
    starts = np.append(0, np.cumsum(sizes))
    bins = (random.integers(0, sizes, (rows, len(sizes))) + starts[:-1]).astype(np.uint16)
    merit = random.normal(size=starts[-1])[bins].sum(axis=1)
    merit += noise * merit.std() * random.normal(size=rows)
    return Codes(bins, starts), merit > np.quantile(merit, bad_share), random.lognormal(size=rows)


def gaussian(rows, columns=5, *, noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(rows, columns))
    merit = inputs.sum(axis=1) / columns**0.5 + noise * random.normal(size=rows)
    return inputs, merit > -0.3, random.lognormal(size=rows)


def cumulative(codes):
    """The same codes in a basis with a column for each "at least this bin"."""
    return replace(codes, basis=tuple(np.tri(size)[:, 1:] - 0.5 for size in np.diff(codes.starts)))


def as_matrix(inputs):
    if not isinstance(inputs, Codes):
        return inputs
    basis = inputs.basis or [np.eye(size) for size in np.diff(inputs.starts)]
    return np.hstack([vectors[inputs.bins[:, j] - inputs.starts[j]] for j, vectors in enumerate(basis)])


def hinge(margins, is_good, cost, margin=1.0):
    return cost @ np.maximum(0, margin - np.where(is_good, margins, -margins))


def wrong_cost(plane, inputs, is_good, cost):
    return cost[(plane.margins(inputs) > 0) != is_good].sum()
