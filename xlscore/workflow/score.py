"""Score: a model applied to a table of applicants."""

from dataclasses import dataclass, replace

from xlscore.errors import Note
from xlscore.model.base import Model, Scored
from xlscore.model.piecewise import PiecewiseModel
from xlscore.model.scorecard import Scorecard
from xlscore.progress import Progress, silent
from xlscore.report.card.calculator import calculator_sheet
from xlscore.report.card.function import card_function
from xlscore.report.card.placed import CardOnSheet
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.card.scores_sheet import MOST_FORMULA_CHARACTERISTICS, scores_sheet
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Area, Report, Sheet
from xlscore.report.sheets.regions import regions_sheet
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.workflow.inputs.loading import Arguments, applicants_table, holds, replaced_edits
from xlscore.workflow.results.previous import outgoing_card
from xlscore.workflow.results.scored_rows import ScoreCounts, identifier_of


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
    table = model.read(applicants_table(model, book, arguments))
    progress(f"Scoring {len(table):,} rows")
    scored, tally = model.apply(table), ScoreCounts()
    tally.add(table, scored)
    tally.table_notes |= dict.fromkeys(replaced_edits(book, model))
    return Scoring(model, table, scored, tally)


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
