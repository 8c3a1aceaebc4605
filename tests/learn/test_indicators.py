import numpy as np
import pytest

from tests.support.examples import as_matrix, coded
from xlscore.learn.indicators import Indicators
from xlscore.learn.inputs import Hyperplane


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [
        (200, (3,)),
        (500, (2, 5, 1, 30, 3, 2, 300, 7)),
        (25_000, (35, 4, 2, 33, 6, 5, 120)),
        (70_000, (9, 40, 3)),
    ],
)
def test_products_equal_those_of_the_written_out_matrix(rows, sizes):
    codes, _, weight = coded(rows, sizes)
    matrix, inputs = as_matrix(codes), Indicators(codes)
    plane = Hyperplane(np.random.default_rng(1).normal(size=sum(sizes)), 0.7)
    assert np.allclose(inputs.margins(plane), matrix @ plane.weights + 0.7)
    assert np.allclose(inputs.sums(weight), weight @ matrix)
    assert np.allclose(inputs.gram(weight), matrix.T * weight @ matrix)

    slope = np.cos(np.arange(rows))
    centred = matrix - np.average(matrix, axis=0, weights=weight)
    gradient, hessian, _ = inputs.centred_sums(slope, weight)
    assert np.allclose(gradient, slope @ centred)
    assert np.allclose(hessian, centred.T * weight @ centred)
