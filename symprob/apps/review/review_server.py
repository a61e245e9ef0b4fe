"""The review page's server. It is on loopback, and every address starts with a secret that other users do not have."""

import json
import secrets
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator, Sized
from contextlib import contextmanager
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from symprob.apps.grade.decisions import Ruling
from symprob.apps.grade.submissions import Unreadable
from symprob.apps.grade.together import GradedFile, digest_of
from symprob.apps.review.desk import Desk, Reruling
from symprob.apps.review.shelf import picture_type
from symprob.apps.review.work_view import work_view
from symprob.apps.web.loopback import PageServer, body_within, guarded, static_files, static_response
from symprob.apps.web.requests import Refused
from symprob.errors import FileError
from symprob.render.screen import visible

_MOST_BYTES = 50_000_000  # in one request
# A student's file is only ever saved, or drawn as a picture. Even opened by itself, it runs and fetches nothing.
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

_Endpoint = Callable[[Request], Awaitable[Response]]


class _Site:
    """The endpoints. None waits between reading the decisions and saving them, so requests cannot interleave."""

    def __init__(self, desk: Desk, finish: Callable[[], None]) -> None:
        self._desk, self._finish = desk, finish
        self._static = static_files("symprob.apps.web") | static_files("symprob.apps.review")
        self.token = secrets.token_urlsafe(24)

    def routes(self) -> list[Route]:
        endpoints: list[tuple[str, str, _Endpoint]] = [
            ("GET", "", self._page),
            ("GET", "static/{name}", self._page),
            ("GET", "revision", self._revision),
            ("GET", "questions/{question}", self._question),
            ("POST", "questions/{question}", self._decide),
            ("GET", "questions/{question}/students/{student}", self._work),
            ("GET", "pictures/{digest}", self._held_picture),
            ("GET", "students/{student}/pictures/{file}", self._picture),
            ("GET", "students/{student}/files/{file}", self._download),
            ("POST", "finish", self._end),
        ]
        routes = [Route(f"/{{token}}/{path}", self._private(each), methods=[verb]) for verb, path, each in endpoints]
        return [*routes, Route("/", self._private(self._page))]

    def _private(self, endpoint: _Endpoint) -> _Endpoint:
        async def answer(request: Request) -> Response:
            if not secrets.compare_digest(ascii(request.path_params.get("token")), ascii(self.token)):
                raise Refused(403, "open the whole address that `symprob grade --review` printed; it is new each time")
            try:
                response = await endpoint(request)
            except FileError as error:
                raise Refused(500, visible(error.full_message)) from None
            response.headers["Cache-Control"] = "no-store"
            return response

        return answer

    async def _page(self, request: Request) -> Response:
        return static_response(self._static, request.path_params.get("name", "index.html"))

    async def _revision(self, _: Request) -> Response:
        return _json(self._desk.revision())

    async def _question(self, request: Request) -> Response:
        return _json(self._desk.view(_place(request, "question", self._desk.questions)))

    async def _decide(self, request: Request) -> Response:
        question = _place(request, "question", self._desk.questions)
        body = await body_within(request, _MOST_BYTES, "the request is too large")
        self._desk.decide(question, _changes(body, len(self._desk.works)))
        return _json(self._desk.view(question))

    async def _work(self, request: Request) -> Response:
        student = _place(request, "student", self._desk.works)
        return _json(work_view(self._desk.works[student], student, _place(request, "question", self._desk.questions)))

    async def _held_picture(self, request: Request) -> Response:
        return _as_picture(self._desk.shelf.picture(request.path_params["digest"]) or b"")

    async def _picture(self, request: Request) -> Response:
        return _as_picture(_content(self._file(request)))

    async def _download(self, request: Request) -> Response:
        file = self._file(request)
        return _attachment(_content(file), "application/octet-stream", file.file.place.replace("/", "_"))

    def _file(self, request: Request) -> GradedFile:
        files = self._desk.works[_place(request, "student", self._desk.works)].files
        return files[_place(request, "file", files)]

    async def _end(self, _: Request) -> Response:
        self._finish()
        return _json(None)


def _place(request: Request, name: str, among: Sized) -> int:
    text = request.path_params[name]
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text) < len(among)):
        raise Refused(404, f"there is no such {name}")
    return int(text)


def _json(value: object) -> Response:
    return Response(json.dumps(value), media_type="application/json")


def _changes(body: bytes, students: int) -> list[Reruling]:
    try:
        items = json.loads(body)
        if not (isinstance(items, list) and all(isinstance(each, dict) for each in items)):
            raise ValueError("the request is not a list of changes")
        places = [each.get("student") for each in items]
        if not all(type(at) is int and 0 <= at < students for at in places) or len(set(places)) < len(places):
            raise ValueError("each change names a different student")
        return [Reruling(each["student"], _ruling(each.get("was")), _ruling(each.get("to"))) for each in items]
    except (ValueError, RecursionError) as error:
        raise Refused(400, str(error)) from None


def _ruling(data: object) -> Ruling | None:
    return None if data is None else Ruling.read(data)


def _content(file: GradedFile) -> bytes:
    try:
        data = file.file.read()
    except Unreadable as cause:
        raise Refused(404, str(cause)) from None
    if digest_of(data) != file.digest:
        raise Refused(409, "the file has changed since it was graded; run the command again")
    return data


def _as_picture(data: bytes) -> Response:
    if not (kind := picture_type(data)):
        raise Refused(404, "a browser does not read its format; download the file to see it")
    return _attachment(data, kind, "picture")


def _attachment(data: bytes, kind: str, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
    return Response(data, 200, {"Content-Disposition": disposition, "Content-Security-Policy": _INERT}, kind)


def serve_review(listener: socket.socket, desk: Desk, on_ready: Callable[[str], None]) -> None:
    """Serves until Ctrl-C or the page's Finish. `on_ready` gets the page's address once requests are taken."""

    def finish() -> None:
        server.should_exit = True

    site = _Site(desk, finish)
    host, port = listener.getsockname()
    server = PageServer(guarded(site.routes()), lambda: on_ready(f"http://{host}:{port}/{site.token}/"))
    server.run([listener])


@contextmanager
def outlasting_signals() -> Iterator[None]:
    """Ctrl-C, a request to end and a closed terminal stop only the server, so that the reports are still written."""
    before = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGTERM)}
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
