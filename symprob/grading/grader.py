"""Grades one submission after another against one problem. Nothing of a submission outlasts it but cached findings."""

import re
from contextlib import ExitStack
from typing import TypeVar

from symprob import limits
from symprob.errors import LimitError, NotationError, SymprobError
from symprob.grading.judging import JudgedChain, judge
from symprob.grading.marks import Graded
from symprob.grading.passage import Passage
from symprob.grading.problem import Assignment
from symprob.grading.rows import rows
from symprob.grading.scanning import passages
from symprob.grading.statuses import Read, graded
from symprob.resolving import declarations
from symprob.source import Source
from symprob.syntax import tree
from symprob.syntax.parser import parse

_Statement = TypeVar("_Statement", tree.Check, tree.Let)

_MOST_CACHED = 512
_LONGEST_CACHED = 1_000
_MOST_STRAY_NULS = 16
_NOT_TEXT = {b"%PDF": "it is a PDF", b"{\\rtf": "it is rich text", b"PK\x03\x04": "it is a Word file or an archive"}


class Grader:
    """With `explain`, a wrong step gets its two values in words, which costs more than the verdict."""

    def __init__(self, problem: Assignment, explain: bool = False) -> None:
        self.problem, self._explain = problem, explain
        self.is_strained = False  # work was cut off, perhaps halfway through a change
        self._cache: dict[tuple[str, ...], dict[int, JudgedChain]] = {}  # the most recently used come last

    def grade(self, name: str, data: bytes) -> Graded:
        if cause := _not_text(data):
            return Graded.refused(self.problem.queries, f"{cause}; only UTF-8 text, Markdown and LaTeX are read")
        text = data.decode("utf-8-sig", "replace")
        found = passages(list(rows(name, text)), self.problem.numbers)
        lets: list[str] = []
        undefined: set[str] = set()
        with ExitStack() as afterwards:
            for setting in self.problem.settings:
                afterwards.enter_context(setting.for_now())
            return graded(self.problem.questions, [self._read(passage, lets, undefined) for passage in found])

    def _read(self, passage: Passage, lets: list[str], undefined: set[str]) -> Read:
        if passage.fault:
            return Read(passage, error=passage.fault)
        try:
            if unclear := undefined.intersection(re.findall(r"\w+", passage.text)):
                raise NotationError(f"the `let` of `{min(unclear)}` could not be read")
            if not passage.name:
                return Read(passage, self._findings(passage.text, lets))
            self._define(passage.text)
            lets.append(passage.text)
            return Read(passage)
        except SymprobError as error:
            self.is_strained |= isinstance(error, LimitError)
            if any(let.startswith(f"let {passage.name} ") for let in lets):
                undefined.add(passage.name)  # later lines mean the second definition, and would get the first
            return Read(passage, error=error.full_message)

    def _parsed(self, text: str, kind: type[_Statement]) -> _Statement:
        with limits.applied(self.problem.limits):
            statements = list(parse(Source(text)))
        if len(statements) != 1 or not isinstance(statements[0], kind):
            raise NotationError("this is neither a chain nor a `let`")
        return statements[0]

    def _define(self, text: str) -> None:
        statement, errors = self._parsed(text, tree.Let), []
        for setting in self.problem.settings:
            try:
                with setting.all_or_nothing(), limits.applied(self.problem.limits):
                    declarations.let(setting.scope({}, may_create=False), statement)
            except SymprobError as error:
                errors.append(error)
        if len(errors) == len(self.problem.settings):
            raise errors[-1]

    def _findings(self, text: str, lets: list[str]) -> dict[int, JudgedChain]:
        key = (text, *lets)
        findings, settings = self._cache.pop(key, None), self.problem.settings
        if not findings or not all(finding.applies_to(settings[at].model) for at, finding in findings.items()):
            findings = self._judged(self._parsed(f"check {text}", tree.Check))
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

    def _judged(self, statement: tree.Check) -> dict[int, JudgedChain]:
        findings, errors = {}, []
        for at, setting in enumerate(self.problem.settings):
            questions = {place: each for place, each in enumerate(self.problem.questions) if each.setting == at}
            try:
                with setting.for_now(), limits.applied(self.problem.limits):
                    findings[at] = judge(setting, statement, questions, self._explain)
            except LimitError:
                raise
            except SymprobError as error:
                errors.append(error)
        if not findings:
            raise errors[-1]
        return findings


def _not_text(data: bytes) -> str:
    known = (cause for mark, cause in _NOT_TEXT.items() if data.startswith(mark))
    is_binary = data.count(0) > min(_MOST_STRAY_NULS, len(data) // 10)
    return next(known, "it is binary, or in an encoding such as UTF-16" if is_binary else "")
