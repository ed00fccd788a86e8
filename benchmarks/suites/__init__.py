"""The benchmarks: one module each, known to the command by the module's name.

A suite defines ``run(datasets, quick)``, which yields `benchmarks.table.Table` objects.
Modules whose names start with an underscore are not suites.
"""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pkgutil import iter_modules

from benchmarks.data import Dataset
from benchmarks.table import Table

Suite = Callable[[Sequence[Dataset], bool], Iterator[Table]]


def discover() -> dict[str, Suite]:
    """Import every suite and return its ``run`` by name."""
    names = [module.name for module in iter_modules(__path__)]
    return {
        name: import_module(f"{__name__}.{name}").run for name in names if not name.startswith("_")
    }
