"""Validate: held-out evidence on a card as it stands, with the edits made by hand."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.errors import Note, notes_json
from xlscore.evaluate import evaluation
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.holdout import cross_validate, on_test_table, with_edits
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.progress import Progress, silent
from xlscore.report import sentences
from xlscore.report.cutoff_sheet import cutoff_sheet
from xlscore.report.placement import Placement
from xlscore.report.scorecard_sheet import scorecard_sheet
from xlscore.report.sheet import Report
from xlscore.report.validation_sheet import validation_sheet
from xlscore.sample.reading import read_sample
from xlscore.sample.sample import Sample
from xlscore.table.book import Book
from xlscore.workflow.loading import Arguments, applicants_table, require_card
from xlscore.workflow.record import data_hash, recorded_options, rows_with_outcomes
from xlscore.workflow.score import holds


@dataclass(frozen=True, eq=False)
class Validated:
    validation: Validation
    training: Sample | None
    notes: tuple[Note, ...]

    @property
    def message(self) -> str:
        return sentences.headline(self.validation.model, self.validation.held_out)

    def __str__(self) -> str:
        return f"{self.message}\nHeld out by {self.validation.held_out.how}."

    def to_json(self) -> dict[str, Any]:
        return self.validation.to_json() | notes_json(self.notes)

    def report(self, placement: Placement) -> Report:
        card = require_card(self.validation.model, "validated")
        on = scorecard_sheet(placement.name("scorecard"), card)
        sheets = [
            validation_sheet(placement.name("validation"), self.validation, on, {}),
            on.sheet,
            cutoff_sheet(placement.name("cutoff"), card, self.validation.held_out, self.training),
        ]
        return placement.report(sheets, on.names, is_new_model=not holds(placement.book, card))


def validate(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Validated:
    """On a new table the card is tested as it is. On its own training table, the fit is cross-validated again."""
    card = require_card(model, "validated on its own")
    options = recorded_options(card, arguments)
    table = applicants_table(card, book, arguments, with_outcome=options.label)
    sample, training = rows_with_outcomes(card, table, options), None
    notes = [Note(f"edited by hand: {'; '.join(map(str, card.edits))}.")] if card.edits else []
    if data_hash(table) == card.record.data_hash or _has_training_counts(card, sample):
        # Columns that were added since must not enter the folds' cards.
        used = {name for item in card.characteristics for name in item.columns}
        training = read_sample(table, options).sample
        if data_hash(table) != card.record.data_hash:
            training = replace(
                training, predictors=tuple(p for p in training.predictors if used & set(p.columns))
            )
        held_out = cross_validate(training, options, card=card.as_fitted(), progress=progress)
        if card.edits:
            held_out = with_edits(held_out, card)
    else:
        held_out = on_test_table(card, sample)
        if options.date or options.bootstrap:
            notes.append(
                Note("the options date and bootstrap need the training table, so they are not used here.")
            )
    validation = evaluation.validate(card, held_out, training, options, progress)
    return Validated(validation, training, (*validation.notes, *notes, *table.notes))


def _has_training_counts(card: Scorecard, sample: Sample) -> bool:
    return all(
        np.bincount(section.characteristic.codes(sample.table), sample.is_good, len(section.good)).tolist()
        == list(section.good)
        for section in card.sections
    )
