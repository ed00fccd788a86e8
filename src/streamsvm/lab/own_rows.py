"""Scenes that stream the user's own rows."""

import numpy as np

from streamsvm.core import kernels, widths
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.lab.scenes import OPENING_ROWS, Scene, opening_steps, svdd_parameters, svr_parameters

MOST_FEATURES = 500
MOST_STREAM_ROWS = 5000


def from_rows(title: str, names: list[str], table: Floats) -> list[Scene]:
    """Return scenes that stream the user's complete rows, standardised by the opening ones.

    The SVR predicts the last column. A single column is set against its past.
    """
    if not 0 < table.shape[1] <= MOST_FEATURES:
        raise InputError(
            f"The Lab shows 1 to {MOST_FEATURES} columns of numbers; choose some with --features."
        )
    if table.shape[1] == 1:
        table, names = np.column_stack([table[:-1], table[1:]]), [f"previous {names[0]}", *names]
    complete = table[np.isfinite(table).all(axis=1)]
    table = complete[:MOST_STREAM_ROWS]
    if len(table) < 3:
        raise InputError(
            "The Lab needs at least 3 rows without gaps; --ignore leaves out a column."
        )
    opening = table[:OPENING_ROWS]
    spread = np.where(np.ptp(opening, axis=0) > 0, opening.std(axis=0), 1.0)
    table = (table - opening.mean(axis=0)) / spread
    steps = opening_steps(len(opening))
    count = f"{len(table):,}"
    if len(complete) > len(table):
        count = f"The first {count} of {len(complete):,}"
    story = f"{count} complete rows, standardised by the first {len(opening)}."
    gamma = widths.estimate("median", kernels.RBF, table[:OPENING_ROWS], np.ones(len(opening)))
    svdd = svdd_parameters(gamma=float(f"{gamma:.2g}"), nu="auto", window=100)
    svr = svr_parameters(gamma=float(f"{1 / (len(names) - 1):.2g}"), C=3.0, window=100)
    *inputs, target = names
    X, y = table[:, :-1], table[:, -1]
    return [
        Scene("svdd-file", "svdd", title, story, svdd, steps, tuple(names), X=table),
        Scene("svr-file", "svr", title, story, svr, steps, tuple(inputs), target, X=X, y=y),
    ]
