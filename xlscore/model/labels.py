"""Ranges in the words of a printed card: counts as "1" and "2 to 4", amounts with separators, dates as dates."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from xlscore.table.dates import date_text
from xlscore.table.text import number_text

LARGEST_COUNT = 1_000
_LAST_DAY = 2_958_465


def range_labels(edges: Sequence[float], is_date: bool, is_whole: bool, lowest: float) -> list[str]:
    """``lowest`` is the least value that the first range holds."""
    if not edges:
        return ["any date" if is_date else "any number"]
    if is_date and all(edge == int(edge) and 0 < edge <= _LAST_DAY for edge in edges):
        between = (f"{date_text(a)} to {date_text(b - 1)}" for a, b in pairwise(edges))
        return [f"before {date_text(edges[0])}", *between, f"{date_text(edges[-1])} or later"]
    firsts = [math.ceil(edge) for edge in edges]
    if is_whole and max(map(abs, firsts)) < LARGEST_COUNT and len(set(firsts)) == len(firsts):
        return _count_labels(firsts, lowest)
    are_years = is_whole and all(1900 <= edge <= 2100 and edge == int(edge) for edge in edges)
    return _amount_labels(edges, number_text if are_years else amount_text)


def just_above(number: float) -> float:
    """The edge that keeps a number in the range below, as ``<= 25`` does: above it by less than any figure shows."""
    digits = _finest_digit(number)
    return round(number + 10.0**-digits, max(digits, 0) + 3)


def _finest_digit(number: float) -> int:
    """The decimal place of the tenth significant digit, or of a number below 1 the ninth."""
    return 9 - max(0, math.floor(math.log10(abs(number) or 1)))


def _count_labels(firsts: Sequence[int], lowest: float) -> list[str]:
    between = (f"{a}" if a == b - 1 else f"{a} to {b - 1}" for a, b in pairwise(firsts))
    last = firsts[0] - 1
    first = f"{last}" if lowest > last - 1 else f"0 to {last}" if -1 < lowest <= 0 else f"{last} or less"
    return [first, *between, f"{firsts[-1]} or more"]


def _amount_labels(edges: Sequence[float], text: Callable[[float], str]) -> list[str]:
    """An edge that is `just_above` a number is told by that number, as in "over 25 to 40"."""
    ends = []
    for edge in edges:
        number = round(edge, _finest_digit(edge) - 2) + 0.0
        is_just_above = just_above(number) == edge
        ends.append((text(number if is_just_above else edge), is_just_above))
    (first, holds_first), (last, is_over_last) = ends[0], ends[-1]
    labels = [f"{first} or less" if holds_first else f"below {first}"]
    for (lower, is_over), (upper, holds_upper) in pairwise(ends):
        start, end = f"over {lower}" if is_over else lower, upper if holds_upper else f"below {upper}"
        labels.append(lower if start == end else f"{start} to {end}")
    return [*labels, f"over {last}" if is_over_last else f"{last} or more"]


def amount_text(number: float) -> str:
    return f"{number:,}".removesuffix(".0")
