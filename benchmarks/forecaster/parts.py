"""The parts by name. Each takes the sets and the methods, and yields no table without its data."""

from collections.abc import Iterator
from statistics import geometric_mean
from time import perf_counter

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.forecaster.methods import DAY, LATE, UNSCORED_LABELS, WEEK, Methods
from benchmarks.monitor.aside import every_third
from benchmarks.monitor.report import compare, percent
from benchmarks.monitor.sets import Sets
from benchmarks.table import OURS, Table, duration
from streamsvm import Forecaster

SEASONAL_ASIDE = {"transformer"}
ABSENT, LAB_VALUES, M4_STEPS = 0.05, 330, 48


def _taking_part(methods: Methods, task: str) -> dict:
    return {name: call for name, method in methods.items() if (call := getattr(method, task))}


def _first_scored(sets: Sets) -> int:
    return (3 if sets.quick else 12) * WEEK


def seasonal(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the errors a day and an hour ahead, and their ratios to the best peer's."""
    runs, first = sets.runs("field/seasonal", labelled=False), _first_scored(sets)
    calls = _taking_part(methods, "hourly")

    def errors(run, horizon):
        y = run.X[:, 0]
        sizes = {
            name: np.abs(call(y, run.at, horizon, first) - y)[first:].mean() / y.std()
            for name, call in calls.items()
        }
        best = min((size for name, size in sizes.items() if name != OURS), default=np.nan)
        return {name: (size, size / best) for name, size in sizes.items()}

    def summarise(results):
        sizes, ratios = np.transpose(results)
        cells = {"error": f"{geometric_mean(sizes):.4f}"}
        if np.isfinite(ratios).all():
            cells["over the best peer"] = f"{geometric_mean(ratios):.3f}"
            cells["worst"] = f"{ratios.max():.3f}"
        return cells

    names = {name: name for name in calls}
    for horizon, words in {DAY: "a day", 1: "an hour"}.items():
        title = f"Hourly series, {words} ahead, after {first // WEEK} weeks: mean error in sigmas"
        measured = {name: errors(run, horizon) for name, run in runs.items()}
        yield from compare(
            title, names, measured, SEASONAL_ASIDE, lambda name, of: of[name], summarise, each=True
        )


def steadiness(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate what absent rows cost the Forecaster, and its coverage at the worst time of day."""
    first = _first_scored(sets)

    def measure(make, run):
        y, rows = run.X[:, 0], np.arange(len(run.X))
        there = np.random.default_rng(0).random(len(y)) > ABSENT
        whole = make(horizon=DAY).stream(None, y, at=run.at)
        thinned = make(horizon=DAY).stream(None, y[there], at=run.at[there])
        errors = np.abs([thinned.value, whole.value[there]] - y[there])[:, first:].mean(axis=1)
        held, watch = ((whole.lower <= y) & (y <= whole.upper))[first:], rows[first:] % DAY // 3
        return errors[0] / errors[1], min(np.bincount(watch, held) / np.bincount(watch))

    def summarise(results):
        costs, coverages = np.transpose(results)
        return {
            f"error with {ABSENT:.0%} of rows absent": f"{geometric_mean(costs):.3f}x",
            "coverage in the worst three hours": percent(coverages.min()),
        }

    title = "Hourly series, a day ahead: absent rows, and intervals that aim at 90%"
    runs = sets.runs("field/seasonal", labelled=False)
    ours = {OURS: Forecaster} if OURS in methods else {}
    return compare(title, ours, runs, SEASONAL_ASIDE, measure, summarise, each=True)


def delayed(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate soft sensors with few, late labels."""

    def measure(call, run):
        X, y, every = run.X[:, :-1], run.X[:, -1], len(run.X) // LAB_VALUES
        first = UNSCORED_LABELS * every
        return r2_score(y[first:], call(X, y, every)[first:])

    def summarise(results):
        return {"R²": f"{np.mean(results):.3f}"}

    title = (
        f"Soft sensors with about {LAB_VALUES} lab values, each {LATE} intervals late. "
        f"Every row after the first {UNSCORED_LABELS} intervals is scored"
    )
    runs, calls = sets.runs("field/delayed", labelled=False), _taking_part(methods, "soft_sensor")
    return compare(title, calls, runs, (), measure, summarise, each=True)


def m4(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the M4 competition's measure, and the time to learn and continue a series."""

    def measure(call, table):
        past, future = np.split(table[:, 0], [-M4_STEPS])
        start = perf_counter()
        error = np.abs(call(past, M4_STEPS) - future).mean()
        return error / np.abs(past[DAY:] - past[:-DAY]).mean(), perf_counter() - start

    def summarise(results):
        errors, seconds = np.transpose(results)
        return {"MASE": f"{errors.mean():.3f}", "median time": duration(np.median(seconds))}

    title = f"M4's hourly series, which have no times: the last {M4_STEPS} values of each"
    series = sets.grouped("field/m4_hourly.csv", "series")
    series = dict(list(series.items())[: 3 if sets.quick else None])
    calls = _taking_part(methods, "continued")
    return compare(title, calls, series, every_third(series), measure, summarise)


PARTS = {part.__name__: part for part in (seasonal, steadiness, delayed, m4)}
