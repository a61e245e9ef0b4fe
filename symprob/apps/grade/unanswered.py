"""Marks a question for which no answer was read. It is `missing` only if nothing in the problem could be one."""

import re

from symprob.apps.grade.answers import answer_among, may_answer, names
from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Strength, final_results
from symprob.apps.grade.marks import Mark
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.problem_work import PartWork, QuestionWork
from symprob.apps.grade.sameness import are_one_quantity
from symprob.apps.grade.tidying import LINK
from symprob.apps.grade.vocabulary import NUMBER, numbers_in_text
from symprob.apps.grade.yes_or_no import said_of
from symprob.model.terms import Prob
from symprob.results import ValueAnswer

_RUNS_ON = re.compile(r"(?im)^\W*(?:[b-h]|yes|no)\b|\A.*\b(?:[b-h]|yes|no)\b|^[^=≈\n]*P\(")


def unanswered_mark(work: QuestionWork) -> Mark:
    if _is_missing(work):
        return work.mark("missing", "no answer was found")
    doubt = next((each.doubt for each in work.own if each.doubt), "no answer could be told from the rest of the work")
    return work.mark("review", doubt)


def _is_missing(work: QuestionWork) -> bool:
    stretch = work.stretch
    is_its_own = stretch.is_labelled or not work.other_questions
    if not stretch.is_sure or any(map(is_work, (*stretch.later, *stretch.again))) or (is_its_own and stretch.has_work):
        return False
    if stretch.may_be_answered:
        return False
    written = " ".join(row.written for row in stretch.rows)
    if is_its_own and len(re.findall(LINK, written)) > len(re.findall(LINK, work.problem.text)):
        return False  # it only reads like a task
    unlabelled = [part for part in work.whole.parts if not part.stretch.is_labelled]
    may_hold_it = work.whole.parts if work.question.asks_for_a_function and not stretch.is_labelled else unlabelled
    if work.question.takes_calculus and any(part.stretch.has_work for part in may_hold_it):
        return False  # a formula or an integral is no value, and may yet be the answer
    if any(_may_be_among_unlabelled(work, part) for part in unlabelled):
        return False
    may_have_it = _may_be_in if _is_left_blank(work) else _may_have_run_into
    return not any(may_have_it(work, part) for part in work.whole.parts if part.stretch.is_labelled)


def _is_left_blank(work: QuestionWork) -> bool:
    """Whether its label stands where its answer would, and not in a list of statements above the work."""
    questions, end = work.problem.questions, max((row.block for row in work.stretch.rows), default=0)
    earlier = set(questions[: questions.index(work.question)])
    rows = (row for part in work.whole.parts if earlier.intersection(part.stretch.questions) for row in part.rows)
    above = [row.block <= end for row in rows if is_work(row)]
    return work.stretch.is_labelled and bool(above) and all(above)


def _may_be_in(work: QuestionWork, part: PartWork) -> bool:
    """Whether the part holds a picture, a value that names the question or is right for it, or more that follows."""
    (own, later, _), key = work.values[part], work.question.key
    if any(each.strength >= Strength.OFFERED for each in later):
        return True
    offered = (each for each in own if each.moment or (each.strength >= Strength.OFFERED and not each.is_given))
    unnamed = (each for each in offered if not each.quantities)
    is_right = isinstance(key, ValueAnswer) and any(each.stands_for(key.exact) for each in unnamed)
    return is_right or any(each.passage.row.kind == "picture" or names(each, work.question) for each in own)


def _may_have_run_into(work: QuestionWork, part: PartWork) -> bool:
    """Whether another part goes on past its own answer, so that this one may only lack its label."""
    (own, _, again), stretch = work.values[part], part.stretch
    if _may_be_in(work, part) or again or stretch.is_repeated or any(each.doubt for each in own):
        return True
    if not stretch.questions:  # a label that the sheet lacks may be this one's, miscounted
        return stretch.has_work
    if any(each.quantity is None for each in stretch.questions):
        return False
    values = [each for each in own if each.value is not None and each.strength > Strength.NONE and not each.is_given]
    results = [each for each in values if not each.quantities or any(names(each, asked) for asked in stretch.questions)]
    if len(final_results(results)) > len(stretch.questions):
        return True
    spans = [each.passage.span for each in own]
    last = max(spans, key=lambda span: (span.last, -span.left), default=None)
    return last is not None and _RUNS_ON.search(last.text_after(part.rows)) is not None


def _are_of_one_event(one: GradedQuestion, other: GradedQuestion) -> bool:
    return isinstance(one.query, Prob) and isinstance(other.query, Prob) and one.query.event == other.query.event


def _may_be_among_unlabelled(work: QuestionWork, part: PartWork) -> bool:
    """Whether the part holds anything but givens and chains that name other quantities."""
    own, question, model = work.values[part].own, work.question, work.question.setting.model
    has_a_comment = any(row.kind == "comment" and NUMBER.search(row.text) for row in part.rows)
    cells = (each for row in part.rows if row.kind == "table" for each in numbers_in_text(row.text))
    has_a_table = not work.problem.givens.issuperset(cells)
    if _may_be_in(work, part) or has_a_comment or has_a_table or any(each.doubt for each in own):
        return True
    chains = [work.checker.read(each) for each in part.chains]
    if question.quantity is None:
        is_an_argument = any(all(side.value is None for side in chain.sides) for chain in chains)
        if is_an_argument or said_of(question.query, "", part.rows, True):
            return True
    elif any(are_one_quantity(model, first, question.quantity) for chain in chains if (first := chain.sides[0].term)):
        return True
    alike = (each for each in work.other_questions if _are_of_one_event(each, question))
    for other in alike:  # of two answers to that, the second may be meant for this
        if (read := answer_among([each for each in own if names(each, other)], other)) and read.rivals:
            return True
    named = [each for each in own if each.quantities]
    loose = (
        each for each in own if not each.quantities and not each.is_given and not any(map(each.agrees_with, named))
    )
    return any(
        may_answer(each, question) and (question.quantity or each.strength >= Strength.OFFERED) for each in loose
    )
