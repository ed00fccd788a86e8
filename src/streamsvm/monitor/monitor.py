"""Alarms on raw sensor rows, with nothing to tune."""

import copy
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from streamsvm import angles, checks, clock, columns
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.monitor import verdict
from streamsvm.core.monitor.verdict import SHARES
from streamsvm.core.svdd import summary
from streamsvm.errors import InputError
from streamsvm.monitor import defaults
from streamsvm.monitor.defaults import POLICIES
from streamsvm.monitor.events import Event, Log
from streamsvm.monitor.normal import WIDE
from streamsvm.monitor.roles import Roles
from streamsvm.monitor.watcher import MonitorSettings, Watcher, judge
from streamsvm.one_row import Row
from streamsvm.saving.saveable import Saveable
from streamsvm.threads import ctrl_c_deferred, locked

LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION = 10, 4096, 1024
LEAST_WARMUP, MOST_WARMUP = 20, 100_000
LEAST_RATE, MOST_RATE = 1e-5, 0.5

STRETCH, LONGEST_STRETCH = 2**27, 8192
"""Between looks for Ctrl-C, `stream` touches about this many entries, in at most this many rows."""

_STATUSES = np.array(verdict.STATUSES)


class Verdict(NamedTuple):
    """The verdict on one row; from `stream`, an array in each field.

    Attributes
    ----------
    id : int
        The row's number, from 0.
    score : float
        Higher is more anomalous. NaN, like `p_value` and `contributions`, while warming up.
    p_value : float
        A bound on the share of normal rows that score as high.
    alarm : bool
        Whether `p_value` is at most the false-alarm rate.
    status : str
        "warmup"; "normal"; "filled" (a gap was filled); "missing" (no reading at all); "changeover"
        (between two known operating states, so no alarm); "alarm"; "holding" (alarms persist, and
        nothing is learned); "stuck" (a reading has frozen); or "new normal".
    contributions : ndarray or dict
        Each sensor's share of the score; they sum to 1. A dict if the row was a mapping.
    threshold : float
        The row alarms if its score is over this. NaN without a score.
    expected : ndarray or dict
        What each sensor should have read, in its own units. NaN without a score.
    """

    id: Any
    score: Any
    p_value: Any
    alarm: Any
    status: Any
    contributions: Any
    threshold: Any
    expected: Any


