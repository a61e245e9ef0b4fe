"""The work behind each kind of request. It runs in a worker, and yields messages as it goes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Literal

from symprob.api import Model
from symprob.apps.tutoring import HintedDerivation, TutoringRunner
from symprob.apps.web.assistance import completions, fixes
from symprob.apps.web.offers import offer_for, variables_offer
from symprob.apps.web.requests import Job, Message
from symprob.errors import FileError, InconsistentError, SymprobError, closest
from symprob.limits import Limits, applied
from symprob.pictures import MOST_NODES, Picture, graph_svg, pictures_for
from symprob.records import record
from symprob.render.error_text import places
from symprob.render.html import (
    answer_html,
    heading_html,
    prose_html,
    question_html,
    solution_html,
    step_html,
    text_html,
)
from symprob.render.latex import LatexWriter
from symprob.resolve.loops import only_asks
from symprob.results import Answer, Derivation, Failure, Result, SheetHeading, Verdict
from symprob.source import Source, Span
from symprob.syntax import ast
from symprob.teaching.stepwise import steps_of
from symprob.workspace import Bound, Workspace

_LINE_END = re.compile("(\r\n?|[\n\x85\u2028\u2029])")
_OWN_STYLE = re.compile("<style>[^<]*</style>")  # for a picture saved as a file; the page's policy would block it
_LONGEST_EXCERPT = 200
_MOST_FACTS = 20
_STEP_MARKS = {"rounded": "rounded", "approximated": "rounded", "wrong": "wrong", "undecided": "unsure"}

_AFTER_A_STOPPED_CHECK = "a `check` above was stopped, so a step here that uses its rounded result may yet be right"

_MOST_ANSWERS = 300


def messages(job: Job, limits: Limits) -> Iterator[Message]:
    """Does the job. The dropped files must be in the current folder, so that messages name them as the user does."""
    if job.kind == "describe":
        return _describe(job, limits)
    if job.kind == "complete":
        return completions(_PageRunner(job, limits), job.text, job.files)
    work = {"answers": _answers, "solution": _solution, "steps": _solution, "latex": _latex}.get(job.kind, _practice)
    return work(_PageRunner(job, limits), _Cards(job.text))


def _answers(runner: "_PageRunner", cards: "_Cards") -> Iterator[Message]:
    noted: set[str] = set()
    model, numbers, last = Model.with_runner(runner), count(), None
    for result in model.stream(cards.source):
        if isinstance(result, SheetHeading):
            yield cards.heading(result)
        elif isinstance(result, _Asking):
            yield cards.asking(result)
        elif (number := next(numbers)) == _MOST_ANSWERS:
            yield _notice(f"These are the first {_MOST_ANSWERS} answers. `symprob run` gives them all.")
            return
        elif isinstance(result, Failure):
            yield cards.error(result.error, result.fatal)
            if result.fatal:
                return
        elif isinstance(result, Answer) and runner.job.hides_answers and not isinstance(result, Derivation):
            last = None if isinstance(result, Verdict) else result  # whose picture would show an open path
            yield cards.question(result) | {"number": number}
        elif isinstance(result, Answer):
            last = replace(result, notes=tuple(note for note in result.notes if note not in noted))
            noted.update(result.notes)
            yield cards.answer(last, pictures_for(model, result) if result.work else ()) | {"number": number}
    yield from (_notice(f"Note: {note}") for note in model.take_notes() if note not in noted)
    yield from _graph(model, last)


def _graph(model: Model, last: Answer | None) -> Iterator[Message]:
    """The whole graph, or of a large one the part around the last question, and a list of its variables."""
    facts = model.workspace.model
    if not any(facts.parents.values()):
        return
    title = "Dependency graph" + (f" of problem {label}" if (label := model.runner.place.problem) else "")
    is_large, drawn = len(facts.parents) > MOST_NODES, []
    with suppress(SymprobError):
        if not is_large:
            drawn = [Picture("graph", title, graph_svg(model))]
        elif last and (last.place.problem if last.place else "") == label:
            drawn = pictures_for(model, last, ["graph"])
    if drawn:
        yield {"kind": "graph", "html": _figures(drawn)}
    if is_large:
        yield variables_offer(facts)


def _steps(answer: Answer) -> list[str]:
    """The notes come with the last step, since one may give the answer away."""
    *hints, last = steps_of(answer)
    return [
        *(step_html(each.blocks, each.goes_on) for each in hints),
        step_html(last.blocks, last.goes_on, answer.notes),
    ]


def _solution(runner: "_PageRunner", cards: "_Cards") -> Iterator[Message]:
    """The solution of the question that is open, whole or in steps, and then its pictures."""
    model = Model.with_runner(runner)
    for result in model.stream(cards.source):
        if isinstance(result, Failure):
            yield cards.error(result.error, is_fatal=False)
            return
        if isinstance(result, Answer):
            if runner.job.kind == "steps":
                yield {
                    "kind": "steps",
                    "steps": _steps(result if runner.job.hides_answers else replace(result, notes=())),
                }
            else:
                yield {"kind": "solution", "html": solution_html(result)}
            yield {"kind": "pictures", "html": _figures(pictures_for(model, result))}
            return


def _latex(runner: "_PageRunner", cards: "_Cards") -> Iterator[Message]:
    """With the answers hidden, only a question that is open has its answer."""
    writer, numbers = LatexWriter(), count()
    yield {"kind": "latex", "text": writer.opening}
    for result in runner.stream(cards.source):
        if isinstance(result, SheetHeading):
            yield {"kind": "latex", "text": writer.heading(result)}
        elif isinstance(result, _Asking):
            if result.state == "passed":
                yield {"kind": "left-out", "text": writer.unanswered(result.span, "it was stopped")}
        elif isinstance(result, Failure):
            next(numbers)
            why = result.error.full_message + ("\nThe lines after this are not run." if result.fatal else "")
            yield {"kind": "left-out", "text": writer.unanswered(result.error.span, why)}
        elif isinstance(result, Answer):
            is_hidden = next(numbers) not in runner.job.opened and runner.job.hides_answers
            write = writer.question if is_hidden and not isinstance(result, Derivation) else writer.answer
            yield {"kind": "latex", "text": write(result)}
    yield {"kind": "latex", "text": writer.closing}


def _practice(runner: "_PageRunner", cards: "_Cards") -> Iterator[Message]:
    """A sheet's problems, the statement of one, or the marks for work on it."""
    from symprob.apps.web import practice

    job, source = runner.job, cards.source
    try:
        if job.kind == "problems":
            yield practice.problems(source, runner.limits)
            return
        runner.run(source)  # which asks nothing, and refuses any file but a dropped one
        if job.kind == "problem":
            yield practice.problem_statement(source, runner.limits)
        else:
            yield practice.marks(source, runner.limits, job.work)
    except SymprobError as error:
        place = f", line {error.span.line}" if error.span and error.span.source.text == source.text else ""
        yield _notice(f"The sheet has an error{place}: {error.full_message}", "error")


