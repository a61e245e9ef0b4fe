"""`symprob serve`: finds a port, serves the page on it, and opens the browser."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from symprob.apps.cli.arguments import Parser, add_limit_flags, chosen_limits, positive_integer
from symprob.apps.cli.page_options import add_page_flags, announce, listener_on
from symprob.apps.cli.streams import ANSWERED, Stream
from symprob.errors import FileError

if TYPE_CHECKING:
    from socket import socket

_USUAL_PORT = 8642
_DESCRIPTION = "Serve the web page to this computer only, until Ctrl-C."


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    from symprob.apps.web.scheduler import Settings
    from symprob.apps.web.server import LOOPBACK, serve

    with _listener(options.port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        on_ready = partial(announce, f"symprob is at {address} (Ctrl-C stops it)", address, options, sys.stdout)
        serve(listener, Settings(chosen_limits(options), options.memory), on_ready)
    return ANSWERED


def _listener(port: int | None) -> "socket":
    """The browser keeps the text for each port apart, so the usual one is worth a try."""
    try:
        return listener_on(_USUAL_PORT if port is None else port)
    except FileError:
        if port is not None:
            raise
        Stream(sys.stderr).note(
            f"port {_USUAL_PORT} is taken, so the page is on another, which has its own History; "
            f"your earlier texts are back once it is served on {_USUAL_PORT} again"
        )
        return listener_on(0)


def _parser() -> Parser:
    parser = Parser("symprob serve", "[--port N] [options]", _DESCRIPTION)
    add = parser.add_argument
    add_page_flags(add, f"{_USUAL_PORT}, if it is free")
    add("--memory", type=positive_integer, default=4000, metavar="N", help="MB for each evaluation (default: 4,000)")
    add_limit_flags(parser)
    return parser
