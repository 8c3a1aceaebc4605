"""Monitor: a later table against the training population, and its outcomes against the card's promises."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.engine.counting import count_in_engine, young_in_engine
from xlscore.engine.history import refuse_loan_months
from xlscore.engine.large import in_engine
from xlscore.engine.loans import LoansInEngine, read_in_engine
from xlscore.engine.terms import Terms
from xlscore.errors import Note, NoteCode, XlscoreError
from xlscore.evaluate.monitoring.counting import applicants_of, count_loans
from xlscore.evaluate.monitoring.counts import Counts
from xlscore.evaluate.monitoring.early import Early, YoungLoans, early_warning, young_loans
from xlscore.evaluate.monitoring.periods import undated_notes, with_usable_date
from xlscore.evaluate.monitoring.review import Review, review
from xlscore.evaluate.monitoring.verdict import AMBER, RED, Cause
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.monitor import monitor_sheet
from xlscore.sample.later import read_later
from xlscore.sample.ledger import Ledger
from xlscore.sample.names import is_outcome
from xlscore.sample.recipe import Loans, Recipe
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.workflow.inputs.loading import Arguments, is_for_engine, later_table, require_card
from xlscore.workflow.making.record import recipe_of, recorded_options
from xlscore.workflow.results.scored_rows import ScoreCounts
from xlscore.workflow.results.testing import outcome_in


@dataclass(frozen=True, eq=False, repr=False)
class Monitored:
    stability: Review
    ledger: Ledger
    early: Early | None = None

    @property
    def verdict(self) -> str:
        """Either green, amber or red."""
        return self.stability.verdict

    @property
    def message(self) -> str:
        return self.stability.headline

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.stability.notes

    def __repr__(self) -> str:
        whole = self.stability
        lines = [whole.headline]
        if whole.causes[1:]:
            lines = [f"{whole.verdict.capitalize()}: there are {len(whole.causes)} causes."]
            lines += [f"  {cause.level:<5}  {cause}" for cause in whole.causes]
        lines += [*filter(None, [whole.advice]), f"{whole.rows:,} rows: {_summary(whole)}"]
        if self.early:
            lines.append(str(self.early.note))
        if drifts := sorted(whole.characteristics, key=lambda drift: -drift.psi):
            drifts = [whole.score, *drifts] if whole.score else drifts
            width = max(len(drift.name) for drift in drifts)
            lines.append(f"Population stability (PSI) against {whole.against}")
            lines += [f"  {drift.name:<{width}}  {drift.psi:7.4f}  {drift.verdict}" for drift in drifts]
        lines += [f"{p.table_name}  {p.verdict:<5}  {p.rows:>9,} rows: {_summary(p)}" for p in whole.periods]
        lines.append(
            "Decisions: " + ", ".join(f"{share:.1%} {name}" for name, share in whole.decisions.items())
        )
        costs = [f"{name.lower()} {figures.mean_cost:,.5g}" for name, figures in whole.realised.items()]
        if costs:
            lines.append(f"Realised cost per applicant: {', '.join(costs)}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return (
            self.stability.to_json() | self.ledger.to_json() | {"young": self.early and self.early.to_json()}
        )

    def report(self, placement: Placement) -> Report:
        return placement.report(
            [monitor_sheet(placement.name("monitor"), self.stability, self.ledger, self.early)]
        )


def monitor(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Monitored:
    card = require_card(model, "monitored")
    options = recorded_options(card, book, arguments)
    loans: Loans | LoansInEngine
    if is_for_engine(book, options):
        name, (counts, loans, notes, young) = book.name, _count_large(card, book, options)
    else:
        table = later_table(card, book, arguments, options)
        progress(f"Scoring and counting {len(table):,} rows")
        name, (counts, loans, notes) = table.name, _count_small(card, table, options)
        young = young_loans(card, loans)
    bad, good, _ = counts.by_outcome
    if loans.recipe.bad_rate and bad and good:
        counts = counts.scaled(np.array([1, bad / good * (1 / loans.recipe.bad_rate - 1), 1]))
    found = review(card, counts, name)
    notes = [*found.notes, *notes, *loans.ledger.notes, *undated_notes(loans.recipe, counts)]
    unusable = [
        Cause(AMBER, note.message.rstrip(".")) for note in notes if note.code is NoteCode.OUTCOMES_UNUSABLE
    ]
    early = early_warning(card, young) if young else None
    causes = [*unusable, *found.causes, *(early.causes if early else ())]
    causes.sort(key=lambda cause: cause.level != RED)
    return Monitored(replace(found, causes=tuple(causes), notes=tuple(notes)), loans.ledger, early)


def _count_small(card: Scorecard, table: Table, options: Options) -> tuple[Counts, Loans, list[Note]]:
    recipe, notes = _recipe(card, table, options)
    loans = read_later(recipe, table, "monitoring")
    applicants, tally = card.as_known(applicants_of(loans)), ScoreCounts()
    scored = card.apply(applicants)
    tally.add(applicants, scored)
    counts, loans = count_loans(card, loans, applicants, scored)
    return counts, loans, [*tally.notes, *notes]


def _count_large(
    card: Scorecard, book: Book, options: Options
) -> tuple[Counts, LoansInEngine, list[Note], YoungLoans | None]:
    with in_engine(book, options.decimal, card.as_known) as large:
        refuse_loan_months(large, options.customer)
        terms = Terms(large)
        recipe, found = _recipe(card, terms.head, options)
        counts, loans, notes = count_in_engine(card, read_in_engine(recipe, terms, "monitoring"))
        return counts, loans, [*notes, *found], young_in_engine(card, loans)


def _recipe(card: Scorecard, head: Table, options: Options) -> tuple[Recipe, list[Note]]:
    options, notes = with_outcome(card, head, options)
    return with_usable_date(recipe_of(card, options), head), notes


def with_outcome(card: Scorecard, table: Table, options: Options) -> tuple[Options, list[Note]]:
    """A card that was made elsewhere does not know its outcome. A column is taken for it only by its name."""
    if options.bad or options.bad_if:
        return options, []
    try:
        outcome, notes = outcome_in(table, options)
    except XlscoreError:
        if options.label:
            raise
        return options, []
    is_plain = is_outcome(outcome.column) or set(map(fold, outcome.classes)) == {"bad", "good"}
    if options.label or (is_plain and fold(outcome.column) not in map(fold, card.columns)):
        return outcome.named_in(options), notes
    return options, []


def _summary(part: Review) -> str:
    figures = [f"mean score {part.mean_score:,.1f}", *([f"PSI {part.score.psi:.3f}"] if part.score else [])]
    if found := part.performance:
        for name, actual, expected, form in (
            ("Gini", found.gini, found.expected_gini, ".3f"),
            ("defaults", found.total.actual, found.total.expected, ",.0f"),
        ):
            if actual is not None:
                figures.append(
                    f"{name} {actual:{form}}" + (f" ({expected:{form}} expected)" if expected else "")
                )
    return ", ".join(figures)
