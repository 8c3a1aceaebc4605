"""The record that a model keeps of its data and settings."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from xlscore.errors import InputError
from xlscore.evaluate.overlap import sketch
from xlscore.model.base import Model, Record
from xlscore.model.scorecard import Scorecard
from xlscore.options import OPTIONS, Options, as_settings, parse_arguments, resolve
from xlscore.report.sheets.setup_reader import setup_in
from xlscore.sample.reading import Reading, read_test_sample
from xlscore.sample.sample import Outcome, Sample
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import category_key, fold
from xlscore.version import __version__


def record_of(model: Model, reading: Reading, options: Options) -> Record:
    return Record(
        __version__,
        data_hash(reading.table),
        reading.identifier,
        as_settings(options),
        reading.sample.outcome.classes,
        sketch(model, reading.sample.table),
        model.shape if isinstance(model, Scorecard) else "",
    )


def data_hash(table: Table) -> str:
    """SHA-256 of the values as they were read, so that the same table has one hash in every file format."""
    digest = hashlib.sha256()
    for column in table.columns:
        if column.kind == "text":
            keys, cells = column.categories.keys, column.categories.codes.astype("<i4").tobytes()
        else:
            words = column.text_codes[np.isnan(column.numbers)].tolist()
            keys = tuple(fold(column.texts[code]) if code >= 0 else "" for code in words)
            cells = np.nan_to_num(column.numbers + 0.0, nan=-np.inf).astype("<f8").tobytes()
        digest.update(json.dumps([fold(column.name), keys]).encode())
        digest.update(cells)
    return digest.hexdigest()


def differs_from_record(options: Options, model: Model) -> bool:
    method = model.method if options.method == "auto" else options.method
    return _folded(as_settings(replace(options, method=method))) != _folded(model.record.settings)


def _folded(settings: Mapping[str, Any]) -> str:
    """A Setup sheet lists the columns in the table's order and spelling."""
    lists = {name: sorted(map(fold, value)) for name, value in settings.items() if isinstance(value, list)}
    return json.dumps(json.loads(json.dumps({**settings, **lists}).lower()), sort_keys=True)


def recorded_options(model: Model, book: Book | None, arguments: Mapping[str, Any]) -> Options:
    """The options that a model was fitted with; then the book's on costs and validation; then the arguments."""
    recorded = parse_arguments((name, value, None) for name, value in model.record.settings.items())
    setup = setup_in(book)[1] if book else {}
    judging = {
        o.name: setup[o.name] for o in OPTIONS if o.topic in ("Costs", "Validation") and o.name in setup
    }
    return resolve(arguments, recorded, judging)


def rows_with_outcomes(model: Model, table: Table, options: Options) -> Sample:
    """The rows of a later table whose outcome is known, with their costs. They may all be of one class."""
    if not (options.label and options.bad):
        raise InputError("the card does not record its outcome column. Set the options label and bad.")
    column = table.column(options.label, "for the outcome")
    is_recorded = options.bad == model.record.settings.get("bad") and model.record.classes
    others = [label for label in column.categories.labels if category_key(label) != category_key(options.bad)]
    classes = model.record.classes if is_recorded else (options.bad, *others[:1])
    return read_test_sample(table, Outcome(column.name, tuple(classes)), options)
