"""Rows of Python values become columns of arrays, touching each value as few times as can be.

This is nearly all the time that COSTSCORE takes on a long range.
"""

import gc
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import count
from operator import iadd, itemgetter
from typing import Any

import numpy as np

from xlscore.errors import InputError
from xlscore.table.block import Cells, encode, no_codes

_ROWS_AT_ONCE = 500
"""Few enough for their values to stay in the processor's cache from one column to the next."""


class _Collector:
    """Stretches that are all numbers are copied. Other values get a code, and each is read once, at the end."""

    def __init__(self, length: int) -> None:
        self.numbers = np.zeros(length)
        self.codes = np.zeros(length, dtype=np.intp)
        self.distinct: defaultdict[Any, int] = defaultdict(count(1).__next__)

    def put(self, start: int, values: list[Any]) -> None:
        rows = slice(start, start + len(values))
        try:
            self.numbers[rows] = np.frombuffer(struct.Struct(f"{len(values)}d").pack(*values))
        except struct.error:
            codes = itemgetter(*values)(self.distinct) if len(values) > 1 else [self.distinct[values[0]]]
            self.codes[rows] = np.frombuffer(bytes(codes), np.uint8) if len(self.distinct) < 256 else codes

    def cells(self) -> Cells:
        for row in np.flatnonzero(np.isinf(self.numbers)):
            self.codes[row] = self.distinct[self.numbers[row]]
        if not self.distinct:
            return Cells(self.numbers, no_codes(len(self.numbers)))
        cells = encode([0.0, *self.distinct]).take(self.codes)
        np.copyto(cells.numbers, self.numbers, where=self.codes == 0)
        return cells


def columns_of(rows: Sequence[Sequence[Any]], wanted: Collection[int]) -> dict[int, Cells]:
    """``wanted`` counts the columns from 0."""
    width = len(rows[0])
    if set(map(len, rows)) != {width}:
        raise InputError("the rows differ in length. Give a rectangle of cells.")
    columns = {number: _Collector(len(rows)) for number in wanted}
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        values: list[Any] = reduce(iadd, rows[start : start + _ROWS_AT_ONCE], [])
        for number, column in columns.items():
            column.put(start, values[number::width])
    return {number: column.cells() for number, column in columns.items()}


@contextmanager
def collector_paused() -> Iterator[None]:
    """Making a list for each row would have Python search all the input for cycles, again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
