"""Messages, the library's log and the progress bar, all on standard error."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, TextIO, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Row = TypeVar("Row")

COMPILING_SECONDS = 5.0
"""The least time between a log's lines on compiling."""

_showing: list["Progress"] = []  # a terminal has room for one display, which all bars share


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


class _CompilingHandler(logging.Handler):
    """Shows that compiling goes on: a moving bar on a terminal, and else a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._bar, self._busy = ExitStack(), False
        self._seconds = self._said = self._last = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        was_busy, self._busy = self._busy, record.args != (0,)
        self._seconds += record.created - self._last if was_busy else 0.0
        self._last = record.created
        if not self._busy:
            self._bar.close()
        elif _showing or sys.stderr.isatty():  # the proxy of an older Rich is no terminal
            if not was_busy:
                self._bar.enter_context(progress_bar("Compiling", total=None))
        elif self._seconds >= self._said + COMPILING_SECONDS:
            self._said = self._seconds
            say(f"Still compiling, after {self._seconds:.0f} s.")


@contextmanager
def showing_log() -> Iterator[None]:
    """Show what the library logs at INFO level and above, and the course of any compiling."""
    with (
        _handling("streamsvm", _SayHandler(), logging.INFO),
        _handling("streamsvm.compiling", _CompilingHandler(), logging.DEBUG),
    ):
        yield


@contextmanager
def _handling(name: str, handler: logging.Handler, level: int) -> Iterator[None]:
    logger = logging.getLogger(name)
    before = logger.level
    logger.addHandler(handler)
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before)


@contextmanager
def progress_bar(
    title: str, hidden: bool = False, total: float | None = 1
) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal, and yield the function that sets it. With no total, it pulses."""
    if hidden or not (_showing or sys.stderr.isatty()):
        yield lambda fraction: None
        return
    with ExitStack() as stack:
        if not _showing:
            _showing.append(stack.enter_context(_display()))
            stack.callback(_showing.clear)
        progress = _showing[0]
        task = progress.add_task(title, total=total)
        stack.callback(progress.remove_task, task)
        yield lambda fraction: progress.update(task, completed=fraction)


def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    columns = SpinnerColumn("line"), *Progress.get_default_columns()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


def run_with_progress(rows: Iterable[Row], total: int, title: str) -> tuple[list[Row], float]:
    """Return all of ``rows`` and the seconds they took, with a progress bar on a terminal."""
    with progress_bar(title) as show:
        start, results = perf_counter(), []
        for row in rows:
            results.append(row)
            show(len(results) / total)
        return results, perf_counter() - start
