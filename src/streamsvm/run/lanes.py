"""Where a fleet lives: in this process, in a worker process, or on a Dask cluster.

A lane takes work in order and answers later. One that is not in this process keeps a snapshot of
its fleet and the work since, so that it can do that work again if its worker is lost.
"""

import operator
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any

from streamsvm.core.slices import one_thread
from streamsvm.run import workers
from streamsvm.run.fleet import Fleet, Work

ATTEMPTS = 3
LOG_ROWS, LOG_ROWS_PER_KEY, LOG_CALLS = 400_000, 2000, 2000
"""A new snapshot is taken when the work since the last has this many rows, or calls."""

Answer = Callable[[], Any]


class Lane:
    """A fleet in this process."""

    is_here = True

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet

    def submit(self, work: Work, *arguments: Any, rows: int = 0) -> Answer:
        """Start `work(fleet, *arguments)`, and return the function that waits for its result."""
        with one_thread():
            result = work(self._fleet, *arguments)
        return lambda: result

    def wants_snapshot(self, keys: int) -> bool:
        """Say whether `snapshot` is due."""
        return False

    def snapshot(self) -> None:
        """Drop the work that is kept for doing again. Call with no answer outstanding."""

    def close(self) -> None:
        """Free the worker."""


class _RemoteLane(Lane, ABC):
    is_here = False
    _lost: tuple[type[BaseException], ...]

    def __init__(self, fleet: Fleet) -> None:
        super().__init__(fleet)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._log: list[tuple[Work, tuple[Any, ...]]] = []
        self._futures: dict[int, Any] = {}  # by place in the log, until answered
        self._rows = 0
        self._begin()

    def submit(self, work: Work, *arguments: Any, rows: int = 0) -> Answer:
        place = len(self._log)
        self._log.append((work, arguments))
        self._rows += rows
        try:
            self._futures[place] = self._send(work, arguments)
        except self._lost:
            self._futures[place] = None
            self._recover()
        return lambda: self._answer(place)

    def wants_snapshot(self, keys: int) -> bool:
        return self._rows > max(LOG_ROWS, LOG_ROWS_PER_KEY * keys) or len(self._log) > LOG_CALLS

    def snapshot(self) -> None:
        jobs = self.submit(Fleet.pickled)()
        self._spool.seek(0)
        self._spool.truncate(self._spool.write(jobs))
        self._log, self._rows = [], 0

    def close(self) -> None:
        self._spool.close()

    @abstractmethod
    def _begin(self) -> None:
        """Place an empty fleet with a worker."""

    @abstractmethod
    def _send(self, work: Work, arguments: tuple[Any, ...]) -> Any:
        """Queue work for that fleet, and return a future of its result."""

    def _answer(self, place: int) -> Any:
        for _ in range(ATTEMPTS):
            try:
                result = self._futures[place].result()
            except self._lost:
                self._recover()
            else:
                del self._futures[place]
                return result
        raise OSError(f"A worker was lost {ATTEMPTS} times on the same rows; it may lack memory.")

    def _recover(self) -> None:
        self._begin()
        self._spool.seek(0)
        if jobs := self._spool.read():
            self._send(Fleet.unpickle, (jobs,))
        for place, (work, arguments) in enumerate(self._log):
            future = self._send(work, arguments)
            if place in self._futures:
                self._futures[place] = future


class ProcessLane(_RemoteLane):
    """A fleet in a worker process of its own."""

    _lost = (BrokenExecutor,)

    def close(self) -> None:
        super().close()
        self._pool.shutdown(cancel_futures=True)

    def _begin(self) -> None:
        self._pool = workers.processes(1)
        self._pool.submit(_house, self._fleet)

    def _send(self, work: Work, arguments: tuple[Any, ...]) -> Any:
        return self._pool.submit(_work_on_resident, work, arguments)


class DaskLane(_RemoteLane):
    """A fleet as a chain of Dask futures of a pure step, which Dask can compute again."""

    def __init__(self, fleet: Fleet, client: Any) -> None:
        from distributed import KilledWorker

        self._client, self._lost = client, (CancelledError, KilledWorker)
        super().__init__(fleet)

    def snapshot(self) -> None:
        super().snapshot()
        self._recover()  # a new chain, so that the scheduler can forget the old one

    def _begin(self) -> None:
        self._state: Any = _Sealed(self._fleet)

    def _send(self, work: Work, arguments: tuple[Any, ...]) -> Any:
        with warnings.catch_warnings():
            # Data that is scattered, as Dask advises for large graphs, is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            self._state = self._client.submit(
                _pure_step, self._state, _Sealed(work, arguments), pure=False
            )
        return self._client.submit(operator.attrgetter("result"), self._state, pure=False)


class _Sealed:
    """Hides values from Dask, which would search them for futures and keys."""

    def __init__(self, content: Any, result: Any = None) -> None:
        self.content, self.result = content, result


def _pure_step(state: _Sealed, call: _Sealed) -> _Sealed:
    fleet, work, arguments = state.content.fork(), call.content, call.result
    with one_thread():
        return _Sealed(fleet, work(fleet, *map(_unshared, arguments)))


def _unshared(argument: Any) -> Any:
    return dict(argument) if isinstance(argument, dict) else argument  # `restore` empties its own


_residents: list[Fleet] = []


def _house(fleet: Fleet) -> None:
    _residents.append(fleet)


def _work_on_resident(work: Work, arguments: tuple[Any, ...]) -> Any:
    return work(_residents[0], *arguments)
