"""Online support vector regression."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from streamsvm import checks
from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.svr import optimality
from streamsvm.core.svr.solver import SVRSolver
from streamsvm.core.svr.start import Problem, rebalanced
from streamsvm.errors import InputError
from streamsvm.models.base import KernelModel, parameters
from streamsvm.models.svr_trace import Move, MoveRecorder
from streamsvm.one_row import Row


class OnlineSVR(RegressorMixin, KernelModel[SVRSolver]):  # type: ignore[misc]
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
    _solver: SVRSolver
    _shaping = parameters("epsilon", "C")

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        epsilon: float = 0.1,
        window: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.epsilon = epsilon
        self.window = window

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then solve for these rows at once (with a window, the newest)."""
        with self._all_or_nothing():
            self._check_parameters()
            table, targets = self._table(X, y, reset=True)
            n, kept = len(targets), self._newest()
            bounds = self._bounds(sample_weight, n)
            if not bounds.any():
                raise InputError("Every sample weight is zero. Give at least one row some weight.")
            columns = (table, targets, bounds, np.arange(n), np.zeros(n))
            self._solver = self._solve(self.gamma, Problem._make(part[kept] for part in columns), n)
            self._applied, self._estimate_at = self._shaping(self), 0
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn more rows, in order."""
        self.stream(X, y, sample_weight)
        return self

    def stream(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Floats:
        """Predict each row, then learn it. Return the predictions, NaN while the model is empty."""
        with self._all_or_nothing(in_place=True):
            self._check_parameters()
            table, targets = self._table(X, y, reset=not hasattr(self, "_solver"))
            return self._learn(table, targets, self._bounds(sample_weight, len(targets)))

    def predict(self, X: ArrayLike) -> Floats:
        """Predict each row of X."""
        return self._fitted().predict(self._table(X, reset=False))

    def learn_one(self, x: Row, y: float, weight: float = 1.0) -> int:
        """Learn one row, a sequence or a mapping matched by name, and return its id."""
        y, weight = checks.value("y", y), checks.value("weight", weight, 0.0)
        if self._steady():
            self._solver.learn_one(self._row(x), y, self._C * weight)
        else:
            with self._all_or_nothing(in_place=True):
                self._check_parameters()
                self._learn(self._row(x)[None], np.array([y]), np.array([float(self.C) * weight]))
        return self._solver.next_id - 1

    def predict_one(self, x: Row) -> float:
        """Predict one row. Raises `NotFittedError` while the model holds none."""
        prediction = self._started().predict_one(self._row(x))
        if prediction != prediction:
            self._fitted()
        return prediction

    def update(
        self, row_id: int, x: Row | None = None, y: float | None = None, weight: float | None = None
    ) -> Self:
        """Correct a stored row. It keeps its id, and so its place in the window."""
        at = self._position(row_id)
        stored = self._solver.state.rows
        row = stored.X[:, at].copy() if x is None else self._row(x)
        target = stored.y[at] if y is None else checks.value("y", y)
        bound = stored.C[at] if weight is None else self._C * checks.value("weight", weight, 0.0)
        if x is None and y is None:
            self._solver.rebound(at, bound)
        else:
            self._solver.learn_one(row, target, bound, replacing=at)
        return self

    def leave_one_out(self) -> Floats:
        """Return, for each stored row, what the model would predict had it never seen that row.

        Each row is forgotten exactly and learned again, on a copy. A row that is the only one with
        any weight gets NaN.
        """
        return self._in_order(optimality.leave_one_out(self._fitted()))

    def kkt_violation(self) -> float:
        """Return the worst breach of the optimality conditions, recomputed, in the units of y."""
        return optimality.violation(self._started())

    def trace(self, x: Row, y: float, weight: float = 1.0) -> list[Move]:
        """Learn a row as `learn_one` does, and return every move that this took."""
        with self._all_or_nothing(in_place=True):
            row = self._row(x)
            self._prepare()
            return self._traced(lambda: self.learn_one(row, y, weight))

    def trace_forget(self, row_id: int) -> list[Move]:
        """Forget a row, and return every move that this took."""
        self._position(row_id)
        return self._traced(lambda: self.forget(row_id))

    def trace_repair(self, row_id: int, y: float) -> list[Move]:
        """Change a row's target under the solution, and return the moves that repair it.

        The result is that of `update(row_id, y=y)`. The moves are those with which the solver
        mends any invalid row, such as one that rounding has pushed out of its set.
        """
        self._position(row_id)
        problem = self._solver.problem()
        problem.y[problem.ids == row_id] = checks.value("y", y)
        return self._traced(lambda: self._solver.repair(self._solver.now.epsilon, problem))

    @property
    def X_(self) -> Floats:
        """The features of the stored rows."""
        return self._started().problem().X

    @property
    def y_(self) -> Floats:
        """The targets of the stored rows."""
        return self._started().problem().y

    @property
    def sample_weight_(self) -> Floats:
        """The weights of the stored rows."""
        return self._started().problem().C / self._C

    @property
    def theta_(self) -> Floats:
        """The coefficient of every stored row, zeros included."""
        return self._started().problem().theta

    @property
    def sets_(self) -> NDArray[np.str_]:
        """The set of every stored row: "support", "error" or "remaining"."""
        problem = self._started().problem()
        return optimality.sets(problem.theta, problem.C)

    @property
    def support_(self) -> Ints:
        """The positions in `ids_` of the support vectors: the Support and the Error rows."""
        return np.flatnonzero(self.sets_ != "remaining")

    @property
    def support_vectors_(self) -> Floats:
        """The features of the support vectors."""
        return self.X_[self.support_]

    @property
    def dual_coef_(self) -> Floats:
        """The coefficients of the support vectors, of shape (1, support vectors)."""
        return self.theta_[None, self.support_]

    @property
    def n_support_(self) -> Ints:
        """The number of support vectors, of shape (1,)."""
        return np.array([len(self.support_)])

    @property
    def coef_(self) -> Floats:
        """The weight of each feature, of shape (1, features). For the linear kernel only."""
        if self._started().state.kernel.kind != kernels.LINEAR:
            raise AttributeError("coef_ is only available with kernel='linear'.")
        return self.theta_[None] @ self.X_

    @property
    def intercept_(self) -> Floats:
        """The bias, of shape (1,). Where it is not unique, the middle of its interval."""
        return np.array([self._started().intercept])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_solver") and not self._solver.now.empty

    @property
    def _C(self) -> float:
        """The C of the present solution, which `set_params` alone does not change."""
        return float(self._applied[-1])

    def _findings(self) -> dict[str, Any]:
        sets = self.sets_.tolist()
        return {
            "sets": {name: sets.count(name) for name in ("support", "error", "remaining")},
            "intercept": self._solver.intercept,
            "optimality violation": self.kkt_violation(),
        }

    def _check_parameters(self) -> kernels.Kernel:
        checks.number("C", self.C, strict=True)
        checks.number("epsilon", self.epsilon)
        return self._checked_kernel()

    def _bounds(self, sample_weight: Any, n: int) -> Floats:
        weights = np.asarray(1.0 if sample_weight is None else sample_weight, np.float64)
        if weights.shape not in ((), (n,)):
            raise InputError(
                f"sample_weight needs one number for each of {n} rows; got shape {weights.shape}."
            )
        weights = checks.finite("sample_weight", np.broadcast_to(weights, n))
        if (weights < 0).any():
            raise InputError(
                f"sample_weight at row {np.argmax(weights < 0)} is negative. Use 0 or more."
            )
        return float(self.C) * weights

    def _empty_solver(self, kernel: kernels.Kernel) -> SVRSolver:
        return SVRSolver.empty(kernel, self.epsilon, self.n_features_in_, self.window)

    def _resolved(self, gamma: float | str) -> SVRSolver:
        self._check_parameters()
        problem = Problem._make(part[self._newest()] for part in self._solver.problem())
        ratio = float(self.C) / self._C
        problem = rebalanced(problem._replace(C=problem.C * ratio, theta=problem.theta * ratio))
        return self._solve(gamma, problem, self._solver.next_id)

    def _solve(self, gamma: float | str, problem: Problem, next_id: int) -> SVRSolver:
        kernel = self._kernel_for(gamma, problem.X, problem.C)
        return SVRSolver.solve(kernel, self.epsilon, problem, self.window, next_id)

    def _traced(self, change: Callable[[], object]) -> list[Move]:
        recorder = MoveRecorder(self._solver)
        self._solver.trace(change, recorder.record)
        return recorder.finish(self._solver)
