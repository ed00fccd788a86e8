"""Kernel widths taken from the data."""

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit
from streamsvm.core.vectors import median

NAMES = ("scale", "auto", "median")
MEDIAN_ROWS = 2048
"""The median distance is taken over at most this many rows, evenly spaced."""

_EXTREME = 1e200  # keeps gamma finite, whatever the units


def estimate(name: str, kind: int, X: Floats, weights: Floats) -> float:
    """Return the gamma that a name stands for, on rows X of shape (rows, features).

    "scale" is 1/(features × variance), "auto" 1/features, and "median" 4 over the median non-zero
    squared distance (for the Laplacian kernel, L1 distance). Rows that do not vary give 1.
    """
    if name == "auto":
        return 1 / X.shape[1]
    X, weights = X[weights > 0], weights[weights > 0]
    if len(X) == 0 or X.min() == X.max():
        return 1.0
    if name == "scale":
        mean = np.average(X.mean(axis=1), weights=weights)
        spread = X.shape[1] * np.average(((X - mean) ** 2).mean(axis=1), weights=weights)
    else:
        spread = (
            _median_distance(kernels.LAPLACIAN if kind == kernels.LAPLACIAN else kernels.RBF, X) / 4
        )
    return float(1 / max(spread, 1 / _EXTREME)) if spread > 0 else 1.0


def _median_distance(kind: int, X: Floats) -> float:
    X = np.ascontiguousarray(X[:: -(-len(X) // MEDIAN_ROWS)])
    distances = np.empty(len(X) * (len(X) - 1) // 2)
    _distances(kind, X, np.ascontiguousarray(X.T), distances)
    if not distances.all():
        distances = distances[distances > 0]
    return median(distances) if len(distances) else 0.0


@jit
def _distances(kind: int, X: Floats, stored: Floats, out: Floats) -> None:
    for i in range(1, len(X)):
        kernels.compare(kind, stored, X[i], out[i * (i - 1) // 2 : i * (i + 1) // 2])
