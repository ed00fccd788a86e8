"""``streamsvm monitor``."""

import click

from streamsvm.cli import options, reading, running, summary
from streamsvm.errors import InputError
from streamsvm.monitor import defaults
from streamsvm.run.request import Request


@click.command()
@click.option(
    "--warmup",
    type=int,
    metavar="N",
    default=defaults.WARMUP,
    help="Take the first N rows as normal, and give them no score.",
)
@click.option(
    "--false-alarm-rate",
    type=options.Number(0, 0.5, min_open=True),
    metavar="P",
    default=defaults.FALSE_ALARM_RATE,
    help="The share of normal rows that may alarm.",
)
@click.option(
    "--policy",
    type=click.Choice(defaults.POLICIES),
    default=defaults.POLICY,
    help="Stop learning while alarms persist, learn every row, or learn only the warm-up.",
)
@click.option(
    "--lags",
    type=options.COUNT_OR_AUTO,
    metavar="N|auto",
    default=defaults.LAGS,
    help="Judge each row with the N before it; auto is 3 for a lone sensor, else 0.",
)
@click.option(
    "--window",
    type=options.COUNT_OR_DURATION,
    metavar="N|DURATION",
    default=str(defaults.WINDOW),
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
@running.run_options
def monitor(request: Request) -> None:
    """Raise alarms on unusual rows, and name the sensor behind each.

    FILE is a table, or - for standard input. Name a column by its header or its position,
    counting from 1. Writes row,score,p_value,alarm,status,cause, after the time and --by columns,
    if any.

    Each row is judged from earlier rows only. Under the policy hold, alarms that last for 1,024
    rows, or mild ones that last for 128, become the new normal; the summary lists each time.
    """
    with running.opened(request) as run:
        table, settings = run.table, dict(run.settings)
        truth = settings.pop("truth")
        running.require_times(table, settings["window"])
        y = None if truth is None else reading.number_column(table, truth)
        reserved = [j for j in (y, run.key) if j is not None]
        columns = reading.choose_columns(table, request.features, request.ignore, reserved)
        if not columns:
            raise InputError("No column with numbers is left to monitor.")
        from streamsvm import Monitor
        from streamsvm.monitor.job import MonitorJob
        from streamsvm.run.table_run import TableSource

        sensors = [table.names[j] for j in columns]
        source = TableSource(table, columns, y, run.key, reserved)
        job = MonitorJob(Monitor(**settings), sensors)
        names = sensors, None if y is None else table.names[y]
        with running.reported(run, source, job, names, summary.monitor_lines) as runner:
            runner.run()
