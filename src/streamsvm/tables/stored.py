"""Cells whose file stores a value. Their text is for showing, and is never read back."""

from collections.abc import Sequence
from math import nan
from typing import Self

import numpy as np
from numpy.typing import NDArray


class _Stored(str):
    __slots__ = ("value",)
    value: float

    @classmethod
    def of(cls, text: str, value: float) -> Self:
        """Return a cell that shows `text` and holds `value`."""
        cell = cls(text)
        cell.value = value
        return cell

    @classmethod
    def values(cls, cells: Sequence[str]) -> NDArray[np.float64]:
        """Return the values of the cells of this class, and NaN for the others."""
        return np.array([cell.value if isinstance(cell, cls) else nan for cell in cells])

    def __float__(self) -> float:
        return self.value


class Number(_Stored):
    """A number, to which no decimal mark applies."""

    __slots__ = ()


class Moment(_Stored):
    """A time in seconds: since 1970, since midnight, or since the start of a run."""

    __slots__ = ()
