"""What the pages of a forecast record and show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from streamsvm.console.history import History
from streamsvm.console.recorder import Recorder
from streamsvm.console.views import Figure, Layer, Line, View, counted, plot, rolling_span
from streamsvm.console.wording import Wording
from streamsvm.core.buffers import Floats
from streamsvm.forecast.baseline import RULES
from streamsvm.forecast.job import Glance, Results, Tally
from streamsvm.rows import Rows
from streamsvm.run.fleet import Ending

_VALUES = ("prediction", "lower", "upper", "actual")


@dataclass
class ForecastPage:
    """The pages for columns with these names."""

    target: str
    features: list[str]

    KIND = "Forecast"
    SERIES = (*_VALUES, "error", *(f"{rule} error" for rule in RULES))
    HEADINGS = ("Error", "Best rule", "Coverage", "Rows")
    sensors = ()

    def subject(self, source: str) -> str:
        """Say what is forecast."""
        return f"{self.target} in {source}"

    def columns(self, results: Results, rows: Rows) -> list[Floats]:
        """Return the `SERIES` of a batch."""
        return [*(getattr(results, name) for name in _VALUES), *results.errors()]

    def line(self, glance: Glance, wording: Wording) -> Line:
        """Rank by the error, as a share of the best simple rule's."""
        rows, ours, simple = f"{glance.rows:,}", glance.error, glance.simple_error
        if not glance.scored:
            return Line((0,), "Not scored", "", "No predicted row has a label.", ("", "", "", rows))
        state, tone = ("Loses", "bad") if simple < ours else ("Wins", "good")
        if simple == ours:
            state, tone = "Level", ""
        cells = f"{ours:.4g}", f"{simple:.4g}", f"{glance.coverage:.1%}", rows
        rank = 1, ours / (ours + simple) if ours + simple else 0.5
        text = _compared(ours, simple)
        return Line(rank, state, tone, text and f"The forecast is {text}.", cells)

    def fleet_figures(self, glances: Sequence[Glance]) -> list[Figure]:
        """Sum up all keys."""
        losing = sum(each.simple_error < each.error for each in glances)
        scored = sum(each.scored for each in glances)
        return [
            Figure("In trouble", f"{losing:,}", "lose to a simple rule", "bad" * bool(losing)),
            Figure("Assets", f"{len(glances):,}"),
            Figure("Rows", f"{sum(each.rows for each in glances):,}", f"{scored:,} scored"),
        ]

    def view(self, kept: History, ending: Ending, wording: Wording) -> View:
        """Return the page of one key."""
        tally, summary = ending.tally, ending.summary
        aim, members = f"{100 * summary['parameters']['coverage']:g}%", summary.get("members", {})
        note = "Weight in the prediction at the last row."
        return {
            "figures": _figures(tally, aim),
            "plots": [_values(kept.recorder, self.target, aim), _errors(kept.recorder, tally)],
            "shares": ["Leading members", note, [*members.items()]],
            "facts": [*self._facts(tally, summary).items()],
        }

    def _facts(self, tally: Tally, summary: Mapping[str, Any]) -> dict[str, str]:
        settings = summary["parameters"]
        facts = {
            "Features": ", ".join(self.features) or "none",
            "Lags in use": ", ".join(map(str, summary["lags"])) or "none",
            **findings(summary, self.features),
            "Horizon": counted(settings["horizon"]),
            "Window": counted(settings["window"]),
        }
        fixed = [name for name in ("C", "epsilon", "gamma") if settings[name] is not None]
        facts |= {name: f"{settings[name]:g}" for name in fixed}
        if tally.filled:
            facts["Filled from the past"] = counted(tally.filled)
        if tally.labels_used or tally.labels_unmatched:
            facts["Labels"] = f"{tally.labels_used:,} used, {tally.labels_unmatched:,} unmatched"
        return facts


def findings(summary: Mapping[str, Any], features: list[str]) -> dict[str, str]:
    """Put into words the seasons and the delays that a forecaster has found, if any."""
    seasons = " and ".join(f"{period:,}" for period in summary["seasons"])
    delays = [
        f"{features[j]} {first}{f' to {last}' * (last != first)} row{'s' * (last != 1)} back"
        for j, (first, last) in summary["delays"].items()
    ]
    found = {"Seasons": seasons and f"{seasons} rows", "Delays": "; ".join(delays)}
    return {name: text for name, text in found.items() if text}


def _compared(ours: float, simple: float) -> str:
    side = "worse" if simple < ours else "better"
    return f"{abs(ours / simple - 1):.0%} {side} than the best simple rule" if simple else ""


def _figures(tally: Tally, aim: str) -> list[Figure]:
    rows = Figure("Rows", f"{tally.rows:,}", f"{tally.scored:,} scored")
    if not tally.scored:
        return [rows, Figure("Mean absolute error", "–", "no predicted row has a label")]
    rule, simple = tally.best_rule
    note, tone = _compared(tally.error, simple), "good" if tally.error < simple else "bad"
    return [
        Figure("Mean absolute error", f"{tally.error:.4g}", note, tone),
        Figure("Best simple rule", f"{simple:.4g}", RULES[rule]),
        Figure("Interval coverage", f"{tally.coverage:.1%}", f"the aim is {aim}"),
        rows,
    ]


def _values(recorder: Recorder, target: str, aim: str) -> View:
    prediction, lower, upper, actual = map(recorder.series, _VALUES)
    layers = [
        Layer(f"{aim} interval", "band", "interval", lower.low, upper.high),
        Layer("Actual", "line", "measured", actual.low, actual.high, sought=True),
        Layer("Prediction", "line", "model", prediction.low, prediction.high),
    ]
    return plot(f"Prediction and actual: {target}", layers)


def _errors(recorder: Recorder, tally: Tally) -> View:
    span = rolling_span(tally.scored)
    rule = tally.best_rule[0]
    ours, simple = (recorder.series(name).rolling_mean(span) for name in ("error", f"{rule} error"))
    layers = [
        Layer(RULES[rule].capitalize(), "line", "baseline", simple, simple),
        Layer("Prediction", "line", "model", ours, ours),
    ]
    note = f"Mean absolute error over about the last {span:,} labels; lower is better."
    return plot("Rolling error", layers, note, from_zero=True)
