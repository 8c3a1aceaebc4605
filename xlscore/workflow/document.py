"""Report: the model document, for a validator."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from xlscore.errors import InputError, Note, Place, notes_json
from xlscore.evaluate.evaluation import Evaluation
from xlscore.evaluate.figures import figures
from xlscore.evaluate.holdout import cross_validate
from xlscore.evaluate.policy.through_the_door import through_the_door
from xlscore.evaluate.screening import screen_card
from xlscore.evaluate.warnings import sample_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options, resolve
from xlscore.progress import Progress, silent
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.document.chapters import Dossier, chapters_of
from xlscore.report.document.parts import Chapter
from xlscore.report.layout.page import COUNT, HEADLINE, Page
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Sheet
from xlscore.report.sheets.rejects import rejects_sheet
from xlscore.report.sheets.screen import screen_sheets
from xlscore.report.sheets.summary import summary_sheet
from xlscore.report.sheets.validation import validation_sheet
from xlscore.sample.reading import Reading, read_sample
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, find_sheet
from xlscore.training.trained import Trained
from xlscore.workflow.fit import Fitted, train_job
from xlscore.workflow.learning import Learning
from xlscore.workflow.loading import (
    Arguments,
    Job,
    open_data,
    read_rejects,
    require_card,
    sheet_to_test,
)
from xlscore.workflow.validate import Validated, evidence_sheets, validate
from xlscore.workflow.vintage import vintage_of


@dataclass(frozen=True, eq=False)
class Document:
    title: str
    about: str
    chapters: Sequence[Chapter]
    message: str
    notes: tuple[Note, ...]

    def __str__(self) -> str:
        return self.message

    def to_json(self) -> dict[str, Any]:
        return {"chapters": [chapter.title for chapter in self.chapters], **notes_json(self.notes)}


def document(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Document:
    """The table is best the one that the card was learned from, and the option test names later loans."""
    tested = validate(require_card(model, "documented"), book, arguments, progress, needs_rows=True)
    validation, later = tested.validation, _later(model, book, arguments, progress)
    card = require_card(validation.model, "documented")
    on, notes = (
        scorecard_sheet("scorecard", card),
        [
            *tested.notes,
        ],
    )
    development = tested.development if card.changes or not tested.training else {}
    sheets = [on.sheet, *evidence_sheets(str, validation, None, (), development)]
    if later:
        sheets.append(validation_sheet("later", later.validation, None, (), later.development))
        warnings = (note for note in later.notes if note.level == "warning")
        notes += [replace(note, place=note.place or Place(later.table.name)) for note in warnings]

    reading, trained, is_reproduced = None, None, None
    with suppress(InputError):  # Later loans may be of one class, which leaves nothing to analyse.
        reading = read_sample(tested.table, validation.options, [item.name for item in model.characteristics])
    if reading and tested.training:
        job = Job(book, replace(validation.options, **_second_tables(book, arguments, "rejects")), reading)
        rejects = read_rejects(job) if "rejects" in card.record.figures else None
        fitted = train_job(job, Learning(rejects), progress)
        trained, is_reproduced = fitted.trained, _points(fitted.trained.model) == _points(card.as_fitted())
        notes += [*sample_warnings(reading.sample), *reading.notes, *trained.notes]
        sheets.append(_summary(card, tested, reading, fitted))
        if fitted.inference:
            without = cross_validate(Learning(), reading.sample, fitted.options)
            door = through_the_door(fitted.inference, reading.loans, without, validation.held_out)
            sheets.append(rejects_sheet("rejects", door))
    else:
        sheets += _without_training(tested)
    if reading:
        sheets += _characteristics(card, tested, reading, trained)

    if tested.training and (card.record.settings.keys() & {"horizon", "month"}):
        with suppress(InputError):
            options = replace(validation.options, sheet=find_sheet(book, tested.table.name))
            sheets.append(vintage_of(book, options, progress).sheet("vintage"))

    progress("Writing the document")
    notes, is_later = (
        list(dict.fromkeys(notes)),
        bool(later or (card.record.data_hash and not tested.training)),
    )
    dossier = Dossier(card, validation, is_later, is_reproduced, notes)
    chapters = chapters_of({sheet.name.lower(): sheet for sheet in sheets}, dossier)
    about = f'On the loans in "{tested.table.name}"' + f", of {book.name}" * (book.name != tested.table.name)
    about += ". A sheet that is named here is one of the card's workbook."
    return Document("Scorecard model document", about, chapters, tested.message, tuple(notes))


def _second_tables(book: Book, arguments: Arguments, *names: str) -> dict[str, Any]:
    """Options that a card does not record, as they are given or stand on the Setup sheet."""
    given: Options = resolve({name: arguments.get(name) for name in names}, setup_in(book)[1])
    return {name: getattr(given, name) for name in names}


def _later(model: Model, book: Book, arguments: Arguments, progress: Progress) -> Validated | None:
    options = resolve(_second_tables(book, arguments, "test", "test_sheet"))
    if not options.test:
        return None
    own = sheet_to_test(book, options)
    loans = book if own else open_data(options.test, arguments)
    return validate(model, loans, {**arguments, "sheet": own or options.test_sheet}, progress)


def _summary(card: Scorecard, tested: Validated, reading: Reading, fitted: Fitted) -> Sheet:
    used, reasons = (
        {section.name for section in card.sections},
        {**fitted.trained.left_out, **reading.left_out},
    )
    left_out = {name: why for name, why in reasons.items() if name not in used}
    training = figures(reading.sample, card.classify(reading.sample.table))
    evaluation = Evaluation(reading, training, tested.validation, (), left_out=left_out, bounds=fitted.bounds)
    return summary_sheet("summary", evaluation)


def _without_training(tested: Validated) -> list[Sheet]:
    summary = Page.titled("summary", [100], "", "The card was not learned by xlscore from these loans.")
    summary.say(tested.message, HEADLINE)
    data = Page.titled("data", [30, 14, 56], "", "These are the loans that the card is tested on.")
    sample, rows = tested.validation.held_out.sample, len(tested.table)
    data.fact("In the table", rows, COUNT)
    data.fact("Set aside", rows - len(sample), COUNT, "Without an outcome, indeterminate, or filtered out.")
    data.fact("Bad", int((~sample.is_good).sum()), COUNT, f"By {sample.outcome.name}.")
    data.fact("Good", int(sample.is_good.sum()), COUNT)
    return [summary.sheet(), data.sheet()]


def _characteristics(
    card: Scorecard, tested: Validated, reading: Reading, trained: Trained | None
) -> list[Sheet]:
    """All the candidates are ranked, and those on the card are charted."""
    names = {predictor.name for predictor in reading.sample.predictors}
    card = replace(
        card, sections=tuple(section for section in card.sections if section.characteristic.name in names)
    )
    if not card.sections:
        return []
    dropped = (trained.left_out, trained.candidates()) if trained else ({}, ())
    screening = screen_card(reading, tested.validation.options, card, tested.validation.held_out, *dropped)
    on_card = replace(screening, candidates=tuple(c for c in screening.candidates if c.points is not None))
    return [screen_sheets(Placement(None), screening)[0], screen_sheets(Placement(None), on_card)[1]]


def _points(model: Model) -> list[object]:
    return (
        [model.shape, [section.points for section in model.sections]] if isinstance(model, Scorecard) else []
    )
