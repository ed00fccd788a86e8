"""The Python object that owns a monitor's state: it builds and rebuilds what is normal."""

import logging
import math
from typing import Any, NamedTuple

import numpy as np

from streamsvm.core import buffers
from streamsvm.core.buffers import Floats, copy_into
from streamsvm.core.monitor import state, verdict
from streamsvm.core.monitor.state import SCORE, SPAN, Design
from streamsvm.core.svdd import summary
from streamsvm.core.svdd.solver import SVDDSolver
from streamsvm.monitor import normal
from streamsvm.saving.serialiser import from_tree, to_tree

HISTORY = 1024
"""Learned rows from which scales and correlations are estimated."""

PERIOD, LONGEST_PERIOD, STEADY = 256, 2048, 0.15
"""Rows learned between rebuilds. That doubles while a rebuild moves no column's scale, or the
kernel's width, by this share."""

LEAST_SCORES, SCORES_PER_ALARM = 1000, 10
CHANCE = 0.0011
"""A hold begins at the least count of alarms that normal rows reach with at most this chance."""

MILD_HOLD, LONGEST_HOLD = 128, 1024
"""The lengths at which a mild hold, and any hold, ends in a new normal."""

MILD = 1.0
"""A hold is mild if its median score passes the threshold by at most this many times the distance
from the median normal score to the threshold."""

AFTER_ACCEPT = 100  # rows of the new normal that are enough to start again


class MonitorSettings(NamedTuple):
    """What a watcher is built to."""

    rows: int
    span: float
    warmup: int
    rate: float
    policy: int
    lags: int


