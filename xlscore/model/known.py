"""What training saw of a number, so that a value far outside it is referred and one just past it is not."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, has_fractions
from xlscore.model.bins import Characteristic, Range
from xlscore.table.numbers import split_unit
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

MOST_SPELLINGS = 4
LEAST_WHOLE_MARGIN = 10
"""Counts and years step past a narrow range in the ordinary course of things."""
LEAST_DAYS = 20 * 365
"""Dates move on for as long as a card is used. Only a placeholder, such as 9999-12-31, lies further out."""
NEGATIVE_CODES = -0.5
"""Where training had no negative number, -1 and below are codes."""
MOST_ON_MENU, LEAST_ON_MENU = 10, 3
"""The values that may label a number's ranges, and the rows that each must have."""
MOST_STRAYS = 3
"""Distinct values at either end, which together may fill this many rows, or `STRAY_SHARE` of them."""
STRAY_SHARE = 0.005
LEAST_VARIED = 20
"""With fewer rows apart from the commonest value, too little is known of a column to call a value stray."""


def as_seen(item: Characteristic, table: Table) -> Characteristic:
    """With ``is_whole``, ``lowest``, ``menu``, ``known`` and ``units`` from the values that fall in its ranges."""
    if item.kind != "number":
        return item
    column = item.training_rows(table).column(item.name)
    if column.unit:
        item = replace(item, units=unit_spellings(column))
    numbers = _in_ranges(item, column)
    if not len(numbers):
        return item
    if found := _strays(item, numbers):
        numbers = numbers[~np.isin(numbers, found)]
    is_whole, least = not has_fractions(numbers), _least_margin(item, numbers)
    lower, upper = -_reach(-numbers[::-1], least), _reach(numbers, least)
    if numbers[0] >= 0:
        lower = max(lower, NEGATIVE_CODES)
    lowest, menu = float(numbers[0]) if is_whole else None, () if item.is_date else _menu(numbers)
    return replace(item, is_whole=is_whole, lowest=lowest, menu=menu, known=Range(lower, upper))


def _menu(rising: Floats) -> tuple[float, ...]:
    """A few values, each of them common. Counts are no menu: the next whole number may always come."""
    if np.count_nonzero(rising[1:] != rising[:-1]) >= MOST_ON_MENU:
        return ()
    values, counts = np.unique(rising, return_counts=True)
    is_count = not has_fractions(values) and (np.diff(values) == 1).any()
    is_menu = 1 < len(values) <= MOST_ON_MENU and counts.min() >= LEAST_ON_MENU and not is_count
    return tuple(values.tolist()) if is_menu else ()


def strays(item: Characteristic, table: Table) -> list[float]:
    """The few training values that lie so far from all the rest that they do not set the range."""
    if item.kind != "number":
        return []
    return _strays(item, _in_ranges(item, item.training_rows(table).column(item.name)))


def _in_ranges(item: Characteristic, column: Column) -> Floats:
    """In rising order."""
    is_used = np.isfinite(column.numbers) & ~np.isin(column.numbers, list(item.special_numbers))
    if column.dates is not None and not item.is_date:
        is_used &= ~column.dates
    return np.sort(column.numbers[is_used])


def _least_margin(item: Characteristic, numbers: Floats) -> float:
    if item.is_date:
        return LEAST_DAYS
    return 0 if has_fractions(numbers) else LEAST_WHOLE_MARGIN


def _strays(item: Characteristic, rising: Floats) -> list[float]:
    if len(rising) <= LEAST_VARIED:
        return []
    least = _least_margin(item, rising)
    return [*(0.0 - x for x in _high_strays(-rising[::-1], least)[::-1]), *_high_strays(rising, least)]


def _high_strays(rising: Floats, least: float) -> list[float]:
    """Those that would be far even if the rest had a record at the very end of their reach."""
    few = max(MOST_STRAYS, int(STRAY_SHARE * len(rising)))
    rising = rising[few:]  # Strays at the other end would widen the reach.
    top: list[float] = np.unique(rising[rising > rising[-few - 1]])[-MOST_STRAYS:].tolist()
    for k, value in enumerate(top):
        rest = rising[: np.searchsorted(rising, value)]
        highest, lowest = float(rest[-1]), float(rest[0])
        if value - highest <= highest - lowest or (rest != rest[len(rest) // 2]).sum() < LEAST_VARIED:
            continue
        if value >= _reach(np.append(rest, _reach(rest, least)), least):
            return top[k:]
    return []


def unit_spellings(column: Column) -> tuple[str, ...]:
    words: Counter[str] = Counter()
    for text, count in zip(column.texts, np.bincount(column.text_codes + 1)[1:].tolist(), strict=False):
        number, unit = split_unit(text)
        if unit == column.unit:
            words[fold(text).removeprefix(fold(number)).strip()] += count
    return tuple(word for word, _ in words.most_common(MOST_SPELLINGS)) or (column.unit,)


def _reach(rising: Floats, least: float) -> float:
    """The largest value plus the width of the range; further for a long tail, whose next record is a multiple.

    That multiple is the square root of the largest value's ratio to the median of the positive ones.
    """
    highest, lowest = float(rising[-1]), float(rising[0])
    reach = highest + max(highest - lowest or abs(highest) or 1.0, least)
    if highest > 0:
        positive = rising[np.searchsorted(rising, 0, side="right") :]
        reach = max(reach, highest * math.sqrt(highest / float(positive[(len(positive) - 1) // 2])))
    if not 1e-300 < (margin := reach - highest) < 1e300:
        return math.inf
    digits = 1 - math.floor(math.log10(margin))
    return round(reach + 0.5 * 10.0**-digits, digits) + 0.0
