"""Columns that name customers or loans. Points for them would be noise, and would refer every new applicant."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Floats, has_fractions
from xlscore.sample import names
from xlscore.sample.candidates.one_hot import is_binary
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

_FEW = 20
"""So many different values are categories or counts, unless no two rows share one."""
_LARGEST_COUNT = 200
_MOST_LOANS = 10
"""Of one customer, on average, where the name does not say that the column is of customers."""
_PERSONAL = re.compile(
    r"[0-9a-f-]{12,}|\S+@\S+\.\w+|(?![\d ]+-[\d ]+$)[a-z+(]{0,4}(?:\d[-./() ]{0,2}){8,}\w?"
)
"""A hash, an e-mail address, or a long number that is no range, such as that of a taxpayer or a telephone."""


def find_identifier(table: Table, used: set[str], trained_on: str = "") -> Column | None:
    """The column that names the rows of a table to be scored. ``used`` are the folded names of the predictors."""
    if trained_on and (column := table.find(trained_on)):
        return column
    others = [column for column in table.columns if fold(column.name) not in used]
    first = table.columns[0]
    is_name = first in others and first.kind == "text" and len(first.categories.keys) > len(table) / 2
    return next((column for column in others if is_identifier(column, table)), first if is_name else None)


@dataclass(frozen=True)
class Tally:
    """What the tests for an identifier need to know of a column of text or whole numbers."""

    column: Column
    is_first: bool
    filled: int
    distinct: int
    values: Floats
    """The different numbers, in order. Text has none."""

    @classmethod
    def of(cls, column: Column, table: Table) -> "Tally | None":
        """None for a column that can name nobody: dates, fractions, or numbers too long to be exact."""
        is_first, filled = column is table.columns[0], int(np.count_nonzero(~column.is_blank))
        if column.kind == "text":
            return cls(column, is_first, filled, len(column.categories.keys), np.empty(0))
        numbers = column.numbers
        if column.kind != "number" or has_fractions(numbers[:100]) or has_fractions(numbers):
            return None
        values = np.unique(numbers[~np.isnan(numbers)])
        if np.abs(values).max(initial=0) > 1e20:
            return None
        return cls(column, is_first, filled, len(values), values)

    @property
    def is_varied(self) -> bool:
        """Whether it has as many values as a column of customers would."""
        return self.distinct > max(_FEW, self.filled / _MOST_LOANS)

    @property
    def is_named_key(self) -> bool:
        """A first column may also end as a key does, like ``appid``, but not like ``paid``."""
        name = self.column.name
        return names.is_key(name) or (self.is_first and bool(re.search("(?<!pa)id$|n(um|r)$", fold(name))))


def is_identifier(column: Column, table: Table, is_good: Flags | None = None) -> bool:
    """By its name and how many values it has, or in any language by the values alone."""
    tally = Tally.of(column, table)
    if tally is None:
        return False
    if column.is_index and (tally.distinct == tally.filled or tally.is_varied):
        return True
    if names.is_owner(column.name) and tally.distinct > _FEW:
        return column.kind == "text" or _could_number_customers(tally)
    if _is_key_by_name(tally):
        return True
    if column.kind == "text":
        return _is_text_key(tally, table)
    if names.is_quantity(column.name):  # Only row numbers can hide under such a name.
        return bool(tally.distinct == len(table) == np.ptp(tally.values) + 1 > _FEW)
    return _numbers_the_rows(tally, table) or _numbers_the_customers(tally, is_good)


def _could_number_customers(tally: Tally) -> bool:
    """Under a name such as ``accounts`` or ``application``, small or round numbers are counts or amounts."""
    return bool(tally.is_varied or tally.values[-1] > _LARGEST_COUNT) and not _are_round(tally.values)


def _is_key_by_name(tally: Tally) -> bool:
    is_nearly_unique = tally.distinct > 0.9 * tally.filled
    return tally.is_named_key and (is_nearly_unique or (tally.is_varied and names.is_id(tally.column.name)))


def _is_text_key(tally: Tally, table: Table) -> bool:
    if tally.is_first and tally.distinct == len(table):
        return True
    return tally.is_varied and _share_a_pattern(tally.column.categories.keys)


def _numbers_the_rows(tally: Tally, table: Table) -> bool:
    """A different number in every row, in a way that no quantity would have."""
    if not tally.distinct == len(table) >= 5:
        return False
    if _avoid_each_other(tally.values):
        return True
    # Falkowski and Clausen's layout: a number, and then only 0/1 columns.
    return tally.is_first and (
        _counts_up(tally.column.numbers)
        or (len(table.columns) > 6 and all(map(is_binary, table.columns[1:-1])))
    )


def _numbers_the_customers(tally: Tally, is_good: Flags | None) -> bool:
    """Numbers that look handed out rather than measured, unless the outcome moves with them."""
    if not tally.is_varied:
        return False
    numbers, is_likely = tally.column.numbers, tally.is_first or tally.is_named_key
    is_numbering = _are_issued(tally.values, is_likely) or _are_dealt_out(numbers, tally.values)
    return is_numbering and not (is_good is not None and _bears_on(numbers, is_good))


def _are_round(values: Floats) -> bool:
    return bool(np.mean(values % 10 == 0) > 0.5)


def _avoid_each_other(values: Floats) -> bool:
    """Whether different numbers lie too close together to have been measured.

    This is the birthday problem: among n measurements over a range r, about n² / 2r pairs are equal. Numbers that were
    handed out have no such pair, even where eight are expected.
    """
    return bool(np.ptp(values) == len(values) - 1 or len(values) ** 2 > 2 * 8 * np.ptp(values))


def _counts_up(numbers: Floats) -> bool:
    """Rising in small steps, as row numbers do after some rows are gone, and sorted amounts do not."""
    steps = np.diff(numbers)
    return bool((steps > 0).all() and np.median(steps) <= 10)


def _are_issued(values: Floats, is_likely: bool) -> bool:
    """Long, not round, and of one length or spread evenly. Amounts crowd around a typical one."""
    if values[0] < 0 or values[-1] < 10_000 or _are_round(values):
        return False
    shortest, longest = (len(str(int(value))) for value in values[[0, -1]])
    unevenness = np.abs((values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values))).max()
    is_even = len(values) >= 50 and unevenness < 2 / np.sqrt(len(values))  # Kolmogorov's test at 0.1%.
    return bool(is_even or shortest == longest >= (6 if is_likely else 8))


def _are_dealt_out(numbers: Floats, values: Floats) -> bool:
    """Consecutive, each in a few rows. So few draws of a quantity would leave gaps."""
    return bool(np.ptp(values) == len(values) - 1 >= 50 and len(numbers) <= 5 * len(values))


def _share_a_pattern(keys: tuple[str, ...]) -> bool:
    """As ``C-00417`` and ``C-01822`` do, or values that can only be somebody's own."""
    shapes = Counter("own" if _PERSONAL.fullmatch(key) else re.sub(r"\d+", "0", key) for key in keys[:500])
    shape, count = shapes.most_common(1)[0]
    is_serial = shape.count("0") <= 2 and bool(re.search(r"[^\W\d].*\d{2}$", keys[len(keys) // 2]))
    return count > 0.9 * shapes.total() and (shape == "own" or (is_serial and len(keys) > 50))


def _bears_on(numbers: Floats, is_good: Flags) -> bool:
    """Whether the bad rate moves with the numbers by three standard errors, counting each value once."""
    values, first = np.unique(numbers, return_index=True)
    outcomes = is_good[first[~np.isnan(values)]]
    if outcomes.all() or not outcomes.any():
        return False
    return bool(abs(np.corrcoef(np.arange(len(outcomes)), outcomes)[0, 1]) * np.sqrt(len(outcomes)) > 3)
