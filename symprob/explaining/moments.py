"""Expectations and what is built on them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from symprob import limits
from symprob.exact.arithmetic import is_rational
from symprob.explaining.context import Context
from symprob.explaining.counting import OutcomeCounter
from symprob.explaining.moves import Move, Reason
from symprob.explaining.numerals import over
from symprob.inference.network import Underdetermined
from symprob.model.draws import NamedDistribution
from symprob.model.scopes import summands
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    is_random,
    joined,
    mentioned,
    minus,
    op,
)

_MOST_SUMMANDS = 12
_FEW_VALUES = 6


def moment_moves(context: Context, term: Moment) -> Iterator[Move]:
    """Best first."""
    first, second = term.operands[0], term.operands[-1]
    yield from _of_a_binomial(context, term)
    if term.kind == "SD":
        yield Move("expectation", op("sqrt", Moment("Var", term.operands, term.given)))
    elif term.kind == "Var":
        yield from _variance_of_a_sum(context, term)
        yield Move("expectation", minus(_mean(_squared(first), term.given), _squared(_mean(first, term.given))))
    elif term.kind == "Cov":
        means = op("*", _mean(first, term.given), _mean(second, term.given))
        yield Move("expectation", minus(_mean(op("*", first, second), term.given), means))
    else:
        parts = summands(context.model, first)
        linear = joined("+", (_mean(part, term.given) for part in parts), ZERO)
        if len(parts) <= _MOST_SUMMANDS and linear != term:
            yield Move("expectation", linear, Reason("linearity"))
        with suppress(Underdetermined):
            yield from _by_values(context, first, term.given)


def _squared(term: Term) -> Term:
    return op("^", term, Const(2))


def _mean(random: Term, given: Term) -> Term:
    match random:
        case Op("neg", (inner,)):
            return op("neg", _mean(inner, given))
        case Op("*", (factor, inner)) if not is_random(factor):
            return op("*", factor, _mean(inner, given))
    return Moment("E", (random,), given) if is_random(random) else random


def _of_a_binomial(context: Context, term: Moment) -> Iterator[Move]:
    subject = term.operands[0]
    if not isinstance(subject, RandomVar) or term.given != TRUE or context.model.parents.get(subject.name):
        return
    for law in (draw.law for draw in context.model.draws.get(subject.name, ())):
        if isinstance(law, NamedDistribution) and law.name == "binomial" and term.kind in ("E", "Var"):
            n, p = law.arguments
            if term.kind == "E":
                yield Move("expectation", op("*", n, p), Reason("a binomial has mean np"))
            else:
                yield Move("expectation", op("*", n, p, minus(ONE, p)), Reason("a binomial has variance np(1 - p)"))


def _variance_of_a_sum(context: Context, term: Moment) -> Iterator[Move]:
    parts = [part for part in summands(context.model, term.operands[0]) if is_random(part)]
    if term.given != TRUE or not 0 < len(parts) <= _MOST_SUMMANDS:
        return
    names = [tuple(context.model.bases(mentioned(part))) for part in parts]
    if all(context.reasons.are_separated(a, b, ()) for a, b in combinations(names, 2)):
        reason = (
            "variances of independent terms add" if len(parts) > 1 else "a shift is ignored, and a scale is squared"
        )
        yield Move("expectation", joined("+", map(_variance, parts), ZERO), Reason(reason))


def _variance(random: Term) -> Term:
    match random:
        case Op("neg", (inner,)):
            return _variance(inner)
        case Op("*", (factor, inner)) if not is_random(factor):
            return op("*", _squared(factor), _variance(inner))
    return Moment("Var", (random,), TRUE)


def _by_values(context: Context, random: Term, given: Term) -> Iterator[Move]:
    """A power is summed over the values of its base, and anything else over its own."""
    match random:
        case Op("^", (subject, Const(power) as exponent)) if is_rational(power) and power > 0:
            pass
        case _:
            subject, exponent = random, ONE
    circuit = context.model.circuit
    values = circuit.values(circuit.key(context.evaluator.random(subject, {})))
    if all(isinstance(value, bool) for value in values):
        yield Move("expectation", Prob(subject, given), Reason("an event counts as 1 or 0"))
    elif all(map(is_rational, values)) and len(values) <= limits.current().max_work:
        sizes = {value: Const(value) if exponent == ONE else op("^", Const(value), exponent) for value in values}
        chances: dict[Term, Prob] = {
            sizes[value]: Prob(op("=", subject, Const(value)), given) for value in sorted(values)
        }
        possible = {size: chance for size, chance in chances.items() if _may_occur(context, chance)}
        if len(possible) > _FEW_VALUES and given == TRUE and context.has_tables(subject):
            yield from _by_counts(context, subject, possible)
        yield Move("expectation", joined("+", (op("*", *each) for each in possible.items()), ZERO))


def _by_counts(context: Context, subject: Term, chances: dict[Term, Prob]) -> Iterator[Move]:
    if total := OutcomeCounter(context, subject).total():
        terms = (op("*", size, Const(context.fixed(chance) * total)) for size, chance in chances.items())
        reason = Reason(f"each value times how many of the {total:,} outcomes give it")
        yield Move("expectation", over(joined("+", terms, ZERO), total), reason)


def _may_occur(context: Context, chance: Prob) -> bool:
    with suppress(Underdetermined):
        return bool(context.evaluator.value(chance, {}))
    return True
