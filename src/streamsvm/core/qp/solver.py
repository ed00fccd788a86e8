"""The Python object that owns a state: it grows buffers and turns statuses into errors."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from streamsvm.core import buffers, expansion
from streamsvm.core.buffers import DONE, MAX_ROWS, Floats, Ints
from streamsvm.core.jit import unchecked
from streamsvm.core.qp import many, snapshot, start, updates
from streamsvm.core.qp.start import Problem, Terms
from streamsvm.core.qp.state import NONE, State, enlarged
from streamsvm.errors import InputError

_NOTHING = (np.empty((0, 0)), *np.empty((4, 0)))
_advance, _predict_one = unchecked(updates.advance), unchecked(updates.predict_one)


class QPSolver:
    """An exact solution over a changing set of rows.

    Rows are addressed by their position, which holds only until the next change. Every method
    leaves the solution optimal: a `ValueError` undoes the update at fault, and Ctrl-C lets the
    update under way finish.
    """

    def __init__(self, state: State) -> None:
        self.adopt(state)
        self._one_row = (np.empty((1, len(state.rows.X))), *np.empty((4, 1)))
        self._on_move: Callable[[], None] | None = None

    @classmethod
    def empty(cls, terms: Terms, features: int, window: int | None) -> Self:
        """Return a solver with no rows."""
        none = np.empty(0)
        problem = Problem(np.empty((0, features)), none, none, none, np.empty(0, np.int64), none)
        return cls.solve(terms, problem, window, 0)

    @classmethod
    def solve(
        cls, terms: Terms, problem: Problem, window: int | None, next_id: int, room: int = 0
    ) -> Self:
        """Return the solution for some rows, starting from the coefficients that come with them.

        It need not grow until it holds `room` rows.
        """
        for theta in (problem.theta, np.zeros_like(problem.theta)):
            begun = start.feasible(problem._replace(theta=theta), terms.nu)
            solver = cls(start.started(terms, begun, rough=True, room=room))
            solver.now.window, solver.now.next_id = window or MAX_ROWS + 1, next_id
            if (status := solver._advance(_NOTHING)) == DONE:
                return solver
        raise _refusal(status, terms.nu)

    def __getstate__(self) -> dict[str, Any]:
        return snapshot.packed(self.state)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        QPSolver.__init__(self, snapshot.unpacked(saved))

    def __len__(self) -> int:
        return self._n.item()

    @property
    def next_id(self) -> int:
        """The id of the next row, which is also the number of rows learned."""
        return self._next_id.item()

    @next_id.setter
    def next_id(self, key: int) -> None:
        self._next_id[0] = key

    @property
    def terms(self) -> Terms:
        """The kernel, ε and ν."""
        return Terms(self.state.kernel, self.now.epsilon, self.now.nu)

    @property
    def tolerance(self) -> float:
        """How far a margin may lie outside its interval."""
        return self._tolerance.item()

    @property
    def support_size(self) -> int:
        """The number of Support rows."""
        return self._m.item()

    @property
    def features(self) -> int:
        """The length of a row."""
        return len(self.state.rows.X)

    @property
    def ids(self) -> Ints:
        """The id at each position."""
        return self.state.rows.ids[: len(self)]

    @property
    def intercept(self) -> float:
        """The bias, in the middle of its interval where it is not unique."""
        return float(self.now.b + self.now.b_offset + self.now.centre)

    def problem(self) -> Problem:
        """Return a copy of the rows and their coefficients, oldest first."""
        return self._problem(np.argsort(self.ids))

    def predict_one(self, x: Floats) -> float:
        """Return f(x) for a row, or NaN while no row has weight."""
        s, rows = self.state, self.state.rows
        self._query[:] = x
        return _predict_one(s.kernel, s.now, rows.X, rows.theta, self._query, self._column)

    def predict(self, X: Floats) -> Floats:
        """Return f at each row of X."""
        s = self.state
        f = expansion.evaluate(s.kernel, s.rows.X, s.rows.theta[: len(self)], X)
        return f + (self.now.b + self.now.b_offset) + self.now.centre

    def learn_one(
        self, x: Floats, y: float, lower: float, upper: float, replacing: int = NONE
    ) -> float:
        """Learn a row with its box, and return what was predicted for it before.

        With `replacing`, it takes the place, and the id, of the row at that position.
        """
        X, targets, lowers, uppers, out = batch = self._one_row
        X[0], targets[0], lowers[0], uppers[0] = x, y, lower, upper
        self._run(batch, replacing)
        return out.item()

    def stream(self, X: Floats, y: Floats, lower: Floats, upper: Floats) -> Floats:
        """Predict each row, then learn it."""
        out = np.empty(len(y))
        parts = (np.require(part, np.float64, ["C", "W"]) for part in (X, y, lower, upper))
        self._run((*parts, out))
        return out

    def extend(self, X: Floats, y: Floats, lower: Floats, upper: Floats) -> None:
        """Learn rows without predicting them."""
        if many.is_quicker_at_once(self, len(y), min(len(self) + len(y), self.now.window)):
            problem = many.joined(self, (X, y, lower, upper))
            self.adopt(self._solved(problem, self.next_id + len(y)))
        else:
            self.stream(X, y, lower, upper)

    def rebound(self, position: int, lower: float, upper: float, remove: bool = False) -> None:
        """Give a row a new box; with `remove`, which needs that to be [0, 0], forget it."""
        self._run(_NOTHING, rebound=(position, lower, upper, remove))

    def forget(self, ids: Ints) -> None:
        """Forget the rows with these distinct, stored ids."""
        if many.is_quicker_at_once(self, len(ids), len(self) - len(ids)):
            kept = self._problem(np.flatnonzero(~np.isin(self.ids, ids)))
            self.adopt(self._solved(kept, self.next_id))
            return
        for key in ids:
            self.rebound(int(np.argmax(self.ids == key)), 0.0, 0.0, remove=True)

    def trace(self, change: Callable[[], object], on_move: Callable[[], None]) -> None:
        """Make a change with every row watched, which gives the classical path, move by move."""
        self.adopt(enlarged(self.state, width=len(self) + 1))
        self._on_move, self.now.tracing = on_move, True
        try:
            change()
        finally:
            self._on_move, self.now.tracing = None, False

    def repair(self, problem: Problem) -> None:
        """Take on a changed problem and reach its solution by settling alone, as a trace shows."""
        before = self.state
        s = start.started(self.terms, problem, rough=False)
        self.adopt(enlarged(s, width=len(problem.y)))
        for name in ("window", "next_id", "tracing"):
            self.state.now[name] = before.now[name]
        if (status := self._advance(_NOTHING)) != DONE:
            self.adopt(before)
            raise _refusal(status, self.now.nu)

    def adopt(self, state: State) -> None:
        """Take on another state of the same features."""
        self.state, self.now = state, state.now[0]
        self._n, self._next_id = state.now["n"], state.now["next_id"]
        self._m, self._tolerance = state.now["m"], state.now["tolerance"]
        self._query, self._column = np.empty(len(state.rows.X)), np.empty(len(state.rows.y))

    def _problem(self, at: Ints) -> Problem:
        rows = self.state.rows
        return Problem(rows.X.T, rows.y, rows.lower, rows.upper, rows.ids, rows.theta).part(at)

    def _solved(self, problem: Problem, next_id: int) -> State:
        return self.solve(self.terms, problem, self.now.window, next_id).state

    def _run(
        self,
        batch: tuple[Floats, ...],
        replacing: int = NONE,
        rebound: tuple[int, float, float, bool] | None = None,
    ) -> None:
        try:  # nothing may touch the state before this line, or Ctrl-C could leave it half changed
            if replacing != NONE:
                self.now.leaving = replacing
            if rebound:
                updates.begin(self.state, *rebound)
            while (status := self._advance(batch)) != DONE:
                self._start_afresh(status)
        except ValueError:
            self._undo()
            raise
        except BaseException:
            self.now.cursor, self._on_move = 0, None
            if not self.now.busy or self._advance(_NOTHING) != DONE:
                self._undo()
            raise

    def _advance(self, batch: tuple[Floats, ...]) -> int:
        while (status := _advance(self.state, *batch)) != DONE:
            if status == buffers.PAUSED:
                if self._on_move:
                    self._on_move()
            elif status == buffers.STALE:
                start.recompute_margins(self.state)
                self.now.fresh = True
            elif status != buffers.FULL:
                break
            elif self.now.busy:
                self.adopt(enlarged(self.state, slots=len(self.state.columns.K) * 3 // 2))
            else:
                self._grow_rows()
        return status

    def _grow_rows(self) -> None:
        if (n := len(self)) == len(self.state.rows.y):
            capacity = max(min(n * 3 // 2, int(self.now.window) + 1), n + 1)
            self.adopt(enlarged(self.state, capacity=capacity))

    def _start_afresh(self, status: int) -> None:
        """Solve from scratch what the update under way could not."""
        if status != buffers.STALLED:
            raise _refusal(status, self.now.nu)
        goal = self._problem(np.flatnonzero(np.arange(len(self)) != self.now.leaving))
        state = self._solved(goal._replace(theta=np.zeros(len(goal.y))), self.next_id)
        state.now["cursor"] = self.now.cursor
        self.adopt(state)

    def _undo(self) -> None:
        now, rows = self.now, self.state.rows
        if now.busy:
            problem = self._problem(np.arange(now.n_before))
            problem.theta[:] = rows.theta_before[: now.n_before]
            if now.rebounded != NONE:
                problem.lower[now.rebounded] = now.lower_before
                problem.upper[now.rebounded] = now.upper_before
            now.next_id, now.tracing, self._on_move = now.next_id_before, False, None
            self.repair(problem)
        self.now.cursor, self.now.leaving = 0, NONE


def _refusal(status: int, nu: float) -> ValueError:
    what = "would be rounding noise" if status == buffers.NOISY else "was not reached"
    cause = "kernel values times C are too large beside the targets"
    cause, other = (
        ("kernel values differ too widely", "the rbf kernel") if nu else (cause, "a smaller C")
    )
    return InputError(
        f"The solution {what}: {cause}. "
        f"Use feature scaling (for example StandardScaler), or {other}."
    )
