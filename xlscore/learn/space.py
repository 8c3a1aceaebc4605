"""Linear algebra on rows, in coordinates that keep a learner well conditioned."""

from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.packed import Packed, hyperplane, loops, pack

_WIDE = 300
"""Columns above which it pays to work in the span of fewer rows."""


@dataclass(frozen=True, eq=False)
class Space:
    """Rows extended by a 1, as coordinates of about unit size. Weights here end with the offset."""

    packed: Packed
    """Centred and scaled."""
    lift: Floats | None
    """Takes weights here to one for each packed column, where the two differ."""
    penalty: Floats
    """The squared norm that the SVM minimises is Σ penalty · weight²."""
    centre: Floats
    scale: Floats
    axes: Floats | None = None
    """The directions of the packed columns, for a table with more columns than rows."""

    def __getitem__(self, rows: Ints) -> "Space":
        return replace(self, packed=self.packed[rows])

    def margins(self, weights: Floats) -> Floats:
        weights = weights if self.lift is None else self.lift @ weights
        if self.packed.is_dense:
            return self.packed.values @ weights[:-1] + weights[-1]
        found = np.empty(len(self.packed))
        loops().margins(self.packed.columns, self.packed.values, weights, found)
        return found

    def sum_rows(self, rows: Ints, amounts: Floats) -> Floats:
        """Σ amount · x."""
        total = np.zeros(self.packed.size + 1)
        loops().sum_rows(self.packed.columns, self.packed.values, rows, amounts, total)
        total[-1] = amounts.sum()
        return total if self.lift is None else total @ self.lift

    def sum_products(self, rows: Ints, amounts: Floats) -> Floats:
        """Σ amount · x xᵀ, for positive amounts."""
        total = np.zeros((self.packed.size + 1,) * 2)
        if self.packed.is_dense:
            for first in range(0, len(rows), 2048):
                part = self._extended(rows[first : first + 2048])
                part *= np.sqrt(amounts[first : first + 2048, None])
                total += part.T @ part
        else:
            loops().sum_products(self.packed.columns, self.packed.values, rows, amounts, total)
            total = total + total.T
        return total if self.lift is None else self.lift.T @ total @ self.lift

    def matrix(self, rows: Ints) -> Floats:
        return self._extended(rows) if self.lift is None else self._extended(rows) @ self.lift

    def hyperplane(self, weights: Floats) -> Hyperplane:
        """In the caller's units."""
        plane = hyperplane(weights if self.lift is None else self.lift @ weights)
        weights = plane.weights / self.scale
        offset = float(plane.offset - weights @ self.centre)
        return Hyperplane(weights if self.axes is None else self.axes @ weights, offset)

    def _extended(self, rows: Ints) -> Floats:
        return np.column_stack([self.packed[rows].matrix(), np.ones(len(rows))])


def space_of(packed: Packed) -> Space:
    """The SVM's space: that of the basis, or of the rows' span where that is the smaller, or of the columns."""
    if packed.basis:
        lift = np.zeros((packed.size + 1, sum(vectors.shape[1] for vectors in packed.basis) + 1))
        row = column = 0
        for block in (*packed.basis, np.ones((1, 1))):
            lift[row : row + block.shape[0], column : column + block.shape[1]] = block
            row, column = row + block.shape[0], column + block.shape[1]
        lengths = _usable(np.abs(lift).max(axis=0))
        return replace(standardised(packed), lift=lift / lengths, penalty=np.append(lengths[:-1] ** -2.0, 0))
    if packed.size > max(len(packed), _WIDE):
        matrix = packed.matrix()
        _, lengths, axes = np.linalg.svd(matrix, full_matrices=False)
        # Standardising would turn an axis of rounding noise into a column that tells equal rows apart.
        axes = axes[lengths >= 1e-12 * lengths[0]].T
        return replace(standardised(pack(matrix @ axes)), axes=axes)
    return standardised(packed)


def standardised(packed: Packed) -> Space:
    """Dense columns get mean 0 and variance 1. Sparse ones keep their zeros, and the rest gets mean square 1."""
    centre, scale = np.zeros(packed.size), np.ones(packed.size)
    if packed.is_dense:
        values = packed.values - packed.values[0]  # This leaves a constant column exactly 0.
        mean = values.mean(axis=0)
        values -= mean
        centre = packed.values[0] + mean
        scale = _usable(np.sqrt(np.square(values).mean(axis=0)))
        values /= scale
        packed = replace(packed, values=values)
    elif packed.values.size:
        columns, values = packed.columns.ravel(), packed.values.ravel()
        counts = np.bincount(columns[values != 0], minlength=packed.size)
        scale = _usable(np.sqrt(np.bincount(columns, values**2, packed.size) / np.maximum(counts, 1)))
        packed = replace(packed, values=packed.values / scale[packed.columns])
    return Space(packed, None, np.append(scale**-2.0, 0), centre, scale)


def _usable(scale: Floats) -> Floats:
    return np.where(scale > 1e-100, scale, 1.0)
