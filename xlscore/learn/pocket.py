"""Gallant's pocket algorithm with ratchet, judged by cost."""

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.inputs import Hyperplane, Inputs
from xlscore.learn.packed import Packed, constant_rule, examples, has_both_classes, hyperplane, loops

_TICKETS = 4
"""Places in the urn for a row of mean cost. The cheapest row has one too, or it would never be learned."""

_READS = 8
"""Rows that the ratchet may read for each iteration."""

_RESTARTS = 100
_FINENESS = (0, 2, 8, 32, 128)
"""The mean margin, in steps, with which the searches start in turn. 0 is a start from nothing."""


def pocket(
    inputs: Inputs | Packed, is_good: Flags, cost: Floats, *, seed: int = 0, iterations: int | None = None
) -> Hyperplane:
    """The cheapest weights that a perceptron passes through, on rows drawn in proportion to their cost.

    The pocket starts with the cheaper constant rule, and changes when a longer run of right decisions also has
    a lower training cost. The search ends with no error, or after `iterations` draws.

    Half of the draws go to one search from zero weights. Where classes overlap, its weights stay a few steps long
    and so can only point roughly. The other half go to short searches from multiples of the pocket's weights.
    """
    if iterations is not None and iterations < 1:
        raise ValueError("iterations must be above 0")
    packed, signed = examples(inputs, is_good, cost)
    constant = constant_rule(packed.size, signed)
    if not has_both_classes(signed):
        return constant
    cost, rows = np.abs(signed), len(signed)
    urn = np.repeat(np.arange(rows), np.maximum(1, np.rint(cost / cost.mean() * _TICKETS)).astype(np.int64))
    arrays, square = packed.stepping()
    kept, candidate = np.append(constant.weights, constant.offset * square), np.zeros(packed.size + 1)
    state, margins, tie = np.array([seed], np.uint64), np.empty(rows), 1e-9 * square
    iterations = iterations or 1_000_000 + 20 * rows
    restarts = min(_RESTARTS, iterations // 2_000)
    each = iterations // (2 * restarts or 1)
    for restart, draws in enumerate([iterations - restarts * each, *[each] * restarts]):
        loops().margins(packed.columns, packed.values, kept, margins)
        is_wrong = signed * margins <= tie * cost
        if not is_wrong.any():
            break
        weights = kept * (_FINENESS[restart % len(_FINENESS)] * square / np.abs(margins).mean())
        best = float(cost[is_wrong].sum())
        settings = signed, urn, draws, rows // _READS
        loops().pocket_search(*arrays, *settings, state, weights, candidate, kept, best, tie)
    return hyperplane(kept)
