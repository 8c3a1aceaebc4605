"""Monitor: a later table against the training population, and its outcomes against the card's promises."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.engine.counting import count_in_engine
from xlscore.engine.large import in_engine, is_large
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, NoteCode, Place, XlscoreError
from xlscore.evaluate.monitoring.booked import accepted_above, is_accepted
from xlscore.evaluate.monitoring.counts import (
    UNDATED,
    UNKNOWN,
    Cohorts,
    Counts,
    Population,
    Spread,
    absent_outcomes,
    summed,
)
from xlscore.evaluate.monitoring.later import LaterFilter, unusable_note, with_new_values
from xlscore.evaluate.monitoring.periods import months_of
from xlscore.evaluate.monitoring.review import Review, review
from xlscore.evaluate.monitoring.verdict import AMBER, RED, Cause
from xlscore.model.base import Model
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.monitor import monitor_sheet
from xlscore.sample.costs import read_costs
from xlscore.sample.expression import check, parse_condition
from xlscore.sample.names import is_outcome
from xlscore.sample.outcome import read_labels, recorded_outcome
from xlscore.sample.reading import require_outcome
from xlscore.sample.rows import Rows
from xlscore.sample.weights import read_weights, weight_columns
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.workflow.loading import Arguments, applicants_table, clears_filter, require_card
from xlscore.workflow.record import recorded_options
from xlscore.workflow.score import ScoreCounts


@dataclass(frozen=True, eq=False, repr=False)
class Monitored:
    stability: Review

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
        lines = [whole.headline, f"{whole.rows:,} rows: {_summary(whole)}"]
        if drifts := sorted(whole.characteristics, key=lambda drift: -drift.psi):
            drifts = [whole.score, *drifts] if whole.score else drifts
            width = max(len(drift.name) for drift in drifts)
            lines.append(f"Population stability (PSI) against {whole.against}")
            lines += [f"  {drift.name:<{width}}  {drift.psi:7.4f}  {drift.verdict}" for drift in drifts]
        lines += [
            f"{p.table_name}  {p.verdict:<5}  {p.rows:>9,} rows: {_summary(p)}"
            + "".join(f"\n{'':9}{cause.text}" for cause in p.causes[:2])
            for p in whole.periods
        ]
        lines.append(
            "Decisions: " + ", ".join(f"{share:.1%} {name}" for name, share in whole.decisions.items())
        )
        if costs := [f"{name.lower()} {figures.mean_cost:,.5g}" for name, figures in whole.realised.items()]:
            lines.append(f"Realised cost per applicant: {', '.join(costs)}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return self.stability.to_json()

    def report(self, placement: Placement) -> Report:
        return placement.report([monitor_sheet(placement.name("monitor"), self.stability)])


def monitor(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Monitored:
    card = require_card(model, "monitored")
    name, counts, notes = counted(card, book, arguments, progress)
    found = review(card, counts, name)
    if unusable := [
        Cause(AMBER, note.message.rstrip(".")) for note in notes if note.code is NoteCode.OUTCOMES_UNUSABLE
    ]:
        causes = sorted([*unusable, *found.causes], key=lambda cause: cause.level != RED)
        found = replace(found, causes=tuple(causes))
    options = recorded_options(card, book, arguments)
    rate = options.bad_rate
    if rate and found.performance and found.causes and options.origin("bad_rate") == "card":
        message = (
            f"the card was fitted at a bad rate of {rate:.1%}, which is not imposed on this table. If the table is a "
            f"sample with extra bad loans, give its population's rate with the option bad_rate (--bad-rate {rate:g})."
        )
        notes.append(Note(message, level="warning"))
    return Monitored(replace(found, notes=(*found.notes, *notes)))


def counted(
    card: Scorecard, book: Book, arguments: Arguments, progress: Progress
) -> tuple[str, Counts, list[Note]]:
    """The table's name, its counts and notes. A large table is counted by its engine."""
    options = recorded_options(card, book, arguments)
    options = replace(options, where=None) if clears_filter(arguments) else options
    is_recorded = not options.is_argument("where")
    if is_large(book):
        progress("Running the card in the engine")
        with in_engine(book, options.decimal) as large:
            terms = Terms(large)
            options, found = _with_outcome(card, terms.head, _checked(terms.head, options))
            where = LaterFilter.of(terms.head, options, is_recorded=is_recorded)
            name, (counts, notes) = book.name, count_in_engine(card, terms, options, where)
    else:
        table = applicants_table(card, book, arguments)
        options, found = _with_outcome(card, table, _checked(table, options))
        where = LaterFilter.of(table, options, is_recorded=is_recorded)
        name, (counts, notes) = table.name, _count(card, table, options, where)
    # The card's own bad rate is not imposed on a later table, where it would hide a rise in defaults.
    bad, good, _ = counts.by_outcome
    if options.is_argument("bad_rate") and options.bad_rate and bad and good:
        counts = counts.scaled(np.array([1, bad / good * (1 / options.bad_rate - 1), 1]))
    return name, counts, [*notes, *found]


