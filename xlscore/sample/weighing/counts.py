"""Weights that count loans, as against sampling weights.

A row with the count 400 is 400 loans that were really seen, and is as certain as they are. A row with the sampling
weight 400 is one loan, which stands for others that nobody looked at.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.sample import Sample
from xlscore.sample.weighing.costs import cost_columns
from xlscore.sample.weighing.weights import SAMPLING_WEIGHT, row_weights, weight_columns

MOST_LOANS = 300_000
"""The rows that a table of counts is unfolded into. Past this, a row stands for several loans."""
_FEWEST_PARTS = 20
"""Of a row with so many loans, so that every fold gets its share."""


def with_counts(sample: Sample, options: Options) -> Sample:
    """With the multiplicity of each row, if its weights count loans."""
    if not options.weight or (options.weight_kind or _kind(sample, options)) != "counts":
        return sample
    counts = row_weights(options.weight, sample.table)
    broken = np.flatnonzero(counts % 1)
    if len(broken):
        raise InputError(
            f"the weight is {counts[broken[0]]:g}, which is no count of loans. Enter a whole number, or set the "
            "option weight_kind to sampling.",
            Place(sample.table.name, int(sample.table.row_numbers[broken[0]])),
        )
    return replace(sample, multiplicity=counts)


def kind_notes(sample: Sample, options: Options) -> list[Note]:
    """Says that the weights were taken for counts, or asks where that is unclear."""
    if not options.weight or options.weight_kind:
        return []
    if sample.multiplicity is not None:
        message = (
            f"the weights count loans: the {len(sample):,} rows are {sample.loans():,} loans. If they are sampling "
            "weights, set the option weight_kind to sampling."
        )
        return [Note(message)]
    question = (
        f'does the weight "{options.weight}" count loans that were really seen, or is it a sampling weight? Until '
        "the option weight_kind says counts or sampling, each row is only as certain as one loan."
    )
    return [] if _kind(sample, options) else [Note(question, Place(sample.table.name), "warning")]


def as_loans(sample: Sample, most: int = MOST_LOANS) -> Sample:
    """A table of counts with a row for each loan, so that bins, folds and the bootstrap treat it as those loans."""
    counts = sample.multiplicity
    if counts is None:
        return sample
    if counts.sum() <= most:
        parts, loans_per_part = counts, None
    else:
        fewest = min(_FEWEST_PARTS, max(1, most // len(sample)))
        parts = np.clip(np.ceil(counts * most / counts.sum()), np.minimum(fewest, counts), counts)
        loans_per_part = counts / parts
    rows = np.repeat(np.arange(len(sample)), parts.astype(np.intp))
    weight = (sample.weight / parts)[rows]
    multiplicity = None if loans_per_part is None else loans_per_part[rows]
    return replace(sample.take(rows), weight=weight, multiplicity=multiplicity)


def _kind(sample: Sample, options: Options) -> Literal["counts", "sampling"] | None:
    """By the weights and the rows first, and only then by the name, since SAS calls sampling weights ``_freq_``."""
    counts, columns = row_weights(str(options.weight), sample.table), weight_columns(sample.table, options)
    if (counts % 1).any() or (counts == 1).all() or not columns or sample.table.find(SAMPLING_WEIGHT):
        return "sampling"
    is_by_outcome = all(
        len(np.unique(counts[sample.labels == label])) == 1 for label in np.unique(sample.labels)
    )
    if is_by_outcome:
        return "sampling"
    if _is_cross_table(sample, {*columns, sample.outcome.column, *cost_columns(sample.table, options)}):
        return "counts"
    if all(map(names.is_weight, columns)):
        return "sampling"
    # Strata have a few weights between them, while counts take all small values.
    values = np.unique(counts)
    are_consecutive = len(values) > 2 and values[-1] - values[0] == len(values) - 1
    is_like_counts = len(values) > 10 or are_consecutive
    return "counts" if is_like_counts and all(map(names.is_count, columns)) else None


def _is_cross_table(sample: Sample, others: Collection[str]) -> bool:
    """Whether each kind of applicant has one row for each outcome, as the output of a GROUP BY has."""
    kinds = np.zeros(len(sample), dtype=np.int64)
    for column in sample.table.columns:
        if column.name in others:
            continue
        size = len(column.categories.keys)
        if size <= 0.75 * len(
            sample
        ):  # A column that differs from row to row numbers them or holds their totals.
            kinds = np.unique(kinds * (size + 1) + column.categories.codes + 1, return_inverse=True)[1]
    if len(np.unique(kinds * len(sample.outcome.classes) + sample.labels)) < len(sample):
        return False
    return bool(np.isin(kinds[~sample.is_good], kinds[sample.is_good]).mean() > 0.5)
