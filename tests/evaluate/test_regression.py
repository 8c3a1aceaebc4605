"""The validator's statistics, against statsmodels and against real refits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from tests.support.cards import rows_of
from tests.support.segments import product_loans
from xlscore.evaluate.regression import regress
from xlscore.workflow.fit import fit
from xlscore.workflow.inputs.loading import open_data

NAMES = ["income", "savings", "years", "housing"]


def book(rows=2500, seed=0):
    """Synthetic loans, in which savings mostly repeat what the income tells."""
    rng = np.random.default_rng(seed)
    income, years = rng.normal(size=rows), rng.integers(0, 30, rows)
    savings = 0.85 * income + 0.5 * rng.normal(size=rows)
    housing = rng.choice(["own", "rent", "free"], rows)
    log_odds = -0.4 + 0.8 * income + 0.5 * savings + 0.07 * years - (housing == "rent")
    outcome = np.where(rng.random(rows) < 1 / (1 + np.exp(-log_odds)), "good", "bad")
    return pd.DataFrame(dict(zip([*NAMES, "class"], [income, savings, years, housing, outcome], strict=True)))


def evaluated(loans, **options):
    return fit(open_data(loans, options), options)


def saved(loans, folder):
    loans.to_csv(folder / "later.csv", index=False)
    return folder / "later.csv"


def fitted(loans, **options):
    """The statistics, and the weights of evidence as pandas works them out from the card's bins."""
    result = evaluated(loans, keep=NAMES, folds=2, **options)
    is_good, weight = loans["class"] == "good", loans.get("n", pd.Series(1.0, loans.index))
    evidence = {}
    for section, bins in zip(result.model.sections, result.model.bins(loans).T, strict=True):
        good, bad = (
            (weight * side).groupby(bins).transform("sum") / weight[side].sum()
            for side in (is_good, ~is_good)
        )
        evidence[section.name] = np.log(good / bad)
    return pd.DataFrame(result.to_json()["statistics"]), sm.add_constant(pd.DataFrame(evidence)), 1 * is_good


def assert_equal(found, expected, factor=1.0):
    assert found.coefficient.tolist() == pytest.approx(expected.params[found.name].tolist(), rel=1e-6)
    assert found.standard_error.tolist() == pytest.approx(
        (factor * expected.bse[found.name]).tolist(), rel=1e-5
    )


def test_coefficients_p_values_inflation_and_correlations_equal_those_of_statsmodels():
    found, evidence, is_good = fitted(book())
    expected = sm.Logit(is_good, evidence).fit(disp=0)
    assert_equal(found, expected)
    assert found.p_value.tolist() == pytest.approx(expected.pvalues[found.name].tolist(), rel=1e-4, abs=0)
    assert found.vif.tolist() == pytest.approx(
        [variance_inflation_factor(evidence.values, j) for j in (1, 2, 3, 4)]
    )
    assert pd.DataFrame(found.correlations.tolist()).values == pytest.approx(
        evidence[found.name].corr().values
    )


def test_a_customers_repeat_loans_give_clustered_errors_and_no_more_certainty():
    once = book(1200).assign(who=range(1200))
    loans = pd.concat([once] * 3, ignore_index=True)
    found, evidence, is_good = fitted(loans, customer="who")
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": loans.who.values, "use_correction": False}}
    assert_equal(found, sm.Logit(is_good, evidence).fit(disp=0, **clustered), np.sqrt(1200 / 1199))


def test_sampling_weights_move_the_coefficients_and_make_nothing_more_certain():
    loans = book(1500)
    loans["n"] = np.where(loans["class"] == "good", 7.5, 1.0)
    found, evidence, is_good = fitted(loans, weight="n")
    expected = sm.GLM(is_good, evidence, sm.families.Binomial(), var_weights=loans.n).fit(cov_type="HC0")
    assert_equal(found, expected, np.sqrt(1500 / 1499))


