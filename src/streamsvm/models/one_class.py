"""The online one-class support vector machine."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from streamsvm import checks
from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.qp.start import Terms
from streamsvm.models.base import parameters
from streamsvm.models.qp import QPModel
from streamsvm.models.svr_trace import Move
from streamsvm.one_row import Row

TIE = 10
"""A decision within this many of the solver's tolerances of zero is zero: on the boundary."""

LEAST_NU = 1e-9
"""Under this, coefficients could not be told from zero."""


class OnlineOneClassSVM(OutlierMixin, QPModel):  # type: ignore[misc]
    """A one-class SVM that learns and forgets rows, and always equals a fresh fit.

    Parameters and signs are those of `sklearn.svm.OneClassSVM`. Ids and errors are as in
    `OnlineSVR`. Unlike in `ORLSSVDD`, to forget a row is the same as never to have seen it.

    Parameters
    ----------
    kernel, gamma, degree, coef0, window
        As in `OnlineSVR`.
    nu : float
        From 1e-9 to 1. At most this share of the stored rows lies outside the boundary, and
        at least this share on or outside it.

    Examples
    --------
    >>> import numpy as np
    >>> from streamsvm import OnlineOneClassSVM
    >>> detector = OnlineOneClassSVM(nu=0.1, gamma=0.1, window=200)
    >>> _ = detector.stream(np.random.default_rng(0).normal(size=(300, 2)))
    >>> detector.predict([[0, 0], [8, 8]]).tolist()
    [1, -1]
    """

    _kind = "OnlineOneClassSVM"
    _shaping = parameters("nu")

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        nu: float = 0.5,
        window: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.window = window

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then solve for these rows (with a window, the newest), ignoring y."""
        with self._all_or_nothing():
            self._check_parameters()
            table = self._table(X, reset=True)
            self._fit(table, np.zeros(len(table)), sample_weight)
        return self

    def partial_fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn more rows, as `OnlineSVR.partial_fit` does. `y` is ignored."""
        with self._all_or_nothing(unless_interrupted=True):
            self._check_parameters()
            table = self._table(X)
            self._extend(table, np.zeros(len(table)), sample_weight)
        return self

    def stream(
        self, X: ArrayLike, *, sample_weight: ArrayLike | None = None, jobs: int = 1
    ) -> Floats:
        """Judge each row, then learn it. Return the decisions, NaN while the model is empty.

        **Positive is normal**, as in `decision_function`, and unlike in `ORLSSVDD.stream`. `jobs`
        is as in `OnlineSVR.stream`.
        """
        with self._all_or_nothing(unless_interrupted=True):
            self._check_parameters()
            table = self._table(X)
            return self._tied(self._stream(table, np.zeros(len(table)), sample_weight, jobs))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return f at each row of X: **positive is normal**, unlike `score_one`."""
        return self._tied(self._fitted().predict(self._table(X)))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Return `decision_function` plus `offset_`: **higher is more normal**."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: ArrayLike) -> Ints:
        """Return 1 for a row inside or on the boundary, and −1 for one outside it."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def learn_one(self, x: Row, weight: float = 1.0) -> int:
        """Learn one row, a sequence or a mapping matched by name, and return its id."""
        return self._learn_one(x, 0.0, weight)

    def score_one(self, x: Row) -> float:
        """Return minus `decision_function` for one row: **higher is more anomalous**."""
        f = self._fitted().predict_one(self._row(x))
        return 0.0 if abs(f) <= TIE * self._solver.tolerance else -f

    def predict_one(self, x: Row) -> int:
        """Return 1 or −1 for one row, as `predict` does."""
        return -1 if self.score_one(x) > 0 else 1

    def update(self, row_id: int, x: Row | None = None, weight: float | None = None) -> Self:
        """Correct a stored row. It keeps its id, and so its place in the window."""
        return self._update(row_id, x, None, weight)

    def trace(self, x: Row, weight: float = 1.0) -> list[Move]:
        """Learn a row as `learn_one` does, and return every move that this took."""
        return self._trace(x, 0.0, weight)

    def leave_one_out(self) -> Floats:
        """Return each stored row's decision had it never been seen; NaN if no other has weight."""
        return self._tied(super().leave_one_out())

    @property
    def offset_(self) -> Floats:
        """Minus `intercept_`."""
        return -self.intercept_

    def _tied(self, f: Floats) -> Floats:
        return np.where(np.abs(f) <= TIE * self._solver.tolerance, 0.0, f)

    def _check_parameters(self) -> kernels.Kernel:
        checks.number("nu", self.nu, LEAST_NU, 1.0)
        return self._checked_kernel()

    def _terms(self, kernel: kernels.Kernel) -> Terms:
        return Terms(kernel, nu=self.nu)

    def _box(self, shaping: tuple[Any, ...]) -> tuple[float, float]:
        return 0.0, 1.0
