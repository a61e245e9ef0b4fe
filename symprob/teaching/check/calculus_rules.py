"""The rules that a true step used, where it has densities, integrals, series or Φ. One is named only if it fits."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from symprob.errors import ModelError
from symprob.inference.engine import Engine
from symprob.inference.evaluate import Evaluator
from symprob.inference.propositions import Proportion, Step
from symprob.maths.numbers import is_rational
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.events import EventKeys, negation
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.rewrite import by_definition, summands
from symprob.model.terms import (
    TRUE,
    ZERO,
    Calculus,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    any_of,
    free_symbols,
    has_op,
    is_argmax,
    is_op,
    is_random,
    measures_in,
    mentioned,
    op,
    replaced,
    walk,
    with_values,
)
from symprob.resolve.continuity import is_whole
from symprob.teaching.check.known_values import NO_VALUE
from symprob.teaching.check.nested_integrals import Nest, outermost
from symprob.teaching.check.rounding.normal_table import needs_a_table
from symprob.teaching.check.rounding.tolerance import decimals_in
from symprob.teaching.check.rules import agree_by_algebra, laws_between
from symprob.teaching.check.thresholds import (
    as_densities,
    as_probabilities,
    as_threshold,
    is_real_valued,
    thresholds_in,
)
from symprob.teaching.laws import probabilities_in

_SYMBOL_VALUES = (Fraction(1, 2), Fraction(1), Fraction(2), Fraction(7))  # one of these is in most supports
_WORKED_OUT = {"integral": "integration", "derivative": "differentiation", "series": "series"}


def rules_with_calculus(engine: Engine, written: Step, step: Step, is_true: Callable[[Step], bool]) -> list[str]:
    """Keys of `laws.NAMES`. `step` is `written` with its rounded numbers as what they stand for."""
    if is_argmax(step.left) and any(map(engine.model.is_endless, step.left.symbols)):
        return ["maximum"]
    if isinstance(step.right, Const) and measures_in(written.right):  # its numbers stand for no one value
        step = written
    before, after = (set(measures_in(side)) for side in step.sides)
    found = list(_by_laws(engine, step, is_true)) if before and after else []
    if found == ["event-logic"] and "standardising" in _standardising(engine, written, step):
        return ["standardising"]
    if not found and (step.link == "=" or type(step) is not Step):
        for left, right in (step.sides, step.sides[::-1]):
            found = found or [*_of_definitions(engine, left, right), *_of_moments(engine, left, right)]
        found = found or list(_standardising(engine, written, step))
        found = found or ([] if before != after else list(_of_calculus(engine, written, step)))
    if not found and isinstance(step, Proportion) and not before and not after:
        return ["constant-factor"]
    return list(dict.fromkeys(found)) or (["algebra"] if not before and not after else ["given"])


class _IntervalKeys(EventKeys):
    """Also knows that `X > 2` is not `X <= 2`, that `X > 5` lies inside it, and that one point of a line is nothing."""

    def plain(self, event: Term) -> Term:
        found = as_threshold(self._model, event)
        if found is None or found.link in ("=", "!="):
            return super().plain(event)
        bound, is_open = fold(found.bound, {}), found.link in ("<", ">=")
        if is_open and is_whole(self._model, found.subject) and isinstance(bound, Const) and is_rational(bound.value):
            bound, is_open = Const(-(-bound.value // 1) - 1), False
        is_drawn = isinstance(found.subject, RandomVar) and is_real_valued(self._model, found.subject)
        below = op("<" if is_open and not is_drawn else "<=", found.subject, bound)
        return below if found.link[0] == "<" else op("not", below)

    def of(self, event: Term) -> Hashable:
        key = super().of(event)
        if not isinstance(key, frozenset):
            return key
        return frozenset(each for each in key if not any(_implies(other, each) for other in key if other != each))


def _implies(one: tuple[Term, bool], other: tuple[Term, bool]) -> bool:
    match one[0], other[0]:
        case Op("<=", (subject, Const(a))), Op("<=", (same, Const(b))) if subject == same and one[1] == other[1]:
            return is_rational(a) and is_rational(b) and (a < b) == one[1]
    return False


def _by_laws(engine: Engine, step: Step, is_true: Callable[[Step], bool]) -> Iterator[str]:
    """The laws of probability hold for densities too, so each is read as the probability of its equations."""
    model = engine.model
    sides = tuple(map(as_probabilities, step.sides))

    def is_entailed(assumed: Step) -> bool:
        if any(map(free_dummies, assumed.sides)):
            return False
        with suppress(ModelError):
            return is_true(assumed.between(*(as_densities(model, side) for side in assumed.sides)))
        return False

    found = None
    if is_an_equation := step.link == "=" or isinstance(step, Proportion):
        with suppress(ModelError):
            found = laws_between(engine, step.between(*sides), is_entailed, _IntervalKeys(engine.instance))
    is_of_one_variable = len(mentioned(*sides)) == 1
    if found is not None:
        yield from ("cdf" if is_of_one_variable and each == "marginalization" else each for each in found)
    elif is_an_equation and _is_bayes(sides[0], sides[1], isinstance(step, Proportion)):
        yield "bayes"
    elif step.link == "=" and isinstance(step.left, Prob):

        def never(*events: Term) -> bool:
            return is_entailed(step.between(Prob(all_of(events), TRUE), ZERO))

        yield from _by_what_can_happen(step.left, step.right, never)


def _by_what_can_happen(left: Prob, right: Term, never: Callable[..., bool]) -> Iterator[str]:
    """Laws whose events agree only given the values that can occur, as `N >= 1` and `not N = 0` do."""

    def are_the_same(one: Term, other: Term) -> bool:
        return never(op("or", all_of([one, negation(other)]), all_of([other, negation(one)])))

    match right:
        case Prob(event, left.given) if are_the_same(left.event, event):
            yield "event-logic"
        case Op("/", (Prob(both, Const(True)), Prob(left.given, Const(True)))):
            yield from ["definition"] if are_the_same(all_of([left.event, left.given]), both) else ()
        case Op("+", (Const(1), *taken)) if all(is_op(each, "neg") for each in taken):
            others = [each.event for each in probabilities_in(right) if each.given == left.given]
            yield from ["complement"] if others and are_the_same(negation(left.event), any_of(others)) else ()


def _is_bayes(left: Term, right: Term, is_up_to_a_factor: bool) -> bool:
    """Whether a posterior becomes a likelihood times a prior, over something."""
    if not isinstance(left, Prob) or not (is_up_to_a_factor or is_op(right, "/")):
        return False
    top = right.operands[0] if is_op(right, "/") and not is_up_to_a_factor else right
    shapes = {(frozenset(mentioned(each.event)), frozenset(mentioned(each.given))) for each in probabilities_in(top)}
    cause, evidence = frozenset(mentioned(left.event)), frozenset(mentioned(left.given))
    return shapes == {(evidence, cause), (cause, frozenset())}


def _of_definitions(engine: Engine, left: Term, right: Term) -> Iterator[str]:
    """A quantity that the other side writes as the integral, the series or the derivative that defines it."""
    gone = [each for each in measures_in(left) if each not in measures_in(right)]
    if any(isinstance(part, Calculus) for part in walk(left)):
        return
    for measure in gone:
        kind = "P" if isinstance(measure, Prob) else measure.kind
        for each in outermost(right, "derivative") if kind == "density" else ():
            is_its_cdf = isinstance(each.body, Prob) and mentioned(each.body) == mentioned(measure)
            yield from ["cdf"] if is_its_cdf else ()
        for each in outermost(right, "integral", "series") if kind in ("P", "E", "density") else ():
            if _defines(engine, each, measure):
                summed = "density" if each.operator == "integral" else "mass-function"
                yield {"P": summed, "E": "expectation", "density": "marginalization"}[kind]
            elif kind == "P" and _defines(engine, each, measure, by_cases=True):
                yield "total-probability"


def _places(engine: Engine, *terms: Term) -> Iterator[tuple[Evaluator, Callable[[Term], Term]]]:
    """A distribution that the facts allow, with a few ways to put numbers in for the terms' symbols."""
    symbols = free_symbols(op("=", *terms))
    witness = next(engine.samples(*terms), None)
    for value in _SYMBOL_VALUES if symbols else _SYMBOL_VALUES[:1]:
        values = dict.fromkeys(symbols, value)
        yield (witness or engine).evaluator(), lambda term, values=values: with_values(term, values)  # type: ignore[misc]


