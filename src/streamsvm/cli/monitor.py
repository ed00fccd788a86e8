"""``streamsvm monitor``."""

import click

from streamsvm.cli import options, reading, running, summary
from streamsvm.errors import InputError
from streamsvm.monitor import defaults
from streamsvm.run.request import Request


@click.command()
@options.context
@options.angle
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
    help="At most this share of normal rows may alarm. It may change on resume.",
)
@click.option(
    "--policy",
    type=click.Choice(defaults.POLICIES),
    default=defaults.POLICY,
    help="Stop learning while alarms persist, adapt to them soon, or learn only the warm-up.",
)
@click.option(
    "--lags",
    type=options.COUNT_OR_AUTO,
    metavar="N|auto",
    default=defaults.LAGS,
    help="The earlier rows that help to tell a sudden change; auto is 1, or 0 past 200 columns.",
)
@click.option(
    "--window",
    type=options.COUNT_OR_DURATION,
    metavar="N|DURATION",
    default=str(defaults.WINDOW),
    help="The rows that the ORLS-SVDD keeps: N or, with --time, a span such as 14d.",
)
@click.option(
    "--truth",
    metavar="COL",
    help="Judge the alarms against this column (0 normal, 1 faulty), which is then no sensor.",
)
@click.option(
    "--events",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    help="Also write each event to this CSV file: when it ends, or else when the run does.",
)
@click.option(
    "--notify",
    multiple=True,
    metavar="URL",
    envvar="STREAMSVM_NOTIFY",
    help="Send a message to this Apprise URL when an event opens or clears, or a live input falls "
    "silent. May be repeated; or set STREAMSVM_NOTIFY, which other users cannot see.",
)
@running.run_options
def monitor(request: Request) -> None:
    """Raise alarms on unusual rows, and name the sensor behind each.

    FILE is a table, or - for standard input. Name a column by its header or its position,
    counting from 1. Writes row,score,p_value,alarm,status,cause,reading,expected, after the time
    and --by columns, if any. The last two are those of the cause, in its own units.

    Each row is judged from earlier rows only. The monitor may adapt to a lasting change, so as to
    see the next, but its event stays open until the readings return. The summary puts the worst
    events first.
    """
    with running.opened(request) as run:
        table, settings = run.table, dict(run.settings)
        truth = settings.pop("truth")
        running.require_times(table, settings["window"])
        y = None if truth is None else reading.number_column(table, truth)
        reserved = [j for j in (y, run.key) if j is not None]
        taken = [*reserved, *reading.indices(table, request.ignore)]
        context = reading.context_columns(table, settings.pop("context"), taken)
        sensors = reading.choose_columns(
            table, request.features, request.ignore, [*reserved, *context]
        )
        if not sensors:
            remedy = " Those of --context never alarm; name fewer there." * bool(context)
            raise InputError(f"No column with numbers is left to monitor.{remedy}")
        from streamsvm import Monitor
        from streamsvm.console.monitor_page import MonitorPage
        from streamsvm.monitor.job import MonitorJob
        from streamsvm.run.table_run import TableSource

        columns, text = [*sensors, *context], reading.text_columns(table, context)
        if origin := run.trained.origin:
            columns, text = origin.columns(table, columns, taken, bool(request.features))
        source = TableSource(table, columns, y, run.key, reserved, text=text)
        settings["angles"] = reading.angle_features(table, settings.pop("angle"), columns)
        settings["context"] = [place for place, j in enumerate(columns) if j in context]
        if origin:
            settings = origin.settled(settings, request.defaulted)
        job = MonitorJob(Monitor(**settings), [table.names[j] for j in columns])
        page = MonitorPage(job.names, settings["context"], None if y is None else table.names[y])
        with running.reported(run, source, job, page, summary.monitor_lines) as runner:
            runner.run()
