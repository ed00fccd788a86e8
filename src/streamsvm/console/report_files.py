"""The listener that writes --report: one page, or an overview that links to one for each key."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic
from urllib.parse import quote

from streamsvm.console import pages
from streamsvm.console.board import Board
from streamsvm.console.views import View
from streamsvm.run.checkpoint import SAVING_SHARE
from streamsvm.run.fleet import NO_KEY, Ending
from streamsvm.run.request import Request
from streamsvm.run.runner import Listener
from streamsvm.saving.atomic import replacing

RENEWING = 0.25
"""The seconds that one renewal spends on keys' pages. The stalest go first, and the rest wait."""

NAME_BYTES = 80


class ReportFiles(Listener):
    """Renews the pages at each save, or as often if there is no state, and at the end."""

    def __init__(self, request: Request, board: Board, describe: Callable[[str], Ending]) -> None:
        self._path, self._board, self._describe = Path(str(request.report)), board, describe
        self._timed, self._every = not request.state, request.save_every
        self._due, self._begun = monotonic() + self._every, False
        self._library = self._path.with_name(f"{self._path.stem}.charts.js")
        self._paths: dict[str, Path] = {}
        self._uses = Counter[str]()
        self._written: dict[str, int] = {}  # the change that each key's page shows

    def pause(self, saved: bool) -> None:
        """Renew the pages, if it is time."""
        if saved or (self._timed and monotonic() >= self._due):
            start = monotonic()
            self._renew(self._describe, start + RENEWING)
            self._due = monotonic() + max(self._every, (monotonic() - start) / SAVING_SHARE)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write every page."""
        self._renew(endings.__getitem__, float("inf"))

    def _renew(self, describe: Callable[[str], Ending], until: float) -> None:
        standings = self._board.standings.items()
        stale = [key for key, each in standings if self._written.get(key) != each.change]
        if self._board.input.by:
            self._write_fleet(stale, describe, until)
        elif stale:
            _write(self._path, self._html(self._view(NO_KEY, describe)))

    def _write_fleet(
        self, stale: list[str], describe: Callable[[str], Ending], until: float
    ) -> None:
        paths = {key: self._path_of(key) for key in stale}  # named in order of first appearance
        if not self._begun:
            _write(self._library, pages.library().encode())
        for key in sorted(stale, key=lambda key: self._written.get(key, -1)):
            view = self._view(key, describe) | {"back": _url(self._path)}
            _write(paths[key], self._html(view, _url(self._library)), last=False)
            if monotonic() > until:
                break
        if stale or not self._begun:
            _write(self._path, self._html(self._board.overview(self._link)))
        self._begun = True

    def _view(self, key: str, describe: Callable[[str], Ending]) -> View:
        """Return the view of a key whose page is about to be written."""
        view = self._board.view(key, describe(key))
        self._written[key] = self._board.standings[key].change
        return view

    def _html(self, view: View, library_url: str | None = None) -> bytes:
        return pages.html(self._board.page.KIND, view, library_url)

    def _link(self, key: str) -> str | None:
        return _url(self._paths[key]) if key in self._written else None

    def _path_of(self, key: str) -> Path:
        """Name a page after its key, with a number if any file system could confuse the two."""
        if key not in self._paths:
            plain = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", key))
            name = plain.encode()[:NAME_BYTES].decode(errors="ignore")
            self._uses[same := unicodedata.normalize("NFKD", name).casefold()] += 1
            name += f".{self._uses[same]}" * (self._uses[same] > 1)
            self._paths[key] = self._path.with_stem(f"{self._path.stem}-{name}")
        return self._paths[key]


def _url(path: Path) -> str:
    return quote(path.name, safe="", errors="surrogateescape")


def _write(path: Path, content: bytes, last: bool = True) -> None:
    with replacing(path, last=last) as file:
        file.write(content)
