"""The exact SVRs. One is not enough: a short window follows drift, a long one learns detail, a
narrow kernel bends, and a linear one carries on past the rows that it has seen."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.svr.solver import SVRSolver
from streamsvm.core.svr.start import Problem
from streamsvm.forecast.design import WILD, FeatureDesign

TUBE = (0.5, 0.01, 0.2)
"""A member's ε is this share of its own mean error, within these bounds. So losers cost little."""


class LabelledRows(NamedTuple):
    """Labelled rows, oldest first."""

    ids: Ints
    Z: Floats  # model rows
    last: Floats  # the label that each could have repeated
    y: Floats


class Member(NamedTuple):
    """The settings of one SVR, in standardised units."""

    window: int
    width: float | None  # gamma × columns; None for the linear kernel
    C: float
    of_change: bool = False  # where labels persist, predict the change from the last one
    gamma: float | None = None  # in place of `width`
    epsilon: float | None = None  # None follows the member's error

    def name(self) -> str:
        """Return what `summary` calls it."""
        kernel = "linear" if self.width is None else f"rbf {self.width:g}/d"
        return f"{kernel if self.gamma is None else f'rbf {self.gamma:g}'}, {self.window} rows"


def standard_members(window: int) -> list[Member]:
    """Return the pool for a window."""
    return [
        Member(window, 1.0, 3.0),
        Member(min(100, window), 0.2, 20.0),
        Member(min(250, window), None, 10.0, True),
    ]


@dataclass
class Pool:
    """Each member's solver, over the newest rows of its window. Solver ids are row ids."""

    members: list[Member]
    solvers: list[SVRSolver]

    @classmethod
    def fit(
        cls,
        members: list[Member],
        design: FeatureDesign,
        rows: LabelledRows,
        errors: list[float] | None,
    ) -> Self:
        """Solve each member from scratch, given its mean error so far."""
        solvers, (ids, Z, last, y), (share, least, most) = [], rows, TUBE
        for k, member in enumerate(members):
            t, unit = (
                design.targets(member.of_change, last, y),
                design.frame(member.of_change, last)[1],
            )
            tube = min(max(share * errors[k] / unit, least), most) if errors and unit else most / 4
            if member.width is None:
                kernel = kernels.Kernel(kernels.LINEAR, 1.0)
            else:
                gamma = member.width / Z.shape[1] if member.gamma is None else member.gamma
                kernel = kernels.Kernel(kernels.RBF, gamma)
            columns = (Z, t, np.full(len(t), member.C), ids, np.zeros(len(t)))
            problem = Problem._make(column[-member.window :] for column in columns)
            epsilon = tube if member.epsilon is None else member.epsilon
            solvers.append(SVRSolver.solve(kernel, epsilon, problem, member.window, 0))
        return cls(members, solvers)

    def predict(self, design: FeatureDesign, z: Floats, last: float) -> list[float]:
        """Return each member's prediction; NaN from one that holds no row."""
        values = []
        for member, solver in zip(self.members, self.solvers, strict=True):
            origin, unit = design.frame(member.of_change, last)
            values.append(origin + unit * solver.predict_one(z))
        return values

    def learn(
        self, design: FeatureDesign, row: int, z: Floats, last: float, y: float, newer: int
    ) -> None:
        """Teach a row to each member whose window reaches it, given how many rows are newer."""
        for member, solver in zip(self.members, self.solvers, strict=True):
            if newer < member.window:
                origin, unit = design.frame(member.of_change, last)
                solver.next_id = row
                solver.learn_one(z, min(max((y - origin) / (unit or 1.0), -WILD), WILD), member.C)

    def forget_before(self, row: int) -> None:
        """Forget every row with a smaller id."""
        for solver in self.solvers:
            solver.forget(np.sort(solver.ids[solver.ids < row]))
