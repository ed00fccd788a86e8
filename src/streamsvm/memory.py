"""How much memory this process may still take."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


class _Layout(NamedTuple):
    """Where one version of Linux's control groups keeps its figures."""

    mount: str
    limit: str
    usage: str
    page_cache: tuple[str, ...]  # lines of memory.stat: used, but given back on demand


_V1 = _Layout(
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Layout("", "memory.max", "memory.current", ("active_file", "inactive_file"))


def available() -> int:
    """Return the bytes left under the tightest limit: the machine's, a container's or ulimit's."""
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        room += [*_room_in_groups(), *_room_in_address_space()]
    return max(0, int(min(room)))


def _room_in_address_space() -> Iterator[int]:
    import resource  # Windows has none

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit != resource.RLIM_INFINITY:
        yield limit - psutil.Process().memory_info().vms


def _room_in_groups() -> Iterator[int]:
    for folder, layout in _groups():
        try:
            limit = int((folder / layout.limit).read_text())
            usage = int((folder / layout.usage).read_text())
            figures = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
        except (OSError, ValueError):  # hidden from a container, or the limit is "max"
            continue
        yield limit - usage + sum(int(figures.get(name, 0)) for name in layout.page_cache)


def _groups() -> Iterator[tuple[Path, _Layout]]:
    """Yield this process's groups and their ancestors. A container may see its own as the root."""
    if not _MEMBERSHIP.exists():
        return
    for line in _MEMBERSHIP.read_text(errors="surrogateescape").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            layout, group = _V1 if controllers else _V2, Path(name.lstrip("/"))
            for member in (group, *group.parents):
                yield _GROUPS / layout.mount / member, layout
