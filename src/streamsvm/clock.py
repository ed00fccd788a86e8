"""Times and durations."""

import contextlib
import logging
import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from streamsvm import checks
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.one_row import is_gap
from streamsvm.times import DAY, EPOCH, convert_one, form_of

_UNITS = {"ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_COMPACT = re.compile(r"(?:19[7-9]|20\d)\d{7}(?:\d\d){0,2}")  # other digits are seconds
_EPOCH = np.datetime64(0, "s")

LEAP = 20
"""A step of over this many usual intervals is doubted, until the next row bears it out."""


def seconds(time: Any) -> float:
    """Return seconds since 1970 for a number, a datetime, or text as a file may have it.

    A time without a zone is UTC. None, NaN and NaT give NaN.
    """
    if is_gap(time):
        return math.nan
    if isinstance(time, np.datetime64):
        return float((time - _EPOCH) / np.timedelta64(1, "s"))
    with contextlib.suppress(ValueError):
        if isinstance(time, str):
            text = time.strip()
            digits = re.fullmatch(r"(?!\d{8}$)[-+]?[\d.]+", text) and text.count(".") < 2
            if (not digits or _COMPACT.fullmatch(text)) and math.isfinite(at := convert_one(text)):
                return at
            if digits:
                time = float(text)
        if isinstance(time, Real) and math.isfinite(time):
            return float(time)
        if isinstance(time, date):
            moment = (
                time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
            )
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise InputError(
        f"{time!r} is not a time. Give a datetime, ISO 8601 text, or seconds since 1970."
    )


def last_second(time: Any) -> float:
    """Return `seconds` of the end of a stretch: a date without a time of day covers its day."""
    form = form_of(time, packed=True) if isinstance(time, str) else None
    whole_day = type(time) is date or (form and not form.has_clock)
    return math.nextafter(seconds(time) + DAY, -math.inf) if whole_day else seconds(time)


def all_seconds(times: Any, count: int) -> Floats:
    """Return `seconds` of each of `count` times; NaN for all if `times` is None."""
    if times is None:
        return np.full(count, np.nan)
    given = np.asarray(times)
    if given.shape != (count,):
        raise InputError(f"at needs one time for each of {count} rows; got shape {given.shape}.")
    if given.dtype.kind == "M":
        return np.asarray((given - _EPOCH) / np.timedelta64(1, "s"))
    if given.dtype.kind in "fiu" and not np.isinf(given).any():
        return given.astype(float)
    return np.array([seconds(time) for time in given], float)


def duration(span: Any) -> float:
    """Return the seconds in a timedelta, or in text such as "90s", "15min", "8h", "14d" or "2w"."""
    if isinstance(span, timedelta):
        return span.total_seconds()
    match = isinstance(span, str) and re.fullmatch(r"\s*(\d+\.?\d*)\s*([a-z]+)\s*", span.lower())
    if not match or match[2] not in _UNITS or span.strip().endswith("M"):  # M could mean months
        raise InputError(
            f"{span!r} is not a duration. Write a number and s, min, h, d or w: '14d'."
        )
    return float(match[1]) * _UNITS[match[2]]


def window(given: Any, least: int, most: int, most_in_duration: int) -> tuple[int, float]:
    """Return a window as the most rows and the most seconds that it holds."""
    if not isinstance(given, str | timedelta):
        return checks.whole("window", given, least, most), math.inf
    return most_in_duration, checks.number("The window's duration", duration(given), strict=True)


def setting(window: int | str | timedelta) -> int | str:
    """Return a window in a form that can be saved."""
    return f"{window.total_seconds():f}s" if isinstance(window, timedelta) else window


def require_time(at: Any, span: float) -> None:
    """Refuse rows that are given no times, if the window is a duration."""
    if span < math.inf and at is None:
        raise InputError("A window that is a duration needs times. Pass `at`, or a number of rows.")


@dataclass
class Clock:
    """Time that never runs backwards, and that one wrong timestamp does not move.

    A step back, or a leap of many usual intervals, counts only once the next row bears it out.

    Attributes
    ----------
    last, trusted, doubted : float or None
        The last time given; the last that counted; and one that waits for the next row.
    """

    last: float | None = None
    trusted: float | None = None
    doubted: float | None = None
    interval: float = 0.0
    elapsed: float = 0.0
    steps_back: int = 0
    leap = (0.0, 0.0, 0.0)  # the newest that was borne out: from, to, and the interval before it

    def tick(self, time: float) -> float:
        """Note a row's time, which may be NaN, and return the seconds elapsed since the first."""
        if time != time:
            return self.elapsed
        self.last, trusted = time, time if self.trusted is None else self.trusted
        step = time - trusted
        if self.doubted is not None and abs(time - self.doubted) < abs(step):
            self.elapsed += max(self.doubted - trusted, 0.0)
            if self.doubted > trusted:
                self.leap = trusted, self.doubted, self.interval
            step = max(time - self.doubted, 0.0)
        elif step < 0 or step > LEAP * self.interval > 0:
            if step < 0:
                self._step_back(time, -step)
            self.doubted = time
            return self.elapsed
        self.elapsed += step
        self.trusted, self.doubted, self.interval = time, None, max(step, 0.99 * self.interval)
        return self.elapsed

    def _step_back(self, time: float, by: float) -> None:
        self.steps_back += 1
        if self.steps_back == 1:
            logging.getLogger("streamsvm").warning(
                "The clock steps back by %g s, to %s. Rows are taken in the order given and none "
                "is lost; later steps are not reported.",
                by,
                text(time),
            )


def is_date(time: float) -> bool:
    """Tell seconds since 1970 from a count of something else, such as cycles."""
    return 1e8 < abs(time) < 1e11


def text(time: float) -> str:
    """Write seconds since 1970 as ISO 8601 in UTC, or as a number if it is no likely date."""
    if not is_date(time):
        return f"{time:.15g}"
    return (EPOCH + timedelta(seconds=time)).isoformat(" ")
