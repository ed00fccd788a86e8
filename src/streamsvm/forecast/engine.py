"""Predicting rows and learning labels, with the pool rebuilt as the data outgrows its design."""

import dataclasses
import heapq
import math

import numpy as np

from streamsvm.core import scales
from streamsvm.core.buffers import Ints
from streamsvm.core.features import ELAPSED, ID, KNOWN, USABLE, Y
from streamsvm.forecast import design, pacing
from streamsvm.forecast.blend import Blend, Guess
from streamsvm.forecast.design import FeatureDesign
from streamsvm.forecast.history import History
from streamsvm.forecast.intervals import SLOTS, Intervals
from streamsvm.forecast.pool import PLAIN, Learner
from streamsvm.forecast.settings import ForecastSettings

FIRST_FIT, WARMUP = 4, 6
"""The labels of the first fit, and the predictions that are then scored before one is given."""

LEAST_PERIOD = 100
"""The pool is rebuilt at doubling counts of labels, then once per window or this many labels."""

SPARSE_PERIOD = 0.25
"""That period shrinks to this share where most rows have no label, to find delays sooner."""

STRAIN = 8
"""It is also rebuilt after this many labels in a row that lie far out on the present scales."""

REVIEW, RECALL = 50, 5
"""After each so many labels, a member that is far behind rests; and a plain one is solved again if
it is missed. The others return whenever the pool is solved, and all with a new design."""

REPLAYED = 256
"""To make an engine again, this many of the newest labels are predicted again, to judge members."""

MOST_MENDED = 8
"""So many corrections in a row are made in place. More may have misled the scales and weights."""

SUSPECT, ABSURD, LONGEST_CODE = 30.0, 1e9, 100
"""A label this many scales out is set aside until a different one bears it out. One that is
absurdly far out, or only repeats itself as an error code does, waits for this many in a row."""


@dataclasses.dataclass
class _Schedule:
    learned: int = 0
    due: int = 0  # 0 while labels are only kept, as none could yet be predicted
    strained: int = 0
    patience: int = STRAIN
    mended: int = 0  # corrections since the last label
    oldest: int = 0  # rows with a smaller id have outlived a duration
    suspects: list[tuple[int, float]] = dataclasses.field(default_factory=list)  # id and label


