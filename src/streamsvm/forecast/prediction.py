"""What a forecaster answers."""

from typing import Any, NamedTuple

import numpy as np


class Prediction(NamedTuple):
    """The prediction for one row; from `stream` and `forecast`, an array in each field.

    Attributes
    ----------
    id : int
        The row's id, with which to give it its label.
    value, lower, upper : float
        The prediction, which is a median, and its interval; NaN while warming up.
    status : str
        "warmup", "ok", or "filled" if a missing feature was filled from the past.
    """

    id: Any
    value: Any
    lower: Any
    upper: Any
    status: Any


def stacked(predictions: list[Prediction]) -> Prediction:
    """Return the predictions of single rows as one of arrays."""
    kinds = ("int64", "float64", "float64", "float64", "U6")
    return Prediction._make(
        np.array([p[k] for p in predictions], kind) for k, kind in enumerate(kinds)
    )
