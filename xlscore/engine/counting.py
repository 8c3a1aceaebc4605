"""The counts of monitoring and validation, from the card's SQL. Only sums come back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.engine.loans import LoansInEngine, month_text, one_column
from xlscore.errors import InputError, Note, Place
from xlscore.evaluate.counted import CountedHeldOut, CountedSample
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.monitoring.booked import accepted_above
from xlscore.evaluate.monitoring.counts import (
    BAD,
    GOOD,
    UNDATED,
    UNKNOWN,
    Cohorts,
    Counts,
    Population,
    Spread,
    summed,
)
from xlscore.evaluate.monitoring.early import YoungLoans, has_curve
from xlscore.evaluate.monitoring.periods import months_of
from xlscore.evaluate.monitoring.segments import segment_numbers
from xlscore.export.sql import scoring_steps
from xlscore.model.bins import Values
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import Scorecard
from xlscore.progress import announce
from xlscore.sample.language.expression import Name
from xlscore.sample.later import without_costs
from xlscore.sample.ledger import Fate
from xlscore.sample.timing.months import months_if_any
from xlscore.sample.weighing.amount import amount_lent
from xlscore.sample.weighing.weights import at_bad_rate
from xlscore.table.block import no_codes
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.table import Column, Table

# The card's SQL hands on each loan's month, label, weight, cost and amount as kept_0 to kept_4.
_SUMS = {
    "rows": "1",
    "accounts": "kept_2",
    "cost": "kept_2 * kept_3",
    "squares": "kept_2 * kept_2",
    "linear": "kept_2 * kept_2 * kept_3",
    "quadratic": "kept_2 * kept_2 * kept_3 * kept_3",
    "amount": "kept_2 * kept_4",
    "unseen": "unseen",
    "uncosted": "CASE WHEN kept_3 IS NULL THEN 1 ELSE 0 END",
}


@dataclass(frozen=True, eq=False)
class _Groups:
    """The loans that share their month, outcome, scores, decision and rules. They need not have an outcome."""

    loans: LoansInEngine
    scored: str
    """SQL for what follows FROM: each loan with the card's results."""
    month_of: dict[str, int]
    cohorts: Cohorts
    score: Floats
    decision: Ints
    amount: Floats
    catches: Sequence[Flags]
    notes: list[Note]


def count_in_engine(card: Scorecard, loans: LoansInEngine) -> tuple[Counts, LoansInEngine, list[Note]]:
    """As `count_loans` counts a table in memory. The loans come back with any fault of their costs in the ledger."""
    groups = _groups(card, loans, month_text(loans))
    cohorts = groups.cohorts
    months, index = np.unique(cohorts.month, return_inverse=True)
    place = 3 * index + cohorts.labels
    month_index = {date: int(np.searchsorted(months, month)) for date, month in groups.month_of.items()}
    counts = Counts(
        months,
        summed(place, cohorts.rows, len(months)),
        *_populations(card, loans.book, groups.scored, month_index),
        Spread.of(groups.decision, place, cohorts.weight, len(months), len(DECISIONS)),
        cohorts.take(cohorts.labels != UNKNOWN),
    )
    return counts, groups.loans, groups.notes


def held_out_in_engine(
    card: Scorecard, loans: LoansInEngine, draw: Callable[[], HeldOut]
) -> tuple[HeldOut, list[Note]]:
    """As `on_test_table` tests the card on a table in memory."""
    assert loans.outcome is not None
    groups = _groups(card, loans, "''")
    is_rated = groups.cohorts.labels != UNKNOWN
    cohorts = groups.cohorts.take(is_rated)
    if loans.recipe.bad_rate:
        cohorts = cohorts.scaled(
            at_bad_rate(cohorts.weight, cohorts.labels, loans.recipe.bad_rate) / cohorts.weight
        )
    amounts = tuple(
        Column(name, 1, "number", groups.amount[is_rated], no_codes(len(cohorts)))
        for name in _amount_column(loans)
    )
    table = Table(loans.book.name, amounts, np.arange(len(cohorts)))
    held_out = CountedHeldOut(
        CountedSample(
            table,
            (),
            loans.outcome,
            counted=cohorts,
            labels=cohorts.labels,
            cost=cohorts.cost,
            weight=cohorts.weight,
        ),
        f'the test table "{table.name}"',
        cohorts.is_accepted.astype(np.int8),
        groups.score[is_rated],
        cohorts.risk,
        cohorts.pd if card.has_pd else None,
        is_test_table=True,
        counted=cohorts,
        caught={
            rule: caught[is_rated] for rule, caught in zip(card.policy.rules, groups.catches, strict=True)
        },
        draw=draw,
    )
    return held_out, groups.notes


