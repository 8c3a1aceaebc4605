"""Score: a model applied to a table of applicants."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from xlscore.errors import Note, Place
from xlscore.model.base import Model, Scored
from xlscore.model.decision import UNSEEN_FLAG
from xlscore.model.identity import ID_COLUMN
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.scorecard import Scorecard
from xlscore.progress import Progress, silent
from xlscore.report.card.calculator import calculator_sheet
from xlscore.report.card.function import card_function
from xlscore.report.card.placed import CardOnSheet
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.card.scored_columns import identifier_column, scored_columns
from xlscore.report.card.scores_sheet import MOST_FORMULA_CHARACTERISTICS, scores_sheet
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Area, BulkColumn, Report, Sheet
from xlscore.report.sheets.regions import regions_sheet
from xlscore.sample.derived import without_derived
from xlscore.sample.identifiers import find_identifier
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.workflow.loading import Arguments, applicants_table, holds, replaced_edits
from xlscore.workflow.previous import outgoing_card

_MOST_NOTES = 20


@dataclass
class ScoreCounts:
    """The decisions and notes of a table that is scored in parts."""

    decisions: Counter[str] = field(default_factory=Counter)
    flagged: int = 0
    first_flag: tuple[str, Place] | None = None
    table_notes: dict[Note, None] = field(default_factory=dict)

    def add(self, table: Table, scored: Scored) -> None:
        counts = np.bincount(scored.decision.codes, minlength=len(scored.decision.texts)).tolist()
        self.decisions.update(dict(zip(scored.decision.texts, counts, strict=True)))
        flagged = np.flatnonzero(scored.flags.codes >= 0)
        self.flagged += len(flagged)
        if len(flagged) and not self.first_flag:
            place = Place(table.name, int(table.row_numbers[flagged[0]]))
            self.first_flag = scored.flags.texts[scored.flags.codes[flagged[0]]], place
        if len(self.table_notes) < _MOST_NOTES:
            self.table_notes |= dict.fromkeys(table.notes)

    @property
    def message(self) -> str:
        listed = ", ".join(f"{count:,} {name}" for name, count in sorted(self.decisions.items()))
        return f"Scored {self.decisions.total():,} rows: {listed}."

    @property
    def notes(self) -> tuple[Note, ...]:
        if not self.first_flag:
            return tuple(self.table_notes)
        flag, place = self.first_flag
        cause = (
            "a value that training never saw"
            if flag.startswith(UNSEEN_FLAG)
            else "cells that a rule cannot use"
        )
        message = (
            f"{cause} ({flag}). Flagged rows are referred, unless rejected anyway: {self.flagged:,} in all."
        )
        return (Note(message, place, "warning"), *self.table_notes)


@dataclass(frozen=True, eq=False)
class Scoring:
    model: Model
    table: Table
    scored: Scored
    tally: ScoreCounts

    @property
    def message(self) -> str:
        return self.tally.message

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.tally.notes

    def report(self, placement: Placement) -> Report:
        table = placement.table(self.table)
        sheets, names, _ = model_sheets(
            placement, self.model, table, self.scored, identifier_of(self.model, table)
        )
        return placement.report(
            [sheets[1], sheets[0], *sheets[2:]], names, is_new_model=not holds(placement.book, self.model)
        )


def score(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Scoring:
    progress("Scoring")
    table = model.read(applicants_table(model, book, arguments))
    scored, tally = model.apply(table), ScoreCounts()
    tally.add(table, scored)
    tally.table_notes |= dict.fromkeys(replaced_edits(book, model))
    return Scoring(model, table, scored, tally)


def scored_chunks(
    model: Model, tables: Iterable[Table], tally: ScoreCounts
) -> Iterator[tuple[list[str], list[BulkColumn]]]:
    """The header and the columns of a scored CSV file, for each part of a table."""
    for number, table in enumerate(map(model.read, tables)):
        if number == 0:
            identifier = identifier_of(model, table)
        scored = model.apply(table)
        tally.add(table, scored)
        name, first = identifier_column(table, identifier)
        columns = scored_columns(scored)
        columns[ID_COLUMN] = BulkColumn(text_codes=np.zeros(len(table), dtype=np.int32), texts=[model.id])
        yield [f"input {name}" if fold(name) in columns else name, *columns], [first, *columns.values()]


def model_sheets(
    placement: Placement, model: Model, table: Table, scored: Scored, identifier: str | None
) -> tuple[list[Sheet], dict[str, tuple[str, Area]], CardOnSheet | None]:
    """The model's own sheet, Scores, Calculator and any Previous card; their names; and where the card lies."""
    on, table = None, model.as_known(table)
    if isinstance(model, PiecewiseModel):
        own = regions_sheet(placement.name("regions"), model)
    else:
        assert isinstance(model, Scorecard)
        on = scorecard_sheet(placement.name("scorecard"), model)
        own = on.sheet
        if len(model.sections) <= MOST_FORMULA_CHARACTERISTICS:
            own = replace(own, functions=card_function(on))
    scores, area = scores_sheet(placement.name("scores"), model, on, table, scored, identifier)
    sheets = [own, scores]
    if on and len(on.card.sections) <= MOST_FORMULA_CHARACTERISTICS:
        sheets.append(calculator_sheet(placement.name("calculator"), on, table, scored))
    sheets += outgoing_card(placement, model)
    return sheets, (on.names if on else {}) | {"xlscore_scores": (scores.name, area)}, on


def identifier_of(model: Model, table: Table) -> str | None:
    used = {fold(name) for name in model.score_columns}
    used.add(fold(str(model.record.settings.get("label"))))
    column = find_identifier(without_derived(table), used, model.record.identifier)
    return column.name if column else None
