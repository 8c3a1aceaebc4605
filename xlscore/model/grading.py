"""A master scale found from the training accounts' PDs."""

from string import ascii_uppercase

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.decision import Grade, Policy


def found_grades(pd: Floats, weight: Floats, count: int) -> tuple[Grade, ...]:
    """Each limit lies half-way, in log-odds, between that of equal shares and that of equal steps.

    Equal shares alone crowd the grades where most loans are, and equal steps leave the outer ones nearly empty.
    A grade that would hold no account is left out, so a card with few different scores may get fewer.
    """
    held = np.clip(pd, 1e-12, 1 - 1e-12)
    outer = 1 / (2 * count)
    shares = [outer, *np.arange(1, count) / count, 1 - outer]
    low, *by_share, high = np.quantile(
        np.log(held / (1 - held)), shares, weights=weight, method="inverted_cdf"
    )
    steps = np.linspace(low, high, count - 1) if count > 2 else by_share
    limits = 1 / (1 + np.exp(-(np.array(by_share) + steps) / 2))

    def filled(digits: int) -> list[float]:
        rounded = sorted({float(f"{limit:.{digits}g}") for limit in limits} | {1.0})
        codes = np.unique(Policy(tuple(Grade("", limit) for limit in rounded)).grade_codes(pd))
        return [*(rounded[code] for code in codes[:-1]), 1.0]

    best = max(map(filled, (2, 3, 4)), key=len)
    names = (
        ascii_uppercase if len(best) <= len(ascii_uppercase) else [f"G{k + 1:02}" for k in range(len(best))]
    )
    return tuple(map(Grade, names, best))
