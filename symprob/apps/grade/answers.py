"""Picks a question's answer among the candidates, without looking at the key."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.offered import Candidate, Strength
from symprob.apps.grade.part_finder import Stretch
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.sameness import are_same, normal_form
from symprob.apps.grade.vocabulary import stems_in
from symprob.maths.numbers import is_rational, parameters
from symprob.model.terms import Moment, Op, Prob, Term, walk
from symprob.teaching.check.rounding.tolerance import is_within

_A_MISCOPY = Fraction(1, 20)  # two values this close are two tries at one quantity
_CONCLUDES = re.compile(r"(?i)\b(?:so|thus|hence|therefore|total|sum|altogether|overall)\b")
_GIVES_UP = re.compile(
    r"(?i)(?:cannot|can.t|unable to) (?:be )?(?:calculat|determin|comput|solv)|not enough information"
)
_DISOWNS = re.compile(
    r"(?i)\b(?:wait|oops|whoops|scratch that|never mind|just kidding|second (?:try|attempt)|try(?:ing)? again|start(?:ing)? over"
    r"|redo|revisit\w*|correction|on second thought|my mistake|a mistake|I was wrong|ignore (?:that|this|the above)"
    r"|(?:that|this|which|above)(?: is|['’]s| was) (?:wrong|incorrect|not right))\b"
)


@dataclass
class ReadAnswer:
    """What was read as the answer. `forms` are the candidates that give it, the most exact first."""

    forms: list[Candidate] = field(default_factory=list)
    rivals: list[Candidate] = field(default_factory=list)  # other values that are offered for it
    doubt: str = ""
    is_named: bool = False  # a chain says that it is the quantity asked
    is_plain: bool = True  # it is plainly offered as this question's answer


def last_withdrawal(rows: Sequence[TextRow]) -> int:
    """The place of the last row that disowns the work before it and is followed by more; 0 if none does."""
    last = max((at for at, row in enumerate(rows) if row.kind == "value" or re.search(r"\d", row.text)), default=0)
    return max((at for at, row in enumerate(rows[: last + 1]) if _DISOWNS.search(row.text)), default=0)


def gives_up(rows: Sequence[TextRow]) -> bool:
    """Whether the work ends by saying that there is no answer to be had."""
    return any(_GIVES_UP.search(row.text) for row in [each for each in rows if each.text.strip()][-2:])


def names(candidate: Candidate, question: GradedQuestion, quantity: Term | None = None) -> bool:
    """Whether the candidate's chain starts or ends with the question's quantity, or with the one given."""
    model, wanted = question.setting.model, quantity or question.quantity
    return wanted is not None and any(
        are_same(model, normal_form(model, each), normal_form(model, wanted)) for each in candidate.quantities
    )


def moment_asked(question: GradedQuestion) -> str:
    """`E`, `Var` or `SD`, if the question is about one of those and no other."""
    kinds = {part.kind for part in walk(*filter(None, [question.quantity])) if isinstance(part, Moment)}
    if kinds == {"Var"} and isinstance(question.query, Op) and question.query.operator == "sqrt":
        return "SD"
    return kinds.pop() if len(kinds) == 1 else ""


def may_answer(candidate: Candidate, question: GradedQuestion) -> bool:
    """Whether it is of the kind asked, and is not said to be something else."""
    if names(candidate, question):
        return candidate.passage.row.kind == "table" or candidate.strength > Strength.NONE
    if candidate.strength is Strength.NONE or candidate.passage.row.kind == "table":
        return False
    if candidate.quantities and _is_one_quantity(question):
        return False
    if (moment := moment_asked(question)) and (candidate.moment not in ("", moment) or candidate.outline is not None):
        return False
    value = candidate.value
    if not isinstance(question.query, Prob) or not is_rational(value) or 0 < value < 1:
        return not (value is not None and parameters(value) and not candidate.is_alone and not candidate.name)
    is_a_count = value.denominator == 1 and not candidate.is_a_percentage and candidate.outline is None
    return candidate.strength >= Strength.OFFERED and (
        candidate.outline is not None or candidate.is_alone or candidate.is_in_code or not is_a_count or value in (0, 1)
    )


def _is_one_quantity(question: GradedQuestion) -> bool:
    return isinstance(question.query, Prob | Moment)


def answer_among(candidates: Sequence[Candidate], question: GradedQuestion) -> ReadAnswer | None:
    """The last value that is offered for the question, or None if there is nothing that could be one."""
    pool = [each for each in candidates if may_answer(each, question)]
    valued = [each for each in pool if each.value is not None]
    named = [each for each in valued if names(each, question)]
    offered = [each for each in valued if each.strength >= Strength.OFFERED]
    stated = [each for each in valued if each in named or each.strength is Strength.STATED]
    mentioned = [each for each in valued if not each.is_given] or [each for each in valued if not each.name]
    if not (best := stated or offered or mentioned):
        return (
            ReadAnswer(doubt=max(pool, key=lambda each: each.strength).doubt)
            if any(each.doubt for each in pool)
            else None
        )
    last = best[-1]
    forms = [each for each in valued if each is last or (each.agrees_with(last) and _may_restate(each, last, pool))]
    forms.sort(key=lambda each: (_coarseness(each), each not in named, not each.is_worked, -pool.index(each)))
    others = [each for each in pool if each not in forms]
    return ReadAnswer(
        forms,
        [each for each in others if each.value is not None and _is_a_rival(each, forms, pool, question)],
        next(_doubts(others, forms, pool, question), ""),
        is_named=any(each in named for each in forms),
        is_plain=bool(stated or offered),
    )


def _may_restate(candidate: Candidate, last: Candidate, pool: Sequence[Candidate]) -> bool:
    """Whether the two agree by more than chance, which a number of one digit does with many."""
    is_coarse = _coarseness(candidate) > 2 or _coarseness(last) > 2
    is_beside = candidate.strength >= Strength.OFFERED and abs(pool.index(candidate) - pool.index(last)) <= 2
    return not candidate.is_given or candidate.value == last.value if not is_coarse else is_beside


def _coarseness(candidate: Candidate) -> Fraction:
    """0 for an exact expression, and up to 3 for a number of one digit."""
    digits = candidate.literal.significant_digits if candidate.literal else None
    return Fraction(0) if digits is None else Fraction(3, max(digits, 1))


def _is_a_rival(
    other: Candidate, forms: Sequence[Candidate], pool: Sequence[Candidate], question: GradedQuestion
) -> bool:
    """Whether a different value may also be meant as the answer."""
    last, at = max(map(pool.index, forms)), pool.index(other)
    is_named = any(names(form, question) for form in forms)
    if is_an_alternative(other, forms, question):
        return True
    if max(form.strength for form in forms) < Strength.OFFERED and not is_named:
        return not other.is_given and not any(other.is_used_by(each) for each in pool[at + 1 :])
    is_a_count = isinstance(question.query, Prob) and is_rational(other.value) and other.value.denominator == 1
    if other.strength < Strength.OFFERED or other.is_given or (is_a_count and other.value != 0):
        return False
    if at > last:
        return not other.name or other.is_in_code or any(form.is_used_by(other) for form in forms)
    if any(other.is_used_by(each) for each in pool[at + 1 :]):
        return False
    if is_rational(other.value) and is_rational(forms[0].value) and is_within(_A_MISCOPY, other.value, forms[0].value):
        return True
    if any(form.is_worked for form in forms) or is_named:
        return not other.is_worked and not other.name and other.is_alone and not other.is_stored
    if other.name and not other.is_in_code:
        return other.outline is not None and any(form.outline == other.outline for form in forms)
    is_concluded = any(_CONCLUDES.search(form.passage.context.before) for form in forms)
    is_the_only_work = other.is_worked and sum(each.is_worked for each in pool) == 1
    return is_the_only_work or other.is_alone or not is_concluded


def is_an_alternative(other: Candidate, forms: Sequence[Candidate], question: GradedQuestion) -> bool:
    """Whether the student says in so many words that this other value is the answer too."""
    is_stated = names(other, question) or other.strength is Strength.STATED
    return is_stated or any(_are_joined(other, form) for form in forms)


def _are_joined(one: Candidate, other: Candidate) -> bool:
    """Whether one sentence joins them by `or` or `and`."""
    first, second = one.passage.context, other.passage.context
    is_joined = any(re.match(r"(?i)\W*(?:or\b(?: \w+)?|and)\W*$", each.lead) for each in (first, second))
    return first.sentence == second.sentence and is_joined


def _doubts(
    others: Sequence[Candidate], forms: Sequence[Candidate], pool: Sequence[Candidate], question: GradedQuestion
) -> Iterator[str]:
    """Why something that could not be read may be the answer after all."""
    worked = [pool.index(form) for form in forms if form.is_worked]
    last = max(worked or map(pool.index, forms))
    is_in_words = any(not form.is_in_code for form in forms)
    for other in (each for each in others if each.doubt):
        is_later = pool.index(other) > last
        if (
            (other.is_in_code and other.strength >= Strength.OFFERED and (is_later or not worked))
            or (is_later and (names(other, question) or (other.is_in_code and not is_in_words)))
            or (
                is_later
                and other.strength >= Strength.OFFERED
                and not other.name
                and not other.passage.row.kind == "picture"
            )
        ):
            yield other.doubt


def share_out(
    stretch: Stretch, candidates: Sequence[Candidate], questions: Sequence[GradedQuestion]
) -> dict[GradedQuestion, ReadAnswer]:
    """The answers to several questions that stand together: by what each names, and else by their order."""
    found: dict[GradedQuestion, ReadAnswer] = {}
    for question in questions:
        own = [each for each in candidates if _is_plainly_for(each, question, questions)]
        if reading := answer_among(own, question):
            found[question] = reading
            restated = (
                each for each in candidates if each not in own and any(each.agrees_with(form) for form in reading.forms)
            )
            reading.forms += [each for each in restated if each.is_worked and each.value == reading.forms[0].value]
    waiting = [each for each in questions if each not in found]
    taken = [form for reading in found.values() for form in (*reading.forms, *reading.rivals)]
    left = [
        each
        for each in candidates
        if each.strength >= Strength.OFFERED
        and not any(each is form or each.agrees_with(form) for form in taken)
        and any(may_answer(each, question) for question in waiting)
    ]
    if len(waiting) == 1 and not stretch.holds_other_parts and (reading := answer_among(left, waiting[0])):
        reading.is_plain &= stretch.is_labelled and len(_distinct(left)) == 1
        return found | {waiting[0]: reading}
    for groups in () if stretch.holds_other_parts else _groupings(left):
        if len(groups) == len(waiting):
            readings = (
                (question, answer_among(group, question)) for question, group in zip(waiting, groups, strict=True)
            )
            return found | {question: reading for question, reading in readings if reading}
    return found


def _is_plainly_for(candidate: Candidate, question: GradedQuestion, questions: Sequence[GradedQuestion]) -> bool:
    """Whether its name or its words fit this question, and none of the others."""
    others = [each for each in questions if each is not question]
    if names(candidate, question):
        return not any(names(candidate, each) for each in others)
    if candidate.strength < Strength.OFFERED or not may_answer(candidate, question):
        return False
    if (moment := moment_asked(question)) and moment not in map(moment_asked, others):
        return candidate.moment == moment
    own = stems_in(question.heading.statement).difference(*(stems_in(each.heading.statement) for each in others))
    words = stems_in(f"{candidate.words} {candidate.name}")
    rivals = (stems_in(each.heading.statement) - stems_in(question.heading.statement) for each in others)
    return bool(own) and 2 * len(own & words) > len(own) and all(2 * len(each & words) <= len(each) for each in rivals)


def _distinct(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The candidates, with each value that is only said again joined to the one before it."""
    groups: list[list[Candidate]] = []
    for each in candidates:
        if groups and each.agrees_with(groups[-1][-1]):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def unused(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The different values that nothing later is worked out from."""
    groups = _distinct(candidates)
    return [
        group
        for at, group in enumerate(groups)
        if not any(group[-1].is_used_by(each) for later in groups[at + 1 :] for each in later)
    ]


def _groupings(candidates: Sequence[Candidate]) -> Iterator[list[list[Candidate]]]:
    yield _distinct(candidates)
    yield [[each] for each in candidates if each.is_worked or each.doubt]
    yield unused(candidates)
