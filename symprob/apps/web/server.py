"""The server, on loopback only: the page, a place to put dropped files, and jobs whose messages stream back."""

import asyncio
import json
import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from importlib.resources import files
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from symprob.apps.web.notation import distributions_script
from symprob.apps.web.requests import MOST_BYTES, Job, Refused, Store, job_in
from symprob.apps.web.scheduler import Scheduler, Settings
from symprob.render.html import STYLE

# Any port, since a tunnel may forward another to ours.
_OUR_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}

# Windows lets any program change what the system takes a suffix for.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ROOM_FOR_JSON = 100_000

LOOPBACK = "127.0.0.1"
_LONGEST_FAREWELL = 5  # seconds


class _Guard:
    """Keeps other sites out. Any page in the browser can send a request to loopback, or point its own name at it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_refused = scope["type"] == "http" and not _is_ours(scope["method"], Headers(scope=scope))
        app = PlainTextResponse("symprob answers only its own page, on this computer", 403) if is_refused else self._app
        await app(scope, receive, send_guarded)


def _is_ours(method: str, headers: Headers) -> bool:
    """A link on another site may open the page, but only the page may ask for work."""
    hosts = headers.getlist("host")
    if len(hosts) != 1 or not _OUR_HOST.fullmatch(hosts[0]):
        return False
    if any(origin.lower() != f"http://{hosts[0].lower()}" for origin in headers.getlist("origin")):
        return False
    return method in ("GET", "HEAD") or headers.get("sec-fetch-site", "same-origin") == "same-origin"


def _application(scheduler: Scheduler, most_text_bytes: int) -> Starlette:
    static = {
        each.name: each.read_bytes() for each in (files("symprob.apps.web") / "static").iterdir() if each.is_file()
    }
    static["answers.css"] = STYLE.encode()
    static["distributions.js"] = distributions_script().encode()

    async def page(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in static:
            raise Refused(404, "there is no such page")
        return Response(static[name], media_type=_TYPES.get(Path(name).suffix))

    async def add_file(request: Request) -> Response:
        fault = f"the page takes files of up to {MOST_BYTES // 10**6} MB; `symprob run` takes larger ones"
        return PlainTextResponse(request.state.store.add(await _body(request, MOST_BYTES, fault)))

    async def work(request: Request) -> Response:
        fault = f"the text is past the limit of {most_text_bytes:,} bytes; --max-file-bytes raises it"
        body = await _body(request, 2 * most_text_bytes + _ROOM_FOR_JSON, fault)
        return _Messages(scheduler, request.state.store, job_in(request.path_params["kind"], body))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Store]]:
        with tempfile.TemporaryDirectory(prefix="symprob-", ignore_cleanup_errors=True) as folder:
            scheduler.warm()
            yield {"store": Store(Path(folder))}
            await scheduler.close()

    routes = [
        Route("/", page),
        Route("/static/{name}", page),
        Route("/files", add_file, methods=["POST"]),
        Route("/jobs/{kind}", work, methods=["POST"]),
    ]
    handlers = {Refused: _refusal, ClientDisconnect: _refusal}
    return Starlette(routes=routes, middleware=[Middleware(_Guard)], exception_handlers=handlers, lifespan=lifespan)


async def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), error.status if isinstance(error, Refused) else 400)


async def _body(request: Request, most: int, fault: str) -> bytes:
    """Counted as it comes, since a request need not be as short as it says."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise Refused(413, fault)
    return bytes(body)


class _Messages(Response):
    """A line of JSON for each result as it comes, so that a slow question hides none before it."""

    def __init__(self, scheduler: Scheduler, store: Store, job: Job) -> None:
        self._scheduler, self._store, self._job = scheduler, store, job

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._store.laid_out(self._job.files) as folder:
            leaving = asyncio.ensure_future(receive())  # the body is read, so only a disconnection can come
            try:
                headers = [(b"content-type", b"application/x-ndjson")]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
                async with aclosing(self._scheduler.run(self._job, folder, leaving.done)) as messages:
                    async for message in messages:
                        line = json.dumps(message).encode() + b"\n"
                        await send({"type": "http.response.body", "body": line, "more_body": True})
                await send({"type": "http.response.body", "body": b""})
            finally:
                leaving.cancel()


def listen(port: int) -> socket.socket:
    """A socket on loopback. Port 0 is any that is free."""
    listener = socket.create_server((LOOPBACK, port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a short line would wait for the next
    return listener


def serve(listener: socket.socket, settings: Settings, on_ready: Callable[[], None]) -> None:
    """Serves until Ctrl-C, and calls `on_ready` once requests are taken."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or workers would import a `random.py` that lies in the current folder
    _leave_tidily()
    scheduler = Scheduler(settings)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await scheduler.close()  # first, or a runaway job would keep its connection and the server open
            await super().shutdown(sockets)

    config = uvicorn.Config(
        _application(scheduler, settings.limits.max_file_bytes),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="on",
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_LONGEST_FAREWELL,
    )
    Server(config).run([listener])


def _leave_tidily() -> None:
    """A closed terminal must leave no copy of a dropped file. uvicorn passes a signal on when it is done."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
