"""A fit that knows the card before it: the workbook's own, or that of the option base.

`planning.read_refit` decides what is held, `Relearning` learns the rest, and `Refit` adds the pins.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import InputError, Note, XlscoreError
from xlscore.evaluate.renewal.baseline import with_figures
from xlscore.evaluate.renewal.refit import Succession
from xlscore.model.base import FORMAT_VERSION, Model
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, as_settings
from xlscore.sample.sample import Sample
from xlscore.table.text import number_text
from xlscore.training.holding.bins import bins_that_fail
from xlscore.training.holding.labels import located, pinned_points
from xlscore.training.holding.pins import PINS, record_of_pins, unpinned, with_pins
from xlscore.training.holding.scale import levelled_like, pdo_of
from xlscore.training.rejects import Inference
from xlscore.training.scale.cutoff import chosen_cutoff, is_within_limits
from xlscore.training.trained import Trained
from xlscore.workflow.inputs.loading import Job
from xlscore.workflow.making.policy import with_policy
from xlscore.workflow.making.record import recorded_options
from xlscore.workflow.refitting import changes
from xlscore.workflow.refitting.earlier import typed_points
from xlscore.workflow.refitting.relearning import MEMORY, UNLIMITED, Memory, Relearning

HELD = "held"
"""The topic in a card's record that says that its bins came from an earlier card, and which were cut on other loans."""


