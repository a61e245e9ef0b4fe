"""Guesses which value is for which question, where only their order and the words around them tell.

A guess can earn credit, since a value is seldom right by chance, but it is never marked wrong. It never sees the key.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from symprob.apps.grade.answers import ReadAnswer, answer_among, may_answer, moment_asked
from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Candidate, Strength, distinct_values, final_results
from symprob.apps.grade.phrasing import CONCLUDES
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.vocabulary import stems_in
from symprob.model.terms import TRUE, Prob

_Pairs: TypeAlias = tuple[tuple[int, int], ...]  # the places of a question and of its value
_MOST_ROWS_ABOVE = 6
_MOST_FOR_WORDS = 3
_KNOWN = 100  # outweighs all that speaks for a guess


@dataclass(frozen=True)
class _Value:
    """One value in all its forms, with the words that lead up to it."""

    forms: Sequence[Candidate]
    words: frozenset[str]
    is_final: bool

    @property
    def is_bare(self) -> bool:
        return all(each.is_bare for each in self.forms)

    def weight(self, question: GradedQuestion, its_words: frozenset[str]) -> int:
        """How much speaks for its being the answer; nothing if it cannot be."""
        if not any(may_answer(each, question) for each in self.forms):
            return 0
        strength = max(each.strength for each in self.forms)
        weight = strength + 2 * (self.is_final and strength >= Strength.OFFERED) + (len(self.forms) > 1)
        weight += any(CONCLUDES.search(each.passage.context.before) for each in self.forms)
        weight += 2 * any(each.moment and each.moment == moment_asked(question) for each in self.forms)
        if isinstance(question.query, Prob) and (outlines := {each.outline for each in self.forms} - {None}):
            weight += 1 if ("|" in outlines) == (question.query.given != TRUE) else -2
        return weight + min(len(self.words & its_words), _MOST_FOR_WORDS)

    def may_replace(self, earlier: "_Value") -> bool:
        """Whether it may be a second try at the earlier one, or what that was only a step to."""
        own = self.forms[0]
        alike = {"", *(each.name for each in earlier.forms)}
        is_offered = any(
            each.strength is Strength.STATED or (each.strength is Strength.OFFERED and each.name in alike)
            for each in self.forms
        )
        return is_offered or any(each.is_used_by(own) or each.is_near(own) for each in earlier.forms)


def likeliest_answers(
    rows: Sequence[TextRow],
    candidates: Sequence[Candidate],
    questions: Sequence[GradedQuestion],
    known: Mapping[GradedQuestion, ReadAnswer],
) -> dict[GradedQuestion, ReadAnswer]:
    """Answers to the questions that are not `known`: the values in the sheet's order for which most speaks."""
    values = list(_values(rows, candidates))
    wordings = [stems_in(f"{each.heading.statement} {each.heading.query}") for each in questions]
    common = frozenset.intersection(*wordings) if len(wordings) > 1 else frozenset()
    taken = [form for read in known.values() for form in read.forms]
    is_free = [not any(each in taken for each in value.forms) for value in values]
    if sum(is_free) < len(questions) - len(known):  # order then tells too little of what an unknown name means
        told = frozenset().union(*wordings) - common
        is_told = (value.forms[0].outline is None or not told.isdisjoint(value.words) for value in values)
        is_free = [free and is_named for free, is_named in zip(is_free, is_told, strict=True)]
    weights = [
        [_KNOWN * any(each in known[question].forms for each in value.forms) for value in values]
        if question in known
        else [free * value.weight(question, words - common) for value, free in zip(values, is_free, strict=True)]
        for question, words in zip(questions, wordings, strict=True)
    ]
    pairs, found = heaviest_pairs(weights), dict[GradedQuestion, ReadAnswer]()
    paired = {at for _, at in pairs}
    for (asked, at), end in zip(pairs, [*(at for _, at in pairs[1:]), len(values)], strict=False):
        question = questions[asked]
        if question not in known and (read := answer_among(values[at].forms, question)):
            later = (values[each] for each in range(at + 1, end) if is_free[each])
            rivals = [each.forms[0] for each in later if each.may_replace(values[at])]
            options = [each.forms[0] for place, each in enumerate(values) if each.is_bare and place not in paired]
            rivals += options if values[at].is_bare and len(options) > 1 else ()  # it may only be one in a list
            found[question] = replace(read, rivals=[r for r in rivals if may_answer(r, question)], is_plain=False)
    return found


def _values(rows: Sequence[TextRow], candidates: Sequence[Candidate]) -> Iterator[_Value]:
    results = [each for each in candidates if _is_a_result(each)]
    finals = {group[0] for group in final_results(results)}
    places, start = sorted(range(len(rows)), key=lambda at: rows[at].place), 0
    for group in distinct_values(results):
        row = group[0].passage.row
        end = bisect_left(places, row.place, key=lambda at: rows[at].place)
        above = (rows[at].written for at in places[max(start, end - _MOST_ROWS_ABOVE) : end])
        words = " ".join([*above, *(f"{each.words} {each.name}" for each in group)])
        yield _Value(group, stems_in(words), group[0] in finals)
        start = bisect_right(places, group[-1].passage.row.place, key=lambda at: rows[at].place)


def _is_a_result(candidate: Candidate) -> bool:
    """Whether it is offered, worked out, captioned or put first in the text, or an entry of what code shows."""
    if candidate.value is None or candidate.is_given or candidate.strength is Strength.NONE:
        return False
    code = candidate.passage.row.result
    is_captioned = candidate.passage.context.lead.endswith(":") and not candidate.passage.context.after
    is_told = candidate.is_worked or is_captioned or bool(candidate.moment) or not candidate.passage.context.before
    return candidate.strength >= Strength.OFFERED or (code.is_shown if code else is_told)


def heaviest_pairs(weights: Sequence[Sequence[int]]) -> _Pairs:
    """The pairs of a row and a column, both rising, with the greatest sum. Of equal ones it takes later columns."""
    best: list[tuple[int, _Pairs]] = [(0, ())] * (len(weights[0]) + 1)
    for asked, row in enumerate(weights):
        above, best = best, [(0, ())]
        for at, weight in enumerate(row):
            paired = [(above[at][0] + weight, (*above[at][1], (asked, at)))] if weight > 0 else []
            best.append(max(above[at + 1], *paired, best[at], key=lambda each: each[0]))
    return best[-1][1]
