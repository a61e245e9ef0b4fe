"""Terms as formulas on a region, and formulas as terms again."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

import sympy
from sympy import Expr, Mul, S, Symbol

from symprob.inference.engine import Engine
from symprob.maths.calculus.cells import Segment, from_left_to_right, inside, segments_in
from symprob.maths.calculus.forms import NoRule, multiplied_out
from symprob.maths.calculus.iterated import is_special
from symprob.maths.calculus.regions import Axes, Region, cases
from symprob.maths.calculus.short_forms import is_zero_on, short_form
from symprob.maths.numbers import UndefinedValue
from symprob.model.dummies import free_dummies
from symprob.model.functions import fold
from symprob.model.terms import (
    ONE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Op,
    Term,
    is_op,
    joined,
    op,
    walk,
    with_children,
)
from symprob.model.worked_lines import Worked
from symprob.teaching.explain.moves import has_calculus, operands_of, quantities, with_quantities
from symprob.teaching.explain.numerals import formula_term, is_in_decimals, over, times

T = TypeVar("T")

_NAMES = "tuvwsxyzr"
_WHOLE_NAMES = "kjinm"


def signed_factors(term: Term) -> list[Term]:
    """The factors of a product, with -1 for a sign and 1/b for a divisor."""
    match term:
        case Op("*", parts):
            return [factor for part in parts for factor in signed_factors(part)]
        case Op("neg", (inner,)):
            return [Const(-1), *signed_factors(inner)]
        case Op("/", (top, bottom)):
            return [*signed_factors(top), *(op("/", ONE, each) for each in operands_of("*", bottom))]
    return [term]


def signed_sum(terms: Iterable[Term]) -> Term:
    """One sum, in which a later term that starts with a sign is taken away."""
    parts = (part for term in terms for part in operands_of("+", term))
    return joined("+", (op("neg", size) if at and (size := _unsigned(it)) else it for at, it in enumerate(parts)), ZERO)


def _unsigned(term: Term) -> Term | None:
    """The term without the sign on its first factor, if that has one."""
    match term:
        case Const(int() | Fraction() as number) if number < 0:
            return Const(-number)
        case Op("*" | "/" as operator, (first, *rest)):
            size = first.operands[0] if is_op(first, "neg") else _unsigned(first)
            return size and op(operator, size, *rest)
    return None


def without_ones(term: Term) -> Term:
    """With no factor or exponent 1, no term 0, and `x - 1` for `x + (-1)`."""
    match term := with_children(term, without_ones):
        case Op("^", (base, Const(0 | 1 as exponent))):
            return base if exponent else ONE
        case Op("*", factors):
            return times(*factors)
        case Op("+", (first, *rest)):
            return signed_sum([first, *(each for each in rest if each != ZERO)])
    return term


def _with_plain_dummies(formula: Expr) -> Expr:
    """So that two integrals or sums with no closed form can be compared."""
    return formula.xreplace({each: each.as_dummy() for each in formula.atoms(sympy.Integral, sympy.Sum)})


def look_alike(one: Term, other: Term, dummy: DummyVariable) -> bool:
    """Whether the dummy stands as often, and in as many factors, so that one needs no line after the other."""

    def shape(term: Term) -> tuple[int, int]:
        return sum(dummy in free_dummies(each) for each in signed_factors(term)), sum(
            each == dummy for each in walk(term)
        )

    return shape(one) == shape(other)


@dataclass(frozen=True)
class FormulaReader:
    """Reads and writes on one region, which any method may split: call them inside `cases`.

    A symbol has the name of its parameter, or of its dummy variable, which is then one of `dummies`.
    """

    engine: Engine
    region: Region
    taken: frozenset[str]  # names that a new dummy may not have
    dummies: frozenset[str] = frozenset()
    is_brief: bool = False  # the line has several integrals, so that a known one is not worked out again

    def on(self, region: Region) -> "FormulaReader":
        return replace(self, region=region)

    def of(self, term: Term) -> Expr:
        return self.engine.formula_on(term, self.region)

    def symbol(self, name: Term) -> Symbol:
        """What a parameter or a value symbol is called in a formula, also where the region fixes its value."""
        return self.engine.formula_on(name, Region(Axes()))

    def term(self, formula: Expr) -> Term:
        region = self.region
        formula = formula.replace(
            sympy.gamma, lambda z: sympy.factorial(z - 1) if region.is_whole(z) else sympy.gamma(z)
        )
        return formula_term(formula, {Symbol(name): DummyVariable(name) for name in self.dummies})

    def short(self, formula: Expr) -> Term:
        """In its shortest form; with a polynomial over one denominator."""
        formula = short_form(formula, self.region)
        factors = [each for each in Mul.make_args(formula) if each.has_free(*map(Symbol, self.dummies))]
        if formula.is_polynomial() and len(factors) > 1 and any(each.is_Add for each in factors):
            formula = multiplied_out(formula)  # to be integrated next
        if formula.is_Add and formula.is_polynomial() and formula.free_symbols:
            content, whole = formula.primitive()
            if all(each.as_coeff_Mul()[0].q > 1 for each in formula.args):
                return over(times(self.term(S(content.p)), self.term(whole)), content.q)
        return self.term(formula)

    def text(self, formula: Expr) -> str:
        return Worked(self.term(formula)).text

    def with_known_values(self, term: Term) -> Term:
        """The term as it is written, with a number for each quantity that has one."""
        known = {each: self.of(each) for each in quantities(term)}
        numbers = {
            each: self.term(value) for each, value in known.items() if value != Symbol(getattr(each, "name", ""))
        }
        filled = with_quantities(term, numbers)
        return without_ones(filled if is_in_decimals(filled) else fold(filled, {}))

    def has_the_value(self, term: Term, value: Expr) -> bool:
        """False means "not shown"."""
        with suppress(NoRule, UndefinedValue):
            own = self.of(term)
            if is_special(own) or is_special(value):
                return bool(own == value)
            return is_zero_on(self.region, _with_plain_dummies(own) - _with_plain_dummies(value))
        return False

    def scaled(self, scale: Expr, term: Term) -> Term:
        """The product, with a sign in front of it all."""
        size = short_form(scale, self.region)
        if size.as_coeff_Mul()[0] < 0:
            return op("neg", self.scaled(-size, term))
        return times(self.term(size), term)

    def signed(self, terms: Iterable[Expr]) -> Term:
        """The terms as a sum, in this order."""
        return signed_sum(self.scaled(each, ONE) if at else self.short(each) for at, each in enumerate(terms))

    def gathered(self, term: Term) -> Term:
        """A sum with no sum inside it, or a product with one factor before its integrals and series."""
        if is_op(term, "+"):
            return signed_sum(each for each in term.operands if each != ZERO or not self.dummies)
        if not is_op(term, "*", "neg") or not has_calculus(term):
            return term
        plain = [each for each in signed_factors(term) if not has_calculus(each)]
        return self.scaled(Mul(*map(self.of, plain)), times(*filter(has_calculus, signed_factors(term))))

    def apart(self, term: Term, dummy: DummyVariable) -> tuple[Expr, Term]:
        """The product of the factors that do not hold the dummy, and that of the rest."""
        own = [each for each in signed_factors(term) if dummy in free_dummies(each)]
        return Mul(*[self.of(each) for each in signed_factors(term) if each not in own]), times(*own)

    def new_name(self, wanted: str, is_whole: bool = False) -> str:
        for name in (wanted, *(_WHOLE_NAMES if is_whole else ""), *_NAMES):
            if name not in self.taken and name not in self.dummies:
                return name
        raise NoRule("no letter is left")

    def with_dummy(self, name: str, is_whole: bool) -> "FormulaReader":
        """On the region with one more axis, along which it has no bounds."""
        x, region = Symbol(name), self.region
        if x in region.axes.inner or any(each.has_free(x) for each, _ in region.brackets):
            raise NoRule("a dummy variable hides another name")
        axes = region.axes.adding(x, is_whole, not is_whole)
        return replace(self, region=region.on(axes), dummies=self.dummies | {name})

    def within(self, term: Calculus, segment: Segment) -> "FormulaReader":
        """On the region in which the term's dummy runs over the segment."""
        line = self.with_dummy(term.dummy.name, term.operator == "series")
        return line.on(inside(line.region, Symbol(term.dummy.name), segment))

    def along(self, term: Calculus, segment: Segment, rule: Callable[["FormulaReader"], T]) -> list[tuple[Segment, T]]:
        """What the rule gives as the term's dummy runs over the segment, with the stretch on which it gives each."""
        inner, gap = self.within(term, segment), S(int(term.operator == "series"))
        found = cases(inner.region, lambda part: rule(inner.on(part)))
        if len(found) == 1:
            return [(segment, found[0][1])]
        x, parts = Symbol(term.dummy.name), list[tuple[Segment, T]]()
        stretches = [(each, result) for region, result in found for each in segments_in(region, x, self.region)]
        for stretch, result in from_left_to_right(stretches, lambda each: each[0].low, self.region):
            if parts and parts[-1][1] == result and parts[-1][0].high + gap == stretch.low:
                stretch = Segment(parts.pop()[0].low, stretch.high)
            parts.append((stretch, result))
        return parts

    def over(self, like: Calculus, segment: Segment, body: Term) -> Calculus:
        """The same operation on this body and segment. A limit that stays is written as it was."""
        written = {self.of(each): each for each in like.limits}
        return replace(like, limits=tuple(written.get(end) or self.term(end) for end in segment), body=body)
