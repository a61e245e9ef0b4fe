"""Shares values among several questions that stand under one label, or under none. It never sees the key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symprob.apps.grade.answers import ReadAnswer, answer_among, may_answer, moment_asked, names
from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Candidate, Strength
from symprob.apps.grade.part_finder import PartRows
from symprob.apps.grade.vocabulary import stems_in


def share_out(
    stretch: PartRows, candidates: Sequence[Candidate], questions: Sequence[GradedQuestion]
) -> dict[GradedQuestion, ReadAnswer]:
    """The answers by what each value is called, and the rest in order, if there are as many values as questions."""
    found: dict[GradedQuestion, ReadAnswer] = {}
    for question in questions:
        if read := answer_among([each for each in candidates if _is_plainly_for(each, question, questions)], question):
            found[question] = read
            worked = (each for each in candidates if each.is_worked and each not in read.forms)
            read.forms += [each for each in worked if read.forms and each.value == read.forms[0].value]
    waiting = [each for each in questions if each not in found]
    taken = [form for read in found.values() for form in (*read.forms, *read.rivals)]
    offered = (each for each in candidates if each.strength >= Strength.OFFERED and each not in taken)
    left = [
        each
        for each in offered
        if not any(map(each.agrees_with, taken)) and any(may_answer(each, question) for question in waiting)
    ]
    if stretch.holds_other_parts:
        return found
    if len(waiting) == 1 and (read := answer_among(left, waiting[0])):
        read.is_plain &= stretch.is_labelled and len(_distinct(left)) == 1
        return found | {waiting[0]: read}
    for groups in (each for each in _groupings(left) if len(each) == len(waiting)):
        in_order = zip(waiting, map(answer_among, groups, waiting), strict=True)
        finals = {each for group in final_results(left) for each in group}  # any other may only be on the way
        found |= {
            question: replace(read, is_plain=read.is_plain and not finals.isdisjoint(read.forms))
            for question, read in in_order
            if read
        }
        break
    else:
        if waiting and stretch.follows_a_list and (read := answer_among(left, waiting[-1])):
            found[waiting[-1]] = replace(read, is_plain=False)  # it stands under the last statement
    found = _in_order_after_all(candidates, questions, found)
    used = [form for read in found.values() for form in read.forms]
    spare = [each for each in left if not any(map(each.agrees_with, used))]
    for read in (each for each in found.values() if each.forms):
        read.rivals += [each for each in spare if each.is_near(read.forms[0])]
    return found


def _in_order_after_all(
    candidates: Sequence[Candidate], questions: Sequence[GradedQuestion], found: dict[GradedQuestion, ReadAnswer]
) -> dict[GradedQuestion, ReadAnswer]:
    """One value for each question in turn, if only the words beside them suggest another order. None is then plain."""
    places = [candidates.index(found[each].forms[0]) for each in questions if each in found and found[each].forms]
    groups = _distinct([each for each in candidates if each.strength >= Strength.OFFERED])
    is_said = any(read.is_named or any(form.moment for form in read.forms) for read in found.values())
    if places == sorted(places) or len(groups) != len(questions) or is_said:
        return found
    in_order = zip(questions, map(answer_among, groups, questions), strict=True)
    return {question: replace(read, is_plain=False) for question, read in in_order if read}


def _is_plainly_for(candidate: Candidate, question: GradedQuestion, questions: Sequence[GradedQuestion]) -> bool:
    """Whether its name or its words fit this question, and none of the others."""
    others = [each for each in questions if each is not question]
    if names(candidate, question):
        return not any(names(candidate, each) for each in others)
    if candidate.strength < Strength.OFFERED or not may_answer(candidate, question):
        return False
    if (moment := moment_asked(question)) and moment not in map(moment_asked, others):
        return candidate.moment == moment
    asked, words = stems_in(question.heading.statement), stems_in(f"{candidate.words} {candidate.name}")
    wordings = [stems_in(each.heading.statement) for each in others]
    return _has_most(words, asked.difference(*wordings)) and not any(
        _has_most(words, each - asked) for each in wordings
    )


def _has_most(words: frozenset[str], wanted: frozenset[str]) -> bool:
    return 2 * len(wanted & words) > len(wanted)


def _groupings(candidates: Sequence[Candidate]) -> Iterator[list[list[Candidate]]]:
    yield _distinct(candidates)
    yield [[each] for each in candidates if each.is_worked or each.doubt]
    yield final_results(candidates)
    yield _distinct([each for each in candidates if each.is_in_code or not each.doubt])


def _distinct(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The candidates, with each value that is only said again joined to the one before it."""
    groups: list[list[Candidate]] = []
    for each in candidates:
        if groups and each.agrees_with(groups[-1][-1]):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def final_results(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The different values that nothing later is worked out from."""
    groups = _distinct(candidates)
    return [
        group
        for at, group in enumerate(groups)
        if not any(group[-1].is_used_by(each) for later in groups[at + 1 :] for each in later)
    ]
