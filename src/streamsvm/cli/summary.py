"""The lines that close a run."""

import functools
import operator
from collections.abc import Iterator, Mapping
from math import isnan
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamsvm.monitor.events import Event
    from streamsvm.monitor.highlights import Highlights
    from streamsvm.monitor.truth import Detection
    from streamsvm.run.fleet import Ending
    from streamsvm.run.runner import Runner

LEADERS, EVENTS, KEYS = 3, 5, 20


def speed_line(rows: int, seconds: float) -> str:
    """Say how many rows ran, and how fast."""
    return f"{rows:,} rows in {seconds:.2f} s ({rows / seconds:,.0f} rows per second)."


def key_lines(runner: "Runner") -> Iterator[str]:
    """Count the keys that had trouble."""
    if stepped := sum(bool(e.summary.get("clock steps back")) for e in runner.endings.values()):
        yield f"Keys whose times go backwards at least once: {stepped:,}. No row was lost."
    if runner.failed:
        yield f"Keys with rows of status error: {len(runner.failed):,}."


def _counts(notes: Mapping[str, int]) -> list[str]:
    counts = ", ".join(f"{count:,} {note}" for note, count in notes.items() if count)
    return [f"Rows: {counts}."] * bool(counts)


def _total(endings: "Mapping[str, Ending]") -> Any:
    return functools.reduce(operator.add, (ending.tally for ending in endings.values()))


def forecast_lines(endings: "Mapping[str, Ending]", keyed: bool) -> Iterator[str]:
    """Sum up one job, or those of all keys."""
    tally, facts = _total(endings), None if keyed else next(iter(endings.values())).summary
    yield from _counts({"for warm-up": tally.warmup, "with a missing feature filled": tally.filled})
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


def monitor_lines(endings: "Mapping[str, Ending]", keyed: bool) -> Iterator[str]:
    """Sum up one job, or those of all keys."""
    tally = _total(endings)
    statuses = tally.statuses
    yield from _counts({"for warm-up": statuses["warmup"], "with no reading": statuses["missing"]})
    if not tally.scored:
        yield "No row was scored: too few rows to finish the warm-up; lower --warmup."
        return
    if statuses["calibrating"]:
        yield (
            f"{statuses['calibrating']:,} rows could alarm only on gross faults: too few scores "
            "were known for this --false-alarm-rate. A longer --warmup gives more."
        )
    line = f"Alarms on {tally.alarms:,} of {tally.scored:,} scored rows"
    line += f" ({tally.alarms / tally.scored:.1%})"
    yield from _by_key(line, endings) if keyed else _by_event(line, tally.events)
    if tally.detection.rows:
        yield _truth_line(tally.detection)


def _by_key(line: str, endings: "Mapping[str, Ending]") -> Iterator[str]:
    tallies = {key: ending.tally for key, ending in endings.items()}
    worst = sorted(tallies, key=lambda key: -tallies[key].alarms)[:EVENTS]
    yield f"{line}{'; the keys with most:' if tallies[worst[0]].alarms else '.'}"
    for key in worst:
        if alarms := tallies[key].alarms:
            (sensor,) = tallies[key].leading_sensors(1)
            yield f"  {key!r}: {alarms:,} alarmed; mostly {sensor}"
    if renewed := [repr(key) for key in tallies if tallies[key].statuses["new normal"]]:
        named = ", ".join(renewed[:KEYS]) + ", ..." * (len(renewed) > KEYS)
        yield f"Keys that took a new normal by themselves, {len(renewed):,} in all: {named}"


def _by_event(line: str, events: "Highlights") -> Iterator[str]:
    count = events.counts["alarm"]
    yield f"{line}, in {count:,} event{'s' * (count > 1)}{_largest(count)}" if count else f"{line}."
    for event in events.alarms[:EVENTS]:
        sensors = ", ".join(f"{name} ({share:.0%})" for name, share in event.sensors)
        yield f"  {_place(event)}: {event.alarms:,} alarmed; {sensors}"
    if count := events.counts["missing"]:
        yield f"Spells of a missing sensor, {count:,} in all{_largest(count)}"
        for event in events.missing[:EVENTS]:
            yield f"  {_place(event)}: {event.sensors[0][0]}"
    if count := events.counts["new normal"]:
        newest = f"; the last {len(events.new_normals):,}" * (count > len(events.new_normals))
        yield f"New normals taken automatically, {count:,} in all{newest}:"
        for event in events.new_normals:
            sensors = ", ".join(str(name) for name, _ in event.sensors)
            yield f"  {_place(event)}: after alarms on {sensors}"


def _largest(count: int) -> str:
    return f"; the {EVENTS} largest:" if count > EVENTS else ":"


def _place(event: "Event") -> str:
    from streamsvm import clock
    from streamsvm.monitor.highlights import rows_text

    rows = rows_text(event)
    return rows if event.start_time is None else f"{rows} ({clock.text(event.start_time)})"


def _truth_line(detection: "Detection") -> str:
    auc, error = detection.auc()
    figures = [
        (auc, f"AUC about {auc:.3f} (±{max(error, 0.001):.3f}, as scores are binned)"),
        (detection.f1, f"F1 {detection.f1:.3f}"),
        (detection.false_alarm_rate, f"false alarms {detection.false_alarm_rate:.1%}"),
        (detection.missed_alarm_rate, f"missed alarms {detection.missed_alarm_rate:.1%}"),
    ]
    known = ", ".join(text for value, text in figures if not isnan(value))
    faulty = detection.faulty.total()
    return f"Against the truth of {detection.rows:,} rows, {faulty:,} of them faulty: {known}."
