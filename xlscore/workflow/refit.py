"""A fit that knows the card before it: the workbook's own, or that of the option base.

`read_refit` decides what is held, `Relearning` learns the rest, and `Refit` adds the pins.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from xlscore.engine.large import is_large
from xlscore.errors import InputError, Note, XlscoreError
from xlscore.evaluate.overlap import training_share
from xlscore.evaluate.renewal.baseline import with_figures
from xlscore.evaluate.renewal.refit import Succession
from xlscore.model.base import FORMAT_VERSION, Model
from xlscore.model.bins import Characteristic, Values
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.options import Options, as_settings, unused_options
from xlscore.sample.reading import Reading, read_sample
from xlscore.sample.recipe import Loans
from xlscore.sample.roles import EXCLUDED
from xlscore.sample.sample import Sample
from xlscore.table.book import Book
from xlscore.table.text import fold, number_text
from xlscore.training.defaults import is_scaled, settled
from xlscore.training.holding.bins import bins_that_fail
from xlscore.training.holding.labels import located, pinned_points, recounted
from xlscore.training.holding.pins import PINS, record_of_pins, unpinned, with_pins
from xlscore.training.holding.scale import Scale, levelled_like, pdo_of, scale_of
from xlscore.training.rejects import Inference
from xlscore.training.scale.cutoff import chosen_cutoff, is_within_limits
from xlscore.training.trained import Trained
from xlscore.workflow import changes
from xlscore.workflow.earlier import (
    base_card,
    for_other_sheet,
    is_none,
    over_recipe_of,
    typed_points,
    with_typed,
)
from xlscore.workflow.loading import (
    Arguments,
    Job,
    find_model,
    learning_table,
    read_options,
    read_rejects,
    replaced_edits,
)
from xlscore.workflow.policy import with_policy
from xlscore.workflow.reclassing import Change
from xlscore.workflow.record import data_hash, recorded_options
from xlscore.workflow.relearning import MEMORY, UNLIMITED, Memory, Relearning

HELD = "held"
"""The topic in a card's record that says that its bins came from an earlier card, and which were cut on other loans."""

_OVERLAP = 0.1
"""With this share of a base's training loans in the table, its bins count as chosen from these outcomes."""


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


def read_refit(book: Book, arguments: Arguments) -> tuple[Job, Refit]:
    releases_cutoff = is_none(arguments.get("cutoff"))
    options, notes = read_options(book, {**arguments, "cutoff": None} if releases_cutoff else arguments)
    starts_afresh, base, own = is_none(options.base), base_card(book, options.base), _own_card(book)
    if base and options.method == "dipol":
        unused_options(options, "dipol")  # It refuses.
    if base:
        options, more = for_other_sheet(book, options)
        notes += more
    # Afterwards the workbook's card is the new one, so Setup does not keep the option.
    asked = replace(options, base=None, origins={k: v for k, v in options.origins.items() if k != "base"})
    earlier = None if options.method == "dipol" else base or own

    is_own = own is not None and base is not None and own.id == base.id
    options = over_recipe_of(base, asked, None, is_own)[0] if base else asked
    table = learning_table(book, options)
    if base:
        options, more = over_recipe_of(base, asked, table, is_own)
        table, notes = learning_table(book, options) if is_large(book) else table, [*notes, *more]
    options = with_typed(options, earlier) if earlier else options
    options = replace(options, points={name: pins for name, pins in options.points.items() if pins})
    options = replace(options, cutoff=None) if releases_cutoff else options

    reading = read_sample(table, options)
    job = Job(book, reading.settled(options), replace(reading, notes=(*notes, *reading.notes)))
    rejects = read_rejects(job)
    if earlier is None:
        return job, Refit(rejects)
    return job, _from_base(job, base, rejects) if base else refit_of(earlier, job, rejects, starts_afresh)


