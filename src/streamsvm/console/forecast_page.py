"""What the report of a forecast records and shows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from streamsvm.console.page import TIME, Figure, Layer, Plot, Shares, counted, render, rolling_span
from streamsvm.console.recorder import Recorder
from streamsvm.core.buffers import Floats
from streamsvm.forecast.baseline import RULES
from streamsvm.forecast.job import Results, Tally

_VALUES = ("prediction", "lower", "upper", "actual")
_ERRORS = ("error", *(f"{rule} error" for rule in RULES))


class Names(NamedTuple):
    """The user's names for the input and its columns."""

    file: str
    target: str
    features: list[str]


def new_recorder(buckets: int) -> Recorder:
    """Return an empty recorder for `record`."""
    return Recorder([TIME, *_VALUES, *_ERRORS], buckets)


def record(recorder: Recorder, results: Results, at: Floats | None) -> None:
    """Add a batch of results, with the rows' times if they have any."""
    ours, simple = results.errors()
    errors = dict(zip(_ERRORS, [ours, *simple.T], strict=True))
    recorder.add(results._asdict() | errors | {TIME: results.time if at is None else at})


def findings(summary: Mapping[str, Any], features: list[str]) -> dict[str, str]:
    """Put into words the seasons and the delays that a forecaster has found, if any."""
    seasons = " and ".join(f"{period:,}" for period in summary["seasons"])
    delays = [
        f"{features[j]} {first}{f' to {last}' * (last != first)} row{'s' * (last != 1)} back"
        for j, (first, last) in summary["delays"].items()
    ]
    found = {"Seasons": seasons and f"{seasons} rows", "Delays": "; ".join(delays)}
    return {name: text for name, text in found.items() if text}


def page(recorder: Recorder, tally: Tally, summary: Mapping[str, Any], names: Names) -> str:
    """Return the report of a run; `summary` is that of its `Forecaster`."""
    settings = summary["parameters"]
    aim = f"{100 * settings['coverage']:g}%"
    facts = {
        "Features": ", ".join(names.features) or "none",
        "Lags in use": ", ".join(map(str, summary["lags"])) or "none",
        **findings(summary, names.features),
        "Horizon": counted(settings["horizon"]),
        "Window": counted(settings["window"]),
    }
    fixed = [name for name in ("C", "epsilon", "gamma") if settings[name] is not None]
    facts |= {name: f"{settings[name]:g}" for name in fixed}
    if tally.filled:
        facts["Filled from the past"] = counted(tally.filled)
    if tally.labels_used or tally.labels_unmatched:
        facts["Labels"] = f"{tally.labels_used:,} used, {tally.labels_unmatched:,} unmatched"
    return render(
        "Forecast",
        f"{names.target} in {names.file}",
        recorder,
        _figures(tally, aim),
        [_values(recorder, names.target, aim), _errors(recorder, tally)],
        Shares("Leading members", "Weight in the prediction at the last row.", summary["members"]),
        facts,
    )


def _figures(tally: Tally, aim: str) -> list[Figure]:
    rows = Figure("Rows", f"{tally.rows:,}", f"{tally.scored:,} scored")
    if not tally.scored:
        return [rows, Figure("Mean absolute error", "–", "no predicted row has a label")]
    (rule, simple), note = tally.best_rule, ""
    tone = "good" if tally.error < simple else "bad"
    if simple:
        side = "worse" if tally.loses else "better"
        note = f"{abs(tally.error / simple - 1):.0%} {side} than the best simple rule"
    return [
        Figure("Mean absolute error", f"{tally.error:.4g}", note, tone),
        Figure("Best simple rule", f"{simple:.4g}", RULES[rule]),
        Figure("Interval coverage", f"{tally.coverage:.1%}", f"the aim is {aim}"),
        rows,
    ]


def _values(recorder: Recorder, target: str, aim: str) -> Plot:
    prediction, lower, upper, actual = map(recorder.series, _VALUES)
    layers = [
        Layer(f"{aim} interval", "band", "interval", lower.low, upper.high),
        Layer("Actual", "line", "measured", actual.low, actual.high),
        Layer("Prediction", "line", "model", prediction.low, prediction.high),
    ]
    return Plot(f"Prediction and actual: {target}", layers)


def _errors(recorder: Recorder, tally: Tally) -> Plot:
    span = rolling_span(tally.scored)
    rule = tally.best_rule[0]
    if f"{rule} error" not in recorder.names:  # the run began in a release that had only one
        rule = "last label"
    ours, simple = (recorder.series(name).rolling_mean(span) for name in ("error", f"{rule} error"))
    layers = [
        Layer(RULES[rule].capitalize(), "line", "baseline", simple, simple),
        Layer("Prediction", "line", "model", ours, ours),
    ]
    note = f"Mean absolute error over about the last {span:,} labels; lower is better."
    return Plot("Rolling error", layers, note, from_zero=True)
