"""The exact SVRs. One is not enough: a short window follows drift, a long one learns detail, a
narrow kernel bends, a linear one carries on past the rows that it has seen, some know seasons."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.features import LEVELS, LONG_PROFILE, MOVED
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.qp.start import Problem, Terms
from streamsvm.forecast.design import WILD, FeatureDesign

TUBE = (0.5, 0.01, 0.2)
"""A member's ε is this share of its own mean error, within these bounds. So losers cost little."""

PERSISTENT = 0.6
"""Labels persist if they change by less than this share of their scale."""

LEVEL, CHANGE, DEPARTURE, SURPRISE = range(4)
"""A member predicts the label; its change, where labels persist; its departure from the
long profile; or that from the last period, moved as it usually moves."""

PLAIN, SEASONAL, ALL, PERIODS, ACTING, BANK = range(6)
"""What it sees: inputs and lags; inputs and the seasonal features that are no levels; everything;
or only labels whole periods back. Where inputs act late: the newest label, with either the chosen
boxes or the bank of boxes."""

MENDED_SINGLY = 64
"""If a correction changes more rows of a member than this, solving it again is quicker."""

SHORT = 1  # the place in the pool of the member that follows drift
WHOLE_PERIODS = 5  # the first seasonal features, which use no recent label


class Member(NamedTuple):
    """The settings of one SVR, in standardised units."""

    window: int
    width: float | None  # gamma × columns; None for the linear kernel
    C: float
    target: int = LEVEL
    sees: int = PLAIN
    gamma: float | None = None  # in place of `width`
    epsilon: float | None = None  # None follows the member's error

    def name(self) -> str:
        """Return what `summary` calls it."""
        kernel = "linear" if self.width is None else f"rbf {self.width:g}/d"
        kernel = kernel if self.gamma is None else f"rbf {self.gamma:g}"
        kind = {DEPARTURE: "profile, ", SURPRISE: "last period, "}.get(self.target, "")
        kind = "delays, " if self.sees in (ACTING, BANK) else kind
        return f"{kind}{kernel}, {self.window} rows"


def standard_members(window: int) -> list[Member]:
    """Return the pool for a window."""
    return [
        Member(window, 1.0, 3.0),
        Member(min(100, window), 0.2, 20.0),
        Member(min(250, window), None, 10.0, CHANGE),
        Member(window, 0.3, 1.0, DEPARTURE, SEASONAL),
        Member(window, None, 0.3, DEPARTURE, ALL),
        Member(window, None, 0.01, SURPRISE, SEASONAL),
        Member(min(400, window), None, 0.2, LEVEL, ACTING),
        Member(min(400, window), 0.5, 3.0, LEVEL, ACTING),
        Member(min(400, window), 0.08, 20.0, LEVEL, BANK),
    ]


