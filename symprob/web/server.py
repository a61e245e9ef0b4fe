"""Listens on loopback, and nowhere else."""

import os
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from symprob.web.app import application
from symprob.web.workers import Pool, Settings

LOOPBACK = "127.0.0.1"
_LONGEST_FAREWELL = 5  # seconds


def listen(port: int) -> socket.socket:
    """Port 0 is any that is free."""
    listener = socket.create_server((LOOPBACK, port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a short line would wait for the next
    return listener


def serve(listener: socket.socket, settings: Settings, on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or workers would import a `random.py` that lies in the current folder
    _leave_tidily()
    pool = Pool(settings)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await pool.close()  # first, or a runaway job would keep its connection and the server open
            await super().shutdown(sockets)

    config = uvicorn.Config(
        application(pool, settings.limits.max_file_bytes),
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
