"""Tables that give each figure for all the data, and again for what was set aside."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np

from benchmarks.monitor.methods import Methods
from benchmarks.table import Table


def compare(
    title: str,
    methods: Methods,
    items: Mapping[str, Any],
    aside: Collection[str],
    measure: Callable[..., Any],
    summarise: Callable[[list[Any]], dict[str, str]],
    each: bool = False,
) -> Iterator[Table]:
    """Yield a table of the methods on these items, unless either are lacking.

    ``measure(method, item)`` runs once an item, and `summarise` turns some of its results into
    named cells. With `each`, every item also has rows of its own.
    """
    if not items or not methods:
        return
    results = {
        label: {name: measure(method, item) for name, item in items.items()}
        for label, method in methods.items()
    }
    subsets = {f"all {len(items)}": list(items)}
    if held := [name for name in items if name in aside]:
        subsets[f"{len(held)} set aside"] = held
    if each:
        subsets |= {name: [name] for name in items}
    rows = []
    for subset, names in subsets.items():
        for label, measured in results.items():
            cells = summarise([measured[name] for name in names])
            rows.append([subset, label, *cells.values()])
    yield Table(title, ["data", "method", *cells], rows)


def percent(share: float) -> str:
    """Write a share, or nothing for NaN."""
    return "" if np.isnan(share) else f"{share:.1%}"


def share(flags: Any) -> str:
    """Write the share of true flags, or nothing if there are no flags."""
    return percent(np.mean(flags)) if len(flags) else ""
