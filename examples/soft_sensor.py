"""A soft sensor on the simulated plant: one row in ten is analysed, and its result comes late."""

from streamsvm import Forecaster
from streamsvm.datasets.plant import simulated_plant

EVERY, DELAY = 10, 25

plant = simulated_plant()
flow, others = plant.values[:, 0], plant.values[:, 1:]
sensor, errors = Forecaster(), []
for t in range(880):  # the rows before the plant's first fault
    errors.append(abs(sensor.predict_one(others[t]).value - flow[t]))
    if (sampled := t - DELAY) >= 0 and sampled % EVERY == 0:
        sensor.label(sampled, flow[sampled])

print(f"Mean error of the last 200 rows: {sum(errors[-200:]) / 200:.2f}")
print(f"Standard deviation of the flow: {flow.std():.2f}")
