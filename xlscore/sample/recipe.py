"""The recipe: one value that says how a table becomes a sample.

Every use case reads loans through `Recipe.apply`, and `engine.loans` says the same in SQL for a table that is too large
to read. The steps, in order:

1. `prepared`: the table gains the columns that the later steps may read. Those of other tables, joined or from a
   history, come with it from `workflow.linking`.
2. `chosen`: the option where.
3. Each row's outcome, weight and age, and from those its `Fate`.
4. `Loans.sample`: the rows that are left get their costs, and their customers.

To extend it, add a field under its option's name, which is enough for the card to store it, and a step here and in
`engine.loans`. A step that sets rows aside adds a `Fate`. `sample.later` decides what applies to another table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.options import OPTIONS, Options
from xlscore.sample.language.derived import Derivation, parse_derivations, with_derived
from xlscore.sample.language.expression import Condition, Junction, compute, holds, parse_condition
from xlscore.sample.ledger import Fate, Ledger, NotApplied, SetAside, Use
from xlscore.sample.outcome import IGNORED, UNKNOWN, YOUNG, read_labels
from xlscore.sample.sample import Outcome, Sample
from xlscore.sample.timing.horizon import (
    Ages,
    dated_ages,
    dated_horizon,
    history_ages,
    history_labels,
    history_outcome,
    months_text,
)
from xlscore.sample.timing.maturity import ByAge
from xlscore.sample.weighing.costs import read_costs
from xlscore.sample.weighing.counts import with_counts
from xlscore.sample.weighing.families import customers_by, named_customers
from xlscore.sample.weighing.weights import SAMPLING_WEIGHT, at_bad_rate, read_weights
from xlscore.table.coding import as_named
from xlscore.table.table import Table
from xlscore.table.text import category_key


@dataclass(frozen=True)
class Recipe:
    # These bear the names of their options.
    derive: tuple[str, ...] = ()
    where: str | None = None
    label: str | None = None
    bad: str | None = None
    ignore: str | None = None
    bad_if: str | None = None
    month: str | None = None
    horizon: int | None = None
    weight: str | None = None
    weight_kind: str | None = None
    bad_rate: float | None = None
    cost: str | None = None
    gain: str | None = None
    loss: str | None = None
    correct_cost: str | None = None
    cost_matrix: tuple[tuple[str, str, float], ...] | None = None
    customer: str | None = None
    date: str | None = None

    rated: tuple[str, ...] = ()
    """The outcome's values that were learned from, where they are known."""
    given: frozenset[str] = frozenset()
    """The options that were given for this very run. They must apply, where the card's may be lifted."""

    # These are set by `sample.later`, for one table.
    lifted: tuple[Condition, ...] = ()
    """The parts of ``where`` that are not applied."""
    development: Condition | None = None
    """The rows that the card was learned from, where a table holds them beside those to test on."""
    is_later: bool = False
    """Whether the horizon is the card's, and the table may have been drawn long after its latest loan."""
    not_applied: tuple[NotApplied, ...] = ()
    remarks: tuple[Note, ...] = ()

    @classmethod
    def of(cls, options: Options, rated: tuple[str, ...] = ()) -> Self:
        given = frozenset(filter(options.is_argument, RECIPE_OPTIONS))
        return cls(**{name: getattr(options, name) for name in RECIPE_OPTIONS}, rated=rated, given=given)

    @cached_property
    def options(self) -> Options:
        """The recipe's own options, with all others at their defaults."""
        return Options(**{name: getattr(self, name) for name in RECIPE_OPTIONS})

    @cached_property
    def derivations(self) -> tuple[Derivation, ...]:
        return parse_derivations(self.derive)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The parts of ``where`` that "and" joins, as far as they apply."""
        parts = _parts(parse_condition(self.where, "where")) if self.where else []
        return tuple(part for part in parts if part not in self.lifted)

    def prepared(self, table: Table) -> Table:
        """The table with every column that the other steps may read. Its rows stay as they are.

        A table that is prepared already must come back unchanged.
        """
        outcome = table.find(self.label) if self.label and self.rated else None
        if outcome and outcome.labels:  # Training may have had its codes, or its labels.
            named = as_named(outcome, set(map(category_key, self.rated)))
            table = replace(table, columns=tuple(named if x is outcome else x for x in table.columns))
        return with_derived(table, self.derivations)

    def chosen(self, table: Table) -> Flags:
        """The rows of a prepared table that meet the option where."""
        is_chosen = np.ones(len(table), dtype=bool)
        for condition in self.conditions:
            is_chosen &= holds(condition, table)
        return is_chosen

    def apply(self, table: Table, outcome: Outcome | None, use: Use) -> "Loans":
        """To a prepared table. Without an ``outcome``, no row has one."""
        is_chosen = self.chosen(table)
        is_old = holds(self.development, table) if self.development else np.zeros_like(is_chosen)
        is_read = is_chosen & ~is_old
        labels = np.full(len(table), UNKNOWN, dtype=np.int8)
        if outcome and outcome.over_time:
            labels[is_read] = history_labels(table, outcome.settings["horizon"])[is_read]
        elif outcome:
            labels[is_read] = read_labels(rows_of(table, is_read), outcome)
        weight = self._weights(table, is_read if use == "inference" else labels >= 0)
        recipe, ages = self._timed(table, outcome, labels, weight * is_read)
        if ages and recipe.horizon:
            labels[ages.months < recipe.horizon] = YOUNG
        fate = fates(is_chosen, is_old, weight > 0, labels)
        return Loans(recipe, table, outcome, labels, weight, fate, use, ages)

    def outcome_over_time(self, table: Table) -> tuple[Outcome, list[Note]]:
        """Of a prepared table that has the columns of a history."""
        weight = self._weights(table, np.zeros(len(table), dtype=bool))
        return history_outcome(table, self.options, self.chosen(table), weight)

    def held_to_horizon(self, by_age: ByAge | None, place: Place) -> Self:
        """With the horizon for these loans, which have only a date."""
        horizon, notes = dated_horizon(by_age, self.horizon, place, is_later=self.is_later)
        return replace(self, horizon=horizon, is_later=False, remarks=(*self.remarks, *notes))

    def _timed(
        self, table: Table, outcome: Outcome | None, labels: Ints, weight: Floats
    ) -> tuple[Self, Ages | None]:
        if outcome and outcome.over_time:
            return replace(self, horizon=outcome.settings["horizon"]), history_ages(table)
        if not outcome or not outcome.has_bad or self.horizon == 0:
            return self, None
        ages = dated_ages(table, self.date, labels)
        by_age = ByAge.of(ages.months, labels, weight, np.sign(weight)) if ages else None
        return self.held_to_horizon(by_age, Place(table.name)), ages

    def _weights(self, table: Table, is_needed: Flags) -> Floats:
        """A row that is not learned from or tested on may lack its weight, and then stands for one account."""
        weight = np.ones(len(table))
        texts = [text for text in (self.weight, table.find(SAMPLING_WEIGHT) and SAMPLING_WEIGHT) if text]
        for text in texts:
            values = compute(text, table, "weight").values
            weight *= np.where(np.isfinite(values) & (values >= 0), values, 1)
        if texts and is_needed.any():
            weight[is_needed] = read_weights(rows_of(table, is_needed), self.options)
        return weight

    def ledger(
        self, outcome: Outcome | None, use: Use, rows: Mapping[Fate, int], places: Mapping[Fate, Place]
    ) -> Ledger:
        """From how many rows have each fate, and where the first of them is."""
        ignored = " or ".join(f'"{value}"' for value in outcome.ignored) if outcome else ""
        where = f"the rest of {self.where}" if self.lifted else self.where
        horizon = months_text(self.horizon or 0)
        reasons = {
            Fate.OUT_OF_SCOPE: (f"Not meeting {where}", "the option where is not met"),
            Fate.IN_DEVELOPMENT: (
                "In the development window",
                "the card was learned from loans of their dates",
            ),
            Fate.TOO_YOUNG: (f"Too young: under {horizon}", f"the loan is less than {horizon} old"),
            Fate.NO_OUTCOME: ("With no outcome", "the outcome is blank"),
            Fate.INDETERMINATE: (f"Indeterminate: {ignored}", f"the outcome is {ignored}"),
            Fate.NO_WEIGHT: ("With a weight of 0", "the weight is 0"),
        }
        set_aside = tuple(
            SetAside(fate, heading, cause, rows[fate], places[fate])
            for fate, (heading, cause) in reasons.items()
            if rows.get(fate) and not (use == "inference" and fate.is_applicant)
        )
        return Ledger(use, sum(rows.values()), set_aside, self.not_applied, self.remarks)


RECIPE_OPTIONS = tuple(
    item.name for item in fields(Recipe) if item.name in {option.name for option in OPTIONS}
)


@dataclass(frozen=True, eq=False)
class Loans:
    """Every row of a table, with what the recipe makes of it."""

    recipe: Recipe
    table: Table
    outcome: Outcome | None
    labels: Ints
    """As `read_labels` gives them, or `YOUNG`."""
    weight: Floats
    fate: Ints
    use: Use
    ages: Ages | None = None

    @property
    def is_rated(self) -> Flags:
        return np.asarray(self.fate == Fate.RATED)

    @property
    def is_applicant(self) -> Flags:
        return np.isin(self.fate, [fate for fate in Fate if fate.is_applicant])

    @cached_property
    def ledger(self) -> Ledger:
        outcome_column = self.table.find(self.outcome.column) if self.outcome else None
        rows, places = {}, {}
        for code, first, count in zip(
            *np.unique(self.fate, return_index=True, return_counts=True), strict=True
        ):
            fate = Fate(code)
            rows[fate], places[fate] = int(count), Place(self.table.name, int(self.table.row_numbers[first]))
            if outcome_column and fate.is_applicant and fate != Fate.TOO_YOUNG:
                places[fate] = self.table.place(outcome_column, int(first))
        return self.recipe.ledger(self.outcome, self.use, rows, places)

    def sample(self) -> Sample:
        """The rows whose outcome is known, with their costs. They have no predictors, and may all be of one class."""
        recipe, outcome, is_rated = self.recipe, self.outcome, self.is_rated
        assert outcome is not None
        if not is_rated.any():
            raise no_outcomes(outcome, self.ledger, self.table.name)
        table, labels, weight = rows_of(self.table, is_rated), self.labels[is_rated], self.weight[is_rated]
        if recipe.bad_rate:
            if not outcome.has_bad:
                raise InputError("the option bad_rate needs to know the bad outcome. Set the option bad.")
            weight = at_bad_rate(weight, labels, recipe.bad_rate)
        costs = read_costs(table, outcome, labels, recipe.options)
        sample = with_counts(
            Sample(table, (), outcome, labels=labels, weight=weight, **vars(costs)), recipe.options
        )
        if sample.multiplicity is not None:
            return sample
        if recipe.customer:
            return replace(
                sample, family=customers_by(table.column(recipe.customer, "for the option customer"))
            )
        # The customers of a table to learn from are found once its columns have their roles.
        return sample if self.use == "learning" else replace(sample, family=named_customers(table))


def fates(is_chosen: Flags, is_old: Flags, has_weight: Flags, labels: Ints) -> Ints:
    tests = {
        Fate.OUT_OF_SCOPE: ~is_chosen,
        Fate.IN_DEVELOPMENT: is_old,
        Fate.NO_WEIGHT: ~has_weight,
        Fate.TOO_YOUNG: labels == YOUNG,
        Fate.NO_OUTCOME: labels == UNKNOWN,
        Fate.INDETERMINATE: labels == IGNORED,
    }
    return np.select(list(tests.values()), list(tests), Fate.RATED).astype(np.int8)


def no_outcomes(outcome: Outcome, ledger: Ledger, table_name: str) -> InputError:
    causes = "; ".join(f"{entry.cause} in {entry.rows:,}" for entry in ledger.set_aside)
    remedy = "Enter the outcomes, or widen those options."
    if any(entry.fate == Fate.TOO_YOUNG for entry in ledger.set_aside):
        remedy = (
            "Shorten the option horizon, or set it to 0 to keep every loan. Monitor can judge young loans."
        )
    return InputError(
        f'no row has an outcome "{outcome.name}" to go by: {causes}. {remedy}', Place(table_name)
    )


def rows_of(table: Table, rows: Flags) -> Table:
    """Without a copy, where they are all of them."""
    return table if rows.all() else table.take(rows)


def _parts(condition: Condition) -> list[Condition]:
    if isinstance(condition, Junction) and condition.word == "and":
        return [leaf for part in condition.parts for leaf in _parts(part)]
    return [condition]
