"""The command line of a benchmark that has parts and methods, any of which can run alone."""

import argparse
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.monitor.sets import Sets
from benchmarks.table import OURS, Table


def run_parts(
    subject: str,
    parts: Mapping[str, Callable[..., Iterator[Table]]],
    methods: Mapping[str, Any],
    arguments: Sequence[str] | None,
) -> None:
    """Run the chosen parts and print each table as soon as it is measured."""
    parser = argparse.ArgumentParser(
        prog=f"python -m benchmarks.{subject.lower()}",
        description=f"Measure the {subject} beside its peers.",
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="parts to run")
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="holds any of field, skab, tep and tabular"
    )
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=methods,
        default=methods,
        help=f"methods to run, such as {OURS} alone (default: all)",
    )
    parser.add_argument("--quick", action="store_true", help="few rows: a check, not a measurement")
    options = parser.parse_args(arguments)
    if options.data and not options.data.is_dir():
        parser.error(f"--data needs a folder, and {options.data} is not one")

    sets = Sets(options.data, options.quick)
    chosen = {name: methods[name] for name in options.methods}
    for name in options.only:
        start, note = perf_counter(), "has no data"
        with threadpool_limits(1):
            for table in parts[name](sets, chosen):
                print(f"\n{table}", flush=True)
                note = f"took {perf_counter() - start:.0f} s"
        print(f"\nThe {name} part {note}.", flush=True)
