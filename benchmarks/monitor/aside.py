"""The data that is set aside: no default of the Monitor may be chosen on it."""

from collections.abc import Iterable

EVERYDAY = {"building", "transformer"}
"""These histories, with and without injected faults."""


def every_third(names: Iterable[str]) -> set[str]:
    """Return those of the NAB or M4 series, SKAB files, TEP test files or tabular sets."""
    return set(sorted(names)[2::3])


def engines(units: Iterable[str]) -> set[str]:
    """Return those of the engines, which are named by their numbers."""
    return {unit for unit in units if (int(unit) + 64) % 3 == 2}
