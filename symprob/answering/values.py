"""What a quantity can be: a value, a formula in the parameters, or a range."""

from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from symprob import budget, results
from symprob.answering.drafts import Asking
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.exact.arithmetic import UndefinedValue, tidied
from symprob.exact.numbers import Exact, parameters
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Underdetermined
from symprob.inference.quantities import Evaluator
from symprob.model.terms import (
    TRUE,
    Const,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    Value,
    children,
    free_symbols,
    walk,
    with_children,
)

if TYPE_CHECKING:
    from symprob.solving.problem import Problem


Found: TypeAlias = Exact | tuple[results.Part, ...]


def solved(problem: "Problem", term: Term, formulas: bool = True) -> Found:
    """Raises `UndefinedValue` if it is defined in no allowed distribution."""
    if (numbers := _all_fixed(problem, term)) is not None:
        return as_exact(Evaluator(problem.knowledge).value(numbers, {}))
    formula = problem.formula_for(term) if formulas and not problem.unlisted else None
    return tidied(formula) if formula is not None and problem.may_be_defined(term) else _range(problem, term)


def _all_fixed(problem: "Problem", term: Term) -> Term | None:
    """The term in numbers, if it has a log or the like, which the solver cannot take, and the facts fix its parts."""
    from symprob.solving.terms import replaced

    problem.terms.quantity(term)
    parts = list(walk(term, stop=(Prob, Moment)))
    if problem.terms.opaque.keys().isdisjoint(parts):
        return None
    numbers: dict[Term, Term] = {}
    for part in dict.fromkeys(each for each in parts if isinstance(each, Prob | Moment | Param)):
        if free_symbols(part) or (number := fixed_value(problem.knowledge, part, Share.OPERAND)) is None:
            return None
        numbers[part] = Const(number)
    return replaced(term, numbers) if problem.may_be_defined(term) else None


def _range(problem: "Problem", term: Term) -> Found:
    from symprob.answering.any_size import squeezed_range

    intervals = squeezed_range(problem, term) if problem.unlisted else problem.range_of(term)
    parts = [
        results.Part(
            _tidy(part.low.value), _tidy(part.high.value), part.low.point is not None, part.high.point is not None
        )
        for part in intervals
    ]
    if not parts:
        raise UndefinedValue("in every distribution that the facts allow, a condition is impossible or a divisor is 0")
    first = parts[0]
    return first.low if len(parts) == 1 and first.low is not None and first.low == first.high else tuple(parts)


def _tidy(end: Exact | None) -> Exact | None:
    return None if end is None else tidied(end)


def fixed_value(knowledge: CompiledModel, term: Term, share: Fraction = Share.FIXED_VALUE) -> Value | None:
    """The quantity's value, if the facts fix it and that can be shown in this share of the solver's budget."""
    asking = Asking(knowledge, [])
    with suppress(UndefinedValue, Undecided, Underdetermined):
        if asking.unlisted(term):
            return None
        with suppress(Underdetermined):
            return asking.evaluator.value(term, {})
        with budget.allow(share):
            problem = asking.problem(term)
            found = solved(problem, term, formulas=bool(problem.terms.opaque))  # only a formula can hold π
            return None if isinstance(found, tuple) or parameters(found) else found
    return None


def with_thresholds(knowledge: CompiledModel, term: Term) -> Term:
    """`P(X > k)` and `P(X > E[X])` are simpler with a number, which only the solver may know."""
    inside = (part for atom in walk(term) if isinstance(atom, Prob | Moment) for part in walk(*children(atom)))
    numbers = {part: fixed_value(knowledge, part) for part in inside if _is_always_defined(part)}

    def filled(part: Term) -> Term:
        return with_children(part, filled) if numbers.get(part) is None else Const(numbers[part])

    return filled(term) if numbers else term


def _is_always_defined(term: Term) -> bool:
    if isinstance(term, Prob | Moment):
        parts = list(walk(*children(term)))
        return term.given == TRUE and all(isinstance(part, RandomVar | Const) for part in parts)
    return isinstance(term, Param)


def as_exact(value: Value) -> Exact:
    if isinstance(value, str):
        raise ModelError(f"`{value}` is not a number", hint="ask for its probability")
    return tidied(value)
