import numpy as np
import pytest

from tests.support.loans import loans, reading_of
from tests.support.reference import reference
from xlscore.evaluate.leakage import leakage_warnings
from xlscore.evaluate.warnings import sample_warnings

RNG = np.random.default_rng(0)
LOANS = loans(1000)
IS_BAD = np.array(LOANS["class"]) == "bad"


def warnings_of(extra, **options):
    return "\n".join(map(str, sample_warnings(reading_of(extra | LOANS, **options).sample)))


def leaking(path, **options):
    return [note.message.split('"')[1] for note in leakage_warnings(reading_of(path, **options).sample)]


def test_an_ordinary_table_draws_no_warning():
    assert warnings_of({}, gain="0.1*amount", loss="0.8*amount") == ""


@pytest.mark.parametrize(
    "values",
    [
        np.where(IS_BAD, "closed", "open"),
        RNG.normal(4 * IS_BAD),
        np.where(IS_BAD & (RNG.random(1000) < 0.65), RNG.random(1000), 0),
        np.array(LOANS["amount"]) * np.where(IS_BAD, RNG.uniform(0.5, 1, 1000), RNG.uniform(1, 1.3, 1000)),
    ],
    ids=["status", "number", "recoveries", "repaid"],
)
def test_a_predictor_that_gives_the_outcome_away_is_named(values):
    assert leaking({"later": values.tolist()} | LOANS) == ["later"]


def test_costs_in_a_few_loans_are_pointed_out():
    cost = np.ones(1000)
    cost[np.flatnonzero(IS_BAD)[3]] = 5000
    assert f"the largest in row {np.flatnonzero(IS_BAD)[3] + 2}" in warnings_of(
        {"cost": cost.tolist()}, cost="cost"
    )


def test_protected_attributes_are_known_by_name_or_by_value():
    extra = {
        "ApplicantAge": LOANS["years"],
        "status": ["male", "female"] * 500,
        "account age": LOANS["years"],
        "mortgage": LOANS["years"],
    }
    found = warnings_of(extra)
    assert '"ApplicantAge" (age), "status" (sex).' in found


def test_total_payment_leaks_in_lending_club():
    assert leaking(reference("data/lending_club.csv"), label="loan_status", cost="cost") == ["total_payment"]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("german", {"label": "class", "cost": "cost"}, []),
        ("german", {"label": "class"}, ["cost"]),
        ("hmeq", {"label": "BAD"}, []),
        ("taiwan", {}, []),
        ("gmsc", {"label": "SeriousDlqin2yrs", "cost": "cost"}, []),
    ],
)
def test_honest_predictors_of_real_tables_do_not_leak(name, options, expected):
    assert leaking(reference(f"data/{name}.csv"), **options) == expected
