"""Online support vector classification."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import length_hint
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin

from streamsvm import checks
from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.qp import optimality
from streamsvm.errors import InputError
from streamsvm.models import labels
from streamsvm.models.base import KernelModel, parameters
from streamsvm.models.labels import Label, checked_label, checked_labels
from streamsvm.models.pairs import Pair, Pairs, Setting, stored
from streamsvm.models.qp import checked_weights, set_sizes, weights_to_fit
from streamsvm.models.svr_trace import Move, MoveRecorder
from streamsvm.one_row import Row

_numbers = parameters("C")


@dataclass(frozen=True, kw_only=True)
class PairMove(Move):
    """A `Move` in the problem of one `pair` of classes, whose targets are −1 and 1."""

    pair: Pair


class OnlineSVC(ClassifierMixin, KernelModel[Pairs]):  # type: ignore[misc]
    """A support vector classifier that learns and forgets rows, and always equals a fresh fit.

    Parameters, signs and the layout of attributes are those of `sklearn.svm.SVC`: each pair of
    classes has its own exact solution, and a vote. Labels are text, bools or whole numbers. A class
    comes with its first row and goes with its last. Ids and errors are as in `OnlineSVR`.

    Parameters
    ----------
    kernel, gamma, degree, coef0, window
        As in `OnlineSVR`.
    C : float
        The bound on each coefficient, for a row and a class of weight 1.
    class_weight : dict, "balanced" or None
        A factor on C for each class; a dict may name classes not yet seen. "balanced" is rows /
        (classes × rows of the class), over the stored rows. Any change in those counts changes
        every bound, and costs a re-solve from the present state: a dict is much quicker.

    Examples
    --------
    >>> from streamsvm import OnlineSVC
    >>> model = OnlineSVC(kernel="linear", C=10)
    >>> [model.learn_one([x], y) for x, y in [(0, "low"), (5, "fair"), (9, "high")]]
    [0, 1, 2]
    >>> model.predict_one([6]), model.forget(1).predict_one([6])
    ('fair', 'high')
    """

    _kind = "OnlineSVC"
    _solver: Pairs

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float = 1.0,
        class_weight: Mapping[Any, float] | str | None = None,
        window: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.class_weight = class_weight
        self.window = window

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then solve for these rows at once (with a window, the newest)."""
        with self._all_or_nothing():
            self._check_parameters()
            table = self._table(X, reset=True)
            n, newest = len(table), self._newest()
            targets, weights = checked_labels(y, n), weights_to_fit(sample_weight, n)
            kernel = self._kernel_for(self.gamma, table[newest], weights[newest])
            rows = list(enumerate(stored(table, targets, weights)))
            self._start_over(Pairs(self._setting(kernel), rows[newest], n))
            if self._solver.empty and weights[newest].any():
                raise InputError("class_weight is zero for every row. Give a class some weight.")
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: Iterable[Label] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn more rows, as `OnlineSVR.partial_fit` does.

        Any `classes` stay in `classes_` until the next `fit`, with or without rows, which keeps
        the columns of `decision_function` in place. Other classes may still appear.
        """
        given = () if classes is None else classes
        names = [checked_label(name, "one of classes") for name in given]
        if length_hint(X) == 1 and self._steady() and set(names) <= set(self._solver.declared):
            (row,) = stored(*self._batch(X, y, sample_weight))
            self._solver.put(self._solver.next_id, row)  # undoes itself, so no copy is needed
        else:
            with self._all_or_nothing(unless_interrupted=True):
                self._check_parameters()
                batch = self._batch(X, y, sample_weight)
                self._feed(lambda *part: self._solver.extend(names, *part), *batch)
        return self

    def stream(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Predict each row, then learn it. Return the labels, masked while the model is empty."""
        with self._all_or_nothing(unless_interrupted=True):
            self._check_parameters()
            return self._masked(self._learn(*self._batch(X, y, sample_weight)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class with the most votes for each row of X; of several, the first."""
        votes = self._fitted().votes(self._solver.decisions(self._table(X)))
        return np.asarray(self.classes_[votes.argmax(axis=1)])

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return f for each row, positive for `classes_[1]`; with one class it is −1.

        With more than two classes the shape is (rows, classes): each class's votes, plus the sum
        of its pairs' decisions squeezed into (−⅓, ⅓).
        """
        pairs = self._fitted()
        f = pairs.decisions(self._table(X))
        if len(pairs.classes) <= 2:
            return f[:, 0]
        sums = pairs.tally(-f, f)
        return np.asarray(pairs.votes(f) + sums / (3 * (np.abs(sums) + 1)))

    def learn_one(self, x: Row, y: Label, weight: float = 1.0) -> int:
        """Learn one row, a sequence or a mapping matched by name, and return its id."""
        label, weight = checked_label(y), checks.value("weight", weight, 0.0)
        if self._steady():
            self._solver.put(self._solver.next_id, (self._row(x).tobytes(), label, weight))
        else:
            with self._all_or_nothing(unless_interrupted=True):
                self._check_parameters()
                self._learn(self._row(x)[None], np.array([label], object), np.array([weight]))
        return self._solver.next_id - 1

    def predict_one(self, x: Row) -> Label:
        """Predict one row. Raises `NotFittedError` while the model holds none."""
        if (label := self._started().predict_one(self._row(x))) is None:
            raise self._not_fitted()
        return label

    def update(
        self, row_id: int, x: Row | None = None, y: Label = None, weight: float | None = None
    ) -> Self:
        """Correct a stored row. It keeps its id, and so its place in the window."""
        (key,) = self._known([row_id]).tolist()
        old_x, old_y, old_weight = self._solver.rows[key]
        row = (
            old_x if x is None else self._row(x).tobytes(),
            old_y if y is None else checked_label(y),
            old_weight if weight is None else checks.value("weight", weight, 0.0),
        )
        self._solver.put(key, row)
        return self

    def leave_one_out(self) -> NDArray[Any]:
        """Return, for each stored row, the label that it would get had it never been seen.

        Each row is forgotten exactly and learned again, on a copy. A row that is the only one with
        any weight is masked.
        """
        return self._masked(self._fitted().leave_one_out())

    def kkt_violation(self) -> float:
        """Return the worst breach of the optimality conditions in any pair, in the units of f."""
        return max(map(optimality.violation, self._started().solvers.values()))

    def trace(self, x: Row, y: Label, weight: float = 1.0) -> list[PairMove]:
        """Learn a row as `learn_one` does, and return every move that this took, pair by pair."""
        with self._tracing(x) as row:
            self._solver.admit([checked_label(y)])
            return self._traced(lambda: self.learn_one(row, y, weight))

    def trace_forget(self, row_id: int) -> list[PairMove]:
        """Forget a row, and return every move that this took, pair by pair."""
        self._known([row_id])
        return self._traced(lambda: self.forget(row_id))

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes of the stored rows, and any that `partial_fit` was given, sorted."""
        return labels.as_array(self._started().classes)

    @property
    def class_weight_(self) -> Floats:
        """The factor on C for each of `classes_`."""
        pairs = self._started()
        return np.array([pairs.factors.get(label, 1.0) for label in pairs.classes])

    @property
    def X_(self) -> Floats:
        """The features of the stored rows."""
        return self._started().table().X

    @property
    def y_(self) -> NDArray[Any]:
        """The labels of the stored rows."""
        return self.classes_[self._solver.table().codes]

    @property
    def sample_weight_(self) -> Floats:
        """The weights of the stored rows, without those of their classes."""
        return self._started().table().weights

    @property
    def theta_(self) -> Floats:
        """Every coefficient, of shape (pairs, stored rows), signed as in `dual_coef_`."""
        ids, solvers = self.ids_, self._solver.solvers.values()
        theta = np.zeros((len(solvers), len(ids)))
        for line, solver in zip(theta, solvers, strict=True):
            problem = solver.problem()
            line[np.searchsorted(ids, problem.ids)] = self._sign() * problem.theta
        return theta

    @property
    def sets_(self) -> NDArray[np.str_]:
        """For every stored row, the first of "support", "error", "remaining" that a pair gives."""
        ids = self.ids_
        sets = np.full(len(ids), "remaining")
        for name in ("error", "support"):
            for solver in self._solver.solvers.values():
                problem = solver.problem()
                sets[np.searchsorted(ids, problem.ids[optimality.sets(problem) == name])] = name
        return sets

    @property
    def support_(self) -> Ints:
        """The positions in `ids_` of the support vectors, class by class."""
        at = np.flatnonzero(self.sets_ != "remaining")
        return at[np.argsort(self._solver.table().codes[at], kind="stable")]

    @property
    def support_vectors_(self) -> Floats:
        """The features of the support vectors."""
        return self.X_[self.support_]

    @property
    def n_support_(self) -> Ints:
        """The number of support vectors of each class."""
        codes = self._started().table().codes
        return np.bincount(codes[self.support_], minlength=len(self._solver.classes))

    @property
    def dual_coef_(self) -> Floats:
        """Each support vector's coefficient against each other class: (classes − 1, vectors)."""
        support, count = self.support_, len(self._solver.classes)
        theta, codes = self.theta_[:, support], self._solver.table().codes[support]
        packed = np.zeros((max(count - 1, 1), len(support)))
        for line, i, j in zip(theta, *np.triu_indices(count, 1), strict=False):
            packed[j - 1, codes == i], packed[i, codes == j] = line[codes == i], line[codes == j]
        return packed

    @property
    def coef_(self) -> Floats:
        """The weight of each feature, of shape (pairs, features). For the linear kernel only."""
        if self.kernel_.kind != kernels.LINEAR:
            raise AttributeError("coef_ is only available with kernel='linear'.")
        return self.theta_ @ self.X_

    @property
    def intercept_(self) -> Floats:
        """The bias of each pair. Where it is not unique, the middle of its interval."""
        return np.array([self._sign() * s.intercept for s in self._started().solvers.values()])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_solver") and not self._solver.empty

    @staticmethod
    def _shaping(model: "OnlineSVC") -> tuple[Any, ...]:
        return *_numbers(model), labels.listed(model.class_weight)

    @property
    def _parameters(self) -> dict[str, Any]:
        return {**self.get_params(deep=False), "class_weight": labels.listed(self.class_weight)}

    @_parameters.setter
    def _parameters(self, values: dict[str, Any]) -> None:
        self.__dict__.update(values, class_weight=labels.unlisted(values["class_weight"]))

    def _sign(self) -> float:
        """Return −1 where scikit-learn counts the first class of a pair as positive."""
        return 1.0 if len(self._solver.classes) <= 2 else -1.0

    def _batch(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, NDArray[Any], Floats]:
        table = self._table(X)
        targets = np.array(checked_labels(y, len(table)), object)
        return table, targets, checked_weights(sample_weight, len(table))

    def _masked(self, found: NDArray[Any]) -> NDArray[Any]:
        missing = np.array([label is None for label in found])
        known = labels.as_array(found[~missing].tolist() or self._solver.classes[:1])
        result = np.ma.array(np.zeros(len(found), known.dtype), mask=missing)
        result.data[~missing] = known
        return result

    def _traced(self, change: Callable[[], object]) -> list[PairMove]:
        solvers = self._solver.solvers
        recorders = {pair: MoveRecorder(solver) for pair, solver in solvers.items()}
        for pair, solver in solvers.items():
            change = partial(solver.trace, change, recorders[pair].record)
        change()
        return [
            PairMove(**vars(move), pair=pair)
            for pair, recorder in recorders.items()
            for move in recorder.finish(self._solver.solvers.get(pair, solvers[pair]))
        ]

    def _findings(self) -> dict[str, Any]:
        pairs = self._solver
        return {
            "rows by class": {str(label): pairs.counts[label] for label in pairs.classes},
            "sets": set_sizes(self.sets_),
            "optimality violation": self.kkt_violation(),
        }

    def _check_parameters(self) -> kernels.Kernel:
        checks.number("C", self.C, strict=True)
        labels.checked_class_weight(self.class_weight)
        return self._checked_kernel()

    def _setting(self, kernel: kernels.Kernel) -> Setting:
        class_weight = labels.checked_class_weight(self.class_weight)
        return Setting(kernel, self.n_features_in_, float(self.C), class_weight, self.window)

    def _empty_solver(self, kernel: kernels.Kernel) -> Pairs:
        return Pairs(self._setting(kernel))

    def _resolved(self, gamma: float | str) -> Pairs:
        old, newest = self._solver, self._newest()
        table = old.table()
        kernel = self._kernel_for(gamma, table.X[newest], table.weights[newest])
        return Pairs(self._setting(kernel), list(old.rows.items())[newest], old.next_id, old)
