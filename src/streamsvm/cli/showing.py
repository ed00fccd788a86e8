"""The pages that a run's options ask for: --report and --serve."""

import contextlib
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamsvm.cli.messages import say
from streamsvm.errors import InputError
from streamsvm.extras import needing

if TYPE_CHECKING:
    from streamsvm.console.board import Board, Page
    from streamsvm.run.runner import Runner
    from streamsvm.run.table_run import TableRun

TOKEN_FILE = "console.token"


def _listening(context: click.Context, option: click.Parameter, port: int | None) -> Any:
    """Take the port at once, so that one in use is refused before any input is awaited."""
    if port is None:
        return None
    with needing("serve", "--serve"):
        import prometheus_client  # noqa: F401

        from streamsvm.web.server import listen

    return context.with_resource(listen(port, "port for --serve"))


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


@contextlib.contextmanager
def shown(run: "TableRun", runner: "Runner", page: "Page") -> Iterator[None]:
    """Have the runner keep its pages, if any, up to date, and serve them until the block ends."""
    request, table = run.request, run.table
    with contextlib.ExitStack() as stack:
        if request.report or request.serve:
            from streamsvm.console.board import Board
            from streamsvm.console.report_files import ReportFiles
            from streamsvm.console.wording import Input

            name = "standard input" if request.file == "-" else Path(request.file).name
            by = None if run.key is None else table.names[run.key] or "key"
            source = Input(name, by, table.write_times, table.offset)
            board = Board(page, source, runner.rows, run.position_of("pages"))
            runner.add("pages", board)
        if request.report:
            runner.add("report", ReportFiles(request, board, runner.describe))
        if request.serve:
            stack.enter_context(served(request.serve, board, runner, request.state, run.outbox))
        yield


@contextlib.contextmanager
def served(
    port: socket.socket,
    board: "Board",
    runner: "Runner",
    state: str | None = None,
    sender: Any = None,
) -> Iterator[str]:
    """Serve a board's pages, and give their address. A state folder keeps it from run to run."""
    from streamsvm.console import live
    from streamsvm.web.server import LocalServer, new_token

    token = new_token()
    if state:
        (kept := Path(state, TOKEN_FILE)).touch(0o600)
        if not kept.stat().st_size:
            kept.write_text(token)
        token = kept.read_text().strip()
    runner.add("live", pages := live.LivePages(board, runner, sender))
    server = LocalServer(port, pages.routes(), live.PUBLIC, token)
    with server.in_background():
        say(f"The console is at {server.address}")
        yield server.address
