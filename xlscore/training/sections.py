"""Laying out one characteristic on the card: its counts, and neighbouring ranges of equal points as one."""

import math
from dataclasses import replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.model.scorecard import BayesTerms, Section
from xlscore.sample.bins import Characteristic, ranges

MOST_COST_RATIO = 2.0


def make_section(
    characteristic: Characteristic,
    points: Ints,
    terms: Floats | None,
    bins: Ints,
    is_good: Flags,
    reason: str,
    may_merge: bool,
) -> Section:
    """``terms`` has a row each for the Bayes rule's log-odds, log gain and log loss."""
    bad, good = np.bincount(2 * bins + is_good, minlength=2 * len(points)).reshape(-1, 2).T
    firsts = list(range(len(points)))
    if may_merge and characteristic.edges:
        kept = _first_ranges(points[: len(characteristic.edges) + 1], terms)
        others = characteristic.bins[len(characteristic.edges) + 1 :]
        firsts = kept + firsts[len(characteristic.edges) + 1 :]
        edges = [characteristic.edges[first - 1] for first in kept[1:]]
        characteristic = replace(characteristic, bins=(*ranges(edges), *others))
    merged_terms = None
    if terms is not None:
        size = good + bad + 1e-6
        means = np.add.reduceat(terms * size, firsts, axis=1) / np.add.reduceat(size, firsts)
        merged_terms = BayesTerms(*map(tuple, means.round(6).tolist()))
    return Section(
        characteristic,
        tuple(points[firsts].tolist()),
        tuple(np.add.reduceat(good, firsts).tolist()),
        tuple(np.add.reduceat(bad, firsts).tolist()),
        reason,
        merged_terms,
    )


def _first_ranges(points: Ints, terms: Floats | None) -> list[int]:
    """The first of each run of equal points. Loans of very different size stay apart, for their expected profit."""
    firsts = [0]
    for code in range(1, len(points)):
        ratio = 1.0 if terms is None else math.exp(np.abs(terms[1:, code] - terms[1:, firsts[-1]]).max())
        if points[code] != points[code - 1] or ratio > MOST_COST_RATIO:
            firsts.append(code)
    return firsts
