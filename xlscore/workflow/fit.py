"""Fit: a table of past loans becomes a model, the evidence on it, and the result sheets."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from xlscore.errors import Note, notes_json
from xlscore.evaluate.evaluation import Evaluation, Validation, gather_evidence, key_figures
from xlscore.evaluate.holdout import (
    HeldOut,
    cross_validate,
    on_scale_of,
    on_test_table,
    with_edits,
)
from xlscore.evaluate.policy.through_the_door import through_the_door
from xlscore.evaluate.renewal.refit import Refitted, pin_costs
from xlscore.evaluate.screening import screen_card
from xlscore.evaluate.warnings import sample_warnings
from xlscore.model.base import Model
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, as_settings
from xlscore.progress import Progress, silent
from xlscore.report import sentences
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.compare import compare_sheet
from xlscore.report.sheets.evidence import evidence_sheets
from xlscore.report.sheets.rejects import rejects_sheet
from xlscore.report.sheets.screen import screen_sheets
from xlscore.report.sheets.summary import summary_sheet
from xlscore.sample.reading import Reading
from xlscore.sample.recipe import Loans
from xlscore.sample.sample import Sample
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.sample.weighing.costs import ASSUMPTION
from xlscore.table.book import Book, find_sheet
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.training.holding.pins import PINS, unpinned
from xlscore.workflow.inputs.loading import (
    Arguments,
    Job,
    read_test,
    sheet_to_test,
)
from xlscore.workflow.making.final_model import Fitted, remembering, train_job
from xlscore.workflow.refitting.planning import lost_edits, read_refit
from xlscore.workflow.refitting.refit import Refit, with_memory
from xlscore.workflow.refitting.relearning import Memory
from xlscore.workflow.results.testing import reported_on, tested_on
from xlscore.workflow.score import model_sheets
from xlscore.workflow.setup import setup_of

# Writing more cells than this takes longer than all the learning.
_MOST_CELLS_COPIED = 5_000_000


@dataclass(frozen=True, eq=False)
class Fit:
    job: Job
    evaluation: Evaluation
    test_table: Table | None
    rejects: Loans | None = None
    candidates: tuple[Characteristic, ...] = ()
    refitted: Refitted = field(default_factory=Refitted)
    memory: Memory = field(default_factory=Memory)

    @property
    def model(self) -> Model:
        return self.evaluation.model

    @property
    def validation(self) -> Validation:
        return self.evaluation.validation

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.evaluation.notes

    @property
    def message(self) -> str:
        return " ".join([*self._assumption, sentences.headline(self.model, self.validation.held_out)])

    @property
    def _assumption(self) -> list[str]:
        return [str(ASSUMPTION)] if self.job.reading.assumes_costs else []

    def __str__(self) -> str:
        held_out = self.validation.held_out
        lines = [
            *self._assumption,
            sentences.headline(self.model, held_out),
            sentences.in_figures(self.model, held_out),
        ]
        lines.append(sentences.what_was_learned(self.evaluation))
        if meaning := pd_meaning(self.model.record.settings):
            lines.append(meaning)
        if ledger := self.validation.ledger:
            lines.append(
                f"Held out by {self.validation.held_out.how}: {ledger.rows_left:,} of its {ledger.rows:,} rows."
            )
        bounds = self.evaluation.bounds
        if bounds and isinstance(self.model, Scorecard):
            lines.append(f"Cut-off: {self.model.cutoff:.10g}. VC bound: {bounds.bound:.3f}.")
        if incumbent := self.validation.incumbent:
            lines.append(sentences.against_incumbent(incumbent))
        return "\n".join(filter(None, [*lines, *self.refitted.lines]))

    def to_json(self) -> dict[str, Any]:
        model, evaluation, sample = self.model, self.evaluation, self.job.reading.sample
        return {
            "method": model.method,
            "inputs": evaluation.validation.options.inputs,
            "shape": evaluation.validation.options.shape,
            "rows": sample.loans(),
            "ledger": dict(self.job.reading.ledger),
            "test_table": self.validation.ledger and self.validation.ledger.to_json(),
            "rejects_table": self.rejects and self.rejects.ledger.to_json(),
            "bad_rows": sample.loans(~sample.is_good) if sample.outcome.has_bad else None,
            "label": sample.outcome.name,
            "bad": self.job.options.bad,
            "horizon": self.job.options.horizon or None,
            "characteristics": [item.name for item in model.characteristics],
            "left_out": dict(evaluation.left_out),
            "bins": model.bin_count,
            "cutoff": model.cutoff if isinstance(model, Scorecard) else None,
            "training": asdict(evaluation.training),
            **evaluation.validation.to_json(),
            "vc": evaluation.bounds and asdict(evaluation.bounds),
            "rejects": evaluation.rejects and evaluation.rejects.to_json(),
            "tuned": dict(evaluation.tuned),
            **self.refitted.to_json(),
            **notes_json(self.notes),
        }

    def report(self, placement: Placement) -> Report:
        evaluation, reading, model = self.evaluation, self.job.reading, self.model
        validation, options = evaluation.validation, self.job.options
        copied, remarks = (reading.table, []) if placement.book else _narrowed(reading, model, options)
        table, evaluation = (
            placement.table(model.as_known(copied)),
            replace(evaluation, notes=(*remarks, *evaluation.notes)),
        )
        if self.test_table and sheet_to_test(self.job.book, options):
            options = replace(options, test=placement.table(self.test_table).name)
        if self.rejects and isinstance(options.rejects, str) and find_sheet(self.job.book, options.rejects):
            options = replace(options, rejects=placement.table(self.rejects.table).name)
        scored = model.apply(table)
        shown, names, on = model_sheets(
            placement, with_memory(model, self.memory), table, scored, reading.identifier or None
        )
        sheets = [summary_sheet(placement.name("summary"), evaluation, self.refitted), *shown]
        sheets += evidence_sheets(placement.name, validation, on)
        if evaluation.rejects:
            sheets.append(rejects_sheet(placement.name("rejects"), evaluation.rejects))
        if isinstance(model, Scorecard) and reading.sample.outcome.has_bad:
            screening = screen_card(
                reading, options, model, validation.held_out, evaluation.left_out, self.candidates
            )
            sheets += screen_sheets(placement, screening)
        if comparison := evaluation.comparison:
            sheets.append(compare_sheet(placement.name("compare"), comparison, comparison.notes))
        learned = model.characteristics if on else ()
        sheets.append(setup_of(placement, table, options, replace(reading, table=copied), learned))
        return placement.report(sheets, names, is_new_model=True)


def fit_model(
    book: Book, arguments: Arguments, progress: Progress = silent
) -> tuple[Model, tuple[Note, ...]]:
    """The model alone, with no held-out figures."""
    job, learn = read_refit(book, arguments)
    job, fitted = _refitted(job, learn, progress)
    trained, sample = fitted.trained, job.reading.sample
    notes = (
        *sample_warnings(sample),
        *job.reading.notes,
        *learn.remarks(trained.model, sample),
        *trained.notes,
    )
    return trained.model, notes


def fit(book: Book, arguments: Arguments, progress: Progress = silent) -> Fit:
    job, learn = read_refit(book, arguments)
    sample, test = job.reading.sample, read_test(job)
    job, fitted = _refitted(job, learn, progress)
    trained, options = fitted.trained, fitted.options
    tested = tested_on(trained.model, job.recipe, test, sample) if test else None
    held_out_of: Callable[[Scorecard], HeldOut]
    if tested:
        held_out, held_out_of = tested.held_out, partial(on_test_table, test=tested.held_out.sample)
    else:
        held_out, held_out_of = _cross_validated(fitted, learn, sample, progress)
    door = None
    if inference := fitted.inference:
        if tested:
            plain = on_test_table(inference.without, held_out.sample)
        else:
            plain = cross_validate(replace(learn, rejects=None), sample, options)
        door = through_the_door(inference, job.reading.loans, plain, held_out)
    model = trained.model
    if not model.record.recalibration:
        model = remembering(model, development=key_figures(held_out, options.confidence))
    reported, unreported = reported_on(test.table, options, is_recorded=True) if test else (options, [])
    validation = gather_evidence(learn, model, held_out, sample, reported, progress)
    notes = (
        *sample_warnings(sample),
        *validation.notes,
        *lost_edits(book, learn, model),
        *learn.remarks(model, sample),
        *job.reading.notes,
        *((*tested.notes, *test.table.notes, *unreported) if test and tested else ()),
        *((*learn.rejects.ledger.notes, *learn.rejects.table.notes) if learn.rejects else ()),
        *trained.notes,
    )
    left_out = {**trained.left_out, **job.reading.left_out}
    evaluation = Evaluation(
        job.reading,
        fitted.training,
        replace(validation, ledger=tested.ledger if tested else None),
        notes,
        trained.tuned,
        fitted.comparison,
        left_out,
        door,
        fitted.bounds,
    )
    refitted = Refitted()
    if isinstance(model, Scorecard):
        refitted = Refitted(
            learn.succession(model, sample), tuple(pin_costs(model, options, sample, held_out_of))
        )
    table = test.table if test else None
    return Fit(
        job, evaluation, table, learn.rejects, trained.candidates(), refitted, learn.memory_of(trained)
    )


def _refitted(job: Job, learn: Refit, progress: Progress) -> tuple[Job, Fitted]:
    """The card with its parent, and the job with its pins in that card's labels."""
    method = learn.method or job.options.method
    fitted = train_job(replace(job, options=replace(job.options, method=method)), learn, progress)
    card = fitted.trained.model
    if not isinstance(card, Scorecard):
        return job, fitted
    job, card = learn.finished(job, card)
    return job, replace(fitted, trained=replace(fitted.trained, model=card))


