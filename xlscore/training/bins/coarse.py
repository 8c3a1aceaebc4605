"""Coarse classing: the few solid bins that best follow some wanted points, with bad rates that follow the trend."""

import math
from itertools import pairwise, permutations
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.model.bins import Characteristic
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.training.bins.binning import make_characteristics
from xlscore.training.bins.classing import Classing, Groups
from xlscore.training.bins.edges import unroundness
from xlscore.training.bins.fine import fine_classings
from xlscore.training.bins.trends import along
from xlscore.training.tuning import (
    CATEGORY_CHARGE,
    CLEAR_LOG_ODDS,
    DIFFERS_Z,
    FEW_VALUES,
    LEAST_BIN_CHI,
    LEAST_SHARE,
    LONE_BIN_CHI,
    ROUND_EDGE_CHARGE,
    SOLID_SHARE,
    TURN_GAIN,
)

_WAYS = {"up": (1,), "down": (-1,), "peak": (1, -1), "valley": (-1, 1), "none": (0,)}
MOST_CATEGORY_BINS = 10


def characteristics_of(sample: Sample, options: Options) -> tuple[Characteristic, ...]:
    """Each predictor's bins by its own bad rates, as if it were alone on the card."""
    if options.shape == "free":
        return make_characteristics(sample, options)
    return tuple(lone_bins(classing, options.max_bins) for classing in fine_classings(sample))


def lone_bins(classing: Classing, most: int) -> Characteristic:
    merging = Merging(classing, classing.log_odds, classing.curvature)
    return classing.grouped(merging.groups(LONE_BIN_CHI / ROUND_EDGE_CHARGE, most, least=LONE_BIN_CHI))


class Merging:
    """The ways to merge a characteristic's neighbouring fine bins, and the best of them at any charge for a bin.

    The best groups minimise Σ weight · (wanted − its group's mean)² + charge · groups, where ``weight`` makes a χ² of
    squared log-odds. Categories are first put in the order of their wanted points. Where there are ``deal`` points to
    follow too, the bad rates need not follow the trend.
    """

    def __init__(
        self, classing: Classing, wanted: Floats, weight: Floats, deal: Floats | None = None
    ) -> None:
        self.classing, line = classing, np.array(classing.line, dtype=np.intp)
        self.trend, fitted = _best_trend(classing, wanted[line], weight[line])
        self.is_fixed = classing.is_given or len(line) < 2
        if self.is_fixed:
            return
        ways = _WAYS[self.trend]
        if not classing.is_ordered:
            ranked = np.argsort(-fitted, kind="stable")
            line, fitted, ways = line[ranked], fitted[ranked], (-1,)
        targets = [fitted] if deal is None else [fitted, deal[line]]
        gains = sum(_spans(weight[line] * points) ** 2 for points in targets)
        share = np.minimum(*map(_spans, classing.shares[:, line])) + 1e-12
        good, size = _spans(classing.good[line]), np.maximum(_spans(classing.size[line]), 1e-9)
        is_solid = share >= SOLID_SHARE

        self.line = line
        self.merit = gains / np.maximum(_spans(weight[line]), 1e-9)
        self.merit[share < (LEAST_SHARE if deal is None else SOLID_SHARE)] = -math.inf
        self.merit[_is_thin_end(good, size, is_solid)] = -math.inf
        self.merit[0, -1] = max(self.merit[0, -1], -1e300)  # One bin for all is always allowed.
        self.barriers = _barriers(good, size, is_solid, ways if deal is None else (0,))
        self.oddness = np.zeros(len(line) + 1)
        if classing.item.kind == "number" and not classing.predictor.is_date and len(line) > FEW_VALUES:
            oddness = np.array([unroundness(edge) for edge in classing.item.edges])
            self.oddness[1:-1] = oddness - oddness.min()

    def groups(self, charge: float, most: int, least: float = 0.0) -> Groups:
        """At most ``most`` along the line. Each is charged at least ``least``, and an edge more if it is not round."""
        classing = self.classing
        if self.is_fixed:
            return classing.apart
        if not classing.is_ordered:
            charge, most = max(charge, min(CATEGORY_CHARGE * charge, 1.0)), MOST_CATEGORY_BINS
        merit = self.merit - ROUND_EDGE_CHARGE * charge * self.oddness
        charge = max(charge, least, LEAST_BIN_CHI)
        bounds = _best_bounds(merit - charge, self.barriers)
        while len(bounds) > most + 1:
            charge *= 3
            bounds = _best_bounds(merit - charge, self.barriers)
        others = sorted(set(range(len(classing.size))) - set(classing.line))
        merged = [self.line[first:last].tolist() for first, last in pairwise(bounds)]
        return merged + [[code] for code in others]


