"""Shares values among several questions that stand under one label, or under none. It never sees the key."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from symprob.apps.grade.answers import ReadAnswer, answer_among, may_answer, moment_asked, names
from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Candidate, Strength, distinct_values, final_results
from symprob.apps.grade.guessing import likeliest_answers
from symprob.apps.grade.part_finder import PartRows
from symprob.apps.grade.problem_work import PartWork
from symprob.apps.grade.vocabulary import stems_in

Answers: TypeAlias = dict[GradedQuestion, ReadAnswer]
_SQUARED = re.compile(r"\^ ?\{?2|²")


def share_out(part: PartWork, candidates: Sequence[Candidate], questions: Sequence[GradedQuestion]) -> Answers:
    """The answers by what each value is called, and the rest by their order."""
    found = _as_called(candidates, questions)
    if not part.stretch.holds_other_parts:
        found = _counted_off(part.stretch, candidates, questions, found)
    known = {question: read for question, read in found.items() if read.is_plain and read.forms}
    return found if len(known) == len(questions) else found | likeliest_answers(part.rows, candidates, questions, known)


def _counted_off(
    stretch: PartRows, candidates: Sequence[Candidate], questions: Sequence[GradedQuestion], found: Answers
) -> Answers:
    """The answers that are `found` and the others in order, if as many values are left as questions."""
    waiting = [each for each in questions if each not in found]
    taken = [form for read in found.values() for form in (*read.forms, *read.rivals)]
    offered = (each for each in candidates if each.strength >= Strength.OFFERED and each not in taken)
    left = [
        each
        for each in offered
        if not any(map(each.agrees_with, taken)) and any(may_answer(each, question) for question in waiting)
    ]
    if len(waiting) == 1 and (read := answer_among(left, waiting[0])):
        read.is_plain &= stretch.is_labelled and len(distinct_values(left)) == 1
        return found | {waiting[0]: read}
    if groups := next((each for each in _groupings(left) if len(each) == len(waiting)), None):
        finals = {each for group in final_results(left) for each in group}  # any other may only be on the way
        found = found | _in_turn(groups, waiting, finals)
    elif waiting and stretch.follows_a_list and (read := answer_among(left, waiting[-1])):
        found = found | {waiting[-1]: replace(read, is_plain=False)}  # it stands under the last statement
    used = [form for read in found.values() for form in read.forms]
    spare = [each for each in left if not any(map(each.agrees_with, used))]
    for read in (each for each in found.values() if each.forms):
        read.rivals += [each for each in spare if each.is_near(read.forms[0])]
    return found


def _as_called(candidates: Sequence[Candidate], questions: Sequence[GradedQuestion]) -> Answers:
    """The answers that their names or words give away. Mere words yield to one value for each question in turn."""
    fitting = {each: [one for one in candidates if _is_plainly_for(one, each, questions)] for each in questions}
    groups = distinct_values([each for each in candidates if each.strength >= Strength.OFFERED])
    is_said = any(names(each, question) or each.moment for question, its in fitting.items() for each in its)
    if len(groups) == len(questions) and not is_said:
        turns = zip(fitting.values(), groups, strict=True)
        if any(its and its[-1] not in group for its, group in turns):
            return _in_turn(groups, questions, plain=())
    found = {question: read for question, its in fitting.items() if (read := answer_among(its, question))}
    for read in (each for each in found.values() if each.forms):
        worked = (each for each in candidates if each.is_worked and each not in read.forms)
        read.forms += [each for each in worked if each.value == read.forms[0].value]
    return found


def _in_turn(
    groups: Sequence[Sequence[Candidate]], questions: Sequence[GradedQuestion], plain: Collection[Candidate]
) -> Answers:
    """One group of values for each question. Only those among `plain` are plainly answers."""
    reads = zip(questions, map(answer_among, groups, questions), strict=True)
    return {
        question: replace(read, is_plain=read.is_plain and any(each in plain for each in read.forms))
        for question, read in reads
        if read
    }


def _is_plainly_for(candidate: Candidate, question: GradedQuestion, questions: Sequence[GradedQuestion]) -> bool:
    """Whether its name or its words fit this question, and none of the others."""
    others = [each for each in questions if each is not question]
    if names(candidate, question):
        return not any(names(candidate, each) for each in others)
    if candidate.strength < Strength.OFFERED or not may_answer(candidate, question):
        return False
    if (moment := moment_asked(question)) and moment not in map(moment_asked, others):
        is_a_step = _SQUARED.search(candidate.name) and not _SQUARED.search(question.heading.query)
        return candidate.moment == moment and not (is_a_step and moment == "E" and "Var" in map(moment_asked, others))
    asked, words = stems_in(question.heading.statement), stems_in(f"{candidate.words} {candidate.name}")
    wordings = [stems_in(each.heading.statement) for each in others]
    its_own = asked.difference(*wordings)
    worded = frozenset(filter(str.isalpha, its_own)) - {"and", "or"}  # any work has those, and small numbers
    is_called = _has_most(words, its_own) and (not worded or _has_most(words, worded))
    return is_called and not any(_has_most(words, each - asked) for each in wordings)


def _has_most(words: frozenset[str], wanted: frozenset[str]) -> bool:
    return 2 * len(wanted & words) > len(wanted)


def _groupings(candidates: Sequence[Candidate]) -> Iterator[list[list[Candidate]]]:
    yield distinct_values(candidates)
    yield [[each] for each in candidates if each.is_worked or each.doubt]
    yield final_results(candidates)
    yield distinct_values([each for each in candidates if each.is_in_code or not each.doubt])
