"""What the report of a forecast records and shows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from streamsvm.console.page import TIME, Figure, Layer, Plot, Shares, counted, render, rolling_span
from streamsvm.console.recorder import Recorder
from streamsvm.core.buffers import Floats
from streamsvm.forecast.job import Results, Tally

_VALUES = ("prediction", "lower", "upper", "actual")
_ERRORS = ("error", "last label error")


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
    columns = results._asdict() | dict(zip(_ERRORS, results.errors(), strict=True))
    recorder.add(columns | {TIME: np.full(len(results.status), np.nan) if at is None else at})


def page(recorder: Recorder, tally: Tally, summary: Mapping[str, Any], names: Names) -> str:
    """Return the report of a run; `summary` is that of its `Forecaster`."""
    settings = summary["parameters"]
    aim = f"{100 * settings['coverage']:g}%"
    facts = {
        "Features": ", ".join(names.features) or "none",
        "Lags in use": ", ".join(map(str, summary["lags"])) or "none",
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
    note, tone = "", ""
    if tally.last_label_error:
        change = tally.error / tally.last_label_error - 1
        side, tone = ("below", "good") if change < 0 else ("above", "bad")
        note = f"{abs(change):.0%} {side} the last label's"
    return [
        Figure("Mean absolute error", f"{tally.error:.4g}", note, tone),
        Figure("Repeating the last label", f"{tally.last_label_error:.4g}", "on the same rows"),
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
    ours, repeated = (recorder.series(name).rolling_mean(span) for name in _ERRORS)
    layers = [
        Layer("Repeating the last label", "line", "baseline", repeated, repeated),
        Layer("Prediction", "line", "model", ours, ours),
    ]
    note = f"Mean absolute error over about the last {span:,} labels; lower is better."
    return Plot("Rolling error", layers, note, from_zero=True)
