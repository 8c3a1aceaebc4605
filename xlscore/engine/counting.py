"""The counts of monitoring and validation, from the card's SQL. Only sums come back."""

import re
from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, Place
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
    absent_outcomes,
    summed,
)
from xlscore.evaluate.monitoring.later import LaterFilter, unusable_note, with_new_values
from xlscore.evaluate.monitoring.periods import months_of
from xlscore.export.sql import scoring_steps
from xlscore.model.bins import Values
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.sample.costs import read_costs
from xlscore.sample.expression import Among, Junction, negated
from xlscore.sample.outcome import MOST_STATUSES, read_labels, recorded_outcome
from xlscore.sample.sample import Outcome
from xlscore.sample.weights import SAMPLING_WEIGHT, has_weights
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.memory import MemoryBook
from xlscore.table.table import Table

_KEPT = ("xlscore_month", "xlscore_label", "xlscore_accounts", "xlscore_cost")
_SUMS = {
    "rows": "1",
    "accounts": "kept_2",
    "cost": "kept_2 * kept_3",
    "squares": "kept_2 * kept_2",
    "linear": "kept_2 * kept_2 * kept_3",
    "quadratic": "kept_2 * kept_2 * kept_3 * kept_3",
    "unseen": "unseen",
    "unweighted": "CASE WHEN kept_2 > 0 THEN 0 ELSE 1 END",
    "uncosted": "CASE WHEN kept_3 IS NULL THEN 1 ELSE 0 END",
}


def count_in_engine(
    card: Scorecard, terms: Terms, options: Options, where: LaterFilter
) -> tuple[Counts, list[Note]]:
    """As `workflow.monitor` counts a table in memory."""
    book = terms.book
    card = terms.reading(card)
    notes = [
        Note(f"the card's SQL was run in the engine, on {book.rows:,} rows.", Place(book.name)),
        *book.notes,
    ]
    if where.parts:
        test = terms.sql(Junction("and", tuple(where.parts)))
        book = book.selecting(f"SELECT * FROM {book.source} loans WHERE {test}")
    notes += where.notes(terms.book.rows - book.rows)
    label, cost = str(UNKNOWN), "NULL"
    try:
        if absent := absent_outcomes(terms.head, options):
            notes.append(absent)
        else:
            outcome, label, new = _label(card, book, terms, options)
            notes += new
            cost = _cost(terms, outcome, label, options)
    except InputError as error:
        notes.append(unusable_note(error, has_outcomes=label != str(UNKNOWN)))
    weight = _weight(terms, label, options)
    extras = _month(book, terms, options), label, terms.double(weight), terms.double(cost)
    columns = [
        *map(terms.column, card.record.headers),
        *(f"{sql} AS {name}" for sql, name in zip(extras, _KEPT, strict=True)),
    ]
    loans = f"(SELECT {', '.join(columns)} FROM {book.source} loans WHERE COALESCE({weight}, -1) <> 0)"
    scored = f"(\n{scoring_steps(card, book.engine.dialect, loans, _KEPT)}\n) scored"

    keys = f"kept_0, kept_1, risk_score, decision, CASE WHEN score > {card.cutoff!r} THEN 1 ELSE 0 END"
    wanted = _SUMS | {"pd": "kept_2 * pd" if card.has_pd else terms.double("NULL")}
    sums = ", ".join(f"SUM({sql})" for sql in wanted.values())
    keys += ", grade" if card.policy.grades else ""
    found = book.engine.rows(f"SELECT {keys}, {sums} FROM {scored} GROUP BY {keys}")
    if not found:
        raise InputError("no row is left to count. Check the options where and weight.", Place(book.name))
    dates, labels, risk, decisions, accepted, grades, *_ = results = list(zip(*found, strict=True))
    total = dict(zip(wanted, np.array(results[-len(wanted) :], dtype=np.float64), strict=True))
    if faulty := total["unweighted"].sum():
        raise InputError(
            f"the weight is blank, negative or no number in {faulty:,.0f} of the rows. Enter how many accounts each "
            "stands for, or 0 to leave it out.",
            Place(book.name),
        )
    month_of = _months(terms, options, sorted(set(dates)))
    month, label_of = np.array([month_of[date] for date in dates]), np.array(labels, dtype=np.int8)
    is_known = label_of != UNKNOWN
    if cost != "NULL" and (faulty := total["uncosted"][is_known].sum()):
        message = f"there is no realised cost: it is blank or no number in {faulty:,.0f} of the rows."
        notes.append(Note(message, Place(book.name), "warning"))
        total["cost"][:] = np.nan
    if unseen := total["unseen"].sum():
        message = f"{unseen:,.0f} rows have a value that training never saw. They get neutral points and are referred."
        notes.append(Note(message, Place(book.name), "warning"))

    months, index = np.unique(month, return_inverse=True)
    place, accounts = 3 * index + label_of, total["accounts"]
    grade_codes = {grade.name: code for code, grade in enumerate(card.policy.grades)}
    cohorts = Cohorts(
        labels=label_of,
        cost=total["cost"] / accounts,
        weight=accounts,
        month=month,
        risk=np.array(risk, dtype=np.float64),
        pd=total["pd"] / accounts,
        grade=np.array([grade_codes.get(grade, 0) for grade in grades]),
        is_accepted=np.array(accepted, dtype=bool),
        rows=total["rows"],
        squares=np.column_stack([total["squares"], total["linear"], total["quadratic"]]),
    )
    decided = Spread.of(
        np.array(list(map(DECISIONS.index, decisions))), place, accounts, len(months), len(DECISIONS)
    )
    month_index = {date: int(np.searchsorted(months, m)) for date, m in month_of.items()}
    everyone, passed = _populations(card, book, scored, month_index)
    rows = summed(place, cohorts.rows, len(months))
    return Counts(months, rows, everyone, passed, decided, cohorts.take(is_known)), notes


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


