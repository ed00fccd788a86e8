"""What each of a monitor's columns is there for."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Ints


class Roles(NamedTuple):
    """An entry for each column, those added for text and angles included.

    Attributes
    ----------
    context : ndarray
        Whether it only explains the others.
    sine : ndarray
        For the cosine of a watched angle, the column of its sine; else 0.
    """

    context: NDArray[np.bool_]
    sine: Ints

    def packed(self) -> Ints:
        """Return the one array that a file holds: 1 for context, and a sine's column negated."""
        return self.context - self.sine

    @classmethod
    def unpacked(cls, saved: Ints) -> Self:
        """Invert `packed`."""
        return cls(saved > 0, np.maximum(-saved, 0))
