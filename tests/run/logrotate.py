"""The real logrotate."""

import os
import shutil
import subprocess

import pytest

MODES = ["create", "copytruncate", "create compress", "copytruncate compress"]


def logrotate(path, mode, keep=9):
    """Rotate a file now, with the directives that `mode` lists."""
    program = shutil.which("logrotate") or shutil.which("logrotate", path="/usr/sbin")
    if not program:
        required = os.environ.get("STREAMSVM_REQUIRE_LOGROTATE")
        (pytest.fail if required else pytest.skip)("logrotate is not installed")
    settings = path.with_name("logrotate.conf")
    settings.write_text("\n".join([f'"{path}" {{', f"rotate {keep}", *mode.split(), "}\n"]))
    settings.chmod(0o644)
    command = [program, "--force", "--state", path.with_name("logrotate.state"), settings]
    subprocess.run(command, check=True, timeout=60)
