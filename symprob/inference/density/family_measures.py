"""Probabilities and moments of families of unknown size: by linearity where they hold sums, and else by pooling."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import sympy
from sympy import Expr

from symprob.inference.density.block_laws import PRODUCT_MEAN
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.members import Layout, as_constant, lists_in
from symprob.inference.density.new_variables import NewVariables
from symprob.inference.density.pooling import as_events, pooled, values_that_occur
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import Unstated
from symprob.inference.evaluate import ImpossibleCondition
from symprob.maths.calculus.forms import INFINITE, NoRule
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.calculus.signs import Bracket
from symprob.maths.numbers import UndefinedValue
from symprob.model.distributions import Uniform
from symprob.model.drawn_sizes import DrawnSizes
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.rewrite import by_definition
from symprob.model.terms import (
    MOMENT_KINDS,
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    Term,
    Terms,
    children,
    is_op,
    is_random,
    joined,
    minus,
    op,
    walk,
)

_Extend: TypeAlias = Callable[[NewVariables, Region], TermValues]  # reads terms in the model with those variables

_SUMS = ("+", "count", "count_distinct")
_HIGHEST_POWER = 6  # of a sum, that is multiplied out


class FamilyMeasures:
    """Takes measures whose terms have no `let`s or inner quantities, and keeps each for the regions inside its own."""

    def __init__(self, law: JointLaw, extend: _Extend) -> None:
        self._law, self._rows, self._extend = law, law.member_rows, extend
        self._found: dict[object, list[tuple[set[Bracket], Expr]]] = {}

    def value(self, measure: Prob | Moment, at: TermValues) -> Expr:
        earlier, brackets = self._found.setdefault((measure, at.region.axes), []), set(at.region.brackets)
        if (found := next((value for wider, value in earlier if wider <= brackets), None)) is None:
            earlier.append((brackets, found := self._value(measure, at)))
        return found

    def _value(self, measure: Prob | Moment, at: TermValues) -> Expr:
        match measure:
            case Moment("SD"):
                return short_form(sympy.sqrt(at.number(replace(measure, kind="Var"))), at.region)
            case Moment("E" | "Var" | "Cov"):
                ways = [self._by_linearity, self._by_pooling]
                first, second = ways[::-1] if lists_in(measure.given) else ways
                try:
                    return first(measure, at)
                except NoRule as obstacle:
                    with suppress(_NotLinear):
                        return second(measure, at)
                    raise obstacle from None
        return self._by_pooling(measure, at)

    def _by_pooling(self, measure: Prob | Moment, at: TermValues) -> Expr:
        *operands, given = children(measure)
        if isinstance(measure, Prob) or measure.kind in MOMENT_KINDS:
            operands = [as_events(each, at) for each in operands]
        if isinstance(measure, Moment) and measure.kind == "E" and not lists_in(given):
            operands = [_with_product_means(operands[0], at)]
        sizes = DrawnSizes(self._law.model, ((row.family, row.law) for row in self._rows))
        averaged = [it.body for it in lists_in(*operands) if it.operator == PRODUCT_MEAN]
        if hides_signs := not all(map(sizes.is_never_negative, averaged)):  # a mean stands for a factor
            rest = op("*", ONE, *(each for each in _factors(operands[0]) if not lists_in(each)))
            if not sizes.has_all_moments(rest) and at.number(Moment("E", (op("*", rest, rest),), given)) in INFINITE:
                raise NoRule("a product has either sign, and what multiplies it has no finite variance")
        try:
            new, (*operands, given) = pooled(self._law, (*operands, as_events(given, at)), at)
            plain = (
                Prob(operands[0], given) if isinstance(measure, Prob) else Moment(measure.kind, tuple(operands), given)
            )
            found = self._extend(new, at.region).number(plain)
        except Unstated as gap:
            if "#" not in f"{gap}{gap.hint}":
                raise
            hint = "draw each variable with `~`; or set the size, as in `n = 5`, and state what is independent"
            raise Unstated(re.sub(r"#\d+", "[i]", str(gap)), hint) from None
        except UndefinedValue as fault:
            if averaged and not isinstance(fault, ImpossibleCondition):  # it may be only 0 times an infinite mean
                raise NoRule("a factor of a product has no finite mean") from None
            raise
        if found in INFINITE and hides_signs:
            raise NoRule("a factor of a product has no finite mean")
        return found

    def _by_linearity(self, moment: Moment, at: TermValues) -> Expr:
        """A part that has no value shows nothing of the whole."""
        if (parts := self._in_parts(moment, at)) is None:
            raise _NotLinear("it holds no sum")
        at.number(Prob(TRUE, moment.given) if not lists_in(moment.given) else ONE)
        try:
            return at.number(parts)
        except (ImpossibleCondition, _NoValue):
            raise
        except UndefinedValue:
            raise NoRule("one of its terms has no mean") from None

    def _in_parts(self, moment: Moment, at: TermValues) -> Term | None:
        """The moment in terms of ones with a sum fewer, or with a `+` fewer."""
        given, first, last = moment.given, moment.operands[0], moment.operands[-1]
        if moment.kind == "E":
            return self._opened(first, lambda part: Moment("E", (part,), given), (given,), at, is_linear=False)
        for one, other in ((first, last), (last, first)):
            found = self._opened(one, lambda part, other=other: Moment("Cov", (other, part), given), (other, given), at)  # type: ignore[misc]
            if found is not None:
                return found
        is_multiplied = any(map(_holds_a_sum, moment.operands)) or any(
            _is_a_product(part) for part in walk(first, last)
        )
        return by_definition(moment) if is_multiplied else None

    def _opened(
        self, term: Term, of: Callable[[Term], Term], beside: Terms, at: TermValues, is_linear: bool = True
    ) -> Term | None:
        """`of`, which is linear, taken inside one sum among the term's factors. If `is_linear`, no other is random."""
        factors = list(_factors(term))
        random = [each for each in factors if is_random(each)]
        scale: Term = op("*", ONE, *(each for each in factors if not is_random(each)))
        place = next((at for at, each in enumerate(random) if _holds_a_sum(each)), None)
        if len(random) == 1 and is_op(random[0], "+") and lists_in(random[0]):
            place = 0
        if place is None or (is_linear and len(random) > 1):
            return None
        whole = random.pop(place)
        try:
            scale = as_constant(at.number(scale))
        except UndefinedValue as fault:
            raise _NoValue(fault.reason) from None

        def of_part(part: Term) -> Term:
            return of(joined("*", [*random, part], ONE))

        if isinstance(whole, Op):
            return op("*", scale, op("+", *map(of_part, whole.operands)))
        assert isinstance(whole, Indexed)
        if whole.operator == "count_distinct" and (occurring := values_that_occur(whole, at.model)):
            return op("*", scale, op("+", *map(of_part, occurring)))
        return op("*", scale, self._summed(self._as_a_sum(whole), of_part, (*random, *beside), at))

    def _as_a_sum(self, whole: Indexed) -> Indexed:
        """The different values of a list are those that occur; or else the members unlike all those before them."""
        if whole.operator != "count_distinct":
            return whole
        other = DummyVariable(whole.dummy.name + "'")
        laws = [row.law for row in self._rows if isinstance(whole.body, Member) and row.family == whole.body.family]
        if len(laws) == 1 and isinstance(laws[0], Uniform) and not any(map(_varies, laws[0].arguments)):
            occurs = replace(whole, operator="or", body=op("=", whole.body, other))
            return Indexed("count", other, laws[0].first, laws[0].last, occurs)
        differs = op("!=", with_dummies(whole.body, {whole.dummy: other}), whole.body)
        return replace(whole, operator="count", body=Indexed("and", other, whole.low, minus(whole.dummy, ONE), differs))

    def _summed(self, whole: Indexed, of: Callable[[Term], Term], beside: Terms, at: TermValues) -> Term:
        """Where the members of a block are alike, one stands for all. Otherwise the index is a symbol in a series."""
        layout = Layout(self._rows, (whole, *beside), at)
        if not (group := layout.group_of(whole)) or not layout.is_symmetric(group):
            return Calculus("series", whole.dummy, (whole.low, whole.high), of(whole.body))
        named, blocks = layout.parts_of(whole)
        indices = [
            *((each, ONE) for each in named),
            *((layout.representative(each), as_constant(each.size)) for each in blocks),
        ]
        terms = (
            op("*", times, of(with_dummies(whole.body, {whole.dummy: as_constant(index)}))) for index, times in indices
        )
        return op("+", ZERO, *terms)


