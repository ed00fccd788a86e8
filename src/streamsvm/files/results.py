"""Write results as CSV."""

import csv
from collections.abc import Iterable, Sequence
from math import isnan
from typing import IO


def write_results(out: IO[str], names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a header and one line per row, after a ``row`` column that counts from 1.

    Numbers keep every digit, NaN is an empty cell, and a truth value is 0 or 1.
    """
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["row", *names])
    writer.writerows([number, *map(_cell, row)] for number, row in enumerate(rows, start=1))
    out.flush()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return "" if isinstance(value, float) and isnan(value) else value
