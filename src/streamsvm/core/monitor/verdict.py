"""A verdict for each row, and what the policy then learns.

A model that learns every row absorbs a lasting fault, and one that never learns an alarmed row
locks itself out. So under HOLD an alarmed row waits SPAN rows and is then learned, unless alarms
come too thick to be chance: then nothing is learned until they thin out.
"""

import math

import numpy as np

from streamsvm.core.buffers import BUDGET, DONE, PAUSED, STALE, Floats, Ints
from streamsvm.core.jit import jit, jit_inline, jit_sums
from streamsvm.core.monitor import sensors
from streamsvm.core.monitor.state import ELAPSED, HOLD, LEARN, SCORE, SPAN, Design, State
from streamsvm.core.svdd import state as svdd
from streamsvm.core.svdd import updates
from streamsvm.core.vectors import argmax, copy, fill, oldest, select_near, total

STATUSES = (
    "warmup",
    "calibrating",
    "normal",
    "filled",
    "missing",
    "alarm",
    "holding",
    "stuck",
    "new normal",
)
WARMUP, CALIBRATING, NORMAL, FILLED, MISSING, ALARM, HOLDING, STUCK, NEW_NORMAL = range(9)

WARMED, REVIEW = 10, 11  # beside the core's statuses: build the first model; a hold has lasted

SUSPECT_SCORE = 50.0
"""What a failed check on a single sensor adds to the score."""

TIE = 1e-9
LEAST_READINGS = 20  # that a column needs to be given a scale, and so to be watched
FEWEST_ROWS = 32  # that a window which is a duration keeps, however old


@jit
def run(
    s: State,
    design: Design,
    model: svdd.State,
    X: Floats,
    elapsed: Floats,
    out: Floats,
    status: Ints,
) -> int:
    """Judge the rows from `now.cursor` on. A line of `out` is score, p-value, threshold, d shares.

    After any status but DONE, deal with it and call again. STALE asks for a rebuild.
    """
    now, work = s.now[0], 0.0
    while now.cursor < len(X):
        if work > BUDGET:
            return PAUSED
        i = now.cursor
        now.cursor += 1
        work += model.now[0].n ** 2 + 2 * len(s.average) ** 2 + len(s.scores) + 5000
        fill(out[i], np.nan)
        sensors.count_repeats(s, X[i])
        if s.absent[oldest(s.absent)] > 0:
            status[i] = MISSING
            continue
        record = s.recent[now.seen % len(s.recent)]
        gaps = sensors.record(s, X[i], elapsed[i], record)
        now.seen += 1
        if now.warming:
            status[i], now.warming = WARMUP, now.warming - 1
            if now.warming == 0:
                return WARMED
            continue
        status[i] = _judge(s, design, model, record, gaps, out[i])
        request = _follow_policy(s, design, model, record, out[i, 1] <= now.rate)
        if request != DONE:
            return request
    now.cursor = 0
    return DONE


@jit_inline
def _judge(
    s: State, design: Design, model: svdd.State, record: Floats, gaps: int, out: Floats
) -> int:
    now = s.now[0]
    sensors.smooth(s, design, record)
    worst = sensors.check(s, design, record)
    out[0] = record[SCORE] = _probe(s, design, model, record) + (SUSPECT_SCORE if worst else 0.0)
    known = s.scores[: min(now.calibrated, len(s.scores))]
    out[1] = (1 + _count_over(known, out[0] - TIE * (1 + abs(out[0])))) / (len(known) + 1)
    out[2] = now.threshold = _threshold(known, now.rate, now.threshold, s.ranked)
    if out[2] == np.inf:
        # Too few scores to reach the rate by counting. So that a gross fault is not learned
        # meanwhile, take the chance of passing the highest to fall with the square of the score.
        reach, least = 1 + max(known[argmax(known)], 0.0), 1 / (len(known) + 1)
        out[2] = reach * math.sqrt(least / now.rate) - 1
        out[1] = min(out[1], least * (reach / (1 + out[0])) ** 2) if 1 + out[0] > reach else out[1]
    _blame(s, design, model, out[3:])
    alarm, slot = out[1] <= now.rate, now.seen % SPAN
    s.alarmed[slot] = (s.alarmed[slot] & 2) + alarm  # what waits here is learned below
    now.held = now.held + 1 if _alarms(s.alarmed) >= now.hold_at else 0
    holding = now.held > 0 and now.policy == HOLD
    if alarm:
        return STUCK if worst == sensors.STUCK else HOLDING if holding else ALARM
    if gaps or holding:
        return FILLED if gaps else HOLDING
    return CALIBRATING if 1 / (len(known) + 1) > now.rate else NORMAL


