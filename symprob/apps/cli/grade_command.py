"""`symprob grade`: its flags, what it prints, and the file that it leaves for Gradescope whatever goes wrong.

This module must load where the engine and its libraries cannot, so that it can still write why nothing was graded. So
`grade_class` is imported only once that file is in place.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from symprob.apps.cli.arguments import Parser, add_limit_flags, named_path, positive_amount, positive_integer
from symprob.apps.cli.page_options import add_page_flags
from symprob.apps.cli.streams import ANSWERED, ERROR, Stream
from symprob.apps.grade.points import read_points
from symprob.apps.grade.submissions import DECISIONS_ENDING
from symprob.errors import FileError, SymprobError, bug_report
from symprob.io.files import naming, whole_file
from symprob.render.json_text import JsonWriter
from symprob.render.screen import visible

_DESCRIPTION = "Mark each submission's answer to each question as correct, carried, wrong, review or missing."
_EPILOG = """\
examples:
  symprob grade problem.prob submissions/
  symprob grade problem.prob submissions.zip --gradebook marks.csv --feedback feedback/
  symprob grade problem.prob submissions.zip --review --canvas 'Homework 3.csv'
  symprob grade problem.prob answer.tex --gradescope results.json

The exit status is 0 whenever the report was produced, and 2 otherwise."""

_STOPPED = "grading was stopped before it finished, most likely for lack of time or memory"


def main(arguments: Sequence[str]) -> int:
    try:
        options = _options(arguments)
    except SystemExit as stop:
        if stop.code:
            _report_bad_arguments(arguments)
        raise
    ungraded = _Ungraded(options)
    try:
        return _grade(options, ungraded)
    except Exception as error:
        ungraded.explain(error)
        raise


def _grade(options: argparse.Namespace, ungraded: "_Ungraded") -> int:
    from symprob.apps.cli.grade_class import grade_class
    from symprob.results import Failure

    output, errors = Stream(sys.stdout, essential=True), Stream(sys.stderr)
    report = JsonWriter(output.write, "submissions") if options.json else None
    try:
        _refuse_overwriting(options)
        summary = grade_class(options, report, errors)
    except SymprobError as error:
        ungraded.explain(error)
        if report:
            report.close(error=Failure(error=error, fatal=True).to_dict())
        else:
            errors.error(error)
        return ERROR
    if report:
        report.close()
    else:
        output.lines(summary.lines())
    return ANSWERED


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.student is not None and not options.gradescope:
        parser.error("--student goes with --gradescope; in a class, each student's id comes from their file's name")
    if options.port is not None and not options.review:
        parser.error("--port goes with --review")
    return options


def _points(text: str) -> Fraction:
    if points := read_points(text):
        return points
    positive_amount(text)
    return Fraction(text)


def _share(text: str) -> Fraction:
    share = read_points(text.removesuffix("%"))
    if share is None or (share := share / (100 if text.endswith("%") else 1)) > 1:
        raise argparse.ArgumentTypeError(f"expected a share from 0 to 1, such as 0.25, 1/3 or 50%, not `{text}`")
    return share


def _parser() -> Parser:
    parser = Parser("symprob grade", "PROBLEM SUBMISSION... [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument(
        "problem", type=named_path, metavar="PROBLEM", help="a .prob file with the facts and the questions"
    )
    parser.add_argument(
        "submissions", type=named_path, nargs="+", metavar="SUBMISSION", help="a file, a folder or a zip"
    )
    parser.add_argument(
        "--plain-names", action="store_true", help="name each student by their file, even if it looks like Canvas's"
    )
    add = parser.add_argument
    add("--by-folder", action="store_true", help="take each folder or zip inside SUBMISSION as one student's files")
    add("--student", metavar="ID", help="with --gradescope, the id that picks the numbers of a sheet that varies")
    add = parser.add_argument_group("points").add_argument
    add("--points", type=_points, default="1", metavar="N", help="for a question, unless the sheet says (default: 1)")
    add("--slip-credit", type=_share, default="1/2", metavar="SHARE", help="for one wrong number (default: 1/2)")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print every status as JSON, in place of the summary")
    add("--gradebook", type=named_path, metavar="FILE", help="write a CSV file with a row for each file")
    add("--canvas", type=named_path, metavar="FILE", help="write the totals as a CSV file for Canvas to import")
    add("--feedback", type=named_path, metavar="FOLDER", help="write a text file for each student")
    add("--gradescope", type=named_path, metavar="FILE", help="write results.json for one student's files")
    add("--hints", action="store_true", help="in feedback and Gradescope, name the mistake but not the answer")
    group = parser.add_argument_group("reviewing", "Decisions are saved beside PROBLEM, and apply to every later run.")
    group.add_argument("--review", action="store_true", help="open a page for deciding what is in doubt")
    add_page_flags(group.add_argument, "any free port")
    add = parser.add_argument_group(
        "workers", "A submission past one of these limits is marked for review."
    ).add_argument
    add("--jobs", type=positive_integer, metavar="N", help="submissions to grade at once (default: one for each core)")
    add("--submission-time", type=positive_amount, default=120, metavar="N", help="seconds for each (default: 120)")
    add("--submission-memory", type=positive_integer, default=2000, metavar="N", help="MB for each (default: 2,000)")
    add_limit_flags(parser)
    return parser


def _refuse_overwriting(options: argparse.Namespace) -> None:
    """An output among the submissions could replace one, and would be graded the next time."""
    taken = [Path(os.path.realpath(path)) for path in (options.problem, *options.submissions)]
    for path in filter(None, (options.gradebook, options.canvas, options.gradescope, options.feedback)):
        real = Path(os.path.realpath(path))
        if any(real.is_relative_to(each) for each in taken) or DECISIONS_ENDING in path.name + real.name:
            raise FileError(f"`{path}` is among the files being read or written", hint="write it somewhere else")
        taken += [real]


class _Ungraded:
    """Until there are marks, Gradescope's file says that there are none. So it is true however the process ends."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._path: Path | None = None
        with suppress(FileError):  # grading meets the same fault, and reports it
            if options.gradescope:
                _refuse_overwriting(options)
                _write(options.gradescope, _STOPPED)
                self._path = options.gradescope

    def explain(self, error: Exception) -> None:
        """Gives the cause, unless the marks have been written."""
        with suppress(FileError, OSError):
            if self._path and self._path.read_text("utf-8") == _results(_STOPPED):
                _write(self._path, _cause(error))


