"""A streaming regressor for raw plant data, with nothing to tune."""

import math
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from streamsvm import checks, clock, columns
from streamsvm.core.buffers import Floats
from streamsvm.core.svr import optimality
from streamsvm.errors import InputError
from streamsvm.forecast import defaults
from streamsvm.forecast import horizon as beyond
from streamsvm.forecast.blend import Guess
from streamsvm.forecast.engine import Engine, ForecastSettings
from streamsvm.forecast.ledger import Ledger, LedgerRow
from streamsvm.forecast.pool import Member, standard_members
from streamsvm.forecast.waiting import Waiting
from streamsvm.one_row import Row, is_gap
from streamsvm.saving.saveable import Saveable
from streamsvm.threads import ctrl_c_deferred

WARMUP = 6
"""Predictions are given once this many have been compared with their labels."""

LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION = 2, 100_000, 4000
MOST_LAGS, MOST_STEPS = 1000, 100_000


class Prediction(NamedTuple):
    """The prediction for one row; from `stream` and `forecast`, an array in each field.

    Attributes
    ----------
    id : int
        The row's id, with which to give it its label.
    value, lower, upper : float
        The prediction and its interval; NaN while warming up.
    status : str
        "warmup", "ok", or "filled" if a missing feature was filled from the past.
    """

    id: Any
    value: Any
    lower: Any
    upper: Any
    status: Any


def stacked(predictions: list[Prediction]) -> Prediction:
    """Return the predictions of single rows as one of arrays."""
    kinds = ("int64", "float64", "float64", "float64", "U6")
    return Prediction._make(
        np.array([p[k] for p in predictions], kind) for k, kind in enumerate(kinds)
    )


