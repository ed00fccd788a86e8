"""What the Lab's server answers: one page, and that page's requests."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from streamsvm.lab import recording
from streamsvm.lab.player import Player
from streamsvm.web.server import HEADERS

MOST_BYTES = 1 << 20


def routes(player: Player) -> list[Route]:
    """Return the routes of a Lab that plays these scenes."""
    page = recording.live_page(player)

    async def index(request: Request) -> Response:
        return HTMLResponse(page, headers=HEADERS)

    return [
        Route("/", index),
        Route(
            "/frame", _answering(lambda asked: JSONResponse(player.frame(asked))), methods=["POST"]
        ),
        Route(
            "/export",
            _answering(lambda asked: HTMLResponse(recording.exported_page(player, asked))),
            methods=["POST"],
        ),
    ]


def _answering(answer: Callable[[Any], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if request.headers.get("content-type", "").split(";")[0] != "application/json":
            return PlainTextResponse("A request must be JSON.", 415)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    return PlainTextResponse(f"A request is at most {MOST_BYTES:,} bytes.", 413)
            response = await run_in_threadpool(answer, json.loads(body))
        except (ValueError, RecursionError, OverflowError, ClientDisconnect) as error:
            return PlainTextResponse(str(error), 400, HEADERS)
        response.headers.update(HEADERS)
        return response

    return endpoint
