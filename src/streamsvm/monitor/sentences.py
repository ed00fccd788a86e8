"""An event in words, as a shift log would have it."""

import math
from collections.abc import Callable

from streamsvm import clock
from streamsvm.monitor.events import Event

When = Callable[[float], str]
"""Writes a time that is given in seconds since 1970."""

_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def identity(event: Event) -> str:
    """Return what tells an event from the others of its monitor, and stays as it goes on."""
    sensor = f" {event.sensors[0][0]}" if event.kind == "missing" else ""
    return f"{event.kind} {event.start}{sensor}"


def sentence(event: Event, when: When = clock.text, row: str = "row", number: int = 0) -> str:
    """Say what happened, when and for how long.

    Without times, the start is `row` and then `number`, which by default is the event's own.
    """
    first = event.start_time
    start = f"{row} {number or event.start:,}" if first is None else when(first)
    lasted = f"since {start}, {length(event)} so far"
    if not event.open:
        lasted = f"from {start} for {length(event)}"
    sensors = [str(name) for name, _ in event.sensors]
    if event.kind == "outage":
        return f"No rows came {lasted}."
    if event.kind == "missing":
        return f"{sensors[0]} {'has given' if event.open else 'gave'} no reading {lasted}."
    if event.kind != "alarm":
        who = "The operator accepted" if event.kind == "accepted" else "The monitor adapted to"
        what = f"the change in {', '.join(sensors)}" if sensors else "the present readings"
        return f"{who} {what} as normal at {start}."
    side = "unusual"
    if event.reading is not None and event.expected is not None and event.reading != event.expected:
        side = "high" if event.reading > event.expected else "low"
    worst = f": at worst it {readings}" if (readings := read_and_expected(event)) else ""
    others = f"; also involved: {', '.join(sensors[1:])}" * (len(sensors) > 1)
    return f"{sensors[0]} {'has been' if event.open else 'was'} {side} {lasted}{worst}{others}."


def length(event: Event) -> str:
    """Say how long an event has lasted: in time if the rows have dates, or else in rows."""
    first, last, rows = event.start_time, event.end_time, event.end - event.start + 1
    if first is None or last is None or last <= first:
        return f"{rows:,} row{'s' * (rows != 1)}"
    return duration(last - first) if clock.is_date(first) else f"{last - first:,.6g} time units"


def duration(seconds: float) -> str:
    """Write a time span in its two largest units."""
    parts, rest = list[str](), round(seconds)
    for unit, size in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count:,} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or f"{seconds:.2g} s"


def read_and_expected(event: Event) -> str:
    """Say what the leading sensor read at the peak, and what was expected; empty if unknown."""
    reading, expected = event.reading, event.expected
    if reading is None or expected is None:
        return ""
    # Enough digits to show two of the difference, however large the level is beside it.
    size, difference = max(abs(reading), abs(expected)), abs(reading - expected)
    digits = 4 if difference == 0 else max(4, math.ceil(math.log10(size / difference)) + 2)
    first, second = (f"{float(f'{value:.{digits}g}'):,.15g}" for value in (reading, expected))
    return f"read {first}, expected {second}"
