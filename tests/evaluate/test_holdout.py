import datetime as dt
import os

import numpy as np
import pytest

import xlscore
from tests.support.loans import loans
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit
from xlscore.workflow.validate import validate

COSTS = {"gain": "0.2*amount", "loss": "0.7*amount"}


def rows_of(columns, chosen):
    return {
        name: [value for value, keep in zip(values, chosen, strict=True) if keep]
        for name, values in columns.items()
    }


def cost_of(columns, accepted):
    is_good = np.array(columns["class"]) == "good"
    return (np.array(columns["amount"]) * np.where(is_good, 0.2, 0.7))[accepted != is_good].sum()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["perceptron", "dipol"])
def test_cross_validation_equals_fitting_each_fold_from_scratch(method):
    columns, options = loans(), {"method": method, "seed": 3, **COSTS}
    folds, total = np.random.default_rng(3).permutation(400) % 5, 0.0
    for fold in range(5):
        held = rows_of(columns, folds == fold)
        total += cost_of(held, xlscore.fit(rows_of(columns, folds != fold), **options).predict(held))
    result = fit(open_book(columns), options).to_json()
    assert result["held_out"]["mean_cost"] == pytest.approx(total / 400)
    assert result["baselines"]["accept_all"]["mean_cost"] == pytest.approx(
        cost_of(columns, np.ones(400, bool)) / 400
    )
    assert result["baselines"]["reject_all"]["mean_cost"] == pytest.approx(
        cost_of(columns, np.zeros(400, bool)) / 400
    )


@pytest.mark.slow
def test_pure_noise_looks_like_noise_when_held_out():
    rng = np.random.default_rng(0)
    columns = {f"x{k}": rng.normal(size=300).tolist() for k in range(25)} | {"class": ["good", "bad"] * 150}
    result = fit(open_book(columns), {"method": "pocket", "shape": "free"}).to_json()
    assert result["training"]["error_rate"] < 0.35 < result["held_out"]["error_rate"]
    assert any("held-out rows" in warning for warning in result["warnings"])


def test_the_out_of_time_test_learns_only_from_earlier_loans():
    columns = {"opened": [dt.date(2020, 1, 1) + dt.timedelta(399 - k) for k in range(400)]} | loans()
    late = rows_of(columns, np.arange(400) < 100)
    card = xlscore.fit(rows_of(columns, np.arange(400) >= 100), **COSTS)
    result = fit(open_book(columns), {"date": "opened", **COSTS})
    assert result.to_json()["out_of_time"]["mean_cost"] == pytest.approx(
        cost_of(late, card.predict(late)) / 100
    )
    assert "up to 2020-10-26" in result.evaluation.validation.out_of_time.how


def test_validating_on_the_training_table_repeats_the_figures_of_the_fit():
    columns = loans() | {"id": [k // 2 for k in range(400)]}
    options = {"bad_rate": 0.1, **COSTS}
    result = fit(open_book(columns), options)
    assert result.job.reading.sample.family is not None
    assert (
        validate(result.model, open_book(columns), {}).to_json()["held_out"] == result.to_json()["held_out"]
    )


@pytest.mark.slow
def test_auto_reports_the_cheapest_card_of_the_comparison_and_names_the_inputs():
    result = fit(open_book(loans(200)), {"method": "auto", "inputs": "plain", "folds": 2, **COSTS})
    methods = result.evaluation.comparison.to_json()["methods"]
    assert {entry["method"]: entry["inputs"] for entry in methods} == {
        "bayes": None,
        **dict.fromkeys(("pocket", "perceptron", "svm"), "plain"),
    }
    assert result.to_json()["held_out"]["mean_cost"] == min(entry["mean_cost"] for entry in methods)


def test_groups_get_their_rates_and_a_gap_draws_a_warning():
    columns = loans(1000)
    result = fit(open_book(columns), {"group": "housing", **COSTS}).to_json()
    rent = next(group for group in result["groups"] if group["label"] == "rent")
    outcomes = rows_of(columns, np.array(columns["housing"]) == "rent")["class"]
    assert (rent["rows"], rent["bad_rate"]) == (len(outcomes), outcomes.count("bad") / len(outcomes))
    assert any("four fifths" in warning for warning in result["warnings"])


@pytest.mark.slow
def test_more_rows_give_narrower_bootstrap_intervals_and_fewer_flips():
    def run(rows):
        result = fit(open_book(loans(rows)), {"method": "bayes", "bootstrap": 15, **COSTS})
        housing = next(section for section in result.model.sections if section.name == "housing")
        return np.mean(np.subtract(housing.high, housing.low)) / np.ptp(housing.points), result.to_json()[
            "flip_share"
        ]

    (few_width, few_flips), (many_width, many_flips) = run(300), run(5000)
    assert 0 < many_width < few_width
    assert 0 < many_flips < few_flips


@pytest.mark.parametrize("method", ["pocket", "perceptron", "svm", "bayes", "dipol"])
def test_a_tiny_table_with_one_bad_customer_still_gets_figures(method):
    columns = {"income": [1.5, 5, 6, 7, 8, 9.5], "class": ["bad"] + ["good"] * 5}
    result = fit(open_book(columns), {"method": method}).to_json()
    assert result["held_out"]["error_rate"] >= 1 / 6
    assert any("rough" in warning for warning in result["warnings"])


@pytest.mark.slow
def test_one_core_and_many_give_the_same_card_and_figures(monkeypatch):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(12, 20_000)).round(2)
    is_bad = numbers[:5].sum(axis=0) / 2 + rng.logistic(size=20_000) > 2
    columns = {f"x{k}": values for k, values in enumerate(numbers)} | {
        "class": np.where(is_bad, "bad", "good")
    }
    found = []
    for cores in (1, 8):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        fitted = fit(open_book(columns), {"method": "perceptron"})
        held_out = fitted.validation.held_out
        found.append(
            (fitted.model.sections, fitted.model.cutoff, held_out.score.tolist(), held_out.pd.tolist())
        )
    assert found[0] == found[1]
