"""Other cores and other machines: worker processes, and a client of a Dask cluster."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from streamsvm.errors import InputError
from streamsvm.extras import needing

MOST_JOBS = 256
PATIENCE = 20
"""Seconds to wait for a scheduler, and then for its first worker."""


def processes(count: int) -> ProcessPoolExecutor:
    """Return workers that leave signals to this process, and that end when it does."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _become_worker)


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Any]:
    """Yield a client of the Dask scheduler at an address, once it has a worker."""
    with needing("dask", "A Dask scheduler"):
        from distributed import Client
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {address} has no worker. Start one with `dask worker`."
            ) from error
        yield client


@contextlib.contextmanager
def mapping(jobs: int = 1, scheduler: str | None = None) -> Iterator[Callable[..., Iterable[Any]]]:
    """Yield a `map` that runs here, on `jobs` cores, or on a cluster, with results in order."""
    if scheduler:
        with cluster(scheduler) as client:
            yield client.get_executor(pure=False).map
    elif jobs > 1:
        pool = processes(jobs)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        yield map


def _become_worker() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    logging.getLogger("streamsvm").disabled = True
    import numpy  # noqa: F401 - the limit reaches only libraries that are loaded

    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
