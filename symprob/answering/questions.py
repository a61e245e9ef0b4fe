"""A resolved question to its answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from symprob import results
from symprob.answering.notes import independence_used
from symprob.errors import ModelError
from symprob.exact.arithmetic import LogOfZero, NoValue, is_rational, order
from symprob.exact.numbers import Exact, from_sympy
from symprob.inference.judging import judge
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator, ImpossibleCondition
from symprob.model.claims import Best, Claim, Independence, Query
from symprob.model.draws import Values
from symprob.model.operations import UNDEFINED
from symprob.model.terms import TRUE, Each, Over, Prob, Ref, Term, Value, all_of, free_symbols, mentioned, op
from symprob.model.variables import label
from symprob.model.wording import text_of

Draft: TypeAlias = Callable[..., results.Answer]  # an answer that lacks only its place, its reading and its notes


def answer(knowledge: Knowledge, query: Query, notes: list[str]) -> Draft:
    evaluator = Evaluator(knowledge)
    try:
        draft = _draft(evaluator, query)
    except NoValue as fault:
        return partial(results.Undefined, reason=fault.reason)
    except Unsettled as open_:
        hint = "give its whole table, with `P( )` facts or a draw"
        raise ModelError(f"the facts leave `{open_.subject}` open, so they do not settle this", hint=hint) from None
    notes += independence_used(knowledge, evaluator.tables_used)
    return draft


def _draft(evaluator: Evaluator, query: Query) -> Draft:
    if isinstance(query, Claim):
        return _verdict(evaluator, query)
    if isinstance(query, Best):
        return _best(evaluator, query)
    if isinstance(query, Over) and query.operator == "argmax":
        return _argmax(evaluator, query)
    if symbols := free_symbols(query):
        return _table(evaluator, query, symbols)
    return partial(results.Value, exact=_exact(evaluator.value(query, {})))


def _exact(value: Value) -> Exact:
    if isinstance(value, str):
        raise ModelError(f"`{value}` is not a number", hint="ask for its probability")
    if is_rational(value):
        return value if type(value) is Fraction else Fraction(value)
    from symprob.exact.formulas import tidy

    return from_sympy(tidy(value))


def _heading(symbol: Each) -> str:
    return symbol.variable + "'" * symbol.copy


def _rows(evaluator: Evaluator, symbols: Sequence[Each]) -> Iterator[dict[Each, Value]]:
    return (values for values in symbol_values(evaluator.model, symbols) if UNDEFINED not in values.values())


def _table(evaluator: Evaluator, term: Term, symbols: Sequence[Each]) -> Draft:
    rows, fault = [], None
    for values in _rows(evaluator, symbols):
        try:
            exact = _exact(evaluator.value(term, values))
        except NoValue as undefined:
            fault = undefined
            continue
        if exact != 0 or _can_occur(evaluator, values):
            rows.append(results.Row(tuple(map(label, values.values())), exact))
    if not rows:
        raise fault or NoValue("it has no rows")
    return partial(results.Table, variables=tuple(map(_heading, symbols)), rows=tuple(rows))


def _can_occur(evaluator: Evaluator, values: dict[Each, Value]) -> bool:
    """The values listed for a `let` include some that no outcome gives."""
    lets = (symbol for symbol in values if evaluator.model.variables[symbol.variable].definition)
    with suppress(Unsettled):
        return all((values[symbol],) in evaluator.joint((Ref(symbol.variable),), TRUE).weights for symbol in lets)
    return True


def _choice(variables: Sequence[str], best: Sequence[Values]) -> Draft:
    return partial(results.Choice, variables=tuple(variables), best=tuple(tuple(map(label, each)) for each in best))


def _best(evaluator: Evaluator, query: Best) -> Draft:
    if query.method == "mle":
        symbols = tuple(Each(target) for target in query.targets)
        given = all_of(op("=", Ref(symbol.variable), symbol) for symbol in symbols)
        evaluator.value(Prob(TRUE, query.evidence), {})
        return _argmax(evaluator, Over("argmax", symbols, Prob(query.evidence, given)))
    evidence = evaluator.random(query.evidence, {})
    network = evaluator.knowledge.network_for([*query.targets, *mentioned(evidence)])
    best, tables = network.best(query.targets, evidence)
    if not best:
        raise ImpossibleCondition(f"its condition is impossible: {text_of(Prob(evidence, TRUE))} = 0")
    evaluator.tables_used.append(tables)
    return _choice(query.targets, best)


def _argmax(evaluator: Evaluator, term: Over) -> Draft:
    if symbols := free_symbols(term):
        raise ModelError(f"`{symbols[0].variable}` needs a value here", hint=f"write `{symbols[0].variable} = …`")
    best: list[Values] = []
    most: Any = None
    fault = None
    for values in _rows(evaluator, term.symbols):
        try:
            score = evaluator.value(term.body, values)
        except NoValue as undefined:
            fault = fault if isinstance(fault, LogOfZero) else undefined
            continue
        if most is None or (change := order(score, most)) > 0:
            most, best = score, [tuple(values.values())]
        elif change == 0:
            best.append(tuple(values.values()))
    if not best:
        raise fault or NoValue("there is nothing to choose from")
    return _choice([_heading(symbol) for symbol in term.symbols], best)


def _verdict(evaluator: Evaluator, claim: Claim) -> Draft:
    graph = None
    if isinstance(claim, Independence):
        from symprob.answering.independence import by_the_graph

        with suppress(Unsettled):
            evaluator.value(Prob(TRUE, claim.condition), {})
        graph = by_the_graph(evaluator.knowledge, claim)
    if graph and graph.separated:
        return partial(results.Verdict, verdict="yes", reason=graph.reason)
    if graph and isinstance(claim, Independence) and _has_no_numbers(evaluator.knowledge, claim):
        return partial(results.Verdict, verdict="depends", reason=f"{graph.reason}, so it depends on the tables")
    finding = judge(evaluator, claim)
    reason = f"{finding.reason}\n{'though ' * finding.holds}{graph.reason}" if graph else finding.reason
    return partial(results.Verdict, verdict="yes" if finding.holds else "no", reason=reason)


def _has_no_numbers(knowledge: Knowledge, claim: Independence) -> bool:
    """Over a bare graph, some tables make connected nodes dependent, and uniform ones make them independent."""
    model = knowledge.model
    is_plain = claim.condition == TRUE and all(isinstance(term, Ref) for term in claim.terms[:-1])
    if not is_plain or any(True for _ in knowledge.all_constraints()):
        return False
    nodes = list(mentioned(*claim.terms))
    for node in nodes:
        nodes += [parent for parent in knowledge.parents.get(node, ()) if parent not in nodes]
    tables = [knowledge.tables.get(node) for node in nodes]
    return all(table and not table.spans and len(model.variables[table.targets[0]].values) != 1 for table in tables)
