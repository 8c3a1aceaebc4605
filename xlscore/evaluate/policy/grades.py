"""How a card's grades and rules fare on held-out loans."""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import Note
from xlscore.evaluate.calibration import TOO_LOW
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.monitoring.counts import Cohorts
from xlscore.evaluate.monitoring.performance import band_defaults
from xlscore.evaluate.policy.strategy import earnings
from xlscore.model.decision import Policy
from xlscore.sample.rows import Rows


@dataclass(frozen=True)
class GradeFigures:
    name: str
    highest_pd: float
    loans: float
    share: float
    mean_pd: float | None = None
    bad_rate: float | None = None
    p_value: float | None = None
    """The chance of so many bad loans, or more, if the mean PD is right."""
    sigmas: float | None = None
    """How many standard errors the bad rate lies above the PD, which is an estimate too."""
    verdict: str = "No loans"
    """Whether the PD is too low or cautious: see `Defaults.verdict`."""


@dataclass(frozen=True)
class RuleFigures:
    action: str
    condition: str
    reason: str
    caught: float
    share: float
    bad_rate: float | None
    overruled: float
    """Those of the caught whom the score accepts."""
    overruled_bad_rate: float | None
    cost: float
    """Per applicant, of rejecting those. It is negative where the rule saves money."""


def grade_figures(policy: Policy, held_out: HeldOut, training_rows: float) -> tuple[GradeFigures, ...]:
    if held_out.pd is None or not policy.grades:
        return ()
    cohorts, codes, found = held_out.cohorts, policy.grade_codes(held_out.pd), []
    tests = band_defaults(cohorts, codes, [grade.name for grade in policy.grades], training_rows)
    for code, (grade, test) in enumerate(zip(policy.grades, tests, strict=True)):
        if not test.accounts:
            found.append(GradeFigures(grade.name, grade.highest_pd, 0.0, 0.0))
            continue
        mean_pd, share = float(test.mean_pd or 0), test.accounts / cohorts.accounts
        size = _rows_worth(cohorts, codes == code, mean_pd)
        p_value = binomial_tail(round(test.bad_rate * size), size, mean_pd)
        tested = mean_pd, test.bad_rate, p_value, test.sigmas, test.verdict
        found.append(GradeFigures(grade.name, grade.highest_pd, test.accounts, share, *tested))
    return tuple(found)


def grade_warnings(grades: tuple[GradeFigures, ...]) -> list[Note]:
    failed = [f"{g.name} ({g.bad_rate:.1%} bad, PD {g.mean_pd:.1%})" for g in grades if g.verdict == TOO_LOW]
    message = (
        f"on held-out loans these grades have more bad loans than their PD allows: {', '.join(failed)}. "
        "Recalibrate on recent loans, or take the observed rates for pricing."
    )
    return [Note(message, level="warning")] if failed else []


def binomial_tail(bad: int, rows: int, pd: float) -> float:
    """The exact chance of at least so many bad among independent rows."""
    if bad <= 0 or not 0 < pd < 1:
        return float(bad <= 0 or pd >= 1)
    # Terms that lie far from the mean add nothing, and on a table of millions they would fill the memory.
    mean, reach = rows * pd, 40 * (math.sqrt(rows * pd) + 1)
    first, last = max(bad, int(mean - reach)), min(rows, int(max(bad, mean) + reach))
    k = np.arange(first, last + 1)
    first_ways = math.lgamma(rows + 1) - math.lgamma(first + 1) - math.lgamma(rows - first + 1)
    log_ways = first_ways + np.r_[0, np.cumsum(np.log((rows - k[:-1]) / k[1:]))]
    return min(1.0, float(np.exp(log_ways + k * math.log(pd) + (rows - k) * math.log1p(-pd)).sum()))


def rule_figures(policy: Policy, held_out: HeldOut) -> tuple[RuleFigures, ...]:
    """Each rule is judged as if it were the only one."""
    rows, found = held_out.sample, []
    for rule in policy.rules:
        caught = held_out.catches(policy, rule)
        overruled = caught & (held_out.decided > 0)
        found.append(
            RuleFigures(
                rule.verb, rule.condition, rule.reason, rows.total(caught), rows.mean(caught),
                bad_rate(rows, caught), rows.total(overruled), bad_rate(rows, overruled),
                rows.mean(earnings(rows) * overruled),
            )
        )  # fmt: skip
    return tuple(found)


def bad_rate(rows: Rows, among: Flags) -> float | None:
    return rows.mean(~rows.is_good, among) if rows.total(among) else None


def _rows_worth(cohorts: Cohorts, among: Flags, pd: float) -> int:
    """How many rows of equal weight give a bad rate of the same variance, where ``pd`` of the accounts are bad."""

    def usual_weight(side: Flags) -> float:
        part = next(part for part in (among & side, side, among) if cohorts.total(part))
        return float(cohorts.squares[part, 0].sum()) / cohorts.total(part)

    weight = (1 - pd) * usual_weight(~cohorts.is_good) + pd * usual_weight(cohorts.is_good)
    return int(np.clip(round(cohorts.total(among) / weight), 1, cohorts.rows.sum() * 100))
