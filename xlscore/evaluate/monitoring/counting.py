"""The counts of a table in memory. `engine.counting` gives the same for one that is too large to read."""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import InputError, Place, XlscoreError
from xlscore.evaluate.monitoring.booked import accepted_above, is_accepted
from xlscore.evaluate.monitoring.counts import UNDATED, UNKNOWN, Cohorts, Counts, Population, Spread, summed
from xlscore.evaluate.monitoring.periods import months_of
from xlscore.model.base import Scored
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import Scorecard
from xlscore.sample.later import without_costs
from xlscore.sample.recipe import Loans, rows_of
from xlscore.sample.rows import Rows
from xlscore.table.table import Table


def applicants_of(loans: Loans) -> Table:
    if not loans.is_applicant.any():
        raise InputError(
            "no row is left to count. Check the options where and weight.", Place(loans.table.name)
        )
    return rows_of(loans.table, loans.is_applicant)


def count_loans(card: Scorecard, loans: Loans, table: Table, scored: Scored) -> tuple[Counts, Loans]:
    """``table`` is `applicants_of` the loans. They come back with any fault of their costs in the ledger."""
    cost, is_counted = np.full(len(loans.table), np.nan), loans.is_applicant
    try:
        if loans.is_rated.any():
            cost[loans.is_rated] = loans.sample().cost
    except XlscoreError as error:
        loans = replace(loans, recipe=without_costs(loans.recipe, error))
    labels, weight = np.where(loans.is_rated, loans.labels, UNKNOWN)[is_counted], loans.weight[is_counted]
    date = loans.recipe.date
    month = months_of(table, table.column(date)) if date else np.full(len(table), UNDATED)
    every = Cohorts.of_rows(
        Rows(labels=labels, cost=cost[is_counted], weight=weight),
        month=month,
        risk=scored.score if scored.risk_score is None else scored.risk_score,
        pd=np.full(len(table), np.nan) if scored.pd is None else scored.pd,
        grade=scored.grade.codes if scored.grade else np.zeros(len(table), dtype=np.int8),
        is_accepted=scored.score > card.cutoff,
    )
    months, index = np.unique(month, return_inverse=True)
    place, fitted = 3 * index + labels, card.as_fitted()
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
    return counts, loans
