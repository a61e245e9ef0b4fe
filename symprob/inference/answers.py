"""What a quantity can be: a value, a formula in the parameters, or a range."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.asking import Asking, Draft, heading
from symprob.inference.evaluate import Evaluator, ImpossibleCondition
from symprob.inference.finite.compiled import CompiledModel, symbol_values
from symprob.inference.finite.network import Underdetermined
from symprob.maths.numbers import Exact, UndefinedValue, order, parameters, sign, tidied
from symprob.model.claims import Best
from symprob.model.distributions import Values
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    Value,
    children,
    free_symbols,
    mentioned,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import label

if TYPE_CHECKING:
    from symprob.inference.constraints.problem import Problem


Found: TypeAlias = Exact | tuple[results.Part, ...]


def solved(problem: "Problem", term: Term, formulas: bool = True) -> Found:
    """Raises `UndefinedValue` if it is defined in no allowed distribution."""
    if (numbers := _all_fixed(problem, term)) is not None:
        return as_exact(Evaluator(problem.knowledge).value(numbers, {}))
    formula = problem.formula_for(term) if formulas and not problem.unlisted else None
    return tidied(formula) if formula is not None and problem.may_be_defined(term) else _range(problem, term)


def _all_fixed(problem: "Problem", term: Term) -> Term | None:
    """The term in numbers, if it has a log or the like, which the solver cannot take, and the facts fix its parts."""
    from symprob.model.rewrite import replaced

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
    from symprob.inference.constraints.any_size import squeezed_range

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


# § `map`, `mle` and `argmax`: all the maximisers, where the facts fix them.


def _choice(variables: Sequence[str], best: Sequence[Values]) -> Draft:
    return partial(results.Choice, variables=tuple(variables), best=tuple(tuple(map(label, each)) for each in best))


def best(asking: Asking, query: Best) -> Draft:
    asking.require_distinct_values(query.targets)
    evaluator = asking.evaluator
    with suppress(Underdetermined):
        evidence = evaluator.random(query.evidence, {})
        if query.method == "mle":
            evaluator.value(Prob(TRUE, evidence), {})
        else:
            evaluator.require_defined(tuple(map(RandomVar, query.targets)), evidence)
            network = asking.knowledge.network_for([*query.targets, *mentioned(evidence)])
            found, tables = network.best(query.targets, evidence)
            if not found:
                raise ImpossibleCondition(f"its condition is impossible: {text_of(Prob(evidence, TRUE))} = 0")
            evaluator.tables_used.append(tables)
            return _choice(query.targets, found)
    return argmax(asking, query.as_argmax(), zero_loses=query.method == "mle")


def argmax(asking: Asking, term: Aggregate, zero_loses: bool = False) -> Draft:
    """Likelihoods that are all 0 mean that the evidence is impossible, and are no tie."""
    if symbols := free_symbols(term):
        raise ModelError(f"`{symbols[0].variable}` needs a value here", hint=f"write `{symbols[0].variable} = …`")
    asking.require_distinct_values(symbol.variable for symbol in term.symbols if not symbol.among)
    headings = [heading(symbol) for symbol in term.symbols]
    with suppress(Underdetermined):
        found = maximisers(asking.evaluator, term)
        if zero_loses and not sign(asking.evaluator.value(term.body, dict(zip(term.symbols, found[0], strict=True)))):
            raise ImpossibleCondition("its condition is impossible for each value")
        return _choice(headings, found)
    from symprob.inference.constraints.problem import Contest
    from symprob.inference.examples import examples

    try:
        with budget.allow(Share.VERDICT):
            contest = Contest(asking.problem(term), term, list(symbol_values(asking.model, term.symbols)), zero_loses)
            found, points = contest.winners()
            if found:
                return _choice(headings, found)
            shown = examples(contest.problem, term, points, lambda each: _winners(each, term))
    except Undecided as why:
        return partial(results.Verdict, verdict="undecided", reason=str(why))
    return partial(results.Verdict, verdict="depends", reason="the facts do not fix which is greatest", examples=shown)


def _winners(evaluator: Evaluator, term: Aggregate) -> str:
    return " or ".join(", ".join(map(label, values)) for values in maximisers(evaluator, term)) + " wins"


def maximisers(evaluator: Evaluator, term: Aggregate) -> list[Values]:
    """A value whose score is undefined, or the log of 0, loses."""
    found: list[Values] = []
    most: Any = None
    fault = UndefinedValue("there is nothing to choose from")
    for values in symbol_values(evaluator.model, term.symbols):
        try:
            score = evaluator.value(term.body, values)
        except UndefinedValue as undefined:
            fault = undefined
            continue
        if most is None or (change := order(score, most)) > 0:
            most, found = score, [tuple(values.values())]
        elif change == 0:
            found.append(tuple(values.values()))
    if not found:
        raise fault
    return found
