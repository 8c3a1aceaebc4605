"""What is known beforehand of how a characteristic's points run from bin to bin."""

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.bins import Characteristic

TREND, WALK = 0, 1
"""The places of two kinds of shape in what `shapes_of` returns."""


def shapes_of(characteristic: Characteristic, counts: Floats) -> Floats:
    """The covariances among its bins of smooth trends, of a random walk, and of unrelated points.

    The first two run along the ranges; the third is for every other bin. Each has a mean of zero over the rows.
    """
    size = len(counts)
    ranges = len(characteristic.edges) + (characteristic.kind == "number")
    share = (counts + 1e-6) / (counts + 1e-6).sum()
    bases = [np.zeros((size, 0)), np.zeros((size, 0)), np.eye(size)[:, ranges:]]
    if ranges > 1:
        within = share[:ranges] / share[:ranges].sum()
        position = (within.cumsum() - within / 2 + (np.arange(ranges) + 0.5) / ranges) / 2
        walk = np.tri(ranges, ranges - 1, -1) * np.sqrt(6 * np.diff(position))
        along = _trends(position, np.array(characteristic.edges), within), walk
        bases[:2] = [np.eye(size, ranges) @ (basis - within @ basis) for basis in along]
    centred = [basis - share @ basis for basis in bases]
    return np.array([basis @ basis.T for basis in centred])


def _trends(position: Floats, edges: Floats, share: Floats) -> Floats:
    """A straight line in rank, a straight line in value, and a bow."""
    rank = position - share @ position
    rank /= np.sqrt(share @ rank**2 + 0.01)
    if len(edges) == 1:
        return rank[:, None]
    edges = edges / np.abs(edges).max()
    bounds = np.concatenate([[2 * edges[0] - edges[1]], edges, [2 * edges[-1] - edges[-2]]])
    value = (bounds[:-1] + bounds[1:]) / 2
    value -= share @ value
    value = np.clip(value / (np.sqrt(share @ value**2) or 1.0), -4, 4)
    return np.column_stack([0.7 * rank, 0.7 * value, 0.5 * rank**2])
