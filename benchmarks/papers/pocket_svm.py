"""Falkowski and Clausen's experiment: the pocket algorithm against the SVM, on 200 rows and 200 more."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InseparableError
from xlscore.learn.inputs import Codes
from xlscore.learn.pocket import pocket
from xlscore.learn.svm import svm
from xlscore.options import resolve
from xlscore.sample.reading import read_sample
from xlscore.sample.sample import Sample
from xlscore.table.sources.opening import open_book
from xlscore.training.bins.binning import make_characteristics

WORKBOOKS = Path(__file__).parents[2] / "workbooks"
GOOD, BAD = 160, 40
ACCEPT_ALL = BAD / (GOOD + BAD)
ITERATIONS = 50_000
CS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, math.inf)
"""In the paper's terms. Its dual lacks the ½, so the standard form has twice the C."""


def german_credit() -> Sample:
    table = open_book(WORKBOOKS / "german_credit.xlsx").table("Loans")
    return read_sample(table, resolve({"label": "class"})).sample


def synthetic_table() -> Sample:
    """The rows of both sheets together."""
    book = open_book(WORKBOOKS / "binary_table.xlsx")
    columns = {
        column.name: np.append(column.numbers, book.table("Test").column(column.name).numbers)
        for column in book.table("Learn").columns
    }
    pooled = open_book(columns)
    return read_sample(pooled.table(pooled.sheet_names()[0]), resolve({})).sample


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
    parts = learn, _ = split(sample, seed)
    characteristics = make_characteristics(sample.take(learn), resolve({"max_bins": 4}))
    # The last code of each characteristic is that of an unseen value, whose weight stays 0.
    starts = np.cumsum([0, *(item.unseen + 1 for item in characteristics)])
    bins = np.column_stack([item.codes(sample.table) for item in characteristics]) + starts[:-1]
    codes = Codes(np.ascontiguousarray(bins, np.uint16), starts)
    rows = codes[learn], sample.is_good[learn], np.ones(len(learn))

    planes = [pocket(*rows, seed=seed, iterations=ITERATIONS)]
    for c in CS:
        try:
            planes.append(svm(*rows, c=2 * c))
        except InseparableError:
            planes.append(None)
    return [
        tuple(
            ((plane.margins(codes[p]) > 0) != sample.is_good[p]).mean() if plane else math.nan for p in parts
        )
        for plane in planes
    ]
