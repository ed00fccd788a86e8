"""What ``forecast`` and ``monitor`` share: the options of a run, and the run itself."""

import contextlib
import dataclasses
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from streamsvm.cli import options, reading, summary
from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import progress_bar, say

if TYPE_CHECKING:
    from streamsvm.rows import Rows
    from streamsvm.run.fleet import Ending, Outcome
    from streamsvm.run.runner import Source
    from streamsvm.tables import Batch, ReadOptions, Table

NAMED_ERRORS = 5


@dataclasses.dataclass
class Request:
    """The options of a run."""

    file: str
    reading: "ReadOptions"
    features: list[str]
    ignore: list[str]
    by: str | None
    follow: bool
    out: str
    report: str | None
    state: str | None
    save_every: float
    jobs: int
    scheduler: str | None

    def subject(self, key: str) -> str:
        """Return what a report calls the input, or one key of it."""
        name = "standard input" if self.file == "-" else Path(self.file).name
        return name if self.by is None else f"{name}, {self.by} {key}"


class Plan(NamedTuple):
    """What a command makes of a table."""

    source: "Source"
    job: Any
    reserved: list[int]  # columns with another part than that of a feature
    report: str  # the module of `streamsvm.lab` that records and draws the results
    names: tuple[Any, ...]  # that module's `Names`, after the input's
    lines: "Callable[[Mapping[str, Ending], bool], Iterable[str]]"  # the summary
    steps: int = 0


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a run, and pass them to the command as one `request`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        fields = {field.name: given.pop(field.name) for field in dataclasses.fields(Request)}
        command(Request(**fields), **given)

    decorators: list[Callable[[Any], Any]] = [
        options.file,
        options.features,
        options.ignore,
        click.option("--by", metavar="COL", help="Keep one model for each value of this column."),
        options.out,
        options.report,
        click.option(
            "--follow", is_flag=True, help="Wait for rows as the file grows, until stopped."
        ),
        click.option(
            "--state",
            type=click.Path(file_okay=False),
            metavar="DIR",
            help="Save the run here; the same command then resumes, or takes only the new rows.",
        ),
        click.option(
            "--save-every",
            type=options.NOT_NEGATIVE,
            metavar="SECONDS",
            default=5,
            help="How often to save --state.",
        ),
        options.jobs,
        options.scheduler,
        reading.reading_options,
    ]
    return functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), gathered)


def execute(
    request: Request,
    settings: dict[str, Any],
    plan_for: "Callable[[Table, int | None, dict[str, Any]], Plan]",
    labels: str | None = None,
    events: str | None = None,
) -> None:
    """Run a command. `plan_for` gets the table, its key column, and the last state, if any."""
    _require_apart(
        [request.file, labels, request.state and f"{request.state}/state.npz"],
        {"out": request.out, "report": request.report, "events": events},
    )
    from streamsvm.run import checkpoint, crew
    from streamsvm.run.runner import Run, stopping_on_signals
    from streamsvm.tables import open_table

    with _quiet_on_closed_pipe(), contextlib.ExitStack() as stack:
        checkpoints = None
        if request.state:
            shaping = (
                _shaping(request) | settings | {"labels": bool(labels), "events": bool(events)}
            )
            checkpoints = stack.enter_context(
                checkpoint.opened(request.state, shaping, request.save_every)
            )
        saved = checkpoints.saved if checkpoints else {}
        table = stack.enter_context(
            open_table(
                request.file, request.reading, follow=request.follow, resume=saved.get("input")
            )
        )
        plan = plan_for(table, None if request.by is None else table.index(request.by), saved)
        listeners = _listeners(stack, request, plan, events, saved.get("outputs", {}))
        for line in reading.describe(table, plan.source.features, plan.reserved):
            say(line)
        if saved:
            say(f"Resuming after row {saved['rows']:,}.")
        workers = stack.enter_context(
            crew.hired(plan.job, request.by is not None, request.jobs, request.scheduler)
        )
        hidden = table.live or (request.out == "-" and sys.stdout.isatty())
        with progress_bar("Running", hidden) as show, stopping_on_signals() as stop:
            watcher = _Watcher(lambda: show(table.fraction() or 0.0))
            run = Run(plan.source, workers, listeners | {"messages": watcher}, checkpoints)
            start, earlier = perf_counter(), run.rows
            endings = run.go(stop, plan.steps)
        _sum_up(request, plan, endings, run.rows - earlier, perf_counter() - start)
        for line in (
            *table.gap_notes(),
            *watcher.lines(),
            *_pages(listeners.get("report"), len(endings)),
        ):
            say(line)
        if stop.is_set() and not table.live:
            resume = "the same command resumes" if checkpoints else "--state would let it resume"
            raise click.ClickException(f"Stopped after row {run.rows:,}; {resume}.")


