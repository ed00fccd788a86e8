"""Degrees on a circle, where 359 lies beside 1."""

import numpy as np
from numpy.typing import ArrayLike

from streamsvm.core.buffers import Floats

TURN = 360.0


def parts(degrees: ArrayLike) -> tuple[Floats, Floats]:
    """Return the cosine and the sine, which are the same for −10 as for 350."""
    radians = np.radians(np.mod(degrees, TURN))
    return np.cos(radians), np.sin(radians)


def of(cosine: ArrayLike, sine: ArrayLike) -> Floats:
    """Return the direction of a point, from 0 up to 360."""
    # Copies: before NumPy 2.0.2, the rounding for strided arrays depends on their place in memory.
    degrees: Floats = np.degrees(np.arctan2(np.array(sine), np.array(cosine))).round(9) % TURN
    return degrees


def nearest(degrees: Floats, to: Floats) -> Floats:
    """Return the same directions, within half a turn of the others where those are known."""
    return degrees - TURN * np.nan_to_num(np.round((degrees - to) / TURN))
