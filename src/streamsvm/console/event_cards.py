"""An event on a page: its sentence and figures, and its sensors' readings against the expected."""

import math

import numpy as np

from streamsvm.console import episodes
from streamsvm.console.axis import axis
from streamsvm.console.episodes import Episode
from streamsvm.console.history import History
from streamsvm.console.views import Layer, View, plot
from streamsvm.console.wording import Wording
from streamsvm.monitor import sentences
from streamsvm.run.fleet import Ending

_KINDS = {
    "alarm": "Alarm",
    "missing": "Missing sensor",
    "outage": "Outage",
    "new normal": "New normal",
    "accepted": "Accepted",
}


def cards(kept: History, ending: Ending, wording: Wording) -> list[View]:
    """Return the events, the worst first. Those from before the history began have no charts."""
    known = (*ending.tally.events.worst, *ending.glance.open)
    bare = {sentences.identity(event): Episode(event, 0) for event in known}
    ranked = sorted(
        (bare | kept.episodes.by_identity).items(),
        key=lambda item: (-item[1].event.severity, item[1].event.start, item[0]),
    )
    return [
        {"id": name} | _facts(episode, wording) | _charts(episode, kept, wording.offset)
        for name, episode in ranked
    ]


def _facts(episode: Episode, wording: Wording) -> View:
    event, rows = episode.event, [episode.first_row, episode.last_row]
    if not wording.keyed:
        rows = [event.start, event.end]
    known = not math.isnan(sum(rows))
    facts = [] if event.start_time is None else [("Start", wording.time(event.start_time))]
    if event.severity:
        facts += [("Length", sentences.length(event)), ("Severity", f"{event.severity:,.1f}")]
    if known:
        facts += [("Rows", " to ".join(dict.fromkeys(f"{row:,.0f}" for row in rows)))]
    return {
        "kind": _KINDS[event.kind],
        "tone": {"alarm": "bad", "missing": "warn", "outage": "warn"}.get(event.kind, "good"),
        "open": event.open,
        "sentence": wording.sentence(event),
        "facts": facts,
        "rows": rows if known else None,
        "end": event.end,
    }


def _charts(episode: Episode, kept: History, offset: float | None) -> View:
    event, lines = episode.event, episode.shown(kept.sensors)
    if not lines.shape[1] or not event.sensors:
        return {"plots": []}
    low, high = lines[0].T, lines[-1].T
    during = (high[episodes.OWN_ROW] >= event.start) & (low[episodes.OWN_ROW] <= event.end)
    shade, plots = np.where(during, 1.0, np.nan), []
    for reading, (name, share) in enumerate(event.sensors, episodes.SENSORS):
        expected = reading + len(event.sensors)
        layers = [
            Layer("Event", "stretch", "alarm" if event.severity else "renewed", shade, shade),
            Layer("Expected", "line", "model", low[expected], high[expected]),
            Layer("Reading", "line", "measured", low[reading], high[reading], sought=True),
        ]
        plots.append(plot(str(name), layers, f"{share:.0%} of the score" * bool(event.alarms)))
    rows = low[episodes.ROW], high[episodes.ROW]
    return {"plots": plots, "axis": axis(low[episodes.TIME], *rows, offset)}
