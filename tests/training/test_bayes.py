from dataclasses import replace

import numpy as np
import pytest

from tests.support.cards import card_of, section_of
from tests.support.loans import reading_of
from xlscore.options import resolve
from xlscore.training.card import train_card


def known_world(rows=6000, seed=0):
    """Columns, and each row's true default probability, gain and loss."""
    rng = np.random.default_rng(seed)
    grade, months, amount = (
        rng.integers(1, 6, rows),
        rng.choice([6, 12, 48], rows),
        rng.choice([1, 4, 20], rows),
    )
    pd = 1 / (1 + np.exp(0.7 * grade - 0.6))
    gain, loss, is_good = amount * months / 120, amount * 0.75, rng.random(rows) > pd
    columns = {"grade": grade, "months": months, "amount": amount, "class": np.where(is_good, "good", "bad")}
    columns = {"cost": np.where(is_good, gain, loss) * rng.gamma(8, 1 / 8, rows)} | columns
    return {name: column.tolist() for name, column in columns.items()}, pd, gain, loss


FORMULAS = {"gain": "amount*months/120", "loss": "0.75*amount", "exclude": "cost"}


@pytest.mark.parametrize("costs", [FORMULAS, {"cost": "cost"}])
@pytest.mark.parametrize("shape", ["strict", "free"])
def test_the_card_finds_the_true_probability_and_decision(costs, shape):
    columns, pd, gain, loss = known_world()
    card = card_of(columns, shape=shape, **costs)
    scored, profit = card.apply(columns), (1 - pd) * gain - pd * loss
    assert np.abs(scored.pd - pd).mean() < 0.015
    assert np.abs(profit)[card.predict(columns) != (profit > 0)].sum() < 0.005 * np.abs(profit).sum()


def test_a_scaled_cards_default_probability_keeps_to_its_scale():
    columns = known_world(300)[0]
    scored = card_of(columns, method="bayes", pdo=40, exclude="cost").apply(columns)
    assert 600 + 40 * np.log2((1 - scored.pd) / scored.pd / 50) == pytest.approx(scored.score, abs=2)


def test_rows_whose_other_cost_is_unknown_are_passed_over():
    columns, pd, gain, loss = known_world()
    profit = (1 - pd) * gain - pd * loss
    sample = reading_of(columns, **FORMULAS).sample
    sample = replace(sample, gain=np.where(sample.is_good, sample.gain, np.nan))
    card = train_card(sample, resolve({"shape": "free"})).model
    assert np.abs(profit)[card.predict(columns) != (profit > 0)].sum() < 0.005 * np.abs(profit).sum()


def test_negative_costs_leave_the_default_probability_true():
    columns, pd, _, _ = known_world()
    columns["cost"] = [-cost if row % 4 == 0 else cost for row, cost in enumerate(columns["cost"])]
    assert np.abs(card_of(columns, method="bayes", cost="cost").pd(columns) - pd).mean() < 0.015


@pytest.mark.parametrize("method", ["bayes", "perceptron"])
def test_the_term_gets_deal_points_and_the_grade_risk_points_on_one_scale(method):
    columns = known_world()[0]
    card = card_of(columns, method=method, pdo=20, **FORMULAS)
    grade, months = section_of(card, "grade"), section_of(card, "months")
    assert [section.name for section in card.sections if section.deal_points] == ["months"]
    assert np.diff(months.deal_points[:-1]) == pytest.approx(
        [20, 40], abs=3
    )  # The gain doubles, then quadruples.
    assert np.diff(grade.risk_points[:-1]).mean() == pytest.approx(0.7 * 20 / np.log(2), abs=3)
    assert np.ptp(months.risk_points) < 4


@pytest.mark.parametrize("costs", [{}, {"cost_matrix": "bad>good=5"}, {"gain": "amount", "loss": "3*amount"}])
@pytest.mark.parametrize("shape", ["strict", "free"])
def test_there_are_no_deal_points_where_gain_and_loss_keep_their_ratio(costs, shape):
    assert not card_of(known_world(800)[0], exclude="cost", shape=shape, **costs).has_deal
