"""What an engine has found, in the user's terms, for `Forecaster.summary`."""

import math
from collections.abc import Hashable

from streamsvm.columns import Columns
from streamsvm.forecast.design import FeatureDesign
from streamsvm.forecast.engine import Engine


def seasons(plan: FeatureDesign) -> list[int]:
    """Return the periods, in the usual steps between rows."""
    return sorted({round(period / plan.recipe.step) for period in plan.recipe.periods.tolist()})


def delays(plan: FeatureDesign, sensors: Columns) -> dict[Hashable, tuple[int, int]]:
    """Return the first and the last row back of each input that acts late."""
    owners, names, late = sensors.owners(), sensors.names, dict[Hashable, tuple[int, int]]()
    for column, delay, width, held in plan.late.tolist():
        name = names[owners[column]] if names else owners[column]
        first, last = late.get(name, (held + delay, 0))
        late[name] = min(first, held + delay), max(last, held + delay + width - 1)
    return late


def shares(engine: Engine) -> dict[str, float]:
    """Return the weight of each member that works, the leader first."""
    if not engine.pool:
        return {}
    names = [each.member.name() if each else None for each in engine.pool]
    names += ["last label"] * engine.settings.pooled
    weights = engine.blend.weights([1.0 if name else math.nan for name in names])
    named = {name: weight for name, weight in zip(names, weights, strict=True) if name}
    return dict(sorted(named.items(), key=lambda item: -item[1]))
