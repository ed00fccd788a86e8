"""The lines that close a run."""

import functools
import operator
from collections.abc import Iterator, Mapping
from math import isnan
from statistics import median_low
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamsvm.monitor.events import Event
    from streamsvm.monitor.highlights import Highlights
    from streamsvm.monitor.job import Tally
    from streamsvm.monitor.sentences import When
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


def _named(keys: list[str]) -> str:
    return ", ".join(map(repr, keys[:KEYS])) + ", ..." * (len(keys) > KEYS)


def _total(endings: "Mapping[str, Ending]") -> Any:
    return functools.reduce(operator.add, (ending.tally for ending in endings.values()))


def forecast_lines(
    features: list[str], endings: "Mapping[str, Ending]", keyed: bool, when: "When"
) -> Iterator[str]:
    """Sum up one job, or those of all keys."""
    from streamsvm.console.forecast_page import findings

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
        yield from _error_lines(endings, tally, keyed)
        yield f"The intervals held {tally.coverage:.1%} of {tally.scored:,} labels."
    else:
        yield "No predicted row has a label, so the error is unknown."
    if facts:
        members = list(facts["members"].items())[:LEADERS]
        leaders = "; ".join(f"{name} ({share:.0%})" for name, share in members if share >= 0.005)
        yield f"Leading members: {leaders}. Lags: {', '.join(map(str, facts['lags'])) or 'none'}."
        yield from (f"{name}: {text}." for name, text in findings(facts, features).items())


def _error_lines(endings: "Mapping[str, Ending]", tally: Any, keyed: bool) -> Iterator[str]:
    """Compare with the simple rules, and say so where one of them wins."""
    from streamsvm.forecast.baseline import RULES

    (rule, error), last = tally.best_rule, tally.simple_errors["last label"]
    yield f"Mean absolute error {tally.error:.4g}; repeating the last label gives {last:.4g}."
    best = f"The best simple rule is {RULES[rule]}, with {error:.4g}"
    if tally.loses:
        yield f"{best}. The forecast LOSES to it: that rule would have served you better."
    elif tally.error < error:
        yield f"{best}; the forecast's error is {1 - tally.error / error:.1%} lower."
    else:
        yield f"{best}; the forecast is no better."
    if keyed and (losers := [key for key, e in endings.items() if e.tally.loses]):
        count = f"{len(losers):,} of {len(endings):,}"
        yield f"Keys on which a simple rule wins, {count}: {_named(losers)}"


def monitor_lines(endings: "Mapping[str, Ending]", keyed: bool, when: "When") -> Iterator[str]:
    """Sum up one job, or those of all keys."""
    tally = _total(endings)
    statuses = tally.statuses
    yield from _counts(
        {
            "for warm-up": statuses["warmup"],
            "with no reading": statuses["missing"],
            "between two operating states": statuses["changeover"],
        }
    )
    yield from _warm_up_lines(endings, tally, keyed)
    if not tally.scored:
        return
    yield (
        f"Alarms on {tally.alarms:,} of {tally.scored:,} scored rows "
        f"({tally.alarms / tally.scored:.1%})."
    )
    if tally.events.counts:
        yield _event_counts(tally.events)
        yield from _by_key(endings, when) if keyed else _by_event(tally.events, when)
    if tally.detection.rows:
        yield _truth_line(tally.detection)


def _warm_up_lines(endings: "Mapping[str, Ending]", tally: "Tally", keyed: bool) -> Iterator[str]:
    """Say so if most rows, or whole keys, were never judged, and what would help."""
    from streamsvm.monitor.monitor import LEAST_WARMUP

    share = tally.statuses["warmup"] / max(tally.rows, 1)
    unscored = sum(not ending.tally.scored for ending in endings.values())
    if not tally.scored:
        yield "No row was scored: too few rows to finish the warm-up."
    elif share > 0.5:
        yield f"Most of this run was warm-up: {share:.0%} of the rows were not judged."
    if keyed and unscored and tally.scored:
        yield f"Keys that never finished the warm-up: {unscored:,} of {len(endings):,}."
    if share <= 0.5:
        return
    warmup = next(iter(endings.values())).summary["parameters"]["warmup"]
    usual = median_low(ending.tally.rows for ending in endings.values())
    if tally.statuses["warmup"] > 2 * warmup * len(endings):
        yield "A --context column that takes new values prolongs the warm-up; leave that one out."
    elif (shorter := max(LEAST_WARMUP, usual // 4)) < min(warmup, usual):
        each = f"Each key warms up by itself, and a usual one has {usual:,} rows. " * keyed
        yield f"{each}Set --warmup {shorter}, or give a longer history."
    else:
        yield f"Give a longer history: --warmup is at least {LEAST_WARMUP} rows{' a key' * keyed}."


def _event_counts(events: "Highlights") -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(events.counts.items()))
    return f"Events: {kinds}." + f" Still open: {events.still_open:,}." * bool(events.still_open)


def _by_key(endings: "Mapping[str, Ending]", when: "When") -> Iterator[str]:
    events = {key: e.tally.events for key, e in endings.items() if e.tally.events.worst}
    ranked = sorted(events, key=lambda key: -events[key].worst[0].severity)
    yield "The worst keys, each with its worst event:"
    for key in ranked[:EVENTS]:
        yield f"  {key!r}: {_event_line(events[key].worst[0], when)}"
    if unsettled := [key for key in ranked if events[key].still_open]:
        yield f"Keys with an open event, {len(unsettled):,} in all: {_named(unsettled)}"


def _by_event(events: "Highlights", when: "When") -> Iterator[str]:
    """List the worst events, and then those that are open or of a kind that was not among them."""
    ranked = [event for event in events.worst if event.kind != "new normal"]
    first, rest = ranked[:EVENTS], ranked[EVENTS:]
    lists = {"The worst first": first, "Also open": [event for event in rest if event.open]}
    for kind, title in ("missing", "Missing sensors"), ("outage", "Outages"):
        if all(event.kind != kind for event in first):
            lists[title] = [event for event in rest if event.kind == kind and not event.open]
    lists["New normals"] = [event for event in events.worst if event.kind == "new normal"]
    for title, listed in lists.items():
        if listed:
            yield f"{title}:"
            yield from (f"  {_event_line(event, when)}" for event in listed[:EVENTS])


def _event_line(event: "Event", when: "When") -> str:
    from streamsvm.monitor.sentences import read_and_expected

    start, end, sensors = event.start, event.end, [str(name) for name, _ in event.sensors]
    place = f"row {start:,}" if start == end else f"rows {start:,} to {end:,}"
    if event.kind == "outage":
        times = (when(t) for t in (event.start_time, event.end_time) if t is not None)
        return f"{place}: no rows from {' to '.join(times)}; severity {event.severity:,.1f}"
    if event.start_time is not None:
        place += f" ({when(event.start_time)})"
    if event.kind == "new normal":
        return f"{place}: after alarms on {', '.join(sensors)}"
    if event.kind == "missing":
        facts = [f"{sensors[0]} gave no reading"]
    else:
        others = f", with {', '.join(sensors[1:])}" * (len(sensors) > 1)
        facts = [
            f"{sensors[0]} {read_and_expected(event)}".rstrip() + others,
            f"{event.alarms:,} alarmed",
        ]
    facts += [f"severity {event.severity:,.1f}", *["still open"] * event.open]
    return f"{place}: {'; '.join(facts)}"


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
