"""Gives each question of one problem its status, by the table in docs/grading.md."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import dropwhile, takewhile

from symprob.apps.grade.answers import (
    ReadAnswer,
    gives_up,
    is_an_alternative,
    moment_asked,
    answer_among,
    last_withdrawal,
    may_answer,
    names,
    share_out,
    unused,
)
from symprob.apps.grade.assignment import GradedQuestion, SheetProblem
from symprob.apps.grade.offered import Candidate, CandidateReader, Strength
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.marks import Mark, Status
from symprob.apps.grade.part_finder import Stretch, is_work
from symprob.apps.grade.proofs import ProofReader, as_comparison
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.tidying import BREAK
from symprob.apps.grade.value_marks import DOUBTS, Fit, ValueJudge, WrongResult
from symprob.apps.grade.vocabulary import NUMBER, numbers_in_text, stems_in
from symprob.apps.grade.working import Checker, Fault, Findings, ReadChain
from symprob.apps.grade.yes_or_no import said_of
from symprob.maths.numbers import is_rational
from symprob.model.claims import Independence, Relation
from symprob.model.terms import Term, has_probability, measures_in
from symprob.results import Choice, Table, ValueAnswer, Verdict
from symprob.teaching.check.rounding.tolerance import lone_literal

_WORST_FIRST: tuple[Status, ...] = ("wrong", "review", "missing", "carried", "correct")
_ASKS_FOR_A_PROOF = re.compile(r"(?i)\b(?:prove|show|derive|verify)\b")


@dataclass(frozen=True, eq=False)
class PartWork:
    """A stretch with its passages. Those that the student withdrew are left out."""

    stretch: Stretch
    passages: list[Passage]
    later: list[Passage]

    @property
    def rows(self) -> list[TextRow]:
        return self.stretch.rows[last_withdrawal(self.stretch.rows) :]


class Marker:
    """Marks one problem under one matching of the student's names. `checkers` has one for each question."""

    def __init__(
        self, problem: SheetProblem, parts: Sequence[PartWork], checkers: dict[GradedQuestion, Checker]
    ) -> None:
        self.problem, self.parts, self.checkers = problem, parts, checkers
        self.wrong_results: list[WrongResult] = []
        self._read: dict[Checker, dict[PartWork, tuple[list[Candidate], list[Candidate]]]] = {}

    def marks(self) -> list[Mark]:
        return [_Question(self, question).mark() for question in self.problem.questions]

    def candidates(self, checker: Checker) -> dict[PartWork, tuple[list[Candidate], list[Candidate]]]:
        """Those of each part, and those that come later. They are read in the file's order, for the sake of `let`."""
        if checker not in self._read:
            reader = CandidateReader(self.problem, checker)
            ordered = sorted(self.parts, key=lambda part: min((row.block for row in part.stretch.rows), default=0))
            self._read[checker] = {
                part: (list(reader.candidates(part.passages)), list(reader.candidates(part.later))) for part in ordered
            }
        return self._read[checker]


