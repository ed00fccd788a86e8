"""Two classical models of normal rows. Each ignores the sensors that never moved in them.

Called on later rows, a model returns its statistics (rows, statistics) and, for each statistic,
the sensor that adds most to it.
"""

import numpy as np

from benchmarks.data import Array

EXPLAINED, RIDGE, TINY = 0.9, 1e-3, 1e-12


class Scaler:
    """Standardises by the rows that it was made from."""

    def __init__(self, rows: Array) -> None:
        self.mean = rows.mean(axis=0)
        self.spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)

    def __call__(self, rows: Array) -> Array:
        return (rows - self.mean) / self.spread


class PCA:
    """Hotelling's T² on the components that explain 90% of the variance, and Q on the rest."""

    def __init__(self, X: Array, calendar: Array) -> None:
        self.scale = Scaler(X)
        Z = self.scale(X)
        variances, axes = np.linalg.eigh(Z.T @ Z / len(Z))
        kept = np.cumsum(variances) > (1 - EXPLAINED) * variances.sum()
        self.axes, self.spreads = axes[:, kept], np.sqrt(variances[kept])

    def __call__(self, X: Array, calendar: Array) -> tuple[Array, Array]:
        Z = self.scale(X)
        scores = Z @ self.axes
        within, beyond = (scores / self.spreads) @ self.axes.T, Z - scores @ self.axes.T
        shares = np.stack([within, beyond], axis=1) ** 2
        return shares.sum(axis=2), shares.argmax(axis=2)


class Regression:
    """The largest standardised residual of a ridge fit of each sensor on the rest and the time."""

    def __init__(self, X: Array, calendar: Array) -> None:
        rows = np.hstack([X, calendar])
        self.scale = Scaler(rows)
        Z = self.scale(rows)
        # Column j of the inverse covariance is proportional to the residual of column j's fit.
        inverse = np.linalg.inv(Z.T @ Z / len(Z) + RIDGE * np.eye(Z.shape[1]))[:, : X.shape[1]]
        self.weights = inverse / np.maximum((Z @ inverse).std(axis=0), TINY)

    def __call__(self, X: Array, calendar: Array) -> tuple[Array, Array]:
        residuals = abs(self.scale(np.hstack([X, calendar])) @ self.weights)
        return residuals.max(axis=1, keepdims=True), residuals.argmax(axis=1, keepdims=True)
