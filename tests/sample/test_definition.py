"""From a raw book to a sample: finding the outcome, statuses, filters and weights."""

import datetime as dt

import pytest

from tests.support.loans import loans, reading_of, table_of
from tests.support.reference import reference
from xlscore.errors import XlscoreError
from xlscore.options import resolve
from xlscore.sample.outcome import statuses
from xlscore.table.sources.opening import open_book
from xlscore.workflow.inputs.loading import read_job

STATUS = ["Repaid"] * 5 + ["Default", "Default", "Written off, sold", "Running", None]


def known(**columns):
    """With these columns in front, and no outcome of its own."""
    return columns | {name: values for name, values in loans(100).items() if name != "class"}


def book(**columns):
    opened = [dt.date(2020, 1, 1) + dt.timedelta(10 * k) for k in range(100)]
    return known(status=STATUS * 10, product=["car"] * 80 + ["staff"] * 20, opened=opened) | columns


def notes_of(reading):
    return "\n".join(map(str, reading.notes))


def names_of(reading):
    return [predictor.name for predictor in reading.sample.predictors]


@pytest.mark.parametrize(
    ("name", "values", "bad"),
    [
        ("BAD", [1, 1, 1, 0], "1"),
        ("default payment next month", [0, 0, 0, 1], "1"),
        ("Loan_Status", ["Y", "Y", "Y", "N"], "N"),
        ("loan_status", ["Charged Off", "Fully Paid"] * 2, "Charged Off"),
        ("Credit Risk", ["High", "Low"] * 2, "High"),
        ("is_good", [0, 0, 0, 1], "0"),
        ("TARGET", [0, 0, 0, 1], "1"),
        ("Ausfall", ["ja", "nein"] * 2, "ja"),
        ("Bewertung", ["gut", "schlecht"] * 2, "schlecht"),
    ],
)
def test_the_outcome_is_found_by_name_and_values_wherever_it_stands(name, values, bad):
    decoys = {
        "marital status": ["single", "married", "married", "married"] * 25,
        "previous_default": [0, 0, 1, 0, 0] * 20,
        "credit history": ["good", "good", "bad", "good", "good"] * 20,
    }
    reading = reading_of(known(**{name: values * 25}) | decoys)
    assert (reading.sample.outcome.column, reading.sample.outcome.bad) == (name, (bad,))
    assert f'the outcome is "{name}"' in notes_of(reading)


def test_several_candidates_are_listed():
    flags = {"default": [0, 0, 0, 1] * 25, "bad_flag": [0, 0, 0, 0, 1] * 20}
    with pytest.raises(XlscoreError, match=r'"default", "bad_flag"\. Name one'):
        reading_of(known(**flags))
    reading = reading_of(known() | flags)
    assert reading.sample.outcome.column == "bad_flag"
    assert 'look like the outcome: "default", "bad_flag"' in notes_of(reading)


@pytest.mark.parametrize(
    ("path", "column", "bad"),
    [
        ("workbooks/credit_risk_mac.xlsx", "Credit Risk", "High"),
        ("workbooks/german_charts_pivots.xlsx", "RESPONSE", "0"),
        ("workbooks/loan_dashboard.xlsx", "Loan_Status", "N"),
        ("data/hmeq.csv", "BAD", "1"),
    ],
)
@pytest.mark.slow
def test_real_tables_need_no_option(path, column, bad):
    outcome = read_job(open_book(reference(path)), {}).reading.sample.outcome
    assert (outcome.column, outcome.bad) == (column, (bad,))


def test_the_last_column_is_never_passed_over_in_silence():
    columns = known(default=["no", "no", "no", "yes"] * 25)
    reading = reading_of(columns | {"dpd90": [0, 0, 0, 0, 1] * 20})
    assert reading.sample.outcome.column == "dpd90"
    assert 'look like the outcome: "default", "dpd90"' in notes_of(reading)
    assert 'If that is "x9", set the option label' in notes_of(
        reading_of(columns | {"x9": [0, 0, 0, 0, 1] * 20})
    )


