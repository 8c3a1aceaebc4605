"""How much each row tells of the odds, where rows have weights or copies."""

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


def evidence_weights(rows: Rows) -> Floats:
    """The weights, scaled within each class to its effective number of rows.

    Sampling a class at another rate shifts all log-odds alike, so a fit on these has the portfolio's slopes with
    the certainty of the rows really seen. `prior_shift` gives the shift back.
    """
    weight = np.ones(len(rows))
    for own in (rows.is_good, ~rows.is_good) if rows.is_weighted else ():
        if own.any():
            weight[own] = effective(rows.weight[own])
    return weight


def prior_shift(rows: Rows) -> float:
    """The portfolio's log-odds of being good, less those by `evidence_weights`."""
    if not rows.is_weighted:
        return 0.0
    totals = [np.bincount(rows.is_good, weight, 2) for weight in (rows.weight, evidence_weights(rows))]
    bad, good = totals[0] / np.maximum(totals[1], 1e-300)
    return math.log(good / bad) if good and bad else 0.0