class Monitor(Saveable):
    """Raises alarms on raw sensor rows, names the sensor, and says what it should have read.

    Each sensor is compared with what the others, the operating state and the time of day and week
    imply, and an ORLS-SVDD judges the row as a whole, all from past rows only. NaN and infinity are
    gaps. Other bad input raises `ValueError`, and the monitor is then unchanged.

    Parameters
    ----------
    window : int, str or timedelta
        The rows that the ORLS-SVDD keeps: a count, or a duration such as "14d".
    warmup : int
        The first rows, taken as normal, that get no score.
    false_alarm_rate : float
        The most that normal rows may alarm, as a share of them.
    policy : {"hold", "learn", "frozen"}
        "hold" stops learning while alarms persist, and adapts to them only after hundreds of rows.
        "learn" adapts within a few dozen. Either way the event stays open. "frozen" learns only the
        warm-up.
    lags : int or "auto"
        How many earlier rows help to tell a sudden change. "auto" is 1, or 0 past 200 columns.
    context : sequence
        The names or positions of columns that explain the others, and never alarm. One whose first
        value is text or a gap may hold text, such as a mode.
    angles : sequence
        The names or positions of columns of degrees on a circle, such as a wind's direction.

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
    _context: list[Hashable]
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
        context: Iterable[Hashable] | None = (),
        angles: Iterable[Hashable] | None = (),
    ) -> None:
        if isinstance(lags, str):
            checks.choice("lags, if not a number,", lags, ["auto"])
        self._settings = MonitorSettings(
            *clock.window(window, LEAST_WINDOW, MOST_WINDOW, MOST_IN_DURATION),
            checks.whole("warmup", warmup, LEAST_WARMUP, MOST_WARMUP),
            checks.number("false_alarm_rate", false_alarm_rate, LEAST_RATE, MOST_RATE),
            POLICIES.index(checks.choice("policy", policy, POLICIES)),
            1 if isinstance(lags, str) else checks.whole("lags", lags, 0, columns.MOST_COLUMNS - 1),
        )
        self._parameters = {
            "window": clock.setting(window),
            "warmup": warmup,
            "false_alarm_rate": false_alarm_rate,
            "policy": policy,
            "lags": lags,
        }
        self._context, self._clock = columns.listed(context), clock.Clock()
        self._sensors = columns.Columns(text_in=self._context, angles_in=columns.listed(angles))
        self._log, self._next_id = Log([], np.zeros(0, np.int64)), 0

    def observe(self, x: Row, at: Any = None) -> Verdict:
        """Judge a row, a sequence or a mapping matched by name; then learn it if the policy does.

        `at` is the row's time: a datetime, ISO 8601 text, or seconds since 1970.
        """
        (row, gaps), time = self._sensors.row(x), clock.seconds(at)
        if self._sensors.count is None:
            self._start(x, len(row), at, table=False)
        self._sensors.remember(x)
        row_id, (times, out, status) = self._next_id, self._one_row
        times[0], leap = time, self._clock.leap
        self._clock.tick(time)
        if leap is not self._clock.leap:
            self._log.pause(row_id - 1, *self._clock.leap)
        self._judge(row[None], times, out, status, gaps)
        line, count = out[0].copy(), len(self.names)
        score, p_value, threshold = line[:SHARES].tolist()
        shares, expected = line[SHARES : SHARES + count], line[SHARES + len(row) :][:count]
        if isinstance(x, Mapping):
            shares, expected = (
                dict(zip(self.names, part.tolist(), strict=True)) for part in (shares, expected)
            )
        code = verdict.STATUSES[status.item()]
        return Verdict(row_id, score, p_value, score > threshold, code, shares, threshold, expected)

    def peek(self, x: Row) -> float:
        """Return the score that `observe` would give a row, and change nothing."""
        row, _ = self._sensors.row(x)
        if self._sensors.count is None:
            return math.nan
        return self._watcher.peek(row, clock.seconds(self._clock.last))

    def stream(self, X: ArrayLike, at: ArrayLike | None = None) -> Verdict:
        """Judge each row in turn, as `observe` would."""
        table = self._sensors.table(X)
        times = clock.all_seconds(at, len(table))
        width = table.shape[1]
        out, status = np.empty((len(table), SHARES + 2 * width)), np.empty(len(table), np.int64)
        ids = self._next_id + np.arange(len(table))
        if len(table):
            with ctrl_c_deferred() as allow_ctrl_c:
                if self._sensors.count is None:
                    self._start(X, table.shape[1], at, table=True)
                try:
                    for part in self._stretches(len(table)):
                        self._take(table[part], times[part], out[part], status[part])
                        allow_ctrl_c()
                finally:
                    self._sensors.remember(X, self._next_id - int(ids[0]))
        count = self._sensors.count or width
        score, p_value, threshold = out[:, :SHARES].T
        shares, expected = out[:, SHARES : SHARES + count], out[:, SHARES + width :][:, :count]
        alarm = score > threshold
        return Verdict(ids, score, p_value, alarm, _STATUSES[status], shares, threshold, expected)

    def accept(self) -> None:
        """Declare the present behaviour normal, and end the open alarms.

        If new levels of a few sensors explain the alarms, only those levels move. Otherwise, unless
        it has adapted already, the monitor starts again from the rows since the alarms began. If
        those are under 100, it warms up until it has that many.
        """
        if self._next_id:
            self._watcher.accept()
            self._log.accepted(self._next_id - 1, clock.seconds(self._clock.last))

    def start_over(self) -> None:
        """Keep what was learned, for other rows at any time. Ids and events begin anew."""
        if self._sensors.count is not None:
            self._watcher.start_over()
            self._log = Log(self.names, np.zeros(self._sensors.count, np.int64))
            self._clock, self._next_id = clock.Clock(), 0

    @property
    def false_alarm_rate(self) -> float:
        """The most that normal rows may alarm. Set it at any time; what was learned stays."""
        return self._settings.rate

    @false_alarm_rate.setter
    @locked
    def false_alarm_rate(self, rate: float) -> None:
        rate = checks.number("false_alarm_rate", rate, LEAST_RATE, MOST_RATE)
        self._settings = self._settings._replace(rate=rate)
        self._parameters["false_alarm_rate"] = rate
        if self._sensors.count is not None:
            self._watcher.set_rate(rate)

    @property
    def events(self) -> list[Event]:
        """The newest 1,000 events and any that are still open, by their start."""
        return self._log.events(self._next_id - 1, clock.seconds(self._clock.last))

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
        parameters = self._parameters | {"context": list(self._context)}
        parameters["angles"] = list(self._sensors.angles_in)
        facts: dict[str, Any] = {"model": self._kind, "parameters": parameters}
        if self._sensors.count is None:
            return facts
        watcher, present = self._watcher, self._watcher.present
        facts |= {
            "features": self._sensors.names or self._sensors.count,
            "rows": {
                "seen": self._next_id,
                "stored": len(present.detector),
                "held": int(watcher.now.alarms),
            },
            "events": len(self.events),
            "operating states": len(watcher.states),
            "clock steps back": self._clock.steps_back,
        }
        if watcher.states:
            counting = present.normal.sensors["counter"]
            facts["counters"] = [name for name, on in zip(self.names, counting, strict=False) if on]
            facts["rows treated as"] = (
                "a time series" if present.normal.now[0].serial else "independent"
            )
            facts["optimality violation"] = summary.violation(present.detector)
        return facts

    def _before_saving(self) -> None:
        self._log.pass_to(self._next_id)

    def _start(self, x: Any, count: int, at: Any, *, table: bool) -> None:
        settings, fixed = self._settings, copy.copy(self._sensors)
        if count > WIDE and self._parameters["lags"] == "auto":
            settings = settings._replace(lags=0)
        if not 0 < count * (settings.lags + 1) <= columns.MOST_COLUMNS:
            raise InputError(
                f"A monitor takes 1 to {columns.MOST_COLUMNS:,} columns, lags included; got "
                f"{count} sensors with {settings.lags} lags."
            )
        clock.require_time(at, settings.span)
        fixed.fix(x, count, table=table)
        own = fixed.count or 0
        named = columns.positions("context", self._context, fixed.names, own)
        roles = Roles(np.isin(fixed.owners(), named), np.zeros(count, np.int64))
        if roles.context.all():
            raise InputError("Every column is context, so none is left to watch. Name fewer.")
        for sine, cosine in enumerate(fixed.angles, count - len(fixed.angles)):
            roles.sine[cosine] = 0 if roles.context[cosine] else sine
        self._watcher, self._sensors = Watcher(settings, roles), fixed
        self._log = Log(self.names, np.zeros(own, np.int64))
        self._after_loading()

    def _after_loading(self) -> None:
        width = self._watcher.width if self._sensors.count else 0
        self._one_row = np.empty(1), np.empty((1, SHARES + 2 * width)), np.empty(1, np.int64)

    def _stretches(self, rows: int) -> list[slice]:
        work = self._settings.rows**2 + 25 * self._watcher.width**2
        size = min(max(1, STRETCH // work), LONGEST_STRETCH)
        return [slice(start, start + size) for start in range(0, rows, size)]

    def _take(self, table: Floats, times: Floats, out: Floats, status: Ints) -> None:
        """Judge rows, in parts that end where the times leap."""
        done, leap, gaps = 0, self._clock.leap, bool(np.isnan(table).any())
        for i in np.flatnonzero(~np.isnan(times)).tolist():
            self._clock.tick(times.item(i))
            if leap is not self._clock.leap:
                self._judge(table[done:i], times[done:i], out[done:i], status[done:i], gaps)
                done, leap = i, self._clock.leap
                self._log.pause(self._next_id - 1, *leap)
        self._judge(table[done:], times[done:], out[done:], status[done:], gaps)

    def _judge(self, X: Floats, times: Floats, out: Floats, status: Ints, gaps: bool) -> None:
        """Run the compiled loop, and keep the events in step with each request that it makes."""
        watcher, now, done = self._watcher, self._watcher.now, 0
        now.cursor = 0
        while done < len(X):
            request = judge(*watcher.buffers(), X, times, out, status)
            stop = now.cursor if request else len(X)
            readings, lines = X[done:stop], out[done:stop]
            if self._sensors.angles:
                readings, lines = self._in_degrees(readings, lines)
            holed = gaps or np.count_nonzero(self._log.absent)
            if holed or stop > done + 1 or status[done] >= verdict.ALARM:
                self._note(readings, times[done:stop], status[done:stop], lines)
            self._next_id, done = self._next_id + int(stop - done), stop
            if request:
                watcher.answer(request)
                self._follow_changes(request, times, status, done)

    def _in_degrees(self, X: Floats, out: Floats) -> tuple[Floats, Floats]:
        """Join each angle's cosine and sine again in the verdicts, and return copies for events.

        In those, an expected angle is within half a turn of its reading, which tells high from low.
        """
        places, readings = self._sensors.angles, X.copy()
        sines = slice(-len(places), None)
        shares, expected = np.hsplit(out[:, SHARES:], 2)
        shares[:, places] += shares[:, sines]
        for each in readings, expected:
            each[:, places] = angles.of(each[:, places], each[:, sines])
        lines = out.copy()
        beside = np.hsplit(lines[:, SHARES:], 2)[1]
        beside[:, places] = angles.nearest(expected[:, places], readings[:, places])
        return readings, lines

    def _note(self, X: Floats, times: Floats, status: Ints, out: Floats) -> None:
        gaps, alarmed = np.isnan(X), status >= verdict.ALARM
        holed = np.asarray(gaps.any(axis=1))
        holed |= np.append(self._log.absent.any(), holed)[:-1]  # a row after a gap may end an event
        for i in np.flatnonzero(alarmed | holed).tolist():
            if holed[i]:
                self._log.gaps(self._next_id + i, times.item(i), gaps[i])
            if alarmed[i]:
                self._log.alarm(self._next_id + i, times.item(i), X[i], out[i])

    def _follow_changes(self, request: int, times: Floats, status: Ints, done: int) -> None:
        owners = np.array(self._sensors.owners())
        if request & (verdict.MILD | verdict.LASTING):
            sensor = self._log.adapted(self._next_id - 1, times.item(done - 1))
            self._watcher.adapt(request, np.flatnonzero(owners == sensor))
            status[done - 1] = verdict.NEW_NORMAL
        if self._log.standing and request & (verdict.RETURNED | verdict.UNFAMILIAR):
            last = done if request & verdict.UNFAMILIAR else done - 1
            row = self._next_id + last - done
            displaced = owners[self._watcher.displaced()].tolist()
            self._log.returned(int(row), times.item(last), displaced)
