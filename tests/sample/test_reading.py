"""Outcomes, costs and the columns' roles."""

import datetime as dt

import numpy as np
import pytest

from tests.support.loans import loans, reading_of
from tests.support.reference import WORKBOOKS, reference
from xlscore.errors import XlscoreError
from xlscore.table.sources.opening import open_book
from xlscore.workflow.inputs.loading import read_job


def changed(column, row, value, **more):
    columns = loans(100) | more
    columns[column][row] = value
    return columns


def before_class(**extra):
    columns = loans(100)
    outcome = columns.pop("class")
    return columns | extra | {"class": outcome}


def notes_of(reading):
    return "\n".join(map(str, reading.notes))


@pytest.mark.parametrize(
    ("outcome", "options", "bad"),
    [
        (["BAD", "bad ", "Bad", "good"] * 25, {}, "bad"),
        (["default", "default", "good"] * 33 + ["good"], {}, "default"),
        ([1, 1, 1, 0] * 25, {}, "0"),
        ([False, False, "FALSE", True] * 25, {}, "1"),
        (["High", "Low"] * 50, {"bad": "high"}, "high"),
        ([1, 2.0] * 50, {"bad": 2}, "2"),
    ],
)
def test_the_bad_value_is_found_and_reported(outcome, options, bad):
    reading = reading_of(loans(100) | {"class": outcome}, **options)
    assert reading.sample.outcome.classes[0].lower() == bad
    assert f'a bad customer is "{bad}"' in notes_of(reading).lower()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (changed("class", 8, "maybe"), {}, r'F10: .*3 values.*"maybe" \(1\)'),
        (loans(100) | {"class": ["good"] * 100}, {}, r'only the value "good" \(100\)'),
        (loans(100) | {"class": ["a", "b"] * 50}, {}, "option bad"),
        (loans(100), {"bad": "2"}, 'holds "good"'),
        (loans(100), {"label": "clas"}, 'Did you mean "class"'),
        (changed("amount", 3, "tbc"), {"cost": "amount"}, 'E5: the cost is "tbc", which is not a number'),
        (
            changed("amount", 3, None),
            {"gain": "2*amount", "loss": "3*amount"},
            'E5: "amount", which the .* is blank',
        ),
        (changed("years", 0, 0), {"gain": "1/years", "loss": "1/years"}, "row 2: .*division by zero"),
        (loans(100), {"gain": 0, "loss": 5}, '"good" are zero'),
        (loans(100), {"cost_matrix": "bad>fine=2"}, '"fine", which is no outcome'),
        (loans(100), {"exclude": "incme"}, 'Did you mean "income"'),
        (loans(100), {"monotone": "housing:up"}, "no order"),
        (loans(100), {"edges": "housing:1"}, "takes the option groups"),
        (loans(100), {"exclude": ["income", "years", "housing", "amount"]}, "no column is left"),
    ],
)
def test_an_unusable_table_gets_its_place_and_cause(columns, options, message):
    with pytest.raises(XlscoreError, match=message):
        reading_of(columns, **options)


def test_a_row_with_a_blank_outcome_is_counted_and_needs_no_cost():
    columns = changed("class", 4, None)
    columns["amount"][4] = None
    reading = reading_of(columns, cost="amount")
    assert (len(reading.table), len(reading.sample)) == (100, 99)
    assert "F6: the outcome is blank in 1 of the rows" in notes_of(reading)


def test_gain_is_the_cost_of_a_good_row_and_loss_of_a_bad_one():
    columns = loans(100)
    sample = reading_of(columns, gain="0.1*amount", loss="amount").sample
    expected = [
        a * (0.1 if c == "good" else 1) for a, c in zip(columns["amount"], columns["class"], strict=True)
    ]
    assert sample.cost.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"gain": 1, "loss": 5},
        {"cost_matrix": "bad>good=5"},
        {"cost_matrix": "bad>good=6; bad>bad=1; good>good=-1; good>bad=0"},
        {"gain": 3, "loss": 7, "correct_cost": 2},
    ],
)
def test_costs_of_correct_decisions_enter_only_as_the_difference(options):
    sample = reading_of(loans(100), **options).sample
    assert sample.cost.tolist() == np.where(sample.is_good, 1, 5).tolist()


def test_zero_and_negative_costs_are_kept_and_reported():
    reading = reading_of(loans(100) | {"cost": [0, -2, 3, 4] * 25}, cost="cost")
    assert reading.sample.cost[:2].tolist() == [0, -2]
    assert "25 of the costs are zero" in notes_of(reading)
    assert "25 of the costs are negative" in notes_of(reading)
    assert reading.left_out["cost"] == "a cost"


def test_a_column_that_repeats_the_gain_or_the_loss_is_no_predictor():
    columns = loans(100)
    result = [
        a * (0.001 if c == "good" else 0.01) for a, c in zip(columns["amount"], columns["class"], strict=True)
    ]
    reading = reading_of(before_class(result=result), gain="0.1*amount", loss="amount")
    assert [p.name for p in reading.sample.predictors] == ["income", "years", "housing", "amount"]
    assert '"result" is left out: it is the cost' in notes_of(reading)


