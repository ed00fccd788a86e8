"""The user's work, saved in a private folder so that it outlasts the page and the server.

A browser's own storage belongs to a port: it is out of reach when the Lab starts on another, and
open to whatever listens on that port next.

Each scene has a folder, named by a digest of its data, so that work never meets other data. Each
page that is loaded gets its own copy of the history there, so that no tab overwrites another's.
"""

import hashlib
import json
import shutil
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from streamsvm.errors import InputError
from streamsvm.lab.scenes import Scene

KEPT_DAYS = 30
"""A history that a newer one has superseded is deleted after this long."""


class SavedWork:
    """The histories of a fixed set of scenes. What a history holds is the page's business."""

    def __init__(self, folder: Path, scenes: Iterable[Scene]) -> None:
        self._root = folder
        self._folders = {scene.key: folder / _digest(scene) for scene in scenes}

    def resume(self, earlier: Any) -> dict[str, Any]:
        """Name a newly loaded page, and give it the text of its histories.

        `earlier` holds the `marks` that the pages before it in the same tab were given. In a
        scene where the tab has no saved work, the page takes up the latest of any tab.
        """
        if not isinstance(earlier, dict):
            raise InputError("A request for saved work needs the tab's marks.")
        page, histories = uuid.uuid4().hex, {}
        for key, folder in self._folders.items():
            own = self._path(key, earlier[folder.name]) if folder.name in earlier else None
            with suppress(OSError):  # the first action then says that nothing can be saved
                if source := own if own and own.exists() else _latest(folder):
                    histories[key] = source.read_text("ascii", errors="replace")
                    shutil.copy2(source, self._path(key, page))  # with its date
        marks = {folder.name: page for folder in self._folders.values()}
        return {"page": page, "histories": histories, "marks": earlier | marks}

    def save(self, key: str, page: Any, history: Any) -> None:
        """Replace a page's history of one scene, whole or not at all."""
        path = self._path(key, page)
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(history))
        draft.replace(path)

    def tidy(self) -> None:
        """Delete old histories, except the latest of each scene."""
        for folder in self._folders.values():
            with suppress(OSError):  # another Lab may be doing the same
                for path in set(folder.glob("*.json")) - {_latest(folder)}:
                    if time.time() - path.stat().st_mtime > KEPT_DAYS * 86_400:
                        path.unlink()

    def _path(self, key: str, page: Any) -> Path:
        return self._folders[key] / f"{uuid.UUID(str(page)).hex}.json"


def _latest(folder: Path) -> Path | None:
    return max(folder.glob("*.json"), key=lambda path: path.stat().st_mtime_ns, default=None)


def _digest(scene: Scene) -> str:
    facts = [scene.key, scene.features, scene.target, scene.parameters, scene.steps]
    content = json.dumps(facts).encode() + scene.X.tobytes() + scene.y.tobytes()
    return hashlib.sha256(content).hexdigest()[:32]
