"""Messages, the library's log and the progress bar, all on standard error."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


def run_with_progress(rows: Iterable[Row], total: int, title: str) -> tuple[list[Row], float]:
    """Return all of ``rows`` and the seconds they took, with a progress bar on a terminal."""
    console = Console(stderr=True)
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        disable=not console.is_terminal,
        transient=True,
        redirect_stdout=False,
    )
    with progress:
        start = perf_counter()
        results = list(progress.track(rows, total=total, description=title))
        return results, perf_counter() - start
