"""One layout for dense, sparse and coded rows, which the compiled loops read."""

import math
from dataclasses import dataclass, field, replace
from importlib import import_module
from types import ModuleType

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError
from xlscore.learn.inputs import Codes, Hyperplane, Inputs, without_negative_costs

MAX_SPARSE_COLUMNS = 2**16


@dataclass(frozen=True, eq=False)
class Packed:
    """Row i has the value ``values[i, j]`` in the column ``columns[i, j]``. Short rows are padded with zeros."""

    columns: Ints
    """uint16. Of width 0 for a dense matrix."""
    values: Floats
    """Of width 0 where all are 1."""
    size: int
    """Columns in all."""
    basis: tuple[Floats, ...] = ()
    starts: Ints = field(default_factory=lambda: np.empty(0, np.uint64))

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, rows: Ints) -> "Packed":
        return replace(self, columns=self.columns.take(rows, axis=0), values=self.values.take(rows, axis=0))

    @property
    def is_dense(self) -> bool:
        return not self.columns.shape[1]

    def matrix(self) -> Floats:
        """Rows × columns, whatever the basis."""
        if self.is_dense:
            return self.values
        cells = self.columns + self.size * np.arange(len(self))[:, None]
        values = self.values.ravel() if self.values.size else np.ones(cells.size)
        return np.bincount(cells.ravel(), values, len(self) * self.size).reshape(len(self), self.size)  # type: ignore[return-value]

    def stepping(self) -> tuple[tuple[Ints, Floats, Floats, Ints, float], float]:
        """The first arguments of a loop that takes steps, and the mean squared length of an extended row.

        Rows are extended by a constant as large as their typical entry, which is the papers' 1 for one-hot or
        standardised rows. With it, the scale of the inputs does not matter.
        """
        width = self.columns.shape[1] or int(self.values.any(axis=0).sum()) or 1
        gram = np.zeros((self.size, max(map(len, self.basis))) if self.basis else (0, 0))
        square = float(width)
        if self.basis:
            for first, vectors in zip(self.starts, self.basis, strict=False):
                block = gram[int(first) : int(first) + len(vectors), : len(vectors)]
                for column in vectors.T:  # A matrix product would round differently from one BLAS to another.
                    block += np.multiply.outer(column, column)
            lengths = np.concatenate([np.square(vectors).sum(axis=1) for vectors in self.basis])
            square = float(lengths[self.columns[:: 1 + len(self) // 4096]].sum(axis=1).mean())
        elif self.values.size:
            square = float(np.square(self.values).sum() / len(self))
        unit = square / width or 1.0
        return (self.columns, self.values, gram, self.starts, unit), square + unit


def pack_sparse(columns: Ints, values: Floats, counts: Ints, size: int) -> Packed:
    """From the entries of all rows, one row after another, and the number of entries in each."""
    if size > MAX_SPARSE_COLUMNS:
        raise InputError(
            f"sparse inputs may have {MAX_SPARSE_COLUMNS:,} columns, not {size:,}. Leave some out."
        )
    rows, width = len(counts), max(int(counts.max()), 1)
    if len(columns) == rows * width:
        values = np.empty(0) if (values == 1).all() else np.ascontiguousarray(values, np.float64)
        return Packed(columns.astype(np.uint16).reshape(rows, width), values.reshape(rows, -1), size)
    packed = Packed(np.zeros((rows, width), np.uint16), np.zeros((rows, width)), size)
    used = np.arange(width) < counts[:, None]
    packed.columns[used], packed.values[used] = columns, values
    return packed


def pack(inputs: Inputs | Packed) -> Packed:
    """A matrix that is mostly zeros becomes sparse."""
    if isinstance(inputs, Packed):
        return inputs
    if isinstance(inputs, Codes):
        size, starts = int(inputs.starts[-1]), np.asarray(inputs.starts, np.uint64)
        sizes = [len(vectors) for vectors in inputs.basis or ()]
        if inputs.bins.shape[1] != len(starts) - 1 or (sizes and [0, *np.cumsum(sizes)] != starts.tolist()):
            raise ValueError("the codes, their starts and their basis do not agree")
        if inputs.bins.size and not 0 <= inputs.bins.min() <= inputs.bins.max() < size:
            raise ValueError("a code stands for no bin")
        bins = np.ascontiguousarray(inputs.bins, np.uint16)
        return Packed(bins, np.empty((len(bins), 0)), size, inputs.basis or (), starts)
    matrix = np.ascontiguousarray(inputs, np.float64)
    rows, size = matrix.shape
    if matrix.size and size <= MAX_SPARSE_COLUMNS and 2 * np.count_nonzero(matrix[0]) <= size:
        cells = np.flatnonzero(matrix != 0)
        counts = np.diff(np.searchsorted(cells, size * np.arange(rows + 1)))
        if 2 * counts.max() <= size:
            columns = cells - np.repeat(size * np.arange(rows), counts)
            return pack_sparse(columns, matrix.ravel()[cells], counts, size)
    return Packed(np.empty((rows, 0), np.uint16), matrix, size)


def examples(inputs: Inputs | Packed, is_good: Flags, cost: Floats) -> tuple[Packed, Floats]:
    """The rows that have a cost, and that cost: positive for a row to accept, negative for one to reject."""
    packed = pack(inputs)
    if not len(packed) == len(is_good) == len(cost):
        raise ValueError("the inputs, outcomes and costs differ in length")
    if not (np.isfinite(cost).all() and np.isfinite(packed.values).all()):
        raise InputError("an input or a cost is infinite or missing. Give it a number, or remove its row.")
    is_good, cost = without_negative_costs(np.asarray(is_good, np.bool_), np.asarray(cost, np.float64))
    signed = cost * (2.0 * is_good - 1)
    if signed.all():
        return packed, signed
    rows = np.flatnonzero(signed)
    return packed[rows], signed[rows]


def has_both_classes(signed: Floats) -> bool:
    return bool(len(signed) and signed.min() < 0 < signed.max())


def constant_rule(size: int, signed: Floats, margin: float = 1.0) -> Hyperplane:
    """Accept everyone or reject everyone, whichever costs less."""
    return Hyperplane(np.zeros(size), math.copysign(margin, signed.sum()))


def loops() -> ModuleType:
    """The compiled loops. numba is slow to load, and neither the default method nor scoring has a use for it."""
    return import_module("xlscore.learn.kernels")


def hyperplane(weights: Floats) -> Hyperplane:
    """From weights that end with the offset."""
    return Hyperplane(weights[:-1], float(weights[-1]))
