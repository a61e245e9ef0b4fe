"""How a number that was read as the answer stands to the right one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from itertools import islice, takewhile

from symprob.apps.grade.assignment import GradedQuestion, SheetProblem
from symprob.apps.grade.candidate import Candidate, is_finite_constant
from symprob.apps.grade.chain_reading import ReadChain, Side
from symprob.apps.grade.standard_normal import may_be_read_roughly
from symprob.apps.grade.working import Checker, Findings
from symprob.maths.numbers import (
    Scalar,
    absolute,
    add,
    divide,
    infinite_sign,
    is_rational,
    multiply,
    order,
    parameters,
    subtract,
)
from symprob.model.terms import APPROXIMATIONS, Moment, Prob, Term
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.limit_theorems import approximations
from symprob.teaching.check.rounding.normal_table import looked_up, needs_a_table
from symprob.teaching.check.rounding.tolerance import (
    MOST_DRIFT,
    as_literal,
    is_within,
    literals_in,
    lone_literal,
    numbered,
    rounds,
    with_literal,
)

_UNEXPLAINED = Fraction(2, 100)  # a number this close, with no working, may come from rounding too early
_ALL_BUT = Fraction(1, 1000)
_EXPLAINED = 2 * MOST_DRIFT  # up to here its working is asked
_MOST_ROUNDINGS = 3  # workings, each of which uses the result of the last
_MOST_ROUNDED = 12  # numbers in one working
_THOUSANDS = (10**3, 10**6, 10**9)
_FACTORS = (10, 100, 10**4, 10**5, 10**7, 60, 3600, 24, 1440, 7, 12, 52, 365)  # of money, length and time
_UNIT = re.compile(
    r"(?i)\b(?:sec|min|minute|hr|hour|day|week|month|year|cent|pence|dollar|lakh|crore|[cdm]?m|met[er]{2})s?\b|seconds"
)
_ASKS_FOR_PERCENT = re.compile(r"(?i)(?<!\d )\bpercent(?:age)?\b|процент|porcent|prozent")


class Fit(Enum):
    """Each but the first two sends an answer to review, for the reason that it holds."""

    RIGHT = "right"
    WRONG = "wrong"
    ONE_DIGIT = "is inexact, and has only one significant digit"
    UNIT_OFF = "is one unit off in its last place"
    OTHER_SCALE = "is right but for a factor of 100, so its percent sign may be missing or misplaced"
    OTHER_UNIT = "may be right in another unit, or with a point between its thousands"
    EARLY_ROUNDING = "is not right, but may be off only by rounding too early"
    APPROXIMATE = "is an approximation, and the exact value is asked for"
    OTHER_METHOD = "is the exact value or another approximation, and not the one that is asked for"
    UNDECIDED = "could be shown neither right nor wrong"


class ValueJudge:
    """Judges the numbers that are offered for one quantity, whose right value is `key`.

    `results` are the other values in the work, whose roundings the number may follow from.
    """

    def __init__(
        self,
        checker: Checker,
        problem: SheetProblem,
        question: GradedQuestion,
        quantity: Term,
        key: Scalar,
        results: Sequence[Candidate] = (),
    ) -> None:
        self._results = results
        self.checker, self.givens, self.quantity, self.key = checker, problem.givens, quantity, key
        self._probability = quantity if isinstance(quantity, Prob) else None
        self._method = question.approximation
        if self._probability and self._method:
            self.quantity = Moment(self._method, (self._probability.event,), self._probability.given)
        self._asks_for_percent = _ASKS_FOR_PERCENT.search(question.heading.statement or problem.setup) is not None
        self._is_in_percent = self._asks_for_percent or "%" in problem.text + problem.facts

    def as_meant(self, found: Candidate) -> Candidate:
        """Where a percentage is asked for, 10.4 means 10.4%. So it does where the givens are percentages."""
        value = found.value
        if not self._probability or not is_rational(value) or found.is_a_percentage or not found.chain:
            return found
        may_be_one = self._asks_for_percent and found.is_a_rounding_of(multiply(self.key, 100))
        if not may_be_one and not (1 < value <= 100 and self._is_in_percent):
            return found
        sides = tuple(self._as_a_percentage(side, value) for side in found.chain.sides)
        literal = lone_literal(sides[-1].term) if found.literal and sides[-1].term else None
        return replace(found, value=divide(value, 100), literal=literal, chain=replace(found.chain, sides=sides))

    def _as_a_percentage(self, side: Side, last: Fraction | int) -> Side:
        """The side as a percentage, if it is of the size of the chain's last."""
        if not is_rational(side.value) or "%" in side.text or side.value <= 1 < last or side.value * 20 < last:
            return side
        return self.checker.side(f"{side.text}%" if side.term and as_literal(side.term) else f"({side.text})/100")

    def findings(self, found: Candidate) -> Findings:
        """On the numbers in its chain, taken as a claim about the quantity. Step 0 leads from that to the first."""
        chain = self.as_meant(found).chain
        return self.checker.judge(chain.starting_with(self.quantity)) if chain else Findings()

    def fit(self, written: Candidate) -> Fit:
        fit = self._fit(written)
        found, is_off = self.as_meant(written), fit in (Fit.WRONG, Fit.EARLY_ROUNDING, Fit.UNIT_OFF)
        if is_off or (self._method and fit is Fit.RIGHT and not _stands_for(found, self.key)):
            others = self._by_other_methods(found)
            if any(_stands_for(found, each) or (is_off and _is_near(found, each)) for each in others):
                return Fit.OTHER_METHOD if self._method else Fit.APPROXIMATE
        return fit

    def _by_other_methods(self, found: Candidate) -> list[Scalar]:
        """The approximations that are not asked for, and the exact value where one is."""
        asked, value = self._probability, found.value
        if asked is None or value is None or not found.chain or parameters(value) or parameters(self.key):
            return []
        others: list[Scalar | None] = []
        if self._method:
            lines = (Moment(each, (asked.event,), asked.given) for each in APPROXIMATIONS if each != self._method)
            others = [*map(self.checker.fixed, lines), self.checker.fixed(asked)]
        else:
            with self.checker.attempt():
                numbers = Numbers(self.checker.setting.about(asked))
                shown = next((side.term for side in found.chain.sides if side.term and side.term != asked), asked)
                others = [each.value for each in approximations(numbers, [asked], shown)]
        return [each for each in others if each is not None]

    def _fit(self, written: Candidate) -> Fit:
        found = self.as_meant(written)
        value, literal = found.value, found.literal
        assert value is not None
        if parameters(value) or parameters(self.key):
            return self._of_formula(found)
        if not order(value, self.key):
            return Fit.RIGHT
        if infinite_sign(value) or infinite_sign(self.key):
            return Fit.WRONG
        rounded = Fit.ONE_DIGIT if literal and literal.significant_digits <= 1 else Fit.RIGHT
        if _stands_for(found, self.key) or (literal and not value and rounds(literal, absolute(self.key))):
            return rounded
        is_explained = found.is_worked and is_within(_EXPLAINED, value, self.key)
        findings = self.findings(written) if is_explained else Findings()
        if any(each.approximation and each.decision.holds for each in findings.steps):
            return Fit.APPROXIMATE
        if findings.steps and not findings.faults and is_within(MOST_DRIFT, value, self.key):
            return rounded
        if is_explained and is_within(MOST_DRIFT, value, self.key) and self._unrounded(found) == self.key:
            return rounded
        if literal and order(absolute(subtract(value, self.key)), literal.unit * 3 / 2) <= 0:
            return Fit.UNIT_OFF
        if self._is_on_another_scale(found, is_coarse=rounded is Fit.ONE_DIGIT):
            return Fit.OTHER_SCALE
        if not self._probability and _may_be_in_another_unit(found, self.key):
            return Fit.OTHER_UNIT
        if _is_near(found, self.key):
            return Fit.EARLY_ROUNDING
        if not is_explained:
            return Fit.EARLY_ROUNDING if is_within(_UNEXPLAINED, value, self.key) else Fit.WRONG
        is_by_rounding = all(each.may_be_rounding or not each.is_wrong for each in findings.faults)
        is_near = is_by_rounding or is_within(_ALL_BUT / 10, value, self.key) or self._has_rounded_inputs(found)
        return Fit.EARLY_ROUNDING if is_near else Fit.WRONG

    def _unrounded(self, found: Candidate, depth: int = _MOST_ROUNDINGS) -> Scalar | None:
        """The value of its working, with each number that the work has rounded from arithmetic as that arithmetic."""
        (line,) = numbered([found.working])
        if (value := self.checker.plain(line)) is None or not found.is_a_rounding_of(value) or not depth:
            return None
        decimals = (each for each in literals_in(line) if not each.is_whole and each.value not in self.givens)
        for literal in list(islice(decimals, _MOST_ROUNDED)):
            above = takewhile(lambda each: each.passage is not found.passage, self._results)
            sources = [each for each in above if each.is_worked and each.literal and each.value == literal.value]
            if sources and literal.significant_digits > 1:
                exact = self._unrounded(sources[-1], depth - 1)
                line = line if exact is None else with_literal(line, literal, exact)
        return self.checker.plain(line)

    def is_right_by_luck(self, written: Candidate) -> bool:
        """Whether its working is not the key, by more than rounding explains, whatever it ends in."""
        if not written.is_worked or written.chain is None or not is_finite_constant(self.key):
            return False
        starts_wrongly = any(each.is_wrong and not each.step for each in self.findings(written).faults)
        found = self.as_meant(written)
        value = self.checker.plain(found.working)
        is_all_but_right = value is not None and any(
            is_within(_ALL_BUT, value, multiply(self.key, each)) for each in (1, 100)
        )
        is_all_but_right |= value is not None and _is_from_a_table(replace(found, value=value, literal=None), self.key)
        return starts_wrongly and not is_all_but_right and not self._has_rounded_inputs(found)

    def _is_on_another_scale(self, found: Candidate, is_coarse: bool) -> bool:
        assert found.value is not None
        scaled = multiply(self.key, 100), divide(self.key, 100)
        is_right_there = any(found.value == each or (found.is_a_rounding_of(each) and not is_coarse) for each in scaled)
        return is_right_there and (found.is_a_percentage or order(found.value, 1) > 0)

    def _has_rounded_inputs(self, found: Candidate) -> bool:
        """Whether one unit in each decimal of its first working that is no given could make up the gap."""
        (line,) = numbered([found.working])
        if (value := self.checker.plain(line)) is None:
            return False
        moves: Scalar = 0
        for literal in literals_in(line):
            if not literal.is_whole and self.givens.isdisjoint([literal.value, 1 - literal.value]):
                moved = self.checker.plain(with_literal(line, literal, literal.value + literal.unit))
                moves = add(moves, absolute(subtract(moved or 0, value)))
        return value != self.key and order(absolute(subtract(value, self.key)), moves) <= 0

    def _of_formula(self, found: Candidate) -> Fit:
        assert found.chain is not None
        findings = self.checker.judge(ReadChain(found.chain.sides[-1:]).starting_with(self.quantity))
        if findings.faults and findings.faults[0].is_wrong:
            return Fit.WRONG
        return Fit.RIGHT if findings.steps and not findings.faults else Fit.UNDECIDED


def _stands_for(found: Candidate, value: Scalar) -> bool:
    return found.is_a_rounding_of(value) or _is_from_a_table(found, value)


def _may_be_in_another_unit(found: Candidate, value: Scalar) -> bool:
    """Whether it is the value in thousands, or in a unit that its sentence names."""
    factors = (*_THOUSANDS, *(_FACTORS if _UNIT.search(found.words) else ()))
    converted = (convert(value, each) for each in factors for convert in (multiply, divide))
    is_coarse = found.literal is not None and found.literal.significant_digits < 2
    return any(found.value == each or (not is_coarse and found.is_a_rounding_of(each)) for each in converted)


def _is_from_a_table(found: Candidate, value: Scalar) -> bool:
    """Whether it is the value with z rounded to two places, or Φ to four, as a table has them."""
    return needs_a_table(value) and not parameters(value) and any(map(found.is_a_rounding_of, looked_up(value)))


def _is_near(found: Candidate, value: Scalar) -> bool:
    """Whether a coarser table or the 68-95-99.7 rule would explain the gap."""
    margin = found.literal.unit / 2 if found.literal and found.value else 0
    return found.value is not None and may_be_read_roughly(found.value, value, margin)
