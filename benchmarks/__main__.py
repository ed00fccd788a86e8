"""The command ``python -m benchmarks``."""

import argparse
import gc
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

from threadpoolctl import threadpool_limits

import streamsvm
from benchmarks import data, plots, suites
from benchmarks.process import CommandError

PACKAGES = (
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "river",
    "scikit-learn-intelex",
    "pyonlinesvr",
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the chosen suites and print each table as soon as it is measured."""
    available = suites.discover()
    parser = _parser(list(available))
    options = parser.parse_args(arguments)
    chosen = {name: available[name] for name in options.only or available}
    if options.data and not options.data.is_dir():
        parser.error(f"--data needs a folder, and {options.data} is not one")
    if options.plots and "svr" not in chosen:
        parser.error("--plots draws the svr suite; add svr to --only")
    if options.plots and not find_spec("matplotlib"):
        parser.error('--plots needs the bench extra; run pip install ".[bench]"')
    groups = [group for suite in chosen.values() for group in suite.groups]
    try:
        datasets = data.load(options.data, options.sets, groups) if groups else []
    except ValueError as error:
        parser.error(str(error))

    print(_environment())
    failures = []
    for name, (run, taken, reads_folder) in chosen.items():
        start, tables = perf_counter(), []
        given = options.data if reads_folder else [d for d in datasets if d.group in taken]
        gc.freeze()  # or a search of all that is imported would fall on whoever is being timed
        try:
            # The limit reaches only libraries already loaded, so it follows the suites' imports.
            with threadpool_limits(1):
                for table in run(given, options.quick):
                    print(f"\n{table}", flush=True)
                    tables.append(table)
        except CommandError as error:
            failures.append(f"The {name} suite stopped: {error}\n")
        print(f"\nThe {name} suite took {perf_counter() - start:.0f} s.", flush=True)
        if options.plots and name == "svr":
            print(f"Drew {plots.draw(tables, options.plots)}")
    if failures:
        parser.exit(1, "".join(failures))


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time streamsvm beside its peers, in the same run and on one thread.",
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="CSV files with a header and the target last, or the folders regression, field, skab, "
        "tep and tabular of such files (default: generated data)",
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
        help="regression sets to use, by file name without .csv (default: all)",
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only the smallest window and few steps: a check, not a measurement",
    )
    parser.add_argument(
        "--plots", type=Path, metavar="FOLDER", help="draw the SVR step against the window there"
    )
    return parser


def _environment() -> str:
    packages = [
        f"{streamsvm.__name__} {streamsvm.__version__}",
        f"Python {platform.python_version()}",
    ]
    for name in PACKAGES:
        with suppress(PackageNotFoundError):
            packages.append(f"{name} {version(name)}")
    machine = f"{_processor()}, {os.cpu_count()} CPUs, {platform.system()} {platform.machine()}"
    return f"{date.today()}, {machine}, one thread\n{', '.join(packages)}"


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or "unknown CPU"


if __name__ == "__main__":
    main()
