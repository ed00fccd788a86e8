"""One way in which the plant runs: what each sensor should read, and a detector of the whole row.

The detector is an ORLS-SVDD. Its space has each column's value and its SEASONAL residual.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from streamsvm.core import kernels, scales, widths
from streamsvm.core.buffers import Floats
from streamsvm.core.features import DAY
from streamsvm.core.monitor import evidence, expected
from streamsvm.core.monitor.state import SEASONAL, TIME, Normal
from streamsvm.core.svdd.solver import Settings, SVDDSolver, WeightedRows
from streamsvm.core.svdd.state import AUTO
from streamsvm.monitor import normal as normals
from streamsvm.monitor.constants import k
from streamsvm.monitor.roles import Roles

STEADY = 0.25
"""The detector is solved again when the gain of a coordinate should change by this share."""

ROOM = 0.25
"""A reading is within a state's range up to this share of it beyond either end."""

MOVED = 2.0
"""Standard deviations by which a sensor's median must shift to be part of a change of state."""

FITTING = 0.9
"""The share of some rows that must fit a state, for it to be theirs."""


@dataclass(eq=False)
class OperatingState:
    """A `Normal` and its detector.

    Attributes
    ----------
    passing : bool
        It is a fault that the monitor has adapted to, and is forgotten once it is over.
    awaited : bool
        The open events end when the plant is back in this state.
    """

    normal: Normal
    detector: SVDDSolver
    passing: bool = False
    awaited: bool = False
    _blind: Floats | None = None  # the sums of rows that came before a profile had been filled
    _sighted: float = 0.0  # the longest period whose blind rows have been set aside

    @classmethod
    def learned(cls, lines: Floats, roles: Roles, lags: int, window: int) -> Self:
        """Return the state that some lines of `Stream.recent` show."""
        normal, values, residuals = normals.learned(lines, roles, lags, window)
        sensors, now = normal.sensors, normal.now[0]
        sensors["value_gain"], sensors["residual_gain"] = _gains(normal).reshape(2, -1)
        U = np.hstack([values * sensors["value_gain"], residuals * sensors["residual_gain"]])
        settings = _settings(_spread_out(U, window), window)
        for block in np.array_split(np.arange(len(U)), normals.FOLDS):
            others = _detector(settings, np.delete(U, block, axis=0))
            scores = [others.score_one(place) for place in U[block]]
            now.joint_moment += (np.maximum(scores, 0.0) ** 4).sum()
        now.joint_count, detector = len(U), _detector(settings, U)
        normal.learned_at[: len(detector)] = _spread_out(lines[:, TIME], window)
        normals.set_limits(normal)
        learned = cls(normal, detector)
        learned._set_blind_rows_aside()
        return learned

    def renew(self) -> None:
        """Follow the rows learned since the last time."""
        outdated = self._blind
        if outdated is None or self.normal.sums[0, 0] >= 2 * outdated[0, 0]:
            normals.renew(self.normal, outdated)
            self._blind = None
            self._set_blind_rows_aside()
        else:
            outdated *= normals.fading(self.normal)
            normals.renew(self.normal)
        sensors, new = self.normal.sensors, _gains(self.normal)
        old = np.append(sensors["value_gain"], sensors["residual_gain"])
        if (np.abs(new - old) > STEADY * old).any():
            U, weights, ids = self.detector.rows()
            U *= np.divide(new, old, out=np.ones_like(new), where=old > 0)
            settings = _settings(U, int(self.detector.now.window))
            rows = WeightedRows(U, weights, ids)
            self.detector = SVDDSolver.solve(settings, rows, self.detector.next_id)
            sensors["value_gain"], sensors["residual_gain"] = new.reshape(2, -1)

    def absorb(self) -> None:
        """Learn the rows of the present run of alarms as they were."""
        if self._blind is not None:  # or more of them would be dropped than the sums still hold
            self._blind *= normals.fading(self.normal)
        normals.absorb(self.normal)

    def scratch(self) -> Normal:
        """Return the normal with copies of all that judging a row, without learning, changes."""
        names = ("now", "sensors", "channels", "features", "place")
        return self.normal._replace(**{name: getattr(self.normal, name).copy() for name in names})

    def misfit(self, line: Floats, before: Floats) -> float:
        """Return how strange a row would be here; over 1, it would alarm."""
        normal = self.scratch()
        expected.compare(k, normal, line, before, -2)
        evidence.locate(normal)
        return evidence.strangeness(normal, self.detector.score_one(normal.place))

    def ranges(self) -> tuple[Floats, Floats]:
        """Return each column's least and greatest reading, with some room; a counter has none."""
        sensors = self.normal.sensors
        room = np.where(sensors["counter"], np.inf, ROOM * (sensors["high"] - sensors["low"]))
        unit = np.where(sensors["counter"], 1.0, sensors["unit"])
        low, high = sensors["low"] - room, sensors["high"] + room
        return sensors["centre"] + unit * low, sensors["centre"] + unit * high

    def shift(self, lines: Floats) -> Floats:
        """Return how far each sensor's median over some lines lies, in units of `MOVED`."""
        sensors = self.normal.sensors
        median, _ = scales.of_columns(lines[:, :TIME])
        away = median - sensors["centre"] - sensors["unit"] * sensors["middle"]
        scale = MOVED * sensors["unit"] * sensors["spread"]
        shift = np.divide(away, scale, out=2 * np.sign(away), where=scale > 0)
        if self.normal.now[0].seasons:
            for_hour = self._shift_for_the_hour(lines)
            shift = np.where(np.abs(for_hour) > np.abs(shift), for_hour, shift)
        has_level = (sensors["counter"] == 0) & (sensors["context"] == 0)
        return np.where(has_level, np.nan_to_num(shift), 0.0)

    def move_to(self, lines: Floats) -> bool:
        """Move a few sensors' levels, and keep all else, if the lines after the first then fit."""
        trial = OperatingState(self.scratch(), self.detector)
        centres = trial.normal.sensors["centre"]
        centres += (offsets := self._offsets(*self._usual(lines)))
        fits = [trial.misfit(line, last) < 1 for last, line in pairwise(lines)]
        if moved := bool(offsets.any() and np.mean(fits) >= FITTING):
            self.normal.sensors["centre"], self.normal.now["next_row"] = centres, -1
            self.resume()
        return moved

    def resume(self) -> None:
        """Forget the averages of the last visit."""
        sensors = self.normal.sensors
        self.normal.channels["value"] = self.normal.now["jumped"] = 0
        sensors["jump"] = sensors["run"] = 0
        sensors["activity"] = sensors["usual_activity"]

    def _shift_for_the_hour(self, lines: Floats) -> Floats:
        """Return the like of `shift` about the daily profile, as of a weekend beside day shifts."""
        normal, D = self.scratch(), len(self.normal.sensors)
        values, profiles = np.arange(1, D + 1), np.arange(D + 1, 2 * D + 1)
        away = np.empty((len(lines), D))
        for i, line in enumerate(lines):
            expected.compare(k, normal, line, line, -2)
            away[i] = normal.features[values] - normal.features[profiles]
        sums = normal.sums
        squares = sums[values, values] - 2 * sums[profiles, values] + sums[profiles, profiles]
        scale = MOVED * np.sqrt(np.maximum(squares, 0.0) / sums[0, 0])
        return np.asarray(np.median(away, axis=0) / np.where(scale > 0, scale, np.inf))

    def _usual(self, lines: Floats) -> Floats:
        """Return the medians of the sensors' residuals, departures from the centre, and gaps."""
        normal, seen = self.scratch(), []
        sensors, residuals = normal.sensors, normal.channels["residual"][:, SEASONAL]
        for last, line in pairwise(lines):
            expected.compare(k, normal, line, last, -2)
            seen.append(np.array([residuals, sensors["departure"], sensors["gap"]]))
        return np.asarray(np.median(np.nan_to_num(seen), axis=0))

    def _offsets(self, residuals: Floats, departures: Floats, gaps: Floats) -> Floats:
        """Explain residuals by offsets of the fewest sensors, the most blamed first.

        There are none if they bear on a missing sensor: its filling has shared the blame out.
        """
        sensors, channel = self.normal.sensors, self.normal.channels[:, SEASONAL]
        effects = self.normal.weights[SEASONAL, :, 1 : len(sensors) + 1]
        offsets, room = np.zeros(len(sensors)), (channel["above"] + channel["below"]) / 4
        for _ in range(2 * len(sensors)):
            if not (out := sensors["watched"] * np.abs(residuals) >= room).any():
                break
            j = np.argmax(out * np.abs(residuals) * channel["blame"])
            if (gaps * np.abs(effects[:, j] * residuals[j]) > room).any():
                return np.zeros(len(sensors))
            offsets[j] += sensors["unit"][j] * residuals[j] or departures[j]  # a constant has none
            residuals = residuals - effects[:, j] * residuals[j]
        return offsets

    def _set_blind_rows_aside(self) -> None:
        """The first day and week had no profile to go by. As many later rows will replace them."""
        now = self.normal.now[0]
        for period in (DAY, expected.WEEK):
            if now.seasons and self._sighted < period <= now.rows * now.step:
                self._blind, self._sighted = self.normal.sums.copy(), period


def _gains(normal: Normal) -> Floats:
    """A column that has seldom crossed its mean will go further than it has, so it counts less."""
    sensors, channel = normal.sensors, normal.channels[:, SEASONAL]
    spread = sensors["spread"] * (1 + k.caution / (1 + sensors["crossings"]))
    of_value = np.divide(sensors["watched"], spread, out=np.zeros(len(spread)), where=spread > 0)
    of_residual = 2 * k.residual_gain / (channel["above"] + channel["below"])
    # Context may rightly take the sensors where they have never been.
    return np.append(of_value * (not sensors["context"].any()), of_residual * (of_value > 0))


def _settings(U: Floats, window: int) -> Settings:
    gamma = k.gamma * widths.estimate("median", kernels.RBF, U, np.ones(len(U)))
    return Settings(kernels.Kernel(kernels.RBF, gamma), 1.0, AUTO, 1e-6, window)


def _detector(settings: Settings, U: Floats) -> SVDDSolver:
    detector = SVDDSolver.empty(settings, U.shape[1])
    detector.stream(_spread_out(U, settings.window or len(U)))
    return detector


def _spread_out(rows: Floats, most: int) -> Floats:
    return rows.take(np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int), 0)
