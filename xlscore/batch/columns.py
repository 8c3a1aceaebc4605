"""Spelling out many cells quickly: each distinct value is spelled once, and looked up for the rest."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlscore.report.layout.sheet import BulkColumn

Strings = NDArray[np.object_]

_CHARACTERS_AT_ONCE = 8_000_000
_CHARACTERS_IN_A_CELL = 40


def slices(rows: int, columns: Sequence[BulkColumn]) -> Iterator[slice]:
    """Runs of rows that take a few megabytes each when spelled out."""
    width = sum(
        _CHARACTERS_IN_A_CELL + len(column.formula or "") + max(map(len, column.texts), default=0)
        for column in columns
    )
    step = max(1, _CHARACTERS_AT_ONCE // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def spell(
    column: BulkColumn, rows: slice, number: Callable[[float], str], text: Callable[[str], str]
) -> Strings:
    """A string for each of the rows. An empty cell is spelled as the empty text."""
    if column.numbers is None:
        cells = np.empty(rows.stop - rows.start, dtype=object)
        cells.fill(text(""))
    else:
        cells = _look_up(column.numbers[rows], lambda value: number(value) if value == value else text(""))
    if column.text_codes is not None:
        codes = column.text_codes[rows]
        is_text = codes >= 0
        if is_text.any():
            cells[is_text] = _look_up(codes[is_text], lambda code: text(column.texts[int(code)]))
    return cells


def spell_number(number: float) -> str:
    """The shortest digits that read back as the same number, with no ``.0``."""
    return repr(number + 0.0).removesuffix(".0")


def _look_up(values: NDArray[Any], spelling: Callable[[float], str]) -> Strings:
    values = np.asarray(values, dtype=np.float64)
    low, high = float(values.min()), float(values.max())
    if high - low < len(values) and (values == np.rint(values)).all():
        # Whole numbers that lie close together need no sorting.
        index = (values - low).astype(np.intp)
        counts = np.bincount(index)
        used = np.flatnonzero(counts)
        table = np.empty(len(counts), dtype=object)
        table[used] = np.array([spelling(value) for value in (used + low).tolist()], dtype=object)
        return table[index]
    distinct, index = np.unique(values, return_inverse=True)
    return np.array([spelling(value) for value in distinct.tolist()], dtype=object)[index]
