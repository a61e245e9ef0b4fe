"""`symprob serve`: finds a port, serves the page on it, and opens the browser."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from symprob.apps.cli.arguments import Parser, add_limit_flags, chosen_limits, positive_integer
from symprob.apps.cli.streams import ANSWERED, ERROR, Stream

if TYPE_CHECKING:
    from socket import socket

_USUAL_PORT = 8642
_DESCRIPTION = "Serve the web page to this computer only, until Ctrl-C."


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    from symprob.apps.web.scheduler import Settings
    from symprob.apps.web.server import LOOPBACK, serve

    try:
        listener = _listener(options.port)
    except OSError as error:
        fault = str(error.strerror).partition(" (")[0]
        Stream(sys.stderr).write(f"error: cannot listen on port {options.port}: {fault}; --port picks another\n")
        return ERROR
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    with listener:
        serve(listener, Settings(chosen_limits(options), options.memory), lambda: _announce(address, options.browser))
    return ANSWERED


def _listener(port: int | None) -> "socket":
    """The browser keeps the text for each port apart, so the usual one is worth a try."""
    from symprob.apps.web.server import listen

    try:
        return listen(_USUAL_PORT if port is None else port)
    except OSError:
        if port is not None:
            raise
        Stream(sys.stderr).note(
            f"port {_USUAL_PORT} is taken, so the page is on another, which has its own History; "
            f"your earlier texts are back once it is served on {_USUAL_PORT} again"
        )
        return listen(0)


def _announce(address: str, in_browser: bool) -> None:
    import os
    import threading
    import webbrowser

    Stream(sys.stdout).write(f"symprob is at {address} (Ctrl-C stops it)\n")
    # With no desktop, a text browser would take over the terminal.
    has_desktop = sys.platform in ("win32", "darwin") or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    if in_browser and has_desktop and sys.stdout is not None and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _port(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) <= 5 and int(text) <= 65_535):
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to 65535, not `{text}`")
    return int(text)


def _parser() -> Parser:
    parser = Parser("symprob serve", "[--port N] [options]", _DESCRIPTION)
    add = parser.add_argument
    add("--port", type=_port, metavar="N", help=f"0 is any free port (default: {_USUAL_PORT}, if it is free)")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")
    add("--memory", type=positive_integer, default=4000, metavar="N", help="MB for each evaluation (default: 4,000)")
    add_limit_flags(parser)
    return parser
