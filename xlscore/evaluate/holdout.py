"""Decisions on rows that the model was not learned from."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, XlscoreError
from xlscore.evaluate.figures import Figures, baseline_decisions, figures
from xlscore.evaluate.monitoring.counts import UNDATED, Cohorts
from xlscore.evaluate.ranking import Ranking
from xlscore.model.base import Model
from xlscore.model.bins import Characteristic
from xlscore.model.decision import Policy, Rule
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample
from xlscore.table.dates import date_text

# Folds are learned side by side between these sizes. On a smaller table the interpreter's lock is held most of the
# time, and each thread has a copy of the table.
_FEWEST_CELLS, _MOST_CELLS_AT_ONCE = 200_000, 60_000_000


class Learner(Protocol):
    """All that makes a model of some rows. Characteristics that are given are kept as they are."""

    def __call__(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> Model: ...

    def afresh(self) -> "Learner":
        """The same, for another kind of card, which takes nothing from the card that exists."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    sample: Sample
    how: str
    """In words that follow "held out by"."""
    decided: Ints
    score: Floats
    """It decides."""
    risk: Floats
    """The risk score, which ranks."""
    pd: Floats | None
    is_test_table: bool = False
    folds: Ints | None = None
    cards: tuple[Scorecard | None, ...] = ()
    """The card that decided each fold. None where the fold was decided without one."""

    @cached_property
    def figures(self) -> Figures:
        return self.figures_of(self.decided)

    @cached_property
    def baselines(self) -> dict[str, Figures]:
        return {name: self.figures_of(decided) for name, decided in baseline_decisions(self.sample).items()}

    @cached_property
    def ranking(self) -> Ranking | None:
        """None where there is no good and bad to rank."""
        ranking = Ranking.of_rows(self.sample, self.risk)
        return ranking if self.sample.outcome.has_bad and ranking.has_both_classes else None

    @cached_property
    def cohorts(self) -> Cohorts:
        """As monitoring holds loans, so that both use the same tests. They have no months and no grades."""
        rows = len(self.sample)
        return Cohorts.of_rows(
            self.sample,
            month=np.full(rows, UNDATED),
            risk=self.risk,
            pd=np.full(rows, np.nan) if self.pd is None else self.pd,
            grade=np.zeros(rows, dtype=np.int8),
            is_accepted=self.decided > 0,
        )

    @property
    def by_row(self) -> "HeldOut":
        """For figures that read other columns of the table. Of a very large table this is a sample."""
        return self

    def among(self, rows: Flags) -> "HeldOut":
        pd = None if self.pd is None else self.pd[rows]
        parts = self.decided[rows], self.score[rows], self.risk[rows]
        return HeldOut(self.sample.take(rows), self.how, *parts, pd, self.is_test_table)

    def figures_of(self, decided: Ints) -> Figures:
        return figures(self.sample, decided)

    def catches(self, policy: Policy, rule: Rule) -> Flags:
        return policy.catches(rule, self.sample.table)


def on_test_table(model: Model, test: Sample, how: str | None = None) -> HeldOut:
    table, how = test.table, how or f'the test table "{test.table.name}"'
    if not isinstance(model, Scorecard):
        scored = model.apply(table)
        return HeldOut(test, how, model.classify(table), scored.score, scored.score, scored.pd, True)
    score = model.score(table)
    risk = model.risk_score(table) if model.has_deal else score
    pd = model.pd(table) if model.has_pd else None
    return HeldOut(test, how, (score > model.cutoff).astype(np.int8), score, risk, pd, True)


def cross_validate(
    learn: Learner,
    sample: Sample,
    options: Options,
    learn_from: Sample | None = None,
    progress: Progress = silent,
) -> HeldOut:
    """Each fold is decided by a model whose bins, settings, points and cut-off come from the other folds alone.

    ``learn_from`` is the same rows with other costs.
    """
    folds = np.unique(sample.folds(min(options.folds, len(sample)), options.seed), return_inverse=True)[1]
    count, threads = int(folds.max()) + 1, _threads(sample, options)
    decided, (score, risk) = np.zeros(len(sample), dtype=np.int8), np.zeros((2, len(sample)))
    pd = None if options.method == "dipol" else np.zeros(len(sample))
    cards: list[Scorecard | None] = []

    def hold_out(fold: int) -> HeldOut:
        is_out = folds == fold
        return _held_out_fold(learn, (learn_from or sample).take(~is_out), sample.take(is_out), options)

    progress(f"Cross-validating {options.method}")
    with ThreadPoolExecutor(threads) as pool:
        for fold, part in enumerate((pool.map if threads > 1 else map)(hold_out, range(count))):
            rows = np.flatnonzero(folds == fold)
            decided[rows], score[rows], risk[rows] = part.decided, part.score, part.risk
            cards.append(next(iter(part.cards), None))
            if pd is not None:
                pd[rows] = part.pd
            progress(f"Cross-validating {options.method}: {fold + 1} of {count} folds are done")
    how = f"{count}-fold cross-validation"
    return HeldOut(sample, how, decided, score, risk, pd, folds=folds, cards=tuple(cards))


