from itertools import combinations, product

import numpy as np
import pytest

from tests.support.examples import coded, cumulative, gaussian, wrong_cost
from xlscore.learn.pocket import pocket


@pytest.mark.parametrize("seed", range(20))
def test_it_separates_a_separable_table_of_the_papers_shape_whatever_the_costs(seed):
    codes, is_good, cost = coded(200, noise=0, bad_share=0.2, seed=seed)
    for inputs, costs in (codes, np.ones(200)), (codes, cost**3), (cumulative(codes), cost):
        assert wrong_cost(pocket(inputs, is_good, costs, seed=seed), inputs, is_good, costs) == 0


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_the_cheapest_of_all_threshold_functions_of_three_attributes(seed):
    random = np.random.default_rng(seed)
    inputs, is_good = random.integers(0, 2, (14, 3)).astype(float), random.random(14) < 0.6
    cost = random.lognormal(size=14) if seed % 2 else np.ones(14)
    # Weights up to 2 give every one of them.
    rules = product(product(range(-2, 3), repeat=3), np.arange(-6.5, 7))
    best = min(cost[(inputs @ weights > cutoff) != is_good].sum() for weights, cutoff in rules)
    assert wrong_cost(pocket(inputs, is_good, cost), inputs, is_good, cost) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_the_cheapest_of_all_lines_among_a_few_points(seed):
    inputs, is_good, cost = gaussian(12, 2, noise=3, seed=seed)
    # Every line can be turned until it touches two points, and those can be put on either side.
    costs = []
    for pair in combinations(range(12), 2):
        across, up = inputs[pair[0]] - inputs[pair[1]]
        is_above = (inputs - inputs[pair[0]]) @ [up, -across] > 0
        others = np.where(np.isin(range(12), pair), 0, cost)
        costs += [others @ (is_above == is_good), others @ (is_above != is_good)]
    assert wrong_cost(pocket(inputs, is_good, cost), inputs, is_good, cost) == pytest.approx(min(costs))


def test_one_dear_row_outweighs_many_cheap_ones():
    inputs, is_good = np.array([[0.0]] * 5 + [[1.0]] * 10), np.arange(15) < 14
    assert pocket(inputs, is_good, np.ones(15)).margins(inputs)[-1] > 0
    margins = pocket(inputs, is_good, np.where(is_good, 1.0, 20.0)).margins(inputs)
    assert margins[-1] < 0 < margins[0]


@pytest.mark.parametrize("iterations", [1, 10, 5000])
def test_it_never_costs_more_than_a_constant_rule(iterations):
    inputs, is_good, cost = coded(500, noise=10)
    found = wrong_cost(pocket(inputs, is_good, cost, iterations=iterations), inputs, is_good, cost)
    assert found <= min(cost[is_good].sum(), cost[~is_good].sum())


def test_it_stops_once_there_is_no_error():
    table = coded(200, noise=0)
    assert wrong_cost(pocket(*table, iterations=10**15), *table) == 0