class Forecaster(Saveable):
    """Predicts a label from raw features and its own past, following a pool of exact SVRs.

    It scales everything itself, from past rows only. Labels may come late, out of order or never,
    and may be corrected. NaN and infinity are gaps. Other bad input raises `ValueError`, an unknown
    id `KeyError`, and the forecaster is then unchanged.

    Parameters
    ----------
    lags : int or "auto"
        How many of the newest known labels are features. "auto" takes those that help, up to 400
        back, and none where none does.
    horizon : int
        Row t is predicted from its own features and the labels up to row t − horizon.
    window : int, str or timedelta
        The labelled rows to learn from: a count, or a duration such as "14d" (at most 4,000 rows).
    coverage : float
        The share of labels that the intervals should hold.
    max_waiting : int
        The most rows that wait for a label. Past that, the oldest can no longer be labelled.
    C, epsilon, gamma : float or None
        Giving any of these runs one RBF SVR in standardised units in place of the pool. The others
        are then 1, 0.1 and 1/columns.

    Examples
    --------
    >>> import math
    >>> from streamsvm import Forecaster
    >>> forecaster = Forecaster()
    >>> for t in range(200):
    ...     prediction = forecaster.predict_one({"load": math.sin(t)})
    ...     forecaster.label(prediction.id, 50 + 10 * math.sin(t))
    >>> round(forecaster.predict_one({"load": 0.5}).value)
    55
    """

    _kind = "Forecaster"
    _horizon: int
    _engine: Engine
    _waiting: Waiting
    _sensors: columns.Columns
    _clock: clock.Clock
    _last: Floats  # the newest value of each feature
    _next_id: int
    _revised = False  # a learned label has changed, and the engine must be made again

    def __init__(
        self,
        lags: int | str = defaults.LAGS,
        horizon: int = defaults.HORIZON,
        window: int | str | timedelta = defaults.WINDOW,
        coverage: float = defaults.COVERAGE,
        max_waiting: int = 10_000,
        C: float | None = None,
        epsilon: float | None = None,
        gamma: float | None = None,
    ) -> None:
        if isinstance(lags, str):
            checks.choice("lags, if not a number,", lags, ["auto"])
        else:
            lags = checks.whole("lags", lags, 0, MOST_LAGS)
        self._horizon = checks.whole("horizon", horizon, 1, MOST_STEPS)
        rows, span = clock.window(window, LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION)
        coverage = checks.number("coverage", coverage, 0, 1, strict=True)
        members = standard_members(rows)
        if (C, epsilon, gamma) != (None, None, None):
            fixed = Member(
                rows,
                1.0,
                1.0 if C is None else checks.number("C", C, 0, 1e6, strict=True),
                False,
                None if gamma is None else checks.number("gamma", gamma),
                0.1 if epsilon is None else checks.number("epsilon", epsilon),
            )
            members = [fixed]
        self._parameters = {
            "lags": lags,
            "horizon": horizon,
            "window": clock.setting(window),
            "coverage": coverage,
            "max_waiting": max_waiting,
            "C": C,
            "epsilon": epsilon,
            "gamma": gamma,
        }
        self._engine = Engine(
            ForecastSettings(lags, rows, span, coverage, members), Ledger.empty(0)
        )
        self._waiting = Waiting(checks.whole("max_waiting", max_waiting, 1))
        self._sensors, self._clock = columns.Columns(), clock.Clock()
        self._last, self._next_id = np.empty(0), 0

    def predict_one(self, x: Row | None = None, at: Any = None) -> Prediction:
        """Predict a row, a sequence or a mapping matched by name. It then waits for its label.

        `at` is the row's time: a datetime, ISO 8601 text, or seconds since 1970.
        """
        (row, gaps), time = self._sensors.row(x), clock.seconds(at)
        if self._next_id == 0:
            self._start(x, len(row), at, table=False)
        return self._predict(row, gaps, time)

    def peek(self, x: Row | None = None) -> Prediction:
        """Return what `predict_one` would if no time had passed, without keeping the row."""
        row, gaps = self._sensors.row(x)
        if self._next_id == 0:
            return Prediction(0, math.nan, math.nan, math.nan, "warmup")
        entry = LedgerRow(self._next_id, math.nan, math.nan, self._filled(row) if gaps else row)
        return self._issued(entry, self._current().guess(entry), gaps)

    def label(self, row_id: int, y: float | None) -> None:
        """Give a row its label, whenever it comes. Calling again corrects it. NaN is no label.

        Raises
        ------
        KeyError
            If the row is unknown, was forgotten, has left the window, or waited too long.
        """
        position = self._position(row_id)
        if math.isnan(value := _label(y)):
            return
        if position is None:
            self._give(row_id, value)
        elif self._engine.ledger.y[position] != value:
            self._revised, self._engine.ledger.y[position] = True, value

    def row_at(self, time: Any) -> int | None:
        """Return the id of the last row at or before a time, or None if it is no longer held."""
        earlier, later = self._between(None, clock.seconds(time)), self._between(None, None)
        row = max(earlier, default=-1)
        return row if row >= 0 and (row + 1 == self._next_id or row + 1 in later) else None

    def forget(
        self, ids: int | Iterable[int] | None = None, between: tuple[Any, Any] | None = None
    ) -> int:
        """Remove rows and their labels from every member and every lag, and return how many.

        `between` is a first and a last time, both included; if the rows have no times, a first and
        a last id. None leaves an end open, and a last time that is a date covers its day.
        """
        if ids is None and between is None:
            raise InputError("Say which rows to forget, with `ids` or `between`.")
        gone = set() if ids is None else set(ids) if isinstance(ids, Iterable) else {ids}
        for row_id in gone:
            self._position(row_id)
        ledger = self._engine.ledger
        if between is not None:
            gone.update(self._between(*between))
        kept = ~np.isin(ledger.ids, list(gone))
        if not kept.all():
            self._revised, self._engine.ledger = True, ledger.part(kept)
        self._waiting.remove(gone)
        return len(gone)

    def stream(
        self, X: ArrayLike | None, y: ArrayLike | None = None, at: ArrayLike | None = None
    ) -> Prediction:
        """Predict each row, then give it its label, as `predict_one` and `label` would.

        X is None for a plain series. Where y is NaN, the row goes on waiting for its label.
        """
        labels = np.empty(0) if y is None else columns.numbers("y", y)
        table = self._sensors.table(np.empty((labels.size, 0)) if X is None else X)
        labels = np.full(len(table), np.nan) if y is None else labels
        if labels.shape not in ((len(table),), (len(table), 1)):
            raise InputError(
                f"y needs one label for each of {len(table)} rows; got shape {labels.shape}."
            )
        times = clock.all_seconds(at, len(table))
        predictions = []
        cells: tuple[Any, ...] = (
            np.isnan(table).any(axis=1).tolist(),
            times.tolist(),
            labels.ravel().tolist(),
        )
        with ctrl_c_deferred() as allow_ctrl_c:
            if self._next_id == 0 and len(table):
                self._start(X, table.shape[1], at, table=True)
            for row, gaps, time, label in zip(table, *cells, strict=True):
                predictions.append(self._predict(row.copy(), gaps, time))
                if label == label:
                    self._give(self._next_id - 1, label)
                allow_ctrl_c()
        return stacked(predictions)

    def forecast(self, steps: int) -> Prediction:
        """Continue a plain series for this many rows past its end. Nothing is learned or kept."""
        steps = checks.whole("steps", steps, 1, MOST_STEPS)
        if self._sensors.count:
            raise InputError(
                "Only a series without features can be continued: theirs are not known yet."
            )
        engine, ids = self._current(), self._next_id + np.arange(steps)
        if engine.design is None or engine.blend.scored < WARMUP:
            return Prediction._make([ids, *np.full((3, steps), np.nan), np.full(steps, "warmup")])
        labels = (
            dict(zip(engine.ledger.ids.tolist(), engine.ledger.y.tolist(), strict=True))
            | self._waiting.early
        )
        known, spacing = np.array(sorted(labels)), engine.design.spacing
        grid = np.arange(
            known[-1], max(known[0], known[-1] - 2 * len(known) * spacing) - 1, -spacing
        )[::-1]
        series = np.array([labels[row] for row in known[known.searchsorted(grid, "right") - 1]])
        ahead, lead = -(-(ids - known[-1]) // spacing), -(-self._horizon // spacing)
        values, half = (
            part[ahead - 1]
            for part in beyond.continued(engine, engine.design, series, int(ahead[-1]), lead)
        )
        return Prediction(ids, values, values - half, values + half, np.full(steps, "ok"))

    def summary(self) -> dict[str, Any]:
        """Return the parameters, the counts, the lags in use, and the members, the leader first."""
        engine = self._current()
        names = [member.name() for member in engine.settings.members] + ["last label"]
        shares = dict(zip(names, engine.blend.weights(), strict=False))
        return {
            "model": self._kind,
            "parameters": dict(self._parameters),
            "features": self._sensors.names or self._sensors.count,
            "rows": {
                "seen": self._next_id,
                "learned": max(map(len, engine.pool.solvers), default=0),
                "waiting": len(self._waiting),
            },
            "lags": engine.design.lags.tolist() if engine.design else [],
            "members": dict(sorted(shares.items(), key=lambda item: -item[1])),
            "clock steps back": self._clock.steps_back,
            "recent error": engine.blend.slow_error,
            "optimality violation": max(
                map(optimality.violation, engine.pool.solvers), default=0.0
            ),
        }

    def _before_saving(self) -> None:
        self._current()  # so that a forgotten row is in no member

    def _start(self, x: Any, features: int, at: Any, *, table: bool) -> None:
        settings = self._engine.settings
        if features == 0 and settings.lags == 0:
            raise InputError("There is nothing to predict from: give features, or lags above 0.")
        clock.require_time(at, settings.span)
        self._sensors.fix(x, features, table=table)
        self._engine, self._last = (
            Engine(settings, Ledger.empty(features)),
            np.full(features, np.nan),
        )

    def _current(self) -> Engine:
        """Return the engine, made again if labels were revised: many revisions cost one replay."""
        if self._revised:
            self._waiting.drop_guesses()
            self._engine, self._revised = self._engine.replayed(self._clock.elapsed), False
        return self._engine

    def _filled(self, row: Floats) -> Floats:
        return np.where(np.isnan(row), self._last, row)

    def _predict(self, row: Floats, gaps: bool, time: float) -> Prediction:
        engine = self._current()
        self._last = self._filled(row) if gaps else row
        elapsed = self._clock.tick(time)
        entry = LedgerRow(
            self._next_id,
            math.nan if self._clock.last is None else self._clock.last,
            elapsed,
            self._last,
        )
        engine.expire(elapsed)
        guess = engine.guess(entry)
        prediction = self._issued(entry, guess, gaps)
        self._waiting.add(entry, guess)
        self._next_id += 1
        if (due := self._next_id - self._horizon) in self._waiting.early:
            self._give(due, self._waiting.early[due])
        return prediction

    def _issued(self, entry: LedgerRow, guess: Guess | None, gaps: bool) -> Prediction:
        if guess is None or self._engine.blend.scored < WARMUP:
            return Prediction(entry.id, math.nan, math.nan, math.nan, "warmup")
        value, half = guess.value, guess.half_width
        return Prediction(entry.id, value, value - half, value + half, "filled" if gaps else "ok")

    def _give(self, row_id: int, y: float) -> None:
        """Learn a waiting row's label, or hold it back until the horizon allows."""
        if row_id + self._horizon > self._next_id:
            self._waiting.early[row_id] = y
            return
        engine = self._current()
        entry, guess = self._waiting.pop(row_id)
        engine.learn(entry, y, self._next_id, guess)

    def _position(self, row_id: Any) -> int | None:
        """Return a labelled row's position in the ledger, or None for a row that is waiting."""
        if isinstance(row_id, int | np.integer) and not isinstance(row_id, bool):
            if row_id in self._waiting:
                return None
            if (position := self._engine.ledger.position(int(row_id))) is not None:
                return position
        raise KeyError(
            f"No row with the id {row_id!r} is held: it is yet to come, was forgotten, has left "
            "the window, or waited for more than max_waiting rows."
        )

    def _between(self, first: Any, last: Any) -> list[int]:
        ledger, waiting = self._engine.ledger, self._waiting.entries()
        ids = np.append(ledger.ids, [entry.id for entry in waiting]).astype(int)
        times = np.append(ledger.times, [entry.time for entry in waiting])
        if self._clock.last is None:
            if not all(end is None or isinstance(end, int | np.integer) for end in (first, last)):
                raise InputError(
                    "These rows have no times, so `between` takes a first and a last id."
                )
            times = ids.astype(float)
        start, stop = clock.seconds(first), clock.last_second(last)
        if start > stop:
            raise InputError(f"`between` ends before it starts: {first!r} to {last!r}. Swap them.")
        return ids[~((times < start) | (times > stop) | np.isnan(times))].tolist()  # type: ignore[no-any-return]


def _label(y: Any) -> float:
    try:
        value = math.nan if is_gap(y) else float(y)
    except (TypeError, ValueError):
        raise InputError(f"A label must be a number; got {y!r}.") from None
    return value if abs(value) <= checks.LARGEST else math.nan
