"""The command ``python -m benchmarks``."""

import argparse
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import data, suites


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the chosen suites and print each table as soon as it is measured."""
    available = suites.discover()
    parser = _parser(list(available))
    options = parser.parse_args(arguments)
    chosen = [available[name] for name in options.only or available]
    groups = [group for suite in chosen for group in suite.groups]
    try:
        datasets = data.load(options.data, options.sets, groups)
    except ValueError as error:
        parser.error(str(error))

    print(_environment())
    # The limit reaches only libraries already loaded, so it follows the suites' imports.
    with threadpool_limits(1):
        for run, taken in chosen:
            for table in run([d for d in datasets if d.group in taken], options.quick):
                print(f"\n{table}", flush=True)


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time streamsvm beside its peers, in the same run and on one thread.",
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="CSV files with a header and the target last, or the folders regression, skab, tep "
        "and tabular of such files (default: generated data)",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=names,
        metavar="NAME",
        help=f"suites to run, of: {', '.join(names)} (default: all)",
    )
    parser.add_argument(
        "--sets",
        nargs="+",
        metavar="NAME",
        help="data sets to use, by file name without .csv (default: all)",
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only the smallest window and few steps: a check, not a measurement",
    )
    return parser


def _environment() -> str:
    packages = [f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn")]
    machine = f"{platform.system()} {platform.machine()}, one thread"
    return ", ".join([f"Python {platform.python_version()}", *packages, machine])


if __name__ == "__main__":
    main()
