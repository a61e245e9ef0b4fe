"""The ways that go through a CDF: one that is stated, a density as its derivative, and a quantile."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from sympy import Expr, Rational, Symbol

from symprob.maths.calculus.cells import WHOLE_LINE, Segment
from symprob.maths.calculus.forms import INFINITE, derivative, with_symbols_set
from symprob.maths.calculus.iterated import Patch, value_beside
from symprob.maths.calculus.regions import cases
from symprob.model.distributions import StatedPiece
from symprob.model.dummies import with_dummies
from symprob.model.functions import fold
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    is_a_density,
    is_op,
    mentioned,
    minus,
    op,
    replaced,
    walk,
)
from symprob.model.worked_lines import Worked
from symprob.teaching.check.thresholds import as_threshold
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.integration.carrying_out import steps_from
from symprob.teaching.explain.integration.formula_reading import FormulaReader, signed_sum
from symprob.teaching.explain.integration.in_pieces import worked
from symprob.teaching.explain.integration.joint_weights import dummies_for, is_continuous_term, point_for, with_parents
from symprob.teaching.explain.integration.setting_up import asked_in, known_parameters, weighted_total
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, has_calculus, operands_of, saying
from symprob.teaching.explain.numerals import TooLong, times

Rising: TypeAlias = tuple[Segment, Expr]


def stated_cdf(context: Context, subject: Term) -> list[StatedPiece]:
    """The pieces of the CDF that the facts state for a variable with no parents."""
    draws = context.model.draws.get(subject.name, ()) if isinstance(subject, RandomVar) else ()
    return [it.law for it in draws if isinstance(it.law, StatedPiece) and it.law.kind == "cdf" and not it.parents]


def _bounds(context: Context, event: Term) -> tuple[Term, dict[str, Term]] | None:
    """The one term that the event compares with numbers, and the number after each sign."""
    found = [each for part in conjuncts(event) if (each := as_threshold(context.model, part)) and each.link != "!="]
    bounds = {each.link: each.bound for each in found}
    is_plain = len({each.subject for each in found}) == 1 and len(bounds) == len(conjuncts(event))
    return (found[0].subject, bounds) if is_plain else None


def from_a_stated_cdf(context: Context, term: Term) -> Iterator[Move]:
    """The chance of an interval as a difference of its values, and each of those from its formula."""
    if not isinstance(term, Prob) or term.given != TRUE or not (found := _bounds(context, term.event)):
        return
    subject, bounds = found
    if not (pieces := stated_cdf(context, subject)):
        return

    def below(sign: str, end: Term) -> Term:
        """With no jump at the end, that is the CDF there."""
        own, cdf = (Prob(op(each, subject, end), TRUE) for each in (sign, "<="))
        return cdf if context.value(own) == context.value(cdf) else own

    tops = [below(sign, bounds[sign]) for sign in ("<", "<=") if sign in bounds]
    bottoms = [below(other, bounds[sign]) for sign, other in ((">", "<="), (">=", "<")) if sign in bounds]
    if list(bounds) == ["="]:
        ends = (Prob(op(sign, subject, bounds["="]), TRUE) for sign in ("<=", "<"))
        yield Move("cdf", minus(*ends), Reason("the size of the CDF's jump"))
    elif "=" in bounds or len(tops) > 1 or len(bottoms) > 1:
        return
    elif bottoms:
        yield Move("cdf" if tops else "complement", minus(tops[0] if tops else ONE, bottoms[0]))
    else:
        ((sign, end),) = bounds.items()
        uses = known_parameters(context, term)
        yield from worked(context, term, lambda formulas: _read_off(formulas, subject, pieces, sign, end), uses)


def _read_off(
    formulas: FormulaReader, subject: Term, pieces: list[StatedPiece], sign: str, end: Term
) -> list[WorkingLine]:
    value = formulas.of(Prob(op(sign, subject, end), TRUE))
    reason = Reason("the value of the CDF" if sign == "<=" else "the CDF's limit from the left")
    for piece in pieces:
        line = replaced(formulas.with_known_values(piece.formula), {subject: end})
        edges = replaced(piece.range, {each: op(each.operator + "=", *each.operands) for each in _strict(piece.range)})
        if formulas.of(replaced(edges, {subject: end})) and formulas.has_the_value(line, value):
            return [Move("given", line, reason).line]
    return [Move("given", formulas.short(value), Reason("the CDF is constant there")).line]


def _strict(event: Term) -> list[Op]:
    return [each for each in conjuncts(event) if isinstance(each, Op) and each.operator in ("<", ">")]


def rises_of(formulas: FormulaReader, variable: Term, pieces: Sequence[StatedPiece]) -> tuple[Calculus, list[Rising]]:
    """An integral in the variable's dummy, and the stretches on which a stated CDF has one formula, in order."""
    dummy = dummies_for(formulas, [variable])[1][variable]
    assert isinstance(dummy, DummyVariable)

    def formula(at: FormulaReader) -> Expr | None:
        terms = ([replaced(each, {variable: dummy}) for each in (piece.range, piece.formula)] for piece in pieces)
        return next((at.of(its) for where, its in terms if at.of(where)), None)

    line = Calculus("integral", dummy, (), ONE)
    return line, [(stretch, its) for stretch, its in formulas.along(line, WHOLE_LINE, formula) if its is not None]


