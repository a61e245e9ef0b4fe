"""Jobs run in other processes, so that one can be killed at any moment and the rest never wait for it."""

import asyncio
import json
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from symprob.limits import Limits
from symprob.web.asking import Job

_MOST_AT_ONCE = 6
_MOST_IDLE = 2
_MOST_JOBS = 200  # for one worker, whose caches only grow
_GLANCE = 0.05  # seconds between looks at whether the page still waits
_GRACE = 0.2  # seconds; a job that ends this soon after the page has left keeps its worker warm
_LONGEST_START = 120


def _line(kind: str, text: str = "") -> bytes:
    """`text` is our own, and holds no markup."""
    return json.dumps({"kind": kind} | ({"html": f"<p>{text}</p>"} if text else {})).encode() + b"\n"


_DONE = _line("done")
_STOPPED = _line("stopped").removesuffix(b"}\n")  # how such a line starts
_DIED = _line("stopped", "This ended its worker, most likely for lack of memory; --memory raises the limit.")


@dataclass(frozen=True)
class Settings:
    """A worker keeps to `limits` by itself. One that is silent for `margin` seconds longer is killed."""

    limits: Limits = field(default_factory=Limits)
    megabytes: int = 4_000
    margin: float = 5.0


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._turns = asyncio.Semaphore(_MOST_AT_ONCE)
        self._is_closed = False
        self._warming: asyncio.Task[None] | None = None
        # A fork of the server itself would be unsafe, since it has threads.
        can_fork = "forkserver" in multiprocessing.get_all_start_methods()
        self._context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
        if can_fork:
            self._context.set_forkserver_preload(["symprob.web.warm", __name__, "symprob.grading.workers"])

    def warm(self) -> None:
        """Start a worker in the background, unless one is ready."""
        if not (self._idle or self._is_closed) and (self._warming is None or self._warming.done()):
            self._warming = asyncio.create_task(self._add_idle())

    async def _add_idle(self) -> None:
        with suppress(OSError, EOFError):  # a request tries again, and reports it
            self._release(await asyncio.to_thread(_Worker, self._context, self._settings), is_sound=True)

    async def close(self) -> None:
        self._is_closed = True
        for worker in [*self._idle, *self._busy]:
            worker.kill()
        if self._warming:
            await self._warming

    async def run(self, job: Job, folder: Path, has_left: Callable[[], bool]) -> AsyncGenerator[bytes, None]:
        """Lines of JSON, the last of kind `done` or `stopped`. The job is killed once nobody waits for it."""
        async with self._turns:
            if has_left():
                return
            worker, line = None, b""
            try:
                self._busy.add(worker := await self._take())
                worker.give(job, folder)
                while line != _DONE and (line := await self._next(worker, has_left)):
                    yield line
                    if line.startswith(_STOPPED):
                        break
            except (EOFError, OSError):
                yield _line("stopped", "The server is stopping.") if self._is_closed else _DIED
            finally:
                if worker:
                    self._release(worker, is_sound=line == _DONE)
                    self.warm()

    async def _take(self) -> "_Worker":
        while self._idle:
            if (worker := self._idle.pop()).is_alive():
                return worker
            worker.stop()
        return await asyncio.to_thread(_Worker, self._context, self._settings)

    async def _next(self, worker: "_Worker", has_left: Callable[[], bool]) -> bytes:
        """Empty if the page has left."""
        seconds = self._settings.limits.timeout
        deadline = time.monotonic() + seconds + self._settings.margin
        while not (has_left() and time.monotonic() > worker.given_at + _GRACE):
            if self._is_closed:
                raise EOFError
            if line := await asyncio.to_thread(worker.read):
                return line
            if time.monotonic() > deadline:
                return _line(
                    "stopped", f"Stopped after {seconds:g} seconds with no answer; --timeout raises the limit."
                )
        return b""

    def _release(self, worker: "_Worker", is_sound: bool) -> None:
        self._busy.discard(worker)
        if is_sound and worker.jobs < _MOST_JOBS and len(self._idle) < _MOST_IDLE and not self._is_closed:
            self._idle.append(worker)
        else:
            worker.stop()


class _Worker:
    def __init__(self, context: Any, settings: Settings) -> None:
        self.jobs = 0
        self.given_at = 0.0
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(settings, theirs), daemon=True)
        with theirs:
            self._process.start()
        if self._pipe.poll(_LONGEST_START):  # the time for starting is not the problem's
            self._pipe.recv_bytes()

    def give(self, job: Job, folder: Path) -> None:
        self.jobs, self.given_at = self.jobs + 1, time.monotonic()
        self._pipe.send((job, folder))

    def read(self) -> bytes:
        return bytes(self._pipe.recv_bytes()) if self._pipe.poll(_GLANCE) else b""

    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def kill(self) -> None:
        if self.is_alive():
            self._process.kill()

    def stop(self) -> None:
        """`multiprocessing` collects the dead when it next starts a process."""
        self.kill()
        self._pipe.close()


def _serve(settings: Settings, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C, and stops us
    with open(os.devnull, "wb") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    sys.path[:] = [each for each in sys.path if each not in ("", ".")]  # a dropped file is never a module
    from symprob.grading.workers import limit_memory
    from symprob.web.jobs import messages

    limit_memory(settings.megabytes)
    pipe.send_bytes(b"ready")
    while True:  # until the pipe closes
        job, folder = pipe.recv()
        try:
            with chdir(folder):
                for message in messages(job, settings.limits):
                    pipe.send_bytes(json.dumps(message).encode() + b"\n")
            pipe.send_bytes(_DONE)
        except MemoryError:
            pipe.send_bytes(_DIED)
        except Exception as error:
            report = f"symprob failed on this with {type(error).__name__}, which is a bug; please report it."
            pipe.send_bytes(_line("stopped", report))
