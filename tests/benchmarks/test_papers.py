"""The papers' findings, from shorter runs of the experiments that docs/benchmarks.md reports."""

import math

import numpy as np
import pytest

from benchmarks.datasets import DATA_SETS
from benchmarks.papers import artificial, credit, pocket_svm
from benchmarks.papers.artificial import angle, height
from tests.support.reference import reference

BAYES_ANGLE = math.degrees(math.atan(-1 / 2))


def loans(name):
    reference(f"data/{name}.csv")
    return DATA_SETS[name].sample()


@pytest.mark.parametrize("seed", range(3))
def test_the_separable_case_ends_with_no_error_and_both_margins_in_the_gap(seed):
    found = artificial.separable(seed)
    assert found.errors == found.inside_margins == 0
    assert (
        -0.5 < height(found.line, -artificial.WIDE_MARGIN) < height(found.line, artificial.WIDE_MARGIN) < 0.5
    )


@pytest.mark.parametrize("seed", range(3))
def test_example_costs_rotate_the_line_and_class_costs_only_shift_it(seed):
    found = artificial.overlapping(seed)
    lines = found.no_costs, found.class_costs, found.example_costs
    assert [angle(line) for line in lines] == pytest.approx([0, 0, BAYES_ANGLE], abs=4)
    assert [height(line) for line in lines] == pytest.approx(
        [0, math.log(artificial.CLASS_COST) / 2, 0], abs=0.1
    )


def test_the_optimal_line_does_not_depend_on_the_margin_and_the_perceptron_finds_it():
    optima, learned = artificial.lines_by_margin(0)
    for optimum, line in zip(optima, learned, strict=True):
        assert (angle(optimum), height(optimum)) == pytest.approx(
            (angle(optima[0]), height(optima[0])), abs=1e-6
        )
        assert angle(line) == pytest.approx(angle(optimum), abs=1)


@pytest.mark.parametrize("seed", range(2))
def test_dipol_solves_four_clusters_and_costs_shrink_the_left_region_and_enlarge_the_right(seed):
    found = artificial.four_clusters(seed)
    assert found.no_costs.counts == (2, 2)
    assert found.error < artificial.least_error() + 0.01
    assert found.line_error > 0.25
    assert found.growth(-1) < -0.05
    assert found.growth(1) > 0.02


@pytest.mark.slow
def test_on_german_credit_dipol_costs_no_more_than_published_and_less_than_with_the_matrix():
    sample = loans("german_numeric")
    assert credit.attributes(sample) == 24
    assert credit.class_means(sample) == pytest.approx([29.51, 6.27], abs=0.01)
    example, matrix = (credit.german_dipol(sample, 2, with_matrix=m).costs.mean() for m in (False, True))
    assert example <= 3.67
    assert example < matrix


@pytest.mark.slow
def test_resampling_approaches_weighting_as_the_draws_grow():
    found = credit.resampling(loans("german_numeric"), 2)
    assert (np.diff(found.disagreement) < 0).all()
    assert found.costs[-1] == pytest.approx(found.weighted, rel=0.02)
    assert found.costs[0] > 1.05 * found.weighted


@pytest.mark.slow
def test_every_method_trains_with_negative_costs_and_costs_less_than_both_baselines():
    sample = loans("lending_club")
    sample = sample.take(np.random.default_rng(0).permutation(len(sample))[:12_000])
    assert (sample.cost < 0).any()
    costs = credit.every_method(sample)
    baseline = min(costs.pop("accept all"), costs.pop("reject all"))
    assert list(costs) == ["pocket", "perceptron", "svm", "bayes", "dipol"]
    assert max(costs.values()) < baseline


def test_a_split_has_the_papers_shape_and_no_row_on_both_sides():
    sample = pocket_svm.german_credit()
    learn, test = pocket_svm.split(sample, 0)
    assert [np.bincount(sample.labels[rows]).tolist() for rows in (learn, test)] == [[40, 160]] * 2
    assert not set(learn) & set(test)


@pytest.mark.slow
def test_on_the_synthetic_table_pocket_and_hard_margin_learn_perfectly_and_test_alike():
    found = pocket_svm.repeated(pocket_svm.synthetic_table(), 8)
    assert not found.training[:, [0, -1]].any()
    assert found.pocket.mean() == pytest.approx(found.svm(math.inf).mean(), abs=0.02)
    assert found.pocket.mean() < pocket_svm.ACCEPT_ALL / 2


@pytest.mark.slow
def test_on_200_rows_of_german_credit_a_small_c_tests_better_than_a_large_one_or_the_pocket():
    found = pocket_svm.repeated(pocket_svm.german_credit(), 8)
    assert found.svm(0.1).mean() < min(found.pocket.mean(), found.svm(30).mean()) - 0.02
    assert found.pocket.mean() > pocket_svm.ACCEPT_ALL
