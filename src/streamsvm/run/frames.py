"""One model for each key of a data frame, on one core, several, or a Dask cluster."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from streamsvm import clock, columns
from streamsvm.errors import InputError
from streamsvm.forecast.direction import DirectionForecaster
from streamsvm.forecast.forecaster import Forecaster
from streamsvm.forecast.job import ForecastJob
from streamsvm.monitor.job import MonitorJob
from streamsvm.monitor.monitor import Monitor
from streamsvm.rows import Rows, joined
from streamsvm.run import executors
from streamsvm.run.fleet import FAILED, Batch, Fleet, Job, Jobs, Outcome
from streamsvm.run.runner import Listener, Runner, Source

Model: TypeAlias = Forecaster | DirectionForecaster | Monitor


def run_by(
    model: Model,
    frame: Any,
    by: str,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    time: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Any:
    """Stream each key's rows through its own copy of a model, and return the results as a frame.

    Parameters
    ----------
    model : Forecaster or Monitor
        A new model with the settings to use. It is not changed.
    frame : pandas.DataFrame or polars.DataFrame
        The rows, oldest first. Keys may be interleaved.
    by, target, time : str
        The columns of the keys, of the label (for a `Forecaster`) and of the times, if any.
    features : sequence of str, optional
        By default, every other column. A forecaster's, and a monitor's `context`, may hold text.
    jobs : int
        The worker processes. With more than one, call this under `if __name__ == "__main__":`.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.

    Returns
    -------
    frame
        Of the same library, with a row for each row: the time and key, and the result columns of
        the command. Rows that their key's model refused have the status "error".

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from streamsvm import Monitor, run_by
    >>> rows = pd.DataFrame({"pump": ["a", "b"] * 300, "flow": np.sin(np.arange(600.0))})
    >>> list(run_by(Monitor(), rows, by="pump"))
    ['pump', 'score', 'p_value', 'alarm', 'status', 'cause', 'reading', 'expected']
    """
    if not isinstance(model, Model) or model.summary().get("rows", {}).get("seen"):
        raise InputError("model must be a new Forecaster() or Monitor(), which has seen no row.")
    if isinstance(model, Monitor) != (target is None):
        raise InputError("A Forecaster needs a `target`, and a Monitor takes none.")
    if not isinstance(by, Hashable) or by in (*ForecastJob.COLUMNS, *MonitorJob.COLUMNS):
        raise InputError(f"`by` must be one column, not named like a result column; got {by!r}.")
    copied = [name for name in (time, by) if name is not None]
    offered = frame.columns if features is None else [*features, *_also_named(model, features)]
    names = [name for name in offered if name not in (*copied, target)]
    if unknown := [name for name in (*copied, *names, target or by) if name not in frame.columns]:
        raise InputError(f"The frame has no column {unknown[0]!r}; it has {list(frame.columns)}.")
    job, text_in = _job(model, names)
    X = _features(frame, names, text_in)
    y = None if target is None else columns.numbers(f"Column {target!r}", frame[target])
    at = None if time is None else clock.all_seconds(frame[time], len(frame))
    results = _Results([job.blank(0, FAILED)])
    source = _FrameSource(Rows(X, y, at), list(map(repr, frame[by].to_list())))
    with executors.opened(Jobs(job, isolated=True), jobs, scheduler) as workers:
        Runner(source, Fleet(workers), {"results": results}).run()
    whole = joined(results.parts)
    return type(frame)(
        {name: frame[name] for name in copied}
        | {name: getattr(whole, name) for name in job.COLUMNS}
    )


def _also_named(model: Model, features: Sequence[str]) -> list[str]:
    parameters = model.summary()["parameters"]
    listed = parameters["context" if isinstance(model, Monitor) else "known"]
    named = dict.fromkeys([*(() if isinstance(listed, str) else listed), *parameters["angles"]])
    return [name for name in named if isinstance(name, str) and name not in features]


def _job(model: Model, names: list[Any]) -> tuple[Job, list[int]]:
    """Return the job for columns with these names, and the positions that may hold text."""
    parameters = model.summary()["parameters"]
    parameters["angles"] = columns.positions("angle", parameters["angles"], names, len(names))
    if not isinstance(model, Monitor):
        if not isinstance(known := parameters["known"], str):
            parameters["known"] = columns.positions("known", known, names, len(names))
        return ForecastJob(type(model)(**parameters)), list(range(len(names)))
    context = columns.positions("context", parameters["context"], names, len(names))
    by_position = Monitor(**parameters | {"context": context})  # a job's rows have no names
    return MonitorJob(by_position, list(map(str, names))), context


def _features(frame: Any, names: list[Any], text_in: list[int]) -> columns.Cells:
    text = {j: frame[names[j]].to_list() for j in text_in}
    text = {j: cells for j, cells in text.items() if any(isinstance(c, str) for c in cells)}
    X = np.empty((len(frame), len(names)), object if text else float)
    for j, name in enumerate(names):
        X[:, j] = text.get(j) or columns.numbers(f"Column {name!r}", frame[[name]])[:, 0]
    return X


@dataclass
class _FrameSource(Source):
    rows: Rows
    keys: list[str]
    done: int = 0

    def read(self, size: int, stopping: bool) -> Batch | None:
        part, self.done = slice(self.done, self.done + size), self.done + size
        keys = self.keys[part]
        return Batch(self.rows.part(part), keys, [], {}) if keys and not stopping else None


@dataclass
class _Results(Listener):
    parts: list[Any]

    def take(self, batch: Batch, outcome: Outcome) -> None:
        self.parts.append(outcome.results)
