"""Alarms on raw sensor rows, with nothing to tune."""

import math
from collections.abc import Hashable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from streamsvm import checks, clock, columns
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import unchecked
from streamsvm.core.monitor import verdict
from streamsvm.core.svdd import summary
from streamsvm.errors import InputError
from streamsvm.monitor import defaults
from streamsvm.monitor.defaults import POLICIES
from streamsvm.monitor.events import Event, Log
from streamsvm.monitor.watcher import MonitorSettings, Watcher
from streamsvm.one_row import Row
from streamsvm.saving.saveable import Saveable
from streamsvm.threads import ctrl_c_deferred

LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION = 10, 4096, 1024
LEAST_WARMUP, MOST_WARMUP = 20, 100_000
LEAST_RATE, MOST_RATE = 1e-5, 0.5
LONE_SENSOR_LAGS = 3

STRETCH, LONGEST_STRETCH = 2**27, 8192
"""Between looks for Ctrl-C, `stream` touches about this many entries, in at most this many rows."""

_STATUSES = np.array(verdict.STATUSES)
_run = unchecked(verdict.run)


class Verdict(NamedTuple):
    """The verdict on one row; from `stream`, an array in each field.

    Attributes
    ----------
    id : int
        The row's number, from 0.
    score : float
        Higher is more anomalous. NaN, like `p_value` and `contributions`, while warming up.
    p_value : float
        The share of recent normal rows that scored as high.
    alarm : bool
        Whether `p_value` is at most the false-alarm rate.
    status : str
        "warmup"; "calibrating" (too few scores yet for any but gross faults); "normal"; "filled" (a
        gap was filled); "missing" (no reading at all); "alarm"; "holding" (alarms persist, and
        nothing is learned); "stuck" (a reading has frozen); or "new normal".
    contributions : ndarray or dict
        Each sensor's share of the score; they sum to 1. A dict if the row was a mapping.
    threshold : float
        The row alarms if its score is over this. NaN without a score.
    """

    id: Any
    score: Any
    p_value: Any
    alarm: Any
    status: Any
    contributions: Any
    threshold: Any


