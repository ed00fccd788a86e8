"""Kernels, a column at a time.

    rbf        exp(−gamma·‖x − z‖²)          poly    (gamma·x·z + coef0)^degree
    laplacian  exp(−gamma·‖x − z‖₁)          linear  x·z

Stored rows are kept feature by feature, in an array X of shape (features, rows), so that a column
of kernel values vectorises. No sum here is reordered: k(x, z) has the same bits wherever and
whenever it is computed, which is why a model file need not hold kernel values.
"""

import math
from typing import NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.vectors import dot, fill

NAMES = ("rbf", "laplacian", "poly", "linear")
RBF, LAPLACIAN, POLY, LINEAR = range(4)

_UNDERFLOW = -700.0
_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k·high is exact
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))


class Kernel(NamedTuple):
    """A kernel and its parameters."""

    kind: int
    gamma: float
    degree: int = 3
    coef0: float = 0.0


@jit
def column(kernel: Kernel, X: Floats, x: Floats, out: Floats) -> None:
    """Write k(x, xᵢ) for the first len(out) stored rows. Cost: rows × features."""
    compare(kernel.kind, X, x, out)
    if kernel.kind <= LAPLACIAN:
        decay(out, kernel.gamma, 0.0)
    elif kernel.kind == POLY:
        _power(out, kernel)


@jit
def compare(kind: int, X: Floats, x: Floats, out: Floats) -> None:
    """Write the distance, or for poly and linear the product, of x with each stored row."""
    fill(out, 0.0)
    blocked = len(x) // 4 * 4
    for j in range(0, blocked, 4):
        a, b, c, d = X[j], X[j + 1], X[j + 2], X[j + 3]
        xa, xb, xc, xd = x[j], x[j + 1], x[j + 2], x[j + 3]
        for i in range(len(out)):
            half = _add_term(kind, _add_term(kind, out[i], a[i], xa), b[i], xb)
            out[i] = _add_term(kind, _add_term(kind, half, c[i], xc), d[i], xd)
    for j in range(blocked, len(x)):
        a, xa = X[j], x[j]
        for i in range(len(out)):
            out[i] = _add_term(kind, out[i], a[i], xa)


@jit_inline
def _add_term(kind: int, so_far: float, a: float, b: float) -> float:
    gap = abs(a - b)
    left = gap if kind <= LAPLACIAN else a
    right = gap if kind == RBF else 1.0 if kind == LAPLACIAN else b
    return so_far + left * right


@jit
def decay(values: Floats, gamma: float, origin: float) -> None:
    """Replace each value d ≥ origin by exp(−gamma·(d − origin)), to 2 ulp.

    `np.exp` would be a scalar call. With t = k·ln 2 + r and |r| ≤ ½ ln 2, exp t = 2ᵏ·exp r, and
    the Taylor series of exp r vectorises.
    """
    for i in range(len(values)):
        exponent = gamma * (origin - values[i])
        t = exponent if exponent > _UNDERFLOW else _UNDERFLOW
        rounded = t * _LOG2_E + _ROUNDER
        k = rounded - _ROUNDER
        r = t - k * _LN2_HIGH - k * _LN2_LOW
        c, r2 = _TAYLOR, r * r
        r4 = r2 * r2  # Estrin's scheme: three short chains in place of one long one
        low = c[1] + c[2] * r + (c[3] + c[4] * r) * r2
        middle = c[5] + c[6] * r + (c[7] + c[8] * r) * r2
        high = c[9] + c[10] * r + (c[11] + c[12] * r) * r2
        series = 1 + r * (low + (middle + high * r4) * r4)
        two_to_k = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
        values[i] = series * two_to_k if exponent > _UNDERFLOW else 0.0


@jit_inline
def _power(values: Floats, kernel: Kernel) -> None:
    gamma, degree, coef0 = kernel.gamma, kernel.degree, kernel.coef0
    for i in range(len(values)):
        base = gamma * values[i] + coef0
        square = base * base
        values[i] = (base if degree & 1 else 1.0) * (square if degree & 2 else 1.0)
        if degree > 3:
            values[i] *= (square * square) ** (degree >> 2)


@jit
def diagonal(kernel: Kernel, x: Floats) -> float:
    """Return k(x, x)."""
    if kernel.kind <= LAPLACIAN:
        return 1.0
    product = dot(x, x)
    if kernel.kind == LINEAR:
        return product
    return float((kernel.gamma * product + kernel.coef0) ** kernel.degree)


@jit
def stored_column(kernel: Kernel, X: Floats, row: int, x: Floats, out: Floats) -> None:
    """Write the kernel column of a stored row. `x` is scratch, and ends up holding that row."""
    for j in range(len(x)):
        x[j] = X[j, row]
    column(kernel, X, x, out)


@jit
def expand(
    kernel: Kernel, X: Floats, theta: Floats, queries: Floats, k: Floats, out: Floats
) -> None:
    """Write Σᵢ θᵢ k(x, xᵢ) for each row x of `queries`. `k` is scratch, as long as `theta`."""
    for q in range(len(queries)):
        column(kernel, X, queries[q], k)
        out[q] = dot(k, theta)


def diagonals(kernel: Kernel, X: Floats) -> Floats:
    """Return k(x, x) for each row of X, of shape (rows, features)."""
    out = np.empty(len(X))
    _diagonals(kernel, X, out)
    return out


@jit
def _diagonals(kernel: Kernel, X: Floats, out: Floats) -> None:
    for i in range(len(X)):
        out[i] = diagonal(kernel, X[i])


def matrix(kernel: Kernel, X: Floats, Z: Floats) -> Floats:
    """Return k(x, z) for each row x of X and z of Z, both of shape (rows, features)."""
    out = np.empty((len(X), len(Z)))
    _matrix(kernel, np.array(X, order="C"), np.array(Z.T, order="C"), out)
    return out


@jit
def _matrix(kernel: Kernel, X: Floats, stored: Floats, out: Floats) -> None:
    for i in range(len(X)):
        column(kernel, stored, X[i], out[i])