def with_its_jumps(context: Context, term: Term) -> Iterator[Move]:
    """A mean under a stated CDF with jumps: a sum over those, and an integral over the stretches on which it rises."""
    if not isinstance(term, Moment) or term.kind != "E" or term.given != TRUE:
        return
    operand, uses = without_lets(context.model, term.operands[0]), list(known_parameters(context, term))
    variable, *others = map(RandomVar, mentioned(operand) or [""])
    if others or not (pieces := stated_cdf(context, variable)):
        return

    def lines(formulas: FormulaReader) -> list[WorkingLine]:
        line, rises = rises_of(formulas, variable, pieces)
        places = dict.fromkeys(formulas.term(end) for stretch, _ in rises for end in stretch if end not in INFINITE)
        chances = {each: Prob(op("=", variable, each), TRUE) for each in places}
        if not (jumps := {each: its for each, its in chances.items() if formulas.of(its) != 0}):
            raise TooLong
        uses.extend(jumps.values())
        x, inner = Symbol(line.dummy.name), formulas.with_dummy(line.dummy.name, is_whole=False)
        slope = Calculus("derivative", line.dummy, (line.dummy,), Prob(op("<=", variable, line.dummy), TRUE))

        def total(size: Callable[[Term], Term], density: Callable[[Expr], Term]) -> Term:
            atoms = (op("*", fold(replaced(operand, {variable: at}), {}), size(its)) for at, its in jumps.items())
            weight = replaced(operand, {variable: line.dummy})
            rising = ((stretch, density(its)) for stretch, its in rises if its.has_free(x))
            return signed_sum(
                [*atoms, *(formulas.over(line, stretch, op("*", weight, its)) for stretch, its in rising)]
            )

        first = total(lambda its: its, lambda _: slope)
        second = total(lambda its: formulas.short(formulas.of(its)), lambda its: inner.short(derivative(its, x)))
        return [
            Move("expectation", first, Reason("a sum over the jumps, and integrals between them")).line,
            WorkingLine(second, (Move("differentiation", second),) * has_calculus(second), uses_earlier=True),
            *steps_from(formulas, second),
        ]

    yield from worked(context, term, lines, uses)


def density_of_an_extreme(context: Context, term: Term) -> Iterator[Move]:
    """The density of the greatest or the least is from its CDF, even where it has a name."""
    if is_a_density(term):
        subjects = (without_lets(context.model, children(each)[0]) for each in term.operands)
        yield from by_differentiating(context, term) if any(is_op(each, "max", "min") for each in subjects) else ()


def by_a_change_of_variable(context: Context, term: Term) -> Iterator[Move]:
    """The density of a function of one variable: its CDF as an integral, differentiated by its limits."""
    match term:
        case Moment("density", (Op("=", (subject, ValueSymbol() as point)),), given) if given == TRUE:
            cdf, model = Prob(op("<=", subject, point), TRUE), context.model
        case _:
            return
    names, asked = with_parents(model, mentioned(subject)), asked_in(model, cdf)
    if not asked or len(names) != 1 or subject == RandomVar(names[0]) or not is_continuous_term(model, subject):
        return
    uses = list(known_parameters(context, term))

    def lines(formulas: FormulaReader) -> list[WorkingLine]:
        if formulas.of(term) == 0:
            return [WorkingLine(ZERO)]
        total, inner, needs = weighted_total(formulas, cdf, asked)
        uses.extend(needs)
        y, (by_name, in_full) = formulas.symbol(point), total.set_up(formulas, inner)
        dummy = DummyVariable(y.name)
        third, last = (_by_its_limits(formulas, each.result, y) for each in (by_name, in_full))
        chances = signed_sum([_as_a_chance(RandomVar(names[0]), each) for each in operands_of("+", by_name.result)])
        first, unfolded, solved, second = (
            Calculus("derivative", dummy, (point,), replaced(each, {point: dummy, Param(y.name): dummy}))
            for each in (cdf, without_lets(model, cdf), chances, by_name.result)
        )
        return [
            Move("density", first, Reason("the derivative of the CDF")).line,
            Move("definition", unfolded).line,
            Move("event-logic", solved, Reason(f"solved for {names[0]}, within its range")).line,
            replace(by_name, result=second),
            Move("differentiation", third, Reason("by the chain rule")).line,
            replace(in_full, result=last, uses_earlier=in_full.uses_earlier or bool(uses)),
        ]

    yield from worked(context, term, lines, uses)


