"""Of a wide table's candidates, those worth a place in the full model."""

from collections.abc import Sequence

import numpy as np

from xlscore.sample.sample import Sample
from xlscore.training.bins.classing import Classing
from xlscore.training.evidence import evidence_weights
from xlscore.training.tuning import SHORTLIST, SHORTLIST_ALONE, SHORTLIST_RIDGE, SHORTLIST_ROWS
from xlscore.training.weights.design import some_rows


def shortlist(sample: Sample, classings: Sequence[Classing], fixed: Sequence[int], most: int) -> list[int]:
    """The ``fixed`` ones, and then forward selection in a linear model on the weights of evidence.

    Each step takes the candidate whose z-score, given those before it, is largest, and sweeps it out of the others.
    """
    size = max(SHORTLIST, 2 * most)
    if len(classings) <= size:
        return list(range(len(classings)))
    rows = some_rows(len(sample), SHORTLIST_ROWS)
    root = np.sqrt(evidence_weights(sample)[rows]).astype(np.float32)
    inputs = np.array([np.append(x.log_odds, 0).astype(np.float32)[x.codes[rows]] * root for x in classings])
    inputs /= np.linalg.norm(inputs, axis=1, keepdims=True) + 1e-9
    correlation = (inputs @ inputs.T).astype(np.float64)
    z_alone = np.array([np.sqrt(x.log_odds**2 @ x.curvature) * (x.reliability + 1e-3) for x in classings])

    chosen, z_left = list(fixed), z_alone.copy()
    for step in range(max(size, len(chosen))):
        if step == len(chosen):
            variance_left = np.maximum(correlation.diagonal(), 0) + SHORTLIST_RIDGE
            gains = z_left / np.sqrt(variance_left) + SHORTLIST_ALONE * z_alone
            gains[chosen] = -np.inf
            chosen.append(int(gains.argmax()))
        j = chosen[step]
        slopes = correlation[j] / (correlation[j, j] + SHORTLIST_RIDGE)
        z_left = z_left - slopes * z_left[j]
        correlation = correlation - np.outer(slopes, correlation[j])
    return sorted(chosen)
