"""From the text of a submission to a mark for each question.

`Grader` reads each chain. `_judge` decides its steps under each setting's facts, and finds the questions that it
answers. `_graded` then picks the chain that counts for each question, and gives the status.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeVar

from symprob import limits
from symprob.apps.grade.assignment import Assignment, GradedQuestion, are_same, normal_form
from symprob.apps.grade.extract import Passage, passages
from symprob.apps.grade.marks import Graded, Mark, SheetQuestion, Status
from symprob.apps.grade.rows import rows
from symprob.errors import LimitError, NotationError, SymprobError
from symprob.io.documents.blocks import Block
from symprob.maths.numbers import order, parameters
from symprob.model.claims import RoundedResult
from symprob.model.facts import FactBase
from symprob.model.terms import Term, has_probability
from symprob.render.evidence import obstacle_text
from symprob.resolve import declarations
from symprob.resolve.statements import chain
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.teaching.check.chain import Judged, judge_chain
from symprob.teaching.check.feedback import advice, roundings
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.mistakes import diagnose
from symprob.teaching.check.reporting import check
from symprob.teaching.check.rounding.candidates import rounded_results
from symprob.teaching.check.rounding.tolerance import (
    Spelling,
    is_a_rounding,
    is_within,
    literals_in,
    lone_literal,
    numbered,
)
from symprob.workspace import Workspace

_WHOLE = -1  # in place of a table's row

_MOST_DRIFT = Fraction(2, 100)
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}

_WORST_FIRST: tuple[Status, ...] = ("wrong", "review", "correct")
_LONGEST_QUOTE = 500

_Statement = TypeVar("_Statement", ast.Check, ast.Let)

_MOST_CACHED = 512
_LONGEST_CACHED = 1_000
_MOST_STRAY_NULS = 16
_NOT_TEXT = {b"%PDF": "it is a PDF", b"{\\rtf": "it is rich text", b"PK\x03\x04": "it is a Word file or an archive"}


@dataclass(frozen=True)
class _Fault:
    """A step that is wrong or undecided."""

    step: int
    is_wrong: bool
    mistake: str
    message: str
    is_drift: bool = False  # its rounding is allowed by itself, and took the result too far


@dataclass(frozen=True)
class _Answered:
    """A question, or a row of its table, that a chain answers.

    `doubt` is why a person should look even if every step holds. A weak answer is a bound or a proportion.
    """

    question: int
    row: int = _WHOLE
    doubt: str = ""
    is_weak: bool = False


@dataclass(frozen=True)
class _JudgedChain:
    """One chain under the facts of one setting.

    Of the student's earlier results, only those that are written like one of its `numbers` can bear on it.
    """

    faults: tuple[_Fault, ...]
    answers: tuple[_Answered, ...]
    roundings: tuple[str, ...]  # a line of feedback for each rounded step
    results: tuple[RoundedResult, ...]  # for the student's later chains
    numbers: frozenset[Spelling]
    earlier: tuple[RoundedResult, ...]  # those that it was judged with

    def applies_to(self, model: FactBase) -> bool:
        """Whether the chain would be judged the same with the rounded results that the model now has."""
        return _written_like(self.numbers, model) == self.earlier


def _written_like(numbers: frozenset[Spelling], model: FactBase) -> tuple[RoundedResult, ...]:
    return tuple(result for result in model.rounded_results if result.spelling in numbers)


def _judge(
    workspace: Workspace, statement: ast.Check, questions: dict[int, GradedQuestion], explain: bool
) -> _JudgedChain:
    """Judges each step, and matches the chain with the questions.

    A name that the problem does not know is an error here: as a new event, it would make a true step wrong.
    """
    lines, links = chain(workspace.scope({}, may_create=False), statement), statement.chain.operators
    numbers = Numbers(workspace.about(*lines))
    judged = judge_chain(numbers, lines, links)
    matching = _Matching(workspace.model, numbers, lines, links, judged)
    answers = tuple(found for at, question in questions.items() for found in matching.answers(at, question))
    faults = [_fault(numbers, at, each) for at, each in enumerate(judged, 1) if not each.decision.holds]
    if explain and any(fault.is_wrong for fault in faults):
        with suppress(LimitError):  # fuller words are never worth a verdict
            steps = check(numbers.engine, lines, links, [line.span for line in statement.chain.operands])
            faults = [replace(f, message=steps[f.step - 1].message or f.message) for f in faults]
    rounded = {at: each for at, each in enumerate(judged, 1) if each.decision.holds and each.rounding}
    is_accepted = bool(rounded) and all(each.decision.verdict in ("proved", "rounded") for each in judged)
    spellings = frozenset(literal.spelling for line in numbered(lines) for literal in literals_in(line))
    return _JudgedChain(
        tuple(faults),
        answers,
        roundings=tuple(f"≈ step {at} is rounded: {'; '.join(roundings(each))}" for at, each in rounded.items()),
        results=tuple(rounded_results(numbers, lines, links)) if is_accepted else (),
        numbers=spellings,
        earlier=_written_like(spellings, workspace.model),
    )


def _fault(numbers: Numbers, at: int, judged: Judged) -> _Fault:
    diagnosis = diagnose(numbers, judged)
    mistake = "early-rounding" if "early-rounding" in diagnosis.mistakes else next(iter(diagnosis.mistakes), "")
    words = "\n".join(advice(judged, replace(diagnosis, assumption=None)))
    return _Fault(
        at,
        judged.decision.verdict == "wrong",
        mistake,
        words or obstacle_text(judged.decision),
        judged.drift is not None,
    )


class _Matching:
    """Finds which questions a chain answers, by its first line and its last."""

    def __init__(
        self, model: FactBase, numbers: Numbers, lines: Sequence[Term], links: Sequence[str], judged: Sequence[Judged]
    ) -> None:
        self.model, self.numbers, self.lines = model, numbers, lines
        self.canonical = [normal_form(model, line) for line in lines]
        self.links = ["=" if link == "≈" else link for link in links]
        self.is_rounded = any(each.rounding for each in judged)

    def answers(self, at: int, question: GradedQuestion) -> Iterator[_Answered]:
        if question.start is not None and question.end is not None:
            yield from self._proofs(
                at, normal_form(self.model, question.start), question.link, normal_form(self.model, question.end)
            )
        elif question.start is not None:
            for row, start in enumerate((question.start, *question.rows), _WHOLE):
                if are_same(self.model, self.canonical[0], normal_form(self.model, start)):
                    yield from self._values(at, row)

    def _values(self, at: int, row: int) -> Iterator[_Answered]:
        """`P(A) = 1/3 < 1/2` answers with 1/3."""
        end = next((place for place, link in enumerate(self.links) if link != "="), len(self.links))
        if end and not has_probability(self.canonical[end]):
            yield _Answered(at, row, self._about_the_number(self.lines[end]))
        elif not has_probability(self.canonical[-1]):
            yield _Answered(at, row, f"the chain has a `{self.links[end]}`, so it gives no value", is_weak=True)

    def _about_the_number(self, final: Term) -> str:
        if not self.is_rounded:
            return ""
        exact, value = self.numbers.fixed(self.lines[0]), self.numbers.fixed(final)
        if exact is None or value is None or parameters(exact) or parameters(value):
            return "it is rounded, and there is no one number to compare it with"
        if order(exact, value) == 0:
            return ""
        if (literal := lone_literal(final)) and literal.significant_digits <= 1:
            return f"{literal.text} is inexact, and has only one significant digit"
        if is_within(_MOST_DRIFT, value, exact) or is_a_rounding(self.numbers, final, exact, is_after_about=True):
            return ""
        return "the final number is over 2% from the exact one"

    def _proofs(self, at: int, left: Term, link: str, right: Term) -> Iterator[_Answered]:
        ways = [(left, link, right), (right, _REVERSED.get(link, link), left)]
        needed = [
            wanted
            for start, wanted, end in ways
            if are_same(self.model, self.canonical[0], start) and are_same(self.model, self.canonical[-1], end)
        ]
        if not needed:
            return
        if not any(map(self._establishes, needed)):
            yield _Answered(at, doubt=f"the chain's links do not add up to `{link}`", is_weak=True)
        elif set(self.canonical) <= {self.canonical[0], self.canonical[-1]}:
            yield _Answered(at, doubt="the proof only restates the claim")
        else:
            yield _Answered(at, doubt="the proof rests on rounded numbers" if self._leans_on_rounding() else "")

    def _leans_on_rounding(self) -> bool:
        if not self.is_rounded:
            return False
        first, last = self.numbers.fixed(self.lines[0]), self.numbers.fixed(self.lines[-1])
        return first is None or first != last or set(self.links) != {"="}

    def _establishes(self, wanted: str) -> bool:
        others = [link for link in self.links if link != "="]
        if wanted == "!=":
            return others == ["!="] or self._establishes("<") or self._establishes(">")
        is_one_way = all(link in (wanted[0], f"{wanted[0]}=") for link in others)
        return is_one_way and (wanted in others or wanted not in ("<", ">"))


@dataclass
class _Read:
    """A passage, with a finding for each setting that can read it. If none can, `error` says why."""

    passage: Passage
    findings: dict[int, _JudgedChain] = field(default_factory=dict)
    error: str = ""

    @property
    def quote(self) -> str:
        text = self.passage.text
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]} ..."

    def is_a_guess(self, fault: _Fault) -> bool:
        return not self.passage.doubts.isdisjoint([fault.step - 1, fault.step])

    @property
    def is_unread(self) -> bool:
        """Whether it did not parse, or fails only where its extent was guessed."""
        faults = [fault for finding in self.findings.values() for fault in finding.faults]
        return bool(self.error) or (self.is_wrong and all(map(self.is_a_guess, faults)))

    @property
    def is_wrong(self) -> bool:
        """Whether it has a wrong step whichever question's facts it was meant for."""
        return bool(self.findings) and all(any(f.is_wrong for f in each.faults) for each in self.findings.values())


