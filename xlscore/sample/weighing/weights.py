"""How many accounts each row stands for."""

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Note, XlscoreError
from xlscore.options import Options
from xlscore.sample.language.expression import compute
from xlscore.sample.weighing.costs import row_values
from xlscore.table.table import Table

SAMPLING_WEIGHT = "xlscore_weight"
"""The column in which a sample drawn from a larger table says how many rows each stands for."""
_LARGEST = 1e12


def weight_columns(table: Table, options: Options) -> list[str]:
    head = table.take(np.arange(min(len(table), 1)))
    return (
        [column.name for column in compute(options.weight, head, "weight").columns] if options.weight else []
    )


def has_weights(table: Table, options: Options) -> bool:
    """A later table need not have been sampled as the training table was."""
    try:
        weight_columns(table, options)
    except XlscoreError:
        return False
    return bool(options.weight)


def read_weights(table: Table, options: Options) -> Floats:
    """1 for each row of a table that has no weights."""
    weight = (
        row_weights(options.weight, table)
        if options.weight and has_weights(table, options)
        else np.ones(len(table))
    )
    return weight * row_weights(SAMPLING_WEIGHT, table) if table.find(SAMPLING_WEIGHT) else weight


def row_weights(text: str, table: Table) -> Floats:
    weight = row_values(text, table, "weight", np.ones(len(table), dtype=bool))
    faulty = np.flatnonzero((weight < 0) | (weight > _LARGEST))
    if len(faulty):
        row, columns = int(faulty[0]), compute(text, table, "weight").columns
        raise InputError(
            f"the weight is {weight[row]:g}, which is no number of accounts. Enter how many accounts the row stands "
            "for, or 0 to leave it out.",
            table.place(columns[0], row) if columns else None,
        )
    return weight


def at_bad_rate(weight: Floats, labels: Ints, bad_rate: float) -> Floats:
    """An extract usually holds all the bad accounts and some of the good, so the good ones are scaled."""
    good, bad = weight[labels > 0].sum(), weight[labels == 0].sum()
    if not (good and bad):
        return weight
    return np.where(labels > 0, weight * (bad / good * (1 - bad_rate) / bad_rate), weight)


def weight_note(weight: Floats, labels: Ints) -> Note:
    bad = weight[labels == 0].sum()
    return Note(
        f"with their weights the {len(weight):,} rows stand for {weight.sum():,.0f} accounts, of which {bad:,.0f} are "
        f"bad: {bad / weight.sum():.1%}, against {np.mean(labels == 0):.1%} of the rows."
    )