def _label(
    card: Scorecard, book: DatabaseBook, terms: Terms, options: Options
) -> tuple[Outcome, str, list[Note]]:
    table, values = terms.head, None
    if options.label and not options.bad_if:
        values = terms.distinct(terms.text(options.label, "for the outcome"), book, MOST_STATUSES + 2)
        if values is None:
            raise InputError(f'"{options.label}" has too many values for an outcome. Set the option bad_if.')
        table = _table(book.name, options.label, list(values))
    outcome, notes = with_new_values(recorded_outcome(table, options, card.record.classes), table, values)
    try:
        read_labels(table, outcome)
    except InputError as error:  # Its rows are not the table's.
        raise InputError(error.message, Place(book.name)) from None
    by_value = (outcome.bad, BAD), (outcome.ignored, UNKNOWN), (outcome.good, GOOD)
    cases = [(terms.sql(Among(outcome.column, values)), label) for values, label in by_value if values]
    if outcome.condition:
        condition = terms.condition(outcome.condition, "bad_if")
        cases = [(terms.sql(condition), BAD), *cases, (terms.sql(negated(condition)), GOOD)]
    return (
        outcome,
        f"CASE {' '.join(f'WHEN {test} THEN {label}' for test, label in cases)} ELSE {UNKNOWN} END",
        notes,
    )


def _cost(terms: Terms, outcome: Outcome, label: str, options: Options) -> str:
    if options.cost_matrix:
        pair = terms.head.take(np.zeros(2, dtype=np.intp))
        loss, gain = map(repr, read_costs(pair, outcome, np.array([BAD, GOOD]), options).cost.tolist())
    elif options.gain and options.loss:
        loss, gain = terms.number(options.loss, "loss"), terms.number(options.gain, "gain")
    else:
        loss = gain = terms.number(options.cost or "1", "cost")
    cost = gain if gain == loss else f"CASE WHEN {label} = {GOOD} THEN {gain} ELSE {loss} END"
    return (
        f"({cost}) - ({terms.number(options.correct_cost, 'correct_cost')})" if options.correct_cost else cost
    )


def _weight(terms: Terms, label: str, options: Options) -> str:
    """A row without an outcome may lack a weight, as in training."""
    texts = [options.weight] if options.weight and has_weights(terms.head, options) else []
    texts += [SAMPLING_WEIGHT] if terms.head.find(SAMPLING_WEIGHT) else []
    product = " * ".join(f"({terms.number(text, 'weight')})" for text in texts)
    return f"COALESCE({product}, CASE WHEN {label} = {UNKNOWN} THEN 1 END)" if product else "1"


def _month(book: DatabaseBook, terms: Terms, options: Options) -> str:
    """Text that tells the month: the first seven characters of a date as ISO writes it, and else all of them."""
    if not options.date:
        return "''"
    text = f"CAST({terms.column(options.date, 'for the option date')} AS VARCHAR(40))"
    first = terms.first(f"SELECT {text} AS dated FROM {book.source} loans WHERE {text} <> ''")
    is_iso = re.match(r"\d{4}-\d\d", str(first))
    return f"COALESCE(SUBSTRING({text}, 1, {7 if is_iso else 40}), '')"


def _months(terms: Terms, options: Options, dates: list[str]) -> dict[str, int]:
    if not options.date:
        return dict.fromkeys(dates, UNDATED)
    table = _table(terms.head.name, options.date, dates)
    return dict(zip(dates, months_of(table, table.columns[0]).tolist(), strict=True))


def _table(name: str, column: str, values: list[str]) -> Table:
    return MemoryBook({column: values}, name).table(name)
