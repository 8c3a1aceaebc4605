"""Telling a table of loans from one of loans and months."""

import numpy as np

import xlscore


def test_counts_by_month_and_by_year_are_predictors():
    draw = np.random.default_rng(0)
    loans = {"Region": draw.integers(0, 40, 300), "Enquiries month": draw.integers(0, 5, 300)}
    loans |= {"Enquiries year": draw.integers(0, 9, 300), "Status": draw.choice(["good", "bad"], 300)}
    assert "Enquiries month" in str(xlscore.check({name: x.tolist() for name, x in loans.items()}))
