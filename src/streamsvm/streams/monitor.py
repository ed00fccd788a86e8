"""Monitor with one `ORLSSVDD` that learns every row, rescaled once per window."""

from collections.abc import Iterator, Sequence
from math import ceil, nan
from typing import NamedTuple

import numpy as np

from streamsvm.models.svdd import ORLSSVDD
from streamsvm.streams.past import Array, centre_and_scale, lagged


class Verdict(NamedTuple):
    """One row's score (higher is more anomalous); NaN when ``status`` is "warmup" or "gap".

    On an alarm, ``cause`` names the column that lies furthest from its recent mean.
    """

    score: float = nan
    p_value: float = nan
    alarm: bool = False
    status: str = "warmup"
    cause: str = ""


def monitor_rows(
    X: Array,
    names: Sequence[str],
    lags: int = 0,
    window: int = 256,
    warmup: int = 256,
    false_alarm_rate: float = 0.01,
) -> Iterator[Verdict]:
    """Score each row, then learn it. A row that lacks any value is a gap and is skipped."""
    Z = np.hstack([X, lagged(X, lags)])
    complete = np.isfinite(Z).all(axis=1)
    verdicts = _judge(Z[complete], list(names) * (lags + 1), window, warmup, false_alarm_rate)
    for t in range(len(Z)):
        yield next(verdicts) if complete[t] else Verdict(status="warmup" if t < lags else "gap")


def _judge(Z: Array, names: list[str], window: int, warmup: int, rate: float) -> Iterator[Verdict]:
    yield from [Verdict()] * min(warmup, len(Z))
    # The least p-value is 1/(n + 1), so a small rate needs a long memory of scores.
    memory = max(1000, ceil(10 / rate))
    start, scores = warmup, np.empty(0)
    while start < len(Z):
        size = min(start, window)
        past, block = Z[start - size : start], Z[start : start + size]
        centre, scale = centre_and_scale(past)
        model = ORLSSVDD(window=window)
        model.fit((past - centre) / scale)
        if start == warmup:
            scores = model.training_scores_
        B = (block - centre) / scale
        for x, score in zip(B, model.stream(B).tolist(), strict=True):
            p_value = (1 + int(np.count_nonzero(scores >= score))) / (len(scores) + 1)
            alarm = p_value <= rate
            yield Verdict(score, p_value, alarm, "ok", names[np.abs(x).argmax()] if alarm else "")
            scores = np.append(scores, score)[-memory:]
        start += size
