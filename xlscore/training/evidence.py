"""How much each row tells of the odds, where rows have weights or copies, or several belong to one customer."""

import math
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.additive import effective
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample


def without_copies(sample: Sample) -> Sample:
    """The copies of a row as one row with their weight, since a copy tells nothing new."""
    if sample.family is None:
        return sample
    columns = [sample.table.column(name) for item in sample.predictors for name in item.columns]
    parts = [sample.labels, sample.cost, sample.gain, sample.loss]
    parts += [cells for column in columns for cells in (column.numbers, column.text_codes)]
    _, firsts, inverse = np.unique(sample.family, return_index=True, return_inverse=True)
    own, first = np.arange(len(sample)), firsts[inverse]
    copies = np.flatnonzero(first != own)
    for values in (part for part in parts if part is not None):
        one, other = values[copies], values[first[copies]]
        copies = copies[(one == other) | (np.isnan(one) & np.isnan(other))]
    if not len(copies):
        return sample
    own[copies] = first[copies]
    kept = np.flatnonzero(own == np.arange(len(own)))
    return replace(sample.take(kept), weight=np.bincount(own, sample.weight).astype(np.float64)[kept])


def has_equal_evidence(rows: Rows) -> bool:
    """Whether every row is one independent account."""
    return not rows.is_weighted and rows.worth is None


def evidence_weights(rows: Rows, importance: Floats | None = None) -> Floats:
    """Each row's weight in a likelihood. The sum is the number of independent rows that would tell as much.

    Sampling weights are scaled within each class to Kish's effective number of rows. Sampling a class at another rate
    shifts all log-odds alike, so a fit on these has the portfolio's slopes with the certainty of the rows really
    seen. `prior_shift` gives the shift back. An ``importance`` moves the weight among the rows, at a further cost in
    certainty. Last, each loan counts for its `Rows.worth`.
    """
    weight = np.ones(len(rows))
    if rows.is_weighted:
        for in_class in (rows.is_good, ~rows.is_good):
            if in_class.any():
                weight[in_class] = effective(rows.weight[in_class])
    if importance is not None:
        weight = effective(weight * importance)
    return weight if rows.worth is None else weight * rows.worth


def prior_shift(rows: Rows) -> float:
    """The portfolio's log-odds of being good, less those by `evidence_weights` (King and Zeng's prior correction)."""
    if has_equal_evidence(rows):
        return 0.0
    accounts = np.bincount(rows.is_good, rows.weight, 2)
    evidence = np.bincount(rows.is_good, evidence_weights(rows), 2)
    bad, good = accounts / np.maximum(evidence, 1e-300)
    return math.log(good / bad) if good and bad else 0.0
