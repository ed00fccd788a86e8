"""What each of the Monitor's constants is worth: ``python -m benchmarks.monitor.ablation FOLDER``.

Each line switches one mechanism off, and gives the figures of the data that was set aside.
"""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.monitor.methods import METHODS
from benchmarks.monitor.parts import PARTS
from benchmarks.monitor.sets import Sets
from benchmarks.table import OURS, Table
from streamsvm.monitor.constants import TABLE, VALUES

NEVER = 1e6
OFF = {
    "ridge": 0,
    "profile_rate": 0,
    "profile_worth": NEVER,
    "spike": NEVER,
    "seasonal_limit": NEVER,
    "sudden_limit": NEVER,
    "short_limit": NEVER,
    "long_limit": NEVER,
    "activity_limit": NEVER,
    "joint_limit": NEVER,
    "other_side": 1,
    "breadth": 0,
    "chance": NEVER,
    "caution": 0,
    "own_crossings": 0,
    "at_once": 1,
    "precedent": 0,
    "alike": NEVER,
    "spiky": NEVER,
    "resolution": 1e-6,
    "jump": NEVER,
    "record": NEVER,
    "parsimony": 0,
    "hysteresis": 1,
    "wariness": 0,
    "gross": 1,
}
"""The value that switches a mechanism off. The other constants are sizes, and have none."""

ACCURACY = ("everyday", "injected", "nab", "engines", "skab", "tep", "tabular")


def figures(sets: Sets) -> dict[str, str]:
    """Return the figures of the data that was set aside."""
    found = {}
    for part in ACCURACY:
        for table in PARTS[part](sets, {OURS: METHODS[OURS]}):
            for row in table.rows:
                if row[0].endswith("set aside"):
                    names = (f"{part}: {name}" for name in table.header[2:])
                    found |= dict(zip(names, row[2:], strict=True))
    return found


def ablated(sets: Sets) -> Table:
    """Tabulate the figures with the constants as they are, and with each switched off."""
    results = {"nothing": figures(sets)}
    for name, value in OFF.items():
        TABLE[name] = value
        try:
            results[name] = figures(sets)
        finally:
            TABLE[name] = VALUES[name]
    rows = [[name, *found.values()] for name, found in results.items()]
    return Table("The Monitor on the data set aside", ["without", *results["nothing"]], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        print(ablated(Sets(Path(sys.argv[1]))))
