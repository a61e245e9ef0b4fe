"""Holds a number that was read as the answer against the key.

The key only ever sends a mark to review: it takes no part in choosing which number is the answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction

from symprob.apps.grade.assignment import GradedQuestion, SheetProblem
from symprob.apps.grade.offered import Candidate
from symprob.apps.grade.sameness import are_same, normal_form
from symprob.apps.grade.working import Checker, Findings, ReadChain, Side
from symprob.maths.numbers import Scalar, absolute, divide, is_rational, multiply, order, parameters, subtract
from symprob.model.terms import Const, Moment, Prob, Term, measures_in, replaced, walk, with_children
from symprob.teaching.check.rounding.tolerance import (
    MOST_DRIFT,
    as_literal,
    is_within,
    literals_in,
    lone_literal,
    numbered,
    rounds,
    truncates,
)

_UNEXPLAINED = Fraction(2, 100)  # a number this close, with no working, may be a rounding of roundings
_CARRIED = Fraction(1, 100)  # how far the other roundings in a line may move it


class Fit(Enum):
    """How a number stands to the right one."""

    RIGHT = auto()
    ONE_DIGIT = auto()
    UNIT_OFF = auto()
    OTHER_SCALE = auto()
    EARLY_ROUNDING = auto()
    UNDECIDED = auto()
    WRONG = auto()


DOUBTS = {
    Fit.ONE_DIGIT: "{} is inexact, and has only one significant digit",
    Fit.UNIT_OFF: "{} is one unit off in its last place",
    Fit.OTHER_SCALE: "{} is right but for a factor of 100, so its percent sign may be missing or misplaced",
    Fit.EARLY_ROUNDING: "{} is not right, but may be off only by rounding too early",
    Fit.UNDECIDED: "it is undecided whether {} is right",
}


@dataclass(frozen=True)
class WrongResult:
    """An earlier part's wrong final answer, and what it should have been."""

    quantity: Term
    candidate: Candidate
    value: Fraction
    key: Fraction
    is_marked: bool  # as wrong or carried, and not left for review


