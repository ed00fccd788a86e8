"""A state between updates, as plain arrays and numbers.

Only the live part of each buffer is taken, so nothing of a forgotten row is. Kernel columns are
left out: computing them again gives the same bits.
"""

from typing import Any

import numpy as np

from streamsvm.core.buffers import Ints, copy_into
from streamsvm.core.jit import jit
from streamsvm.core.kernels import Kernel
from streamsvm.core.qp import start
from streamsvm.core.qp.margins import hold_column
from streamsvm.core.qp.state import State, enlarged

_NUMBERS = (
    "next_id",
    "window",
    "rho",
    "centre",
    "spread",
    "b",
    "b_offset",
    "empty",
    "band",
    "audited",
    "tolerance",
)


def packed(s: State) -> dict[str, Any]:
    """Return copies of all that `unpacked` needs to continue bit for bit."""
    now, rows, support = s.now[0], s.rows, s.support
    n, m = now.n, now.m
    return {
        "kernel": list(s.kernel),
        **{name: now[name].item() for name in ("epsilon", "nu", *_NUMBERS)},
        "X": rows.X[:, :n].T.copy(),
        **{name: getattr(rows, name)[:n].copy() for name in (*start.Problem._fields[1:], "h")},
        "support": support.rows[:m].copy(),
        "theta_lo": support.theta_lo[:m].copy(),
        "theta_hi": support.theta_hi[:m].copy(),
        "R": np.triu(support.R[:m, :m]),
        "w1": support.w1[:m].copy(),
        "watched": s.watch.rows[: now.n_watched].copy(),
    }


def unpacked(saved: dict[str, Any]) -> State:
    """Invert `packed`."""
    problem = start.Problem._make(saved[name] for name in start.Problem._fields)
    members, watched = saved["support"].copy(), saved["watched"]
    if not np.isin([*members, *watched], np.arange(len(problem.y))).all():
        raise IndexError("a Support or watched row is not among the rows")
    s = start.loaded(start.Terms(Kernel(*saved["kernel"]), saved["epsilon"], saved["nu"]), problem)
    s = enlarged(s, slots=len(members) + start.SPARE_SLOTS, width=len(watched))
    for name in _NUMBERS:
        s.now[name] = saved[name]
    s.now["b_flushed"], s.now["m"], s.now["n_watched"] = saved["b"], len(members), len(watched)
    copy_into(s.rows.h, saved["h"])
    for name in ("theta_lo", "theta_hi", "R", "w1"):
        copy_into(getattr(s.support, name), saved[name])
    copy_into(s.support.theta, problem.theta[members])
    margins = np.where(saved["theta_hi"] > 0, -saved["epsilon"], saved["epsilon"])
    s.rows.h_lo[members] = s.rows.h_hi[members] = margins
    copy_into(s.watch.rows, watched)
    s.rows.watched[watched] = np.arange(len(watched))
    _hold_columns(s, members)
    return s


@jit
def _hold_columns(s: State, members: Ints) -> None:
    for p, i in enumerate(members):
        s.support.rows[p], s.support.slots[p] = i, hold_column(s, i)
