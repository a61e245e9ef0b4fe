"""A pool of processes, each of which can be killed at any moment. Grading and the web page both use it.

The standard pools cannot kill one task, and fail every pending one when a worker dies. Here a task has a worker to
itself, so one that hangs, dies or fills its memory costs no other. The caller decides how many run at once.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing import connection
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar

from symprob.errors import bug_report

if TYPE_CHECKING:
    from multiprocessing.context import ForkContext, ForkServerContext, SpawnContext

_Request = TypeVar("_Request")
_Value = TypeVar("_Value")
_Context: TypeAlias = "ForkContext | ForkServerContext | SpawnContext"

_LONGEST_WAIT = 60  # seconds; the system refuses a very long one
_LONGEST_DEATH = 5  # seconds; a process that waits on a disk cannot be killed until that answers


@dataclass(frozen=True)
class Reply(Generic[_Value]):
    """One result of a task. `is_spent` on the last says that the worker is unfit for another task."""

    value: _Value
    is_last: bool = True
    is_spent: bool = False


@dataclass(frozen=True)
class Stopped:
    """A task ended before its last reply. `report` words a bug for the user."""

    cause: Literal["silent", "died", "memory", "bug", "closed"]
    report: str = ""


Handler: TypeAlias = Callable[[_Request], Iterable[Reply[_Value]]]


class Pool(Generic[_Request, _Value]):
    """Each worker calls `prepare` once, and then answers one request after another with the function that it returned.

    Threads may share a pool. A worker may take `megabytes` on top of what it holds once it is prepared, and is killed
    if preparing takes over `patience` seconds. It is kept for the next task unless it has had `most_tasks`, or
    `most_idle` others are waiting. None is no limit.
    """

    def __init__(
        self,
        context: _Context,
        prepare: Callable[[], Handler[_Request, _Value]],
        megabytes: int,
        patience: float | None = None,
        most_tasks: int | None = None,
        most_idle: int | None = None,
    ) -> None:
        self._start = partial(_Worker, context, prepare, megabytes, patience)
        self._most_tasks, self._most_idle = most_tasks, most_idle
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._lock = threading.Lock()
        self.is_closed = False

    def give(self, request: _Request, seconds: float) -> "Task[_Value]":
        """Starts a task, which may be silent for `seconds` at a time. Raises `OSError` if no process can be started.

        This blocks while a new worker prepares, and that time is not the task's.
        """
        worker = self._take_idle() or self._start()
        with self._lock:
            self._busy.add(worker)
            if self.is_closed:
                worker.kill()
        worker.tasks += 1
        with suppress(OSError):  # a death shows when the reply is read
            worker.pipe.send(request)
        return Task(worker, seconds, self._release, lambda: self.is_closed)

    def warm(self) -> None:
        """Starts a worker and waits for it, unless one is ready."""
        if not (self._idle or self.is_closed):
            self._release(self._start(), True)

    def close(self) -> None:
        """Kills every worker. The tasks that were running are stopped."""
        with self._lock:
            self.is_closed = True
            idle, self._idle, busy = self._idle, [], list(self._busy)
        for worker in busy:
            worker.kill()
        for worker in idle:
            worker.stop()
        for worker in [*busy, *idle]:
            worker.process.join(_LONGEST_DEATH)

    def _take_idle(self) -> "_Worker | None":
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).process.is_alive():
                    return worker
                worker.stop()
        return None

    def _release(self, worker: "_Worker", is_sound: bool) -> None:
        with self._lock:
            self._busy.discard(worker)
            is_full = len(self._idle) == self._most_idle
            if is_sound and worker.tasks != self._most_tasks and not is_full and not self.is_closed:
                self._idle.append(worker)
            else:
                worker.stop()


class Task(Generic[_Value]):
    """A request that a worker is answering. It gives the worker back after its last reply, or when it is stopped."""

    def __init__(
        self,
        worker: "_Worker",
        seconds: float,
        release: Callable[["_Worker", bool], None],
        is_pool_closed: Callable[[], bool],
    ) -> None:
        self._worker, self._seconds = worker, seconds
        self._release, self._is_pool_closed = release, is_pool_closed
        self.deadline = time.monotonic() + seconds
        self.is_over = False

    @property
    def pipe(self) -> Connection:
        return self._worker.pipe

    @staticmethod
    def wait(tasks: "Collection[Task[_Value]]", seconds: float = _LONGEST_WAIT) -> None:
        """Blocks until `poll` has something for one of the tasks, or for `seconds` at most."""
        left = min(task.deadline for task in tasks) - time.monotonic()
        connection.wait([task.pipe for task in tasks], min(max(left, 0), seconds))

    def poll(self, seconds: float = 0) -> Reply[_Value] | Stopped | None:
        """The next reply, or None if there is none within `seconds`. One that has come counts, however late it is."""
        is_late = time.monotonic() >= self.deadline  # read first, in case this process is held up after it looks
        try:
            if self._worker.pipe.poll(seconds):
                heard: Reply[_Value] | Stopped = self._worker.pipe.recv()
            elif is_late:
                heard = Stopped("silent")
            else:
                return None
        except (EOFError, OSError):
            heard = Stopped("closed" if self._is_pool_closed() else "died")
        self.deadline = time.monotonic() + self._seconds
        if isinstance(heard, Stopped) or heard.is_last:
            self._end(is_sound=isinstance(heard, Reply) and not heard.is_spent)
        return heard

    def cancel(self) -> None:
        """Kills the worker, unless the task is over."""
        self._end(is_sound=False)

    def _end(self, is_sound: bool) -> None:
        if not self.is_over:
            self.is_over = True
            self._release(self._worker, is_sound)


class _Worker:
    """A process that is prepared. One that failed to prepare is dead, which shows when its pipe is read."""

    def __init__(
        self,
        context: _Context,
        prepare: Callable[[], Handler[_Request, _Value]],
        megabytes: int,
        patience: float | None,
    ) -> None:
        self.tasks = 0
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(prepare, megabytes, theirs), daemon=True)
        with theirs:
            self.process.start()
        with suppress(EOFError, OSError):
            if self.pipe.poll(patience):
                self.pipe.recv()
                return
        self.kill()

    def kill(self) -> None:
        """The pipe stays open, so that whoever waits on it learns of the death."""
        if self.process.is_alive():
            self.process.kill()

    def stop(self) -> None:
        """Does not wait: `multiprocessing` collects the dead when it next starts a process, and at exit."""
        self.kill()
        self.pipe.close()


def _serve(prepare: Callable[[], Handler[_Request, _Value]], megabytes: int, pipe: Connection) -> None:
    """A worker's whole life, which ends with its parent's."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops us
    with open(os.devnull, "wb") as nowhere:  # a library that aborts would write into the parent's output
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    work = prepare()
    _limit_memory(megabytes)
    parent = multiprocessing.parent_process()
    assert parent is not None
    pipe.send("ready")
    while parent.sentinel not in connection.wait([pipe, parent.sentinel]):
        request = pipe.recv()
        try:
            for reply in work(request):
                pipe.send(reply)
        except Exception as error:
            pipe.send(Stopped("memory") if isinstance(error, MemoryError) else Stopped("bug", bug_report(error)))


def _limit_memory(megabytes: int) -> None:
    """On top of what the worker holds already. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError, OverflowError):
            held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 10**6,) * 2)
