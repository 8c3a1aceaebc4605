from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

import xlscore
from tests.support.cards import card_of, trained
from tests.support.examples import coded
from tests.support.loans import loans, reading_of
from tests.support.reference import reference
from xlscore.errors import InseparableError


def separable_table(seed):
    codes, is_good, _ = coded(200, noise=0, bad_share=0.2, seed=seed)
    owners = np.repeat(np.arange(14), np.diff(codes.starts))
    columns = {
        f"{chr(97 + j)}_{code}": (codes.bins[:, j] == code).astype(int).tolist()
        for code, j in enumerate(owners)
    }
    return columns | {"rating": np.where(is_good, "good", "bad").tolist()}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", [{"method": "pocket"}, {"method": "svm", "svm_c": "inf"}])
def test_a_separable_table_is_learned_without_error(options, seed):
    sample, result = trained(separable_table(seed), **options)
    card = result.model
    assert (card.predict(sample.table) == sample.is_good).all()
    assert (len(card.sections), card.bin_count, card.dimension) == (14, 44, 31)


def test_a_hard_margin_on_overlapping_classes_is_refused():
    with pytest.raises(InseparableError):
        card_of(loans(), method="svm", svm_c="inf")


def test_the_reported_c_gives_the_same_card_again():
    result = trained(loans(), method="svm")[1]
    assert card_of(loans(), method="svm", svm_c=result.tuned["C"]) == result.model


@pytest.mark.parametrize("method", ["perceptron", "svm", "bayes"])
def test_the_unit_of_the_costs_does_not_matter(method):
    cards = [
        card_of(loans(), method=method, gain=f"{unit}*amount", loss=f"{3 * unit}*amount")
        for unit in (1, 1024)
    ]
    assert (cards[0].score(loans()) == cards[1].score(loans())).all()


@pytest.mark.slow
def test_ten_seeds_change_few_of_the_perceptrons_german_credit_decisions():
    path = reference("data/german.csv")
    options = {
        "label": "class",
        "bad": "2",
        "gain": "0.1*duration/12*amount",
        "loss": "0.75*amount",
        "exclude": "cost",
    }
    table = reading_of(path, **options).sample.table
    decisions = np.array(
        [card_of(path, method="perceptron", seed=seed, **options).predict(table) for seed in range(10)]
    )
    assert np.mean(decisions.any(axis=0) != decisions.all(axis=0)) < 0.04


def attributes(rows=300, seed=0, lone=3):
    """A group of three 0/1 columns and some lone ones, with overlapping classes: the table, and it as arrays."""
    rng = np.random.default_rng(seed)
    inputs = np.column_stack([np.eye(3)[rng.integers(0, 3, rows)], rng.integers(0, 2, (rows, lone))])
    is_good = inputs @ [0, 1, 2.5, 1.5, -1, 0.7][: 3 + lone] - 1.4 + 0.7 * rng.logistic(size=rows) > 0
    cost = rng.uniform(0.5, 3, rows).round(3)
    names = ["age_low", "age_mid", "age_high", "phone", "arrears", "owner"]
    columns = dict(zip(names, inputs.T.astype(int).tolist(), strict=False))
    return (
        {"cost": cost.tolist(), **columns, "class": np.where(is_good, "good", "bad").tolist()},
        inputs,
        is_good,
        cost,
    )


def test_a_table_of_attributes_gets_the_plain_perceptron_and_any_other_the_bayes_rule():
    card = xlscore.fit(attributes()[0], cost="cost")
    assert (card.method, card.inputs, card.has_deal, card.bin_count) == ("perceptron", "plain", False, 9)
    assert (xlscore.fit(loans()).method, xlscore.fit(loans(), method="svm").inputs) == ("bayes", "guided")


@pytest.mark.parametrize("seed", range(3))
def test_the_plain_svms_points_are_libsvms_plane(seed):
    table, inputs, is_good, cost = attributes(seed=seed)
    card = xlscore.fit(table, cost="cost", method="svm", svm_c=2)
    oracle = (
        SVC(kernel="linear", C=2, tol=1e-8).fit(inputs, is_good, sample_weight=cost).decision_function(inputs)
    )
    assert np.corrcoef(card.score(table), oracle)[0, 1] > 0.9995
    assert (card.predict(table) == (oracle > 0))[np.abs(oracle) > 1e-3].all()


@pytest.mark.parametrize("seed", range(3))
def test_the_plain_perceptrons_card_reaches_the_optimum_that_highs_finds(seed):
    table, inputs, is_good, cost = attributes(seed=seed)
    sign, rows = 2.0 * is_good - 1, len(cost)

    def least_hinge(columns):
        extended = sign[:, None] * np.column_stack([columns, np.ones(rows)])
        free = extended.shape[1]
        bounds = [(None, None)] * free + [(0, None)] * rows
        return linprog(
            np.r_[np.zeros(free), cost], -np.c_[extended, np.eye(rows)], -np.ones(rows), bounds=bounds
        ).fun

    def reached(**options):
        return least_hinge(xlscore.fit(table, cost="cost", **options).score(table)) / least_hinge(inputs)

    assert reached(method="perceptron") < 1.01 < reached(method="bayes")


@pytest.mark.parametrize("seed", range(3))
def test_the_plain_pocket_finds_the_cheapest_of_all_cards(seed):
    table, inputs, is_good, cost = attributes(seed=seed, lone=1)
    planes = np.array(list(product(range(-3, 4), repeat=4)))
    cheapest = (((inputs @ planes.T - 0.5) > 0) != is_good[:, None]).T @ cost
    accepted = xlscore.fit(table, cost="cost", method="pocket").predict(table)
    assert cost[accepted != is_good].sum() == pytest.approx(cheapest.min())


@pytest.mark.parametrize("method", ["pocket", "perceptron", "svm"])
def test_a_guided_learner_learns_its_own_points_and_not_the_pilots(method):
    table = loans(1500)
    own, pilot = (xlscore.fit(table, method=name).score(table) for name in (method, "bayes"))
    assert 0.9 < np.corrcoef(own, pilot)[0, 1] < 0.99995
