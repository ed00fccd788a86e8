"""One against one: the labelled rows, and a QP solver for each pair of their classes.

In the pair (a, b), with a < b, rows of a have y = −1 and rows of b have y = 1. A lone class a has
the pair (a, a). A class without weight loses to every class with some, and so is never predicted.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.kernels import Kernel
from streamsvm.core.qp import many, optimality
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.qp.start import Problem, Terms
from streamsvm.core.qp.state import NONE, State
from streamsvm.models.labels import ClassWeight, Label, class_factors, in_order, listed, unlisted
from streamsvm.saving.serialiser import from_tree, to_tree

TIE = 1e-9
"""A decision this near to zero is zero, so that rounding does not choose the class."""

Pair = tuple[Label, Label]
Stored = tuple[bytes, Label, float]  # a row's features, label and sample weight


class Setting(NamedTuple):
    """What the solution depends on, besides the rows."""

    kernel: Kernel
    features: int
    C: float
    class_weight: ClassWeight
    window: int | None


class Table(NamedTuple):
    """Rows as columns, oldest first."""

    X: Floats
    classes: list[Label]
    codes: Ints  # positions in `classes`
    weights: Floats
    ids: Ints


class Pairs:
    """Offers what a model asks of a solver. A change that fails leaves the rows as they were."""

    def __init__(
        self,
        setting: Setting,
        rows: Iterable[tuple[int, Stored]] = (),
        next_id: int = 0,
        like: "Pairs | None" = None,
    ) -> None:
        """Solve for these rows, with the declared classes of `like`, starting from its solution."""
        self.setting, self.features = setting, setting.features
        self.declared: list[Label] = like.declared if like is not None else []
        self.solvers: dict[Pair, QPSolver] = like.solvers if like is not None else {}
        self._reset(rows, next_id)

    def __getstate__(self) -> dict[str, Any]:
        kernel, features, C, class_weight, window = self.setting
        return {
            "setting": [list(kernel), features, C, listed(class_weight), window],
            "declared": list(self.declared),
            "next_id": self.next_id,
            "table": list(self.table()),
            "solvers": [to_tree(solver) for solver in self.solvers.values()],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        kernel, self.features, C, class_weight, window = saved["setting"]
        self.setting = Setting(Kernel(*kernel), self.features, C, unlisted(class_weight), window)
        X, classes, codes, weights, ids = saved["table"]
        self.classes, self.declared = list(classes), list(saved["declared"])
        rows = stored(X, [self.classes[code] for code in codes], weights)
        self._hold(zip(ids.tolist(), rows, strict=True), saved["next_id"])
        solvers = (from_tree(QPSolver, tree) for tree in saved["solvers"])
        self.solvers = dict(zip(_pairs(self.classes), solvers, strict=True))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def state(self) -> State:
        """The state of one pair, for the kernel that all share."""
        return next(iter(self.solvers.values())).state

    @property
    def ids(self) -> Ints:
        """The ids, oldest first."""
        return np.fromiter(self.rows, np.int64, len(self.rows))

    @property
    def empty(self) -> bool:
        """Whether no row has any weight."""
        return all(solver.now.empty for solver in self.solvers.values())

    def table(self, classes: list[Label] | None = None) -> Table:
        """Return a copy of the rows, with their labels coded by the present classes or these."""
        classes = list(self.classes if classes is None else classes)
        X, labels, weights = zip(*self.rows.values(), strict=True) if self.rows else ((), (), ())
        features = np.frombuffer(bytearray().join(X)).reshape(-1, self.features)
        return Table(features, classes, _codes(labels, classes), np.array(weights, float), self.ids)

    def decisions(self, X: Floats) -> Floats:
        """Return f of shape (rows, pairs). It is 0 for a pair without weight."""
        found = [np.zeros(len(X)) if s.now.empty else s.predict(X) for s in self.solvers.values()]
        return _tied(np.column_stack(found))

    def tally(self, first: Any, second: Any) -> Floats:
        """Sum, for each class, what its pairs give to their first and to their second class."""
        sides = np.eye(len(self.classes))[[_codes(pair, self.classes) for pair in self.solvers]]
        return np.asarray(first @ sides[:, 0] + second @ sides[:, 1])

    def votes(self, decisions: Floats) -> Floats:
        """Return the votes for each class. As in LIBSVM, a tied pair votes for its second."""
        return self.tally(decisions < 0, decisions >= 0)

    def winners(self, decisions: Floats) -> NDArray[Any]:
        """Return the first class with the most votes, or None where all decisions are NaN."""
        first = self.votes(np.nan_to_num(decisions)).argmax(axis=1)
        first[np.isnan(decisions).all(axis=1)] = -1
        return np.asarray(np.array([*self.classes, None], object)[first])

    def predict_one(self, x: Floats) -> Label:
        """Return the winner for one row, without the cost of arrays; None while empty."""
        votes, empty = dict.fromkeys(self.classes, 0), True
        for (first, second), solver in self.solvers.items():
            if (f := solver.predict_one(x)) == f:
                votes[first if f < -TIE else second] += 1
                empty = False
        return None if empty else max(votes, key=votes.__getitem__)

    def leave_one_out(self) -> NDArray[Any]:
        """Return each row's winner without it, at the class weights that would then hold."""
        table = self.table()
        if not self._balanced:
            return self.winners(self._held_out(table, self.factors))
        decisions = np.empty((len(self), len(self.solvers)))
        for label in self.counts:
            factors = class_factors("balanced", self.counts - Counter([label]))
            own = table.codes == self.classes.index(label)
            decisions[own] = self._held_out(table, factors)[own]
        return self.winners(decisions)

    def admit(self, labels: Iterable[Label]) -> None:
        """Make the pairs of any new classes, ahead of their rows."""
        self._arrange(in_order([*self.classes, *labels]), self.factors)

    def stream(self, X: Floats, labels: NDArray[Any], weights: Floats) -> NDArray[Any]:
        """Predict each row, then learn it. One pair with fixed weights takes a single call."""
        rows = stored(X, labels, weights)
        if self._balanced or len({*self.classes, *labels}) > 2:
            predicted = np.empty(len(X), object)
            for i, row in enumerate(rows):
                predicted[i] = self.predict_one(X[i])
                self.put(self.next_id, row)
            return predicted
        self.admit(labels)
        (solver,) = self.solvers.values()
        solver.next_id = start = self.next_id
        try:
            codes = _codes(labels, self.classes)
            terms = self._terms(self.classes, codes, weights, self.classes[0], self.factors)
            predicted = self.winners(_tied(solver.stream(X, *terms))[:, None])
            for key, row in enumerate(rows, start):
                self._record(key, row, self._displaced(key))
            self._tidy()
        except BaseException:  # keep the rows that the solver has learned
            known = {**self.rows, **dict(enumerate(rows, start))}
            self._reset([(key, known[key]) for key in sorted(solver.ids.tolist())], solver.next_id)
            raise
        return predicted

    def extend(
        self, declared: list[Label], X: Floats, labels: NDArray[Any], weights: Floats
    ) -> None:
        """Learn rows without predicting them. The `declared` classes stay even without a row."""
        self.admit(declared)
        self.declared = in_order([*self.declared, *declared])
        solver = max(self.solvers.values(), key=len)
        own = 2 * len(X) // max(len(self.classes), 2)
        if not (self._balanced or many.is_quicker_at_once(solver, own, len(solver))):
            self.stream(X, labels, weights)
            return
        in_order([*self.classes, *labels])  # refuses labels of another kind
        rows = [*self.rows.items(), *enumerate(stored(X, labels, weights), self.next_id)]
        newest = rows[-(self.setting.window or len(rows)) :]
        vars(self).update(vars(Pairs(self.setting, newest, self.next_id + len(X), self)))

    def put(self, key: int, row: Stored) -> None:
        """Learn a row under the next id, or in place of the row with a stored id."""
        leaving, next_id = self._displaced(key), self.next_id
        old = self.rows.get(leaving)
        try:
            if row[1] not in self.classes:
                self.admit([row[1]])
            for pair, solver in self.solvers.items():
                held = old is not None and old[1] in pair
                if row[1] in pair:
                    self._learn(pair, key, row, leaving if held else NONE)
                elif held:
                    solver.forget(np.array([leaving]))
            self._record(key, row, leaving)
            if self._balanced or len(self.counts) < len(self.classes):
                self._tidy()
        except BaseException:
            self.rows.pop(key, None)
            self._reset(
                sorted(({**self.rows, leaving: old} if old else self.rows).items()), next_id
            )
            raise

    def forget(self, ids: Ints) -> None:
        """Forget the rows with these distinct, stored ids."""
        gone = {key: self.rows[key] for key in ids.tolist()}
        try:
            for pair, solver in self.solvers.items():
                solver.forget(ids[[label in pair for _, label, _ in gone.values()]])
            for key, (_, label, _) in gone.items():
                del self.rows[key]
                self._uncount(label)
            self._tidy()
        except BaseException:
            self._reset(sorted({**self.rows, **gone}.items()), self.next_id)
            raise

    def _learn(self, pair: Pair, key: int, row: Stored, leaving: int) -> None:
        solver, (x, label, weight), replacing = self.solvers[pair], row, NONE
        if leaving == key:
            replacing = int(np.argmax(solver.ids == key))
        elif leaving != NONE and len(solver) != self.setting.window:  # else its own window does it
            solver.forget(np.array([leaving]))
        bound = self.setting.C * self.factors.get(label, 1.0) * weight
        solver.next_id = key
        if label == pair[0]:
            solver.learn_one(np.frombuffer(x), -1.0, -bound, 0.0, replacing)
        else:
            solver.learn_one(np.frombuffer(x), 1.0, 0.0, bound, replacing)

    def _displaced(self, key: int) -> int:
        """Return the id of the row that goes when one is put under this id, or NONE."""
        if key in self.rows:
            return key
        return next(iter(self.rows)) if len(self.rows) == self.setting.window else NONE

    def _record(self, key: int, row: Stored, leaving: int) -> None:
        self.counts[row[1]] += 1
        if leaving != NONE:
            self._uncount((self.rows[key] if leaving == key else self.rows.pop(leaving))[1])
        self.rows[key] = row
        self.next_id += key == self.next_id

    def _uncount(self, label: Label) -> None:
        self.counts[label] -= 1
        if not self.counts[label]:
            self.counts.pop(label)

    def _hold(self, rows: Iterable[tuple[int, Stored]], next_id: int) -> None:
        self.rows, self.next_id = OrderedDict(rows), next_id
        self.counts = Counter(label for _, label, _ in self.rows.values())
        self.factors = class_factors(self.setting.class_weight, self.counts)
        self._balanced = self.setting.class_weight == "balanced"

    def _reset(self, rows: Iterable[tuple[int, Stored]], next_id: int) -> None:
        self._hold(rows, next_id)
        self._arrange(in_order([*self.counts, *self.declared]), self.factors, afresh=True)

    def _tidy(self) -> None:
        """Drop the classes that have vanished, and bring the class weights up to date."""
        classes = [
            label for label in self.classes if label in self.counts or label in self.declared
        ]
        self._arrange(classes, class_factors(self.setting.class_weight, self.counts))

    def _arrange(
        self, classes: list[Label], factors: Mapping[Label, float], afresh: bool = False
    ) -> None:
        """Take on these classes and weights, solving each pair that is new or changed."""
        kept = {} if afresh or factors != self.factors else self.solvers
        if kept and classes == self.classes:
            return
        in_order([*classes, *factors])  # refuses weights that are named in another kind of label
        table = self.table(classes)
        solvers = {
            pair: kept[pair] if pair in kept else self._solved(pair, table, factors)
            for pair in _pairs(classes)
        }
        self.classes, self.factors, self.solvers = classes, factors, solvers

    def _solved(self, pair: Pair, table: Table, factors: Mapping[Label, float]) -> QPSolver:
        """Solve one pair. Each θ starts at the share of its box that it has now."""
        members = np.isin(
            table.codes, [i for i, label in enumerate(table.classes) if label in pair]
        )
        codes, weights, ids = table.codes[members], table.weights[members], table.ids[members]
        y, lower, upper = self._terms(table.classes, codes, weights, pair[0], factors)
        theta = np.zeros(len(y))
        if pair in self.solvers:
            old = self.solvers[pair].problem()
            old = old.part(np.flatnonzero((old.theta != 0) & (old.upper > old.lower)))
            _, here, there = np.intersect1d(ids, old.ids, return_indices=True)
            theta[here] = (old.theta / (old.lower + old.upper))[there] * (lower + upper)[here]
        problem = Problem(table.X[members], y, lower, upper, ids, theta)
        return QPSolver.solve(
            Terms(self.setting.kernel), problem, self.setting.window, self.next_id
        )

    def _terms(
        self,
        classes: list[Label],
        codes: Ints,
        weights: Floats,
        first: Label,
        factors: Mapping[Label, float],
    ) -> tuple[Floats, Floats, Floats]:
        """Return the targets and boxes of rows, in a pair with this first class."""
        y = np.array([-1.0 if label == first else 1.0 for label in classes])[codes]
        C = np.array([self.setting.C * factors.get(label, 1.0) for label in classes])
        ends = y * C[codes] * weights
        return y, np.minimum(ends, 0.0), np.maximum(ends, 0.0)

    def _held_out(self, table: Table, factors: Mapping[Label, float]) -> Floats:
        decisions = np.full((len(self), len(self.solvers)), np.nan)
        for f, (pair, solver) in zip(decisions.T, self.solvers.items(), strict=True):
            weighed = solver if factors == self.factors else self._solved(pair, table, factors)
            if not weighed.now.empty:
                f[:] = weighed.predict(table.X)
                f[np.searchsorted(table.ids, weighed.ids)] = optimality.leave_one_out(weighed)
        return _tied(decisions)


def _codes(labels: Iterable[Label], classes: list[Label]) -> Ints:
    code = {label: i for i, label in enumerate(classes)}
    return np.fromiter(map(code.__getitem__, labels), np.int64)


def stored(X: Floats, labels: Iterable[Label], weights: Floats) -> list[Stored]:
    """Return rows in the form in which they are kept."""
    return list(zip((x.tobytes() for x in X), labels, weights.tolist(), strict=True))


def _pairs(classes: list[Label]) -> list[Pair]:
    lone = classes[0] if classes else None
    return list(combinations(classes, 2)) or [(lone, lone)]


def _tied(decisions: Floats) -> Floats:
    return np.where(np.abs(decisions) <= TIE, 0.0, decisions)
