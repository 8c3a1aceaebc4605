"""Bounds on the error rate for future applicants. docs/learners.md explains why there are two VC bounds."""

import math
from dataclasses import dataclass

import numpy as np

USEFUL_GAP = 0.1


@dataclass(frozen=True)
class Bounds:
    rows: int
    dimension: int
    bound: float
    published_dimension: int
    published_bound: float
    rows_needed: int
    """To bring ``bound`` within `USEFUL_GAP` of the training error."""
    is_fixed: bool
    """Whether the bins were fixed before the outcomes were seen, as the proof needs."""

    @property
    def is_vacuous(self) -> bool:
        return self.bound >= 1


def card_bounds(
    rows: int, dimension: int, characteristics: int, error_rate: float, confidence: float, is_fixed: bool
) -> Bounds:
    return Bounds(
        rows,
        dimension,
        vc_bound(rows, dimension, error_rate, confidence),
        characteristics + 1,
        published_bound(rows, characteristics + 1, confidence),
        rows_needed(dimension, error_rate, confidence),
        is_fixed,
    )


def vc_bound(rows: float, dimension: float, error_rate: float = 0.0, confidence: float = 0.9) -> float:
    """Vapnik's bound for a rule that makes training errors: R + (E/2)(1 + √(1 + 4R/E)), with E = 4A/l."""
    e = 4 * _capacity(rows, dimension, confidence) / rows
    return error_rate + e / 2 * (1 + math.sqrt(1 + 4 * error_rate / e))


def published_bound(rows: float, dimension: float, confidence: float = 0.9) -> float:
    """2A/l (Falkowski and Clausen, lemma 2.2), which holds only without training errors."""
    return 2 * _capacity(rows, dimension, confidence) / rows


def rows_needed(dimension: int, error_rate: float, confidence: float) -> int:
    too_few, enough = 0, 10**12
    while enough - too_few > 1:
        rows = (too_few + enough) // 2
        if vc_bound(rows, dimension, error_rate, confidence) <= error_rate + USEFUL_GAP:
            enough = rows
        else:
            too_few = rows
    return enough


def binomial_bound(errors: int, rows: int, confidence: float) -> float:
    """The exact upper bound on an error rate from a test table (Clopper and Pearson, one-sided)."""
    k = np.arange(errors + 1)
    log_ways = np.concatenate([[0], np.cumsum(np.log((rows - k[:-1]) / k[1:]))])
    low, high = 0.0, 1.0
    for _ in range(50):
        rate = (low + high) / 2
        at_most = np.exp(log_ways + k * math.log(rate) + (rows - k) * math.log1p(-rate)).sum()
        low, high = (rate, high) if at_most > 1 - confidence else (low, rate)
    return high


def _capacity(rows: float, dimension: float, confidence: float) -> float:
    """A = h (ln(2l/h) + 1) − ln(η/4). Past h = 2l that would fall again, so h stops there."""
    h = min(dimension, 2 * rows)
    return h * (math.log(2 * rows / h) + 1) - math.log((1 - confidence) / 4)
