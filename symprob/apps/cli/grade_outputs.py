"""`symprob grade`: guards its output files before any grading. It imports little, so a broken install gets here."""

import argparse
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from symprob.errors import FileError, SymprobError, bug_report
from symprob.io.files import naming, whole_file
from symprob.render.screen import visible

_STOPPED = "grading was stopped before it finished, most likely for lack of time or memory"


def refuse_overwriting(options: argparse.Namespace) -> None:
    """An output among the submissions could replace one, and would be graded the next time."""
    taken = [Path(os.path.realpath(path)) for path in (options.problem, *options.submissions)]
    for path in filter(None, (options.gradebook, options.gradescope, options.feedback)):
        real = Path(os.path.realpath(path))
        if any(real.is_relative_to(each) for each in taken):
            raise FileError(f"`{path}` is among the files being read or written", hint="write it somewhere else")
        taken += [real]


class Ungraded:
    """Until there are marks, Gradescope's file says that there are none. So it is true however the process ends."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._path: Path | None = None
        with suppress(FileError):  # grading meets the same fault, and reports it
            if options.gradescope:
                refuse_overwriting(options)
                _write(options.gradescope, _STOPPED)
                self._path = options.gradescope

    def explain(self, error: Exception) -> None:
        """Gives the cause, unless the marks have been written."""
        with suppress(FileError, OSError):
            if self._path and self._path.read_text("utf-8") == _results(_STOPPED):
                _write(self._path, _cause(error))


def report_bad_arguments(arguments: Sequence[str]) -> None:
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
