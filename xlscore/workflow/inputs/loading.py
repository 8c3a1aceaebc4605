"""What every use case starts from: options, the table and the model."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xlscore.engine.history import refuse_loan_months
from xlscore.engine.large import MOST_ROWS, in_engine, is_large
from xlscore.engine.sampling import drawn, drawn_in_memory
from xlscore.errors import InputError, Note, Place, XlscoreError
from xlscore.model.base import Model
from xlscore.model.load import load_model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, parse_arguments, resolve
from xlscore.report.card.reader import has_card, read_card
from xlscore.report.sheets.regions import read_regions
from xlscore.sample.language.derived import raw_columns
from xlscore.sample.later import read_later
from xlscore.sample.reading import Reading, read_sample, require_outcome
from xlscore.sample.recipe import Loans, Recipe
from xlscore.sample.timing.horizon import has_history
from xlscore.settings.characteristics_sheet import reclassed
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, find_sheet, own_sheets
from xlscore.table.sources.opening import open_book
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.workflow.inputs.linking import Links, sheet_named

Arguments = Mapping[str, Any]
"""Options by their keyword, as a user gave them."""


@dataclass(frozen=True, eq=False)
class Job:
    """A table that has been read for learning."""

    book: Book
    options: Options
    reading: Reading

    @property
    def recipe(self) -> Recipe:
        """For the job's other tables. Its options describe the training table, but the bad rate is of them all."""
        return replace(Recipe.of(self.options), given=frozenset({"bad_rate"}))


def open_data(data: object, arguments: Arguments) -> Book:
    """A file, a database or a table in memory. How to open it never comes from a Setup sheet."""
    options = resolve({name: arguments.get(name) for name in ("encoding", "separator", "table", "query")})
    return open_book(data, options.encoding, options.separator, options.table, options.query)


def read_options(book: Book, arguments: Arguments) -> tuple[Options, list[Note]]:
    """The arguments, over what was changed on the Characteristics sheet, over the Setup sheet."""
    name, setup = setup_in(book)
    notes = []
    if setup:
        notes.append(Note(f'the options on the sheet "{name}" are used, where no argument overrides them.'))
    sheet = own_sheets(book).get("characteristics")
    changes = list(reclassed(book.cells(sheet), sheet)) if sheet else []
    if changes:
        listed = ", ".join(f'{option} of "{column}"' for option, column, _, _ in changes)
        notes.append(Note(f'the changes on the sheet "{sheet}" are used: {listed}.'))
    changed = []
    for option, column, value, place in changes:
        if value is None:
            setup[option] = {
                key: item for key, item in setup.get(option, {}).items() if fold(key) != fold(column)
            }
        else:
            changed.append((option, value if option in ("keep", "exclude") else {column: value}, place))
    return resolve(arguments, setup, characteristics=parse_arguments(changed)), notes


def sheet_to_test(book: Book, options: Options) -> str | None:
    return sheet_named(book, options.test)


def learning_table(book: Book, options: Options) -> Table:
    """With the columns of its other tables."""
    links = Links(book, options)
    if is_large(book) and not links:
        with in_engine(book, options.decimal) as large:
            refuse_loan_months(large, options.customer)
            return drawn(large, options)
    others = {
        sheet_named(book, options.rejects): "table of the refused",
        sheet_to_test(book, options): "test table",
    }

    def require(table: Table) -> bool:
        """Whether the outcome is in its usual place, which settles a choice between sheets."""
        if other := others.get(table.name):
            raise InputError(f"this is the {other}. Name another with the option sheet.", Place(table.name))
        return require_outcome(table, options)[0].column == table.columns[-1].name

    table = links.chosen(options.sheet, require)
    return drawn_in_memory(table, options) if is_large(book) and len(table) > MOST_ROWS else table


def read_job(book: Book, arguments: Arguments) -> Job:
    options, notes = read_options(book, arguments)
    reading = read_sample(learning_table(book, options), options)
    return Job(book, reading.settled(options), replace(reading, notes=(*notes, *reading.notes)))


def read_test(job: Job) -> Loans | None:
    """The table of the option test, which names a sheet of the same workbook or else a file."""
    options, sample = job.options, job.reading.sample
    if not options.test:
        return None

    def require(table: Table) -> None:
        for name in _predictor_columns(job):
            table.column(name, "in the test table")

    table = _second_table(job, "test", options.test_sheet, require)
    loans = read_later(job.recipe, table, "testing", outcome=sample.outcome)
    loans.sample()  # A fault in its costs is told before the learning, which may take long.
    return loans


def read_rejects(job: Job) -> Loans | None:
    """The table of the option rejects. In a file of several, it is the one that has some of the predictors."""
    names = _predictor_columns(job)

    def require(table: Table) -> None:
        if not any(map(table.find, names)):
            raise InputError(
                f'the refused applicants have none of the predictors, such as "{names[0]}". Use the same headers.',
                Place(table.name),
            )

    if sheet_named(job.book, job.options.rejects) == job.reading.table.name:
        raise InputError(
            "the option rejects names the sheet of the loans. Name that of the refused applicants."
        )
    if job.options.rejects is None:
        return None
    table = _second_table(job, "rejects", None, require)
    # The refused are part of the development, and nothing is asked of their dates or customers.
    loans = read_later(replace(job.recipe, date=None, customer=None), table, "inference", window="keep")
    if not loans.is_applicant.any():
        message = "none of the refused meets the option where and has a weight. Add some, or clear the option rejects."
        raise InputError(message, Place(table.name))
    return loans


