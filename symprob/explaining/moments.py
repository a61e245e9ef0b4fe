"""Expectations and what is built on them."""

from collections.abc import Iterator
from contextlib import suppress

from symprob.exact.arithmetic import is_rational
from symprob.explaining.moves import Move
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.model.scopes import summands
from symprob.model.terms import ZERO, Const, Moment, Op, Prob, Term, is_random, joined, minus, op

_MOST_SUMMANDS = 6
_MOST_VALUES = 16


def moment_moves(evaluator: Evaluator, term: Moment) -> Iterator[Move]:
    first, second = term.operands[0], term.operands[-1]

    def mean(of: Term) -> Term:
        match of:
            case Op("neg", (inner,)):
                return op("neg", mean(inner))
            case Op("*", (factor, inner)) if not is_random(factor):
                return op("*", factor, mean(inner))
        return Moment("E", (of,), term.given) if is_random(of) else of

    if term.kind == "SD":
        yield Move("expectation", op("sqrt", Moment("Var", term.operands, term.given)))
    elif term.kind == "Var":
        yield Move("expectation", minus(mean(op("^", first, Const(2))), op("^", mean(first), Const(2))))
    elif term.kind == "Cov":
        yield Move("expectation", minus(mean(op("*", first, second)), op("*", mean(first), mean(second))))
    else:
        parts = summands(evaluator.model, first)
        if len(parts) <= _MOST_SUMMANDS and (linear := joined("+", map(mean, parts), ZERO)) != term:
            yield Move("expectation", linear, "linearity")
        yield from _by_values(evaluator, first, term.given)


def _by_values(evaluator: Evaluator, random: Term, given: Term) -> Iterator[Move]:
    """Over the values of the one variable in it, or else over its own."""
    model = evaluator.model
    squared = isinstance(random, Op) and random.operator == "^" and isinstance(random.operands[1], Const)
    subject = random.operands[0] if isinstance(random, Op) and squared else random
    values = model.circuit.values(model.circuit.key(evaluator.random(subject, {})))
    if all(isinstance(value, bool) for value in values):
        yield Move("expectation", Prob(subject, given), "an event is 1 when it happens, and 0 otherwise")
    elif all(map(is_rational, values)):
        chances = {value: Prob(op("=", subject, Const(value)), given) for value in values[: 4 * _MOST_VALUES]}
        possible = [value for value, chance in chances.items() if _may_occur(evaluator, chance)]
        sizes = (
            op("^", Const(v), random.operands[1]) if isinstance(random, Op) and squared else Const(v) for v in possible
        )
        terms = [op("*", size, chances[value]) for size, value in zip(sizes, possible, strict=True)]
        yield from [Move("expectation", joined("+", terms, ZERO))] * (
            len(terms) <= _MOST_VALUES and len(chances) == len(values)
        )


def _may_occur(evaluator: Evaluator, chance: Prob) -> bool:
    with suppress(Unsettled):
        return bool(evaluator.value(chance, {}))
    return True
