"""Numbers cut down to what a picture needs."""

import base64
import math
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats

LARGEST_TABLE = 7
"""A matrix with more rows than this is drawn as a heat map."""

HEAT_CELLS = 48


def listed(values: Any) -> Any:
    """Return an array as lists, to seven digits of its largest entry."""
    values = np.asarray(values, float)
    largest = np.abs(values).max(initial=0.0)
    return np.round(values, min(7 - math.ceil(math.log10(largest)), 300) if largest else 0).tolist()


def span(values: Any, margin: float) -> list[float]:
    """Return a range that holds the values with a margin, on a coarse grid so that it rarely jumps."""
    low, high = (float(np.min(values)), float(np.max(values))) if np.size(values) else (-1.0, 1.0)
    width = high - low if high - low > 1e-9 * max(abs(low), abs(high), 1e-3) else 2.0
    grid = 2.0 ** math.floor(math.log2(width / 4))
    low, high = low - margin * width, high + margin * width
    return [math.floor(low / grid) * grid, math.ceil(high / grid) * grid]


def matrix(M: Floats, like: Floats | None = None) -> dict[str, Any]:
    """Return a matrix as numbers if it is small, else as one signed byte a cell.

    A cell of a large heat map shows the largest entry of its block. The last row and column, which
    are the border, always have cells of their own. Colours follow the scale of `like`.
    """
    n = len(M)
    if n <= LARGEST_TABLE:
        return {"n": n, "cells": M.tolist()}
    edges = np.unique(np.linspace(0, n - 1, HEAT_CELLS).astype(int))
    top, bottom = (
        f.reduceat(f.reduceat(M, edges), edges, axis=1) for f in (np.maximum, np.minimum)
    )
    blocks = np.where(top > -bottom, top, bottom)
    scale = float(np.median(np.diag(M if like is None else like)))
    shades = np.sign(blocks) * np.sqrt(np.minimum(np.abs(blocks) / scale, 1.0))
    heat = base64.b64encode(np.round(127 * shades).astype(np.int8).tobytes()).decode()
    return {"n": n, "side": len(edges), "heat": heat, "scale": scale, "corner": float(M[-1, -1])}
