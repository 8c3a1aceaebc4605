import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from tests.support.cards import card_of, messages, rows_of, trained
from tests.support.loans import loans, reading_of
from xlscore.options import CARD_METHODS
from xlscore.training.scale.points import Weights, small_points


@given(st.integers(0, 10**6), st.integers(5, 4000), st.integers(1, 25), st.booleans())
def test_rounding_changes_under_half_a_percent_of_decisions_or_none(seed, rows, characteristics, is_exact):
    rng = np.random.default_rng(seed)
    weights, bins = rng.normal(size=(characteristics, 6)), rng.integers(0, 5, (characteristics, rows))
    accepted = np.take_along_axis(weights, bins, 1).sum(axis=0) + 0.3 > 0
    deal = rng.normal(size=weights.shape)
    parts = list(np.stack([weights - deal, deal], axis=1))
    points = small_points(Weights(parts, 0.3, list(bins), is_exact), rows_of(accepted))
    scores = np.take_along_axis(np.sum(points.by_bin, axis=1), bins, 1).sum(axis=0)
    assert np.mean((scores > points.cutoff) != accepted) < (1e-9 if is_exact else 0.005)


@pytest.mark.slow
@pytest.mark.parametrize("method", CARD_METHODS)
@pytest.mark.parametrize(
    ("options", "promise"),
    [({}, (600, 50, 20)), ({"base_score": 0, "base_odds": 3, "pdo": 40}, (0, 3, 40))],
)
def test_a_scaled_card_keeps_its_promise_on_new_loans(method, options, promise):
    base_score, base_odds, pdo = promise
    card = card_of(loans(4000), method=method, **options)
    new = reading_of(loans(12_000, seed=1)).sample
    doublings = (card.score(new.table)[:, None] - base_score) / pdo
    found = LogisticRegression(C=1e6).fit(doublings, new.is_good)
    assert np.exp(found.coef_[0, 0]) == pytest.approx(2, rel=0.08)
    assert found.intercept_[0] == pytest.approx(np.log(base_odds), abs=0.3)
    odds = np.exp(card.curve.at(np.array([base_score, base_score + 3 * pdo])))
    assert odds == pytest.approx([base_odds, 8 * base_odds])


def test_a_scale_too_coarse_for_the_decisions_draws_a_warning():
    assert "Raise the option pdo" in messages(trained(loans(), pdo=1, shape="free")[1])