def _report_bad_arguments(arguments: Sequence[str]) -> None:
    """Replaces no file, since in a faulty command the name after the flag may be a submission's."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--gradescope", type=Path, nargs="?")
    if path := parser.parse_known_args(arguments)[0].gradescope:
        with suppress(FileError):
            _write(path, "the command `symprob grade` was given no submission, or a faulty option", replace=False)


def _cause(error: Exception) -> str:
    """Students read it, so it quotes no line of the problem file, which may hold an answer."""
    if isinstance(error, SymprobError):
        return f"the problem file has an error: {error}" if error.span else error.full_message
    if isinstance(error, ImportError):
        return f"symprob is not fully installed: {error}"
    if isinstance(error, MemoryError):
        return "the grader ran out of memory"
    return bug_report(error)


def _write(path: Path, cause: str, replace: bool = True) -> None:
    with whole_file(path, replace=replace) as stream, naming(path):
        stream.write(_results(cause))


def _results(cause: str) -> str:
    """examples/gradescope/run_autograder writes the same where symprob cannot."""
    lines = [
        "NOT GRADED. The score of 0 is not a mark for your work.",
        f"Cause: {visible(cause)}",
        "Please tell your instructor, who can see more in the autograder's output and grade it again.",
    ]
    results = {
        "score": 0,
        "output": "\n".join(lines),
        "output_format": "text",
        "tests": [{"name": "Not graded (to review)", "status": "failed", "tags": ["review"]}],
        "extra_data": {"review": True, "graded": False},
    }
    return json.dumps(results, indent=2) + "\n"
