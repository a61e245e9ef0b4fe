"""An event as a signed sum of cubes, each of which gives some variables one value."""

from collections import Counter
from collections.abc import Hashable
from functools import reduce
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.model.stated import FactBase
from symprob.model.terms import Const, Op, RandomVar, Term, ValueSymbol, all_of, op
from symprob.model.variables import Kind

Cube: TypeAlias = frozenset[tuple[str, Hashable]]
Cubes: TypeAlias = Counter[Cube]

_MOST_CUBES = 500


class NotSymbolic(Exception):
    """The term is beyond this way of proving."""


def cubes(model: FactBase, event: Term) -> Cubes:
    match event:
        case Const(value):
            return Counter([frozenset()] * bool(value))
        case RandomVar(name) if definition := model.variables[name].definition:
            return cubes(model, definition)
        case RandomVar(name) | Op("not", (RandomVar(name),)) if model.variables[name].definition is None:
            return Counter([frozenset([(name, isinstance(event, RandomVar))])])
        case Op("=", (RandomVar(name), ValueSymbol() as symbol)) if symbol.variable == name and not symbol.among:
            return Counter([frozenset([(name, symbol)])])
        case Op("=", (RandomVar(name) as variable, Const(value))):
            if model.variables[name].kind is Kind.EVENT:
                return cubes(model, variable if value else op("not", variable))
            return Counter([frozenset([(name, value)])] * (value in model.values(name)))
        case Op("!=", sides):
            return _complement(cubes(model, Op("=", sides)))
        case Op("not", (inner,)):
            return _complement(cubes(model, inner))
        case Op("and", parts):
            return reduce(_meet, (cubes(model, part) for part in parts))
        case Op("or", parts):
            return _complement(reduce(_meet, (_complement(cubes(model, part)) for part in parts)))
    raise NotSymbolic


def event_of(cube: Cube) -> Term:
    pairs = sorted(cube, key=lambda pair: pair[0])
    return all_of(
        op("=", RandomVar(name), value if isinstance(value, ValueSymbol) else Const(value)) for name, value in pairs
    )


def _complement(event: Cubes) -> Cubes:
    rest: Cubes = Counter([frozenset()])
    rest.subtract(event)
    return rest


def _meet(first: Cubes, second: Cubes) -> Cubes:
    if len(first) * len(second) > _MOST_CUBES:
        raise NotSymbolic
    budget.spend(Price.CUBE * len(first) * len(second))
    both: Cubes = Counter()
    for a, times in first.items():
        values = dict(a)
        for b, others in second.items():
            clashes = [(value, values[name]) for name, value in b if values.get(name, value) != value]
            if any(isinstance(value, ValueSymbol) for clash in clashes for value in clash):
                raise NotSymbolic
            if times * others and not clashes:
                both[a | b] += times * others
    return both