@dataclass(frozen=True, eq=False)
class Refit(Relearning):
    earlier: Scorecard | None = None
    """As it stood, with its pins and what was typed on it."""
    is_base: bool = False
    why_afresh: str = ""
    has_same_scale: bool = False
    keeps_typed: bool = False
    """Whether the other points stay as they are beside those that were typed: only the policy has changed."""
    method: str | None = None
    """The one that auto chose, where that choice stands."""
    notes: tuple[Note, ...] = ()

    def train(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> tuple[Trained, Inference | None]:
        """The card with its pins. Its record's figures say how it was held."""
        trained, inference = super().train(sample, options, characteristics)
        free, earlier = trained.model, self.earlier
        if not isinstance(free, Scorecard) or not trained.is_supported:
            return trained, inference
        is_kept = self.is_kept(free)
        figures = {UNLIMITED: free.record.figures.get(UNLIMITED)} if is_kept else {}
        if self.card and (not is_kept or HELD in self.card.record.figures):
            figures[HELD] = {"inherited": sorted(self.inherited)}
        if earlier and self.has_same_scale and not is_kept and (self.card or options.points):
            free = levelled_like(unpinned(earlier), free, options.points, sample)
        card, figures[PINS] = self._pinned(free, sample, options, is_kept)
        figures[changes.TOTALS] = changes.totals_of(sample)
        card = with_figures(replace(card, record=replace(card.record, figures={})), **figures)
        return replace(trained, model=card), inference and replace(inference, card=card)

    def is_kept(self, free: Scorecard) -> bool:
        """Whether nothing was learned again, but for the points round any new pins."""
        if self.card is None or self.change.relearns:
            return False
        return [x.name for x in free.sections] == [x.name for x in self.card.sections]

    def _pinned(
        self, free: Scorecard, sample: Sample, options: Options, is_kept: bool
    ) -> tuple[Scorecard, dict[str, Any] | None]:
        earlier = self.earlier
        free, pins = located(free, options, sample, earlier)
        card, is_learned_round = with_pins(free, pins, sample), True
        if earlier and is_kept and self._stands(free, pinned_points(free, pins)):
            both = zip(card.sections, earlier.sections, strict=True)
            sections = tuple(
                replace(new, points=old.points, deal_points=old.deal_points) for new, old in both
            )
            assert free.curve is not None and earlier.curve is not None
            cutoff = free.cutoff + round(earlier.curve.scores[0] - free.curve.scores[0])
            card = replace(free, sections=sections, curve=earlier.curve, cutoff=cutoff)
            was_learned_round = earlier.record.figures.get(PINS, {}).get("is_learned_round", True)
            is_learned_round = was_learned_round and not typed_points(earlier)
        if pins:
            card = with_policy(card, options, sample)
        if earlier and is_kept:
            card = _with_typed_policy(card, earlier, options)
        card = replace(card, cutoff=_cutoff(card, sample, options))
        is_pinned = pins or options.cutoff is not None
        return card, record_of_pins(free, card, is_learned_round) if is_pinned else None

    def _stands(self, free: Scorecard, points: dict[str, tuple[tuple[str, int], ...]]) -> bool:
        """Whether the earlier card has just these pins, and so keeps its points."""
        assert self.earlier is not None
        had = {name: dict(pins) for name, pins in recorded_options(self.earlier, None, {}).points.items()}
        if typed := typed_points(self.earlier):
            if not self.keeps_typed:
                return False
            had |= {name: had.get(name, {}) | own for name, own in typed.items()}
        has_same_bins = [len(x.points) for x in free.sections] == [
            len(x.points) for x in self.earlier.sections
        ]
        return has_same_bins and had == {name: dict(pins) for name, pins in points.items()}

    def finished(self, job: Job, card: Scorecard) -> tuple[Job, Scorecard]:
        """For a card that has its record. Both get the pins in its own labels, and it gets its parent."""
        points = pinned_points(*located(card, job.options, job.reading.sample, self.earlier))
        job = replace(job, options=replace(job.options, points=points))
        if points:
            settings = {**card.record.settings, "points": as_settings(job.options)["points"]}
            card = replace(card, record=replace(card.record, settings=settings))
        if job.options.method == "auto":
            card = with_figures(card, auto={"method": card.method})
        return job, self._succeeding(card, self.earlier) if self.earlier else card

    def _succeeding(self, card: Scorecard, earlier: Scorecard) -> Scorecard:
        """One that was kept is still the recalibrated card that it was."""
        if earlier.record.recalibration and self.is_kept(card):
            figures = {
                name: earlier.record.figures.get(name)
                for name in ("recalibration", "accepted", "development")
            }
            record = replace(card.record, recalibration=earlier.record.recalibration)
            card = with_figures(replace(card, record=record, bands=earlier.bands), **figures)
        return card.made_from(earlier)

    def succession(self, card: Scorecard, sample: Sample) -> Succession | None:
        if self.earlier is None:
            return None
        if self.card is None:
            how = f"The card was learned afresh, since {self.why_afresh}."
        elif self.is_base:
            how = f"The characteristics and bins are those of card {self.earlier.id}, with points from these loans."
        elif not self.is_kept(card):
            how = "What you did not change has kept its bins, and the points were learned again."
        elif [x.points for x in card.sections] != [x.points for x in self.earlier.sections]:
            how = "The bins stay, and the points follow the pins."
        else:
            how = "Nothing was learned again: the bins and the points stay."
        share = None
        with suppress(XlscoreError):  # The table may have lost a column of the earlier card.
            share = sample.mean(self.earlier.classify(sample.table) != card.classify(sample.table))
        return Succession(self.earlier, card, how, share)

    def remarks(self, card: Model, sample: Sample) -> Iterator[Note]:
        yield from self.notes
        if self.earlier is None or not isinstance(card, Scorecard):
            return
        if self.is_base:
            yield from bins_that_fail(unpinned(self.earlier), card, sample)
        elif card.record.recalibration:
            yield Note("the card keeps its recalibration. The held-out figures are from before it.")
        elif self.earlier.record.recalibration:
            message = "the last card was recalibrated, and this one has its training loans' PDs. Recalibrate it too."
            yield Note(message, level="warning")
        if pdo_of(card) and not (pdo_of(self.earlier) or self.has_same_scale or self.is_base):
            message = (
                "the last card had small points, and this one is scaled to the odds. So its scores and "
                f"its cut-off of {number_text(card.cutoff)} cannot be compared with that one's."
            )
            yield Note(message, level="warning")
        if card.version < FORMAT_VERSION:
            message = (
                "the card was made by an earlier release, and stays as it is. A new card would get points only on "
                "evidence, protect the elderly and be on the standard scale. For one, give the option base as none."
            )
            yield Note(message, level="warning")


def _with_typed_policy(card: Scorecard, earlier: Scorecard, options: Options) -> Scorecard:
    """Grades that were found stay as they stand, and so do the deal's usual points."""
    if [x.points for x in card.sections] != [x.points for x in earlier.sections]:
        return card
    policy = replace(card.policy, usual_deal=earlier.policy.usual_deal)
    if options.grades == recorded_options(earlier, None, {}).grades:
        policy = replace(policy, grades=earlier.policy.grades)
    return replace(card, policy=policy)


def _cutoff(card: Scorecard, sample: Sample, options: Options) -> float:
    """The pinned one, or the card's own, which pinned points may have put beyond a limit."""
    cutoff = card.cutoff if options.cutoff is None else options.cutoff
    if options.cutoff is None and not options.points:
        return cutoff
    scores = card.score(sample.table)
    if is_within_limits(scores > cutoff, sample, options):
        return cutoff
    if options.cutoff is None:
        return chosen_cutoff(scores, cutoff, sample, options)[0]
    accepted = scores > cutoff
    raise InputError(
        f"the pinned cut-off of {number_text(cutoff)} accepts {sample.mean(accepted):.1%} of the loans, which breaks "
        "the option min_approval or max_bad_rate. Move the cut-off or clear it, or clear that option."
    )


def with_memory(card: Model, memory: Memory) -> Model:
    """For its workbook alone. A card that is handed on has no need of it, and it names columns that are not on it."""
    return with_figures(card, **{MEMORY: memory.packed()}) if isinstance(card, Scorecard) else card
