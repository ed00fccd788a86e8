"""Lanes, compiled and not, and the loops that are written in them, against NumPy."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm.core import vectors
from streamsvm.core.lanes import across, fused, load, spread, store


def scale_and_sum(values, out):
    lanes = fused(spread(3.0), load(values, 1), load(values, 5))
    store(out, 2, lanes)
    return across(lanes)


def move_up(values):
    store(values, 0, load(values, 1))


both_ways = pytest.mark.parametrize("built", [lambda function: function, numba.njit])


@both_ways
def test_lanes_start_anywhere_and_touch_eight_places(built):
    values, out = 2.0 ** np.arange(13), np.zeros(11)
    expected = 3 * values[1:9] + values[5:]
    assert built(scale_and_sum)(values, out) == expected.sum()
    assert_array_equal(out, np.pad(expected, (2, 1)))


@both_ways
def test_integers_are_moved_unchanged(built):
    before = np.array([0, -1, 1, 2**63 - 1, -(2**63), 0x7FF0000000000001, 6, 7, 8])
    values = before.copy()
    built(move_up)(values)
    assert_array_equal(values, [*before[1:], 8])


@pytest.mark.parametrize("length", range(0, 80, 8))
def test_lines_are_combined_once_into_every_place_and_no_further(length):
    rng = np.random.default_rng(0)
    A, before, factors = rng.normal(size=(9, 88)), rng.normal(size=88), rng.normal(size=5)
    lines, out = np.array([7, 0, 3, 8, 1]), before.copy()
    vectors.combine(out[:length], A, lines, factors)
    assert_allclose(out[:length], (before + factors @ A[lines])[:length], rtol=0, atol=1e-14)
    assert_array_equal(out[length:], before[length:])


@pytest.mark.parametrize("room", [1, 7])
def test_without_compilation_a_lack_of_room_raises(room):
    with pytest.raises(ValueError, match="shape"):
        load(np.zeros(8 + room), 8)
    with pytest.raises(ValueError, match="shape"):
        store(np.zeros(8 + room), 8, spread(1.0))
