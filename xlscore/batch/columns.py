"""Spelling out many cells quickly: each distinct value is spelled once, and looked up for the rest."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Floats
from xlscore.report.layout.sheet import BulkColumn

Strings = NDArray[np.object_]

_CHARACTERS_AT_ONCE = 8_000_000
_CHARACTERS_IN_A_CELL = 40
_STEPS, _LARGEST_SHORT = 10_000, 1e11
"""Four decimals and eleven digits before them, which a float always holds."""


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
        numbers = np.asarray(column.numbers[rows], dtype=np.float64)
        odd = np.flatnonzero(~np.isfinite(numbers))
        cells = _numbers(np.nan_to_num(numbers, posinf=0, neginf=0) if len(odd) else numbers, before, after)
        if len(odd):
            cells[odd] = _look_up(
                numbers[odd], lambda used: [text("" if np.isnan(x) else str(x)) for x in used]
            )
    if column.text_codes is not None:
        codes = column.text_codes[rows]
        with_text = np.flatnonzero(codes >= 0)
        if len(with_text):
            cells[with_text] = _look_up(
                codes[with_text], lambda used: [text(column.texts[int(k)]) for k in used.tolist()]
            )
    return cells


def spell_number(number: float) -> str:
    """The shortest digits that read back as the same number, with no ``.0``."""
    return repr(number + 0.0).removesuffix(".0")


def _numbers(numbers: Floats, before: str, after: str) -> Strings:
    """As `spell_number` gives them. Short decimals are put together from two parts, each of which has few values."""
    sizes = np.minimum(np.abs(numbers), _LARGEST_SHORT)
    steps = np.rint(sizes * _STEPS)
    if (np.floor(sizes) == sizes).all() or sizes.max() == _LARGEST_SHORT or (steps / _STEPS != sizes).any():
        return _look_up(
            numbers + 0.0,
            lambda used: [f"{before}{repr(x).removesuffix('.0')}{after}" for x in used.tolist()],
        )
    whole, fraction = np.divmod(steps.astype(np.int64), _STEPS)
    # -0.5 has a sign though its whole part is 0, so the negative ones are counted from -1.
    starts = _look_up(
        np.where(numbers < 0, -1 - whole, whole),
        lambda used: [
            f"{before}-{-1 - k}" if k < 0 else f"{before}{k}" for k in used.astype(np.int64).tolist()
        ],
    )
    return starts + _fractions(after).take(fraction)


@cache
def _fractions(after: str) -> Strings:
    return np.array([f".{k:04}".rstrip("0").rstrip(".") + after for k in range(_STEPS)], dtype=object)


def _look_up(values: NDArray[Any], spellings: Callable[[NDArray[Any]], list[str]]) -> Strings:
    values = np.asarray(values, dtype=np.float64)
    low, high = float(values.min()), float(values.max())
    if high - low < len(values) and (values == np.rint(values)).all():
        # Whole numbers that lie close together need no sorting.
        index = (values - low).astype(np.intp)
        counts = np.bincount(index)
        used = np.flatnonzero(counts)
        table = np.empty(len(counts), dtype=object)
        table[used] = spellings(used + low)
        return table.take(index)
    distinct, index = np.unique(values, return_inverse=True)
    return np.array(spellings(distinct), dtype=object).take(index)
