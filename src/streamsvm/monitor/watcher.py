"""Which operating state is the present one, and what becomes of a run of alarms."""

import copy
import logging
import math
from typing import Any, NamedTuple

import numpy as np

from streamsvm.core import buffers
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import unchecked
from streamsvm.core.kernels import RBF, Kernel
from streamsvm.core.monitor import state, verdict
from streamsvm.core.monitor.state import STRANGE, TIME, Normal, Stream
from streamsvm.core.svdd.solver import Settings, SVDDSolver
from streamsvm.monitor import constants, habits, normal
from streamsvm.monitor.constants import k
from streamsvm.monitor.operating_state import OperatingState
from streamsvm.monitor.roles import Roles

TUNED_RATE = 0.001
"""The false-alarm rate that goes with a threshold of 1."""

RECENT_ROWS = int(k.longest_hold + k.few)
"""The least that are kept. They hold the longest run of alarms, and show a sensor's habits."""

MOST_STATES, MOST_CANDIDATES = 5, 3

judge = unchecked(verdict.run)


class MonitorSettings(NamedTuple):
    """What a watcher is built to."""

    rows: int
    span: float
    warmup: int
    rate: float
    policy: int
    lags: int


class Watcher:
    """Holds the buffers of the compiled monitor, and does what it asks for.

    Attributes
    ----------
    states : list of OperatingState
        The present one last, and before it the others by when they were left.
    reference : Normal or None
        What was normal before the changes whose events are still open.
    """

    settings: MonitorSettings
    _context: Ints  # the roles, packed
    stream: Stream
    states: list[OperatingState]
    reference: Normal | None
    _collected: int  # the recent rows that the next state is learned from, once warm
    _candidates: list[Floats]  # lines of runs of alarms that may prove to be a state

    def __init__(self, settings: MonitorSettings, roles: Roles) -> None:
        lines, width = max(settings.warmup, RECENT_ROWS), len(roles.context)
        buffers.require_memory(20 * lines * width + 3 * settings.rows**2, settings.rows)
        self.settings, self._context, self._collected = settings, roles.packed(), settings.warmup
        self.stream = Stream(np.zeros(1, state.STREAM), np.full((lines, width + 2), np.nan))
        self.states, self.reference, self._candidates = [], None, []
        self.stream.now["warming"] = settings.warmup
        self._after_loading()

    def _after_loading(self) -> None:
        self.now, self._roles = self.stream.now[0], Roles.unpacked(self._context)
        self.now.policy, self.now.span = self.settings.policy, self.settings.span
        self.set_rate(self.settings.rate)
        if not self.states:  # the compiled loop needs something of the right type
            blank = normal.allocate(self._roles, 0, math.nan, 1)
            self._blank = OperatingState(
                blank, SVDDSolver.empty(Settings(Kernel(RBF, 1.0), 1.0, 0.0, 1.0, 1), 1)
            )
        if not self.states and not self.now.warming:  # a migrated monitor brings only its rows
            self._begin(self._recent(self._collected))

    @property
    def width(self) -> int:
        """The number of columns, those added for text and angles included."""
        return len(self._context)

    @property
    def present(self) -> OperatingState:
        """The state that rows are judged by."""
        return self.states[-1] if self.states else self._blank

    def buffers(self) -> tuple[Any, Stream, Normal, Any, Normal]:
        """Return the first arguments of `verdict.run`."""
        present = self.present
        reference = self.reference or present.normal
        return constants.TABLE, self.stream, present.normal, present.detector.state, reference

    def peek(self, x: Floats, last_time: float) -> float:
        """Return a row's score. It is judged, under a policy that learns nothing, on copies."""
        if self.now.warming:
            return math.nan
        trial, s = copy.copy(self), self.stream
        trial.stream = Stream(s.now.copy(), s.recent[[(self.now.seen - 1) % len(s.recent)] * 2])
        trial.states = [OperatingState(each.scratch(), each.detector) for each in self.states]
        trial.now, out = trial.stream.now[0], np.empty((1, verdict.SHARES + 2 * len(x)))
        trial.now.policy, trial.now.displaced, trial.now.cursor = state.FROZEN, 0, 0
        time = last_time + self.present.normal.now["step"]
        while not trial.now.cursor:
            request = judge(*trial.buffers(), x[None], time, out, np.empty(1, np.int64))
            if not trial.now.cursor:
                trial.answer(request)
        return out.item(verdict.SCORE)

    def answer(self, request: int) -> None:
        """Do what the compiled loop asks for, other than to adapt."""
        if request & verdict.WARMED:
            self._begin(self._recent(self._collected))
        if status := request & (verdict.WARMED - 1):
            self.present.detector.mend(status)
        if request & verdict.UNFAMILIAR:
            self._recognise()
        if request & verdict.RENEW:
            habits.forget_stopped(self.present.normal, self._recent(RECENT_ROWS))
            self.present.renew()
        if request & verdict.MISREAD:
            self._read_anew()
        if request & verdict.OVER:
            self._review_run()

    def adapt(self, request: int, columns: Ints) -> None:
        """Take a lasting change of a sensor's columns as normal, and watch for them to return."""
        present = self.present
        if self.reference is None:
            self.reference = present.scratch()._replace(
                weights=present.normal.weights.copy(),
                profiles=present.normal.profiles.copy(),
                sums=np.empty((0, 0)),
                held_sums=np.empty((0, 0)),
            )
            present.awaited = not request & verdict.MILD
        self.reference.sensors["displaced"][columns], self.now.displaced = k.few, 1
        if request & verdict.MILD:
            present.absorb()
        else:
            lines = self._recent(self.now.age)
            self._enter(self._learned(lines))
            self.present.passing = not _is_a_state(present.shift(lines), lines)
        self._end_run()

    def displaced(self) -> list[int]:
        """Return the sensors that have yet to return, and drop the reference if none has to."""
        if self.reference and not self.present.awaited:
            waiting: list[int] = np.flatnonzero(self.reference.sensors["displaced"]).tolist()
            if waiting:
                return waiting
        self._stop_waiting()
        return []

    def accept(self) -> None:
        """Take the present as normal, and what was normal before it as a fault."""
        now, adapted = self.now, self.reference is not None
        if now.warming:
            return
        self.states = [each for each in self.states if not each.awaited or each is self.present]
        self._stop_waiting()
        self.present.passing, now.others = False, len(self.states) - 1
        lines = self._recent(min(now.age, int(k.least_rows)) + 1)
        if now.alarms and (now.quiet > now.age / 2 or self.present.move_to(lines)):
            self._end_run()  # it is over, or only some levels have changed
        elif now.alarms or not adapted:
            warmup = self.settings.warmup
            rows = min(now.age or warmup, max(warmup, now.seen))
            enough = min(warmup, max(int(k.least_rows), 3 * self.width))
            self._collected, now.warming = max(rows, enough), max(enough - rows, 0)
            self._end_run()
            if not now.warming:
                self._begin(self._recent(rows))

    def set_rate(self, rate: float) -> None:
        """Change the false-alarm rate, on which nothing that was learned depends."""
        self.settings = self.settings._replace(rate=rate)
        self.now.rate, self.now.level = rate, (TUNED_RATE / rate) ** (1 / verdict.TAIL)

    def start_over(self) -> None:
        """Keep what was learned, but take the next row as following no other, and no alarm."""
        self._stop_waiting()
        self._end_run()
        if self.states:
            self.present.resume()
            self.present.normal.now["next_row"], self.present.passing = -1, False

    def _recent(self, count: int) -> Floats:
        ring, seen = self.stream.recent, self.now.seen
        return ring.take(np.arange(max(seen - min(count, len(ring)), 0), seen) % len(ring), 0)

    def _learned(self, lines: Floats) -> OperatingState:
        learned = OperatingState.learned(lines, self._roles, self.settings.lags, self.settings.rows)
        learned.normal.now["next_row"] = self.now.seen
        return learned

    def _begin(self, lines: Floats) -> None:
        """Put the state of some lines in the place of the present one."""
        self.states[-1:] = [self._learned(lines)]
        sensors = self.present.normal.sensors
        if len(unseen := np.flatnonzero(sensors["watched"] + sensors["context"] == 0)):
            enough = f"it has {k.few:g}, over {k.least_rows:g} rows"
            until = "accept()" if self.settings.policy == state.FROZEN else enough
            logging.getLogger("streamsvm").warning(
                "Sensor %d has too few readings to be watched, until %s.", unseen[0] + 1, until
            )

    def _enter(self, new: OperatingState) -> None:
        others = [each for each in self.states if each is not new and not each.passing]
        self.states = [*others[1 - MOST_STATES :], new]
        self.now.others = len(self.states) - 1

    def _recognise(self) -> None:
        """Change to a known state that the next row fits, or pass a row on its way there."""
        ring, seen = self.stream.recent, self.now.seen
        line, before = ring[seen % len(ring)], ring[(seen - 1) % len(ring)]
        x, (low, high) = line[:TIME], self.present.ranges()
        self.now.answer = verdict.JUDGE
        for other in reversed(self.states[:-1]):
            least, most = other.ranges()
            if not ((x < least) | (x > most)).any() and other.misfit(line, before) < 1:
                self.now.answer = verdict.JUDGE
                other.resume()
                self._enter(other)
                self._end_run()
                return
            between = not ((x < np.minimum(low, least)) | (x > np.maximum(high, most))).any()
            leaving = np.count_nonzero((x < low) | (x > high)) > 1
            if between and leaving and not self.now.alarms and self.now.changeover < k.few:
                self.now.answer = verdict.PASS

    def _read_anew(self) -> None:
        lines, sensors = self._recent(len(self.stream.recent)), self.present.normal.sensors
        lines, late = lines[lines[:, STRANGE] == 0], sensors["watched"] == 0
        read = ~np.isnan(lines[:, :TIME])
        # A few readings of a slow sensor say little of its range, so it has a warm-up of its own.
        warm = late & (sensors["context"] == 0) & read[: -int(k.least_rows)].any(axis=0)
        if ((read.sum(axis=0) >= k.few) & (warm | (sensors["reversals"] > k.few))).any():
            self._begin(lines)
        else:
            sensors["readings"][late] = sensors["reversals"] = 0

    def _review_run(self) -> None:
        """Remember a run of alarms as a state, if it was one and was long or has come before."""
        if self.settings.policy != state.FROZEN and self.now.alarms <= k.brief:
            habits.learn_peaks(self.present.normal, self._recent(RECENT_ROWS), self.now.age)
        lines = self._recent(age := self.now.age)
        lines = lines[lines[:, STRANGE] > 0]
        self._end_run()
        if len(lines) < k.few or len(lines) < age / 3 or self.settings.policy == state.FROZEN:
            return
        if not _is_a_state(shift := self.present.shift(lines), lines):
            return
        for place, earlier in enumerate(self._candidates):
            if np.abs(self.present.shift(earlier) - shift).max() < np.abs(shift).max() / 3:
                lines = np.vstack([self._candidates.pop(place), lines])
                break
        else:
            if len(lines) < k.longest_hold / 2:
                self._candidates = [*self._candidates[1 - MOST_CANDIDATES :], lines]
                return
        self.states = [*self.states[:-1][2 - MOST_STATES :], self._learned(lines), self.present]
        self.states[-2].normal.now["next_row"], self.now.others = -1, len(self.states) - 1

    def _end_run(self) -> None:
        self.now.age = self.now.alarms = self.now.log_scores = 0

    def _stop_waiting(self) -> None:
        self.reference, self.now.displaced = None, 0
        for each in self.states:
            each.awaited = False


def _is_a_state(shift: Floats, lines: Floats) -> bool:
    """Tell a way of running, which moves several sensors or stills them all, from a fault."""
    still = (np.diff(lines[len(lines) // 2 :, :TIME], axis=0) == 0).all()
    return bool(
        np.count_nonzero(np.abs(shift) > 1) > max(1, len(shift) / 4)
        or (still and np.abs(shift).max() > 1)
    )
