"""The ready-made scenes."""

import math
from typing import Any

import numpy as np

from streamsvm.lab.scenes import Scene, Step, opening_steps, svdd_parameters, svr_parameters


def ready_made() -> list[Scene]:
    """Return the scenes that need no file."""
    return [*_svdd_scenes(), *_svr_scenes()]


def _svdd_scenes() -> list[Scene]:
    side, height = math.sqrt(-math.log(0.4)), math.sqrt(math.log(2))
    rng = np.random.default_rng(4)
    cloud = rng.normal(size=(36, 2)) @ [[0.55, 0.2], [0.0, 0.35]]
    angle = np.arange(600) / 70
    drift = np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(scale=0.25, size=(600, 2))
    drift[39::19] += rng.normal(scale=1.2, size=drift[39::19].shape)

    def scene(key: str, title: str, story: str, parameters: Any, points: Any, **more: Any) -> Scene:
        steps = [{"learn": list(map(float, x))} for x in points] or opening_steps()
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
            "It opens as the third point arrives, whose weight settles in five iterations; "
            "the two before it keep theirs. Add the fourth point, and then one far away, "
            "near (3, 3), to see an outlier discounted.",
            svdd_parameters(),
            [(0, 0), (side, 0), (side, height)],
            suggestion=(0.4, 0.9),
            room=((3.0, 3.0),),
            lasting=True,
        ),
        scene(
            "outlier",
            "An outlier is discounted",
            "A far point arrives beside a cloud. Plain LS-SVDD stretches towards it; ORLS-SVDD "
            "takes its weight almost to zero, and keeps its boundary.",
            svdd_parameters(gamma=0.3, nu=12.0),
            [*cloud, (2.3, -1.3)],
            suggestion=(1.7, 1.4),
        ),
        scene(
            "stream",
            "A drifting stream",
            "Simulated points circle slowly, with an outlier now and then. A full window "
            "drops its oldest point for each new one.",
            svdd_parameters(gamma=0.5, nu="auto", window=60),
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
        return Scene(
            f"svr-{key}", "svr", title, story, svr_parameters(C=C), steps, ("x",), "y", (1.35, 1.5)
        )

    wave = [learn(*point) for point in _WAVE]
    arrivals = {
        "all": (
            "Every kind of move",
            (1.8, 0.3),
            "One row arrives far under the tube. As its coefficient is driven, other rows "
            "change sets in all four ways.",
        ),
        "inside": (
            "A row inside the tube",
            (0.0, 0.0),
            "The row is within ε of the curve, so it joins Remaining with θ = 0 and nothing moves.",
        ),
        "new-support": (
            "Arriving → Support",
            (-1.4, -1.2),
            "The curve reaches the row before its coefficient reaches C.",
        ),
        "new-error": (
            "Arriving → Error",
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
            "A simulated wave slides sideways. A full window forgets its oldest row as it "
            "learns a new one.",
            svr_parameters(window=50, C=2.0),
            opening_steps(),
            ("x",),
            X=x[:, None],
            y=y,
        ),
    ]
