"""Diff: what changed between two cards, and for whom."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.engine.large import in_engine
from xlscore.engine.loans import read_in_engine
from xlscore.engine.pairing import paired_in_engine
from xlscore.engine.sampling import drawn
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, Place, XlscoreError, notes_json
from xlscore.evaluate.monitoring.counting import applicants_of
from xlscore.evaluate.overlap import holds_recalibration
from xlscore.evaluate.renewal.differences import differences
from xlscore.evaluate.renewal.impact import Paired, Results, impact
from xlscore.evaluate.renewal.replacement import CALIBRATED, LEARNED, Replacement
from xlscore.evaluate.warnings import overlap_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.options import OPTIONS, Options
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.diff import diff_sheet, findings
from xlscore.sample.language.derived import without_derived
from xlscore.sample.later import read_later, without_costs
from xlscore.sample.ledger import Ledger
from xlscore.sample.recipe import Loans, Recipe, rows_of
from xlscore.sample.rows import Rows
from xlscore.sample.weighing.costs import ASSUMPTION, with_assumed_costs
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.workflow.inputs.loading import Arguments, is_for_engine, later_table, load, require_card
from xlscore.workflow.making.record import recipe_of, recorded_options
from xlscore.workflow.monitor import with_outcome
from xlscore.workflow.results.previous import previous_card

_COSTS = tuple(option.name for option in OPTIONS if option.topic == "Costs")


@dataclass(frozen=True, eq=False, repr=False)
class Diff:
    replacement: Replacement
    ledger: Ledger | None = None
    notes: tuple[Note, ...] = ()

    @property
    def message(self) -> str:
        return " ".join(findings(self.replacement))

    def __repr__(self) -> str:
        found = self.replacement.differences
        first, *others = findings(self.replacement)
        lines = [f"  {item.name}: {item.change}" for item in found.changed]
        lines += [f"  {x.name}: {x.old} -> {x.new}" for x in found.settings if x.is_changed]
        return "\n".join([*others, first, *lines])

    def to_json(self) -> dict[str, Any]:
        found = self.replacement
        cards = {
            name: {"id": card.id, "parent": card.parent or None, "cutoff": card.cutoff}
            | ({"is_held_out": name not in found.not_held_out} if found.impact else {})
            for name, card in (("old", found.old), ("new", found.new))
        }
        return (
            cards
            | found.differences.to_json()
            | (found.impact.to_json() if found.impact else {"swap_in": None, "swap_out": None})
            | (self.ledger.to_json() if self.ledger else {})
            | notes_json(self.notes)
        )

    def report(self, placement: Placement) -> Report:
        return placement.report(
            [diff_sheet(placement.name("diff"), self.replacement, self.ledger, self.notes)]
        )


@dataclass(frozen=True, eq=False)
class _Counted:
    name: str
    paired: Paired
    rated: Table | None
    """The rows whose outcome is known, or a sample of them."""
    ledger: Ledger
    notes: list[Note]


def diff(model: Model, book: Book | None, arguments: Arguments, progress: Progress = silent) -> Diff:
    """``model`` is the new card. Without a ``book`` the cards alone are compared."""
    new, old = require_card(model, "compared with a card"), _old_card(book, arguments)
    found = Replacement(old, new, differences(old, new))
    if book is None:
        return Diff(found)
    # Both are judged by one recipe: the new card's, unless it was made elsewhere and knows no outcome.
    judge = new if new.record.classes or not old.record.classes else old
    options, notes = recorded_options(judge, book, arguments), []
    if judge.method == IMPORTED and not any(getattr(options, name) for name in _COSTS):
        options, notes = with_assumed_costs(options), [ASSUMPTION]
    progress("Scoring with both cards")
    if is_for_engine(book, options):
        counted = _count_large(found, judge, book, options)
    else:
        counted = _count_small(found, judge, later_table(new, book, arguments, options, beside=old), options)
    found = replace(
        found,
        impact=impact(old, new, counted.paired, options.confidence),
        table_name=counted.name,
        confidence=options.confidence,
        not_held_out=_not_held_out(found, counted.rated) if counted.rated else {},
    )
    notes = [*notes, *_on_the_outcomes(found)] if counted.paired.rated else []
    return Diff(found, counted.ledger, (*notes, *counted.notes, *counted.ledger.notes))


def _old_card(book: Book | None, arguments: Arguments) -> Scorecard:
    given = arguments.get("replaces") or (setup_in(book)[1].get("replaces") if book else None)
    if given is not None:
        return require_card(given if isinstance(given, Model) else load(given), "compared with a card")
    if card := book and previous_card(book):
        return card
    raise InputError(
        "there is no earlier card to compare with. Enter its .json file or workbook in the row replaces of the Setup "
        "sheet. After the next Fit or Recalibrate, this workbook will keep its present card for that."
    )


def _recipe(judge: Scorecard, head: Table, options: Options) -> tuple[Recipe, list[Note]]:
    options, notes = with_outcome(judge, head, options)
    return replace(recipe_of(judge, options), date=None), notes


def _count_small(found: Replacement, judge: Scorecard, table: Table, options: Options) -> _Counted:
    """Each card reads the table for itself, since their derived columns may differ under one name."""
    recipe, notes = _recipe(judge, table, options)
    loans = read_later(recipe, table, "comparing")
    applicants, is_rated = without_derived(applicants_of(loans)), loans.is_rated[loans.is_applicant]
    old, new = (Results.of(card.apply(applicants)) for card in (found.old, found.new))
    rated, loans = _rated(loans) if is_rated.any() else (None, loans)
    paired = Paired(old, new, loans.weight[loans.is_applicant], is_rated, rated)
    rows = rows_of(applicants, is_rated) if rated else None
    return _Counted(table.name, paired, rows, loans.ledger, [*table.notes, *notes])


def _rated(loans: Loans) -> tuple[Rows, Loans]:
    """Where the costs cannot be worked out they are NaN, and the loans come back with that in their ledger."""
    try:
        return loans.sample(), loans
    except XlscoreError as error:
        costless: dict[str, Any] = dict.fromkeys(_COSTS)
        sample = replace(loans, recipe=replace(loans.recipe, **costless)).sample()
        return sample.with_cost(np.full(len(sample), np.nan)), replace(
            loans, recipe=without_costs(loans.recipe, error)
        )


def _count_large(found: Replacement, judge: Scorecard, book: Book, options: Options) -> _Counted:
    def as_known(table: Table) -> Table:
        return found.old.as_known(found.new.as_known(table))

    with in_engine(book, options.decimal, as_known) as large:
        terms = Terms(large)
        recipe, notes = _recipe(judge, terms.head, options)
        loans = read_in_engine(recipe, terms, "comparing")
        paired, rated = paired_in_engine(found.old, found.new, loans), None
        if paired.rated and loans.outcome:
            rated = drawn(loans.book, replace(loans.outcome.named_in(options), where=None))
        notes.append(
            Note(f"both cards' SQL was run in the engine, on {large.rows:,} rows.", Place(large.name))
        )
        return _Counted(large.name, paired, rated, loans.ledger, [*notes, *large.notes])


def _not_held_out(found: Replacement, rated: Table) -> dict[str, str]:
    seen = {}
    for name, card in (("old", found.old), ("new", found.new)):
        table = card.read(rated)
        if overlap_warnings(card, table):
            seen[name] = CALIBRATED if card.method == IMPORTED else LEARNED
        elif holds_recalibration(card, table):
            seen[name] = CALIBRATED
    return seen


def _on_the_outcomes(found: Replacement) -> list[Note]:
    place, notes = Place(found.table_name), []
    for name, card in (("old", found.old), ("new", found.new)):
        if how := found.not_held_out.get(name):
            message = (
                f"the {name} card's figures are not held out, since {how} loans in this table. That flatters it. "
                "Compare the cards on later loans."
            )
            notes.append(Note(message, place, "warning"))
        elif card.method == IMPORTED:
            message = f"the {name} card was made elsewhere. If it was made from these loans, they flatter it."
            notes.append(Note(message, place))
    outcomes = found.impact and found.impact.outcomes
    if outcomes and outcomes.old.lending.share > 0.98 > outcomes.new.lending.share:
        message = (
            "the old card accepts nearly all the loans with an outcome, so they are probably those that it let "
            "through. Whom the new card would swap in cannot be seen here, and the old card's Gini is understated."
        )
        notes.append(Note(message, place))
    old, new = ({name: card.record.settings.get(name) for name in _COSTS} for card in (found.old, found.new))
    if any(old.values()) and any(new.values()) and old != new:
        notes.append(Note("the cards were made for different costs. Here both are charged the same."))
    return notes
