"""A card as a program: bins, points, sums, rules, decision, PD, grade, profit and reasons, each written once.

Numbers that an analyst can edit on the Scorecard sheet carry a `Cells` address, so that the sheets' formulas read
them from there. Every other host takes their values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xlscore.arrays import Ints
from xlscore.model.bins import Characteristic
from xlscore.model.decision import (
    ACCEPT,
    DECISIONS,
    MOST_LOG_ODDS,
    OPEN_RULE_FLAG,
    PD_TOLERANCE,
    REFER,
    REJECT,
    UNSEEN_FLAG,
)
from xlscore.model.segments import answers_in
from xlscore.program.cells import Reading
from xlscore.program.expressions import (
    FALSE,
    Constant,
    Expression,
    Largest,
    Lookup,
    Named,
    all_of,
    any_of,
    call,
    choice,
    is_blank,
    joined,
    listed,
    named,
    opposite,
    shared,
    total,
)
from xlscore.program.translator import Program
from xlscore.table.table import Table

if TYPE_CHECKING:
    from xlscore.model.scorecard import Scorecard


class Cells(NamedTuple):
    """A part of the card. ``number`` counts the sections, the rules, the grades or the knots of the curve."""

    part: str
    number: int = 0


@dataclass(frozen=True, eq=False)
class BinOf(Reading):
    """Which of a characteristic's `answers` a row gives, whichever segment the row is in."""

    characteristic: Characteristic
    section: int

    def read(self, table: Table) -> Ints:
        return self.characteristic.answers.codes_within(table)


@dataclass(frozen=True)
class CardProgram(Program):
    """The outputs are named as the columns of a scored table. Some hosts show these working steps too."""

    answers: Sequence[Named]
    points: Sequence[Named]
    catches: Sequence[Named]
    is_unseen: Named


def compile_card(card: "Scorecard") -> CardProgram:
    return _CardCompiler(card).program()


