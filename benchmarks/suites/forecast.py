"""The Forecaster with its defaults against River's regressors: error, coverage and cost.

Every method predicts each of the first 3,000 rows and then learns it. The Forecaster takes raw
units. The peers stand behind a StandardScaler and take the standardised set, as River's linear
model does not scale its target.
"""

from collections.abc import Iterator, Mapping, Sequence
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from river import base, forest, linear_model, neighbors, preprocessing

from benchmarks.data import Array, Dataset
from benchmarks.table import OURS, Table, duration
from benchmarks.timing import Stopwatch
from streamsvm import Forecaster

ROWS, QUICK_ROWS = 3000, 130
FIRST_SCORED, SHORT_SET, FIRST_SCORED_IF_SHORT = 300, 600, 100
TURN = 250  # rows that each contender runs before the next has its turn

MAIN_SETS = (
    "power_plant",
    "kin8nm",
    "santafe_laser",
    "concrete",
    "vic_elec",
    "gas_turbine_nox",
    "debutanizer",
)
WITH_TWO_LABELS = ("gas_turbine_nox", "debutanizer")

NO_LAGS, ROW_BY_ROW, LAST_LABEL = "lags=0", "row by row", "last label"
PEERS = ("linear", "KNN", "ARF", "AMF", LAST_LABEL)


class Result(NamedTuple):
    """One set's errors in standard deviations of y, coverage, and seconds a row."""

    rows: int
    errors: dict[str, float]
    coverage: float
    times: dict[str, float]

    def ratio(self, ours: str) -> float:
        """Return one of our errors over that of the best peer."""
        return self.errors[ours] / min(self.errors[peer] for peer in PEERS)


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield errors and costs for the main sets, and apart from them for the others."""
    _compile()
    for group, main in (("main sets", True), ("other sets", False)):
        results = {
            data.name + " +2" * (data.name in WITH_TWO_LABELS): measure(data, quick)
            for data in datasets
            if (data.name in MAIN_SETS) == main and len(data.y) > FIRST_SCORED_IF_SHORT + 2
        }
        if results:
            yield error_table(group, results)
            yield cost_table(group, results)


def measure(data: Dataset, quick: bool) -> Result:
    """Run every method over one set, in turns."""
    rows = QUICK_ROWS if quick else ROWS
    X, y = inputs(data.name, data.raw[:, :-1], data.raw[:, -1], rows)
    Z, t = inputs(data.name, data.X, data.y, rows)
    mappings = [dict(enumerate(z)) for z in Z.tolist()]
    peers, streamed, single = _peers(), Forecaster(), Forecaster()
    watches = {name: Stopwatch() for name in (OURS, ROW_BY_ROW, *peers)}
    predicted: dict[str, list[float]] = {name: [] for name in peers}
    batches = []
    for start in range(0, len(y), TURN):
        turn, count = slice(start, start + TURN), len(y[start : start + TURN])
        with watches[OURS].timing(count):
            batches.append(streamed.stream(X[turn], y[turn]))
        with watches[ROW_BY_ROW].timing(count):
            for x, label in zip(X[turn], y[turn].tolist(), strict=True):
                single.label(single.predict_one(x).id, label)
        for name, peer in peers.items():
            with watches[name].timing(count):
                for x, label in zip(mappings[turn], t[turn].tolist(), strict=True):
                    predicted[name].append(peer.predict_one(x) or 0.0)
                    peer.learn_one(x, label)

    scored = slice(FIRST_SCORED if len(y) >= SHORT_SET else FIRST_SCORED_IF_SHORT, None)
    _, value, lower, upper, _ = map(np.concatenate, zip(*batches, strict=True))
    ours = {OURS: value, NO_LAGS: Forecaster(lags=0).stream(X, y).value}
    theirs = predicted | {LAST_LABEL: np.append(np.nan, t[:-1])}
    errors = {
        name: float(np.mean(abs(labels - values)[scored]) / labels.std())
        for labels, methods in ((y, ours), (t, theirs))
        for name, values in methods.items()
    }
    coverage = float(np.mean(((lower <= y) & (y <= upper))[scored]))
    return Result(len(y), errors, coverage, {name: w.per_step for name, w in watches.items()})


def inputs(name: str, X: Array, y: Array, rows: int) -> tuple[Array, Array]:
    """Return the first rows of a set, with the last two labels as features where it takes them."""
    if name in WITH_TWO_LABELS:
        X, y = np.column_stack([X[2:], y[1:-1], y[:-2]]), y[2:]
    return X[:rows], y[:rows]


def error_table(group: str, results: Mapping[str, Result]) -> Table:
    """Tabulate the errors, ours over the best peer's, and the coverage of our intervals."""
    ours = (OURS, NO_LAGS)
    rows = [
        [
            name,
            f"{result.rows:,}",
            *(f"{result.errors[method]:.4f}" for method in (*ours, *PEERS)),
            *(f"{result.ratio(method):.3f}" for method in ours),
            f"{result.coverage:.1%}",
        ]
        for name, result in results.items()
    ]
    means = [geometric_mean(r.ratio(method) for r in results.values()) for method in ours]
    blanks = [""] * (1 + len(ours) + len(PEERS))
    rows.append(["geometric mean", *blanks, *(f"{mean:.3f}" for mean in means), ""])
    return Table(
        f"Forecaster, {group}: mean absolute error in standard deviations of y, from row "
        f"{FIRST_SCORED} ({FIRST_SCORED_IF_SHORT} if there are under {SHORT_SET})\n"
        "A ratio is our error over the best peer's; +2 gives every method the last two labels",
        ["data set", "rows", *ours, *PEERS, "ratio", f"{NO_LAGS} ratio", "90% coverage"],
        rows,
    )


def cost_table(group: str, results: Mapping[str, Result]) -> Table:
    """Tabulate the time to predict and learn a row, and ARF's over each of ours."""
    methods = (OURS, ROW_BY_ROW, "ARF")
    times = {name: [result.times[m] for m in methods] for name, result in results.items()}
    times["geometric mean"] = list(map(geometric_mean, zip(*times.values(), strict=True)))
    return Table(
        f"Forecaster, {group}: time to predict and learn a row",
        ["data set", "stream", ROW_BY_ROW, "ARF", "ARF / stream", f"ARF / {ROW_BY_ROW}"],
        [
            [name, *map(duration, (*ours, peer)), *(f"{peer / time:.2f}x" for time in ours)]
            for name, (*ours, peer) in times.items()
        ],
    )


def _peers() -> dict[str, base.Regressor]:
    models = {
        "linear": linear_model.LinearRegression(),
        "KNN": neighbors.KNNRegressor(engine=neighbors.SWINN(seed=0)),
        "ARF": forest.ARFRegressor(seed=0),
        "AMF": forest.AMFRegressor(seed=0),
    }
    return {name: preprocessing.StandardScaler() | model for name, model in models.items()}


def _compile() -> None:
    """Run a stream that outgrows its window, so that no timing includes compiling."""
    X = np.random.default_rng(0).normal(size=(QUICK_ROWS, 2))
    Forecaster(window=60).stream(X, X[:, 0].cumsum())
