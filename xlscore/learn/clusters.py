"""Minimum-variance clustering: the partition with the least sum of squared distances to its centres."""

import numpy as np

from xlscore.arrays import Floats, Ints

STARTS = 4
MOST_PASSES = 30
MOST_ROWS = 5_000
"""The centres are found on at most this many rows; every row then joins the nearest."""


def find_clusters(points: Floats, count: int, seed: int) -> Ints:
    """Each row's cluster, numbered from the largest. There are fewer if there are fewer distinct rows."""
    if count == 1:
        return np.zeros(len(points), dtype=np.intp)
    random = np.random.default_rng(seed)
    some = points[random.choice(len(points), MOST_ROWS, replace=False)] if len(points) > MOST_ROWS else points
    trials = [_settled(some, _spread_out(some, count, random)) for _ in range(STARTS)]
    centres, _ = min(trials, key=lambda trial: trial[1])
    members = _excess(points, centres).argmin(axis=1)
    rank = np.argsort(np.argsort(-np.bincount(members), kind="stable"))
    return rank[members]


def _excess(points: Floats, centres: Floats) -> Floats:
    """Rows × centres: the squared distance, less the row's own squared length."""
    return (centres**2).sum(axis=1) - points @ (2 * centres.T)


def _spread_out(points: Floats, count: int, random: np.random.Generator) -> Floats:
    """Starting centres, each drawn in proportion to its squared distance from those before (k-means++)."""
    chosen = [int(random.integers(len(points)))]
    distance = np.full(len(points), np.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        if not distance.any():
            break
        chosen.append(int(random.choice(len(points), p=distance / distance.sum())))
    return points[chosen]


def _settled(points: Floats, centres: Floats) -> tuple[Floats, float]:
    """Lloyd's passes until no row moves. Returns the centres and the sum of squares, up to a constant."""
    members = np.full(len(points), -1)
    for _ in range(MOST_PASSES):
        nearest = _excess(points, centres).argmin(axis=1)
        if np.array_equal(nearest, members):
            break
        members = nearest
        belongs = (np.flatnonzero(np.bincount(members))[:, None] == members).astype(np.float64)
        centres = belongs @ points / belongs.sum(axis=1, keepdims=True)
    return centres, float(_excess(points, centres).min(axis=1).sum())
