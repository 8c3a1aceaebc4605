"""How a card's grades and rules fare on held-out loans."""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import Note
from xlscore.evaluate.figures import Figures, figures
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.strategy import earnings
from xlscore.model.decision import Policy
from xlscore.sample.rows import Rows

TOO_LOW = "PD too low"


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
    verdict: str = "No loans"
    """Whether the PD is too low or cautious, with allowance for there being several grades (Bonferroni)."""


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


def grade_figures(policy: Policy, held_out: HeldOut, confidence: float) -> tuple[GradeFigures, ...]:
    rows, pd = held_out.sample, held_out.pd
    if pd is None or not policy.grades:
        return ()
    codes, found = policy.grade_codes(pd), []
    for code, grade in enumerate(policy.grades):
        if not (loans := rows.total(among := codes == code)):
            found.append(GradeFigures(grade.name, grade.highest_pd, 0.0, 0.0))
            continue
        expected, observed = rows.mean(pd, among), rows.mean(~rows.is_good, among)
        size = _rows_worth(rows, among, expected)
        bad, least = round(observed * size), (1 - confidence) / len(policy.grades)
        as_many, as_few = binomial_tail(bad, size, expected), binomial_tail(size - bad, size, 1 - expected)
        verdict = TOO_LOW if as_many < least else "PD cautious" if as_few < least else "Agrees"
        tested = expected, observed, as_many, verdict
        found.append(GradeFigures(grade.name, grade.highest_pd, loans, loans / rows.accounts, *tested))
    return tuple(found)


def grade_warnings(grades: tuple[GradeFigures, ...]) -> list[Note]:
    failed = [f"{g.name} ({g.bad_rate:.1%} bad, PD {g.mean_pd:.1%})" for g in grades if g.verdict == TOO_LOW]
    message = (
        f"on held-out loans these grades have more bad loans than their PD allows: {', '.join(failed)}. "
        "Fit again on recent loans, or take the observed rates for pricing."
    )
    return [Note(message, level="warning")] if failed else []


def binomial_tail(bad: int, rows: int, pd: float) -> float:
    """The exact chance of at least so many bad among independent rows."""
    if bad <= 0 or not 0 < pd < 1:
        return float(bad <= 0 or pd >= 1)
    k = np.arange(rows + 1)
    log_ways = np.r_[0, np.cumsum(np.log((rows - k[:-1]) / k[1:]))]
    return min(1.0, float(np.exp(log_ways + k * math.log(pd) + (rows - k) * math.log1p(-pd))[bad:].sum()))


def rule_figures(policy: Policy, held_out: HeldOut) -> tuple[RuleFigures, ...]:
    """Each rule is judged as if it were the only one."""
    rows, found = held_out.sample, []
    for rule in policy.rules:
        caught = rule.catches(rows.table)
        overruled = caught & (held_out.decided > 0)
        found.append(
            RuleFigures(
                rule.action, rule.condition, rule.reason, rows.total(caught), rows.mean(caught),
                bad_rate(rows, caught), rows.total(overruled), bad_rate(rows, overruled),
                rows.mean(earnings(rows) * overruled),
            )
        )  # fmt: skip
    return tuple(found)


def with_rules(policy: Policy, held_out: HeldOut) -> dict[str, Figures]:
    """The score alone, and with the rules of each action, as if those whom they catch were all rejected."""
    rows, decided = held_out.sample, held_out.decided
    found = {"The score alone": held_out.figures}
    for action, name in (("reject", "With the reject rules"), ("refer", "If the referred are rejected")):
        if catches := [rule.catches(rows.table) for rule in policy.rules if rule.action == action]:
            decided = decided * ~np.any(catches, axis=0)
            found[name] = figures(rows, decided)
    return found


def bad_rate(rows: Rows, among: Flags) -> float | None:
    return rows.mean(~rows.is_good, among) if rows.total(among) else None


def _rows_worth(rows: Rows, among: Flags, pd: float) -> int:
    """How many rows of equal weight give a bad rate of the same variance, where ``pd`` of the accounts are bad."""
    bad, good = (
        rows.mean(rows.weight, next(part for part in (among & side, side, among) if rows.total(part)))
        for side in (~rows.is_good, rows.is_good)
    )
    return int(np.clip(round(rows.total(among) / ((1 - pd) * bad + pd * good)), 1, len(rows) * 100))
