"""Bounds, rankings and indices against SciPy, scikit-learn, optbinning and the papers."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog
from sklearn.metrics import roc_auc_score, roc_curve

import xlscore
from tests.support.loans import loans, reading_of
from xlscore.evaluate.bounds import binomial_bound, published_bound, rows_needed, vc_bound
from xlscore.evaluate.evidence import weight_of_evidence, weights_and_grades
from xlscore.evaluate.ranking import Ranking, bands_of, gini_gap
from xlscore.evaluate.stability import psi_parts


def scores(seed, rows=600):
    rng = np.random.default_rng(seed)
    is_good = rng.random(rows) < 0.7
    return np.round(4 * rng.normal(is_good * 1.0)), is_good


def test_the_bounds_have_their_check_values():
    assert published_bound(200, 15) == pytest.approx(0.6794, abs=5e-5)
    assert vc_bound(200, 31) == pytest.approx(2.279, abs=5e-4)
    assert vc_bound(10_000, 31, 0.2) == pytest.approx(0.392, abs=5e-4)


def test_a_dimension_beyond_the_rows_never_promises_anything():
    assert all(vc_bound(10, dimension) > 1 for dimension in (19, 20, 100, 10_000))


def test_the_rows_needed_are_just_enough():
    rows = rows_needed(31, 0.2, 0.9)
    assert vc_bound(rows, 31, 0.2) <= 0.3 < vc_bound(rows - 1, 31, 0.2)


def test_two_characteristics_of_three_bins_shatter_five_customers():
    """Lemma 2.1 would allow three; bins − characteristics + 1 is five."""
    customers = np.array(
        [np.r_[np.eye(3)[a], np.eye(3)[b], 1] for a, b in [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2)]]
    )
    for labels in np.ndindex(*[2] * 5):
        signed = customers * (2 * np.array(labels)[:, None] - 1)
        assert linprog(np.zeros(7), -signed, -np.ones(5), bounds=(None, None)).status == 0


@pytest.mark.parametrize(("errors", "rows"), [(0, 200), (41, 200), (3000, 100_000), (9, 10)])
def test_the_binomial_bound_is_clopper_and_pearsons(errors, rows):
    assert binomial_bound(errors, rows, 0.9) == pytest.approx(stats.beta.ppf(0.9, errors + 1, rows - errors))


@pytest.mark.parametrize("seed", range(3))
def test_gini_ks_and_roc_agree_with_scikit_learn_and_scipy(seed):
    score, is_good = scores(seed)
    ranking = Ranking.of(score, is_good)
    assert ranking.gini(0.9).value == pytest.approx(2 * roc_auc_score(is_good, score) - 1)
    assert ranking.ks(0.9).value == pytest.approx(stats.ks_2samp(score[is_good], score[~is_good]).statistic)
    np.testing.assert_allclose(ranking.roc(), roc_curve(~is_good, -score, drop_intermediate=False)[:2])


def test_the_intervals_cover_the_truth_about_as_often_as_they_say():
    truth = Ranking.of(*scores(999, 400_000))
    for name in ("gini", "ks"):
        true = getattr(truth, name)(0.9).value
        estimates = [getattr(Ranking.of(*scores(seed)), name)(0.9) for seed in range(400)]
        assert 0.85 < np.mean([estimate.low < true < estimate.high for estimate in estimates]) < 0.96


def test_the_gains_table_counts_every_row_once_and_keeps_ties_together():
    score = scores(0)[0]
    bands = bands_of(reading_of(loans(600)).sample, score)
    assert (sum(bands) == 1).all()
    assert all(score[low].max() < score[high].min() for low, high in pairwise(bands))


def test_weights_rank_as_scikit_learn_has_it_and_make_no_interval_narrower():
    score, is_good = scores(0)
    weight = np.random.default_rng(1).integers(1, 9, 600).astype(float)
    plain, weighted, tenfold = (Ranking.of(score, is_good, w).gini(0.9) for w in (None, weight, 10 * weight))
    assert weighted.value == pytest.approx(2 * roc_auc_score(is_good, score, sample_weight=weight) - 1)
    assert tenfold.standard_error == pytest.approx(weighted.standard_error)
    assert weighted.standard_error > plain.standard_error


@pytest.mark.slow
def test_the_interval_on_a_difference_of_ginis_is_as_wide_as_the_bootstrap_finds():
    rows, rng = reading_of(loans(600)).sample, np.random.default_rng(0)
    first = rng.normal(1.0 * rows.is_good)
    second = np.round(first + rng.normal(size=600))

    def gap(k):
        return 2 * (roc_auc_score(rows.is_good[k], first[k]) - roc_auc_score(rows.is_good[k], second[k]))

    found = gini_gap(rows, first, second, 0.9)
    assert found.value == pytest.approx(gap(np.arange(600)))
    assert found.standard_error == pytest.approx(
        np.std([gap(rng.integers(600, size=600)) for _ in range(200)]), rel=0.15
    )


@pytest.mark.slow
def test_woe_iv_and_psi_agree_with_optbinning_on_the_same_bins():
    optbinning = pytest.importorskip("optbinning", reason="optbinning is not installed")
    from optbinning.binning.metrics import jeffrey

    columns, later = loans(3000), loans(1500, seed=5)
    later["income"] = [value and 1.2 * value for value in later["income"]]
    card = xlscore.fit(columns, edges={"income": [2000, 3000, 4500]})
    income = next(section for section in card.sections if section.name == "income")
    binning = optbinning.OptimalBinning(
        user_splits=[2000, 3000, 4500], user_splits_fixed=[True] * 3, monotonic_trend=None
    )
    x, new_x = (np.array(table["income"], dtype=float) for table in (columns, later))
    table = binning.fit(x, np.array(columns["class"]) == "bad").binning_table.build().iloc[[0, 1, 2, 3, 5]]

    woe, information = weight_of_evidence(income.good, income.bad)
    assert woe[:5].tolist() == pytest.approx(table["WoE"].tolist())
    assert information.sum() == pytest.approx(binning.binning_table.iv)
    shares = [
        np.unique(binning.transform(v, metric="bins"), return_counts=True)[1] / len(v) for v in (x, new_x)
    ]
    psi = xlscore.monitor(card, later).to_json()["characteristic_psi"]["income"]
    assert psi == pytest.approx(jeffrey(*shares, return_sum=True))


def test_pure_and_empty_bins_stay_finite():
    woe, information = weight_of_evidence([50, 0, 10, 0], [0, 5, 10, 0])
    assert woe[0] > 0 > woe[1]
    assert woe[3] == information[3] == 0
    assert np.isfinite([*information, *psi_parts([9, 0, 0], [0, 4, 0])]).all()
    assert psi_parts([5, 5, 0], [50, 50, 0]).sum() == 0


def test_weights_times_grades_decide_as_the_points_do():
    columns = loans()
    card = xlscore.fit(columns, gain=1, loss=3)
    weights, grades = weights_and_grades(card)
    total = sum(w * g[bins] for w, g, bins in zip(weights, grades, card.bins(columns).T, strict=True))
    assert (total > card.cutoff - sum(min(s.points) for s in card.sections)).tolist() == card.predict(
        columns
    ).tolist()
    assert len({round(g.max(), 9) for w, g in zip(weights, grades, strict=True) if w}) == 1
