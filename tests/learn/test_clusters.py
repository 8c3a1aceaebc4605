import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from xlscore.learn.clusters import find_clusters


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_variance_is_as_low_as_scikit_learns(count):
    points, _ = make_blobs(600, n_features=4, centers=6, cluster_std=3, random_state=count)
    members = find_clusters(points, count, seed=0)
    ours = sum(points[members == k].var(axis=0).sum() * (members == k).sum() for k in range(count))
    assert ours <= 1.02 * KMeans(count, n_init=10, random_state=0).fit(points).inertia_


def test_every_row_of_a_large_table_joins_its_mode_and_the_largest_comes_first():
    points, modes = make_blobs([2_000, 12_000, 6_000], centers=[(0, 0), (20, 0), (0, 20)], random_state=0)
    members = find_clusters(points, 3, seed=0)
    assert adjusted_rand_score(modes, members) == 1
    assert np.bincount(members).tolist() == [12_000, 6_000, 2_000]


def test_there_are_no_more_clusters_than_distinct_rows():
    points = np.array([[1.0], [0.0], [0.0], [1.0], [0.0]])
    assert find_clusters(points, 4, seed=0).tolist() == [1, 0, 0, 1, 0]
