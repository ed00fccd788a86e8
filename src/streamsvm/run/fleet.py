"""One job for each key. Rows go out to executors by key, and results return in the rows' order."""

import copy
import functools
import pickle
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from streamsvm import memory
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.rows import Rows, groups, joined
from streamsvm.run.executors import Executor
from streamsvm.saving.serialiser import from_tree, to_tree

NO_KEY = ""
"""The one key of an input that has none."""

FAILED = "error"
"""The status of rows that their key's model refused."""

MOST_KEYS = 50_000
BATCH, BATCH_PER_KEY = 4096, 32
"""Rows in a batch: enough that each key's model does some work once it is in the cache."""

MEMORY_CHECK, MEMORY_RESERVE = 16, 100e6
"""Each time that this many keys have been served, this many bytes must still be free."""


class Job(Protocol):
    """A model with its tallies. How rows are batched changes nothing."""

    @property
    def COLUMNS(self) -> Sequence[str]:
        """The fields of the results that users see."""

    tally: Any

    def step(self, rows: Rows) -> Any:
        """Return a named tuple of arrays, with an entry for each row."""

    def blank(self, count: int, status: str) -> Any:
        """Return results for rows that were not run."""

    def accept(self) -> list[Any]:
        """Take the present behaviour as normal, and return the events that this ends or makes."""

    def take_events(self) -> list[Any]:
        """Return what has happened, other than results, since the last call."""

    def glance(self) -> Any:
        """Return a small named tuple of how things stand, which later rows do not change."""

    def finish(self, steps: int) -> Any:
        """End the input, and return the results of any rows past it."""

    def summary(self) -> dict[str, Any]:
        """Describe the model."""


class Batch(NamedTuple):
    """Consecutive rows of an input, with each one's key, and its time as written."""

    rows: Rows
    keys: list[str]
    times: list[str]
    labels: dict[str, Floats]  # new ones, by key; see `Rows.labels`
    provisional: bool = False  # the row may be half written, so it must not be saved


NO_ROWS = Batch(Rows(np.empty((0, 0))), [], [], {})


class Outcome(NamedTuple):
    """What came of some rows: results in their order; and by key, ended events, errors, glances."""

    results: Any
    events: dict[str, list[Any]]
    errors: dict[str, str]
    glances: dict[str, Any]


class Ending(NamedTuple):
    """What a job has to say when the input ends, or when it is asked before that."""

    results: Any
    events: list[Any]
    tally: Any
    summary: dict[str, Any]
    glance: Any


