"""Where to cut a numeric characteristic: round numbers, chosen by what they tell of the outcome."""

import math

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.learn.additive import K


def least_accounts(rows: int) -> int:
    """The fewest accounts that a range, or a category on its own, may hold."""
    return max(1, min(rows // 10, round(math.sqrt(rows) * K("least", 0.5))))


def choose_edges(numbers: Floats, is_good: Flags, cost: Floats, most_bins: int, least: int) -> list[float]:
    """Rising edges that cut the numbers into at most ``most_bins`` ranges of at least ``least`` accounts."""
    if len(numbers) < 2 * least:
        return []
    order = np.argsort(numbers)
    ordered = numbers[order]
    cuts = _candidate_cuts(ordered, least)
    if not len(cuts):
        return []
    edges = _round_edges(ordered, cuts)
    bounds, first = np.unique(np.searchsorted(ordered, edges), return_index=True)
    bounds = np.r_[0, bounds, len(numbers)]
    merit = _merits(bounds, is_good[order], cost[order])
    merit[bounds[None, :] - bounds[:, None] < least] = -math.inf
    return [edges[first[bound - 1]] for bound in _best_partition(merit, most_bins)]


def _candidate_cuts(ordered: Floats, least: int) -> Ints:
    """Positions where the value changes: about even steps, finer in the tails, and both sides of a tie."""
    rows = len(ordered)
    tail = least * 1.6 ** np.arange(20)
    tail = tail[tail < rows / 20]
    wanted = np.r_[tail, np.linspace(0, rows, K("fine", 30) + 1)[1:-1], rows - tail].astype(np.intp)
    values = ordered[np.minimum(wanted, rows - 1)]
    left, right = np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")
    cuts = np.unique(np.r_[left, right[right - left >= least / 2]])
    return cuts[(cuts >= least) & (cuts <= rows - least)]


def _round_edges(ordered: Floats, cuts: Ints) -> list[float]:
    """For each cut the roundest number that moves it under half-way to its neighbours."""
    gaps = np.diff(np.r_[0, cuts, len(ordered)])
    slack = (np.minimum(gaps[:-1], gaps[1:]) - 1) // 2
    lows, highs = ordered[cuts - slack - 1].tolist(), ordered[cuts + slack].tolist()
    return [roundest(low, high) for low, high in zip(lows, highs, strict=True)]


def roundest(low: float, high: float) -> float:
    """A number with few digits that is above ``low`` and at most ``high``."""
    if low < 0 <= high:
        return 0.0
    power = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(power, max(power - 16, -300), -1):
        for step in (10, 5):
            steps = math.floor(high / (step * 10.0 ** (exponent - 1)) + 1e-9)
            if low < (edge := float(f"{steps * step}e{exponent - 1}")) <= high:
                return edge
    return high


def _merits(bounds: Ints, is_good: Flags, cost: Floats) -> Floats:
    """For the range between each two bounds: how well one bad rate fits it, less a charge for its width."""

    def totals(amounts: Floats) -> Floats:
        running = np.r_[0, np.add.reduceat(amounts, bounds[:-1]).cumsum()]
        return np.maximum(running[None, :] - running[:, None], 0)

    def likelihood(weight: Floats) -> Floats:
        good, bad = totals(weight * is_good) + 1e-9, totals(weight * ~is_good) + 1e-9
        return good * np.log(good / (good + bad)) + bad * np.log(bad / (good + bad))

    width = (bounds[None, :] - bounds[:, None]) / bounds[-1]
    merit = likelihood(np.ones(len(cost))) - K("even", 100.0) * width**2
    if K("ecost", 0.0):
        merit += K("ecost", 0.0) * likelihood(cost * (cost.sum() / (cost @ cost)))
    return merit


def _best_partition(merit: Floats, most_bins: int) -> list[int]:
    """The inner bounds of the ranges with the greatest total merit, by dynamic programming."""
    best, previous, totals = merit[0], [], [merit[0, -1]]
    for _ in range(min(most_bins, len(merit) - 1) - 1):
        extended = best[:, None] + merit
        previous.append(extended.argmax(axis=0))
        best = extended.max(axis=0)
        totals.append(best[-1])
    chosen = [len(merit) - 1]
    for step in reversed(previous[: int(np.argmax(totals))]):
        chosen.append(int(step[chosen[-1]]))
    return chosen[:0:-1]
