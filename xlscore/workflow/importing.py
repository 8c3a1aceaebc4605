"""Import: a card that was made elsewhere becomes one of ours."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.errors import InputError, NoTableError, Note, Place, notes_json
from xlscore.evaluate.monitoring.booked import accepted_counts
from xlscore.evaluate.stability import score_bands
from xlscore.model.base import Record
from xlscore.model.foreign.card import CardLine, card_lines, read_foreign
from xlscore.model.known import as_seen
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.model.section import plain
from xlscore.options import Options, as_settings, resolve
from xlscore.progress import Progress, silent
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.sample.reading import require_outcome
from xlscore.sample.recipe import Recipe
from xlscore.sample.sample import Sample
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, choose_table, find_sheet, own_sheets
from xlscore.table.table import Table
from xlscore.table.text import number_text
from xlscore.training.scale.cutoff import best_cutoff
from xlscore.training.scale.odds import odds_curve
from xlscore.version import __version__
from xlscore.workflow.loading import Arguments, open_data, replaced_edits
from xlscore.workflow.record import with_policy

_OWN = ("cutoff", "data")


@dataclass(frozen=True, eq=False)
class Imported:
    model: Scorecard
    notes: tuple[Note, ...]

    @property
    def message(self) -> str:
        card = self.model
        return (
            f"Imported a card of {len(card.sections):,} characteristics in {card.bin_count:,} bins. "
            f"It accepts a score above {number_text(card.cutoff)}."
        )

    def __str__(self) -> str:
        return self.message

    def to_json(self) -> dict[str, Any]:
        card = self.model
        names = [section.name for section in card.sections]
        return {
            "characteristics": names,
            "bins": card.bin_count,
            "cutoff": card.cutoff,
            **notes_json(self.notes),
        }

    def report(self, placement: Placement) -> Report:
        on = scorecard_sheet(placement.name("scorecard"), self.model)
        return placement.report([on.sheet], on.names, is_new_model=True)


def import_card(book: Book, arguments: Arguments, progress: Progress = silent) -> Imported:
    """Beside the options, ``cutoff`` overrules the table's, and ``data`` names past loans, a sheet or a file."""
    progress("Reading the card")
    options = resolve({name: value for name, value in arguments.items() if name not in _OWN})
    lines = _lines(book, options)
    loans = None if arguments.get("data") is None else _loans(book, arguments, lines)
    foreign = read_foreign(lines, options.special, options.decimal, loans)
    cutoff = next((c for c in (arguments.get("cutoff"), foreign.cutoff) if c is not None), None)
    if cutoff is not None and not np.isfinite(cutoff):
        raise InputError(f"the cut-off is {cutoff}. Give a number.")
    card, sample = Scorecard(foreign.sections, float(cutoff or 0), None, IMPORTED, options.refer_band), None
    notes = list(foreign.notes)
    if loans:
        loans = Recipe.of(options).prepared(card.read(loans))
        outcome, _, found = require_outcome(loans, options)
        options = outcome.named_in(options)
        applied = Recipe.of(options).apply(loans, outcome, "learning")
        sample = applied.sample()
        card = _measured(card, sample)
        message = (
            "the PD is fitted to these loans, so it will agree with them. If the card was made from them, they "
            "also flatter it: validate on later loans."
        )
        notes += [*loans.notes, *found, *applied.ledger.notes, Note(message, Place(loans.name))]
        if cutoff is None:
            score = card.score(sample.table)
            card = replace(
                card, cutoff=best_cutoff(score, sample.is_good, sample.stake, weight=sample.weight)
            )
            notes.append(Note("no cut-off was given, so it is the one that costs least on the loans."))
    elif cutoff is None:
        raise InputError(
            "the card has no cut-off. Add a row with Cut-off as its characteristic and the score as its points, "
            "or give the option cutoff, or past loans to find one on.",
            Place(lines[0].place.sheet),
        )
    else:
        notes.append(
            Note("without past loans (the option data), the card has no PD and no baseline to monitor by.")
        )
    settings = {name: value for name, value in as_settings(options).items() if name != "special"}
    classes = sample.outcome.rated if sample else ()
    record = Record(__version__, settings=settings, classes=classes, shape=card.shape)
    card = with_policy(replace(card, record=record), options, sample)
    if sample:
        card = replace(card, record=replace(card.record, figures={"accepted": accepted_counts(card, sample)}))
    return Imported(card, (*notes, *replaced_edits(book, card)))


def _lines(book: Book, options: Options) -> list[CardLine]:
    """From the sheet that is named, or else the only one of the user's that holds a card."""
    if options.sheet:
        if not (name := find_sheet(book, options.sheet)):
            choices = ", ".join(book.sheet_names())
            raise InputError(f'there is no sheet "{options.sheet}". Use one of: {choices}.', Place(book.name))
        return card_lines(book.cells(name), name, options.decimal)
    cards, ours = [], (*own_sheets(book).values(), setup_in(book)[0])
    for name in (name for name in book.sheet_names() if name not in ours):
        with suppress(NoTableError):
            cards.append(card_lines(book.cells(name), name, options.decimal))
    if len(cards) == 1:
        return cards[0]
    message = (
        "several sheets hold a card. Name one with the option sheet."
        if cards
        else "no card was found. Give its columns the headers Characteristic, Bin and Points."
    )
    raise InputError(message, Place(book.name))


def _loans(book: Book, arguments: Arguments, lines: list[CardLine]) -> Table:
    data, decimal = arguments["data"], arguments.get("decimal")
    if isinstance(data, str) and len(book.sheet_names()) > 1 and (sheet := find_sheet(book, data)):
        return book.table(sheet, decimal)

    def require(table: Table) -> None:
        require_outcome(
            table, resolve({name: value for name, value in arguments.items() if name not in _OWN})
        )
        table.column(lines[len(lines) // 2].name, "for the card to score")

    return choose_table(open_data(data, arguments), None, decimal, require)


def _measured(card: Scorecard, sample: Sample) -> Scorecard:
    """With the loans' counts by bin and by score, and the odds that they give each score. No point changes."""
    score = card.score(sample.table)
    if not sample.mean(score, sample.is_good) > sample.mean(score, ~sample.is_good):
        raise InputError(
            "on these loans the good do not score higher than the bad. Check the options label and bad; if more "
            "points mean more risk on this card, change the sign of its points and of its cut-off.",
            Place(sample.table.name),
        )
    sections = []
    for section in card.sections:
        item = section.characteristic
        codes, size = item.codes(sample.table), len(section.points)
        good, bad = (tuple(map(plain, counts.tolist())) for counts in sample.counts(codes, size))
        rows = tuple(np.bincount(codes, minlength=size).tolist()) if sample.is_weighted else None
        seen = replace(as_seen(item, sample.table), known=item.known)
        sections.append(replace(section, characteristic=seen, good=good, bad=bad, rows=rows))
    curve = odds_curve(score, sample, 1)
    return replace(card, sections=tuple(sections), curve=curve, bands=score_bands(score, sample.weight))
