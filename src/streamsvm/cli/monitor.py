"""``streamsvm monitor``."""

import click

from streamsvm.cli import options
from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import run_with_progress, say


@click.command()
@options.file
@click.option(
    "--warmup",
    type=click.IntRange(min=2),
    metavar="N",
    default=256,
    help="Learn N rows before scoring any.",
)
@click.option(
    "--false-alarm-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    default=0.01,
    help="The share of normal rows that may alarm.",
)
@click.option(
    "--lags",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    help="Add the last N rows as features.",
)
@options.features
@options.ignore
@click.option(
    "--window",
    type=click.IntRange(min=2),
    metavar="N",
    default=256,
    help="Keep the newest N rows.",
)
@options.out
def monitor(
    file: str,
    warmup: int,
    false_alarm_rate: float,
    lags: int,
    features: list[str],
    ignore: list[str],
    window: int,
    out: str,
) -> None:
    """Score how unusual each row is, learning it afterwards.

    FILE is a CSV file with a header, or - for standard input. Name a column by its header or
    its position, counting from 1. Writes row,score,p_value,alarm,status,cause.
    """
    from streamsvm.cli.columns import choose_features
    from streamsvm.cli.paths import open_output, read_input

    table = read_input(file)
    columns = choose_features(table, features, ignore)
    if not columns:
        raise BadInput("No column with numbers is left to monitor.")

    from streamsvm.cli.summary import alarm_line, monitor_speed_line
    from streamsvm.files.results import ResultWriter
    from streamsvm.streams.monitor import Verdict, monitor_rows

    names = [table.names[j] for j in columns]
    with open_output(out, file) as results:
        rows = monitor_rows(table.values[:, columns], names, lags, window, warmup, false_alarm_rate)
        verdicts, seconds = run_with_progress(rows, len(table.values), "Monitoring")
        ResultWriter(results, Verdict._fields).write(verdicts)
    say(monitor_speed_line(verdicts, seconds))
    say(alarm_line(verdicts))
