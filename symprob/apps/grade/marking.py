"""Gives each question of one problem its status, by the table in docs/grading.md."""

from symprob.apps.grade.chosen_class import class_mark
from symprob.apps.grade.claim_marks import claim_mark
from symprob.apps.grade.closeness import ValueJudge
from symprob.apps.grade.formula_marks import formula_mark
from symprob.apps.grade.loose_typing import has_a_tie
from symprob.apps.grade.marks import Mark
from symprob.apps.grade.problem_work import ProblemWork, QuestionWork
from symprob.apps.grade.stated_reasons import false_reason
from symprob.apps.grade.table_marks import table_mark
from symprob.apps.grade.unanswered import unanswered_mark
from symprob.apps.grade.value_marks import value_mark
from symprob.model.terms import Term
from symprob.results import Choice, Table, ValueAnswer, Verdict


def marks_for(whole: ProblemWork) -> list[Mark]:
    """One for each question, in order, since a later one may carry an earlier one's error."""
    marks = []
    for question in whole.problem.questions:
        reason = "judging it is past a limit"
        mark = Mark(question.heading, "review", reason, reason)
        with whole.checkers[question].or_not_at_all():
            work = QuestionWork(whole, question)
            mark = _unless_in_doubt(work, _of_its_answer(work) or unanswered_mark(work))
            if mark.status != "correct" and isinstance(question.key, Table):
                whole.open_entries.update(each.value for each in work.own if each.value is not None)
        if mark.status != "correct" and isinstance(question.key, ValueAnswer):
            whole.open_keys.append(question.key.exact)
        whole.is_right_so_far &= mark.status == "correct"
        marks.append(mark)
    return marks


def _unless_in_doubt(work: QuestionWork, mark: Mark) -> Mark:
    """The doubts that hold for any kind of answer."""
    if mark.status in ("correct", "carried") and (doubt := false_reason(work)):
        return mark.doubted(doubt)
    parts = [work.part] if work.stretch.has_work else work.whole.parts
    ties = (row.line for part in parts for row in part.rows if has_a_tie(row.text))
    if mark.status == "wrong" and (line := next(ties, None)):
        return mark.doubted(f"a `~` in line {line} may be a space, or `not`")
    return mark


def _of_its_answer(work: QuestionWork) -> Mark | None:
    match work.question.key, work.question.quantity:
        case ValueAnswer(exact=key), Term() as quantity if work.question.asks_for_a_function:
            return formula_mark(work, quantity, key)
        case ValueAnswer(exact=key), Term() as quantity:
            judge = ValueJudge(work.checker, work.problem, work.question, quantity, key, work.everywhere)
            return value_mark(work, judge)
        case Verdict(), _ if work.question.holds is not None:
            return claim_mark(work, work.question.holds)
        case Table() | Choice(), Term() as quantity:
            return table_mark(work, quantity) or class_mark(work)
    return None
