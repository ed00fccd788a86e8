"""A Lab served from this process, and the Chromium that drives it. The tests use both too."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser

    from streamsvm.lab.scenes import Scene

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def executable() -> str | None:
    """Return the browser that STREAMSVM_CHROMIUM names or, without it, one on PATH."""
    named = os.environ.get("STREAMSVM_CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)


def missing() -> str | None:
    """Say why no browser can be driven, or return None if one can."""
    if not all(map(find_spec, ("playwright", "starlette", "uvicorn"))):
        return 'the dev extra is not installed; run pip install ".[dev]"'
    if executable() is None:
        return "no Chromium was found; put it on PATH, or name it in STREAMSVM_CHROMIUM"
    return None


@contextmanager
def chromium() -> "Iterator[Browser]":
    """Start a headless Chromium."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable(), args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serving(scenes: "list[Scene]") -> Iterator[str]:
    """Serve a Lab of these scenes, and give its address."""
    from streamsvm.lab import server
    from streamsvm.lab.player import Player
    from streamsvm.web.server import LocalServer, listen

    with listen(0) as listener:
        served = LocalServer(listener, server.routes(Player(scenes)))
        with served.in_background():
            yield served.address
