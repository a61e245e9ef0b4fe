"""Grades a class in a pool of workers, so that one submission can be killed without losing another."""

import multiprocessing
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from symprob.apps.grade.assignment import Assignment
from symprob.apps.grade.grader import Grader
from symprob.apps.grade.marks import Graded
from symprob.apps.grade.submissions import Submission, Unreadable
from symprob.apps.workers import Handler, Pool, Reply, Stopped, Task
from symprob.limits import Limits
from symprob.source import Source

_File = tuple[str, bytes]  # its name and its content

_MOST_AHEAD = 1_000  # results held back behind a slow one, to keep the order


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
    """One result for each submission, in their order, with up to `jobs` being graded at once."""
    # A fork skips the imports. Elsewhere than Linux it is unsafe or missing.
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    running: dict[int, Task[Graded]] = {}
    done: dict[int, Graded] = {}
    sent = 0
    with closing(Pool(context, partial(_prepare, plan), plan.megabytes)) as pool:
        for wanted in range(len(submissions)):
            while wanted not in done:
                if len(running) < jobs and sent < min(len(submissions), wanted + _MOST_AHEAD):
                    try:
                        running[sent] = _start(pool, submissions[sent], plan.seconds)
                    except Unreadable as cause:
                        done[sent] = Graded.refused(plan.queries, str(cause))
                    sent += 1
                    continue
                Task.wait(running.values())
                for number, task in list(running.items()):
                    if heard := task.poll():
                        done[number] = heard.value if isinstance(heard, Reply) else _refusal(plan, heard)
                        del running[number]
            yield done.pop(wanted)


def _start(pool: Pool[_File, Graded], submission: Submission, seconds: float) -> Task[Graded]:
    data = submission.read()
    try:
        return pool.give((submission.file, data), seconds)
    except OSError as error:
        raise Unreadable(f"no worker could be started for it: {error.strerror}; try fewer --jobs") from None


def _refusal(plan: BatchPlan, stopped: Stopped) -> Graded:
    causes = {
        "silent": f"grading it took over {plan.seconds:g} s; --submission-time raises the limit",
        "memory": "it needs too much memory; --submission-memory raises the limit",
        "died": "grading it ended the worker, most likely for lack of memory; --submission-memory raises the limit",
    }
    return Graded.refused(plan.queries, causes.get(stopped.cause, stopped.report))


def _prepare(plan: BatchPlan) -> Handler[_File, Graded]:
    grader = Grader(Assignment(plan.source, plan.limits), plan.explain)

    def work(file: _File) -> Iterator[Reply[Graded]]:
        graded = grader.grade(*file)
        yield Reply(graded, is_spent=grader.is_strained)

    return work
