"""Where work is done: in this process, in worker processes, or on a Dask cluster.

An executor holds one object, its *resident*, and calls functions on it in the order given. One
that is not in this process keeps a snapshot of the resident and the calls since, so that it can
make them again when its worker is lost.
"""

import contextlib
import functools
import logging
import multiprocessing
import pickle
import tempfile
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle
from multiprocessing.connection import Connection
from time import monotonic
from typing import Any

from streamsvm import checks
from streamsvm.core.slices import one_thread
from streamsvm.run import signals

ATTEMPTS = 5
SNAPSHOT_SECONDS, SNAPSHOT_SHARE = 5.0, 0.1
"""Snapshots are this far apart, or further if they would take over this share of the time."""

Answer = Callable[[], Any]
"""Waits for the result of a call. It may be called once."""


class WorkerLostError(OSError):
    """A worker ended before it had answered."""


class Executor:
    """Works in this process.

    Attributes
    ----------
    depth : int
        How many calls to have under way, so that the worker never waits.
    """

    depth = 1

    def __init__(self, resident: Any) -> None:
        self._resident = resident

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Answer:
        """Start `work(resident, *arguments)`."""
        with one_thread():
            result = work(self._resident, *arguments)
        return lambda: result

    def failure(self) -> str | None:
        """Say why the run should save and end, if it should. Calls are still answered."""
        return None

    def close(self) -> None:
        """Free the worker."""


@dataclass
class _Call:
    message: bytes
    future: Any = None
    reply: bytes | None = None


class RemoteExecutor(Executor, ABC):
    """Works elsewhere. Residents, calls and replies travel as pickles."""

    depth = 3

    def __init__(self, resident: Any) -> None:
        self._snapshot = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._keep(pickle.dumps(resident), 0.0)
        self._restart()

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Answer:
        if self._calls and monotonic() >= self._due:
            self._take_snapshot()
        return functools.partial(self._answer, self._call(work, *arguments))

    def close(self) -> None:
        self._snapshot.close()

    @abstractmethod
    def _begin(self, resident: bytes) -> None:
        """Give a new worker its resident."""

    @abstractmethod
    def _send(self, message: bytes) -> Any:
        """Queue `perform` of a message, and return a future."""

    @abstractmethod
    def _receive(self, future: Any) -> bytes:
        """Wait for a reply, or raise `WorkerLostError`."""

    def _call(self, work: Callable[..., Any], *arguments: Any) -> _Call:
        call = _Call(pickle.dumps((work, arguments)))
        call.future = self._send(call.message)
        self._calls.append(call)
        return call

    def _answer(self, call: _Call) -> Any:
        self._wait(call)
        result, error = pickle.loads(call.reply or b"")
        call.reply = b""
        if error is not None:
            raise error
        return result

    def _wait(self, call: _Call) -> None:
        for attempt in range(ATTEMPTS):
            if call.reply is not None:
                return
            if attempt:
                self._restart()
            with contextlib.suppress(WorkerLostError):
                call.reply, call.future = self._receive(call.future), None
        if call.reply is None:
            raise WorkerLostError(
                f"A worker was lost {ATTEMPTS} times on the same rows. If it lacks memory, use "
                "fewer --jobs, a smaller --window, or a --by column with fewer keys."
            )

    def _restart(self) -> None:
        self._snapshot.seek(0)
        self._begin(self._snapshot.read())
        for call in self._calls:
            future = self._send(call.message)
            call.future = future if call.reply is None else None

    def _take_snapshot(self) -> None:
        for call in self._calls:
            self._wait(call)
        start = monotonic()
        resident = self._answer(self._call(pickle.dumps))
        self._keep(resident, monotonic() - start)

    def _keep(self, resident: bytes, seconds: float) -> None:
        self._snapshot.seek(0)
        self._snapshot.truncate(self._snapshot.write(resident))
        self._calls: list[_Call] = []
        self._due = monotonic() + max(SNAPSHOT_SECONDS, seconds / SNAPSHOT_SHARE)


class ProcessExecutor(RemoteExecutor):
    """Works in a process of its own.

    The process pools of the standard library and of loky hold the writing end of the results'
    pipe open themselves, and so wait for ever on a worker that dies while it writes. Here only the
    worker holds that end.
    """

    def __init__(self, resident: Any) -> None:
        self._worker = contextlib.ExitStack()
        super().__init__(resident)

    def close(self) -> None:
        super().close()
        self._worker.close()

    def _begin(self, resident: bytes) -> None:
        self._worker.close()
        spawning = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawning.Pipe()
        process = spawning.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            process.start()
        self._worker.callback(self._pipe.close)
        self._sender = self._worker.enter_context(ThreadPoolExecutor(1))
        self._receiver = self._worker.enter_context(ThreadPoolExecutor(1))
        self._worker.callback(process.join)
        self._worker.callback(process.kill)
        self._sender.submit(self._pipe.send_bytes, resident)

    def _send(self, message: bytes) -> Any:
        self._sender.submit(self._pipe.send_bytes, message)
        return self._receiver.submit(self._pipe.recv_bytes)

    def _receive(self, future: Any) -> bytes:
        try:
            return bytes(future.result())
        except (EOFError, OSError) as error:
            raise WorkerLostError from error


def perform(resident: Any, message: bytes) -> bytes:
    """Make a call in a worker, and return its result or its error."""
    try:
        work, arguments = pickle.loads(message)
        with one_thread():
            return pickle.dumps((work(resident, *arguments), None))
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((None, error))


def _serve(pipe: Connection) -> None:
    signals.leave_to_parent()
    logging.getLogger("streamsvm").disabled = True
    with contextlib.suppress(EOFError, OSError):  # the parent has ended
        resident = pickle.loads(pipe.recv_bytes())
        while True:
            pipe.send_bytes(perform(resident, pipe.recv_bytes()))


@contextlib.contextmanager
def opened(
    resident: Any, jobs: int = 1, scheduler: str | None = None, most: int = checks.MOST_JOBS
) -> Iterator[list[Executor]]:
    """Yield an executor for each of `jobs` cores or each worker of a cluster, up to `most`."""
    count = min(checks.whole("jobs", jobs, 1, checks.MOST_JOBS), most)
    with contextlib.ExitStack() as stack:
        new: Callable[[Any], Executor] = ProcessExecutor if count > 1 else Executor
        if scheduler:
            from streamsvm.run.cluster import Cluster, DaskExecutor

            cluster = stack.enter_context(contextlib.closing(Cluster(scheduler)))
            new, count = functools.partial(DaskExecutor, cluster), min(cluster.workers, most)
        yield [stack.enter_context(contextlib.closing(new(resident))) for _ in range(count)]


def spread(
    work: Callable[[Any], Any], tasks: Iterable[Any], jobs: int, scheduler: str | None
) -> Iterator[Any]:
    """Yield `work(task)` for each task, in order, with the tasks dealt out to executors."""
    with opened(work, jobs, scheduler) as executors:
        calls = (each.submit(_apply, task) for each, task in zip(cycle(executors), tasks))
        for answer in calls if executors[0].depth == 1 else list(calls):
            yield answer()
            if failure := executors[0].failure():
                raise OSError(failure)


def _apply(work: Callable[[Any], Any], task: Any) -> Any:
    return work(task)
