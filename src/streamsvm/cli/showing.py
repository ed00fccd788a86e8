"""The pages that a run's options ask for: --report and --serve."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsvm.cli.messages import say
from streamsvm.errors import InputError
from streamsvm.extras import needing

if TYPE_CHECKING:
    from streamsvm.console.board import Page
    from streamsvm.console.live import LivePages
    from streamsvm.run.runner import Runner
    from streamsvm.run.table_run import TableRun


def _listening(context: click.Context, option: click.Parameter, port: int | None) -> Any:
    """Take the port at once, so that one in use is refused before any input is awaited."""
    if port is None:
        return None
    with needing("serve", "--serve"):
        from streamsvm.console.live import LivePages
        from streamsvm.web.server import listen

    return LivePages(context.with_resource(listen(port, "port for --serve")))


def _with_folder(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path and not Path(path).resolve().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no such folder.")
    return path


serve = click.option(
    "--serve",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    callback=_listening,
    help="Show the run live in a browser, and serve /metrics, on this port of 127.0.0.1.",
)

report = click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True),
    metavar="PAGE.html",
    callback=_with_folder,
    help="Also draw the run on a page that works offline; with --by, an overview and a page for "
    "each key.",
)


def show(run: "TableRun", runner: "Runner", page: "Page") -> None:
    """Have the runner keep its pages, if it has any, up to date."""
    request, table = run.request, run.table
    if not (request.report or request.serve):
        return
    from streamsvm.console.board import Board
    from streamsvm.console.report_files import ReportFiles
    from streamsvm.console.wording import Input

    name = "standard input" if request.file == "-" else Path(request.file).name
    by = None if run.key is None else table.names[run.key] or "key"
    source = Input(name, by, table.write_times, table.offset)
    runner.add("pages", board := Board(page, source, runner.rows, run.position_of("pages")))
    if request.report:
        runner.add("report", ReportFiles(request, board, runner.describe))
    if request.serve:
        request.serve.attach(board, runner, run.outbox)


@contextlib.contextmanager
def serving(live: "LivePages | None", state: str | None = None) -> Iterator[None]:
    """Serve the pages of --serve, if it was given, and say where."""
    with live.serving(state) if live else contextlib.nullcontext() as address:
        if address:
            say(f"The console is at {address}")
        yield
