"""Fit: a table of past loans becomes a model, the evidence on it, and the result sheets."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from xlscore.errors import Note, notes_json
from xlscore.evaluate.comparison import Comparison, compare_methods
from xlscore.evaluate.evaluation import Evaluation, bounds_of, gather_evidence
from xlscore.evaluate.figures import Figures, figures
from xlscore.evaluate.holdout import cross_validate, on_scale_of, on_test_table
from xlscore.evaluate.stability import score_bands
from xlscore.evaluate.warnings import overlap_warnings, sample_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import CARD_METHODS
from xlscore.progress import Progress, silent
from xlscore.report import sentences
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.compare import compare_sheet
from xlscore.report.sheets.cutoff import cutoff_sheet
from xlscore.report.sheets.summary import summary_sheet
from xlscore.report.sheets.validation import validation_sheet
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.training.train import train
from xlscore.training.trained import Trained
from xlscore.workflow.loading import Arguments, Job, read_job, read_test, replaced_edits, sheet_to_test
from xlscore.workflow.record import record_of
from xlscore.workflow.score import model_sheets
from xlscore.workflow.setup import setup_of


@dataclass(frozen=True, eq=False)
class Fit:
    job: Job
    evaluation: Evaluation
    test_table: Table | None

    @property
    def model(self) -> Model:
        return self.evaluation.model

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.evaluation.notes

    @property
    def message(self) -> str:
        return sentences.headline(self.model, self.evaluation.validation.held_out)

    def __str__(self) -> str:
        lines = [sentences.what_was_learned(self.evaluation), self.message]
        if (bounds := self.evaluation.bounds) and isinstance(self.model, Scorecard):
            meaning = sentences.bound_meaning(bounds, self.job.options.confidence)
            lines.append(f"Cut-off: {self.model.cutoff:.10g}. VC bound: {bounds.bound:.3f}. {meaning}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        model, evaluation, sample = self.model, self.evaluation, self.job.reading.sample
        return {
            "method": model.method,
            "rows": len(sample),
            "bad_rows": int((~sample.is_good).sum()) if sample.outcome.has_bad else None,
            "label": sample.outcome.column,
            "bad": self.job.options.bad,
            "characteristics": [item.name for item in model.characteristics],
            "bins": model.bin_count,
            "cutoff": model.cutoff if isinstance(model, Scorecard) else None,
            "training": asdict(evaluation.training),
            **evaluation.validation.to_json(),
            "vc": evaluation.bounds and asdict(evaluation.bounds),
            "tuned": dict(evaluation.tuned),
            **notes_json(self.notes),
        }

    def report(self, placement: Placement) -> Report:
        evaluation, reading, model = self.evaluation, self.job.reading, self.model
        validation, options = evaluation.validation, self.job.options
        table = placement.table(reading.table)
        if self.test_table and sheet_to_test(self.job.book, options):
            options = replace(options, test=placement.table(self.test_table).name)
        scored = model.apply(table)
        shown, names, on = model_sheets(placement, model, table, scored, reading.identifier or None)
        sheets = [summary_sheet(placement.name("summary"), evaluation), *shown]
        if isinstance(model, Scorecard):
            sheets.append(cutoff_sheet(placement.name("cutoff"), model, validation.held_out, reading.sample))
        sheets.append(validation_sheet(placement.name("validation"), validation, on, evaluation.tuned, ()))
        if comparison := evaluation.comparison:
            sheets.append(compare_sheet(placement.name("compare"), comparison, comparison.notes))
        learned = model.characteristics if on else ()
        sheets.append(setup_of(placement, table, options, reading, learned))
        return placement.report(sheets, names, is_new_model=True)


def fit_model(
    book: Book, arguments: Arguments, progress: Progress = silent
) -> tuple[Model, tuple[Note, ...]]:
    """The model alone, with no held-out figures."""
    job = read_job(book, arguments)
    trained, _, _ = _train(job, progress)
    return trained.model, (*sample_warnings(job.reading.sample), *job.reading.notes, *trained.notes)


def fit(book: Book, arguments: Arguments, progress: Progress = silent) -> Fit:
    progress("Reading the table")
    job = read_job(book, arguments)
    sample, test = job.reading.sample, read_test(job)
    trained, training, comparison = _train(job, progress)
    model = trained.model
    options = replace(job.options, method=model.method)
    if test:
        held_out = on_test_table(model, test[1])
    else:
        compared = comparison and comparison.held_out[model.method]
        held_out = compared or cross_validate(sample, options, progress=progress)
        if isinstance(model, Scorecard):
            held_out = on_scale_of(model, held_out)
    validation = gather_evidence(model, held_out, sample, options, progress)
    notes = (
        *sample_warnings(sample),
        *validation.notes,
        *replaced_edits(book, model),
        *(overlap_warnings(model, test[1].table) if test else ()),
        *job.reading.notes,
        *(test[0].notes if test else ()),
        *trained.notes,
    )
    evaluation = Evaluation(job.reading, training, validation, notes, trained.tuned, comparison)
    return Fit(job, evaluation, test[0] if test else None)


def _train(job: Job, progress: Progress) -> tuple[Trained, Figures, Comparison | None]:
    sample, options = job.reading.sample, job.options
    comparison, notes = None, []
    if options.method == "auto":
        # On folds even where there is a test table, which must take no part in the choice.
        comparison = compare_methods(sample, options, CARD_METHODS, None, progress, variants=False)
        options = replace(options, method=str(comparison.best_card))
        caveat = "As the best of several, it may look a little better there than it is."
        notes.append(Note(f"{options.method} made the cheapest card in cross-validation. {caveat}"))
    progress(f"Fitting {options.method} to {len(sample):,} rows")
    trained = train(sample, options)
    training = figures(sample, trained.model.classify(sample.table))
    model: Any = trained.model
    if bounds := bounds_of(model, training, options):
        model = replace(model, vc_bound=bounds.bound, bands=score_bands(model.score(sample.table)))
    model = replace(model, record=record_of(model, job.reading, options))
    return replace(trained, model=model, notes=(*notes, *trained.notes)), training, comparison
