"""What a quantity can be: a value, a formula in the parameters, or a range."""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from symprob import budget, results
from symprob.answering.drafts import Asking, Draft, heading
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.exact.arithmetic import NoValue, tidied
from symprob.exact.numbers import Exact, parameters
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.model.terms import (
    TRUE,
    Const,
    Each,
    Moment,
    Param,
    Prob,
    Ref,
    Term,
    Value,
    children,
    free_symbols,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Origin, label, not_listed

if TYPE_CHECKING:
    from symprob.solving.problem import Problem

Found: TypeAlias = Exact | tuple[results.Part, ...]


def solved(problem: "Problem", term: Term, formulas: bool = True) -> Found:
    """Raises `NoValue` if it is defined in no allowed distribution."""
    if (numbers := _all_fixed(problem, term)) is not None:
        return _exact(Evaluator(problem.knowledge).value(numbers, {}))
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
        raise NoValue("in every distribution that the facts allow, a condition is impossible or a divisor is 0")
    first = parts[0]
    return first.low if len(parts) == 1 and first.low is not None and first.low == first.high else tuple(parts)


def _tidy(end: Exact | None) -> Exact | None:
    return None if end is None else tidied(end)


def fixed_value(knowledge: Knowledge, term: Term, share: Fraction = Share.FIXED_VALUE) -> Value | None:
    """The quantity's value, if the facts fix it and that can be shown in this share of the solver's budget."""
    asking = Asking(knowledge, [])
    with suppress(NoValue, Undecided, Unsettled):
        if asking.unlisted(term):
            return None
        with suppress(Unsettled):
            return asking.evaluator.value(term, {})
        with budget.allow(share):
            problem = asking.problem(term)
            found = solved(problem, term, formulas=bool(problem.terms.opaque))  # only a formula can hold π
            return None if isinstance(found, tuple) or parameters(found) else found
    return None


def with_thresholds(knowledge: Knowledge, term: Term) -> Term:
    """`P(X > k)` and `P(X > E[X])` are simpler with a number, which only the solver may know."""
    inside = (part for atom in walk(term) if isinstance(atom, Prob | Moment) for part in walk(*children(atom)))
    numbers = {part: fixed_value(knowledge, part) for part in inside if _is_always_defined(part)}

    def filled(part: Term) -> Term:
        return with_children(part, filled) if numbers.get(part) is None else Const(numbers[part])

    return filled(term) if numbers else term


def _is_always_defined(term: Term) -> bool:
    if isinstance(term, Prob | Moment):
        parts = list(walk(*children(term)))
        return term.given == TRUE and all(isinstance(part, Ref | Const) for part in parts)
    return isinstance(term, Param)


def _exact(value: Value) -> Exact:
    if isinstance(value, str):
        raise ModelError(f"`{value}` is not a number", hint="ask for its probability")
    return tidied(value)


def value(asking: Asking, term: Term) -> Draft:
    with suppress(Unsettled):
        return partial(results.Value, exact=_exact(asking.evaluator.value(term, {})))
    term = with_thresholds(asking.knowledge, term)
    problem = asking.problem(term)
    try:
        found = solved(problem, term)
    except Undecided:
        undeclared = [name for name in problem.unlisted if asking.model.variables[name].origin is Origin.PROVISIONAL]
        if not undeclared:
            raise
        raise not_listed(undeclared[0], "and the answer may depend on how many there are") from None
    if not isinstance(found, tuple):
        return partial(results.Value, exact=found)
    from symprob.answering.hints import what_would_settle

    asking.notes += asking.suspects() or what_would_settle(problem, term)
    return partial(results.Range, parts=found)


def table(asking: Asking, term: Term) -> Draft:
    symbols, rows, fault, problem = free_symbols(term), [], None, None
    asking.require_distinct_values(symbol.variable for symbol in symbols if not symbol.among)
    for values in symbol_values(asking.model, symbols):
        try:
            try:
                found: Found = _exact(asking.evaluator.value(term, values))
            except Unsettled:
                problem = problem or asking.problem(term := with_thresholds(asking.knowledge, term))
                found = solved(problem, with_values(term, values))
        except NoValue as undefined:
            fault = undefined
            continue
        labels = tuple(map(label, values.values()))
        if isinstance(found, tuple):
            rows.append(results.Row(labels, None, found))
        elif found != 0 or _can_occur(asking, values):
            rows.append(results.Row(labels, found))
    if not rows:
        raise fault or NoValue("it has no rows")
    if problem and any(row.parts for row in rows):
        from symprob.answering.hints import what_would_settle

        asking.notes += asking.suspects() or what_would_settle(problem, term)
    return partial(results.Table, variables=tuple(map(heading, symbols)), rows=tuple(rows))


def _can_occur(asking: Asking, values: dict[Each, Value]) -> bool:
    """False where a `let` takes its value with probability 0."""
    lets = (symbol for symbol in values if not symbol.among and asking.model.variables[symbol.variable].definition)
    with suppress(Unsettled):
        return all(
            (values[symbol],) in asking.evaluator.joint((Ref(symbol.variable),), TRUE).weights for symbol in lets
        )
    return True
