"""Continuing a series past its end, by feeding each prediction back as a lag."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamsvm.core.buffers import Floats
from streamsvm.forecast import design
from streamsvm.forecast.design import FeatureDesign
from streamsvm.forecast.engine import Engine

ORIGINS = 100
LONGEST_TRIAL = 500


def continued(
    engine: Engine, plan: FeatureDesign, series: Floats, steps: int, lead: int
) -> tuple[Floats, Floats]:
    """Return the next values of a series of labels, and the half-widths of their intervals.

    The members predict `lead` labels ahead. The interval at that distance is the calibrated one.
    It widens as errors grew, step by step, when the series was continued from earlier points;
    past the steps that could be tried, with the root of the step.
    """
    reach = int(plan.lags.max(initial=1)) + lead - 1
    values = _paths(engine, plan, np.pad(series, (reach, 0), "edge")[None, -reach:], steps, lead)[0]
    tried = min(steps, (len(series) - reach) // 2, LONGEST_TRIAL)
    growth = np.ones(min(lead, steps))
    if tried > lead:
        stretches = sliding_window_view(series, reach + tried)
        stretches = stretches[:: -(-len(stretches) // ORIGINS)]
        errors = np.abs(
            _paths(engine, plan, stretches[:, :reach], tried, lead) - stretches[:, reach:]
        )
        sizes = np.maximum.accumulate(np.quantile(errors, engine.settings.coverage, axis=0))
        if sizes[lead - 1] > 0:
            growth = np.maximum(sizes / sizes[lead - 1], 1.0)
    beyond = growth[-1] * np.sqrt(np.arange(len(growth) + 1, steps + 1) / len(growth))
    return values, engine.blend.half_width() * np.append(growth, beyond)


def _paths(engine: Engine, plan: FeatureDesign, histories: Floats, steps: int, lead: int) -> Floats:
    """Continue each history, a row of labels, by `steps` values."""
    known, weights = histories.shape[1], engine.blend.weights()
    paths = np.pad(histories, ((0, 0), (0, steps)))
    for now in range(known, known + steps):
        Z, last = (
            design.standardised(paths[:, now - lead + 1 - plan.lags], plan),
            paths[:, now - lead],
        )
        members = []
        for member, solver in zip(engine.pool.members, engine.pool.solvers, strict=True):
            origin, unit = plan.frame(member.of_change, last)
            members.append(origin + unit * solver.predict(Z) if len(solver) else last)
        paths[:, now] = sum(
            weight * values for weight, values in zip(weights, [*members, last], strict=False)
        )
    return paths[:, known:]
