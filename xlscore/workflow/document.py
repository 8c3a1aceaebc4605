"""Report: the model document, for a validator."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from xlscore.errors import InputError, Note, NoteCode, Place, XlscoreError, notes_json
from xlscore.evaluate.bounds import Bounds, card_bounds
from xlscore.evaluate.figures import figures
from xlscore.evaluate.holdout import cross_validate, with_edits
from xlscore.evaluate.omission import Omissions
from xlscore.evaluate.policy.through_the_door import through_the_door
from xlscore.evaluate.renewal.differences import differences
from xlscore.evaluate.renewal.refit import pin_costs
from xlscore.evaluate.renewal.replacement import Replacement
from xlscore.evaluate.screening import screen_card
from xlscore.evaluate.statistics import Statistics, statistics_of
from xlscore.evaluate.warnings import overlap_warnings, recalibration_warnings, sample_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, resolve
from xlscore.progress import Progress, silent
from xlscore.report.document.chapters import chapters_of
from xlscore.report.document.dossier import (
    Dossier,
    Making,
    Trial,
    Vintages,
    on_paper,
    overruled_on,
    trials_of,
)
from xlscore.report.document.findings import Finding, findings_of
from xlscore.report.document.parts import Chapter, named
from xlscore.sample.reading import Reading, read_sample
from xlscore.sample.weighing.weights import weight_note
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, find_sheet
from xlscore.training.holding.pins import unpinned
from xlscore.training.holding.scale import pdo_of, scale_of
from xlscore.training.train import settled
from xlscore.training.trained import Trained
from xlscore.workflow.diff import diff
from xlscore.workflow.inputs.loading import (
    Arguments,
    Job,
    load,
    open_data,
    read_rejects,
    require_card,
    sheet_to_test,
)
from xlscore.workflow.making.learning import Learning
from xlscore.workflow.making.record import completion_notes, data_hash, recorded_options
from xlscore.workflow.monitor import monitor
from xlscore.workflow.refitting.reclassing import Change
from xlscore.workflow.refitting.refit import HELD
from xlscore.workflow.refitting.relearning import Memory, Relearning
from xlscore.workflow.results.previous import previous_card
from xlscore.workflow.validate import Validated, validate
from xlscore.workflow.vintage import vintage_of

_Loans = tuple[Book, Arguments]
"""A book, and the arguments that choose a table of it."""


@dataclass(frozen=True, eq=False)
class Document:
    title: str
    about: str
    chapters: Sequence[Chapter]
    findings: Sequence[Finding]
    message: str
    notes: tuple[Note, ...]

    def __str__(self) -> str:
        worst = (f"The most serious finding: {x.title} {x.text}" for x in self.findings[:1])
        return "\n".join([self.message, *worst])

    def to_json(self) -> dict[str, Any]:
        return {
            "chapters": [chapter.title for chapter in self.chapters],
            "findings": [
                {"severity": x.severity.label.lower(), "text": f"{x.title} {x.text}".strip()}
                for x in self.findings
            ],
            **notes_json(self.notes),
        }


def document(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Document:
    """The table is best the one that the card was learned from, and the option test names later loans."""
    tested = validate(require_card(model, "documented"), book, arguments, progress, needs_rows=True)
    card, later_loans = require_card(tested.validation.model, "documented"), _later_loans(book, arguments)
    later = later_loans and validate(model, *later_loans, progress, needs_rows=True)
    trials = [
        *trials_of(card, tested.validation, is_latest=not later),
        *(trials_of(card, later.validation, is_latest=True) if later else ()),
    ]

    reading, making, notes = _reading(card, tested), None, [*tested.notes]
    if reading and (tested.training or data_hash(tested.table) == card.record.data_hash):
        making, learned = _making(card, tested, reading, book, arguments, progress)
        notes += [*sample_warnings(reading.sample), *reading.notes, *learned]
    notes = list(dict.fromkeys([*notes, *(_warnings_on(later) if later else ())]))

    progress("Writing the document")
    source = named(tested.table.name)
    if book.name != tested.table.name:
        source += f" in {book.name}"
    dossier = Dossier(
        card,
        recorded_options(card, None, {}),
        source,
        reading.ledger if reading and making else tested.validation.ledger,
        trials,
        making,
        _statistics(card, tested),
        overruled_on(card, reading),
        HELD in card.record.figures,
        bool(card.record.figures.get(HELD, {}).get("inherited")),
        _replacement(card, book, arguments, later_loans or (book, arguments)),
        list(dict.fromkeys(on_paper(note, tested.table) for note in _untold(notes, trials, reading))),
        monitor(card, *(later_loans or (book, arguments))).stability if trials[-1].drifts else None,
    )
    findings = findings_of(dossier)
    about = f"Card {card.id}, documented on {source}."
    chapters = chapters_of(dossier, findings)
    return Document("Scorecard model document", about, chapters, findings, tested.message, tuple(notes))


def _given(book: Book, arguments: Arguments, *names: str) -> Options:
    """Options that a card does not record, as they are given or stand on the Setup sheet."""
    setup = setup_in(book)[1]
    return resolve({x: arguments.get(x) for x in names}, {x: setup[x] for x in names if x in setup})


def _later_loans(book: Book, arguments: Arguments) -> _Loans | None:
    options = _given(book, arguments, "test", "test_sheet")
    if not options.test:
        return None
    own = sheet_to_test(book, options)
    return book if own else open_data(options.test, arguments), {
        **arguments,
        "sheet": own or options.test_sheet,
    }


def _warnings_on(later: Validated) -> Iterator[Note]:
    for note in later.notes:
        if note.level == "warning":
            yield replace(note, place=note.place or Place(later.table.name))


def _reading(card: Scorecard, tested: Validated) -> Reading | None:
    """Later loans may be of one class, which leaves nothing to analyse."""
    with suppress(InputError):
        return read_sample(tested.table, tested.validation.options, [x.name for x in card.characteristics])
    return None


def _statistics(card: Scorecard, tested: Validated) -> Statistics | None:
    """Without the training loans, the card's weights of evidence are tested on those at hand."""
    held_out = tested.validation.held_out
    if tested.training or not (card.has_counts and held_out.ranking):
        return tested.validation.statistics
    return statistics_of(Omissions(card, held_out), held_out.sample)