class Watcher:
    """Holds the compiled monitor's buffers, and does what it asks for."""

    def __init__(self, settings: MonitorSettings, sensors: int) -> None:
        self.settings, D = settings, sensors * (settings.lags + 1)
        recent = max(settings.warmup, MILD_HOLD)
        history = max(HISTORY, settings.rows, settings.warmup)
        buffers.require_memory((recent + 4 * history) * 3 * D + 3 * settings.rows**2, settings.rows)
        scores = max(LEAST_SCORES, math.ceil(SCORES_PER_ALARM / settings.rate))
        self.state = state.allocate(sensors, settings.lags, recent, history, scores)
        now = self.now = self.state.now[0]
        now.policy, now.rate, now.span = settings.policy, settings.rate, settings.span
        now.hold_at, now.warming = _hold_count(settings.rate), settings.warmup
        now.mild_hold, now.longest_hold = MILD_HOLD, LONGEST_HOLD
        self._collected = settings.warmup  # recent rows that the next start is made from
        self.design = Design._make(
            np.empty((0, 0) if name in ("precision", "whitening") else 0) for name in Design._fields
        )
        self.solver = normal.first_detector(np.empty((0, 1)), 1, 0)

    def __getstate__(self) -> dict[str, Any]:
        arrays = {name: getattr(self.state, name) for name in state.SAVED}
        for name, used in (("recent", "seen"), ("history", "learned"), ("scores", "calibrated")):
            arrays[name] = arrays[name][: self.now[used]]
        return {
            "settings": to_tree(self.settings),
            "now": {name: self.now[name].item() for name in state.COUNTS},
            "arrays": {name: values.copy() for name, values in arrays.items()},
            "collected": self._collected,
            "design": to_tree(self.design),
            "solver": to_tree(self.solver),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Watcher.__init__(
            self, from_tree(MonitorSettings, saved["settings"]), len(saved["arrays"]["last"])
        )
        for name, value in saved["now"].items():
            self.now[name] = value
        for name in state.SAVED:
            copy_into(getattr(self.state, name), saved["arrays"][name])
        self._collected, self.design = saved["collected"], from_tree(Design, saved["design"])
        room = self.settings.rows * bool(len(self.design.centre))
        self.solver = from_tree(SVDDSolver, saved["solver"] | {"room": room})

    def answer(self, request: int) -> bool:
        """Do what `core.monitor.verdict.run` asked for, and say whether a hold has ended by it."""
        if request == verdict.WARMED:
            self._start(normal.smoothed(self._recent(self._collected)))
        elif request == buffers.STALE:
            self._rebuild()
        return request == verdict.REVIEW and self._review()

    def peek(self, x: Floats) -> float:
        """Return a row's score. It is judged, under a policy that learns nothing, on copies."""
        if self.now.warming:
            return math.nan
        s, out = self.state, np.empty((1, len(x) + 3))
        last = s.recent[[(self.now.seen - 1) % len(s.recent)] * 2]
        small = {name: getattr(s, name).copy() for name in ("now", *state.SAVED[3:])}
        small["now"]["policy"], small["alarmed"][:] = state.FROZEN, 0
        trial = s._replace(recent=last, **small)
        verdict.run(
            trial, self.design, self.solver.state, x[None], last[0, -1:], out, np.empty(1, np.int64)
        )
        return out.item(0)

    def accept(self) -> None:
        """Start again from the rows of the present run of alarms or, without one, the newest."""
        now, warmup = self.now, self.settings.warmup
        if now.warming:
            return
        present = min(now.held or warmup, warmup, now.seen)
        enough = min(warmup, max(AFTER_ACCEPT, 3 * len(self.design.centre)))
        if present >= enough:
            self._start(normal.smoothed(self._recent(present)))
        else:
            self._collected, now.warming, now.held = enough, enough - present, 0

    def _recent(self, count: int) -> Floats:
        return _newest(self.state.recent, self.now.seen, count)

    def _history(self) -> Floats:
        return _newest(self.state.history, self.now.learned, len(self.state.history))

    def _start(self, records: Floats) -> None:
        """Take these records as all that is normal."""
        s, rows = self.state, self.settings.rows
        records = records[-len(s.history) :]
        design = normal.design(records)
        solver = normal.first_detector(normal.embedded(design, records), rows, len(records))
        if design.serial or len(records) > rows:
            scores = normal.first_scores(records, rows, design.serial)[-len(s.scores) :]
        else:
            scores = summary.held_out_scores(solver)[-len(s.scores) :]
        s.history[: len(records)], s.scores[: len(scores)] = records, scores
        s.average[:], s.alarmed[:] = records[-1, 2 * len(s.average) : SCORE], 0
        self.now.learned, self.now.calibrated, self.now.held = len(records), len(scores), 0
        self.now.period = PERIOD
        self._adopt(design, solver, settled=True)
        if len(unseen := np.flatnonzero(np.isnan(design.centre[: len(s.last)]))):
            until = "accept()" if self.settings.policy == state.FROZEN else "it has 20"
            logging.getLogger("streamsvm").warning(
                "Sensor %d of %d has too few readings to be watched, until %s.",
                unseen[0] + 1,
                len(s.last),
                until,
            )

    def _rebuild(self) -> None:
        """Follow the learned rows with new scales; the detector's rows keep their weights."""
        design, (_, weights, ids) = normal.design(self._history()), self.solver.rows()
        U = normal.embedded(design, self.state.history[ids % len(self.state.history)])
        solver = normal.rebuilt_detector(U, weights, ids, self.settings.rows)
        steady = _alike(design, solver, self.design, self.solver)
        self.now.period = min(2 * self.now.period, LONGEST_PERIOD) if steady else PERIOD
        self._adopt(design, solver, settled=self.settings.policy == state.LEARN)

    def _adopt(self, design: Design, solver: SVDDSolver, settled: bool) -> None:
        """With `settled`, a sensor that is stuck or has leapt is from now on normal as it is."""
        self.design, self.solver, s = design, solver, self.state
        period, self.now.unscaled = max(self.now.period, len(solver)), 0
        self.now.rebuild_at = self.now.learned + min(self.now.learned, period)
        if settled:
            s.anchor[:], s.longest[:] = np.nan, np.maximum(s.longest, s.run)

    def _review(self) -> bool:
        """End a hold that has lasted, if it is mild or very long, and say whether it was ended.

        In a time series a mild, lasting shift is most often drift, and joins the old normal.
        """
        held = int(self.now.held)
        if held >= LONGEST_HOLD:
            self._start(normal.smoothed(self._recent(self.settings.warmup)))
            return True
        scores, records = self.state.scores[: self.now.calibrated], self._recent(held)
        middle, threshold = np.quantile(scores, [0.5, 1 - self.settings.rate])
        mild = np.median(records[:, SCORE]) <= threshold + MILD * (threshold - middle)
        if mild and self.design.serial:
            self._start(np.vstack([self._history(), records]))
            return True
        return False


def _alike(design: Design, solver: SVDDSolver, old: Design, old_solver: SVDDSolver) -> bool:
    """Say whether two designs stretch every column about equally, as their kernels see it."""
    new_reach, old_reach = (
        plan.gain[: len(plan.centre)] * plan.per_scale * math.sqrt(model.state.kernel.gamma)
        for plan, model in ((design, solver), (old, old_solver))
    )
    return design.serial == old.serial and bool(np.allclose(new_reach, old_reach, STEADY, 0))


def _newest(ring: Floats, written: int, count: int) -> Floats:
    """Return a ring's newest lines, oldest first."""
    return ring[np.arange(max(written - count, 0), written) % len(ring)]


def _hold_count(rate: float) -> int:
    chances = [math.comb(SPAN, k) * rate**k * (1 - rate) ** (SPAN - k) for k in range(SPAN + 1)]
    return next(k for k in range(1, SPAN + 1) if sum(chances[k:]) <= CHANCE)
