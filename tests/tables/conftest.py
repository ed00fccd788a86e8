import os

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def saved(content, name="plant.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


@pytest.fixture
def no_wait(monkeypatch):
    monkeypatch.setattr("streamsvm.tables.table.WAIT", 0.0)


@pytest.fixture
def pipe(no_wait):
    """Make pipes: each call returns a path to read, and a file to write to."""
    if os.name != "posix":
        pytest.skip("opens a pipe by its path")
    files = []

    def pipe(text):
        out, into = os.pipe()
        files.extend([os.fdopen(out, "rb"), writer := os.fdopen(into, "wb", buffering=0)])
        writer.write(text.encode())
        return f"/dev/fd/{out}", writer

    yield pipe
    for file in files:
        file.close()
