"""Choose the feature columns from ``--features`` and ``--ignore``."""

from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import say
from streamsvm.files.table import Table


def choose_features(
    table: Table, features: list[str], ignore: list[str], target: int | None = None
) -> list[int]:
    """Return the indices of the feature columns, naming any left out for holding no numbers."""
    left_out = {table.index(column) for column in ignore} | {target}
    named = [table.numeric_index(column) for column in features]
    wanted = [j for j in dict.fromkeys(named or range(len(table.names))) if j not in left_out]
    chosen = [j for j in wanted if table.has_numbers(j)]
    # With nothing chosen the command may be about to fail, and a failure is one line.
    if chosen and len(chosen) < len(wanted):
        names = ", ".join(repr(table.names[j]) for j in wanted if j not in chosen)
        say(f"Leaving out columns with no numbers: {names}.")
    return chosen


def choose_predictors(
    table: Table, target: str, features: list[str], ignore: list[str], lags: int | str
) -> tuple[int, list[int]]:
    """Return the index of the target, and those of the columns that predict it."""
    label = table.numeric_index(target)
    columns = choose_features(table, features, ignore, label)
    if not columns and not lags:
        raise BadInput(f"No column to predict {target!r} from; add --lags N to use its own past.")
    return label, columns
