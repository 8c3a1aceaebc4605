"""Validate: held-out evidence on a card as it stands, with the edits made by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from xlscore.engine.counting import held_out_in_engine
from xlscore.engine.history import refuse_loan_months
from xlscore.engine.large import MOST_ROWS, in_engine
from xlscore.engine.loans import LoansInEngine, read_in_engine
from xlscore.engine.sampling import drawn
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, Place, XlscoreError, notes_json
from xlscore.evaluate.evaluation import Validation, gather_evidence
from xlscore.evaluate.groups import protected_in
from xlscore.evaluate.holdout import HeldOut, cross_validate, on_scale_of, on_test_table, with_edits
from xlscore.evaluate.monitoring.booked import booked_note
from xlscore.evaluate.overlap import training_share
from xlscore.evaluate.warnings import (
    baseline_warnings,
    overlap_warnings,
    ranking_warnings,
    recalibration_warnings,
)
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, values
from xlscore.progress import Progress, silent
from xlscore.report import sentences
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.evidence import evidence_sheets
from xlscore.sample.later import read_later, window_of
from xlscore.sample.ledger import Fate
from xlscore.sample.reading import read_sample
from xlscore.sample.recipe import Loans, no_outcomes, rows_of
from xlscore.sample.sample import Sample
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.sample.weighing.counts import as_loans
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.training.holding.pins import PINS, unpinned
from xlscore.training.train import settled
from xlscore.workflow.inputs.loading import (
    Arguments,
    Job,
    find_model,
    holds,
    is_for_engine,
    later_table,
    read_rejects,
    replaced_edits,
    require_card,
)
from xlscore.workflow.making.learning import Learning
from xlscore.workflow.making.record import data_hash, recipe_of, recorded_options
from xlscore.workflow.refitting.planning import as_fitted
from xlscore.workflow.results.scored_rows import identifier_of
from xlscore.workflow.results.testing import Tested, outcome_in, reported_on, tested_on
from xlscore.workflow.score import model_sheets

# A table with this share of the training rows is the training table, perhaps with loans added or removed.
_SAME_TABLE = 0.75
_WHICH_ROWS = ("label", "bad", "bad_if", "ignore", "horizon", "where", "weight", "bad_rate")


@dataclass(frozen=True, eq=False)
class Validated:
    validation: Validation
    table: Table
    """Of a table that is too large to read, a sample or its first rows."""
    notes: tuple[Note, ...]
    is_large: bool = False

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
        lines = [self.message, sentences.in_figures(validation.model, validation.held_out)]
        lines.append(f"Held out by {validation.held_out.how}.")
        lines.append(pd_meaning(validation.model.record.settings))
        lines.append(sentences.beside_development(validation.held_out, self.development))
        lines.append(sentences.against_incumbent(validation.incumbent) if validation.incumbent else "")
        return "\n".join(filter(None, lines))

    def to_json(self) -> dict[str, Any]:
        return (
            self.validation.to_json()
            | {"development": dict(self.development) or None}
            | {"horizon": self.validation.model.record.settings.get("horizon") or None}
            | (self.validation.ledger.to_json() if self.validation.ledger else {})
            | notes_json(self.notes)
        )

    def report(self, placement: Placement) -> Report:
        """Results on later loans get sheets of their own, beside those of the development."""
        card = require_card(self.validation.model, "validated")
        name = placement.name if self.training else placement.later
        is_held = holds(placement.book, card)
        development = self.development if card.changes or not self.training else {}
        if self.is_large or (not self.training and is_held and not _differs(placement.book, card)):
            return placement.report(evidence_sheets(name, self.validation, None, self.notes, development))
        table = placement.table(self.table)
        # The card is drawn again for its intervals, and so is the Scores sheet, which points at its cells.
        shown, names, on = model_sheets(placement, card, table, card.apply(table), identifier_of(card, table))
        first, *others = evidence_sheets(name, self.validation, on, self.notes, development)
        return placement.report([first, *shown, *others], names, is_new_model=not is_held)


def validate(
    model: Model, book: Book, arguments: Arguments, progress: Progress = silent, *, needs_rows: bool = False
) -> Validated:
    """On a new table the card is tested as it is. On its own training table, the fit is cross-validated again.

    A large table is counted by its engine. For a caller that ``needs_rows``, a sample of it is tested instead.
    """
    card = require_card(model, "validated on its own")
    run = _Run(card, book, arguments, recorded_options(card, book, arguments), progress)
    found = _of_large_table(run, needs_rows) if is_for_engine(book, run.options) else _of_small_table(run)
    edits = [Note(f"edited by hand: {card.changes}.")] if card.changes else []
    notes = (*found.validation.notes, *replaced_edits(book, card), *edits, *found.notes)
    return replace(found, notes=notes)


@dataclass(frozen=True, eq=False)
class _Run:
    card: Scorecard
    book: Book
    arguments: Arguments
    options: Options
    progress: Progress
    notes: tuple[Note, ...] = ()

    def knowing_the_outcome(self, table: Table) -> "_Run":
        """A card that was made elsewhere does not know its outcome, so that is found in the table."""
        if self.options.bad or self.options.bad_if:
            return self
        outcome, notes = outcome_in(table, self.options)
        return replace(self, options=outcome.named_in(self.options), notes=tuple(notes))


def _of_small_table(run: _Run) -> Validated:
    card, book, arguments = run.card, run.book, run.arguments
    if not run.options.is_argument("sheet") and holds(book, card):
        arguments = {**arguments, "sheet": setup_in(book)[1].get("sheet")}
    table = later_table(card, book, arguments, run.options, needs_outcome=True)
    run.progress(f"Testing the card on {len(table):,} rows")
    run = run.knowing_the_outcome(table)
    if _is_training_table(run, table):
        return _on_training_table(run, table)
    recipe = recipe_of(card, run.options)
    tested = tested_on(card, recipe, read_later(recipe, table, "testing"))
    found = _on_later_table(run, table, replace(tested, notes=(*table.notes, *tested.notes)))
    return replace(found, is_large=len(table) > MOST_ROWS)


def _of_large_table(run: _Run, needs_rows: bool) -> Validated:
    with in_engine(run.book, run.options.decimal, run.card.as_known) as large:
        refuse_loan_months(large, run.options.customer)
        terms = Terms(large)
        run = run.knowing_the_outcome(terms.head)
        recipe = recipe_of(run.card, run.options)
        loans = read_in_engine(recipe, terms, "testing")
        if window_of(recipe, terms.head) and _holds_training_sample(run, terms):
            outside = read_in_engine(recipe, terms, "testing", "outside")
            if outside.rows[Fate.RATED] and not needs_rows:
                loans = outside
            else:
                loans = read_in_engine(recipe, terms, "testing", "keep")
        assert loans.outcome is not None
        if not loans.rows[Fate.RATED]:
            raise no_outcomes(loans.outcome, loans.ledger, large.name)
        sample = cache(lambda: drawn(loans.book, replace(run.options, where=None)))
        held_out, notes = held_out_in_engine(
            run.card, loans, cache(lambda: _on_sample(run.card, loans, sample()))
        )
        if run.card.record.recalibration:
            seen = run.card.read(sample())
            notes += [*overlap_warnings(run.card, seen), *recalibration_warnings(run.card, seen)]
        elif _has_training_counts(run.card, held_out):
            return replace(_on_training_table(run, sample()), is_large=True)
        is_drawn = (
            needs_rows or run.options.group or run.options.incumbent or protected_in(terms.head, run.options)
        )
        notes += [*loans.ledger.notes, *(sample().notes[:1] if is_drawn else ())]
        tested = Tested(held_out.by_row if needs_rows else held_out, loans.ledger, tuple(notes))
        return replace(_on_later_table(run, sample() if needs_rows else terms.head, tested), is_large=True)


def _on_sample(card: Scorecard, loans: LoansInEngine, sample: Table) -> HeldOut:
    """The sample was drawn from the rows that the recipe chooses."""
    recipe = replace(loans.recipe, where=None, development=None)
    return on_test_table(card, recipe.apply(recipe.prepared(sample), loans.outcome, "testing").sample())


def _holds_training_sample(run: _Run, terms: Terms) -> bool:
    """Whether a fit would draw the card's own training rows from this table."""
    try:
        return data_hash(drawn(terms.book, run.options)) == run.card.record.data_hash
    except XlscoreError:
        return False