def _as_a_chance(variable: Term, integral: Term) -> Term:
    """The probability that an integral of the variable's density stands for."""
    assert isinstance(integral, Calculus)
    low, high = integral.limits
    has_low, has_high = (op("oo") not in walk(end) for end in (low, high))
    above = op("<=", low, variable) if has_high else op(">=", variable, low)
    return Prob(all_of([above] * has_low + [op("<=", variable, high)] * has_high), TRUE)


def _by_its_limits(formulas: FormulaReader, integrals: Term, y: Symbol) -> Term:
    """The derivative of a sum of integrals in which only the limits hold y."""
    parts = []
    for each in operands_of("+", integrals):
        if not isinstance(each, Calculus):
            raise TooLong
        for end, sign in zip(each.limits[::-1], (1, -1), strict=True):
            if (slope := sign * derivative(formulas.of(end), y)) != 0:
                parts.append(times(with_dummies(each.body, {each.dummy: end}), formulas.short(slope)))
    return signed_sum(parts)


def by_differentiating(context: Context, term: Term) -> Iterator[Move]:
    """A density as the derivative of the CDF; and at a number, from its formula."""
    match term:
        case Moment("density", (Op("=", (subject, point)),), given) if is_continuous_term(context.model, subject):
            is_a_symbol = isinstance(point, ValueSymbol) or context.is_a_symbol(point)
        case _:
            return
    uses: list[Term] = []

    def at_a_number(formulas: FormulaReader) -> list[WorkingLine]:
        uses.append(Moment("density", (op("=", subject, point_for(formulas, subject)),), given))
        return [WorkingLine(formulas.short(formulas.of(term)), uses_earlier=True)]

    def slope(formulas: FormulaReader) -> list[WorkingLine]:
        cdf, name = Prob(op("<=", subject, point), given), formulas.symbol(point).name
        dummy, is_stated = DummyVariable(name), bool(stated_cdf(context, subject)) and given == TRUE
        uses.extend(known_parameters(context, term) if is_stated else [cdf])
        if not (formula := formulas.of(cdf)).has_free(Symbol(name)):
            return [WorkingLine(Const(0))]
        bodies = replaced(cdf, {point: dummy}), replaced(formulas.short(formula), {Param(name): dummy})
        first, second = (Calculus("derivative", dummy, (point,), body) for body in bodies)
        return [
            Move("density", first, Reason("the derivative of the CDF")).line,
            WorkingLine(second, (Move("given", second),) * is_stated, not is_stated),
            *steps_from(formulas, second),
        ]

    yield from worked(context, term, slope if is_a_symbol else at_a_number, uses)


def by_solving_the_cdf(context: Context, term: Term) -> Iterator[Move]:
    """A quantile of a continuous term, as the place where its CDF reaches the level."""
    if (
        not isinstance(term, Moment)
        or term.kind != "quantile"
        or not is_continuous_term(context.model, term.operands[0])
    ):
        return
    (subject, share), uses = term.operands, list[Term]()

    def lines(formulas: FormulaReader) -> list[WorkingLine]:
        point, value, height = point_for(formulas, subject), formulas.of(term), formulas.of(share)
        cdf, x = Prob(op("<=", subject, point), term.given), formulas.symbol(point)
        is_stated = stated_cdf(context, subject) and term.given == TRUE
        uses.extend(known_parameters(context, term) if is_stated else [cdf])
        line = formulas.with_dummy(x.name, is_whole=False)
        patches = [Patch(*each) for each in cases(line.region, lambda part: line.on(part).of(cdf))]
        rising = value_beside(patches, x, value, -1, formulas.region)
        below, level = formulas.term(with_symbols_set(rising, {x: value})), Worked(share).text
        if formulas.has_the_value(below, height):
            formula = Worked(formulas.short(rising)).text
            name = "median" if height == Rational(1, 2) else "quantile"
            sentence = f"The {name} is where the CDF first reaches {level}, so solve {formula} = {level} for {x}:"
        else:
            top = formulas.of(replaced(cdf, {point: formulas.term(value)}))
            jump = f"from {formulas.text(formulas.of(below))} to {formulas.text(top)}"
            sentence = f"At {x} = {formulas.text(value)} the CDF jumps {jump}, and so first reaches {level} there."
        result = formulas.short(value)
        return [Move("quantile", result, saying(sentence)).line]

    yield from worked(context, term, lines, uses)
