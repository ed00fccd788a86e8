"""``streamsvm forecast``."""

import click

from streamsvm.cli import options
from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import run_with_progress, say


@click.command()
@options.file
@click.option("--target", metavar="COL", required=True, help="The column to predict.")
@click.option(
    "--lags",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    help="Add the last N labels as features.",
)
@options.features
@options.ignore
@click.option(
    "--window",
    type=click.IntRange(min=2),
    metavar="N",
    default=1000,
    help="Keep the newest N rows.",
)
@options.out
def forecast(
    file: str, target: str, lags: int, features: list[str], ignore: list[str], window: int, out: str
) -> None:
    """Predict a column row by row, learning each row afterwards.

    FILE is a CSV file with a header, or - for standard input. Name a column by its header or
    its position, counting from 1. Writes row,prediction,lower,upper,actual,status.
    """
    from streamsvm.cli.columns import choose_features
    from streamsvm.cli.paths import open_output, read_input

    table = read_input(file)
    label = table.numeric_index(target)
    columns = choose_features(table, features, ignore, label)
    if not columns and not lags:
        raise BadInput(f"No column to predict {target!r} from; add --lags N to use its own past.")

    from streamsvm.cli.summary import error_line, speed_line
    from streamsvm.files.results import write_results
    from streamsvm.streams.forecast import Forecast, forecast_rows

    with open_output(out, file) as results:
        rows = forecast_rows(table.values[:, columns], table.values[:, label], lags, window)
        forecasts, seconds = run_with_progress(rows, len(table.values), "Forecasting")
        write_results(results, Forecast._fields, forecasts)
    say(speed_line(forecasts, seconds))
    say(error_line(forecasts))
