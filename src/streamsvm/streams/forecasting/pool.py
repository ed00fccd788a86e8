"""The exact SVRs. One is not enough: a short window follows drift, a long one learns detail, a
narrow kernel bends, and a linear one carries on past the rows that it has seen."""

from typing import Any, NamedTuple, Self

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.svr.solver import SVRSolver
from streamsvm.core.svr.start import Problem


class Member(NamedTuple):
    """The settings of one SVR, in standardised units."""

    window: int
    width: float | None  # gamma × columns; None for the linear kernel
    C: float
    gamma: float | None = None  # in place of `width`
    epsilon: float | None = None  # None follows the pool's error

    def name(self) -> str:
        """Return what `summary` calls it."""
        kernel = "linear" if self.width is None else f"rbf {self.width:g}/d"
        return f"{kernel if self.gamma is None else f'rbf {self.gamma:g}'}, {self.window} rows"


def standard_members(window: int) -> list[Member]:
    """Return the pool for a window."""
    short, middle = min(50, window), min(250, window)
    return [
        Member(window, 1.0, 3.0),
        Member(middle, 0.2, 10.0),
        Member(short, 0.2, 30.0),
        Member(middle, None, 1.0),
    ]


class Pool:
    """Each member's solver, over the newest rows of its window. Solver ids are row ids."""

    def __init__(self, members: list[Member], solvers: list[SVRSolver]) -> None:
        self.members, self.solvers = members, solvers

    @classmethod
    def fit(cls, members: list[Member], Z: Floats, t: Floats, ids: Ints, epsilon: float) -> Self:
        """Solve each member from scratch."""
        solvers = []
        for member in members:
            if member.width is None:
                kernel = kernels.Kernel(kernels.LINEAR, 1.0)
            else:
                gamma = member.width / Z.shape[1] if member.gamma is None else member.gamma
                kernel = kernels.Kernel(kernels.RBF, gamma)
            columns = (Z, t, np.full(len(t), member.C), ids, np.zeros(len(t)))
            problem = Problem._make(column[-member.window :] for column in columns)
            tube = epsilon if member.epsilon is None else member.epsilon
            solvers.append(SVRSolver.solve(kernel, tube, problem, member.window, 0))
        return cls(members, solvers)

    def export(self) -> list[dict[str, Any]]:
        """Return the solvers' states."""
        return [solver.export() for solver in self.solvers]

    def learn(self, row: int, z: Floats, t: float, newer: int) -> None:
        """Teach a row to each member whose window reaches it, given how many rows are newer."""
        for member, solver in zip(self.members, self.solvers, strict=True):
            if newer < member.window:
                solver.next_id = row
                solver.learn_one(z, t, member.C)

    def forget_before(self, row: int) -> None:
        """Forget every row with a smaller id."""
        for solver in self.solvers:
            solver.forget(np.sort(solver.ids[solver.ids < row]))