def _describe(job: Job, limits: Limits) -> Iterator[Message]:
    for name in job.files:
        try:
            with applied(limits):
                found = offer_for(name, job.encoding or None)
        except SymprobError as error:
            found = _notice(error.full_message, "error")
        yield found


class _Cards:
    """Turns results into the messages that the page shows: HTML, and the places to mark in the text."""

    def __init__(self, typed: str) -> None:
        self.source = Source(typed, "the problem")
        self._typed = typed
        parts = _LINE_END.split(typed)
        self._lines = parts[::2]
        self._starts = [0]
        self._asked: Counter[str] = Counter()
        for line, end in zip(self._lines, parts[1::2], strict=False):
            self._starts.append(self._starts[-1] + _units(line + end))

    def answer(self, answer: Answer, pictures: Iterable[Picture]) -> Message:
        steps = answer.steps if isinstance(answer, Derivation) else ()
        return {
            "kind": "answer",
            "html": _headed(answer) + _figures(pictures),
            "key": self._key(answer),
            "opens": answer.work is None and not steps,
            "steps": _steps(replace(answer.whole, notes=())) if isinstance(answer, HintedDerivation) else None,
            "marks": [self._mark(step.span, _STEP_MARKS.get(step.verdict, "right")) for step in steps],
            **self._place(answer.span),
        }

    def question(self, answer: Answer) -> Message:
        card: Message = {"kind": "question", "html": question_html(answer), "key": self._key(answer)}
        return card | self._place(answer.span)

    def asking(self, asking: "_Asking") -> Message:
        """Names the question at hand, so that the page can stop it. If it has been stopped, this is its card."""
        if asking.state == "asked":
            return {"kind": "asked"}
        found: Message = {"name": asking.name, **self._mark(asking.span, "asking")}
        if asking.state == "asking":
            return found
        card = {"html": f"<p>{_code(asking.span.text)}</p>", "marks": [self._mark(asking.span, "stopped")]}
        return {**found, **card, "kind": "passed", **self._place(asking.span)}

    def _key(self, answer: Answer) -> str:
        """What the page knows a question by, while other lines are edited."""
        key = f"{answer.place.problem if answer.place else ''} {answer.query}"
        self._asked[key] += 1
        return f"{self._asked[key]} {key}"

    def heading(self, heading: SheetHeading) -> Message:
        return {"kind": "statement", "html": heading_html(heading), **self._place(heading.span)}

    def error(self, error: SymprobError, is_fatal: bool) -> Message:
        spans, is_a_conflict = places(error), isinstance(error, InconsistentError) and bool(error.facts)
        quoted = [span for span in spans if is_a_conflict or span.source is not self.source][:_MOST_FACTS]
        html = f"<p>{prose_html(error.full_message)}</p>" + "".join(map(self._excerpt, quoted))
        if is_fatal and error.span is not None and self._is_followed(error.span):
            html += '<p class="faint">The lines after this are not run.</p>'
        return {
            "kind": "error",
            "html": html,
            "marks": [self._mark(span, "error") for span in spans if span.source is self.source],
            "fixes": fixes(error, self.source, self._typed),
            **self._place(error.span),
        }

    def _is_followed(self, span: Span) -> bool:
        return span.source is not self.source or bool(self.source.text[span.end :].partition("\n")[2].strip())

    def _excerpt(self, span: Span) -> str:
        is_typed = span.source is self.source
        place = f"line {span.line}" if is_typed else f"{span.source.name}, line {span.line}"
        text = span.text if is_typed else span.source.line_text(span.line)
        return f'<p><span class="faint">{text_html(place)}:</span> {_code(text)}</p>'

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
        return self._starts[place.line - 1] + (_units(typed) if is_end else 0)