def _threads(sample: Sample, options: Options) -> int:
    """The Bayes rule's time goes to numpy's counting, which holds the interpreter's lock, so threads only slow it."""
    cells = len(sample) * len(sample.table.columns)
    if options.method == "bayes" or cells < _FEWEST_CELLS:
        return 1
    return max(min(os.cpu_count() or 1, _MOST_CELLS_AT_ONCE // cells), 1)


def on_scale_of(card: Scorecard, held_out: HeldOut) -> HeldOut:
    """The folds' cards have scales of their own, which are matched to this card's by their spread.

    Scores are lined up by the cut-off. Risk scores are lined up by their mean, since a cut-off is noisier.
    """
    sample, folds = held_out.sample, held_out.folds
    assert folds is not None
    score_unit, risk_unit = (
        np.array([spread(sample, target, folds == fold) for fold in range(folds.max() + 1)])[folds]
        for target in (card.score(sample.table), card.risk_score(sample.table))
    )
    score = np.ceil(held_out.score * score_unit + card.cutoff - 0.5)
    return replace(held_out, score=score, risk=held_out.risk * risk_unit + _mean_risk(card))


def spread(rows: Rows, values: Floats, among: Flags | None = None) -> float:
    """The standard deviation, or 1 where all are alike."""
    deviation = math.sqrt(rows.mean((values - rows.mean(values, among)) ** 2, among))
    return deviation if deviation > 1e-9 else 1.0


def with_edits(held_out: HeldOut, free: Scorecard, card: Scorecard) -> HeldOut:
    """Cross-validated scores of the ``free`` card, moved by the points that were pinned or edited by hand.

    A fold's card has bins of its own, so a pin cannot be set on it. Each loan's score moves as it does on the card.
    """
    fitted, edited = (on_test_table(version, held_out.sample) for version in (free, card))
    assert held_out.pd is not None and fitted.pd is not None and edited.pd is not None
    score, risk = held_out.score + edited.score - fitted.score, held_out.risk + edited.risk - fitted.risk
    before, after, own = (pd / np.maximum(1 - pd, 1e-15) for pd in (fitted.pd, edited.pd, held_out.pd))
    odds = own * after / before
    how = f"{held_out.how}, with the edits added to each fold's card"
    decided = (score > card.cutoff).astype(np.int8)
    return replace(held_out, how=how, decided=decided, score=score, risk=risk, pd=odds / (1 + odds))


def out_of_time(learn: Learner, sample: Sample, options: Options, column_name: str) -> HeldOut:
    """A model of the earlier loans, tested on the latest quarter of them."""
    column = sample.table.column(column_name, "for the option date")
    dates = column.checked_numbers()
    undated = np.flatnonzero(np.isnan(dates))
    if len(undated):
        raise InputError(
            f'"{column.name}" has no date in {len(undated):,} of the rows. Enter dates, or clear the option date.',
            sample.table.place(column, int(undated[0])),
        )
    last = last_early_date(dates, sample.weight)
    is_late: Flags = dates > last
    earlier = sample.take(~is_late)
    if not _can_learn(earlier):
        raise InputError(
            f'the loans before the latest of "{column.name}" lack good or bad customers, so there is nothing to '
            "learn from. Add older loans, or clear the option date.",
            sample.table.place(column),
        )
    when = date_text(last) if column.kind == "date" else f"{last:.10g}"
    how = f"learning from the {len(earlier):,} loans up to {when} and testing on the {is_late.sum():,} after"
    return on_test_table(_train_part(learn, earlier, options), sample.take(is_late), how)


def last_early_date(dates: Floats, weight: Floats) -> float:
    """The date after which the latest quarter of the loans begins. The very latest date is always after it."""
    quartile = np.quantile(dates, 0.75, method="inverted_cdf", weights=weight)
    return float(min(quartile, dates[dates < dates.max()].max(initial=-np.inf)))


def _held_out_fold(learn: Learner, training: Sample, test: Sample, options: Options) -> HeldOut:
    """With scores as standard deviations above the cut-off, and risk scores above the training rows' mean."""
    if not _can_learn(training):
        # A tiny table can leave a fold with one class to learn from.
        label = int(np.bincount(training.labels, training.stake.clip(0) + 1e-9).argmax())
        pd = np.full(len(test), (training.total(~training.is_good) + 0.5) / (training.accounts + 1))
        return HeldOut(
            test, "", np.full(len(test), label), np.full(len(test), 1.0 if label else -1.0), 0 * pd, pd
        )
    model = _train_part(learn, training, options)
    held_out = on_test_table(model, test)
    if not isinstance(model, Scorecard):
        return held_out
    return replace(
        held_out,
        score=(held_out.score - model.cutoff) / spread(test, held_out.score),
        risk=(held_out.risk - _mean_risk(model)) / spread(test, held_out.risk),
        cards=(model,),
    )


def _mean_risk(card: Scorecard) -> float:
    return float(sum(np.average(s.risk_points, weights=np.add(s.good, s.bad)) for s in card.sections))


def _train_part(learn: Learner, training: Sample, options: Options) -> Model:
    try:
        return learn(training, options)
    except XlscoreError:
        if options.max_bad_rate is None:
            raise
        # A bad rate that the whole table allows can be out of reach on a part of it.
        return learn(training, replace(options, max_bad_rate=None))


def _can_learn(sample: Sample) -> bool:
    return len(np.unique(sample.labels[sample.stake > 0])) > 1
