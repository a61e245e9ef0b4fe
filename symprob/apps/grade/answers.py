"""Picks a question's answer among the candidates, without looking at the key."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, permutations, takewhile

from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Candidate, Strength
from symprob.apps.grade.descriptions import has_the_range_asked, is_called_the_answer, is_concluded
from symprob.apps.grade.misgivings import OPPOSITE
from symprob.apps.grade.phrasing import CONCLUDES, sentences_in
from symprob.apps.grade.sameness import are_one_quantity
from symprob.apps.grade.standard_normal import is_a_z_score
from symprob.apps.grade.vocabulary import content_words, likeness, stems_in, words_in
from symprob.maths.numbers import is_integer, is_rational, parameters, subtract
from symprob.model.terms import TRUE, Moment, Param, Prob, is_op, walk
from symprob.results import ValueAnswer
from symprob.teaching.check.rounding.normal_table import needs_a_table
from symprob.teaching.check.rounding.tolerance import is_within

_MOST_TRIES = 2  # more results than that are the terms of one answer
_ROUNDINGS = Fraction(1, 200)  # how far they may move a sum
_NEARBY = 6  # candidates
_OR = re.compile(r"(?i)\W*or\b(?: \w+)?\W*$")
_JOINS = re.compile(rf"{_OR.pattern}|\W*(?:and|to)\W*$")


@dataclass
class ReadAnswer:
    """What was read as the answer. `forms` are the candidates that give it, the most exact first."""

    forms: list[Candidate] = field(default_factory=list)
    rivals: list[Candidate] = field(default_factory=list)  # other values that may be offered for it
    doubt: str = ""
    is_named: bool = False  # a chain says that it is the quantity asked
    is_plain: bool = True  # it is plainly offered as this question's answer
    is_a_result: bool = False  # it is what its part comes to, even if it equals a given


def names(candidate: Candidate, question: GradedQuestion) -> bool:
    """Whether the candidate's chain starts or ends with the question's quantity."""
    model, wanted = question.setting.model, question.quantity
    return wanted is not None and any(are_one_quantity(model, each, wanted) for each in candidate.quantities)


def moment_asked(question: GradedQuestion) -> str:
    """`E`, `Var` or `SD`, if the question is about one of those and no other."""
    quantity = question.quantity
    kinds = {part.kind for part in walk(quantity) if isinstance(part, Moment)} if quantity else set()
    if kinds == {"Var"} and is_op(quantity, "sqrt"):
        return "SD"
    return kinds.pop() if len(kinds) == 1 and kinds != {"quantile"} else ""


def may_answer(candidate: Candidate, question: GradedQuestion) -> bool:
    """Whether it is of the kind asked, and is not said to be something else."""
    if candidate.strength is Strength.NONE:
        return False
    if names(candidate, question):
        return True
    if candidate.passage.row.kind == "table" or (candidate.quantities and isinstance(question.query, Prob | Moment)):
        return False
    if question.takes_calculus and _is_on_the_way(candidate, question):
        return False
    if (moment := moment_asked(question)) and (candidate.moment not in ("", moment) or candidate.outline is not None):
        return False
    if isinstance(question.query, Prob) and _has_another_form(candidate.outline, question.query):
        return False
    value = candidate.value
    if value is not None and parameters(value):
        return candidate.is_alone or bool(candidate.name) or candidate.strength >= Strength.OFFERED
    if not question.asks_for_a_probability or not is_rational(value) or 0 < value < 1:
        return True
    is_a_count = value.denominator == 1 and value not in (0, 1) and not candidate.is_a_percentage
    is_set_apart = candidate.outline is not None or candidate.is_alone or candidate.is_in_code
    return candidate.strength >= Strength.OFFERED and (is_set_apart or not is_a_count)


def _is_on_the_way(candidate: Candidate, question: GradedQuestion) -> bool:
    """Whether it is a z-score where that is not asked, or a probability where a point or a constant is."""
    asked = question.query
    is_a_point = isinstance(asked, Param) or (isinstance(asked, Moment) and asked.kind == "quantile")
    if is_a_point and (candidate.quantities or candidate.outline is not None):
        return True
    is_scaled = is_a_point and not question.setting.model.names.spelled("Z") and "z" not in question.heading.query
    is_normal = isinstance(question.key, ValueAnswer) and needs_a_table(question.key.exact)
    return is_normal and (isinstance(asked, Prob) or is_scaled) and is_a_z_score(candidate.name)


def _has_another_form(outline: str | None, asked: Prob) -> bool:
    """Whether a probability in unknown names cannot be the one asked, as `P(A and B)` cannot be a conditional one."""
    if asked.given != TRUE:
        return outline in ("and", "or")
    return (
        outline in ("and", "or")
        and is_op(asked.event, "and", "or")
        and asked.event.operator != outline
        and not _has_a_negation(asked)
    )


def _has_a_negation(term: Prob) -> bool:
    return any(is_op(part, "not") for part in walk(term))


def answer_among(
    candidates: Sequence[Candidate], question: GradedQuestion, result: Candidate | None = None
) -> ReadAnswer | None:
    """The last of the values that are most plainly offered for the question; None if nothing could be one.

    `result` is what the work comes to, which serves where every value looks like a given.
    """
    if question.asks_for_a_probability and any(map(_is_an_offered_share, candidates)):
        candidates = [each for each in candidates if each.quantities or not _is_a_count(each, question)]
    neighbours = (candidates[max(at - _NEARBY, 0) : at + _NEARBY] for at in range(len(candidates)))
    candidates = [
        each for each, near in zip(candidates, neighbours, strict=True) if not _is_the_opposite(each, near, question)
    ]
    if any(has_the_range_asked(each, question) for each in candidates if each.strength >= Strength.OFFERED):
        candidates = [each for each in candidates if not _is_of_other_values(each, candidates, question)]
    pool = [each for each in candidates if may_answer(each, question)]
    valued = [each for each in pool if each.value is not None]
    named = [each for each in valued if names(each, question)]
    stated = [each for each in valued if each in named or each.strength is Strength.STATED]
    offered = [each for each in valued if each.strength >= Strength.OFFERED]
    explained = offered[: _end_of_the_results(offered, question)]
    in_the_text = [each for each in valued if not each.passage.is_aside]
    mentioned = [each for each in in_the_text if not each.is_given] or [each for each in in_the_text if not each.name]
    if not (best := stated or explained or mentioned or [each for each in valued if each is result]):
        doubts = sorted((each for each in pool if each.doubt), key=lambda each: each.strength)
        return ReadAnswer(doubt=doubts[-1].doubt) if doubts else None
    choice = _Choice(question, pool, best[-1], named)
    following = candidates[candidates.index(best[-1]) + 1 :]
    if not (stated or offered) and any(each.quantities and each.value == best[-1].value for each in following):
        return None  # it is then called something else
    goes_on = [each for each in following if not named and each not in pool and choice.is_carried_on_by(each)]
    rivals = [each for each in valued if each not in choice.forms and choice.is_a_rival(each)]
    doubt, is_plain = next(choice.doubts(), ""), bool(stated or (offered and offered == explained))
    return ReadAnswer(choice.forms, rivals + goes_on, doubt, choice.is_named, is_plain, result in choice.forms)


def _end_of_the_results(offered: Sequence[Candidate], question: GradedQuestion) -> int:
    """How many of the values there are, without the last ones if those are only inputs of an earlier one."""
    for end in range(1, len(offered))[::-1][:_NEARBY]:
        result = offered[end - 1]
        if result.is_worked and all(_is_an_input(each, [result], question) for each in offered[end:]):
            return end
    return len(offered)


def _is_an_input(
    other: Candidate, forms: Sequence[Candidate], question: GradedQuestion, terms: Collection[Candidate] = ()
) -> bool:
    """Whether a value only goes into the answer: it is in its working or one of its `terms`, and is not put forward.

    After the answer, it must have a name or words of its own that say what else it is.
    """
    context, last = other.passage.context, max(form.place for form in forms)
    if not (other in terms or any(map(other.is_used_by, forms))) or _is_claimed(other, question):
        return False
    if other.place < last:
        return not any(_OR.match(each.passage.context.lead) for each in _next_to(other, forms))
    if other.is_in_code or _OR.match(context.lead) or (other.name and not _has_its_own_name(other, forms, question)):
        return False
    if other.is_derived and other not in terms and not any(other.value in form.inputs for form in forms):
        return False  # it is only near a number in the working
    is_put_forward = other.is_alone or other.is_led_to or is_called_the_answer(other, question)
    return bool(other.name) or not is_put_forward


def _has_its_own_name(other: Candidate, forms: Sequence[Candidate], question: GradedQuestion) -> bool:
    is_the_moment = bool(other.moment) and other.moment == moment_asked(question)
    return bool(other.name) and not is_the_moment and all(each.name != other.name for each in forms)


def _next_to(other: Candidate, forms: Sequence[Candidate]) -> list[Candidate]:
    """The first of the forms that is in its sentence."""
    beside = (each for each in forms if each.passage.context.sentence == other.passage.context.sentence)
    return sorted(beside, key=lambda each: each.place)[:1]


def _is_claimed(found: Candidate, question: GradedQuestion) -> bool:
    return names(found, question) or found.strength is Strength.STATED


def _is_the_opposite(found: Candidate, candidates: Sequence[Candidate], question: GradedQuestion) -> bool:
    """Whether it is said of the opposite event, beside its complement that is said of the event asked."""
    heading = question.heading
    if not question.asks_for_a_probability or not is_rational(found.value) or not OPPOSITE.search(_caption(found)):
        return False
    if names(found, question) or OPPOSITE.search(f"{heading.query} {sentences_in(question.wording)[-1]}"):
        return False
    event, rest = stems_in(heading.query.partition("|")[0]), 1 - found.value
    return any(
        is_rational(each.value)
        and (each.value == rest or each.value.denominator > 1)  # the 1 of `track 1` is no rounding
        and (each.is_a_rounding_of(rest) or found.is_a_rounding_of(1 - each.value))
        and (names(each, question) or (event & stems_in(_caption(each)) and not OPPOSITE.search(_caption(each))))
        for each in candidates
    )


def _is_of_other_values(found: Candidate, candidates: Sequence[Candidate], question: GradedQuestion) -> bool:
    """Whether it is said of another range than the one asked, and is neither called the answer nor a form of it."""
    if has_the_range_asked(found, question) is not False or is_concluded(found):
        return False
    return not any(found.agrees_with(each) and has_the_range_asked(each, question) for each in candidates)


def _caption(found: Candidate) -> str:
    """Its clause, or the words above it if it stands alone."""
    return found.clause.strip() or found.passage.context.before


def _is_an_offered_share(found: Candidate) -> bool:
    return found.strength is Strength.OFFERED and is_rational(found.value) and 0 < found.value < 1


def _is_a_count(found: Candidate, question: GradedQuestion) -> bool:
    """Beside a value that could be a probability, one that cannot even be a percentage answers something else."""
    if found.strength is not Strength.OFFERED or not is_rational(found.value):
        return False
    may_be_percent = re.search("%|cent", f"{question.heading.setup} {question.heading.statement} {found.passage.text}")
    is_a_sum = found.is_worked and found.value > 1 and found.value.denominator == 1
    return found.value > 100 or (is_a_sum and not may_be_percent and "/" not in found.passage.text)


def is_an_alternative(other: Candidate, forms: Sequence[Candidate], question: GradedQuestion) -> bool:
    """Whether the student says in so many words that this other value is the answer too."""
    for form in _next_to(other, forms):
        leads = [each.passage.context.lead for each in (form, other)]
        is_another = _has_its_own_name(other, forms, question) and all(each.name for each in forms)
        if any(map((_OR if is_another else _JOINS).match, leads)):
            return True
    return _is_claimed(other, question)


class _Choice:
    """One candidate of the pool taken as the answer, with the others that only say it again."""

    def __init__(
        self, question: GradedQuestion, pool: Sequence[Candidate], chosen: Candidate, named: Sequence[Candidate]
    ) -> None:
        self.question, self.pool = question, pool
        self.places = {each: at for at, each in enumerate(pool)}
        self.forms = [each for each in pool if each is chosen or self._restates(each, chosen)]
        self.forms.sort(key=lambda each: (-_digits(each), each not in named, not each.is_worked, -self.places[each]))
        self.is_named = any(each in named for each in self.forms)
        self.is_worked = any(each.is_worked for each in self.forms)

    def _restates(self, other: Candidate, chosen: Candidate) -> bool:
        """Whether the two agree by more than chance, which a number of one digit does with many."""
        if other.value == chosen.value or not other.agrees_with(chosen):
            return other.value == chosen.value
        if min(_digits(other), _digits(chosen)) > 1:
            return not other.is_given or other.passage.context.sentence == chosen.passage.context.sentence
        return other.strength >= Strength.OFFERED and abs(self.places[other] - self.places[chosen]) <= 2

    def is_carried_on_by(self, other: Candidate) -> bool:
        """Whether another result is worked out from the answer."""
        is_a_result = other.strength >= Strength.OFFERED and other.value is not None
        return is_a_result and any(form.is_used_by(other) for form in self.forms)

    def _is_a_step(self, other: Candidate) -> bool:
        return any(other.is_used_by(each) for each in self.pool[self.places[other] + 1 :])

    @cached_property
    def _terms(self) -> list[Candidate]:
        """The values next to the answer that give it with no arithmetic shown: by their sum, product or quotient."""
        places, answer = [self.places[each] for each in self.forms], self.forms[0].value
        terms: list[Candidate] = []
        for side in (self.pool[: min(places)][::-1], self.pool[max(places) + 1 :]) if is_rational(answer) else ():
            told = list(takewhile(lambda each: is_rational(each.value) and not each.is_bare, side))
            values = [Fraction(each.value) for each in told if is_rational(each.value)]
            sums = (
                told[:count]
                for count, total in enumerate(accumulate(values), 1)
                if is_within(_ROUNDINGS, total, answer)
            )
            terms += next((each for each in sums if len(each) > 1), [])
            for (one, a), (other, b) in permutations(list(zip(told, values, strict=True))[:_NEARBY], 2):
                if b not in (0, 1) and a != 1 and any(is_within(_ROUNDINGS, each, answer) for each in (a * b, a / b)):
                    terms += [one, other]
        return terms

    def is_a_rival(self, other: Candidate) -> bool:
        """Whether a different value may also be meant as the answer."""
        if _is_an_input(other, self.forms, self.question, self._terms):
            return False
        is_a_count = self.question.asks_for_a_probability and is_integer(other.value)
        if is_an_alternative(other, self.forms, self.question) and not (is_a_count and other.is_given):
            return True
        if not self.is_named and max(form.strength for form in self.forms) < Strength.OFFERED:
            return not other.is_given and not self._is_a_step(other)
        if is_a_count and other.value != 0:
            return False
        if other.is_given:
            return self._is_the_last_word(other)
        if self.places[other] > max(map(self.places.__getitem__, self.forms)):
            return self._is_a_later_try(other)
        return other.strength >= Strength.OFFERED and not self._is_a_step(other) and self._is_an_earlier_try(other)

    def _is_the_last_word(self, given: Candidate) -> bool:
        """Whether the work ends by concluding a given, in a sentence that has no other value."""
        context = given.passage.context
        is_alone = all(each is given or each.passage.context.sentence != context.sentence for each in self.pool)
        is_last = CONCLUDES.search(context.lead) is not None and not content_words(context.after)
        return given is self.pool[-1] and is_alone and is_last and not given.name

    def _is_a_later_try(self, other: Candidate) -> bool:
        """Whether a value after the answer is more than a remark on it: a number of its working, or one of a name."""
        if other.strength >= Strength.OFFERED:
            return not other.name or other.is_in_code or (self.is_carried_on_by(other) and not self.is_named)
        is_a_share = other.literal is None or not other.literal.is_whole
        is_its_own = any(other.is_used_by(form) for form in self.forms)
        is_the_complement = other.value is not None and self.forms[0].stands_for(subtract(1, other.value))
        is_about_it = likeness(stems_in(other.words), stems_in(self.question.heading.statement)) > Fraction(1, 2)
        is_a_remark = is_its_own or bool(other.name) or other.is_in_code or (is_the_complement and not is_about_it)
        return is_a_share and not is_a_remark

    def _is_an_earlier_try(self, other: Candidate) -> bool:
        """Whether a value from which nothing is worked out looks like an answer, and not like a result on the way."""
        caption = other.passage.row.result.before if other.passage.row.result else ""
        captions = (form.passage.row.result.before for form in self.forms if form.passage.row.result)
        if other.is_near(self.forms[0]) or (caption.strip() and caption in captions):
            return True
        if self.is_worked or self.is_named:
            return other.is_alone and not (other.is_worked or other.name or other.is_stored)
        if other.name and not other.is_in_code:
            return other.outline is not None and any(_is_parallel(form, other) for form in self.forms)
        is_summed_up = any(CONCLUDES.search(form.passage.context.before) for form in self.forms)
        is_the_only_work = (
            other.is_worked and sum(each.strength >= Strength.OFFERED for each in self.pool) <= len(self.forms) + 1
        )
        is_one_of_a_series = other.is_worked and sum(each.is_worked for each in self.pool) > _MOST_TRIES
        return is_the_only_work or (other.is_alone and not other.is_worked) or not (is_summed_up or is_one_of_a_series)

    def doubts(self) -> Iterator[str]:
        """Why something that could not be read may be the answer after all."""
        last = max(self.places[form] for form in self.forms if form.is_worked or not self.is_worked)
        is_in_words = not all(form.is_in_code for form in self.forms)
        for other in (each for each in self.pool if each.doubt):
            is_later, is_offered = self.places[other] > last, other.strength >= Strength.OFFERED
            if other.is_in_code:
                is_doubted = (is_later or not self.is_worked) if is_offered else (is_later and not is_in_words)
            else:
                is_doubted = is_later and (names(other, self.question) or (is_offered and not other.name))
            if is_doubted:
                yield other.doubt


def _is_parallel(one: Candidate, other: Candidate) -> bool:
    """Whether two probabilities in unknown names have one form and one condition, so either may be the one asked."""
    conditions = [words_in(each.name.partition("|")[2] or each.name.partition("\\mid")[2]) for each in (one, other)]
    return one.outline == other.outline and conditions[0] == conditions[1]


def _digits(candidate: Candidate) -> float:
    """How exact it is. An expression has no limit."""
    return candidate.literal.significant_digits if candidate.literal else float("inf")
