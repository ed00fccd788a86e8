"""The figures and lines that close a run."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import isnan
from statistics import fmean

from streamsvm.streams.forecast import Forecast
from streamsvm.streams.monitor import Verdict


def mean_absolute_errors(forecasts: Sequence[Forecast]) -> tuple[float, float]:
    """Return the error of the predictions, and of repeating the last label on the same rows."""
    labelled = [row for row in forecasts if not isnan(row.actual)]
    pairs = [(last, row) for last, row in pairwise(labelled) if row.status == "ok"]
    return (
        fmean(abs(row.actual - row.prediction) for _, row in pairs),
        fmean(abs(row.actual - last.actual) for last, row in pairs),
    )


def speed_line(rows: Sequence[Forecast | Verdict], seconds: float) -> str:
    """Say how many rows ran, how fast, and how many of them have no result."""
    count = Counter(row.status for row in rows)
    line = f"{len(rows):,} rows in {seconds:.2f} s ({len(rows) / seconds:,.0f} rows per second)"
    line += f"; {count['warmup']:,} for warm-up"
    if count["gap"]:
        line += f", {count['gap']:,} skipped for missing values"
    return line + "."


def error_line(forecasts: Sequence[Forecast]) -> str:
    """Set the error beside that of repeating the last label."""
    if not any(row.status == "ok" for row in forecasts):
        return "No row was predicted: too few complete rows to finish the warm-up."
    error, repeat_error = mean_absolute_errors(forecasts)
    return f"Mean absolute error {error:.4g}; repeating the last label gives {repeat_error:.4g}."


def alarm_line(verdicts: Sequence[Verdict]) -> str:
    """Count the alarms among the scored rows."""
    alarms = [row.alarm for row in verdicts if row.status == "ok"]
    if not alarms:
        return "No row was scored: too few complete rows to finish the warm-up; lower --warmup."
    return f"Alarms on {sum(alarms):,} of {len(alarms):,} scored rows ({fmean(alarms):.1%})."