def _has_training_counts(card: Scorecard, held_out: HeldOut) -> bool:
    """A sample that is drawn from a large table is weighted to stand for just so many bad and good loans."""
    section, loans = card.sections[0], held_out.sample
    learned = [sum(section.bad), sum(section.good)]
    found = [loans.total(~loans.is_good), loans.total(loans.is_good)]
    if recipe_of(card).bad_rate:  # It scales the good loans.
        learned, found = learned[:1], found[:1]
    return bool(card.record.data_hash and np.allclose(learned, found, rtol=1e-6))


def _is_training_table(run: _Run, table: Table) -> bool:
    """Whether the table holds the training loans, and they are among the rows that are asked for.

    Another file that has loans beyond the development's dates is tested on those. The card's own workbook is not,
    since that is where edits are validated. A recalibrated card is always tested as it is, since folds of its training
    loans would give the PDs and the cut-off that it no longer has.
    """
    card, recipe = run.card, recipe_of(run.card, run.options)
    if not card.record.data_hash or card.record.recalibration:
        return False
    asked = read_later(recipe, table, "testing", "keep")
    fitted = read_later(recipe_of(card), table, "inference", "keep") if "where" in recipe.given else asked
    if not (asked.is_rated & fitted.is_applicant).any():
        return False
    if data_hash(table) == card.record.data_hash:
        return True
    if training_share(card, rows_of(asked.table, asked.is_rated)) < _SAME_TABLE:
        return False
    has_later_loans = (
        window_of(recipe, asked.table) and read_later(recipe, table, "testing", "outside").is_rated.any()
    )
    return holds(run.book, card) or not has_later_loans


