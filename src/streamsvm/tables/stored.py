"""Cells whose file stores a value. Their text is for showing, and is never read back."""

from collections.abc import Iterable, Sequence
from math import nan
from typing import Any, Self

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
    def column(cls, texts: Sequence[str], values: Iterable[float]) -> list[str]:
        """Return many such cells, and plain empty ones where there is no text."""
        cells: list[Any] = [text and cls(text) for text in texts]
        for cell, value in zip(cells, values, strict=True):
            if cell:
                cell.value = value
        return cells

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
