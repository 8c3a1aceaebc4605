"""A value that training never saw is referred, and an ordinary new one is not."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

import xlscore
from tests.support.deployment import make_card, number
from xlscore.model.bins import Range
from xlscore.model.known import as_seen
from xlscore.table.sources.opening import open_book


def seen(item, values):
    book = open_book({"id": list(range(len(values))), item.name: values})
    return as_seen(item, book.table(book.sheet_names()[0]))


def is_flagged(item, values):
    return (
        make_card(item).apply({"id": list(range(len(values))), item.name: values}).flags.codes >= 0
    ).tolist()


@pytest.mark.parametrize(
    ("training", "ordinary", "far"),
    [
        (range(450, 820), [300, 825, 900], [-1, 0, 8888]),
        (range(4), [4, 9], [-1, 96, 999]),
        (range(2015, 2019), [2010, 2026], [0, 9999]),
        ([x / 100 for x in range(101)], [-0.01, 1.3], [-1, 35]),
        (range(-500, 500), [-900, 900], [-9999, 9999]),
        ([-1e308, 0, 1e308], [1.5e308], []),
    ],
)
def test_codes_are_flagged_and_values_just_past_the_range_are_not(training, ordinary, far):
    item = seen(number("x", [1]), list(training))
    assert is_flagged(item, ordinary + far) == [False] * len(ordinary) + [True] * len(far)


@pytest.mark.parametrize("sigma", [0.5, 1, 2])
def test_under_one_in_a_thousand_new_amounts_of_a_long_tail_is_flagged(sigma):
    random = np.random.default_rng(0)
    items = [seen(number("x", [1]), random.lognormal(8, sigma, 300).tolist()) for _ in range(20)]
    new = random.lognormal(8, sigma, 50_000)
    assert np.mean([(new >= item.known.upper).mean() for item in items]) < 0.001
    assert all(item.known.upper < 999_999_999 for item in items)


def test_a_date_among_amounts_is_flagged_though_its_serial_number_is_an_ordinary_amount():
    item = seen(number("income", [30_000]), list(range(10_000, 90_000, 1000)))
    assert is_flagged(item, [45_436, dt.date(2024, 5, 24), 20_000]) == [False, True, False]
    assert is_flagged(item, [dt.date(2024, 5, 24)]) == [True]


def test_later_dates_pass_and_a_placeholder_does_not():
    item = seen(
        replace(number("since", [42_100]), is_date=True), [dt.date(2015, month, 1) for month in range(1, 13)]
    )
    assert item.labels == ("before 2015-04-06", "2015-04-06 or later")
    assert is_flagged(item, [dt.date(2030, 1, 1), dt.date(9999, 12, 31)]) == [False, True]


def test_a_number_in_another_unit_than_trainings_is_flagged():
    item = seen(number("term", [24]), [f"{months} months" for months in range(2, 60)])
    assert is_flagged(item, ["36 months", "3 years", "36"]) == [False, True, False]


@pytest.mark.parametrize(
    ("edges", "is_whole", "labels"),
    [
        ([1, 2, 3], True, ("0", "1", "2", "3 or more")),
        ([2.5, 10], True, ("0 to 2", "3 to 9", "10 or more")),
        ([2500, 1e6], True, ("below 2,500", "2,500 to below 1,000,000", "1,000,000 or more")),
        ([2015], True, ("below 2015", "2015 or more")),
        ([0.25, 3], False, ("below 0.25", "0.25 to below 3", "3 or more")),
    ],
)
def test_counts_and_amounts_read_as_a_printed_card_has_them(edges, is_whole, labels):
    assert replace(number("x", edges), is_whole=is_whole, known=Range(-0.5, 1e9)).labels == labels


@pytest.mark.parametrize("method", ["bayes", "dipol"])
def test_a_fitted_model_refers_a_code(method):
    random = np.random.default_rng(0)
    bureau = random.integers(450, 820, 400)
    loans = {
        "bureau": bureau.tolist(),
        "class": np.where(bureau + random.normal(0, 80, 400) > 600, "good", "bad"),
    }
    scored = xlscore.fit(loans, method=method).apply({"bureau": [825, 8888, -1]})
    assert scored.decision.tolist() == ["accept", "refer", "refer"]


def test_a_bin_without_training_rows_is_named_and_gets_neutral_points_and_a_referral():
    random = np.random.default_rng(0)
    days = random.integers(0, 120, 400)
    loans = {"days": days.tolist(), "class": np.where(days + random.normal(0, 30, 400) < 70, "good", "bad")}
    with pytest.warns(
        xlscore.XlscoreWarning, match='no training row has "days" in "200 or more" and "-8888"'
    ):
        card = xlscore.fit(loans, edges="days:20;50;200", special="days:-8888")
    scored = card.apply({"days": [10, 210, -8888, "?!"]})
    assert scored.decision.tolist() == ["accept", "refer", "refer", "refer"]
    assert len(set(scored.score[1:])) == 1


def test_a_count_that_started_at_one_reads_so_on_the_card_and_its_reason_stays_true_of_nought():
    card = make_card(seen(number("loans", [2, 3]), [1, 2, 3, 4]))
    assert card.sections[0].labels[:3] == ("1", "2", "3 or more")
    assert card.sections[0].wordings[0] == "loans: 0 to 1"


@pytest.mark.parametrize("stray", [[9999], [999, 9999, 9999], [-9999, 9999]])
def test_a_few_stray_training_values_do_not_set_the_range(stray):
    ages = [*range(18, 76)] * 5
    assert seen(number("age", [30]), ages + stray) == seen(number("age", [30]), ages)


@pytest.mark.parametrize("sigma", [0.5, 1, 2, 3])
def test_the_records_of_a_long_tail_are_not_strays(sigma):
    random = np.random.default_rng(0)
    for share in [1, 0.3, 0.02] * 20:
        amounts = random.lognormal(8, sigma, 300) * (random.random(300) < share)
        assert seen(number("x", [1]), amounts.tolist()).known.upper > amounts.max()


@pytest.mark.parametrize("method", ["bayes", "dipol"])
def test_fit_names_a_stray_value(method):
    random = np.random.default_rng(0)
    age = random.integers(18, 76, 300)
    loans = {
        "age": [9999, *age[1:].tolist()],
        "class": np.where(age + random.normal(0, 9, 300) > 35, "good", "bad"),
    }
    with pytest.warns(xlscore.XlscoreWarning, match='"age" has 9999 in very few rows'):
        model = xlscore.fit(loans, method=method, include=["age"])
    assert model.apply({"age": [80, 999, 8888]}).decision.tolist()[1:] == ["refer", "refer"]


@pytest.mark.parametrize("outcome", [{"label": "late", "bad": "1"}, {"bad_if": "late > 0"}])
def test_a_rule_on_the_outcome_is_refused(outcome):
    loans = {"age": [25, 30, 40, 55] * 15, "late": [1, 0, 1] * 10 + [0, 0, 1] * 10}
    with pytest.raises(xlscore.XlscoreError, match="gives the outcome"):
        xlscore.fit(loans, rule="reject if LATE = 1", **outcome)
