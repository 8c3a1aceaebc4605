"""Seeded random cards with derived columns, rules, a scope and money, for the awkward applicants of `policies`."""

import random
from dataclasses import replace

from tests.support.deployment import category, number
from tests.support.policies import policy_case
from xlscore.model.bins import Blank, Range
from xlscore.model.decision import Rule
from xlscore.model.inputs import Input
from xlscore.model.scorecard import Section
from xlscore.sample.language.expression import Among

NUMBERS = ["age", "income", "debts", "judgments", "[Loan amount]", "term"]
DATES = ["opened", "applied", "2020-03-31"]
CONSTANTS = ["0", "1", "2", "12", "0.35", "0.1", "450", "2500", "-3"]
WORDS = {"home": ["own", "rent", "boat"], "job": ["clerk", "self employed", "3"]}


class Writer:
    """Writes formulas as a user would. Each derived column can be read by those that follow."""

    def __init__(self, draw):
        self.draw, self.numbers, self.words = draw, list(NUMBERS), dict(WORDS)

    def term(self, depth):
        draw = self.draw
        if depth == 0:
            return draw.choice(self.numbers if draw.random() < 0.7 else CONSTANTS)
        a, b = self.term(depth - 1), self.term(draw.randrange(depth))
        forms = [
            *(f"({a} {sign} {b})" for sign in "++--*/"),
            f"{draw.choice(['min', 'max'])}({a}, {b})",
            f"abs({a})",
            f"({draw.choice(['age - 40', 'judgments'])}) ^ {draw.choice(['2', '0.5', '-1', '0'])}",
            f"months({', '.join(draw.sample(DATES, 2))})",
            f"if({self.condition(depth - 1)}, {a}, {b})",
        ]
        return draw.choice(forms)

    def condition(self, depth):
        draw = self.draw
        if depth and draw.random() < 0.5:
            joined = f"{self.condition(depth - 1)} {draw.choice(['and', 'or'])} {self.condition(depth - 1)}"
            return draw.choice(["({})", "not ({})"]).format(joined)
        column = draw.choice(list(self.words))
        sign = draw.choice(["<", "<=", ">", ">=", "=", "<>"])
        forms = [
            *[f"{self.term(depth)} {sign} {self.term(0)}"] * 3,
            f"{column} {draw.choice(['in', 'not in'])} {tuple(draw.sample(self.words[column], 2))}",
            f"{draw.choice([*self.numbers, column])} is {draw.choice(['blank', 'not blank'])}",
            f"{draw.choice(self.numbers)} {draw.choice(['in', 'not in'])} (0, 1, 2, 25, 3000)",
            f"applied {sign} 2020-02-29",
        ]
        return draw.choice(forms)


def random_case(seed, rows=60):
    """A card, its applicants' columns, and the columns' types."""
    card, columns, types = policy_case(seed, rows)
    draw = random.Random(seed)
    write = Writer(draw)
    derive = [f"ratio = {write.term(2)}"]
    write.numbers.append("ratio")
    derive += [f"flag = {write.condition(1)}", f"select = {write.term(2)}"]
    write.numbers += ["flag", "select"]
    derive.append(
        f'cross = home & " / " & {draw.choice(["job", "flag", "judgments", "if(ratio > 1, job, 7)"])}'
    )
    write.words["cross"] = [
        f"{home} / {other}" for home in ("own", "rent") for other in ("clerk", "0", "1", "3", "7")
    ]
    items = [
        replace(number("ratio", [0.1, 1, 35, 875], Blank()), known=Range(-1e5, 1e7)),
        number("select", [0, 2, 157.5], Blank()),
        category("flag", "0", "1", Blank()),
        replace(category("cross", *write.words["cross"], Blank()), takes_rest=True),
    ]
    sections = [_counted(draw, section) for section in card.sections]
    for item in draw.sample(items, 3):
        points = tuple(draw.randrange(8) for _ in range(len(item.bins) + 1))
        sections.append(_counted(draw, Section(item, points, (), ())))
    verbs = ["reject", "refer", "refer always"]
    rules = [
        Rule.parse(f"{draw.choice(verbs)} if {write.condition(2)} and age > 24: Rule {k}") for k in range(3)
    ]
    inputs = [
        Input(
            name,
            name == "applied",
            blank_means_none=draw.random() < 0.5,
            holds_words=name in WORDS,
            is_category=name in WORDS,
            answers=("own", "rent") if name == "home" and seed % 2 else (),
        )
        for name in ("income", "debts", "judgments", "applied", *WORDS)
    ]
    policy = replace(
        card.policy,
        rules=tuple(rules),
        scope=(Among("job", ("nurse",), is_negated=True),) * (seed % 2),
        gain="0.2 * [Loan amount]",
        loss=draw.choice(["[Loan amount] / age", "5"]),
        inputs=tuple(inputs),
    )
    record = replace(card.record, settings={"derive": derive})
    return (
        replace(card, sections=tuple(sections), cutoff=card.cutoff + 10, policy=policy, record=record),
        columns,
        types,
    )


def _counted(draw, section):
    """Nobody was counted in a referred bin, or among the unseen."""
    sizes = [0 if is_unseen else draw.randrange(1, 40) for is_unseen in section.is_unseen]
    return replace(section, good=tuple(sizes), bad=tuple(size // 4 for size in sizes))
