"""A simulated pump with three faults, and a fleet of them. None of it is measured data."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ROWS = 3000
SENSORS = ("flow", "pressure", "temperature", "vibration")
PUMPS = tuple(f"P-{number}" for number in range(101, 113))
FLEET_PAST = 1440


class Fault(NamedTuple):
    """A fault that adds ``shift`` to one sensor on ``rows``, counted from 0."""

    description: str
    sensor: str
    shift: float
    rows: range


class Plant(NamedTuple):
    """Sensor names, their readings of shape (rows, sensors), and the faults among them."""

    names: tuple[str, ...]
    values: NDArray[np.float64]
    faults: tuple[Fault, ...]


FAULTS = (
    Fault("Bearing knocks", "vibration", 1.5, range(900, 905)),
    Fault("Leak lowers the pressure", "pressure", -1.2, range(1600, 1640)),
    Fault("Cooling fails", "temperature", 9.0, range(2400, 2460)),
)


def simulated_plant(seed: int = 0) -> Plant:
    """Simulate a pump whose sensors all follow one cycling load, each with its own noise."""
    rng = np.random.default_rng(seed)
    phase = 2 * np.pi * np.arange(ROWS) / 60
    load = np.sin(phase) + 0.1 * rng.standard_normal(ROWS)
    flow = 120 + 15 * load
    pressure = 6 - 0.5 * load - 0.1 * load**2
    temperature = 65 + 3 * np.sin(phase - 0.6)  # Heat trails the load.
    vibration = 2 + 0.3 * load
    noise = rng.normal(scale=[1.0, 0.04, 0.3, 0.06], size=(ROWS, len(SENSORS)))
    values = np.column_stack([flow, pressure, temperature, vibration]) + noise
    for fault in FAULTS:
        values[fault.rows, SENSORS.index(fault.sensor)] += fault.shift
    return Plant(SENSORS, values, FAULTS)


def simulated_fleet() -> Iterator[NDArray[np.float64]]:
    """Yield for ever the next readings, of shape (pumps, sensors), of pumps that fail in turn.

    Shortly after `FLEET_PAST` rows, the last pump also loses a tenth of its flow for good.
    """
    starts = range(0, ROWS, ROWS // len(PUMPS))
    seeds = itertools.count()
    lives = [
        itertools.chain.from_iterable(simulated_plant(seed).values for seed in seeds) for _ in PUMPS
    ]
    staggered = [
        itertools.islice(life, start, None) for life, start in zip(lives, starts, strict=True)
    ]
    for row, readings in enumerate(map(np.array, zip(*staggered, strict=True))):
        readings[-1, SENSORS.index("flow")] *= 0.9 if row > FLEET_PAST + 40 else 1.0
        yield readings
