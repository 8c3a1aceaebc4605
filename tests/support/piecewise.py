"""Synthetic loans that no single hyperplane divides, and DIPOL trained on them."""

import numpy as np

from xlscore.options import resolve
from xlscore.sample.reading import read_sample
from xlscore.table.sources.opening import open_book
from xlscore.training.train import train


def loans(rows=400, seed=0):
    """The bad customers are the young with high incomes and the old with low ones."""
    random = np.random.default_rng(seed)
    is_old, is_rich = random.random((2, rows)) < 0.5
    return {
        "age": np.round(random.normal(30 + 30 * is_old, 3), 1).tolist(),
        "income": np.round(random.normal(30_000 + 40_000 * is_rich, 4_000), 2).tolist(),
        "home": random.choice(["own", "rent"], rows, p=[0.9, 0.1]).tolist(),
        "outcome": np.where(is_old == is_rich, "good", "bad").tolist(),
    }


def table_of(columns):
    book = open_book(columns)
    return book.table(book.sheet_names()[0])


def trained(columns, **given):
    options = resolve(
        {
            "method": "dipol",
            "label": "outcome",
            "clusters": 2,
            "include": [*{"age"} & columns.keys()],
            **given,
        }
    )
    return train(read_sample(table_of(columns), options).sample, options)
