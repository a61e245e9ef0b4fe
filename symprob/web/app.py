"""The server's routes: the page, a place to put dropped files, and jobs whose messages stream back."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from importlib.resources import files
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from symprob.render.html_style import STYLE
from symprob.web.asking import Job, Refused, job_in
from symprob.web.files import MOST_BYTES, Store
from symprob.web.guard import Guard
from symprob.web.workers import Pool

# Windows lets any program change what the system takes a suffix for.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ROOM_FOR_JSON = 100_000


def application(pool: Pool, most_text_bytes: int) -> Starlette:
    static = {each.name: each.read_bytes() for each in (files("symprob.web") / "static").iterdir() if each.is_file()}
    static["answers.css"] = STYLE.encode()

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
        return _Messages(pool, request.state.store, job_in(request.path_params["kind"], body))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Store]]:
        with tempfile.TemporaryDirectory(prefix="symprob-", ignore_cleanup_errors=True) as folder:
            pool.warm()
            yield {"store": Store(Path(folder))}
            await pool.close()

    routes = [
        Route("/", page),
        Route("/static/{name}", page),
        Route("/files", add_file, methods=["POST"]),
        Route("/jobs/{kind}", work, methods=["POST"]),
    ]
    handlers = {Refused: _refusal, ClientDisconnect: _refusal}
    return Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=handlers, lifespan=lifespan)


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

    def __init__(self, pool: Pool, store: Store, job: Job) -> None:
        self._pool, self._store, self._job = pool, store, job

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._store.laid_out(self._job.files) as folder:
            leaving = asyncio.ensure_future(receive())  # the body is read, so only a disconnection can come
            try:
                headers = [(b"content-type", b"application/x-ndjson")]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
                async with aclosing(self._pool.run(self._job, folder, leaving.done)) as messages:
                    async for message in messages:
                        line = json.dumps(message).encode() + b"\n"
                        await send({"type": "http.response.body", "body": line, "more_body": True})
                await send({"type": "http.response.body", "body": b""})
            finally:
                leaving.cancel()
