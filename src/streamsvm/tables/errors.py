"""The reader's error, its limits, and how its messages quote the input."""

from collections.abc import Sequence

from streamsvm.errors import InputError

MAX_LINE = 1_000_000
"""The most characters in a line."""

MAX_COLUMNS = 10_000

MAX_ROW_LINES = 100
"""The most lines that line breaks within quotes may spread one row over."""


class TableError(InputError):
    """The input cannot be read. The message names the line, the value and the remedy."""


def quoted(text: str) -> str:
    """Quote a piece of the input, cut to a length that suits a message."""
    text = text.strip()
    return repr(text if len(text) <= 60 else f"{text[:33]}...{text[-24:]}")


def listed(names: Sequence[str], most: int = 8) -> str:
    """Quote the first few names, and count the others."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    distinct = len(set(map(quoted, names))) == len(set(names))
    return ", ".join(map(quoted if distinct else repr, names[:most])) + more


def require_width(width: int, line: int) -> None:
    """Refuse a row of too many columns."""
    if width > MAX_COLUMNS:
        raise TableError(
            f"Line {line:,} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Write one line for each row and one column for each sensor."
        )
