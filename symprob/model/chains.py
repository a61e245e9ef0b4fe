"""A model's families without end, and what in its facts and questions needs their engine.

A chain has a variable of its own name, which holds its states and stands only inside `stationary`. A member with a
number becomes a variable when a statement names it: an early one is drawn like any other, and a distant one is defined
as a `Member`, which only the engine for chains can work out.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from symprob.errors import NamingError
from symprob.model.claims import Edges, Fact, Loaded, Query, terms_of
from symprob.model.distributions import Draw
from symprob.model.terms import Member, Moment, RandomVar, Term, children, mentioned, walk
from symprob.model.variables import Variable
from symprob.syntax.ast import Expr, Name

if TYPE_CHECKING:
    from symprob.model.transitions import MarkovChain


class RunningTotal(NamedTuple):
    """A family that is defined from ever more members of chains, as it was written."""

    time: str
    first: int
    definition: Expr
    undefined: dict[Name, int]  # its labels, constants and bare families, each with its number of members


class Chains(dict[str, "MarkovChain"]):
    """The chains by name. Every table here is changed through the journal."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self._variables = variables
        self.members: dict[str, tuple[str, int]] = {}  # the family and the time of each that is a variable
        self.totals: dict[str, RunningTotal] = {}
        self.facts: dict[Fact, None] = {}  # those that run a chain
        self.stationary_starts: dict[Fact, None] = {}  # the draws from `stationary` that hold parameters

    def are_run_by(self, said: Query | Edges | Draw | Loaded) -> bool:
        """Whether a fact or a question needs more of a chain than the members that are drawn like any variable."""
        return bool(self) and any(map(self._is_far_along, walk(*self._terms(said))))

    def are_needed(self, facts: Iterable[Fact], said: Iterable[Query] = ()) -> bool:
        """Whether one of these facts or questions runs a chain."""
        return bool(self) and (any(fact in self.facts for fact in facts) or any(map(self.are_run_by, said)))

    def _is_far_along(self, part: Term) -> bool:
        return is_stationary(part) or (isinstance(part, Member) and part.family in self)

    def _terms(self, said: Query | Edges | Draw | Loaded) -> list[Term]:
        """Its terms, and the definitions of the `let`s in them. No draw can be given a `let` that runs a chain."""
        if isinstance(said, Edges | Loaded | Draw):
            return []
        found, seen = list(terms_of(said)), set()
        for term in found:
            seen.update(fresh := [name for name in mentioned(term) if name not in seen])
            found += filter(None, (self._variables[name].definition for name in fresh))
        return found

    def named_in(self, said: Query | Edges | Draw | Loaded) -> list[str]:
        """The chains that it is about, and those that they are drawn from."""
        parts = list(walk(*self._terms(said)))
        names = [part.name for part in parts if isinstance(part, RandomVar)]
        families = [*(part.family for part in parts if isinstance(part, Member)), *names]
        families += (self.members[name][0] for name in names if name in self.members)
        return self.with_sources(filter(self.__contains__, families))

    def behind(self, said: Query | Edges | Draw | Loaded) -> list[str]:
        """The starts and the parameters of its chains, if it runs one."""
        return [name for each in self.named_in(said) for name in self[each].subjects] if self.are_run_by(said) else []

    def with_sources(self, names: Iterable[str]) -> list[str]:
        """These families, and all whose members they are drawn from."""
        found = list(dict.fromkeys(names))
        for name in found:
            parents = self[name].parents or (lag for rule in self[name].rules for lag in rule.parents)
            found += {lag.name: None for lag in parents if lag.steps is not None and lag.name not in found}
        return found

    def require_members(self, said: Query | Edges | Draw | Loaded) -> None:
        """Refuse a chain's name with no time, outside `stationary`."""
        pending = self._terms(said)
        while pending:
            if isinstance(part := pending.pop(), RandomVar) and part.name in self:
                hint = f"give a time or a range of them, as in `{part.name}[3]`, or ask for `stationary({part.name})`"
                raise NamingError(f"`{part.name}` is a whole chain, and this needs its members", hint=hint)
            pending += () if is_stationary(part) else children(part)


def is_stationary(term: Term) -> bool:
    return isinstance(term, Moment) and term.kind == "stationary"
