"""The listener that serves a run's pages while it goes on.

The models belong to the runner's thread. So a request that needs one waits in a queue, which the
runner empties between two batches. The overview and the metrics need none, and never wait.
"""

import asyncio
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from threading import Lock
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from streamsvm.console import pages
from streamsvm.console.board import Board
from streamsvm.console.metrics import Metrics
from streamsvm.console.views import View
from streamsvm.errors import InputError
from streamsvm.run import checkpoint
from streamsvm.run.fleet import NO_KEY, Ending
from streamsvm.run.notify.outbox import Outbox
from streamsvm.run.runner import Listener, Runner
from streamsvm.web.server import HEADERS, LocalServer, new_token

TOKEN_FILE = "console.token"


class LivePages(Listener):
    """Serves on a socket from `listen`: before the run has begun, during it, and after its end."""

    _board: Board

    def __init__(self, listener: socket.socket) -> None:
        self._listener, self._metrics = listener, Metrics()
        self._asked: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._runner: Runner | None = None
        self._endings: Mapping[str, Ending] | None = None
        self._turn, self._began = Lock(), time.time()

    def attach(self, board: Board, runner: Runner, outbox: Outbox | None = None) -> None:
        """Show this run, and count the messages of its outbox if it has one."""
        self._board, self._metrics, self._runner = board, Metrics(board, outbox), runner
        runner.add("live", self)

    @contextmanager
    def serving(self, state: str | None) -> Iterator[str]:
        """Serve in the background, and give the address. A state folder keeps it the same."""
        routes = [
            Route("/", self._page),
            Route("/charts.js", self._library),
            Route("/view", self._view),
            Route("/accept", self._accept, methods=["POST"]),
            Route("/metrics", self._measure),
        ]
        server = LocalServer(self._listener, routes, ["/metrics"], state and _token(state))
        with server.in_background():
            yield server.address

    def pause(self, saved: bool = False) -> None:
        """Answer the requests that wait."""
        with self._turn:
            for _ in range(self._asked.qsize()):
                future, work = self._asked.get()
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(work())
                    except InputError as error:
                        future.set_exception(error)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Answer from the endings from now on."""
        self._endings = endings
        self.pause()

    async def _in_turn(self, work: Callable[[], Any]) -> Any:
        future: Future[Any] = Future()
        self._asked.put((future, work))
        if not self._runner or self._endings is not None:
            self.pause()
        return await asyncio.wrap_future(future)

    def _page(self, request: Request) -> Response:
        overview = self._runner and self._board.input.by and "key" not in request.query_params
        library = None if overview else f"charts.js?token={request.query_params['token']}"
        kind = self._board.page.KIND if self._runner else "Console"
        return HTMLResponse(pages.html(kind, None, library), headers=HEADERS)

    def _library(self, request: Request) -> Response:
        kept = HEADERS | {"Cache-Control": "private, max-age=3600"}
        return Response(pages.library(), media_type="text/javascript", headers=kept)

    async def _view(self, request: Request) -> Response:
        """Say how the run stands, and give the view unless it is the one that was `seen`."""
        if not self._runner:
            return JSONResponse({"stamp": "", "came": None, "now": time.time()}, headers=HEADERS)
        board, asked = self._board, request.query_params
        key = asked.get("key") if board.input.by else NO_KEY
        standings = board.standings.copy()
        shown = [each for name, each in standings.items() if key in (None, name)]
        change = max((each.change for each in shown), default=-1)
        answer: View = {
            "stamp": f"{self._began} {change}",
            "came": max((each.came for each in shown if each.came), default=None),
            "ended": self._endings is not None,
            "keyed": bool(board.input.by),
        }
        if asked.get("seen") != answer["stamp"]:
            if key is None:
                answer["view"] = board.overview(lambda key: None)
            elif shown:
                answer["view"] = await self._in_turn(partial(self._asset, key))
        return JSONResponse(answer | {"now": time.time()}, headers=HEADERS)

    def _asset(self, key: str) -> View:
        assert self._runner
        ending = self._runner.describe(key) if self._endings is None else self._endings[key]
        return self._board.view(key, ending)

    async def _accept(self, request: Request) -> Response:
        try:
            await self._in_turn(partial(self._accept_now, request.query_params.get("key", NO_KEY)))
        except InputError as error:
            return PlainTextResponse(str(error), 400, HEADERS)
        return Response(status_code=204, headers=HEADERS)

    def _accept_now(self, key: str) -> None:
        if not self._runner or self._endings is not None:
            raise InputError("The run is not under way. If it has a --state, use streamsvm accept.")
        self._runner.accept(key)

    def _measure(self, request: Request) -> Response:
        text = generate_latest(self._metrics)
        return Response(text, media_type=CONTENT_TYPE_LATEST, headers=HEADERS)


def _token(state: str) -> str:
    (kept := checkpoint.made(state) / TOKEN_FILE).touch(0o600)
    if not kept.stat().st_size:
        kept.write_text(new_token())
    return kept.read_text().strip()
