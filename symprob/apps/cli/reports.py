"""Sends the results of a run where they belong, as they come."""

from collections.abc import Sequence
from typing import Protocol

from symprob.apps.cli.streams import Stream
from symprob.results import Answer, Failure, Result

FORMATS = ("text", "latex", "markdown")


class ResultWriter(Protocol):
    opening: str
    closing: str
    shortened: bool

    def answer(self, answer: Answer) -> str: ...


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


def _writer(form: str, digits: int, output: Stream) -> ResultWriter:
    if form == "text":
        from symprob.render.text import TextWriter

        return TextWriter(output.screen, digits)
    from symprob.render.latex import LatexWriter
    from symprob.render.markdown import MarkdownWriter

    output.use_utf8()  # a document is read by a program that expects it, whatever the locale
    return LatexWriter(digits) if form == "latex" else MarkdownWriter(digits)


class JsonReport:
    """Everything goes to `output`. A run that is interrupted leaves the object open, so it cannot pass for whole."""

    def __init__(self, output: Stream) -> None:
        from symprob.render.json_text import JsonWriter

        self._writer = JsonWriter(ascii_only=output.screen.encoding != "utf-8")
        self._output = output
        output.write(self._writer.opening)

    def add(self, result: Result) -> None:
        self._output.write(self._writer.result(result))

    def finish(self, notes: Sequence[str]) -> None:
        self._output.write(self._writer.closing(notes))
