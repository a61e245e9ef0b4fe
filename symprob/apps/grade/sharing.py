"""Shares values among several questions that stand under one label, or under none. It never sees the key."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from symprob.apps.grade.answers import ReadAnswer, answer_among, may_answer, moment_asked, names
from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Candidate, Strength, distinct_values, final_results, moments_in
from symprob.apps.grade.descriptions import caption_of, has_the_range_asked
from symprob.apps.grade.guessing import likeliest_answers
from symprob.apps.grade.misgivings import NEGATION
from symprob.apps.grade.part_finder import PartRows
from symprob.apps.grade.problem_work import PartWork
from symprob.apps.grade.vocabulary import content_words, stem, stems_in

Answers: TypeAlias = dict[GradedQuestion, ReadAnswer]
_BETWEEN = re.compile(r"\W*(?:and)?\W*")
_SQUARED = re.compile(r"\^ ?\{?2|²")


def share_out(part: PartWork, candidates: Sequence[Candidate], questions: Sequence[GradedQuestion]) -> Answers:
    """The answers by what each value is called, and the rest by their order."""
    if not part.stretch.holds_other_parts and (listed := _listed(candidates, questions)):
        return listed
    found = _as_called(candidates, questions)
    if not part.stretch.holds_other_parts:
        found = _counted_off(part.stretch, candidates, questions, found)
    known = {question: read for question, read in found.items() if read.is_plain and read.forms}
    if len(known) < len(questions):
        found |= likeliest_answers(part.rows, candidates, questions, known)
    return {question: _as_captioned(read, candidates, question, questions) for question, read in found.items()}


def _as_captioned(
    read: ReadAnswer, candidates: Sequence[Candidate], question: GradedQuestion, questions: Sequence[GradedQuestion]
) -> ReadAnswer:
    """The answer, unless its caption is another question's. Then it is a value with this one's caption, as a guess."""
    meant = {_question_of(caption_of(form), questions) for form in read.forms} - {None}
    its_own = stems_in(question.wording).difference(*(stems_in(each.wording) for each in meant if each))
    is_its_own = any(its_own & stems_in(caption_of(form)) or form.moment for form in read.forms)
    if read.is_named or not meant or question in meant or is_its_own:
        return read
    captioned = [each for each in candidates if _question_of(caption_of(each), questions) is question]
    doubted = replace(read, doubt=f"{read.forms[0].text} may be meant for another question")
    return replace(answer_among(captioned, question) or doubted, is_plain=False)


def _listed(candidates: Sequence[Candidate], questions: Sequence[GradedQuestion]) -> Answers:
    """The answers if the work ends in a list with one for each question: `The mean and variance are 2 and 1.5`."""
    values = [each for each in candidates if each.strength > Strength.NONE]
    last = values[-1].passage.context if values else None
    listed = [each for each in values if last and each.passage.context.sentence == last.sentence]
    if len(listed) != len(questions) or len(listed) < 2 or any(each.name or each.value is None for each in listed):
        return {}
    lead, wording = listed[0].passage.context.before, " ".join(each.wording for each in questions)
    said = [*dict.fromkeys(word for word in map(stem, content_words(lead)) if word in stems_in(wording))]
    is_in_order = said == [*dict.fromkeys(word for word in map(stem, content_words(wording)) if word in said)]
    is_in_order &= moments_in(lead) in ([], [*map(moment_asked, questions)]) and "P (" not in lead
    if not is_in_order or not all(_BETWEEN.fullmatch(each.passage.context.lead) for each in listed[1:]):
        return {}
    found = {each: ReadAnswer([value], is_plain=False) for each, value in zip(questions, listed, strict=True)}
    for question, earlier in _as_called(values[: -len(listed)], questions).items():
        found[question].rivals += earlier.forms
    return found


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
    is_said = any(
        names(each, question) or each.moment or has_the_range_asked(each, question)
        for question, its in fitting.items()
        for each in its
    )
    if len(groups) == len(questions) and not is_said:
        turns = zip(fitting.values(), groups, strict=True)
        if any(its and its[-1] not in group for its, group in turns):
            return _in_turn(groups, questions, plain=())
    found = {question: read for question, its in fitting.items() if (read := answer_among(its, question))}
    for read in (each for each in found.values() if each.forms):
        worked = (each for each in candidates if each.is_worked and not each.quantities and each not in read.forms)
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
    if not may_answer(candidate, question):
        return False
    if candidate.outline is not None and has_the_range_asked(candidate, question):
        return not any(has_the_range_asked(candidate, each) for each in others)
    if candidate.strength < Strength.OFFERED:
        return False
    if (moment := moment_asked(question)) and moment not in map(moment_asked, others):
        is_a_step = _SQUARED.search(candidate.name) and not _SQUARED.search(question.heading.query)
        return candidate.moment == moment and not (is_a_step and moment == "E" and "Var" in map(moment_asked, others))
    return _question_of(f"{candidate.words} {candidate.name}", questions) is question


def _question_of(text: str, questions: Sequence[GradedQuestion]) -> GradedQuestion | None:
    """The one whose own words the text has most of, if it has not also most of what sets another apart from it."""
    words, wordings = stems_in(text), {each: stems_in(each.wording) for each in questions}
    for question, asked in wordings.items():
        others = [wording for each, wording in wordings.items() if each is not question]
        its_own = asked.difference(*others)
        worded = frozenset(filter(str.isalpha, its_own)) - {"and", "or"}  # any work has those, and small numbers
        is_called = _has_most(words, its_own) and (not worded or _has_most(words, worded))
        is_called &= not NEGATION.search(text) or NEGATION.search(question.wording) is not None
        if is_called and not any(_has_most(words, each - asked) for each in others):
            return question
    return None


def _has_most(words: frozenset[str], wanted: frozenset[str]) -> bool:
    return 2 * len(wanted & words) > len(wanted)


def _groupings(candidates: Sequence[Candidate]) -> Iterator[list[list[Candidate]]]:
    yield distinct_values(candidates)
    yield [[each] for each in candidates if each.is_worked or each.doubt]
    yield final_results(candidates)
    yield distinct_values([each for each in candidates if each.is_in_code or not each.doubt])