def _graded(questions: Sequence[GradedQuestion], reads: Sequence[_Read]) -> Graded:
    counted = [_counted(at, question, reads) for at, question in enumerate(questions)]
    used = {id(read) for answers in counted for read, _ in answers.values()}
    others = [read for read in reads if id(read) not in used]
    unread = next((read for read in others if read.is_unread), None)
    marks = (
        _mark(question, answers) if answers else _unanswered(question, unread, bool(reads))
        for question, answers in zip(questions, counted, strict=True)
    )
    return Graded(tuple(marks))


def _counted(at: int, question: GradedQuestion, reads: Sequence[_Read]) -> dict[int, tuple[_Read, _Answered]]:
    """The last chain for the question, or for each row of a table."""
    found = [
        (read, answer)
        for read in reads
        if question.setting in read.findings
        for answer in read.findings[question.setting].answers
        if answer.question == at and not _is_meant_for_another(read, question.setting)
    ]
    if all(answer.row != _WHOLE and _answers_a_whole(read) for read, answer in found):
        return {}  # rows that were asked for by themselves
    found.sort(key=lambda each: not each[1].is_weak)
    sound = [(read, answer) for read, answer in found if not read.findings[question.setting].faults]
    if sound and found[-1][0].is_wrong and sum(bool(each.answers) for each in found[-1][0].findings.values()) > 1:
        doubt = f"line {found[-1][0].passage.line} is wrong, and may be meant for this question or for one like it"
        found[-1] = sound[-1][0], replace(sound[-1][1], doubt=doubt)
    last = {answer.row: (read, answer) for read, answer in found}
    return {_WHOLE: found[-1]} if found[-1][1].row == _WHOLE else {r: each for r, each in last.items() if r != _WHOLE}


