"""What one statement knows while it is resolved."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol, TypeAlias

from symprob import limits
from symprob.errors import ModelError, NamingError, NotationError, UnsupportedError
from symprob.maths.numbers import is_integer
from symprob.model.cards import NAMED_RANKS
from symprob.model.distributions import Listed, NamedDistribution, Values
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.names import canonical, family_of
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Calculus,
    Const,
    DummyVariable,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Value,
    ValueSymbol,
    free_symbols,
    has_probability,
    is_op,
    is_random,
    parameters_in,
    with_children,
)
from symprob.model.variables import Kind, Origin
from symprob.records import record
from symprob.source import Span
from symprob.syntax import ast

RANDOM_SUM_HINT = "for a random sum, draw `X[1..] ~ …`, or state its moments, as in `E[S | N = n] = 8n`"
# An index over a list of names stands for the name itself.
Meaning: TypeAlias = Const | ValueSymbol | DummyVariable | ast.Name


@record
class Over:
    """An index that runs over values of a variable: all at once as a symbol, or just now at one listed value."""

    at: Const | ValueSymbol
    symbol: ValueSymbol  # its copy is negative unless the index is named after the variable
    is_unclear: bool = False  # whether the bare variable may be meant apart from the index


Binding: TypeAlias = Meaning | Over
# By the identity of a draw in a loop, and its width: the draw, which keeps that identity taken, its names, and its law.
Laws: TypeAlias = dict[tuple[int, int], tuple[ast.Draw, list[ast.Name], NamedDistribution | Listed]]


class _Indices(dict[str, Meaning]):
    """The indices in force, by canonical name with any primes. Each spelling of a name finds its index."""

    reads = 0  # look-ups that have found an index

    def __contains__(self, name: object) -> bool:
        return bool(self) and isinstance(name, str) and self.meaning(name) is not None

    def meaning(self, name: str, primes: int = 0) -> Meaning | None:
        found = self.get(index_key(name, primes) if primes or "_" in name else name)
        if found is not None:
            self.reads += 1
        return found


def index_key(name: str, primes: int = 0) -> str:
    """The one name of an index: `x1'` for `x_1'`."""
    return canonical(name) + "'" * primes


class Want(Enum):
    """What a place in an expression calls for, which decides between logic and arithmetic."""

    EVENT = auto()
    NUMBER = auto()
    ANY = auto()


class Place(Enum):
    """Where in its statement an expression stands, which decides what its names may be."""

    OUTSIDE = auto()  # no variable may stand here
    INSIDE = auto()  # within P( ), E[ ] and the like
    LAW = auto()  # right of `~`, where variables and parameters meet
    LET = auto()


class Facts(Protocol):
    """What resolving needs to have worked out from the facts so far."""

    def fixed(self, term: Term) -> Value | None:
        """The quantity's value, if the facts fix it."""

    def formula(self, term: Term) -> Term | None:
        """The quantity in terms of the parameters, if it has a plain formula."""

    def function(self, term: Term) -> Term | None:
        """A conditional moment as a formula in the variables that it is given, if the facts fix one."""

    def value_where(self, term: Term, settings: Mapping[str, Value], span: Span) -> Value | None:
        """The same, with these parameters set."""

    def attained(self, variable: str) -> Values:
        """The values that a symbol for the variable ranges over."""

    def attained_by(self, term: Term, span: Span) -> Values:
        """The same, for a random number that has no name."""


@dataclass
class Roles:
    """What `roles.settle_roles` found. Names are canonical, and `x[]` stands for every member of the family x."""

    values: set[str] = field(default_factory=set)  # each stands for each value of its variable
    variables: set[str] = field(default_factory=set)  # each is a variable in another letter case, or a label's event
    constants: set[Span] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # all that stand by themselves, unlike the `C2` of `5C2`
    events: set[str] = field(default_factory=set)  # each stands somewhere where only an event can
    averaged: set[str] = field(default_factory=set)  # each stands in what a moment takes
    given: set[str] = field(default_factory=set)  # each is after a moment's bar and outside it, as in `E[Y | X] = 2X`
    taken_whole: set[str] = field(default_factory=set)  # new letters, whole only since a count is set equal to them
    x_is_times: bool = False  # though it is also a variable or a label, apart from letter case

    def is_a_value(self, name: str) -> bool:
        return _is_among(name, self.values)

    def is_the_variable(self, name: str) -> bool:
        return _is_among(name, self.variables)


def _is_among(name: str, keys: set[str]) -> bool:
    if not keys:
        return False
    return canonical(name) in keys or (family_of(name) != name and f"{family_of(name)}[]" in keys)


def _is_one_number(term: Term) -> bool:
    return not (free_symbols(term) or is_random(term) or free_dummies(term))


