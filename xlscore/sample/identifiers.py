"""Columns that name customers or loans. Points for them would be noise, and would refer every new applicant."""

import re
from collections import Counter

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.sample import names
from xlscore.sample.one_hot import is_binary
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

_FEW = 20
"""So many different values are categories or counts, unless no two rows share one."""
_LARGEST_COUNT = 200
_MOST_LOANS = 10
"""Of one customer, on average, where the name does not say that the column is of customers."""


def find_identifier(table: Table, used: set[str], trained_on: str = "") -> Column | None:
    """The column that names the rows of a table to be scored. ``used`` are the folded names of the predictors."""
    if trained_on and (column := table.find(trained_on)):
        return column
    others = [column for column in table.columns if fold(column.name) not in used]
    first = table.columns[0]
    is_name = first in others and first.kind == "text" and len(first.categories.keys) > len(table) / 2
    return next((column for column in others if is_identifier(column, table)), first if is_name else None)


def is_identifier(column: Column, table: Table, is_good: Flags | None = None) -> bool:
    """By its name and how many values it has, or in any language by the values alone."""
    is_first = column is table.columns[0]
    numbers = column.numbers
    is_text = column.kind == "text"
    if not is_text and (column.kind != "number" or (numbers[:100] % 1 > 0).any() or (numbers % 1 > 0).any()):
        return False
    filled = int(np.count_nonzero(~column.is_blank))
    values = np.empty(0) if is_text else np.unique(numbers[~np.isnan(numbers)])
    distinct = len(column.categories.keys) if is_text else len(values)
    if len(values) and max(-values[0], values[-1]) > 1e20:
        return False
    is_varied = distinct > max(_FEW, filled / _MOST_LOANS)
    if column.is_index and (distinct == filled or is_varied):
        return True
    if names.is_owner(column.name) and distinct > _FEW:
        return is_text or ((is_varied or values[-1] > _LARGEST_COUNT) and not _are_round(values))
    is_key = names.is_key(column.name) or (
        is_first and bool(re.search("(?<!pa)id$|n(um|r)$", fold(column.name)))
    )
    if is_key and (distinct > 0.9 * filled or (is_varied and names.is_id(column.name))):
        return True
    if is_text:
        return (is_first and distinct == len(table)) or (
            is_varied and _share_a_pattern(column.categories.keys)
        )
    if names.is_quantity(column.name):
        return bool(distinct == len(table) == np.ptp(values) + 1 > _FEW)
    if distinct == len(table) >= 5:
        # Falkowski and Clausen's layout: a number, and then only 0/1 columns.
        is_paper_layout = is_first and len(table.columns) > 6 and all(map(is_binary, table.columns[1:-1]))
        if _avoid_each_other(values) or is_paper_layout or (is_first and _counts_up(numbers)):
            return True
    is_numbering = is_varied and (_are_issued(values, is_first or is_key) or _are_dealt_out(numbers, values))
    return is_numbering and not (is_good is not None and _bears_on(numbers, is_good))


def _are_round(values: Floats) -> bool:
    return bool(np.mean(values % 10 == 0) > 0.5)


def _avoid_each_other(values: Floats) -> bool:
    """All different, though they are consecutive, or so close that eight pairs of a quantity's values would meet."""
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
    """As ``C-00417`` and ``C-01822`` do, or hashes."""
    shapes = Counter(
        "hash" if re.fullmatch(r"[0-9a-f-]{12,}", key) else re.sub(r"\d+", "0", key) for key in keys[:500]
    )
    shape, count = shapes.most_common(1)[0]
    is_serial = shape.count("0") <= 2 and bool(re.search(r"[^\W\d].*\d{2}$", keys[len(keys) // 2]))
    return count > 0.9 * shapes.total() and (shape == "hash" or (is_serial and len(keys) > 50))


def _bears_on(numbers: Floats, is_good: Flags) -> bool:
    """Whether the bad rate moves with the numbers by three standard errors, counting each value once."""
    values, first = np.unique(numbers, return_index=True)
    outcomes = is_good[first[~np.isnan(values)]]
    if outcomes.all() or not outcomes.any():
        return False
    return bool(abs(np.corrcoef(np.arange(len(outcomes)), outcomes)[0, 1]) * np.sqrt(len(outcomes)) > 3)