def _headed(answer: Answer) -> str:
    """Under `explain` too, a card starts with the question and its answer."""
    if answer.work is None or isinstance(answer, Derivation):
        return answer_html(answer)
    return f'{answer_html(replace(answer, work=None))}<div class="solution">{solution_html(answer)}</div>'


def _code(text: str) -> str:
    return f"<code>{text_html(' '.join(text[:_LONGEST_EXCERPT].split()))}</code>"


def _units(text: str) -> int:
    """The text's length in UTF-16, as JavaScript counts it."""
    return len(text.encode("utf-16-le")) // 2


def _figures(pictures: Iterable[Picture]) -> str:
    """The pictures as HTML, but for bars, which a table has already."""
    return "".join(
        f"<figure><figcaption>{text_html(each.title)}</figcaption>{_OWN_STYLE.sub('', each.svg)}</figure>"
        for each in pictures
        if each.kind != "bars"
    )


def _notice(text: str, kind: str = "note") -> Message:
    return {"kind": kind, "html": f"<p>{prose_html(text)}</p>"}


class _Skipped(Result):
    """Stands for a question that nobody is waiting for."""


@record
class _Asking(Result):
    """Comes before and after the answers to a statement, or in their place. `name` outlasts edits elsewhere."""

    name: str
    span: Span
    state: Literal["asking", "asked", "passed"]


class _PageRunner(TutoringRunner):
    """Reads only dropped files, passes over the questions that were stopped, and works out those that are open."""

    def __init__(self, job: Job, limits: Limits) -> None:
        super().__init__(limits, hints=job.hides_answers)
        self.job = job
        self._numbers: Iterator[int] = count()
        self._met: Counter[str] = Counter()
        self._is_inside = False
        self._lacks_roundings: Workspace | None = None  # in which a check was stopped

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        """A loop is stopped whole, unless it also states facts, which the later answers need."""
        if self.job.stopped is None or self._is_inside or not asks or not only_asks(statement):
            yield from super().execute(statement, bound, asks)
            return
        self._met[words := f"{self.place.problem} {statement.span.text}"] += 1
        name = f"{self._met[words]} {words}"
        if name in self.job.stopped:
            if any(isinstance(each, ast.Check) for each in ast.innermost(statement)):
                self._lacks_roundings = self.workspace
            yield _Asking(name, statement.span, "passed")
            return
        yield _Asking(name, statement.span, "asking")
        self._is_inside = True  # an error that escapes ends the run
        yield from super().execute(statement, bound, asks)
        self._is_inside = False
        yield _Asking(name, statement.span, "asked")

    def locate(self, name: str, span: Span) -> Path:
        """A name is looked up, never followed as a path."""
        if name in self.job.files:
            return Path(name)
        near = closest(name, self.job.files)
        hint = f"did you mean `{near[0]}`?" if near else "drop the file into the page, and name it without a folder"
        raise FileError(f"`{name}` is not among the dropped files, and the page reads no others", span, hint)

    def ask(self, question: ast.Question | ast.Check, bound: Bound) -> Result:
        self.explains = next(self._numbers) in self.job.opened
        if not self.explains and self.job.kind not in ("answers", "latex"):
            return _Skipped()
        found = super().ask(question, bound)
        if isinstance(found, Derivation) and found.verdict == "wrong" and self._lacks_roundings is self.workspace:
            return replace(found, notes=(*found.notes, _AFTER_A_STOPPED_CHECK))
        return found
