"""How a table is read. It is decided from the first lines, and saved with every position."""

from dataclasses import dataclass, field

from streamsvm.tables.errors import TableError, listed, quoted
from streamsvm.tables.names import folded


@dataclass
class Layout:
    """Plain values only, so that it survives JSON. Lists are replaced, never changed in place."""

    format: str
    names: list[str]
    delimiter: str = ","
    header: int = 0
    """The line of the names, from 1; 0 if there is none."""
    preamble: int = 0
    """The number of lines before the data."""
    head: list[list[str]] = field(default_factory=list)
    """The header and the rows of units below it, which are skipped wherever they come again."""
    short_rows: bool = False
    """Whether the writer leaves off empty cells at the end of a row."""
    hash_keys: bool = False
    """Whether the first column holds keys such as #1, which are no comments."""
    base: int = 1
    """The first index of sparse features."""
    kinds: list[str] = field(default_factory=list)
    tentative: bool = False
    """Whether the kinds come from the first few rows of a live input."""
    marks: list[str | None] = field(default_factory=list)
    """Each column's decimal mark; None until a number shows it."""
    grouped: bool = False
    """Whether numbers are known to have thousands separators."""
    unproven: list[int] = field(default_factory=list)
    """The columns that are left out for having shown no number so far."""
    text: list[int] = field(default_factory=list)
    """The columns of text whose words a forecast may use."""
    categories: list[int] = field(default_factory=list)
    """Those of them that have a few values, each many times."""
    time: list[int] = field(default_factory=list)
    time_parts: list[str] = field(default_factory=list)
    """What each column of the time holds, such as "hour"; empty if they are read as one text."""
    date_order: str | None = None
    time_unit: str | None = None
    """The unit of times that are numbers."""

    @property
    def typed(self) -> bool:
        """Whether the file stores numbers and times as such."""
        return self.format in ("xlsx", "parquet")

    @property
    def missing(self) -> list[str]:
        """The words for a gap that the format has of its own: MM in the tables of NDBC's buoys."""
        return ["MM"] if self.names[:3] in (["YY", "MM", "DD"], ["YYYY", "MM", "DD"]) else []

    def index(self, column: str) -> int:
        """Find a column by its header, regardless of case and outer spaces, or its position."""
        for same in str.strip, folded:
            found = [j for j, name in enumerate(self.names) if same(name) == same(column)]
            if len(found) == 1:
                return found[0]
            if found:
                places = " and ".join(str(j + 1) for j in found)
                raise TableError(f"Columns {places} are called {quoted(column)}; give a position.")
        position = column.strip()
        if position.isdecimal() and len(position) < 9 and 1 <= int(position) <= len(self.names):
            return int(position) - 1
        names = listed(self.names, 20)
        hint = "" if names.isascii() or self.typed else " If they look garbled, add --encoding."
        raise TableError(f"No column {quoted(column)}; the columns are {names}.{hint}")