class Monitor(Saveable):
    """Raises alarms on raw sensor rows, at a false-alarm rate that you set, and names the sensor.

    It is an ORLS-SVDD on rows that it scales itself, from past rows only. NaN and infinity are
    gaps. Other bad input raises `ValueError`, and the monitor is then unchanged.

    Parameters
    ----------
    window : int, str or timedelta
        The learned rows that stand for normal: a count, or a duration such as "14d".
    warmup : int
        The first rows, taken as normal, that get no score.
    false_alarm_rate : float
        The share of normal rows that may alarm.
    policy : {"hold", "learn", "frozen"}
        "hold" learns normal rows, and stops while alarms persist. It takes the present as the new
        normal, and says so, after 1,024 such rows, or 128 if they are only just over the threshold.
        "learn" learns every row, and so soon absorbs a lasting fault. "frozen" learns only the
        warm-up.
    lags : int or "auto"
        How many earlier rows are judged with each row. "auto" is 3 for a lone sensor, else 0.

    Examples
    --------
    >>> import numpy as np
    >>> from streamsvm import Monitor
    >>> monitor = Monitor()
    >>> _ = monitor.stream(np.random.default_rng(0).normal(size=(500, 3)))
    >>> verdict = monitor.observe([0.1, 9.0, -0.3])
    >>> verdict.alarm, int(verdict.contributions.argmax())
    (True, 1)
    """

    _kind = "Monitor"
    _settings: MonitorSettings
    _sensors: columns.Columns
    _clock: clock.Clock
    _log: Log
    _next_id: int
    _watcher: Watcher  # from the first row on

    def __init__(
        self,
        window: int | str | timedelta = defaults.WINDOW,
        warmup: int = defaults.WARMUP,
        false_alarm_rate: float = defaults.FALSE_ALARM_RATE,
        policy: str = defaults.POLICY,
        lags: int | str = defaults.LAGS,
    ) -> None:
        if isinstance(lags, str):
            checks.choice("lags, if not a number,", lags, ["auto"])
        self._settings = MonitorSettings(
            *clock.window(window, LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION),
            checks.whole("warmup", warmup, LEAST_WARMUP, MOST_WARMUP),
            checks.number("false_alarm_rate", false_alarm_rate, LEAST_RATE, MOST_RATE),
            POLICIES.index(checks.choice("policy", policy, POLICIES)),
            0 if isinstance(lags, str) else checks.whole("lags", lags, 0, columns.MOST_COLUMNS - 1),
        )
        self._parameters = {
            "window": clock.setting(window),
            "warmup": warmup,
            "false_alarm_rate": false_alarm_rate,
            "policy": policy,
            "lags": lags,
        }
        self._sensors, self._clock, self._log = columns.Columns(), clock.Clock(), Log([])
        self._next_id = 0

    def observe(self, x: Row, at: Any = None) -> Verdict:
        """Judge a row, a sequence or a mapping matched by name; then learn it if the policy does.

        `at` is the row's time: a datetime, ISO 8601 text, or seconds since 1970.
        """
        (row, gaps), time = self._sensors.row(x), clock.seconds(at)
        if self._sensors.count is None:
            self._start(x, len(row), at, table=False)
        elapsed, out, status = self._one_row
        elapsed[0] = self._clock.tick(time)
        self._judge(row[None], elapsed, out, status)
        row_id, code, shares = self._next_id, status.item(), out[0, 3:].copy()
        score, p_value = out.item(0), out.item(1)
        self._next_id += 1
        alarm = p_value <= self._settings.rate
        if gaps or self._log.missing:
            self._log.gaps(row_id, time, self._watcher.state.absent)
        if alarm or code == verdict.NEW_NORMAL:
            self._note(row_id, time, out[0], code)
        named = (
            dict(zip(self.names, shares.tolist(), strict=True))
            if isinstance(x, Mapping)
            else shares
        )
        return Verdict(row_id, score, p_value, alarm, verdict.STATUSES[code], named, out.item(2))

    def peek(self, x: Row) -> float:
        """Return the score that `observe` would give a row, and change nothing."""
        row, _ = self._sensors.row(x)
        return math.nan if self._sensors.count is None else self._watcher.peek(row)

    def stream(self, X: ArrayLike, at: ArrayLike | None = None) -> Verdict:
        """Judge each row in turn, as `observe` would."""
        table = self._sensors.table(X)
        times = clock.all_seconds(at, len(table))
        out, status = np.empty((len(table), table.shape[1] + 3)), np.empty(len(table), np.int64)
        ids = self._next_id + np.arange(len(table))
        if len(table):
            with ctrl_c_deferred() as allow_ctrl_c:
                if self._sensors.count is None:
                    self._start(X, table.shape[1], at, table=True)
                for part in self._stretches(len(table)):
                    self._take(table[part], times[part], out[part], status[part])
                    allow_ctrl_c()
        alarms = out[:, 1] <= self._settings.rate
        return Verdict(ids, out[:, 0], out[:, 1], alarms, _STATUSES[status], out[:, 3:], out[:, 2])

    def accept(self) -> None:
        """Declare the present behaviour the new normal.

        The monitor starts again from the rows since the alarms began. If those are under 100, it
        warms up until it has that many.
        """
        if self._next_id:
            self._watcher.accept()
            self._log.new_normal("accepted", self._next_id - 1, clock.seconds(self._clock.last))

    @property
    def events(self) -> list[Event]:
        """The newest 1,000 events and any that are still open, by their start."""
        return self._log.events()

    def take_finished_events(self) -> list[Event]:
        """Return the events that have ended, in that order, and remove them from `events`."""
        self._log.pass_to(self._next_id)
        taken = list(self._log.finished)
        self._log.finished.clear()
        return taken

    @property
    def names(self) -> Sequence[Hashable]:
        """The sensors, in the order of `contributions`: their names, or else their positions."""
        return self._sensors.names or range(self._sensors.count or 0)

    def summary(self) -> dict[str, Any]:
        """Return the parameters, the counts and a check of the detector."""
        facts: dict[str, Any] = {"model": self._kind, "parameters": dict(self._parameters)}
        if self._sensors.count is None:
            return facts
        watcher = self._watcher
        facts |= {
            "features": self._sensors.names or self._sensors.count,
            "rows": {
                "seen": self._next_id,
                "stored": len(watcher.solver),
                "held": int(watcher.now.held),
            },
            "events": len(self.events),
            "clock steps back": self._clock.steps_back,
        }
        if len(watcher.solver):
            facts["rows treated as"] = "a time series" if watcher.design.serial else "independent"
            facts["optimality violation"] = summary.violation(watcher.solver)
        return facts

    def _before_saving(self) -> None:
        self._log.pass_to(self._next_id)

    def _start(self, x: Any, count: int, at: Any, *, table: bool) -> None:
        if not 0 < count * (self._settings.lags + 1) <= columns.MOST_COLUMNS:
            raise InputError(
                f"A monitor takes 1 to {columns.MOST_COLUMNS:,} columns, lags included; got "
                f"{count} sensors with {self._settings.lags} lags."
            )
        clock.require_time(at, self._settings.span)
        fixed = columns.Columns()
        fixed.fix(x, count, table=table)
        settings = self._settings
        if count == 1 and self._parameters["lags"] == "auto":
            settings = settings._replace(lags=LONE_SENSOR_LAGS)
        self._watcher, self._sensors = Watcher(settings, count), fixed
        self._log = Log(self.names)
        self._allocate_one_row()

    def _allocate_one_row(self) -> None:
        self._one_row = np.empty(1), np.empty((1, len(self.names) + 3)), np.empty(1, np.int64)

    _after_loading = _allocate_one_row

    def _judge(self, X: Floats, elapsed: Floats, out: Floats, status: Ints) -> None:
        """Run the compiled loop over rows; see `core.monitor.verdict.run`."""
        w = self._watcher
        try:
            while request := _run(w.state, w.design, w.solver.state, X, elapsed, out, status):
                if w.answer(request):
                    status[w.now.cursor - 1] = verdict.NEW_NORMAL
        except BaseException:
            w.now.cursor = 0
            if not len(w.solver) and not w.now.warming:
                w.now.warming = 1
            raise

    def _stretches(self, rows: int) -> list[slice]:
        state = self._watcher.state
        work = self._settings.rows**2 + 2 * len(state.average) ** 2 + len(state.scores)
        size = min(max(1, STRETCH // work), LONGEST_STRETCH)
        return [slice(start, start + size) for start in range(0, rows, size)]

    def _take(self, table: Floats, times: Floats, out: Floats, status: Ints) -> None:
        absent, gaps = self._watcher.state.absent.copy(), np.isnan(table)
        self._judge(table, self._clock.ticks(times), out, status)
        notable = (out[:, 1] <= self._settings.rate) | (status == verdict.NEW_NORMAL)
        holed = np.asarray(gaps.any(axis=1))
        holed |= np.append(absent.any(), holed[:-1])  # the row after a gap may end an event
        for i in np.flatnonzero(notable | holed).tolist():
            if holed[i]:
                absent = (absent + 1) * gaps[i]
                self._log.gaps(self._next_id + i, times.item(i), absent)
            if notable[i]:
                self._note(self._next_id + i, times.item(i), out[i], status[i])
        self._next_id += len(table)

    def _note(self, row_id: int, time: float, line: Floats, code: int) -> None:
        if line[1] <= self._settings.rate:
            self._log.alarm(row_id, time, line.item(0), line[3:])
        if code == verdict.NEW_NORMAL:
            self._log.new_normal("new normal", row_id, time)
