"""Jobs run in other processes, so that one can be killed at any moment and the rest never wait for it."""

import asyncio
import multiprocessing
import sys
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from symprob.apps.web.requests import Job, Message
from symprob.apps.workers import Worker, bug_report, living, requests
from symprob.limits import Limits

_MOST_AT_ONCE = 6
_MOST_IDLE = 2
_MOST_JOBS = 200  # for one worker, whose caches only grow
_GLANCE = 0.05  # seconds between looks at whether the page still waits
_GRACE = 0.2  # seconds; a job that ends this soon after the page has left keeps its worker warm
_LONGEST_START = 120
_DONE = {"kind": "done"}
_DIED = "This ended its worker, most likely for lack of memory; --memory raises the limit."


def _stopped(text: str) -> Message:
    return {"kind": "stopped", "text": text}


@dataclass(frozen=True)
class Settings:
    """A worker keeps to `limits` by itself. One that is silent for `margin` seconds longer is killed."""

    limits: Limits = field(default_factory=Limits)
    megabytes: int = 4_000
    margin: float = 5.0


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._turns = asyncio.Semaphore(_MOST_AT_ONCE)
        self._is_closed = False
        self._warming: asyncio.Task[None] | None = None
        # A fork of the server itself would be unsafe, since it has threads.
        can_fork = "forkserver" in multiprocessing.get_all_start_methods()
        self._context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
        if can_fork:
            self._context.set_forkserver_preload(["symprob.apps.web.warm", __name__])

    def warm(self) -> None:
        """Start a worker in the background, unless one is ready."""
        if not (self._idle or self._is_closed) and (self._warming is None or self._warming.done()):
            self._warming = asyncio.create_task(self._add_idle())

    async def _add_idle(self) -> None:
        with suppress(OSError, EOFError):  # a request tries again, and reports it
            self._release(await self._started(), is_sound=True)

    async def close(self) -> None:
        self._is_closed = True
        for worker in [*self._idle, *self._busy]:
            worker.kill()
        if self._warming:
            await self._warming

    async def run(self, job: Job, folder: Path, has_left: Callable[[], bool]) -> AsyncGenerator[Message, None]:
        """The last message is of kind `done` or `stopped`. The job is killed once nobody waits for it."""
        async with self._turns:
            if has_left():
                return
            worker, message = None, None
            try:
                self._busy.add(worker := living(self._idle) or await self._started())
                worker.tasks += 1
                worker.pipe.send((job, folder))
                spared_until = time.monotonic() + _GRACE
                while message := await self._next(worker, lambda: has_left() and time.monotonic() > spared_until):
                    yield message
                    if message["kind"] in ("done", "stopped"):
                        break
            except (EOFError, OSError):
                yield _stopped("The server is stopping." if self._is_closed else _DIED)
            finally:
                if worker:
                    self._release(worker, is_sound=message == _DONE)
                    self.warm()

    async def _started(self) -> Worker:
        return await asyncio.to_thread(Worker, self._context, _serve, self._settings, _LONGEST_START)

    async def _next(self, worker: Worker, is_abandoned: Callable[[], bool]) -> Message | None:
        seconds = self._settings.limits.timeout
        deadline = time.monotonic() + seconds + self._settings.margin
        while not is_abandoned():
            if self._is_closed:
                raise EOFError
            if message := await asyncio.to_thread(_glance, worker.pipe):
                return message
            if time.monotonic() > deadline:
                return _stopped(f"Stopped after {seconds:g} seconds with no answer; --timeout raises the limit.")
        return None

    def _release(self, worker: Worker, is_sound: bool) -> None:
        self._busy.discard(worker)
        if is_sound and worker.tasks < _MOST_JOBS and len(self._idle) < _MOST_IDLE and not self._is_closed:
            self._idle.append(worker)
        else:
            worker.stop()


def _glance(pipe: Connection) -> Message | None:
    return pipe.recv() if pipe.poll(_GLANCE) else None


def _serve(settings: Settings, pipe: Connection) -> None:
    sys.path[:] = [each for each in sys.path if each not in ("", ".")]  # a dropped file is never a module
    from symprob.apps.web.jobs import messages

    for job, folder in requests(pipe, settings.megabytes):
        try:
            with chdir(folder):
                for message in messages(job, settings.limits):
                    pipe.send(message)
            pipe.send(_DONE)
        except Exception as error:
            pipe.send(_stopped(_DIED if isinstance(error, MemoryError) else bug_report(error)))
