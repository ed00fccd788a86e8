"""``streamsvm inspect``."""

from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("model", type=click.Path(exists=True))
def inspect(model: str) -> None:
    """Show a saved model's parameters, sizes and optimality check.

    MODEL is a model file, or the --state folder of a run.
    """
    from streamsvm import load

    facts = _of_run(Path(model)) if Path(model).is_dir() else load(model).summary()
    width = max(map(len, facts))
    for name, value in facts.items():
        click.echo(f"{name:<{width}}  {_shown(value)}")


def _of_run(folder: Path) -> dict[str, Any]:
    """Describe the run that a state folder holds, and the model of its first key."""
    from streamsvm.forecast.job import ForecastJob
    from streamsvm.monitor.job import MonitorJob
    from streamsvm.run import checkpoint
    from streamsvm.saving.serialiser import from_tree

    saved = checkpoint.read(folder)
    facts = {"run": {"rows": saved["rows"], "keys": len(saved["jobs"])}}
    kind = MonitorJob if saved["options"]["command"] == "monitor" else ForecastJob
    for key, tree in saved["jobs"][:1]:
        facts |= {"first key": key} if saved["options"]["by"] else {}
        facts |= from_tree(kind, tree).summary()
    return facts


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_shown(item)}" for name, item in value.items())
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else repr(value)