def test_every_row_is_accounted_for():
    options = {"bad": "default; Written off, sold", "ignore": "Running", "where": 'product <> "staff"'}
    reading = reading_of(book(w=[0] + [2] * 99), weight="w", **options)
    assert [count for _, count in reading.ledger] == [100, 20, 8, 8, 1, 63]
    assert (len(reading.table), reading.loans.is_rated.sum(), (~reading.sample.is_good).sum()) == (
        100,
        63,
        24,
    )
    assert names_of(reading) == ["income", "years", "housing", "amount"]


def test_each_status_is_listed_with_its_count_and_role():
    listed = statuses(table_of(book()), resolve({"bad": "Default", "ignore": "Running"}))
    assert [(status.value, status.rows, status.role) for status in listed] == [
        ("Repaid", 50, "good"), ("Default", 20, "bad"), ("Running", 10, "ignore"), ("Written off, sold", 10, "good"),
    ]  # fmt: skip


def test_statuses_that_are_taken_for_good_unasked_get_a_warning():
    warnings = [note.message for note in reading_of(book(), bad="Default").notes if note.level == "warning"]
    assert any('"Running" or "Written off, sold"' in message for message in warnings)


def test_a_condition_gives_the_outcome_and_its_columns_are_no_predictors():
    columns = book(dpd=[0, 30, 90, 120, None] * 20)
    reading = reading_of(columns, bad_if='dpd >= 90 or status = "Default"', include="dpd")
    assert reading.sample.labels[:8].tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
    assert list(reading.ledger)[1] == ("With no outcome", 20)
    assert not {"dpd", "status"} & set(names_of(reading))


def test_the_weight_the_incumbent_and_the_date_are_no_predictors():
    columns = loans(100) | {"w": [1, 2] * 50, "old": list(range(500, 700, 2)), "month": [1, 2, 3, 4] * 25}
    reading = reading_of(columns, weight="1/w", incumbent="old", date="month", include=["w", "old"])
    assert names_of(reading) == ["income", "years", "housing", "amount"]
    assert reading.sample.weight[:2].tolist() == [1, 0.5]


def test_weights_give_the_portfolios_bad_rate():
    columns = loans(100)
    columns["Weight"] = [10 if outcome == "good" else 1 for outcome in columns["class"]]
    bad = columns["class"].count("bad")
    sample = reading_of(columns, weight="weight").sample
    assert sample.mean(~sample.is_good) == pytest.approx(bad / (bad + 10 * (100 - bad)))
    sample = reading_of(columns, weight="years + 1", bad_rate="3%").sample
    assert sample.mean(~sample.is_good) == pytest.approx(0.03)
    assert "the option weight would use" in reading_of(columns).left_out["Weight"]


def test_the_weights_of_a_drawn_sample_apply_unasked():
    reading = reading_of(loans(100) | {"xlscore_weight": [3, 5] * 50}, weight="2")
    assert reading.sample.weight[:2].tolist() == [6, 10]
    assert "xlscore_weight" not in names_of(reading)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"bad": None}, 'perhaps bad "Default; Written off, sold" and ignore "Running"'),
        ({}, {"bad": "Default; Writen off"}, 'has "Writen off", but "status" holds'),
        ({}, {"ignore": "Default"}, '"Default" is in the options bad and ignore'),
        ({}, {"where": 'product = "cars"'}, 'B1: the option where has "cars"'),
        ({}, {"where": "amount < 0"}, "no row meets"),
        ({}, {"where": 'status <> "Default"'}, "no bad customer meets"),
        ({}, {"bad": None, "bad_if": "amount < 0"}, "makes no row bad"),
        ({"w": [1, 1, -2] + [1] * 97}, {"weight": "w"}, "I4: the weight is -2"),
        ({"w": [1, "tbc"] + [1] * 98}, {"weight": "w"}, 'I3: the weight is "tbc"'),
        ({"w": [None] + [1] * 99}, {"weight": "w"}, "I2: the weight is blank"),
        ({"w": [int(status != "Default") for status in STATUS] * 10}, {"weight": "w"}, "weight of 0"),
        ({}, {"weight": "wieght"}, 'no column "wieght"'),
        ({}, {"date": "income"}, "no dates, years or periods"),
        ({}, {"keep": "status"}, "which is the outcome"),
    ],
)
def test_a_faulty_definition_is_refused_with_the_cell_or_the_word(columns, options, message):
    with pytest.raises(XlscoreError, match=message):
        reading_of(book(**columns), **{"bad": "Default"} | options)
