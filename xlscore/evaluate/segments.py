"""Each segment's held-out figures, and whether the split beats one card."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import InputError, Note
from xlscore.evaluate.holdout import HeldOut, Learner, cross_validate, on_test_table
from xlscore.evaluate.ranking import Estimate, Ranking, gini_gap, mean_estimate
from xlscore.model.bins import in_segment
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress
from xlscore.sample.sample import Sample

CLEAR = 2.0
"""Standard errors, as between two methods."""
LEAST_GINI_GAIN = 0.01
"""On a large table a smaller one can be beyond chance, and still not worth several sets of points."""
UNSEEN = "(unseen)"


@dataclass(frozen=True)
class SegmentFigures:
    name: str
    is_thin: bool
    loans: int
    bad_rate: float
    mean_pd: float | None
    approval_rate: float
    mean_cost: float
    gini: float | None
    one_card_cost: float | None
    one_card_gini: float | None


@dataclass(frozen=True)
class Split:
    """The segmented card against one card for all, on the same held-out loans. That card may use the segment too."""

    saving: Estimate
    """Per applicant."""
    gini_gain: Estimate
    one_card_cost: float
    one_card_gini: float

    @property
    def pays(self) -> bool:
        """Whether it is clearly cheaper, or else ranks clearly better and is not clearly dearer."""
        saving, gini = self.saving, self.gini_gain
        ranks_better = gini.value > max(CLEAR * gini.standard_error, LEAST_GINI_GAIN)
        noise = CLEAR * saving.standard_error
        return saving.value > noise or (ranks_better and saving.value >= -noise)


@dataclass(frozen=True)
class BySegment:
    column: str
    segments: tuple[SegmentFigures, ...]
    split: Split | None
    """None without the training loans, from which the one card is learned."""

    @property
    def verdict(self) -> str:
        split = self.split
        if split is None:
            return ""
        cost, gini = split.one_card_cost, split.one_card_gini
        figures = (
            f"Held out, it costs {cost - split.saving.value:,.4g} per applicant against {cost:,.4g} for one card, "
            f"and its Gini is {gini + split.gini_gain.value:.3f} against {gini:.3f}."
        )
        if split.pays:
            return f'the split by "{self.column}" pays. {figures}'
        remedy = "One card is simpler, and no worse than chance allows: clear the option segment."
        return f'the split by "{self.column}" does not pay. {figures} {remedy}'

    @property
    def notes(self) -> list[Note]:
        return [Note(self.verdict, level="info" if self.split.pays else "warning")] if self.split else []

    def to_json(self) -> dict[str, Any]:
        split = self.split and {"pays": self.split.pays, **asdict(self.split)}
        return {"column": self.column, "segments": [*map(asdict, self.segments)], "split": split}


def by_segment(
    learn: Learner,
    card: Scorecard,
    held_out: HeldOut,
    training: Sample | None,
    options: Options,
    progress: Progress,
) -> BySegment:
    one = None
    if training and held_out.ranking:
        progress("Trying one card for all segments")
        one = _one_card(learn.afresh(), held_out, training, options)
    sample = held_out.sample
    parts = [(x.label, x.is_thin, in_segment(x, sample.table)) for x in card.segments]
    parts.append((UNSEEN, False, ~np.any([rows for *_, rows in parts], axis=0)))
    figures = tuple(
        _figures(name, is_thin, rows, held_out, one) for name, is_thin, rows in parts if sample.total(rows)
    )
    split = _split(held_out, one, options.confidence) if one else None
    return BySegment(card.segments[0].column, figures, split)


def _one_card(learn: Learner, held_out: HeldOut, training: Sample, options: Options) -> HeldOut | None:
    whole, options = replace(training, segments=()), replace(options, segment=None)
    with suppress(InputError):  # A test table may lack a column that only this card has.
        if held_out.is_test_table:
            return on_test_table(learn(whole, options), held_out.sample)
        return cross_validate(learn, whole, options)
    return None


def _split(held_out: HeldOut, one: HeldOut, confidence: float) -> Split:
    sample = held_out.sample
    cost = sample.cost_of(one.decided)
    return Split(
        mean_estimate(sample, cost - sample.cost_of(held_out.decided), confidence),
        gini_gap(sample, held_out.risk, one.risk, confidence),
        sample.mean(cost),
        Ranking.of(one.risk, sample.is_good, sample.weight).gini_value(),
    )


def _figures(name: str, is_thin: bool, rows: Flags, held_out: HeldOut, one: HeldOut | None) -> SegmentFigures:
    sample = held_out.sample

    def cost(which: HeldOut) -> float:
        return sample.mean(sample.cost_of(which.decided), rows)

    def gini(which: HeldOut) -> float | None:
        ranking = Ranking.of(which.risk[rows], sample.is_good[rows], sample.weight[rows])
        return ranking.gini_value() if ranking.has_both_classes else None

    return SegmentFigures(
        name,
        is_thin,
        sample.loans(rows),
        sample.mean(~sample.is_good, rows),
        None if held_out.pd is None else sample.mean(held_out.pd, rows),
        sample.mean(held_out.decided > 0, rows),
        cost(held_out),
        gini(held_out),
        cost(one) if one else None,
        gini(one) if one else None,
    )
