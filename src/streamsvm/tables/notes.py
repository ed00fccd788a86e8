"""Say in a few lines how an input is read."""

from streamsvm.tables.dialect import ONE_COLUMN
from streamsvm.tables.errors import quoted
from streamsvm.tables.layout import Layout
from streamsvm.tables.lines import Lines
from streamsvm.tables.options import DATE_ORDERS, DECIMALS, DELIMITERS, TIME_UNITS

_FORMATS = {
    "jsonl": "JSON Lines",
    "libsvm": "LIBSVM's sparse format",
    "xlsx": "a workbook",
    "parquet": "Parquet",
}


def describe_layout(layout: Layout, lines: Lines) -> list[str]:
    """Return a line on the format and, if there is a time, a line on that."""
    parts = [_FORMATS.get(layout.format) or _text_format(layout.delimiter), lines.feed.note]
    if lines.encoding:
        parts.append(lines.encoding.lower().replace("_", "-").removesuffix("-sig"))
    marks = [name for name, mark in DECIMALS.items() if mark in layout.marks]
    if marks and (layout.format == "text" or "comma" in marks):
        parts.append(f"decimal {' or '.join(marks)}{' by column' * (len(marks) > 1)}")
    if layout.grouped:
        parts.append("thousands separators")
    if layout.format in ("text", "xlsx"):
        parts.append(f"header on line {layout.header:,}" if layout.header else "no header")
        if layout.preamble > layout.header:
            parts.append(f"data from line {layout.preamble + 1:,}")
    notes = [f"Read as {', '.join(filter(None, parts))}."]
    if lines.assumed:
        notes.append(
            "Windows-1252 is assumed. If names look wrong, add --encoding, such as cp1251."
        )
        lines.assumed = False
    if layout.time:
        names = " + ".join(quoted(layout.names[j]) for j in layout.time)
        how = TIME_UNITS.get(layout.time_unit or "") or DATE_ORDERS.get(layout.date_order or "")
        notes.append(f"Time: {names}{f' ({how})' if how else ''}.")
    return notes


def _text_format(delimiter: str) -> str:
    if delimiter == ONE_COLUMN:
        return "one column of text"
    names = {character: name for name, character in DELIMITERS.items()}
    return f"{names.get(delimiter, repr(delimiter))}-separated text"
