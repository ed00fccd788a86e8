"""Seeded data and the kernels that both models are tested with."""

import numpy as np
import pytest

from tests.reference import Kernel

RBF = Kernel("rbf", gamma=0.5)
LAPLACIAN = Kernel("laplacian", gamma=0.4)
POLY = Kernel("poly", gamma=0.3, degree=3, coef0=1.0)
LINEAR = Kernel("linear")


def for_kernels(*kernels):
    """Run a test once for each kernel, which it takes as its argument ``kernel``."""
    return pytest.mark.parametrize("kernel", kernels, ids=[k.kernel for k in kernels])


every_kernel = for_kernels(RBF, LAPLACIAN, POLY, LINEAR)


def cloud(rows, features=3, seed=0):
    """Return standard normal rows."""
    return np.random.default_rng(seed).normal(size=(rows, features))


def wave(rows, features=3, seed=0, noise=0.2):
    """Return rows and a noisy smooth target, which at C = 1 fills all three sets."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, np.sin(X[:, 0]) + 0.5 * X[:, -1] + noise * rng.normal(size=rows)