class Jobs:
    """The jobs of one executor's keys, each begun as a copy of `template`.

    With `isolated`, bad input for one key fails the rows at fault and no others.
    """

    def __init__(self, template: Job, isolated: bool) -> None:
        self._template, self._isolated, self._served = template, isolated, 0
        self._jobs: dict[str, Job] = {}
        self._shared: set[str] = set()

    def __copy__(self) -> "Jobs":
        """Return jobs that copy each of these before changing it."""
        twin = Jobs(self._template, self._isolated)
        twin._jobs, twin._shared = dict(self._jobs), set(self._jobs)
        return twin

    def step(self, rows: Rows, counts: dict[str, int], labels: dict[str, Floats]) -> Outcome:
        """Run rows that come key by key, so many for each, through their jobs."""
        results, events, errors, stop = [], {}, {}, 0
        for key, count in counts.items():
            job, start, stop = self._own(key), stop, stop + count
            own = rows.part(slice(start, stop))._replace(labels=labels.get(key))
            try:
                results.append(job.step(own))
            except InputError as error:
                if not self._isolated:
                    raise
                results.append(_row_by_row(job, own))
                errors[key] = str(error)
            if happened := job.take_events():
                events[key] = happened
        return Outcome(joined(results), events, errors, self.glances(counts))

    def accept(self, key: str) -> Outcome:
        """Have a job accept the present. The results have no rows."""
        job = self._own(key)
        job.accept()
        events = {key: happened} if (happened := job.take_events()) else {}
        return Outcome(job.blank(0, FAILED), events, {}, self.glances([key]))

    def glances(self, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """Return how these keys stand, or all."""
        return {key: self._jobs[key].glance() for key in (self._jobs if keys is None else keys)}

    def describe(self, key: str) -> Ending:
        """Return what a job has to say so far, and leave it as it is."""
        job = self._jobs[key]
        return Ending(job.blank(0, FAILED), [], job.tally, job.summary(), job.glance())

    def finish(self, steps: int) -> dict[str, Ending]:
        """End every job. Save them first: they cannot go on from here."""
        jobs = ((key, self._own(key)) for key in self._jobs)
        return {
            key: Ending(
                job.finish(steps), job.take_events(), job.tally, job.summary(), job.glance()
            )
            for key, job in jobs
        }

    def trees(self, lazily: bool) -> dict[str, Any]:
        """Return each job's saved form or, to spare memory, the function that gives it."""
        makers = {key: functools.partial(to_tree, job) for key, job in self._jobs.items()}
        return makers if lazily else {key: make() for key, make in makers.items()}

    def load(self, trees: dict[str, Any]) -> None:
        """Take on saved jobs, emptying `trees` on the way so that none is held twice."""
        for key in list(trees):
            self._require_memory()
            self._jobs[key] = from_tree(type(self._template), trees.pop(key))

    def _own(self, key: str) -> Job:
        self._require_memory()
        if key not in self._jobs:
            self._jobs[key] = pickle.loads(self._packed_template)
        elif key in self._shared:
            self._shared.discard(key)
            self._jobs[key] = copy.deepcopy(self._jobs[key])
        return self._jobs[key]

    @functools.cached_property
    def _packed_template(self) -> bytes:
        """Unpacking this takes a third of the time of a deep copy."""
        return pickle.dumps(self._template)

    def _require_memory(self) -> None:
        self._served += 1
        due = self._served % MEMORY_CHECK == 0 and len(self._jobs) >= MEMORY_CHECK
        if due and memory.available() < MEMORY_RESERVE:
            raise MemoryError


class Fleet:
    """Deals keys out to executors of `Jobs`, in turn. No result depends on the executors.

    A new key's job is the saved one that it takes out of `seeds`, or else a copy of that under
    None, or else a new one.

    Attributes
    ----------
    keys : dict
        Each key's number, in order of first appearance.
    """

    def __init__(
        self, executors: Sequence[Executor], seeds: dict[str | None, Any] | None = None
    ) -> None:
        self._seeds = seeds or {}
        self._executors, self.keys = executors, dict[str, int]()
        self.depth, self.failure = executors[0].depth, executors[0].failure

    def batch_size(self) -> int:
        """Return the rows to send at once."""
        return max(BATCH, BATCH_PER_KEY * len(self.keys))

    def submit(self, batch: Batch) -> Callable[[], Outcome]:
        """Start on some rows, and return the function that waits for their outcome."""
        if self._seeds:
            new = [key for key in dict.fromkeys(batch.keys) if key not in self.keys]
            trees = [(key, self._seeds.pop(key, self._seeds.get(None))) for key in new]
            self._dealt(dict.fromkeys(new))  # numbers them in their order
            self.load([(key, tree) for key, tree in trees if tree])
        answers, order = [], list[int]()
        for executor, share in self._dealt(groups(batch.keys)):
            places = [place for own in share.values() for place in own]
            counts = {key: len(own) for key, own in share.items()}
            labels = {key: lines for key, lines in batch.labels.items() if key in share}
            answers.append(
                executor.submit(Jobs.step, batch.rows.part(np.array(places)), counts, labels)
            )
            order += places

        def outcome() -> Outcome:
            parts, *by_key = zip(*(answer() for answer in answers), strict=True)
            results, back = joined(list(parts)), np.argsort(order)
            in_order = results._make(column[back] for column in results)
            return Outcome(in_order, *map(self._merged, by_key))

        return outcome

    def accept(self, key: str) -> Outcome:
        """Have a key's job accept the present."""
        if key not in self.keys:
            raise InputError(f"The run has had no row{f' of the key {key!r}' * bool(key)}.")
        [(executor, _)] = self._dealt({key: None})
        outcome: Outcome = executor.submit(Jobs.accept, key)()
        return outcome

    def glances(self) -> dict[str, Any]:
        """Return how every key stands."""
        return self._ask_all(Jobs.glances)

    def describe(self, key: str) -> Ending:
        """Return what a key's job has to say so far."""
        [(executor, _)] = self._dealt({key: None})
        ending: Ending = executor.submit(Jobs.describe, key)()
        return ending

    def trees(self) -> list[tuple[str, Any]]:
        """Return each key with its job's saved form."""
        return list(self._ask_all(Jobs.trees, self.depth == 1).items())

    def load(self, trees: list[Any]) -> None:
        """Take on the jobs that `trees` returned, emptying the list."""
        shares = self._dealt(dict(trees))
        trees.clear()
        for answer in [executor.submit(Jobs.load, share) for executor, share in shares]:
            answer()

    def finish(self, steps: int) -> dict[str, Ending]:
        """End every job."""
        return self._ask_all(Jobs.finish, steps)

    def _dealt(self, by_key: dict[str, Any]) -> list[tuple[Executor, dict[str, Any]]]:
        shares: dict[Executor, dict[str, Any]] = {}
        for key, value in by_key.items():
            if (number := self.keys.setdefault(key, len(self.keys))) == MOST_KEYS:
                raise InputError(
                    f"There are over {MOST_KEYS:,} keys. Is --by the column that names the asset?"
                )
            shares.setdefault(self._executors[number % len(self._executors)], {})[key] = value
        return list(shares.items())

    def _ask_all(self, work: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        answers = [executor.submit(work, *arguments) for executor in self._executors]
        return self._merged([answer() for answer in answers])

    def _merged(self, parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        items = [item for part in parts for item in part.items()]
        return dict(sorted(items, key=lambda item: self.keys[item[0]]))


def _row_by_row(job: Job, rows: Rows) -> Any:
    """Run rows that a job has refused together, so that only those at fault fail."""
    results = []
    for row in rows.batches(1):
        try:
            results.append(job.step(row))
        except InputError:
            results.append(job.blank(1, FAILED))
    return joined(results)