def require_times(table: "Table", window: int | str, other: str | None = None) -> None:
    """Refuse a table without times, if the window is a duration or another option needs them."""
    if not table.time and (
        needs := other or (isinstance(window, str) and "A --window that is a duration")
    ):
        raise BadInput(f"{needs} needs the rows' times; name their column with --time.")


def _shaping(request: Request) -> dict[str, Any]:
    """Return the options that a resumed run must repeat."""
    command = click.get_current_context().command.name
    chosen = {name: getattr(request, name) for name in ("features", "ignore", "by")}
    outputs = {"out": request.out != "-", "report": bool(request.report)}
    return {"command": command, **dataclasses.asdict(request.reading), **chosen, **outputs}


def _require_apart(inputs: list[str | None], outputs: dict[str, str | None]) -> None:
    taken = [(path, "an input file") for path in inputs if path and path != "-"]
    for option, path in outputs.items():
        for other, role in taken if path else ():
            if _same(str(path), other):
                raise BadInput(f"--{option} {path} is {role}; choose another name.")
        if path and path != "-" and "-" in inputs and _is_standard_input(path):
            raise BadInput(f"--{option} {path} is an input file; choose another name.")
        taken += [(path, f"also given for --{option}")] if path else []


def _same(first: str, second: str) -> bool:
    a, b = Path(first), Path(second)
    return (
        a.is_file() and a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()
    )


def _is_standard_input(path: str) -> bool:
    with contextlib.suppress(OSError):
        return Path(path).is_file() and os.path.samestat(Path(path).stat(), os.fstat(0))
    return False


def _listeners(
    stack: contextlib.ExitStack,
    request: Request,
    plan: Plan,
    events: str | None,
    saved: dict[str, Any],
) -> dict[str, Any]:
    from streamsvm.run.outputs import EventLines, ResultLines

    table, listeners = plan.source.table, dict[str, Any]()
    key = None if plan.source.key is None else table.names[plan.source.key]
    if request.report:
        from importlib import import_module

        from streamsvm.console.report_files import Reports

        kind = import_module(f"streamsvm.console.{plan.report}")
        listeners["report"] = Reports(
            request.report,
            key is not None,
            kind,
            lambda asset: kind.Names(request.subject(asset), *plan.names),
            saved.get("report"),
        )
    if events:
        listeners["events"] = EventLines(events, key, saved.get("events"))
        stack.callback(listeners["events"].close)
    time = " ".join(table.names[j] for j in table.time) if table.time else None
    results = ResultLines(request.out, time, key, plan.job.COLUMNS, saved.get("results"))
    stack.callback(results.close)
    return {"results": results} | listeners


class _Watcher:
    """Moves the progress bar, and reports keys whose rows were refused."""

    def __init__(self, advance: Callable[[], None]) -> None:
        self._advance, self._failed = advance, set[str]()

    def take(self, batch: "Batch", rows: "Rows", outcome: "Outcome") -> None:
        self._advance()
        for key, message in outcome.errors.items():
            if key not in self._failed and len(self._failed) < NAMED_ERRORS:
                say(f"Key {key!r}: {message}")
            self._failed.add(key)

    def finish(self, endings: "Mapping[str, Ending]") -> None:
        pass

    def export(self) -> None:
        pass

    def lines(self) -> list[str]:
        return [f"Keys with rows of status error: {len(self._failed):,}."] * bool(self._failed)


def _sum_up(
    request: Request, plan: Plan, endings: "dict[str, Ending]", rows: int, seconds: float
) -> None:
    say(summary.speed_line(rows, seconds) + f" Keys: {len(endings):,}." * (request.by is not None))
    if endings:
        for line in plan.lines(endings, request.by is not None):
            say(line)
        stepped = sum(bool(each.summary.get("clock steps back")) for each in endings.values())
        if stepped and (request.by is not None or request.scheduler):
            say(f"Keys whose times go backwards at least once: {stepped:,}. No row was lost.")


def _pages(reports: Any, keys: int) -> list[str]:
    if not reports or not reports.written:
        return []
    first, count = reports.written[0], len(reports.written)
    if count == 1:
        return [f"Wrote {first}."]
    which = "the first" if count < keys else "all"
    return [f"Wrote {first} and {count - 1} more pages, for {which} {count} keys."]


@contextlib.contextmanager
def _quiet_on_closed_pipe() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        # Python would complain again when it flushes standard output on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
