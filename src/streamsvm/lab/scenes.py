"""What the Lab opens on: ready-made scenes, or the user's own rows."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from streamsvm.core import kernels, widths
from streamsvm.core.buffers import Floats

Step = dict[str, Any]
"""One thing done to a model: {"learn": x, "y": y}, {"row": index into the scene's stream},
{"forget": id} or {"repair": id, "y": y}."""

OPENING_ROWS = 40
MOST_FEATURES = 500
MOST_STREAM_ROWS = 5000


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
        """Return what the page needs to know."""
        names = ("key", "model", "title", "story", "parameters", "steps", "features", "target")
        known = {name: getattr(self, name) for name in (*names, "suggestion", "planar")}
        return known | {"streamRows": len(self.X)}


def ready_made() -> list[Scene]:
    """Return the scenes that need no file."""
    return [*_svdd_scenes(), *_svr_scenes()]


def from_rows(title: str, names: list[str], table: Floats) -> list[Scene]:
    """Return scenes that stream the user's complete rows, standardised by the opening ones.

    The SVR predicts the last column. A single column is set against its past.
    """
    if not 0 < table.shape[1] <= MOST_FEATURES:
        raise ValueError(
            f"The Lab shows 1 to {MOST_FEATURES} columns of numbers; choose some with --features."
        )
    if table.shape[1] == 1:
        table, names = np.column_stack([table[:-1], table[1:]]), [f"previous {names[0]}", *names]
    table = table[np.isfinite(table).all(axis=1)][:MOST_STREAM_ROWS]
    if len(table) < 3:
        raise ValueError(
            "The Lab needs at least 3 rows without gaps; --ignore leaves out a column."
        )
    opening = table[:OPENING_ROWS]
    spread = np.where(np.ptp(opening, axis=0) > 0, opening.std(axis=0), 1.0)
    table = (table - opening.mean(axis=0)) / spread
    steps = [{"row": row} for row in range(len(opening))]
    story = f"{len(table):,} complete rows, standardised by the first {len(opening)}."
    gamma = widths.estimate("median", kernels.RBF, table[:OPENING_ROWS], np.ones(len(opening)))
    svdd = _svdd(gamma=float(f"{gamma:.2g}"), nu="auto", window=100)
    svr = _svr(gamma=float(f"{1 / (len(names) - 1):.2g}"), C=3.0, window=100)
    inputs = tuple(names[:-1])
    return [
        Scene("svdd-file", "svdd", title, story, svdd, steps, tuple(names), X=table),
        Scene(
            "svr-file",
            "svr",
            title,
            story,
            svr,
            steps,
            inputs,
            names[-1],
            None,
            table[:, :-1],
            table[:, -1],
        ),
    ]


def _svdd(**changes: Any) -> dict[str, Any]:
    kernel = {"kernel": "rbf", "gamma": 1.0, "degree": 2, "coef0": 1.0}
    return kernel | {"C": 1.0, "nu": 20.0, "tol": 1e-6, "window": None} | changes


def _svr(**changes: Any) -> dict[str, Any]:
    kernel = {"kernel": "rbf", "gamma": 0.5, "degree": 3, "coef0": 1.0}
    return kernel | {"C": 1.0, "epsilon": 0.15, "window": None} | changes


def _svdd_scenes() -> list[Scene]:
    side, height = math.sqrt(-math.log(0.4)), math.sqrt(math.log(2))
    rng = np.random.default_rng(4)
    cloud = rng.normal(size=(36, 2)) @ [[0.55, 0.2], [0.0, 0.35]]
    angle = np.arange(600) / 70
    drift = np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(scale=0.25, size=(600, 2))
    drift[17::23] += rng.normal(scale=1.2, size=drift[17::23].shape)

    def scene(key: str, title: str, story: str, parameters: Any, points: Any, **more: Any) -> Scene:
        steps = [{"learn": list(map(float, x))} for x in points] or _opening()
        return Scene(
            f"svdd-{key}",
            "svdd",
            title,
            story,
            parameters,
            steps,
            ("Feature 1", "Feature 2"),
            **more,
        )

    return [
        scene(
            "example",
            "The worked example",
            "The third of three points has just arrived. Its weight settles in five iterations; "
            "the two before it keep theirs. A fourth point is ready to add.",
            _svdd(),
            [(0, 0), (side, 0), (side, height)],
            suggestion=(-0.6, 1.3),
        ),
        scene(
            "outlier",
            "An outlier is discounted",
            "A far point arrives beside a cloud. Plain LS-SVDD stretches towards it; ORLS-SVDD "
            "takes its weight almost to zero, and keeps its boundary.",
            _svdd(gamma=0.3, nu=12.0),
            [*cloud, (2.3, -1.3)],
            suggestion=(-1.8, 1.2),
        ),
        scene(
            "stream",
            "A drifting stream",
            "Simulated points circle slowly, with an outlier now and then. Press Play: the window "
            "drops its oldest point for each new one.",
            _svdd(gamma=0.5, nu="auto", window=60),
            [],
            X=drift,
        ),
    ]


_WAVE = (
    *((-2.8, -0.3), (-2.3, -0.8), (-1.9, -0.9), (-1.5, -1.45), (-1.0, -0.75), (-0.6, -0.6)),
    *((-0.2, -0.1), (0.3, 0.25), (0.7, 1.15), (1.1, 0.85), (1.6, 1.05), (2.0, 0.8)),
    *((2.4, 0.25), (2.9, 0.35)),
)


def _svr_scenes() -> list[Scene]:
    def learn(x: float, y: float) -> Step:
        return {"learn": [x], "y": y}

    def scene(key: str, title: str, story: str, steps: list[Step], C: float = 1.0) -> Scene:
        return Scene(f"svr-{key}", "svr", title, story, _svr(C=C), steps, ("x",), "y", (1.35, 1.5))

    wave = [learn(*point) for point in _WAVE]
    arrivals = {
        "all": (
            "Every kind of move",
            (1.8, 0.3),
            "One row arrives far under the tube. As its coefficient is driven, other rows change sets in all four ways.",
        ),
        "inside": (
            "A row inside the tube",
            (0.0, 0.0),
            "The row is within ε of the curve, so it joins Remaining with θ = 0 and nothing moves.",
        ),
        "new-support": (
            "New → Support",
            (-1.4, -1.2),
            "The curve reaches the row before its coefficient reaches C.",
        ),
        "new-error": (
            "New → Error",
            (-2.6, -1.6),
            "The row's coefficient reaches C while it is still outside the tube.",
        ),
        "support-remaining": (
            "Support → Remaining",
            (-0.8, -0.6),
            "The new row takes over from a neighbour, whose coefficient falls to zero.",
        ),
        "support-error": (
            "Support → Error",
            (-1.2, -1.6),
            "A Support row resists until its coefficient reaches C, and then leaves the tube.",
        ),
        "error-support": (
            "Error → Support",
            (0.0, -0.1),
            "The curve bends towards an Error row until that row is on the edge of the tube.",
        ),
        "remaining-support": (
            "Remaining → Support",
            (-2.4, -0.9),
            "The tube's edge reaches a row inside it, which must now help to hold the curve.",
        ),
    }
    rng, time = np.random.default_rng(1), np.arange(600)
    x = rng.uniform(-3, 3, size=len(time))
    y = np.sin(x + time / 150) + rng.normal(scale=0.15, size=len(time))
    return [
        *(
            scene(key, title, story, [*wave, learn(*at)])
            for key, (title, at, story) in arrivals.items()
        ),
        scene(
            "empty",
            "The empty Support set",
            "With a small C every coefficient is at its bound, so no row holds the bias. It moves "
            "alone, until some row is on its margin.",
            [learn(-2, -1), learn(2, 1), learn(-1, -0.7), learn(1, 0.8), learn(0, 1.4)],
            C=0.1,
        ),
        scene(
            "forget",
            "Forgetting a row",
            "The row's coefficient is driven to zero while every other row stays optimal.",
            [*wave, {"forget": 8}],
        ),
        scene(
            "repair",
            "Repairing an invalid row",
            "The target of a Remaining row is changed under the solution, which leaves it outside "
            "the tube with θ = 0. The solver drives it back, as it would after rounding.",
            [*wave, {"repair": 9, "y": 1.6}],
        ),
        Scene(
            "svr-stream",
            "svr",
            "A drifting stream",
            "A simulated wave slides sideways. Press Play: each step forgets the oldest row and "
            "learns a new one.",
            _svr(window=50, C=2.0),
            _opening(),
            ("x",),
            X=x[:, None],
            y=y,
        ),
    ]


def _opening() -> list[Step]:
    return [{"row": row} for row in range(OPENING_ROWS)]
