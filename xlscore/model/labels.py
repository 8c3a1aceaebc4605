"""Ranges in the words of a printed card: counts as "1" and "2 to 4", amounts with separators, dates as dates."""

import math
from collections.abc import Sequence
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
        between = (f"{a}" if a == b - 1 else f"{a} to {b - 1}" for a, b in pairwise(firsts))
        last = firsts[0] - 1
        first = f"{last}" if lowest > last - 1 else f"0 to {last}" if -1 < lowest <= 0 else f"{last} or less"
        return [first, *between, f"{firsts[-1]} or more"]
    are_years = all(1900 <= edge <= 2100 and edge == int(edge) for edge in edges) and is_whole
    texts = [number_text(edge) if are_years else amount_text(edge) for edge in edges]
    return [f"below {texts[0]}", *(f"{a} to below {b}" for a, b in pairwise(texts)), f"{texts[-1]} or more"]


def amount_text(number: float) -> str:
    return f"{number:,}".removesuffix(".0")
