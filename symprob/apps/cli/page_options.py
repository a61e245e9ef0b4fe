"""What the commands that open a page share: their flags, the port, and starting the browser."""

import argparse
import os
import sys
import threading
from typing import TYPE_CHECKING, TextIO

from symprob.apps.cli.arguments import AddArgument
from symprob.apps.cli.streams import Stream
from symprob.errors import FileError

if TYPE_CHECKING:
    from socket import socket


def add_page_flags(add: AddArgument, usual_port: str) -> None:
    add("--port", type=_port, metavar="N", help=f"0 is any free port (default: {usual_port})")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")


def _port(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) <= 5 and int(text) <= 65_535):
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to 65535, not `{text}`")
    return int(text)


def listener_on(port: int) -> "socket":
    """A socket on loopback, or an error that says why there is none."""
    from symprob.apps.web.server import listen

    try:
        return listen(port)
    except OSError as error:
        fault = str(error.strerror).partition(" (")[0]
        raise FileError(f"cannot listen on port {port}: {fault}; --port picks another") from None


def announce(line: str, address: str, options: argparse.Namespace, file: TextIO | None) -> None:
    """Writes the line, and opens the address in the browser if there is a person at a desktop to see it."""
    import webbrowser

    Stream(file).write(f"{line}\n")
    # With no desktop, a text browser would take over the terminal.
    has_desktop = sys.platform in ("win32", "darwin") or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    if options.browser and has_desktop and file is not None and file.isatty():
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
