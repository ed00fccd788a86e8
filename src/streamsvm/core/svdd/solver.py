"""The Python object that owns an ORLS-SVDD state: it grows buffers and rebuilds the inverse."""

from typing import Any, NamedTuple, Self

import numpy as np

from streamsvm.core import buffers, kernels
from streamsvm.core.buffers import DONE, MAX_ROWS, Floats, Ints, copy_into, padded, zeros
from streamsvm.core.jit import unchecked
from streamsvm.core.kernels import Kernel
from streamsvm.core.slices import run_slices
from streamsvm.core.svdd import inverse, updates, weights
from streamsvm.core.svdd.state import BLOCK, State, allocate, enlarged
from streamsvm.errors import InputError

NO_LEDGER = np.empty((0, len(weights.LEDGER)))
_advance, _probe = unchecked(updates.advance), unchecked(updates.probe)
_NUMBERS = ("next_id", "window", "C", "nu", "nu_used", "tol", "suspicion", "audited")
_VECTORS = ("ids", "k", "weight", "v", "w", "diagonal")


class Settings(NamedTuple):
    """The parameters of the method."""

    kernel: Kernel
    C: float
    nu: float  # or state.AUTO
    tol: float
    window: int | None


class WeightedRows(NamedTuple):
    """Stored rows with their frozen weights."""

    X: Floats  # (rows, features)
    weight: Floats
    ids: Ints


class SVDDSolver:
    """An exact ORLS-SVDD solution over a changing set of rows."""

    def __init__(self, state: State) -> None:
        self._adopt(state)
        self._x, self._score = np.empty((1, len(state.X))), np.empty(1)

    @classmethod
    def empty(cls, settings: Settings, features: int) -> Self:
        """Return a solver with no rows."""
        rows = WeightedRows(np.empty((0, features)), np.empty(0), np.empty(0, np.int64))
        return cls.solve(settings, rows, 0)

    @classmethod
    def solve(cls, settings: Settings, rows: WeightedRows, next_id: int) -> Self:
        """Return the solution for rows of known weights. Cost: rows³/2."""
        n, features = rows.X.shape
        buffers.require_memory(2 * n * n, n)
        s = allocate(settings.kernel, features, max(n, BLOCK))
        s.now["C"], s.now["nu"], s.now["tol"] = settings.C, settings.nu, settings.tol
        s.now["window"], s.now["next_id"] = settings.window or MAX_ROWS + 1, next_id
        s.now["nu_used"] = max(settings.nu, 0.0)
        for target, source in zip((s.X.T, s.weight, s.ids), rows, strict=True):
            copy_into(target, source)
        R = zeros(n, padded(n))
        run_slices(lambda part: updates.rebuild(s, R, part.stop), n, 2 * n * n)
        if not 2 * settings.C * s.k.sum() < updates.MOST_CONDITION:
            raise _refusal()
        return cls(s)

    def __getstate__(self) -> dict[str, Any]:
        s, n = self.state, len(self)
        return {
            "kernel": list(s.kernel),
            **{name: self.now[name].item() for name in _NUMBERS},
            "X": s.X[:, :n].T.copy(),
            **{name: getattr(s, name)[:n].copy() for name in _VECTORS},
            "P": self._blocks()[_kept(n)],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        n, features = saved["X"].shape
        s = allocate(Kernel(*saved["kernel"]), features, max(n, BLOCK))
        for name in _NUMBERS:
            s.now[name] = saved[name]
        s.now["n"] = n
        for name in _VECTORS:
            copy_into(getattr(s, name), saved[name])
        s.X[:, :n] = saved["X"].T
        s.P[:n, :n][_kept(n)] = saved["P"]
        SVDDSolver.__init__(self, s)

    def __len__(self) -> int:
        return self._n.item()

    @property
    def next_id(self) -> int:
        """The id of the next row, which is also the number of rows learned."""
        return self._next_id.item()

    @property
    def features(self) -> int:
        """The length of a row."""
        return len(self.state.X)

    @property
    def ids(self) -> Ints:
        """The id at each position."""
        return self.state.ids[: len(self)]

    @property
    def settings(self) -> Settings:
        """The parameters in force."""
        now = self.now
        return Settings(self.state.kernel, now.C, now.nu, now.tol, now.window)

    def rows(self) -> WeightedRows:
        """Return a copy of the stored rows, oldest first."""
        s, order = self.state, np.argsort(self.ids)
        return WeightedRows(s.X.T[order], s.weight[order], s.ids[order])

    def inverse(self) -> Floats:
        """Return H⁻¹, by position."""
        lower = np.tril(self._blocks())
        return lower + np.tril(lower, -1).T

    def score_one(self, x: Floats) -> float:
        """Return the anomaly score of a row, or NaN while no row is stored."""
        self._x[0] = x
        return _probe(self.state, self._x[0])

    def learn_one(self, x: Floats, ledger: Floats = NO_LEDGER) -> float:
        """Learn a row, and return the score that it had before."""
        self._x[0] = x
        self._run(self._x, self._score, ledger)
        return self._score.item()

    def stream(self, X: Floats) -> Floats:
        """Score each row, then learn it."""
        buffers.require_memory((n := min(len(self) + len(X), int(self.now.window))) * n, n)
        if n > len(self.state.ids):
            self._grow(n)
        out = np.empty(len(X))
        self._run(np.require(X, np.float64, ["C", "W"]), out, NO_LEDGER)
        return out

    def accepts(self, X: Floats) -> bool:
        """Say whether `stream` is sure to refuse none of these rows."""
        trace = self.state.k[: len(self)].sum() + kernels.diagonals(self.state.kernel, X).sum()
        return bool(2 * self.now.C * trace < updates.MOST_CONDITION / 2)  # with room for rounding

    def forget(self, ids: Ints) -> None:
        """Forget the rows with these distinct, stored ids."""
        for key in ids:
            if updates.forget(self.state, int(np.argmax(self.ids == key))) != DONE:
                self.mend(buffers.STALE)

    def mend(self, status: int) -> None:
        """Do what a compiled call asked for."""
        if status == buffers.NOISY:
            raise _refusal()
        if status == buffers.FULL:
            self._grow(len(self) + 1)
        elif status == buffers.STALE:
            fresh = self.solve(self.settings, self.rows(), self.next_id)
            fresh.now.cursor, fresh.now.iterations = self.now.cursor, self.now.iterations
            fresh.now.nu_used, fresh.now.audited = self.now.nu_used, self.now.audited
            self._adopt(fresh.state)

    def _grow(self, rows: int) -> None:
        room = min(max(rows, len(self) * 3 // 2), int(self.now.window))
        self._adopt(enlarged(self.state, room))

    def _adopt(self, state: State) -> None:
        self.state, self.now = state, state.now[0]
        self._n, self._next_id = state.now["n"], state.now["next_id"]

    def _blocks(self) -> Floats:
        s, n = self.state, len(self)
        inverse.multiply(s.P, s.g, s.q, n, s.delta, s.scratch)
        return s.P[:n, :n]

    def _run(self, X: Floats, out: Floats, ledger: Floats) -> None:
        try:
            while (status := _advance(self.state, X, out, ledger)) != DONE:
                self.mend(status)
        except BaseException:
            self.now.cursor = 0
            raise


def _kept(n: int) -> "np.typing.NDArray[np.bool_]":
    """Return which entries of P are stored."""
    block = np.arange(n) // BLOCK
    return block[:, None] >= block


def _refusal() -> ValueError:
    return InputError(
        "Kernel values times C are so large that the solution would be rounding noise. "
        "Use feature scaling (for example StandardScaler), or a smaller C."
    )
