"""The base of the estimators that the QP solver serves. Each supplies its terms: see `core.qp`."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamsvm import checks
from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.qp import many, optimality
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.qp.start import Problem, Terms
from streamsvm.core.vectors import total
from streamsvm.errors import InputError
from streamsvm.models.base import KernelModel
from streamsvm.models.svr_trace import Move, MoveRecorder
from streamsvm.one_row import Row

_SAFE_ROWS, _SAFE_TERMS = 5000, 1e7
"""With no more rows than this, memory cannot run short; and while the boxes' widths sum to no more
than this many times ε, rounding cannot swamp the answer."""


class QPModel(KernelModel[QPSolver]):
    """Rows with targets and weights, and the exact solution for them."""

    _solver: QPSolver

    def leave_one_out(self) -> Floats:
        """Return, for each stored row, what `stream` would say of it had it never been seen.

        Each row is forgotten exactly and learned again, on a copy. A row that is the only one with
        any weight gets NaN.
        """
        return self._in_order(optimality.leave_one_out(self._fitted()))

    def kkt_violation(self) -> float:
        """Return the worst breach of the optimality conditions, recomputed, in the units of f."""
        return optimality.violation(self._started())

    def trace_forget(self, row_id: int) -> list[Move]:
        """Forget a row, and return every move that this took."""
        self._known([row_id])
        return self._traced(lambda: self.forget(row_id))

    @property
    def X_(self) -> Floats:
        """The features of the stored rows."""
        return self._started().problem().X

    @property
    def sample_weight_(self) -> Floats:
        """The weights of the stored rows."""
        problem = self._started().problem()
        return self._weight_of(problem.lower, problem.upper)  # type: ignore[no-any-return]

    @property
    def theta_(self) -> Floats:
        """The coefficient of every stored row, zeros included."""
        return self._started().problem().theta

    @property
    def sets_(self) -> NDArray[np.str_]:
        """The set of every stored row: "support", "error" or "remaining"."""
        return optimality.sets(self._started().problem())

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

    @abstractmethod
    def _terms(self, kernel: kernels.Kernel) -> Terms:
        """Return the terms that the present parameters give."""

    @abstractmethod
    def _box(self, shaping: tuple[Any, ...]) -> tuple[float, float]:
        """Return the box of a row of weight 1, under these values of `_shaping`."""

    def _weight_of(self, lower: Any, upper: Any) -> Any:
        least, most = self._box(self._applied)
        return (upper - lower) / (most - least)

    def _fit(self, table: Floats, targets: Floats, sample_weight: Any) -> None:
        n = len(targets)
        weights = weights_to_fit(sample_weight, n)
        problem = Problem(table, targets, *self._boxes(weights), np.arange(n), np.zeros(n))
        self._start_over(self._solve(self.gamma, problem.part(self._newest()), n))

    def _stream(self, table: Floats, targets: Floats, sample_weight: Any, jobs: int = 1) -> Floats:
        boxes = self._boxes(checked_weights(sample_weight, len(targets)))
        if checks.whole("jobs", jobs, 1, checks.MOST_JOBS) == 1 or self.window is None:
            return self._learn(table, targets, *boxes)
        results = self._feed(
            lambda *part: many.stream_on_cores(self._solver, part, jobs), table, targets, *boxes
        )
        return np.concatenate(results)

    def _extend(self, table: Floats, targets: Floats, sample_weight: Any) -> None:
        boxes = self._boxes(checked_weights(sample_weight, len(targets)))
        self._feed(lambda *part: self._solver.extend(*part), table, targets, *boxes)

    def _may_refuse(self, *batch: Floats) -> bool:
        """A small, full window of rbf or laplacian values refuses only if its boxes dwarf ε.

        With one class it never does: the tolerance follows the boxes, and there is no ε.
        """
        solver, n = self._solver, len(self._solver)
        if n != solver.now.window or n > _SAFE_ROWS or solver.state.kernel.kind > kernels.LAPLACIAN:
            return True
        widths = total(solver.state.rows.upper[:n]) - total(solver.state.rows.lower[:n])
        if batch:
            *_, lower, upper = batch
            widths += total(upper) - total(lower)
        return bool(solver.now.nu == 0 and widths > _SAFE_TERMS * solver.now.epsilon)

    def _learn_one(self, x: Row, y: float, weight: float) -> int:
        weight = checks.value("weight", weight, 0.0)
        if self._steady():
            lower, upper = self._box(self._applied)
            self._solver.learn_one(self._row(x), y, lower * weight, upper * weight)
        else:
            with self._all_or_nothing(unless_interrupted=True):
                self._check_parameters()
                self._stream(self._row(x)[None], np.array([y]), weight)
        return self._solver.next_id - 1

    def _update(self, row_id: int, x: Row | None, y: float | None, weight: float | None) -> Self:
        (key,) = self._known([row_id])
        at = int(np.argmax(self._solver.ids == key))
        stored = self._solver.state.rows
        row = stored.X[:, at].copy() if x is None else self._row(x)
        target = stored.y[at] if y is None else checks.value("y", y)
        lower, upper = stored.lower[at], stored.upper[at]
        if weight is not None:
            weight = checks.value("weight", weight, 0.0)
            lower, upper = (end * weight for end in self._box(self._applied))
        if x is None and y is None:
            self._solver.rebound(at, lower, upper)
        else:
            self._solver.learn_one(row, target, lower, upper, replacing=at)
        return self

    def _trace(self, x: Row, y: float, weight: float) -> list[Move]:
        with self._tracing(x) as row:
            return self._traced(lambda: self._learn_one(row, y, weight))

    def _findings(self) -> dict[str, Any]:
        return {
            "sets": set_sizes(self.sets_),
            "intercept": self._solver.intercept,
            "optimality violation": self.kkt_violation(),
        }

    def _boxes(self, weights: Floats) -> tuple[Floats, Floats]:
        lower, upper = self._box(self._shaping(self))
        return lower * weights, upper * weights

    def _empty_solver(self, kernel: kernels.Kernel) -> QPSolver:
        return QPSolver.empty(self._terms(kernel), self.n_features_in_, self.window)

    def _resolved(self, gamma: float | str) -> QPSolver:
        """Scale each θ with the end of the box on its side, so that it stays in its set."""
        X, y, lower, upper, ids, theta = self._solver.problem().part(self._newest())
        ends = zip(self._box(self._shaping(self)), self._box(self._applied), strict=True)
        down, up = (new / old if old else 1.0 for new, old in ends)
        theta *= np.where(theta < 0, down, up)
        problem = Problem(X, y, lower * down, upper * up, ids, theta)
        return self._solve(gamma, problem, self._solver.next_id)

    def _solve(self, gamma: float | str, problem: Problem, next_id: int) -> QPSolver:
        kernel = self._kernel_for(gamma, problem.X, problem.upper - problem.lower)
        return QPSolver.solve(self._terms(kernel), problem, self.window, next_id)

    def _traced(self, change: Callable[[], object]) -> list[Move]:
        recorder = MoveRecorder(self._solver)
        self._solver.trace(change, recorder.record)
        return recorder.finish(self._solver)


def set_sizes(sets: NDArray[np.str_]) -> dict[str, int]:
    """Count the rows of each set."""
    return {name: int((sets == name).sum()) for name in ("support", "error", "remaining")}


def weights_to_fit(sample_weight: ArrayLike | None, n: int) -> Floats:
    """Return a weight for each of n rows, not all zero."""
    if not (weights := checked_weights(sample_weight, n)).any():
        raise InputError("Every sample weight is zero. Give at least one row some weight.")
    return weights


def checked_weights(sample_weight: ArrayLike | None, n: int) -> Floats:
    """Return a weight for each of n rows."""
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
    return weights
