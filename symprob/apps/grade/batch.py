"""Grades a class in a pool of workers, so that one submission can be killed without losing another."""

import multiprocessing
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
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


def grade_all(
    problem: Assignment, submissions: Sequence[Submission], jobs: int, seconds: float, megabytes: int, explain: bool
) -> Generator[Graded, None, None]:
    """One result for each submission, in their order. Up to `jobs` run at once, each within the time and memory."""
    # A fork skips the imports. Elsewhere than Linux it is unsafe or missing.
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    running: dict[int, Task[Graded]] = {}
    done: dict[int, Graded] = {}
    sent = 0
    with closing(Pool(context, partial(_prepare, problem.source, problem.limits, explain), megabytes)) as pool:
        for wanted in range(len(submissions)):
            while wanted not in done:
                if len(running) < jobs and sent < min(len(submissions), wanted + _MOST_AHEAD):
                    try:
                        running[sent] = _start(pool, submissions[sent], seconds)
                    except Unreadable as cause:
                        done[sent] = Graded.refused(problem.queries, str(cause))
                    sent += 1
                    continue
                Task.wait(running.values())
                for number, task in list(running.items()):
                    if heard := task.poll():
                        done[number] = heard.value if isinstance(heard, Reply) else _refusal(problem, seconds, heard)
                        del running[number]
            yield done.pop(wanted)


def _start(pool: Pool[_File, Graded], submission: Submission, seconds: float) -> Task[Graded]:
    data = submission.read()
    try:
        return pool.give((submission.file, data), seconds)
    except OSError as error:
        raise Unreadable(f"no worker could be started for it: {error.strerror}; try fewer --jobs") from None


def _refusal(problem: Assignment, seconds: float, stopped: Stopped) -> Graded:
    causes = {
        "silent": f"grading it took over {seconds:g} s; --submission-time raises the limit",
        "memory": "it needs too much memory; --submission-memory raises the limit",
        "died": "grading it ended the worker, most likely for lack of memory; --submission-memory raises the limit",
    }
    return Graded.refused(problem.queries, causes.get(stopped.cause, stopped.report))


def _prepare(source: Source, limits: Limits, explain: bool) -> Handler[_File, Graded]:
    grader = Grader(Assignment(source, limits), explain)

    def work(file: _File) -> Iterator[Reply[Graded]]:
        graded = grader.grade(*file)
        yield Reply(graded, is_spent=grader.is_strained)

    return work