def _answers_a_whole(read: _Read) -> bool:
    return any(answer.row == _WHOLE for finding in read.findings.values() for answer in finding.answers)


def _is_meant_for_another(read: _Read, setting: int) -> bool:
    """Whether the chain fails here but is a sound answer under other facts, as for a question asked twice."""
    return bool(read.findings[setting].faults) and any(f.answers and not f.faults for f in read.findings.values())


def _mark(question: GradedQuestion, answers: dict[int, tuple[_Read, _Answered]]) -> Mark:
    marks = [_of_chain(question, read, answer) for read, answer in answers.values()]
    worst = min(marks, key=lambda mark: (_WORST_FIRST.index(mark.status), mark.line))
    if worst.status == "correct" and _WHOLE not in answers and len(answers) < len(question.rows):
        return replace(worst, status="review", reason=f"it gives {len(answers)} of the {len(question.rows)} rows")
    return worst


def _of_chain(question: GradedQuestion, read: _Read, answer: _Answered) -> Mark:
    """The reason for its status comes first, and then its rounded steps."""
    mark = _by_its_steps(question, read, answer)
    lines = [mark.reason, *read.findings[question.setting].roundings]
    return replace(mark, reason="\n".join(filter(None, lines)))


def _by_its_steps(question: GradedQuestion, read: _Read, answer: _Answered) -> Mark:
    faults = read.findings[question.setting].faults
    wrong = [fault for fault in faults if fault.is_wrong and not read.is_a_guess(fault)]
    mark = Mark(
        SheetQuestion(question.query),
        "review",
        line=read.passage.line,
        chain=read.quote,
        answer=re.split("[=≈]", read.quote)[-1].strip(),
    )
    if wrong:
        status: Status = "review" if all(fault.mistake == "early-rounding" for fault in wrong) else "wrong"
        reason = "\n".join(map(_words, wrong))
        first_wrong = None if wrong[0].is_drift else wrong[0].step
        return replace(mark, status=status, reason=reason, first_wrong=first_wrong, mistake=wrong[0].mistake)
    if faults:
        misread = f"step {faults[0].step} fails as it was read, but it is unclear where its text starts or ends"
        return replace(mark, reason=misread if faults[0].is_wrong else _words(faults[0]))
    return replace(mark, status="review" if answer.doubt else "correct", reason=answer.doubt)


