"""OnlineSVC and OnlineOneClassSVM: a window step beside a refit, and accuracy beside River's."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from typing import Any

from sklearn.svm import SVC, OneClassSVM

from benchmarks.data import Dataset
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import WARM_UP, Stopwatch, turns
from streamsvm import OnlineOneClassSVM, OnlineSVC

GROUPS = ("tabular",)
# scikit-learn's defaults, and then a setting with more rows on the margin.
CONTESTS = [
    (OnlineSVC, SVC, {"C": 1.0}),
    (OnlineSVC, SVC, {"C": 10.0}),
    (OnlineOneClassSVM, OneClassSVM, {"nu": 0.5}),
    (OnlineOneClassSVM, OneClassSVM, {"nu": 0.1}),
]
BUNDLED = ("Bananas", "Phishing", "ImageSegments")


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table of times for each contest, and one of accuracy."""
    window, steps, refits = (200, 40, 2) if quick else (1000, 2000, 9)
    for ours, peer, settings in CONTESTS:
        times = {
            data.name: _measure(ours, peer, settings, data, (window, steps, refits))
            for data in datasets
        }
        title = f"{ours.__name__}, one step at window {window:,} (RBF, gamma = 1/features, "
        yield speed_table(title + "{} = {:g})".format(*next(iter(settings.items()))), times)
    if find_spec("river"):
        yield _accuracy(60 if quick else None)


def _measure(
    ours: Any, peer: Any, settings: dict[str, float], data: Dataset, plan: tuple[int, int, int]
) -> Times | None:
    """The classes are the rows whose last column is over its mean, and the others."""
    (window, *_), given = plan, settings | {"gamma": 1 / data.X.shape[1]}
    if not (schedule := turns(len(data.y), *plan)):
        return None
    columns = (data.X, data.y > 0) if peer is SVC else (data.X,)

    def rows(start: int, stop: int) -> list[Any]:
        return [column[start:stop] for column in columns]

    model = ours(**given, window=window).fit(*rows(0, window))
    model.stream(*rows(window, window + WARM_UP))
    peer(**given).fit(*rows(0, window))
    stepping, refitting = Stopwatch(), Stopwatch()
    for turn in schedule:
        with stepping.timing(len(turn)):
            model.stream(*rows(turn.start, turn.stop))
        row = turn[len(turn) // 2]
        with refitting.timing():
            peer(**given).fit(*rows(row - window, row)).predict(data.X[row : row + 1])
    return {OURS: stepping.per_step, "scikit-learn refit": refitting.per_step}


def _accuracy(most: int | None) -> Table:
    """Every model has its defaults and a scaler, and predicts each row before it learns it."""
    from river import datasets, forest, linear_model, neighbors, preprocessing, tree

    from streamsvm import river

    models = {
        OURS: river.OnlineSVC(),
        "softmax": linear_model.SoftmaxRegression(),
        "KNN": neighbors.KNNClassifier(),
        "Hoeffding tree": tree.HoeffdingTreeClassifier(),
        "ARF": forest.ARFClassifier(seed=0),
        "Mondrian forest": forest.AMFClassifier(seed=0),
    }
    lines = []
    for name in BUNDLED:
        stream, line = list(islice(getattr(datasets, name)(), most)), [name]
        for model in models.values():
            scaled, right, clock = preprocessing.StandardScaler() | model.clone(), 0, Stopwatch()
            with clock.timing(len(stream)):
                for x, y in stream:
                    right += scaled.predict_one(x) == y
                    scaled.learn_one(x, y)
            line.append(f"{right / len(stream):.1%}, {1e6 * clock.per_step:,.0f} us")
        lines.append(line)
    return Table("Accuracy and time for a row, on River's own sets", ["data set", *models], lines)
