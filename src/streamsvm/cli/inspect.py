"""``streamsvm inspect``."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("model", type=click.Path(exists=True))
def inspect(model: str) -> None:
    """Show a saved model's parameters, sizes, open events and optimality check.

    MODEL is a model file, or the --state folder of a run. Of a run that is going on, it shows the
    last save.
    """
    from streamsvm import Monitor, loading
    from streamsvm.monitor.sentences import sentence
    from streamsvm.run import checkpoint
    from streamsvm.saving import model_file

    path = Path(model)
    kind, saved = (
        (checkpoint.KIND, checkpoint.read(path)) if path.is_dir() else model_file.read(path)
    )
    if kind in loading.OF_RUNS:
        facts = _of_run(saved)
    else:
        loaded = loading.models_of(path, kind, saved)
        events = loaded.events if isinstance(loaded, Monitor) else []
        facts = [("open", sentence(event, row="id")) for event in events if event.open]
        facts += loaded.summary().items()
    width = max(len(name) for name, _ in facts)
    for name, value in facts:
        click.echo(f"{name:<{width}}  {_shown(value)}")


def _of_run(saved: dict[str, Any]) -> list[tuple[str, Any]]:
    """Describe a run as a whole, and then the model of its first key."""
    from streamsvm import clock
    from streamsvm.forecast.job import ForecastJob
    from streamsvm.monitor.job import MonitorJob
    from streamsvm.run import checkpoint
    from streamsvm.saving.serialiser import from_tree

    jobs, keyed = saved["jobs"], bool(saved["options"]["by"])
    kind = MonitorJob if saved["options"]["command"] == "monitor" else ForecastJob
    facts: list[tuple[str, Any]] = [("run", {"rows": saved["rows"], "keys": len(jobs)})]
    if kind is MonitorJob:
        when = checkpoint.time_writer(saved) if "input" in saved else clock.text
        facts += _of_monitors(((key, from_tree(kind, tree)) for key, tree in jobs), keyed, when)
    for key, tree in jobs[:1]:
        facts += [("first key", key)] * keyed
        if trained := saved["outputs"].get("trained"):
            facts.append(("columns", trained["layout"]["names"]))
        facts += from_tree(kind, tree).summary().items()
    return facts


def _of_monitors(
    jobs: Iterable[tuple[str, Any]], keyed: bool, when: Callable[[float], str]
) -> list[tuple[str, Any]]:
    """Count the alarms and events of all keys, and list the open events, the worst first."""
    from streamsvm.monitor.sentences import sentence

    alarms, ended, lasting = 0, Counter[str](), []
    for key, job in jobs:
        alarms += job.tally.alarms
        ended += job.tally.events.counts
        lasting += [(key, event) for event in job.glance().open]
        if job.tally.events.still_open:  # its input has ended, so the tally has those too
            ended -= Counter(event.kind for event in job.glance().open)
    lasting.sort(key=lambda pair: -pair[1].severity)
    lines = [
        f"{key}: {sentence(event, when, 'its row')}" if keyed else sentence(event, when)
        for key, event in lasting
    ]
    counts = [("alarmed rows", alarms), ("ended events", ended or 0), ("open events", len(lines))]
    return [*counts, *(("open", line) for line in lines)]


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_shown(item)}" for name, item in value.items())
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else repr(value)
