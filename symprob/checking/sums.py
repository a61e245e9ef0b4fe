"""Sums over values, in one form."""

from collections.abc import Mapping, Sequence

from symprob.checking.cubes import NotSymbolic
from symprob.model.stated import Stated
from symprob.model.terms import Each, Moment, Op, Over, Prob, Ref, Term, all_of, is_random, mentioned, op, with_children


def with_plain_sums(model: Stated, term: Term, names: Mapping[Each, Each] | None = None) -> Term:
    """Moments become sums. Bound symbols get names of their own, so that `sum_y` equals `sum_{y'}`."""
    names = names or {}
    if isinstance(term, Moment):
        return with_plain_sums(model, _as_sum(model, term), names)
    if isinstance(term, Each):
        return names.get(term, term)
    if not isinstance(term, Over):
        return with_children(term, lambda part: with_plain_sums(model, part, names))
    depth = {s: sum(each.variable == s.variable and each.copy < 0 for each in names.values()) for s in term.symbols}
    inner = {
        **names,
        **{s: Each(s.variable, -2 - depth[s] - 10 * at, among=s.among) for at, s in _numbered(term.symbols)},
    }
    return Over(
        term.operator, tuple(inner[symbol] for symbol in term.symbols), with_plain_sums(model, term.body, inner)
    )


def _numbered(symbols: Sequence[Each]) -> list[tuple[int, Each]]:
    """Each symbol with the count of those before it for the same variable."""
    return [
        (sum(each.variable == symbol.variable for each in symbols[:at]), symbol) for at, symbol in enumerate(symbols)
    ]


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
    return Over("sum", tuple(symbols.values()), op("*", value, Prob(cell, given))) if symbols else value
