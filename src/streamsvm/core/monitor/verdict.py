"""A verdict for each row, and what the policy then does.

A model that learns every row absorbs a lasting fault, and one that never learns an alarmed row
locks itself out. So alarmed rows are held, and Python is asked what to do with them once their run
has lasted or is over.
"""

import math
from typing import Any

import numpy as np

from streamsvm.core.buffers import DONE, FULL, STALE, Floats, Ints, Scalars
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.monitor import evidence, expected, learning, state
from streamsvm.core.monitor.state import FROZEN, HOLD, LEARN, STRANGE, TIME, Normal, Stream
from streamsvm.core.svdd import state as svdd
from streamsvm.core.svdd import updates
from streamsvm.core.vectors import argmax, copy, fill

STATUSES = (
    "warmup",
    "normal",
    "filled",
    "missing",
    "changeover",
    "alarm",
    "holding",
    "stuck",
    "new normal",
)
WARMUP, NORMAL, FILLED, MISSING, CHANGEOVER, ALARM, HOLDING, STUCK, NEW_NORMAL = range(9)

# Requests to Python, beside the detector's FULL and STALE. Several can come at once, as bits.
WARMED = 1 << 4  # learn a state from the recent rows
UNFAMILIAR = 1 << 5  # the next row does not fit this state: set `answer`
RENEW = 1 << 6  # solve the regressions again
MILD = 1 << 7  # a mild run of alarms has lasted
LASTING = 1 << 8  # any run has lasted too long
OVER = 1 << 9  # a run has ended
RETURNED = 1 << 10  # a displaced sensor fits the reference again
MISREAD = 1 << 11  # a column has begun to report, or has shown that it is no counter

UNASKED, JUDGE, PASS = range(3)
"""The answers to UNFAMILIAR. A row that lies between two known states is passed."""

SCORE, P_VALUE, THRESHOLD, SHARES = range(4)
"""Places in a line of output. The D shares are followed by the D expected readings."""

TAIL = 16
"""The chance of a score falls with this power of it."""


@jit
def run(
    constants: Scalars,
    s: Stream,
    normal: Normal,
    detector: svdd.State,
    reference: Normal,
    X: Floats,
    times: Floats,
    out: Floats,
    status: Ints,
) -> int:
    """Judge the rows from `now.cursor` on. After any request, deal with it and call again."""
    k, now, model = constants[0], s.now[0], detector.now[0]
    while now.cursor < len(X):
        if model.n == len(detector.ids) < model.window:
            return FULL
        i, request = now.cursor, DONE
        line, before = s.recent[now.seen % len(s.recent)], s.recent[(now.seen - 1) % len(s.recent)]
        copy(line[:TIME], X[i])
        line[TIME], line[STRANGE] = times[i], 0.0
        fill(out[i], np.nan)
        if _is_empty(normal, line):
            status[i] = MISSING
        elif now.warming:
            status[i], now.warming = WARMUP, now.warming - 1
            request = DONE if now.warming else WARMED
        else:
            expected.compare(k, normal, line, before, now.seen)
            evidence.locate(normal)
            strange = evidence.strangeness(normal, updates.probe(detector, normal.place)) > 1
            if strange and now.others and now.answer == UNASKED:
                return UNFAMILIAR
            status[i], request = _take(k, s, normal, detector, line, before, out[i])
            line[STRANGE] = strange
            if now.displaced and _has_returned(k, s, reference, line, before):
                request |= RETURNED
        now.cursor, now.answer, now.seen = i + 1, UNASKED, now.seen + (status[i] != MISSING)
        if request:
            return request
    return DONE


@jit_inline
def _is_empty(normal: Normal, line: Floats) -> bool:
    empty = True
    for j in range(len(normal.sensors)):
        empty &= np.isnan(line[j]) or normal.sensors[j].context > 0
    return empty


@jit_inline
def _take(
    k: Any,
    s: Stream,
    normal: Normal,
    detector: svdd.State,
    line: Floats,
    before: Floats,
    out: Floats,
) -> tuple[int, int]:
    """Judge a row and learn from it. Return its status, and any requests."""
    now = s.now[0]
    now.changeover = now.changeover + 1 if now.answer == PASS else 0
    normal.now[0].next_row = now.seen + 1
    if now.policy != FROZEN and _has_new_context(k, normal):
        learning.add_row(normal, normal.sums)
        learning.advance(k, normal, line[TIME], np.True_, np.True_)
        return WARMUP, DONE if _has_new_context(k, normal) else RENEW
    status = _judge(k, s, normal, before, out)
    if now.answer == PASS:
        learning.advance(k, normal, line[TIME], np.False_, np.False_)
        return CHANGEOVER, DONE
    alarm, request = status >= ALARM, DONE
    if alarm and now.alarms == 0:
        now.wariness += k.wariness
    now.quiet, now.alarms = 0 if alarm else now.quiet + 1, now.alarms + alarm
    now.age += now.alarms > 0
    now.log_scores += math.log(out[SCORE]) if alarm else 0.0
    if now.policy != FROZEN and alarm:
        request = _hold(k, s, normal, out[SCORE], status == STUCK)
    elif now.policy != FROZEN:
        request = _learn(k, s, normal, detector, line[TIME])
    learning.advance(k, normal, line[TIME], now.policy != FROZEN, now.alarms <= 1 or not alarm)
    if out[SCORE] > k.gross:
        learning.drop_day_slot(normal)
    return status, request | (OVER if now.alarms and now.quiet >= k.few else DONE)


