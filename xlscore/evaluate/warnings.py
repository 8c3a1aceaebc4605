"""What looks wrong in a sample, or in the figures that a model reached."""

import numpy as np

from xlscore.errors import Note, NoteCode, Place
from xlscore.evaluate.figures import baseline_decisions, excess
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.overlap import holds_recalibration, training_share
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.sample.sample import Sample
from xlscore.table.table import Table

FEW_CUSTOMERS = 30
WEAK_GINI = 0.2


def sample_warnings(sample: Sample) -> list[Note]:
    return [*_concentrated_costs(sample), *_few_customers(sample)]


def baseline_warnings(held_out: HeldOut) -> list[Note]:
    name = min(held_out.baselines, key=lambda name: held_out.baselines[name].mean_cost)
    sample = held_out.sample
    if held_out.figures.mean_cost >= held_out.baselines[name].mean_cost:
        verdict = "costs no less than"
    elif not excess(sample, held_out.decided, baseline_decisions(sample)[name]):
        verdict = "is within noise of"
    else:
        return []
    remedy = "More loans or better characteristics are needed"
    if not np.ptp(sample.cost):
        remedy = (
            "All wrong decisions cost the same here; if a bad loan costs more, set the options gain and loss"
        )
    message = f"on held-out rows the model {verdict} the rule “{name.lower()}”. {remedy}."
    return [Note(message, level="warning", code=NoteCode.NO_GAIN)]


def ranking_warnings(held_out: HeldOut, confidence: float) -> list[Note]:
    gini = held_out.ranking and held_out.ranking.gini(confidence)
    if not gini or (gini.value >= WEAK_GINI and gini.low > 0):
        return []
    message = (
        f"the model hardly ranks good above bad: its held-out Gini is {gini.value:z.2f} (from {gini.low:z.2f} to "
        f"{gini.high:z.2f}), where 0 is chance. More loans or better characteristics are needed."
    )
    return [Note(message, level="warning", code=NoteCode.NO_GAIN)]


def overlap_warnings(model: Model, table: Table) -> list[Note]:
    share = training_share(model, table)
    trained_on = sum(model.sections[0].row_counts) if isinstance(model, Scorecard) else 0
    if share < 0.25 and (share < 0.09 or share * trained_on < len(table) / 2):
        return []
    message = (
        f"about {share:.0%} of the training rows are in this table too, so its figures are not truly held out "
        "and flatter the model. Remove those rows."
    )
    return [Note(message, Place(table.name), "warning")]


def recalibration_warnings(model: Model, table: Table) -> list[Note]:
    if not holds_recalibration(model, table):
        return []
    message = (
        "the card was recalibrated on loans in this table, so its PDs are bound to agree with them, and its cost is "
        "a little flattered. Test those on later loans."
    )
    return [Note(message, Place(table.name), "warning")]


def _concentrated_costs(sample: Sample) -> list[Note]:
    """Within a class, since a bad loan is expected to cost more than a good one."""
    notes = []
    for label, name in enumerate(sample.outcome.classes):
        rows = np.flatnonzero(sample.labels == label)
        cost = np.abs(sample.stake[rows])
        few = max(1, len(rows) // 100) if len(rows) >= 500 else min(5, len(rows) // 10)
        share = np.sort(cost)[len(cost) - few :].sum() / cost.sum()
        if share >= max(0.3, 5 * few / len(rows)):
            largest = int(sample.table.row_numbers[rows[cost.argmax()]])
            message = (
                f'costs are concentrated in a few loans: {few:,} of the {len(rows):,} "{name}" customers carry '
                f"{share:.0%} of that class's cost, the largest in row {largest}. The card and its figures hang on "
                "them; check them, or cap the cost with min()."
            )
            notes.append(Note(message, level="warning"))
    return notes


def _few_customers(sample: Sample) -> list[Note]:
    classes = [sample.labels == label for label in range(len(sample.outcome.classes))]
    counts = [
        sample.loans(among) if sample.family is None else np.count_nonzero(np.bincount(sample.family[among]))
        for among in classes
    ]
    if min(counts) >= FEW_CUSTOMERS:
        return []
    name = sample.outcome.classes[counts.index(min(counts))]
    message = f'the outcome "{name}" has only {min(counts)} of the customers, so all figures are rough. Add more loans.'
    return [Note(message, level="warning")]
