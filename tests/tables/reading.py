"""Small helpers for the tests of the table reader."""

from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np

from streamsvm.tables import ReadOptions, open_table


def stamp(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


def number_columns(table):
    return [j for j, kind in enumerate(table.kinds) if kind == "number"]


def read(path, size=1000, **options):
    """Read the number columns of a whole file. A gap is None, so that lists can be compared."""
    with open_table(str(path), ReadOptions(**options)) as table:
        numbers = number_columns(table)
        batches = list(iter(lambda: table.read(size, numbers), None))
    return SimpleNamespace(
        table=table,
        batches=batches,
        rows=[row for batch in batches for row in plain(batch.values)],
        at=[at for batch in batches if table.time for at in plain(batch.at)],
        gaps=" ".join(table.gap_notes()),
    )


def plain(values):
    return np.where(np.isnan(values), None, values).tolist()


def drain(table, numbers=(1,)):
    """Return the first values of the rows that a live table has now."""
    values, quiet = [], 0
    while quiet < 5 and (batch := table.read(100, numbers)) is not None:
        values += plain(batch.values[:, 0])
        quiet = 0 if len(batch.values) else quiet + 1
    return values
