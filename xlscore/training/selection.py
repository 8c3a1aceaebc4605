"""Choosing the characteristics of a card that may have only so many."""

import numpy as np

from xlscore.training.weights.bayes import fit_rule
from xlscore.training.weights.design import Design


def choose_characteristics(design: Design, most: int) -> list[int]:
    """Backward elimination: drop those that move the Bayes card's score least, and fit again."""
    chosen = list(range(len(design.counts)))
    while len(chosen) > most:
        kept = design.keep(chosen)
        weights = kept.split(fit_rule(kept.without_negative_costs()).plane.weights)
        spread = [
            counts @ (part - np.average(part, weights=counts)) ** 2
            for part, counts in zip(weights, kept.counts, strict=True)
        ]
        dropped = 1 + (len(chosen) - most) // 3
        chosen = sorted(chosen[j] for j in np.argsort(spread, kind="stable")[dropped:])
    return chosen
