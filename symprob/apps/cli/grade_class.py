"""The part of `symprob grade` that needs the engine: it runs the class through the workers, and writes the marks.

The workers are processes, so that one submission can be killed without losing another.
"""

import argparse
import multiprocessing
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from symprob import limits
from symprob.apps.cli.arguments import chosen_limits
from symprob.apps.cli.streams import Stream
from symprob.apps.grade.assignment import Assignment
from symprob.apps.grade.grader import Grader
from symprob.apps.grade.report import Graded, MarksWriter, Summary, feedback_folder, gradebook, gradescope
from symprob.apps.grade.submissions import Collector, Submission, Unreadable, with_students
from symprob.apps.workers import Handler, Pool, Reply, Stopped, Task
from symprob.errors import FileError
from symprob.io.files import read_source
from symprob.phrases import listed
from symprob.render.json_text import JsonWriter
from symprob.source import Source

_File = tuple[str, bytes]  # its name and its content

_MOST_AHEAD = 1_000  # results held back behind a slow one, to keep the order


def grade_class(options: argparse.Namespace, report: JsonWriter | None, errors: Stream) -> Summary:
    """Grades every submission, writes the files that the options ask for, and adds each result to `report`."""
    with limits.applied(chosen_limits(options)):
        source = read_source(options.problem)
    problem = Assignment(source, chosen_limits(options))
    for doubt in problem.doubts:
        errors.note(doubt)
    summary = Summary(problem.queries)
    with ExitStack() as stack:
        submissions = _submissions(options, stack, errors)
        sinks = [*_writers(options, problem.queries, stack), summary.add]
        advance = stack.enter_context(_progress(len(submissions), is_wanted=not (options.json and sys.stdout.isatty())))
        results = stack.enter_context(closing(_grade_all(problem, submissions, options)))
        for submission, result in zip(submissions, results, strict=True):
            for sink in sinks:
                sink(submission, result)
            if report:
                report.add([result.to_dict(submission.file)])
            advance()
    return summary


def _submissions(options: argparse.Namespace, stack: ExitStack, errors: Stream) -> list[Submission]:
    found = Collector(options.max_file_bytes, [options.problem], stack).collect(options.submissions)
    if not found:
        raise FileError("there are no submissions to grade", hint="name files, or a folder or zip that holds some")
    found, notes = with_students(found, options.plain_names)
    if options.gradescope and len({each.student for each in found if each.is_from_canvas}) > 1:
        hint = "use --gradebook, or --plain-names if they are one student's"
        raise FileError("--gradescope writes one student's result, and Canvas's names say these are a class", hint=hint)
    if options.gradescope and len(found) > 1:
        notes = [f"--gradescope takes {listed([each.place for each in found])} as one student's work"]
    for note in notes:
        errors.note(note)
    return found


def _writers(options: argparse.Namespace, queries: Sequence[str], stack: ExitStack) -> Iterator[MarksWriter]:
    """Opened before any grading, so that a bad path costs no time."""
    if options.feedback:
        yield stack.enter_context(feedback_folder(options.feedback))
    if options.gradebook:
        yield stack.enter_context(gradebook(options.gradebook, queries))
    if options.gradescope:
        yield stack.enter_context(gradescope(options.gradescope, options.points))


@contextmanager
def _progress(total: int, is_wanted: bool) -> Iterator[Callable[[], None]]:
    if not is_wanted or sys.stderr is None or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # No thread to refresh it, since workers are forked while it shows.
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("grading", total=total)
        yield lambda: bar.update(task, advance=1, refresh=True)


def _grade_all(
    problem: Assignment, submissions: Sequence[Submission], options: argparse.Namespace
) -> Generator[Graded, None, None]:
    """One result for each submission, in their order. Up to --jobs are graded at once."""
    # A fork skips the imports. Elsewhere than Linux it is unsafe or missing.
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    running: dict[int, Task[Graded]] = {}
    done: dict[int, Graded] = {}
    sent = 0
    jobs, seconds = options.jobs or limits.cores(), options.submission_time
    prepare = partial(_prepare, problem.source, problem.limits, explain=bool(options.feedback or options.gradescope))
    with closing(Pool(context, prepare, options.submission_memory)) as pool:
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


def _prepare(source: Source, bounds: limits.Limits, explain: bool) -> Handler[_File, Graded]:
    grader = Grader(Assignment(source, bounds), explain)

    def work(file: _File) -> Iterator[Reply[Graded]]:
        graded = grader.grade(*file)
        yield Reply(graded, is_spent=grader.is_strained)

    return work
