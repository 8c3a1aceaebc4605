"""How well scores rank good customers above bad ones, and how well default probabilities hold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.sample.rows import Rows
from xlscore.table.text import number_text


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Ranking:
    """The good and the bad customers at each distinct score, from the lowest."""

    good: Floats
    bad: Floats
    seen: tuple[float, float] | None = None
    """With weights, how many good and bad rows of equal weight would tell as much (Kish)."""

    @classmethod
    def of(cls, score: Floats, is_good: Flags, weight: Floats | None = None) -> "Ranking":
        _, rank = np.unique(score, return_inverse=True)
        good, bad = (side * (1.0 if weight is None else weight) for side in (is_good, ~is_good))
        seen = (good.sum() ** 2 / (good @ good or 1), bad.sum() ** 2 / (bad @ bad or 1))
        return cls(np.bincount(rank, good).astype(float), np.bincount(rank, bad).astype(float), seen)

    @classmethod
    def of_rows(cls, rows: Rows, score: Floats) -> "Ranking":
        """Its intervals count customers, and the loans behind counts: the sizes are divided by the design effect."""
        ranking = cls.of(score, rows.is_good, rows.weight)
        if (rows.family is None and rows.multiplicity is None) or not ranking.has_both_classes:
            return ranking
        if rows.multiplicity is not None and not rows.is_sampled:
            return replace(ranking, seen=None)
        effect = rows.design_effect(_gini_influence(rows, score) / rows.weight)
        return replace(ranking, seen=(ranking.sizes[0] / effect, ranking.sizes[1] / effect))

    @property
    def sizes(self) -> tuple[float, float]:
        return self.seen or (self.good.sum(), self.bad.sum())

    @property
    def has_both_classes(self) -> bool:
        return bool(self.good.any() and self.bad.any())

    def roc(self) -> tuple[Floats, Floats]:
        """The shares of good and of bad customers that are rejected, as the cut-off rises from below all scores."""
        return np.r_[0, self.good.cumsum()] / self.good.sum(), np.r_[0, self.bad.cumsum()] / self.bad.sum()

    def gini_value(self) -> float:
        good, bad = self.roc()
        return 2 * float(np.trapezoid(bad, good)) - 1

    def placements(self) -> tuple[Floats, Floats]:
        """At each score, the share of the bad that a good customer beats, and of the good that beat a bad one."""
        good, bad = self.roc()
        return (bad[1:] + bad[:-1]) / 2, 1 - (good[1:] + good[:-1]) / 2

    def gini(self, confidence: float) -> Estimate:
        """With the interval of DeLong, DeLong and Clarke-Pearson.

        The AUC is the mean of either class's `placements`. Its variance is the sum, over both classes, of the variance
        of their placements divided by their number. Gini is 2 × AUC − 1, and so has four times that variance.
        """
        variance = sum(
            np.cov(placement, aweights=counts, ddof=0) / max(size - 1, 1)
            for placement, counts, size in zip(
                self.placements(), (self.good, self.bad), self.sizes, strict=True
            )
        )
        return _normal(self.gini_value(), 4 * float(variance), confidence, least=-1)

    def ks(self, confidence: float) -> Estimate:
        """The widest gap between the two classes' distributions, with the normal interval of that gap."""
        good, bad = self.roc()
        k = int(np.abs(bad - good).argmax())
        variance = good[k] * (1 - good[k]) / self.sizes[0] + bad[k] * (1 - bad[k]) / self.sizes[1]
        return _normal(abs(bad[k] - good[k]), variance, confidence, least=0)


def gini_gap(rows: Rows, score: Floats, other: Floats, confidence: float) -> Estimate:
    """One score's Gini less another's, with DeLong's interval for two scores of the same rows."""
    first, second = (Ranking.of(values, rows.is_good, rows.weight).gini_value() for values in (score, other))
    variance = rows.variance(_gini_influence(rows, score) - _gini_influence(rows, other))
    return _normal(first - second, variance, confidence, least=-2, most=2)


def mean_estimate(rows: Rows, values: Floats, confidence: float) -> Estimate:
    return _normal(rows.mean(values), rows.standard_error(values) ** 2, confidence, -math.inf, math.inf)


def _gini_influence(rows: Rows, score: Floats) -> Floats:
    """What each row adds to the error of the Gini: twice its placement's distance from the mean, by its share of its
    class. These are DeLong's components, which Obuchowski (1997) adds up by cluster.
    """
    rank = np.unique(score, return_inverse=True)[1]
    good, bad = Ranking(*rows.counts(rank)).placements()
    placement = np.where(rows.is_good, good[rank], bad[rank])
    own_class = np.where(rows.is_good, rows.total(rows.is_good), rows.total(~rows.is_good))
    return np.asarray(2 * (placement - rows.mean(placement, rows.is_good)) * rows.weight / own_class)


def band_edges(values: Floats, bands: int, weight: Floats | None = None) -> Floats:
    """Upper edges that cut the values into about equal bands. Ties stay together, and the last band is open."""
    edges = np.unique(np.quantile(values, np.arange(1, bands) / bands, method="inverted_cdf", weights=weight))
    return edges[edges < values.max()]


def band_numbers(values: Floats, edges: Floats) -> Ints:
    return np.searchsorted(edges, values, side="left")


def band_labels(edges: Sequence[float]) -> list[str]:
    texts = [number_text(edge) for edge in edges]
    if not texts:
        return ["all"]
    between = (f"over {low} up to {high}" for low, high in pairwise(texts))
    return [f"up to {texts[0]}", *between, f"over {texts[-1]}"]


def bands_of(rows: Rows, values: Floats, count: int = 10) -> list[Flags]:
    """The rows in each of about ``count`` equal bands of the values, from the lowest."""
    numbers = band_numbers(values, band_edges(values, count, rows.weight))
    return [numbers == number for number in range(int(numbers.max()) + 1)]


def _normal(value: float, variance: float, confidence: float, least: float, most: float = 1.0) -> Estimate:
    reach = NormalDist().inv_cdf((1 + confidence) / 2) * math.sqrt(variance)
    return Estimate(
        float(value), max(least, float(value) - reach), min(most, float(value) + reach), math.sqrt(variance)
    )
