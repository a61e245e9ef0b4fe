"""A process that can be killed at any moment. Grading and the web page each keep a pool of them.

The standard pools cannot kill one task, and fail every pending one when a worker dies.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

_Plan = TypeVar("_Plan")


class Worker:
    """Runs `serve(plan, pipe)`, and waits until that asks for `requests`: the time for starting is no task's.

    One that fails to start, or takes longer than `patience` seconds, is dead, which shows when its pipe is used.
    """

    def __init__(
        self, context: Any, serve: Callable[[_Plan, Connection], None], plan: _Plan, patience: float | None = None
    ) -> None:
        self.tasks = 0  # for its pool to count
        ours, theirs = context.Pipe()
        self.pipe: Connection = ours
        self._process = context.Process(target=_quietly, args=(serve, plan, theirs), daemon=True)
        with theirs:
            self._process.start()
        with suppress(EOFError, OSError):
            if self.pipe.poll(patience):
                self.pipe.recv()
                return
        self.kill()

    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def kill(self) -> None:
        """The pipe stays open, so that whoever waits on it learns of the death."""
        if self.is_alive():
            self._process.kill()

    def stop(self) -> None:
        """`multiprocessing` collects the dead when it next starts a process, and at exit."""
        self.kill()
        self.pipe.close()


def living(idle: list[Worker]) -> Worker | None:
    """Takes one out of the list, with any that died while they waited."""
    while idle:
        if (worker := idle.pop()).is_alive():
            return worker
        worker.stop()
    return None


def _quietly(serve: Callable[[_Plan, Connection], None], plan: _Plan, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops us
    with open(os.devnull, "wb") as nowhere:  # a library that aborts would write into the parent's output
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    serve(plan, pipe)


def requests(pipe: Connection, megabytes: int) -> Iterator[Any]:
    """In a worker that is ready: what the parent sends, for as long as it lives. Memory is limited from here on."""
    _limit_memory(megabytes)
    parent = multiprocessing.parent_process()
    assert parent is not None
    pipe.send("ready")
    while parent.sentinel not in wait([pipe, parent.sentinel]):
        yield pipe.recv()


def bug_report(error: Exception) -> str:
    return f"symprob failed on it with {type(error).__name__}, which is a bug; please report it"


def _limit_memory(megabytes: int) -> None:
    """On top of what the worker holds already. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError, OverflowError):
            held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 10**6,) * 2)
