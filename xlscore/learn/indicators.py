"""Products with X, the rows × bins matrix of zeros and ones, which is never written out.

The block of Xᵀ·diag(w)·X for two characteristics is their weighted cross-table, and takes one pass over the rows.
To need fewer passes, characteristics with few bins are bundled: a row's bins in a bundle make one code, its *cell*. The
cross-table of two bundles holds those of all their members.
"""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.learn.inputs import Codes, Hyperplane

_FEWEST_CELLS, _MOST_CELLS = 40, 256
"""Between these a bundle may have nearly √rows cells, so that a cross-table is smaller than the rows that fill it."""
_CODES_AT_ONCE = 60_000
"""A short table's bundles are crossed several at a time, since there the call takes longer than the counting."""


@dataclass(frozen=True, eq=False)
class _Bundle:
    cells: Ints
    """Each row's."""
    bins: Ints
    """Its members' bins, as they are numbered through all characteristics."""
    members: Floats
    """Cells × those bins, with a 1 for each bin that is part of a cell."""


class Indicators:
    """X, for the rows of some `Codes`."""

    def __init__(self, codes: Codes) -> None:
        self.rows, self.size = len(codes), int(codes.starts[-1])
        most = int(np.clip(0.8 * math.sqrt(self.rows), _FEWEST_CELLS, _MOST_CELLS))
        self.bundles = [
            _bundle(codes, members) for members in _first_fit(np.diff(codes.starts).tolist(), most)
        ]

    def margins(self, plane: Hyperplane) -> Floats:
        """X·weights + offset."""
        margins = np.full(self.rows, plane.offset, dtype=np.float64)
        for bundle in self.bundles:
            if (weights := plane.weights[bundle.bins]).any():
                margins += (bundle.members @ weights)[bundle.cells]
        return margins

    def sums(self, values: Floats) -> Floats:
        """Xᵀ·values."""
        sums = np.empty(self.size)
        for bundle in self.bundles:
            sums[bundle.bins] = np.bincount(bundle.cells, values, len(bundle.members)) @ bundle.members
        return sums

    def gram(self, weight: Floats) -> Floats:
        """Xᵀ·diag(weight)·X."""
        gram = np.zeros((self.size, self.size))
        together = max(1, min(_CODES_AT_ONCE // max(self.rows, 1), len(self.bundles)))
        weights = np.tile(weight, together)
        for k, own in enumerate(self.bundles):
            for first in range(0, k, together):
                others = self.bundles[first : min(first + together, k)]
                bins, block = np.concatenate([x.bins for x in others]), _crossed(others, own, weights)
                gram[np.ix_(bins, own.bins)] = block
        gram += gram.T
        for own in self.bundles:
            mass = np.bincount(own.cells, weight, len(own.members))
            gram[np.ix_(own.bins, own.bins)] = own.members.T * mass @ own.members
        return gram

    def centred_sums(self, slope: Floats, curvature: Floats) -> tuple[Floats, Floats, Floats]:
        """Xᵀ·slope and Xᵀ·diag(curvature)·X with an offset solved out, and each bin's curvature."""
        hessian, total = self.gram(curvature), curvature.sum()
        mass = hessian.diagonal().copy()
        return self.sums(slope) - mass * (slope.sum() / total), hessian - np.outer(mass, mass / total), mass


def _first_fit(sizes: list[int], most_cells: int) -> list[list[int]]:
    """From the largest down, each characteristic joins the first bundle that has room for it."""
    bundles: list[list[int]] = []
    for j in sorted(range(len(sizes)), key=lambda j: -sizes[j]):
        for members in bundles:
            if math.prod(sizes[k] for k in members) * sizes[j] <= most_cells:
                members.append(j)
                break
        else:
            bundles.append([j])
    return bundles


def _bundle(codes: Codes, chosen: list[int]) -> _Bundle:
    """A cell is a number whose digits are the members' bins."""
    firsts, sizes = codes.starts[chosen].tolist(), np.diff(codes.starts)[chosen].tolist()
    cells = np.zeros(len(codes), dtype=np.uint16)
    for j, first, size in zip(chosen, firsts, sizes, strict=True):
        cells = cells * size + (codes.bins[:, j] - first)
    digits = np.unravel_index(np.arange(math.prod(sizes)), sizes)
    members = np.hstack([np.eye(size)[digit] for size, digit in zip(sizes, digits, strict=True)])
    bins = np.concatenate([first + np.arange(size) for first, size in zip(firsts, sizes, strict=True)])
    return _Bundle(cells, bins, members)


def _crossed(others: list[_Bundle], own: _Bundle, weights: Floats) -> Floats:
    """The others' bins × its own. ``weights`` repeats the rows' weights, at least once for each of the others."""
    width = len(own.members)
    starts = np.cumsum([0, *(len(other.members) for other in others)], dtype=np.uint32)
    pairs = (np.array([other.cells for other in others]) + starts[:-1, None]) * width + own.cells
    table = (
        np.bincount(pairs.ravel(), weights[: pairs.size], starts[-1] * width).reshape(-1, width) @ own.members
    )
    return np.vstack(
        [x.members.T @ table[first:last] for x, first, last in zip(others, starts, starts[1:], strict=False)]
    )
