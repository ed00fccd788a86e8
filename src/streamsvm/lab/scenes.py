"""What the Lab opens on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.lab.drawing import span, widened
from streamsvm.lab.origin import Origin

Step = dict[str, Any]
"""One thing done to a model: {"learn": x, "y": y}, {"row": index into the scene's stream},
{"forget": id} or {"repair": id, "y": y}. Points are in the user's units."""

OPENING_ROWS = 40


@dataclass(frozen=True)
class Scene:
    """A model, its parameters, and the steps that lead to the picture shown first."""

    key: str
    model: str  # "svdd" or "svr"
    title: str
    story: str
    parameters: dict[str, Any]
    steps: list[Step]
    features: tuple[str, ...]
    target: str = "y"
    suggestion: tuple[float, float] | None = None  # a point that is ready to add
    X: Floats = field(default_factory=lambda: np.empty((0, 0)))  # the stream
    y: Floats = field(default_factory=lambda: np.empty(0))
    room: tuple[tuple[float, float], ...] = ()  # places that the plot keeps in view
    origin: Origin | None = None  # of a stream from a file
    lasting: bool = False  # the story stays true after any step, as a stream's always does

    @property
    def planar(self) -> bool:
        """Whether a row is a point of the plane. If not, rows are plotted against time."""
        return len(self.features) == (2 if self.model == "svdd" else 1)

    def description(self) -> dict[str, Any]:
        """Return what the page needs to know."""
        names = ("key", "model", "title", "story", "parameters", "steps", "features", "target")
        known = {name: getattr(self, name) for name in (*names, "suggestion", "planar", "largest")}
        known |= {"ownUnits": self.origin is not None, "offered": self._offered()}
        return known | {"streamRows": len(self.X), "lasting": self.lasting or len(self.X) > 0}

    def scaled(self, X: Any) -> Floats:
        """Return features in the user's units as the model sees them."""
        features: Floats = np.asarray(X, float)
        return (features - self.origin.centre) / self.origin.spread if self.origin else features

    def unscaled(self, X: Floats) -> Floats:
        """Return the model's features in the user's units."""
        return X * self.origin.spread + self.origin.centre if self.origin else X

    def ranges(self, points: Floats, reach: float = 0.0) -> list[list[float]]:
        """Return the part of the plane to show, with `reach` above and below each point.

        It holds the scene's opening, so that few points, or none, leave the axes where they were.
        Only a stream that has filled the plot may take them elsewhere.
        """
        x, y = points[:, 0], np.append(points[:, 1] - reach, points[:, 1] + reach)
        if len(self.X) and len(points) >= OPENING_ROWS:
            return [span(x, 0.06), span(y, 0.06)]
        return [widened(self._home[0], x), widened(self._home[1], y)]

    def naming(self, steps: list[Step], ids: Iterable[int]) -> dict[str, dict[int, str]]:
        """Return the `labels` and `times` of the rows to which these steps gave these ids.

        Without a file, the SVR counts from 0, like its ids, and ORLS-SVDD from 1, like the method.
        """
        if self.origin is None:
            return {"labels": {i: str(i + (self.model == "svdd")) for i in ids}, "times": {}}
        rows = [step.get("row") for step in steps if "row" in step or "learn" in step]
        return self.origin.naming(rows, ids)

    @cached_property
    def largest(self) -> float:
        """The limit on a typed coordinate, which grows with a file's values."""
        return 1e9 * (float(np.abs(self._opening).max(initial=1.0)) if self.origin else 1.0)

    @cached_property
    def _opening(self) -> Floats:
        """The points that the first picture shows, with the SVR's target as a last column."""
        if len(self.X):
            return np.column_stack([self.X, self.y] if len(self.y) else [self.X])[:OPENING_ROWS]
        learned = [step for step in self.steps if "learn" in step]
        return np.array([np.append(step["learn"], step.get("y", [])) for step in learned])

    @cached_property
    def _home(self) -> list[list[float]]:
        points = np.vstack([self._opening, *self.room, *filter(None, [self.suggestion])])
        return [span(values, 0.15 if len(points) < 10 else 0.06) for values in points.T]

    def _offered(self) -> list[float]:
        """Return what the fields for a new point hold at first."""
        if self.suggestion or not self.origin:
            return list(self.suggestion or (0, 0))
        return [float(value) for value in self._opening[-1, :2]]


def svdd_parameters(**changes: Any) -> dict[str, Any]:
    """Return the ORLS-SVDD parameters that the page offers: the worked example's, changed."""
    kernel = {"kernel": "rbf", "gamma": 1.0, "degree": 2, "coef0": 1.0}
    return kernel | {"C": 1.0, "nu": 20.0, "tol": 1e-6, "window": None} | changes


def svr_parameters(**changes: Any) -> dict[str, Any]:
    """Return the Online SVR parameters that the page offers."""
    kernel = {"kernel": "rbf", "gamma": 0.5, "degree": 3, "coef0": 1.0}
    return kernel | {"C": 1.0, "epsilon": 0.15, "window": None} | changes


def opening_steps(rows: int = OPENING_ROWS) -> list[Step]:
    """Return the steps that learn the first rows of a stream."""
    return [{"row": row} for row in range(rows)]
