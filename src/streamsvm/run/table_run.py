"""A run over a file or a pipe: everything that a request names, opened and joined up."""

import contextlib
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from streamsvm import checks
from streamsvm.monitor.job import MonitorJob
from streamsvm.rows import Rows
from streamsvm.run import checkpoint, executors, signals
from streamsvm.run.accepting import Requests
from streamsvm.run.fleet import NO_KEY, Batch, Fleet, Job, Jobs
from streamsvm.run.label_file import LabelFile
from streamsvm.run.notify.announcer import Announcer
from streamsvm.run.notify.outbox import Outbox
from streamsvm.run.notify.receiver import Receiver
from streamsvm.run.outputs import EventLines, ResultLines
from streamsvm.run.request import Request, require_apart
from streamsvm.run.runner import Listener, Runner, Source
from streamsvm.run.trained import Layout, Trained
from streamsvm.tables import Table, open_table


@dataclass
class TableSource(Source):
    """A table, and the parts that its columns play. `progress` is told how much has been read."""

    table: Table
    features: list[int]
    y: int | None
    key: int | None
    reserved: list[int]  # all columns with another part than that of a feature
    labels: LabelFile | None = None
    text: Collection[int] = ()  # the features that may hold words
    progress: Callable[[float], None] = field(default=lambda fraction: None)

    def __post_init__(self) -> None:
        self.live = self.table.live

    def read(self, size: int, stopping: bool) -> Batch | None:
        if stopping:
            self.table.drain()
        numbers = self.features if self.y is None else [*self.features, self.y]
        if (read := self.table.read(size, numbers, self.key, self.text)) is None:
            return None
        self.progress(self.table.fraction() or 0.0)
        keys, labels = read.keys or [NO_KEY] * len(read.values), dict[str, Any]()
        X = read.values[:, : len(self.features)]
        y = None if self.y is None else read.values[:, -1].astype(float)
        if self.labels and read.at is not None:
            y, labels = self.labels.join(keys, read.at)
        return Batch(Rows(X, y, read.at), keys, read.times or [], labels, read.provisional)

    def position(self) -> dict[str, Any]:
        return {"input": self.table.position(), "labels": self.labels and self.labels.position()}


class TableRun:
    """Opens a request's state folder and table; `stack` closes them.

    Attributes
    ----------
    settings : dict
        The request's, but a resumed run keeps the defaults that it began with.
    saved : dict
        The last state; empty if there is none.
    key : int or None
        The column of --by.
    when : callable
        Once there is a runner: writes a time as the input does.
    outbox : Outbox or None
        The messages of --notify, with the counts `sent` and `unsent`.
    """

    def __init__(self, request: Request, stack: contextlib.ExitStack, stop: threading.Event):
        require_apart(request.inputs(), request.outputs())
        numbers = {url: number for number, url in enumerate(request.notify, 1)}  # each once
        receivers = [Receiver(url, number) for url, number in numbers.items()]
        self.request, self.stack, self.stop = request, stack, stop
        self.settings, self.saved, self._checkpoints = request.settings, dict[str, Any](), None
        if request.state:
            self._checkpoints = stack.enter_context(checkpoint.opened(request.state, request))
            self.settings = {name: self._checkpoints.options[name] for name in request.settings}
            self.saved = self._checkpoints.saved
        self.trained = Trained(request, bool(self.saved), self.position_of("trained"))
        if origin := self.trained.origin:
            left_out = set(request.defaulted) & set(origin.parameters) - {"context", "known"}
            self.settings = self.settings | {name: origin.parameters[name] for name in left_out}
        self.outbox = None
        if receivers:  # what the last run left unsent does not wait for the input's first row
            self.outbox = stack.enter_context(contextlib.closing(Outbox(receivers, request.state)))
        with signals.interrupted_by(stop):
            table = open_table(
                request.file,
                request.reading,
                by=request.by,
                follow=request.follow,
                resume=self.saved.get("input"),
            )
        self.table = stack.enter_context(table)
        table.resumable = bool(request.state)
        self.key = None if request.by is None else table.index(request.by)

    def position_of(self, listener: str) -> Any:
        """Return where the last run left a listener, if anywhere."""
        return self.saved.get("outputs", {}).get(listener)

    def _prepare(self, source: TableSource, job: Job) -> None:
        """Note the run's layout, and give the saved jobs the new job's rate and names."""
        table, features = self.table, source.features
        unused = [name for j, name in enumerate(table.names) if j not in features]
        if origin := self.trained.origin:
            unused = list(dict.fromkeys([*unused, *origin.layout.unused]))
        text = [place for place, j in enumerate(features) if j in source.text]
        label = None if source.y is None else table.names[source.y]
        label = source.labels.name if source.labels else label
        names = [table.names[j] for j in features]
        self.trained.layout = Layout(names, len(names), text, unused, label)
        if isinstance(job, MonitorJob):
            seeds, jobs = self.trained.seeds, self.saved.get("jobs", [])
            seeds |= {key: job.brought_in_line(tree) for key, tree in seeds.items()}
            for place, (key, tree) in enumerate(jobs):
                jobs[place] = key, job.brought_in_line(tree)
            if self._checkpoints:
                self._checkpoints.options["false_alarm_rate"] = job.monitor.false_alarm_rate

    def save_model(self, runner: Runner) -> str:
        """Write --save-model, once the runner has ended, and say so."""
        return self.trained.write(str(self.request.save_model), self._fleet, runner.rows)

    def runner(self, source: TableSource, job: Job) -> Runner:
        """Start the executors, open the result files, and return the runner of them all."""
        request, table, keyed = self.request, self.table, self.key is not None
        most = checks.MOST_JOBS if keyed else 1
        workers = executors.opened(Jobs(job, keyed), request.jobs, request.scheduler, most)
        self._prepare(source, job)
        fleet = self._fleet = Fleet(self.stack.enter_context(workers), self.trained.seeds)
        key = None if self.key is None else table.names[self.key]
        time = " ".join(table.names[j] for j in table.time) if table.time else None
        files: dict[str, Listener] = {}
        if request.events:
            events = EventLines(request.events, key, self.position_of("events"))
            files["events"] = self.stack.enter_context(contextlib.closing(events))
        saved = self.position_of("results")
        results = ResultLines(request.out, time, key, job.COLUMNS, saved, table.write_times)
        self.when = results.when
        files["results"] = self.stack.enter_context(contextlib.closing(results))
        if self.outbox:
            piped = table.position()["pipe"]
            files["messages"] = Announcer(
                self.outbox, request.file, table.live, piped, results.when, self.stop.is_set
            )
        listeners = files | {"trained": self.trained}
        if not request.state or not isinstance(job, MonitorJob):
            return Runner(source, fleet, listeners, self._checkpoints, self.stop)
        answered = self.position_of("requests")
        requests = Requests(Path(request.state), request.by, results.when, answered)
        listeners["requests"] = requests
        requests.runner = Runner(source, fleet, listeners, self._checkpoints, self.stop)
        return requests.runner
