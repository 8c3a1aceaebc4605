"""Of a wide table's candidates, those worth a place in the full model."""

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.sample.sample import Sample
from xlscore.training.bins.classing import Classing
from xlscore.training.evidence import evidence_weights
from xlscore.training.tuning import DEAL_SHORTLIST, SHORTLIST, SHORTLIST_ROWS
from xlscore.training.weights.design import some_rows


def shortlist(sample: Sample, classings: list[Classing], most: int) -> list[int]:
    """The kept, those that tell most of the costs, and then forward selection on the weights of evidence."""
    if len(classings) <= (size := max(SHORTLIST, 2 * most)):
        return list(range(len(classings)))
    rows = some_rows(len(sample), SHORTLIST_ROWS)
    chosen = [j for j, classing in enumerate(classings) if classing.predictor.is_kept]
    chosen += [j for j in _telling_of_costs(sample, classings, rows) if j not in chosen]
    root = np.sqrt(evidence_weights(sample)[rows]).astype(np.float32)
    inputs = np.array([np.append(x.log_odds, 0).astype(np.float32)[x.codes[rows]] * root for x in classings])
    inputs /= np.linalg.norm(inputs, axis=1, keepdims=True) + 1e-9
    square = (inputs @ inputs.T).astype(np.float64)
    alone = np.array([np.sqrt(x.log_odds**2 @ x.curvature) * (x.reliability + 1e-3) for x in classings])
    left, is_open = alone.copy(), np.ones(len(classings), dtype=bool)
    for step in range(max(size, len(chosen))):
        if step == len(chosen):
            gains = left / np.sqrt(np.maximum(square.diagonal(), 0) + 0.1) + 0.1 * alone
            chosen.append(int(np.where(is_open, gains, -np.inf).argmax()))
        j = chosen[step]
        share = square[j] / (square[j, j] + 0.1)
        left, square, is_open[j] = left - share * left[j], square - np.outer(share, square[j]), False
    return sorted(chosen)


def _telling_of_costs(sample: Sample, classings: list[Classing], rows: Ints) -> list[int]:
    """Those whose bins differ most in the ratio of gain to loss, or in the size of each class's costs."""
    is_good = sample.is_good[rows]

    def logs(amounts: Floats) -> Floats:
        amounts = np.abs(np.nan_to_num(amounts[rows]))
        return np.log(amounts + 0.01 * (amounts.mean() or 1.0))

    if sample.gain is None or sample.loss is None:
        parts = [(rows[own], logs(sample.cost)[own]) for own in (is_good, ~is_good) if own.any()]
    else:
        parts = [(rows, logs(sample.gain) - logs(sample.loss)), (rows, logs(sample.loss))]
    chosen: list[int] = []
    for own, values in parts:
        values = values - values.mean()
        for _ in range(DEAL_SHORTLIST // 2 if values.std() > 1e-3 else 0):
            fits = [np.bincount(x.codes[own], values) / (np.bincount(x.codes[own]) + 1) for x in classings]
            fitted = [fit[x.codes[own]] for fit, x in zip(fits, classings, strict=True)]
            chosen.append(j := int(np.argmax([part @ values for part in fitted])))
            values = values - fitted[j]
    return list(dict.fromkeys(chosen))
