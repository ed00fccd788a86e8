"""Messages, the library's log and the progress bar, all on standard error."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TextIO, TypeVar

Row = TypeVar("Row")


def say(message: str) -> None:
    """Write one line; while a progress bar is showing, the line appears above it."""
    # The bar replaces sys.stderr with a proxy, which a Console would bypass.
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:  # the results matter more than a reader of messages that has gone
        mute(sys.stderr)


def mute(stream: TextIO) -> None:
    """Send a broken stream nowhere, or Python would fail when it flushes it on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _SayHandler(logging.Handler):
    """Says each kind of message once, however many keys have it to say, but every loss."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[object] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR or record.msg not in self._said:
            self._said.add(record.msg)
            say(self.format(record))


@contextmanager
def showing_log() -> Iterator[None]:
    """Show what the library logs at INFO level and above, such as that it is compiling."""
    logger = logging.getLogger("streamsvm")
    handler, level = _SayHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress_bar(title: str, hidden: bool = False) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal, and yield the function that sets it to a fraction."""
    if hidden or not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=1)
        yield lambda fraction: progress.update(task, completed=fraction)


def run_with_progress(rows: Iterable[Row], total: int, title: str) -> tuple[list[Row], float]:
    """Return all of ``rows`` and the seconds they took, with a progress bar on a terminal."""
    with progress_bar(title) as show:
        start, results = perf_counter(), []
        for row in rows:
            results.append(row)
            show(len(results) / total)
        return results, perf_counter() - start
