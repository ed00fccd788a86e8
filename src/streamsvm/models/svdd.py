"""Online robust least-squares support vector data description."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from streamsvm import checks
from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.svdd import summary, weights
from streamsvm.core.svdd.solver import Settings, SVDDSolver, WeightedRows
from streamsvm.core.svdd.state import AUTO
from streamsvm.models.base import KernelModel, parameters
from streamsvm.one_row import Row


@dataclass(frozen=True)
class Iteration:
    """One inner iteration for an arriving row.

    Attributes
    ----------
    u, C : float
        The row's auxiliary variable, in [−1, 0), and the regularisation that it gives.
    h, s : float
        The new diagonal entry of H, and its Schur complement.
    alpha : ndarray
        Every coefficient under this u, oldest row first.
    z : float
        The row's d² − R².
    u_next : float
        The u of the next iteration.
    """

    u: float
    C: float
    h: float
    s: float
    alpha: Floats
    z: float
    u_next: float


class ORLSSVDD(OutlierMixin, KernelModel[SVDDSolver]):  # type: ignore[misc]
    """A robust one-class model that learns and forgets rows exactly.

    Each arriving row gets a weight, small for an outlier, that never changes afterwards. The model
    always equals a direct solve on the stored rows with those weights. So forgetting a row is not
    the same as never having seen it: later rows keep the weights that they got beside it.

    Features are taken as given, so scale them. Ids and errors are as for `OnlineSVR`.

    Parameters
    ----------
    kernel : {"rbf", "laplacian", "poly", "linear"}
        The kernel.
    gamma : float or {"median", "scale", "auto"}
        "median" is 4 over the median non-zero squared distance (Laplacian: L1 distance). A name is
        estimated as for `OnlineSVR`.
    degree : int
        The degree of the poly kernel.
    coef0 : float
        The constant of the poly kernel, at least 0.
    C : float
        The regularisation of a row of weight 1.
    nu : float or "auto"
        How fast the weight exp(−ν z²) falls with z = d² − R². 0 is plain LS-SVDD. "auto" takes ν
        from the spread of the stored rows, and discounts only rows outside the sphere.
    tol : float
        A row's iteration stops when its weight changes by less than this.
    window : int or None
        Keep only this many of the newest rows.
    false_alarm_rate : float
        The share of normal rows that `predict` may call anomalous.

    Examples
    --------
    >>> import numpy as np
    >>> from streamsvm import ORLSSVDD
    >>> detector = ORLSSVDD().fit(np.random.default_rng(0).normal(size=(200, 2)))
    >>> detector.predict([[0, 0], [8, 8]]).tolist()
    [1, -1]
    """

    _kind = "ORLSSVDD"
    _solver: SVDDSolver
    _shaping = parameters("C", "nu", "tol")

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "median",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        nu: float | str = "auto",
        tol: float = 1e-6,
        window: int | None = None,
        false_alarm_rate: float = 0.01,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.nu = nu
        self.tol = tol
        self.window = window
        self.false_alarm_rate = false_alarm_rate

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Forget everything, then learn the rows in order. `y` is ignored."""
        with self._all_or_nothing():
            self._check_parameters()
            table = self._table(X, reset=True)
            kept = table[self._newest()]
            kernel = self._kernel_for(self.gamma, kept, np.ones(len(kept)))
            self._start_over(self._empty_solver(kernel))
            self._learn(table)
        return self

    def partial_fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn more rows, in order. `y` is ignored."""
        self.stream(X)
        return self

    def stream(self, X: ArrayLike) -> Floats:
        """Score each row as `score_one` does, then learn it. NaN while the model is empty."""
        with self._all_or_nothing(unless_interrupted=True):
            self._check_parameters()
            return self._learn(self._table(X))

    def learn_one(self, x: Row) -> int:
        """Learn one row, a sequence or a mapping matched by name, and return its id."""
        if self._steady():
            self._solver.learn_one(self._row(x))
        else:
            with self._all_or_nothing(unless_interrupted=True):
                self._learn(self._row(x)[None])
        return self._solver.next_id - 1

    def score_one(self, x: Row) -> float:
        """Return the anomaly score of one row: **higher is more anomalous**.

        It is −log(δᵀH⁻¹δ), with δ the row's kernel values, for rbf and laplacian; else d².
        """
        return self._fitted().score_one(self._row(x))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Return minus the anomaly score of each row: **higher is more normal**."""
        return -summary.scores(self._fitted(), self._table(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return `score_samples` less `offset_`: **positive is normal**, unlike `score_one`."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Ints:
        """Return 1 for a normal row and −1 for an anomalous one.

        A stored row vouches for itself: find outliers among those from `training_scores_`.
        """
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def distance2(self, X: ArrayLike) -> Floats:
        """Return the squared distance d² of each row to the centre, in the kernel's space."""
        return summary.distance2(self._fitted(), self._table(X))

    def trace(self, x: Row) -> list[Iteration]:
        """Learn a row as `learn_one` does, and return its inner iterations."""
        ledger = np.empty((weights.MOST_ITERATIONS, len(weights.LEDGER)))
        with self._tracing(x) as row:
            self._solver.learn_one(row, ledger)
            ledger = ledger[: self._solver.now.iterations]
            alphas = self._in_order(summary.ledger_alphas(self._solver, ledger)).T
            self._estimate_if_due()
        return [
            Iteration(u, C, h, s, alpha, z, u_next)
            for (u, C, h, s, z, u_next, *_), alpha in zip(ledger.tolist(), alphas, strict=True)
        ]

    @property
    def X_(self) -> Floats:
        """The features of the stored rows."""
        return self._started().rows().X

    @property
    def alpha_(self) -> Floats:
        """The coefficient of each stored row in the centre. They sum to 1."""
        return self._in_order(summary.centre(self._started())[0])

    @property
    def weights_(self) -> Floats:
        """The frozen weight −u of each stored row, from 1e-6 to 1."""
        return self._started().rows().weight

    @property
    def H_(self) -> Floats:
        """The kernel matrix plus diag(1/(2C·weight))."""
        solver = self._started()
        X, weight, _ = solver.rows()
        H = kernels.matrix(self.kernel_, X, X)
        H[np.diag_indices_from(H)] += 0.5 / (solver.now.C * weight)
        return H

    @property
    def H_inv_(self) -> Floats:
        """The inverse of `H_`, as the updates have kept it."""
        return self._in_order(self._in_order(self._started().inverse()).T)

    @property
    def training_scores_(self) -> Floats:
        """The anomaly score that each stored row gets from the others: higher is more anomalous."""
        return self._in_order(summary.held_out_scores(self._started()))

    @property
    def radius2_(self) -> float:
        """The mean d² of the stored rows. It decides nothing: many normal rows lie beyond it."""
        return float(summary.distance2(self._fitted(), self.X_).mean())

    @property
    def offset_(self) -> float:
        """Minus the threshold on the anomaly score, a quantile of `training_scores_`."""
        return -summary.threshold(self._fitted(), self._rate())

    @property
    def nu_(self) -> float:
        """The ν with which the newest row was weighed."""
        return float(self._started().now.nu_used)

    def _findings(self) -> dict[str, Any]:
        weight = self.weights_
        return {
            "weights": {
                "median": float(np.median(weight)),
                "under half": int((weight < 0.5).sum()),
            },
            "nu in force": self.nu_,
            "threshold": -self.offset_,
            "optimality violation": summary.violation(self._solver),
        }

    def _rate(self) -> float:
        return checks.number("false_alarm_rate", self.false_alarm_rate, 0, 1, strict=True)

    def _check_parameters(self) -> kernels.Kernel:
        checks.number("C", self.C, 1 / checks.LARGEST)
        checks.number("tol", self.tol, strict=True)
        if isinstance(self.nu, str):
            checks.choice("nu, if not a number,", self.nu, ["auto"])
        else:
            checks.number("nu", self.nu)
        self._rate()
        return self._checked_kernel()

    def _may_refuse(self, *batch: Floats) -> bool:
        """Only learning can be refused, since forgetting improves the condition."""
        return bool(batch) and not self._solver.accepts(*batch)

    def _settings(self, kernel: kernels.Kernel) -> Settings:
        nu = AUTO if isinstance(self.nu, str) else self.nu
        return Settings(kernel, self.C, nu, self.tol, self.window)

    def _empty_solver(self, kernel: kernels.Kernel) -> SVDDSolver:
        return SVDDSolver.empty(self._settings(kernel), self.n_features_in_)

    def _resolved(self, gamma: float | str) -> SVDDSolver:
        rows = WeightedRows._make(part[self._newest()] for part in self._solver.rows())
        kernel = self._kernel_for(gamma, rows.X, np.ones(len(rows.X)))
        solver = SVDDSolver.solve(self._settings(kernel), rows, self._solver.next_id)
        if isinstance(self.nu, str):
            solver.now.nu_used = self._solver.now.nu_used
        return solver
