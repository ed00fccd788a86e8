"""The Lab's local server. It serves one page and answers that page alone."""

import json
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from streamsvm.errors import InputError
from streamsvm.lab import recording
from streamsvm.lab.player import Player

HOST = "127.0.0.1"
MOST_BYTES = 1 << 20

_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def application(player: Player) -> Starlette:
    """Return the Lab as an ASGI application."""
    page = recording.live_page(player)

    async def index(request: Request) -> Response:
        return HTMLResponse(page, headers=_HEADERS)

    routes = [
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
    # Checking Host stops a page whose own name has been pointed at this machine.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)
    return Starlette(routes=routes, middleware=[hosts])


def listen(port: int) -> socket.socket:
    """Take a port on this machine alone; 0 takes any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small reply waits 40 ms
    return listener


def address(listener: socket.socket) -> str:
    """Return the URL of the page."""
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def runner(app: Starlette) -> uvicorn.Server:
    """Return a quiet server for the application. Its ``run([listener])`` serves until Ctrl-C."""
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", proxy_headers=False
    )
    return uvicorn.Server(config)


def _answering(answer: Callable[[Any], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        own = f"http://{request.headers['host']}"
        if request.headers.get("origin", own) != own:
            return PlainTextResponse("Only the Lab's own page may ask.", 403)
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
            return PlainTextResponse(str(error), 400, _HEADERS)
        response.headers.update(_HEADERS)
        return response

    return endpoint
