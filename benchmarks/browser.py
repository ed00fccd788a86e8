"""A Lab served from this process, and the browsers that drive it. The tests use both too."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from marionette_driver.marionette import Marionette
    from playwright.sync_api import Browser

    from streamsvm.lab.scenes import Scene

_PROGRAMS = {
    "Chromium": ("chromium", "chromium-browser", "google-chrome"),
    "Firefox": ("firefox-esr", "firefox"),
}

# Neither browser can look up a name, so its own services reach nobody.
_CHROMIUM_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def executable(name: str = "Chromium") -> str | None:
    """Return the browser that STREAMSVM_CHROMIUM or STREAMSVM_FIREFOX names, or one on PATH."""
    named = os.environ.get(f"STREAMSVM_{name.upper()}")
    return next(filter(None, map(shutil.which, [named] if named else _PROGRAMS[name])), None)


def missing(name: str = "Chromium") -> str | None:
    """Say why a browser cannot be driven, or return None if it can."""
    if not all(map(find_spec, ("playwright", "marionette_driver", "starlette", "uvicorn"))):
        return 'the dev extra is not installed; run pip install ".[dev]"'
    if executable(name) is None:
        return f"no {name} was found; put it on PATH, or name it in STREAMSVM_{name.upper()}"
    return None


@contextmanager
def chromium() -> "Iterator[Browser]":
    """Start a headless Chromium."""
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable(), args=_CHROMIUM_OFFLINE) as browser,
    ):
        yield browser


@contextmanager
def firefox() -> "Iterator[Marionette]":
    """Start a headless Firefox. Playwright can drive only its own build."""
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as scratch:
        browser = Marionette(
            port=port,
            bin=executable("Firefox"),
            app="fxdesktop",
            headless=True,
            prefs=_FIREFOX_OFFLINE,
            app_args=["-remote-allow-system-access"],  # to read the pages' errors
            gecko_log=str(Path(scratch, "log")),  # it is deleted first, so it must be no device
        )
        try:
            browser.start_session()
            yield browser
        finally:
            browser.cleanup()


@contextmanager
def serving(scenes: "list[Scene]", folder: Path | None = None, port: int = 0) -> Iterator[str]:
    """Serve a Lab of these scenes, and give its address. Without a `folder`, no work is kept."""
    from streamsvm.lab import server
    from streamsvm.lab.player import Player
    from streamsvm.web.server import LocalServer, listen

    with listen(port) as listener, TemporaryDirectory() as scratch:
        served = LocalServer(listener, server.routes(Player(scenes), folder or Path(scratch)))
        with served.in_background():
            yield served.address