def as_fitted(card: Scorecard, job: Job, rejects: Loans | None, is_same_table: bool) -> Refit:
    """For evidence on a card as it is: it is kept, and its folds are those of its fit where they are at hand."""
    memory = Memory.of(card)
    return Refit(
        rejects,
        _free_card(card, job.reading.sample),
        inherited=frozenset(card.record.figures.get(HELD, {}).get("inherited", ())),
        memory=memory if is_same_table else replace(memory, parts={}),
        earlier=card,
        keeps_typed=True,
    )


def with_memory(card: Model, memory: Memory) -> Model:
    """For its workbook alone. A card that is handed on has no need of it, and it names columns that are not on it."""
    return with_figures(card, **{MEMORY: memory.packed()}) if isinstance(card, Scorecard) else card


def lost_edits(book: Book, refit: Refit, model: Model) -> list[Note]:
    """Edits become pins, unless their card is not the one that the fit started from."""
    own = _own_card(book) if refit.is_base else refit.earlier
    return [] if own and refit.earlier and own.id == refit.earlier.id else replaced_edits(book, model)


def _own_card(book: Book) -> Scorecard | None:
    """A card that was only imported is not held unless it is the base. A damaged one must not stop a fit."""
    with suppress(XlscoreError):
        card = find_model(book)
        return card if isinstance(card, Scorecard) and card.method != IMPORTED else None
    return None


def refit_of(card: Scorecard, job: Job, rejects: Loans | None = None, starts_afresh: bool = False) -> Refit:
    """For the workbook's own card."""
    sample, figures = job.reading.sample, card.record.figures
    method = card.method if job.options.method == "auto" and "auto" in figures and not starts_afresh else None
    options = settled(sample, replace(job.options, method=method or job.options.method))
    changed = changes.changed_options(card, options)
    if card.version == 1:  # It recorded neither.
        changed -= {name for name in ("shape", "inputs") if getattr(job.options, name) is None}
    if options.method == "auto":  # Each method will settle these for itself.
        changed -= {"shape", "inputs"} if job.options.shape is None else {"inputs"}
    is_same_table = data_hash(job.reading.table) == card.record.data_hash
    why = (
        "the option base is none"
        if starts_afresh
        else changes.why_afresh(card, sample, is_same_table, changed)
    )
    scale, has_same_scale, notes = _held_scale(job, card, changed, is_afresh=bool(why))
    if why:
        return Refit(
            rejects, scale=scale, earlier=card, why_afresh=why, has_same_scale=has_same_scale, notes=notes
        )

    change = changes.change_since(card, sample, options, changed)
    has_new_policy = bool(changed & (changes.POLICY | changes.REPORTED)) or options.test is not None
    has_other_rejects = figures.get("rejects", {}).get("rows") != (
        rejects and int(rejects.is_applicant.sum())
    )
    has_other_cells = not is_same_table and not _has_counts_of(card, sample)
    if has_other_rejects or has_other_cells or (card.is_reshaped and not has_new_policy):
        change = replace(change, relearns=True)
    if card.is_reshaped:
        message = "the bins that you edited on the Scorecard stay. The held-out figures lack that edit."
        notes += (Note(message, level="warning"),)
    kept = as_fitted(card, job, rejects, is_same_table)
    return replace(
        kept,
        change=change,
        inherited=kept.inherited - change.reclassed,
        scale=scale,
        has_same_scale=has_same_scale,
        keeps_typed=has_new_policy,
        method=method,
        notes=(*notes, *_dropped(card, job.reading)),
    )


def _has_counts_of(card: Scorecard, sample: Sample) -> bool:
    """Whether the loans fall into the card's bins as they did, in a table that has been edited."""
    if card.record.recalibration:  # Its counts are those of later loans.
        return True
    sections = (x for x in card.as_fitted().sections if all(map(sample.table.find, x.characteristic.columns)))
    return all(recounted(section, sample).row_counts == section.row_counts for section in sections)


