"""Decisions on rows that the model was not learned from."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, XlscoreError
from xlscore.evaluate.figures import Figures, baselines, figures
from xlscore.evaluate.ranking import Ranking
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample
from xlscore.table.dates import date_text
from xlscore.training.train import train

# Folds are learned side by side between these sizes. On a smaller table the interpreter's lock is held most of the
# time, and each thread has a copy of the table.
_FEWEST_CELLS, _MOST_CELLS_AT_ONCE = 200_000, 20_000_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    sample: Sample
    how: str
    """In words that follow "held out by"."""
    decided: Ints
    score: Floats
    pd: Floats | None
    is_test_table: bool = False
    shift: Floats | float = 0.0
    """What lines the folds' scores up by their means, for ranking, and not by their cut-offs, which are noisy."""
    folds: Ints | None = None

    @property
    def rank_score(self) -> Floats:
        return self.score + self.shift

    @cached_property
    def figures(self) -> Figures:
        return figures(self.sample, self.decided)

    @cached_property
    def baselines(self) -> dict[str, Figures]:
        return baselines(self.sample)

    @cached_property
    def ranking(self) -> Ranking | None:
        """None where there is no good and bad to rank."""
        ranking = Ranking.of(self.rank_score, self.sample.is_good, self.sample.weight)
        return ranking if self.sample.outcome.has_bad and ranking.has_both_classes else None


def on_test_table(model: Model, test: Sample, how: str | None = None) -> HeldOut:
    scored = model.apply(test.table)
    decided = (
        (scored.score > model.cutoff).astype(np.int8)
        if isinstance(model, Scorecard)
        else model.classify(test.table)
    )
    return HeldOut(test, how or f'the test table "{test.table.name}"', decided, scored.score, scored.pd, True)


def cross_validate(
    sample: Sample, options: Options, *, learn_from: Sample | None = None, progress: Progress = silent
) -> HeldOut:
    """Each fold is decided by a model whose bins, settings, points and cut-off come from the other folds alone.

    ``learn_from`` is the same rows with other costs.
    """
    count = min(options.folds, len(sample))
    folds = sample.folds(count, options.seed)
    decided, (score, shift) = np.zeros(len(sample), dtype=np.int8), np.zeros((2, len(sample)))
    pd = None if options.method == "dipol" else np.zeros(len(sample))

    def hold_out(fold: int) -> None:
        is_out = folds == fold
        part = _held_out_fold((learn_from or sample).take(~is_out), sample.take(is_out), options)
        decided[is_out], score[is_out], shift[is_out] = part.decided, part.score, part.shift
        if pd is not None:
            pd[is_out] = part.pd

    progress(f"Cross-validating {options.method}")
    cells = len(sample) * len(sample.table.columns)
    threads = min(os.cpu_count() or 1, _MOST_CELLS_AT_ONCE // cells) if cells >= _FEWEST_CELLS else 1
    with ThreadPoolExecutor(max(threads, 1)) as pool:
        for done, _ in enumerate((pool.map if threads > 1 else map)(hold_out, range(count)), 1):
            progress(f"Cross-validating {options.method}: {done} of {count} folds are done")
    return HeldOut(sample, f"{count}-fold cross-validation", decided, score, pd, shift=shift, folds=folds)


def on_scale_of(card: Scorecard, held_out: HeldOut) -> HeldOut:
    """The folds' cards have scales of their own, which are matched to this card's by the cut-off and the spread."""
    sample, folds = held_out.sample, held_out.folds
    assert folds is not None
    target = card.score(sample.table)
    scale = np.array([spread(sample, target, folds == fold) for fold in range(folds.max() + 1)])[folds]
    shift = held_out.shift * scale + card.mean_score - card.cutoff
    return replace(held_out, score=held_out.score * scale + card.cutoff, shift=shift)


def spread(rows: Rows, values: Floats, among: Flags | None = None) -> float:
    """The standard deviation, or 1 where all are alike."""
    deviation = math.sqrt(rows.mean((values - rows.mean(values, among)) ** 2, among))
    return deviation if deviation > 1e-9 else 1.0


def with_edits(held_out: HeldOut, card: Scorecard) -> HeldOut:
    """Cross-validated scores of the card as it was fitted, moved by the points that were edited by hand."""
    table = held_out.sample.table
    score = held_out.score + card.score(table) - card.as_fitted().score(table)
    pd = held_out.pd
    if pd is not None and not card.has_terms:
        odds = (1 - pd) / pd * np.exp(np.clip(card.curve.at(score) - card.curve.at(held_out.score), -50, 50))
        pd = 1 / (1 + odds)
    how = f"{held_out.how}, with the edits added to each fold's card"
    return replace(held_out, how=how, decided=(score > card.cutoff).astype(np.int8), score=score, pd=pd)


def out_of_time(sample: Sample, options: Options, column_name: str) -> HeldOut:
    """A model of the earlier loans, tested on the latest quarter of them."""
    column = sample.table.column(column_name, "for the option date")
    dates = column.checked_numbers()
    if len(undated := np.flatnonzero(np.isnan(dates))):
        raise InputError(
            f'"{column.name}" has no date in {len(undated):,} of the rows. Enter dates, or clear the option date.',
            sample.table.place(column, int(undated[0])),
        )
    quartile = float(np.quantile(dates, 0.75, method="inverted_cdf", weights=sample.weight))
    last = min(quartile, dates[dates < dates.max()].max(initial=-np.inf))
    is_late: Flags = dates > last
    if not _can_learn(earlier := sample.take(~is_late)):
        raise InputError(
            f'the loans before the latest of "{column.name}" lack good or bad customers, so there is nothing to '
            "learn from. Add older loans, or clear the option date.",
            sample.table.place(column),
        )
    when = date_text(last) if column.kind == "date" else f"{last:.10g}"
    how = f"learning from the {len(earlier):,} loans up to {when} and testing on the {is_late.sum():,} after"
    return on_test_table(_train_part(earlier, options), sample.take(is_late), how)


def _held_out_fold(training: Sample, test: Sample, options: Options) -> HeldOut:
    """With scores as standard deviations above the cut-off."""
    if not _can_learn(training):
        # A tiny table can leave a fold with one class to learn from.
        label = int(np.bincount(training.labels, training.stake.clip(0) + 1e-9).argmax())
        pd = np.full(len(test), (training.total(~training.is_good) + 0.5) / (training.accounts + 1))
        return HeldOut(test, "", np.full(len(test), label), np.full(len(test), 1.0 if label else -1.0), pd)
    model = _train_part(training, options)
    held_out = on_test_table(model, test)
    if not isinstance(model, Scorecard):
        return held_out
    unit = spread(test, held_out.score)
    shift = (model.cutoff - model.mean_score) / unit
    return replace(held_out, score=(held_out.score - model.cutoff) / unit, shift=shift)


def _train_part(training: Sample, options: Options) -> Model:
    try:
        return train(training, options).model
    except XlscoreError:
        if options.max_bad_rate is None:
            raise
        # A bad rate that the whole table allows can be out of reach on a part of it.
        return train(training, replace(options, max_bad_rate=None)).model


def _can_learn(sample: Sample) -> bool:
    return len(np.unique(sample.labels[sample.stake > 0])) > 1
