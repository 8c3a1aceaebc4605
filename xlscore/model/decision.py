"""The decision, the PD, the grade and the reasons, written once.

Python, a sheet's formulas, SQL and PMML are each a `Language`, and get their own expressions from the same `Decider`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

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


class Language(Protocol):
    """Arguments are numbers, or expressions of the host's own."""

    def call(self, function: str, *arguments: Any) -> Any:
        """An operator or a function, by its name in a spreadsheet."""

    def first(self, cases: Sequence[tuple[Any, Any]], otherwise: Any) -> Any:
        """The value beside the first condition that holds."""

    def word(self, words: Sequence[str], code: int) -> Any: ...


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


@dataclass(frozen=True)
class Decider:
    """A card's settings are numbers, or in a sheet the cells that hold them."""

    host: Language
    policy: Policy
    cutoff: Any
    band: Any
    usual_deal: Any
    highest_pds: Sequence[Any]
    tie: float
    """Sums that differ by less are equal, since hosts round fractions of points differently."""

    def decision(self, score: Any, is_unseen: Any, catches: Sequence[Any]) -> Any:
        """``catches`` says of each rule whether it catches the applicant."""
        call = self.host.call
        ruled = [
            (test, DECISIONS.index(r.action)) for test, r in zip(catches, self.policy.rules, strict=True)
        ]
        ladder = [*sorted(ruled, key=lambda step: step[1]), (is_unseen, REFER)]
        if self.band:
            distance = call("ABS", call("-", score, self.cutoff))
            ladder.append((call("<", distance, self._moved(self.band, -1)), REFER))
        ladder.append((call(">", score, self._moved(self.cutoff, 1)), ACCEPT))
        return self.host.first([(test, self._word(code)) for test, code in ladder], self._word(REJECT))

    def log_odds(self, risk: Any, scores: Sequence[Any], log_odds: Sequence[Any]) -> Any:
        """Straight between the knots of the curve, and beyond the outer ones."""
        call, x, y = self.host.call, scores, log_odds
        lines = []
        for k in range(len(x) - 1):
            slope = call("/", call("-", y[k + 1], y[k]), call("-", x[k + 1], x[k]))
            lines.append(call("+", y[k], call("*", call("-", risk, x[k]), slope)))
        cases = [(call("<", risk, knot), line) for knot, line in zip(x[1:-1], lines, strict=False)]
        return self.host.first(cases, lines[-1])

    def pd(self, log_odds: Any) -> Any:
        call = self.host.call
        most = MOST_LOG_ODDS
        held = self.host.first(
            [(call(">", log_odds, most), most), (call("<", log_odds, -most), -most)], log_odds
        )
        return call("/", 1, call("+", 1, call("EXP", held)))

    def grade(self, pd: Any) -> Any:
        call, labels = self.host.call, [grade.name for grade in self.policy.grades]
        cases = [
            (call("<=", pd, call("+", highest, PD_TOLERANCE)), self.host.word(labels, code))
            for code, highest in enumerate(self.highest_pds[:-1])
        ]
        return self.host.first(cases, self.host.word(labels, len(cases)))

    def reason_ranks(
        self, decision: Any, score: Any, risk: Any, catches: Sequence[Any], ranks: Sequence[Any]
    ) -> list[Any]:
        """The rank of each possible reason where it applies, and else 0. The highest are the reasons.

        ``ranks`` are those of the rules, of the deal if there is one, and of the applicant's answers.
        A rule is a reason for the decision that it gives, and the others are for a score that is too low.
        """
        call, cutoff = self.host.call, self._moved(self.cutoff, 1)
        is_short = call("AND", call("=", decision, self._word(REJECT)), call("<=", score, cutoff))
        tests = [
            call("AND", test, call("=", decision, self._word(DECISIONS.index(rule.action))))
            for test, rule in zip(catches, self.policy.rules, strict=True)
        ]
        if self.usual_deal is not None:
            tests.append(call("AND", is_short, call(">", call("+", risk, self.usual_deal), cutoff)))
        tests += [is_short] * (len(ranks) - len(tests))
        return [self.host.first([case], 0) for case in zip(tests, ranks, strict=True)]

    def _word(self, code: int) -> Any:
        return self.host.word(DECISIONS, code)

    def _moved(self, value: Any, sign: int) -> Any:
        return self.host.call("+", value, sign * self.tie) if self.tie else value
