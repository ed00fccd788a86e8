"""Seeded streams, and comparison of results."""

import numpy as np
from numpy.testing import assert_array_equal


def plant(rows, seed=0):
    """Return three features, and a label that also remembers its own past."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    y = np.sin(X[:, 0]) + 0.5 * X[:, 1] + 0.05 * rng.normal(size=rows)
    for t in range(1, rows):
        y[t] += 0.6 * y[t - 1]
    return X, y


def assert_same(first, second):
    """Require two results to agree in every field, bit for bit."""
    for ours, theirs in zip(first, second, strict=True):
        assert_array_equal(ours, theirs)
