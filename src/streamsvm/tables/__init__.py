"""The one reader of tables: files as people save them, pipes, and files that grow.

Text becomes lines (`feeds`, `lines`) and then rows of cells (`records`, `rows`); workbooks and
Parquet give cells that keep their values (`typed`). Cells become numbers and times (`values`,
`time_reading`). The first lines decide how (`structure`, `columns`, `time_choice`), and a `Layout`
keeps the decision. `long` and `order` give the rows in another shape or order than the file's.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamsvm.tables.errors import TableError
from streamsvm.tables.options import ReadOptions

if TYPE_CHECKING:
    from streamsvm.tables.opening import open_table
    from streamsvm.tables.table import Batch, Table

__all__ = ["Batch", "ReadOptions", "Table", "TableError", "open_table"]

_LAZY = {"Batch": "table", "Table": "table", "open_table": "opening"}


def __getattr__(name: str) -> Any:
    """Import NumPy only for reading, so that the command line can declare its options quickly."""
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
