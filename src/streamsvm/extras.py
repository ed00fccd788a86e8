"""Imports that need an optional extra."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ModuleNotFoundError):
    """An optional dependency is not installed."""


@contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that names the extra and how to add it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the {extra!r} extra. In a clone of streamsvm, run: "
            f'pip install ".[{extra}]"',
            name=error.name,
        ) from error
