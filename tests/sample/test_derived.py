"""Derived columns, from the option to the card and its workbook."""

import datetime as dt
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlscore
from xlscore.engine import large
from xlscore.sample.language.derived import parse_derivations, with_derived
from xlscore.table.sources.memory import MemoryBook

LTV = {"label": "bad", "derive": "LTV = amount / value", "gain": "0.2 * amount", "loss": "0.6 * amount"}


def derived(formula, **columns):
    rows = len(next(iter(columns.values())))
    table = MemoryBook({"id": list(range(rows)), **columns}, "Loans").table("Loans")
    column = with_derived(table, parse_derivations([f"new = {formula}"])).column("new")
    return [column.value(row) for row in range(rows)]


@pytest.fixture(scope="module")
def loans():
    rng, rows = np.random.default_rng(0), 2000
    value = (rng.lognormal(10, 1, rows) // 10) * 10
    amount = (value * rng.uniform(0.2, 1.1, rows)).round()
    bad = rng.random(rows) < 1 / (1 + np.exp(5 - 5 * amount / value))
    gender = rng.choice(["male", "female"], rows)
    return pd.DataFrame({"amount": amount, "value": value, "gender": gender, "bad": bad.astype(int)})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a / b", [2, None, None, -0.3]),
        ("abs(a)", [6, 1, None, 0.3]),
        ("if(b > 0, a / b, 0)", [2, 0, None, -0.3]),
        ("if(a > 0, 1, 2)", [1, 1, None, 2]),
        ("if(a is blank, 0, a)", [6, 1, 0, -0.3]),
        ('if(a > 2, a, "")', [6, None, None, None]),
        ("a >= 1", [1, 1, None, 0]),
        ("0.1 + 0.2 * b", [0.7, 0.1, 0.5, 0.3]),
        ('home & "/" & b', ["Own/3", "rent/0", "rent/2", None]),
        ('if(b > 1, "big", home)', ["big", "rent", "big", None]),
    ],
)
def test_a_blank_input_or_a_division_by_zero_gives_a_blank(formula, expected):
    assert (
        derived(formula, a=[6, 1, None, -0.3], b=[3, 0, 2, 1], home=["Own", "rent", "rent", None]) == expected
    )


def test_months_are_whole_months_by_the_calendar():
    draw = random.Random(0)
    starts = [dt.date(1900, 3, 1) + dt.timedelta(draw.randrange(75_000)) for _ in range(3000)]
    ends = [
        start + dt.timedelta(draw.choice([draw.randrange(70), draw.randrange(30_000)])) for start in starts
    ]
    expected = [
        12 * (b.year - a.year) + b.month - a.month - (b.day < a.day)
        for a, b in zip(starts, ends, strict=True)
    ]
    assert derived("months(a, b)", a=starts, b=ends) == expected
    assert derived("months(b, a)", a=starts, b=ends) == [-months for months in expected]


def test_a_card_works_its_derived_column_out_from_the_raw_ones(loans):
    card = xlscore.fit(loans, **LTV)
    by_hand = xlscore.fit(loans.assign(LTV=(loans.amount / loans.value).round(10)), **LTV | {"derive": None})
    assert card.sections == by_hand.sections
    assert "LTV" in [section.name for section in card.sections]
    assert set(card.columns) == {"amount", "value"}
    assert card.score(loans.assign(LTV=0)).tolist() == card.score(loans).tolist()
    assert card.apply({"amount": [5000], "value": [0]}).decision.tolist() == ["refer"]


def test_a_derived_column_serves_rules_costs_where_and_later_derivations(loans):
    derive = ["LTV = amount / value", "High = LTV > 0.9", "Margin = 0.2 * amount"]
    options = {"derive": derive, "where": "LTV > 0.3", "rule": "reject if High = 1: High", "gain": "Margin"}
    card = xlscore.fit(loans, **LTV | options)
    scored = card.apply(loans)
    assert sum(card.sections[0].row_counts) == (loans.amount / loans.value > 0.3).sum()
    assert scored.rules[:, 0].tolist() == (loans.amount / loans.value > 0.9).tolist()
    assert scored.profit == pytest.approx((0.2 - 0.8 * scored.pd) * loans.amount)


def test_the_profit_is_blank_where_the_loans_money_is_not_known(loans):
    card = xlscore.fit(loans.assign(fee=100), **LTV | {"gain": "fee", "loss": 400})
    applicants = {"amount": [500, 500], "value": [1000, 1000]}
    assert np.isnan(card.apply(applicants).profit).all()
    scored = card.apply(applicants | {"fee": [None, 50]})
    assert np.isnan(scored.profit[0])
    assert scored.profit[1] == pytest.approx(50 - 450 * scored.pd[1])
    assert "expected_profit" not in xlscore.export_card(card)


