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

from streamsvm.cli import options, reading, summary
from streamsvm.cli.messages import mute, progress_bar, say
from streamsvm.errors import InputError
from streamsvm.run import signals
from streamsvm.run.request import Request

if TYPE_CHECKING:
    from streamsvm.run.fleet import Ending, Job
    from streamsvm.run.runner import Runner
    from streamsvm.run.table_run import TableRun, TableSource
    from streamsvm.tables import Table

Lines = Callable[["Mapping[str, Ending]", bool], Iterable[str]]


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
    with signals.stopping() as stop, contextlib.ExitStack() as stack:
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
    run: "TableRun", source: "TableSource", job: "Job", names: tuple[Any, ...], lines: Lines
) -> Iterator["Runner"]:
    """Yield the runner, with a progress bar, and say before and after what there is to say.

    `names` are the columns' names as the command's report page takes them.
    """
    request, table, pages = run.request, run.table, {}
    if request.report:
        from streamsvm.console.report_files import ReportFiles

        pages["report"] = ReportFiles(request, names, run.position_of("report"))
    runner = run.runner(source, job, pages)
    for line in reading.describe(table, source.features, source.reserved):
        say(line)
    for line in run.trained.notes:
        say(line)
    if run.saved:
        say(f"Resuming after row {runner.rows:,}.")
    hidden = table.live or (request.out == "-" and sys.stdout.isatty())
    with progress_bar("Running", hidden) as source.progress:
        start, earlier = perf_counter(), runner.rows
        yield runner
    speed, keyed = (
        summary.speed_line(runner.rows - earlier, perf_counter() - start),
        bool(request.by),
    )
    say(speed + f" Keys: {len(runner.endings):,}." * keyed)
    for line in (
        *(lines(runner.endings, keyed) if runner.endings else ()),
        *(summary.key_lines(runner) if keyed or request.scheduler else ()),
        *table.gap_notes(),
        *(line for report in pages.values() for line in report.notes),
    ):
        say(line)
    if run.stop.is_set() and not table.live:
        resume = "the same command resumes" if request.state else "--state would let it resume"
        raise click.ClickException(f"Stopped after row {runner.rows:,}; {resume}.")
    if request.save_model:
        say(run.save_model(runner))


def require_times(table: "Table", window: int | str, other: str | None = None) -> None:
    """Refuse a table without times, if the window is a duration or another option needs them."""
    needs = other or (isinstance(window, str) and "A --window that is a duration")
    if needs and not table.time:
        raise InputError(f"{needs} needs the rows' times; name their column with --time.")
