"""The recipe in SQL: the steps of `sample.recipe`, for a table that stays in its engine."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, Place, XlscoreError
from xlscore.evaluate.monitoring.counts import BAD, GOOD
from xlscore.sample.language.expression import Among, Condition, Junction, negated
from xlscore.sample.later import Window, for_later, later_outcome, without, without_costs
from xlscore.sample.ledger import Fate, Ledger, Use
from xlscore.sample.outcome import IGNORED, MOST_STATUSES, UNKNOWN, YOUNG
from xlscore.sample.recipe import Recipe, fates
from xlscore.sample.sample import Outcome
from xlscore.sample.timing.maturity import ByAge
from xlscore.sample.timing.months import last_month, opening_column, opening_months
from xlscore.sample.weighing.costs import read_costs
from xlscore.sample.weighing.weights import SAMPLING_WEIGHT
from xlscore.table.coding import labels_of
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.memory import MemoryBook
from xlscore.table.table import Table
from xlscore.table.text import category_key


@dataclass(frozen=True)
class Youth:
    """What early warning needs of the loans that are too young."""

    date: str
    end: float
    """The month of the latest opening."""
    test: str
    label: str
    """Their outcome so far."""


@dataclass(frozen=True, eq=False)
class LoansInEngine:
    """As `Loans`, with SQL over a row called ``loans`` in place of each array."""

    recipe: Recipe
    terms: Terms
    book: DatabaseBook
    """The rows that the recipe chooses."""
    outcome: Outcome | None
    label: str
    weight: str
    cost: str
    """NULL where the costs cannot be worked out."""
    use: Use
    rows: Mapping[Fate, int]
    youth: Youth | None = None

    @property
    def ledger(self) -> Ledger:
        places = dict.fromkeys(Fate, Place(self.book.name))
        return self.recipe.ledger(self.outcome, self.use, self.rows, places)


def read_in_engine(recipe: Recipe, terms: Terms, use: Use, window: Window = "lift") -> LoansInEngine:
    """As `read_later` reads a table in memory."""
    if recipe.derivations:
        terms = Terms(terms.book, recipe.derivations)

    def is_met(condition: Condition) -> bool:
        return bool(
            terms.first(f"SELECT 1 AS met FROM {terms.book.source} loans WHERE {terms.sql(condition)}")
        )

    recipe = for_later(recipe, terms.head, is_met, window)
    if recipe.customer:
        message = (
            "the engine counts loans, not customers, so the intervals on this large table may be too narrow."
        )
        recipe = without(recipe, "customer", Note(message, Place(terms.book.name)))
    book = chosen(terms, recipe.conditions)
    rows = Counter({Fate.OUT_OF_SCOPE: terms.book.rows - book.rows})
    if recipe.development:
        source, in_scope = book.source, book.rows
        is_old = f"CASE WHEN {terms.sql(recipe.development)} THEN 1 ELSE 0 END"
        book = book.selecting(f"SELECT * FROM {source} loans WHERE {is_old} = 0")
        rows[Fate.IN_DEVELOPMENT] = in_scope - book.rows
    recipe, outcome = later_outcome(recipe, terms.head, use, lambda: _outcome_values(recipe, terms, book))
    label, cost, youth = _label(terms, outcome), "NULL", None
    weight = _weight(terms, recipe, label)
    if outcome:
        try:
            cost = _cost(terms, recipe, outcome, label)
        except XlscoreError as error:
            if use == "testing":
                raise
            recipe = without_costs(recipe, error)
        recipe, youth = _timed(terms, book, recipe, label, weight)
        label = f"CASE WHEN {youth.test} THEN {YOUNG} ELSE {label} END" if youth else label
    rows.update(_fates(book, label, weight))
    return LoansInEngine(recipe, terms, book, outcome, label, weight, cost, use, rows, youth)


def chosen(terms: Terms, conditions: Sequence[Condition]) -> DatabaseBook:
    """The rows that meet all of the conditions."""
    if not conditions:
        return terms.book
    test = terms.sql(Junction("and", tuple(conditions)))
    return terms.book.selecting(f"SELECT * FROM {terms.book.source} loans WHERE {test}")


def month_text(loans: LoansInEngine) -> str:
    """Text that tells the month: the first seven characters of a date as ISO writes it, and else all of them."""
    if not loans.recipe.date:
        return "''"
    return _month_text(loans.terms, loans.book, loans.recipe.date)


def _month_text(terms: Terms, book: DatabaseBook, date: str) -> str:
    text = terms.text(date, "for the option date")
    first = terms.first(f"SELECT {text} AS dated FROM {book.source} loans WHERE {text} <> ''")
    is_iso = re.match(r"\d{4}-\d\d", str(first))
    return f"COALESCE(SUBSTRING({text}, 1, {7 if is_iso else 40}), '')"


def one_column(name: str, column: str, values: list[str]) -> Table:
    """Values that an engine returned, read as the cells of any table are."""
    return MemoryBook({column: values}, name).table(name)


def _timed(
    terms: Terms, book: DatabaseBook, recipe: Recipe, label: str, weight: str
) -> tuple[Recipe, Youth | None]:
    """The recipe with its horizon settled, from each month's count of outcomes."""
    place, column = Place(book.name), opening_column(terms.head, recipe.date)
    if recipe.horizon == 0:
        return recipe, None
    undated = replace(recipe.held_to_horizon(None, place), horizon=0), None
    if not column:
        return undated
    month = _month_text(terms, terms.book, column.name)

    def counted(rows: DatabaseBook) -> list[Any]:
        states = (
            f"SELECT {month} AS dated, {label} AS labelled, {weight} AS weighted FROM {rows.source} loans"
        )
        sums = "COALESCE(SUM(weighted), 0), COUNT(*)"
        return rows.engine.rows(
            f"SELECT dated, labelled, {sums} FROM ({states}) states GROUP BY dated, labelled"
        )

    own = counted(book)
    # The data end with the whole table's latest loan, whatever the option where chooses.
    texts, *figures = zip(*own, *(() if book is terms.book else counted(terms.book)), strict=True)
    labels, weights, rows = np.array(figures, dtype=np.float64)
    table = one_column(book.name, column.name, list(texts))
    opened = opening_months(table, table.columns[0])
    if opened is None:
        return undated
    end, chosen = last_month(opened, rows), slice(len(own))
    age = (end - opened).clip(0)
    by_age = ByAge.of(age[chosen], labels[chosen].astype(np.int8), weights[chosen], rows[chosen])
    recipe = recipe.held_to_horizon(by_age, place)
    horizon = recipe.horizon or 0
    young = set(compress(texts, age < horizon))
    youth = Youth(column.name, end, _is_among(terms, month, young, set(texts)), label) if young else None
    return replace(recipe, horizon=horizon), youth