def _cross_validated(
    fitted: Fitted, learn: Refit, sample: Sample, progress: Progress
) -> tuple[HeldOut, Callable[[Scorecard], HeldOut]]:
    """The figures of the model, and a way to those of the same card with other pins."""
    model, comparison = fitted.trained.model, fitted.comparison
    if comparison:
        held_out = comparison.held_out[model.method]
    else:
        held_out = cross_validate(learn, sample, fitted.options, progress=progress)
    if not isinstance(model, Scorecard):
        return held_out, lambda _: held_out
    free = unpinned(model)
    held_out = on_scale_of(free, held_out)
    held_out_of = partial(with_edits, held_out, free)
    return held_out_of(model) if PINS in model.record.figures else held_out, held_out_of


def _narrowed(reading: Reading, model: Model, options: Options) -> tuple[Table, list[Note]]:
    """The table for a new workbook. A large one goes without the predictors that neither model nor options use."""
    table, used = reading.table, {name for item in model.characteristics for name in item.columns}
    if len(table) * len(table.columns) <= _MOST_CELLS_COPIED:
        return table, []
    said = fold(json.dumps(as_settings(options), ensure_ascii=False))
    spare = {
        name
        for predictor in reading.sample.predictors
        if not any(
            re.search(rf"(?<!\w){re.escape(fold(n))}(?!\w)", said)
            for n in (predictor.name, *predictor.columns)
        )
        for name in predictor.columns
        if name not in used
    }
    message = (
        f"the table is large, so its copy in this workbook lacks {len(spare):,} columns that are not on the card. "
        f'To choose among them again, fit from "{table.name}" itself.'
    )
    columns = tuple(column for column in table.columns if column.name not in spare)
    return replace(table, columns=columns), [Note(message)] if spare else []
