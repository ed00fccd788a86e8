"""Histories from the field: everyday alarms, injected faults, the Numenta benchmark and wear."""

from collections.abc import Iterator, Mapping

import numpy as np

from benchmarks.data import Array
from benchmarks.monitor import aside
from benchmarks.monitor.methods import WARMUP, Methods, Task
from benchmarks.monitor.report import compare, percent, share
from benchmarks.monitor.sets import Flags, Run, Sets
from benchmarks.table import Table

QUIET = 20  # rows without an alarm that end an event
SHAPES = {"step": np.full(200, 2.0), "ramp": np.linspace(0, 3, 600)}
FALSE_EVENT_COST = 0.11
ENGINE_WARMUP, WORN_CYCLES, USEFUL_LEAD = 50, 125, 10

Injection = tuple[str, Task, list[tuple[slice, int]]]
"""A shape's name, the changed history, and the rows and sensor of each fault."""


def onsets(alarm: Flags) -> Array:
    """Return the first row of each event."""
    rows = np.flatnonzero(alarm)
    return rows[np.diff(rows, prepend=-QUIET - 1) > QUIET]


def everyday(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the alarms on unlabelled histories."""

    def measure(method, run):
        alarm = method(Task(run.X, run.at)).alarm
        return alarm[WARMUP:].mean(), 1e4 * len(onsets(alarm)) / len(alarm)

    def summarise(results):
        shares, events = np.transpose(results)
        return {
            "rows in alarm": percent(shares.mean()),
            "worst": percent(shares.max()),
            "events in 10,000 rows": f"{events.mean():.1f}",
        }

    title = "Everyday histories. They hold a few true changes, so the right share is not zero"
    runs = sets.runs("field/everyday", labelled=False)
    return compare(title, methods, runs, aside.EVERYDAY, measure, summarise, each=True)


def injected(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the injected faults that are caught."""

    def measure(method, injections):
        hits = {shape: [] for shape in SHAPES}
        for shape, task, faults in injections:
            _, alarm, leader = method(task)
            hits[shape] += [alarm[rows] & (leader[rows] == sensor) for rows, sensor in faults]
        return hits

    def summarise(results):
        steps, ramps = ([hit for hits in results for hit in hits[shape]] for shape in SHAPES)
        return {
            "steps caught": share([hit[:20].any() for hit in steps]),
            "step rows": share(steps),
            "ramps caught": share([hit[300:].mean() >= 0.1 for hit in ramps]),
        }

    title = (
        "Faults injected in one sensor every 1,500 rows. Only alarms that name it count\n"
        "A step is 2 sigma for 200 rows, and is caught within 20. A ramp climbs to 3 sigma over "
        "600 rows, and is caught if a tenth of its second half alarms"
    )
    injections = inject(sets.runs("field/everyday", labelled=False))
    return compare(title, methods, injections, aside.EVERYDAY, measure, summarise)


def inject(runs: Mapping[str, Run]) -> dict[str, list[Injection]]:
    """Return two copies of each history with steps, and two with ramps."""
    rng, injections = np.random.default_rng(0), {name: [] for name in runs}
    for name, (X, _, at) in runs.items():
        for shape, sigmas in 2 * list(SHAPES.items()):
            changed, faults = X.copy(), []
            for start in range(2000 + rng.integers(1000), len(X) - 700, 1500):
                rows, sensor = slice(start, start + len(sigmas)), rng.integers(X.shape[1])
                changed[rows, sensor] += rng.choice([-1, 1]) * X[:start, sensor].std() * sigmas
                faults.append((rows, sensor))
            injections[name].append((shape, Task(changed, at), faults))
    return injections


def nab(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the Numenta score, which is 0 for silence and 100 at best."""

    def measure(method, run):
        return nab_points(method(Task(run.X, run.at)).alarm, run.faulty)

    def summarise(results):
        points, windows, false = np.sum(results, axis=0)
        score = f"{50 * (points + windows) / windows:.1f}" if windows else ""
        return {"score": score, "false events": f"{false:.0f}"}

    title = "Numenta Anomaly Benchmark, standard profile: an event's first row is a detection"
    runs = sets.runs("field/nab")
    return compare(title, methods, runs, aside.every_third(runs), measure, summarise)


def nab_points(alarm: Flags, faulty: Flags) -> tuple[float, int, int]:
    """Return a series' points, its number of labelled windows, and its false events."""

    def worth(position):
        return 2 / (1 + np.exp(5 * np.minimum(position, 10))) - 1

    found = onsets(alarm)
    found = found[found >= min(0.15 * len(alarm), 750)]
    windows = np.flatnonzero(np.diff(faulty, prepend=False, append=False)).reshape(-1, 2)
    points, penalty = 0.0, np.full(len(alarm), -1.0)
    for first, end in windows:
        inside = found[(first <= found) & (found < end)]
        points += worth((inside[0] - end) / (end - first)) / worth(-1) if len(inside) else -1
        penalty[end:] = worth(np.arange(1, len(alarm) - end + 1) / (end - first - 1))
    false = found[~faulty[found]]
    return points + FALSE_EVENT_COST * penalty[false].sum(), len(windows), len(false)


def engines(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the warnings before engines fail, and the alarms while they are healthy."""

    def measure(method, X):
        alarm, worn = method(Task(X, warmup=ENGINE_WARMUP, frozen=True)).alarm, len(X) - WORN_CYCLES
        warned = np.flatnonzero(np.convolve(alarm, np.ones(5))[: len(X)] >= 3)
        lead = len(X) - warned[warned >= worn].min(initial=len(X))
        return lead, alarm[ENGINE_WARMUP : max(worn, 0)]

    def summarise(results):
        leads, early = zip(*results, strict=True)
        return {
            "warned": share(np.array(leads) >= USEFUL_LEAD),
            "median lead": f"{np.median(leads):g}",
            "early alarms": share(np.concatenate(early)),
        }

    title = (
        f"Engines run to failure, after a warm-up of {ENGINE_WARMUP} cycles\nA warning is 3 alarms "
        f"in 5 cycles, {USEFUL_LEAD} to {WORN_CYCLES} cycles ahead; alarms before that are early"
    )
    units = sets.engines()
    return compare(title, methods, units, aside.engines(units), measure, summarise)
