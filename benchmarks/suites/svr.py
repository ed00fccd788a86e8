"""One window step of OnlineSVR (predict, forget, learn), through each interface and by peers."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from statistics import fmean

from sklearn.svm import SVR

from benchmarks.data import Dataset
from benchmarks.smo import WarmSMO
from benchmarks.table import OURS, Table, Times, duration, latency_table, speed_table
from benchmarks.timing import WARM_UP, Stopwatch, turns
from streamsvm import OnlineSVR

C, EPSILON = 10.0, 0.1
SETTINGS = f"RBF, gamma = 1/features, C = {C:g}, epsilon = {EPSILON:g}"
# Window, our steps, and the refits spread among them.
PLAN = [(200, 3000, 30), (1000, 2000, 9), (4000, 240, 4)]
QUICK_PLAN = [(200, 40, 2)]
# The sets that the geometric means cover, if they are among those given.
MAIN_SETS = ("power_plant", "gas_turbine_nox", "santafe_laser", "kin8nm")

REFIT, SMO, INTELEX, PARRELLA = "scikit-learn refit", "warm SMO", "intelex refit", "pyonlinesvr"
ONE_ROW, LEARN, RIVER = "predict_one + learn_one", "learn_one", "River adapter"
OPTIONAL = {"sklearnex": "scikit-learn-intelex", "pyonlinesvr": "pyonlinesvr", "river": "river"}
# pyonlinesvr and the River adapter fill a window row by row, which is slow beyond this size.
FILLED_WINDOW = 1000
PARRELLA_STEPS = 30

Clocks = dict[str, Stopwatch]


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield, for each window, the peers, the cost of each interface, and the slow steps."""
    absent = ", ".join(name for module, name in OPTIONAL.items() if not find_spec(module))
    for window, steps, refits in QUICK_PLAN if quick else PLAN:
        clocks = {data.name: measure(data, window, steps, refits) for data in main_sets(datasets)}
        title = f"OnlineSVR, one step at window {window:,} ({SETTINGS})"
        if absent:
            title += f"\nNot installed: {absent}"
        if window > FILLED_WINDOW:
            title += f"\nNot run: {PARRELLA} and the {RIVER}, which fill a window row by row"
        times = {name: found and _means(found) for name, found in clocks.items()}
        yield speed_table(title, times, window)
        if measured := {name: found for name, found in clocks.items() if found}:
            yield _interfaces(window, measured)
            yield latency_table(
                f"OnlineSVR, single calls of {LEARN} at window {window:,}",
                {name: found[LEARN] for name, found in measured.items()},
            )


def main_sets(datasets: Sequence[Dataset]) -> Sequence[Dataset]:
    """Return the main sets if all of them are given, and otherwise every set."""
    main = [data for data in datasets if data.name in MAIN_SETS]
    return main if len(main) == len(MAIN_SETS) else datasets


def parameters(data: Dataset) -> dict[str, float]:
    """Return the parameters that every contender is given."""
    return {"gamma": 1 / data.X.shape[1], "C": C, "epsilon": EPSILON}


def batch_peers(data: Dataset) -> dict[str, SVR]:
    """Return the batch peers. They keep their tolerance of 1e-3, so solve far less exactly."""
    peers = {"scikit-learn": SVR(**parameters(data))}
    if find_spec("sklearnex"):
        from sklearnex.svm import SVR as IntelSVR

        peers["intelex"] = IntelSVR(**parameters(data), n_jobs=1)
    return peers


def measure(data: Dataset, window: int, steps: int, refits: int) -> Clocks | None:
    """Time every way to predict a row and move the window to it; None on too few rows."""
    X, y, given = data.X, data.y, parameters(data)
    schedule = turns(len(y), window, steps, refits)
    if not schedule:
        return None
    first = X[:window], y[:window]
    streams = {OURS: OnlineSVR(**given, window=window).fit(*first), SMO: WarmSMO(*first, **given)}
    single = OnlineSVR(**given, window=window).fit(*first)
    batch, adapter = batch_peers(data), None
    if find_spec("river") and window <= FILLED_WINDOW:
        from streamsvm import river

        adapter = river.OnlineSVR(**given, window=window)
        records = [
            {f"x{i:03}": v for i, v in enumerate(x)} for x in X[: schedule[-1].stop].tolist()
        ]
        for row in range(window):
            adapter.learn_one(records[row], y[row])

    def streamed(name: str, turn: range, clocks: Clocks) -> None:
        with clocks[name].timing(len(turn)):
            streams[name].stream(X[turn.start : turn.stop], y[turn.start : turn.stop])

    def row_by_row(turn: range, clocks: Clocks) -> None:
        for row in turn:
            clocks["predict_one"].call(single.predict_one, X[row])
            clocks[LEARN].call(single.learn_one, X[row], y[row])

    def adapted(turn: range, clocks: Clocks) -> None:
        with clocks[RIVER].timing(len(turn)):
            for row in turn:
                adapter.predict_one(records[row])
                adapter.learn_one(records[row], y[row])

    interfaces = deque([partial(streamed, OURS), row_by_row, *[adapted] * (adapter is not None)])

    def take(turn: range, clocks: Clocks, refitted: int) -> None:
        # Whichever goes first meets cold caches and untrained branches, so they share that place.
        interfaces.rotate()
        for interface in interfaces:
            interface(turn, clocks)
        streamed(SMO, turn, clocks)
        row = turn[len(turn) // 2]
        for name, peer in batch.items():
            with clocks[f"{name} refit"].timing():
                peer.fit(X[row - refitted : row], y[row - refitted : row]).predict(X[row : row + 1])

    take(range(window, window + WARM_UP), defaultdict(Stopwatch), refitted=WARM_UP)
    clocks: Clocks = defaultdict(Stopwatch)
    for turn in schedule:
        take(turn, clocks, refitted=window)
    if find_spec(PARRELLA) and window <= FILLED_WINDOW:
        clocks[PARRELLA] = _parrella(data, window, min(len(schedule[0]), PARRELLA_STEPS))
    return dict(clocks)


def _parrella(data: Dataset, window: int, steps: int) -> Stopwatch:
    """Time the first steps of pyonlinesvr."""
    from pyonlinesvr import OnlineSVR as Peer

    X, y, clock = data.X, data.y, Stopwatch()
    peer = Peer(kernel="rbf", **parameters(data)).fit(X[:window], y[:window])
    for row in range(window, window + steps):
        with clock.timing():
            peer.predict(X[row : row + 1])
            peer.forget([0])
            peer.partial_fit(X[row : row + 1], y[row : row + 1])
    return clock


def _means(clocks: Clocks) -> Times:
    names = (OURS, REFIT, SMO, INTELEX, PARRELLA)
    return {name: clocks[name].per_step for name in names if name in clocks}


def _interfaces(window: int, measured: dict[str, Clocks]) -> Table:
    """Tabulate the same steps through each interface, and what each adds to `stream`."""
    header, figures = ["data set", "stream", ONE_ROW, "more"], {}
    for name, clocks in measured.items():
        base, single = (
            clocks[OURS].per_step,
            clocks["predict_one"].per_step + clocks[LEARN].per_step,
        )
        figures[name] = [base, single, single - base]
        if RIVER in clocks:
            header[4:] = [RIVER, "more"]
            figures[name] += [clocks[RIVER].per_step, clocks[RIVER].per_step - base]
    figures["mean"] = [fmean(column) for column in zip(*figures.values(), strict=True)]
    rows = [[name, *map(duration, row)] for name, row in figures.items()]
    return Table(
        f"OnlineSVR, the same step through each interface at window {window:,}", header, rows
    )