def test_one_that_reads_a_protected_attribute_is_protected(loans):
    derive = ["LTV = amount / value", 'mix = if(gender = "male", LTV, 0)', "twice = 2 * mix"]
    found = xlscore.check(loans, **LTV | {"derive": derive}).reading.left_out
    assert found["mix"] == found["twice"] == found["gender"]


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        (["x = amount * bad"], "gives the outcome"),
        (["x = amont / 2"], 'Did you mean "amount"'),
        (["value = amount / 2"], "has such a column"),
        (["x = y", "y = amount"], "before it is made"),
        (["x = x + 1"], "reads itself"),
        (["x = amount", "X = value"], "twice"),
        (["amount / value"], "Write it as"),
        (["x = gender * 2"], "holds words"),
        (["x = if(amount > 1, 2)"], r"if\(condition, a, b\)"),
    ],
)
def test_a_derivation_that_cannot_be_right_is_refused(loans, derive, message):
    with pytest.raises(xlscore.InputError, match=message):
        xlscore.fit(loans, **LTV | {"derive": derive})


def test_what_goes_into_a_derived_outcome_gets_no_points(loans):
    table = loans.assign(dpd=90 * loans.bad, later=0).drop(columns="bad")
    options = {
        "derive": ["LTV = amount / value", "worst = max(dpd, later)"],
        "bad_if": "worst >= 90",
        "label": None,
    }
    assert "dpd" not in xlscore.fit(table, **LTV | options).columns


def test_the_workbook_holds_the_raw_table_and_fits_again_by_its_setup(loans, tmp_path):
    card = xlscore.fit_workbook(loans, tmp_path / "card.xlsx", **LTV).model
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    assert tuple(loans.columns) in [next(sheet.values) for sheet in book]
    assert xlscore.load(tmp_path / "card.xlsx") == card
    assert xlscore.fit_workbook(tmp_path / "card.xlsx", tmp_path / "again.xlsx").model == card
    assert xlscore.validate(card, tmp_path / "card.xlsx").to_json()


def test_a_large_table_is_read_in_its_engine_as_a_small_one_is(loans, tmp_path, monkeypatch):
    options = LTV | {
        "derive": ["LTV = amount / value", "Margin = 0.2 * amount"],
        "where": "LTV > 0.3",
        "gain": "Margin",
    }
    loans.to_parquet(tmp_path / "loans.parquet")
    card = xlscore.fit(loans, **options)
    small = xlscore.monitor(card, tmp_path / "loans.parquet").to_json()
    monkeypatch.setattr(large, "MOST_ROWS", 100)
    result = xlscore.monitor(card, tmp_path / "loans.parquet")
    assert any("engine" in note.message for note in result.notes)
    assert (result.to_json()["rows"], result.to_json()["score_psi"]) == (
        small["rows"],
        pytest.approx(small["score_psi"]),
    )
    assert (
        xlscore.fit(tmp_path / "loans.parquet", **options).score(loans).tolist() == card.score(loans).tolist()
    )


def test_other_tables_need_only_the_raw_columns(loans, tmp_path):
    loans[1500:].to_csv(tmp_path / "test.csv", index=False)
    loans[1500:].drop(columns="bad").to_csv(tmp_path / "refused.csv", index=False)
    others = {"test": tmp_path / "test.csv", "rejects": tmp_path / "refused.csv"}
    result = xlscore.fit_workbook(loans[:1500], tmp_path / "card.xlsx", **LTV, **others)
    assert "LTV" in result.to_json()["characteristics"]
    xlscore.score_file(result.model, tmp_path / "refused.csv", tmp_path / "scored.csv")
    scored, expected = pd.read_csv(tmp_path / "scored.csv"), result.model.apply(loans[1500:])
    assert scored.score.tolist() == expected.score.tolist()
    assert scored.expected_profit.tolist() == pytest.approx(expected.profit, rel=1e-4, abs=0.01)


@pytest.mark.parametrize("with_loans", [False, True])
def test_an_imported_card_can_score_a_derived_column(loans, with_loans):
    rows = [["Characteristic", "Bin", "Points"], ["LTV", "< 0.8", 20], ["LTV", ">= 0.8", 5]]
    card = xlscore.import_card(rows, cutoff=10, data=loans if with_loans else None, derive=LTV["derive"])
    assert card.score({"amount": [79, 80], "value": [100, 100]}).tolist() == [20, 5]


def test_dipol_works_it_out_too(loans):
    model = xlscore.fit(loans[:500], **LTV, method="dipol", exclude=["amount", "value"])
    assert model.predict({"amount": [20, 110], "value": [100, 100]}).tolist() == [True, False]
