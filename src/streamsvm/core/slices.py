"""Long batch work, cut into slices so that Ctrl-C is seen and cores can share it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from streamsvm.core.buffers import BUDGET

_SHARES = 8  # slices per budget when threads share the work, so that they finish together


def run_slices(work: Callable[[slice], None], count: int, cost: float, jobs: int = 1) -> None:
    """Call `work` on slices that cover `count` items of `cost` multiply-adds each."""
    size = max(1, int(BUDGET / max(cost, 1) / (_SHARES if jobs > 1 else 1)))
    parts = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    if jobs == 1 or len(parts) < 2:
        for part in parts:
            work(part)
        return
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(work, parts))  # an exception, or Ctrl-C, cancels the slices that wait
