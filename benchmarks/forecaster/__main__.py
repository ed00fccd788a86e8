"""The command ``python -m benchmarks.forecaster``."""

from functools import partial

from benchmarks.command import run_parts
from benchmarks.forecaster.methods import METHODS
from benchmarks.forecaster.parts import PARTS

main = partial(run_parts, "Forecaster", PARTS, METHODS)

if __name__ == "__main__":
    main(None)
