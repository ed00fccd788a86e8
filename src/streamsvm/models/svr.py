"""Online support vector regression."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from streamsvm import checks
from streamsvm.core import kernels
from streamsvm.core.buffers import Floats
from streamsvm.core.qp.start import Terms
from streamsvm.models.base import parameters
from streamsvm.models.qp import QPModel
from streamsvm.models.svr_trace import Move
from streamsvm.one_row import Row


class OnlineSVR(RegressorMixin, QPModel):  # type: ignore[misc]
    """Support vector regression that learns and forgets rows, and always equals a fresh fit.

    The parameters mean what they mean in `sklearn.svm.SVR`. Features are taken as given, so scale
    them. Each learned row gets an id: 0, 1, 2, … in order of learning, restarting at `fit`. Bad
    input raises `ValueError`, an unknown id `KeyError`, and the model is then unchanged.

    Parameters
    ----------
    kernel : {"rbf", "laplacian", "poly", "linear"}
        The kernel.
    gamma : float or {"scale", "auto", "median"}
        A name is taken from the rows at `fit`. A model that starts empty estimates it again, by an
        exact re-solve, at 2, 4, … 1,024 rows learned, and then keeps it.
    degree : int
        The degree of the poly kernel.
    coef0 : float
        The constant of the poly kernel, at least 0.
    C : float
        The bound on each coefficient, for a row of weight 1.
    epsilon : float
        The half-width of the tube within which an error costs nothing.
    window : int or None
        Keep only this many of the newest rows.
    quantile : float or None
        Predict this quantile τ of the target, with coefficients in [(τ − 1)C, τC]. With
        `epsilon=0`, at most a share τ of the rows then lies under the curve, and 1 − τ over it.

    Examples
    --------
    >>> from streamsvm import OnlineSVR
    >>> model = OnlineSVR(kernel="linear", C=10, epsilon=0)
    >>> [model.learn_one([x], 2 * x) for x in (0, 1, 2)]
    [0, 1, 2]
    >>> round(model.forget(1).predict_one([5]), 6)
    10.0
    """

    _kind = "OnlineSVR"
    _shaping = parameters("epsilon", "C", "quantile")

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        epsilon: float = 0.1,
        window: int | None = None,
        quantile: float | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.epsilon = epsilon
        self.window = window
        self.quantile = quantile

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then solve for these rows at once (with a window, the newest)."""
        with self._all_or_nothing():
            self._check_parameters()
            self._fit(*self._table_and_targets(X, y, reset=True), sample_weight)
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn more rows. Where it is quicker than `stream`, they take one solve."""
        with self._all_or_nothing(unless_interrupted=True):
            self._check_parameters()
            self._extend(*self._table_and_targets(X, y), sample_weight)
        return self

    def stream(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, jobs: int = 1
    ) -> Floats:
        """Predict each row, then learn it. Return the predictions, NaN while the model is empty.

        With a window, `jobs` cores share a long stream. That changes only the rounding.
        """
        with self._all_or_nothing(unless_interrupted=True):
            self._check_parameters()
            return self._stream(*self._table_and_targets(X, y), sample_weight, jobs)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict each row of X."""
        return self._fitted().predict(self._table(X))

    def learn_one(self, x: Row, y: float, weight: float = 1.0) -> int:
        """Learn one row, a sequence or a mapping matched by name, and return its id."""
        return self._learn_one(x, checks.value("y", y), weight)

    def predict_one(self, x: Row) -> float:
        """Predict one row. Raises `NotFittedError` while the model holds none."""
        prediction = self._started().predict_one(self._row(x))
        if prediction != prediction:  # NaN, which an empty model gives
            self._fitted()
        return prediction

    def update(
        self, row_id: int, x: Row | None = None, y: float | None = None, weight: float | None = None
    ) -> Self:
        """Correct a stored row. It keeps its id, and so its place in the window."""
        return self._update(row_id, x, y, weight)

    def trace(self, x: Row, y: float, weight: float = 1.0) -> list[Move]:
        """Learn a row as `learn_one` does, and return every move that this took."""
        return self._trace(x, checks.value("y", y), weight)

    def trace_repair(self, row_id: int, y: float) -> list[Move]:
        """Change a row's target under the solution, and return the moves that repair it.

        The result is that of `update(row_id, y=y)`. The moves are those with which the solver
        mends any invalid row, such as one that rounding has pushed out of its set.
        """
        self._known([row_id])
        problem = self._solver.problem()
        problem.y[problem.ids == row_id] = checks.value("y", y)
        return self._traced(lambda: self._solver.repair(problem))

    @property
    def y_(self) -> Floats:
        """The targets of the stored rows."""
        return self._started().problem().y

    def _check_parameters(self) -> kernels.Kernel:
        checks.number("C", self.C, strict=True)
        checks.number("epsilon", self.epsilon)
        if self.quantile is not None:
            checks.number("quantile", self.quantile, 0.0, 1.0, strict=True)
        return self._checked_kernel()

    def _terms(self, kernel: kernels.Kernel) -> Terms:
        return Terms(kernel, self.epsilon)

    def _box(self, shaping: tuple[Any, ...]) -> tuple[float, float]:
        *_, C, tau = shaping
        lower, upper = (-1.0, 1.0) if tau is None else (float(tau) - 1, float(tau))
        return lower * float(C), upper * float(C)
