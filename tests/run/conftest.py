import pytest

from tests.cli.conftest import run  # noqa: F401 - a fixture
from tests.run.commands import export_lines


@pytest.fixture
def export(tmp_path):
    def write(rows, keys=1):
        (path := tmp_path / "export.csv").write_text("".join(export_lines(rows, keys)))
        return path

    return write
