"""What the report of a monitor records and shows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from streamsvm import clock
from streamsvm.console.page import (
    TIME,
    Entry,
    Figure,
    Layer,
    Listing,
    Plot,
    Shares,
    counted,
    render,
    rolling_span,
)
from streamsvm.console.recorder import Recorder
from streamsvm.core.buffers import Floats
from streamsvm.monitor.events import Event
from streamsvm.monitor.highlights import Highlights, outage_text, reading_text, rows_text
from streamsvm.monitor.job import Results, Tally
from streamsvm.monitor.truth import Detection

_STRETCHES = {"fault": "Labelled fault", "renewed": "New normal"}
_KINDS = {
    "alarm": "Alarms",
    "missing": "Missing sensor",
    "outage": "Outage",
    "new normal": "New normal",
}
_SENSORS = 8
_UNDER_THRESHOLD = 1e-3  # how far the logarithmic axis may reach below the usual threshold


class Names(NamedTuple):
    """The user's names for the input and its columns."""

    file: str
    sensors: list[str]
    truth: str | None
    context: Sequence[str] = ()


def new_recorder(buckets: int) -> Recorder:
    """Return an empty recorder for `record`."""
    return Recorder([TIME, "score", "threshold", "alarmed score", "alarm", *_STRETCHES], buckets)


def record(recorder: Recorder, results: Results, at: Floats | None) -> None:
    """Add a batch of results, with the rows' times if they have any."""
    recorder.add(
        {
            TIME: np.full(len(results.status), np.nan) if at is None else at,
            "score": results.score,
            "threshold": results.threshold,
            "alarmed score": np.where(results.alarm, results.score, np.nan),
            "alarm": np.where(np.isnan(results.score), np.nan, 100.0 * results.alarm),
            "fault": np.where(results.truth > 0, 1.0, np.nan),
            "renewed": np.where(results.status == "new normal", 1.0, np.nan),
        }
    )


def page(recorder: Recorder, tally: Tally, summary: Mapping[str, Any], names: Names) -> str:
    """Return the report of a run; `summary` is that of its `Monitor`."""
    settings = summary["parameters"]
    aim = 100 * settings["false_alarm_rate"]
    facts = {
        "Sensors": ", ".join(names.sensors),
        "Context": ", ".join(names.context),
        "Policy": settings["policy"],
        "Warm-up": counted(settings["warmup"]),
        "Window": counted(settings["window"]),
        "Lags": str(settings["lags"]),
        "Rows treated as": summary.get("rows treated as"),
        "Truth": names.truth,
    }
    for status, name in (("changeover", "Between states"), ("missing", "No reading")):
        facts[name] = tally.statuses[status] and counted(tally.statuses[status])
    note = "Share of the alarmed rows that each leads." if tally.alarms else "No row alarmed."
    return render(
        "Monitor",
        names.file,
        recorder,
        [*_figures(tally, aim), *_against_truth(tally.detection)],
        [_scores(recorder), _alarm_rate(recorder, tally, aim)],
        Shares("Sensors behind the alarms", note, tally.leading_sensors(_SENSORS)),
        {name: value for name, value in facts.items() if value},
        _events(tally.events),
    )


def _figures(tally: Tally, aim: float) -> list[Figure]:
    rows = Figure("Rows", f"{tally.rows:,}", f"{tally.scored:,} scored")
    if not tally.scored:
        return [rows, Figure("Rows alarmed", "–", "the warm-up did not finish")]
    counts, share = tally.events.counts, tally.alarms / tally.scored
    return [
        Figure("Rows alarmed", f"{share:.1%}", f"up to {aim:g}% would be chance"),
        Figure("Alarm events", f"{counts['alarm']:,}", f"{counted(tally.alarms)} alarmed"),
        Figure("Still open", f"{tally.events.still_open:,}", "events that have not ended"),
        rows,
    ]


def _against_truth(found: Detection) -> list[Figure]:
    figures = [
        ("AUC", found.auc()[0], ".3f", "from binned scores"),
        ("F1", found.f1, ".3f", "row by row"),
        ("False alarms", found.false_alarm_rate, ".1%", f"of {found.normal.total():,} normal"),
        ("Missed alarms", found.missed_alarm_rate, ".1%", f"of {found.faulty.total():,} faulty"),
    ]
    return [
        Figure(name, f"{x:{form}}", note) for name, x, form, note in figures if not math.isnan(x)
    ]


def _scores(recorder: Recorder) -> Plot:
    score, threshold, alarmed = map(recorder.series, ("score", "threshold", "alarmed score"))
    stretches = [
        Layer(label, "stretch", name, series.low, series.high)
        for name, label in _STRETCHES.items()
        if (series := recorder.series(name)).number.any()
    ]
    layers = [
        *stretches,
        Layer("Score", "line", "model", score.low, score.high),
        Layer("Alarm", "line", "alarm", alarmed.low, alarmed.high),
        Layer("Threshold", "line", "measured limit", threshold.low, threshold.high),
    ]
    levels = threshold.low[threshold.low > 0]
    floor = _UNDER_THRESHOLD * (float(np.median(levels)) if len(levels) else 1.0)
    return Plot("Score and threshold", layers, "The scale is logarithmic.", log_from=floor)


def _alarm_rate(recorder: Recorder, tally: Tally, aim: float) -> Plot:
    span = rolling_span(tally.scored)
    rate = recorder.series("alarm").rolling_mean(span)
    chance = np.where(np.isnan(rate), np.nan, aim)
    layers = [
        Layer("False-alarm rate", "line", "measured limit", chance, chance),
        Layer("Rows alarmed", "line", "alarm", rate, rate),
    ]
    note = f"Over about the last {span:,} scored rows."
    return Plot("Rows alarmed, in per cent", layers, note, from_zero=True)


def _events(highlights: Highlights) -> Listing:
    events, count = highlights.worst, highlights.counts.total()
    chosen = f"{len(events):,} of {count:,}, the worst" if len(events) < count else "The worst"
    note = f"{chosen} first. Choose one to see it in the charts." if events else "There were none."
    return Listing("Events", note, list(map(_entry, events)))


def _entry(event: Event) -> Entry:
    title = f"{_KINDS[event.kind]}, {rows_text(event)}" + ", still open" * event.open
    notes = [] if event.start_time is None else [clock.text(event.start_time)]
    if event.kind == "outage":
        notes = [outage_text(event)]
    if reading := reading_text(event):
        notes.append(reading)
    if event.alarms:
        notes.append(f"{event.alarms:,} alarmed")
    if event.severity:
        notes.append(f"severity {event.severity:,.1f}")
    sensors = {str(name): share for name, share in event.sensors}
    return Entry(title, "; ".join(notes), event.start, event.end, sensors)
