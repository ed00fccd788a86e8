"""Keeping a model whole beside other threads, and under Ctrl-C."""

import contextlib
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType, FunctionType
from typing import Any, Self


class Locked:
    """The public methods and properties of each subclass run for one thread at a time.

    Reading needs the lock too: it uses the model's scratch buffers, and finishes work put off.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        """Make the lock here, so that clones and loaded copies get their own."""
        model = super().__new__(cls)
        vars(model)["_lock"] = threading.RLock()
        return model

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        public = {name: part for name, part in vars(cls).items() if not name.startswith("_")}
        for name, part in public.items():
            if isinstance(part, FunctionType):
                setattr(cls, name, locked(part))
            elif isinstance(part, property) and part.fget:
                setattr(cls, name, part.getter(locked(part.fget)))


def locked(method: Callable[..., Any]) -> Callable[..., Any]:
    """Make a method of a `Locked` class hold the lock."""

    @functools.wraps(method)
    def holding(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return holding


@contextlib.contextmanager
def ctrl_c_deferred() -> Iterator[Callable[[], None]]:
    """Hold Ctrl-C back until the block calls what it is given, or ends. A second does not wait."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return
    held: list[FrameType | None] = []

    def deliver() -> None:
        while held:
            handler(signal.SIGINT, held.pop())

    def hold(_: int, frame: FrameType | None) -> None:
        held.append(frame)
        if len(held) > 1:
            deliver()

    try:
        signal.signal(signal.SIGINT, hold)
        yield deliver
    finally:
        signal.signal(signal.SIGINT, handler)
        deliver()
