"""Messages, the library's log and the progress bar, all on standard error."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Row = TypeVar("Row")


def say(message: str) -> None:
    """Write one line; while a progress bar is showing, the line appears above it."""
    # The bar replaces sys.stderr with a proxy, which a Console would bypass.
    print(message, file=sys.stderr)


class _SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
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
def progress_bar(title: str, total: int, hidden: bool = False) -> Iterator[Callable[[int], None]]:
    """Show a bar on a terminal, and yield the function that advances it by so many rows."""
    console = Console(stderr=True)
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        disable=hidden or not console.is_terminal,
        transient=True,
        redirect_stdout=False,
    )
    with progress:
        yield partial(progress.advance, progress.add_task(title, total=total))


def run_with_progress(rows: Iterable[Row], total: int, title: str) -> tuple[list[Row], float]:
    """Return all of ``rows`` and the seconds they took, with a progress bar on a terminal."""
    with progress_bar(title, total) as advance:
        start, results = perf_counter(), []
        for row in rows:
            results.append(row)
            advance(1)
        return results, perf_counter() - start
