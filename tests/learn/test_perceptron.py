from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from tests.support.examples import as_matrix, coded, cumulative, gaussian, hinge
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.perceptron import perceptron, perceptron_path
from xlscore.learn.svm import svm


def lp_optimum(inputs, is_good, cost, margin=1.0):
    """The least criterion and its extended weights, from HiGHS."""
    rows = np.where(is_good, 1, -1)[:, None] * np.column_stack([as_matrix(inputs), np.ones(len(cost))])
    count, size = rows.shape
    found = linprog(
        np.append(np.zeros(size), cost),
        -sparse.hstack([rows, sparse.eye(count)]),
        np.full(count, -margin),
        bounds=[(None, None)] * size + [(0, None)] * count,
    )
    return found.fun, found.x[:size]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["matrix", "codes", "basis", "heavy-tailed costs"])
def test_run_long_it_comes_within_one_percent_of_the_lp_optimum(kind, seed):
    inputs, is_good, cost = coded(600, seed=seed) if kind in ("codes", "basis") else gaussian(600, seed=seed)
    inputs = cumulative(inputs) if kind == "basis" else inputs
    cost = cost**2.5 if kind == "heavy-tailed costs" else cost
    plane = perceptron(inputs, is_good, cost, epochs=3000)
    assert hinge(plane.margins(inputs), is_good, cost) <= 1.01 * lp_optimum(inputs, is_good, cost)[0]


@pytest.mark.parametrize("margin", [0.1, 10])
def test_the_optimal_hyperplane_does_not_depend_on_the_margin(margin):
    inputs, is_good, cost = gaussian(400, 2)
    optimum = lp_optimum(inputs, is_good, cost)[1]
    assert lp_optimum(inputs, is_good, cost, margin)[1] / margin == pytest.approx(optimum)
    plane = perceptron(inputs, is_good, cost, epochs=3000, margin=margin)
    found = np.append(plane.weights, plane.offset)
    assert found / np.linalg.norm(found) == pytest.approx(optimum / np.linalg.norm(optimum), abs=0.02)
    assert plane.weights == pytest.approx(margin * perceptron(inputs, is_good, cost, epochs=3000).weights)


def test_on_separable_classes_it_stops_with_both_margins_in_the_gap():
    inputs, is_good, cost = coded(200, noise=0)
    assert hinge(perceptron(inputs, is_good, cost, epochs=10**12).margins(inputs), is_good, cost) == 0


def test_with_a_ridge_it_approaches_the_svm():
    inputs, is_good, cost = coded(600)
    plane = perceptron(cumulative(inputs), is_good, cost, epochs=3000, ridge=0.05)
    optimum = svm(cumulative(inputs), is_good, cost, c=1 / (0.05 * cost.sum()))
    assert plane.weights == pytest.approx(optimum.weights, abs=0.02)


def test_steps_in_a_basis_are_steps_on_its_vectors():
    codes, is_good, cost = coded(300, (4, 4, 4))
    codes = replace(codes, basis=tuple(np.random.default_rng(0).normal(size=(3, 4, 1))))
    matrix = as_matrix(codes)
    expected = perceptron(matrix, is_good, cost).margins(matrix)
    assert perceptron(codes, is_good, cost).margins(codes) == pytest.approx(expected)


def test_codes_learn_what_their_one_hot_matrix_does():
    codes, is_good, cost = coded(5000)
    expected = perceptron(as_matrix(codes), is_good, cost)
    assert np.array_equal(perceptron(codes, is_good, cost).weights, expected.weights)


def test_the_scale_of_costs_and_inputs_does_not_matter():
    inputs, is_good, cost = gaussian(300)
    expected = perceptron(inputs, is_good, cost).margins(inputs)
    assert perceptron(inputs * 1e6, is_good, cost * 1e-9).margins(inputs * 1e6) == pytest.approx(expected)


def test_a_path_holds_what_separate_runs_return():
    table, epochs = coded(300), [10, 1, 3, 10]
    for count, plane in zip(epochs, perceptron_path(*table, epochs=epochs), strict=True):
        assert np.array_equal(plane.weights, perceptron(*table, epochs=count).weights)


def test_it_goes_on_from_the_starting_weights():
    start = Hyperplane(np.array([1.0, -2.0]), 3.0)
    plane = perceptron(*gaussian(100, 2), start=start, step=1e-9, margin=5)
    assert [*plane.weights, plane.offset] == pytest.approx([1, -2, 3])


@pytest.mark.parametrize("setting", [{"epochs": 0}, {"margin": 0}, {"step": -1}, {"ridge": np.nan}])
def test_a_senseless_setting_is_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        perceptron(*gaussian(20), **setting)
