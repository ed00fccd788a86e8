"""A forecaster whose label is a direction."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from streamsvm import angles, columns
from streamsvm.core.buffers import Floats
from streamsvm.forecast.forecaster import Forecaster, label_value
from streamsvm.forecast.prediction import Prediction
from streamsvm.one_row import Row
from streamsvm.saving.saveable import Saveable
from streamsvm.threads import ctrl_c_deferred


class DirectionForecaster(Saveable):
    """Predicts a label in degrees, such as the wind's direction, by its cosine and its sine.

    It has the parameters and the methods of `Forecaster`. A prediction lies from 0 up to 360, and
    its interval may reach past either end.

    Examples
    --------
    >>> import numpy as np
    >>> from streamsvm import DirectionForecaster
    >>> vane = DirectionForecaster()
    >>> _ = vane.stream(None, np.arange(5, 3600, 10) % 360)
    >>> round(vane.predict_one().value)
    5
    """

    _kind = "DirectionForecaster"
    _cosine: Forecaster
    _sine: Forecaster

    def __init__(self, **parameters: Any) -> None:
        self._cosine = Forecaster(**parameters)
        self._parameters, self._sine = {}, Forecaster.restore(self._cosine.export())

    def predict_one(self, x: Row | None = None, at: Any = None) -> Prediction:
        """Predict a row, which then waits for its label."""
        return _joined(self._cosine.predict_one(x, at), self._sine.predict_one(x, at))

    def peek(self, x: Row | None = None, at: Any = None) -> Prediction:
        """Return what `predict_one` would, without keeping the row."""
        return _joined(self._cosine.peek(x, at), self._sine.peek(x, at))

    def label(self, row_id: int, y: float | None) -> None:
        """Give a row its label, or correct it."""
        cosine, sine = angles.parts(label_value(y))
        self._cosine.label(row_id, float(cosine))
        self._sine.label(row_id, float(sine))

    def row_at(self, time: Any) -> int | None:
        """Return the id of the last row at or before a time, or None if it is no longer held."""
        return self._cosine.row_at(time)

    def forget(
        self, ids: int | Iterable[int] | None = None, between: tuple[Any, Any] | None = None
    ) -> int:
        """Remove rows and their labels, and return how many."""
        ids = list(ids) if isinstance(ids, Iterable) else ids
        self._cosine.forget(ids, between)
        return self._sine.forget(ids, between)

    def stream(
        self, X: ArrayLike | None, y: ArrayLike | None = None, at: ArrayLike | None = None
    ) -> Prediction:
        """Predict each row, then give it its label."""
        cosine, sine = (None, None) if y is None else angles.parts(columns.numbers("y", y))
        with ctrl_c_deferred():  # both must take the same rows
            return _joined(self._cosine.stream(X, cosine, at), self._sine.stream(X, sine, at))

    def forecast(self, steps: int) -> Prediction:
        """Continue the series for this many rows past its end."""
        return _joined(self._cosine.forecast(steps), self._sine.forecast(steps))

    def continue_at(self, time: Any) -> None:
        """Prepare for rows from a time on, which may lie before those that were learned."""
        self._cosine.continue_at(time)
        self._sine.continue_at(time)

    def future_times(self, steps: int) -> Floats:
        """Return the times of the rows of `forecast`."""
        return self._cosine.future_times(steps)

    @property
    def seasons(self) -> list[int]:
        """The periods that either part has found."""
        return sorted({*self._cosine.seasons, *self._sine.seasons})

    def summary(self) -> dict[str, Any]:
        """Return the summary of the cosine's forecaster, with the seasons of both."""
        return self._cosine.summary() | {"model": self._kind, "seasons": self.seasons}


def _joined(cosine: Prediction, sine: Prediction) -> Prediction:
    """The two half widths are the sides of a chord, and the interval is that chord's arc."""
    value = angles.of(cosine.value, sine.value)
    sides = (np.maximum(p.upper - p.value, p.value - p.lower) for p in (cosine, sine))
    half = np.degrees(2 * np.arcsin(np.minimum(np.hypot(*sides) / 2, 1.0)))
    return cosine._replace(value=value, lower=value - half, upper=value + half)
