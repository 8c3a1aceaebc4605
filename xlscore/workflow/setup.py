"""Set up and Check: how a table is understood, before anything is learned from it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from xlscore.errors import Note, Place, XlscoreError
from xlscore.evaluate.findings import Findings, describe_columns
from xlscore.evaluate.warnings import sample_warnings
from xlscore.model.bins import Characteristic
from xlscore.options import OPTIONS, Options
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report, Sheet
from xlscore.report.sheets.check import check_sheet
from xlscore.report.sheets.setup import setup_sheet
from xlscore.sample.outcome import outcome_column, statuses
from xlscore.sample.reading import Reading, read_sample
from xlscore.sample.timing.horizon import has_history
from xlscore.sample.weighing.costs import are_assumed
from xlscore.table.book import Book, find_sheet, own_sheets
from xlscore.table.table import Table
from xlscore.workflow.inputs.linking import Links, linked_sheets
from xlscore.workflow.inputs.loading import Arguments, learning_table, read_options

_USES = {"number": "numbers", "category": "categories", "group": "0/1 group"}
_NAMING_A_COLUMN = [x.name for x in OPTIONS if x.form == "single" and x.metavar in ("COLUMN", "EXPR")]


@dataclass(frozen=True, eq=False)
class Check:
    table: Table
    options: Options
    reading: Reading | None
    findings: Findings

    @property
    def message(self) -> str:
        return self.findings.headline

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.findings.notes

    def __str__(self) -> str:
        return str(self.findings)

    def to_json(self) -> dict[str, object]:
        return self.findings.to_json()

    def report(self, placement: Placement) -> Report:
        return placement.report([check_sheet(placement.name("check"), self.findings)])


@dataclass(frozen=True, eq=False)
class Setup:
    options: Options
    table: Table | None
    reading: Reading | None
    problem: XlscoreError | None
    notes: tuple[Note, ...] = ()

    @property
    def message(self) -> str:
        if self.problem:
            return f"Complete the Setup sheet. {self.problem}"
        return "The Setup sheet is filled in. Enter the costs, check the outcome, and fit a card."

    def report(self, placement: Placement) -> Report:
        table = None if self.table is None else placement.table(self.table)
        # A place in a CSV file is none in the workbook that gets a copy of it.
        problem = "" if not self.problem else str(self.problem) if placement.book else self.problem.message
        return placement.report([setup_of(placement, table, self.options, self.reading, problem=problem)])


def check(book: Book, arguments: Arguments, progress: Progress = silent) -> Check:
    """What would stop a fit is not raised but is in the findings, as long as there is a table to describe."""
    options, notes = read_options(book, arguments)
    try:
        table = learning_table(book, options)
    except XlscoreError as error:
        try:
            table = Links(book, options).chosen(options.sheet, lambda table: None)
        except XlscoreError:
            raise error from None
    try:
        reading = read_sample(table, options)
    except XlscoreError as error:
        findings = Findings(
            table.name, len(table), describe_columns(table, {}), (*notes, *table.notes), error
        )
        return Check(table, options, None, findings)
    sample = reading.sample
    uses = {name: f"left out: {why}" for name, why in reading.left_out.items()}
    uses[sample.outcome.column] = "the outcome"
    for p in sample.predictors:
        uses |= dict.fromkeys(p.columns, f'a bin of "{p.name}"' if p.kind == "group" else _USES[p.kind])
    notes = [*sample_warnings(sample), *notes, *reading.notes]
    options = sample.outcome.named_in(options)
    return Check(
        table,
        options,
        reading,
        Findings(table.name, len(table), describe_columns(table, uses), tuple(notes), None),
    )


def set_up(book: Book, arguments: Arguments, progress: Progress = silent) -> Setup:
    """There is a Setup sheet however unclear the table, since that is where the user makes it clear."""
    options, _ = read_options(book, arguments)
    if options.is_argument("sheet") and not find_sheet(book, options.sheet or ""):
        learning_table(book, options)  # Its error lists the sheets.
    notes = []
    try:
        table = learning_table(book, options)
    except XlscoreError as error:
        tables = _readable_tables(book, options)
        if not tables:
            return Setup(options, None, None, error)
        table = max(
            tables, key=lambda table: (table.name == find_sheet(book, options.sheet or ""), len(table))
        )
        if len(tables) > 1 and table.name != options.sheet:
            notes.append(
                Note("this is the largest table. Setup's row sheet names another.", Place(table.name))
            )
        try:
            table = Links(book, options).applied(table)
        except XlscoreError as unlinked:
            return Setup(options, table, None, unlinked, tuple(notes))
    try:
        reading = read_sample(table, options)
    except XlscoreError as error:
        with suppress(XlscoreError):
            if statuses(table, options) and not options.bad_if:
                options = replace(options, label=outcome_column(table, options).name)
        return Setup(options, table, None, error, tuple(notes))
    return Setup(reading.sample.outcome.named_in(options), table, reading, None, tuple(notes))


def _readable_tables(book: Book, options: Options) -> list[Table]:
    tables = []
    for name in (name for name in _users_sheets(book) if name not in linked_sheets(book, options)):
        with suppress(XlscoreError):
            tables.append(book.table(name, options.decimal))
    return tables


def _users_sheets(book: Book) -> list[str]:
    ours = own_sheets(book).values()
    return [name for name in book.sheet_names() if name not in ours]


def setup_of(
    placement: Placement,
    table: Table | None,
    options: Options,
    reading: Reading | None,
    learned: Sequence[Characteristic] = (),
    problem: str = "",
) -> Sheet:
    """The Setup sheet for a table that has its place in the workbook."""
    if are_assumed(options):  # The cells stay blank for the analyst's own costs.
        options = replace(options, gain=None, loss=None)
    if not placement.book:  # The copy of the table has the joined columns, and what the history says.
        is_file = isinstance(options.history, str) and os.path.exists(options.history)  # noqa: PTH110 - It never raises.
        options = replace(options, join=(), history=options.history if is_file else None)
    choices: dict[str, Sequence[str]] = {}
    if placement.book:
        choices |= dict.fromkeys(
            ("sheet", "test", "rejects", "history", "join"), _users_sheets(placement.book)
        )
    if table is None:
        return setup_sheet(placement.name("setup"), options, {}, choices, problem=problem)
    uses = {column.name: column.kind for column in table.columns} if reading is None else _uses(reading)
    uses |= {item.title: _USES[item.kind] for item in learned if item.segment}
    listed = statuses(table, options) if options.label and not has_history(table, options) else []
    choices |= dict.fromkeys(_NAMING_A_COLUMN, tuple(column.name for column in table.columns))
    choices |= dict.fromkeys(("bad", "ignore"), tuple(status.value for status in listed))
    options = replace(options, sheet=table.name)
    return setup_sheet(placement.name("setup"), options, uses, choices, learned, listed, problem)


def _uses(reading: Reading) -> dict[str, str]:
    """Each characteristic and each other column, in the table's order."""
    first_of = {p.columns[0]: p for p in reading.sample.predictors}
    uses = {}
    for column in reading.table.columns:
        if predictor := first_of.get(column.name):
            uses[predictor.name] = _USES[predictor.kind]
        elif column.name in reading.left_out:
            uses[column.name] = reading.left_out[column.name]
    return uses | dict(reading.left_out)