@jit_inline
def _has_new_context(k: Any, normal: Normal) -> bool:
    """Say whether a context column has a value whose effect is not known yet."""
    new = False
    for j in range(len(normal.sensors)):
        sensor = normal.sensors[j]
        moved = normal.features[1 + j] != 0 and not sensor.gap
        new |= sensor.context > 0 and sensor.moves < k.few and moved
    return new


@jit_inline
def _judge(k: Any, s: Stream, normal: Normal, before: Floats, out: Floats) -> int:
    now, D = s.now[0], len(normal.sensors)
    evidence.weigh(k, normal, now.alarms == 0 or now.quiet > 0)
    first = evidence.leader(k, normal)
    own, highest, alarmed = normal.now[0], normal.sensors[first].ratio, now.alarms and not now.quiet
    joint = own.joint / own.joint_limit
    if max(highest, joint) < 1 and not own.serial and not alarmed:
        # Among independent rows the highest ratio is mostly noise, and the detector ranks better.
        highest, joint = highest**8, math.sqrt(joint)
    score = max(highest, joint)
    now.wariness *= 1 - 1 / k.wary_rows
    threshold = now.level * (k.hysteresis if alarmed else 1 + now.wariness)
    if now.answer == PASS:
        threshold = max(threshold, 2 * score)
    out[SCORE], out[THRESHOLD] = score, threshold
    out[P_VALUE] = min(now.rate * (threshold / max(score, 1e-9)) ** TAIL, 1.0)
    shares = out[SHARES : SHARES + D]
    evidence.blame(k, normal, first, shares)
    expected.in_units(
        normal, argmax(shares) if score > threshold else -1, before, out[SHARES + D :]
    )
    if score > threshold and normal.sensors[first].reason == state.STUCK:
        return STUCK
    if score > threshold:
        return HOLDING if now.policy == HOLD and now.alarms > 0 and not now.quiet else ALARM
    gaps = False
    for sensor in normal.sensors:
        gaps |= sensor.gap > 0 and not sensor.counter
    return FILLED if gaps else NORMAL


@jit_inline
def _hold(k: Any, s: Stream, normal: Normal, score: float, stuck: bool) -> int:
    now = s.now[0]
    if now.alarms == 1:
        learning.drop_held(normal)
    if not stuck:
        learning.note_peaks(normal)
    if not stuck and score < k.gross**2:
        learning.hold(normal)
    mean, held = math.exp(now.log_scores / now.alarms), normal.now[0].held
    if now.policy == LEARN and held >= k.few:
        return MILD
    if mean < k.gross and held >= k.mild_hold * mean**2:
        return MILD
    longest = k.least_rows if now.policy == LEARN else k.longest_hold
    return LASTING if now.alarms >= longest else DONE


@jit_inline
def _learn(k: Any, s: Stream, normal: Normal, detector: svdd.State, time: float) -> int:
    now, own, request = s.now[0], normal.now[0], DONE
    learning.note(normal, k.at_once)
    learning.note_joint(normal)
    learning.add_row(normal, normal.sums)
    own.fresh += 1
    if (own.fresh % k.thinning == 0 or now.span < np.inf) and not np.isnan(own.steps):
        request = STALE if learning.remember(normal, detector, time, now.span) else DONE
    for sensor in normal.sensors:
        late = not sensor.watched and not sensor.context and sensor.readings >= k.few
        request |= MISREAD if late or sensor.reversals > 4 * k.few else DONE
    return request | (RENEW if own.fresh >= own.due else DONE)


@jit_inline
def _has_returned(k: Any, s: Stream, reference: Normal, line: Floats, before: Floats) -> bool:
    """Follow the displaced sensors in what was normal before they changed."""
    now, returned = s.now[0], False
    expected.compare(k, reference, line, before, now.seen)
    worst = _worst_of_several(reference)
    if worst >= 0:  # it would keep the others from fitting
        reference.sensors[worst].displaced = int(k.few)
        reading, line[worst] = line[worst], np.nan
        expected.compare(k, reference, line, before, now.seen)
        line[worst] = reading
    evidence.weigh(k, reference, np.False_)
    learning.advance(k, reference, line[TIME], np.False_, np.False_)
    reference.now[0].next_row = now.seen + 1
    for sensor in reference.sensors:
        if sensor.displaced and not sensor.gap:
            sensor.displaced = sensor.displaced - 1 if sensor.ratio < k.returned else int(k.few)
            returned |= sensor.displaced == 0
    return returned


@jit_inline
def _worst_of_several(reference: Normal) -> int:
    """Return the displaced sensor furthest past its limit, or −1 if it is the only one."""
    worst, furthest, count = -1, 0.0, 0
    for j in range(len(reference.sensors)):
        if reference.sensors[j].displaced:
            channel, count = reference.channels[j, state.SEASONAL], count + 1
            size = abs(channel.residual) * channel.blame
            if size > furthest and evidence.ratio(channel, channel.residual) > 1:
                worst, furthest = j, size
    return worst if count > 1 else -1
