"""Approval by protected group, and the search for what carries a gap."""

from datetime import date, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlscore
from tests.evaluate.test_regression import evaluated, saved
from tests.support.loans import table_of
from xlscore.evaluate.fairness import Carrier, Fairness, Gap, GroupRates, widest_gap
from xlscore.evaluate.groups import groups_of


def book(rows=3000, seed=0):
    """Synthetic loans, in which the trade is nearly a proxy for sex."""
    rng = np.random.default_rng(seed)
    sex, income = rng.choice(["female", "male"], rows), rng.normal(size=rows)
    trade = np.where((sex == "female") == (rng.random(rows) < 0.9), "care", "building")
    log_odds = 2 + income - 1.1 * (trade == "care")
    outcome = np.where(rng.random(rows) < 1 / (1 + np.exp(-log_odds)), "good", "bad")
    columns = {
        "Sex": sex,
        "Age": rng.integers(18, 80, rows),
        "income": income,
        "trade": trade,
        "class": outcome,
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    path = tmp_path_factory.mktemp("fairness") / "out.xlsx"
    return xlscore.fit_workbook(book(), path, test=saved(book(seed=1), path.parent)), path


def test_each_protected_attribute_is_compared_without_being_asked(tested):
    result, later = tested[0], book(seed=1)
    by_sex, by_age = result.to_json()["fairness"]
    is_accepted = pd.Series(result.model.classify(later))
    assert {g["label"]: g["approval_rate"] for g in by_sex["groups"]} == pytest.approx(
        is_accepted.groupby(later.Sex).mean().to_dict()
    )
    assert (by_age["groups"][-1]["label"], by_age["groups"][-1]["rows"]) == (
        "62 and over",
        sum(later.Age >= 62),
    )
    assert [note.message[:8] for note in result.notes if "four fifths" in note.message] == ['by "Sex"']
    sheets = openpyxl.load_workbook(tested[1], read_only=True)
    assert "What carries the gap by Sex" in str(list(sheets["Fairness"].values))
    assert "p-values are optimistic" in str(list(sheets["Statistics"].values))


def test_the_gap_is_traced_to_the_proxy_and_dropping_it_does_what_a_refit_does(tested):
    result, later = tested[0], book(seed=1)
    carriers = result.to_json()["fairness"][0]["characteristics"]
    score = pd.Series(result.model.score(later)).groupby(later.Sex).mean()
    assert sum(carrier["points"] for carrier in carriers) == pytest.approx(score.male - score.female)
    assert carriers[0]["name"] == "trade"
    refit = evaluated(book(), test=tested[1].with_name("later.csv"), exclude="trade").to_json()
    assert carriers[0]["gap_without"] == pytest.approx(0, abs=refit["fairness"][0]["gap"]["size"] + 0.02)
    extra = refit["held_out"]["mean_cost"] - result.to_json()["held_out"]["mean_cost"]
    assert carriers[0]["extra_cost"] == pytest.approx(extra, abs=2 * carriers[0]["extra_cost_error"])


def test_later_loans_are_compared_too_and_the_named_column_comes_first(tested):
    found = xlscore.validate(tested[0].model, book(seed=1), group="trade").to_json()
    assert [each["name"] for each in found["fairness"]] == ["trade", "Sex", "Age"]
    assert found["fairness"][1:] == tested[0].to_json()["fairness"]
    assert found["groups"] == found["fairness"][0]["groups"]


def test_a_proxy_that_earns_nothing_is_named_as_an_alternative(tested):
    later = book(seed=2)
    later["trade"] = np.where(later.trade == "care", "building", "care")
    warnings = [note.message for note in xlscore.validate(tested[0].model, later).notes]
    assert any('Without "trade"' in message for message in warnings)


@pytest.mark.parametrize(
    ("rows", "approval", "error", "is_adverse"),
    [(30, 0.39, 0.01, True), (30, 0.41, 0.01, False), (29, 0.1, 0.01, False), (30, 0.39, 0.09, False)],
)
def test_the_four_fifths_rule_needs_thirty_loans_and_more_than_chance(rows, approval, error, is_adverse):
    gap = widest_gap([GroupRates("a", 100, 0.5, 0.1, 0.1), GroupRates("b", rows, approval, 0.1, 0.1, error)])
    assert bool(gap and gap.is_adverse) == is_adverse


def test_many_groups_that_are_treated_alike_seldom_raise_an_alarm():
    def is_alarm(rates):
        errors = np.sqrt(rates * (1 - rates) / 100)
        return widest_gap(
            [GroupRates("", 100, p, 0, 0, e) for p, e in zip(rates, errors, strict=True)]
        ).is_adverse

    assert np.mean([*map(is_alarm, np.random.default_rng(0).binomial(100, 0.4, (300, 12)) / 100)]) < 0.08


AGES = [24, 25, 40, 61, 62, 70, 70, 70]


def test_the_words_on_a_gap_give_its_groups_their_risk_and_the_remedys_cost():
    low = GroupRates("few", 40, 0.2, 0.1, None, 0.01)
    middle, high = (GroupRates(x, 500, rate, 0.3, None, 0.01) for x, rate in (("some", 0.39), ("many", 0.5)))
    carrier = Carrier("trade", 5, 0.1, 0.7951, 0.4, 0.11, 0.2, is_alternative=True)
    found = Fairness("Age", "age", (low, middle, high), Gap(low, high), (carrier,), 1.0, is_read_by_rule=True)
    assert found.failing == [low, middle]
    message = found.warnings[0].message
    assert "justify" not in message
    for words in ('"few" has only 40', "0.795, which still fails", "11.0% of the profit", "score alone"):
        assert words in message


THIS_YEAR = date.today().year


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Age", AGES),
        ("age_months", [12 * age for age in AGES]),
        ("DAYS_BIRTH", [-round(365.25 * age + 1) for age in AGES]),
        ("birth_year", [THIS_YEAR - age for age in AGES]),
        ("born", [date(THIS_YEAR - age + 1, 1, 1) - timedelta(1) for age in AGES]),
    ],
)
def test_age_is_banded_in_years_whatever_its_unit(name, cells):
    groups = groups_of(table_of({name: cells, "x": AGES}), name, np.ones(len(AGES)), is_age=True)
    assert [(group.label.removesuffix(f" in {THIS_YEAR}"), group.rows.sum()) for group in groups] == [
        ("under 25", 1), ("25 to 34", 1), ("35 to 44", 1), ("55 to 61", 1), ("62 and over", 4)
    ]  # fmt: skip
