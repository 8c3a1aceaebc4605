"""Which way a bad rate runs along bins that have an order. A trend is named for the points: "up" is falling risk."""

import math

import numpy as np

from xlscore.arrays import Floats

TURNS = ("peak", "valley")


def trend_fits(good: Floats, bad: Floats) -> dict[str, float]:
    """The χ² that each trend's best fit gains over one rate for all bins, and under "none" that of a rate each."""
    rising, falling = _rising(good, good + bad)[1], _rising(bad, good + bad)[1]
    then_falling, then_rising = (_rising(x[::-1], (good + bad)[::-1])[1][::-1] for x in (good, bad))
    fits = {
        "up": rising[-1],
        "down": falling[-1],
        "peak": (rising + then_falling).max(),
        "valley": (falling + then_rising).max(),
        "none": likelihood(good, bad).sum(),
    }
    flat = likelihood(np.array([good.sum()]), np.array([bad.sum()]))[0]
    return {trend: max(2 * float(fit - flat), 0.0) for trend, fit in fits.items()}


def one_way(fits: dict[str, float]) -> str:
    return "up" if fits["up"] >= fits["down"] else "down"


def along(trend: str, values: Floats, weight: Floats) -> Floats:
    """The nearest values that follow the trend, by weighted least squares."""
    if trend == "none" or len(values) < 2:
        return values
    if trend in ("down", "valley"):
        return -along("up" if trend == "down" else "peak", -values, weight)
    # Over so short a stretch of rates, the binomial likelihood is the squared error.
    low, scale = values.min(), 100 * (np.ptp(values) or 1.0)
    weight = weight + 1e-9 * (weight.sum() or 1.0)
    good = weight * (0.5 + (values - low) / scale)
    top = len(values)
    if trend == "peak":
        top = int(np.argmax(_rising(good, weight)[1] + _rising(good[::-1], weight[::-1])[1][::-1]))
    rates = np.r_[
        _rising(good[:top], weight[:top])[0], _rising(good[top:][::-1], weight[top:][::-1])[0][::-1]
    ]
    return low + (rates - 0.5) * scale


def likelihood(good: Floats, bad: Floats) -> Floats:
    """Each bin's log-likelihood at its own rate."""
    good, bad = np.maximum(good, 1e-9), np.maximum(bad, 1e-9)
    return good * np.log(good / (good + bad)) + bad * np.log(bad / (good + bad))


def _rising(hits: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Rates that never fall, by pooling adjacent violators; and the log-likelihood of the first 0, 1, … bins."""
    pools: list[tuple[float, float, int, float]] = []
    fits = [0.0]
    for hit, size in zip(hits.tolist(), (count + 1e-12).tolist(), strict=True):
        width = 1
        while pools and pools[-1][0] * size >= hit * pools[-1][1]:
            last = pools.pop()
            hit, size, width = hit + last[0], size + last[1], width + last[2]
        rate = min(max(hit / size, 1e-12), 1 - 1e-12)
        fits.append((pools[-1][3] if pools else 0) + hit * math.log(rate) + (size - hit) * math.log(1 - rate))
        pools.append((hit, size, width, fits[-1]))
    return np.repeat([hit / size for hit, size, _, _ in pools], [pool[2] for pool in pools]), np.array(fits)
