"""The policy that goes with a card: its rules and grades. `compiler` turns them into the decision."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError
from xlscore.sample.expression import Condition, holds, names, parse_condition
from xlscore.table.table import Table

DECISIONS = ("reject", "accept", "refer")
REJECT, ACCEPT, REFER = range(3)
MOST_REASONS = 4
DEAL_REASON = "Terms of the deal: too little gain for the possible loss"
MOST_LOG_ODDS = 50
PD_TOLERANCE = 1e-9
"""A PD on a grade's limit has that grade, whichever way a host rounds its last digit."""

_RULE = re.compile(
    r"""\s*(reject|refer)\s+if\b((?:"[^"]*"|\[[^]]*]|(?<!\w)'[^']*'|[^:])+)(?::(.*))?""", re.I | re.S
)


@dataclass(frozen=True)
class Grade:
    name: str
    highest_pd: float


@dataclass(frozen=True)
class Rule:
    action: str
    """The decision for those whom it catches: reject or refer."""
    condition: str
    reason: str

    @classmethod
    def parse(cls, text: str) -> "Rule":
        if not (found := _RULE.fullmatch(text)):
            raise InputError(
                f'the option rule is "{text}". Write it as "reject if Age < 18: Too young", '
                'or start it with "refer if".'
            )
        condition = found[2].strip()
        parse_condition(condition, "rule")
        return cls(found[1].lower(), condition, (found[3] or "").strip() or f"Policy: {condition}")

    @cached_property
    def tree(self) -> Condition:
        return parse_condition(self.condition, "rule")

    def catches(self, table: Table) -> Flags:
        return holds(self.tree, table)

    def __str__(self) -> str:
        return f"{self.action} if {self.condition}: {self.reason}"


@dataclass(frozen=True)
class Policy:
    grades: tuple[Grade, ...] = ()
    """The best first. The last also takes any higher PD."""
    rules: tuple[Rule, ...] = ()
    usual_deal: float | None = None
    """The mean deal points in training. A refusal that they would have turned is due to the deal."""
    deal_reason: str = DEAL_REASON

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that the rules read."""
        return tuple(dict.fromkeys(name for rule in self.rules for name in names(rule.tree)))

    def grade_codes(self, pd: Floats) -> Ints:
        return np.searchsorted([grade.highest_pd + PD_TOLERANCE for grade in self.grades[:-1]], pd)