def _best_trend(classing: Classing, wanted: Floats, weight: Floats) -> tuple[str, Floats]:
    fitted = {trend: along(trend, wanted, weight) for trend in classing.trends}

    def misfit(trend: str) -> float:
        doubt = 0 if trend == classing.trends[0] else TURN_GAIN / (5 if classing.is_proven(trend) else 1)
        return float(weight @ (fitted[trend] - wanted) ** 2) + doubt

    trend = min(fitted, key=misfit)
    return trend, fitted[trend]


def _spans(values: Floats) -> Floats:
    """The total from each bound between the bins to each later one."""
    running = np.concatenate([[0], values.cumsum()])
    return running - running[:, None]


def _differ(good: Floats, size: Floats, other_good: Floats, other_size: Floats) -> Flags:
    """Whether two bad rates differ by more than chance, and by enough to matter."""
    gap, pooled = np.abs(good / size - other_good / other_size), (good + other_good) / (size + other_size)
    variance = pooled * (1 - pooled)
    return (gap**2 > DIFFERS_Z**2 * variance * (1 / size + 1 / other_size)) & (
        gap > CLEAR_LOG_ODDS * variance
    )


def _is_thin_end(good: Floats, size: Floats, is_solid: Flags) -> Flags:
    """The thin spans at either end that do not differ from all the rest, which may come to have equal points."""
    is_thin = np.zeros(good.shape, dtype=bool)
    ends: list[Any] = [np.s_[0, 1:-1], np.s_[1:-1, -1]]
    for own, rest in permutations(ends):
        is_thin[own] = ~is_solid[own] & ~_differ(good[own], size[own], good[rest], size[rest])
    return is_thin


def _barriers(good: Floats, size: Floats, is_solid: Flags, ways: tuple[int, ...]) -> list[Floats]:
    """For each way, at [a, b, c]: 0 if the spans from a to b and from b to c may be neighbours, and else −∞.

    Neighbours are both solid, or their bad rates differ. Their share of good customers goes the way, if not 0.
    """
    left, right = np.s_[:, :, None], np.s_[None]
    is_sound = (is_solid[left] & is_solid[right]) | _differ(good[left], size[left], good[right], size[right])
    rate = good / size
    allowed = (is_sound & (way * rate[right] > way * rate[left]) if way else is_sound for way in ways)
    return [np.where(own, 0.0, -math.inf) for own in allowed]


def _best_bounds(merit: Floats, barriers: list[Floats]) -> list[int]:
    """The bounds of the spans with the greatest total merit, by dynamic programming over pairs of neighbours.

    From span to span the first of the `_barriers` holds, and from some span on the second, if there is one.
    """
    end = len(merit) - 1
    best = np.full((len(barriers), end + 1, end + 1), -math.inf)
    best[0, 0] = merit[0]
    for middle in range(1, end):
        for phase, own in enumerate(barriers):
            totals = best[: phase + 1, :middle, middle, None] + own[:middle, middle, middle + 1 :]
            best[phase, middle, middle + 1 :] = totals.max(axis=(0, 1)) + merit[middle, middle + 1 :]

    phase, first = divmod(int(best[:, :, end].argmax()), end + 1)
    bounds = [end, first]
    while first:
        totals = best[: phase + 1, :first, first] + barriers[phase][:first, first, bounds[-2]]
        phase, first = divmod(int(totals.argmax()), first)
        bounds.append(first)
    return bounds[::-1]
