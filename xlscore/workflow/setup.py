"""Set up and Check: how a table is understood, before anything is learned from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xlscore.errors import Note, XlscoreError
from xlscore.evaluate.findings import Findings, describe_columns
from xlscore.evaluate.warnings import sample_warnings
from xlscore.model.bins import Characteristic
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report, Sheet
from xlscore.report.sheets.check import check_sheet
from xlscore.report.sheets.setup import setup_sheet
from xlscore.sample.reading import Reading, read_sample
from xlscore.table.book import Book, choose_table, own_sheets
from xlscore.table.table import Table
from xlscore.workflow.loading import Arguments, learning_table, naming_outcome, read_options

_USES = {"number": "numbers", "category": "categories", "group": "0/1 group"}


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
    check: Check
    notes: tuple[Note, ...] = ()

    @property
    def message(self) -> str:
        if error := self.check.findings.error:
            return f"Complete the Setup sheet. {error}"
        return "The Setup sheet is filled in. Enter the costs, check the outcome, and fit a card."

    def report(self, placement: Placement) -> Report:
        check = self.check
        return placement.report(
            [setup_of(placement, placement.table(check.table), check.options, check.reading)]
        )


def check(book: Book, arguments: Arguments, progress: Progress = silent) -> Check:
    """What would stop a fit is not raised but is in the findings, as long as there is a table to describe."""
    options, notes = read_options(book, arguments)
    try:
        table = learning_table(book, options)
    except XlscoreError as error:
        try:
            table = choose_table(book, options.sheet, options.decimal, lambda table: None)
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
    uses = {name: f"left out: {why}" for name, why in reading.left_out.items()} | {
        sample.outcome.column: "the outcome"
    }
    for p in sample.predictors:
        uses |= dict.fromkeys(p.columns, f'a bin of "{p.name}"' if p.kind == "group" else _USES[p.kind])
    notes = [*sample_warnings(sample), *notes, *reading.notes]
    options = naming_outcome(options, sample.outcome)
    return Check(
        table,
        options,
        reading,
        Findings(table.name, len(table), describe_columns(table, uses), tuple(notes), None),
    )


def set_up(book: Book, arguments: Arguments, progress: Progress = silent) -> Setup:
    return Setup(check(book, arguments))


def setup_of(
    placement: Placement,
    table: Table,
    options: Options,
    reading: Reading | None,
    learned: Sequence[Characteristic] = (),
) -> Sheet:
    """The Setup sheet for a table that has its place in the workbook."""
    names = [column.name for column in table.columns]
    uses = {column.name: column.kind for column in table.columns} if reading is None else _uses(reading)
    choices: dict[str, Sequence[str]] = dict.fromkeys(
        ("label", "cost", "gain", "loss", "correct_cost", "date", "group"), names
    )
    if outcome := table.find(options.label or names[-1]):
        choices["bad"] = outcome.categories.labels[:20]
    if book := placement.book:
        ours = own_sheets(book).values()
        choices["sheet"] = choices["test"] = [name for name in book.sheet_names() if name not in ours]
    return setup_sheet(placement.name("setup"), replace(options, sheet=table.name), uses, choices, learned)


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
