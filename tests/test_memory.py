"""The memory that is left is the least that the machine, a container and ulimit allow."""

import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from streamsvm import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")

MACHINE = 10_000
UNDER_ULIMIT = """
import resource, psutil
from streamsvm import memory
from streamsvm.core.buffers import require_memory

limit = psutil.Process().memory_info().vms + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
print(memory.available())
require_memory(50_000_000, 7000)
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=MACHINE))
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    return tmp_path


@pytest.fixture(params=["v1", "v2"])
def set_group(request, root):
    """Put the process in the group /pod/box, and return a function that writes a group's files."""
    old = request.param == "v1"
    (root / "membership").write_text(
        "5:cpu:/x\n4:memory:/pod/box\n0::/\n" if old else "0::/pod/box"
    )

    def write(name, limit, usage, active=0, inactive=0):
        if old:
            folder, prefix = root / "memory" / name, "total_"
            files = {"limit_in_bytes": limit or 2**63 - 4096, "usage_in_bytes": usage}
        else:
            folder, prefix = root / name, ""
            files = {"max": limit or "max", "current": usage}
        files["stat"] = f"shmem 7\n{prefix}active_file {active}\n{prefix}inactive_file {inactive}"
        folder.mkdir(parents=True, exist_ok=True)
        for suffix, content in files.items():
            (folder / f"memory.{suffix}").write_text(f"{content}\n")

    return write


@pytest.mark.usefixtures("root")
def test_without_control_groups_the_machine_is_the_limit():
    assert memory.available() == MACHINE


@pytest.mark.parametrize(
    ("limit", "usage", "left"),
    [(2000, 500, 1500), (None, 500, MACHINE), (5 * MACHINE, 500, MACHINE), (2000, 2100, 0)],
)
def test_a_group_leaves_its_limit_less_its_usage(set_group, limit, usage, left):
    set_group("pod/box", limit, usage)
    assert memory.available() == left


def test_page_cache_is_not_counted_as_used(set_group):
    set_group("pod/box", 2000, 1900, active=300, inactive=1000)
    assert memory.available() == 1400


def test_an_ancestor_with_less_room_decides(set_group):
    set_group("pod/box", 2000, 500)
    set_group("pod", 3000, 2800)
    assert memory.available() == 200


def test_a_container_that_sees_its_group_as_the_root_is_limited_by_it(set_group):
    set_group("", 2000, 500)
    assert memory.available() == 1500


def test_buffers_past_a_limit_on_address_space_are_refused():
    done = subprocess.run([sys.executable, "-c", UNDER_ULIMIT], capture_output=True, text=True)
    assert 0 < int(done.stdout) <= 200_000_000
    assert "InputError: A model of 7,000 rows needs 0.4 GB" in done.stderr
