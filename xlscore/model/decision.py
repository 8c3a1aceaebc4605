"""The policy that goes with a card: its rules and grades. `compiler` turns them into the decision."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError
from xlscore.model.inputs import Input, InputCompiler
from xlscore.program.arrays import Arrays
from xlscore.sample.language.expression import Among, Condition, Term, names, parse_condition
from xlscore.sample.language.parser import parse_arithmetic
from xlscore.table.table import Table

DECISIONS = ("reject", "accept", "refer")
REJECT, ACCEPT, REFER = range(3)
MOST_REASONS = 4
DEAL_REASON = "Terms of the deal: too little gain for the possible loss"
UNSEEN_FLAG, OPEN_RULE_FLAG = "unseen: ", "cannot be worked out: "
MOST_LOG_ODDS = 50
PD_TOLERANCE = 1e-9
"""A PD on a grade's limit has that grade, whichever way a host rounds its last digit."""

_RULE = re.compile(
    r"""\s*(reject|refer|refer\s+always)\s+if\b((?:"[^"]*"|\[[^]]*]|(?<!\w)'[^']*'|[^:])+)(?::(.*))?""",
    re.I | re.S,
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
    is_always: bool = False
    """Whether it refers even those whom the score rejects. Another refer rule only holds back an accept."""

    @classmethod
    def parse(cls, text: str) -> "Rule":
        found = _RULE.fullmatch(text)
        if not found:
            raise InputError(
                f'the option rule is "{text}". Write it as "reject if Age < 18: Too young", '
                'or start it with "refer if" or "refer always if".'
            )
        condition = found[2].strip()
        parse_condition(condition, "rule")
        action, *always = found[1].lower().split()
        return cls(action, condition, (found[3] or "").strip() or f"Policy: {condition}", bool(always))

    @property
    def verb(self) -> str:
        return f"{self.action} always" if self.is_always else self.action

    @cached_property
    def tree(self) -> Condition:
        return parse_condition(self.condition, "rule")

    def __str__(self) -> str:
        return f"{self.verb} if {self.condition}: {self.reason}"


def as_refer_always(rule: str) -> str:
    """A rule that was written for a card of format version 1 or 2, in today's words."""
    return re.sub(r"^(\s*refer)(?=\s+if\b)", r"\1 always", rule, flags=re.I | re.M)


@dataclass(frozen=True)
class Policy:
    grades: tuple[Grade, ...] = ()
    """The best first. The last also takes any higher PD."""
    rules: tuple[Rule, ...] = ()
    usual_deal: float | None = None
    """The mean deal points in training. A refusal that they would have turned is due to the deal."""
    deal_reason: str = DEAL_REASON
    scope: tuple[Among, ...] = ()
    """The categories that training was held to. An applicant outside them is unseen."""
    gain: str = ""
    """With ``loss``, the arithmetic for what a loan earns if it is good and loses if it is bad, where that is known."""
    loss: str = ""
    inputs: tuple[Input, ...] | None = ()
    """None on a card from before format version 3, which lets a rule that cannot be worked out pass, as it did."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that the rules read."""
        return tuple(dict.fromkeys(name for rule in self.rules for name in names(rule.tree)))

    @cached_property
    def amounts(self) -> tuple[Term, ...]:
        """The gain and the loss, or nothing."""
        return (parse_arithmetic(self.gain, "gain"), parse_arithmetic(self.loss, "loss")) if self.gain else ()

    @property
    def amount_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for amount in self.amounts for name in names(amount)))

    def catches(self, rule: Rule, table: Table) -> Flags:
        """In a table that has its derived columns."""
        return np.asarray(Arrays(table).values(InputCompiler((), self.inputs, ()).condition(rule.tree)))

    def grade_codes(self, pd: Floats) -> Ints:
        return np.searchsorted([grade.highest_pd + PD_TOLERANCE for grade in self.grades[:-1]], pd)
