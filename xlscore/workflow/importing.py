"""Import: a card that was made elsewhere becomes one of ours."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.errors import InputError, Note, Place, notes_json
from xlscore.evaluate.monitoring.booked import accepted_counts
from xlscore.evaluate.stability import score_bands
from xlscore.model.base import Record
from xlscore.model.foreign.card import read_foreign
from xlscore.model.known import as_seen
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.model.section import plain
from xlscore.options import OPTIONS, Options, as_settings, resolve
from xlscore.progress import Progress, silent
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.sample.reading import require_outcome
from xlscore.sample.recipe import Recipe
from xlscore.sample.sample import Sample
from xlscore.sample.weighing.costs import ASSUMPTION, with_assumed_costs
from xlscore.sample.weighing.counts import as_loans, kind_notes
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import number_text
from xlscore.training.scale.cutoff import best_cutoff
from xlscore.training.scale.odds import odds_curve
from xlscore.version import __version__
from xlscore.workflow.inputs.card_table import CardTable, find_card
from xlscore.workflow.inputs.linking import Links, sheet_named
from xlscore.workflow.inputs.loading import Arguments, open_data, replaced_edits
from xlscore.workflow.making.lawfulness import unlawful_points
from xlscore.workflow.making.policy import with_policy
from xlscore.workflow.making.record import with_writing
from xlscore.workflow.results.previous import outgoing_card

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
        return placement.report(
            [on.sheet, *outgoing_card(placement, self.model)], on.names, is_new_model=True
        )


def import_card(book: Book, arguments: Arguments, progress: Progress = silent) -> Imported:
    """Beside the options, ``cutoff`` overrules the table's, and ``data`` names past loans, a sheet or a file."""
    progress("Reading the card")
    options = resolve({name: value for name, value in arguments.items() if name not in _OWN})
    cutoff = arguments.get("cutoff")
    if cutoff is not None and not np.isfinite(cutoff):
        raise InputError(f"the cut-off is {cutoff}. Give a number.")
    found = find_card(book, options)
    names = [row.name for row in found.rows] if isinstance(found, CardTable) else found.score_columns
    loans = None if arguments.get("data") is None else _loans(book, arguments, names[len(names) // 2])
    if isinstance(found, CardTable):
        card, notes = _foreign_card(found, options, cutoff, loans)
    else:
        card, notes = _own_card(found, options, cutoff, loans).made_from(found), []
    return Imported(card, (*notes, *unlawful_points(card, options), *replaced_edits(book, card)))


def _foreign_card(
    table: CardTable, options: Options, cutoff: float | None, loans: Table | None
) -> tuple[Scorecard, list[Note]]:
    loans = None if loans is None else Recipe.of(options).prepared(loans)
    foreign = read_foreign(table.rows, options.special, loans, table.library)
    cutoff = foreign.cutoff if cutoff is None else cutoff
    if cutoff is None and loans is None:
        raise InputError(
            "the card has no cut-off. Add a row with Cut-off as its characteristic and the score as its points, "
            "or give the option cutoff, or past loans to find one on.",
            Place(table.rows[0].place.sheet),
        )
    band = options.refer_band if options.is_argument("refer_band") else foreign.refer_band
    options = replace(options, refer_band=band, rule=options.rule or tuple(foreign.rules))
    card = Scorecard(tuple(foreign.sections), float(cutoff or 0), None, IMPORTED, band)
    card, notes = _completed(card, options, loans, has_cutoff=cutoff is not None)
    return card, [*foreign.notes, *notes]


def _own_card(card: Scorecard, options: Options, cutoff: float | None, loans: Table | None) -> Scorecard:
    """A card of ours stays as it is, but for what the arguments set. With loans, its PD is fitted to them."""
    if cutoff is not None and cutoff != card.cutoff:
        card = replace(card, cutoff=float(cutoff), fitted_cutoff=card.as_fitted().cutoff)
    if options.is_argument("refer_band"):
        card = replace(card, refer_band=options.refer_band)
    policy = card.policy
    if loans is None:
        asked = with_policy(card, options).policy
    else:
        lists = [
            option.name
            for option in OPTIONS
            if option.form == "lines" and not options.is_argument(option.name)
        ]
        kept: dict[str, Any] = {name: tuple(card.record.settings.get(name, ())) for name in lists}
        card, _ = _completed(_points_only(card), replace(options, **kept), loans, has_cutoff=True)
        asked = card.policy
        policy = replace(policy, gain=asked.gain, loss=asked.loss, inputs=asked.inputs)
    rules = asked.rules if options.rule else policy.rules
    return replace(card, policy=replace(policy, rules=rules, grades=asked.grades or policy.grades))


def _points_only(card: Scorecard) -> Scorecard:
    """Without what it knows of its own training."""
    nothing: dict[str, Any] = dict.fromkeys(("terms", "fitted_points", "fitted_deal_points", "low", "high"))
    sections = tuple(replace(section, **nothing) for section in card.sections)
    return Scorecard(sections, card.cutoff, None, IMPORTED, card.refer_band, record=card.record)


def _completed(
    card: Scorecard, options: Options, loans: Table | None, *, has_cutoff: bool
) -> tuple[Scorecard, list[Note]]:
    """With its record and its policy, and what past loans tell: the PD, a baseline, and a cut-off if it has none."""
    sample = None
    notes = [Note("without past loans (the option data), the card has no PD and no baseline to monitor by.")]
    if loans:
        as_saved = Recipe.of(options).prepared(loans)
        card.require_columns(as_saved)
        loans = with_writing(card, as_saved).read(as_saved)
        outcome, _, found = require_outcome(loans, options)
        options = outcome.named_in(options)
        has_costs = options.cost or options.gain or options.cost_matrix or options.correct_cost
        if not (has_cutoff or has_costs):  # Equal costs would put the cut-off at a PD of 50%.
            options, found = with_assumed_costs(options), [ASSUMPTION, *found]
        applied = Recipe.of(options).apply(loans, outcome, "learning")
        sample, options = applied.sample(), replace(options, horizon=applied.recipe.horizon)
        found = [*found, *kind_notes(sample, options)]
        sample = as_loans(sample)
        card = _measured(card, sample)
        message = (
            "the PD is fitted to these loans, so it will agree with them. If the card was made from them, they "
            "also flatter it: validate on later loans."
        )
        notes = [*loans.notes, *found, *applied.ledger.notes, Note(message, Place(loans.name))]
        if not has_cutoff:
            score = card.score(sample.table)
            card = replace(
                card, cutoff=best_cutoff(score, sample.is_good, sample.stake, weight=sample.weight)
            )
            notes.append(Note("no cut-off was given, so it is the one that costs least on the loans."))
    settings = {name: value for name, value in as_settings(options).items() if name != "special"}
    classes = sample.outcome.rated if sample else ()
    record = Record(__version__, settings=settings, classes=classes, shape=card.shape)
    card = with_policy(replace(card, record=record), options, sample)
    if sample:
        card = replace(card, record=replace(card.record, figures={"accepted": accepted_counts(card, sample)}))
        card = with_writing(card, as_saved)
    return card, notes


def _loans(book: Book, arguments: Arguments, column: str) -> Table:
    """Of several sheets, the one with an outcome and this ``column`` of the card."""
    data = arguments["data"]
    options = resolve({name: value for name, value in arguments.items() if name not in _OWN})
    if sheet := sheet_named(book, data):
        return Links(book, options).chosen(sheet, bool)

    def require(table: Table) -> None:
        require_outcome(table, options)
        Recipe.of(options).prepared(table).column(column, "for the card to score")

    return Links(open_data(data, arguments), options).chosen(None, require)


def _measured(card: Scorecard, sample: Sample) -> Scorecard:
    """With the loans' counts by bin and by score, and the odds that they give each score. No point changes."""
    _refuse_unmatched(card, sample.table)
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
    curve = odds_curve(card.risk_score(sample.table), sample, freedom=0)
    return replace(card, sections=tuple(sections), curve=curve, bands=score_bands(score, sample.weight))


def _refuse_unmatched(card: Scorecard, loans: Table) -> None:
    """If no loan has any of a characteristic's values, the card spells them otherwise, and nobody would match."""
    for item in card.characteristics:
        codes = item.codes(loans)
        is_stated = ~loans.column(item.columns[0]).is_blank
        if is_stated.any() and (codes[is_stated] == item.unseen).all():
            raise InputError(
                f'no loan falls in a bin of "{item.name}", such as "{item.labels[0]}". Write the bins as the loans '
                "have their values, or as ranges such as <25, 25-39 and 40+.",
                loans.place(loans.column(item.columns[0])),
            )
