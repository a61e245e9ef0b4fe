"""`symprob run`: reads files, standard input and `-e` texts into one model, and writes each result as it comes."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from symprob import limits
from symprob.apps.cli.arguments import Parser, add_digits_flag, add_full_flag, add_limit_flags, chosen_limits
from symprob.apps.cli.streams import ANSWERED, ERROR, NOT_SHOWN, Stream, progress_line
from symprob.errors import FileError, NotationError, SymprobError
from symprob.io.files import decode_source
from symprob.results import Answer, Derivation, Failure, Result, SheetHeading
from symprob.source import UNDECODED, Source, Span

if TYPE_CHECKING:
    from symprob.api import Model
    from symprob.render.latex import LatexWriter
    from symprob.render.markdown import MarkdownWriter
    from symprob.render.text import TextWriter

_FORMATS = ("text", "latex", "markdown")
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

_CHUNK = 1 << 20


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    from symprob.api import Model  # only now, so that --help and usage errors are quick

    model = Model(limits=chosen_limits(options), student=options.student, hints=options.hints)
    report = _report(options)
    status = ANSWERED
    with progress_line() as line:
        for result in _until_fatal(_results(model, options)):
            line.clear()
            report.add(result)
            if isinstance(result, Failure):
                status = ERROR
            elif isinstance(result, Derivation) and result.verdict in ("wrong", "undecided"):
                status = max(status, NOT_SHOWN)
    report.finish(model.take_notes())
    return status


def _report(options: argparse.Namespace) -> "_JsonReport | ReadableReport":
    output = Stream(sys.stdout, essential=True, full=options.full)
    if options.json:
        return _JsonReport(output)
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
    parser = Parser("symprob run", "[FILE ...] [-e TEXT]... [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument("files", nargs="*", metavar="FILE", help="a .prob file or a network; - is standard input")
    parser.add_argument("-e", dest="texts", metavar="TEXT", help="facts and questions to run after the files")
    parser.add_argument("--marginals", action="store_true", help="at the end, give the distribution of every variable")
    parser.add_argument("--given", metavar="TEXT", help="the evidence for --marginals, as after the bar of P( | )")
    parser.add_argument("--student", default="", metavar="ID", help="take the numbers that `vary` picks for this id")
    output = parser.add_argument_group("output")
    form = output.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print answers, errors and notes as one JSON object")
    form.add_argument("--format", choices=_FORMATS, help="how to write the answers (default: text)")
    add_digits_flag(output.add_argument)
    output.add_argument("--hints", action="store_true", help="in a check, name the mistake but not the answer")
    add_full_flag(output.add_argument)
    add_limit_flags(parser)
    return parser


def _until_fatal(results: Iterator[Result]) -> Iterator[Result]:
    """The results up to the first fatal failure. An error that is raised counts as one."""
    try:
        for result in results:
            yield result
            if isinstance(result, Failure) and result.fatal:
                return
    except SymprobError as error:
        yield Failure(error=error, fatal=True)


def _results(model: "Model", options: argparse.Namespace) -> Iterator[Result]:
    """The results of the files, the texts and --marginals. No input is read before the one before it has been run."""
    for name in options.files:
        yield from model.stream(_standard_input(model.limits)) if name == "-" else model.stream_file(Path(name))
    for number, text in enumerate(options.texts, 1):
        yield from model.stream(_argument(text), is_whole=number == len(options.texts))
    if options.marginals:
        yield from model.marginals(_argument(options.given or "").text).values()


def _standard_input(bounds: limits.Limits) -> Source:
    if sys.stdin is None:
        raise FileError("cannot read standard input: it is closed")
    try:
        data = _read_at_most(bounds.max_file_bytes + 1)  # off the clock: someone may be typing
    except OSError as error:
        raise FileError(f"cannot read standard input: {error.strerror}") from None
    with limits.applied(bounds):
        return decode_source(data, "<stdin>", None)


def _read_at_most(count: int) -> bytes:
    """In chunks, since one `read` would set aside the whole of a raised limit."""
    data = bytearray()
    while len(data) < count and (chunk := os.read(sys.stdin.fileno(), min(_CHUNK, count - len(data)))):
        data += chunk
    return bytes(data)


def _argument(text: str) -> Source:
    if UNDECODED.search(text):
        text = os.fsencode(text).decode("utf-8", "surrogateescape")  # it may be UTF-8 under an ASCII locale
    source = Source(text, name="-e", folder=None)
    if found := UNDECODED.search(source.text):
        readable = Source(UNDECODED.sub("\ufffd", source.text), name="-e")
        hint = "set the terminal to UTF-8, or put the text in a file"
        raise NotationError("this is not UTF-8 text", Span(readable, found.start(), found.end()), hint)
    return source


class ReadableReport:
    """Answers go to `output`; errors and notes go to `errors`, each note once."""

    def __init__(self, form: str, digits: int, output: Stream, errors: Stream) -> None:
        self._writer = _writer(form, digits, output)
        self._output = output
        self._errors = errors
        self._noted: set[str] = set()
        self._silent = True
        output.write(self._writer.opening)

    def add(self, result: Result) -> None:
        self._silent = False
        if isinstance(result, Failure):
            self._errors.error(result.error)
        elif isinstance(result, SheetHeading):
            self._output.write(self._writer.heading(result))
        elif isinstance(result, Answer):
            self._output.write(self._writer.answer(result))
            self._note(result.notes)
            if self._writer.shortened:
                self._note(["shortened to fit the terminal; --full shows all of it"])

    def finish(self, notes: Sequence[str]) -> None:
        self._output.write(self._writer.closing)
        self._note(notes)
        if self._silent:
            self._note(
                ["nothing was asked; a question is an expression such as `P(A | B)`, or a claim that ends in `?`"]
            )

    def _note(self, notes: Sequence[str]) -> None:
        for note in notes:
            if note not in self._noted:
                self._noted.add(note)
                self._errors.note(note)


def _writer(form: str, digits: int, output: Stream) -> "TextWriter | LatexWriter | MarkdownWriter":
    if form == "text":
        from symprob.render.text import TextWriter

        return TextWriter(output.screen, digits)
    from symprob.render.latex import LatexWriter
    from symprob.render.markdown import MarkdownWriter

    output.use_utf8()  # a document is read by a program that expects it, whatever the locale
    return LatexWriter(digits) if form == "latex" else MarkdownWriter(digits)


class _JsonReport:
    """Answers, errors and notes all go to `output`. A sheet's headings have a list of their own."""

    def __init__(self, output: Stream) -> None:
        from symprob.render.json_text import JsonWriter

        self._writer = JsonWriter(output.write, "results", ascii_only=output.screen.encoding != "utf-8")
        self._headings: list[dict[str, object]] = []

    def add(self, result: Result) -> None:
        if isinstance(result, SheetHeading):
            self._headings.append(result.to_dict())
        else:
            self._writer.add([result.to_dict()])

    def finish(self, notes: Sequence[str]) -> None:
        self._writer.close(**{key: items for key, items in (("headings", self._headings), ("notes", notes)) if items})
