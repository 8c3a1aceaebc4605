"""Falkowski and Clausen's experiment: the pocket algorithm against the SVM, on 200 rows and 200 more."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InseparableError
from xlscore.options import resolve
from xlscore.sample.reading import read_sample
from xlscore.sample.sample import Sample
from xlscore.table.sources.opening import open_book
from xlscore.training.train import train

WORKBOOKS = Path(__file__).parents[2] / "workbooks"
GOOD, BAD = 160, 40
ACCEPT_ALL = BAD / (GOOD + BAD)
CS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, math.inf)
"""In the paper's terms. Its dual lacks the ½, so the standard form has twice the C."""


def german_credit() -> Sample:
    """With all 20 attributes, as in the papers: those that a lender may not use too, and age without its rule.

    Plain inputs keep the costs equal.
    """
    table = open_book(WORKBOOKS / "german_credit.xlsx").table("Loans")
    protected = read_sample(table, resolve({"label": "class"})).sample.protected
    return read_sample(
        table, resolve({"label": "class", "include": list(protected), "inputs": "plain"})
    ).sample


def synthetic_table() -> Sample:
    """The rows of both sheets together, with age free of its rule."""
    book = open_book(WORKBOOKS / "binary_table.xlsx")
    columns = {
        column.name: np.append(column.numbers, book.table("Test").column(column.name).numbers)
        for column in book.table("Learn").columns
    }
    pooled = open_book(columns)
    return read_sample(
        pooled.table(pooled.sheet_names()[0]), resolve({"inputs": "plain", "include": ["age"]})
    ).sample


@dataclass(frozen=True)
class Errors:
    """Splits × learners: the pocket, then the SVM at each of `CS`. NaN where there is no hard margin."""

    training: Floats
    test: Floats

    @property
    def separable(self) -> int:
        return int(np.isfinite(self.test[:, -1]).sum())

    def svm(self, c: float) -> Floats:
        return self.test[:, 1 + CS.index(c)]

    @property
    def pocket(self) -> Floats:
        return self.test[:, 0]


def repeated(sample: Sample, splits: int) -> Errors:
    training, test = np.moveaxis([_errors(sample, seed) for seed in range(splits)], -1, 0)
    return Errors(training, test)


def split(sample: Sample, seed: int) -> tuple[Ints, Ints]:
    """Two sets of rows with none in common, each of 160 good and 40 bad customers."""
    random = np.random.default_rng(seed)
    good, bad = (random.permutation(np.flatnonzero(rows)) for rows in (sample.is_good, ~sample.is_good))
    return np.append(good[:GOOD], bad[:BAD]), np.append(good[GOOD : 2 * GOOD], bad[BAD : 2 * BAD])


def _errors(sample: Sample, seed: int) -> list[tuple[float, ...]]:
    """Of the cards that the buttons give on plain inputs, with every characteristic."""
    parts = [sample.take(rows) for rows in split(sample, seed)]
    errors = []
    for learner in ({"method": "pocket"}, *({"method": "svm", "svm_c": 2 * c} for c in CS)):
        options = resolve({"inputs": "plain", "shape": "free", "max_bins": 4, "seed": seed, **learner})
        try:
            card = train(parts[0], options).model
            errors.append(tuple(part.mean(card.predict(part.table) != part.is_good) for part in parts))
        except InseparableError:
            errors.append((math.nan, math.nan))
    return errors