def _defines(engine: Engine, written: Calculus, measure: Prob | Moment, by_cases: bool = False) -> bool:
    """Whether its integrand is, at a few points and but for a constant factor, that of the measure's definition.

    `by_cases`, that is the probability given each value of the dummies, times their density.
    """
    for evaluator, filled in _places(engine, written, measure):
        own, its = filled(written), filled(measure)
        assert isinstance(own, Calculus)
        assert isinstance(its, Prob | Moment)
        if (nest := Nest.of(engine.model, own, its)) is None:
            return False
        factor = nest.in_dummies(its.operands[0]) if isinstance(its, Moment) and its.kind == "E" else Const(1)
        if by_cases and isinstance(its, Prob):
            factor = Prob(its.event, all_of([*nest.equations, its.given]))
        with suppress(*NO_VALUE):
            pair = (nest.integrand, op("*", factor or ZERO, nest.weight(its)))
            found = [[with_dummies(each, place) for each in pair] for place in nest.points(evaluator)]
            found = [each for each in found if evaluator.value(op("!=", each[0], ZERO), {})]
            crossed = [op("=", op("*", a, d), op("*", c, b)) for (a, b), (c, d) in pairwise(found)]
            if crossed and evaluator.value(all_of([op("!=", found[0][1], ZERO), *crossed]), {}):
                return True
    return False


