"""Marks a question that is a claim: by a yes or a no, or by a proof."""

import re
from collections.abc import Iterator

from symprob.apps.grade.candidate import is_one_number
from symprob.apps.grade.event_phrases import has_a_slash
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.marks import Mark
from symprob.apps.grade.phrasing import LONGEST_SEARCHED
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.proofs import ProofReader, as_comparison
from symprob.apps.grade.stated_reasons import line_that_tests_overlap, tests_something_else
from symprob.apps.grade.working import Fault
from symprob.apps.grade.yes_or_no import Stance, leans_the_other_way, said_of, said_of_its_pair
from symprob.model.claims import Independence, Relation
from symprob.model.terms import Term, has_probability
from symprob.results import Verdict
from symprob.teaching.check.rounding.tolerance import lone_literal

_ASKS_FOR_A_PROOF = re.compile(r"(?i)\b(?:prove|show|derive|verify)\b(?! (?:your|all|the) work)")
_TRUE_OR_FALSE = re.compile(r"(?i)\btrue ?(?:or|/) ?false\b")
_SUPPOSES = re.compile(r"(?i)\b(?:if |case|suppos|assum|example|contradict|think|let \w+ ?=)")
_TESTS = re.compile(r"(?i)\b(?:if|whether|would)\b")


def claim_mark(work: QuestionWork, holds: bool) -> Mark | None:
    """The mark for a claim that `holds` or does not, or None if nothing is offered as the answer."""
    statement = work.question.heading.statement or ("" if work.other_questions else work.problem.setup)
    is_a_comparison = isinstance(work.question.query, Relation)
    is_asked = "?" in statement or _TRUE_OR_FALSE.search(f"{work.problem.setup} {statement}")
    wants_a_proof = holds and (_ASKS_FOR_A_PROOF.search(statement) or (is_a_comparison and not is_asked))
    if not wants_a_proof and (mark := _of_yes_or_no(work, holds, statement)):
        return mark
    return _of_proof(work) if holds and (wants_a_proof or is_a_comparison) else None


def _of_yes_or_no(work: QuestionWork, holds: bool, statement: str) -> Mark | None:
    stretch, claim = work.stretch, work.question.query
    others = [each for each in stretch.questions if isinstance(each.key, Verdict) and each is not work.question]
    said = said_of(claim, statement, work.part.rows, not others and (work.is_alone or stretch.is_labelled))
    if rivals := [each.heading.query for each in others if type(each.query) is type(claim)]:
        said = said_of_its_pair(work.question.heading.query, rivals, said, work.part.rows)
    if not said or stretch.holds_other_parts:
        return None
    stances, right = {each.stance for each in said}, Stance.of(holds)
    if len(stances) > 1 or Stance.UNCLEAR in stances:
        return work.read_from(work.mark("review", "it is unclear whether it says yes or no"), Passage(said[-1].row), "")
    if doubt := work.misgiving():
        mark = work.mark("review", doubt)
    elif right not in stances:
        is_taken_back = any(
            each.stance is right for each in said_of(claim, statement, [*stretch.later, *stretch.again], True)
        )
        is_wrong = work.is_placed and not is_taken_back and not leans_the_other_way(said[-1].stance, work.part.rows)
        mark = work.mark("wrong") if is_wrong else work.mark("review", "it is unclear whether this is the answer")
    elif isinstance(claim, Independence) and (line := line_that_tests_overlap(said)):
        mark = work.mark("review", f"line {line} may confuse independent events with events that cannot both happen")
    elif work.is_alone and tests_something_else(work):
        mark = work.mark("review", "its reason may not be a test of independence")
    elif work.is_alone and (faults := list(_wrong_steps(work, holds))):
        mark = work.mark("review", "the answer is right, but a step is in doubt", faults, "a step is in doubt")
    else:
        mark = work.mark("correct")
    return work.read_from(mark, Passage(said[-1].row), "yes" if Stance.AFFIRMS in stances else "no")


def _wrong_steps(work: QuestionWork, holds: bool) -> Iterator[Fault]:
    """Where the claim fails, an equation may be there only to be tested, so only arithmetic counts."""
    for passage in work.part.chains:
        for fault in work.checker.judge(work.checker.read(passage)).faults:
            step, is_tested = fault.judged.step, _TESTS.search(passage.row.text) is not None
            is_arithmetic = not (has_probability(step.left) and is_tested) and not has_probability(step.right)
            is_worked_out = step.link != "=" or (is_one_number(step.right) and not lone_literal(step.left))
            is_held_against = step.link == "=" and _is_a_given(work, step.right)
            if not fault.is_a_guess and (holds or (is_arithmetic and is_worked_out and not is_held_against)):
                yield fault


def _is_a_given(work: QuestionWork, term: Term) -> bool:
    """Whether a product is only being held against a given."""
    return work.checker.plain(term) in work.problem.givens and lone_literal(term) is not None


def _of_proof(work: QuestionWork) -> Mark | None:
    if (claim := as_comparison(work.question.setting.model, work.question.query)) is None:
        return None
    is_in_its_part = work.stretch.has_work
    reader = ProofReader(
        work.checker,
        claim,
        [each for part in ([work.part] if is_in_its_part else work.whole.parts) for each in part.chains],
    )
    if (attempt := reader.attempt()) is None:
        return None
    is_alone = work.is_alone and is_in_its_part
    faults = [fault for each in attempt.passages for fault in reader.findings(each).faults]
    beside = (each for each in reader.chains if is_alone and each not in attempt.passages)
    is_an_argument = not attempt.doubt or (is_alone and any(len(each.links) > 1 for each in attempt.passages))
    is_sure = work.stretch.is_sure and not any(has_a_slash(each.text) for each in attempt.passages)
    supposed = {each.casefold() for row in work.part.rows for each in _SUPPOSES.findall(row.text[:LONGEST_SEARCHED])}
    is_sure &= all(each in work.problem.text.casefold() for each in supposed)  # a step may hold under that
    if is_an_argument and is_sure and any(each.is_wrong and not each.may_be_rounding for each in faults):
        mark = work.mark("wrong", faults=faults)
    elif doubted := faults or [fault for each in beside for fault in reader.findings(each).faults]:
        mark = work.mark("review", faults=doubted)
    elif any(reader.findings(each).is_cut_short for each in attempt.passages):
        mark = work.mark("review", "it is past a limit")
    elif is_alone and (doubt := work.misgiving()):
        mark = work.mark("review", doubt)
    elif line := reader.line_of_a_false_identity():
        mark = work.mark("review", f"line {line} equates two events that are not the same")
    else:
        mark = work.mark("review" if attempt.doubt else "correct", attempt.doubt)
    return work.read_from(mark, attempt.passages[-1], "")
