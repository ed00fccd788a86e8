"""Which inputs act late or slowly. Each such effect is a box: an input's mean over earlier rows."""

from collections.abc import Callable

import numpy as np

from streamsvm.core.buffers import Floats, Ints
from streamsvm.forecast import selection

REACH = 96
"""The rows that a box may reach back, and so that are kept before each label."""

WIDTHS = (1, 4, 16)
MOST_BOXES, MOST_CANDIDATES = 8, 2000


def boxes(present: Ints, given: Floats, t: Floats, make: Callable[[Ints], Floats]) -> Ints:
    """Return the boxes that help, beside the `present` one of each input that moves.

    `given` are the standardised features so far, t the targets, and `make` gives those of boxes.
    """
    shapes = [(d, width) for width in WIDTHS for d in range(1, 65, max(width // 2, 1))]
    present = present[: MOST_CANDIDATES // len(shapes)]
    if len(t) < 2 * given.shape[1] + 16 or not len(present):
        return present[:0]
    tried = np.array([(column, *shape, held) for column, _, _, held in present for shape in shapes])
    odds = np.full(len(tried), len(tried) ** 0.5)
    return tried[selection.forward(given, make(tried), t, odds, MOST_BOXES)]
