"""The benchmarks: one module each, known to the command by the module's name.

A suite defines ``run(datasets, quick)``, which yields `benchmarks.table.Table` objects.
It is given the regression sets, unless it names other groups of sets in ``GROUPS``.
One that sets ``READS_FOLDER`` is given the data folder, or None, in their place.
Modules whose names start with an underscore are not suites.
"""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from benchmarks.data import REGRESSION
from benchmarks.table import Table


class Suite(NamedTuple):
    """A module's ``run``, and the groups of data sets that it takes."""

    run: Callable[..., Iterator[Table]]
    groups: Sequence[str]
    reads_folder: bool


def discover() -> dict[str, Suite]:
    """Import every suite and return it by name."""
    names = [module.name for module in iter_modules(__path__) if not module.name.startswith("_")]
    modules = {name: import_module(f"{__name__}.{name}") for name in names}
    return {
        name: Suite(m.run, getattr(m, "GROUPS", [REGRESSION]), getattr(m, "READS_FOLDER", False))
        for name, m in modules.items()
    }
