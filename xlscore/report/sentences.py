"""The results in plain words, for the Summary sheet and the terminal alike."""

from xlscore.evaluate.bounds import USEFUL_GAP, Bounds
from xlscore.evaluate.evaluation import Evaluation
from xlscore.evaluate.figures import savings
from xlscore.evaluate.holdout import HeldOut
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, values
from xlscore.report.layout.page import money

METHOD_NAMES = {
    "pocket": "the pocket algorithm",
    "perceptron": "the cost perceptron",
    "svm": "a linear SVM",
    "bayes": "the Bayes rule",
    "dipol": "DIPOL",
}


def noun(model: Model) -> str:
    return "card" if isinstance(model, Scorecard) else "model"


def what_was_learned(evaluation: Evaluation) -> str:
    model, sample = evaluation.model, evaluation.reading.sample
    what = f"A model of {_counted(len(model.characteristics), 'characteristic')}"
    if isinstance(model, Scorecard):
        what = f"A card of {_counted(len(model.sections), 'characteristic')} in {_counted(model.bin_count, 'bin')}"
    classes = f"{len(sample.outcome.classes)} classes"
    if sample.outcome.has_bad:
        classes = f"{sample.is_good.sum():,} good, {(~sample.is_good).sum():,} bad"
    source = f'{len(sample):,} loans in "{sample.table.name}" ({classes})'
    return f"{what}, learned by {METHOD_NAMES[model.method]} from {source}."


def headline(model: Model, held_out: HeldOut) -> str:
    cost, beside = held_out.figures.mean_cost, held_out.baselines
    shown = beside if len(beside) == 2 else sorted(beside, key=lambda name: beside[name].mean_cost)[:2]
    listed = " and ".join(
        f"{money(beside[name].mean_cost)} for “{name[0].lower()}{name[1:]}”" for name in shown
    )
    sentence = f"On held-out loans the {noun(model)} costs {money(cost)} per applicant, against {listed}."
    saved = savings(cost, beside)
    return (
        f"{sentence} It saves {saved:.1%} on the better of those."
        if saved is not None and saved > 0
        else sentence
    )


def costs_used(options: Options) -> str:
    if options.cost_matrix:
        return f"Actual > decided = cost: {values.written(values.cost_matrix, options.cost_matrix)}."
    if options.gain:
        sentence = (
            f"Rejecting a good customer forgoes {options.gain}; accepting a bad one loses {options.loss}"
        )
    else:
        sentence = (
            f'A wrong decision costs "{options.cost}"' if options.cost else "Every wrong decision costs 1"
        )
    return sentence + (
        f", less {options.correct_cost} for the right decision." if options.correct_cost else "."
    )


def bound_meaning(bounds: Bounds, confidence: float) -> str:
    size = f"(dimension {bounds.dimension:,}, {bounds.rows:,} rows)"
    sentence = f"With {confidence:.0%} confidence, the error rate on future applicants is below this {size}."
    if bounds.is_vacuous:
        sentence = f"At 1 or more it promises nothing {size}: go by the held-out figures."
    if bounds.rows_needed > bounds.rows:
        about = float(f"{bounds.rows_needed:.2g}")
        sentence += f" About {about:,.0f} rows would bring it within {USEFUL_GAP} of the training error."
    return sentence


def published_meaning(bounds: Bounds, training_error: float) -> str:
    sentence = (
        f"Falkowski and Clausen's bound, with dimension {bounds.published_dimension:,}. It holds only for points "
        "fixed in advance and no training error"
    )
    sentence += (
        f"; this card's is {training_error:.1%}." if training_error else "; these points were learned."
    )
    return sentence + (" At 1 or more it promises nothing." if bounds.published_bound >= 1 else "")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
