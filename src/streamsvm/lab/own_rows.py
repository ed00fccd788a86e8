"""Scenes that stream the user's own rows."""

from typing import Any

import numpy as np

from streamsvm.core import kernels, widths
from streamsvm.core.buffers import Floats, Ints
from streamsvm.errors import InputError
from streamsvm.lab.origin import Origin
from streamsvm.lab.scenes import OPENING_ROWS, Scene, opening_steps, svdd_parameters, svr_parameters

MOST_FEATURES = 500
MOST_STREAM_ROWS = 5000


def from_rows(
    title: str, names: list[str], table: Floats, times: list[str] | None = None
) -> list[Scene]:
    """Return scenes that stream the user's complete rows, standardised by the opening ones.

    The SVR predicts the last column. A single column is set against its past.
    """
    if not 0 < table.shape[1] <= MOST_FEATURES:
        raise InputError(
            f"The Lab shows 1 to {MOST_FEATURES} columns of numbers; choose some with --features."
        )
    if table.shape[1] == 1:
        table = np.column_stack([np.append(np.nan, table)[:-1], table])
        names = [f"previous {names[0]}", *names]
    rows, story = _streamed_rows(table)
    table, times = table[rows], times and [times[row] for row in rows]
    opening, spread = table[:OPENING_ROWS], _spread(table)
    centre, steps, unit = opening.mean(axis=0), opening_steps(len(opening)), float(spread[-1])
    standard = (opening - centre) / spread
    gamma = widths.estimate("median", kernels.RBF, standard, np.ones(len(opening)))
    *inputs, target = names
    svdd = svdd_parameters(gamma=_short(gamma), nu="auto", window=100)
    svr = svr_parameters(
        gamma=_short(1 / len(inputs)), C=_short(3 * unit), epsilon=_short(0.15 * unit), window=100
    )
    of_all = Origin(centre, spread, 1.0, rows + 1, times)
    of_inputs = Origin(centre[:-1], spread[:-1], unit, rows + 1, times)
    svr_story = f"{story} C, ε, θ, h and b are in the target's units."
    stream: dict[str, Any] = {"X": table[:, :-1], "y": table[:, -1], "origin": of_inputs}
    return [
        Scene("svdd-file", "svdd", title, story, svdd, steps, tuple(names), X=table, origin=of_all),
        Scene("svr-file", "svr", title, svr_story, svr, steps, tuple(inputs), target, **stream),
    ]


def _streamed_rows(table: Floats) -> tuple[Ints, str]:
    """Return the rows to stream, and the words that say which they are.

    An opening in which nothing changes gives no scale, and is passed over.
    """
    complete = np.flatnonzero(np.isfinite(table).all(axis=1))
    if len(complete) < 3:
        raise InputError(
            "The Lab needs at least 3 rows without gaps; --ignore leaves out a column."
        )
    still = int((table[complete] != table[complete[0]]).any(axis=1).argmax())
    start = min(still, len(complete) - 3) if still >= OPENING_ROWS else 0
    rows = complete[start:][:MOST_STREAM_ROWS]
    count = f"{len(rows):,}" + f" of {len(complete):,}" * (len(rows) < len(complete))
    story = f"{count} complete rows, from row {rows[0] + 1:,}"
    if start:
        story += ", because nothing changes before it"
    scale = f"The kernel sees them standardised by the first {min(len(rows), OPENING_ROWS)}."
    return rows, f"{story}. {scale}"


def _spread(table: Floats) -> Floats:
    """Return each column's deviation in the opening rows or, if it has none, its first change.

    Until that change the column is 0 under any scale, so no row's result rests on a later one.
    """
    first = (table != table[0]).argmax(axis=0)
    change = np.abs(table[first, np.arange(len(first))] - table[0])
    spread = np.where(first < OPENING_ROWS, table[:OPENING_ROWS].std(axis=0), change)
    return np.where(first > 0, spread, 1.0)


def _short(value: float) -> float:
    return float(f"{value:.2g}")
