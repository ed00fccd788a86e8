"""The boxes of the search for delays, against their definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from streamsvm.core import boxes

SHAPES = np.array([(0, 1), (3, 1), (2, 4), (0, 12)])


def written(past, rho):
    out = np.empty((2, len(SHAPES), past.shape[1] - 1), np.float32)
    boxes.write(past, SHAPES, rho, np.zeros((len(past) + 3, past.shape[1])), out)
    return out


@pytest.mark.parametrize("rho", [0.0, 0.9])
@pytest.mark.parametrize("labels", [17, 64])
def test_each_line_is_the_centred_difference_of_a_box_or_of_its_square(rho, labels):
    past = 3 + np.random.default_rng(0).standard_t(2, size=(12, labels))
    means = np.array([past[delay : delay + width].mean(axis=0) for delay, width in SHAPES])
    z = (means - means.mean(axis=1, keepdims=True)) / means.std(axis=1, keepdims=True)
    values = np.array([z, np.minimum(z**2, boxes.CURVE_CAP)])
    differences = values[..., 1:] - rho * values[..., :-1]
    assert (z**2 > boxes.CURVE_CAP).any()
    assert_allclose(
        written(past, rho), differences - differences.mean(axis=2, keepdims=True), atol=1e-4
    )


def test_an_input_that_never_moves_gives_zeros():
    assert_allclose(written(np.full((12, 30), 0.1), 0.5), 0.0, atol=1e-8)
