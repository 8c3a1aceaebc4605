import numpy as np
import pytest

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
    decisions = np.array([card_of(path, seed=seed, **options).predict(table) for seed in range(10)])
    assert np.mean(decisions.any(axis=0) != decisions.all(axis=0)) < 0.02
