import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cards import card_of, messages, section_of, trained
from tests.support.loans import awkward_loans, loans
from xlscore.options import CARD_METHODS

EXTRAS = [{}, {"pdo": 15}, {"resample": 2}, {"edges": {"x": "-9; -1; 0; 0.001; 0.002; 1; 50"}}]


@pytest.mark.slow
@pytest.mark.parametrize("method", CARD_METHODS)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(30, 300),
    direction=st.sampled_from(["up", "down"]),
    extra=st.sampled_from(EXTRAS),
    shape=st.sampled_from(["strict", "free"]),
)
def test_a_constrained_card_is_monotone_over_the_whole_range(method, seed, rows, direction, extra, shape):
    rng = np.random.default_rng(seed)
    x, other = rng.normal(size=(2, rows)).round(2)
    is_good = 2 * np.sin(3 * x + rng.uniform(0, 6)) + rng.normal() * x + other + rng.logistic(size=rows) > 0
    columns = {
        "x": [None, *x[1:].tolist()],
        "other": other.tolist(),
        "cost": (rng.lognormal(x * is_good) - 0.1).tolist(),
        "class": np.where(is_good, "good", "bad").tolist(),
    }
    card = card_of(columns, method=method, cost="cost", monotone={"x": direction}, shape=shape, **extra)
    values = np.sort([-1e9, *np.linspace(-5, 5, 201), *section_of(card, "x").characteristic.edges, 1e9])
    score = card.score if shape == "free" else card.risk_score
    steps = np.diff(score({"x": values.tolist(), "other": [0.0] * len(values)}))
    assert (steps >= 0).all() if direction == "up" else (steps <= 0).all()


@pytest.mark.parametrize("method", CARD_METHODS)
def test_a_direction_that_the_rows_bear_out_keeps_its_points(method):
    points = section_of(card_of(loans(1000), method=method, monotone={"years": "up"}), "years").points
    assert points[-2] > points[0] + 5


def test_groups_and_categories_that_are_numbers_can_be_ordered():
    columns = awkward_loans()
    card = card_of(columns, categorical="years", monotone={"years": "up", "band": "up"})
    for name in ("years", "band"):
        points = section_of(card, name).points[:-1]
        assert list(points) == sorted(points)
        assert points[0] < points[-1]


@pytest.mark.parametrize("shape", ["strict", "free"])
def test_a_trend_that_contradicts_the_data_is_named_as_the_cause(shape):
    said = messages(trained(loans(800), monotone={"income": "down"}, shape=shape)[1])
    assert 'monotone says "down" for "income", but the data contradict that' in said
    assert 'the trend of the points is "up"' in said
    assert "contradict" not in messages(trained(loans(800), monotone={"income": "up"}, shape=shape)[1])


def test_ordered_categories_merge_only_with_their_neighbours():
    columns = loans(1500)
    grades = [f"{letter}{number}" for letter in "FEDCBA" for number in range(5, 0, -1)]
    columns["years"] = [grades[years] for years in columns["years"]]
    section = section_of(card_of(columns, order={"years": "; ".join(grades[::-1])}), "years")
    assert [value for bin in section.characteristic.bins for value in bin.values] == grades[::-1]
    assert 2 < len(section.characteristic.bins) <= 10
    assert (np.diff(section.points[:-1]) < 0).all()
