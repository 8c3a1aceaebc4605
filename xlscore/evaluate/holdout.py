"""Decisions on rows that the model was not learned from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, XlscoreError
from xlscore.evaluate.figures import Figures, baselines, figures
from xlscore.evaluate.parallel import each
from xlscore.evaluate.ranking import Ranking
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.sample.rows import fold_numbers
from xlscore.sample.sample import Sample
from xlscore.table.dates import date_text
from xlscore.training.train import train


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
        ranking = Ranking.of(self.rank_score, self.sample.is_good)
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
    sample: Sample,
    options: Options,
    *,
    card: Scorecard | None = None,
    learn_from: Sample | None = None,
    progress: Progress = silent,
) -> HeldOut:
    """Each fold is decided by a model whose bins, settings, points and cut-off come from the other folds alone.

    The folds' cards have scales of their own. Their scores are put on one scale, that of ``card`` if it is
    given, by matching the cut-off and the spread. ``learn_from`` is the same rows with other costs.
    """
    folds = min(options.folds, len(sample))
    numbers = fold_numbers(len(sample), folds, options.seed)
    decided = np.zeros(len(sample), dtype=np.int8)
    score, shift = np.zeros(len(sample)), np.zeros(len(sample))
    pd = None if options.method == "dipol" else np.zeros(len(sample))
    target = card.score(sample.table) if card else None

    def hold_out(fold: int) -> HeldOut:
        return _held_out_fold(
            (learn_from or sample).take(numbers != fold), sample.take(numbers == fold), options
        )

    progress(f"Cross-validating {options.method}")
    for fold, part in enumerate(each(hold_out, range(folds), len(sample) * len(sample.table.columns))):
        progress(f"Cross-validating {options.method}: {fold + 1} of {folds} folds are done")
        is_out = numbers == fold
        decided[is_out] = part.decided
        spread = 1.0 if target is None else target[is_out].std() or 1.0
        score[is_out], shift[is_out] = part.score * spread, part.shift * spread
        if pd is not None:
            pd[is_out] = part.pd
    if card:
        score += card.cutoff
        shift += card.mean_score - card.cutoff
    return HeldOut(sample, f"{folds}-fold cross-validation", decided, score, pd, shift=shift)


def with_edits(held_out: HeldOut, card: Scorecard) -> HeldOut:
    """Cross-validated scores of the card as it was fitted, moved by the points that were edited by hand."""
    table = held_out.sample.table
    score = held_out.score + card.score(table) - card.as_fitted().score(table)
    pd = held_out.pd
    if pd is not None and not card.has_terms:
        odds = (1 - pd) / pd * np.exp(np.clip(card.curve.at(score) - card.curve.at(held_out.score), -50, 50))
        pd = 1 / (1 + odds)
    how = f"{held_out.how}, with the edits added to each fold's card"
    return HeldOut(
        held_out.sample, how, (score > card.cutoff).astype(np.int8), score, pd, shift=held_out.shift
    )


def out_of_time(sample: Sample, options: Options, column_name: str) -> HeldOut:
    """A model of the earlier loans, tested on the latest quarter of them."""
    column = sample.table.column(column_name, "for the option date")
    dates = column.checked_numbers()
    if len(undated := np.flatnonzero(np.isnan(dates))):
        raise InputError(
            f'"{column.name}" has no date in {len(undated):,} of the rows. Enter dates, or clear the option date.',
            sample.table.place(column, int(undated[0])),
        )
    last = min(
        float(np.quantile(dates, 0.75, method="inverted_cdf")),
        dates[dates < dates.max()].max(initial=-np.inf),
    )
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
        label = int(np.bincount(training.labels, training.cost.clip(0) + 1e-9).argmax())
        pd = np.full(len(test), (np.count_nonzero(~training.is_good) + 0.5) / (len(training) + 1))
        return HeldOut(test, "", np.full(len(test), label), np.full(len(test), 1.0 if label else -1.0), pd)
    model = _train_part(training, options)
    held_out = on_test_table(model, test)
    if not isinstance(model, Scorecard):
        return held_out
    spread = held_out.score.std() or 1.0
    return replace(
        held_out,
        score=(held_out.score - model.cutoff) / spread,
        shift=(model.cutoff - model.mean_score) / spread,
    )


def _train_part(training: Sample, options: Options) -> Model:
    try:
        return train(training, options).model
    except XlscoreError:
        if options.max_bad_rate is None:
            raise
        # A bad rate that the whole table allows can be out of reach on a part of it.
        return train(training, replace(options, max_bad_rate=None)).model


def _can_learn(sample: Sample) -> bool:
    return len(np.unique(sample.labels[sample.cost > 0])) > 1
