"""What an engine is built to, from the parameters of a `Forecaster`."""

import logging
from typing import Any, NamedTuple, Self

import numpy as np

from streamsvm import checks, clock
from streamsvm.core.buffers import Ints
from streamsvm.forecast.pool import ALL, LEVEL, Member, standard_members

LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION = 2, 100_000, 4000
MOST_LAGS, MOST_STEPS = 1000, 100_000

MOST_LEARNED = 10_000
"""A longer window holds only so many rows, as a kernel's memory grows with the square of them."""


class ForecastSettings(NamedTuple):
    """What an engine is built to."""

    lags: int | str
    horizon: int
    rows: int
    span: float
    coverage: float
    members: list[Member]
    held: Ints  # for each input, the rows by which it is held back

    @property
    def pooled(self) -> bool:
        """Whether there is a pool, and not one fixed SVR."""
        return len(self.members) > 1

    @classmethod
    def checked(cls, lags: Any, horizon: Any, window: Any, coverage: Any) -> Self:
        """Return settings that have no members and no inputs yet, or refuse a parameter."""
        if isinstance(lags, str):
            checks.choice("lags, if not a number,", lags, ["auto"])
        else:
            lags = checks.whole("lags", lags, 0, MOST_LAGS)
        horizon = checks.whole("horizon", horizon, 1, MOST_STEPS)
        rows, span = rows_and_span(window)
        coverage = checks.number("coverage", coverage, 0, 1, strict=True)
        return cls(lags, horizon, rows, span, coverage, [], np.empty(0, np.int64))

    def with_members(self, parameters: dict[str, Any]) -> Self:
        """Add the pool or the one fixed SVR, on a window that can be solved."""
        if self.rows > MOST_LEARNED:
            logging.getLogger("streamsvm").warning(
                f"A window of {self.rows:,} rows is too long to solve; "
                f"the newest {MOST_LEARNED:,} are used."
            )
        rows = min(self.rows, MOST_LEARNED)
        members = _members(rows, parameters["C"], parameters["epsilon"], parameters["gamma"])
        return self._replace(rows=rows, members=members)


def rows_and_span(window: Any) -> tuple[int, float]:
    """Return the most rows and the most seconds that a `window` asks for."""
    return clock.window(window, LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION)


def _members(rows: int, C: Any, epsilon: Any, gamma: Any) -> list[Member]:
    if (C, epsilon, gamma) == (None, None, None):
        return standard_members(rows)
    C = 1.0 if C is None else checks.number("C", C, 0, 1e6, strict=True)
    gamma = None if gamma is None else checks.number("gamma", gamma)
    epsilon = 0.1 if epsilon is None else checks.number("epsilon", epsilon)
    return [Member(rows, 1.0, C, LEVEL, ALL, gamma, epsilon)]
