from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cards import rows_of
from tests.support.loans import reading_of
from tests.support.reference import reference
from xlscore.options import CARD_METHODS, Options
from xlscore.sample.rows import fold_numbers
from xlscore.training.card import train_card
from xlscore.training.scale.odds import odds_curve


@given(st.lists(st.tuples(st.integers(0, 300), st.booleans()), min_size=1, max_size=60))
def test_the_curve_has_at_most_five_knots_and_never_falls(rows):
    scores, is_good = map(np.array, zip(*rows, strict=True))
    curve = odds_curve(scores.astype(float), rows_of(is_good), 3)
    assert 2 <= len(curve.scores) <= 5
    assert (np.diff(curve.scores) > 0).all()
    assert (np.diff(curve.log_odds) >= 0).all()


def test_the_curve_follows_odds_that_bend():
    rng = np.random.default_rng(0)
    scores = rng.integers(0, 200, 50_000).astype(float)
    log_odds = 5 * (scores / 200) ** 2 - 2
    curve = odds_curve(scores, rows_of(log_odds + rng.logistic(size=50_000) > 0), 10)
    assert np.abs(curve.at(scores) - log_odds).mean() < 0.06


@cache
def public_sample(name, label, amount):
    costs = {"gain": f"0.15*{amount}", "loss": f"0.75*{amount}"}
    return reading_of(reference(f"data/{name}.csv"), label=label, bad="1", **costs).sample


@pytest.mark.slow
@pytest.mark.parametrize("method", CARD_METHODS)
@pytest.mark.parametrize(
    "data", [("hmeq", "BAD", "LOAN"), ("taiwan", "default payment next month", "LIMIT_BAL")]
)
def test_held_out_default_probabilities_match_the_bad_rates(method, data):
    sample = public_sample(*data)
    folds, found = fold_numbers(len(sample), 3, 0), np.zeros(len(sample))
    for fold in range(3):
        card = train_card(sample.take(folds != fold), Options(method=method)).model
        found[folds == fold] = card.pd(sample.table.take(folds == fold))
    gaps = [np.mean(found[tenth] - ~sample.is_good[tenth]) for tenth in np.array_split(np.argsort(found), 10)]
    assert abs(np.mean(gaps)) < 0.005
    assert np.abs(gaps).mean() < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("method", CARD_METHODS)
def test_the_mean_pd_of_an_oversampled_extract_is_the_portfolios_bad_rate(method):
    frame = pd.read_csv(reference("data/sas_auto_weighted.csv.gz")).drop(
        columns=["gain", "loss"], errors="ignore"
    )
    sample = reading_of(frame, weight="weight").sample
    assert sample.mean(train_card(sample, Options(method=method)).model.pd(sample.table)) == pytest.approx(
        0.051, abs=0.005
    )
