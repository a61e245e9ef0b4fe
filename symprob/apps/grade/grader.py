"""From a submission's file to a mark for each question. docs/architecture.md lists the stages."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial

from symprob.apps.grade.assignment import Assignment, SheetProblem, picks_for
from symprob.apps.grade.event_phrases import lone_mention
from symprob.apps.grade.extract import Passage, side_text
from symprob.apps.grade.labels import atoms_of
from symprob.apps.grade.listed_claims import with_claims_apart
from symprob.apps.grade.marking import marks_for
from symprob.apps.grade.marks import Graded, Mark, Status
from symprob.apps.grade.matching import MOST_MATCHINGS, Matching, Restated, matchings
from symprob.apps.grade.misplaced import sequel, unless_elsewhere
from symprob.apps.grade.part_finder import stretches_of
from symprob.apps.grade.problem_work import PartWork, ProblemWork
from symprob.apps.grade.rows import TextRow, rows_of
from symprob.apps.grade.sections import Placing, place_problems
from symprob.apps.grade.variable_names import own_variables
from symprob.apps.grade.working import Checker
from symprob.errors import FileError
from symprob.io.documents.blocks import Block, Document
from symprob.io.documents.reading import read_document
from symprob.limits import Limits
from symprob.maths.numbers import Scalar, is_rational
from symprob.model.terms import Prob
from symprob.source import Source

MOST_PASSAGES = 1_000  # in one problem; each is compared with the others
MOST_LABELS = 1_000  # in one file
_MOST_SHEETS = 64  # kept at once, where `vary` makes several
_MOST_BLOCKS_SHOWN = 300


class Grader:
    """Grades one submission after another against one sheet. Nothing of one submission outlasts it.

    With `explain`, a wrong step gets its two values in words, which costs more than the verdict.
    """

    def __init__(self, source: Source, its_limits: Limits, explain: bool = False) -> None:
        self._source, self._limits, self._explain = source, its_limits, explain
        self.is_strained = False  # work was cut off, perhaps halfway through a change
        self._common = Assignment(source, its_limits)
        self._varied: dict[Hashable, Assignment] = {}

    def _assignment(self, student: str) -> Assignment:
        if not self._common.varies:
            return self._common
        picks = picks_for(self._source, self._limits, student)
        if picks not in self._varied:
            self._varied[picks] = Assignment(self._source, self._limits, student)
        if len(self._varied) > _MOST_SHEETS:
            del self._varied[next(iter(self._varied))]
        return self._varied[picks]

    def grade(self, name: str, data: bytes, student: str = "") -> Graded:
        """The marks for one file, whose `name` says what kind it is. `student` is the id from which `vary` picks."""
        sheet = self._assignment(student)
        try:
            document = read_document(name, data)
        except FileError as error:
            return Graded.refused(sheet.questions_as_set, error.full_message)
        if not document.blocks:
            return _whole_sheet(sheet, "missing", "the file is empty", document)
        if all(block.kind == "picture" for block in document.blocks):
            return _whole_sheet(sheet, "review", "the file is only a picture", document)
        rows: Sequence[TextRow] = rows_of(document, [atoms_of(problem.label) for problem in sheet.problems])
        if sum(bool(row.labels) or row.kind == "heading" for row in rows) > MOST_LABELS:
            return Graded.refused(sheet.questions_as_set, f"it has over {MOST_LABELS:,} labels and headings")
        rows, placings = place_problems(rows, sheet.problems, sheet.wording)
        placed = list(zip(sheet.problems, placings, strict=True))
        found = [list(self._marks(problem, placing, rows, sheet, document)) for problem, placing in placed]
        read = [mark for each in found for mark in each if mark.status != "wrong"]
        taken, credited = {mark.line for mark in read}, {mark.line for mark in read if mark.status != "review"}
        others = [row for row in rows if row.line not in (credited if row.labels else taken)]  # a label may be misread
        marks = [
            unless_elsewhere(mark, problem, question, others, read, placing, sequel(rows, placing, placings))
            for (problem, placing), its_marks in zip(placed, found, strict=True)
            for question, mark in zip(problem.questions, its_marks, strict=True)
        ]
        return Graded(tuple(map(_from_a_pdf, marks) if document.has_loose_formulas else marks))

    def _marks(
        self,
        problem: SheetProblem,
        placing: Placing,
        rows: Sequence[TextRow],
        sheet: Assignment,
        document: Document,
    ) -> Iterator[Mark]:
        if not placing.sections:
            if placing.is_absent:
                yield from _all_marked(problem, "missing", "no answer was found", document)
            else:
                yield from _all_marked(problem, "review", "the problem could not be found in the file", document)
            return
        stretches = list(with_claims_apart(stretches_of(problem, placing, rows, sheet.wording), problem.text))
        parts = [PartWork.of(each, problem) for each in stretches]
        if sum(len(part.passages) + len(part.later) for part in parts) > MOST_PASSAGES:
            yield from _all_marked(
                problem, "review", f"its work has over {MOST_PASSAGES:,} formulas and numbers", document
            )
            return
        all_rows = [row for section in placing.sections for row in rows[section.start : section.end]]
        readings = matchings_in(problem, parts, all_rows, self._limits)
        found = [self._under(each, problem, parts, sheet) for each in readings]
        for question, marks in zip(problem.questions, zip(*found, strict=True), strict=True):
            stretch = next(each for each in stretches if question in each.questions)
            is_in_its_part = stretch.is_labelled and stretch.is_sure and stretch.has_work
            mark = agreed(marks)
            is_in_its_part &= mark.line is None or any(row.line == mark.line for row in stretch.rows)
            yield replace(mark, work=_blocks(document, [*stretch.rows, *stretch.later] if is_in_its_part else all_rows))

    def _under(
        self, matching: Matching, problem: SheetProblem, parts: Sequence[PartWork], sheet: Assignment
    ) -> list[Mark]:
        with work_under(matching, problem, parts, sheet, self._explain) as work:
            marks = marks_for(work)
        self.is_strained |= any(checker.is_strained for checker in work.checkers.values())
        return marks


def matchings_in(
    problem: SheetProblem, parts: Sequence[PartWork], rows: Sequence[TextRow], its_limits: Limits
) -> list[Matching]:
    """Each way to read the student's own names."""
    checker = Checker(problem.questions[-1].setting, its_limits, Matching(), False)
    restated = [each for part in parts for each in _restated(checker, problem, part)]
    value_of = lru_cache(None)(partial(_value_of, checker))
    texts = [row.written for row in rows if row.kind != "value"]
    variables = own_variables(problem, checker, texts)
    return [replace(each, variables=variables) for each in matchings(problem.model, texts, restated, value_of)]


