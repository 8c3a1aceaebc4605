from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.isotonic import isotonic_regression

from benchmarks.rules import breaches
from tests.support.cards import card_of, messages, section_of, trained
from tests.support.loans import loans
from xlscore.learn.nonnegative import nonnegative_minimum
from xlscore.model.bins import Values
from xlscore.options import CARD_METHODS
from xlscore.training.bins.trends import along


def table_of(log_odds, rng, **columns):
    is_good = log_odds + rng.logistic(size=len(log_odds)) > 0
    cells = {name: [None if x != x else x for x in np.asarray(own).tolist()] for name, own in columns.items()}
    return cells | {"class": np.where(is_good, "good", "bad").tolist()}


def messy_table(seed, rows=1500):
    """Twenty correlated numbers with zigzags and prized blanks, a copy, and a category of many rare values."""
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(20, rows)) + 0.7 * rng.normal(size=rows)).round(2)
    town, is_blank = np.minimum(rng.geometric(0.15, rows), 25), rng.random(rows) < 0.15
    log_odds = (
        1 + rng.normal(0.1, 0.4, 20) @ x + np.sin(3 * x[0]) + 2 * is_blank + rng.normal(0, 0.5, 26)[town]
    )
    x[1, is_blank] = np.nan
    columns = {f"x{j}": own for j, own in enumerate(x)} | {
        "twice": 2 * x[2],
        "term": rng.integers(1, 9, rows),
    }
    return table_of(log_odds, rng, town=[f"town {k}" for k in town], **columns)


@pytest.mark.slow
@pytest.mark.parametrize("method", CARD_METHODS)
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6))
def test_a_card_keeps_every_rule_and_accounts_for_every_column(method, seed):
    sample, result = trained(messy_table(seed), method=method, gain="term", loss=12)
    assert breaches(result.model, sample) == []
    on_card = {section.name for section in result.model.sections}
    assert result.left_out.keys() == {item.name for item in sample.predictors} - on_card


def test_a_free_card_breaks_them_and_says_so():
    sample, result = trained(messy_table(0), shape="free")
    assert {"23 characteristics", "x0: two turns"} <= {*breaches(result.model, sample)}
    for words in ("has 23 characteristics", 'zigzag in: "x0"'):
        assert words in messages(result)


def test_one_that_would_oppose_its_bad_rate_leaves_and_a_free_card_names_its_partner():
    rng = np.random.default_rng(0)
    use = rng.normal(size=3000)
    balance = 0.8 * use + 0.6 * rng.normal(size=3000)
    table = table_of(-2 * use + 0.9 * balance, rng, use=use.round(2), balance=balance.round(2))
    assert "oppose its own bad rates" in trained(table)[1].left_out["balance"]
    assert 'oppose the bad rates in: "balance" (which goes with "use")' in messages(
        trained(table, shape="free")[1]
    )


def test_a_copy_and_noise_leave_for_their_reasons_unless_they_are_kept():
    columns = loans(2000)
    columns = {"months": [12 * years + k % 3 for k, years in enumerate(columns["years"])]} | columns
    left_out = trained(columns)[1].left_out
    assert "chance" in left_out.pop("amount")
    assert left_out in ({"months": 'it repeats "years"'}, {"years": 'it repeats "months"'})
    assert not trained(columns, keep=["amount", "months", "years"])[1].left_out


