"""Points in a given order, from a learner that knows of none: bins that break it are tied, and learned again."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.inputs import Hyperplane
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.order import Order
from xlscore.training.weights.design import Design, Learned

MOST_REFITS = 4

Ordering = Callable[[Classing, Floats], Order]
"""The order that a characteristic must keep, given the weights that it would have without one."""


def learn_in_order(learn: Callable[[Design], Learned], design: Design, ordering: Ordering) -> Learned:
    """The risk weights keep the order, and so do their sums with the deal's. What the refits leave is averaged."""
    for _ in range(MOST_REFITS + 1):
        learned = learn(design)
        parts = design.split(learned.risk.weights), design.split(learned.deal.weights), design.pools
        pooled = [
            ordering(classing, risk).pooled(np.array([risk, risk + deal]), classing.size, pools)
            for classing, risk, deal, pools in zip(design.classings, *parts, strict=True)
        ]
        risk, total = np.hstack([weights for weights, _ in pooled])
        if np.allclose([risk, total], [learned.risk.weights, learned.plane.weights], rtol=0, atol=1e-9):
            break
        design = replace(design, pools=tuple(pools for _, pools in pooled))
    deal = np.where(np.abs(total - risk) < 1e-12, 0, total - risk)
    return replace(
        learned, risk=Hyperplane(risk, learned.risk.offset), deal=Hyperplane(deal, learned.deal.offset)
    )
