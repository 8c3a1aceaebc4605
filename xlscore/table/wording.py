"""Pieces of the messages about tables."""

import math
from collections.abc import Sequence

from xlscore.errors import InputError, Place

SHOWN = 5
"""How many cells, rows or names a message lists."""


def listed(items: Sequence[str], total: int | None = None) -> str:
    """``a, b and c``, or the first few of them and how many more there are."""
    shown = list(items[:SHOWN])
    if more := (total or len(items)) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= 60 else f'"{text[:59]}…"'


def rows_text(rows: Sequence[int], total: int | None = None) -> str:
    return f"row{'s' * (len(rows) > 1)} {listed([str(row) for row in rows[:SHOWN]], total or len(rows))}"


def uncached_formula(place: Place) -> InputError:
    return InputError(
        "this formula was saved without its value. Open the workbook in Excel and save it again.", place
    )


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def money(amount: float) -> str:
    return f"{amount:,.{money_decimals(amount)}f}"


def money_decimals(amount: float) -> int:
    """For about four digits."""
    return min(6, max(0, 3 - math.floor(math.log10(abs(amount))))) if amount else 2