@contextmanager
def work_under(
    matching: Matching, problem: SheetProblem, parts: Sequence[PartWork], sheet: Assignment, explain: bool
) -> Iterator[ProblemWork]:
    """The work as one matching reads it. What it defines lasts only for the block."""
    settings = dict.fromkeys(question.setting for question in problem.questions)
    checkers = {setting: Checker(setting, sheet.limits, matching, explain, problem.is_normal) for setting in settings}
    with ExitStack() as afterwards:
        for setting in settings:
            afterwards.enter_context(setting.for_now())
        its_checkers = {each: checkers[each.setting] for each in problem.questions}
        yield ProblemWork(problem, parts, its_checkers, sheet.keys_beside(problem))


def _whole_sheet(sheet: Assignment, status: Status, reason: str, document: Document) -> Graded:
    return Graded(tuple(mark for each in sheet.problems for mark in _all_marked(each, status, reason, document)))


def _all_marked(problem: SheetProblem, status: Status, reason: str, document: Document) -> Iterator[Mark]:
    for question in problem.questions:
        yield Mark(question.heading, status, reason, reason, work=document.blocks[:_MOST_BLOCKS_SHOWN])


def _restated(checker: Checker, problem: SheetProblem, part: PartWork) -> Iterator[Restated]:
    """The givens that the part restates. Its last chain may be its answer, which is never evidence for a matching."""
    chains: list[Passage] = [each for each in part.passages if each.links or each.row.result]
    is_answering = bool(part.stretch.questions) and (part.stretch.is_labelled or len(problem.questions) == 1)
    for passage in chains[:-1] if is_answering else chains:
        *heads, last = map(side_text, passage.sides)
        events = [each.event for each in map(lone_mention, heads) if each]
        if heads and len(events) == len(heads) and set(passage.links) == {"="}:
            value = checker.side(last).value
            if is_rational(value) and 0 < value < 1 and not problem.givens.isdisjoint([value, 1 - value]):
                yield from (Restated(event, Fraction(value)) for event in events)


def _value_of(checker: Checker, probability: str) -> Scalar | None:
    term = checker.side(probability).term
    return checker.fixed(term) if isinstance(term, Prob) else None


def agreed(marks: Sequence[Mark]) -> Mark:
    """The mark that every matching of the student's names gives."""
    if len({each.status for each in marks}) == 1 and (len(marks) <= MOST_MATCHINGS or not marks[0].names):
        return marks[0] if len({each.names for each in marks}) == 1 else replace(marks[0], names="")
    reason = "its names can be matched with the problem's in several ways, which give different marks"
    return replace(next((each for each in marks if each.answer), marks[0]), names="").doubted(reason)


def _from_a_pdf(mark: Mark) -> Mark:
    if mark.status in ("correct", "review"):
        return mark
    return mark.doubted("formulas may come apart in a PDF, so only a right answer is marked from one")


def _blocks(document: Document, rows: Sequence[TextRow]) -> tuple[Block, ...]:
    """The blocks that the rows are from, with the plots between and after them."""
    places = {row.block for row in rows}
    for at, block in enumerate(document.blocks):
        if at - 1 in places and (block.is_plot or (block.kind == "code" and at + 1 in places)):
            places.add(at)
    return tuple(document.blocks[at] for at in sorted(places)[:_MOST_BLOCKS_SHOWN])
