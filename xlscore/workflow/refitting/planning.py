"""What a fit holds of the card before it, and what it learns again. The answer is a `Refit`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from xlscore.engine.large import is_large
from xlscore.errors import InputError, Note, XlscoreError
from xlscore.evaluate.overlap import training_share
from xlscore.model.base import Model
from xlscore.model.bins import Values
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.options import unused_options
from xlscore.sample.candidates.roles import EXCLUDED
from xlscore.sample.reading import Reading, read_sample
from xlscore.sample.recipe import Loans
from xlscore.sample.sample import Sample
from xlscore.table.book import Book
from xlscore.table.text import fold
from xlscore.training.defaults import is_scaled, settled
from xlscore.training.holding.pins import unpinned
from xlscore.training.holding.scale import Scale, pdo_of, scale_of
from xlscore.training.sections import recounted
from xlscore.workflow.inputs.loading import (
    Arguments,
    Job,
    find_model,
    learning_table,
    read_options,
    read_rejects,
    replaced_edits,
)
from xlscore.workflow.making.record import data_hash
from xlscore.workflow.refitting import changes
from xlscore.workflow.refitting.earlier import (
    base_card,
    for_other_sheet,
    is_none,
    over_recipe_of,
    with_typed,
)
from xlscore.workflow.refitting.reclassing import Change
from xlscore.workflow.refitting.refit import HELD, Refit
from xlscore.workflow.refitting.relearning import Memory

_OVERLAP = 0.1
"""With this share of a base's training loans in the table, its bins count as chosen from these outcomes."""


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
        notes = [*notes, *more]
        if is_large(book):  # Its sample is drawn by the options, which have changed.
            table = learning_table(book, options)
    if earlier:
        options = with_typed(options, earlier)
    options = replace(options, points={name: pins for name, pins in options.points.items() if pins})
    if releases_cutoff:
        options = replace(options, cutoff=None)

    reading = read_sample(table, options)
    job = Job(book, reading.settled(options), replace(reading, notes=(*notes, *reading.notes)))
    rejects = read_rejects(job)
    if earlier is None:
        return job, Refit(rejects)
    if base:
        return job, _from_base(job, base, rejects)
    return job, refit_of(earlier, job, rejects, starts_afresh)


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
    elif sample.segments and fold(base.segments[0].column) != fold(sample.segments[0].column):
        column = base.segments[0].column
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
        if has_pins and changed & changes.SCALE:
            return None, False, (Note(message, level="warning"),)
        return None, False, ()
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
