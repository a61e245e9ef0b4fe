"""Marks a question whose answer is one number or formula. The key takes no part in choosing the answer."""

from collections.abc import Sequence
from dataclasses import replace

from symprob.apps.grade.answers import names
from symprob.apps.grade.carrying import WrongResult, is_a_slip, is_carried, is_inherited
from symprob.apps.grade.choice import answer_for
from symprob.apps.grade.closeness import Fit, ValueJudge
from symprob.apps.grade.credit_doubts import doubts_of_credit
from symprob.apps.grade.judged_answer import JudgedAnswer
from symprob.apps.grade.marks import FROM_AN_EARLIER_PART, IN_DOUBT, Mark
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.working import Fault, Findings
from symprob.apps.grade.wrong_doubts import doubts_of_wrong
from symprob.maths.numbers import parameters


def value_mark(work: QuestionWork, judge: ValueJudge) -> Mark | None:
    """The mark, or None if nothing is offered as the answer."""
    read = answer_for(work)
    if read is None:
        return None
    return _mark(JudgedAnswer(work, judge, read)) if read.forms else work.mark("review", read.doubt)


def _mark(answer: JudgedAnswer) -> Mark:
    work, best, faults = answer.work, answer.best, answer.faults()
    if answer.read.doubt:
        mark = work.mark("review", answer.read.doubt)
    elif answer.fit is Fit.RIGHT:
        mark = _right(answer, faults)
    elif answer.fit is not Fit.WRONG:
        mark = work.mark("review", f"{best.text} {answer.fit.value}", faults, IN_DOUBT)
    elif Fit.RIGHT in answer.fits.values():
        mark = work.mark("review", f"its working gives {best.text}, which only rounds right", faults, IN_DOUBT)
    else:
        mark = _carried(answer, faults) or _wrong(answer)
    meant, key = answer.judge.as_meant(best), answer.judge.key
    if (
        answer.fit not in (Fit.RIGHT, Fit.ONE_DIGIT)
        and meant.value is not None
        and not parameters(meant.value)
        and not parameters(key)
    ):
        is_marked = mark.status != "review"
        answer.earlier.append(WrongResult(answer.judge.quantity, meant, meant.value, key, is_marked))
    return work.read_from(mark, best.passage, best.text)


def _right(answer: JudgedAnswer, faults: Sequence[Fault]) -> Mark:
    work = answer.work
    own = [work.findings(form.passage) for form in answer.read.forms if form.passage.links]
    if _is_by_another_method(answer, own):
        fit = Fit.OTHER_METHOD if answer.question.approximation else Fit.APPROXIMATE
        return work.mark("review", f"{answer.best.text} {fit.value}", hint=IN_DOUBT)
    if faults:
        return work.mark("review", "the number is right, but a step is in doubt", faults, "a step is in doubt")
    workings = [form for form in answer.read.forms if form.is_worked]
    if workings and all(map(answer.judge.is_right_by_luck, workings)):
        return work.mark("review", f"the working for {answer.best.text} is not the quantity asked", hint=IN_DOUBT)
    if doubt := next(doubts_of_credit(answer), ""):
        return work.mark("review", doubt)
    work.whole.credited.update(answer.read.forms)
    notes = [*(note for each in own for note in each.roundings), *answer.notes_on_unread_working()]
    return work.mark("correct", "\n".join(dict.fromkeys(notes)))


def _is_by_another_method(answer: JudgedAnswer, own: Sequence[Findings]) -> bool:
    """Whether its working is an approximation that was not asked for, though it rounds to the right number."""
    worked = (answer.judge.findings(form) for form in answer.read.forms if form.is_worked)
    used = (step.approximation for each in (*own, *worked) for step in each.steps if step.approximation)
    return any(each.method != answer.question.approximation and each.value != answer.judge.key for each in used)


def _carried(answer: JudgedAnswer, faults: Sequence[Fault]) -> Mark | None:
    found = next((form for form in answer.read.forms if is_carried(answer.judge, form, answer.earlier)), None)
    if found is None:
        return None
    marked = [each for each in answer.earlier if each.is_marked]
    is_sound = is_carried(answer.judge, found, marked) and all(
        is_inherited(answer.judge, each, marked) for each in faults
    )
    if is_sound and answer.read.is_plain and not any(doubts_of_credit(answer)):
        return answer.work.mark("carried", "it rightly uses the wrong answer of an earlier part")
    return answer.work.mark("review", FROM_AN_EARLIER_PART)


def _wrong(answer: JudgedAnswer) -> Mark:
    work, best = answer.work, answer.best
    if doubt := next(doubts_of_wrong(answer), ""):
        return work.mark("review", doubt, hint=IN_DOUBT)
    is_named = names(best, answer.question)
    is_named &= not answer.question.approximation
    findings = work.findings(best.passage) if is_named else answer.judge.findings(best)
    wrong = [fault for fault in findings.faults if fault.is_wrong]
    if findings.is_cut_short or not wrong:
        return work.mark("review", f"{best.text} could not be judged", findings.faults)
    if all(fault.may_be_rounding for fault in wrong):
        return work.mark("review", "it may be off only by rounding too early", wrong, IN_DOUBT)
    return replace(work.mark("wrong", faults=wrong), is_a_slip=is_a_slip(answer.judge, findings))
