"""Grades in other processes, so that one submission can be killed without losing another."""

import multiprocessing
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait

from symprob.apps.grade.assignment import Assignment
from symprob.apps.grade.grader import Grader
from symprob.apps.grade.marks import Graded
from symprob.apps.grade.submissions import Submission, Unreadable
from symprob.apps.workers import Worker, bug_report, living, requests
from symprob.limits import Limits
from symprob.source import Source

_Outcome = tuple[Graded, bool]  # and whether the worker is unfit for another

_LONGEST_WAIT = 60  # seconds; the system refuses a very long one
_MOST_AHEAD = 1_000  # results held back behind a slow one, to keep the order
_OUT_OF_MEMORY = "it needs too much memory; --submission-memory raises the limit"
_DIED = "grading it ended the worker, most likely for lack of memory; --submission-memory raises the limit"


@dataclass(frozen=True)
class BatchPlan:
    """All that a worker needs. `seconds` and `megabytes` are for one submission."""

    source: Source
    limits: Limits
    queries: Sequence[str]
    seconds: float
    megabytes: int
    explain: bool = False


def grade_all(plan: BatchPlan, submissions: Sequence[Submission], jobs: int) -> Generator[Graded, None, None]:
    """One result for each submission, in their order."""
    pool = _Pool(plan)
    done: dict[int, Graded] = {}
    sent = 0
    try:
        for wanted in range(len(submissions)):
            while wanted not in done:
                if len(pool.busy) < jobs and sent < min(len(submissions), wanted + _MOST_AHEAD):
                    try:
                        pool.give(sent, submissions[sent])
                    except Unreadable as cause:
                        done[sent] = Graded.refused(plan.queries, str(cause))
                    sent += 1
                else:
                    done.update(pool.finished())
            yield done.pop(wanted)
    finally:
        pool.close()


class _Pool:
    def __init__(self, plan: BatchPlan) -> None:
        self._plan = plan
        self._idle: list[Worker] = []
        self.busy: dict[Worker, tuple[int, float]] = {}  # the submission's number, and its deadline

    def give(self, number: int, submission: Submission) -> None:
        data = submission.read()
        try:
            worker = living(self._idle) or self._started()
        except OSError as error:
            raise Unreadable(f"no worker could be started for it: {error.strerror}; try fewer --jobs") from None
        self.busy[worker] = number, time.monotonic() + self._plan.seconds
        with suppress(OSError):  # a death shows when the result is read
            worker.pipe.send((submission.file, data))

    def _started(self) -> Worker:
        # A fork skips the imports. Elsewhere than Linux it is unsafe or missing.
        return Worker(multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn"), _serve, self._plan)

    def finished(self) -> Iterator[tuple[int, Graded]]:
        """Waits for a result or a deadline."""
        patience = min(deadline for _, deadline in self.busy.values()) - time.monotonic()
        heard = wait([worker.pipe for worker in self.busy], min(max(patience, 0), _LONGEST_WAIT))
        for worker, (number, deadline) in list(self.busy.items()):
            if worker.pipe in heard or time.monotonic() >= deadline:
                result, is_spent = self._outcome(worker)
                del self.busy[worker]
                if is_spent:
                    worker.stop()
                else:
                    self._idle.append(worker)
                yield number, result

    def _outcome(self, worker: Worker) -> _Outcome:
        cause = f"grading it took over {self._plan.seconds:g} s; --submission-time raises the limit"
        try:
            if worker.pipe.poll():
                outcome: _Outcome = worker.pipe.recv()
                return outcome
        except (EOFError, OSError):
            cause = _DIED
        return Graded.refused(self._plan.queries, cause), True

    def close(self) -> None:
        for worker in [*self._idle, *self.busy]:
            worker.stop()


def _serve(plan: BatchPlan, pipe: Connection) -> None:
    grader = Grader(Assignment(plan.source, plan.limits), plan.explain)
    for name, data in requests(pipe, plan.megabytes):
        try:
            pipe.send((grader.grade(name, data), grader.is_strained))
        except Exception as error:
            cause = _OUT_OF_MEMORY if isinstance(error, MemoryError) else bug_report(error)
            pipe.send((Graded.refused(plan.queries, cause), True))
