"""The counts of a table in memory. `engine.counting` gives the same for one that is too large to read."""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import InputError, Place, XlscoreError
from xlscore.evaluate.monitoring.booked import accepted_above, is_accepted
from xlscore.evaluate.monitoring.counts import (
    UNDATED,
    UNKNOWN,
    Cohorts,
    Counts,
    Population,
    Spread,
    customer_squares,
    summed,
)
from xlscore.evaluate.monitoring.periods import months_of
from xlscore.evaluate.monitoring.segments import segment_numbers
from xlscore.model.base import Scored
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import Scorecard
from xlscore.sample.later import without_costs
from xlscore.sample.recipe import Loans, rows_of
from xlscore.sample.rows import Rows
from xlscore.sample.weighing.families import customers_by, named_customers
from xlscore.table.table import Table


def applicants_of(loans: Loans) -> Table:
    if not loans.is_applicant.any():
        raise InputError(
            "no row is left to count. Check the options where and weight.", Place(loans.table.name)
        )
    return rows_of(loans.table, loans.is_applicant)


def count_loans(card: Scorecard, loans: Loans, table: Table, scored: Scored) -> tuple[Counts, Loans]:
    """``table`` is `applicants_of` the loans. They come back with any fault of their costs in the ledger."""
    rows, loans = _rows(loans, table)
    labels, weight, squares = rows.labels, rows.weight, customer_squares(rows)
    date = loans.recipe.date
    month = months_of(table, table.column(date)) if date else np.full(len(table), UNDATED)
    every = Cohorts.of_rows(
        rows,
        month=month,
        risk=scored.score if scored.risk_score is None else scored.risk_score,
        pd=np.full(len(table), np.nan) if scored.pd is None else scored.pd,
        grade=scored.grade.codes if scored.grade else np.zeros(len(table), dtype=np.int8),
        is_accepted=scored.score > card.cutoff,
        segment=None
        if card.divider is None
        else segment_numbers(card, card.characteristics[card.divider].codes(table)),
    )
    months, index = np.unique(month, return_inverse=True)
    place, fitted = 3 * index + labels, card.as_fitted()
    codes, score = fitted.bins(table), fitted.score(table)

    def population(among: Flags) -> Population:
        weight = rows.weight * among
        bins = tuple(
            Spread.of(codes[:, k], place, weight, len(months), len(section.points))
            for k, section in enumerate(fitted.sections)
        )
        scores = Spread.of(score, place, weight, len(months))
        return Population(bins, scores, summed(place, squares * among, len(months)))

    counts = Counts(
        months,
        summed(place, every.rows, len(months)),
        population(np.ones(len(table), dtype=bool)),
        population(is_accepted(scored) & (score > accepted_above(card))),
        Spread.of(scored.decision.codes, place, weight, len(months), len(DECISIONS)),
        every.take(labels != UNKNOWN),
    )
    return counts, loans


def _rows(loans: Loans, applicants: Table) -> tuple[Rows, Loans]:
    """Of the applicants, with a cost of NaN where it is not known."""
    is_rated, customer = loans.is_rated[loans.is_applicant], loans.recipe.customer
    cost, multiplicity = np.full(len(applicants), np.nan), None
    try:
        if is_rated.any():
            sample = loans.sample()
            cost[is_rated] = sample.cost
            if sample.multiplicity is not None:
                multiplicity = np.ones(len(applicants))
                multiplicity[is_rated] = sample.multiplicity
    except XlscoreError as error:
        loans = replace(loans, recipe=without_costs(loans.recipe, error))
    family = None
    if multiplicity is None:
        family = customers_by(applicants.column(customer)) if customer else named_customers(applicants)
    labels, weight = (
        np.where(is_rated, loans.labels[loans.is_applicant], UNKNOWN),
        loans.weight[loans.is_applicant],
    )
    return Rows(labels=labels, cost=cost, weight=weight, family=family, multiplicity=multiplicity), loans
