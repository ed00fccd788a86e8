"""The parts by name. Each takes the sets and the methods, and yields no table without its data."""

from benchmarks.monitor import blame, cost, field, labelled

PARTS = {
    "everyday": field.everyday,
    "injected": field.injected,
    "nab": field.nab,
    "engines": field.engines,
    "skab": labelled.skab,
    "tep": labelled.tep,
    "tabular": labelled.tabular,
    "blame": blame.tables,
    "speed": cost.speed,
    "memory": cost.memory,
}
