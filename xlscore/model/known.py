"""What training saw of a number, so that a value far outside it is referred and one just past it is not."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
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


def as_seen(item: Characteristic, table: Table) -> Characteristic:
    """With ``is_whole``, ``lowest``, ``known`` and ``units`` from the values that fall in its ranges."""
    if item.kind != "number":
        return item
    column = table.column(item.name)
    if column.unit:
        item = replace(item, units=_spellings(column))
    is_used = np.isfinite(column.numbers) & ~np.isin(column.numbers, list(item.special_numbers))
    numbers = column.numbers[is_used if column.dates is None or item.is_date else is_used & ~column.dates]
    if not len(numbers):
        return item
    is_whole = bool((numbers == np.floor(numbers)).all())
    least = LEAST_DAYS if item.is_date else LEAST_WHOLE_MARGIN if is_whole else 0
    lower, upper = -_reach(-numbers, least), _reach(numbers, least)
    if numbers.min() >= 0:
        lower = max(lower, NEGATIVE_CODES)
    return replace(
        item, is_whole=is_whole, lowest=float(numbers.min()) if is_whole else None, known=Range(lower, upper)
    )


def _spellings(column: Column) -> tuple[str, ...]:
    words: Counter[str] = Counter()
    for text, count in zip(column.texts, np.bincount(column.text_codes + 1)[1:].tolist(), strict=False):
        number, unit = split_unit(text)
        if unit == column.unit:
            words[fold(text).removeprefix(fold(number)).strip()] += count
    return tuple(word for word, _ in words.most_common(MOST_SPELLINGS)) or (column.unit,)


def _reach(numbers: Floats, least: float) -> float:
    """The largest value plus the width of the range; further for a long tail, whose next record is a multiple.

    That multiple is the square root of the largest value's ratio to the median of the positive ones.
    """
    highest, lowest = float(numbers.max()), float(numbers.min())
    reach = highest + max(highest - lowest or abs(highest) or 1.0, least)
    if highest > 0:
        reach = max(
            reach,
            highest * math.sqrt(highest / float(np.quantile(numbers[numbers > 0], 0.5, method="lower"))),
        )
    if not 1e-300 < (margin := reach - highest) < 1e300:
        return math.inf
    digits = 1 - math.floor(math.log10(margin))
    return round(reach + 0.5 * 10.0**-digits, digits) + 0.0