def young_in_engine(card: Scorecard, loans: LoansInEngine) -> YoungLoans | None:
    """As `young_loans`. They are counted like mature loans, with those that are not bad yet as good."""
    youth = loans.youth
    if not (youth and has_curve(card) and loans.rows[Fate.TOO_YOUNG]):
        return None
    months = months_if_any(loans.terms.head, loans.terms.head.column(youth.date))
    if not (months and months.is_calendar):
        return None
    young = replace(
        loans,
        recipe=replace(loans.recipe, date=youth.date),
        book=loans.book.selecting(f"SELECT * FROM {loans.book.source} loans WHERE {youth.test}"),
        label=f"CASE WHEN {youth.label} = {BAD} THEN {BAD} ELSE {GOOD} END",
        cost="1",
    )
    found = _groups(card, young, month_text(young)).cohorts
    age = (youth.end - found.month).clip(0)
    return YoungLoans(loans.recipe.horizon or 0, age, found.pd, found.labels == BAD, found.weight, found.rows)


def _groups(card: Scorecard, loans: LoansInEngine, month: str) -> _Groups:
    announce(f"Scoring and counting the rows of {loans.book.name}")
    book, scored = loans.book, _scored(card, loans, month)
    rules = [f"caught_{k}" for k in range(len(card.policy.rules))]
    is_above = f"CASE WHEN score > {card.cutoff!r} THEN 1 ELSE 0 END"
    keys = ["kept_0", "kept_1", "score", "risk_score", "decision", is_above, *rules]
    if card.policy.grades:
        keys.append("grade")
    if card.segments:
        keys.append(f"bin_{card.divider}")
    sums = _SUMS | {"pd": "kept_2 * pd" if card.has_pd else loans.terms.double("NULL")}
    selected = ", ".join([*keys, *(f"SUM({sql})" for sql in sums.values())])
    found = book.engine.rows(f"SELECT {selected} FROM {scored} GROUP BY {', '.join(keys)}")
    if not found:
        raise InputError("no row is left to count. Check the options where and weight.", Place(book.name))
    columns = list(zip(*found, strict=True))
    key = dict(zip(keys, columns, strict=False))
    total = dict(zip(sums, np.array(columns[len(keys) :], dtype=np.float64), strict=True))
    labels, accounts = np.array(key["kept_1"], dtype=np.int8), total["accounts"]
    if loans.cost != "NULL" and (uncosted := total["uncosted"][labels != UNKNOWN].sum()):
        loans, total["cost"][:] = _without_costs(loans, uncosted), np.nan
    month_of = _months(loans, sorted(set(key["kept_0"])))
    grade_codes = {grade.name: code for code, grade in enumerate(card.policy.grades)}
    cohorts = Cohorts(
        labels=labels,
        cost=total["cost"] / accounts,
        weight=accounts,
        month=np.array([month_of[date] for date in key["kept_0"]]),
        risk=np.array(key["risk_score"], dtype=np.float64),
        segment=segment_numbers(card, np.array(key[keys[-1]], dtype=np.intp)) if card.segments else None,
        pd=total["pd"] / accounts,
        grade=np.array([grade_codes.get(grade, 0) for grade in key.get("grade", labels)]),
        is_accepted=np.array(key[is_above], dtype=bool),
        rows=total["rows"],
        squares=np.column_stack([total["squares"], total["linear"], total["quadratic"]]),
    )
    return _Groups(
        loans,
        scored,
        month_of,
        cohorts,
        np.array(key["score"], dtype=np.float64),
        np.array(list(map(DECISIONS.index, key["decision"]))),
        total["amount"] / accounts,
        [np.array(key[rule], dtype=bool) for rule in rules],
        _notes(loans.terms.book, total["unseen"].sum()),
    )


def _scored(card: Scorecard, loans: LoansInEngine, month: str) -> str:
    terms, card = loans.terms, loans.terms.reading(card)
    amount = next((terms.sql(Name(name)) for name in _amount_column(loans)), "NULL")
    kept = [
        month,
        f"CASE {loans.label} WHEN {BAD} THEN {BAD} WHEN {GOOD} THEN {GOOD} ELSE {UNKNOWN} END",
        *map(terms.double, (loans.weight, loans.cost, amount)),
    ]
    names = [f"xlscore_kept_{k}" for k in range(len(kept))]
    columns = [
        *map(terms.column, card.record.headers),
        *(f"{sql} AS {name}" for sql, name in zip(kept, names, strict=True)),
    ]
    source = f"(SELECT {', '.join(columns)} FROM {loans.book.source} loans WHERE {loans.weight} > 0)"
    return f"(\n{scoring_steps(card, loans.book.engine.dialect, source, names)}\n) scored"