class Engine:
    """All that a forecaster has learned. It is a function of the labels and of when each came."""

    settings: ForecastSettings
    history: History
    blend: Blend
    intervals: Intervals
    schedule: _Schedule
    design: FeatureDesign | None
    pool: list[Learner | None]

    def __init__(self, settings: ForecastSettings, history: History) -> None:
        self.settings, self.history, self.schedule = settings, history, _Schedule()
        unscored = [math.nan] * (len(settings.members) + settings.pooled)  # with the last label
        self.blend = Blend(
            settings.pooled and settings.horizon == 1, settings.horizon, unscored, list(unscored)
        )
        self.intervals, self.design, self.pool = Intervals(settings.coverage), None, []

    def guess(self, position: int) -> Guess | None:
        """Predict a row of the history, or return None while there are too few labels."""
        if (plan := self.design) is None:
            return None
        raw, z, _ = plan.read(self.history, position)
        last = plan.y_centre if math.isnan(raw.item(0)) else raw.item(0)
        members = [each.predict(plan, raw, z) if each else math.nan for each in self.pool]
        if self.settings.pooled:
            members.append(last)
        elif members[0] != members[0]:  # a window can run empty
            members = [last]
        mixed, slot, periods = self.blend.mixed(members), 0, plan.recipe.periods
        value = self.intervals.bounded(mixed + self.blend.carried())
        if len(periods):
            place = self.history.place(plan.recipe, position)
            slot = 1 + int(place % periods.item(0) / periods.item(0) * SLOTS) % SLOTS
        if len(self.schedule.suspects) > 1:
            value = self.schedule.suspects[-1][1]
        half = self.intervals.half_width(slot)
        return Guess(value, half, slot, mixed, self.blend.last_error, members)

    def learn(self, position: int, known: int, guess: Guess | None) -> None:
        """Learn the label of a row of the history, which rows from `known` on may use."""
        table, schedule, plan = self.history.table, self.schedule, self.design
        row, y = int(table.item(ID, position)), table.item(Y, position)
        # A row that was not predicted at the time is predicted now, before its label is known.
        if plan and not schedule.suspects[1:] and (guess := guess or self.guess(position)):
            self.blend.score(guess, y, self.intervals.most(plan.y_scale))
            self.intervals.score(guess, y, plan.y_scale)
        table[KNOWN, position], schedule.mended = known, 0
        if plan and self._sets_aside(row, y, plan):
            return
        table[USABLE, position], schedule.learned = known, schedule.learned + 1
        self.intervals.allow(y)
        if row < schedule.oldest:
            return
        if schedule.learned >= schedule.due > 0:
            schedule.due, schedule.patience = schedule.learned + self._period(), STRAIN
            self._rebuild()
        elif plan:
            self._teach(position, row, y, plan)

    def is_overdue(self) -> bool:
        """Say whether the labels, so far only kept, are enough for a replay to end the warm-up."""
        return not self.schedule.due and self.schedule.learned >= FIRST_FIT + WARMUP

    def correct(self, position: int, y: float) -> bool:
        """Change a learned label. Return whether the members follow; if not, a replay is needed."""
        table, schedule, plan = self.history.table, self.schedule, self.design
        old, used = table.item(Y, position), table[USABLE, position] < np.inf
        self.history.relabel(position, y)
        schedule.mended += 1
        if not (plan and used and schedule.learned > REPLAYED and schedule.mended <= MOST_MENDED):
            return False
        if max(abs(old - plan.y_centre), abs(y - plan.y_centre)) > scales.FAR * plan.y_scale:
            return False
        labelled = self.history.labelled()  # one that awaits a batch holds rows past the window
        rows = labelled[labelled >= position]  # no earlier row has this label in a feature
        ids, raw = table[ID, rows].astype(np.int64), self.history.features(plan.recipe, rows)
        self.pool = [each and each.mended(plan, ids, raw, table[Y, rows]) for each in self.pool]
        self.intervals.keep_to(table[Y, labelled])
        if len(rows) == 1:
            self.blend.last_error = 0.0
        return True

    def expire(self, elapsed: float) -> None:
        """Drop from the members the rows that a duration no longer covers."""
        if self.settings.span < math.inf:
            table = self.history.table
            gone = int(table[ELAPSED].searchsorted(elapsed - self.settings.span, "right"))
            if gone and (oldest := int(table[ID, gone - 1]) + 1) > self.schedule.oldest:
                for solver in (each.solver for each in self.pool if each):
                    solver.forget(np.sort(solver.ids[solver.ids < oldest]))
                self.schedule.oldest = oldest

    def replayed(self, elapsed: float) -> "Engine":
        """Return an engine made from the history alone, so that a changed label leaves no trace."""
        engine, table = Engine(self.settings, self.history), self.history.table
        learned = np.flatnonzero(table[KNOWN] < np.inf)
        again = learned[-REPLAYED:]
        known, table[KNOWN:, again] = table[KNOWN, again].astype(int), np.inf
        engine.schedule.learned = split = len(learned) - len(again)
        engine.schedule.due = 2 * split if split >= FIRST_FIT else FIRST_FIT
        if split >= FIRST_FIT:
            engine.expire(table[ELAPSED, again[0]])
            engine._rebuild()
        coming: list[tuple[int, int, Guess | None]] = []
        for position, when in (*zip(again.tolist(), known.tolist(), strict=True), (None, 0)):
            while coming and (position is None or coming[0][0] <= table[ID, position]):
                due, earlier, guess = heapq.heappop(coming)
                engine.learn(earlier, due, guess)
            engine.expire(elapsed if position is None else table[ELAPSED, position])
            if position is not None:
                heapq.heappush(coming, (when, position, engine.guess(position)))
        # A save or a peek brings a replay forward. The next correction must not show that.
        engine.schedule.mended = MOST_MENDED
        return engine

    def _sets_aside(self, row: int, y: float, plan: FeatureDesign) -> bool:
        """Say whether a label is suspect. If it bears earlier suspects out, make them usable."""
        suspects, self.schedule.suspects = self.schedule.suspects, []
        if not abs(y - plan.y_centre) > SUSPECT * plan.y_scale > 0:
            return False
        absurd = abs(y - plan.y_centre) > ABSURD * plan.y_scale
        if not suspects or ((absurd or y == suspects[-1][1]) and len(suspects) < LONGEST_CODE):
            self.schedule.suspects = [*suspects, (row, y)]
            return True
        self.history.trust([earlier for earlier, _ in suspects])
        self.schedule.strained = self.schedule.patience
        return False

    def _teach(self, position: int, row: int, y: float, plan: FeatureDesign) -> None:
        """Teach a row to each member whose window reaches it, or rebuild if the scales fail it."""
        schedule, (raw, z, fit) = self.schedule, plan.read(self.history, position)
        t = (y - plan.y_centre) / (plan.y_scale or 1.0)
        schedule.strained = schedule.strained + 1 if fit or abs(t) > scales.FAR / 2 else 0
        outgrown = fit == scales.OUTGROWN or (t != 0 and plan.y_scale == 0)
        newer = self.history.labels_after(position)
        if newer < self.settings.rows and (outgrown or schedule.strained >= schedule.patience):
            schedule.patience *= 1 if outgrown else 2  # the scales may need more rows to follow
            self._rebuild(keeping=None if outgrown else plan)
            return
        for k, each in enumerate(self.pool):
            if each is None or newer >= each.member.window:
                continue
            if (pace := pacing.pace(self.pool, self.blend, k)) == pacing.FORGETS_IN_BATCHES:
                self.pool[k] = each = pacing.with_room(each)
            if pace < pacing.LEARNS_IN_BATCHES:
                each.learn(plan, row, raw, z, y)
        if (schedule.due - schedule.learned) % RECALL == 0:
            self._review(plan, fully=(schedule.due - schedule.learned) % REVIEW == 0)

    def _review(self, plan: FeatureDesign, fully: bool) -> None:
        """Recall plain members that are missed; `fully`, also rest losers and teach batches."""
        blend, working = self.blend, [k for k, each in enumerate(self.pool) if each]
        ids = self.history.table[ID][self.window()] if fully else None
        for k, (member, each) in enumerate(zip(self.settings.members, self.pool, strict=True)):
            recallable = member.sees == PLAIN
            if each is None:
                solve = recallable and blend.is_missed(k, working)
            elif ids is None:
                continue
            elif blend.is_far_behind(k, working) and (recallable or blend.is_calm(working)):
                solve, self.pool[k] = False, None
            else:
                solve = pacing.has_a_batch(each, pacing.pace(self.pool, blend, k), ids)
            if solve:
                self._solve(plan, self.window()[-member.window :], [k])

    def _period(self) -> int:
        """Return the number of labels until the next rebuild."""
        period = min(self.schedule.learned, max(len(self.window()), LEAST_PERIOD))
        sparse = self.design and design.is_sparse(self.design.recipe)
        return math.ceil(period * SPARSE_PERIOD) if sparse else period

    def window(self) -> Ints:
        """Return the positions of the labelled rows to learn from."""
        rows = self.history.labelled()[-self.settings.rows :]
        return rows[self.history.table[ID][rows].searchsorted(self.schedule.oldest) :]

    def _rebuild(self, keeping: FeatureDesign | None = None) -> None:
        """Choose a design, or only new scales and weights for one, and solve the members."""
        settings, history = self.settings, self.history
        if not len(rows := self.window()):
            return
        solved = list(range(len(settings.members)))
        if keeping:
            self.design = design.rescaled(history, rows, keeping, settings.pooled)
            solved = [k for k in solved if self.pool[k] or settings.members[k].sees != PLAIN]
        else:
            self.design = design.fit(history, rows, settings.lags, settings.held, settings.pooled)
        self.pool = [None] * len(settings.members)
        self._solve(self.design, rows, solved)
        self.intervals.keep_to(history.table[Y, history.labelled()])
        self.schedule.strained = 0

    def _solve(self, plan: FeatureDesign, rows: Ints, members: list[int]) -> None:
        """Solve some members from scratch, on the rows at these positions."""
        history, errors = self.history, np.nan_to_num(self.blend.slow).tolist()
        ids, y = history.table[ID, rows].astype(np.int64), history.table[Y, rows]
        plain = all(self.settings.members[k].sees == PLAIN for k in members)
        raw = plan.unseasoned(history, rows) if plain else history.features(plan.recipe, rows)
        for k in members:
            self.pool[k] = Learner.fit(self.settings.members[k], plan, ids, raw, y, errors[k])