def _on_training_table(run: _Run, table: Table) -> Validated:
    card, recipe = run.card, recipe_of(run.card, run.options)
    loans = read_later(recipe, table, "testing", "keep")
    is_unchanged = data_hash(table) == card.record.data_hash
    job = _as_fitted(run, table, loans, is_unchanged)
    learn, learned_from = as_fitted(card, job, read_rejects(job), is_unchanged), job.reading.sample
    notes = [*run.notes, *table.notes, *loans.ledger.notes]
    if window_of(recipe, loans.table) and (loans.fate == Fate.OUT_OF_SCOPE).any():
        notes.append(Note("only the development window is used. To test later loans, set the option where."))
    if "rejects" in card.record.figures and not learn.rejects:
        message = (
            "the card was learned with refused applicants, and the folds without. Set the option rejects."
        )
        notes.append(Note(message, level="warning"))
    if not is_unchanged and job.options.shape == "strict" and "candidates" not in card.record.figures:
        message = (
            "the table has changed since the fit, so the folds choose only among the card's own columns. Those "
            "were chosen with these rows, which flatters the figures a little."
        )
        notes.append(Note(message))
    charged = as_loans(loans.sample())
    training = replace(
        learned_from, cost=charged.cost, gain=charged.gain, loss=charged.loss, matrix=charged.matrix
    )
    free = unpinned(card)
    held_out = on_scale_of(free, cross_validate(learn, training, job.options, learned_from, run.progress))
    held_out = with_edits(held_out, free, card) if card.edits or PINS in card.record.figures else held_out
    options = replace(run.options, date=loans.recipe.date, shape=job.options.shape, inputs=job.options.inputs)
    options, unreported = reported_on(table, options)
    validation = gather_evidence(learn, card, held_out, training, options, run.progress)
    return Validated(replace(validation, ledger=loans.ledger), table, (*notes, *unreported))


def _on_later_table(run: _Run, table: Table, tested: Tested) -> Validated:
    options, notes = reported_on(table, run.options)
    if options.date and not table.find(options.date):  # The ledger says so.
        options = replace(options, date=None)
    if options.date or options.bootstrap:
        notes.append(
            Note("the options date and bootstrap need the training table, so they are not used here.")
        )
    validation = gather_evidence(Learning(), run.card, tested.held_out, None, options, run.progress, table)
    return Validated(
        _as_booked(replace(validation, ledger=tested.ledger)), table, (*run.notes, *tested.notes, *notes)
    )


def _as_booked(validation: Validation) -> Validation:
    """Among booked loans a sound card cannot beat accepting all, and it ranks less well. Neither is a warning."""
    held_out, card = validation.held_out, require_card(validation.model, "validated")
    found = booked_note(card, held_out.cohorts)
    if not found:
        return validation
    note, ranks_as_expected = found
    false_alarms = baseline_warnings(held_out)
    if ranks_as_expected:
        false_alarms += ranking_warnings(held_out, validation.options.confidence)
    return replace(validation, notes=(note, *(each for each in validation.notes if each not in false_alarms)))


def _as_fitted(run: _Run, table: Table, loans: Loans, is_unchanged: bool) -> Job:
    """What the card was learned from, and how. The folds learn so too, whatever costs they are then charged."""
    card = run.card
    if card.is_reshaped:
        raise InputError(
            "the card's bins or characteristics were changed by hand, which cannot be cross-validated. Make the "
            "change on the Setup sheet and fit again, or validate on loans that the card was not learned from.",
            Place(table.name),
        )
    rows = {name: getattr(loans.recipe, name) for name in _WHICH_ROWS}
    fitted = replace(recorded_options(card, None, {}), group=None, **rows)
    if loans.outcome and loans.outcome.ignored:
        fitted = replace(fitted, ignore=values.joined(loans.outcome.ignored))
    if card.version == 1:  # It knew one shape, and one kind of inputs.
        fitted = replace(fitted, shape="free", inputs=None if card.method == "bayes" else "guided")
    if "rejects" in card.record.figures:
        fitted = replace(fitted, rejects=run.arguments.get("rejects") or setup_in(run.book)[1].get("rejects"))
    reading = read_sample(table, fitted, [item.name for item in card.characteristics])
    if not is_unchanged:  # Columns that were added since must not enter the folds' cards.
        used = {name for item in card.characteristics for name in item.columns}
        used |= set(card.record.figures.get("candidates", {}).get("columns", ()))
        predictors = tuple(p for p in reading.sample.predictors if used & set(p.columns))
        reading = replace(reading, sample=replace(reading.sample, predictors=predictors))
    return Job(run.book, settled(reading.sample, fitted), reading)


def _differs(book: Book | None, card: Scorecard) -> bool:
    shown = find_model(book) if book else None
    return not isinstance(shown, Scorecard) or shown.changes != card.changes
