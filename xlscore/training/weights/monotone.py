"""Points that only rise, or only fall: bins that break the order are tied together and learned again."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.learn.inputs import Hyperplane
from xlscore.training.weights.design import Design, Learned

MOST_REFITS = 4


def learn_in_order(learn: Callable[[Design], Learned], design: Design, orders: list[list[int]]) -> Learned:
    """``orders`` lists, for each characteristic, bins whose weights must not fall from one to the next."""
    for _ in range(MOST_REFITS + 1):
        learned = learn(design)
        weights = design.split(learned.plane.weights.copy())
        ties = list(design.ties)
        is_ordered = True
        for j, order in enumerate(orders):
            if (np.diff(weights[j][order]) < -1e-9).any():
                is_ordered = False
                pooling = _pooling(weights[j], design.counts[j], order, ties[j])
                weights[j], ties[j] = pooling @ weights[j], pooling
            weights[j][order] = np.maximum.accumulate(weights[j][order])
        if is_ordered:
            break
        design = replace(design, ties=tuple(ties))
    return replace(learned, plane=Hyperplane(np.concatenate(weights), learned.plane.offset))


def _pooling(weights: Floats, rows: Ints, order: list[int], tie: Floats) -> Floats:
    """The matrix that averages adjacent violators (isotonic regression), and bins that were tied before."""
    counts = rows + 1e-6

    def mean(pool: list[int]) -> float:
        return float(np.average(weights[pool], weights=counts[pool]))

    pools: list[list[int]] = []
    for code in order:
        pool = [code]
        while pools and (mean(pools[-1]) > mean(pool) or tie[pools[-1][-1], pool[0]]):
            pool = pools.pop() + pool
        pools.append(pool)
    pooling = np.eye(len(weights))
    for pool in pools:
        pooling[np.ix_(pool, pool)] = counts[pool] / counts[pool].sum()
    return pooling
