"""Long batch work, cut into slices so that Ctrl-C is seen and cores can share it.

The slices never depend on the number of threads, so neither does a result.
"""

import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController

from streamsvm.core.buffers import BUDGET

_SHARED_SLICE = BUDGET / 8


def run_slices(work: Callable[[slice], None], count: int, cost: float) -> None:
    """Call `work`, in order, on slices that cover `count` items of `cost` multiply-adds each."""
    for part in _slices(count, BUDGET / max(cost, 1)):
        work(part)


def share_slices(work: Callable[[slice], None], count: int, cost: float) -> None:
    """Like `run_slices`, for work that can be done in any order, on all cores."""
    share([map(work, [part]) for part in _slices(count, _SHARED_SLICE / max(cost, 1))])


def share(tasks: Sequence[Iterable[object]], cores: int | None = None) -> None:
    """Run lazy tasks to their ends on these cores or all. Ctrl-C stops each at its next item."""
    stop = threading.Event()

    def run(task: Iterable[object]) -> None:
        for _ in task:
            if stop.is_set():
                break

    if len(tasks) < 2 or (count := cores or threads()) == 1:
        for task in tasks:
            run(task)
        return
    with ThreadPoolExecutor(count) as pool:
        try:
            list(pool.map(run, tasks))
        finally:
            stop.set()


def one_thread() -> AbstractContextManager[object]:
    """Return a context in which NumPy uses one thread, so that its sums keep one order."""
    return _pools().limit(limits=1)


def threads() -> int:
    """Return how many threads NumPy may use, which OMP_NUM_THREADS and threadpoolctl limit."""
    return min((pool["num_threads"] for pool in _pools().info()), default=1)


@functools.cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _slices(count: int, size: float) -> list[slice]:
    step = max(1, int(size))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