@pytest.mark.parametrize(("bend", "turns"), [(0, 0), (0.8, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_points_turn_only_where_the_risk_does(bend, turns, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2000).round(2)
    points = card_of(table_of(1 + 0.5 * x - bend * x**2, rng, x=x)).sections[0].points[:-1]
    assert np.count_nonzero(np.diff(np.sign(np.diff(points)))) == turns


def test_arrears_get_a_thin_bin_and_categories_of_like_risk_merge():
    rng = np.random.default_rng(0)
    arrears, job = rng.choice(3, 6000, p=[0.88, 0.1, 0.02]), rng.choice(list("abcdef"), 6000)
    card = card_of(table_of(2 - 1.5 * arrears - np.isin(job, list("abc")), rng, arrears=arrears, job=job))
    assert section_of(card, "arrears").characteristic.edges == (1, 2)
    groups = [set(bin.values) for bin in section_of(card, "job").characteristic.bins]
    assert len(groups) < 6
    assert all(group <= set("abc") or group <= set("def") for group in groups)


def test_special_codes_and_numbers_that_are_codes_are_found():
    rng = np.random.default_rng(0)
    months = np.where(rng.random(4000) < 0.2, -7, rng.integers(0, 60, 4000))
    kind = rng.integers(1, 9, 4000)
    log_odds = np.where(months < 0, 2, months / 30) - 1.5 * (kind % 2)
    result = trained(table_of(log_odds, rng, months=months, kind=kind))[1]
    assert section_of(result.model, "months").characteristic.bins[-1] == Values(("-7",))
    kinds = section_of(result.model, "kind").characteristic.bins
    assert all(len({int(value) % 2 for value in bin.values}) == 1 for bin in kinds)
    assert 'special codes were found in "months": -7' in messages(result)
    assert '"kind" follow no trend' in messages(result)


@pytest.mark.parametrize(
    ("asked", "method"), [("own", "bayes"), ("", "bayes"), *product(["neutral", "worst"], ["bayes", "svm"])]
)
def test_a_blank_gets_the_points_that_were_asked_for(asked, method):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(2000) < 0.2, np.nan, rng.uniform(-1, 1, 2000).round(2))
    card = card_of(
        table_of(np.nan_to_num(x, nan=3), rng, x=x), method=method, blank={"x": asked} if asked else {}
    )
    *answers, blank, _ = card.sections[0].points
    neutral = pytest.approx(np.average(answers, weights=card.sections[0].row_counts[:-2]), abs=1)
    expected = {"neutral": neutral, "worst": min(answers)}
    assert blank > max(answers) if asked in ("own", "") else blank == expected[asked]


@pytest.mark.parametrize("method", ["bayes", "perceptron"])
def test_blanks_that_mean_none_get_their_own_points_and_a_note(method):
    rng = np.random.default_rng(0)
    judgments, other = (
        np.where(rng.random(3000) < 0.7, np.nan, rng.integers(1, 4, 3000)),
        rng.normal(size=3000),
    )
    table = table_of(
        np.where(np.isnan(judgments), 2.2, -0.2) + other, rng, judgments=judgments, other=other.round(2)
    )
    result = trained(table, method=method, gain=1, loss=4)[1]
    accepted = result.model.predict(table)
    assert np.ptp([accepted[judgments == count].mean() for count in (1, 2, 3)]) < 0.2
    assert 'a blank in "judgments" is common and clearly the safest' in messages(result)
    assert accepted[judgments > 0].mean() < 0.15 < 0.6 < accepted[np.isnan(judgments)].mean()


def test_the_worst_points_for_a_blank_leave_the_answers_as_they_were():
    columns = loans(1500)
    own, worst = (
        section_of(card_of(columns, blank={"income": x}, pdo=20), "income") for x in ("own", "worst")
    )
    assert own.characteristic == worst.characteristic
    assert np.diff(worst.points[:-2]) == pytest.approx(np.diff(own.points[:-2]), abs=3)


def test_blanks_and_codes_share_the_bins_that_the_analyst_gives_them():
    columns = loans(600)
    columns["housing"][:40], columns["years"][:60] = [None] * 40, [-7, -8, -9] * 20
    card = card_of(columns, groups={"housing": "own; free; rent, (blank)"}, special={"years": "-7, -8; -9"})
    housing, years = section_of(card, "housing"), section_of(card, "years")
    assert housing.characteristic.bins[-1] == Values(("rent",), with_blank=True)
    assert years.row_counts[-3:] == (40, 20, 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_solvers_agree_with_scipy_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    inputs, wanted = rng.normal(size=(30, 12)).cumsum(axis=1), rng.normal(size=30)
    assert nonnegative_minimum(inputs.T @ inputs, inputs.T @ wanted) == pytest.approx(
        nnls(inputs, wanted)[0], abs=1e-8
    )
    weight = rng.uniform(1, 5, 30)
    assert along("up", wanted, weight) == pytest.approx(
        isotonic_regression(wanted, sample_weight=weight), abs=1e-6
    )
