"""The model that is learned from the whole table, with its bound and the record that it carries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import Note
from xlscore.evaluate.bounds import Bounds, card_bounds
from xlscore.evaluate.comparison import Comparison, compare_methods, with_method
from xlscore.evaluate.figures import Figures, figures
from xlscore.evaluate.monitoring.booked import accepted_counts
from xlscore.evaluate.stability import score_bands
from xlscore.model.scorecard import Scorecard
from xlscore.options import CARD_METHODS, Options
from xlscore.progress import Progress
from xlscore.training.rejects import Inference
from xlscore.training.remarks import nothing_predicts
from xlscore.training.train import settled
from xlscore.training.trained import Trained
from xlscore.workflow.inputs.loading import Job
from xlscore.workflow.making.learning import Learning
from xlscore.workflow.making.record import completion_notes, record_of


@dataclass(frozen=True, eq=False)
class Fitted:
    trained: Trained
    options: Options
    """With the defaults that depend on the table filled in."""
    training: Figures
    comparison: Comparison | None
    inference: Inference | None
    bounds: Bounds | None


def train_job(job: Job, learn: Learning, progress: Progress) -> Fitted:
    sample, options = job.reading.sample, job.options
    comparison, notes = None, []
    if options.method == "auto":
        # On folds even where there is a test table, which must take no part in the choice.
        comparison = compare_methods(learn, sample, options, CARD_METHODS, None, progress, variants=False)
        options = with_method(sample, options, str(comparison.best_card))
        caveat = "As the best of several, it may look a little better there than it is."
        notes.append(Note(f"{options.method} made the cheapest card in cross-validation. {caveat}"))
    options = settled(sample, options)
    progress(f"Fitting {options.method} to {len(sample):,} rows")
    trained, inference = learn.train(sample, options)
    if not trained.is_supported:
        raise nothing_predicts(sample)
    training = figures(sample, trained.model.classify(sample.table))
    model: Any = trained.model
    bounds = None
    if isinstance(model, Scorecard):
        size = len(sample), model.dimension, len(model.sections)
        bounds = card_bounds(*size, training.error_rate, options.confidence, trained.is_fixed)
        model = replace(
            model, vc_bound=bounds.bound, bands=score_bands(model.score(sample.table), sample.weight)
        )
    record = record_of(model, job.reading, options)
    record = replace(record, figures={**model.record.figures, **record.figures})
    model = remembering(replace(model, record=record), tuned=trained.tuned)
    if isinstance(model, Scorecard):
        columns = sorted(name for predictor in sample.predictors for name in predictor.columns)
        model = remembering(model, accepted=accepted_counts(model, sample), candidates={"columns": columns})
    if sample.family is not None:
        effective_loans = len(sample) / sample.design_effect(sample.is_good)
        model = remembering(model, evidence={"effective_loans": effective_loans})
    if inference:
        model = remembering(model, rejects={"rows": len(inference.refused)})
    notes += [*trained.notes, *completion_notes(model, sample.table, options)]
    trained = replace(trained, model=model, notes=tuple(notes))
    return Fitted(trained, options, training, comparison, inference, bounds)


def remembering(model: Any, **topics: Mapping[str, Any]) -> Any:
    """With figures in its record, to six digits so that they are the same on every machine."""
    kept = {
        topic: {name: float(f"{v:.6g}") if isinstance(v, float) else v for name, v in values.items()}
        for topic, values in topics.items()
        if values
    }
    return replace(model, record=replace(model.record, figures={**model.record.figures, **kept}))
