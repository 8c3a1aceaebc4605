import numpy as np

from tests.support.loans import loans, reading_of
from xlscore.evaluate.warnings import sample_warnings

LOANS = loans(1000)
IS_BAD = np.array(LOANS["class"]) == "bad"


def warnings_of(extra, **options):
    return "\n".join(map(str, sample_warnings(reading_of(extra | LOANS, **options).sample)))


def test_an_ordinary_table_draws_no_warning():
    assert warnings_of({}, gain="0.1*amount", loss="0.8*amount") == ""


def test_costs_in_a_few_loans_are_pointed_out():
    cost = np.ones(1000)
    cost[np.flatnonzero(IS_BAD)[3]] = 5000
    assert f"the largest in row {np.flatnonzero(IS_BAD)[3] + 2}" in warnings_of(
        {"cost": cost.tolist()}, cost="cost"
    )
