import numpy as np
import pytest

from xlscore.errors import XlscoreError
from xlscore.learn.resample import resample


@pytest.mark.parametrize(("factor", "draws"), [(1, 100), (1.1, 110), (0.255, 26), (1e-12, 1)])
def test_the_number_of_draws_is_rows_times_the_factor_rounded_up(factor, draws):
    assert len(resample(np.ones(100), factor, seed=0)) == draws


def test_rows_are_drawn_in_proportion_to_the_size_of_their_cost():
    counts = np.bincount(resample(np.array([1.0, -2.0, 7.0, 0.0]), 10_000, seed=0), minlength=4)
    assert counts == pytest.approx([4_000, 8_000, 28_000, 0], rel=0.05)


def test_the_error_rate_on_the_draws_times_the_mean_cost_estimates_the_cost():
    random = np.random.default_rng(0)
    cost = random.lognormal(size=500)
    is_wrong = random.random(500) < 1 / (1 + cost)
    estimate = is_wrong[resample(cost, 400, seed=0)].mean() * cost.mean()
    assert estimate == pytest.approx((cost * is_wrong).mean(), rel=0.02)


def test_the_seed_decides_the_draws():
    first, again, other = (resample(np.arange(50.0), 1, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("cost", "message"),
    [(np.zeros(5), "cost is zero"), (np.ones(200_000), "Lower the option resample")],
)
def test_an_impossible_resample_is_refused(cost, message):
    with pytest.raises(XlscoreError, match=message):
        resample(cost, 100, seed=0)
