"""Whether a table holds the rows that a model was learned from, judged by a few of their hashes."""

from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.model.base import Model
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Table

_SKETCHED_ROWS = 32
_GOOD_PART = 0.25


def sketch(model: Model, table: Table) -> tuple[int, ...]:
    """The smallest of the rows' hashes, which are a fair sample of the rows (a bottom-k sketch).

    Rows that have a twin are passed over: any table may have those.
    """
    hashes, counts = np.unique(_row_hashes(model, table), return_counts=True)
    return tuple(hashes[counts == 1][:_SKETCHED_ROWS].astype(np.uint32).tolist())


def training_share(model: Model, table: Table) -> float:
    """About what share of the training rows are in this table; 0 where it cannot be told."""
    if not model.record.recalibration and _has_counts_of(model, table):
        return 1.0
    return _sketched_share(model, model.record.sketch, table)


def holds_recalibration(model: Model, table: Table) -> bool:
    """Whether a good part of the loans that a card was recalibrated on are in this table."""
    if not model.record.recalibration:
        return False
    sketched = model.record.figures.get("recalibration", {}).get("sketch", ())
    return _has_counts_of(model, table) or _sketched_share(model, sketched, table) >= _GOOD_PART


def _sketched_share(model: Model, sketched: Sequence[int], table: Table) -> float:
    if len(sketched) < _SKETCHED_ROWS // 2:
        return 0.0
    # A row that was alone in training and is common here has come back by chance.
    hashes, counts = np.unique(_row_hashes(model, table).astype(np.uint32), return_counts=True)
    return float(np.isin(sketched, hashes[counts <= 2]).mean())


def copies_of_training(training: Sample, table: Table) -> Flags:
    """The rows of a table that equal a training row in every predictor. One that has a twin there may be anybody's."""
    known, counts = np.unique(_hashes(training.predictors, training.table), return_counts=True)
    return np.isin(_hashes(training.predictors, table), known[counts == 1])


def _has_counts_of(model: Model, table: Table) -> bool:
    return isinstance(model, Scorecard) and all(
        np.array_equal(np.bincount(s.characteristic.codes(table), minlength=len(s.good)), s.row_counts)
        for s in model.as_fitted().sections
    )


def _row_hashes(model: Model, table: Table) -> Ints:
    return _hashes(model.characteristics, table)


def _hashes(items: Iterable[Characteristic | Predictor], table: Table) -> Ints:
    hashes = np.zeros(len(table), dtype=np.uint64)
    for item in items:
        for name in item.columns:
            column = table.column(name)
            if item.kind == "category":
                keys = [crc32(key.encode(errors="replace")) for key in column.categories.keys]
                values = np.array([*keys, 0], dtype=np.uint64)[column.categories.codes]
            else:
                # Single precision, since programs differ in the last digits that they save.
                with np.errstate(over="ignore"):
                    values = np.nan_to_num(column.numbers + 0.0, nan=-1e38).astype(np.float32).view(np.uint32)
            hashes = (hashes + values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(32)
    return hashes
