"""No applicant slips past a rule, and nobody outside the card's scope is decided by it."""

import json
import random
import sqlite3
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlscore
from xlscore.model.scope import scope_of
from xlscore.options import resolve
from xlscore.sample.recipe import Recipe

STORED = Path(__file__).parents[1] / "formats" / "version2"
SOUND = {
    "bureau": 800, "income": 3000, "payment": 100, "cards": 50, "arrears": 40, "term": "36 months", "job": "clerk",
    "applied": pd.Timestamp("2023-05-01"), "product": "car", "bankrupt": "N",
}  # fmt: skip
WEAK = {"bureau": 480}


@pytest.fixture(scope="module")
def loans():
    rng, rows = np.random.default_rng(0), 1500
    bureau = rng.normal(650, 60, rows).round()
    return pd.DataFrame(
        {
            "bureau": bureau,
            "income": rng.integers(1000, 6000, rows),
            "payment": rng.integers(50, 900, rows),
            "cards": np.where(rng.random(rows) < 0.4, np.nan, rng.integers(10, 300, rows)),
            "arrears": np.where(rng.random(rows) < 0.7, np.nan, rng.integers(1, 60, rows)),
            "term": rng.choice(["36 months", "60 months"], rows),
            "job": rng.choice(["clerk", "nurse", "7"], rows),
            "applied": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
            "product": rng.choice(["car", "van", "boat"], rows),
            "bankrupt": np.where(np.arange(rows) % 30, "N", "Y"),
            "bad": (rng.random(rows) < 1 / (1 + np.exp(1.5 + (bureau - 650) / 40))).astype(int),
        }
    )


def fit(loans, **options):
    return xlscore.fit(loans, label="bad", gain=1, loss=3, exclude=list(loans)[1:-1], **options)


def decision(card, **changes):
    """For one applicant, on whom Python and SQLite must agree."""
    applicant, database = pd.DataFrame([SOUND | changes]), sqlite3.connect(":memory:")
    applicant.to_sql("applicants", database, index=False)
    [in_sql], [in_python] = (
        pd.read_sql(xlscore.export_card(card), database).decision,
        card.apply(applicant).decision.tolist(),
    )
    database.close()
    assert in_sql == in_python
    return in_python


CASES = {
    "refer if payment > 500": [({"payment": 600}, "refer"), (WEAK | {"payment": 600}, "reject")],
    "refer always if payment > 500": [
        (WEAK | {"payment": 600}, "refer"),
        (WEAK | {"payment": None}, "refer"),
    ],
    "reject if payment / income > 0.4": [
        ({"income": 0}, "refer"),
        ({"income": 0, "payment": 0}, "refer"),
        ({"income": None}, "refer"),
        ({"income": "n/a"}, "refer"),
        ({"income": "lots"}, "refer"),
        (WEAK | {"income": 0}, "reject"),
    ],
    "reject if payment > 500 and income < 2000": [
        ({"income": None}, "accept"),
        ({"income": None, "payment": 600}, "refer"),
    ],
    "reject if income is not blank and income < 2000": [({"income": None}, "accept")],
    "reject if arrears < 6": [
        ({"arrears": None}, "accept"),
        ({"arrears": 2}, "reject"),
        ({"arrears": "soon"}, "refer"),
    ],
    "reject if arrears + 1 < 6": [({"arrears": None}, "accept")],
    "reject if (payment + cards) / income > 0.2": [
        ({"cards": None}, "accept"),
        ({"cards": None, "payment": 700}, "reject"),
        ({"cards": None, "income": 0}, "refer"),
        ({"cards": None, "payment": None}, "refer"),
    ],
    "reject if max(cards, arrears) > 45": [
        ({"arrears": None}, "reject"),
        ({"arrears": None, "cards": None}, "accept"),
    ],
    "reject if term > 48": [
        ({"term": "60 months"}, "reject"),
        ({"term": 60}, "reject"),
        ({"term": "5 years"}, "refer"),
    ],
    'reject if job in ("nurse", 7)': [({"job": 7}, "reject"), ({"job": None}, "refer")],
    "reject if payment in (7, 300, 301, 2.5)": [
        ({"payment": 300}, "reject"),
        ({"payment": 3 * (100.1 - 0.1) + 1e-13}, "reject"),
        ({"payment": 300.2}, "accept"),
        ({"payment": 2.5}, "reject"),
        ({"payment": None}, "refer"),
    ],
    "reject if cards not in (7, 50, 301)": [
        ({}, "accept"),
        ({"cards": 50.5}, "reject"),
        ({"cards": None}, "accept"),
        ({"cards": "many"}, "refer"),
    ],
    'reject if bankrupt = "Y"': [
        ({}, "accept"),
        ({"bankrupt": " y"}, "reject"),
        ({"bankrupt": "Yes"}, "refer"),
        ({"bankrupt": 1}, "refer"),
        ({"bankrupt": None}, "refer"),
    ],
    'reject if bankrupt <> "N"': [({}, "accept"), ({"bankrupt": "Yes"}, "reject")],
    'reject if job = "nurse"': [({"job": "pilot"}, "accept"), ({"job": "N/A"}, "refer")],
    "reject if job in (6, 7, 8)": [({"job": 7}, "reject"), ({}, "accept")],
    "reject if payment > 0.35 * income / 12": [
        ({"income": 42000, "payment": 1225}, "accept"),
        ({"income": 42000, "payment": 1225.01}, "reject"),
    ],
    "reject if applied > 2024-01-31": [
        ({"applied": pd.Timestamp("2024-01-31 14:30")}, "accept"),
        ({"applied": 45322.6}, "accept"),
        ({"applied": pd.Timestamp("2024-02-01")}, "reject"),
    ],
}


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_decides_as_a_credit_officer_would(loans, rule):
    card = fit(loans, rule=rule)
    assert [decision(card, **changes) for changes, _ in CASES[rule]] == [
        expected for _, expected in CASES[rule]
    ]