def _making(
    card: Scorecard, tested: Validated, reading: Reading, book: Book, arguments: Arguments, progress: Progress
) -> tuple[Making, list[Note]]:
    """The card is learned once more, for what its record does not keep."""
    progress("Learning the card again")
    sample, held_out, free = reading.sample, tested.validation.held_out, unpinned(card)
    as_fitted = read_sample(
        tested.table, recorded_options(card, None, {}), [x.name for x in card.characteristics]
    )
    options = settled(sample, replace(recorded_options(card, None, {}), method=card.method))
    job = Job(book, replace(options, rejects=_given(book, arguments, "rejects").rejects), as_fitted)
    rejects = read_rejects(job) if "rejects" in card.record.figures else None
    learn = Learning(rejects)
    if HELD in card.record.figures:
        has_own_scale = pdo_of(free) and not (options.is_scaled or card.record.recalibration)
        scale = scale_of(free, sample) if has_own_scale else None
        learn = Relearning(rejects, free, Change(relearns=True), scale=scale, memory=Memory.of(card))
    trained, inference = learn.train(as_fitted.sample, options)

    door = None
    if inference and tested.training:
        without = cross_validate(Learning(), sample, options)
        door = through_the_door(inference, as_fitted.loans, without, held_out)
    used = {section.name for section in card.sections}
    left_out = {
        name: why for name, why in {**trained.left_out, **reading.left_out}.items() if name not in used
    }
    can_repeat = not card.is_reshaped and card.version == trained.model.version
    can_repeat &= bool(rejects) or "rejects" not in card.record.figures
    pins = pin_costs(card.as_fitted(), options, sample, partial(with_edits, held_out, card))
    making = Making(
        left_out,
        screen_card(reading, options, card, held_out, left_out, trained.candidates()).candidates,
        _steps(trained.model) == _steps(free) if can_repeat else None,
        _bounds(card, reading, trained, options),
        door,
        tuple(pins) if tested.training else (),
        _vintages(book, tested, progress),
    )
    warnings = (note for note in completion_notes(card, sample.table, options) if note.level == "warning")
    return making, [*trained.notes, *warnings]


def _steps(model: Model) -> list[object]:
    """The bins, and the points apart from a level: a refit moves that between characteristics, to match its parent."""
    assert isinstance(model, Scorecard)
    return [model.shape, {x.name: np.diff(x.within.points[:-1]).tolist() for x in model.sections}]


def _bounds(card: Scorecard, reading: Reading, trained: Trained, options: Options) -> Bounds:
    sample = reading.sample
    error_rate = figures(sample, card.classify(sample.table)).error_rate
    size = len(sample), card.dimension, len(card.sections)
    return card_bounds(*size, error_rate, options.confidence, trained.is_fixed)


def _vintages(book: Book, tested: Validated, progress: Progress) -> Vintages | None:
    """A history that the card's definition of bad does not fit is read by the one that it suggests."""
    own = replace(tested.validation.options, sheet=find_sheet(book, tested.table.name))
    for options in own, replace(own, label=None, bad=None, bad_if=None, ignore=None):
        with suppress(XlscoreError):
            found = vintage_of(book, options, progress)
            if not (found.quarters or own.horizon):
                return None
            about = found.about
            if options is not own:
                about += " That is the history's own definition, and not the card's."
            return Vintages(about, found.curve, found.quarters, found.horizon, found.rolls)
    return None


def _replacement(card: Scorecard, book: Book, arguments: Arguments, loans: _Loans) -> Replacement | None:
    """With the card in use, or else with the workbook's previous card if this one was made from that."""
    given = _given(book, arguments, "replaces").replaces
    if given is not None:
        old = require_card(given if isinstance(given, Model) else load(given), "compared with a card")
    elif (previous := previous_card(book)) and previous.id == card.parent:
        old = previous
    else:
        return None
    with suppress(InputError):  # The loans may lack a column of the old card.
        return diff(card, loans[0], {**loans[1], "replaces": old}).replacement
    return Replacement(old, card, differences(old, card))


def _untold(notes: Sequence[Note], trials: Sequence[Trial], reading: Reading | None) -> Iterator[Note]:
    """Those that the chapters do not tell in their own words."""
    told = (
        [*reading.ledger.notes, weight_note(reading.sample.weight, reading.sample.labels)] if reading else []
    )
    for trial in trials:
        if validation := trial.validation:
            told += [*validation.notes, *(validation.ledger.notes if validation.ledger else ())]
            told += [*overlap_warnings(trial.card, trial.sample.table)]
            told += [*recalibration_warnings(trial.card, trial.sample.table)]
    messages = {note.message for note in told}
    names = [f'"{name}"' for name in (reading.left_out if reading else ())]
    for note in notes:
        is_on_a_role = note.level == "info" and any(name in note.message for name in names)
        if not (note.message in messages or note.code is NoteCode.COSTS_ASSUMED or is_on_a_role):
            yield note
