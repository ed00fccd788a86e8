"""The sphere d² = R² that any coefficients give on an ORLS-SVDD model's rows."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats
from streamsvm.lab.drawing import listed, span
from streamsvm.lab.scenes import Scene
from streamsvm.models.svdd import ORLSSVDD

CELLS = 56  # of the grid, along the longer range
OUTER_CELLS, GROWTH = 16, 1.22  # on each side, each wider than the last: almost two ranges in all


def ranges(scene: Scene, X: Floats) -> list[list[float]]:
    """Return the part of the plane that a plot of these points must show."""
    seen = np.vstack([X, scene.suggestion]) if scene.suggestion else X
    return [span(values, 0.2 if len(X) < 10 else 0.06) for values in seen.T]


def spheres(scene: Scene, model: ORLSSVDD, alphas: Floats) -> list[dict[str, Any]]:
    """Return, for each row of `alphas`, R² and either the boundary or every row's d²."""
    X = model.X_
    K = kernels.matrix(model.kernel_, X, X)
    products = alphas @ K
    norms = (products * alphas).sum(axis=1, keepdims=True)
    distances = np.diag(K) - 2 * products + norms
    radii = distances.mean(axis=1).tolist()
    if not scene.planar:
        return [
            {"radius2": radius2, "distances": listed(each)}
            for radius2, each in zip(radii, distances, strict=True)
        ]
    x, y = _grid(ranges(scene, X))
    points = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    columns = kernels.matrix(model.kernel_, X, points)
    fields = kernels.diagonals(model.kernel_, points) - 2 * (alphas @ columns) + norms
    return [
        {"radius2": radius2, "boundary": _outlines(x, y, field - radius2)}
        for radius2, field in zip(radii, fields, strict=True)
    ]


def _grid(shown: list[list[float]]) -> list[Floats]:
    """Lines lie close over the ranges, then ever further apart.

    The page widens one range to keep circles round, by as much as its own shape asks for.
    """
    longer = max(high - low for low, high in shown)
    outer = longer / CELLS * np.cumsum(GROWTH ** np.arange(OUTER_CELLS))
    axes = []
    for low, high in shown:
        half = max(high - low, 0.7 * longer) / 2
        inner = np.linspace(-half, half, round(2 * half / longer * CELLS) + 1)
        axes.append((low + high) / 2 + np.concatenate([-half - outer[::-1], inner, half + outer]))
    return axes


def _outlines(x: Floats, y: Floats, excess: Floats) -> list[Any]:
    """Return closed outlines of the region where d² − R² is negative."""
    contours = contour_generator(x=x, y=y, z=excess.reshape(len(y), -1), fill_type="OuterOffset")
    regions: Any = contours.filled(-np.inf, 0.0)
    return [
        np.round(line, 4).tolist()
        for points, offsets in zip(*regions, strict=True)
        for line in np.split(points, offsets[1:-1])
    ]
