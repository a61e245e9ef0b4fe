"""A student's work on one problem, and what of it bears on each question."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from symprob.apps.grade.answers import ReadAnswer
from symprob.apps.grade.assignment import GradedQuestion, SheetProblem
from symprob.apps.grade.candidate import Candidate
from symprob.apps.grade.carrying import WrongResult
from symprob.apps.grade.extract import Passage, passages
from symprob.apps.grade.marks import Mark, Status
from symprob.apps.grade.misgivings import amendment, misgiving, without_withdrawn
from symprob.apps.grade.offered import CandidateReader
from symprob.apps.grade.part_finder import PartRows, is_work
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.working import Checker, Fault, Findings
from symprob.maths.numbers import Scalar
from symprob.model.terms import Moment, Prob, Term, mentioned, with_children

_MOST_FAULTS_TOLD = 3


@dataclass(frozen=True, eq=False)
class PartWork:
    """A stretch without what its writer withdrew, and the passages of its rows and of its later ones."""

    stretch: PartRows
    rows: Sequence[TextRow]
    passages: Sequence[Passage]
    later: Sequence[Passage]
    again: Sequence[Passage]

    @classmethod
    def of(cls, stretch: PartRows, problem: SheetProblem) -> "PartWork":
        numbers = problem.names_of_numbers
        rows = without_withdrawn(stretch.rows) if len(stretch.questions) == 1 else stretch.rows
        return cls(stretch, rows, *(passages(each, numbers) for each in (rows, stretch.later, stretch.again)))

    @property
    def chains(self) -> list[Passage]:
        return [each for each in self.passages if each.links and each.row.kind != "table"]


class PartValues(NamedTuple):
    own: list[Candidate]
    later: list[Candidate]
    again: list[Candidate]


class ProblemWork:
    """One problem under one matching of the student's names. `checkers` has one for each question.

    `other_keys` are the right values in the sheet's other problems.
    """

    def __init__(
        self,
        problem: SheetProblem,
        parts: Sequence[PartWork],
        checkers: Mapping[GradedQuestion, Checker],
        other_keys: Sequence[Scalar],
    ) -> None:
        self.problem, self.checkers, self.other_keys = problem, checkers, other_keys
        self.parts = sorted(parts, key=lambda part: min((row.block for row in part.stretch.rows), default=0))
        self.wrong_results: list[WrongResult] = []  # of the questions that have been marked
        self.is_right_so_far = True
        self.credited: set[Candidate] = set()  # the forms of the answers that were marked correct
        self.open_keys: list[Scalar] = []  # the right answers of those that were not marked correct
        self.open_entries: set[Scalar] = set()  # the student's numbers in the tables that were not marked correct
        self.shared: dict[tuple[Checker, PartWork], dict[GradedQuestion, ReadAnswer]] = {}  # where a part has several
        self._values: dict[Checker, dict[PartWork, PartValues]] = {}

    def values(self, checker: Checker) -> dict[PartWork, PartValues]:
        """The candidates of each part. They are read in the file's order, for the sake of `let`."""
        if checker not in self._values:
            read = CandidateReader(self.problem, checker).candidates
            self._values[checker] = {
                part: PartValues(*(list(read(each)) for each in (part.passages, part.later, part.again)))
                for part in self.parts
            }
        return self._values[checker]