def _is_among(terms: Terms, month: str, young: set[str], every: set[str]) -> str:
    """Without IN, for which DuckDB plans a join at each use. Months that begin with their year sort as text."""
    literal = terms.dialect.literal
    if all(re.fullmatch(r"(\d{4}-?\d\d\d*)?", text) for text in every) and min(young) > max(
        every - young, default=""
    ):
        return f"{month} >= {literal(min(young))}"
    pattern = terms.dialect.concat([literal("%|"), month, literal("|%")])
    return f"{literal('|'.join(['', *sorted(young), '']))} LIKE {pattern}"


def _outcome_values(recipe: Recipe, terms: Terms, book: DatabaseBook) -> tuple[Table, dict[str, int] | None]:
    if recipe.bad_if or not recipe.label:
        return terms.head, None
    values = terms.distinct(terms.text(recipe.label, "for the outcome"), book, MOST_STATUSES + 2)
    if values is None:
        raise InputError(f'"{recipe.label}" has too many values for an outcome. Set the option bad_if.')
    if recipe.rated and (labels := labels_of(terms.head.column(recipe.label))):
        rated = set(map(category_key, recipe.rated))  # Training may have had its codes, or its labels.
        values = {labels.spelled(text, rated): count for text, count in values.items()}
    return one_column(book.name, recipe.label, list(values)), values


def _label(terms: Terms, outcome: Outcome | None) -> str:
    """As `read_labels` gives it."""
    if outcome is None:
        return f"({UNKNOWN})"
    by_value = (outcome.bad, BAD), (outcome.ignored, IGNORED), (outcome.good, GOOD)
    cases = [(terms.sql(Among(outcome.column, values)), label) for values, label in by_value if values]
    if outcome.condition:
        condition = terms.condition(outcome.condition, "bad_if")
        cases = [(terms.sql(condition), BAD), *cases, (terms.sql(negated(condition)), GOOD)]
    return f"CASE {' '.join(f'WHEN {test} THEN {label}' for test, label in cases)} ELSE {UNKNOWN} END"


def _cost(terms: Terms, recipe: Recipe, outcome: Outcome, label: str) -> str:
    if recipe.cost_matrix:
        pair = terms.head.take(np.zeros(2, dtype=np.intp))
        loss, gain = map(repr, read_costs(pair, outcome, np.array([BAD, GOOD]), recipe.options).cost.tolist())
    elif recipe.gain and recipe.loss:
        loss, gain = terms.number(recipe.loss, "loss"), terms.number(recipe.gain, "gain")
    else:
        loss = gain = terms.number(recipe.cost or "1", "cost")
    cost = gain if gain == loss else f"CASE WHEN {label} = {GOOD} THEN {gain} ELSE {loss} END"
    if recipe.correct_cost:
        return f"({cost}) - ({terms.number(recipe.correct_cost, 'correct_cost')})"
    return cost


def _weight(terms: Terms, recipe: Recipe, label: str) -> str:
    """NULL where a row needs a weight and has none. One without an outcome then stands for one account."""
    texts = [text for text in (recipe.weight, terms.head.find(SAMPLING_WEIGHT) and SAMPLING_WEIGHT) if text]
    if not texts:
        return "1"
    product = " * ".join(f"({terms.number(text, 'weight')})" for text in texts)
    return f"CASE WHEN {product} >= 0 THEN {product} WHEN {label} < 0 THEN 1 END"


def _fates(book: DatabaseBook, label: str, weight: str) -> Counter[Fate]:
    """How many of the chosen rows have each fate."""
    sign = f"CASE WHEN {weight} > 0 THEN 1 WHEN {weight} = 0 THEN 0 ELSE -1 END"
    states = f"(SELECT {label} AS labelled, {sign} AS weighted FROM {book.source} loans) states"
    found = book.engine.rows(f"SELECT labelled, weighted, COUNT(*) FROM {states} GROUP BY labelled, weighted")
    labels, signs, rows = np.array(found, dtype=np.int64).reshape(-1, 3).T
    if faulty := rows[signs < 0].sum():
        raise InputError(
            f"the weight is blank, negative or no number in {faulty:,} of the rows. Enter how many accounts each "
            "stands for, or 0 to leave it out.",
            Place(book.name),
        )
    every = np.ones(len(rows), dtype=bool)
    fate = fates(every, ~every, signs > 0, labels)
    return Counter({each: int(rows[fate == each].sum()) for each in Fate})