class _Question:
    """Finds and judges the answer to one question."""

    def __init__(self, marker: Marker, question: GradedQuestion) -> None:
        self.marker, self.problem, self.question = marker, marker.problem, question
        self.checker = marker.checkers[question]
        self.read = marker.candidates(self.checker)
        self.part = next(part for part in marker.parts if question in part.stretch.questions)
        self.stretch = self.part.stretch
        self.own, self.later = self.read[self.part]
        self.everywhere = [each for own, later in self.read.values() for each in (*own, *later)]
        self.is_alone = len(self.stretch.questions) == 1 and not self.stretch.holds_other_parts

    def mark(self) -> Mark:
        match self.question.key, self.question.quantity:
            case ValueAnswer(exact=key), Term() as quantity:
                found = self._of_value(ValueJudge(self.checker, self.problem, self.question, quantity, key))
            case Verdict(verdict="yes" | "no" as verdict), _:
                found = self._of_claim(verdict == "yes")
            case Table() | Choice(), Term() as quantity:
                found = self._of_whole(quantity) or self._of_rows()
            case _:
                found = None
        return found or self._unanswered()

    def _mark(self, status: Status, reason: str = "", hint: str | None = None) -> Mark:
        return Mark(self.question.heading, status, reason, reason if hint is None else hint)

    def _from(self, mark: Mark, found: Candidate) -> Mark:
        described = self.checker.matching.described(found.passage.text)
        return replace(mark, answer=found.text, line=found.passage.row.line, chain=found.quote, names=described)

    # Numbers and formulas.

    def _reading(self) -> ReadAnswer | None:
        question = self.question
        if self.is_alone:
            found = answer_among(self.own, question)
            if (
                found
                and not self.stretch.is_labelled
                and question is not self.problem.questions[0]
                and not found.is_named
            ):
                found.is_plain = False
        else:
            valued = [each for each in self.stretch.questions if isinstance(each.key, ValueAnswer)]
            found = share_out(self.stretch, self.own, valued).get(question)
        if found and (found.is_named or found.is_plain or found.doubt):
            return found
        is_asked_once = sum(each.query == question.query for each in self.problem.questions) == 1
        elsewhere = [each for part, (own, _) in self.read.items() for each in own if part is not self.part]
        for others in (elsewhere, self.later) if is_asked_once else ():
            if named := answer_among([each for each in others if names(each, question)], question):
                return replace(named, is_plain=others is elsewhere)
        if found is None and self.is_alone and (found := answer_among(self.later, question)):
            found.is_plain = False
        return found

    def _of_value(self, judge: ValueJudge) -> Mark | None:
        reading = self._reading()
        if reading is None or not reading.forms:
            return reading and self._mark("review", reading.doubt)
        faults, roundings = self._faults(reading)
        fits = [judge.fit(form) for form in reading.forms]
        best = next((form for form in reading.forms if form.is_worked and judge.fit(form) is fits[0]), reading.forms[0])
        if reading.doubt:
            mark = self._mark("review", reading.doubt)
        elif Fit.RIGHT in fits and Fit.WRONG not in fits and fits[0] is not Fit.EARLY_ROUNDING:
            best = best if fits[0] is Fit.RIGHT else reading.forms[fits.index(Fit.RIGHT)]
            mark = self._right(judge, reading, best, faults, roundings)
        elif fits[0] is not Fit.WRONG:
            mark = self._with_faults(
                self._mark("review", DOUBTS.get(fits[0], "two different answers are offered").format(best.text)), faults
            )
        elif set(fits) != {Fit.WRONG} and Fit.RIGHT in fits:
            mark = self._mark(
                "review",
                f"its working gives {best.text}, which only rounds to the right number",
                f"its working gives {best.text}",
            )
        else:
            mark = self._not_right(judge, reading, best, faults)
        meant = judge.as_meant(best)
        if (
            Fit.RIGHT not in fits
            and fits[0] is not Fit.ONE_DIGIT
            and is_rational(meant.value)
            and is_rational(judge.key)
        ):
            self.marker.wrong_results.append(
                WrongResult(judge.quantity, meant, Fraction(meant.value), Fraction(judge.key), mark.status != "review")
            )
        return self._from(mark, best)

    def _work_for(self, reading: ReadAnswer) -> list[Passage]:
        """The chains of the answer itself, and then the others that lead up to it or stand under its part."""
        own = list(dict.fromkeys(form.passage for form in reading.forms))
        passages = [*self.part.passages, *(self.part.later if own[0] in self.part.later else ())]
        if not self.is_alone or own[0] not in passages:
            passages = passages[: passages.index(own[0])] if own[0] in passages else []
        others = [each for each in self.problem.questions if each is not self.question]
        answering = {each.passage for each in self.everywhere if any(names(each, other) for other in others)}
        rest = (each for each in passages if each not in own and each not in answering and each.row.kind != "table")
        return [each for each in (*own, *rest) if each.links]

    def _faults(self, reading: ReadAnswer) -> tuple[list[Fault], list[str]]:
        """What is wrong or undecided in the work for the answer, and notes on the roundings in its own chains."""
        work = self._work_for(reading)
        found = {
            each: self.checker.judge(self.checker.read(each)) for each in sorted(work, key=lambda each: each.row.block)
        }
        notes = [note for form in reading.forms if form.passage in found for note in found[form.passage].roundings]
        return [fault for each in work for fault in found[each].faults if not fault.is_a_guess], list(
            dict.fromkeys(notes)
        )

    def _right(
        self, judge: ValueJudge, reading: ReadAnswer, best: Candidate, faults: list[Fault], notes: list[str]
    ) -> Mark:
        if best.chain and best.is_worked:
            judge.findings(judge.as_meant(best))  # so that later parts may use its rounded result
        if rivals := [each for each in reading.rivals if judge.fit(each) not in (Fit.RIGHT, Fit.ONE_DIGIT)]:
            return self._mark("review", f"two different answers are offered: {rivals[-1].text} and {best.text}")
        if not reading.is_plain and not reading.is_named and best.is_given:
            return self._mark("review", f"{best.text} may only restate a given")
        if faults:
            return self._with_faults(
                self._mark("review", "the number is right, but a step is in doubt", "a step is in doubt"), faults
            )
        if gives_up(self.stretch.rows):
            return self._mark("review", "it ends by saying that there is no answer")
        for passage in self._work_for(reading):
            if step := self.checker.lawless_step(self.checker.read(passage)):
                return self._mark("review", f"step {step} in line {passage.row.line} is no law of probability")
        return self._mark("correct", "\n".join(notes))

    def _not_right(self, judge: ValueJudge, reading: ReadAnswer, best: Candidate, faults: list[Fault]) -> Mark:
        earlier = self.marker.wrong_results
        worked = [form for form in reading.forms if judge.is_carried(form, earlier)]
        if worked:
            is_sure = judge.is_carried(worked[0], [each for each in earlier if each.is_marked])
            is_sound = all(self._puts_numbers_in(fault) for fault in faults)
            if is_sure and is_sound and reading.is_plain and not reading.rivals:
                return self._mark("carried", "it rightly uses the wrong answer of an earlier part")
            return self._mark("review", "it may rightly use the answer of an earlier part, which is not right")
        if doubt := next(self._doubts_of_wrong(judge, reading, best), ""):
            return self._mark("review", doubt, "a person will look at this answer")
        meant = judge.as_meant(best)
        assert meant.chain is not None
        is_named = names(best, self.question) and not best.is_in_code
        findings = (
            self.checker.judge(self.checker.read(best.passage)) if is_named else _as_own_steps(judge.findings(meant))
        )
        wrong = [fault for fault in findings.faults if fault.is_wrong]
        if findings.is_cut_short or not wrong or all(fault.may_be_rounding for fault in wrong):
            doubt = (
                "it may be off only by rounding too early" if wrong else "it is unclear where its text starts or ends"
            )
            return self._with_faults(self._mark("review", doubt), findings.faults)
        return replace(self._with_faults(self._mark("wrong"), wrong), is_a_slip=judge.is_a_slip(findings))

    def _puts_numbers_in(self, fault: Fault) -> bool:
        """Whether it is the step at which an earlier result comes in."""
        left, right = fault.judged.step.sides
        return bool(set(measures_in(left)) - set(measures_in(right))) and (
            not has_probability(right) or bool(NUMBER.search(repr(right)))
        )

    def _doubts_of_wrong(self, judge: ValueJudge, reading: ReadAnswer, best: Candidate) -> Iterator[str]:
        """Why a number that is not right may not be the answer, or may not be for this question."""
        if not reading.is_plain or not (self.stretch.is_sure or (reading.is_named and len(self.problem.label) == 0)):
            yield f"it is unclear whether {best.text} is meant as the answer"
        if all(form.is_stored for form in reading.forms):
            yield f"{best.text} is the output of code that is not plain arithmetic"
        for other in (each for each in reading.rivals if is_an_alternative(each, reading.forms, self.question)):
            yield f"two different answers are offered: {other.text} and {best.text}"
        leading = takewhile(lambda each: each not in reading.forms, self.own)
        work = [
            *reading.forms,
            *(each for each in leading if each.strength >= Strength.OFFERED and each.value is not None),
        ]
        if not reading.is_named and not any(map(self._is_on_topic, work)):
            yield f"{best.text} may belong to something else"
        for other in self.everywhere:
            if other not in reading.forms and other.passage is not best.passage and self._may_be_right(judge, other):
                yield f"line {other.passage.row.line} has {other.text}, which may be the answer"
        for other in (*self.own, *self.later):
            if (
                other.doubt
                and may_answer(other, self.question)
                and not (reading.is_named and other.name and not other.quantities)
            ):
                yield other.doubt
        if not reading.is_named and any(each.strength >= Strength.OFFERED and not each.is_given for each in self.later):
            yield "more work follows, which may hold the answer"
        if found := next(self._right_numbers_in(judge, (*self.stretch.rows, *self.stretch.later)), None):
            yield f"line {found.line} has the right number, which may be the answer"
        if not reading.is_named:
            for other in self.problem.questions:
                is_its_answer = isinstance(other.key, ValueAnswer) and judge.as_meant(best).is_a_rounding_of(
                    other.key.exact
                )
                if is_its_answer and other is not self.question and is_rational(best.value):
                    yield f"{best.text} answers another part"
        if not best.is_worked and judge.may_be_carried(best, self.marker.wrong_results):
            yield "it may rightly use the answer of an earlier part, which is not right"

    def _is_on_topic(self, form: Candidate) -> bool:
        """Whether it is tied to this problem by more than its place: by the givens, or by its words."""
        givens = {*self.problem.givens, *numbers_in_text(self.question.heading.query)} - {0, 1, 2, 100}
        givens |= {1 - each for each in givens} | {
            each.value for each in self.everywhere if is_rational(each.value) and each is not form and each.is_worked
        }
        if form.is_worked and not givens.isdisjoint(form.inputs):
            return True
        topic = {
            each
            for each in stems_in(f"{self.problem.text} {self.problem.facts}")
            if each[0].isalpha() and len(each) > 2
        }
        first = next((row for row in self.stretch.rows if is_work(row)), None)
        is_first = form.passage.row is first and self.stretch.is_sure
        is_terse = (
            form.is_alone or form.strength is Strength.STATED or bool(re.search(r"(?i)probab|chance", form.words))
        )
        shared = len(stems_in(f"{form.words} {form.name}") & topic) + bool(
            form.moment and form.moment == moment_asked(self.question)
        )
        return shared > 1 or (is_first and (is_terse or bool(shared)) and not form.is_in_code)

    def _may_be_right(self, judge: ValueJudge, other: Candidate) -> bool:
        if other.value is None or (other.is_given and other not in self.own) or (other.is_given and other.quantities):
            return False
        is_a_step = other.is_in_code and other.strength < Strength.OFFERED
        if is_a_step and any(other.is_used_by(each) for each in self.own if each.strength >= Strength.OFFERED):
            return False
        if other in self.own and other.strength >= Strength.OFFERED and may_answer(other, self.question):
            return judge.fit(other) is not Fit.WRONG or judge.is_carried(other, self.marker.wrong_results)
        is_coarse = other.literal is not None and other.literal.significant_digits < 2 and other.value != judge.key
        sides = [side for side in (other.chain.sides if other.chain else ()) if side.value == judge.key]
        return (other.stands_for(judge.key) and not is_coarse) or bool(sides)

    def _right_numbers_in(self, judge: ValueJudge, rows: Sequence[TextRow]) -> Iterator[TextRow]:
        """The rows with the key among their digits, where no candidate was read: in comments and tables."""
        for row in rows:
            text = row.result.comment if row.result else row.text if row.kind in ("comment", "table") else ""
            for number in NUMBER.findall(text)[:50]:
                side = self.checker.side(number)
                literal = side.term and lone_literal(side.term)
                found = Candidate(Passage(row), Strength.NONE, side.value, number, literal or None)
                if literal and literal.significant_digits > 1 and found.stands_for(judge.key):
                    yield row

    def _with_faults(self, mark: Mark, faults: Sequence[Fault]) -> Mark:
        wrong = next((each for each in faults if each.is_wrong and not each.judged.drift), None)
        reasons, hints = [mark.reason], [mark.hint]
        for fault in faults[:3]:
            place = f"step {fault.step}" if fault.step else "its first line"
            if fault.is_a_guess:
                verdict = f"{place} fails as it was read, but it is unclear where its text starts or ends"
            else:
                verdict = f"{place} is {'wrong' if fault.is_wrong else 'undecided'}"
            reasons.append(f"{verdict}: {fault.reason}" if fault.reason and not fault.is_a_guess else verdict)
            hints.append(f"{verdict}: {fault.hint}" if fault.hint and not fault.is_a_guess else verdict)
        mistake = next((each.mistake for each in faults if each.is_wrong), "")
        reason, hint = ("\n".join(filter(None, lines)) for lines in (reasons, hints))
        return replace(mark, reason=reason, hint=hint, first_wrong=(wrong and wrong.step) or None, mistake=mistake)

    # Tables and choices.

    def _chains(self) -> Iterator[tuple[Passage, ReadChain]]:
        passages = (each for part in self.read for each in part.passages if each.links)
        return ((each, self.checker.read(each)) for each in passages)

    def _of_whole(self, quantity: Term) -> Mark | None:
        """A chain from the question to a formula for all its rows, or to the values that win."""
        found = [
            (passage, chain)
            for passage, chain in self._chains()
            if (first := chain.sides[0].term)
            and names(Candidate(passage, Strength.NONE, quantities=(first,)), self.question)
            and (last := chain.equal_sides[-1].term)
            and not has_probability(last)
        ]
        if not found:
            return None
        passage, chain = found[-1]
        findings = self.checker.judge(chain)
        is_right = not self.checker.judge(ReadChain((chain.sides[0], chain.equal_sides[-1]), ("=",))).faults
        is_wrong = not is_right and any(each.is_wrong and not each.may_be_rounding for each in findings.faults)
        status: Status = (
            "wrong" if is_wrong else "review" if findings.faults or findings.is_cut_short or not is_right else "correct"
        )
        if len({each.equal_sides[-1].term for _, each in found}) > 1:
            return self._mark("review", "two different answers are offered")
        mark = self._with_faults(self._mark(status), findings.faults)
        return self._from(mark, Candidate(passage, Strength.STATED, text=chain.equal_sides[-1].text))

    def _of_rows(self) -> Mark | None:
        marks = []
        for row in self.question.rows:
            asked = replace(self.question, query=row)
            reading = answer_among([each for each in self.everywhere if names(each, asked)], asked)
            if reading and reading.forms and (key := self.checker.fixed(row)) is not None:
                marks.append(self._of_row(ValueJudge(self.checker, self.problem, asked, row, key), reading))
        others = [each for each in self.problem.questions if each is not self.question]
        if not marks or (
            not self.stretch.has_work and len(marks) <= sum(each.query in self.question.rows for each in others)
        ):
            return None
        worst = min(marks, key=lambda mark: _WORST_FIRST.index(mark.status))
        if worst.status == "correct" and len(marks) < len(self.question.rows):
            reason = f"it gives {len(marks)} of the {len(self.question.rows)} rows"
            return replace(worst, status="review", reason=reason, hint=reason)
        return replace(worst, answer="; ".join(mark.answer for mark in marks))

    def _of_row(self, judge: ValueJudge, reading: ReadAnswer) -> Mark:
        best = reading.forms[0]
        fit, findings = judge.fit(best), self.checker.judge(self.checker.read(best.passage))
        is_wrong = fit is Fit.WRONG and any(each.is_wrong and not each.may_be_rounding for each in findings.faults)
        is_right = fit is Fit.RIGHT and not findings.faults
        is_clear = not reading.rivals and not reading.doubt and not judge.is_carried(best, self.marker.wrong_results)
        status: Status = "wrong" if is_wrong and is_clear else "correct" if is_right and is_clear else "review"
        return self._from(
            self._with_faults(self._mark(status, DOUBTS.get(fit, "").format(best.text)), findings.faults), best
        )

    # Claims.

    def _of_claim(self, holds: bool) -> Mark | None:
        statement = self.question.heading.statement or (self.problem.setup if len(self.problem.questions) == 1 else "")
        is_an_equation = isinstance(self.question.query, Relation)
        wants_a_proof = _ASKS_FOR_A_PROOF.search(statement) is not None or (
            is_an_equation and holds and "?" not in statement
        )
        if not wants_a_proof and (said := self._of_yes_or_no(holds, statement)):
            return said
        return self._of_proof() if wants_a_proof or is_an_equation else None

    def _of_yes_or_no(self, holds: bool, statement: str) -> Mark | None:
        claims = [each for each in self.stretch.questions if isinstance(each.key, Verdict)]
        is_the_only_one = sum(type(each.query) is type(self.question.query) for each in claims) == 1
        rows = self.part.rows if is_the_only_one else []
        said = said_of(
            self.question.query, statement, rows, len(claims) == 1 and (self.is_alone or self.stretch.is_labelled)
        )
        if not said:
            return None
        last = said[-1]
        if len({each.holds for each in said}) > 1:
            mark = self._mark("review", "it says both yes and no")
        elif last.holds != holds:
            is_sure = self.stretch.is_sure and (self.stretch.is_labelled or len(self.problem.questions) == 1)
            is_sure &= not any(
                each.holds == holds for each in said_of(self.question.query, statement, self.stretch.later, True)
            )
            mark = (
                self._mark("wrong")
                if is_sure
                else self._mark("review", "it is unclear whether this answers the question")
            )
        elif faults := [each for each in self._sums_at_fault() if self.is_alone]:
            mark = self._with_faults(
                self._mark("review", "the answer is right, but a step is in doubt", "a step is in doubt"), faults
            )
        else:
            mark = self._mark("correct")
        quote = " ".join(last.row.text.replace(BREAK, " ").split())[:300]
        return replace(mark, answer="yes" if last.holds else "no", line=last.row.line, chain=quote)

    def _sums_at_fault(self) -> Iterator[Fault]:
        """The wrong steps that end in one number. Any other equation may be there only to be tested."""
        for passage in (each for each in self.part.passages if each.links and each.row.kind != "table"):
            for fault in self.checker.judge(self.checker.read(passage)).faults:
                left, right = fault.judged.step.sides
                is_a_test = isinstance(self.question.query, Independence) and (
                    lone_literal(left) or fault.judged.step.link != "="
                )
                if lone_literal(right) and not is_a_test and not re.search(r"(?i)\b(?:if|whether)\b", passage.row.text):
                    yield fault

    def _of_proof(self) -> Mark | None:
        claim = as_comparison(self.question.setting.model, self.question.query)
        own = self.part.passages if self.stretch.has_work else [each for part in self.read for each in part.passages]
        if claim is None or (attempt := (reader := ProofReader(self.checker, claim, own)).attempt()) is None:
            return None
        faults = [fault for each in attempt.passages for fault in reader.findings(each).faults]
        is_alone = self.is_alone and own is self.part.passages
        others = [
            fault for each in reader.chains if each not in attempt.passages for fault in reader.findings(each).faults
        ]
        if (
            any(each.is_wrong and not each.may_be_rounding for each in faults)
            and self.stretch.is_sure
            and (is_alone or not attempt.doubt)
            and attempt.passages
        ):
            is_only_restated = all(len(each.links) == 1 for each in attempt.passages) and bool(attempt.doubt)
            mark = self._with_faults(self._mark("review" if is_only_restated else "wrong"), faults)
        elif doubted := faults or (others if is_alone else []):
            mark = self._with_faults(self._mark("review"), doubted)
        else:
            is_cut_short = any(reader.findings(each).is_cut_short for each in attempt.passages)
            doubt = "it is past a limit" if is_cut_short else attempt.doubt
            mark = self._mark("review" if doubt else "correct", doubt)
        return self._from(
            mark, Candidate(attempt.passages[-1], Strength.STATED, text="a proof" if not attempt.doubt else "")
        )

    # No answer.

    def _unanswered(self) -> Mark:
        doubt = next((each.doubt for each in self.own if each.doubt), "")
        if self._is_missing():
            return self._mark("missing", "no answer was found")
        return self._mark("review", doubt or "no answer could be told from the rest of the work")

    def _is_missing(self) -> bool:
        """Whether nothing in the problem could be an answer to it."""
        if (
            not self.stretch.is_sure
            or any(map(is_work, self.stretch.later))
            or (self.stretch.is_labelled and self.stretch.has_work)
        ):
            return False
        if len(self.problem.questions) == 1 and self.stretch.has_work:
            return False
        return all(self._is_accounted_for(part) for part in self.marker.parts if self._may_hold_it(part))

    def _may_hold_it(self, part: PartWork) -> bool:
        """Work under another part's label holds an answer only to a part that has no label of its own."""
        return not self.stretch.is_labelled or not part.stretch.is_labelled

    def _is_accounted_for(self, part: PartWork) -> bool:
        """Whether all that the part holds is a given, or is for the questions that it is labelled with."""
        own, later = self.read[part]
        stretch, question = part.stretch, self.question
        if any(each.doubt and (not stretch.is_labelled or each.passage.row.kind == "picture") for each in own):
            return False
        if any(each.strength >= Strength.OFFERED for each in later) or any(
            row.kind == "comment" and NUMBER.search(row.text) for row in stretch.rows if not stretch.is_labelled
        ):
            return False
        if isinstance(question.key, ValueAnswer) and any(
            not each.is_given
            and not each.quantities
            and each.stands_for(question.key.exact)
            and each.strength >= Strength.OFFERED
            for each in own
        ):
            return False
        if isinstance(question.key, Verdict | Choice | Table) and not stretch.is_labelled:
            chains = (self.checker.read(each) for each in part.passages if each.links)
            if said_of(question.query, "", part.rows, True) or any(
                all(side.value is None for side in chain.sides) for chain in chains
            ):
                return False
        named = [each for each in own if each.quantities and not names(each, question)]
        loose = [
            each
            for each in own
            if each not in named
            and each.value is not None
            and not each.is_given
            and not any(each.agrees_with(other) for other in named)
        ]
        if any(names(each, question) for each in own) or (not stretch.is_labelled and self._names_it(part)):
            return False
        if not stretch.is_labelled:
            return not any(may_answer(each, question) for each in loose)
        return len(unused([each for each in loose if each.strength >= Strength.OFFERED])) <= max(
            len(stretch.questions), 1
        )

    def _names_it(self, part: PartWork) -> bool:
        """Whether a chain starts with the quantity, though it comes to no value."""
        firsts = (self.checker.read(each).sides[0].term for each in part.passages if each.links)
        return any(
            first and names(Candidate(part.passages[0], Strength.NONE, quantities=(first,)), self.question)
            for first in firsts
        )


def _as_own_steps(findings: Findings) -> Findings:
    """The findings on a chain that was given the question as its first line, with the steps as the student has them."""
    return replace(findings, faults=tuple(replace(each, step=each.step - 1) for each in findings.faults))
