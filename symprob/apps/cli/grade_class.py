"""The part of `symprob grade` that needs the engine: it runs the class through the workers, and writes the marks.

The workers are processes, so that one submission can be killed without losing another.
"""

import argparse
import multiprocessing
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import islice

from symprob import limits
from symprob.apps.cli.arguments import chosen_limits
from symprob.apps.cli.page_options import announce, listener_on
from symprob.apps.cli.streams import Stream
from symprob.apps.grade.assignment import Assignment
from symprob.apps.grade.decisions import DecisionsFile, decisions_path
from symprob.apps.grade.grader import Grader
from symprob.apps.grade.handback import feedback_folder, gradescope
from symprob.apps.grade.marks import Graded, SheetQuestion
from symprob.apps.grade.points import Scheme
from symprob.apps.grade.report import MarksWriter, Summary, canvas_import, gradebook, json_entries
from symprob.apps.grade.scores import Scorecard
from symprob.apps.grade.students import Student, as_one_student, students_of
from symprob.apps.grade.submissions import Collector, Submission, Unreadable
from symprob.apps.grade.together import GradedFile, HandedIn, digest_of
from symprob.apps.workers import Handler, Pool, Reply, Stopped, Task
from symprob.errors import FileError, ModelError
from symprob.io.files import read_source
from symprob.phrases import counted, listed
from symprob.render.json_text import JsonWriter
from symprob.source import Source

_File = tuple[str, bytes, str]  # its name, its content, and its student's id
_Keep = Callable[[Graded], Graded]  # takes the pictures out of the work, and keeps them elsewhere

_MOST_AHEAD = 1_000  # results held back behind a slow one, to keep the order


def grade_class(options: argparse.Namespace, report: JsonWriter | None, errors: Stream) -> Summary:
    """Grades every submission, writes the files that the options ask for, and adds each result to `report`."""
    with limits.applied(chosen_limits(options)):
        source = read_source(options.problem)
    problem = Assignment(source, chosen_limits(options))
    if problem.varies and options.gradescope and not options.student:
        raise ModelError(
            "the sheet gives each student their own numbers", hint="say whose work it is with --student ID"
        )
    for doubt in problem.doubts:
        errors.note(doubt)
    reports = _Reports(options, problem.questions_as_set, errors)
    with ExitStack() as stack:
        students = _students(options, stack, errors)
        for note in _on_missing_ids(students, problem.varies, options):
            errors.note(note)
        if options.review:
            return _review(problem, students, options, reports, report)
        return reports.write(stack.enter_context(closing(_graded(problem, students, options, None))), report)


class _Reports:
    """Everything that the options ask for, with the reviewer's decisions."""

    def __init__(self, options: argparse.Namespace, questions: Sequence[SheetQuestion], errors: Stream) -> None:
        self._options, self._questions, self._errors = options, questions, errors
        self.scheme = Scheme(options.points, options.slip_credit)
        self.decisions = DecisionsFile(decisions_path(options.problem))
        self._unused = 0

    def write(self, works: Iterable[HandedIn], report: JsonWriter | None) -> Summary:
        summary, unused = Summary(self._questions), len(self.decisions)
        with ExitStack() as stack:
            sinks = [*map(stack.enter_context, self._writers()), summary.add]  # first, so a bad path costs no time
            for work in works:
                card = Scorecard.of(work, self.decisions.on(work), self.scheme)
                unused -= len({each.saved for score in card.scores for each in score.standings})
                for sink in sinks:
                    sink(card)
                if report:
                    report.add(json_entries(card))
        if unused > 0 and unused != self._unused and not self._options.gradescope:
            kept = f"`{self.decisions.path}` keeps {counted(unused, 'decision')}"
            self._errors.note(f"{kept} on students or questions that are not in this run")
        self._unused = unused
        return summary

    def _writers(self) -> Iterator[AbstractContextManager[MarksWriter]]:
        options = self._options
        if options.feedback:
            yield feedback_folder(options.feedback, options.hints)
        if options.gradebook:
            yield gradebook(options.gradebook, self._questions)
        if options.canvas:
            yield canvas_import(options.canvas, sum(map(self.scheme.worth, self._questions), Fraction()))
        if options.gradescope:
            yield gradescope(options.gradescope, options.hints)


def _review(
    problem: Assignment,
    students: Sequence[Student],
    options: argparse.Namespace,
    reports: _Reports,
    report: JsonWriter | None,
) -> Summary:
    """The files are written before the page opens, and again with the decisions when it closes."""
    from symprob.apps.review.desk import Desk
    from symprob.apps.review.review_server import outlasting_signals, serve_review
    from symprob.apps.review.shelf import shelf

    with reports.decisions.locked():  # a folder that cannot take them shows before any work is done
        pass
    with ExitStack() as stack:
        listener, kept = stack.enter_context(listener_on(options.port or 0)), stack.enter_context(shelf())
        desk = Desk(options.problem.name, problem.questions_as_set, reports.decisions, reports.scheme, kept)
        reports.write(
            map(desk.add, stack.enter_context(closing(_graded(problem, students, options, kept.without_pictures)))),
            None,
        )
        with outlasting_signals():
            serve_review(listener, desk, partial(_announce, options))
            reports.decisions.refresh()
            return reports.write(desk.works, report)


