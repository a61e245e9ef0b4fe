"""Results as the messages that the page shows: HTML, and the places to mark in the text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from symprob.errors import InconsistentError, SymprobError
from symprob.pictures import Picture
from symprob.render.diagnostics import places
from symprob.render.html import answer_html, prose_html, solution_html, text_html
from symprob.results import Answer, Derivation
from symprob.source import Source, Span
from symprob.web.asking import Message

_LINE_END = re.compile("(\r\n?|[\n\x85\u2028\u2029])")
_OWN_STYLE = re.compile("<style>[^<]*</style>")  # for a picture saved as a file; the page's policy would block it
_LONGEST_EXCERPT = 200
_MOST_FACTS = 20
_STEP_MARKS = {"rounded": "rounded", "wrong": "wrong", "undecided": "unsure"}


class Cards:
    def __init__(self, typed: str) -> None:
        self.source = Source(typed, "the problem")
        parts = _LINE_END.split(typed)
        self._lines = parts[::2]
        self._starts = [0]
        for line, end in zip(self._lines, parts[1::2], strict=False):
            self._starts.append(self._starts[-1] + _units(line + end))

    def answer(self, answer: Answer, pictures: Iterable[Picture]) -> Message:
        steps = answer.steps if isinstance(answer, Derivation) else ()
        return {
            "kind": "answer",
            "html": _headed(answer) + figures(pictures),
            "query": answer.query,
            "opens": answer.work is None and not steps,
            "marks": [self._mark(step.span, _STEP_MARKS.get(step.verdict, "right")) for step in steps],
            **self._place(answer.span),
        }

    def error(self, error: SymprobError, is_fatal: bool) -> Message:
        spans, is_a_conflict = places(error), isinstance(error, InconsistentError) and bool(error.facts)
        quoted = [span for span in spans if is_a_conflict or span.source is not self.source][:_MOST_FACTS]
        is_cut = is_fatal and error.span is not None and self._is_followed(error.span)
        html = f"<p>{prose_html(error.full_message)}</p>" + "".join(map(self._excerpt, quoted))
        return {
            "kind": "error",
            "html": html + '<p class="faint">The lines after this are not run.</p>' * is_cut,
            "marks": [self._mark(span, "error") for span in spans if span.source is self.source],
            **self._place(error.span),
        }

    def _is_followed(self, span: Span) -> bool:
        return span.source is not self.source or bool(self.source.text[span.end :].partition("\n")[2].strip())

    def _excerpt(self, span: Span) -> str:
        is_typed = span.source is self.source
        place = f"line {span.line}" if is_typed else f"{span.source.name}, line {span.line}"
        text = (span.text if is_typed else span.source.line_text(span.line))[:_LONGEST_EXCERPT]
        return f'<p><span class="faint">{text_html(place)}:</span> <code>{text_html(" ".join(text.split()))}</code></p>'

    def _place(self, span: Span | None) -> Message:
        if span is None or span.source is not self.source:
            return {}
        return {"line": span.line, "at": self._offset(span.start, is_end=False)}

    def _mark(self, span: Span, kind: str) -> Message:
        end = span.start + len(span.text.rstrip())
        return {"kind": kind, "start": self._offset(span.start, is_end=False), "end": self._offset(end, is_end=True)}

    def _offset(self, index: int, is_end: bool) -> int:
        """In the text as typed, and in the browser's units. A line whose accents were composed is marked whole."""
        place = Span(self.source, index, index)
        typed = self._lines[place.line - 1]
        if typed == self.source.line_text(place.line):
            return self._starts[place.line - 1] + _units(typed[: place.column - 1])
        return self._starts[place.line - 1] + _units(typed) * is_end


def _headed(answer: Answer) -> str:
    """Under `explain` too, a card starts with the question and its answer."""
    if answer.work is None or isinstance(answer, Derivation):
        return answer_html(answer)
    return f'{answer_html(replace(answer, work=None))}<div class="solution">{solution_html(answer)}</div>'


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def figures(pictures: Iterable[Picture]) -> str:
    """A table has its bars already."""
    return "".join(
        f"<figure><figcaption>{text_html(each.title)}</figcaption>{_OWN_STYLE.sub('', each.svg)}</figure>"
        for each in pictures
        if each.kind != "bars"
    )


def notice(text: str, kind: str = "note") -> Message:
    return {"kind": kind, "html": f"<p>{prose_html(text)}</p>"}
