"""Terms as rational functions of the parameters, case by case.

Which states lead to which depends on which weights are 0, and a formula may divide by something that can be 0. So the
work asks its case whether an element is 0. If the facts allow both answers, it is run again for each.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction

from flint import fmpq, fmpq_mpoly

from symprob.inference.engine import Unsupported
from symprob.maths.numbers import UndefinedValue, is_rational
from symprob.maths.rational_functions import (
    MOST_GENERATORS,
    POLYNOMIALS,
    Element,
    as_element,
    as_plain_number,
    as_ratio,
    ratio_of,
)
from symprob.model.functions import UNDEFINED, fold
from symprob.model.terms import (
    LOGIC,
    ONE,
    ZERO,
    Const,
    Op,
    Param,
    Term,
    Value,
    all_of,
    is_op,
    joined,
    minus,
    op,
    parameters_in,
    walk,
)
from symprob.model.unparse import text_of

_MOST_CASES = 100
_HIGHEST_POWER = 1000


class _Split(BaseException):
    """On its way to `in_each_case`, with a polynomial that can be 0."""

    def __init__(self, factor: fmpq_mpoly) -> None:
        self.factor = factor


class ParameterCase:
    """The legal values of the parameters at which some polynomials are 0, and some others are not.

    Whatever is no arithmetic on numbers, such as a parameter or a root, is a generator of the polynomials.
    """

    def __init__(
        self,
        known: Mapping[str, Value],
        is_possible: Callable[[Term], bool],
        generators: list[Term],
        decided: tuple[tuple[fmpq_mpoly, bool], ...] = (),
    ) -> None:
        self._known, self._is_possible, self._generators, self._decided = known, is_possible, generators, decided
        self._images = list(POLYNOMIALS.gens())  # the generators, with the linear equations solved
        self._zeros: list[fmpq_mpoly] = []  # the other equations
        for factor in (factor for factor, is_zero in decided if is_zero):
            slopes = ((at, factor.derivative(at)) for at in reversed(range(len(generators))))
            if found := next(((at, slope) for at, slope in slopes if slope and slope.is_constant()), None):
                solved = list(POLYNOMIALS.gens())
                solved[found[0]] -= factor / found[1]
                self._images = [each.compose(*solved) for each in self._images]
            else:
                self._zeros.append(factor)

    def __str__(self) -> str:
        return str(self._decided)

    @property
    def is_special(self) -> bool:
        return any(is_zero for _, is_zero in self._decided)

    def agree(self, one: Term, other: Term) -> bool:
        """Whether both are plain formulas that have one value throughout the case. False means "not shown"."""
        parts = walk(one, other)
        if all(isinstance(part, Const | Param) or is_op(part, "+", "*", "/", "neg", "^") for part in parts):
            with suppress(_Split, UndefinedValue, Unsupported):
                return bool(self.element(one) == self.element(other))
        return False

    def where(self, factor: fmpq_mpoly, is_zero: bool) -> "ParameterCase":
        return ParameterCase(self._known, self._is_possible, self._generators, (*self._decided, (factor, is_zero)))

    def element(self, number: Term | int | Fraction) -> Element:
        return self._element(fold(number, self._known)) if isinstance(number, Term) else as_element(number)

    def _element(self, term: Term) -> Element:
        match term:
            case Const(value) if is_rational(value):
                return as_element(+value)
            case Const(value) if value is UNDEFINED:
                raise UndefinedValue("it divides by 0, or has no value for another reason")
            case Op("+" | "*" as operator, operands):
                found = fmpq(int(operator == "*"))
                for each in map(self._element, operands):
                    found = found * each if operator == "*" else found + each
                return found
            case Op("neg", (operand,)):
                return -self._element(operand)
            case Op("/", (top, bottom)):
                if self.is_zero(divisor := self._element(bottom)):
                    raise UndefinedValue("it divides by 0")
                return self._element(top) / divisor
            case Op("^", (base, Const(int(power)))) if 0 <= power <= _HIGHEST_POWER:
                return self._element(base) ** int(power)
        if (term := op("if", term, ONE, ZERO) if is_op(term, *LOGIC) else term) not in self._generators:
            if len(self._generators) == MOST_GENERATORS:
                raise Unsupported(_why_too_many(self._generators[-1], term))
            self._generators.append(term)
        return ratio_of(self._images[self._generators.index(term)])

    def term(self, element: Element) -> Term:
        """The element with its numerator and denominator in factors."""
        if isinstance(element, fmpq):
            return Const(as_plain_number(element))
        (above, ups), (below, downs) = (each.factor() for each in as_ratio(element))
        top, bottom = ([_power(self._polynomial(each), times) for each, times in part] for part in (ups, downs))
        whole = _scaled(above / below, top)
        return op("/", whole, joined("*", bottom, ONE)) if bottom else whole

    def _polynomial(self, polynomial: fmpq_mpoly) -> Term:
        summands = []
        for powers, scale in polynomial.terms():
            factors = [_power(each, power) for each, power in zip(self._generators, powers, strict=False) if power]
            summands.append(_scaled(scale, factors))
        return joined("+", summands, ZERO)

    def test(self, factor: fmpq_mpoly, is_zero: bool) -> Term:
        constant = factor(*[fmpq(0)] * POLYNOMIALS.nvars())
        return op("=" if is_zero else "!=", self._polynomial(factor - constant), self.term(-constant))

    def plainest_test(self, factor: fmpq_mpoly) -> Term:
        """That it is 0, as `p = 0 and q = 0` where `p + q = 0` comes to that."""
        test, used = self.test(factor, True), zip(self._generators, factor.degrees(), strict=False)
        zeros = [op("=", each, ZERO) for each, degree in used if degree]
        has_no_constant = factor(*[fmpq(0)] * POLYNOMIALS.nvars()) == 0
        if zeros[1:] and has_no_constant and not self.allows(all_of([test, op("not", all_of(zeros))])):
            return all_of(zeros)
        return test

    def allows(self, condition: Term) -> bool:
        """Whether the condition holds for some values in this case."""
        return self._is_possible(all_of([*(self.test(*each) for each in self._decided), condition]))

    def is_surely_zero(self, element: Element) -> bool:
        """False means "not known so far"."""
        return element == 0 or any(as_ratio(element)[0] % each == 0 for each in self._zeros)

    def is_zero(self, element: Element) -> bool:
        if self.is_surely_zero(element):
            return True
        for factor, _ in () if isinstance(element, fmpq) else element.top.factor()[1]:
            if (factor, False) not in self._decided and self.allows(self.test(factor, True)):
                raise _Split(factor)
        return False

    def sign(self, element: Element) -> int:
        """Raises `Unsupported` if it may be positive or negative."""
        if self.is_zero(element):
            return 0
        if isinstance(element, fmpq):
            return 1 if element > 0 else -1
        signs = [side for side, link in ((1, ">"), (-1, "<")) if self.allows(op(link, self.term(element), ZERO))]
        if len(signs) > 1:
            raise Unsupported(f"it depends on the sign of {text_of(self.term(element))}")
        return signs[0]

    def can_exceed_one(self, element: Element, link: str) -> bool:
        """Whether its size can be `>` or `>=` 1."""
        if isinstance(element, fmpq):
            return bool(abs(element) > 1 or (link == ">=" and abs(element) == 1))
        return self.allows(op(link, minus(op("^", self.term(element), Const(2)), ONE), ZERO))


def _why_too_many(last: Term, new: Term) -> str:
    """A threshold that may not be whole brings a new test at each step, as the n of `P(T > n)` does."""
    if is_op(new, "if") and (names := list(parameters_in(new))) and names == list(parameters_in(last)):
        return f"`{names[0]}` is a threshold here, and may not be whole; declare `param {names[0]} in 0..`"
    return f"it has more than {MOST_GENERATORS} parameters and irrational numbers"


def _scaled(scale: fmpq, factors: list[Term]) -> Term:
    return joined("*", factors if scale == 1 else [Const(as_plain_number(scale)), *factors], ONE)


def _power(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else op("^", base, Const(int(exponent)))


def in_each_case(whole: ParameterCase, work: Callable[[ParameterCase], Term]) -> Term:
    """What the work gives, as `if f = 0 then … else …` where the cases differ. Raises if it is undefined in all."""
    faults: list[UndefinedValue] = []
    runs = iter(range(2 * _MOST_CASES))

    def within(case: ParameterCase, usual: Term | None) -> tuple[Term, Term]:
        """The term, and its branch where nothing more is 0. The `usual` one is kept wherever it serves."""
        if next(runs, None) is None:
            raise Unsupported("too many of its weights may be 0; state bounds such as `0 < p < 1`")
        try:
            found = work(case)
            return (usual, usual) if usual and case.agree(found, usual) else (found, found)
        except UndefinedValue as fault:
            faults.append(fault)
            return Const(UNDEFINED), Const(UNDEFINED)
        except _Split as split:
            factor = split.factor
        if not case.allows(case.test(factor, False)):
            return within(case.where(factor, True), usual)
        elsewhere, usual = within(case.where(factor, False), usual)
        special, _ = within(case.where(factor, True), usual)
        if special == elsewhere:
            return elsewhere, usual
        return op("if", case.plainest_test(factor), special, elsewhere), usual

    if (found := within(whole, None)[0]) == Const(UNDEFINED) and faults:
        raise faults[0]
    return found
