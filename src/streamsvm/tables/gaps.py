"""Count what could not be read, to report it with its lines."""

from collections.abc import Sequence
from typing import Any

from streamsvm.tables.errors import quoted

_EXAMPLES = 3
_NOTES = 12


class Gaps:
    """For each kind of trouble, a count and the first few lines with their text."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        self.found: dict[str, Any] = dict(saved or {})
        """Each entry is replaced, never changed in place, so a shallow copy is a snapshot."""

    def add(self, trouble: str, places: Sequence[tuple[int, str]]) -> None:
        """Count the (line, text) `places` under the heading `trouble`."""
        if places:
            count, examples = self.found.get(trouble, (0, []))
            more = places[: _EXAMPLES - len(examples)]
            examples = [*examples, *(f"{quoted(text)} on line {line:,}" for line, text in more)]
            self.found[trouble] = [count + len(places), examples]

    def notes(self) -> list[str]:
        """Return a line for each kind of trouble, the commonest first."""
        ranked = sorted(self.found.items(), key=lambda item: (-item[1][0], item[0]))
        notes = [
            f"{trouble}: {count:,} ({', '.join(examples)}{', ...' * (count > len(examples))})."
            for trouble, (count, examples) in ranked[:_NOTES]
        ]
        if rest := ranked[_NOTES:]:
            total = sum(count for _, (count, _) in rest)
            notes.append(f"And {total:,} more like these, in {len(rest):,} other columns.")
        return notes
