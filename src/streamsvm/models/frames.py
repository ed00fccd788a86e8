"""Column names of frames that scikit-learn, before 1.9, would take for plain arrays."""

from typing import Any, Self

import numpy as np
import sklearn
from numpy.typing import DTypeLike, NDArray

_NEEDS_INTERCHANGE = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)


class _Interchange:
    """A frame with as much of the interchange protocol, which Polars 2 dropped, as gives names."""

    def __init__(self, frame: Any) -> None:
        self._frame, self.shape = frame, frame.shape

    def __dataframe__(self) -> Self:
        return self

    def column_names(self) -> list[str]:
        return list(self._frame.columns)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._frame, dtype)


def with_visible_names(X: Any) -> Any:
    """Return X in a form whose column names, if it has any, scikit-learn can see."""
    # A pandas frame, which scikit-learn knows by its class, keeps its names in an Index.
    if _NEEDS_INTERCHANGE and isinstance(getattr(X, "columns", None), list):
        return _Interchange(X)
    return X
