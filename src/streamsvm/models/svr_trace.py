"""The moves of one update, as the solver makes them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.qp import optimality, state
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.qp.updates import AT_BOUND

_JOINS = {state.REACHED_MARGIN: "margin", state.JOINED_SUPPORT: "margin", state.ANCHORED: "bias"}
_LIMITS = {"support": "margin", "error": "bound", "remaining": "zero"}


@dataclass(frozen=True)
class Move:
    """One step of an update, and the solution after it.

    Attributes
    ----------
    row : int or None
        The id of the row that changed sets. None where the step concerns all rows.
    left, joined : str or None
        "support", "error" or "remaining"; or "new" and "forgotten" for a row that comes or goes.
    step : float
        How far the driven coefficient moved; with an empty Support set, how far b did. While a
        one-class model is aligning, with no driven row, it is how far Σθ moved.
    limit : str
        What ended the step. "bound" and "zero": the row's θ reached an end of its box, or 0.
        "margin": its h reached ±ε. "bias": with no Support row, b moved until this row was on its
        margin. "inside": the row came or went with θ = 0. "aligned": the Support rows are on their
        margins, and Σθ is right; for one class that sum changes with every row. "gamma": a gamma
        given by name was estimated again.
    driven : int or None
        The id of the row whose coefficient was being driven.
    ids, theta, h, sets : ndarray
        Afterwards, for each row, oldest first: its id, coefficient, margin f(x) − y, and set.
    b : float
        The bias afterwards.
    centring : float
        The part of `b` that this move did not cause. An update that leaves no Support row ends by
        putting b in the middle of its valid values, and its last moves show that b.
    """

    row: int | None
    left: str | None
    joined: str | None
    step: float
    limit: str
    driven: int | None
    ids: Ints
    theta: Floats
    h: Floats
    sets: NDArray[np.str_]
    b: float
    centring: float = 0.0


class MoveRecorder:
    """Reads a solver each time that it pauses after a move."""

    def __init__(self, solver: QPSolver) -> None:
        self._solver, self._moves = solver, list[Move]()
        self._sets = _named(solver)
        self._last_b = None if solver.now.empty or not len(solver) else solver.intercept
        # A tie can leave a row in the factor with θ at a bound. Take it out, so that its next
        # move starts from the set that `sets_` shows.
        for i in solver.state.support.rows[: solver.now.m].tolist():
            if self._sets[int(solver.ids[i])] != "support":
                solver.rebound(i, solver.state.rows.lower[i], solver.state.rows.upper[i])
        self._start = self._solution()

    def record(self) -> None:
        """Note the move that the solver has just made."""
        now, rows = self._solver.now, self._solver.state.rows
        if now.event == state.NO_EVENT:
            return
        self._last_b = self._solver.intercept
        if now.leaving != state.NONE and now.overdrawn == state.NONE and now.moved != now.leaving:
            self._let_go(int(rows.ids[now.leaving]))
        if now.event == state.ALIGNED:
            self._note(None, None, now.step, "aligned", None)
            return
        if now.event in _JOINS:
            joined, limit = "support", _JOINS[now.event]
        elif rows.theta[now.moved] != 0:
            joined, limit = "error", "bound"
        else:
            joined, limit = "forgotten" if now.moved == now.leaving else "remaining", "zero"
        driver = now.moved if now.driven == state.NONE else now.driven
        driven = None if driver == state.ALIGNING else int(rows.ids[driver])
        self._note(int(rows.ids[now.moved]), joined, now.step, limit, driven)

    def finish(self, solver: QPSolver) -> list[Move]:
        """Return the moves, the last of which shows the finished solution."""
        stored, recorded = set(self._solver.ids.tolist()), len(self._moves)
        for key in sorted(stored ^ set(self._sets)):
            self._pass(key, "remaining" if key in stored else "forgotten")
        for key, joined in _named(self._solver).items():  # rows that arrived together with another
            self._note(key, joined, 0.0, _LIMITS[joined], key)
        centring = self._centring()
        for k in range(max(min(recorded, len(self._moves) - 1), 0), len(self._moves)):
            self._moves[k] = replace(self._moves[k], centring=centring)
        if solver is not self._solver:
            kernel_changed = solver.state.kernel != self._solver.state.kernel
            self._solver, self._sets = solver, _named(solver)
            if kernel_changed:
                self._note(None, None, 0.0, "gamma", None)
        if self._moves:
            self._moves[-1] = replace(self._moves[-1], **self._solution())
        return self._moves

    def _centring(self) -> float:
        """Return how far b has gone since the solver's last move."""
        if self._last_b is None or self._solver.now.empty or "support" in self._sets.values():
            return 0.0
        return self._solver.intercept - self._last_b

    def _let_go(self, key: int) -> None:
        """Note that a row has gone. If nothing came first, that was before the solver's move."""
        first = not self._moves
        self._pass(key, "forgotten")
        if first:
            kept = self._start["ids"] != key
            rows = {name: part[kept] for name, part in self._start.items() if name != "b"}
            self._moves[0] = replace(self._moves[0], b=self._start["b"], **rows)

    def _pass(self, key: int, joined: str) -> None:
        """Note a row that comes or goes with θ = 0, unless that is known already."""
        if self._sets.get(key) != "forgotten":
            self._note(key, joined, 0.0, "inside", key)

    def _note(
        self, key: int | None, joined: str | None, step: float, limit: str, driven: int | None
    ) -> None:
        left = None
        if key is not None and joined is not None:
            left, self._sets[key] = self._sets.get(key, "new"), joined
            if left == joined and step <= AT_BOUND * self._widest():
                return
        self._moves.append(Move(key, left, joined, float(step), limit, driven, **self._solution()))

    def _widest(self) -> float:
        rows = self._solver.state.rows
        return float(max(rows.upper.max(), -rows.lower.min()))

    def _solution(self) -> dict[str, Any]:
        solver = self._solver
        problem = solver.problem()
        sets = np.array([self._sets.get(key, "new") for key in problem.ids.tolist()], str)
        present = sets != "forgotten"
        return {
            "ids": problem.ids[present],
            "theta": problem.theta[present],
            "h": (solver.predict(problem.X) - problem.y)[present],
            "sets": sets[present],
            "b": solver.intercept,
        }


def _named(solver: QPSolver) -> dict[int, str]:
    problem = solver.problem()
    named = optimality.sets(problem)
    return dict(zip(problem.ids.tolist(), named.tolist(), strict=True))