def _predictor_columns(job: Job) -> tuple[str, ...]:
    """Those that another table needs, to have all the predictors."""
    names = [name for predictor in job.reading.sample.predictors for name in predictor.columns]
    return raw_columns(names, job.recipe.derivations)


def _second_table(job: Job, option: str, sheet: str | None, require: Callable[[Table], None]) -> Table:
    source = getattr(job.options, option)
    links = Links(
        job.book, job.options, _predictor_columns(job), needs_history=option == "test", is_second=True
    )
    if own := sheet_named(job.book, source):
        book, sheet = job.book, own
    elif not isinstance(source, str) or os.path.exists(source):  # noqa: PTH110 - Path.exists raises on a long name.
        book = open_book(source, job.options.encoding, job.options.separator)
    else:
        raise InputError(
            f'the option {option} is "{source}", which is neither a file nor a sheet. '
            f"Give a file's path, or one of: {', '.join(job.book.sheet_names())}."
        )
    table = links.chosen(sheet, require, book)
    require(table)
    return table


def applicants_table(model: Model, book: Book, arguments: Arguments) -> Table:
    """To be scored. It gains the joins of the arguments, or of the Setup sheet."""
    links = scoring_links(model, book, arguments)
    table = links.chosen(links.options.sheet, model.require_columns)
    model.require_columns(table)
    return table


def scoring_links(model: Model, book: Book, arguments: Arguments) -> Links:
    names = ("decimal", "join", "key")
    setup: dict[str, Any] = {}
    with suppress(XlscoreError):  # A slip on the Setup sheet does not stand in the way of scoring.
        setup = {name: value for name, value in setup_in(book)[1].items() if name in names}
    given = {name: arguments.get(name) for name in ("sheet", "encoding", "separator", *names)}
    recorded = {"key": key} if (key := model.record.settings.get("key")) else {}
    return Links(book, resolve(given, setup, card=recorded), model.columns, needs_history=False)


def later_table(
    model: Model,
    book: Book,
    arguments: Arguments,
    options: Options,
    *,
    needs_outcome: bool = False,
    beside: Model | None = None,
) -> Table:
    """Loans to judge a card by, with the columns of their other tables. ``options`` are `recorded_options`.

    The table must serve a card that stands ``beside`` it as well.
    """
    columns = tuple(dict.fromkeys((*model.columns, *(beside.columns if beside else ()))))

    def require(table: Table) -> None:
        model.require_columns(table, columns)
        is_own = needs_outcome and not options.month and not has_history(table, options)
        if is_own and options.label and table.column(options.label, "for the outcome").is_blank.all():
            raise InputError(
                f'"{options.label}" is blank in every row. Enter the outcomes.', Place(table.name)
            )

    reading = scoring_links(model, book, arguments).options
    table = Links(book, replace(options, decimal=reading.decimal), columns).chosen(reading.sheet, require)
    require(table)
    return table


def is_for_engine(book: Book, options: Options) -> bool:
    """A large table is read whole where it must be matched with others."""
    return is_large(book) and not Links(book, options)


def load(path: str | os.PathLike[str]) -> Model:
    """The model in a JSON file, or in a workbook with whatever has been edited there."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            is_workbook = file.read(2) in (b"PK", b"\xd0\xcf")
    except OSError:
        is_workbook = False
    return model_in(open_book(path)) if is_workbook else load_model(path)


def model_in(book: Book) -> Model:
    if model := find_model(book):
        return model
    raise InputError(
        "this workbook holds no card. Fit one first, or name the file that a fit has written.",
        Place(book.name),
    )


def find_model(book: Book) -> Model | None:
    ours = own_sheets(book)
    if name := ours.get("scorecard") or find_sheet(book, "Scorecard"):
        grid = book.cells(name)
        if has_card(grid):
            return read_card(grid, name)
    name = ours.get("regions")
    return read_regions(book.cells(name), name) if name else None


def holds(book: Book | None, model: Model) -> bool:
    """Whether a workbook's sheets are about this model, edits aside."""
    found = _sound_model(book)
    return found is not None and (found.record, found.method) == (model.record, model.method)


def replaced_edits(book: Book, successor: Model) -> list[Note]:
    card = _sound_model(book)
    if not isinstance(card, Scorecard) or not card.changes:
        return []
    if isinstance(successor, Scorecard) and successor.changes == card.changes:
        return []
    return [
        Note(
            f"the workbook's card was edited by hand, and this one has not those edits: {card.changes}.",
            level="warning",
        )
    ]


def _sound_model(book: Book | None) -> Model | None:
    """A damaged card must not stand in the way of a new one."""
    with suppress(XlscoreError):
        return find_model(book) if book else None
    return None


def require_card(model: Model, purpose: str) -> Scorecard:
    if not isinstance(model, Scorecard):
        raise InputError(
            f"a DIPOL model has no points, so it cannot be {purpose}. Fit a card with another method."
        )
    return model
