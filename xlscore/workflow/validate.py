"""Validate: held-out evidence on a card as it stands, with the edits made by hand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import InputError, Note, Place, notes_json
from xlscore.evaluate.evaluation import Validation, gather_evidence
from xlscore.evaluate.holdout import cross_validate, on_scale_of, on_test_table, with_edits
from xlscore.evaluate.monitoring.later import LaterFilter
from xlscore.evaluate.overlap import training_share
from xlscore.evaluate.warnings import overlap_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import CardOnSheet
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report, Sheet
from xlscore.report.sheets.cutoff import cutoff_sheet
from xlscore.report.sheets.incumbent import incumbent_sheet
from xlscore.report.sheets.policy import policy_sheet
from xlscore.report.sheets.validation import validation_sheet
from xlscore.sample.reading import read_sample, require_outcome
from xlscore.sample.sample import Sample
from xlscore.sample.weights import has_weights
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.training.train import settled
from xlscore.workflow.learning import Learning
from xlscore.workflow.loading import (
    Arguments,
    Job,
    applicants_table,
    clears_filter,
    find_model,
    holds,
    read_rejects,
    replaced_edits,
    require_card,
)
from xlscore.workflow.record import data_hash, recorded_options, rows_with_outcomes
from xlscore.workflow.score import identifier_of, model_sheets

# A table with this share of the training rows is the training table, perhaps with loans added or removed.
_SAME_TABLE = 0.75
_WHICH_ROWS = ("label", "bad", "bad_if", "ignore", "where", "weight", "bad_rate")


@dataclass(frozen=True, eq=False)
class Validated:
    validation: Validation
    table: Table
    notes: tuple[Note, ...]

    @property
    def training(self) -> Sample | None:
        return self.validation.training

    @property
    def development(self) -> Mapping[str, Any]:
        """The held-out figures of the fit, if the card has kept them."""
        return self.validation.model.record.figures.get("development", {})

    @property
    def message(self) -> str:
        return sentences.headline(self.validation.model, self.validation.held_out)

    def __str__(self) -> str:
        validation = self.validation
        lines = [self.message, f"Held out by {validation.held_out.how}."]
        lines.append(sentences.beside_development(validation.held_out, self.development))
        lines.append(sentences.against_incumbent(validation.incumbent) if validation.incumbent else "")
        return "\n".join(filter(None, lines))

    def to_json(self) -> dict[str, Any]:
        return (
            self.validation.to_json()
            | {"development": dict(self.development) or None}
            | notes_json(self.notes)
        )

    def report(self, placement: Placement) -> Report:
        """Results on later loans get sheets of their own, beside those of the development."""
        card, table = require_card(self.validation.model, "validated"), placement.table(self.table)
        name = placement.name if self.training else placement.later
        is_held = holds(placement.book, card)
        if not self.training and is_held and not _differs(placement.book, card):
            return placement.report(
                evidence_sheets(name, self.validation, None, self.notes, self.development)
            )
        # The card is drawn again for its intervals, and so is the Scores sheet, which points at its cells.
        shown, names, on = model_sheets(placement, card, table, card.apply(table), identifier_of(card, table))
        development = self.development if card.changes or not self.training else {}
        first, *others = evidence_sheets(name, self.validation, on, self.notes, development)
        return placement.report([first, *shown, *others], names, is_new_model=not is_held)


def evidence_sheets(
    name: Callable[[str], str],
    validation: Validation,
    on: CardOnSheet | None = None,
    notes: Sequence[Note] = (),
    development: Mapping[str, Any] | None = None,
) -> list[Sheet]:
    """Validation, and those of Cut-off, Policy and Incumbent that there is evidence for. ``name`` takes a role."""
    sheets = [validation_sheet(name("validation"), validation, on, notes, development or {})]
    if isinstance(card := validation.model, Scorecard):
        sheets.append(cutoff_sheet(name("cutoff"), card, validation))
        if validation.grades or validation.rules:
            sheets.append(policy_sheet(name("policy"), card.policy, validation))
    if validation.incumbent:
        sheets.append(incumbent_sheet(name("incumbent"), validation.incumbent, validation))
    return sheets


def validate(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Validated:
    """On a new table the card is tested as it is. On its own training table, the fit is cross-validated again."""
    card = require_card(model, "validated on its own")
    options = recorded_options(card, book, arguments)
    options = replace(options, where=None) if clears_filter(arguments) else options
    if not options.is_argument("sheet") and holds(book, card):
        arguments = {**arguments, "sheet": setup_in(book)[1].get("sheet")}
    table = applicants_table(card, book, arguments, with_outcome=options.label)
    notes = [*replaced_edits(book, card), *table.notes]
    if not (options.bad or options.bad_if):  # A card that was made elsewhere does not know its outcome.
        outcome, _, found = require_outcome(table, options)
        options, notes = outcome.named_in(options), [*notes, *found]
    sample, training, learn = rows_with_outcomes(card, table, options), None, Learning()
    if card.changes:
        notes.append(Note(f"edited by hand: {card.changes}."))
    is_unchanged = data_hash(table) == card.record.data_hash
    asked = LaterFilter.of(table, options, is_recorded=False)
    fitted = LaterFilter.of(table, recorded_options(card, None, {}), is_recorded=False)
    is_asked = asked.chosen(table)
    is_training = is_unchanged or training_share(card, sample.table) >= _SAME_TABLE
    if card.record.data_hash and is_training and (is_asked & fitted.chosen(table)).any():
        notes += asked.notes(int((~is_asked).sum()))
        if (
            LaterFilter.of(table, options, is_recorded=not options.is_argument("where")).has_window
            and not is_asked.all()
        ):
            message = "only the development window is used. To test later loans, set the option where."
            notes.append(Note(message, level="warning"))
        job = _as_fitted(card, book, table, arguments, options, is_unchanged)
        learn = Learning(read_rejects(job))
        if "rejects" in card.record.figures and not learn.rejects:
            message = (
                "the card was learned with refused applicants, and the folds without. Set the option rejects."
            )
            notes.append(Note(message, level="warning"))
        if not is_unchanged and job.options.shape == "strict":
            message = (
                "the table has changed since the fit, so the folds choose only among the card's own columns. Those "
                "were chosen with these rows, which flatters the figures a little."
            )
            notes.append(Note(message))
        training = replace(sample, predictors=job.reading.sample.predictors, family=job.reading.sample.family)
        held_out = cross_validate(learn, training, job.options, job.reading.sample, progress)
        held_out = on_scale_of(card.as_fitted(), held_out)
        held_out = with_edits(held_out, card) if card.edits else held_out
        options = replace(options, shape=job.options.shape, inputs=job.options.inputs)
    else:
        if options.bad_rate and not options.is_argument("bad_rate"):  # It would hide a rise in defaults.
            notes.append(
                Note(f"the development's bad_rate of {options.bad_rate:.1%} is not imposed on these loans.")
            )
            options = replace(options, bad_rate=None)
        where = LaterFilter.of(table, options, is_recorded=not options.is_argument("where"))
        if not (is_chosen := where.chosen(table)).any():
            raise InputError(
                f'no row meets the option where, "{options.where}". Widen it, or clear it.', Place(table.name)
            )
        notes += where.notes(int((~is_chosen).sum()))
        sample = rows_with_outcomes(card, table.take(is_chosen), replace(options, where=None))
        if options.weight and not has_weights(table, options):
            message = (
                f'the table lacks the weight "{options.weight}", so each of its rows counts as one account.'
            )
            notes.append(Note(message, Place(table.name)))
        held_out = on_test_table(card, sample)
        notes += overlap_warnings(card, sample.table)
        if options.date or options.bootstrap:
            notes.append(
                Note("the options date and bootstrap need the training table, so they are not used here.")
            )
        if options.group and not options.is_argument("group") and not table.find(options.group):
            options = replace(options, group=None)
        if options.incumbent and not options.is_argument("incumbent") and not table.find(options.incumbent):
            options = replace(options, incumbent=None)
    validation = gather_evidence(learn, card, held_out, training, options, progress)
    return Validated(validation, table, (*validation.notes, *notes))


def _as_fitted(
    card: Scorecard, book: Book, table: Table, arguments: Arguments, options: Options, is_unchanged: bool
) -> Job:
    """What the card was learned from, and how. The folds learn so too, whatever costs they are then charged."""
    if card.is_reshaped:
        raise InputError(
            "the card's bins or characteristics were changed by hand, which cannot be cross-validated. Make the "
            "change on the Setup sheet and fit again, or validate on loans that the card was not learned from.",
            Place(table.name),
        )
    fitted = replace(
        recorded_options(card, None, {}), group=None, **{name: getattr(options, name) for name in _WHICH_ROWS}
    )
    if card.version == 1:  # It knew one shape, and one kind of inputs.
        fitted = replace(fitted, shape="free", inputs=None if card.method == "bayes" else "guided")
    if "rejects" in card.record.figures:
        fitted = replace(fitted, rejects=arguments.get("rejects") or setup_in(book)[1].get("rejects"))
    reading = read_sample(table, fitted)
    if not is_unchanged:  # Columns that were added since must not enter the folds' cards.
        used = {name for item in card.characteristics for name in item.columns}
        predictors = tuple(p for p in reading.sample.predictors if used & set(p.columns))
        reading = replace(reading, sample=replace(reading.sample, predictors=predictors))
    return Job(book, settled(reading.sample, fitted), reading)


def _differs(book: Book | None, card: Scorecard) -> bool:
    shown = find_model(book) if book else None
    return not isinstance(shown, Scorecard) or shown.changes != card.changes
