"""Indices with names of their own. In `sum_{a, b} P(X = a) P(X = b)`, two symbols range over one variable."""

from dataclasses import replace
from itertools import count

from symprob.model.terms import Aggregate, Alias, Term, ValueSymbol, walk, with_children
from symprob.resolving.lookup import variable_named
from symprob.resolving.scope import Scope
from symprob.syntax import tree


def index_symbol(scope: Scope, variable: str, name: tree.Name, alias: Alias) -> ValueSymbol:
    """Until its body is read, an alias has a negative copy, which no other symbol shares."""
    if variable_named(scope, name) == variable:
        return ValueSymbol(variable, alias.primes, name.text)
    copies = [bound.copy for bound in scope.bound.values() if isinstance(bound, ValueSymbol)]
    return ValueSymbol(variable, min([0, *copies]) - 1, name.text, alias=alias)


def with_aliases_numbered(term: Term) -> Term:
    """Each takes the first copy that its body leaves free, so `sum_k P(X = k)` is the same term as `sum_x P(x)`."""
    for symbol in term.symbols if isinstance(term, Aggregate) else ():
        if symbol.copy < 0:
            used = (each for part in walk(term) for each in (part.symbols if isinstance(part, Aggregate) else (part,)))
            taken = {each.copy for each in used if isinstance(each, ValueSymbol) and each.variable == symbol.variable}
            term = _renamed(term, symbol, replace(symbol, copy=next(copy for copy in count() if copy not in taken)))
    return with_children(term, with_aliases_numbered)


def _renamed(term: Term, old: ValueSymbol, new: ValueSymbol) -> Term:
    if isinstance(term, Aggregate):
        term = replace(term, symbols=tuple(new if symbol == old else symbol for symbol in term.symbols))
    return new if term == old else with_children(term, lambda part: _renamed(part, old, new))
