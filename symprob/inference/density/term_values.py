"""The value of a term as one formula on a region, which is split wherever the term has cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cmp_to_key, reduce
from itertools import combinations
from typing import TypeAlias

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symprob import budget
from symprob.budget import Price
from symprob.inference.density.tail_sums import settled_tail
from symprob.inference.evaluate import ImpossibleCondition
from symprob.inference.unroll import term_by_term
from symprob.maths.analytic import ANALYTIC
from symprob.maths.calculus.asymptotics import limit
from symprob.maths.calculus.cells import Segment, inside, is_below, segments_in
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.finite_products import product_over
from symprob.maths.calculus.forms import (
    INFINITE,
    NoRule,
    derivative,
    fresh,
    is_broken,
    is_natural,
    multiplied_out,
    symbols_of,
    with_symbols_set,
)
from symprob.maths.calculus.iterated import Patch, is_special, limit_of, totalled, value_beside, value_on
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.short_forms import is_zero_on
from symprob.maths.calculus.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from symprob.maths.numbers import UndefinedValue, from_sympy, multiply, to_sympy
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import FUNCTIONS, UNDEFINED, apply
from symprob.model.terms import (
    Aggregate,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Let,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Terms,
    Value,
    ValueSymbol,
    conjuncts,
    is_random,
    replaced,
    with_children,
)
from symprob.model.unparse import text_of

Measure: TypeAlias = Callable[[Prob | Moment | Calculus | SetBuilder, "TermValues"], Expr]

_FEW_FACTORS = 4
SIGNS_OF = {"=": NIL, "!=": NONZERO, "<": NEGATIVE, "<=": NONPOSITIVE, ">": POSITIVE, ">=": NONNEGATIVE}
_LONGEST_LIST = 200  # that is written out
_FEW_CASES, _LONGEST_HEAD = 24, 20_000
_NO_SUM = "its positive and negative parts are both infinite, or it has no value on part of its range"


def symbol_for(model: FactBase, symbol: ValueSymbol) -> Symbol:
    """What a formula calls a symbol that stands for infinitely many values."""
    return Symbol(model.names.letter_for(symbol))


def as_formula(value: Value) -> Expr:
    if value is UNDEFINED:
        raise UndefinedValue("it divides by 0, or has no value for another reason")
    assert not isinstance(value, str)
    return to_sympy(int(value) if isinstance(value, bool) else value)


def _as_lists(term: SetBuilder) -> Term:
    """A count of indices, as sums of its condition."""
    if term.operator != "count":
        raise NoRule("no rule finds the first or the last index at which something random happens")
    *outer, last = term.ranges
    found = Indexed("count", *last, term.condition)
    for each in reversed(outer):
        found = Indexed("+", *each, found)
    return found


@dataclass(frozen=True)
class TermValues:
    """Reads terms on a region. `values` has the variables, value symbols and dummy variables that have one.

    Raises `UndefinedValue` where a term has no value throughout the region.
    """

    model: FactBase
    region: Region
    measure: Measure
    values: Mapping[Term, Value] = field(default_factory=dict)
    observed: Mapping[Symbol, Expr] = field(default_factory=dict)  # symbols that will tend to these points

    def on(self, region: Region, more: Mapping[Term, Value] | None = None) -> "TermValues":
        values = {**self.values, **more} if more else self.values
        return TermValues(self.model, region, self.measure, values, self.observed)

    def number(self, term: Term) -> Expr:
        return as_formula(self.value(term))

    def or_nan(self, term: Term) -> Expr:
        """The number, or NaN where it is undefined."""
        try:
            return self.number(term)
        except UndefinedValue:
            return S.NaN

    def holds(self, term: Term) -> bool:
        return bool(self.value(term))

    def value(self, term: Term) -> Value:
        """A truth value, a label, or a SymPy expression."""
        budget.spend(Price.VALUE)
        match term:
            case Op(operator, operands):
                return self._applied(operator, operands)
            case Const(value):
                return self._known(value)
            case Param(name):
                return self.region.reduced(Symbol(name))
            case ValueSymbol() if term not in self.values:
                return self.region.reduced(symbol_for(self.model, term))
            case DummyVariable(name) if term not in self.values:  # a free index, as in `E[X_i]`
                return self.region.reduced(Symbol(name))
            case RandomVar() | ValueSymbol() | DummyVariable():
                return self._known(self.values[term])
            case Let(_, inner):
                return self.value(inner)
            case Prob() | Moment() | SetBuilder() | Calculus("limit" | "setting"):
                return self.region.reduced(self.measure(term, self))
            case Aggregate():
                return self.value(term_by_term(self.model, term))
            case Calculus():
                return self._calculus(term)
            case Indexed():
                return self._indexed(term)
        raise NoRule(f"no rule works out `{text_of(term)}`")

    def _known(self, value: Value) -> Value:
        return value if isinstance(value, str | bool) else self.region.reduced(as_formula(value))

    def filled(self, term: Term, indices: frozenset[DummyVariable] = frozenset()) -> Term:
        """A random term with a formula in place of each quantity and symbol inside it, but for those in the indices."""
        if isinstance(term, Const | RandomVar | Param):
            return term
        if isinstance(term, Op | Member):
            return with_children(term, lambda part: self.filled(part, indices))
        if isinstance(term, Aggregate):
            return self.filled(term_by_term(self.model, term), indices)
        if isinstance(term, SetBuilder) and is_random(term):
            return self.filled(_as_lists(term), indices)
        if isinstance(term, Indexed) and is_random(term):
            low, high = (self.filled(each, indices) for each in (term.low, term.high))
            return Indexed(term.operator, term.dummy, low, high, self.filled(term.body, indices | {term.dummy}))
        if indices and not indices.isdisjoint(free_dummies(term)):
            known = {key: Const(value) for key, value in self.values.items() if key not in indices}
            dummies = {key: value for key, value in known.items() if isinstance(key, DummyVariable)}
            return replaced(with_dummies(term, dummies), {key: known[key] for key in known if key not in dummies})
        if isinstance(term, Calculus) and is_random(term):
            raise NoRule("an integral or a series of something random cannot stand inside a probability")
        value = self.value(term)
        return Const(value if isinstance(value, str | bool) else from_sympy(value))

    def _applied(self, operator: str, operands: Terms) -> Value:
        if operator in ("and", "or"):
            return self._connective(operands, decider=operator == "or")
        if operator == "if":
            return self.value(operands[1] if self.holds(operands[0]) else operands[2])
        if operator == "*":
            return self._product(operands)
        values = [self.value(operand) for operand in operands]
        if operator in ("=", "!=", "in"):
            return any(self._are_equal(values[0], each) for each in values[1:]) != (operator == "!=")
        if all(isinstance(each, str | bool | sympy.Rational) for each in values):
            found = apply(operator, *[each if isinstance(each, str | bool) else from_sympy(each) for each in values])
            return found if isinstance(found, str | bool) else to_sympy(found)
        numbers = list(map(as_formula, values))
        if operator == "/" and isinstance(top := operands[0], Moment) and top.kind == "Cov" and numbers[1] in INFINITE:
            raise UndefinedValue("a correlation needs finite variances")
        if operator in SIGNS_OF:
            difference = self._difference(*numbers)
            return self.region.has(difference, SIGNS_OF[operator])
        found = self._arithmetic(operator, numbers)
        if is_broken(found) or found.has(sympy.AccumBounds) or (found.has(*INFINITE) and found.is_Function):
            raise UndefinedValue("it does arithmetic on infinity that has no value")
        return found

    def _connective(self, parts: Terms, decider: bool) -> bool:
        """One part can settle it though another is undefined."""
        fault = None
        for part in parts:
            try:
                if self.holds(part) == decider:
                    return decider
            except UndefinedValue as undefined:
                fault = undefined
        if fault:
            raise fault
        return not decider

    def _product(self, factors: Terms) -> Expr:
        """As in textbooks, P(B | A) P(A) is 0 where P(A) is 0."""
        numbers = []
        for factor in factors:
            try:
                numbers.append(self.number(factor))
            except ImpossibleCondition:
                parts = set(conjuncts(factor.given)) if isinstance(factor, Prob | Moment) else set()
                weights = (each for each in factors if isinstance(each, Prob) and set(conjuncts(each.event)) <= parts)
                if any(self.or_nan(each) == 0 for each in weights):
                    return S.Zero
                raise
        return self._times(numbers)

    def _times(self, numbers: Sequence[Expr]) -> Expr:
        if not any(each in INFINITE for each in numbers):
            if len(numbers) > _FEW_FACTORS:  # refuses too long a product before SymPy works it out
                reduce(multiply, (from_sympy(each.as_coeff_Mul()[0]) for each in numbers))
            return Mul(*numbers)
        if not (sign := Mul(*map(self.region.sign, numbers))):
            raise UndefinedValue("it multiplies infinity by 0")
        return sign * S.Infinity

    def _difference(self, a: Expr, b: Expr) -> Expr:
        """Something with the sign of a - b."""
        if a in INFINITE or b in INFINITE:
            return S.Zero if a == b else a if a in INFINITE else -b
        if (difference := a if b is S.Zero else a - b).is_Rational:
            return difference
        difference = self._if_settled(difference)
        is_of_quantities = (
            symbols_of(difference).isdisjoint(self.region.axes.diffuse) and not difference.is_polynomial()
        )
        return S.Zero if is_of_quantities and is_zero_on(self.region, difference) else difference

    def _if_settled(self, number: Expr) -> Expr:
        """Its value at the observed points, if those settle it: X <= 1 holds given X = 1, though not in the limit."""
        if symbols_of(number).isdisjoint(self.observed):
            return number
        number = number if number.is_polynomial() else factored(number).product
        if (multiplied_out(number).free_symbols - set(self.observed)) & self.region.axes.diffuse:
            return number
        there = with_symbols_set(multiplied_out(number), self.observed)
        return number if is_broken(there) else there

    def _are_equal(self, a: Value, b: Value) -> bool:
        if isinstance(a, str) or isinstance(b, str):
            return isinstance(a, str) and isinstance(b, str) and a == b
        return self.region.has(self._difference(as_formula(a), as_formula(b)), NIL)

    def _is_at_most(self, a: Expr, b: Expr) -> bool:
        return self.region.has(self._difference(a, b), NONPOSITIVE)

    def _whole(self, number: Expr, role: str) -> Expr:
        region = self.region
        rest = Add(*[each for each in Add.make_args(number) if not region.is_whole(each)])
        rest = -rest if rest.could_extract_minus_sign() else rest  # so that x and -x ask the same of the region
        if number in INFINITE or not (rest == 0 or region.has(rest - region.floor(rest), NIL)):
            raise UndefinedValue(f"{role} needs whole numbers")
        return number

    def _arithmetic(self, operator: str, numbers: list[Expr]) -> Expr:
        region, a = self.region, numbers[0]
        match operator:
            case "+" | "count":
                return Add(*([each for each in numbers if each in INFINITE] or numbers))
            case "neg":
                return -a
            case "/":
                return self._times([a, self._power(numbers[1], S.NegativeOne)])
            case "^" | "sqrt":
                return self._power(a, numbers[1] if operator == "^" else S.Half)
            case "abs":
                return a if region.has(a, NONNEGATIVE) else -a
            case "min":
                return reduce(lambda a, b: a if self._is_at_most(a, b) else b, numbers)
            case "max":
                return reduce(lambda a, b: a if self._is_at_most(b, a) else b, numbers)
            case "order_statistic" if a in range(1, len(numbers)):
                return sorted(numbers[1:], key=cmp_to_key(lambda a, b: -1 if self._is_at_most(a, b) else 1))[a - 1]
            case "count_distinct":
                return S(
                    len(numbers)
                    - len({at for (_, a), (at, b) in combinations(enumerate(numbers), 2) if self._are_equal(a, b)})
                )
            case "log":
                if not region.has(a, POSITIVE):
                    raise UndefinedValue("it takes the log of a number that is not above 0")
                return sympy.log(a)
            case "floor" | "ceil":
                side = 1 if operator == "floor" else -1
                return a if a in INFINITE else side * region.floor(side * self._if_settled(a))
            case "mod":
                return a - numbers[1] * region.floor(self._if_settled(a * self._power(numbers[1], S.NegativeOne)))
            case "!" | "C" | "perm":
                return self._counting(operator, [self._whole(each, f"`{operator}`") for each in numbers])
        if operator not in ANALYTIC:
            raise NoRule(f"`{FUNCTIONS[operator].written}` needs numbers")
        function, domain, outside = ANALYTIC[operator]
        if not all(region.has(each, frozenset(signs)) for each, signs in domain(a)):
            raise UndefinedValue(outside)
        return function(a)

    def _counting(self, operator: str, numbers: list[Expr]) -> Expr:
        n, k, region = numbers[0], numbers[-1], self.region
        if not region.has(n, NONNEGATIVE) or (operator == "perm" and not region.has(k, NONNEGATIVE)):
            raise UndefinedValue(f"`{operator}` needs a number of at least 0")
        if operator != "!" and not (region.has(k, NONNEGATIVE) and region.has(n - k, NONNEGATIVE)):
            return S.Zero
        ways = sympy.gamma(n + 1) / sympy.gamma(n - k + 1)
        return ways / sympy.gamma(k + 1) if operator == "C" else ways

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        """The real power. A base that may be 0 is split off, so that the laws of exponents hold for what is given."""
        region = self.region
        if base is S.Exp1 or is_natural(exponent):
            return base**exponent
        if exponent in INFINITE:
            trend = region.sign(base - 1) * region.sign(exponent) if region.has(base, POSITIVE) else 0
            return S.NaN if not trend else S.Infinity if trend > 0 else S.Zero
        if not region.has(base, NONZERO):
            if (sign := region.sign(exponent)) < 0:
                raise UndefinedValue("it divides by 0")
            return S.Zero if sign else S.One
        if base in INFINITE and not exponent.is_Rational:
            return base ** region.sign(exponent) if base > 0 else S.NaN
        if region.is_whole(exponent) or region.has(base, POSITIVE):
            return base**exponent
        if exponent.is_Rational and exponent.q % 2:
            return (-1) ** (exponent.p % 2) * (-base) ** exponent
        if exponent.is_Rational or not region.has(exponent - region.floor(exponent), NIL):
            raise UndefinedValue("a negative number has no such root")
        return base ** region.floor(exponent)

    def as_patches(self, term: Term, dummy: Term, region: Region, x: Symbol) -> list[Patch]:
        """The term as a function of x, which takes the dummy's place, on a region that has x among its axes."""
        return [Patch(*each) for each in cases(region, lambda part: self.on(part, {dummy: x}).or_nan(term))]

    def new_symbol(self, name: str, is_whole: bool = False) -> tuple[Symbol, Region]:
        """A symbol to run over, and the region with that axis added. A real one is diffuse."""
        axes = self.region.axes
        x = fresh(name, *axes.inner)
        return x, self.region.on(axes.adding(x, is_whole, not is_whole))

    def _indexed(self, term: Indexed) -> Value:
        """A list whose terms are formulas in the index."""
        dummy, ends = term.dummy, (term.low, term.high)
        low, high = (self._whole(each, "a range") if each not in INFINITE else each for each in map(self.number, ends))
        if term.operator in ("+", "count"):
            return self._calculus(Calculus("series", dummy, ends, term.body))
        if term.operator in ("and", "or"):
            is_any = term.operator == "or"
            exceptions = Calculus("series", dummy, ends, term.body if is_any else Op("not", (term.body,)))
            return self.holds(Op(">", (exceptions, Const(0)))) == is_any
        if term.operator == "*":
            x, line = self.new_symbol(dummy.name, is_whole=True)
            patches = self.as_patches(term.body, dummy, inside(line, x, Segment(low, high)), x)
            parts = [(each.formula, part) for each in patches for part in segments_in(each.region, x, self.region)]
            if any(is_special(formula) for formula, _ in parts):
                raise NoRule("a factor of a product is infinite, or has no value")
            return Mul(*[product_over(self.region.reduced(formula), x, part, self.region) for formula, part in parts])
        if term.operator not in FUNCTIONS or (high - low) not in range(_LONGEST_LIST):
            raise NoRule(f"no rule works out `{text_of(term)}`")
        bodies = (with_dummies(term.body, {dummy: Const(low + step)}) for step in range(high - low + 1))
        return self._applied(term.operator, tuple(bodies))

    def _calculus(self, term: Calculus) -> Expr:
        ends = [self.number(each) for each in term.limits]
        if term.operator == "series" and ends[0].is_Integer and ends[1] is S.Infinity:
            start, tail = settled_tail(self.model, term)
            if _FEW_CASES < len(head := range(ends[0], start)) <= _LONGEST_HEAD:  # a formula has a case for each
                terms = [self.on(self.region, {term.dummy: k}).number(term.body) for k in head]
                return self._arithmetic(
                    "+", [*terms, self.number(replace(term, limits=(Const(start), term.limits[1]), body=tail))]
                )
        x, line = self.new_symbol(term.dummy.name, is_whole=term.operator == "series")
        if term.operator == "derivative":
            value = self.on(self.region, {term.dummy: ends[0]}).or_nan(term.body)
            return self._derivative(self.as_patches(term.body, term.dummy, line, x), x, ends[0], value)
        side = 1 if term.operator == "series" or is_below(ends[0], ends[1], self.region, NONNEGATIVE) else -1
        low, high = ends[::side]
        if term.operator == "bracket":
            values = [self._end_value(term, line, x, end, inwards) for end, inwards in ((high, -1), (low, 1))]
            found = side * self._arithmetic("+", [values[0], -values[1]])
        elif low is S.Infinity or high is S.NegativeInfinity or (term.operator == "integral" and low == high):
            found = S.Zero
        else:
            line = inside(line, x, Segment(low, high))
            patches = [each for each in self.as_patches(term.body, term.dummy, line, x) if each.formula != 0]
            found = side * value_on(self.region, [part for each in patches for part in totalled(each, [x])])
            if found is S.NaN and any(each.floors() for each in patches):
                raise NoRule("it does not converge absolutely")
        if found is S.NaN:
            raise UndefinedValue(_NO_SUM)
        return found

    def _end_value(self, term: Calculus, line: Region, x: Symbol, end: Expr, inwards: int) -> Expr:
        """The value at an end of a bracket, or else its limit from inside."""
        if end not in INFINITE and (value := self.on(self.region, {term.dummy: end}).or_nan(term.body)) is not S.NaN:
            return value
        return limit_of(self.as_patches(term.body, term.dummy, line, x), x, end, inwards, self.region)

    def _derivative(self, patches: list[Patch], x: Symbol, at: Expr, value: Expr) -> Expr:
        region = self.region
        sides = {side: value_beside(patches, x, at, side, region) for side in (1, -1)}
        if not any(map(is_special, sides.values())):
            values = [limit(formula, x, at, side, region) for side, formula in sides.items()]
            slopes = [limit(derivative(formula, x), x, at, side, region) for side, formula in sides.items()]
            pairs = (
                values,
                slopes,
                *([] if value is S.NaN else [(value, values[0])]),
            )  # a gap may be filled, as in an MGF
            if not any(map(is_special, (*values, *slopes))) and all(self._are_equal(*pair) for pair in pairs):
                return slopes[0]
        raise UndefinedValue("it has no derivative there")