def _amount_column(loans: LoansInEngine) -> list[str]:
    """That of the amount lent, if there is one. The Cut-off sheet adds it up."""
    name = None if loans.cost == "NULL" else amount_lent(loans.terms.head, loans.recipe.loss)
    return [name] if name else []


def _without_costs(loans: LoansInEngine, rows: float) -> LoansInEngine:
    message = f"the cost is blank or no number in {rows:,.0f} of the rows. Enter it, or remove those rows."
    error = InputError(message, Place(loans.book.name))
    if loans.use == "testing":
        raise error
    return replace(loans, recipe=without_costs(loans.recipe, error))


def _notes(book: DatabaseBook, unseen: float) -> list[Note]:
    notes = [
        Note(f"the card's SQL was run in the engine, on {book.rows:,} rows.", Place(book.name)),
        *book.notes,
    ]
    if unseen:
        message = f"{unseen:,.0f} rows have a value that training never saw. They get neutral points and are referred."
        notes.append(Note(message, Place(book.name), "warning"))
    return notes


def _populations(
    card: Scorecard, book: DatabaseBook, scored: str, month_index: dict[str, int]
) -> tuple[Population, Population]:
    """Everyone and the accepted, by each characteristic's bins and by score, in one pass over the table."""
    fitted = card.as_fitted()
    merged = [_fitted_codes(section.characteristic.bins) for section in card.sections]
    score = "score"
    for k, (now, then) in enumerate(zip(card.sections, fitted.sections, strict=True)):
        edits = enumerate(np.array(then.points)[merged[k]] - now.points)
        if cases := " ".join(f"WHEN {code} THEN {edit}" for code, edit in edits if edit):
            score += f" + CASE bin_{k} {cases} ELSE 0 END"
    values = [*(f"bin_{k}" for k in range(len(merged))), score]
    items = " UNION ALL ".join(f"SELECT {k} AS item" for k in range(len(values)))
    value = f"CASE item {' '.join(f'WHEN {k} THEN {sql}' for k, sql in enumerate(values))} END"
    is_accepted = (
        f"CASE WHEN {score} > {accepted_above(card) + 1e-10!r} "
        "AND (decision = 'accept' OR (decision = 'refer' AND unseen = 1)) THEN 1 ELSE 0 END"
    )
    keys = f"kept_0, kept_1, {is_accepted}, item, {value}"
    found = book.engine.rows(
        f"SELECT {keys}, SUM(kept_2), SUM(kept_2 * kept_2) FROM {scored} CROSS JOIN ({items}) items GROUP BY {keys}"
    )
    label, accepted, item, values_found, accounts, squares = np.array(
        [row[1:] for row in found], dtype=np.float64
    ).T
    place = 3 * np.array([month_index[row[0]] for row in found]) + label.astype(np.intp)
    months, is_score = max(month_index.values()) + 1, item == len(merged)

    def population(share: Floats) -> Population:
        weight, bins = accounts * share, []
        for k, section in enumerate(fitted.sections):
            codes = merged[k][values_found[item == k].astype(np.intp)]
            bins.append(Spread.of(codes, place[item == k], weight[item == k], months, len(section.points)))
        scores = Spread.of(values_found[is_score].round(9), place[is_score], weight[is_score], months)
        return Population(tuple(bins), scores, summed(place, squares * share * is_score, months))

    return population(np.ones(len(found))), population(accepted)


def _fitted_codes(bins: Sequence[object]) -> Ints:
    """A bin that was split by hand has the code of the bin that it came from."""
    return np.cumsum([not (isinstance(bin, Values) and bin.is_split) for bin in (*bins, None)]) - 1


def _months(loans: LoansInEngine, dates: list[str]) -> dict[str, int]:
    if not (loans.recipe.date and any(dates)):
        return dict.fromkeys(dates, UNDATED)
    written = [date for date in dates if date]
    table = one_column(loans.book.name, loans.recipe.date, written)
    months = dict(zip(written, months_of(table, table.columns[0]).tolist(), strict=True))
    return {date: months.get(date, UNDATED) for date in dates}
