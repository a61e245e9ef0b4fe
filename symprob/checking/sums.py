"""Sums over values, in one form."""

from collections.abc import Mapping

from symprob.checking.cubes import NotSymbolic
from symprob.model.stated import FactBase
from symprob.model.terms import (
    Aggregate,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    free_symbols,
    is_random,
    mentioned,
    op,
    with_children,
)


def with_plain_sums(model: FactBase, term: Term, names: Mapping[ValueSymbol, ValueSymbol] | None = None) -> Term:
    """Moments become sums. Bound symbols get names of their own, so that `sum_y` equals `sum_{y'}`."""
    names = names or {}
    if isinstance(term, Moment):
        return with_plain_sums(model, _as_sum(model, term), names)
    if isinstance(term, ValueSymbol):
        return names.get(term, term)
    if not isinstance(term, Aggregate):
        return with_children(term, lambda part: with_plain_sums(model, part, names))
    inner = {symbol: names[symbol] for symbol in free_symbols(term) if symbol in names}
    for symbol in term.symbols:
        taken = (each.copy for each in inner.values() if each.variable == symbol.variable)
        inner[symbol] = ValueSymbol(symbol.variable, min(taken, default=-1) - 1, among=symbol.among)
    symbols = tuple(inner[symbol] for symbol in term.symbols)
    return Aggregate(term.operator, symbols, with_plain_sums(model, term.body, inner))


def _as_sum(model: FactBase, term: Moment) -> Term:
    first, second, given = term.operands[0], term.operands[-1], term.given
    if term.kind == "SD":
        return op("sqrt", Moment("Var", term.operands, given))
    if term.kind != "E":
        both, *means = (Moment("E", (each,), given) for each in (op("*", first, second), first, second))
        return op("+", both, op("neg", Op("*", tuple(means))))
    symbols: dict[str, ValueSymbol] = {}

    def valued(part: Term) -> Term:
        if isinstance(part, RandomVar):
            definition = model.variables[part.name].definition
            return valued(definition) if definition else symbols.setdefault(part.name, ValueSymbol(part.name, -1))
        return with_children(part, valued) if is_random(part) else part

    value = valued(first)
    if symbols.keys() & set(model.under(mentioned(given))):
        raise NotSymbolic
    cell = all_of(op("=", RandomVar(name), symbol) for name, symbol in symbols.items())
    weighted = op("*", value, Prob(cell, given))
    return Aggregate("sum", tuple(symbols.values()), weighted) if symbols else weighted