class _NotLinear(NoRule):
    pass


class _NoValue(UndefinedValue):
    """A factor that is not random has no value, and so nor has the whole."""


def _varies(term: Term) -> bool:
    return is_random(term) or bool(free_dummies(term))


def _is_a_product(term: Term) -> bool:
    """Whether it is a product of a list, or a power with a sum in its exponent."""
    if isinstance(term, Indexed):
        return term.operator == "*" and is_random(term)
    return is_op(term, "^") and not is_random(term.operands[0]) and _holds_a_sum(term.operands[1])


def _holds_a_sum(term: Term) -> bool:
    """Whether it is a polynomial in some sum of a list."""
    if isinstance(term, Indexed):
        return term.operator in _SUMS and is_random(term) and not (is_random(term.low) or is_random(term.high))
    if is_op(term, "/") or _power_of(term):
        return _holds_a_sum(children(term)[0])
    return is_op(term, "+", "count", "neg", "*") and any(map(_holds_a_sum, term.operands))


def _power_of(term: Term) -> int:
    """The exponent, if it is a small whole number; otherwise 0."""
    exponent = term.operands[1] if is_op(term, "^") else None
    return int(exponent.value) if isinstance(exponent, Const) and exponent.value in range(_HIGHEST_POWER + 1) else 0


