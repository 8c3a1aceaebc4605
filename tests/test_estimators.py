import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.support.examples import as_matrix, coded, gaussian
from xlscore.estimators import CostPerceptron, CostResampler, Dipol, LinearSVM, PocketClassifier

each_linear = pytest.mark.parametrize("kind", [PocketClassifier, CostPerceptron, LinearSVM])

WHY_A_WEIGHT_IS_NO_REPEAT = {
    PocketClassifier: "repeating a row changes the random draws",
    CostPerceptron: "repeating a row changes the order and size of the steps",
    Dipol: "clusters count rows, not costs, and the perceptrons' steps differ",
    CostResampler: "repeating a row changes the number of draws",
}


def exceptions(estimator):
    reason = WHY_A_WEIGHT_IS_NO_REPEAT.get(type(estimator))
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse") if reason}


@parametrize_with_checks(
    [
        PocketClassifier(),
        CostPerceptron(),
        LinearSVM(),
        Dipol(clusters=2),
        CostResampler(LogisticRegression()),
        CostResampler(DecisionTreeClassifier()),
    ],
    expected_failed_checks=exceptions,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_linear_svm_has_the_coefficients_of_svc():
    inputs, is_good, cost = gaussian(500)
    labels = np.where(is_good, "repaid", "defaulted")
    ours = LinearSVM(C=0.5).fit(inputs, labels, sample_weight=cost)
    theirs = SVC(kernel="linear", C=0.5, tol=1e-8).fit(inputs, labels, sample_weight=cost)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-4)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-4)
    assert np.array_equal(ours.predict(inputs), theirs.predict(inputs))


def test_a_hard_margin_on_overlapping_classes_says_what_to_do_with_c():
    with pytest.raises(ValueError, match=r"not linearly separable.*Give C a finite number"):
        LinearSVM(C=math.inf).fit(*gaussian(200))


@pytest.mark.parametrize("kind", [PocketClassifier, CostPerceptron, Dipol])
def test_the_units_of_a_column_do_not_matter(kind):
    inputs, is_good, cost = gaussian(300)
    unscaled = (inputs + 50) * [1e-4, 1, 10, 1e4, 1e8]
    expected = kind().fit(inputs, is_good, cost).predict(inputs)
    assert np.array_equal(kind().fit(unscaled, is_good, cost).predict(unscaled), expected)


@each_linear
@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_matrix_gives_what_the_dense_one_does(kind, layout):
    codes, is_good, cost = coded(300)
    one_hot = as_matrix(codes)
    ragged = np.column_stack([one_hot[:, 1:], 1e4 * cost])
    for matrix in one_hot, ragged, gaussian(300)[0]:
        expected = kind().fit(matrix, is_good, cost).decision_function(matrix)
        found = kind().fit(layout(matrix), is_good, cost).decision_function(layout(matrix))
        assert found == pytest.approx(expected)
        assert matrix is not one_hot or np.mean((found > 0) == is_good) > 0.7


@pytest.mark.parametrize(
    "estimator", [PocketClassifier(), CostPerceptron(), LinearSVM(), Dipol(1), CostResampler(LinearSVM())]
)
def test_costs_decide_and_negative_ones_count_for_the_other_class(estimator):
    inputs, is_good, cost = gaussian(400)
    accepted = estimator.fit(inputs, is_good, cost).predict(inputs)
    assert np.array_equal(estimator.fit(inputs, ~is_good, -cost).predict(inputs), accepted)
    wary = estimator.fit(inputs, is_good, cost * np.where(is_good, 1, 5)).predict(inputs)
    assert wary.mean() < accepted.mean() - 0.15


def test_dipol_learns_classes_that_no_line_separates():
    random = np.random.default_rng(0)
    corners = random.integers(0, 2, (400, 2))
    inputs, labels = (
        corners + 0.1 * random.normal(size=(400, 2)),
        np.where(corners.sum(axis=1) == 1, "a", "b"),
    )
    fitted = Dipol().fit(inputs, labels)
    assert fitted.score(inputs, labels) > 0.99
    assert fitted.clusters_.max() > 1


def test_dipol_never_decides_for_a_class_without_cost():
    inputs, labels = np.arange(30.0)[:, None], np.arange(30) // 10
    fitted = Dipol(1).fit(inputs, labels, sample_weight=labels < 2)
    assert fitted.decision_function(inputs).shape == (30, 3)
    assert set(fitted.predict(inputs)) == {0, 1}


def test_the_resampler_hands_a_pipeline_its_data_frame():
    frame = pd.DataFrame({"home": ["own", "rent"] * 50}, index=range(100, 200))
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["home"])), LogisticRegression())
    assert (
        CostResampler(pipeline).fit(frame, frame["home"] == "own").score(frame, frame["home"] == "own") == 1
    )


def test_the_resampler_keeps_a_class_that_the_draws_miss():
    inputs, is_good, _ = gaussian(50)
    fitted = CostResampler(LogisticRegression()).fit(inputs, is_good, np.where(is_good, 1, 1e-12))
    assert fitted.predict_proba(inputs).shape == (50, 2)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (LinearSVM(C=0), "C"),
        (LinearSVM(C=math.nan), "C"),
        (CostPerceptron(epochs=0), "epochs"),
        (PocketClassifier(iterations=0), "iterations"),
        (CostResampler(LinearSVM(), factor=-1), "factor"),
    ],
)
def test_a_senseless_parameter_is_named(estimator, name):
    with pytest.raises(ValueError, match=name):
        estimator.fit(*gaussian(20))


def test_without_scikit_learn_the_import_says_how_to_get_it():
    script = "import sys; sys.modules['sklearn'] = None; import xlscore.estimators"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install -U scikit-learn" in result.stderr
