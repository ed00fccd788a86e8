"""The sphere d² = R² that any coefficients give on an ORLS-SVDD model's rows."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats
from streamsvm.lab.drawing import listed
from streamsvm.lab.scenes import Scene
from streamsvm.models.svdd import ORLSSVDD

CELLS = 56  # of the grid, along the longer range
OUTER_CELLS, GROWTH = 16, 1.22  # on each side, each wider than the last: almost two ranges in all
NO_SIZE = 1e-12  # an R² under this share of the largest kernel value is rounding


def spheres(scene: Scene, model: ORLSSVDD, alphas: Floats) -> list[dict[str, Any]]:
    """Return, for each row of `alphas`, R² and either the boundary or every row's d².

    `undrawn` says why a boundary, or a part of it, cannot be seen.
    """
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
    corners = scene.scaled(np.transpose(scene.ranges(scene.unscaled(X))))
    x, y = _grid(corners.T.tolist())
    points = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    columns = kernels.matrix(model.kernel_, X, points)
    fields = kernels.diagonals(model.kernel_, points) - 2 * (alphas @ columns) + norms
    drawn, no_size = [], NO_SIZE * np.abs(K).max()
    for radius2, field, each in zip(radii, fields, distances, strict=True):
        excess = (field - radius2).reshape(len(y), -1)
        if radius2 <= no_size:
            lines, undrawn = [], "point"
        else:
            lines = _outlines(x, y, excess)
            undrawn = (
                "narrow" if not lines or _missed(x, y, excess, X[each < radius2 - no_size]) else ""
            )
        boundary = [_vertices(scene.unscaled(line)) for line in lines]
        drawn.append({"radius2": radius2, "boundary": boundary, "undrawn": undrawn})
    return drawn


def _missed(x: Floats, y: Floats, excess: Floats, inside: Floats) -> bool:
    """Say whether a point inside the sphere lies in a cell whose corners are all outside it."""
    i, j = np.searchsorted(y, inside[:, 1]), np.searchsorted(x, inside[:, 0])
    corners = [excess[i - down, j - back] for down in (0, 1) for back in (0, 1)]
    return bool((np.min(corners, axis=0) > 0).any())


def _vertices(line: Floats) -> list[Any]:
    return list(zip(*(listed(axis, digits=4) for axis in line.T), strict=True))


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


def _outlines(x: Floats, y: Floats, excess: Floats) -> list[Floats]:
    """Return closed outlines of the region where d² − R² is negative."""
    contours = contour_generator(x=x, y=y, z=excess, fill_type="OuterOffset")
    regions: Any = contours.filled(-np.inf, 0.0)
    return [
        line
        for points, offsets in zip(*regions, strict=True)
        for line in np.split(points, offsets[1:-1])
    ]