class _CardCompiler:
    def __init__(self, card: "Scorecard") -> None:
        self.card, self.policy, sections = card, card.policy, card.sections
        self.language = card.compiler()
        self.answers = self._answers()
        self.points = [
            named(f"{x.name} points", self._by_bin("points", j, x.points)) for j, x in enumerate(sections)
        ]
        self.score = named("score", total(self.points))
        self.risk = named("risk_score", self._risk_score())
        self.cutoff = Constant(card.cutoff, Cells("cutoff"))
        self.catches, self.doubts = self._rules()
        self.unseen = self._unseen()
        self.is_unseen = named("Is unseen", any_of(self.unseen.values()))
        self.decision = named("Decision code", self._decision())

    def program(self) -> CardProgram:
        outputs: dict[str, Expression] = {"score": self.score, "decision": Lookup(self.decision, DECISIONS)}
        if self.card.has_pd:
            outputs["pd"] = pd = named("pd", self._pd())
        outputs["risk_score"] = self.risk
        if self.policy.grades:
            outputs["grade"] = self._grade(pd)
        outputs |= {f"reason_{place}": reason for place, reason in enumerate(self._reasons(), 1)}
        if self.card.has_profit:
            outputs["expected_profit"] = self._profit(pd)
        outputs["flags"] = self._flags()
        steps = {name: x if isinstance(x, Named) else named(name, x) for name, x in outputs.items()}
        derived = tuple(derivation.compiled(self.language) for derivation in self.card.derivations)
        return CardProgram(derived, steps, self.answers, self.points, self.catches, self.is_unseen)

    def _answers(self) -> list[Named]:
        """A segment's characteristic gives the applicants of other segments its last answer, which has no points."""
        items, divider = self.card.characteristics, self.card.divider
        answers = [named(f"{item.title} bin", BinOf(item, j)) for j, item in enumerate(items)]
        if divider is None:
            return answers
        tests = {}
        for segment in self.card.segments:
            is_member = Lookup(answers[divider], [*map(int, answers_in(segment, items[divider]))])
            tests[segment] = named(f"In {segment.label}", call(">", is_member, 0))
        for j, item in enumerate(items):
            if item.segment:
                own = choice([(tests[item.segment], answers[j])], item.answers.unseen - 1)
                answers[j] = named(f"{item.title} answer", own)
        return answers

    def _by_bin(self, part: str, section: int, values: Sequence[float]) -> Lookup:
        by_answer = np.asarray(values, dtype=bool if part == "unseen" else np.float64)[
            self.card.characteristics[section].answer_bins
        ]
        return Lookup(self.answers[section], by_answer.tolist(), Cells(part, section))

    def _risk_score(self) -> Expression:
        if not self.card.has_deal:
            return self.score
        # Deal points can be typed for any characteristic, so those that have none are looked up too.
        deal = (
            self._by_bin("deal points", j, section.deal_points or [0] * len(section.points))
            for j, section in enumerate(self.card.sections)
        )
        return call("-", self.score, total(deal))

    def _unseen(self) -> dict[str, Expression]:
        """For each column, whether it holds what training never saw."""
        by_name: dict[str, list[Expression]] = {}
        for j, section in enumerate(self.card.sections):
            test = call(">", self._by_bin("unseen", j, section.is_unseen.tolist()), 0)
            by_name.setdefault(section.characteristic.name, []).append(test)
        tests = {name: any_of(by_segment) for name, by_segment in by_name.items()}
        others = [(name, self._is_stray_word(name)) for name in self.card.number_inputs]
        others += [(test.name, opposite(self.language.condition(test))) for test in self.policy.scope]
        for name, test in others:
            tests[name] = named(f"{name} is unseen", any_of([tests.get(name, FALSE), test]))
        return tests

    def _is_stray_word(self, column: str) -> Expression:
        is_stated = opposite(self.language.is_empty(column, or_blank_word=True))
        return all_of([is_blank(self.language.number(column)), is_stated])

    def _rules(self) -> tuple[list[Named], list[Expression]]:
        """For each rule whom it catches, and for whom it cannot be worked out."""
        catches: list[Named] = []
        doubts: list[Expression] = []
        for k, rule in enumerate(self.policy.rules, 1):
            verdict = self.language.verdict(rule.tree)
            catches.append(named(f"Rule {k}", verdict.holds))
            is_open = all_of([verdict.may_hold, opposite(catches[-1])])
            doubts.append(FALSE if self.policy.inputs is None else named(f"Rule {k} is open", is_open))
        return catches, doubts

    def _flags(self) -> Expression:
        names = listed("Unseen", (choice([(test, name)]) for name, test in self.unseen.items()))
        both = zip(self.doubts, self.policy.rules, strict=True)
        rules = [choice([(doubt, rule.condition)]) for doubt, rule in both if doubt is not FALSE]
        open_rules = joined([OPEN_RULE_FLAG, listed("Open rules", rules)]) if rules else None
        return choice([(self.is_unseen, joined([UNSEEN_FLAG, names]))], open_rules)

    def _of_rules(self, tests: Sequence[Expression], *verbs: str) -> Expression:
        return any_of(test for test, rule in zip(tests, self.policy.rules, strict=True) if rule.verb in verbs)

    def _passes(self, score: Expression) -> Expression:
        return call(">", score, call("+", self.cutoff, self.card.tie) if self.card.tie else self.cutoff)

    def _decision(self) -> Expression:
        """The worst outcome wins, except that nobody is rejected by a score that is itself in doubt.

        A rule that cannot be worked out acts as a referral would in its place.
        """
        band: Expression = Constant(self.card.refer_band, Cells("refer band"))
        if self.card.tie:
            band = call("-", band, self.card.tie)
        is_near = call("<", call("abs", call("-", self.score, self.cutoff)), band)
        always = [self._of_rules(tests, "refer always") for tests in (self.catches, self.doubts)]
        held_back = [self._of_rules(self.catches, "refer"), self._of_rules(self.doubts, "refer", "reject")]
        ladder = [
            (self._of_rules(self.catches, "reject"), REJECT),
            (any_of([*always, self.is_unseen, is_near]), REFER),
            (opposite(self._passes(self.score)), REJECT),
            (any_of(held_back), REFER),
        ]
        return choice(ladder, ACCEPT)

    def _pd(self) -> Expression:
        log_odds = named("Log-odds", self._by_terms() if self.card.has_pd_terms else self._on_curve())
        limits = [
            (call(">", log_odds, MOST_LOG_ODDS), MOST_LOG_ODDS),
            (call("<", log_odds, -MOST_LOG_ODDS), -MOST_LOG_ODDS),
        ]
        return call("/", 1, call("+", 1, call("exp", choice(limits, log_odds))))

    def _by_terms(self) -> Expression:
        sections = enumerate(self.card.sections)
        return total(self._by_bin("log_odds", j, x.terms) for j, x in sections if x.terms)

    def _on_curve(self) -> Expression:
        """Straight between the knots, and beyond the outer ones."""
        assert self.card.curve
        x = [Constant(score, Cells("knot score", k)) for k, score in enumerate(self.card.curve.scores)]
        y = [Constant(odds, Cells("knot log-odds", k)) for k, odds in enumerate(self.card.curve.log_odds)]
        lines = []
        for k in range(len(x) - 1):
            slope = call("/", call("-", y[k + 1], y[k]), call("-", x[k + 1], x[k]))
            lines.append(call("+", y[k], call("*", call("-", self.risk, x[k]), slope)))
        return choice(
            ((call("<", self.risk, knot), line) for knot, line in zip(x[1:-1], lines, strict=False)),
            lines[-1],
        )

    def _grade(self, pd: Expression) -> Expression:
        *limited, last = self.policy.grades
        limits = (Constant(grade.highest_pd, Cells("grade", k)) for k, grade in enumerate(limited))
        tests = (call("<=", pd, call("+", limit, PD_TOLERANCE)) for limit in limits)
        return choice(zip(tests, (grade.name for grade in limited), strict=True), last.name)

    def _profit(self, pd: Expression) -> Expression:
        gain, loss = map(self.language.term, self.policy.amounts)
        return call("-", call("*", call("-", 1, pd), gain), call("*", pd, loss))

    def _reasons(self) -> list[Expression]:
        """Each possible reason has its rank where it applies, and else 0. The highest ranks are the reasons.

        A rule is a reason for the decision that it gives. The deal and the answers are reasons for too low a score.
        """
        reasons = self.card.reasons
        is_short = named(
            "Score too low", all_of([call("=", self.decision, REJECT), opposite(self._passes(self.score))])
        )
        tests = [
            all_of([caught, call("=", self.decision, DECISIONS.index(rule.action))])
            for caught, rule in zip(self.catches, self.policy.rules, strict=True)
        ]
        if self.policy.usual_deal is not None:
            usual_deal = Constant(self.policy.usual_deal, Cells("usual deal"))
            tests.append(all_of([is_short, self._passes(call("+", self.risk, usual_deal))]))
        candidates: list[tuple[Expression, Expression]] = [
            (test, Constant(rank, Cells("leading rank", k)))
            for k, (test, rank) in enumerate(zip(tests, reasons.leading, strict=True))
        ]
        for j, by_answer in enumerate(reasons.by_answer):
            candidates.append((is_short, Lookup(self.answers[j], by_answer.tolist(), Cells("rank", j))))
        ranks = tuple(choice([candidate], 0) for candidate in candidates)
        places = [named(f"Rank of reason {k}", Largest(k, ranks)) for k in range(1, reasons.count + 1)]
        minor = Constant(reasons.minor_count, Cells("minor reasons"))
        given = [places[0], *(shared(choice([(call(">", x, minor), x)], 0), x.name) for x in places[1:])]
        return [Lookup(rank, ["", *reasons.texts], Cells("reasons")) for rank in given]
