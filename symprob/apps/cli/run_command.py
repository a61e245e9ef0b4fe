"""`symprob run`: answers the questions in files and texts."""

import argparse
import sys
from collections.abc import Sequence

from symprob.apps.cli.arguments import Parser, add_full_flag, add_limit_flags, chosen_limits, positive_integer
from symprob.apps.cli.reports import FORMATS, JsonReport, ReadableReport
from symprob.apps.cli.streams import ANSWERED, ERROR, NOT_SHOWN, Stream
from symprob.render.decimals import DEFAULT_DIGITS
from symprob.results import Derivation, Failure

SUMMARY = "answer the questions in files or on the command line"

_MOST_DIGITS = 10_000
_DESCRIPTION = "Run the files in order, then each text, in one model, and answer their questions."
_EPILOG = """\
examples:
  symprob run homework.prob
  symprob run -e 'D ~ uniform(1..6)' -e 'P(D > 4)'
  symprob run alarm.bif -e 'P(HYPOVOLEMIA | CVP = HIGH)'
  symprob run alarm.bif --marginals --given 'CVP = HIGH, BP = LOW'
  symprob run homework.prob --format latex > answers.tex

Answers go to standard output; errors and notes go to standard error, or into
the JSON. The exit status is 0 if all was answered, 1 if a derivation is wrong
or undecided, and 2 after an error."""
_NO_INPUT = "nothing to run: name a file, give text as in -e 'P(A) = 1/3; P(not A)', or use - for standard input"


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    from symprob.api import Model  # only now, so that --help and usage errors are quick
    from symprob.apps.cli import inputs
    from symprob.apps.cli.streams import progress_line

    limits = chosen_limits(options)
    model = Model(limits=limits)
    report = _report(options)
    status = ANSWERED
    given = (options.given or "") if options.marginals else None
    with progress_line() as line:
        for result in inputs.results(model, limits, options.files, options.texts, given):
            line.clear()
            report.add(result)
            if isinstance(result, Failure):
                status = ERROR
            elif isinstance(result, Derivation) and result.verdict in ("wrong", "undecided"):
                status = max(status, NOT_SHOWN)
    report.finish(model.take_notes())
    return status


def _report(options: argparse.Namespace) -> JsonReport | ReadableReport:
    output = Stream(sys.stdout, essential=True, full=options.full)
    if options.json:
        return JsonReport(output)
    return ReadableReport(options.format or "text", options.digits, output, Stream(sys.stderr))


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    texts, others, last_files = _split(arguments)
    options = parser.parse_intermixed_args(others)
    options.texts = texts
    options.files += last_files
    if not options.files and not options.texts:
        parser.error(_NO_INPUT)
    if options.given is not None and not options.marginals:
        parser.error("--given goes with --marginals")
    if "" in options.files:
        parser.error("a file's name is empty")
    return options


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The `-e` texts, what argparse should read, and the files after `--`. It would take `-e -2^2` for two options."""
    texts, others = [], []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            break
        text = (argument[2:] or next(rest, None)) if argument.startswith("-e") else None
        if text is None:
            others.append(argument)
        else:
            texts.append(text)
    return texts, others, list(rest)


def _parser() -> Parser:
    parser = Parser("symprob run", _DESCRIPTION, _EPILOG)
    parser.usage = "%(prog)s [FILE ...] [-e TEXT]... [options]"
    parser.add_argument("files", nargs="*", metavar="FILE", help="a .prob file or a network; - is standard input")
    parser.add_argument("-e", dest="texts", metavar="TEXT", help="facts and questions to run after the files")
    parser.add_argument("--marginals", action="store_true", help="at the end, give the distribution of every variable")
    parser.add_argument("--given", metavar="TEXT", help="the evidence for --marginals, as after the bar of P( | )")
    output = parser.add_argument_group("output")
    form = output.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print answers, errors and notes as one JSON object")
    form.add_argument("--format", choices=FORMATS, help="how to write the answers (default: text)")
    digits_help = "significant digits in each decimal (default: %(default)s)"
    output.add_argument("--digits", type=_digits, default=DEFAULT_DIGITS, metavar="N", help=digits_help)
    add_full_flag(output)
    add_limit_flags(parser)
    return parser


def _digits(text: str) -> int:
    count = positive_integer(text)
    if count > _MOST_DIGITS:
        raise argparse.ArgumentTypeError(f"a decimal can have at most {_MOST_DIGITS:,} digits")
    return count