def _of_moments(engine: Engine, left: Term, right: Term) -> Iterator[str]:
    """Moments that the other side writes in terms of simpler ones."""
    before, after = ([each for each in measures_in(side) if isinstance(each, Moment)] for side in (left, right))
    gone = [each for each in before if each not in after]
    if not gone or not after:
        return
    model = engine.model
    means: dict[Term, Term] = {each: _linear(model, each.operands[0], each.given) for each in gone if each.kind == "E"}
    defined: dict[Term, Term] = {each: by_definition(each) for each in gone}
    if means and agree_by_algebra(engine, replaced(left, means), right):
        yield "linearity"
    elif agree_by_algebra(engine, replaced(left, defined), right):
        yield "variance"
    elif all(each.kind in ("Var", "SD", "Cov") for each in gone + after):
        parts = {part for each in gone for operand in each.operands for part in walk(_opened(model, operand))}
        yield from ["variance"] if all(parts.issuperset(each.operands) for each in after) else ()


def _opened(model: FactBase, term: Term) -> Term:
    return (model.variables[term.name].definition if isinstance(term, RandomVar) else None) or term


def _linear(model: FactBase, term: Term, given: Term) -> Term:
    """The mean of a term, with every sum and constant factor taken outside."""
    if not is_random(term):
        return term
    match _opened(model, term):
        case Op("+" | "neg" as operator, parts):
            return Op(operator, tuple(_linear(model, each, given) for each in parts))
        case Op("*", parts) if sum(map(is_random, parts)) == 1:
            return Op("*", tuple(_linear(model, each, given) for each in parts))
        case Op("/", (top, bottom)) if not is_random(bottom):
            return op("/", _linear(model, top, given), bottom)
    parts = tuple(summands(model, term))
    return Op("+", tuple(Moment("E", (each,), given) for each in parts))


def _standardising(engine: Engine, written: Step, step: Step) -> Iterator[str]:
    """A probability that becomes Φ, or one about something with mean 0 and variance 1."""
    model = engine.model
    before, after = (probabilities_in(side) for side in step.sides)
    subjects = [{each.subject for its in side for each in thresholds_in(model, its.event)} for side in (before, after)]

    def is_standard(subject: Term) -> bool:
        if free_dummies(subject) or free_symbols(subject):
            return False
        with suppress(ModelError):
            return [engine.fixed_value(Moment(kind, (subject,), TRUE)) for kind in ("E", "Var")] == [0, 1]
        return False

    if not subjects[0] or all(map(is_standard, subjects[0])):
        is_named = bool(subjects[0]) and not after and has_op(step.right, "Φ") and not has_op(step.left, "Φ")
        value = engine.fixed_value(step.left) if subjects[0] and not after else None
        is_looked_up = value is not None and needs_a_table(value) and any(decimals_in(written.right))
        yield from ["cdf"] if is_named else ["normal-table"] if is_looked_up else ()
    elif (subjects[1] and all(map(is_standard, subjects[1]))) or (not after and has_op(step.right, "Φ")):
        yield "standardising"


def _of_calculus(engine: Engine, written: Step, step: Step) -> Iterator[str]:
    """Integrals, derivatives and series that are worked out, and values of Φ that are looked up."""
    before, after = ([part for part in walk(side) if isinstance(part, Calculus)] for side in step.sides)
    brackets = [each for each in after if each.operator == "bracket" and each not in before]
    for operator, rule in _WORKED_OUT.items():
        old, new = ([each for each in side if each.operator == operator] for side in (before, after))
        if operator == "integral" and old and brackets:
            is_its = len(old) > len(new) and all(
                any(_is_an_antiderivative(engine, each, its) for its in old) for each in brackets
            )
            yield "fundamental-theorem" if is_its else rule
        elif len(old) > len(new) or (operator != "derivative" and not {*old} <= {*new} and not _are_alike(old, new)):
            yield rule
    entries = [sum(is_op(part, "Φ", "Φ⁻¹") for part in walk(side)) for side in written.sides]
    constants = (part.value for part in walk(step.right) if isinstance(part, Const))
    if entries[0] > entries[1] and any(not isinstance(each, str) and needs_a_table(each) for each in constants):
        yield "normal-table"


def _are_alike(old: list[Calculus], new: list[Calculus]) -> bool:
    """Whether only the integrands were tidied or split."""
    return {(each.dummy, each.limits) for each in old} == {(each.dummy, each.limits) for each in new}


def _is_an_antiderivative(engine: Engine, bracket: Calculus, integral: Calculus) -> bool:
    """Whether it has the same limits and, but for a constant factor, the integrand as its derivative."""
    if (bracket.dummy, bracket.limits) != (integral.dummy, integral.limits):
        return False
    for evaluator, filled in _places(engine, bracket, integral):
        slope = Calculus("derivative", bracket.dummy, (bracket.dummy,), bracket.body)
        own = filled(integral)
        assert isinstance(own, Calculus)
        with suppress(*NO_VALUE, KeyError):  # inside another integral, it holds that one's dummy
            places = Nest(engine.model, [own], ()).points(evaluator)
            found = [[with_dummies(filled(each), place) for each in (slope, integral.body)] for place in places]
            crossed = (op("=", op("*", a, d), op("*", c, b)) for (a, b), (c, d) in pairwise(found))
            return bool(evaluator.value(all_of(crossed), {}))
    return False
