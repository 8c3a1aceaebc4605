"""Monitor: new applicants against the training population, and what the card has cost so far."""

from dataclasses import dataclass
from typing import Any

from xlscore.errors import Note, XlscoreError
from xlscore.evaluate.figures import Figures, baselines, figures
from xlscore.evaluate.stability import Stability, characteristic_drifts, score_drift
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.monitor import monitor_sheet
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.workflow.loading import Arguments, applicants_table, require_card
from xlscore.workflow.record import recorded_options, rows_with_outcomes
from xlscore.workflow.score import Tally


@dataclass(frozen=True, eq=False, repr=False)
class Monitored:
    stability: Stability

    @property
    def message(self) -> str:
        return self.stability.headline

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.stability.notes

    def __repr__(self) -> str:
        return str(self.stability)

    def to_json(self) -> dict[str, Any]:
        return self.stability.to_json()

    def report(self, placement: Placement) -> Report:
        return placement.report([monitor_sheet(placement.name("monitor"), self.stability)])


def monitor(model: Model, book: Book, arguments: Arguments) -> Monitored:
    card = require_card(model, "monitored")
    table, tally = applicants_table(card, book, arguments), Tally()
    tally.add(table, card.apply(table))
    realised, notes = _realised(card, table, recorded_options(card, book, arguments))
    decisions = {name: count / len(table) for name, count in sorted(tally.decisions.items())}
    drifts = score_drift(card, table), characteristic_drifts(card, table)
    return Monitored(Stability(table.name, len(table), *drifts, decisions, realised, (*notes, *tally.notes)))


def _realised(card: Scorecard, table: Table, options: Options) -> tuple[dict[str, Figures], list[Note]]:
    outcome = table.find(options.label or "")
    if outcome is None or outcome.is_blank.all():
        return {}, [
            Note(f'there is no realised cost, since the table has no outcomes under "{options.label}".')
        ]
    try:
        sample = rows_with_outcomes(card, table, options)
    except XlscoreError as error:
        return {}, [Note(f"there is no realised cost: {error.message}", error.place, "warning")]
    return {"Card": figures(sample, card.classify(sample.table)), **baselines(sample)}, []
