import numpy as np
import pytest

from tests.support.cards import card_of, messages, trained
from tests.support.loans import loans, reading_of
from xlscore.options import CARD_METHODS, Options
from xlscore.training.card import train_card


def weak_table(rows=1500, seed=0):
    """20% bads and weak predictors, on which the hinge's optimum accepts everyone."""
    rng = np.random.default_rng(seed)
    inputs = rng.integers(0, 3, (rows, 4))
    is_good = 0.3 * (inputs - 1).sum(axis=1) + 1.45 + rng.logistic(size=rows) > 0
    columns = {f"x{j}": column.tolist() for j, column in enumerate(inputs.T)}
    return columns | {"class": np.where(is_good, "good", "bad").tolist()}


@pytest.mark.parametrize("method", ["perceptron", "svm"])
def test_the_constant_trap_is_reported_and_the_points_still_rank(method):
    sample, result = trained(weak_table(), method=method, inputs="plain", shape="free")
    assert "constant" in messages(result)
    assert all(section.points[-2] > section.points[0] for section in result.model.sections)
    assert np.mean(result.model.predict(sample.table) != sample.is_good) <= np.mean(~sample.is_good) + 0.005


@pytest.mark.parametrize("method", CARD_METHODS)
def test_with_few_bad_customers_and_equal_costs_no_card_collapses(method):
    new = weak_table(8000, seed=1)
    score = card_of(weak_table(3000), method=method).risk_score(new)
    assert np.corrcoef(score, np.sum([new[f"x{j}"] for j in range(4)], axis=0))[0, 1] > 0.75


@pytest.mark.parametrize("method", CARD_METHODS)
def test_where_a_bad_loan_loses_nothing_everyone_is_accepted_and_it_is_said(method):
    sample = reading_of(loans()).sample
    result = train_card(sample.with_cost(1.0 * sample.is_good), Options(method=method))
    assert result.model.predict(sample.table)[sample.is_good].all()
    assert "accepts every training row" in messages(result)


@pytest.mark.parametrize("method", CARD_METHODS)
def test_dearer_losses_lower_the_approval_rate(method):
    rates = [card_of(loans(), method=method, gain=1, loss=loss).predict(loans()).mean() for loss in (1, 6)]
    assert rates[1] < rates[0] - 0.2


@pytest.mark.parametrize("method", CARD_METHODS)
def test_good_customers_with_negative_costs_are_rejected(method):
    columns = loans(600)
    is_rented = np.array(columns["housing"]) == "rent"
    cost = np.where(is_rented & (np.array(columns["class"]) == "good"), -1, 1)
    accepted = card_of({"cost": cost.tolist()} | columns, method=method, cost="cost").predict(columns)
    assert accepted[is_rented].mean() < 0.05 < 0.7 < accepted[~is_rented].mean()


@pytest.mark.parametrize("method", ["perceptron", "svm", "bayes"])
def test_resampling_approaches_weighting_as_the_draws_grow(method):
    costs = {"gain": "0.2*amount", "loss": "0.7*amount", "method": method}
    new = reading_of(loans(2000, seed=1)).sample.table
    weighted = card_of(loans(), **costs).predict(new)
    few, many = (np.mean(card_of(loans(), resample=n, **costs).predict(new) != weighted) for n in (0.1, 50))
    assert many < 0.05 < few
