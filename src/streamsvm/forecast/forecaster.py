"""A streaming regressor for raw plant data, with nothing to tune."""

import copy
import math
from collections.abc import Hashable, Iterable
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from streamsvm import checks, clock, columns
from streamsvm.core.buffers import Floats
from streamsvm.core.features import DAY, ID, KNOWN, TIME, WALL, Y
from streamsvm.core.qp import optimality
from streamsvm.errors import InputError
from streamsvm.forecast import defaults, delays, findings
from streamsvm.forecast import horizon as beyond
from streamsvm.forecast.blend import Guess
from streamsvm.forecast.design import FARTHEST_LAG
from streamsvm.forecast.engine import WARMUP, Engine
from streamsvm.forecast.future_times import continued
from streamsvm.forecast.history import LATEST_TIMES, History
from streamsvm.forecast.prediction import Prediction, stacked
from streamsvm.forecast.settings import MOST_STEPS, ForecastSettings, rows_and_span
from streamsvm.forecast.waiting import Waiting
from streamsvm.one_row import Row, is_gap
from streamsvm.saving.saveable import Saveable
from streamsvm.threads import ctrl_c_deferred

KEPT_LABELS = 4000
"""At least this many of the newest labels are kept, in which to find seasons."""


class Forecaster(Saveable):
    """Predicts a label from raw features and its own past, following a pool of exact SVRs.

    It finds its scales, lags, seasons and the features' delays itself, from past rows only. A
    feature may be text. Labels may come late, out of order or never, and may be corrected. NaN and
    infinity are gaps. Other bad input raises `ValueError`, an unknown id `KeyError`, and the
    forecaster is then unchanged.

    Parameters
    ----------
    lags : int or "auto"
        How many of the newest known labels are features. "auto" takes those that help, up to 400
        back, and none where none does; it also finds daily, weekly and other seasons.
    horizon : int
        Row t is predicted from the labels up to row t − horizon.
    window : int, str or timedelta
        The labelled rows to learn from: a count (at most 10,000 are used), or a duration such as
        "14d" (at most 4,000).
    coverage : float
        The share of labels that the intervals should hold.
    max_waiting : int
        The most rows that wait for a label. Past that, the oldest can no longer be labelled.
    C, epsilon, gamma : float or None
        Giving any of these runs one RBF SVR in standardised units in place of the pool. The others
        are then 1, 0.1 and 1/columns.
    known : {"auto", "all", "none"} or sequence
        The features, by name or position, whose value at row t is known when it is predicted. The
        others are used only up to row t − horizon. "auto" is all at horizon 1, and none beyond.
    angles : sequence
        The features, by name or position, that are degrees on a circle. For such a label, see
        `DirectionForecaster`.

    Examples
    --------
    >>> import numpy as np
    >>> from streamsvm import Forecaster
    >>> forecaster = Forecaster()
    >>> for load in np.random.default_rng(0).uniform(size=200):
    ...     prediction = forecaster.predict_one({"load": load})
    ...     forecaster.label(prediction.id, 50 + 10 * load)
    >>> round(forecaster.predict_one({"load": 0.5}).value)
    55
    """

    _kind = "Forecaster"
    _known: list[Hashable] | None  # None is all
    _engine: Engine
    _waiting: Waiting
    _sensors: columns.Columns
    _clock: clock.Clock
    _thin_at: int  # the rows of history at which it is next thinned
    _next_id: int
    _revised: bool  # a learned label has changed, and the engine must be made again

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
        known: str | Iterable[Hashable] = defaults.KNOWN,
        angles: Iterable[Hashable] | None = (),
    ) -> None:
        settings = ForecastSettings.checked(lags, horizon, window, coverage)
        self._parameters = {
            "lags": settings.lags,
            "horizon": settings.horizon,
            "window": clock.setting(window),
            "coverage": settings.coverage,
            "max_waiting": max_waiting,
            "C": C,
            "epsilon": epsilon,
            "gamma": gamma,
        }
        if isinstance(known, str):
            everything = checks.choice("known, if not a list,", known, defaults.KNOWNS) == "all"
            self._known = None if everything or (known == "auto" and settings.horizon == 1) else []
        elif isinstance(known, Iterable):
            self._known = list(known)
        else:
            raise InputError(f'known must be "auto", "all", "none" or a list; got {known!r}.')
        self._parameters["known"] = known if isinstance(known, str) else "listed"
        self._engine = Engine(settings.with_members(self._parameters), History(0))
        self._waiting = Waiting(checks.whole("max_waiting", max_waiting, 1))
        self._sensors = columns.Columns(text_in=None, angles_in=columns.listed(angles))
        self._clock = clock.Clock()
        self._next_id, self._thin_at, self._revised = 0, 2 * KEPT_LABELS, False

    def predict_one(self, x: Row | None = None, at: Any = None) -> Prediction:
        """Predict a row, a sequence or a mapping matched by name. It then waits for its label.

        `at` is the row's time: a datetime, ISO 8601 text, or seconds since 1970.
        """
        (row, gaps), time = self._sensors.row(x), clock.seconds(at)
        if self._next_id == 0:
            self._start(x, len(row), at, table=False)
        self._sensors.remember(x)
        return self._predict(row, gaps, time)

    def peek(self, x: Row | None = None, at: Any = None) -> Prediction:
        """Return what `predict_one` would, without keeping the row. Without `at`, it is on time."""
        (row, gaps), time = self._sensors.row(x), clock.seconds(at)
        if self._next_id == 0:
            return Prediction(0, math.nan, math.nan, math.nan, "warmup")
        engine = self._current()
        wall = engine.history.wall(self._next_id, time, self._step(), mend=False)
        return self._issued(
            engine.guess(engine.history.stage(self._next_id, wall, row, gaps)), gaps
        )

    def label(self, row_id: int, y: float | None) -> None:
        """Give a row its label, whenever it comes. Calling again corrects it. NaN is no label.

        Raises
        ------
        KeyError
            If the row is unknown, was forgotten, has left the window, or waited too long.
        """
        position, table = self._position(row_id), self._engine.history.table
        if row_id not in self._waiting and table[KNOWN, position] == np.inf:
            raise _not_held(row_id)
        if math.isnan(value := label_value(y)):
            return
        if row_id in self._waiting:
            self._give(int(row_id), position, value)
        elif table[Y, position] != value and self._revised:
            self._engine.history.relabel(position, value)
        elif table[Y, position] != value:
            self._revised = True  # until the correction is whole
            self._revised = not self._engine.correct(position, value)

    def row_at(self, time: Any) -> int | None:
        """Return the id of the last row at or before a time, or None if it is no longer held."""
        if self._next_id == 0:
            return None
        if self._clock.last is None:
            raise InputError("These rows have no times, so none can be found by its time.")
        history, when = self._engine.history, clock.seconds(time)
        if (position := history.last_by(when)) < 0:
            return None
        row = int(history.table[ID, position])
        held = row in self._waiting or history.table[KNOWN, position] < np.inf
        followed = row + 1 == self._next_id or history.position(row + 1) is not None
        return row if held and followed else None

    def forget(
        self, ids: int | Iterable[int] | None = None, between: tuple[Any, Any] | None = None
    ) -> int:
        """Remove rows and their labels from every member and every lag, and return how many.

        `between` is a first and a last time, both included; if the rows have no times, a first and
        a last id. None leaves an end open, and a last time that is a date covers its day.
        """
        if ids is None and between is None:
            raise InputError("Say which rows to forget, with `ids` or `between`.")
        if between is not None and np.shape(np.array(between, object)) != (2,):
            raise InputError(f"`between` takes a first and a last time; got {between!r}.")
        history = self._engine.history
        gone = np.zeros(history.n, bool) if between is None else self._between(*between)
        for row_id in () if ids is None else ids if isinstance(ids, Iterable) else [ids]:
            gone[self._position(row_id)] = True
        for row in history.table[ID, gone].astype(int).tolist():
            self._waiting.pop(row)
        if gone.any():  # even a row without a label may be a later one's delayed input
            history.remove(gone)
            self._revised = True
        return int(gone.sum())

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
        predictions: list[Prediction] = []
        cells: tuple[Any, ...] = (
            np.isnan(table).any(axis=1).tolist(),
            times.tolist(),
            labels.ravel().tolist(),
        )
        with ctrl_c_deferred() as allow_ctrl_c:
            if self._next_id == 0 and len(table):
                self._start(X, table.shape[1], at, table=True)
            try:
                for row, gaps, time, label in zip(table, *cells, strict=True):
                    predictions.append(self._predict(row, gaps, time))
                    if label == label:
                        self._give(self._next_id - 1, self._engine.history.n - 1, label)
                    allow_ctrl_c()
            finally:
                self._sensors.remember(X, len(predictions))
        return stacked(predictions)

    def forecast(self, steps: int) -> Prediction:
        """Continue the series for this many rows past its end. Nothing is learned or kept."""
        steps, engine = checks.whole("steps", steps, 1, MOST_STEPS), self._current()
        if not engine.settings.held.all():
            raise InputError(
                "Only a series without features that are known in advance can be continued, as "
                'their values are not at hand. Set known="none".'
            )
        ids, history = self._next_id + np.arange(steps), engine.history
        if engine.design is None or engine.blend.scored < WARMUP:
            return Prediction._make([ids, *np.full((3, steps), np.nan), np.full(steps, "warmup")])
        walls = history.on_time(ids, self._step())
        values, half = beyond.continued(engine, self._next_id, walls)
        bounds = engine.intervals.floor, engine.intervals.ceiling
        lower, upper = np.clip([values - half, values + half], *bounds)
        return Prediction(
            ids, values, np.fmin(lower, values), np.fmax(upper, values), np.full(steps, "ok")
        )

    def continue_at(self, time: Any) -> None:
        """Prepare for rows from a time on, which may lie before those that were learned.

        Those are then moved back by whole weeks, so that days and weeks stay in step.
        """
        history, start = self._engine.history, clock.seconds(time)
        if self._clock.last is None or not history.n:
            return
        if (ahead := history.table[WALL, -1] + self._step() / 2 - start) > 0:
            unit = 7 * DAY if clock.is_date(start) else self._step()
            history.move_back(unit * math.ceil(ahead / unit))
            self._clock = clock.Clock(interval=self._clock.interval, elapsed=self._clock.elapsed)

    def future_times(self, steps: int) -> Floats:
        """Return the times of the rows of `forecast`, in seconds since 1970; NaN without times."""
        steps, table = checks.whole("steps", steps, 0, MOST_STEPS), self._engine.history.table
        timed = np.flatnonzero(~np.isnan(table[TIME]))[-LATEST_TIMES:]
        ahead = self._next_id - (table[ID, timed[-1]] if len(timed) else 0) + np.arange(steps)
        return continued(table[TIME, timed], table[ID, timed], ahead.astype(int))

    @property
    def seasons(self) -> list[int]:
        """The periods that have been found, in the usual steps between rows."""
        plan = self._current().design
        return findings.seasons(plan) if plan else []

    def summary(self) -> dict[str, Any]:
        """Return the parameters, the counts, what was found, and the members, the leader first."""
        engine, parameters = self._current(), dict(self._parameters)
        if parameters["known"] == "listed":
            parameters["known"] = list(self._known or ())
        parameters["angles"] = list(self._sensors.angles_in)
        plan, solvers = engine.design, [each.solver for each in engine.pool if each]
        return {
            "model": self._kind,
            "parameters": parameters,
            "features": self._sensors.names or self._sensors.count,
            "rows": {
                "seen": self._next_id,
                "learned": len(engine.window()),
                "waiting": len(self._waiting.rows),
            },
            "lags": plan.recipe.lags.tolist() if plan else [],
            "seasons": self.seasons,
            "delays": findings.delays(plan, self._sensors) if plan else {},
            "members": findings.shares(engine),
            "clock steps back": self._clock.steps_back,
            "recent error": engine.intervals.slow_error,
            "optimality violation": max(map(optimality.violation, solvers), default=0.0),
        }

    def _after_loading(self) -> None:
        if not (settings := self._engine.settings).members:  # migrated: it brings only its rows
            self._engine.settings = settings.with_members(self._parameters)

    def _before_saving(self) -> None:
        self._current()  # so that a forgotten row is in no member

    def _start(self, x: Any, features: int, at: Any, *, table: bool) -> None:
        settings, fixed = self._engine.settings, copy.copy(self._sensors)
        if features == 0 and settings.lags == 0:
            raise InputError("There is nothing to predict from: give features, or lags above 0.")
        clock.require_time(at, settings.span)
        fixed.fix(x, features, table=table)
        known = range(features)
        if self._known is not None:
            known = columns.positions("known", self._known, fixed.names, fixed.count or 0)  # type: ignore[assignment]
        self._sensors = fixed
        held = np.array([0 if j in known else settings.horizon for j in fixed.owners()], np.int64)
        self._engine = Engine(settings._replace(held=held), History(features))

    def _current(self) -> Engine:
        """Return the engine, made again if labels were revised: many revisions cost one replay."""
        if self._revised or self._engine.is_overdue():
            self._waiting.drop_guesses()
            self._engine, self._revised = self._engine.replayed(self._clock.elapsed), False
        return self._engine

    def _step(self) -> float:
        plan = self._engine.design
        return (
            plan.recipe.step if plan and plan.recipe.axis == WALL else self._clock.interval or 1.0
        )

    def _predict(self, row: Floats, gaps: bool, time: float) -> Prediction:
        engine, waiting = self._current(), self._waiting
        history, settings, elapsed = engine.history, engine.settings, self._clock.tick(time)
        if history.n >= self._thin_at:
            reach = FARTHEST_LAG if isinstance(settings.lags, str) else settings.lags
            asked, _ = rows_and_span(self._parameters["window"])  # all of it can still be corrected
            labels = max(asked + reach + settings.horizon, KEPT_LABELS)
            history.thin(
                labels, next(iter(waiting.rows), self._next_id), delays.REACH + settings.horizon
            )
            self._thin_at = history.n + max(history.n // 4, KEPT_LABELS // 4)
        wall = history.wall(self._next_id, time, self._step(), mend=True)
        position = history.stage(self._next_id, wall, row, gaps)
        history.add(math.nan if self._clock.last is None else self._clock.last, elapsed)
        engine.expire(elapsed)
        guess = engine.guess(position)
        prediction = self._issued(guess, gaps)
        waiting.add(self._next_id, guess)
        self._next_id += 1
        if (due := self._next_id - settings.horizon) in waiting.early:
            engine.learn(self._position(due), self._next_id, waiting.pop(due))
        return prediction

    def _issued(self, guess: Guess | None, gaps: bool) -> Prediction:
        if guess is None or self._engine.blend.scored < WARMUP:
            return Prediction(self._next_id, math.nan, math.nan, math.nan, "warmup")
        value, half, bounded = guess.value, guess.half_width, self._engine.intervals.bounded
        lower, upper = min(bounded(value - half), value), max(bounded(value + half), value)
        return Prediction(self._next_id, value, lower, upper, "filled" if gaps else "ok")

    def _give(self, row_id: int, position: int, y: float) -> None:
        """Learn a waiting row's label, or hold it back until the horizon allows."""
        engine = self._current()
        engine.history.table[Y, position], guess = y, self._waiting.pop(row_id)
        if row_id + engine.settings.horizon > self._next_id:
            self._waiting.early[row_id] = guess
        else:
            engine.learn(position, self._next_id, guess)

    def _position(self, row_id: Any) -> int:
        whole = isinstance(row_id, int | np.integer) and not isinstance(row_id, bool)
        if not whole or (position := self._engine.history.position(int(row_id))) is None:
            raise _not_held(row_id)
        return position

    def _between(self, first: Any, last: Any) -> Any:
        """Return which rows of the history lie between two times or, without times, two ids."""
        untimed = self._clock.last is None
        if untimed and not all(
            end is None or isinstance(end, int | np.integer) for end in (first, last)
        ):
            raise InputError("These rows have no times, so `between` takes a first and a last id.")
        times = self._engine.history.table[ID if untimed else TIME]
        start, stop = clock.seconds(first), clock.last_second(last)
        if start > stop:
            raise InputError(f"`between` ends before it starts: {first!r} to {last!r}. Swap them.")
        return ~((times < start) | (times > stop) | np.isnan(times))


def _not_held(row_id: Any) -> KeyError:
    return KeyError(
        f"No row with the id {row_id!r} is held: it is yet to come, was forgotten, has left the "
        "window, or waited for more than max_waiting rows."
    )


def label_value(y: Any) -> float:
    """Return a label as a number, or NaN for a gap."""
    try:
        value = math.nan if is_gap(y) else float(y)
    except (TypeError, ValueError):
        raise InputError(f"A label must be a number; got {y!r}.") from None
    return value if abs(value) <= checks.LARGEST else math.nan