class Learner(NamedTuple):
    """A member at work: its solver, whose ids are row ids, and how it sees a row."""

    solver: QPSolver
    member: Member
    columns: Ints
    origin: int  # the raw column that its target is counted from, or −1 for the label's centre
    unit: float

    @classmethod
    def fit(
        cls, member: Member, design: FeatureDesign, ids: Ints, raw: Floats, y: Floats, error: float
    ) -> Self | None:
        """Solve from scratch, given its mean error so far. None if the design leaves it no job."""
        if member.target >= DEPARTURE and not len(design.seasonal):
            return None
        if member.sees in (ACTING, BANK) and not len(design.bank):
            return None
        columns, (origin, unit) = _columns(member, design), _frame(member, design, raw, y)
        ids, raw, y = ids[-member.window :], raw[-member.window :], y[-member.window :]
        Z, t = design.standardised(raw)[:, columns], _targets(design, origin, unit, raw, y)
        share, least, most = TUBE
        tube = min(max(share * error / unit, least), most) if error and unit else most / 4
        if member.width is None:
            kernel = kernels.Kernel(kernels.LINEAR, 1.0)
        else:
            gamma = member.width / len(columns) if member.gamma is None else member.gamma
            kernel = kernels.Kernel(kernels.RBF, gamma)
        C = np.full(len(t), member.C)
        problem = Problem(Z, t, -C, C, ids, np.zeros(len(t)))
        epsilon = tube if member.epsilon is None else member.epsilon
        room = min(2 * len(t), member.window)  # enough until the pool is next rebuilt
        solver = QPSolver.solve(Terms(kernel, epsilon), problem, member.window, 0, room)
        return cls(solver, member, columns, origin, unit)

    def predict(self, design: FeatureDesign, raw: Floats, z: Floats) -> float:
        """Return the prediction for a raw row and its model row; NaN if it holds no row."""
        return self._start(design, raw) + self.unit * self.solver.predict_one(z[self.columns])

    def learn(self, design: FeatureDesign, row: int, raw: Floats, z: Floats, y: float) -> None:
        """Learn a row."""
        t = (y - self._start(design, raw)) / (self.unit or 1.0)
        self.solver.next_id, C = row, self.member.C
        self.solver.learn_one(z[self.columns], min(max(t, -WILD), WILD), -C, C)

    def mended(self, design: FeatureDesign, ids: Ints, raw: Floats, y: Floats) -> Self:
        """Return the member with these values in whichever of these rows it holds."""
        solver, C = self.solver, self.member.C
        held = np.flatnonzero(np.isin(solver.ids, ids))
        at, stored = ids.searchsorted(solver.ids[held]), solver.state.rows
        Z = design.standardised(raw[at])[:, self.columns]
        t = _targets(design, self.origin, self.unit, raw[at], y[at])
        changed = np.flatnonzero((stored.X[:, held].T != Z).any(axis=1) | (stored.y[held] != t))
        changed = changed[np.argsort(at[changed])]
        if len(changed) <= MENDED_SINGLY:
            for k in changed:
                solver.learn_one(Z[k], t[k], -C, C, int(np.argmax(solver.ids == ids[at[k]])))
            return self
        problem = solver.problem()
        places = problem.ids.searchsorted(ids[at])
        problem.X[places], problem.y[places] = Z, t
        solved = QPSolver.solve(solver.terms, problem, self.member.window, solver.next_id)
        return self._replace(solver=solved)

    def _start(self, design: FeatureDesign, raw: Floats) -> float:
        start = raw.item(self.origin) if self.origin >= 0 else math.nan
        return start if start == start else design.y_centre


def _targets(design: FeatureDesign, origin: int, unit: float, raw: Floats, y: Floats) -> Floats:
    start = np.nan_to_num(raw[:, origin], nan=design.y_centre) if origin >= 0 else design.y_centre
    return np.asarray(np.clip((y - start) / (unit or 1.0), -WILD, WILD))


_SEEN: dict[int, Callable[[FeatureDesign], list[Ints]]] = {
    PLAIN: lambda design: [design.plain],
    SEASONAL: lambda design: [design.inputs, design.seasonal[LEVELS:]],
    PERIODS: lambda design: [design.seasonal[:WHOLE_PERIODS]],
    ALL: lambda design: [design.plain, design.seasonal],
    ACTING: lambda design: [design.acting, design.bank[:1]],
    BANK: lambda design: [design.bank],
}


def _columns(member: Member, design: FeatureDesign) -> Ints:
    columns = np.concatenate(_SEEN[member.sees](design))
    moving = columns[design.per_scale[columns] > 0]
    return moving if len(moving) else np.zeros(1, np.int64)


def _frame(member: Member, design: FeatureDesign, raw: Floats, y: Floats) -> tuple[int, float]:
    """Return the origin and the unit of a member's target."""
    if member.target != LEVEL:
        origin = (
            0
            if member.target == CHANGE
            else int(design.seasonal[LONG_PROFILE if member.target == DEPARTURE else MOVED])
        )
        away = np.abs(y - np.nan_to_num(raw[:, origin], nan=design.y_centre))
        unit = float(np.minimum(away, design.y_scale).mean())
        if unit > 0 and (member.target >= DEPARTURE or unit < PERSISTENT * design.y_scale):
            return origin, unit
    return -1, design.y_scale
