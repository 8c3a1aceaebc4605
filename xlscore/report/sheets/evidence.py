"""Which sheets tell of a validation."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from xlscore.errors import Note
from xlscore.evaluate.evaluation import Validation
from xlscore.model.scorecard import Scorecard
from xlscore.report.card.scorecard_sheet import CardOnSheet
from xlscore.report.layout.sheet import Sheet
from xlscore.report.sheets.cutoff import cutoff_sheet
from xlscore.report.sheets.fairness import fairness_sheet
from xlscore.report.sheets.incumbent import incumbent_sheet
from xlscore.report.sheets.policy import policy_sheet
from xlscore.report.sheets.statistics import statistics_sheet
from xlscore.report.sheets.validation import validation_sheet


def evidence_sheets(
    name: Callable[[str], str],
    validation: Validation,
    on: CardOnSheet | None = None,
    notes: Sequence[Note] = (),
    development: Mapping[str, Any] | None = None,
) -> list[Sheet]:
    """Validation, and those of the other sheets that there is evidence for. ``name`` takes a role."""
    sheets = [validation_sheet(name("validation"), validation, on, notes, development or {})]
    card = validation.model
    if isinstance(card, Scorecard):
        sheets.append(cutoff_sheet(name("cutoff"), card, validation))
        if validation.grades or validation.rules or card.refer_band:
            sheets.append(policy_sheet(name("policy"), card.policy, validation))
    if validation.incumbent:
        sheets.append(incumbent_sheet(name("incumbent"), validation.incumbent, validation))
    if validation.statistics:
        sheets.append(statistics_sheet(name("statistics"), validation.statistics, validation.held_out))
    if validation.fairness:
        sheets.append(fairness_sheet(name("fairness"), validation.fairness, validation.held_out.by_row))
    return sheets
