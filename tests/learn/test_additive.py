import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.examples import as_matrix, coded
from xlscore.learn.additive import fit_log_mean, fit_log_odds
from xlscore.training.tuning import AMOUNTS, ODDS


def unrelated(codes):
    return [np.eye(size)[None] for size in np.diff(codes.starts)]


@pytest.mark.parametrize("sizes", [(3, 4, 5), (10,) * 70], ids=["narrow", "in panels"])
def test_the_log_odds_are_ridge_logistic_regression_at_the_strengths_found(sizes):
    codes, is_good, weight = coded(3000, sizes)
    weight = weight * weight.sum() / (weight @ weight)
    fit = fit_log_odds(codes, unrelated(codes), is_good, weight, ODDS)
    inputs = as_matrix(codes) * np.repeat(np.sqrt(ODDS.caution * fit.strengths[:, 0]), sizes)
    oracle = LogisticRegression(C=1, tol=1e-8, max_iter=1000).fit(inputs, is_good, sample_weight=weight)
    assert fit.plane.margins(codes) == pytest.approx(oracle.decision_function(inputs), abs=0.02)


def test_the_strength_found_is_the_variance_that_the_weights_were_drawn_with():
    rng = np.random.default_rng(0)
    codes = coded(20_000, (10,) * 20)[0]
    for variance in (0.01, 0.2):
        is_good = rng.normal(0, variance**0.5, 200)[codes.bins].sum(axis=1) + rng.logistic(size=20_000) > 0
        strengths = fit_log_odds(codes, unrelated(codes), is_good, np.ones(20_000), ODDS).strengths
        assert strengths.mean() == pytest.approx(variance, rel=0.3)


def test_a_mean_is_found_among_zeros_and_idle_characteristics_get_next_to_nothing():
    rng = np.random.default_rng(0)
    codes = coded(6000, (3, 6, 6))[0]
    mean = np.array([100.0, 300, 2000])[codes.bins[:, 0]]
    plane = fit_log_mean(codes, unrelated(codes), mean * rng.poisson(1, 6000), np.ones(6000), AMOUNTS).plane
    assert np.exp(plane.margins(codes)) == pytest.approx(mean, rel=0.15)
    assert np.abs(plane.weights[3:]).max() < 0.08
