"""Says where a question's answer is looked for, and in which order. It never sees the key."""

import re
from dataclasses import replace

from symprob.apps.grade.answers import ReadAnswer, answer_among, names
from symprob.apps.grade.candidate import Candidate, Strength
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.phrasing import CONCLUDES
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.sharing import share_out
from symprob.apps.grade.vocabulary import numbers_in_text
from symprob.model.terms import Prob
from symprob.results import ValueAnswer

_IMPOSSIBLE = re.compile(
    r"(?i)\W*(?:\w+\W+){0,3}(?<!not )(?:impossible|not possible|can ?not (?:happen|have|get|roll))\b"
    r"(?! to (?:say|tell|know|determine|calculate|compute|find|answer))"
)


def answer_for(work: QuestionWork) -> ReadAnswer | None:
    """The answer under its part; else a chain that names it anywhere in the problem; else one in the later rows."""
    question, read = work.question, _under_its_part(work)
    if read and (read.is_named or read.is_plain or read.doubt):
        return read
    if work.is_asked_once:
        elsewhere = [each for part, values in work.values.items() if part is not work.part for each in values.own]
        for others in (elsewhere, work.later):
            if named := answer_among([each for each in others if names(each, question)], question):
                return replace(named, is_plain=others is elsewhere and not _is_apart_from(work, named))
    if work.is_alone and (read is None or read.forms[0].is_given) and (later := answer_among(work.later, question)):
        return replace(later, is_plain=False)
    return read or _impossible(work) or _boxed(work) or _under_its_label_again(work)


def _is_apart_from(work: QuestionWork, read: ReadAnswer) -> bool:
    """Whether the part has work of its own, or was left blank below the part that the chain is a step of."""
    if not work.stretch.is_labelled or work.stretch.has_work:
        return work.stretch.is_labelled
    labelled = (values.own for part, values in work.values.items() if part.stretch.is_labelled)
    return any(form in own for own in labelled for form in read.forms)


def _under_its_label_again(work: QuestionWork) -> ReadAnswer | None:
    """Where a copy of the handout comes first, the part's first label has only words under it."""
    if any(each.value is not None and each.strength >= Strength.OFFERED and not each.is_given for each in work.own):
        return None
    valued = [each for each in work.stretch.questions if isinstance(each.key, ValueAnswer)]
    if work.is_alone:
        read = answer_among(work.again, work.question)
    else:
        read = share_out(work.part, work.again, valued).get(work.question) if work.again else None
    return read and replace(read, is_plain=False)


def _boxed(work: QuestionWork) -> ReadAnswer | None:
    """The value of another quantity, if the part ends by setting it off as the answer, in a box or with `Ans`."""
    if not (work.is_alone and work.is_placed and work.own and (last := work.own[-1]).is_worked and last.quantities):
        return None
    after = last.passage.span.text_after(work.part.rows)
    is_set_off = any(each.strip() == last.text for row in work.part.rows for each in row.stressed)
    ends_so = re.fullmatch(rf"(?i)\W*(?:ans(?:wer)?\W*){'?' * is_set_off}", after) is not None
    is_anothers = any(names(last, each) for each in work.other_questions)
    return ReadAnswer([last]) if ends_so and last.strength >= Strength.OFFERED and not is_anothers else None


def _impossible(work: QuestionWork) -> ReadAnswer | None:
    """A probability of 0, if the part opens by saying that the event cannot happen."""
    row = next(filter(is_work, work.part.rows), None)
    if not (row and work.is_alone and isinstance(work.question.query, Prob) and _IMPOSSIBLE.match(row.text)):
        return None
    return ReadAnswer([Candidate.of_number(Passage(row), work.checker.side("0"))], is_plain=False)


def _under_its_part(work: QuestionWork) -> ReadAnswer | None:
    question, stretch = work.question, work.stretch
    if not work.is_alone:
        shared, place = work.whole.shared, (work.checker, work.part)
        if place not in shared:
            valued = [each for each in stretch.questions if isinstance(each.key, ValueAnswer)]
            shared[place] = share_out(work.part, work.own, valued)
        return shared[place].get(question)
    read = answer_among(work.own, question, _result(work))
    if read and not read.is_named and not stretch.is_labelled and question is not work.problem.questions[0]:
        read.is_plain = False
    return read


def _result(work: QuestionWork) -> Candidate | None:
    """The part's last value, if it is the only one worked out or shown, or a conclusion. It may equal a given."""
    values = [each for each in work.own if each.value is not None and each.strength > Strength.NONE]
    shown = [each for each in values if each.passage.links or ((code := each.passage.row.result) and code.is_shown)]
    if len(values) == 1 and values[0].is_led_to and work.stretch.is_labelled:
        return values[0]
    if not shown or (last := shown[-1]) is not values[-1]:
        return None
    is_concluded = CONCLUDES.search(last.passage.context.before) and not work.other_questions
    is_the_only_one = work.stretch.is_labelled and all(each.value == last.value for each in shown)
    setup = "" if last.name or last.is_in_code else work.problem.setup
    is_copied = last.value in set(numbers_in_text(f"{setup} {work.question.heading.statement}"))
    return last if (is_concluded or is_the_only_one) and not is_copied else None
