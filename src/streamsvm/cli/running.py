"""What ``forecast`` and ``monitor`` share: the options of a run, and what is said around it."""

import contextlib
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from streamsvm.cli import options, reading, showing, summary
from streamsvm.cli.messages import mute, progress_bar, say
from streamsvm.errors import InputError
from streamsvm.run import signals
from streamsvm.run.request import Request

if TYPE_CHECKING:
    from streamsvm.console.board import Page
    from streamsvm.run.fleet import Ending, Job
    from streamsvm.run.runner import Runner
    from streamsvm.run.table_run import TableRun, TableSource
    from streamsvm.tables import Table

Lines = Callable[["Mapping[str, Ending]", bool, Callable[[float], str]], Iterable[str]]


def run_options(command: Callable[[Request], None]) -> Callable[..., None]:
    """Add the options of a run, and pass all options to the command as one `Request`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        context, names = click.get_current_context(), [f.name for f in dataclasses.fields(Request)]
        shared = {name: given.pop(name) for name in names if name in given}
        defaulted = [n for n in given if context.get_parameter_source(n) is ParameterSource.DEFAULT]
        command(Request(str(context.command.name), given, defaulted, **shared))

    decorators: list[Callable[[Any], Any]] = [
        options.file,
        options.features,
        options.ignore,
        click.option("--by", metavar="COL", help="Keep one model for each value of this column."),
        options.out,
        showing.report,
        showing.serve,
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
        click.option(
            "--save-model",
            type=click.Path(dir_okay=False, writable=True),
            help="Write the trained models to this file at the end.",
        ),
        click.option(
            "--start-from",
            metavar="FILE|DIR",
            help="Begin with the models of a --save-model file or a --state folder, and their "
            "settings. Columns are matched by name.",
        ),
        options.jobs,
        options.scheduler,
        reading.reading_options,
    ]
    return functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), gathered)


@contextlib.contextmanager
def opened(request: Request) -> Iterator["TableRun"]:
    """Open a run, and end quietly if it is stopped early or its only reader has seen enough."""
    serving = showing.serving(request.serve, request.state)
    with signals.stopping() as stop, serving, contextlib.ExitStack() as stack:
        from streamsvm.run.table_run import TableRun

        try:
            run = TableRun(request, stack, stop)
        except KeyboardInterrupt:
            say("Stopped before the first row.")
            live = request.follow or not Path(request.file).is_file()
            raise click.exceptions.Exit(0 if live else 1) from None
        try:
            yield run
        except BrokenPipeError:
            mute(sys.stdout)
            if request.outputs() != {"out": "-"}:
                raise click.ClickException(
                    "The reader of an output closed its pipe, so the other outputs are incomplete."
                ) from None


@contextlib.contextmanager
def reported(
    run: "TableRun", source: "TableSource", job: "Job", page: "Page", lines: Lines
) -> Iterator["Runner"]:
    """Yield the runner, with a progress bar, and say before and after what there is to say.

    With --serve, the pages of a file that has been read stay until the command is stopped.
    """
    request, table = run.request, run.table
    runner = run.runner(source, job)
    for line in reading.describe(table, source.features, source.reserved):
        say(line)
    for line in run.trained.notes:
        say(line)
    if run.saved:
        say(f"Resuming after row {runner.rows:,}.")
    hidden = table.live or (request.out == "-" and sys.stdout.isatty())
    showing.show(run, runner, page)
    with progress_bar("Running", hidden) as source.progress:
        start, earlier = perf_counter(), runner.rows
        yield runner
    _close(run, runner, summary.speed_line(runner.rows - earlier, perf_counter() - start), lines)
    if request.serve and not table.live:
        run.stack.close()
        say("The console stays until Ctrl-C.")
        while not run.stop.wait(0.2):  # on Windows, a wait without end hears no signal
            pass


def _close(run: "TableRun", runner: "Runner", speed: str, lines: Lines) -> None:
    request, keyed = run.request, bool(run.request.by)
    say(speed + f" Keys: {len(runner.endings):,}." * keyed)
    for line in (
        *(lines(runner.endings, keyed, run.when) if runner.endings else ()),
        *(summary.key_lines(runner) if keyed or request.scheduler else ()),
        *run.table.gap_notes(),
    ):
        say(line)
    if request.report and runner.endings:
        say(f"Wrote {request.report}{', which links to a page for each key' * keyed}.")
    if run.stop.is_set() and not run.table.live:
        resume = "the same command resumes" if request.state else "--state would let it resume"
        raise click.ClickException(f"Stopped after row {runner.rows:,}; {resume}.")
    if request.save_model:
        say(run.save_model(runner))


def require_times(table: "Table", window: int | str, other: str | None = None) -> None:
    """Refuse a table without times, if the window is a duration or another option needs them."""
    needs = other or (isinstance(window, str) and "A --window that is a duration")
    if needs and not table.time:
        raise InputError(f"{needs} needs the rows' times; name their column with --time.")
