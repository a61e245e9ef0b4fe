"""Keeps other sites out. Any page in the browser can send a request to loopback, or point its own name at it."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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


class Guard:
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
