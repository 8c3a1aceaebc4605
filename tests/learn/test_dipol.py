import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import make_blobs

from xlscore.errors import XlscoreError
from xlscore.learn.dipol import dipol

CORNERS = [(-4, -4), (4, 4), (-4, 4), (4, -4)]


def modes(centres, labels, rows=600, seed=0):
    points, mode = make_blobs(rows, centers=centres, random_state=seed)
    return points, np.array(labels)[mode], np.ones(rows)


@pytest.mark.parametrize(
    ("centres", "labels", "counts"),
    [
        ([(-1, 0), (1, 0)], [0, 1], (1, 1)),
        (np.divide(CORNERS, 2), [0, 0, 1, 1], (2, 2)),
        ([(-8, 0), (0, 0), (8, 0)], [1, 0, 1], (1, 2)),
        ([(-8, 0), (0, 0), (8, 0), (0, 8)], [0, 1, 0, 2], (2, 1, 1)),
    ],
)
def test_cross_validation_finds_the_modes_and_no_more(centres, labels, counts):
    assert dipol(*modes(centres, labels)).counts == counts


def test_there_is_a_hyperplane_for_each_two_clusters_of_different_classes():
    points, labels, cost = modes([*CORNERS, (0, 12)], [0, 0, 1, 1, 2])
    regions = dipol(points, labels, cost, clusters=(2, 2, 1))
    assert sorted(regions.classes[regions.pairs].tolist()) == [[1, 0]] * 4 + [[2, 0]] * 2 + [[2, 1]] * 2
    assert regions.sizes.tolist() == [120] * 5
    assert regions.centres[4] == pytest.approx(points[labels == 2].mean(axis=0))
    assert (regions.classify(points) == labels).all()


def test_the_units_of_the_inputs_and_a_constant_input_do_not_matter():
    points, labels, cost = modes(CORNERS, [0, 0, 1, 1])
    other = np.column_stack([points * (1e6, 1e-4) + (5e7, 3), np.full(len(points), 0.1)])
    depths = [dipol(x, labels, cost, clusters=2).depths(x) for x in (points, other)]
    assert depths[1] == pytest.approx(depths[0], abs=0.03)


def test_a_negative_cost_is_a_row_of_the_other_class_and_a_zero_cost_is_no_row():
    points, labels, cost = modes(CORNERS, [0, 0, 1, 1])
    is_flipped = np.arange(len(cost)) % 3 == 0
    disguised = dipol(
        np.vstack([points, 100 * points]),
        np.append(labels ^ is_flipped, labels),
        np.append(np.where(is_flipped, -cost, cost), 0 * cost),
        clusters=2,
    )
    assert np.array_equal(disguised.weights, dipol(points, labels, cost, clusters=2).weights)


def test_a_cost_matrix_moves_only_the_border_that_it_names_and_to_the_bayes_point():
    points, labels, cost = modes([(-2,), (0,), (2,)], [0, 1, 2], rows=9_000)
    matrix = 1 - np.eye(3)
    matrix[0, 1] = 4
    regions = dipol(points, labels, cost, clusters=1, matrix=matrix)
    borders = dict(
        zip(map(tuple, regions.pairs.tolist()), -regions.offsets / regions.weights[:, 0], strict=True)
    )
    assert borders[1, 0] == pytest.approx(-1 + np.log(4) / 2, abs=0.1)
    assert borders[2, 1] == pytest.approx(1, abs=0.1)


def test_rare_bad_rows_and_a_weak_input_do_not_leave_a_constant_rule():
    random = np.random.default_rng(0)
    points = random.normal(size=(20_000, 1))
    labels = (random.random(20_000) < 1 / (1 + np.exp(-2 - points[:, 0]))).astype(int)
    regions = dipol(points, labels, np.ones(20_000), clusters=1)
    assert -regions.offsets[0] / regions.weights[0, 0] == pytest.approx(-2, abs=0.3)


def test_the_same_seed_gives_the_same_regions_and_the_inputs_are_left_alone():
    points, labels, cost = modes([(0, 0), (1, 1)], [0, 1])
    before = points.copy()
    first, again = (dipol(points, labels, cost, clusters=3, seed=7) for _ in range(2))
    assert np.array_equal(first.weights, again.weights)
    assert np.array_equal(points, before)


@given(st.data(), st.integers(2, 40), st.sampled_from([None, 1, 3]))
def test_any_small_table_gives_finite_regions_or_a_message(data, rows, clusters):
    points = data.draw(arrays(np.float64, (rows, 2), elements=st.floats(-1e9, 1e9)))
    labels = data.draw(arrays(np.int8, rows, elements=st.integers(0, 2)))
    cost = data.draw(arrays(np.float64, rows, elements=st.sampled_from([-3.0, 0.0, 1e-6, 1.0, 1e6])))
    try:
        regions = dipol(points, labels, cost, clusters=clusters)
    except XlscoreError as error:
        assert "two classes" in str(error)
    else:
        assert np.isfinite(regions.depths(points)).all()
        assert regions.sizes.sum() == np.count_nonzero(cost)


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ((1, 2), "there are 4 classes"),
        (0, "whole number above 0"),
        (1.5, "whole number"),
        (20, "2,400 hyperplanes"),
    ],
)
def test_impossible_cluster_numbers_are_refused(clusters, message):
    with pytest.raises(XlscoreError, match=message):
        dipol(*modes(CORNERS, [0, 1, 2, 3]), clusters=clusters)
