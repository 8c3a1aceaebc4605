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
    return classing.grouped(
        coarse_groups(
            classing,
            classing.log_odds,
            classing.curvature,
            LONE_BIN_CHI / ROUND_EDGE_CHARGE,
            most,
            least=LONE_BIN_CHI,
        )[0]
    )


def coarse_groups(
    classing: Classing,
    wanted: Floats,
    weight: Floats,
    charge: float,
    most: int,
    deal: Floats | None = None,
    least: float = 0.0,
) -> tuple[Groups, str]:
    """The groups of fine bins, at most ``most`` along the line, and the trend.

    They minimise Σ weight · (wanted − its group's mean)² + charge · groups, where ``weight`` makes a χ² of squared
    log-odds. A group is charged at least ``least``, and an edge more the less round it is. Categories are first put in
    the order of their wanted points.

    Where there are ``deal`` points to follow too, the bad rates need not follow the trend.
    """
    line = np.array(classing.line, dtype=np.intp)
    trend, fitted = _best_trend(classing, wanted[line], weight[line])
    if classing.is_given or len(line) < 2:
        return classing.apart, trend
    ways = _WAYS[trend]
    if not classing.is_ordered:
        ranked = np.argsort(-fitted, kind="stable")
        line, fitted, ways, most = line[ranked], fitted[ranked], (-1,), MOST_CATEGORY_BINS
        charge = max(charge, min(CATEGORY_CHARGE * charge, 1.0))
    gains = sum(
        _spans(weight[line] * points) ** 2 for points in ([fitted] if deal is None else [fitted, deal[line]])
    )
    merit = gains / np.maximum(_spans(weight[line]), 1e-9)
    share = np.minimum(*map(_spans, classing.shares[:, line])) + 1e-12
    merit[share < (LEAST_SHARE if deal is None else SOLID_SHARE)] = -math.inf
    counts = _spans(classing.good[line]), np.maximum(_spans(classing.size[line]), 1e-9), share >= SOLID_SHARE
    if classing.item.kind == "number" and not classing.predictor.is_date and len(line) > FEW_VALUES:
        oddness = np.array([unroundness(edge) for edge in classing.item.edges])
        merit[:, 1:-1] -= ROUND_EDGE_CHARGE * charge * (oddness - oddness.min())
    charge = max(charge, least, LEAST_BIN_CHI)
    while len(bounds := _best_bounds(merit - charge, *counts, ways if deal is None else (0,))) > most + 1:
        charge *= 3
    others = sorted(set(range(len(wanted))) - set(classing.line))
    return [
        *(line[first:last].tolist() for first, last in pairwise(bounds)),
        *([code] for code in others),
    ], trend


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


def _best_bounds(
    merit: Floats, good: Floats, size: Floats, is_solid: Flags, ways: tuple[int, ...]
) -> list[int]:
    """The bounds of the spans with the greatest total merit, by dynamic programming over pairs of neighbours.

    From span to span the share of good customers goes the first of the ``ways``, and from some span on the second.
    """
    end, rate = len(merit) - 1, good / size
    best = np.full((len(ways), end + 1, end + 1), -math.inf)
    merit[0, end] = max(merit[0, end], -1e300)
    # A thin bin at either end must differ from all the rest too, since those may come to have equal points.
    ends: list[Any] = [np.s_[0, 1:end], np.s_[1:end, end]]
    for own, rest in permutations(ends):
        merit[own][~is_solid[own] & ~_differ(good[own], size[own], good[rest], size[rest])] = -math.inf
    best[0, 0] = merit[0]
    before = np.zeros(best.shape, dtype=np.intp)
    for middle in range(1, end):
        left, right = np.s_[:middle, middle, None], np.s_[middle, middle + 1 :]
        rise = rate[right] - rate[left]
        differs = _differ(good[left], size[left], good[right], size[right])
        is_sound = differs | (is_solid[left] & is_solid[right])
        for phase, way in enumerate(ways):
            allowed = is_sound & (way * rise > 0) if way else is_sound
            totals = np.where(allowed, best[: phase + 1, :middle, middle, None], -math.inf).reshape(
                -1, end - middle
            )
            before[phase][right] = totals.argmax(axis=0)
            best[phase][right] = totals.max(axis=0) + merit[right]
    phase, first = divmod(int(best[:, :, end].argmax()), end + 1)
    bounds = [end, first]
    while first:
        phase, first = divmod(int(before[phase, first, bounds[-2]]), first)
        bounds.append(first)
    return bounds[::-1]
