"""``streamsvm inspect``."""

from pathlib import Path

import click


@click.command()
@click.argument("model", type=click.Path(exists=True))
def inspect(model: str) -> None:
    """Show a saved model's parameters, sizes and optimality check.

    MODEL is a model file, or the --state folder of a run.
    """
    from streamsvm import load
    from streamsvm.run.checkpoint import summary

    facts = summary(Path(model)) if Path(model).is_dir() else load(model).summary()
    width = max(map(len, facts))
    for name, value in facts.items():
        click.echo(f"{name:<{width}}  {_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_shown(item)}" for name, item in value.items())
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else repr(value)
