"""A server on this machine alone, which answers only those who have its printed address."""

import secrets
import socket
import webbrowser
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from streamsvm.errors import InputError

HOST = "127.0.0.1"

HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class LocalServer:
    """Serves routes on a socket from `listen`.

    Every request carries the token in its URL, but for those to a `public` path. A cookie would
    also go to other users' ports.
    """

    def __init__(
        self,
        listener: socket.socket,
        routes: Sequence[Route],
        public: Collection[str] = (),
        token: str | None = None,
    ) -> None:
        self._listener, token = listener, token or new_token()
        self.address = f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
        # Checking Host stops a page whose own name has been pointed at this machine.
        hosts = Middleware(
            TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False
        )
        app = Starlette(routes=routes, middleware=[hosts, Middleware(_guarded, token, public)])
        config = uvicorn.Config(
            app,
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C."""
        self._server.run([self._listener])

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Serve from a thread until the block ends. Requests that still wait then get no answer."""
        thread = Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._server.should_exit = True
            thread.join(timeout=1)


def new_token() -> str:
    """Return a secret for an address."""
    return secrets.token_urlsafe(24)


def listen(port: int, option: str = "--port") -> socket.socket:
    """Take a port on this machine alone; 0 takes any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Try another {option}."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small reply waits 40 ms
    return listener


@contextmanager
def in_browser(address: str) -> Iterator[None]:
    """Open an address by way of a private file, since any user can read a command line."""
    with TemporaryDirectory() as folder:
        page = Path(folder, "streamsvm.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
        # With a browser that stays in the foreground, opening it waits until it closes.
        Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield


def _guarded(app: ASGIApp, token: str, public: Collection[str]) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        request, answer = Request(scope), app
        own = f"http://{request.headers['host']}"
        given = request.query_params.get("token", "")
        allowed = secrets.compare_digest(given.encode(errors="replace"), token.encode())
        if not allowed and scope["path"] not in public:
            refusal = (
                "Open the whole address that streamsvm printed when it started, token included."
            )
            answer = PlainTextResponse(refusal, 403, HEADERS)
        elif request.headers.get("origin", own) != own:
            answer = PlainTextResponse("Only this server's own page may ask.", 403, HEADERS)
        await answer(scope, receive, send)

    return guard
