"""How much memory this process may still take."""

import psutil


def available() -> int:
    """Return the bytes that are free."""
    return int(psutil.virtual_memory().available)
