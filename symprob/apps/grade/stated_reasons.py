"""Holds a reason that is given in words, such as `the events are independent`, against the problem's facts."""

import re
from collections.abc import Sequence
from itertools import permutations

from symprob.apps.grade.phrasing import LONGEST_SEARCHED
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.vocabulary import stems_in
from symprob.apps.grade.yes_or_no import Said, Stance, assertions_in, influences_in
from symprob.maths.numbers import multiply
from symprob.model.claims import Disjoint, Independence
from symprob.model.terms import TRUE, Prob, RandomVar, Term, all_of, is_op, op
from symprob.model.variables import Kind

_REASON = re.compile(r"(?i)\b(?:because|since|as)\b(.{0,200}?)(?:[,;]|\.(?!\d)|\b(?:but|while|and so)\b|$)")
_OVERLAP = re.compile(
    r"(?i)(?:=|≠|\\neq?|equal to|equals|is|is not) ?(?:0|zero)\W*$|mutually exclusive|disjoint"
    r"|(?P<both>overlap|(?:happen|occur) (?:together|at the same time)|both (?:happen|occur))"
)
_DENIAL = re.compile(r"(?i)\b(?:no|not|cannot|never)\b|n['’]t|≠|!=|\\neq?")
_COMPARES = re.compile(r"(?i)[\d)] ?(?:≠|!=|\\neq?\b|=|(?:is|does) (?:not )?equals?(?: to)?|is not) ?(?:[\d.]|P ?\()")
_TESTS = re.compile(
    r"(?i)[|∣*×·/]|\)[ .x]{0,3}(?:Pr? ?)?\(|\\(?:mid|times|cdot|.?frac)|given|times|product|multipl|condition"
)
_BEARS_ON_IT = re.compile(
    r"(?i)affect|effect|influen|impact|inform|know|tell|likel|chance|probab|proportion|percent|rate|often|tend|chang"
    r"|differ|equal|product|multipl|relat|associat|\bdepends?\b|caus(?<!becaus)|given|separat|path|block|parent|trail|[|∣]"
)
_OVERLAPS = re.compile(r"(?i)\b(?:both|within|overlap\w*|same time)\b")
_FEW_WORDS = 4  # beside the problem's own, which make no reason yet
_MAY_BE_ZERO = re.compile(r"(?i)cov|corr|differ|information|[-−] ?P|=.*=")


def false_reason(work: QuestionWork) -> str:
    """Why a person should read the part, if the facts refute what it says of two events."""
    names = stems_in(" ".join(work.question.setting.model.variables))
    implied = [each for each in influences_in(work.part.rows) if names & stems_in(each.sentence)]
    for kind, word in ((Independence, "independent"), (Disjoint, "disjoint")):
        is_asked = any(isinstance(each.query, kind) for each in work.stretch.questions)
        stated = assertions_in(work.part.rows, kind) + (implied if kind is Independence else [])
        for said in () if is_asked else stated:
            events = _events_spoken_of(work, said.sentence, kind)
            holds = _holds(work, kind, *events) if len(events) == 2 else None
            if holds is not None and said.stance is Stance.of(not holds):
                return f"line {said.row.line} may be mistaken about whether two events are {word}"
    return ""


def line_that_tests_overlap(said: Sequence[Said]) -> int | None:
    """Where events are called independent because they cannot both happen, or dependent because they can."""
    for each in said:
        reason = _REASON.search(each.row.text[:LONGEST_SEARCHED])
        if reason and (found := _OVERLAP.search(reason[1])) and not _MAY_BE_ZERO.search(reason[1]):
            do_overlap = bool(found["both"]) != bool(_DENIAL.search(reason[1][: found.end()]))
            if each.stance is Stance.of(not do_overlap):
                return each.row.line
    return None


def tests_something_else(work: QuestionWork) -> bool:
    """Whether the part gives a reason, or compares numbers, with nothing in it that bears on independence."""
    text = " ".join(row.text[:LONGEST_SEARCHED] for row in work.part.rows)
    is_in_words = all(row.kind in ("text", "heading", "rule") for row in work.part.rows) and not re.search(
        r"[\d(]", text
    )
    if isinstance(work.question.query, Independence) and is_in_words and not _BEARS_ON_IT.search(text):
        return _OVERLAPS.search(text) is not None or len(stems_in(text) - stems_in(work.problem.text)) > _FEW_WORDS
    match work.question.query:
        case Independence(((one,), (other,)), (), condition) if _COMPARES.search(text) and not _TESTS.search(text):
            if condition != TRUE or {*map(work.question.setting.model.kind, (one, other))} != {Kind.EVENT}:
                return False
            pairs = (
                (a, b) for first, second in permutations((one, other)) for a in _both(first) for b in _both(second)
            )
            tests = (each for a, b in pairs for each in (Prob(a, b), op("*", Prob(a, TRUE), Prob(b, TRUE))))
            values = [value for each in tests if (value := work.checker.fixed(each)) is not None]
            return bool(values) and not any(found.stands_for(value) for found in work.everywhere for value in values)
    return False


def _both(event: Term) -> tuple[Term, Term]:
    return event, op("not", event)


def _events_spoken_of(work: QuestionWork, sentence: str, kind: type) -> list[Term]:
    """The two that the sentence names, or else the problem's only two."""
    variables, query, words = work.question.setting.model.variables, work.question.query, stems_in(sentence)
    events = [name for name, each in variables.items() if each.kind is Kind.EVENT]
    if len(variables) > 2 and ("given" in sentence or "conditional" in sentence):
        return []
    named = [each for each in events if stems_in(each) and stems_in(each) <= words]
    is_a_union = isinstance(query, Prob) and is_op(query.event, "or")
    may_be_cases = kind is Disjoint and not is_a_union and not isinstance(query, Independence)  # as in a total
    return [RandomVar(each) for each in (events if len(variables) == 2 and not may_be_cases else named)]


def _holds(work: QuestionWork, kind: type, one: Term, other: Term) -> bool | None:
    both, first, second = (work.checker.fixed(Prob(each, TRUE)) for each in (all_of([one, other]), one, other))
    if both is None or first is None or second is None:
        return None
    return both == (multiply(first, second) if kind is Independence else 0)
