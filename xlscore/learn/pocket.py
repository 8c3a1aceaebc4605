"""Gallant's pocket algorithm with ratchet, judged by cost."""

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn import compiled, kernels
from xlscore.learn.inputs import Hyperplane, Inputs
from xlscore.learn.packed import Packed, constant_rule, examples, has_both_classes, hyperplane

_TICKETS = 4
"""Places in the urn for a row of mean cost. The cheapest row has one too, or it would never be learned."""

_READS = 8
"""Rows that the ratchet may read for each iteration."""


def pocket(
    inputs: Inputs | Packed, is_good: Flags, cost: Floats, *, seed: int = 0, iterations: int | None = None
) -> Hyperplane:
    """The cheapest weights that a perceptron passes through, on rows drawn in proportion to their cost.

    The pocket starts with the cheaper constant rule, and changes when a longer run of right decisions also has
    a lower training cost. The search ends with no error, or after `iterations` draws.
    """
    if iterations is not None and iterations < 1:
        raise ValueError("iterations must be above 0")
    packed, signed = examples(inputs, is_good, cost)
    constant = constant_rule(packed.size, signed)
    if not has_both_classes(signed):
        return constant
    cost, rows = np.abs(signed), len(signed)
    urn = np.repeat(np.arange(rows), np.maximum(1, np.rint(cost / cost.mean() * _TICKETS)).astype(np.int64))
    weights, candidate = np.zeros((2, packed.size + 1))
    kept = np.append(constant.weights, constant.offset)
    compiled.run(
        kernels.pocket_search, *packed.stepping()[0], signed, urn, iterations or 500_000 + 10 * rows,
        rows // _READS, np.array([seed], np.uint64), weights, candidate, kept,
        float(cost[signed * constant.offset < 0].sum()),
    )  # fmt: skip
    return hyperplane(kept)
