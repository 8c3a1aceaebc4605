import numpy as np
import pandas as pd
import pytest

import xlscore
from xlscore.options import resolve
from xlscore.sample.reading import read_sample
from xlscore.table.book import choose_table
from xlscore.table.sources.opening import open_book

YEARS = np.random.default_rng(0).integers(18, 90, 600)


def sample_with(columns, **options):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(columns).assign(income=rng.normal(size=600), bad=rng.integers(0, 2, 600))
    table = choose_table(open_book(frame), None, None, lambda table: None)
    return read_sample(table, resolve(options)).sample


def age_classes(sample):
    """The rows that may be 62 or over, and those that may be younger, by what was found of the first predictor."""
    predictor, table = sample.predictors[0], sample.table
    seniors = predictor.seniors
    if predictor.kind == "group":
        levels, codes = [*predictor.columns, ""], predictor.members(table)
    elif seniors.edge is None:
        categories = table.column(predictor.name).categories
        levels, codes = categories.keys, categories.codes
    else:
        is_above = table.column(predictor.name).numbers >= seniors.edge
        return is_above == seniors.are_above, is_above != seniors.are_above
    is_senior = np.array([level in seniors.levels for level in levels])
    is_mixed = np.array([level in seniors.mixed for level in levels])
    return is_senior[codes], (is_mixed | ~is_senior)[codes]


def banded(edges, labels=None, **more):
    return pd.cut(YEARS, edges, labels=labels, right=False, **more).astype(str)


BANDS = banded([18, 30, 45, 62, 99], ["under 30", "30-44", "45-61", "62+"])


@pytest.mark.parametrize(
    "columns",
    [
        {"Age": YEARS},
        {"custage": YEARS},
        {"Âge du client": YEARS},
        {"Alter": YEARS},
        {"driver_age": YEARS},
        {"age_at_application": YEARS + 0.5},
        {"年龄": YEARS},
        {"DAYS_BIRTH": -(YEARS * 365.25 + 30).round()},
        {"age_days": (YEARS * 365.25 + 30).round()},
        {"AgeInMonths": YEARS * 12 + 3},
        {"age_band": BANDS},
        {"Edad": banded([18, 30, 45, 62, 99])},
        {"age group": banded([18, 40, 62, 99], ["young", "middle", "senior"])},
        {"age_group": np.digitize(YEARS, [30, 45, 62])},
        {"SeniorCitizen": (YEARS >= 62) * 1},
        pd.get_dummies(BANDS, prefix="age", dtype=int),
        pd.get_dummies(BANDS, prefix="age", dtype=int).drop(columns="age_62+"),
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_those_of_62_or_over_are_known_in_any_form_of_age(columns):
    sample = sample_with(columns)
    is_senior, is_younger = age_classes(sample)
    assert is_senior.tolist() == (YEARS >= 62).tolist()
    assert is_younger.tolist() == (YEARS < 62).tolist()


def test_a_band_that_straddles_62_holds_both():
    sample = sample_with({"age": banded([18, 60, 70, 99], ["18 to 59", "60 to 69", "70 and over"])})
    is_senior, is_younger = age_classes(sample)
    assert is_senior.tolist() == (YEARS >= 60).tolist()
    assert is_younger.tolist() == (YEARS < 70).tolist()


@pytest.mark.parametrize(
    "options", [{}, {"shape": "free"}, {"categorical": "yob"}, {"monotone": {"yob": "peak"}}], ids=str
)
def test_an_earlier_birth_never_gets_fewer_points_so_the_rule_holds_in_any_year(options):
    rng = np.random.default_rng(0)
    born, income = rng.choice(np.arange(1950, 2011, 5), 4000), rng.normal(size=4000)
    is_bad = (
        rng.random(4000)
        < np.select([born >= 2005, born >= 1995, born >= 1985], [0.5, 0.05, 0.3], 0.15) + 0.04 * income
    )
    card = xlscore.fit({"yob": born, "income": income, "bad": is_bad * 1}, **options)
    scores = card.risk_score({"yob": np.unique(born), "income": np.zeros(13)})
    assert (np.diff(scores) <= 0).all() and scores[0] > scores[-1]


def test_bands_of_birth_years_are_left_out():
    sample = sample_with({"birth_year": banded([18, 40, 60, 99], ["1986-2007", "1966-1985", "before 1966"])})
    assert [predictor.name for predictor in sample.predictors] == ["income"]


@pytest.mark.parametrize(
    "name", ["account_age", "OWN_CAR_AGE", "age_oldest_tr", "CLAGE", "usage", "Age of building", "mileage"]
)
def test_the_age_of_a_thing_is_not_the_applicants(name):
    assert not sample_with({name: YEARS}).predictors[0].is_age


def test_include_lifts_the_rule_for_age():
    assert not sample_with({"Age": YEARS}, include=["age"]).predictors[0].is_age
