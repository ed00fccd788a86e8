"""What the Lab's server answers: one page, and that page's requests."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from streamsvm.lab import recording
from streamsvm.lab.player import Player
from streamsvm.lab.saved_work import SavedWork
from streamsvm.web.server import HEADERS

MOST_BYTES = 1 << 20


def routes(player: Player, folder: Path) -> list[Route]:
    """Return the routes of a Lab that plays these scenes, and saves the work in `folder`."""
    page, saved = recording.live_page(player), SavedWork(folder, player.scenes.values())
    saved.tidy()

    async def index(request: Request) -> Response:
        return HTMLResponse(page, headers=HEADERS)

    def frame(asked: Any) -> Response:
        answer = player.frame(asked)
        if "history" in asked:
            try:
                saved.save(asked["scene"], asked.get("page"), asked["history"])
            except OSError as error:
                answer["unsaved"] = (
                    f"Your work cannot be saved in {folder}: {error.strerror}. "
                    "Export the page before you leave it."
                )
        return JSONResponse(answer)

    answers: dict[str, Callable[[Any], Response]] = {
        "/frame": frame,
        "/work": lambda asked: JSONResponse(saved.resume(asked)),
        "/export": lambda _: HTMLResponse(recording.recorded_page(player)),
    }
    posts = [Route(path, _answering(answer), methods=["POST"]) for path, answer in answers.items()]
    return [Route("/", index), *posts]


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
