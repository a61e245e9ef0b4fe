"""Grades in other processes, so that one submission can be killed without losing another.

The standard pools cannot kill one task, and fail every pending one when a worker dies.
"""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from symprob.grading.grader import Grader
from symprob.grading.marks import Graded
from symprob.grading.problem import Problem
from symprob.grading.submissions import Submission, Unreadable
from symprob.limits import Limits
from symprob.source import Source

_MOST_AHEAD = 1_000  # results held back behind a slow one, to keep the order
_OUT_OF_MEMORY = "it needs too much memory; --submission-memory raises the limit"
_DIED = "grading it ended the worker, most likely for lack of memory; --submission-memory raises the limit"


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. `seconds` and `megabytes` are for one submission."""

    source: Source
    limits: Limits
    queries: Sequence[str]
    seconds: float
    megabytes: int
    explain: bool = False


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def grade_all(plan: Plan, submissions: Sequence[Submission], jobs: int) -> Generator[Graded, None, None]:
    """One result for each submission, in their order."""
    workers = [_Worker(plan) for _ in range(min(jobs, len(submissions)))]
    done: dict[int, Graded] = {}
    sent = 0
    try:
        for wanted in range(len(submissions)):
            while wanted not in done:
                idle = next((worker for worker in workers if worker.task is None), None)
                if idle and sent < min(len(submissions), wanted + _MOST_AHEAD):
                    try:
                        idle.give(sent, submissions[sent])
                    except Unreadable as cause:
                        done[sent] = Graded.refused(plan.queries, str(cause))
                    sent += 1
                else:
                    done.update(_finished([worker for worker in workers if worker.task is not None]))
            yield done.pop(wanted)
    finally:
        for worker in workers:
            worker.stop()


def _finished(busy: Sequence["_Worker"]) -> Iterator[tuple[int, Graded]]:
    patience = min(worker.deadline for worker in busy) - time.monotonic()
    wait([worker.pipe for worker in busy], min(max(patience, 0), 60))
    for worker in busy:
        if (task := worker.task) is not None and (result := worker.result()):
            yield task, result


class _Worker:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._process: Any = None
        self.pipe: Any = None
        self.task: int | None = None
        self.deadline = 0.0

    def _start(self) -> None:
        # A fork skips the imports. Elsewhere than Linux it is unsafe or missing.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._plan, theirs), daemon=True)
        self._process.start()
        theirs.close()
        with suppress(EOFError, OSError):
            self.pipe.recv()  # the time for loading the problem is not the student's

    def give(self, task: int, submission: Submission) -> None:
        data = submission.read()
        if self._process is None or not self._process.is_alive():
            self.stop()
            self._start()
        with suppress(OSError):  # a death shows when the result is read
            self.pipe.send((submission.file, data))
        self.task, self.deadline = task, time.monotonic() + self._plan.seconds

    def result(self) -> Graded | None:
        plan = self._plan
        try:
            if self.pipe.poll():
                result, is_spent = self.pipe.recv()
            elif time.monotonic() >= self.deadline:
                cause = f"grading it took over {plan.seconds:g} s; --submission-time raises the limit"
                result, is_spent = Graded.refused(plan.queries, cause), True
            else:
                return None
        except (EOFError, OSError):
            result, is_spent = Graded.refused(plan.queries, _DIED), True
        self.task = None
        if is_spent:
            self.stop()
        assert isinstance(result, Graded)
        return result

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process.close()
            self.pipe.close()
            self._process = None


def _serve(plan: Plan, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops us
    with open(os.devnull, "wb") as nowhere:  # a library that aborts would write into the report
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
    grader = Grader(Problem(plan.source, plan.limits), plan.explain)
    limit_memory(plan.megabytes)
    parent = multiprocessing.parent_process()
    assert parent is not None
    pipe.send(None)
    while parent.sentinel not in wait([pipe, parent.sentinel]):
        try:
            pipe.send((grader.grade(*pipe.recv()), grader.is_strained))
        except MemoryError:
            pipe.send((Graded.refused(plan.queries, _OUT_OF_MEMORY), True))
        except Exception as error:
            cause = f"symprob failed on it with {type(error).__name__}, which is a bug; please report it"
            pipe.send((Graded.refused(plan.queries, cause), True))


def limit_memory(megabytes: int) -> None:
    """On top of what the worker holds already. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError, OverflowError):
            held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 10**6,) * 2)