class _At:
    """Puts a scope at a place for a while. This is entered so often that a generator's cost would show."""

    __slots__ = ("_inside", "_outside", "_scope")

    def __init__(self, scope: "Scope", place: Place, is_averaging: bool) -> None:
        self._scope, self._inside = scope, (place, is_averaging)

    def __enter__(self) -> None:
        scope = self._scope
        self._outside = scope.place, scope.is_averaging
        scope.place, scope.is_averaging = self._inside

    def __exit__(self, *_: object) -> None:
        self._scope.place, self._scope.is_averaging = self._outside


class Scope:
    """The model, the indices in force and the names' roles, for one statement or one turn of a loop.

    `expression.Resolver` supplies `resolve`, so that the modules which it calls can call it back.
    """

    def __init__(self, model: FactBase, bound: Mapping[str, Binding], facts: Facts, may_create: bool) -> None:
        self.model = model
        self.names = model.names
        self.bound = _Indices()
        self.over: dict[str, Over] = {}  # those of the indices that run over a variable, the innermost last
        self.bind(bound)
        self.facts = facts
        self.roles = Roles()
        self.may_create = may_create  # whether a new name is a new event or parameter
        self._is_stating = may_create
        self.is_a_claim = False  # a `check`, or a claim before `?`
        self.place = Place.OUTSIDE
        self.is_averaging = False  # whether this is plain arithmetic in what E[ ], Var( ) and the like take
        self.is_in_a_formula = False  # an integrand or a stated density, where `x` is never times
        self.new_parameters: list[str] = []
        self.picks: dict[int, tuple[int, ...]] = {}  # which member each `X[1..5]` stands for just now
        self.bare_members: dict[Term, int] = {}  # the copy of a chain's value symbol that each `W[n]` stands for
        self.bare_conditions: list[tuple[ast.Expr, Term]] = []  # the events after bars that are no comparisons
        self._turns = 1  # of the sums and products being written out, multiplied together
        self.notes: list[str] = []
        self.laws: Laws = {}
        self.times_x: ast.Expr | None = None  # an `x` that was read as times

    def resolve(self, expr: ast.Expr, want: Want) -> Term:
        raise NotImplementedError

    def at(self, place: Place, is_averaging: bool = False) -> AbstractContextManager[None]:
        return _At(self, place, is_averaging)

    @contextmanager
    def known_names_only(self) -> Iterator[None]:
        before, self.may_create = self.may_create, False
        try:
            yield
        finally:
            self.may_create = before

    @contextmanager
    def binding(self, bindings: Mapping[str, Binding]) -> Iterator[None]:
        before = self.bound, self.over
        self.bind(bindings)
        try:
            yield
        finally:
            self.bound, self.over = before

    @contextmanager
    def repeating(self, turns: int, what: str, span: Span) -> Iterator[None]:
        """What is inside is written out this many times, which counts against the limit with the turns round it."""
        outer, self._turns = self._turns, self._turns * turns
        try:
            limits.require("max_values", self._turns, what, span)
            yield
        finally:
            self._turns = outer

    def bind(self, bindings: Mapping[str, Binding]) -> None:
        """Put these indices in force, until the end of the statement or of the `binding` round them."""
        self.bound, self.over = _Indices(self.bound), dict(self.over)
        for key, binding in bindings.items():
            self.over.pop(key, None)
            if isinstance(binding, Over):
                self.over[key] = binding
            self.bound[key] = binding.at if isinstance(binding, Over) else binding

    def unaliased(self, name: ast.Name) -> ast.Name:
        """The name that an index over labels or names stands for just now; any other name as it is."""
        bound = None if name.quoted else self.bound.meaning(name.text)
        if not isinstance(bound, ast.Name):
            return name
        indices = list(self.bound)
        is_hidden = (
            index_key(bound.text) in indices[indices.index(index_key(name.text)) + 1 :]
        )  # quotes reach past an inner index
        return ast.Name(bound.text, bound.quoted or is_hidden, span=name.span)

    def kind(self, term: Term) -> Kind:
        """Whether the term is an event, a number or a label."""
        return self.model.kind(term)

    def event(self, expr: ast.Expr) -> Term:
        return self.as_event(self.resolve(expr, Want.EVENT), expr)

    def as_event(self, term: Term, expr: ast.Expr) -> Term:
        """The term, which must be an event. `expr` is where it was written."""
        if self.model.kind(term) is Kind.EVENT:
            return term
        shown = expr.span.text
        if isinstance(term, Let) and term.name in NAMED_RANKS and term.term == Const(NAMED_RANKS[term.name]):
            for rank in (each for each in self.model.variables.values() if is_op(each.definition, "rank_of")):
                hint = f"say which card has it, as in `{rank.name} = {term.name}`"
                if (family := family_of(rank.name)) != rank.name:
                    hint += f" or `any({family} = {term.name})`"
                raise NamingError(f"`{term.name}` is a rank, and an event belongs here", expr.span, hint)
        if isinstance(term, Param | Let):
            hint = f"rename one of them; a probability is stated as `P({term.name}) = 0.3`, not `{term.name} = 0.3`"
            raise NamingError(f"`{term.name}` is a number, and an event belongs here", expr.span, hint)
        if has_probability(term):
            hint = "join events inside one `P( )`, as in `P(A and B)` or `P(not A)`"
        elif is_random(term):
            hint = f"compare it with something, as in `{shown} = 1`"
        else:
            hint = f"say what has this value, as in `X = {shown}`; for several values, write `X in {{1, 2}}`"
        raise NotationError(f"`{shown}` is a value, and an event belongs here", expr.span, hint)

    def number(self, expr: ast.Expr) -> Term:
        return self.as_number(self.resolve(expr, Want.NUMBER), expr)

    def as_number(self, term: Term, expr: ast.Expr) -> Term:
        """The term, which must have no labels among its values. `expr` is where it was written."""
        if self.kind(term) is Kind.LABEL:
            hint = "give each value a number with `if … then … else …`"
            raise ModelError(f"the values of `{expr.span.text}` are not all numbers", expr.span, hint)
        self.rely_on_numbers(term, expr)
        return term

    def as_a_total(self, term: Term) -> Term:
        """In a `let`, the sum or product of just one event is a number, as that of several is."""
        if self.place is not Place.LET:
            return term
        if is_op(term, "+"):  # whose own terms need no 0 to make numbers of them
            lone = (it.operands[0] if is_op(it, "+") and it.operands[1:] == (ZERO,) else it for it in term.operands)
            return Op("+", tuple(lone))
        return Op("+", (term, ZERO)) if self.kind(term) is Kind.EVENT else term

    def rely_on_numbers(self, term: Term, expr: ast.Expr) -> None:
        """Record the variables that a fact uses as numbers, so that no later row gives them a label."""
        if not self._is_stating:
            return
        model = self.model
        match term:
            case Op("if", (_, *branches)):
                for branch in branches:
                    self.rely_on_numbers(branch, expr)
            case RandomVar(name) | ValueSymbol(name, among=()) if name not in model.used_as_numbers:
                variable = model.variables[name]
                is_complete = variable.origin is Origin.DRAWN and not model.draws[name][0].parents
                if variable.kind in (Kind.NUMBER, Kind.OPEN) and variable.origin is not Origin.FILE and not is_complete:
                    model.journal.put(model.used_as_numbers, name, expr.span)

    def whole_number(self, expr: ast.Expr) -> int:
        """The whole number that the facts fix for the expression. Raises if there is none."""
        term = fold(self.number(expr), {})
        value = term.value if isinstance(term, Const) else self._one_value(term)
        if not is_integer(value):
            hint = RANDOM_SUM_HINT if is_random(term) or is_op(term, "oo") else "state its value above"
            raise ModelError(f"`{expr.span.text}` must be a known whole number", expr.span, hint)
        return int(value)

    def _one_value(self, term: Term) -> Value | None:
        return self.facts.fixed(term) if _is_one_number(term) else None

    def filled_in(self, term: Term, expr: ast.Expr, keep_parameters: bool) -> Term:
        """The term with numbers or formulas for its probabilities, since a variable or a table cannot wait for them."""
        if isinstance(term, (Const, RandomVar)):
            return term
        if isinstance(term, Let):
            return self.filled_in(term.term, expr, keep_parameters)
        if isinstance(term, Calculus) and is_random(term):
            message = "a variable cannot be an integral or a series of something random"
            raise UnsupportedError(message, expr.span, "write out its formula")
        if isinstance(term, Calculus) and not has_probability(term):
            value = None if keep_parameters and parameters_in(term) else self._one_value(term)
            return term if value is None else Const(value)
        is_a_set = isinstance(term, SetBuilder) and not is_random(term)
        if not (is_a_set or isinstance(term, (Prob, Moment, Param, Aggregate, Calculus))) or (
            keep_parameters and isinstance(term, Param)
        ):
            return with_children(term, lambda part: self.filled_in(part, expr, keep_parameters))
        value = self._one_value(term)
        if value is None and not isinstance(term, Param):
            if formula := self.facts.formula(term) if _is_one_number(term) else None:
                return formula
            raise ModelError("the facts above do not fix a number that this needs", expr.span, "state them first")
        return term if value is None else Const(value)
