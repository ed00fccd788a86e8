"""The strongest rival on a sliding window: SMO, warm-started, on a cached kernel matrix.

The pair selection is the second-order rule of Fan, Chen and Lin (2005), and the stopping rule
is LIBSVM's. Each row has one coefficient theta in [-C, C], and the coefficients sum to zero.
"""

import numpy as np
from numba import njit

from benchmarks.data import Array

TOLERANCE = 1e-3
_FLAT = 1e-12  # the least curvature along a pair
_BARRED = 1e100  # the offset of a direction that a bound rules out
_compiled = njit(cache=True, fastmath=True, error_model="numpy")


class WarmSMO:
    """An RBF SVR on a window as long as the first rows, which `stream` moves row by row."""

    def __init__(
        self, X: Array, y: Array, gamma: float, C: float, epsilon: float, tol: float = TOLERANCE
    ) -> None:
        self.columns, self.gamma, self.limits = X.T.copy(), gamma, (C, epsilon, tol)
        self.K = np.empty((len(y), len(y)))
        for x, row in zip(X, self.K, strict=True):
            _kernel_row(self.columns, x, gamma, row)
        self.theta, self.residual, self.learned = np.zeros(len(y)), y.copy(), 0
        self.intercept = _solve(self.K, self.theta, self.residual, *self.limits)

    def stream(self, X: Array, y: Array) -> Array:
        """Predict each row, then learn it in place of the oldest; return the predictions."""
        state = (self.columns, self.K, self.theta, self.residual, self.intercept, self.learned)
        predictions, self.intercept = _stream(X, y, *state, self.gamma, *self.limits)
        self.learned += len(y)
        return predictions


@_compiled
def _kernel_row(columns, x, gamma, out):
    out[:] = 0.0
    for feature in range(len(x)):
        for k in range(len(out)):
            out[k] += (columns[feature, k] - x[feature]) ** 2
    for k in range(len(out)):
        out[k] = np.exp(-gamma * out[k])


@_compiled
def _stream(X, y, columns, K, theta, residual, intercept, learned, gamma, C, epsilon, tol):
    predictions, row = np.empty(len(y)), np.empty(len(theta))
    for t in range(len(y)):
        slot = (learned + t) % len(theta)
        _kernel_row(columns, X[t], gamma, row)
        predictions[t] = row @ theta + intercept
        _hand_over(K, theta, residual, slot, C)
        row[slot] = 1.0
        columns[:, slot] = X[t]
        for k in range(len(row)):
            K[slot, k] = K[k, slot] = row[k]
        residual[slot] = y[t] - row @ theta
        intercept = _solve(K, theta, residual, C, epsilon, tol)
    return predictions, intercept


@_compiled
def _hand_over(K, theta, residual, slot, C):
    """Pass a row's coefficient to the most similar support vectors, so that the sum stays zero."""
    while theta[slot] != 0.0:
        sign, heir, nearest = np.sign(theta[slot]), -1, -1.0
        for k in range(len(theta)):
            if k != slot and theta[k] != 0.0 and sign * theta[k] < C and K[slot, k] > nearest:
                heir, nearest = k, K[slot, k]
        if heir < 0:  # what is left is rounding
            theta[slot] = 0.0
            return
        end = sign * C if sign * theta[heir] > 0 else 0.0
        step = sign * min(abs(theta[slot]), abs(end - theta[heir]))
        theta[heir] = end if step == end - theta[heir] else theta[heir] + step
        theta[slot] -= step
        _shift(K, residual, heir, slot, step)


@_compiled
def _shift(K, residual, i, j, step):
    """Update the residuals y - K theta after a step passed from row j to row i."""
    for k in range(len(residual)):
        residual[k] -= step * (K[i, k] - K[j, k])


@_compiled
def _offsets(theta, C, epsilon):
    """Return what the tube adds to a residual when its coefficient rises, and when it falls."""
    rise = -_BARRED if theta >= C else -epsilon if theta >= 0 else epsilon
    fall = _BARRED if theta <= -C else epsilon if theta <= 0 else -epsilon
    return rise, fall


@_compiled
def _argmax(values):
    """Find the largest of positive values. As integers they keep their order, and vectorise."""
    bits, top = values.view(np.int64), 0
    for k in range(len(bits)):
        top = max(top, bits[k])
    for k in range(len(bits)):
        if bits[k] == top:
            return k
    return 0


@_compiled
def _solve(K, theta, residual, C, epsilon, tol):
    """Move pairs until none violates optimality by `tol`, and return the intercept."""
    n = len(theta)
    rise, fall, work = np.empty(n), np.empty(n), np.empty(n)
    for k in range(n):
        rise[k], fall[k] = _offsets(theta[k], C, epsilon)
    # No row can offer less than this, so that the values searched are positive where it matters.
    floor = -np.abs(residual).max() - epsilon - 2 * C * n
    while True:
        for k in range(n):
            work[k] = residual[k] + rise[k] - floor
        i = _argmax(work)
        top, violators = residual[i] + rise[i], 0
        for k in range(n):
            gap = max(top - residual[k] - fall[k], 0.0)
            violators += gap >= tol
            work[k] = gap * gap / max(2 - 2 * K[i, k], _FLAT)
        if violators == 0:
            return (top + (residual + fall).min()) / 2
        j = _argmax(work)
        ceiling, bottom = C if theta[i] >= 0 else 0.0, -C if theta[j] <= 0 else 0.0
        free = (top - residual[j] - fall[j]) / max(2 - 2 * K[i, j], _FLAT)
        step = min(free, ceiling - theta[i], theta[j] - bottom)
        theta[i] = ceiling if step == ceiling - theta[i] else theta[i] + step
        theta[j] = bottom if step == theta[j] - bottom else theta[j] - step
        rise[i], fall[i] = _offsets(theta[i], C, epsilon)
        rise[j], fall[j] = _offsets(theta[j], C, epsilon)
        _shift(K, residual, i, j, step)
