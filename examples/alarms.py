"""The lasting events of the simulated plant, and the sensor behind each."""

from streamsvm import Monitor
from streamsvm.datasets.plant import simulated_plant

plant, monitor = simulated_plant(), Monitor()
for row in plant.values:
    monitor.observe(dict(zip(plant.names, row, strict=True)))

for event in monitor.events:
    if event.alarms >= 5:
        print(f"Rows {event.start} to {event.end}: {event.sensors[0][0]}")
