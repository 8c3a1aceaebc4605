"""Validate: held-out evidence on a card as it stands, with the edits made by hand."""

from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import InputError, Note, Place, notes_json
from xlscore.evaluate.evaluation import Validation, gather_evidence
from xlscore.evaluate.holdout import HeldOut, cross_validate, on_scale_of, on_test_table, with_edits
from xlscore.evaluate.overlap import training_share
from xlscore.evaluate.warnings import overlap_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.report import sentences
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.cutoff import cutoff_sheet
from xlscore.report.sheets.setup_reader import setup_in
from xlscore.report.sheets.validation import validation_sheet
from xlscore.sample.reading import read_sample
from xlscore.sample.sample import Sample
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.workflow.loading import Arguments, applicants_table, holds, replaced_edits, require_card
from xlscore.workflow.record import data_hash, recorded_options, rows_with_outcomes
from xlscore.workflow.score import identifier_of, model_sheets

# A table with this share of the training rows is the training table, perhaps with loans added or removed.
_SAME_TABLE = 0.75


@dataclass(frozen=True, eq=False)
class Validated:
    validation: Validation
    table: Table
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
        """The card is drawn again for its intervals, and so the Scores sheet, which points at its cells."""
        card, table = require_card(self.validation.model, "validated"), placement.table(self.table)
        shown, names, on = model_sheets(placement, card, table, card.apply(table), identifier_of(card, table))
        sheets = [
            validation_sheet(placement.name("validation"), self.validation, on, {}, self.notes),
            *shown,
            cutoff_sheet(placement.name("cutoff"), card, self.validation.held_out, self.training),
        ]
        return placement.report(sheets, names, is_new_model=not holds(placement.book, card))


def validate(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Validated:
    """On a new table the card is tested as it is. On its own training table, the fit is cross-validated again."""
    card = require_card(model, "validated on its own")
    options = recorded_options(card, book, arguments)
    if not arguments.get("sheet") and holds(book, card):
        arguments = {**arguments, "sheet": setup_in(book)[1].get("sheet")}
    table = applicants_table(card, book, arguments, with_outcome=options.label)
    sample, training = rows_with_outcomes(card, table, options), None
    notes = [*replaced_edits(book, card), *table.notes]
    if card.changes:
        notes.append(Note(f"edited by hand: {card.changes}."))
    is_unchanged = data_hash(table) == card.record.data_hash
    if is_unchanged or training_share(card, sample.table) >= _SAME_TABLE:
        training, held_out = _cross_validated(card, table, sample, options, is_unchanged, progress)
    else:
        held_out = on_test_table(card, sample)
        notes += overlap_warnings(card, sample.table)
        if options.date or options.bootstrap:
            notes.append(
                Note("the options date and bootstrap need the training table, so they are not used here.")
            )
        if options.group and not arguments.get("group") and not table.find(options.group):
            options = replace(options, group=None)
    validation = gather_evidence(card, held_out, training, options, progress)
    return Validated(validation, table, training, (*validation.notes, *notes))


def _cross_validated(
    card: Scorecard, table: Table, sample: Sample, options: Options, is_unchanged: bool, progress: Progress
) -> tuple[Sample, HeldOut]:
    """The folds learn as the card did, and are charged the costs of ``sample``."""
    if card.is_reshaped:
        raise InputError(
            "the card's bins or characteristics were changed by hand, which cannot be cross-validated. Make the "
            "change on the Setup sheet and fit again, or validate on loans that the card was not learned from.",
            Place(table.name),
        )
    fitted = replace(recorded_options(card, None, {}), label=options.label, bad=options.bad, group=None)
    training = read_sample(table, fitted).sample
    if not is_unchanged:  # Columns that were added since must not enter the folds' cards.
        used = {name for item in card.characteristics for name in item.columns}
        training = replace(
            training, predictors=tuple(p for p in training.predictors if used & set(p.columns))
        )
    sample = replace(sample, predictors=training.predictors)
    held_out = cross_validate(sample, fitted, learn_from=training, progress=progress)
    held_out = on_scale_of(card.as_fitted(), held_out)
    return sample, with_edits(held_out, card) if card.edits else held_out
