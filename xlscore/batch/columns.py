"""Spelling out many cells quickly: each distinct value is spelled once, and looked up for the rest."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Floats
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
    column: BulkColumn, rows: slice, text: Callable[[str], str], before: str = "", after: str = ""
) -> Strings:
    """A string for each of the rows, a number between ``before`` and ``after``.

    An empty cell is spelled as the empty text, and an infinity as the text ``inf``.
    """
    if column.numbers is None:
        cells = np.empty(rows.stop - rows.start, dtype=object)
        cells.fill(text(""))
    else:
        cells = _look_up(column.numbers[rows], partial(_numbers, text=text, before=before, after=after))
    if column.text_codes is not None:
        codes = column.text_codes[rows]
        if len(with_text := np.flatnonzero(codes >= 0)):
            cells[with_text] = _look_up(
                codes[with_text], lambda used: [text(column.texts[int(k)]) for k in used.tolist()]
            )
    return cells


def spell_number(number: float) -> str:
    """The shortest digits that read back as the same number, with no ``.0``."""
    return repr(number + 0.0).removesuffix(".0")


def _numbers(numbers: Floats, text: Callable[[str], str], before: str, after: str) -> list[str]:
    # As `spell_number` does, without the cost of a call.
    spelled = [f"{before}{repr(number).removesuffix('.0')}{after}" for number in (numbers + 0.0).tolist()]
    for k in np.flatnonzero(~np.isfinite(numbers)).tolist():
        spelled[k] = text("" if np.isnan(numbers[k]) else str(numbers[k]))
    return spelled


def _look_up(values: NDArray[Any], spellings: Callable[[Floats], list[str]]) -> Strings:
    values = np.asarray(values, dtype=np.float64)
    low, high = float(values.min()), float(values.max())
    if high - low < len(values) and (values == np.rint(values)).all():
        # Whole numbers that lie close together need no sorting.
        index = (values - low).astype(np.intp)
        counts = np.bincount(index)
        used = np.flatnonzero(counts)
        table = np.empty(len(counts), dtype=object)
        table[used] = np.array(spellings(used + low), dtype=object)
        return table.take(index)
    distinct, index = np.unique(values, return_inverse=True)
    return np.array(spellings(distinct), dtype=object).take(index)
