"""Numbers cut down to what a picture needs."""

import base64
import math
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats

LARGEST_TABLE = 7
"""A matrix with more rows than this is drawn as a heat map."""

HEAT_CELLS = 48


def listed(values: Any, digits: int = 7) -> Any:
    """Return an array as lists, to so many digits of the range of its entries."""
    values = np.asarray(values, float)
    size = max(np.ptp(values), 1e-6 * np.abs(values).max()) if values.size else 0.0
    return np.round(values, min(digits - math.ceil(math.log10(size)), 300) if size else 0).tolist()


def rounded(values: Floats) -> Any:
    """Return an array as a list, as a table shows it: six decimals, but at least three digits."""
    power = np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))
    shift = 10.0 ** np.maximum(6, 2 - power)
    return (np.round(values * shift) / shift).tolist()


def span(values: Any, margin: float) -> list[float]:
    """Return a range that holds the values with a margin, on a grid so that it rarely jumps."""
    low, high = (float(np.min(values)), float(np.max(values))) if np.size(values) else (-1.0, 1.0)
    width = high - low if high - low > 1e-9 * max(abs(low), abs(high), 1e-3) else 2.0
    low, high = (low + high - width) / 2, (low + high + width) / 2
    grid = 2.0 ** math.floor(math.log2(width / 16))
    low, high = low - margin * width, high + margin * width
    return [math.floor(low / grid) * grid, math.ceil(high / grid) * grid]


def widened(home: list[float], values: Any) -> list[float]:
    """Return a range as it is if it holds the values, so that a click in it moves no axis."""
    if not np.size(values) or home[0] <= np.min(values) <= np.max(values) <= home[1]:
        return home
    low, high = span([*home, *values], 0.06)
    return [
        low if np.min(values) < home[0] else home[0],
        high if np.max(values) > home[1] else home[1],
    ]


def matrix(M: Floats, like: Floats | None = None, *, faint: bool = False) -> dict[str, Any]:
    """Return a matrix as numbers if it is small, else as one signed byte a cell.

    A cell of a large heat map shows the largest entry of its block. The last row and column, which
    are the border, always have cells of their own. Colours follow the scale of `like`.
    """
    n = len(M)
    if n <= LARGEST_TABLE:
        return {"n": n, "cells": M.tolist()}
    blocks = M if n <= HEAT_CELLS else _largest_of_blocks(M)
    scale = float(np.median(np.diag(M if like is None else like)))
    sizes = np.minimum(np.abs(blocks) / scale, 1.0)
    # Most entries of an inverse are small, and need the square root to be seen at all.
    shades = np.sign(blocks) * (np.sqrt(sizes) if faint else sizes)
    heat = base64.b64encode(np.round(127 * shades).astype(np.int8).tobytes()).decode()
    return {"n": n, "side": len(blocks), "heat": heat, "scale": scale, "corner": float(M[-1, -1])}


def _largest_of_blocks(M: Floats) -> Floats:
    n = len(M)
    edges = np.append(np.linspace(0, n - 1, HEAT_CELLS).astype(int), n)
    # A short block repeats its last index, so that all blocks have one size.
    members = np.minimum(edges[:-1] + np.arange(np.diff(edges).max())[:, None], edges[1:] - 1)
    rows = M[members]
    top = rows.max(axis=0).T[members].max(axis=0).T
    bottom = rows.min(axis=0).T[members].min(axis=0).T
    largest: Floats = np.where(top > -bottom, top, bottom)
    return largest
