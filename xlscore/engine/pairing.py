"""Two cards on the same large table: the second card's SQL reads the first one's results. Only sums come back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.engine.loans import LoansInEngine
from xlscore.errors import InputError, Place
from xlscore.evaluate.monitoring.counts import BAD, GOOD, UNDATED, UNKNOWN, Cohorts
from xlscore.evaluate.renewal.impact import Paired, Results
from xlscore.export.sql import scoring_steps
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import Scorecard
from xlscore.progress import announce
from xlscore.sample.weighing.weights import at_bad_rate

# The second card hands on the label, weight and cost as kept_0 to kept_2, and the first one's results after them.
_SUMS = {
    "rows": "1",
    "accounts": "kept_1",
    "cost": "kept_1 * kept_2",
    "squares": "kept_1 * kept_1",
    "linear": "kept_1 * kept_1 * kept_2",
    "quadratic": "kept_1 * kept_1 * kept_2 * kept_2",
    "uncosted": "CASE WHEN kept_2 IS NULL THEN 1 ELSE 0 END",
    "old_pd": "kept_1 * kept_6",
    "new_pd": "kept_1 * new_pd",
}
_KEYS = ("kept_0", "kept_3", "kept_4", "kept_5", "new_decision", "new_grade", "new_risk")


def paired_in_engine(old: Scorecard, new: Scorecard, loans: LoansInEngine) -> Paired:
    """Each entry is all the loans that share their outcome and both cards' decisions, grades and risk scores."""
    announce(f"Scoring the rows of {loans.book.name} with both cards")
    selected = ", ".join([*_KEYS, *(f"SUM({sql})" for sql in _SUMS.values())])
    found = loans.book.engine.rows(
        f"SELECT {selected} FROM {_scored_twice(old, new, loans)} GROUP BY {', '.join(_KEYS)}"
    )
    if not found:
        raise InputError(
            "no row is left to count. Check the options where and weight.", Place(loans.book.name)
        )
    columns = list(zip(*found, strict=True))
    total = dict(zip(_SUMS, np.array(columns[len(_KEYS) :], dtype=np.float64), strict=True))
    labels, accounts = np.array(columns[0], dtype=np.int8), total["accounts"]
    before = _results(old, columns[1:4], total["old_pd"] / accounts)
    after = _results(new, columns[4:7], total["new_pd"] / accounts)
    is_rated = labels != UNKNOWN
    rated = Cohorts(
        labels=labels,
        cost=np.where(total["uncosted"] > 0, np.nan, total["cost"] / accounts),
        weight=accounts,
        multiplicity=accounts**2 / total["squares"],
        month=np.full(len(labels), UNDATED),
        risk=after.risk,
        pd=after.pd,
        grade=after.grade,
        is_accepted=after.accepted > 0,
        rows=total["rows"],
        squares=np.column_stack([total["squares"], total["linear"], total["quadratic"]]),
    ).take(is_rated)
    if loans.recipe.bad_rate and len(rated):
        rated = rated.scaled(at_bad_rate(rated.weight, rated.labels, loans.recipe.bad_rate) / rated.weight)
    return Paired(before, after, accounts, is_rated, rated if len(rated) else None)


def _scored_twice(old: Scorecard, new: Scorecard, loans: LoansInEngine) -> str:
    """SQL for what follows FROM."""
    terms, dialect = loans.terms, loans.book.engine.dialect
    old, new, quoted = terms.reading(old), terms.reading(new), terms.dialect.name
    label = f"CASE {loans.label} WHEN {BAD} THEN {BAD} WHEN {GOOD} THEN {GOOD} ELSE {UNKNOWN} END"
    kept = [label, terms.double(loans.weight), terms.double(loans.cost)]
    names = [f"xlscore_kept_{k}" for k in range(len(kept) + 4)]
    headers = list(dict.fromkeys([*old.record.headers.values(), *new.record.headers.values()]))

    def results(card: Scorecard) -> list[str]:
        grade, pd = "grade" if card.policy.grades else "''", "pd" if card.has_pd else terms.double("NULL")
        return ["decision", grade, "risk_score", pd]

    def select(values: Sequence[str], aliases: Sequence[str], source: str) -> str:
        listed = ", ".join(f"{sql} AS {alias}" for sql, alias in zip(values, aliases, strict=True))
        return f"(SELECT {listed} FROM {source})"

    own, cells = names[: len(kept)], [*map(quoted, headers)]
    source = select(
        [*kept, *(f"loans.{cell}" for cell in cells)],
        [*own, *cells],
        f"{loans.book.source} loans WHERE {loans.weight} > 0",
    )
    first = scoring_steps(old, dialect, source, [*own, *headers])
    handed_on = [f"kept_{k}" for k in range(max(len(own) + len(headers), len(names)))]
    between = select(
        [*handed_on[: len(own) + len(headers)], *results(old)],
        [*own, *cells, *names[len(own) :]],
        f"(\n{first}\n) scored_once",
    )
    both = select(
        [*handed_on[: len(names)], *results(new)],
        [*handed_on[: len(names)], "new_decision", "new_grade", "new_risk", "new_pd"],
        f"(\n{scoring_steps(new, dialect, between, names)}\n) scored_twice",
    )
    return f"{both} scored"


def _results(card: Scorecard, columns: Sequence[Sequence[Any]], pd: Floats) -> Results:
    decisions, grades, risk = columns
    codes = {grade.name: code for code, grade in enumerate(card.policy.grades)}
    return Results(
        np.array([*map(DECISIONS.index, decisions)]),
        np.array([codes.get(grade, 0) for grade in grades]),
        np.array(risk, dtype=np.float64).round(10),
        pd,
    )