def test_a_column_of_realised_profit_is_a_cost():
    columns = loans(100)
    profit = [
        a * (0.1 if c == "good" else -0.7) for a, c in zip(columns["amount"], columns["class"], strict=True)
    ]
    sample = reading_of(before_class(profit=profit), gain="profit", loss="-profit").sample
    assert "profit" not in [p.name for p in sample.predictors]
    assert sample.gain is None


@pytest.mark.parametrize("name", ["SK_ID_CURR", "loanid", "Kundennummer", "K"])
def test_unsorted_codes_in_the_first_column_are_an_identifier(name):
    columns = {
        name: np.random.default_rng(0).choice(np.arange(10**5, 10**6), 100, replace=False).tolist()
    } | loans(100)
    assert reading_of(columns).identifier == name


def test_an_option_that_would_do_nothing_is_refused_or_noted():
    group = {f"age_{k}": [int(row % 3 == k) for row in range(100)] for k in range(3)}
    with pytest.raises(XlscoreError, match='one bin of "age"'):
        reading_of(before_class(**group), monotone="age_1:up")
    assert '"onw", which no row' in notes_of(reading_of(loans(100), groups="housing:onw, rent"))


def test_identifiers_names_dates_and_constants_are_left_out_and_reported():
    rng = np.random.default_rng(0)
    extra = {
        "Account No": rng.choice(10**6, 100, replace=False).tolist(),
        "customer name": [f"Person {k % 90}" for k in range(100)],
        "opened": [dt.date(2020, 1, 1) + dt.timedelta(k % 40) for k in range(100)],
        "issue_date": [44_000 + k % 40 for k in range(100)],
        "branch": ["Main"] * 100,
    }
    reading = reading_of(before_class(**extra, **{"Number of loans": [1, 2, 3, 4] * 25}))
    assert [p.name for p in reading.sample.predictors] == [
        "income",
        "years",
        "housing",
        "amount",
        "Number of loans",
    ]
    assert all(f'"{name}" is left out' in notes_of(reading) for name in ["id", *extra])


def test_many_padded_numbers_are_numbers_and_a_few_are_codes():
    extra = {
        "months": [f"{k % 60:03}" for k in range(100)],
        "branch": ["007", "012"] * 50,
        "Paid to date": [20_000 + k % 9 for k in range(100)],
    }
    reading = reading_of(before_class(**extra))
    assert [p.kind for p in reading.sample.predictors[-3:]] == ["number", "category", "number"]
    assert "leading zeros" in notes_of(reading)


def test_words_among_numbers_leave_the_column_numeric_and_are_reported():
    reading = reading_of(changed("years", 2, "3+"))
    assert reading.sample.predictors[1].kind == "number"
    assert 'C4: "years" has words among its numbers in 1 of the rows: "3+"' in notes_of(reading)


def test_the_papers_layout_has_14_characteristics_of_44_attributes():
    predictors = read_job(open_book(WORKBOOKS / "binary_table.xlsx"), {}).reading.sample.predictors
    assert [p.kind for p in predictors] == ["group"] * 14
    assert sum(len(p.columns) for p in predictors) == 44


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_found_from_the_data_alone(seed):
    rng = np.random.default_rng(seed)
    sizes = [3, 2, 1, 5, 1, 4, 2]
    blocks = [np.eye(n)[rng.integers(n, size=150)] if n > 1 else rng.random((150, 1)) < 0.3 for n in sizes]
    columns = {f"X{k}": column.tolist() for k, column in enumerate(np.hstack(blocks).T, 1)}
    numbered = {"K": rng.choice(9000, 150, replace=False).tolist(), **columns, "rating": [1, 1, 0] * 50}
    assert [len(p.columns) for p in reading_of(numbered).sample.predictors] == sizes


def test_a_broken_row_does_not_undo_a_group_and_is_reported():
    group = {f"age_{k}": [int(row % 3 == k) for row in range(100)] for k in range(3)}
    group["age_1"][6] = 1
    reading = reading_of(before_class(**group))
    assert reading.sample.predictors[-1].name == "age"
    assert 'F8: "age" has no 1, or several, in 1 of the rows' in notes_of(reading)


@pytest.mark.parametrize("options", [{}, {"label": "Class"}])
def test_german_dummies_has_20_characteristics(options):
    reading = read_job(open_book(reference("workbooks/german_dummies.xlsx")), options).reading
    assert len(reading.sample.predictors) == 18
    options = options | {"include": list(reading.sample.protected)}
    reading = read_job(open_book(reference("workbooks/german_dummies.xlsx")), options).reading
    assert len(reading.sample.predictors) == 20
    assert sum(len(p.columns) for p in reading.sample.predictors) == 61
    assert reading.sample.outcome.classes == ("Bad", "Good")