def _words(fault: _Fault) -> str:
    verdict = f"step {fault.step} is {'wrong' if fault.is_wrong else 'undecided'}"
    return f"{verdict}: {fault.message}" if fault.message else verdict


def _unanswered(question: GradedQuestion, unread: _Read | None, has_work: bool) -> Mark:
    if question.start is None and has_work:
        return Mark(SheetQuestion(question.query), "review", "no chain can answer this kind of question")
    if unread:
        return Mark(
            SheetQuestion(question.query),
            "review",
            f"nothing answers it, and line {unread.passage.line} could not be read",
        )
    end = "ends in a number" if question.end is None else "ends with the other"
    return Mark(
        SheetQuestion(question.query),
        "missing",
        f"no chain starts with {'it' if question.end is None else 'one side'} and {end}",
    )


class Grader:
    """Grades one submission after another against one problem. Nothing of one outlasts it but cached findings.

    With `explain`, a wrong step gets its two values in words, which costs more than the verdict.
    """

    def __init__(self, source: Source, its_limits: limits.Limits, explain: bool = False) -> None:
        self.problem, self._explain = Assignment(source, its_limits), explain
        self.is_strained = False  # work was cut off, perhaps halfway through a change
        self._cache: dict[tuple[str, ...], dict[int, _JudgedChain]] = {}  # the most recently used come last

    def grade(self, name: str, data: bytes, student: str = "") -> Graded:
        """The marks for one file. Its `name` only says whether it is LaTeX."""
        if cause := _not_text(data):
            return Graded.refused(
                self.problem.questions_as_set, f"{cause}; only UTF-8 text, Markdown and LaTeX are read"
            )
        text = data.decode("utf-8-sig", "replace")
        found = passages(list(rows(name, text)), self.problem.numbers)
        lets: list[str] = []
        undefined: set[str] = set()
        with ExitStack() as afterwards:
            for setting in self.problem.settings:
                afterwards.enter_context(setting.for_now())
            graded = _graded(self.problem.questions, [self._read(passage, lets, undefined) for passage in found])
        work = tuple(Block("text", line, at) for at, line in enumerate(text.splitlines(), 1) if line.strip())
        pairs = zip(graded.marks, self.problem.questions_as_set, strict=True)
        return Graded(tuple(replace(mark, question=question, work=work) for mark, question in pairs))

    def _read(self, passage: Passage, lets: list[str], undefined: set[str]) -> _Read:
        if passage.fault:
            return _Read(passage, error=passage.fault)
        try:
            if unclear := undefined.intersection(re.findall(r"\w+", passage.text)):
                raise NotationError(f"the `let` of `{min(unclear)}` could not be read")
            if not passage.name:
                return _Read(passage, self._findings(passage.text, lets))
            self._define(passage.text)
            lets.append(passage.text)
            return _Read(passage)
        except SymprobError as error:
            self.is_strained |= isinstance(error, LimitError)
            if any(let.startswith(f"let {passage.name} ") for let in lets):
                undefined.add(passage.name)  # later lines mean the second definition, and would get the first
            return _Read(passage, error=error.full_message)

    def _parsed(self, text: str, kind: type[_Statement]) -> _Statement:
        with limits.applied(self.problem.limits):
            statements = list(parse(Source(text)))
        if len(statements) != 1 or not isinstance(statements[0], kind):
            raise NotationError("this is neither a chain nor a `let`")
        return statements[0]

    def _define(self, text: str) -> None:
        statement, errors = self._parsed(text, ast.Let), []
        for setting in self.problem.settings:
            try:
                with setting.all_or_nothing(), limits.applied(self.problem.limits):
                    declarations.let(setting.scope({}, may_create=False), statement)
            except SymprobError as error:
                errors.append(error)
        if len(errors) == len(self.problem.settings):
            raise errors[-1]

    def _findings(self, text: str, lets: list[str]) -> dict[int, _JudgedChain]:
        key = (text, *lets)
        findings, settings = self._cache.pop(key, None), self.problem.settings
        if not findings or not all(finding.applies_to(settings[at].model) for at, finding in findings.items()):
            findings = self._judged(self._parsed(f"check {text}", ast.Check))
        for at, finding in findings.items():
            model = settings[at].model
            for result in (each for each in finding.results if each not in model.rounded_results):
                model.journal.append(model.rounded_results, result)  # taken back at the end of the submission
        is_settled = all(fault.is_wrong for finding in findings.values() for fault in finding.faults)
        if is_settled and sum(map(len, key)) <= _LONGEST_CACHED:
            self._cache[key] = findings
        if len(self._cache) > _MOST_CACHED:
            del self._cache[next(iter(self._cache))]
        return findings

    def _judged(self, statement: ast.Check) -> dict[int, _JudgedChain]:
        findings, errors = {}, []
        for at, setting in enumerate(self.problem.settings):
            questions = {place: each for place, each in enumerate(self.problem.questions) if each.setting == at}
            try:
                with setting.for_now(), limits.applied(self.problem.limits):
                    findings[at] = _judge(setting, statement, questions, self._explain)
            except LimitError:
                raise
            except SymprobError as error:
                errors.append(error)
        if not findings:
            raise errors[-1]
        return findings


def _not_text(data: bytes) -> str:
    """Why the file is not text that we read, or nothing if it is."""
    known = (cause for mark, cause in _NOT_TEXT.items() if data.startswith(mark))
    is_binary = data.count(0) > min(_MOST_STRAY_NULS, len(data) // 10)
    return next(known, "it is binary, or in an encoding such as UTF-16" if is_binary else "")
