"""What the Lab opens on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats

Step = dict[str, Any]
"""One thing done to a model: {"learn": x, "y": y}, {"row": index into the scene's stream},
{"forget": id} or {"repair": id, "y": y}."""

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

    @property
    def planar(self) -> bool:
        """Whether a row is a point of the plane. If not, rows are plotted against time."""
        return len(self.features) == (2 if self.model == "svdd" else 1)

    def description(self) -> dict[str, Any]:
        """Return what the page needs to know. A `lasting` story stays true after any step."""
        names = ("key", "model", "title", "story", "parameters", "steps", "features", "target")
        known = {name: getattr(self, name) for name in (*names, "suggestion", "planar")}
        return known | {"streamRows": len(self.X), "lasting": len(self.X) > 0}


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
