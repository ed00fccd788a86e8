"""What the user says about a file."""

from dataclasses import dataclass

FORMATS = ("text", "jsonl", "libsvm", "xlsx", "parquet")
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
TIME_UNITS = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
    "excel": "spreadsheet days",
    "compact": "digits of year, month and day",
}


@dataclass(frozen=True)
class ReadOptions:
    """Overrides of the reader's choices. Whatever is None or empty is worked out from the input.

    Attributes
    ----------
    time
        The column of times, two columns as ``"Date+Time"``, or ``"none"``.
    tags, values
        In long format, the columns that name each line's sensor and hold its reading.
    missing
        More values that mean a gap, such as ``"-200"``.
    format, decimal, date_order, time_unit
        A key of `FORMATS`, `DECIMALS`, `DATE_ORDERS` and `TIME_UNITS`.
    delimiter
        A key of `DELIMITERS`, or one character.
    encoding
        The name of a Python codec.
    header
        The line that names the columns, counted from 1; 0 if none does.
    sheet
        A workbook's sheet, by name or 1-based position.
    sparse_features
        The number of features of LIBSVM input.
    """

    time: str | None = None
    missing: tuple[str, ...] = ()
    format: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    sheet: str | None = None
    date_order: str | None = None
    time_unit: str | None = None
    sparse_features: int | None = None
    tags: str | None = None
    values: str | None = None