@jit_inline
def _follow_policy(s: State, design: Design, model: svdd.State, record: Floats, alarm: bool) -> int:
    now = s.now[0]
    slot = now.seen % SPAN
    waited, s.alarmed[slot] = s.alarmed[slot] & 2, alarm
    if now.policy == HOLD and now.held:
        for k in range(SPAN):
            s.alarmed[k] &= 1
        return REVIEW if now.held == now.mild_hold or now.held == now.longest_hold else DONE
    if now.policy == HOLD and alarm:
        s.alarmed[slot] |= 2
    for back in (0, SPAN):
        if waited if back else (now.policy == LEARN or (now.policy == HOLD and not alarm)):
            _learn(
                s, design, model, s.recent[(now.seen - 1 - back) % len(s.recent)], record[ELAPSED]
            )
    return STALE if now.learned >= now.rebuild_at else DONE


@jit_inline
def _probe(s: State, design: Design, model: svdd.State, record: Floats) -> float:
    u = s.u[: len(model.x)]
    sensors.embed(design, record, s.z, u)
    return updates.probe(model, u)


@jit_inline
def _learn(s: State, design: Design, model: svdd.State, record: Floats, elapsed: float) -> None:
    now, detector, stale = s.now[0], model.now[0], False
    if now.span < np.inf:
        while detector.n > FEWEST_ROWS:
            o = oldest(model.ids[: detector.n])
            if s.history[model.ids[o] % len(s.history), ELAPSED] > elapsed - now.span:
                break
            stale |= updates.forget(model, o) != DONE
    _probe(s, design, model, record)
    stale |= updates.learn(model, s.recent[:0]) != DONE
    copy(s.history[now.learned % len(s.history)], record)
    s.scores[now.calibrated % len(s.scores)] = record[SCORE]
    now.learned, now.calibrated = now.learned + 1, now.calibrated + 1
    for j in range(len(s.last)):  # a constant column that has begun to move needs a scale
        stale |= design.per_scale[j] == 0 and abs(record[j] - design.centre[j]) > 0
        now.unscaled += np.isnan(design.centre[j]) and not np.isnan(record[j])
    if stale or now.unscaled >= LEAST_READINGS:
        now.rebuild_at = now.learned


@jit_inline
def _alarms(alarmed: Ints) -> int:
    count = 0
    for flags in alarmed:
        count += flags & 1
    return count


@jit_inline
def _count_over(scores: Floats, level: float) -> int:
    count = 0
    for i in range(len(scores)):
        count += scores[i] >= level
    return count


@jit
def _threshold(known: Floats, rate: float, last: float, scratch: Floats) -> float:
    """Return the k-th highest score, for the largest k with k/(n + 1) ≤ rate: any higher alarms."""
    n = len(known)
    k = int(rate * (n + 1) + 0.5)
    k -= k / (n + 1) > rate
    return select_near(known, n - k, last, scratch) if k else np.inf


@jit_inline
def _blame(s: State, design: Design, model: svdd.State, shares: Floats) -> None:
    """Share the score among the sensors by Σᵢ (H⁻¹δ)ᵢδᵢ(uⱼ − uᵢⱼ)², the rate at which it grows
    as column j is stretched. Sensors that failed a check take nine tenths."""
    n, d = model.now[0].n, len(shares)
    vouching = model.scratch[:n]
    for i in range(n):
        vouching[i] = model.a[i] * model.delta[i]
    fill(shares, 0.0)
    for j in range(len(model.x)):
        shares[j % d] += design.emphasis[j] * _spread(vouching, model.X[j], model.x[j])
    suspects = 0
    for j in range(d):
        shares[j] = max(shares[j], 0.0) if s.absent[j] == 0 else 0.0
        suspects += s.suspect[j] > 0
    whole = total(shares)
    for j in range(d):
        shares[j] = shares[j] / whole if whole > TIE else 1 / d
        if suspects:
            shares[j] = 0.1 * shares[j] + 0.9 * (s.suspect[j] > 0) / suspects


@jit_sums
def _spread(weights: Floats, values: Floats, about: float) -> float:
    result = 0.0
    for i in range(len(weights)):
        result += weights[i] * (values[i] - about) ** 2
    return result
