"""A grid search for the C, epsilon and gamma of an rbf `OnlineSVR`, in standardised units.

The grid is cut into independent tasks, one for each gamma and epsilon. A task fits once and then
climbs through C by `retune`. Each setting's held-out predictions start from that solution too.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import StandardScaler

from streamsvm import checks
from streamsvm.core.buffers import Floats, Ints
from streamsvm.errors import InputError
from streamsvm.models.svr import OnlineSVR

METHODS = ("predict-then-learn", "leave-one-out", "k-fold")

C_GRID = (0.1, 1.0, 10.0, 100.0)
EPSILON_GRID = (0.02, 0.1, 0.3)
GAMMA_GRID = (0.01, 0.05, 0.2, 1.0, 4.0)
"""Divided by the number of features, with which squared distances grow."""

WARMUP_SHARE = 0.2
"""Predict-then-learn scales by this share of the rows, the first, and scores the rest."""

FEWEST_ROWS = 10

Values = Iterable[float] | None


class Trial(NamedTuple):
    """One setting, with its mean absolute and root mean square error in the units of y."""

    C: float
    epsilon: float
    gamma: float
    mae: float
    rmse: float


@dataclass(frozen=True)
class Ranking:
    """The outcome of a search.

    Attributes
    ----------
    trials : list of Trial
        Every setting, by rising mean absolute error. Of equals, the smoother model comes first.
    scored : ndarray
        The positions in X of the rows whose predictions were scored.
    baseline_mae, baseline_rmse : float
        The errors of repeating the last label, on those of the rows that have one.
    """

    trials: list[Trial]
    scored: Ints
    baseline_mae: float
    baseline_rmse: float

    @property
    def best(self) -> Trial:
        """The winner."""
        return self.trials[0]


class Grid(NamedTuple):
    """The values to try, each in rising order."""

    C: list[float]
    epsilon: list[float]
    gamma: list[float]

    @classmethod
    def of(cls, features: int, C: Values, epsilon: Values, gamma: Values) -> "Grid":
        """Check the values that are given, and take the defaults for so many features."""
        widths = [float(f"{value / features:.2g}") for value in GAMMA_GRID]
        return cls(
            _grid("C", C, C_GRID, strict=True),
            _grid("epsilon", epsilon, EPSILON_GRID),
            _grid("gamma", gamma, widths),
        )


@dataclass(frozen=True)
class Task:
    """Every C at one gamma and epsilon. It can be pickled, and `run` needs nothing else."""

    X: Floats  # (rows, features), standardised
    y: Floats  # standardised
    unit: float  # the standard deviation by which y was divided
    fitted: int  # this many first rows are fitted at once, and the rest are streamed
    method: str
    folds: int
    window: int | None
    C: Sequence[float]
    epsilon: float
    gamma: float


Map = Callable[[Callable[[Task], list[Trial]], list[Task]], Iterable[list[Trial]]]


def search(
    X: ArrayLike,
    y: ArrayLike,
    *,
    C: Iterable[float] | None = None,
    epsilon: Iterable[float] | None = None,
    gamma: Iterable[float] | None = None,
    method: str = "predict-then-learn",
    folds: int = 5,
    window: int | None = None,
    max_rows: int | None = None,
    map: Map = map,
) -> Ranking:
    """Rank every combination of C, epsilon and gamma by its error on rows not yet learned.

    Parameters
    ----------
    X : array of shape (rows, features)
        The features in their own units, oldest row first. A row with any NaN is skipped.
    y : array of shape (rows,)
        The targets in their own units. A row with NaN is skipped.
    C, epsilon, gamma : iterable of float, optional
        The values to try, for features and targets scaled to a standard deviation of 1.
    method : {"predict-then-learn", "leave-one-out", "k-fold"}
        The first uses no later row, for scaling or for predicting. The others scale by all rows
        and predict from later rows as well as earlier ones, which flatters a time series.
    folds : int
        The number of blocks of consecutive rows that "k-fold" holds out in turn.
    window : int, optional
        The model keeps this many rows. "leave-one-out" and "k-fold" use only the newest so many.
    max_rows : int, optional
        Use only the first so many complete rows.
    map : callable
        Called once as `map(run, tasks)`; an executor's `map` runs the tasks in parallel.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 1))
    >>> search(X, np.sin(X[:, 0]), C=[0.01, 10], epsilon=[0.1], gamma=[0.5]).best.C
    10.0
    """
    checks.choice("method", method, METHODS)
    table, targets = np.asarray(X, np.float64), np.asarray(y, np.float64)
    used = _complete_rows(table, targets, max_rows)
    if window is not None:
        checks.whole("window", window, 2)
    if method == "predict-then-learn":
        fitted = int(WARMUP_SHARE * len(used))
        scored = used[fitted:]
    else:
        scored = used = used if window is None else used[-window:]
        fitted = len(used)

    Z = np.column_stack([table[used], targets[used]])
    scaler = StandardScaler().fit(Z[:fitted])
    Z, unit = scaler.transform(Z), float(scaler.scale_[-1])
    grid = Grid.of(table.shape[1], C, epsilon, gamma)
    tried = trials(Z[:, :-1], Z[:, -1], unit, fitted, method, folds, window, grid, map)
    return Ranking(tried, scored, *errors(_label_changes(targets, scored)))


def trials(
    X: Floats,
    y: Floats,
    unit: float,
    fitted: int,
    method: str,
    folds: int,
    window: int | None,
    grid: Grid,
    map: Map,
) -> list[Trial]:
    """Rank a grid on rows that are standardised already. The arguments are those of a `Task`."""
    if method == "k-fold":
        checks.whole("folds", folds, 2, len(y))
    tasks = [
        Task(X, y, unit, fitted, method, folds, window, grid.C, *pair)
        for pair in product(grid.epsilon, grid.gamma)
    ]
    return ranked(trial for part in map(run, tasks) for trial in part)


def ranked(tried: Iterable[Trial]) -> list[Trial]:
    """Sort by mean absolute error. Of equals, the smoother model comes first."""
    return sorted(tried, key=lambda trial: (trial.mae, trial.C, trial.gamma, -trial.epsilon))


def run(task: Task) -> list[Trial]:
    """Score each of a task's settings."""
    model = OnlineSVR(gamma=task.gamma, C=task.C[0], epsilon=task.epsilon, window=task.window)
    model.fit(task.X[: task.fitted], task.y[: task.fitted])
    tried = []
    for C in task.C:
        if C != model.C:
            model.retune(C=C)
        tried.append(
            Trial(C, task.epsilon, task.gamma, *errors(task.unit * _residuals(model, task)))
        )
    return tried


