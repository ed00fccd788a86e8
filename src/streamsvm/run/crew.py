"""Fleets in their lanes: rows go out by key, and results come back in the order of the rows."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from streamsvm import checks
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.rows import Rows
from streamsvm.run import workers
from streamsvm.run.fleet import Ending, Fleet, Job, Outcome, Parcel, joined
from streamsvm.run.lanes import DaskLane, Lane, ProcessLane

NO_KEY = ""
MOST_KEYS = 50_000
BATCH, BATCH_PER_KEY = 4096, 32
"""Rows in a batch: enough that each key's model does some work once it is in the cache."""


class Crew:
    """Deals keys out to lanes in turn. No result depends on the lanes.

    Attributes
    ----------
    keys : dict
        Each key's number, in order of first appearance.
    """

    def __init__(self, lanes: Sequence[Lane]) -> None:
        self._lanes = lanes
        self.keys: dict[str, int] = {}

    @property
    def depth(self) -> int:
        """How many batches to have under way, so that no worker waits."""
        return 1 if self._lanes[0].is_here else 3

    def batch_size(self) -> int:
        """Return the rows to send at once."""
        return max(BATCH, BATCH_PER_KEY * len(self.keys))

    def submit(
        self, rows: Rows, keys: Sequence[str] | None, labels: dict[str, Floats]
    ) -> Callable[[], Outcome]:
        """Start on some rows, and return the function that waits for their outcome."""
        if keys is None:
            self.keys.setdefault(NO_KEY, 0)
            parcel = Parcel([NO_KEY], [len(rows.X)], rows, labels)
            return self._lanes[0].submit(Fleet.step, parcel, rows=len(rows.X))
        numbers = self._numbers(keys)
        order = np.lexsort((numbers, numbers % len(self._lanes)))
        answers, lanes = [], numbers[order] % len(self._lanes)
        for k in np.unique(lanes).tolist():
            places = order[lanes == k]
            _, first, counts = np.unique(numbers[places], return_index=True, return_counts=True)
            names = [keys[place] for place in places[first].tolist()]
            own = {key: labels[key] for key in names if key in labels}
            parcel = Parcel(names, counts.tolist(), rows.part(places), own)
            answers.append(self._lanes[k].submit(Fleet.step, parcel, rows=len(places)))

        def outcome() -> Outcome:
            parts: list[Outcome] = [answer() for answer in answers]
            results, back = joined([part.results for part in parts]), np.argsort(order)
            events, errors = (self._merged([part[field] for part in parts]) for field in (1, 2))
            return Outcome(results._make(column[back] for column in results), events, errors)

        return outcome

    def wants_snapshot(self) -> bool:
        """Say whether `snapshot` is due."""
        return any(lane.wants_snapshot(len(self.keys) // len(self._lanes)) for lane in self._lanes)

    def snapshot(self) -> None:
        """Let the lanes drop the work that they keep. Call with no outcome outstanding."""
        for lane in self._lanes:
            lane.snapshot()

    def export(self) -> list[tuple[str, Any]]:
        """Return each key with its job's state, or with the function that gives that."""
        answers = [lane.submit(Fleet.exports, lane.is_here) for lane in self._lanes]
        return list(self._merged([answer() for answer in answers]).items())

    def restore(self, saved: list[Any]) -> None:
        """Take on the jobs that `export` returned, emptying `saved`."""
        self._numbers([key for key, _ in saved])
        shares = [dict(saved[k :: len(self._lanes)]) for k in range(len(self._lanes))]
        saved.clear()
        for answer in [
            lane.submit(Fleet.restore, share)
            for lane, share in zip(self._lanes, shares, strict=True)
        ]:
            answer()
        self.snapshot()

    def finish(self, steps: int = 0) -> dict[str, Ending]:
        """End every job."""
        answers = [lane.submit(Fleet.finish, steps) for lane in self._lanes]
        return self._merged([answer() for answer in answers])

    def _numbers(self, keys: Sequence[str]) -> "np.typing.NDArray[np.int64]":
        new = [key for key in dict.fromkeys(keys) if key not in self.keys]
        if len(self.keys) + len(new) > MOST_KEYS:
            raise InputError(
                f"There are over {MOST_KEYS:,} keys. Is that column the one that names the asset?"
            )
        self.keys.update({key: number for number, key in enumerate(new, len(self.keys))})
        return np.fromiter(map(self.keys.__getitem__, keys), np.int64, len(keys))

    def _merged(self, parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        items = [item for part in parts for item in part.items()]
        return dict(sorted(items, key=lambda item: self.keys[item[0]]))


@contextlib.contextmanager
def hired(
    template: Job, keyed: bool, jobs: int = 1, scheduler: str | None = None
) -> Iterator[Crew]:
    """Yield a crew that works here, on `jobs` cores, or on each worker of a Dask cluster."""
    checks.whole("jobs", jobs, 1, workers.MOST_JOBS)
    with contextlib.ExitStack() as stack:
        fleet, lanes = Fleet(template, isolated=keyed), list[Lane]()
        if scheduler:
            client = stack.enter_context(workers.cluster(scheduler))
            lanes += [
                DaskLane(fleet, client) for _ in range(len(client.nthreads()) if keyed else 1)
            ]
        else:
            lanes += (
                [ProcessLane(fleet) for _ in range(jobs)] if keyed and jobs > 1 else [Lane(fleet)]
            )
        for lane in lanes:
            stack.callback(lane.close)
        yield Crew(lanes)
