"""The lines that close a run."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamsvm.jobs.forecasting import Tally
    from streamsvm.streams.monitor import Verdict

LEADERS = 3


def speed_line(rows: int, seconds: float, notes: Mapping[str, int]) -> str:
    """Say how many rows ran and how fast, and give those of the counts that are not zero."""
    line = f"{rows:,} rows in {seconds:.2f} s ({rows / seconds:,.0f} rows per second)"
    counts = ", ".join(f"{count:,} {note}" for note, count in notes.items() if count)
    return f"{line}; {counts}." if counts else f"{line}."


def forecast_lines(
    tally: "Tally", seconds: float, facts: Mapping[str, Any] | None = None
) -> Iterator[str]:
    """Sum up one job or several. `facts` is the `Forecaster.summary` of a single one."""
    notes = {"for warm-up": tally.warmup, "with a missing feature filled": tally.filled}
    yield speed_line(tally.rows, seconds, notes)
    if tally.labels_used or tally.labels_unmatched or tally.labels_to_come:
        yield (
            f"Labels: {tally.labels_used:,} used, {tally.labels_unmatched:,} matched no held row, "
            f"{tally.labels_to_come:,} not known until after the last row."
        )
    if tally.warmup == tally.rows:
        yield "No row was predicted: too few labels to finish the warm-up."
        return
    if tally.scored:
        yield (
            f"Mean absolute error {tally.error:.4g}; "
            f"repeating the last label gives {tally.last_label_error:.4g}."
        )
        yield f"The intervals held {tally.coverage:.1%} of {tally.scored:,} labels."
    else:
        yield "No predicted row has a label, so the error is unknown."
    if facts:
        members = list(facts["members"].items())[:LEADERS]
        leaders = "; ".join(f"{name} ({share:.0%})" for name, share in members if share >= 0.005)
        yield f"Leading members: {leaders}. Lags: {', '.join(map(str, facts['lags'])) or 'none'}."


def monitor_speed_line(verdicts: Sequence["Verdict"], seconds: float) -> str:
    """Give the `speed_line` of a monitor's run."""
    count = [row.status for row in verdicts].count
    notes = {"for warm-up": count("warmup"), "skipped for missing values": count("gap")}
    return speed_line(len(verdicts), seconds, notes)


def alarm_line(verdicts: Sequence["Verdict"]) -> str:
    """Count the alarms among the scored rows."""
    alarms = [row.alarm for row in verdicts if row.status == "ok"]
    if not alarms:
        return "No row was scored: too few complete rows to finish the warm-up; lower --warmup."
    return f"Alarms on {sum(alarms):,} of {len(alarms):,} scored rows ({fmean(alarms):.1%})."
