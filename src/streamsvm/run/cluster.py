"""A Dask cluster as executors, and the watch on whether it still lives."""

import contextlib
import copy
import operator
import pickle
import pkgutil
import warnings
from concurrent.futures import CancelledError
from time import monotonic
from typing import Any

import streamsvm
from streamsvm.errors import InputError
from streamsvm.extras import needing
from streamsvm.run.executors import RemoteExecutor, WorkerLostError, perform

with needing("dask", "A Dask scheduler"):
    import distributed
    from distributed.comm.core import CommClosedError

PATIENCE = 20
"""Seconds to wait for a scheduler, for its first worker, and later for any sign of a worker."""

POLL = 1.0


class Cluster:
    """A client of a scheduler that, like each of its workers, has this version of streamsvm."""

    def __init__(self, address: str) -> None:
        try:
            self.client: Any = distributed.Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
            ) from error
        self._address, self._beats = address, set[float]()
        self._asked = self._heard = monotonic()
        self.lost: str | None = None
        try:
            self.workers = self._count_workers()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Leave the cluster, which may no longer answer."""
        with contextlib.suppress(OSError):
            self.client.close(timeout=POLL)

    def failure(self) -> str | None:
        """Say why the cluster can do no more work, if so."""
        if not self.lost and self.client.status != "running":
            self.lost = f"The Dask scheduler at {self._address} is lost."
        if not self.lost and monotonic() > self._asked + POLL:
            self._listen()
        return self.lost

    def _listen(self) -> None:
        """Note the workers' heartbeats. A process that hangs, or is cut off, closes nothing."""
        try:
            facts = self.client.sync(
                self.client.scheduler.identity, n_workers=-1, callback_timeout=5 * POLL
            )
            beats, gone = (
                {each["last_seen"] for each in facts["workers"].values()},
                "last worker of the Dask scheduler",
            )
        except (OSError, AttributeError):  # a client that has just given up has no `scheduler`
            beats, gone = set(), "Dask scheduler"
        self._asked = monotonic()
        if beats - self._beats:
            self._beats, self._heard = beats, self._asked
        elif self._asked > self._heard + PATIENCE:
            self.lost = f"The {gone} at {self._address} is lost."

    def _count_workers(self) -> int:
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {self._address} has no worker. Start one with `dask worker`."
            ) from error
        version = pkgutil.resolve_name, "streamsvm:__version__"
        found = self.client.run(*version, on_error="return")
        try:
            found[self._address] = self.client.run_on_scheduler(*version)
        except ImportError as error:
            found[self._address] = error
        for address, theirs in found.items():
            _require_version(f"The Dask process at {address}", theirs, streamsvm.__version__)
        return len(found) - 1


class DaskExecutor(RemoteExecutor):
    """Works as a chain of pure tasks, so that Dask itself can redo those of a lost worker.

    Each task changes a shallow copy of the resident. Once the cluster is lost, calls are made in
    this process, so that the run can still be saved.
    """

    def __init__(self, cluster: Cluster, resident: Any) -> None:
        self._cluster = cluster
        super().__init__(resident)

    def failure(self) -> str | None:
        return self._cluster.failure()

    def _begin(self, resident: bytes) -> None:
        self._here = bool(self._cluster.lost)
        self._last = pickle.loads(resident) if self._here else self._task(_first, resident)

    def _send(self, message: bytes) -> Any:
        if self._here:
            return perform(self._last, message)
        self._last = self._task(_next, self._last, message, streamsvm.__version__)
        return self._task(operator.itemgetter(1), self._last)

    def _receive(self, future: Any) -> bytes:
        if self._here:
            return bytes(future)
        while future and not self._cluster.failure():
            try:
                return bytes(future.result(timeout=POLL))
            except TimeoutError:
                pass
            except (CancelledError, CommClosedError, distributed.KilledWorker):
                break
            except Exception as error:  # `perform` returns our own errors, so this is the worker's
                self._cluster.lost = f"A Dask worker cannot run streamsvm: {error}"
        self._cluster.failure()
        raise WorkerLostError

    def _take_snapshot(self) -> None:
        super()._take_snapshot()
        self._restart()  # a new chain, so that the scheduler can forget the old one

    def _task(self, *call: Any) -> Any:
        if self._cluster.client.status != "running":
            return None
        with warnings.catch_warnings():
            # Data that is scattered, as Dask advises for large graphs, is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._cluster.client.submit(*call, pure=False)


def _first(resident: bytes) -> tuple[Any, bytes]:
    return pickle.loads(resident), b""


def _next(last: tuple[Any, bytes], message: bytes, version: str) -> tuple[Any, bytes]:
    _require_version("It", streamsvm.__version__, version)  # it may have joined late
    resident = copy.copy(last[0])
    return resident, perform(resident, message)


def _require_version(who: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"streamsvm {found}" if isinstance(found, str) else "no streamsvm"
        raise OSError(f"{who} has {has}. Install streamsvm {wanted} there.")
