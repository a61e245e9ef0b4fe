"""A resolved question to its answer. The tables are tried first; the solver is imported only where they fall short."""

from contextlib import suppress
from functools import partial

from symprob import results
from symprob.budget import Undecided
from symprob.errors import LimitError, ModelError
from symprob.inference import answers, verdicts
from symprob.inference.answers import Found, as_exact, solved, with_thresholds
from symprob.inference.asking import Asking, Draft, Prover, Suspects, heading
from symprob.inference.finite.compiled import CompiledModel, symbol_values
from symprob.inference.finite.network import Underdetermined
from symprob.inference.notes import independence_used
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Best, Claim, Query
from symprob.model.terms import (
    TRUE,
    Aggregate,
    RandomVar,
    Term,
    Value,
    ValueSymbol,
    free_symbols,
    with_values,
)
from symprob.model.variables import Origin, label, not_listed


def answer(
    knowledge: CompiledModel, query: Query, notes: list[str], prover: Prover | None = None, suspects: Suspects = list
) -> Draft:
    asking = Asking(knowledge, notes, prover, suspects)
    try:
        draft = _draft(asking, query)
    except UndefinedValue as fault:
        draft = partial(results.Undefined, reason=fault.reason)
    except Underdetermined as gap:
        raise ModelError(str(gap), hint="give a draw for each value of its parents") from None
    except Undecided as why:
        raise LimitError(f"the solver could not settle this exactly: {why}", hint="state more of the numbers") from None
    notes += independence_used(knowledge, asking.evaluator.tables_used)
    return draft


def _draft(asking: Asking, query: Query) -> Draft:
    if isinstance(query, Claim):
        return verdicts.verdict(asking, query)
    asking.require_listed_values(query)
    if isinstance(query, Best):
        return answers.best(asking, query)
    if isinstance(query, Aggregate) and query.operator == "argmax":
        return answers.argmax(asking, query)
    return table(asking, query) if free_symbols(query) else value(asking, query)


def value(asking: Asking, term: Term) -> Draft:
    with suppress(Underdetermined):
        return partial(results.ValueAnswer, exact=as_exact(asking.evaluator.value(term, {})))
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
        return partial(results.ValueAnswer, exact=found)
    from symprob.inference.hints import what_would_settle

    asking.notes += asking.suspects() or what_would_settle(problem, term)
    return partial(results.Range, parts=found)


def table(asking: Asking, term: Term) -> Draft:
    symbols, rows, fault, problem = free_symbols(term), [], None, None
    asking.require_distinct_values(symbol.variable for symbol in symbols if not symbol.among)
    for values in symbol_values(asking.model, symbols):
        try:
            try:
                found: Found = as_exact(asking.evaluator.value(term, values))
            except Underdetermined:
                problem = problem or asking.problem(term := with_thresholds(asking.knowledge, term))
                found = solved(problem, with_values(term, values))
        except UndefinedValue as undefined:
            fault = undefined
            continue
        labels = tuple(map(label, values.values()))
        if isinstance(found, tuple):
            rows.append(results.Row(labels, None, found))
        elif found != 0 or _can_occur(asking, values):
            rows.append(results.Row(labels, found))
    if not rows:
        raise fault or UndefinedValue("it has no rows")
    if problem and any(row.parts for row in rows):
        from symprob.inference.hints import what_would_settle

        asking.notes += asking.suspects() or what_would_settle(problem, term)
    return partial(results.Table, variables=tuple(map(heading, symbols)), rows=tuple(rows))


def _can_occur(asking: Asking, values: dict[ValueSymbol, Value]) -> bool:
    """False where a `let` takes its value with probability 0."""
    lets = (symbol for symbol in values if not symbol.among and asking.model.variables[symbol.variable].definition)
    with suppress(Underdetermined):
        return all(
            (values[symbol],) in asking.evaluator.joint((RandomVar(symbol.variable),), TRUE).weights for symbol in lets
        )
    return True