def _factors(term: Term) -> Iterator[Term]:
    if is_op(term, "*", "neg") and is_random(term):
        if term.operator == "neg":
            yield Const(-1)
        yield from (factor for each in term.operands for factor in _factors(each))
    elif is_op(term, "/") and is_random(term.operands[0]):
        yield from (*_factors(term.operands[0]), op("/", ONE, term.operands[1]))
    elif _power_of(term) and (_holds_a_sum(base := children(term)[0]) or _is_a_product(base)):
        yield from list(_factors(base)) * _power_of(term)
    else:
        yield term


def _with_product_means(operand: Term, at: TermValues) -> Term:
    """The operand with each product of a list marked, if all its lists are such factors. e^(tS) is one."""
    factors = [part for factor in _factors(operand) for part in _as_products(factor, at)]
    lists = [each for each in factors if lists_in(each)]
    if not any(map(_is_a_product, lists)):
        return operand
    if not all(
        isinstance(each, Indexed) and each.operator in ("*", "and") and not lists_in(each.body) for each in lists
    ):
        return operand
    return op(
        "*",
        *(
            replace(each, operator=PRODUCT_MEAN) if isinstance(each, Indexed) and each in lists else each
            for each in factors
        ),
    )


def _as_products(factor: Term, at: TermValues) -> Iterator[Term]:
    if not (is_op(factor, "^") and _is_a_product(factor)) or not at.holds(op(">", base := factor.operands[0], ZERO)):
        yield factor
        return
    parts = list(_factors(factor.operands[1]))
    whole, *others = [each for each in parts if is_random(each)]
    scale = [each for each in parts if not is_random(each)]
    if not others and is_op(whole, "+"):
        yield from (part for each in whole.operands for part in _as_products(op("^", base, op("*", *scale, each)), at))
    elif not others and isinstance(whole, Indexed) and whole.operator in ("+", "count"):
        yield replace(whole, operator="*", body=op("^", base, op("*", *scale, whole.body)))
    else:
        yield factor
