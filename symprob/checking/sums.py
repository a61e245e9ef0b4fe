"""Sums over values, in one form."""

from collections.abc import Mapping

from symprob.checking.cubes import NotSymbolic
from symprob.model.stated import Stated
from symprob.model.terms import (
    Each,
    Moment,
    Op,
    Over,
    Prob,
    Ref,
    Term,
    all_of,
    free_symbols,
    is_random,
    mentioned,
    op,
    with_children,
)


def with_plain_sums(model: Stated, term: Term, names: Mapping[Each, Each] | None = None) -> Term:
    """Moments become sums. Bound symbols get names of their own, so that `sum_y` equals `sum_{y'}`."""
    names = names or {}
    if isinstance(term, Moment):
        return with_plain_sums(model, _as_sum(model, term), names)
    if isinstance(term, Each):
        return names.get(term, term)
    if not isinstance(term, Over):
        return with_children(term, lambda part: with_plain_sums(model, part, names))
    inner = {symbol: names[symbol] for symbol in free_symbols(term) if symbol in names}
    for symbol in term.symbols:
        taken = (each.copy for each in inner.values() if each.variable == symbol.variable)
        inner[symbol] = Each(symbol.variable, min(taken, default=-1) - 1, among=symbol.among)
    symbols = tuple(inner[symbol] for symbol in term.symbols)
    return Over(term.operator, symbols, with_plain_sums(model, term.body, inner))


def _as_sum(model: Stated, term: Moment) -> Term:
    first, second, given = term.operands[0], term.operands[-1], term.given
    if term.kind == "SD":
        return op("sqrt", Moment("Var", term.operands, given))
    if term.kind != "E":
        both, *means = (Moment("E", (each,), given) for each in (op("*", first, second), first, second))
        return op("+", both, op("neg", Op("*", tuple(means))))
    symbols: dict[str, Each] = {}

    def valued(part: Term) -> Term:
        if isinstance(part, Ref):
            definition = model.variables[part.name].definition
            return valued(definition) if definition else symbols.setdefault(part.name, Each(part.name, -1))
        return with_children(part, valued) if is_random(part) else part

    value = valued(first)
    if symbols.keys() & set(model.under(mentioned(given))):
        raise NotSymbolic
    cell = all_of(op("=", Ref(name), symbol) for name, symbol in symbols.items())
    weighted = op("*", value, Prob(cell, given))
    return Over("sum", tuple(symbols.values()), weighted) if symbols else weighted
