"""`symprob grade`: its flags. The work is imported later, so that other commands do not pay for it."""

from collections.abc import Sequence

from symprob.apps.cli.arguments import Parser, add_limit_flags, named_path, positive_amount, positive_integer

SUMMARY = "check a class's homework against a problem file"

_DESCRIPTION = "Mark each submission's answer to each question as correct, wrong, review or missing."
_EPILOG = """\
examples:
  symprob grade problem.prob submissions/
  symprob grade problem.prob submissions.zip --gradebook marks.csv --feedback feedback/
  symprob grade problem.prob answer.tex --gradescope results.json

The exit status is 0 whenever the report was produced, and 2 otherwise."""


def main(arguments: Sequence[str]) -> int:
    from symprob.apps.cli.grade_outputs import Ungraded, report_bad_arguments

    try:
        options = _parser().parse_intermixed_args(arguments)
    except SystemExit as stop:
        if stop.code:
            report_bad_arguments(arguments)
        raise
    ungraded = Ungraded(options)
    try:
        from symprob.apps.cli.grade_class import grade

        return grade(options, ungraded)
    except Exception as error:
        ungraded.explain(error)
        raise


def _parser() -> Parser:
    parser = Parser("symprob grade", _DESCRIPTION, _EPILOG)
    parser.usage = "%(prog)s PROBLEM SUBMISSION... [options]"
    parser.add_argument(
        "problem", type=named_path, metavar="PROBLEM", help="a .prob file with the facts and the questions"
    )
    parser.add_argument(
        "submissions", type=named_path, nargs="+", metavar="SUBMISSION", help="a file, a folder or a zip"
    )
    parser.add_argument(
        "--plain-names", action="store_true", help="name each student by their file, even if it looks like Canvas's"
    )
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print every status as JSON, in place of the summary")
    add("--gradebook", type=named_path, metavar="FILE", help="write a CSV file with a row for each submission")
    add("--feedback", type=named_path, metavar="FOLDER", help="write a text file for each submission")
    add("--gradescope", type=named_path, metavar="FILE", help="write results.json for one student's files")
    add("--points", type=positive_amount, default=1, metavar="N", help="a question's points in Gradescope (default: 1)")
    add = parser.add_argument_group(
        "workers", "A submission past one of these limits is marked for review."
    ).add_argument
    add("--jobs", type=positive_integer, metavar="N", help="submissions to grade at once (default: one for each core)")
    add("--submission-time", type=positive_amount, default=120, metavar="N", help="seconds for each (default: 120)")
    add("--submission-memory", type=positive_integer, default=2000, metavar="N", help="MB for each (default: 2,000)")
    add_limit_flags(parser)
    return parser