def test_a_long_list_takes_few_working_steps(loans):
    card = fit(loans, rule=f"reject if payment in ({','.join(map(str, range(100, 820, 4)))})")
    steps = card.program.catches[0].earlier_steps
    assert len(steps) < 15 and not next(x for x in steps if x.name == "payment, if whole").may_be_blank
    assert card.apply(loans).rules[:, 0].tolist() == loans.payment.isin(range(100, 820, 4)).tolist()


def test_the_flag_names_the_rule_that_cannot_be_worked_out(loans):
    scored = fit(loans, rule="reject if payment / income > 0.4").apply([SOUND | {"income": 0}])
    assert scored.flags.tolist() == ["cannot be worked out: payment / income > 0.4"]
    assert scored.reasons[0].tolist() == [""]


@pytest.mark.parametrize(
    "condition",
    [
        "payment > 0.35 * income",
        "payment / income <= 0.35",
        "0.35 * income - payment < 0",
        "payment = income * 0.35",
    ],
)
def test_limits_compare_as_decimal_arithmetic_does(loans, condition):
    draw = random.Random(0)
    incomes = [Decimal(draw.randrange(1, 10 ** draw.randrange(2, 10))) / 5 for _ in range(400)]
    payments = [income * Decimal("0.35") + Decimal(draw.choice([0, 0, 1, -1])) / 100 for income in incomes]
    exact = condition.replace("0.35", "share").replace(" = ", " == ")
    expected = [
        eval(exact, {"payment": p, "income": i, "share": Decimal("0.35")})
        for p, i in zip(payments, incomes, strict=True)
    ]
    applicants = {"bureau": [800] * 400, "income": [*map(float, incomes)], "payment": [*map(float, payments)]}
    assert fit(loans, rule=f"reject if {condition}").apply(applicants).rules[:, 0].tolist() == expected


def test_an_applicant_for_another_product_is_unseen(loans):
    card = fit(loans, where='product in ("car", "van") and applied < 2023-09-01 and income > 1100')
    assert decision(card, product="Van", applied=pd.Timestamp("2025-01-01"), income=1000) == "accept"
    assert decision(card, product="boat") == decision(card, **WEAK, product="boat") == "refer"
    assert card.apply([SOUND | {"product": "boat"}]).flags.tolist() == ["unseen: product"]
    assert card.apply({"bureau": [800]}).decision.tolist() == ["accept"]


def test_the_training_loans_are_always_in_scope(loans):
    assert decision(fit(loans, where="term = 36")) == "accept"


@pytest.mark.parametrize(
    ("where", "is_scope"),
    [
        ('Product = "used car"', True),
        ('channel <> "broker"', True),
        ("product_code = 3 or product_code = 4", True),
        ('sample = "A"', False),
        ('part = "train"', False),
        ("approved = 1", False),
        ('status <> "Current"', False),
        ("year = 2021", False),
        ("amount > 100", False),
        ('product = "car" or channel = "web"', False),
    ],
)
def test_only_a_category_that_is_known_at_application_is_scope(where, is_scope):
    assert bool(scope_of(Recipe.of(resolve({"where": where})).conditions, ())) == is_scope


def test_a_stored_refer_rule_still_refers_those_whom_the_score_rejects(tmp_path):
    stored = json.loads((STORED / "bayes.json").read_text(encoding="utf-8"))
    assert "refer" in [rule["action"] for rule in stored["policy"]["rules"]]
    again = xlscore.fit_workbook(STORED / "bayes.xlsx", tmp_path / "again.xlsx").model
    for card in (xlscore.load(STORED / "bayes.json"), xlscore.load(STORED / "bayes.xlsx"), again):
        assert {rule.verb for rule in card.policy.rules if rule.action == "refer"} == {"refer always"}
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "again.xlsx")["Setup"].values for cell in row]
    assert any(str(cell).startswith("refer always if") for cell in cells)
