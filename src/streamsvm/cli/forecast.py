"""``streamsvm forecast``."""

import click

from streamsvm.cli import options
from streamsvm.cli.messages import run_with_progress, say


@click.command()
@options.file
@options.target
@options.lags
@options.features
@options.ignore
@options.window
@click.option("--C", "C", type=options.POSITIVE, metavar="X", help="Fix the cost of an error.")
@click.option(
    "--epsilon", type=options.NOT_NEGATIVE, metavar="X", help="Fix the error that costs nothing."
)
@click.option(
    "--gamma", type=options.NOT_NEGATIVE, metavar="X", help="Fix the rbf kernel's coefficient."
)
@options.out
def forecast(
    file: str,
    target: str,
    lags: int,
    features: list[str],
    ignore: list[str],
    window: int,
    out: str,
    **settings: float | None,
) -> None:
    """Predict a column row by row, learning each row afterwards.

    FILE is a CSV file with a header, or - for standard input. Name a column by its header or
    its position, counting from 1. Writes row,prediction,lower,upper,actual,status.

    --C, --epsilon or --gamma runs one fixed SVR that predicts the target itself from the features
    and lags, all standardised by past rows. Those not given are 3, 0.1, and 0.2 over the number of
    features. The tune command searches for them.
    """
    from streamsvm.cli.columns import choose_predictors
    from streamsvm.cli.paths import open_output, read_input

    table = read_input(file)
    label, columns = choose_predictors(table, target, features, ignore, lags)
    fixed = {name: value for name, value in settings.items() if value is not None}

    from streamsvm.cli.summary import error_line, speed_line
    from streamsvm.files.results import write_results
    from streamsvm.streams.forecast import Forecast, forecast_rows

    with open_output(out, file) as results:
        rows = forecast_rows(table.values[:, columns], table.values[:, label], lags, window, fixed)
        forecasts, seconds = run_with_progress(rows, len(table.values), "Forecasting")
        write_results(results, Forecast._fields, forecasts)
    say(speed_line(forecasts, seconds))
    say(error_line(forecasts))
