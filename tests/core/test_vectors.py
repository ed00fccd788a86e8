"""Order statistics of vectors, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from streamsvm.core import vectors

KINDS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "ties": lambda rng, n: rng.integers(-2, 3, n).astype(float),
    "constant": lambda rng, n: np.full(n, -1.5),
    "rising": lambda rng, n: np.arange(float(n)),
    "falling": lambda rng, n: -np.arange(float(n)),
    "around zero": lambda rng, n: rng.choice([-0.0, 0.0, -5e-324, 5e-324], n),
    "neighbours": lambda rng, n: -1 + 2.0**-53 * rng.integers(3, size=n),
    "all sizes": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
}


@pytest.fixture(params=KINDS)
def samples(request):
    rng = np.random.default_rng(0)
    return [KINDS[request.param](rng, n) for n in (*range(1, 40), 256, 1001)]


def test_the_median_is_numpys_and_only_reorders_its_input(samples):
    for values in samples:
        reordered = values.copy()
        assert vectors.median(reordered) == np.median(values)
        assert_array_equal(np.sort(reordered), np.sort(values))


def test_select_finds_every_rank(samples):
    for values in samples:
        found = [vectors.select(values.copy(), k) for k in range(len(values))]
        assert_array_equal(found, np.sort(values))


def test_the_extremes_are_numpys(samples):
    for values in samples:
        assert values[vectors.argmax(values)] == values.max()
        assert vectors.smallest(values) == values.min()
