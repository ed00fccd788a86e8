"""Assertions that hold an OnlineSVR against the dense references."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from tests import reference

# The promises of exactness, for targets of about unit scale. The solver settles to
# 1e-10 of that scale; predictions away from the rows amplify what is left.
OPTIMAL = 1e-8
SAME_PREDICTION = 1e-6


def kernel_of(model):
    """Return the reference kernel with the model's present parameters."""
    return reference.Kernel(model.kernel, model.gamma_, model.degree, model.coef0)


def bias_of(model):
    """Return b, which ``intercept_`` holds in an array as scikit-learn's does."""
    return model.intercept_[0]


def _problem(model, X, y, weights):
    """Pick the stored rows from the caller's data, in which row i has the id i."""
    ids = model.ids_
    C = model.C * (np.ones(len(ids)) if weights is None else weights[ids])
    return kernel_of(model)(X[ids], X[ids]), y[ids], C, model.epsilon


def assert_optimal(model, X, y, weights=None):
    """Assert the optimality conditions, with b in the middle of its interval."""
    problem, theta, b = _problem(model, X, y, weights), model.theta_, bias_of(model)
    assert reference.svr_violation(*problem, theta, b) <= OPTIMAL
    assert abs(b - reference.middle_bias(*problem, theta)) <= OPTIMAL


def assert_matches_batch_solve(model, X, y, weights=None, at=None):
    """Assert that predictions at the rows ``at`` (default X) are the reference's."""
    at = X if at is None else at
    theta, b = reference.solve_svr(*_problem(model, X, y, weights))
    expected = kernel_of(model)(at, X[model.ids_]) @ theta + b
    assert_allclose(model.predict(at), expected, rtol=0, atol=SAME_PREDICTION)


def assert_identical(model, twin):
    """Assert that two models hold the same rows and solution, bit for bit."""
    for name in ("ids_", "X_", "y_", "theta_", "sets_", "intercept_", "gamma_"):
        assert_array_equal(getattr(model, name), getattr(twin, name), err_msg=name)
