"""What the three learners share: how they take their inputs and costs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tests.support.examples import coded, gaussian
from xlscore.errors import XlscoreError
from xlscore.learn.inputs import Codes
from xlscore.learn.packed import pack
from xlscore.learn.perceptron import perceptron
from xlscore.learn.pocket import pocket
from xlscore.learn.svm import svm

each_learner = pytest.mark.parametrize("learn", [pocket, perceptron, svm])


def same(one, other):
    return np.array_equal(one.weights, other.weights) and one.offset == other.offset


@given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 0, 0, 1, -2.5])))
def test_packing_loses_nothing(matrix):
    assert np.array_equal(pack(matrix).matrix(), matrix)


@each_learner
def test_a_negative_cost_is_a_row_of_the_other_class(learn):
    inputs, is_good, cost = coded(200)
    flipped = np.arange(200) % 7 == 0
    assert same(
        learn(inputs, is_good ^ flipped, np.where(flipped, -cost, cost)), learn(inputs, is_good, cost)
    )


@each_learner
def test_a_row_without_cost_takes_no_part(learn):
    inputs, is_good, cost = gaussian(200)
    kept = np.arange(200) % 3 > 0
    assert same(learn(inputs, is_good, cost * kept), learn(inputs[kept], is_good[kept], cost[kept]))


@each_learner
def test_where_only_one_class_has_a_cost_everyone_goes_to_it(learn):
    inputs, is_good, cost = coded(50)
    assert (learn(inputs, is_good, cost * is_good).margins(inputs) > 0).all()
    assert (learn(inputs, is_good, cost * ~is_good).margins(inputs) < 0).all()
    assert (learn(inputs, is_good, cost * 0).margins(inputs) > 0).all()


@each_learner
@pytest.mark.parametrize(
    "inputs", [np.zeros((9, 4)), np.full((9, 2), 7.0), Codes(np.empty((9, 0), np.uint16), np.zeros(1, int))]
)
def test_inputs_that_tell_nothing_give_the_cheaper_constant_rule(learn, inputs):
    is_good = np.arange(9) < 6
    assert (learn(inputs, is_good, np.where(is_good, 1.0, 9.0)).margins(inputs) < 0).all()


@each_learner
def test_the_callers_arrays_may_have_any_layout_and_are_left_alone(learn):
    inputs, is_good, cost = gaussian(100)
    inputs = np.round(10 * inputs)
    for array in inputs, is_good, cost:
        array.flags.writeable = False
    before = inputs.copy()
    assert same(learn(np.asfortranarray(inputs, np.int32), is_good, cost), learn(inputs, is_good, cost))
    assert np.array_equal(inputs, before)


@pytest.mark.parametrize("learn", [pocket, perceptron])
def test_the_seed_decides_the_result(learn):
    table = coded(200)
    assert same(learn(*table, seed=2**32 - 1), learn(*table, seed=2**32 - 1))
    assert not same(learn(*table, seed=1), learn(*table, seed=2))


@each_learner
def test_inputs_that_a_compiled_loop_would_misread_are_refused(learn):
    codes, is_good, cost = coded(20)
    with pytest.raises(ValueError, match="no bin"):
        learn(replace(codes, bins=codes.bins + 4), is_good, cost)
    with pytest.raises(ValueError, match="do not agree"):
        learn(replace(codes, basis=(np.eye(2),) * 14), is_good, cost)
    with pytest.raises(ValueError, match="differ in length"):
        learn(codes, is_good[1:], cost[1:])
    with pytest.raises(XlscoreError, match="infinite or missing"):
        learn(codes, is_good, cost * np.nan)
