"""An input's means over many stretches of its past, ready for a linear fit on differences."""

import math

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit_sums
from streamsvm.core.vectors import total

CURVE_CAP = 6.0
"""The square of a standardised value is capped at this."""


@jit_sums
def write(past: Floats, shapes: Ints, rho: float, sums: Floats, out: NDArray[np.float32]) -> None:
    """Write the centred differences v[i + 1] − ρ·v[i] of each standardised box, and its square.

    `past` is (rows back, labels), and a shape is a delay and a width. `out` is
    (2, shapes, labels − 1). `sums` is scratch, with three more lines than `past`, the first zero.
    """
    n, box, square = past.shape[1], sums[-1], sums[-2]
    for back in range(len(past)):
        mean = total(past[back]) / n
        for i in range(n):
            sums[back + 1, i] = sums[back, i] + (past[back, i] - mean)
    for k in range(len(shapes)):
        near, far, energy = sums[shapes[k, 0]], sums[shapes[k, 0] + shapes[k, 1]], 0.0
        for i in range(n):
            box[i] = far[i] - near[i]
            energy += box[i] * box[i]
        scale, curved = 1 / (math.sqrt(energy / n) + 1e-6 * shapes[k, 1]), 0.0
        for i in range(n):
            box[i] *= scale
            square[i] = box[i] * box[i] if box[i] * box[i] < CURVE_CAP else CURVE_CAP
            curved += square[i]
        for part in range(2):
            v, line = sums[-1 - part], out[part, k]
            mean = (part * curved * (1 - rho) - v[0] + rho * v[-1]) / (n - 1)  # a box sums to zero
            for i in range(n - 1):
                line[i] = v[i + 1] - rho * v[i] - mean
