"""What the estimators share: features, ids, a gamma given by name, and all-or-nothing calls."""

import contextlib
import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from streamsvm import checks, one_row
from streamsvm.core import kernels, widths
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.svdd.solver import SVDDSolver
from streamsvm.core.vectors import within
from streamsvm.models.frames import with_visible_names
from streamsvm.models.pairs import Pairs
from streamsvm.one_row import Row
from streamsvm.saving.saveable import Saveable
from streamsvm.saving.serialiser import declared

LAST_ESTIMATE = 1024
"""A model that starts empty re-estimates a named gamma at 2, 4, … this many rows learned."""

_WHOLE = int | np.integer

Solver = TypeVar("Solver", QPSolver, SVDDSolver, Pairs)
Result = TypeVar("Result")


class KernelModel(BaseEstimator, Saveable, Generic[Solver], ABC):  # type: ignore[misc]
    """A scikit-learn estimator around a solver."""

    if TYPE_CHECKING:  # not declared as state: these are saved in `_parameters`, or follow from it
        kernel: str
        gamma: float | str
        degree: int
        coef0: float
        window: int | None
        n_features_in_: int

    _shaping: ClassVar[Any]  # reads the parameters of the solution
    _applied: tuple[Any, ...] = ()  # their values in the present solution
    _estimate_at: int = 0  # the count of rows learned at which gamma is next estimated, or 0
    _names: one_row.Names = None
    _solver: Solver

    def forget(self, ids: int | Iterable[int]) -> Self:
        """Forget one row or many, by id.

        Raises
        ------
        KeyError
            If an id is not stored. No row is forgotten then.
        """
        if len(wanted := self._known(ids)):
            with self._undoable(len(wanted) > 1 and self._may_refuse()):
                self._solver.forget(wanted)
        return self

    def retune(self, **parameters: Any) -> Self:
        """Change any parameters, and re-solve from the present state.

        A smaller `window` forgets the oldest rows. A `gamma` given by name is estimated from the
        stored rows.
        """
        with self._all_or_nothing():
            self.set_params(**parameters)
            self._check_parameters()
            if hasattr(self, "_solver"):
                self._apply_parameters(estimate="gamma" in parameters)
        return self

    def summary(self) -> dict[str, Any]:
        """Return the parameters, the sizes and a check of the solution, as `inspect` shows them."""
        facts = {"model": self._kind, "parameters": self.get_params()}
        if hasattr(self, "_solver"):
            facts["features"] = self._names or self.n_features_in_
            facts["rows"] = {"stored": len(self._solver), "learned": self._solver.next_id}
            facts["gamma in force"] = self.gamma_
        return facts | (self._findings() if self.__sklearn_is_fitted__() else {})

    @property
    def ids_(self) -> Ints:
        """The ids of the stored rows, oldest first. Other attributes keep this order."""
        return np.sort(self._started().ids)

    @property
    def gamma_(self) -> float:
        """The gamma in force."""
        return self.kernel_.gamma

    @property
    def kernel_(self) -> kernels.Kernel:
        """The kernel in force, as the core takes it."""
        return self._started().state.kernel

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_solver") and len(self._solver) > 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Keep also what scikit-learn or the user has attached, such as metadata requests."""
        others = dict(vars(self)).items()
        own = {
            "_lock",
            "n_features_in_",
            "feature_names_in_",
            *self._parameters,
            *declared(type(self)),
        }
        return *super().__reduce__(), {name: part for name, part in others if name not in own}

    @property
    def _parameters(self) -> dict[str, Any]:
        return dict(self.get_params(deep=False))

    @_parameters.setter
    def _parameters(self, values: dict[str, Any]) -> None:
        self.__dict__.update(values)

    def _after_loading(self) -> None:
        if vars(self)["_solver"] is None:
            del self._solver
        else:
            self._set_features(self._names, self._solver.features)

    @abstractmethod
    def _check_parameters(self) -> kernels.Kernel:
        """Validate every parameter, and return the kernel."""

    @abstractmethod
    def _findings(self) -> dict[str, Any]:
        """Return the model's own part of `summary`."""

    @abstractmethod
    def _empty_solver(self, kernel: kernels.Kernel) -> Solver:
        """Return a solver with no rows."""

    @abstractmethod
    def _resolved(self, gamma: float | str) -> Solver:
        """Return a new solver for the stored rows under the present parameters and this gamma."""

    def _checked_kernel(self) -> kernels.Kernel:
        if self.window is not None:
            checks.whole("window", self.window, 1)
        return checks.kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def _kernel_for(self, gamma: float | str, X: Floats, weights: Floats) -> kernels.Kernel:
        kernel = self._check_parameters()
        if isinstance(gamma, str):
            gamma = widths.estimate(gamma, kernel.kind, X, weights)
        kernel = kernel._replace(gamma=float(gamma))
        checks.kernel_values(kernel, X)
        return kernel

    def _newest(self) -> slice:
        return slice(None if self.window is None else -int(self.window), None)

    def _started(self) -> Solver:
        if not hasattr(self, "_solver"):
            raise self._not_fitted()
        return self._solver

    def _fitted(self) -> Solver:
        if not self.__sklearn_is_fitted__():
            raise self._not_fitted()
        return self._solver

    def _not_fitted(self) -> Exception:
        return NotFittedError(  # type: ignore[no-any-return]
            f"This {type(self).__name__} holds no row yet. Call fit or learn_one first."
        )

    def _in_order(self, values: Floats) -> Floats:
        return values[np.argsort(self._solver.ids)]

    def _known(self, ids: Any) -> Ints:
        listed = list(ids) if np.iterable(ids) and not isinstance(ids, str) else [ids]
        listed = [key[()] if type(key) is np.ndarray else key for key in listed]
        stored = self._solver.ids if hasattr(self, "_solver") else np.empty(0, np.int64)
        lookup = stored if len(listed) == 1 else set(stored.tolist())
        for key in listed:
            if type(key) is bool or not isinstance(key, _WHOLE) or key not in lookup:
                raise KeyError(f"No stored row has the id {key!r}; ids_ lists those that are.")
        return np.array(list(dict.fromkeys(listed)), np.int64)

    @contextlib.contextmanager
    def _all_or_nothing(self, *, unless_interrupted: bool = False) -> Iterator[None]:
        """Put the attributes back if the block fails. `_undoable` covers changes within the solver.

        With `unless_interrupted`, Ctrl-C keeps the rows that have been learned.
        """
        before = dict(vars(self))
        try:
            yield
        except BaseException as error:
            if isinstance(error, Exception) or not (unless_interrupted and "_solver" in vars(self)):
                self.__dict__ = before
            raise

    @contextlib.contextmanager
    def _undoable(self, needed: bool = True) -> Iterator[None]:
        """Take back all the block's updates if one is refused; a solver takes back only that one.

        This needs a copy, which costs as much as several updates.
        """
        solver = self._solver
        saved = solver.__getstate__() if needed else None
        try:
            yield
        except Exception:
            if saved is not None:
                solver.__setstate__(saved)
            raise

    def _may_refuse(self, *batch: Any) -> bool:
        """Say whether the solver might refuse to learn this batch or, given none, to forget."""
        return True

    @contextlib.contextmanager
    def _tracing(self, x: Row) -> Iterator[Floats]:
        """Give a validated row, and a solver that is ready for the block to learn it."""
        with self._all_or_nothing(unless_interrupted=True):
            row = self._row(x)
            self._prepare()
            with self._undoable():
                yield row

    def _table(self, X: Any, *, reset: bool = False) -> Floats:
        """Validate a batch in scikit-learn's way, and return it as the core takes it.

        With `reset`, and for a model that has learned nothing, it sets the features.
        """
        reset = reset or not hasattr(self, "_solver")
        if reset or not self._is_plain(X):
            X = self._validated(X, reset)
        return self._usable(X, reset)

    def _table_and_targets(self, X: Any, y: Any, *, reset: bool = False) -> tuple[Floats, Floats]:
        """Do as `_table` does, for a batch with numbers as targets."""
        reset = reset or not hasattr(self, "_solver")
        if reset or not (self._is_plain(X) and _floats(y, X.shape[:1])):
            X, y = self._validated(X, reset, y=y, y_numeric=True)
        return self._usable(X, reset), checks.finite("y", y)

    def _is_plain(self, X: Any) -> bool:
        """Say whether scikit-learn's check, which costs several updates, would pass X as it is."""
        shaped = (
            type(X) is np.ndarray and X.size > 0 and _floats(X, (*X.shape[:1], self.n_features_in_))
        )
        return shaped and not hasattr(self, "feature_names_in_")

    def _validated(self, X: Any, reset: bool, **targets: Any) -> Any:
        X = with_visible_names(X)
        checked = validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite=False, **targets
        )
        if reset:
            names = getattr(self, "feature_names_in_", None)
            self._names = None if names is None else names.tolist()
        return checked

    def _usable(self, X: Floats, reset: bool) -> Floats:
        table = checks.finite("X", X, self._names)
        if not reset:
            checks.kernel_values(self._solver.state.kernel, table)
        return table

    def _row(self, x: Row) -> Floats:
        """Validate one row. The first row of a model sets its features."""
        if hasattr(self, "_solver"):
            row = one_row.as_array(x, self._names, self.n_features_in_)
        else:
            names = one_row.names_of(x)
            row = one_row.as_array(x, names, None)
            self._set_features(names, len(row))
        if not within(row, checks.LARGEST):
            position = int(np.argmin(np.abs(row) <= checks.LARGEST))
            raise checks.unusable(one_row.label(self._names, position), row[position])
        if hasattr(self, "_solver") and self._solver.state.kernel.kind > kernels.LAPLACIAN:
            checks.kernel_values(self._solver.state.kernel, row[None])
        return row

    def _set_features(self, names: one_row.Names, count: int) -> None:
        self._names, self.n_features_in_ = names, count
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _steady(self) -> bool:
        """Say whether the next row can go straight to the solver."""
        return (
            self._shaping(self) == self._applied and self._solver.next_id + 1 != self._estimate_at
        )

    def _prepare(self) -> None:
        """Start an empty model, or apply parameters that were set since the last solve."""
        if not hasattr(self, "_solver"):
            nothing = np.empty((0, self.n_features_in_))
            self._solver = self._empty_solver(self._kernel_for(self.gamma, nothing, np.empty(0)))
            self._applied = self._shaping(self)
            self._estimate_at = 2
        elif self._shaping(self) != self._applied:
            self._check_parameters()
            self._apply_parameters(estimate=False)

    def _start_over(self, solver: Solver) -> None:
        """Take on the solver of a `fit`, whose gamma is not estimated again."""
        self._solver, self._applied, self._estimate_at = solver, self._shaping(self), 0

    def _apply_parameters(self, estimate: bool) -> None:
        kept = self._applied[:2] == (self.kernel, self.gamma) and not estimate
        self._solver = self._resolved(self.gamma_ if kept else self.gamma)
        self._applied = self._shaping(self)

    def _learn(self, X: Floats, *columns: Any) -> Floats:
        """Stream validated rows through the solver."""
        return np.concatenate(self._feed(lambda *part: self._solver.stream(*part), X, *columns))

    def _feed(self, learn: Callable[..., Result], X: Floats, *columns: Any) -> list[Result]:
        """Have the solver `learn` validated rows, in parts that end where gamma is estimated."""
        self._prepare()
        results, start = [], 0
        with self._undoable(self._until_estimate() <= len(X) or self._may_refuse(X, *columns)):
            while start < len(X):
                stop = min(start + self._until_estimate(), len(X))
                checks.kernel_values(self._solver.state.kernel, X[start:stop])
                results.append(learn(*(column[start:stop] for column in (X, *columns))))
                self._estimate_if_due()
                start = stop
        return results

    def _until_estimate(self) -> int:
        """Return how many more rows are learned before gamma is estimated again."""
        rows = self._estimate_at - self._solver.next_id
        return rows if rows > 0 and isinstance(self.gamma, str) else sys.maxsize

    def _estimate_if_due(self) -> None:
        while 0 < self._estimate_at <= self._solver.next_id:
            if isinstance(self.gamma, str):
                self._solver = self._resolved(self.gamma)
            self._estimate_at = 2 * self._estimate_at if self._estimate_at < LAST_ESTIMATE else 0


def parameters(*names: str) -> "operator.attrgetter[Any]":
    """Return a quick reader of the kernel's parameters and these."""
    return operator.attrgetter("kernel", "gamma", "degree", "coef0", "window", *names)


def _floats(values: Any, shape: tuple[int, ...]) -> bool:
    return type(values) is np.ndarray and values.dtype == np.float64 and values.shape == shape