def test_a_segments_characteristics_are_weighed_within_it_and_do_not_repeat_the_segment():
    loans = pd.DataFrame(product_loans(2500, shift=1.0)).query("Product in ('Car', 'Cash')")
    result = evaluated(loans, segment="Product", folds=2)
    is_good, evidence = loans.Status == "good", {}
    for section, bins in zip(result.model.sections, result.model.bins(loans).T, strict=True):
        segment = section.characteristic.segment
        inside = loans.Product.isin(segment.values if segment else loans.Product)
        good, bad = (
            (x & inside).groupby(bins).transform("sum") / (x & inside).sum() for x in (is_good, ~is_good)
        )
        evidence[section.name] = np.log(good / bad).where(inside, 0)
    found = pd.DataFrame(result.to_json()["statistics"])
    assert_equal(found, sm.Logit(1 * is_good, sm.add_constant(pd.DataFrame(evidence))).fit(disp=0))
    assert found.vif.max() < 1.5


def test_a_table_of_counts_gives_what_its_loans_would():
    rng = np.random.default_rng(0)
    columns, is_good, counts = rng.normal(size=(40, 2)), rng.random(40) < 0.6, rng.integers(1, 9, 40)
    rows = rows_of(is_good, 1.0 * counts)
    found = regress(type(rows)(**vars(rows) | {"multiplicity": rows.weight}), columns).coefficients
    expected = sm.Logit(is_good.repeat(counts), sm.add_constant(columns.repeat(counts, axis=0))).fit(disp=0)
    assert [c.standard_error for c in found] == pytest.approx(expected.bse[1:].tolist(), rel=1e-5)


def test_a_large_table_which_starts_from_a_part_of_itself_ends_where_statsmodels_does():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(30_000, 2))
    is_good = rng.random(30_000) < 1 / (1 + np.exp(-2 - columns @ [1, 0.3]))
    found = regress(rows_of(is_good), columns).coefficients
    expected = sm.Logit(is_good, sm.add_constant(columns)).fit(disp=0)
    assert [c.value for c in found] == pytest.approx(expected.params[1:].tolist(), rel=1e-8)
    assert [c.standard_error for c in found] == pytest.approx(expected.bse[1:].tolist(), rel=1e-5)


def test_without_a_characteristic_its_harmful_pin_is_gone_too():
    loans = book(1500)
    free, pinned = (
        evaluated(loans, keep=NAMES, folds=2, **pins).to_json()
        for pins in ({}, {"points": {"housing": "rent=400"}})
    )
    without = next(x["gini_without"] for x in pinned["statistics"] if x["name"] == "housing")
    assert pinned["held_out"]["gini"] < free["held_out"]["gini"] - 0.2
    assert without > pinned["held_out"]["gini"] + 0.1


def test_rare_bad_loans_and_a_few_very_risky_bins_do_not_throw_the_regression_off():
    rng = np.random.default_rng(0)
    columns = np.where(rng.random((4000, 3)) < 0.03, -3.5, 0.3)
    is_good = rng.random(4000) < 1 / (1 + np.exp(-3.5 - columns.sum(axis=1)))
    found = regress(rows_of(is_good), columns).coefficients
    expected = sm.GLM(1 * is_good, sm.add_constant(columns), sm.families.Binomial()).fit()
    assert [c and c.value for c in found] == pytest.approx(expected.params[1:].tolist(), rel=1e-6)


def test_a_column_that_is_constant_repeated_or_separating_gets_no_coefficient():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 300))
    is_good = rng.random(300) < 1 / (1 + np.exp(-first))
    separating = is_good & (rng.random(300) < 0.1)
    found = regress(rows_of(is_good), np.column_stack([first, np.ones(300), -2 * first, second, separating]))
    assert [c is not None for c in found.coefficients] == [True, False, False, True, False]
    assert [vif is not None for vif in found.inflation] == [False, False, False, True, True]


@pytest.mark.parametrize("is_tested", [False, True])
def test_the_figures_without_a_characteristic_are_near_those_of_a_refit(is_tested, tmp_path):
    loans, options = book(4000), {"test": saved(book(4000, seed=1), tmp_path)} if is_tested else {"folds": 3}
    whole = evaluated(loans, **options).to_json()
    for name in "income", "years":
        found = next(item for item in whole["statistics"] if item["name"] == name)
        refit = evaluated(loans, exclude=name, **options).to_json()["held_out"]
        assert found["gini_without"] == pytest.approx(refit["gini"], abs=0.01)
        assert found["gini_without"] < whole["held_out"]["gini"] - 0.015
        assert found["cost_without"] == pytest.approx(refit["mean_cost"], rel=0.04)
        assert found["folds"] == (None if is_tested else 3)
