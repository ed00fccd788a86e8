"""The command ``python -m benchmarks.monitor``, which can run one part or one method alone."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

from threadpoolctl import threadpool_limits

from benchmarks.monitor.methods import METHODS
from benchmarks.monitor.parts import PARTS
from benchmarks.monitor.sets import Sets
from benchmarks.table import OURS


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the chosen parts and print each table as soon as it is measured."""
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.monitor", description="Measure the Monitor beside its peers."
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="holds any of field, skab, tep and tabular"
    )
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=METHODS,
        default=METHODS,
        help=f"methods to run; {OURS} alone is the quickest (default: all)",
    )
    parser.add_argument("--quick", action="store_true", help="few rows: a check, not a measurement")
    options = parser.parse_args(arguments)
    if options.data and not options.data.is_dir():
        parser.error(f"--data needs a folder, and {options.data} is not one")

    sets = Sets(options.data, options.quick)
    methods = {name: METHODS[name] for name in options.methods}
    for name in options.only:
        start, note = perf_counter(), "has no data"
        with threadpool_limits(1):
            for table in PARTS[name](sets, methods):
                print(f"\n{table}", flush=True)
                note = f"took {perf_counter() - start:.0f} s"
        print(f"\nThe {name} part {note}.", flush=True)


if __name__ == "__main__":
    main()
