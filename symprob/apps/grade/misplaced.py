"""Looks through the whole file before an answer is called wrong or missing, since its place may have been misread."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, takewhile

from symprob.apps.grade.assignment import GradedQuestion, SheetProblem
from symprob.apps.grade.candidate import is_finite_constant
from symprob.apps.grade.event_phrases import probability_mentions
from symprob.apps.grade.marks import IN_DOUBT, Mark
from symprob.apps.grade.phrasing import LONGEST_SEARCHED
from symprob.apps.grade.rows import TextRow, as_printed
from symprob.apps.grade.sections import Placing
from symprob.apps.grade.vocabulary import numbers_in_text, stems_in
from symprob.maths.numbers import enclosure, is_rational
from symprob.results import ValueAnswer
from symprob.teaching.check.rounding.tolerance import is_within

_RESULT = re.compile(
    r"(?<![-+*/×·(^\d.])(?<![-+*/×·] )(\d+/\d+|\d*\.?\d+%?)(?![\d.]*\d|%?\s*(?:[-+*/×·)^]|\\cdot|\\times))"
)
_SAYS_SO = re.compile(r"(?i)\b(?:I get|I got|answer|percent|they are)\b")
_POINTS_AWAY = re.compile(
    r"(?i)\b(?:attach\w+|hand-?written|on paper|scanned|separate (?:file|sheet|page))\b"
    r"|\b(?:see|in) \S+\.(?:pdf|xlsx?|docx?|png|jpe?g|ipynb)\b|^\W*https?:\S+\W*$"
)
_INSTRUCTS = re.compile(r"(?i)\b(?:your?|should|must|may)\b")
_TELLING = 3  # digits; a shorter number is in many a file by chance
_EXACT = Fraction(1, 10**9)  # but for what a float loses
_ROWS_WEIGHED = 10


def sequel(rows: Sequence[TextRow], placing: Placing, placings: Sequence[Placing]) -> Sequence[TextRow]:
    """The rows after a problem that may be more of it: up to one of the sheet's problems, or one that is called so."""
    end = max((each.end for each in placing.sections), default=len(rows))
    starts = (each.start for other in placings for each in other.sections if each.start >= end)
    following = rows[end : min(starts, default=len(rows))]
    return list(takewhile(lambda row: all(each.role != "problem" for each in row.labels), following))


def unless_elsewhere(
    mark: Mark,
    problem: SheetProblem,
    question: GradedQuestion,
    rows: Sequence[TextRow],
    marks: Sequence[Mark],
    placing: Placing,
    following: Sequence[TextRow],
) -> Mark:
    """The mark, or `review` if one of the rows may be the answer, or what another of the `marks` is unsure of.

    `following` is the problem's `sequel`.
    """
    if mark.status == "wrong":
        others = [row for row in rows if row.line != mark.line]
        for row in _with_the_key(problem, question, others, _TELLING):
            return mark.doubted(f"line {row.line} has a number that may be the answer", IN_DOUBT)
    if mark.status == "missing":
        unplaced = _going_on(problem, question, following) if placing.sections else _speaking_of(problem, rows)
        unsure = (each for each in marks if each.status == "review" and each.question.key != mark.question.key)
        answers = [TextRow("text", each.answer, each.line, 0) for each in unsure if each.line]
        for row in chain(_with_the_key(problem, question, [*rows, *answers], 0), unplaced, filter(_points_away, rows)):
            return mark.doubted(f"no answer was found in its place, but line {row.line} may be one")
    return mark


def _with_the_key(
    problem: SheetProblem, question: GradedQuestion, rows: Sequence[TextRow], digits: int
) -> Iterator[TextRow]:
    """The rows that end in the right number, to at least so many digits."""
    key = question.key.exact if isinstance(question.key, ValueAnswer) else None
    if key is not None and question.takes_calculus and not is_rational(key) and is_finite_constant(key):
        key = enclosure(key)[0]
    if is_rational(key) and key not in problem.givens:
        for row in rows:
            if any(_digits(each) >= digits and _is_a_result_like(each, key) for each in _results_in(row)):
                yield row


def _points_away(row: TextRow) -> bool:
    """Whether it says that work is somewhere else, and is not the handout's word on how to hand it in."""
    return _POINTS_AWAY.search(row.text[:LONGEST_SEARCHED]) is not None and not _INSTRUCTS.search(
        row.text[:LONGEST_SEARCHED]
    )


def _speaking_of(problem: SheetProblem, rows: Sequence[TextRow]) -> Iterator[TextRow]:
    """The rows that give an answer in the words of a problem that was not found."""
    subject = {each for each in stems_in(problem.setup) if each.isalpha() and len(each) > 3}
    return (row for row in rows if not row.labels and _SAYS_SO.search(row.text) and subject & stems_in(row.text))


def _going_on(problem: SheetProblem, question: GradedQuestion, following: Sequence[TextRow]) -> list[TextRow]:
    """The work in a problem's sequel, unless that has a number of its own and is about something else."""
    work = [row for row in following if row.kind in ("picture", "value") or re.search(r"\d", row.text)]
    if not work or not any(each.stem for each in following[0].labels):
        return work
    text = " ".join(row.written[:LONGEST_SEARCHED] for row in following[:_ROWS_WEIGHED])
    asked = {each.event for each in probability_mentions(f"{question.heading.query} {question.heading.statement}")}
    has_its_givens = len(problem.givens.intersection(numbers_in_text(text)) - {0, 1, 2, 3, 100}) > 1
    return work if has_its_givens or any(each.event in asked for each in probability_mentions(text)) else []


def _digits(text: str) -> int:
    return len(re.sub(r"\D", "", text).lstrip("0"))


def _results_in(row: TextRow) -> list[str]:
    """The numbers that nothing is done with."""
    if row.result:
        value = row.result.value
        return [row.result.printed] if value is None else [as_printed(value, digits=12 if is_rational(value) else 7)]
    return _RESULT.findall(row.text[:LONGEST_SEARCHED])


def _is_a_result_like(text: str, key: Fraction | int) -> bool:
    """Whether it is the key to within a unit in its last place, or exactly if it is a fraction or has one digit."""
    places = len(text.partition(".")[2].rstrip("%")) + 2 * text.endswith("%")
    unit = Fraction(1, 10**places) if _digits(text) > 1 and "/" not in text else 0
    return any(abs(each - key) < unit or is_within(_EXACT, each, key) for each in list(numbers_in_text(text))[-1:])
