import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog
from sklearn.svm import SVC

from tests.support.examples import as_matrix, coded, cumulative, gaussian, hinge
from xlscore.errors import InseparableError
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.svm import svm


def libsvm(matrix, is_good, cost, c):
    fitted = SVC(kernel="linear", C=c, tol=1e-7, max_iter=100_000).fit(matrix, is_good, cost)
    return Hyperplane(fitted.coef_[0], fitted.intercept_[0])


def objective(plane, matrix, is_good, cost, c):
    return plane.weights @ plane.weights / 2 + c * hinge(plane.margins(matrix), is_good, cost)


def assert_as_good_as_libsvm(inputs, is_good, cost, c):
    table = as_matrix(inputs), is_good, cost, c
    assert objective(svm(inputs, is_good, cost, c=c), *table) <= objective(libsvm(*table), *table) * (
        1 + 1e-7
    )


def sparse_table():
    inputs, is_good, cost = gaussian(900, 30)
    return np.where(np.abs(inputs) > 1.5, inputs, 0), is_good, cost


TABLES = {
    "small": gaussian(60),
    "with rows far from the margin": gaussian(1500),
    "more columns than rows": gaussian(30, 400),
    "codes": coded(1200),
    "mostly duplicates": coded(1500, (2, 3, 4)),
    "separable": coded(800, noise=0),
    "sparse": sparse_table(),
}


@pytest.mark.filterwarnings("ignore:Solver terminated early")
@pytest.mark.parametrize("c", [1e-8, 0.01, 1, 100])
@pytest.mark.parametrize("name", TABLES)
def test_its_objective_is_no_worse_than_libsvms(name, c):
    assert_as_good_as_libsvm(*TABLES[name], c)


@pytest.mark.filterwarnings("ignore:Solver terminated early")
@given(st.data(), st.integers(2, 12), st.integers(1, 4), st.sampled_from([1e-3, 1, 1e3]))
def test_any_tiny_table_is_solved_as_well_as_by_libsvm(data, rows, columns, c):
    inputs = data.draw(arrays(float, (rows, columns), elements=st.integers(-2, 2)))
    is_good = np.append([True, False], data.draw(arrays(bool, rows - 2)))
    cost = data.draw(arrays(float, rows, elements=st.sampled_from([0.01, 1, 50])))
    assert_as_good_as_libsvm(inputs, is_good, cost, c)


def test_the_norm_is_taken_in_the_basis():
    codes, is_good, cost = coded(900)
    codes = cumulative(codes)
    matrix = as_matrix(codes)
    expected = libsvm(matrix, is_good, cost, 0.02).margins(matrix)
    assert svm(codes, is_good, cost, c=0.02).margins(codes) == pytest.approx(expected, abs=1e-3)


def test_with_no_row_on_the_margin_the_offset_is_libsvms():
    inputs = gaussian(600)[0]
    is_good, cost = inputs[:, 0] > np.median(inputs[:, 0]), np.ones(600)
    expected = libsvm(inputs, is_good, cost, 1e-4).offset
    assert svm(inputs, is_good, cost, c=1e-4).offset == pytest.approx(expected, abs=1e-5)


def test_unscaled_columns_and_a_huge_c_reach_the_unpenalised_optimum():
    inputs, is_good, cost = gaussian(2000)
    least = hinge(svm(inputs, is_good, cost, c=1e4).margins(inputs), is_good, cost)
    unscaled = (inputs + 1000) * [1e-3, 1, 1e3, 1e6, 1e9]
    plane = svm(unscaled, is_good, cost, c=1e14)
    assert hinge(plane.margins(unscaled), is_good, cost) == pytest.approx(least, rel=1e-7)


def test_where_accepting_everyone_is_optimal_the_weights_are_exactly_zero():
    codes, is_good, _ = coded(5000, noise=5, bad_share=0.15)
    plane = svm(codes, is_good, np.ones(5000))
    assert not plane.weights.any()
    assert plane.offset == 1


@pytest.mark.parametrize("rows", [200, 600])
def test_the_hard_margin_is_the_widest(rows):
    codes, is_good, cost = coded(rows, noise=0, bad_share=0.2)
    plane = svm(codes, is_good, cost, c=math.inf)
    assert (np.where(is_good, 1, -1) * plane.margins(codes)).min() == pytest.approx(1)
    assert plane.weights == pytest.approx(libsvm(as_matrix(codes), is_good, None, 1e9).weights, abs=5e-3)


@pytest.mark.parametrize("c", [1e12, 1e308])
def test_a_huge_c_on_separable_classes_is_the_hard_margin(c):
    table = coded(200, noise=0)
    assert svm(*table, c=c).weights == pytest.approx(svm(*table, c=math.inf).weights, abs=1e-3)


def test_a_very_narrow_gap_is_still_a_gap():
    plane = svm(np.array([[-1], [0], [1e-5], [1]]), np.arange(4) > 1, np.ones(4), c=math.inf)
    assert [*plane.weights, plane.offset] == pytest.approx([2e5, -1], rel=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_a_hard_margin_is_refused_exactly_where_highs_finds_none(seed):
    codes, is_good, cost = coded(700 if seed % 2 else 100, noise=0.03 if seed % 2 else 1, seed=seed)
    rows = np.where(is_good, 1, -1)[:, None] * as_matrix(codes)
    if linprog(np.zeros(44), -rows, -np.ones(len(rows)), bounds=(None, None)).success:
        assert np.array_equal(svm(codes, is_good, cost, c=math.inf).margins(codes) > 0, is_good)
    else:
        with pytest.raises(InseparableError, match="not linearly separable"):
            svm(codes, is_good, cost, c=math.inf)


@pytest.mark.parametrize(("rows", "columns"), [(5000, 5), (4, 8), (20, 400)])
def test_one_contradicting_row_rules_out_a_hard_margin(rows, columns):
    inputs, is_good, _ = gaussian(rows, columns, noise=0)
    with pytest.raises(InseparableError):
        svm(np.vstack([inputs, inputs[0]]), np.append(is_good, ~is_good[0]), np.ones(rows + 1), c=math.inf)


def test_a_large_table_takes_less_memory_than_its_one_hot_matrix():
    table = coded(100_000, (10,) * 10)
    svm(*coded(2000))
    tracemalloc.start()
    svm(*table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000 * 100 * 8
