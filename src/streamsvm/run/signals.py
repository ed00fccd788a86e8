"""SIGTERM and Ctrl-C stop a run in good order. SIGHUP, which logrotate sends, does nothing."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

STOPPING = (signal.SIGINT, signal.SIGTERM)
HANDLED = (*STOPPING, *([signal.SIGHUP] if os.name == "posix" else []))

GRACE = 1.0
"""Seconds in which an input that was just being opened may still bring its first rows."""


@contextlib.contextmanager
def stopping() -> Iterator[threading.Event]:
    """Yield an event that the first signal sets. A second one interrupts at once."""
    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        if number in STOPPING:
            if stop.is_set():
                raise KeyboardInterrupt
            stop.set()

    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in HANDLED if main}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def interrupted_by(stop: threading.Event) -> Iterator[None]:
    """Raise `KeyboardInterrupt` in a block that is still waiting a while after `stop` is set."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(GRACE / 10):
            if stop.is_set() and not done.wait(GRACE):
                os.kill(os.getpid(), signal.SIGINT)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def leave_to_parent() -> None:
    """Ignore signals in a worker, which gets those that are sent to the whole process group."""
    for number in HANDLED:
        signal.signal(number, signal.SIG_IGN)
