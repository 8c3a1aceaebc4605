"""What a trained model gains before it is used: what training saw, the policy, and the record of its making."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from xlscore.errors import Note
from xlscore.evaluate.monitoring.early import development_curve
from xlscore.evaluate.overlap import sketch
from xlscore.model.base import Model, Record
from xlscore.model.bins import Blank
from xlscore.model.known import as_seen, strays
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import OPTIONS, Options, as_settings, parse_arguments, resolve
from xlscore.sample.language.derived import without_derived
from xlscore.sample.language.expression import strangers
from xlscore.sample.reading import Reading
from xlscore.sample.recipe import Recipe
from xlscore.sample.sample import Sample
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import fold, number_text
from xlscore.table.wording import listed
from xlscore.table.writing import Writing
from xlscore.version import __version__
from xlscore.workflow.making.lawfulness import unlawful_rules
from xlscore.workflow.making.policy import with_policy

AnyModel = TypeVar("AnyModel", Scorecard, PiecewiseModel)


def completed(model: Model, sample: Sample, options: Options) -> Model:
    """With the training ranges and the table's own headers; a card also refers its empty bins, and has its policy."""
    table = sample.table
    assert isinstance(model, PiecewiseModel | Scorecard)
    model = replace(model, record=replace(model.record, settings={"derive": options.derive}))
    if isinstance(model, PiecewiseModel):
        encodings = (replace(x, characteristic=as_seen(x.characteristic, table)) for x in model.encodings)
        return with_writing(replace(model, encodings=tuple(encodings)), table)
    sections = [
        _referring(replace(x, characteristic=as_seen(x.characteristic, table)), sample)
        for x in model.sections
    ]
    card = with_policy(replace(model, sections=tuple(sections)), options, sample)
    names = (*card.columns, *card.optional_columns)
    headers = {name: header for name in names if (header := table.column(name).header or name) != name}
    return with_writing(replace(card, record=replace(card.record, headers=headers)), table)


def with_writing(model: AnyModel, table: Table) -> AnyModel:
    """It remembers how the table wrote the columns that it takes for numbers."""
    categories = {
        fold(name) for item in model.characteristics if item.kind != "number" for name in item.columns
    }
    names = (*model.columns, *model.optional_columns)
    found = {name: Writing.of(table.column(name)) for name in names if fold(name) not in categories}
    writing = {name: known for name, known in found.items() if known}
    return replace(model, record=replace(model.record, writing=writing))


def _referring(section: Section, sample: Sample) -> Section:
    """A bin that no training row fell in is treated as an unseen value is: it gets neutral points, and is referred."""
    item, rows = section.characteristic, section.row_counts
    if item.segment and item.segment.is_thin:  # It was learned from the rows of all segments.
        rows = tuple(np.bincount(item.codes_within(sample.table), minlength=len(rows)))
    predictor = sample.predictor_of(item.name, item.segment)
    takes_blanks = predictor is not None and predictor.blank in ("neutral", "worst")
    bins = enumerate(item.within.bins)
    empty = tuple(k for k, bin in bins if not rows[k] and not (takes_blanks and bin == Blank()))

    def neutral(values: Any) -> Any:
        return values and tuple(values[-1] if code in empty else value for code, value in enumerate(values))

    deal = neutral(section.deal_points)
    return replace(
        section,
        points=neutral(section.points),
        deal_points=deal if deal and any(deal) else None,
        referred=empty,
    )


def completion_notes(model: Model, table: Table, options: Options) -> Iterator[Note]:
    """On what `completed` found."""
    for item in model.characteristics:
        if values := strays(item, table):
            shown = "dates" if item.is_date else listed([*map(number_text, values)])
            message = (
                f'"{item.title}" has {shown} in very few rows, far from all its other values. Such a value is '
                "flagged and referred. Correct those rows, or list a code in the option special."
            )
            yield Note(message, table.place(table.column(item.name)), "warning")
    if not isinstance(model, Scorecard):
        return
    for section in (section for section in model.sections if section.referred):
        labels = listed([f'"{section.labels[code]}"' for code in section.referred])
        message = (
            f'no training row has "{section.name}" in {labels}. An applicant there is flagged and referred.'
        )
        yield Note(message, table.place(table.column(section.characteristic.columns[0])), "warning")
    for rule in model.policy.rules:
        for column, value in strangers(rule.tree, table):
            message = f'the rule "{rule}" looks for "{value}", which no row has. Check the spelling.'
            yield Note(message, table.place(column), "warning")
    yield from unlawful_rules(model, table, options)
    for test in model.policy.scope:
        shown = listed([f'"{value}"' for value in test.values])
        yield Note(
            f'the card was learned only from loans whose "{test.name}" is {"not " if test.is_negated else ""}{shown}. '
            "Any other applicant is flagged and referred."
        )
    if isinstance(options.grades, int) and (count := len(model.policy.grades)) < options.grades:
        yield Note(f"the card's PDs fill only {count} of the {options.grades} grades.", level="warning")


def record_of(model: Model, reading: Reading, options: Options) -> Record:
    return Record(
        __version__,
        data_hash(reading.table),
        reading.identifier,
        as_settings(options),
        reading.sample.outcome.rated,
        sketch(model, reading.sample.table),
        model.shape if isinstance(model, Scorecard) else "",
        model.record.headers,
        development_curve(reading.loans),
        model.record.writing,
        labels=model.record.labels,
    )


def data_hash(table: Table) -> str:
    """SHA-256 of the values as they were read, so that the same table has one hash in every file format."""
    digest = hashlib.sha256()
    for column in without_derived(table).columns:
        if column.kind == "text":
            keys, cells = column.categories.keys, column.categories.codes.astype("<i4").tobytes()
        else:
            words = column.text_codes[np.isnan(column.numbers)].tolist()
            keys = tuple(fold(column.texts[code]) if code >= 0 else "" for code in words)
            cells = np.nan_to_num(column.numbers + 0.0, nan=-np.inf).astype("<f8").tobytes()
        digest.update(json.dumps([fold(column.name), keys]).encode())
        digest.update(cells)
    return digest.hexdigest()


def recorded_options(model: Model, book: Book | None, arguments: Mapping[str, Any]) -> Options:
    """The options that a model was fitted with; then the book's on costs and validation; then the arguments."""
    recorded = parse_arguments((name, value, None) for name, value in model.record.settings.items())
    setup = setup_in(book)[1] if book else {}
    judging = {
        o.name: setup[o.name]
        for o in OPTIONS
        if o.topic in ("Costs", "Validation", "Other tables") and o.name in setup
    }
    options = resolve(arguments, judging, card=recorded)
    where = arguments.get("where")
    if isinstance(where, str) and not where.strip():  # Given empty, it lifts the one that the card records.
        return replace(options, where=None)
    return options


def recipe_of(model: Model, options: Options | None = None) -> Recipe:
    """The recipe that a model was made by, or with `recorded_options` the one of this run.

    A card of any version keeps its recipe's options among the settings of its record.
    """
    return Recipe.of(options or recorded_options(model, None, {}), model.record.classes)
