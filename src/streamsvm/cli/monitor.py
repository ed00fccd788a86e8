"""``streamsvm monitor``."""

from contextlib import ExitStack
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from streamsvm.cli import options
from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import progress_bar, say

if TYPE_CHECKING:
    from streamsvm.jobs.rows import Rows

BATCH = 1024


@click.command()
@options.file
@options.features
@options.ignore
@options.time
@click.option(
    "--warmup",
    type=int,
    metavar="N",
    default=256,
    help="Take the first N rows as normal, and give them no score.",
)
@click.option(
    "--false-alarm-rate",
    type=options.Number(0, 0.5, min_open=True),
    metavar="P",
    default=0.01,
    help="The share of normal rows that may alarm.",
)
@click.option(
    "--policy",
    type=click.Choice(["hold", "learn", "frozen"]),
    default="hold",
    help="Stop learning while alarms persist, learn every row, or learn only the warm-up.",
)
@click.option(
    "--lags",
    type=options.COUNT_OR_AUTO,
    metavar="N|auto",
    default="auto",
    help="Judge each row with the N before it; auto is 3 for a lone sensor, else 0.",
)
@click.option(
    "--window",
    type=options.COUNT_OR_DURATION,
    metavar="N|DURATION",
    default="256",
    help="Compare with the newest N learned rows or, with --time, with a span such as 14d.",
)
@click.option(
    "--truth",
    metavar="COL",
    help="Judge the alarms against this column (0 normal, 1 faulty), which is then no sensor.",
)
@click.option(
    "--events",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    help="Also write each event, once it has ended, to this CSV file.",
)
@options.out
@options.report
def monitor(
    file: str,
    features: list[str],
    ignore: list[str],
    time: str | None,
    truth: str | None,
    events: str | None,
    out: str,
    report: str | None,
    **settings: Any,
) -> None:
    """Raise alarms on unusual rows, and name the sensor behind each.

    FILE is a CSV file with a header, or - for standard input. Name a column by its header or
    its position, counting from 1. Writes row,score,p_value,alarm,status,cause, after the --time
    column if there is one.

    Each row is judged from earlier rows only. Under the policy hold, alarms that last for 1,024
    rows, or mild ones that last for 128, become the new normal; the summary lists each time.
    """
    options.require_time_for(settings["window"], time)
    _run(_read(file, features, ignore, time, truth), settings, out, events, report)


class _Source(NamedTuple):
    """What was read. `copied` holds the text of the columns that go first into the results."""

    file: str
    sensors: list[str]
    rows: "Rows"
    copied: dict[str, list[str]]
    truth: str | None


def _read(
    file: str, features: list[str], ignore: list[str], time: str | None, truth: str | None
) -> _Source:
    from streamsvm.cli.columns import choose_features
    from streamsvm.cli.times import read_timed
    from streamsvm.jobs.rows import Rows

    table, at, copied = read_timed(file, time)
    label = table.numeric_index(truth) if truth else None
    columns = choose_features(table, features, [*ignore, *filter(None, [time])], label)
    if not columns:
        raise BadInput("No column with numbers is left to monitor.")
    y, name = (None, None) if label is None else (table.values[:, label], table.names[label])
    rows = Rows(table.values[:, columns], y, at)
    return _Source(file, [table.names[j] for j in columns], rows, copied, name)


def _run(
    source: _Source, settings: dict[str, Any], out: str, events_file: str | None, page: str | None
) -> None:
    from streamsvm import Monitor
    from streamsvm.cli.paths import input_name, open_output, require_distinct
    from streamsvm.cli.summary import monitor_lines
    from streamsvm.files.results import ResultWriter
    from streamsvm.jobs import events
    from streamsvm.jobs.monitoring import MonitorJob, Results
    from streamsvm.lab import monitor_report

    job = MonitorJob(Monitor(**settings), source.sensors)
    recorder = monitor_report.new_recorder() if page else None
    require_distinct(report=page, events=events_file, out=out)

    def write(results: Results) -> None:
        part = slice(writer.rows, writer.rows + len(results.status))
        columns = [getattr(results, name).tolist() for name in job.COLUMNS]
        writer.write(zip(*(text[part] for text in source.copied.values()), *columns, strict=True))
        if log:
            log.write(map(events.cells, results.events))

    with ExitStack() as stack:
        report = stack.enter_context(open_output(page, source.file)) if page else None
        listing = events_file and stack.enter_context(open_output(events_file, source.file))
        lines = stack.enter_context(open_output(out, source.file))
        log = ResultWriter(listing, events.COLUMNS, counter="event") if listing else None
        writer = ResultWriter(lines, [*source.copied, *job.COLUMNS], len(source.copied))
        start = perf_counter()
        with progress_bar("Monitoring", len(source.rows.X), hidden=lines.isatty()) as advance:
            for rows in source.rows.batches(BATCH):
                write(results := job.step(rows))
                if recorder:
                    monitor_report.record(recorder, results, rows.at)
                advance(len(rows.X))
        seconds = perf_counter() - start
        write(job.finish())
        if report and recorder:
            names = monitor_report.Names(input_name(source.file), source.sensors, source.truth)
            report.write(monitor_report.page(recorder, job.tally, job.monitor.summary(), names))
    for line in monitor_lines(job.tally, seconds):
        say(line)
    if page:
        say(f"Wrote {page}.")
