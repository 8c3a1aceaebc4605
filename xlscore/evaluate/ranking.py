"""How well scores rank good customers above bad ones, and how well default probabilities hold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.table.text import number_text


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Ranking:
    """The good and the bad customers at each distinct score, from the lowest."""

    good: Floats
    bad: Floats

    @classmethod
    def of(cls, score: Floats, is_good: Flags) -> "Ranking":
        _, rank = np.unique(score, return_inverse=True)
        return cls(*(np.bincount(rank, side).astype(np.float64) for side in (is_good, ~is_good)))

    @property
    def has_both_classes(self) -> bool:
        return bool(self.good.any() and self.bad.any())

    def roc(self) -> tuple[Floats, Floats]:
        """The shares of good and of bad customers that are rejected, as the cut-off rises from below all scores."""
        good, bad = (
            np.concatenate([[0], np.cumsum(counts)]) / counts.sum() for counts in (self.good, self.bad)
        )
        return good, bad

    def auc(self) -> float:
        good, bad = self.roc()
        return float(np.trapezoid(bad, good))

    def gini_value(self) -> float:
        return 2 * self.auc() - 1

    def gini(self, confidence: float) -> Estimate:
        """With the interval of DeLong, DeLong and Clarke-Pearson."""
        good, bad = self.roc()
        auc, variance = self.auc(), 0.0
        for counts, placement in (
            (self.good, (bad[1:] + bad[:-1]) / 2),
            (self.bad, 1 - (good[1:] + good[:-1]) / 2),
        ):
            rows = counts.sum()
            variance += counts @ (placement - auc) ** 2 / (rows * max(rows - 1, 1))
        return _normal(self.gini_value(), 4 * variance, confidence, least=-1)

    def ks(self, confidence: float) -> Estimate:
        """The widest gap between the two classes' distributions, with the normal interval of that gap."""
        good, bad = self.roc()
        k = int(np.abs(bad - good).argmax())
        variance = good[k] * (1 - good[k]) / self.good.sum() + bad[k] * (1 - bad[k]) / self.bad.sum()
        return _normal(abs(bad[k] - good[k]), variance, confidence, least=0)


def band_edges(values: Floats, bands: int) -> Floats:
    """Upper edges that cut the values into about equal bands. Ties stay together, and the last band is open."""
    edges = np.unique(np.quantile(values, np.arange(1, bands) / bands, method="inverted_cdf"))
    return edges[edges < values.max()]


def band_numbers(values: Floats, edges: Floats) -> Ints:
    return np.searchsorted(edges, values, side="left")


def band_labels(edges: Sequence[float]) -> list[str]:
    if not (texts := [number_text(edge) for edge in edges]):
        return ["all"]
    return [
        f"up to {texts[0]}",
        *(f"over {low} up to {high}" for low, high in pairwise(texts)),
        f"over {texts[-1]}",
    ]


@dataclass(frozen=True)
class Band:
    lowest: float
    highest: float
    rows: int
    bad: int
    mean_pd: float | None


def bands_of(values: Floats, is_good: Flags, pd: Floats | None, count: int = 10) -> list[Band]:
    """A gains table when the values are scores, and a calibration table when they are default probabilities."""
    numbers = band_numbers(values, band_edges(values, count))
    return [
        Band(
            float(values[rows].min()),
            float(values[rows].max()),
            int(rows.sum()),
            int(np.count_nonzero(~is_good[rows])),
            None if pd is None else float(pd[rows].mean()),
        )
        for rows in (numbers == number for number in range(int(numbers.max()) + 1))
    ]


def _normal(value: float, variance: float, confidence: float, least: float) -> Estimate:
    reach = NormalDist().inv_cdf((1 + confidence) / 2) * math.sqrt(variance)
    return Estimate(float(value), max(least, float(value) - reach), min(1.0, float(value) + reach))
