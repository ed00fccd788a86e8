"""The command ``python -m benchmarks.monitor``."""

from functools import partial

from benchmarks.command import run_parts
from benchmarks.monitor.methods import METHODS
from benchmarks.monitor.parts import PARTS

main = partial(run_parts, "Monitor", PARTS, METHODS)

if __name__ == "__main__":
    main(None)