def _checked(table: Table, options: Options) -> Options:
    """What was asked for must be in the table. What the card only recorded may be missing."""
    if options.is_argument("weight"):
        weight_columns(table, options)
    for option in ("where", "bad_if"):
        if options.is_argument(option):
            check(parse_condition(getattr(options, option), option), table, option)
    if options.is_argument("label"):
        table.column(str(options.label), "for the outcome")
    if options.date and not options.is_argument("date"):
        try:
            months_of(table, table.column(options.date))
        except XlscoreError:
            return replace(options, date=None)
    return options


def _with_outcome(card: Scorecard, table: Table, options: Options) -> tuple[Options, list[Note]]:
    """A card that was made elsewhere does not know its outcome. A column is taken for it only by its name."""
    if options.bad or options.bad_if:
        return options, []
    try:
        outcome, _, notes = require_outcome(table, options)
    except XlscoreError:
        if options.label:
            raise
        return options, []
    is_plain = is_outcome(outcome.column) or set(map(fold, outcome.classes)) == {"bad", "good"}
    if options.label or (is_plain and fold(outcome.column) not in map(fold, card.columns)):
        return outcome.named_in(options), notes
    return options, []


def _count(card: Scorecard, table: Table, options: Options, where: LaterFilter) -> tuple[Counts, list[Note]]:
    is_chosen = where.chosen(table)
    notes = where.notes(int((~is_chosen).sum()))
    if not is_chosen.all():
        table = table.take(is_chosen)
    labels, cost = _outcomes(card, table, options, notes)
    is_known, weight = labels != UNKNOWN, np.ones(len(table))
    weight[is_known] = read_weights(table.take(is_known), options)
    with suppress(InputError):  # A row without an outcome may lack a weight, as in training.
        weight[~is_known] = read_weights(table.take(~is_known), options)
    if not (is_counted := weight > 0).any():
        raise InputError("no row is left to count. Check the options where and weight.", Place(table.name))
    if not is_counted.all():
        table, labels, cost, weight = (
            table.take(is_counted),
            labels[is_counted],
            cost[is_counted],
            weight[is_counted],
        )

    month = np.full(len(table), UNDATED)
    if options.date:
        month = months_of(table, table.column(options.date, "for the option date"))
    months, index = np.unique(month, return_inverse=True)
    place, scored, tally, fitted = 3 * index + labels, card.apply(table), ScoreCounts(), card.as_fitted()
    tally.add(table, scored)
    every = Cohorts.of_rows(
        Rows(labels=labels, cost=cost, weight=weight),
        month=month,
        risk=scored.score if scored.risk_score is None else scored.risk_score,
        pd=np.full(len(table), np.nan) if scored.pd is None else scored.pd,
        grade=scored.grade.codes if scored.grade else np.zeros(len(table), dtype=np.int8),
        is_accepted=scored.score > card.cutoff,
    )
    codes, score = fitted.bins(table), fitted.score(table)

    def population(weight: Floats) -> Population:
        bins = tuple(
            Spread.of(codes[:, k], place, weight, len(months), len(section.points))
            for k, section in enumerate(fitted.sections)
        )
        scores = Spread.of(score, place, weight, len(months))
        return Population(bins, scores, summed(place, weight**2, len(months)))

    counts = Counts(
        months,
        summed(place, every.rows, len(months)),
        population(weight),
        population(weight * (is_accepted(scored) & (score > accepted_above(card)))),
        Spread.of(scored.decision.codes, place, weight, len(months), len(DECISIONS)),
        every.take(labels != UNKNOWN),
    )
    return counts, [*notes, *tally.notes]


def _outcomes(card: Scorecard, table: Table, options: Options, notes: list[Note]) -> tuple[Ints, Floats]:
    """Each row's outcome and cost, as far as they can be read. What stands in the way is added to the notes."""
    labels, cost = np.full(len(table), UNKNOWN, dtype=np.int8), np.full(len(table), np.nan)
    if absent := absent_outcomes(table, options):
        notes.append(absent)
        return labels, cost
    has_outcomes = False
    try:
        outcome, new = with_new_values(recorded_outcome(table, options, card.record.classes), table)
        notes += new
        read = read_labels(table, outcome)
        labels[read >= 0], has_outcomes = read[read >= 0], True
        cost[read >= 0] = read_costs(table.take(read >= 0), outcome, read[read >= 0], options).cost
    except XlscoreError as error:
        notes.append(unusable_note(error, has_outcomes=has_outcomes))
    return labels, cost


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
