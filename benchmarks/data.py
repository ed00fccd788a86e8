"""Standardised data sets: generated, or read from a folder of CSV files or of such folders."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float64]

GENERATED_ROWS = 8000
REGRESSION = "regression"


class Dataset(NamedTuple):
    """Rows ``X`` (rows, features) and targets ``y`` (rows,), in stream order.

    ``raw`` holds both in their own units, the target last. ``group`` is the kind of set.
    """

    name: str
    X: Array
    y: Array
    raw: Array = np.empty((0, 0))
    group: str = REGRESSION


def load(
    folder: Path | None = None,
    names: Sequence[str] | None = None,
    groups: Sequence[str] = (REGRESSION,),
) -> list[Dataset]:
    """Return the named data sets (default: all) of a folder (default: generated ones).

    The folder holds a subfolder for any of the `groups`. Without one, its own files are the
    regression sets.

    Raises
    ------
    ValueError
        If there is no such set, or a file is not a table of finite numbers.
    """
    sources: dict[tuple[str, str], Callable[[], Array]]
    if folder is None:
        makers = {"friedman": _friedman, "mackey_glass": _mackey_glass, "plant": _plant}
        sources = {(REGRESSION, name): make for name, make in makers.items()}
    else:
        folders = {group: folder / group for group in groups if (folder / group).is_dir()}
        sources = {
            (group, path.stem): partial(_read, path)
            for group, place in (folders or {REGRESSION: folder}).items()
            for path in sorted(place.glob("*.csv"))
        }
    if not sources:
        raise ValueError(f"no CSV files in {folder}")
    known = list(dict.fromkeys(name for _, name in sources))
    for name in names or ():
        if name not in known:
            raise ValueError(f"no data set {name!r}; choose from {', '.join(known)}")
    return [
        _standardised(name, make(), group)
        for wanted in names or known
        for (group, name), make in sources.items()
        if name == wanted
    ]


def _read(path: Path) -> Array:
    try:
        table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2, quotechar='"')
    except ValueError as error:
        raise ValueError(f"{path} is not a table of numbers: {error}") from error
    if table.shape[1] < 2 or not np.isfinite(table).all():
        raise ValueError(f"{path} needs a feature and a target, all finite numbers")
    return table


def _standardised(name: str, table: Array, group: str) -> Dataset:
    spread = table.std(axis=0)
    scaled = (table - table.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
    return Dataset(name, scaled[:, :-1].copy(), scaled[:, -1].copy(), table, group)


def _friedman() -> Array:
    """Friedman's first function on eight features: hard, with many Support rows."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(GENERATED_ROWS, 8))
    a, b, c, d, e = X.T[:5]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return np.column_stack([X, y + rng.normal(size=GENERATED_ROWS)])


def _mackey_glass() -> Array:
    """Five lags of a noisy Mackey-Glass series: easy, with most rows inside the tube."""
    delay, stride, lags = 30, 6, 5
    series = [0.9] * (delay + 1)
    for _ in range(stride * (GENERATED_ROWS + lags)):
        past = series[-delay - 1]
        series.append(0.9 * series[-1] + 0.2 * past / (1 + past**10))
    sampled = np.array(series[delay + 1 :: stride])
    sampled += 0.01 * np.random.default_rng(1).normal(size=len(sampled))
    return sliding_window_view(sampled, lags + 1)


def _plant() -> Array:
    """Four correlated sensors and a noisy smooth output, with many Error rows."""
    rng = np.random.default_rng(2)
    load, weather, noise = rng.normal(size=(3, GENERATED_ROWS))
    X = np.column_stack([load, load + weather, weather, load - 0.5 * weather])
    X += 0.4 * rng.normal(size=X.shape)
    return np.column_stack([X, 2 * np.tanh(load) - 0.3 * weather**2 + 0.1 * noise])