def _from_base(job: Job, base: Scorecard, rejects: Loans | None) -> Refit:
    sample, options = job.reading.sample, job.options
    for item in base.characteristics:
        for name in item.columns:
            job.reading.table.column(name, "for the card of the option base")
    dropped = tuple(_dropped(base, job.reading))
    if len(dropped) == len(base.sections):
        raise InputError(f"no characteristic of the base card may get points: {dropped[0].message}")
    reclassed = frozenset(changes.reclassed_since(base, options))
    if sample.segments and not base.segments:
        reclassed |= {fold(sample.segments[0].column)}
    elif sample.segments and fold(column := base.segments[0].column) != fold(sample.segments[0].column):
        raise InputError(
            f'the base card has segments by "{column}". Name that in the option segment, or clear base.'
        )
    notes, inherited = [], frozenset(fold(section.name) for section in base.sections) - reclassed
    if base.record.data_hash and training_share(base, sample.table) >= _OVERLAP:
        inherited = frozenset()
        notes.append(
            Note("the base card was learned from some of these loans, so each fold chooses its own bins.")
        )
    elif not base.record.data_hash:
        notes.append(
            Note("if the base card's bins were cut on these same loans, the held-out figures flatter it.")
        )
    has_same_scale = not changes.changed_options(base, options) & changes.SCALE
    scale = scale_of(base, sample) if has_same_scale and not options.is_scaled else None
    if has_same_scale and not options.is_scaled and scale is None:
        has_same_scale = False
        message = "whole points cannot be on the base card's scale, so this card has the standard one."
        notes.append(Note(message, level="warning"))
    return Refit(
        rejects,
        unpinned(base),
        Change(reclassed, relearns=True),
        inherited,
        scale,
        earlier=base,
        is_base=True,
        has_same_scale=has_same_scale,
        notes=(*notes, *dropped),
    )


def _held_scale(
    job: Job, card: Scorecard, changed: set[str], is_afresh: bool
) -> tuple[Scale | None, bool, tuple[Note, ...]]:
    """The scale to give the learner, if the options give none; whether it is the earlier card's; and notes.

    Small points from an earlier release give way to the standard scale when they are learned again. But a pin means
    something only on its own scale, so with pins any scale stays.
    """
    options, sample = job.options, job.reading.sample
    has_pins = any(getattr(options, name) not in (None, {}) for name in ("points", "cutoff"))
    if changed & changes.SCALE or not all(map(sample.table.find, card.binned_columns)):
        message = (
            "the scale has changed, but the pins are in points of the old one. Check them on the Summary."
        )
        return None, False, (Note(message, level="warning"),) * (has_pins and bool(changed & changes.SCALE))
    if options.is_scaled:
        return None, True, ()
    is_standard = (
        pdo_of(card) and is_scaled(sample, settled(sample, options)) and not card.record.recalibration
    )
    scale = scale_of(unpinned(card), sample) if has_pins or (is_standard and not is_afresh) else None
    return scale, scale is not None, ()


def _free_card(card: Scorecard, sample: Sample) -> Scorecard:
    """Without its pins. Bins that were split or moved by hand become bins like any other."""
    sections = []
    for section in unpinned(card).sections:
        item = section.characteristic
        bins = tuple(replace(bin, is_split=False) if isinstance(bin, Values) else bin for bin in item.bins)
        section = replace(section, characteristic=replace(item, bins=bins), low=None, high=None)
        is_stale = (bins != item.bins or card.is_reshaped) and all(map(sample.table.find, item.columns))
        sections.append(recounted(section, sample) if is_stale else section)
    return replace(unpinned(card), sections=tuple(sections))


def _dropped(card: Scorecard, reading: Reading) -> Iterator[Note]:
    """On each of the card's characteristics that may no longer get points."""
    usable = {fold(name) for predictor in reading.sample.predictors for name in predictor.columns}
    reasons = {fold(name): why for name, why in reading.left_out.items()}
    for item in card.characteristics:
        if usable.issuperset(map(fold, item.columns)):
            continue
        why = reasons.get(fold(item.name)) or reasons.get(fold(item.columns[0]), "no longer in the table")
        message = f'"{item.name}" was on the card and has left it: it is {why}.'
        if why == EXCLUDED:
            yield Note(message)
        else:
            yield Note(f"{message} The points are learned again without it.", level="warning")
