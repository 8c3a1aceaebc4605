"""The kinds of array that pass between the layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def positions(rows: Ints | Flags) -> Ints:
    """Of the rows that are flagged. numpy picks by position several times as fast as by flag."""
    given: NDArray[Any] = np.asarray(rows)
    return np.flatnonzero(given) if given.dtype == np.bool_ else given


def has_fractions(numbers: Floats) -> bool:
    """A blank is none."""
    return bool((np.floor(numbers) < numbers).any())
