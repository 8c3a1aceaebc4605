import numpy as np

from xlscore.learn.regions import class_depths, cluster_depths

PAIRS = np.array([(1, 0), (2, 0), (2, 1)])


def test_a_cluster_that_wins_all_its_pairs_is_deepest_however_narrowly_it_wins():
    assert cluster_depths(PAIRS, np.array([[0.1, -9.0, -0.2]])).tolist() == [[-0.1, 0.1, -9.0]]


def test_without_an_outright_winner_the_narrowest_defeat_decides():
    assert cluster_depths(PAIRS, np.array([[3.0, -1.0, 2.0]])).tolist() == [[-3.0, -2.0, -1.0]]


def test_a_class_is_as_deep_as_its_best_cluster_and_one_without_clusters_never_wins():
    first, absent, last = class_depths(np.array([0, 0, 2]), np.array([[-3.0, -2.0, -5.0]]))[0]
    assert (first, last) == (-2, -5)
    assert absent < last
