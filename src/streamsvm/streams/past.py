"""Lags and scales, both made of earlier rows only."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A spread below this share of a column's mean is rounding error: the column is constant.
CONSTANT_SPREAD = 1e-12


def lagged(X: Array, lags: int) -> Array:
    """Return rows t − 1, …, t − lags side by side for each row t, with NaN before the start."""
    if lags >= len(X):
        raise ValueError(f"{lags} lags need more than {len(X)} rows; use fewer lags.")
    padded = np.vstack([np.full((lags, X.shape[1]), np.nan), X])
    return np.hstack([X[:, :0], *(padded[lags - k : -k] for k in range(1, lags + 1))])


def centre_and_scale(past: Array) -> tuple[Array, Array]:
    """Return each column's mean and standard deviation; a constant column has scale 1."""
    centre, spread = past.mean(axis=0), past.std(axis=0)
    return centre, np.where(spread > CONSTANT_SPREAD * np.abs(centre), spread, 1.0)
