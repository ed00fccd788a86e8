"""One job for each key, and the step that local, parallel and cluster runs all share."""

import copy
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

from streamsvm.core.buffers import Floats
from streamsvm.rows import Rows, joined
from streamsvm.saving.serialiser import from_tree, to_tree

FAILED = "error"
"""The status of rows that their key's model refused."""


class Job(Protocol):
    """A model with its tallies. How rows are batched changes nothing."""

    tally: Any

    def step(self, rows: Rows) -> Any:
        """Return a named tuple of arrays, with an entry for each row."""

    def blank(self, count: int, status: str) -> Any:
        """Return results for rows that were not run."""

    def take_events(self) -> list[Any]:
        """Return what has happened, other than results, since the last call."""

    def finish(self, steps: int) -> Any:
        """End the input, and return the results of any rows past it."""

    def summary(self) -> dict[str, Any]:
        """Describe the model."""


class Parcel(NamedTuple):
    """The rows of some keys, each key's together and in order."""

    keys: list[str]
    counts: list[int]
    rows: Rows
    labels: dict[str, Floats]  # new labels, by key: lines of time, value and time known

    def parts(self) -> Iterator[tuple[str, slice]]:
        """Yield each key with the place of its rows."""
        stop = 0
        for key, count in zip(self.keys, self.counts, strict=True):
            start, stop = stop, stop + count
            yield key, slice(start, stop)


class Outcome(NamedTuple):
    """What came of a parcel: results in the order of its rows, and events and errors by key."""

    results: Any
    events: dict[str, list[Any]]
    errors: dict[str, str]


class Ending(NamedTuple):
    """What a job has to say when the input ends."""

    results: Any
    events: list[Any]
    tally: Any
    summary: dict[str, Any]


class Fleet:
    """The jobs of some keys, each begun as a copy of `template`.

    With `isolated`, a `ValueError` from one key fails the rows at fault and no others.
    """

    def __init__(self, template: Job, isolated: bool) -> None:
        self.template, self.isolated = template, isolated
        self.jobs: dict[str, Job] = {}
        self._shared: set[str] = set()

    def fork(self) -> "Fleet":
        """Return a fleet that copies each job before changing it, and so leaves this one as is."""
        forked = Fleet(self.template, self.isolated)
        forked.jobs, forked._shared = dict(self.jobs), set(self.jobs)
        return forked

    def step(self, parcel: Parcel) -> Outcome:
        """Run each key's rows through its job."""
        results, events, errors = [], {}, {}
        for key, part in parcel.parts():
            job, rows = (
                self._own(key),
                parcel.rows.part(part)._replace(labels=parcel.labels.get(key)),
            )
            try:
                results.append(job.step(rows))
            except ValueError as error:
                if not self.isolated:
                    raise
                results.append(_row_by_row(job, rows))
                errors[key] = str(error)
            if happened := job.take_events():
                events[key] = happened
        return Outcome(joined(results), events, errors)

    def finish(self, steps: int) -> dict[str, Ending]:
        """End every job. Save them first: they cannot go on from here."""
        endings = {}
        for key in self.jobs:
            job = self._own(key)
            endings[key] = Ending(job.finish(steps), job.take_events(), job.tally, job.summary())
        return endings

    def exports(self, lazily: bool) -> dict[str, Any]:
        """Return each job's state or, to spare memory, the function that gives it."""
        return {
            key: partial(to_tree, job) if lazily else to_tree(job) for key, job in self.jobs.items()
        }

    def restore(self, saved: dict[str, dict[str, Any]]) -> None:
        """Take on jobs, emptying `saved` on the way so that no state is held twice."""
        for key in list(saved):
            self.jobs[key] = from_tree(type(self.template), saved.pop(key))

    def pickled(self) -> bytes:
        """Return the jobs, for `unpickle` in another worker."""
        return pickle.dumps(self.jobs)

    def unpickle(self, jobs: bytes) -> None:
        """Invert `pickled`."""
        self.jobs = pickle.loads(jobs)

    def _own(self, key: str) -> Job:
        if key in self._shared or key not in self.jobs:
            self._shared.discard(key)
            self.jobs[key] = copy.deepcopy(self.jobs.get(key, self.template))
        return self.jobs[key]


Work = Callable[..., Any]
"""A method of `Fleet`."""


def _row_by_row(job: Job, rows: Rows) -> Any:
    """Run rows that a job has refused together, so that only those at fault fail."""
    results = []
    for row in rows.batches(1):
        try:
            results.append(job.step(row))
        except ValueError:
            results.append(job.blank(1, FAILED))
    return joined(results)
