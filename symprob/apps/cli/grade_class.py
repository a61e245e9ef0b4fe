"""The part of `symprob grade` that needs the engine: it runs the class through the workers, and writes the marks."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from symprob import limits
from symprob.apps.cli.arguments import chosen_limits
from symprob.apps.cli.streams import Stream
from symprob.apps.grade.assignment import Assignment
from symprob.apps.grade.batch import grade_all
from symprob.apps.grade.report import MarksWriter, Summary, feedback_folder, gradebook, gradescope
from symprob.apps.grade.submissions import Collector, Submission, with_students
from symprob.errors import FileError
from symprob.io.files import read_source
from symprob.phrases import listed
from symprob.render.json_text import JsonWriter


def grade_class(options: argparse.Namespace, report: JsonWriter | None, errors: Stream) -> Summary:
    """Grades every submission, writes the files that the options ask for, and adds each result to `report`."""
    with limits.applied(chosen_limits(options)):
        source = read_source(options.problem)
    problem = Assignment(source, chosen_limits(options))
    for doubt in problem.doubts:
        errors.note(doubt)
    explain = bool(options.feedback or options.gradescope)
    jobs, seconds, megabytes = options.jobs or limits.cores(), options.submission_time, options.submission_memory
    summary = Summary(problem.queries)
    with ExitStack() as stack:
        submissions = _submissions(options, stack, errors)
        sinks = [*_writers(options, problem.queries, stack), summary.add]
        advance = stack.enter_context(_progress(len(submissions), is_wanted=not (options.json and sys.stdout.isatty())))
        results = stack.enter_context(closing(grade_all(problem, submissions, jobs, seconds, megabytes, explain)))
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
