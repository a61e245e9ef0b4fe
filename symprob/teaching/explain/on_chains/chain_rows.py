"""The one chain that a quantity is about: its rows as numbers, and its members by their times."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from symprob import budget
from symprob.budget import Price
from symprob.errors import ModelError
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Scalar, add, divide, multiply, tidied
from symprob.model.distributions import Draw, Values, WeightRow, as_term, law_terms
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.index_forms import affine
from symprob.model.names import family_of, member
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Indexed,
    Member,
    Op,
    RandomVar,
    Term,
    Value,
    as_number,
    joined,
    members_in,
    mentioned,
    minus,
    op,
    replaced,
    taking,
    walk,
    with_children,
)
from symprob.model.transitions import Lag, MarkovChain
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.numerals import as_decimal, number_term

Row = dict[Value, Scalar]

_LONGEST_WINDOW = 12
_FEWEST_LISTED = 5  # members; a shorter stretch is worked as any network is


@dataclass(frozen=True)
class ChainRows:
    """`rows` is keyed by the last `order` values, the earliest first. Independent draws have order 0."""

    context: Context
    family: str
    first: int
    order: int
    states: Values
    rows: Mapping[Values, Row]
    in_decimals: bool

    def row(self, recent: Values) -> Row:
        return self.rows[recent[len(recent) - self.order :]]

    @property
    def matrix(self) -> dict[Value, Row]:
        return {state: self.row((state,)) for state in self.states}

    def at(self, time: int) -> Term:
        name = member(self.family, (time,))
        return RandomVar(name) if name in self.context.model.variables else Member(self.family, Const(time))

    def is_in(self, time: int, state: Value) -> Term:
        return taking((self.at(time),), (state,))

    def start(self) -> dict[Values, Scalar] | None:
        """The distribution of the first `order` members, if the facts give it."""
        with suppress(Underdetermined, ModelError):
            joint = self.context.evaluator.joint(tuple(self.at(self.first + at) for at in range(self.order)), TRUE)
            return {values: tidied(divide(weight, joint.denominator)) for values, weight in joint.weights.items()}
        return None

    def values_of(self, term: Term) -> dict[Value, Value] | None:
        """What an opened term is in each state, if one member decides it."""
        if len(members := members_in(term)) != 1:
            return None
        found = {state: decided(term, {members[0]: state}) for state in self.states}
        return None if None in found.values() else {state: it for state, it in found.items() if it is not None}

    def number(self, value: Scalar) -> Term:
        """In decimals if the rows are, and a short one is exact."""
        exact = tidied(value)
        return as_decimal(exact) if self.in_decimals and isinstance(exact, Fraction) else number_term(exact)

    def weighted(self, pairs: Iterable[tuple[Scalar, Term]]) -> Term:
        """The sum of these multiples, with no factor of 1 and no term of 0."""
        kept = [(self.number(weight), term) for weight, term in pairs if weight != 0 and term != ZERO]
        return joined("+", (b if a == ONE else a if b == ONE else op("*", a, b) for a, b in kept), ZERO)


def decided(term: Term, values: Mapping[Term, Value]) -> Value | None:
    """The value of the term where these parts have these values, if they decide it."""
    budget.spend(Price.STEP)
    found = fold(replaced(term, {part: Const(value) for part, value in values.items()}), {})
    return found.value if isinstance(found, Const) and found.value is not UNDEFINED else None


def as_members(context: Context, term: Term) -> Term:
    """The term with each `let` written out, and each numbered member of a family as a `Member`.

    A window such as `C[t-2..t]` is written member by member.
    """
    budget.spend(Price.STEP)
    if isinstance(term, Indexed) and free_dummies(term.low):
        gap = affine(minus(term.high, term.low))
        if gap is not None and gap.number is not None and 0 <= gap.number < _LONGEST_WINDOW:
            times = (op("+", term.low, Const(at)) for at in range(gap.number + 1))
            term = Op(term.operator, tuple(with_dummies(term.body, {term.dummy: each}) for each in times))
    if not isinstance(term, RandomVar):
        return with_children(term, lambda part: as_members(context, part))
    if place := context.model.chains.members.get(term.name):
        return Member(place[0], Const(place[1]))
    if definition := context.model.variables[term.name].definition:
        return as_members(context, definition)
    time = term.name.removeprefix(family := family_of(term.name))
    return Member(family, Const(int(time))) if time.isdecimal() else term


def chain_in(context: Context, term: Term) -> ChainRows | None:
    """None unless the term is about one chain alone, whether that was stated without end or member by member."""
    model = context.model
    names = model.bases(mentioned(term))
    if not model.chains and (len(set(map(family_of, names))) != 1 or not any(map(model.parents.get, names))):
        return None
    inside = as_members(context, term)
    families, others = {each.family for each in members_in(inside)}, set(mentioned(inside))
    if len(families | others) != 1:
        return None
    (family,) = families | others
    if family in context.model.chains:
        return _ruled(context, context.model.chains[family])
    return _listed(context, family) if context.engine.has_tables and not others else None


def _ruled(context: Context, chain: MarkovChain) -> ChainRows | None:
    """Independent draws that drive the chain, as a die drives a total, are summed out."""
    chains = context.model.chains
    drivers = [lag for lag in chain.parents if lag.name != chain.name]
    if not chain.rows or any(
        lag.steps != 0 or chains[lag.name].parents or not chains[lag.name].rows for lag in drivers
    ):
        return None
    order = max((lag.steps or 0 for lag in chain.parents), default=0)
    if chain.ruled_from - chain.first != order:
        return None
    states, rows = context.model.values(chain.name), dict[Values, Row]()
    draws = list(product(*(_numbers(context, chains[lag.name].rows[()]).items() for lag in drivers)))
    for recent, drawn in product(product(states, repeat=order), draws):
        seen = {Lag(chain.name, order - at): value for at, value in enumerate(recent)}
        seen |= {lag: value for lag, (value, _) in zip(drivers, drawn, strict=True)}
        if (written := chain.rows.get(tuple(seen[lag] for lag in chain.parents))) is None:
            return None
        row, share = rows.setdefault(recent, {}), math.prod(weight for _, weight in drawn)
        for state, weight in _numbers(context, written).items():
            row[state] = add(row.get(state, 0), multiply(share, weight))
    in_decimals = _are_in_decimals(rule.draw for rule in chain.rules)
    return ChainRows(context, chain.name, chain.first, order, states, rows, in_decimals)


def _listed(context: Context, family: str) -> ChainRows | None:
    """Members that are each drawn from the one before, all by the same table."""
    model, tables = context.model, context.engine.tables
    first = 0 if member(family, (0,)) in model.variables else 1
    names = [name for name in model.variables if family_of(name) == family]
    if len(names) < _FEWEST_LISTED or set(names) != {member(family, (first + at,)) for at in range(len(names))}:
        return None
    start, *rest = (member(family, (first + at,)) for at in range(len(names)))
    for before, name in zip([start, *rest], rest, strict=False):
        table = tables.get(name)
        if not table or (table.targets, table.parents) != ((name,), (before,)) or table.from_urn or table.loaded:
            return None
        if not table.is_complete(model) or table.rows != tables[rest[0]].rows:
            return None
    rows = {key: _numbers(context, row) for key, row in tables[rest[0]].rows.items()}
    in_decimals = _are_in_decimals(model.draws.get(rest[0], ()))
    is_closed = all((state,) in rows for state in model.values(rest[0]))
    return ChainRows(context, family, first, 1, model.values(start), rows, in_decimals) if is_closed else None


def _numbers(context: Context, row: WeightRow) -> Row:
    budget.spend(Price.ROW * len(row))
    known = context.engine.known
    found = {state: as_number(outcome_of(as_term(weight), known)) for (state,), weight in row.items()}
    return {state: weight for state, weight in found.items() if weight != 0}


def _are_in_decimals(draws: Iterable[Draw]) -> bool:
    written = (part for draw in draws for part in walk(*map(as_term, law_terms(draw.law))))
    return any(isinstance(part, Const) and "." in part.written for part in written)