class ValueJudge:
    """Judges numbers that are offered for one quantity, whose right value is `key`."""

    def __init__(self, checker: Checker, problem: SheetProblem, question: GradedQuestion, quantity: Term, key: Scalar):
        self.checker, self.problem, self.quantity, self.key = checker, problem, quantity, key
        wording = question.heading.statement or problem.setup
        self.asks_for_percent = (
            re.search(r"(?i)percent(?:age)?\b(?<!\d percent)|процент|porcent|prozent", wording) is not None
        )
        self.is_in_percent = self.asks_for_percent or "%" in problem.text + problem.facts

    def as_meant(self, found: Candidate) -> Candidate:
        """Where a percentage is asked for, 10.4 means 10.4%. So it does where the givens are percentages."""
        value = found.value
        if not isinstance(self.quantity, Prob) or not is_rational(value) or found.is_a_percentage or not found.chain:
            return found
        if not (1 < value <= 100 and self.is_in_percent):
            is_a_small_one = self.asks_for_percent and found.is_a_rounding_of(multiply(self.key, 100))
            if not is_a_small_one:
                return found
        sides = tuple(_as_percentage(self.checker, side, value) for side in found.chain.sides)
        literal = lone_literal(sides[-1].term) if found.literal and sides[-1].term else None
        return replace(found, value=divide(value, 100), literal=literal, chain=replace(found.chain, sides=sides))

    def findings(self, found: Candidate) -> Findings:
        """Of the numbers in its chain, as a claim about the quantity asked."""
        assert found.chain is not None
        return self.checker.judge(found.chain.starting_with(self.quantity))

    def fit(self, found: Candidate) -> Fit:
        found = self.as_meant(found)
        value, literal = found.value, found.literal
        assert value is not None
        if parameters(value) or parameters(self.key):
            return self._of_formula(found)
        if not order(value, self.key):
            return Fit.RIGHT
        is_one_digit = literal is not None and literal.significant_digits <= 1
        if found.is_a_rounding_of(self.key) or (literal and not value and rounds(literal, absolute(self.key))):
            return Fit.ONE_DIGIT if is_one_digit else Fit.RIGHT
        is_near = is_within(MOST_DRIFT * 2, value, self.key)
        findings = self.findings(found) if is_near and found.is_worked else None
        if findings and findings.steps and not findings.faults and is_within(MOST_DRIFT, value, self.key):
            return Fit.ONE_DIGIT if is_one_digit else Fit.RIGHT
        if literal and order(absolute(subtract(value, self.key)), literal.unit * 3 / 2) <= 0:
            return Fit.UNIT_OFF
        if (
            (not is_one_digit or found.value in (self.key * 100, self.key / 100))
            and found.stands_for(self.key)
            and (found.is_a_percentage or value > 1)
        ):
            return Fit.OTHER_SCALE
        if findings:
            is_by_rounding = all(each.may_be_rounding or not each.is_wrong for each in findings.faults)
            return Fit.EARLY_ROUNDING if is_by_rounding or self._has_rounded_inputs(found) else Fit.WRONG
        return Fit.EARLY_ROUNDING if is_within(_UNEXPLAINED, value, self.key) else Fit.WRONG

    def _has_rounded_inputs(self, found: Candidate) -> bool:
        """Whether its first working has a decimal that is no given, and rounding which could make up the gap."""
        assert found.chain is not None
        first = next(side.term for side in found.chain.sides if side.term and side.value is not None)
        line, givens = numbered([first])[0], self.problem.givens
        gap = absolute(subtract(self.checker.arithmetic.plain(line) or 0, self.key))
        for literal in literals_in(line):
            if not literal.is_whole and literal.value not in givens and 1 - literal.value not in givens:
                moved = self.checker.arithmetic.plain(
                    _with_literal(line, literal.occurrence, literal.value + literal.unit)
                )
                gap = subtract(gap, absolute(subtract(moved or 0, self.checker.arithmetic.plain(line) or 0)))
        return order(gap, 0) <= 0 and gap != absolute(subtract(self.checker.arithmetic.plain(line) or 0, self.key))

    def _of_formula(self, found: Candidate) -> Fit:
        assert found.chain is not None
        findings = self.checker.judge(ReadChain(found.chain.sides[-1:]).starting_with(self.quantity))
        if findings.faults and findings.faults[0].is_wrong:
            return Fit.WRONG
        return Fit.RIGHT if findings.steps and not findings.faults else Fit.UNDECIDED

    def is_carried(self, found: Candidate, earlier: Sequence[WrongResult]) -> bool:
        """Whether its working gives the key once an earlier wrong answer in it is put right."""
        found = self.as_meant(found)
        if not found.chain or not is_rational(found.value) or not is_rational(self.key):
            return False
        line = next(side.term for side in found.chain.sides if side.term and side.value is not None)
        mended = line
        for result in earlier:
            mended = self._put_right(mended, result)
        value = self.checker.arithmetic.plain(mended)
        if mended != line and value is not None and is_within(_CARRIED, value, self.key):
            return True
        formulas = [side.term for side in found.chain.sides[1:] if side.term and side.value is None]
        return any(self._follows_from(formula, found, earlier) for formula in formulas[-1:])

    def _put_right(self, term: Term, result: WrongResult) -> Term:
        if (value := self.checker.arithmetic.plain(term)) is None or (
            lone_literal(term) and value in self.problem.givens
        ):
            return with_children(term, lambda part: self._put_right(part, result))
        literal = as_literal(term)
        for wrong, right in (
            (result.value, result.key),
            (1 - result.value, 1 - result.key),
            (100 * result.value, 100 * result.key),
        ):
            is_rounded = (
                literal and literal.significant_digits > 1 and (rounds(literal, wrong) or truncates(literal, wrong))
            )
            if (
                value == wrong
                or is_rounded
                or (right == result.key and result.candidate.literal and result.candidate.is_a_rounding_of(value))
            ):
                return Const(right)
        return with_children(term, lambda part: self._put_right(part, result))

    def _follows_from(self, formula: Term, found: Candidate, earlier: Sequence[WrongResult]) -> bool:
        """Whether a right formula gives the answer once the earlier wrong ones stand for their quantities."""
        model = self.checker.setting.model
        values: dict[Term, Term] = {
            part: Const(result.value)
            for part in measures_in(formula)
            for result in earlier
            if are_same(model, normal_form(model, part), normal_form(model, result.quantity))
        }
        value = self.checker.fixed(replaced(formula, values, stop=(Prob, Moment))) if values else None
        return value is not None and found.is_a_rounding_of(value) and self.checker.fixed(formula) == self.key

    def may_be_carried(self, found: Candidate, earlier: Sequence[WrongResult]) -> bool:
        """Whether it is off just as it would be by one operation on an earlier wrong answer."""
        found = self.as_meant(found)
        return any(found.is_a_rounding_of(each) for result in earlier for each in self._effects(result))

    def _effects(self, result: WrongResult) -> Iterator[Scalar]:
        if is_rational(key := self.key):
            yield from (key + result.value - result.key, key - result.value + result.key)
            for wrong, right in ((result.value, result.key), (1 - result.value, 1 - result.key)):
                yield from (key * wrong / right, key * right / wrong) if wrong and right else ()

    def is_a_slip(self, findings: Findings) -> bool:
        """Whether one step is wrong, and mending one number in it makes it hold. A bare answer has no such step."""
        if len(findings.faults) != 1:
            return False
        left, right = findings.faults[0].judged.step.sides
        wanted = self.checker.fixed(left)
        if wanted is None or (wanted != self.key and not is_within(_CARRIED, wanted, self.key)):
            return False
        if lone_literal(right) or (
            not measures_in(left) and len(literals_in(right)) <= 2 and "/" in getattr(right, "operator", "")
        ):
            return not isinstance(left, Prob | Moment) and not lone_literal(left) and not measures_in(left)
        parts = (self.checker.fixed(part) for part in walk(left, stop=(Prob, Moment)))
        known = {
            *self.problem.givens,
            *(1 - each for each in self.problem.givens),
            *(each for each in parts if is_rational(each)),
        }
        mended = (
            _with_literal(right, literal.occurrence, each)
            for literal in literals_in(right)
            for each in known
            if each not in (0, 1, wanted)
        )
        return any(self.checker.arithmetic.plain(each) == wanted for each in mended)


def _with_literal(term: Term, occurrence: int, value: Scalar) -> Term:
    if isinstance(term, Const):
        return Const(value) if term.occurrence == occurrence else term
    return with_children(term, lambda part: _with_literal(part, occurrence, value))


def _as_percentage(checker: Checker, side: Side, last: Fraction | int) -> Side:
    """The side as a percentage, if it is of the size of the chain's last."""
    if not is_rational(side.value) or "%" in side.text or (side.value <= 1 < last) or side.value * 20 < last:
        return side
    return checker.side(f"{side.text}%" if side.term and as_literal(side.term) else f"({side.text})/100")