def _residuals(model: OnlineSVR, task: Task) -> Floats:
    """Return the held-out residuals, leaving the model as it was."""
    X, y = task.X, task.y
    if task.method == "leave-one-out":
        return y - model.leave_one_out()
    if task.method == "k-fold":
        folds = np.array_split(model.ids_, task.folds)
        return np.concatenate([y[i] - copy.deepcopy(model).forget(i).predict(X[i]) for i in folds])
    rest = slice(task.fitted, None)
    return y[rest] - copy.deepcopy(model).stream(X[rest], y[rest])


def _complete_rows(X: Floats, y: Floats, max_rows: int | None) -> Ints:
    if X.ndim != 2 or X.shape[1] == 0 or y.shape != X.shape[:1]:
        raise InputError(
            f"X must have shape (rows, features) and y (rows,); got {X.shape} and {y.shape}."
        )
    for name, values in (("X", X), ("y", y)):
        checks.finite(name, np.where(np.isnan(values), 0.0, values))
    rows = np.flatnonzero(~np.isnan(X).any(axis=1) & ~np.isnan(y))
    if len(rows) < FEWEST_ROWS:
        raise InputError(
            f"Tuning needs at least {FEWEST_ROWS} rows with no missing value; got {len(rows)}."
        )
    if max_rows is not None and max_rows < len(rows):
        return rows[: checks.whole("max_rows", max_rows, FEWEST_ROWS, len(rows))]
    return rows


def _grid(
    name: str, given: Iterable[float] | None, default: Sequence[float], strict: bool = False
) -> list[float]:
    values = {checks.number(name, v, strict=strict) for v in (default if given is None else given)}
    if not values:
        raise InputError(f"The grid of {name} is empty. Give one value or more.")
    return sorted(values)


def _label_changes(y: Floats, rows: Ints) -> Floats:
    """Return each of these rows' label less the label before it, where there is one."""
    labelled = np.flatnonzero(~np.isnan(y))
    return np.diff(y[labelled])[np.isin(labelled[1:], rows)]


def errors(residuals: Floats) -> tuple[float, float]:
    """Return the mean absolute and the root mean square error."""
    return float(np.abs(residuals).mean()), float(np.sqrt(np.square(residuals).mean()))
