"""Predicting rows and learning labels, with the pool rebuilt as the data outgrows its design."""

import dataclasses
import heapq
import math
from typing import NamedTuple

import numpy as np

from streamsvm.core import scales
from streamsvm.forecast import design
from streamsvm.forecast.blend import Blend, Guess
from streamsvm.forecast.design import FeatureDesign
from streamsvm.forecast.ledger import Ledger, LedgerRow
from streamsvm.forecast.pool import LabelledRows, Member, Pool

FIRST_FIT = 4
LEAST_PERIOD = 100
"""The pool is rebuilt at doubling counts of labels, then once per window or this many labels."""

STRAIN = 8
"""It is also rebuilt after this many labels in a row that lie far out on the present scales."""

REPLAYED = 256
"""After a correction, this many of the newest labels are predicted again to judge the members."""


class ForecastSettings(NamedTuple):
    """What an engine is built to."""

    lags: int | str
    rows: int
    span: float
    coverage: float
    members: list[Member]

    @property
    def pooled(self) -> bool:
        """Whether there is a pool, and not one fixed SVR."""
        return len(self.members) > 1

    @property
    def most_rows(self) -> int:
        """The labelled rows to keep: the window, and those that its lags reach."""
        return self.rows + (design.FARTHEST_LAG if isinstance(self.lags, str) else self.lags) + 1


@dataclasses.dataclass
class _Schedule:
    learned: int = 0
    due: int = FIRST_FIT
    strained: int = 0
    patience: int = STRAIN
    oldest: int = 0  # rows with a smaller id have outlived a duration


class Engine:
    """All that a forecaster has learned. It is a function of the labels and of when each came."""

    settings: ForecastSettings
    ledger: Ledger
    blend: Blend
    schedule: _Schedule
    design: FeatureDesign | None
    pool: Pool

    def __init__(self, settings: ForecastSettings, ledger: Ledger) -> None:
        self.settings, self.ledger = settings, ledger
        count = len(settings.members) + settings.pooled  # the last label is a member too
        self.blend = Blend(settings.coverage, settings.pooled, [0.0] * count, [0.0] * count)
        self.schedule = _Schedule(len(ledger))
        self.design, self.pool = None, Pool([], [])

    def _after_loading(self) -> None:
        if self.design:
            self._adopt(self.design, self.pool)

    def guess(self, entry: LedgerRow) -> Guess | None:
        """Predict a row, or return None while there are too few labels. Changes nothing."""
        if (plan := self.design) is None:
            return None
        _, last = self._model_row(entry, plan)
        values = self.pool.predict(plan, self._z[0], last)
        values = [value if value == value else last for value in values]  # a window can run empty
        return self.blend.guess([*values, last] if self.settings.pooled else values)

    def learn(self, entry: LedgerRow, y: float, known: int, guess: Guess | None) -> None:
        """Learn a row's label, which rows from `known` on may use."""
        schedule, plan = self.schedule, self.design
        # A row that was not predicted at the time is predicted now, before its label is known.
        if plan and (guess := guess or self.guess(entry)):
            self.blend.score(guess, y, plan.y_scale)
        newer = self.ledger.insert(entry, y, known, self.settings.most_rows)
        schedule.learned += 1
        if entry.id < schedule.oldest:
            return
        if plan and schedule.learned < schedule.due:
            t = (y - plan.y_centre) / (plan.y_scale or 1.0)
            fit, last = self._model_row(entry, plan)
            schedule.strained = schedule.strained + 1 if fit or abs(t) > scales.FAR / 2 else 0
            outgrown = fit == scales.OUTGROWN or (t != 0 and plan.y_scale == 0)
            if newer >= self.settings.rows or not (
                outgrown or schedule.strained >= schedule.patience
            ):
                self.pool.learn(plan, entry.id, self._z[0], last, y, newer)
                return
            schedule.patience *= 1 if outgrown else 2  # the scales may need more rows to follow
            self._rebuild()
        elif schedule.learned >= schedule.due:
            period = min(
                schedule.learned,
                max(min(self.settings.rows, len(self.ledger) - self._first()), LEAST_PERIOD),
            )
            schedule.due, schedule.patience = schedule.learned + period, STRAIN
            self._rebuild()

    def expire(self, elapsed: float) -> None:
        """Drop from the members the rows that a duration no longer covers."""
        if self.settings.span < math.inf and len(self.ledger):
            gone = int(self.ledger.elapsed.searchsorted(elapsed - self.settings.span, "right"))
            if gone and (oldest := int(self.ledger.ids[gone - 1]) + 1) > self.schedule.oldest:
                self.pool.forget_before(oldest)
                self.schedule.oldest = oldest

    def replayed(self, elapsed: float) -> "Engine":
        """Return an engine made from the ledger alone, so that a changed label leaves no trace."""
        old, split = self.ledger, max(len(self.ledger) - REPLAYED, 0)
        engine = Engine(self.settings, old.part(slice(split)))
        if split >= FIRST_FIT:
            engine.expire(old.elapsed[split])
            engine.schedule.due = split + split
            engine._rebuild()
        coming: list[tuple[int, int, Guess | None]] = []
        for position in range(split, len(old) + 1):
            entry = old.entry(position) if position < len(old) else None
            while coming and (entry is None or coming[0][0] <= entry.id):
                known, at, guess = heapq.heappop(coming)
                engine.learn(old.entry(at), float(old.y[at]), known, guess)
            engine.expire(entry.elapsed if entry else elapsed)
            if entry:
                heapq.heappush(coming, (int(old.known[position]), position, engine.guess(entry)))
        return engine

    def _first(self) -> int:
        """Return the position in the ledger at which the window starts."""
        fresh = int(self.ledger.ids.searchsorted(self.schedule.oldest))
        return max(len(self.ledger) - self.settings.rows, fresh)

    def _rebuild(self) -> None:
        settings, ledger, first = self.settings, self.ledger, self._first()
        if first == len(ledger):
            return
        plan = design.fit(ledger, first, settings.lags, weigh=settings.pooled)
        Z = design.standardised(design.raw_rows(ledger, first, plan.lags, plan.spacing), plan)
        last, errors = (
            design.last_labels(ledger, first, plan),
            self.blend.slow if self.blend.scored else None,
        )
        rows = LabelledRows(ledger.ids[first:], Z, last, ledger.y[first:])
        self._adopt(plan, Pool.fit(settings.members, plan, rows, errors))
        self.schedule.strained = 0

    def _adopt(self, plan: FeatureDesign, pool: Pool) -> None:
        self.design, self.pool = plan, pool
        self._offsets = np.append([0, 1], (plan.lags - 1) * plan.spacing)
        self._id, self._lagged = np.empty(1, np.int64), np.empty((1, len(self._offsets)))
        self._raw, self._z = np.empty((2, 1, len(plan.centre)))

    def _model_row(self, entry: LedgerRow, plan: FeatureDesign) -> tuple[int, float]:
        """Put a row's model row in `_z`. Return how the scales fit it, and its last label."""
        self._id[0], features = entry.id, len(entry.x)
        self.ledger.lagged(self._id, self._offsets, self._lagged)
        self._raw[0, :features], self._raw[0, features:] = entry.x, self._lagged[0, 2:]
        fit = scales.standardise(self._raw, plan.centre, plan.per_scale, plan.relevance, self._z)
        return fit, plan.last(self._lagged.item(0), self._lagged.item(1))