def _announce(options: argparse.Namespace, address: str) -> None:
    line = f"the review is at {address} (Ctrl-C ends it, and writes the reports)"
    announce(line, address, options, sys.stderr if options.json else sys.stdout)


def _students(options: argparse.Namespace, stack: ExitStack, errors: Stream) -> list[Student]:
    found = Collector(options.max_file_bytes, [options.problem], stack).collect(options.submissions)
    if not found:
        raise FileError("there are no submissions to grade", hint="name files, or a folder or zip that holds some")
    students, notes = students_of(found, options.plain_names, options.by_folder)
    if options.gradescope:
        if sum(each.is_from_canvas for each in students) > 1:
            fault = "--gradescope writes one student's result, and Canvas's names say these are a class"
            raise FileError(fault, hint="use --gradebook, or --plain-names if they are one student's")
        students = [as_one_student(students, options.student or "")]
        if len(found) > 1:
            notes = [f"--gradescope takes {listed([each.place for each in found])} as one student's work"]
    for note in notes:
        errors.note(note)
    return students


def _on_missing_ids(students: Sequence[Student], varies: bool, options: argparse.Namespace) -> Iterator[str]:
    """What follows for the students whose files' names hold no user id from Canvas."""
    if not (names := [each.name for each in students if not each.user_id]):
        return
    if varies and not options.student:
        yield (
            f"no Canvas user id is known for {listed(names)}, so `vary` picks their numbers by these names; "
            "their marks hold only if their sheets were made with the same"
        )
    if options.canvas:
        yield f"no Canvas user id is known for {listed(names)}; fill in the ID column of `{options.canvas}` for them"


def _graded(
    problem: Assignment, students: Sequence[Student], options: argparse.Namespace, keep: _Keep | None
) -> Generator[HandedIn, None, None]:
    """Each student's work, in their order."""
    files = [(file, student.id) for student in students for file in student.files]
    is_shown = options.review or not (options.json and sys.stdout.isatty())
    with _progress(len(students), is_shown) as advance, closing(_grade_all(problem, files, options, keep)) as results:
        for student in students:
            yield HandedIn.of(student, list(islice(results, len(student.files))))
            advance()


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
    problem: Assignment, files: Sequence[tuple[Submission, str]], options: argparse.Namespace, keep: _Keep | None
) -> Generator[GradedFile, None, None]:
    """One result for each file and its student's id, in their order. Up to --jobs are graded at once."""
    # A fork skips the imports. Elsewhere than Linux it is unsafe or missing.
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    running: dict[int, Task[Graded]] = {}
    done: dict[int, Graded] = {}
    digests: dict[int, str] = {}
    sent = 0
    jobs, seconds = options.jobs or limits.cores(), options.submission_time
    explain = bool(options.feedback or options.gradescope or options.review)
    prepare = partial(_prepare, problem.source, problem.limits, explain, with_work=keep is not None)
    own_grader = cache(lambda: Grader(problem.source, problem.limits, False))

    def refused(number: int, cause: str) -> Graded:
        if not problem.varies:
            return Graded.refused(problem.questions_as_set, cause)
        # Whoever marks it by hand needs this student's numbers.
        return Graded.refused([each.question for each in own_grader().grade("", b"", files[number][1]).marks], cause)

    with closing(Pool(context, prepare, options.submission_memory)) as pool:
        for wanted in range(len(files)):
            while wanted not in done:
                if len(running) < jobs and sent < min(len(files), wanted + _MOST_AHEAD):
                    file, student = files[sent]
                    try:
                        digests[sent] = digest_of(data := file.read())
                        running[sent] = _start(pool, (file.file, data, student), seconds)
                    except Unreadable as cause:
                        digests.setdefault(sent, digest_of(str(cause).encode()))
                        done[sent] = refused(sent, str(cause))
                    sent += 1
                    continue
                Task.wait(running.values())
                for number, task in list(running.items()):
                    if heard := task.poll():
                        graded = heard.value if isinstance(heard, Reply) else refused(number, _cause(seconds, heard))
                        done[number] = keep(graded) if keep else graded
                        del running[number]
            yield GradedFile(files[wanted][0], done.pop(wanted), digests.pop(wanted))


def _start(pool: Pool[_File, Graded], file: _File, seconds: float) -> Task[Graded]:
    try:
        return pool.give(file, seconds)
    except OSError as error:
        raise Unreadable(f"no worker could be started for it: {error.strerror}; try fewer --jobs") from None


def _cause(seconds: float, stopped: Stopped) -> str:
    causes = {
        "silent": f"grading it took over {seconds:g} s; --submission-time raises the limit",
        "memory": "it needs too much memory; --submission-memory raises the limit",
        "died": "grading it ended the worker, most likely for lack of memory; --submission-memory raises the limit",
    }
    return causes.get(stopped.cause, stopped.report)


def _prepare(source: Source, bounds: limits.Limits, explain: bool, with_work: bool) -> Handler[_File, Graded]:
    grader = Grader(source, bounds, explain)

    def work(file: _File) -> Iterator[Reply[Graded]]:
        graded = grader.grade(*file)
        if not with_work:
            graded = replace(graded, marks=tuple(replace(mark, work=()) for mark in graded.marks))
        yield Reply(graded, is_spent=grader.is_strained)

    return work
