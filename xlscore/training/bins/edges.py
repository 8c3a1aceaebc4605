"""Where to cut a numeric characteristic: at round numbers, chosen by what they tell of outcomes and costs."""

import math

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.learn.additive import effective
from xlscore.learn.inputs import without_negative_costs
from xlscore.sample.sample import Sample
from xlscore.training.bins.trends import likelihood
from xlscore.training.evidence import evidence_weights
from xlscore.training.tuning import FREE_STEPS, NOISE_MARGIN, RATIO_WEIGHT, TAIL_GROWTH, WIDTH_CHARGE


def least_accounts(rows: int) -> int:
    """The fewest accounts that a range may hold."""
    return max(1, min(rows // 10, round(math.sqrt(rows) / 2)))


def evidence_of(sample: Sample) -> Floats:
    """What a row adds to its range: its weight in all and as good, its cost as either class, and log(gain ÷ loss)."""
    is_good, cost = without_negative_costs(sample.is_good, sample.cost)
    size = evidence_weights(sample)
    weight, ratio = effective(cost * sample.weight), np.zeros(len(sample))
    if sample.gain is not None and sample.loss is not None:
        known = (sample.gain > 0) & (sample.loss > 0)
        logs = np.log(sample.gain[known]) - np.log(sample.loss[known])
        ratio[known] = logs - logs.sum() / max(len(logs), 1)
    return np.column_stack([size, size * is_good, weight * is_good, weight * ~is_good, size * ratio])


def choose_edges(numbers: Floats, evidence: Floats, most_bins: int, least: int) -> list[float]:
    """Rising edges that cut the numbers into at most ``most_bins`` ranges of at least ``least`` accounts.

    NaN stands for a row that belongs to no range.
    """
    rows = np.flatnonzero(~np.isnan(numbers))
    rows = rows[np.argsort(numbers[rows])]
    ordered = numbers[rows]
    if not (edges := candidate_edges(ordered, least)):
        return []
    bounds = np.concatenate([[0], np.searchsorted(ordered, edges), [len(rows)]])
    merit = _merits(np.add.reduceat(evidence.take(rows, axis=0), bounds[:-1]))
    merit[bounds - bounds[:, None] < least] = -math.inf
    return [edges[bound - 1] for bound in _best_partition(merit, most_bins)]


def candidate_edges(ordered: Floats, least: int, steps: int = FREE_STEPS) -> list[float]:
    """Round edges at about even steps of the rows, at finer steps in the tails, and on both sides of a tie.

    ``ordered`` is the sorted numbers, and no edge leaves fewer than ``least`` of them on either side.
    """
    rows = len(ordered)
    if rows < 2 * least:
        return []
    cuts, slack = _cuts(ordered, least, steps)
    lows = ordered[np.maximum(cuts - slack, least) - 1]
    highs = ordered[np.minimum(cuts + slack, rows - least)]

    # Between whole numbers that lie far apart, such as terms of 36 and 60 months, a new one goes with the nearer.
    are_neighbours = np.searchsorted(ordered, lows, side="right") == np.searchsorted(ordered, highs)
    are_whole = (lows % 1 == 0) & (highs % 1 == 0)
    third = np.where(are_neighbours & are_whole, np.floor(highs / 3 - lows / 3), 0)
    edges = sorted(set(map(roundest, (lows + third).tolist(), (highs - third).tolist())))

    # Of edges that part the rows alike, the first will do.
    _, firsts = np.unique(np.searchsorted(ordered, edges), return_index=True)
    return [edges[first] for first in firsts]


def _cuts(ordered: Floats, least: int, steps: int) -> tuple[Ints, Ints]:
    """For each wanted edge the rows below it, and by how many rows it may move in order to be round."""
    rows = len(ordered)
    tail = least * TAIL_GROWTH ** np.arange(1, 20)
    tail = tail[tail < rows / steps]
    wanted = np.concatenate([[least, rows - least], tail, rows - tail, np.linspace(0, rows - 1, steps + 1)])
    values = ordered[wanted.astype(np.intp)]
    tie_starts, tie_ends = np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")
    tied = tie_ends - tie_starts
    cuts = np.unique(np.concatenate([tie_starts, tie_ends[tied >= least / 2]]))
    cuts = cuts[(cuts >= least) & (cuts <= rows - least)]

    slack = np.minimum(np.minimum(cuts, rows - cuts) // 4, rows // (2 * steps))
    # An edge stays close to a value that very many rows have.
    is_heavy = tied > 2 * rows / steps
    slack[np.isin(cuts, [tie_starts[is_heavy], tie_ends[is_heavy]])] = least // 4
    # Many whole zeros mean "none", and the next value is not one of them.
    follows_zeros = (ordered[cuts - 1] == 0) & np.isin(cuts, tie_ends[is_heavy])
    slack[follows_zeros & (ordered[cuts] % 1 == 0)] = 0
    return cuts, slack


def roundest(low: float, high: float) -> float:
    """A number with as few digits as can be, above ``low`` and at most ``high``."""
    if low < 0 <= high:
        return 0.0
    power = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(power - 1, max(power - 16, -300), -1):
        for step in (10, 5):
            steps = math.floor(high / (step * 10.0**exponent) + 1e-9)
            if low < (edge := float(f"{steps * step}e{exponent}")) <= high:
                return edge
    return high


def unroundness(edge: float) -> float:
    """log₁₀ of an edge in the coarsest step that it is a multiple of: 0 for 1,000, 0.5 for 1,500, 1.1 for 1,200.

    Steps are 1 and 5 times a power of ten.
    """
    digits = int(f"{abs(edge):.14e}".split("e")[0].replace(".", "").rstrip("0") or "1")
    return math.log10(digits // 5 if digits % 5 == 0 else digits)


def _merits(sums: Floats) -> Floats:
    """For the range from each bound to each later one, how well a single number of points would serve it.

    That is the log-likelihood of one bad rate for the range, by count and by cost; plus what one mean explains of
    log(gain ÷ loss); less a charge on its squared width.
    """
    running = np.vstack([np.zeros(sums.shape[1]), sums.cumsum(axis=0)]).T
    count, good, good_cost, bad_cost, ratio = running[:, None, :] - running[:, :, None]
    return (
        _likelihoods(good, count - good)
        + _likelihoods(good_cost, bad_cost)
        + RATIO_WEIGHT * ratio**2 / np.maximum(count, 1)
        - WIDTH_CHARGE * (count / count[0, -1]) ** 2
    )


def _likelihoods(good: Floats, bad: Floats) -> Floats:
    """Each range's log-likelihood, times the share of the differences among ranges that is more than noise."""
    fit = likelihood(good, bad)
    chi_squared, freedom = 2 * (np.trace(fit, 1) - fit[0, -1]), len(fit) - 2
    return fit * max(0.02, 1 - NOISE_MARGIN * freedom / max(chi_squared, 1e-9))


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
