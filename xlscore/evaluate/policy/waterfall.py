"""The whole policy on held-out loans: the rules, the score and the referrals together."""

from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.strategy import earnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    decision: str
    rows: Flags
    """Those that leave here, and at no earlier step."""


def waterfall(card: Scorecard, held_out: HeldOut) -> list[Step]:
    """Every row is in one step. A referral goes before the score if it would rescue a rejected applicant.

    Values that the card does not know, and rules that cannot be worked out, refer too. Those rows go by their score.
    """

    def of_rules(verb: str, decision: str, prefix: str) -> list[Step]:
        rules = (rule for rule in card.policy.rules if rule.verb == verb)
        return [Step(f"{prefix}: {x.reason}", decision, held_out.catches(card.policy, x)) for x in rules]

    steps = [
        *of_rules("reject", "reject", "Rejected by rule"),
        *of_rules("refer always", "refer", "Referred by rule"),
    ]
    if card.refer_band:
        is_near = np.abs(held_out.score - card.cutoff) < card.refer_band
        steps.append(Step("Referred: near the cut-off", "refer", is_near))
    steps.append(Step("Rejected by the score", "reject", held_out.decided == 0))
    steps += of_rules("refer", "refer", "Referred by rule")
    steps.append(Step("Accepted", "accept", held_out.decided > 0))
    is_left = np.ones(len(held_out.decided), dtype=bool)
    for index, step in enumerate(steps):
        steps[index] = replace(step, rows=step.rows & is_left)
        is_left &= ~step.rows
    return steps


def decided_as(steps: list[Step], decision: str) -> Flags:
    nobody = np.zeros_like(steps[0].rows)
    return np.asarray(np.any([nobody, *(step.rows for step in steps if step.decision == decision)], axis=0))


def profit(held_out: HeldOut) -> float | None:
    """Per applicant. None where the costs are no gains and losses: all are alike, or there is no bad outcome."""
    rows = held_out.sample
    if not (rows.outcome.is_binary and rows.outcome.has_bad and np.ptp(rows.cost)):
        return None
    return rows.mean(earnings(rows) * (held_out.decided > 0))


def referred_share(model: Model, held_out: HeldOut, among: Flags | bool = True) -> float:
    """Of all applicants, those who are referred and are ``among`` these."""
    if not isinstance(model, Scorecard):
        return 0.0
    return held_out.sample.mean(decided_as(waterfall(model, held_out), "refer") & among)


def under_rules(model: Model, held_out: HeldOut) -> HeldOut:
    """Those whom a rule rejects are rejected at every cut-off. The referred count as their score decides."""
    if not isinstance(model, Scorecard):
        return held_out
    catches = [held_out.catches(model.policy, rule) for rule in model.policy.rules if rule.action == "reject"]
    if not catches:
        return held_out
    is_barred = np.any(catches, axis=0)
    return replace(
        held_out, decided=held_out.decided * ~is_barred, score=np.where(is_barred, -np.inf, held_out.score)
    )
