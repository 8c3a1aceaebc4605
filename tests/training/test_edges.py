import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlscore.training.bins.edges import candidate_edges, choose_edges, roundest

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


def edges_of(numbers, is_good, most=10, least=20):
    evidence = np.column_stack([np.ones(len(numbers)), is_good, is_good, ~is_good, np.zeros(len(numbers))])
    return choose_edges(numbers, evidence, most, least)


@pytest.mark.parametrize(
    ("low", "high", "edge"),
    [(1913, 2104, 2000), (12, 16, 15), (5, 6, 6), (-3, 8, 0), (0.291, 0.307, 0.3), (-27, -23.5, -25)],
)
def test_an_edge_is_the_roundest_number_that_serves(low, high, edge):
    assert roundest(low, high) == edge


def test_whole_numbers_that_lie_far_apart_are_cut_in_the_middle():
    assert candidate_edges(np.repeat([36.0, 60.0, 61.0], 50), 5) == [50, 61]


@given(NUMBERS, NUMBERS)
def test_a_round_edge_always_parts_its_two_numbers(one, other):
    low, high = sorted([one, other])
    assert low == high or low < roundest(low, high) <= high


@given(st.lists(NUMBERS | st.sampled_from([0.0, 1.0]), max_size=80), st.integers(2, 6), st.integers(1, 9))
def test_ranges_are_few_and_large_enough(numbers, most, least):
    edges = edges_of(np.array(numbers), np.arange(len(numbers)) % 3 > 0, most, least)
    counts = np.bincount(np.searchsorted(edges, numbers, side="right"), minlength=len(edges) + 1)
    assert len(edges) < most
    assert not edges or counts.min() >= least


def test_a_heavily_tied_value_is_cut_on_both_sides():
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random(3000) < 0.6, 0, rng.integers(-20, 20, 3000)).astype(float)
    assert {0, 1} <= set(edges_of(numbers, rng.random(3000) < np.where(numbers == 0, 0.9, 0.6)))


def test_a_small_bad_tail_of_a_large_table_is_cut_off():
    rng = np.random.default_rng(0)
    numbers = rng.uniform(0, 1000, 20_000)
    assert 990 in edges_of(numbers, rng.random(20_000) < np.where(numbers >= 990, 0.2, 0.9), least=70)


def test_outcomes_that_say_nothing_leave_the_ranges_even():
    rng = np.random.default_rng(0)
    numbers = rng.uniform(0, 100, 1000)
    widths = np.diff([0, *edges_of(numbers, rng.random(1000) < 0.7, most=5), 100])
    assert widths == pytest.approx([20] * 5, abs=5)