class QuestionWork:
    """The work as one question sees it, and the marks that can be given to it."""

    def __init__(self, whole: ProblemWork, question: GradedQuestion) -> None:
        self.whole, self.problem, self.question = whole, whole.problem, question
        self.checker = whole.checkers[question]
        self.values = whole.values(self.checker)
        self.part = next(part for part in whole.parts if question in part.stretch.questions)
        self.stretch = self.part.stretch
        self.own, self.later, self.again = self.values[self.part]

    @cached_property
    def everywhere(self) -> list[Candidate]:
        return [each for values in self.values.values() for some in values for each in some]

    @property
    def other_questions(self) -> list[GradedQuestion]:
        return [each for each in self.problem.questions if each is not self.question]

    @property
    def is_alone(self) -> bool:
        """Whether its stretch is for no other question."""
        return len(self.stretch.questions) == 1 and not self.stretch.holds_other_parts

    @property
    def is_asked_once(self) -> bool:
        return all(each.query != self.question.query for each in self.other_questions)

    @property
    def is_placed(self) -> bool:
        """Whether what stands in its stretch is certainly meant for it."""
        return self.stretch.is_sure and (self.stretch.is_labelled or not self.other_questions)

    def by_itself(self) -> "QuestionWork":
        """The work as if its part asked nothing else."""
        narrowed = copy(self)
        narrowed.stretch = replace(self.stretch, questions=(self.question,))
        narrowed.part = replace(self.part, stretch=narrowed.stretch)
        return narrowed

    def faults_beside(self, rows: Collection[TextRow] = ()) -> list[Fault]:
        """The steps in doubt in the rest of a part that it has to itself."""
        chains = (each for each in self.part.chains if self.is_alone and each.row not in rows)
        return [fault for each in chains for fault in self.findings(each).faults if fault.casts_doubt]

    def findings(self, passage: Passage) -> Findings:
        """On a chain as it is written. Where an approximation is asked for, `P( )` may stand for that."""
        chain = self.checker.read(passage)
        found, asked = self.checker.judge(chain), self.question.quantity
        if not (found.faults and self.question.approximation and asked):
            return found

        def approximated(term: Term) -> Term:
            if isinstance(term, Prob) and set(mentioned(term)) == set(mentioned(asked)):
                return Moment(self.question.approximation, (term.event,), term.given)
            return with_children(term, approximated)

        sides = tuple(replace(side, term=side.term and approximated(side.term)) for side in chain.sides)
        again = self.checker.judge(replace(chain, sides=sides))
        return again if len(again.faults) < len(found.faults) and not again.is_cut_short else found

    def misgiving(self, first: TextRow | None = None) -> str:
        """What in the part's words is a reason for review, from the row above `first` on."""
        rows = [row for row in self.part.rows if is_work(row)]
        start = next((at for at, row in enumerate(rows) if first and row.place == first.place), 0)
        is_introduced = (
            start > 0 and not re.search(r"\d", rows[start - 1].text) and rows[start - 1].text.rstrip().endswith(":")
        )
        is_afresh = len(self.part.rows) < len(self.stretch.rows)
        others = (part.stretch for part in self.whole.parts if part is not self.part)
        elsewhere = [row for each in others for row in (*each.rows, *each.later)]
        return misgiving(rows[start - is_introduced :], self.problem.text, is_afresh) or amendment(
            [*self.stretch.later, *elsewhere], self.question.heading.part
        )

    def mark(self, status: Status, reason: str = "", faults: Sequence[Fault] = (), hint: str | None = None) -> Mark:
        """`hint` replaces a `reason` that would tell the student whether a number is right."""
        told = faults[:_MOST_FAULTS_TOLD]
        reasons = [reason, *(fault.worded(fault.reason) for fault in told)]
        hints = [reason if hint is None else hint, *(fault.worded(fault.hint) for fault in told)]
        wrong = [fault for fault in faults if fault.is_wrong]
        return Mark(
            self.question.heading,
            status,
            reason="\n".join(filter(None, reasons)),
            hint="\n".join(filter(None, hints)),
            first_wrong=next((fault.step or None for fault in wrong if not fault.judged.drift), None),
            mistake=wrong[0].mistake if wrong else "",
        )

    def read_from(self, mark: Mark, passage: Passage, answer: str) -> Mark:
        """The mark, saying how its answer was read."""
        names = self.checker.matching.described(passage.text)
        return replace(mark, answer=answer, line=passage.row.line, chain=passage.quote, names=names)
