"""What the pages of a monitor record and show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamsvm.console.event_cards import cards
from streamsvm.console.history import History
from streamsvm.console.recorder import Recorder
from streamsvm.console.views import Figure, Layer, Line, View, counted, plot, rolling_span
from streamsvm.console.wording import Wording
from streamsvm.core.buffers import Floats
from streamsvm.monitor.job import Glance, Results, Tally
from streamsvm.monitor.truth import Detection
from streamsvm.rows import Rows
from streamsvm.run.fleet import Ending

_STRETCHES = {"fault": "Labelled fault", "renewed": "New normal"}
_SENSORS = 8
_UNDER_THRESHOLD = 1e-3  # how far the logarithmic axis may reach below the usual threshold


@dataclass
class MonitorPage:
    """The pages for columns with these names, of which those at the places `context` are that."""

    names: Sequence[str]
    context: Sequence[int] = ()
    truth: str | None = None

    KIND = "Monitor"
    SERIES = ("score", "threshold", "alarmed score", "alarm", *_STRETCHES)
    HEADINGS = ("Severity", "Events", "Alarmed", "Rows")

    def __post_init__(self) -> None:
        self._places = [j for j in range(len(self.names)) if j not in self.context]
        self.sensors = [self.names[j] for j in self._places]

    def subject(self, source: str) -> str:
        """Say what is monitored."""
        return source

    def columns(self, results: Results, rows: Rows) -> list[Floats]:
        """Return the `SERIES` of a batch, then its readings, and then the expected ones."""
        return [
            results.score,
            results.threshold,
            np.where(results.alarm, results.score, np.nan),
            np.where(np.isnan(results.score), np.nan, 100.0 * results.alarm),
            np.where(results.truth > 0, 1.0, np.nan),
            np.where(results.status == "new normal", 1.0, np.nan),
            rows.X.reshape(-1, len(self.names))[:, self._places].astype(float),
            results.all_expected[:, self._places],
        ]

    def line(self, glance: Glance, wording: Wording) -> Line:
        """Rank by the worst open event, and then by the worst that has ended."""
        alarms = [event for event in glance.open if event.kind == "alarm"]
        event = max(alarms or glance.open, key=lambda each: each.severity, default=glance.worst)
        text = wording.sentence(event) if event else ""
        if alarms:
            level, state, tone = 2, "Alarm", "bad"
        elif glance.open:
            level, state, tone = 1, "Sensor missing", "warn"
        else:
            level, text = 0, text and f"Worst so far: {text}"
            state, tone = ("Normal", "good") if glance.scored else ("Warming up", "")
        cells = (
            f"{event.severity:,.1f}" if event else "",
            f"{glance.ended + len(glance.open):,}",
            f"{glance.alarms / glance.scored:.1%}" if glance.scored else "",
            f"{glance.rows:,}",
        )
        return Line((level, event.severity if event else 0), state, tone, text, cells, bool(alarms))

    def fleet_figures(self, glances: Sequence[Glance]) -> list[Figure]:
        """Sum up all keys."""
        troubled = sum(bool(each.open) for each in glances)
        events = sum(each.ended + len(each.open) for each in glances)
        warming = sum(not each.scored for each in glances)
        return [
            Figure("In trouble", f"{troubled:,}", "with an open event", "bad" * bool(troubled)),
            Figure("Assets", f"{len(glances):,}", f"{warming:,} warming up" * bool(warming)),
            Figure("Events", f"{events:,}", "open and ended"),
            Figure("Rows", f"{sum(each.rows for each in glances):,}"),
        ]

    def view(self, kept: History, ending: Ending, wording: Wording) -> View:
        """Return the page of one key."""
        tally, aim = ending.tally, 100 * ending.summary["parameters"]["false_alarm_rate"]
        note = "Share of the alarmed rows that each leads." if tally.alarms else "No row alarmed."
        return {
            "figures": [*_figures(ending.glance, aim), *_against_truth(tally.detection)],
            "plots": [_scores(kept.recorder), _alarm_rate(kept.recorder, tally, aim)],
            "shares": [
                "Sensors behind the alarms",
                note,
                [*tally.leading_sensors(_SENSORS).items()],
            ],
            "facts": self._facts(tally, ending.summary),
            "events": cards(kept, ending, wording),
            "event_count": ending.glance.ended + len(ending.glance.open),
        }

    def _facts(self, tally: Tally, summary: Mapping[str, Any]) -> list[tuple[str, Any]]:
        settings = summary["parameters"]
        facts = {
            "Sensors": ", ".join(self.sensors),
            "Context": ", ".join(self.names[j] for j in self.context),
            "Policy": settings["policy"],
            "Warm-up": counted(settings["warmup"]),
            "Window": counted(settings["window"]),
            "Lags": str(settings["lags"]),
            "Rows treated as": summary.get("rows treated as"),
            "Truth": self.truth,
        }
        for status, name in (("changeover", "Between states"), ("missing", "No reading")):
            facts[name] = tally.statuses[status] and counted(tally.statuses[status])
        return [(name, value) for name, value in facts.items() if value]


def _figures(glance: Glance, aim: float) -> list[Figure]:
    rows = Figure("Rows", f"{glance.rows:,}", f"{glance.scored:,} scored")
    if not glance.scored:
        return [rows, Figure("Rows alarmed", "–", "the warm-up has not finished")]
    share, lasting = glance.alarms / glance.scored, len(glance.open)
    return [
        Figure("Rows alarmed", f"{share:.1%}", f"up to {aim:g}% would be chance"),
        Figure("Events", f"{glance.ended + lasting:,}", f"{counted(glance.alarms)} alarmed"),
        Figure("Still open", f"{lasting:,}", "events that have not ended", "bad" * bool(lasting)),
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


def _scores(recorder: Recorder) -> View:
    score, threshold, alarmed = map(recorder.series, ("score", "threshold", "alarmed score"))
    stretches = [
        Layer(label, "stretch", name, series.low, series.high)
        for name, label in _STRETCHES.items()
        if (series := recorder.series(name)).number.any()
    ]
    layers = [
        *stretches,
        Layer("Score", "line", "model", score.low, score.high, sought=True),
        Layer("Alarm", "line", "alarm", alarmed.low, alarmed.high),
        Layer("Threshold", "line", "limit", threshold.low, threshold.high),
    ]
    levels = threshold.low[threshold.low > 0]
    floor = _UNDER_THRESHOLD * (float(np.median(levels)) if len(levels) else 1.0)
    return plot("Score and threshold", layers, "The scale is logarithmic.", log_from=floor)


def _alarm_rate(recorder: Recorder, tally: Tally, aim: float) -> View:
    span = rolling_span(tally.scored)
    rate = recorder.series("alarm").rolling_mean(span)
    chance = np.where(np.isnan(rate), np.nan, aim)
    layers = [
        Layer("False-alarm rate", "line", "limit", chance, chance),
        Layer("Rows alarmed", "line", "alarm", rate, rate),
    ]
    note = f"Over about the last {span:,} scored rows."
    return plot("Rows alarmed, in per cent", layers, note, from_zero=True)
