"""Seeded synthetic cards that use all that a card can hold, with rules and grades, and applicants for them."""

import datetime as dt
import math
import random
from dataclasses import replace

import pytest

from tests.support.deployment import category, group, number
from xlscore.model.base import Record
from xlscore.model.bins import Blank, Range, Values
from xlscore.model.decision import Grade, Policy, Rule
from xlscore.model.scorecard import OddsCurve, Scorecard, Section

CONDITIONS = [
    "age < 21",
    "age >= 60 and home = 'rent'",
    "debts / income > 0.4",
    'not (debts / income <= 0.2) and job <> "Clerk"',
    "job in ('self employed', \"O'Neil\", 3) or judgments > 1",
    "job is blank and income is not blank",
    "max(debts, 500) - min(age, 30, judgments) ^ 2 > 1500",
    "(age - 40) ^ 0.5 > 3",
    "opened >= 2021-06-01",
    "applied < 2020-03-01",
    "[Loan amount] = 1000 or flagged = true",
]
TYPES = dict.fromkeys(["age", "debts", "own", "lease"], "integer") | {"income": "double"}
CELLS = {
    "age": [18, 20, 21, 24, 25, 39, 40, 59, 60, 75, 90] * 3 + [None, -1, 150],
    "income": [0.0, 900.5, 2000.0, 2499.5, 2500.0, 8000.0, -7.0, -8.0, -9.0, None] * 3 + [5e6],
    "home": ["own", "Own ", "rent", "boat", "van", "tent", "hut", "5-9", None] * 3 + ["castle"],
    "Loan\namount": ["500", "1000", "2000", "NA", "3000"] * 5 + ["lots", "99999"],
    "term": ["12 months", " 36 months", "60 Months", "48"] * 5 + ["3 years"],
    "opened": ["2019-12-31", "2020-01-01", "2020-02-29", "2021-06-01", None] * 4 + ["9999-12-31"],
    "debts": [0, 100, 450, 900, 2000, None],
    "job": ["Clerk", " self  Employed", "O'Neil", "3", "nurse", "n/a", None],
    "judgments": ["0", "1", "2", "?", None] * 4 + ["many"],
    "applied": ["2020-02-29", "2020-03-01", None],
    "flagged": ["TRUE", "false", "0", None],
}


def policy_case(seed, rows=80):
    """A card, its applicants' columns, and the columns' types. Every third card has fractional points."""
    draw = random.Random(seed)
    is_imported = seed % 3 == 2
    age = number("age", [25, 40, 60])
    items = [
        replace(
            age,
            bins=(age.bins[0], replace(age.bins[1], with_blank=True), *age.bins[2:]),
            is_whole=True,
            known=Range(0, 130),
        ),
        replace(
            number("income", [1000, 2500], Values(("-7", "-8")), Values(("-9",)), Blank()),
            known=Range(-0.5, 1e6),
        ),
        category(
            "home", "own", Values(("rent", "5-9"), with_blank=True), Values(("boat", "van", "tent", "hut"))
        ),
        number("Loan amount", [1000, 2500, 50000], Blank()),
        replace(number("term", [24, 48]), units=("months",), is_whole=True, known=Range(0, 120)),
        replace(number("opened", [43831, 44348], Blank()), is_date=True, known=Range(30000, 60000)),
        group("car", "own", "lease", ""),
    ]
    sections = []
    for item in items:
        item = replace(item, takes_rest=is_imported and item.name in ("age", "home"))
        size = len(item.bins) + 1
        points = tuple(draw.randrange(120) / 10 if is_imported else draw.randrange(12) for _ in range(size))
        section = Section(
            item, points, (5,) * size, (1,) * size, draw.choice(["", f'Your "{item.name}" {{0}}'])
        )
        if item.name in ("Loan amount", "term") and not is_imported:
            section = replace(section, deal_points=(9, *(draw.randrange(-6, 7) for _ in range(size - 1))))
        sections.append(replace(section, referred=(3,) if item.name == "Loan amount" else ()))
    conditions = [CONDITIONS[(3 * seed + k) % len(CONDITIONS)] for k in range(3)]
    rules = [
        Rule(draw.choice(["reject", "refer"]), x, f"Rule {k}'s reason") for k, x in enumerate(conditions)
    ]
    grades = (Grade("A", 0.1), Grade('B "+"', 0.3), Grade("3", 0.5), Grade("D", 1))
    card = Scorecard(
        tuple(sections),
        draw.choice([38, 41.5]),
        OddsCurve((20, 35, 50), (-1.5, 0.0, 3.0)),
        "imported" if is_imported else "bayes",
        refer_band=draw.choice([0, 2]),
        record=Record(headers={"Loan amount": "Loan\namount"}),
        policy=Policy(grades, tuple(rules), None if is_imported else 3),
    )
    columns = {name: draw.choices(cells, k=rows) for name, cells in CELLS.items()}
    cars = draw.choices([(1, 0), (0, 1), (0, 0), (None, 1)] * 6 + [(1, 1)], k=rows)
    return card, columns | dict(zip(["own", "lease"], map(list, zip(*cars, strict=True)), strict=True)), TYPES


def with_real_dates(columns):
    dates = {name: [x and dt.date.fromisoformat(x) for x in columns[name]] for name in ("opened", "applied")}
    return columns | dates


def results_of(scored):
    """What every host must give, by the names of a scored table's columns."""
    results = {
        "score": pytest.approx(scored.score.tolist(), abs=1e-9),
        "risk_score": pytest.approx(scored.risk_score.tolist(), abs=1e-9),
        "decision": scored.decision.tolist(),
    }
    if scored.pd is not None:
        results["pd"] = pytest.approx(scored.pd.tolist(), rel=1e-9)
    if scored.grade:
        results["grade"] = scored.grade.tolist()
    return results | {f"reason_{k}": words.tolist() for k, words in enumerate(scored.reasons, 1)}


def assert_agrees(columns, scored):
    """``columns`` are a host's results, in which None is empty text."""
    if "expected_profit" in columns:
        profit = [math.nan if value in (None, "") else float(value) for value in columns["expected_profit"]]
        assert profit == pytest.approx(scored.profit.tolist(), nan_ok=True)
    for name, expected in results_of(scored).items():
        assert ["" if value is None else value for value in columns[name]] == expected, name
