"""Read the times of the rows, and the file that ``--labels`` names."""

import numpy as np

from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import say
from streamsvm.cli.paths import read_input
from streamsvm.core.buffers import Floats
from streamsvm.files.table import Table
from streamsvm.jobs.labels import LabelJoin
from streamsvm.streams import clock


def read_timed(file: str, time: str | None) -> tuple[Table, Floats | None, dict[str, list[str]]]:
    """Return a file's table and, if a time column is named, its times and its text by its name."""
    table = read_input(file, as_text=[time] if time else [])
    if not time:
        return table, None, {}
    j = table.index(time)
    return table, read_times(table, j), {table.names[j]: table.text[j]}


def read_times(table: Table, j: int) -> Floats:
    """Return a column that was kept as text in seconds since 1970; NaN where it is empty."""
    times = np.empty(len(table.values))
    for row, cell in enumerate(table.text[j]):
        try:
            times[row] = clock.seconds(cell or None)
        except ValueError:
            raise ValueError(
                f"Row {row + 1}, column {table.names[j]!r}: {cell!r} is not a time. "
                "Write it as 2024-03-31 14:05:00, or as seconds since 1970."
            ) from None
    return times


def read_labels(file: str, delay: float) -> tuple[str, LabelJoin]:
    """Return the labels and their name. One that does not say when it was known takes `delay`."""
    try:
        table = read_input(file, as_text=["1", "3"])
        if len(table.names) not in (2, 3) or table.names[0][:1].isdigit():
            raise ValueError(
                "It needs a header and the columns time, value and, optionally, the time at "
                "which the value became known."
            )
        time, value = read_times(table, 0), table.values[:, table.numeric_index("2")]
        given = read_times(table, 2) if len(table.names) == 3 else np.full(len(time), np.nan)
    except ValueError as error:
        raise BadInput(f"--labels {file}: {error}") from error
    value = np.where(np.isnan(time), np.nan, value)
    if incomplete := np.isnan(value).sum():
        say(f"Lines of {file} left out for lack of a time or a number: {incomplete:,}.")
    if early := (given < time).sum():
        say(f"Labels marked as known before their own time, and held back until then: {early:,}.")
    return table.names[1], LabelJoin.of(time, value, np.where(np.isnan(given), time + delay, given))
