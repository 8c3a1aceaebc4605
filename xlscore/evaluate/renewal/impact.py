"""What changes for the applicants of a table if a new card takes the place of an old one.

A loan is made if it is accepted. So a referral counts as no loan, in the swap sets and in the money alike.
"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.policy.incumbent import Lending, swap_sets
from xlscore.evaluate.policy.strategy import earnings
from xlscore.evaluate.ranking import Estimate, Ranking, gini_gap, mean_estimate
from xlscore.model.base import Scored
from xlscore.model.decision import ACCEPT, DECISIONS, REFER, REJECT
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import plain
from xlscore.sample.rows import Rows

_DECISION_ORDER = [ACCEPT, REFER, REJECT]


@dataclass(frozen=True, eq=False)
class Results:
    """What one card says of each row, or of each group of like rows. Without grades or PDs these are 0 and NaN."""

    decision: Ints
    grade: Ints
    risk: Floats
    pd: Floats

    @classmethod
    def of(cls, scored: Scored) -> Self:
        assert scored.risk_score is not None
        rows = len(scored.score)
        grade = scored.grade.codes if scored.grade else np.zeros(rows, dtype=np.int8)
        pd = np.full(rows, np.nan) if scored.pd is None else scored.pd
        return cls(scored.decision.codes, grade, scored.risk_score, pd)

    @property
    def accepted(self) -> Floats:
        return np.asarray(self.decision == ACCEPT, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Paired:
    """Both cards on the same applicants."""

    old: Results
    new: Results
    weight: Floats
    is_rated: Flags
    rated: Rows | None
    """Those of them whose outcome is known. Their cost is NaN if it cannot be worked out."""


@dataclass(frozen=True)
class Migration:
    """The accounts by what the old card gives them, in rows, and what the new one does, in columns."""

    old: tuple[str, ...]
    new: tuple[str, ...]
    accounts: tuple[tuple[float, ...], ...]

    def to_json(self) -> dict[str, dict[str, float]]:
        by_old = zip(self.old, self.accounts, strict=True)
        return {name: dict(zip(self.new, row, strict=True)) for name, row in by_old}


@dataclass(frozen=True)
class Standing:
    """One card on the loans whose outcome is known."""

    lending: Lending
    mean_pd: float | None
    gini: Estimate | None


@dataclass(frozen=True)
class Outcomes:
    accounts: float
    bad_rate: float
    old: Standing
    new: Standing
    swaps: dict[str, Lending]
    gain: Estimate | None
    """The new card's profit less the old one's, per applicant. None without costs."""
    referred_gain: float
    """The part of the gain from applicants whom one of the cards refers, and an underwriter might accept."""
    gini_gain: Estimate | None


@dataclass(frozen=True)
class Impact:
    accounts: float
    swaps: dict[str, float]
    decisions: Migration
    grades: Migration | None
    outcomes: Outcomes | None

    def to_json(self) -> dict[str, Any]:
        return {
            "accounts": self.accounts,
            "swap_in": self.swaps["swap_in"],
            "swap_out": self.swaps["swap_out"],
            "decisions": self.decisions.to_json(),
            "migration": self.grades and self.grades.to_json(),
            "outcomes": self.outcomes and _without_nan(asdict(self.outcomes)),
        }


def impact(old: Scorecard, new: Scorecard, paired: Paired, confidence: float) -> Impact:
    before, after, weight = paired.old, paired.new, paired.weight
    swaps = {who: _count(weight @ part) for who, part in swap_sets(after.accepted, before.accepted).items()}
    place, names = np.argsort(_DECISION_ORDER), tuple(DECISIONS[code] for code in _DECISION_ORDER)
    decisions = _migration(names, place[before.decision], names, place[after.decision], weight)
    old_grades, new_grades = (tuple(grade.name for grade in card.policy.grades) for card in (old, new))
    grades = None
    if old_grades and new_grades:
        grades = _migration(old_grades, before.grade, new_grades, after.grade, weight)
    return Impact(_count(weight.sum()), swaps, decisions, grades, _outcomes(paired, confidence))


def _migration(
    old: tuple[str, ...], before: Ints, new: tuple[str, ...], after: Ints, weight: Floats
) -> Migration:
    cells = np.bincount(before.astype(np.intp) * len(new) + after, weight, len(old) * len(new))
    return Migration(old, new, tuple(tuple(map(_count, row)) for row in cells.reshape(len(old), len(new))))


def _outcomes(paired: Paired, confidence: float) -> Outcomes | None:
    """The intervals are of differences on the same loans, which are far narrower than each card's own."""
    rows = paired.rated
    if rows is None:
        return None
    old, new = (
        Results(*(values[paired.is_rated] for values in vars(results).values()))
        for results in (paired.old, paired.new)
    )
    can_rank = bool(rows.is_good.any() and not rows.is_good.all())

    def standing(results: Results) -> Standing:
        mean_pd = None if np.isnan(results.pd).any() else rows.mean(results.pd)
        gini = Ranking.of_rows(rows, results.risk).gini(confidence) if can_rank else None
        return Standing(Lending.of(rows, results.accepted), mean_pd, gini)

    gain = (new.accepted - old.accepted) * earnings(rows)
    return Outcomes(
        _count(rows.accounts),
        rows.mean(~rows.is_good),
        standing(old),
        standing(new),
        {who: Lending.of(rows, part) for who, part in swap_sets(new.accepted, old.accepted).items()},
        None if np.isnan(gain).any() else mean_estimate(rows, gain, confidence),
        rows.mean(gain * ((old.decision == REFER) | (new.decision == REFER))),
        gini_gap(rows, new.risk, old.risk, confidence) if can_rank else None,
    )


def _count(accounts: Any) -> float:
    return plain(round(float(accounts), 6))


def _without_nan(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_nan(value) for key, value in data.items()}
    return None if isinstance(data, float) and np.isnan(data) else data
