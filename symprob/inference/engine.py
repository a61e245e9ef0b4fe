"""The interface between questions and the engines that answer them.

An `Engine` holds the facts of the connected components that a question is about. Where they give one distribution, its
`Evaluator` computes in it. Where they leave that open, its `Solver` reasons over all that they allow, and a `Witness`
is one of those. `engines.engine_for` picks the engine.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.conflicts import Doubt
from symprob.inference.evaluate import Evaluator
from symprob.inference.tables import CPT, Underdetermined
from symprob.maths.numbers import Exact, Scalar, UndefinedValue, divide, order, parameters, tidied
from symprob.model.claims import Fact, Goal, Query
from symprob.model.distributions import NamedDistribution, Values
from symprob.model.facts import FactBase
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    Value,
    children,
    replaced,
    walk,
)
from symprob.results import Part

if TYPE_CHECKING:
    from sympy import Expr

    from symprob.inference.hints import Hint
    from symprob.inference.propositions import Proposition
    from symprob.maths.calculus.regions import Region
    from symprob.maths.conditions import Interval
    from symprob.maths.factors.factor import Factor

Found: TypeAlias = Exact | tuple[Part, ...]  # a number, a formula in the parameters, or the parts of a range


class Needs(NamedTuple):
    """What questions ask of an engine, beyond what their facts do."""

    calculus: bool = False
    chain: bool = False
    moments: bool | None = None  # None leaves it to the facts


class NeverDefined(UndefinedValue):
    """A quantity or a claim has a value in no distribution that the facts allow."""

    def __init__(self) -> None:
        super().__init__("in every distribution that the facts allow, a condition is impossible or a divisor is 0")


class Unsupported(Undecided):
    """No rule gives an integral, a sum or a limit that the answer needs. It names the obstacle."""


class Plateau(Unsupported):
    """An `argmax` picks every value in a range. Only a question can give that as its answer."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        super().__init__("it is attained on a whole interval, and not at single values")
        self.parts = parts


class ReadAs(NamedTuple):
    """Books disagree on this draw's arguments, and it was read as its `reading` says."""

    law: InfiniteDistribution


class Jump(NamedTuple):
    """A stated CDF jumps, so that its variable has an atom."""

    variable: str
    place: Exact
    size: Exact


class NoAtom(NamedTuple):
    """The question asks for the probability of one value of a continuous term."""

    term: Term


class ExactValue(NamedTuple):
    """The probability that the question approximates."""

    value: Exact


class Family(NamedTuple):
    """Given the event, the term whose density was asked for has this distribution."""

    term: Term
    given: Term
    law: NamedDistribution


class SeparateDraws(NamedTuple):
    """The answer takes separate draws to be independent."""


class ClosedClasses(NamedTuple):
    """The classes of a chain's states that cannot be left, each with its period."""

    chain: str
    states: int
    classes: Sequence[tuple[Sequence[str], int]]
    is_usual_case: bool  # they are others for some values of the parameters


class StartMatters(NamedTuple):
    """The formula leaves out the values of the parameters at which the answer depends on where a chain is."""

    where: Term


class TakenAsWhole(NamedTuple):
    """A correction for continuity takes variables that are known by their moments to be whole numbers."""


Aside: TypeAlias = (
    TakenAsWhole | ReadAs | Jump | NoAtom | ExactValue | Family | SeparateDraws | ClosedClasses | StartMatters
)


class Witness(ABC):
    """One distribution that the facts allow, in numbers, so that anything said of it can be checked."""

    model: FactBase  # in which every variable that it is about has listed values
    tables: Mapping[str, CPT]
    known: dict[str, Value]  # every parameter's value
    chosen: dict[str, Exact]  # those of them that the facts do not give outright
    open_variables: Sequence[str]  # those whose distribution the facts left open

    @abstractmethod
    def evaluator(self) -> Evaluator: ...

    def joint(self, variables: Sequence[str]) -> Mapping[Values, Exact]:
        """The probability of each combination of these variables' values, but for those that are 0."""
        joint = self.evaluator().joint(tuple(map(RandomVar, variables)), TRUE)
        return {values: tidied(divide(weight, joint.denominator)) for values, weight in joint.weights.items()}


class Failing(NamedTuple):
    """A distribution in which a proposition fails, and whether every such one gives some outcome probability 0."""

    witness: Witness
    is_only_at_zeros: bool


class Solver(ABC):
    """Answers over every distribution that the facts allow. Each is proved, or the method raises `Undecided`.

    It may be asked only about its goals, and about quantities over no more variables at once than they have.
    """

    @property
    def unlisted(self) -> list[str]:
        """The variables of any size that bear on the goals. With any, it sees one size, and only examples count."""
        return []

    def tables_used(self) -> list[Sequence[CPT]]:
        """For each joint distribution that the goals and the facts need, the tables that it rests on."""
        return []

    @abstractmethod
    def values_of(self, term: Term, as_formula: bool = True) -> Found:
        """The quantity's value, formula or range. Raises `NeverDefined` if it has none."""

    @abstractmethod
    def range_of(self, term: Term) -> "list[Interval]":
        """Every value that the quantity can take. It is empty where the quantity is never defined."""

    @abstractmethod
    def ends_of(self, term: Term) -> dict[Exact, Witness | None]:
        """Each finite end of the quantity's range, with a distribution that reaches it, if one does."""

    @abstractmethod
    def maximisers(self, term: Aggregate, zero_loses: bool) -> tuple[list[Values], list[Witness]]:
        """The values that an `argmax` always picks; or else none, and two distributions in which they differ."""

    @abstractmethod
    def what_would_settle(self, term: Term) -> "list[Hint]":
        """Hints on which further fact would turn the quantity's range into a value."""

    @abstractmethod
    def can_be_defined(self, goal: "Term | Proposition[Any]") -> bool: ...

    @abstractmethod
    def where_defined(self, proposition: "Proposition[Any]") -> Witness | None: ...

    @abstractmethod
    def can_fail(self, proposition: "Proposition[Any]") -> bool:
        """False is proved. True may rest on values that a log or the like cannot really take."""

    @abstractmethod
    def where_it_fails(self, proposition: "Proposition[Any]") -> Failing | None:
        """None if it fails nowhere. The witness has been checked against the facts, in exact arithmetic."""

    def can_be_positive(self) -> bool:
        """Whether some allowed distribution gives no outcome probability 0. False may mean "not shown"."""
        return False


class SamplingSolver(Solver):
    """A solver that finds a distribution in which something is defined only by trying a few."""

    @abstractmethod
    def samples(self) -> Iterator[Witness]:
        """A few plain distributions that the facts allow."""

    def where_defined(self, proposition: "Proposition[Any]") -> Witness | None:
        for witness in self.samples():
            with suppress(UndefinedValue):
                proposition.read(witness.evaluator())
                return witness
        return None


class Engine(ABC):
    """Some facts, ready to answer questions about their variables. It keeps what it works out from them."""

    model: FactBase
    facts: Sequence[Fact]
    has_tables: ClassVar[bool] = True  # whether every variable has finitely many values, as symbolic proofs suppose
    has_distributions: ClassVar[bool] = True  # unless variables may be known only by their moments

    def narrowed(self, *said: Query) -> "Engine":
        """An engine for fewer facts that gives these questions the same answers, and more besides; or else itself."""
        return self

    def for_working(self, term: Term) -> "Engine":
        """The plainest engine that has the quantity's value, whose rules a solution can follow."""
        return self.narrowed(term)

    def tidied(self, number: Scalar) -> Exact:
        """One of its answers in the form in which it is shown."""
        return tidied(number)

    def in_basic_moments(self, term: Term, with_facts: bool = False) -> Term:
        """An equal term whose moments no rule takes apart. It uses only independence, unless `with_facts`."""
        return term

    def regions(self, term: Term) -> "list[Region]":
        """The values that the facts allow to the parameters, with an axis for each of the term's endless symbols."""
        raise Unsupported("this needs the engine for formulas")

    def formula_on(self, term: Term, region: "Region") -> "Expr":
        """The term as one formula on the region, which it splits where there are cases: call it inside `cases`."""
        raise Unsupported("this needs the engine for formulas")

    def asides(self, query: Query) -> list[Aside]:
        """What the answer to a question should say beside its value."""
        return []

    @abstractmethod
    def under(self, facts: Sequence[Fact], *goals: Goal) -> "Engine":
        """An engine for other facts about the same model. `goals` may bring in variables that neither set has."""

    @abstractmethod
    def check_consistency(self) -> Doubt | None:
        """Raises `InconsistentError` if the facts cannot all hold. Returns why that is undecided, if it is."""

    def prepare(self) -> None:  # noqa: B027
        """Do what must come before any question, once the facts are known to be consistent."""

    @abstractmethod
    def forget_gates(self) -> None:
        """Drop whatever is filed under a term, since a roll-back may free its names for other meanings."""

    # What the facts state outright.

    @property
    @abstractmethod
    def known(self) -> Mapping[str, Value]:
        """The parameters that a fact such as `p = 1/3` sets."""

    @property
    @abstractmethod
    def parents(self) -> Mapping[str, Collection[str]]:
        """The graph that these facts give."""

    @property
    @abstractmethod
    def tables(self) -> Mapping[str, CPT]:
        """What the facts say of each node's table."""

    @abstractmethod
    def ancestors(self, names: Sequence[str]) -> list[str]:
        """The nodes with all above them, parents first."""

    @abstractmethod
    def factors(self, names: Sequence[str]) -> "list[tuple[Factor, str]]":
        """The tables that these nodes rest on, each with its name as a textbook writes it."""

    @abstractmethod
    def chain_rule(self, outside: Sequence[str]) -> Iterator[tuple[str, CPT | tuple[str, ...]]]:
        """Variables outside the graph in an order, each with its table, or else with all that comes before it."""

    # Answers.

    @abstractmethod
    def evaluator(self) -> Evaluator:
        """A new one, for the one distribution that the facts give. It raises `Underdetermined` where they do not."""

    @abstractmethod
    def solver(self, *goals: Goal) -> Solver: ...

    @abstractmethod
    def samples(self, *goals: Goal) -> Iterator[Witness]:
        """A few plain distributions that the facts allow, found with no solving. There may be none."""

    # Counterexamples.

    @abstractmethod
    def unknowns(self, *goals: Goal) -> list[str]:
        """The variables and parameters that the facts leave open and that bear on the goals."""

    @abstractmethod
    def simplest(self, witness: Witness, goals: Sequence[Goal], serves: Callable[[Witness], bool]) -> Witness:
        """A distribution that `serves` too and has smaller fractions, or else the same one."""

    def from_two_coins(self, witness: Witness, goals: Sequence[Goal]) -> Iterator[Witness]:
        """Distributions for the witness's variables that fit the facts, and that two fair coins decide."""
        yield from ()

    @abstractmethod
    def completed(self, witness: Witness | None, goals: Sequence[Goal]) -> Witness:
        """The witness for the goals, with numbers for everything else in the model."""

    # Variables of any size. An engine for listed values has one instance, itself.

    @property
    def instance(self) -> FactBase:
        """The model with a few values for each variable of any size. It can give examples, and never a proof."""
        return self.model

    @abstractmethod
    def at(self, instance: FactBase) -> "Engine":
        """The same facts, where the variables have the values that they have in this instance."""

    def relaxed(self) -> "Engine":
        """Only the facts that need no variable of any size. They allow every distribution that all the facts do."""
        return self

    # What follows from the above, for any engine.

    def fixed_value(self, term: Term, share: Fraction = Share.FIXED_VALUE) -> Value | None:
        """The quantity's value, if the facts fix it and that can be shown in this share of the solver's budget."""
        with suppress(UndefinedValue, Undecided, Underdetermined):
            if self.model.unlisted(term):
                return None
            with suppress(Underdetermined):
                return self.evaluator().value(term, {})
            with budget.allow(share):
                found = self.solver(term).values_of(term, as_formula=False)
                return None if isinstance(found, tuple) or parameters(found) else found
        return None

    def with_thresholds(self, term: Term) -> Term:
        """The term with a number for the `k` of `P(X > k)` or the `E[X]` of `P(X > E[X])`, where the facts fix it."""
        inside = (part for atom in walk(term) if isinstance(atom, Prob | Moment) for part in walk(*children(atom)))
        values = {part: self.fixed_value(part) for part in inside if _is_always_defined(part)}
        numbers: dict[Term, Term] = {part: Const(value) for part, value in values.items() if value is not None}
        return replaced(term, numbers) if numbers else term

    def is_seen_to_vary(self, term: Term, with_parameters: bool) -> bool:
        """Whether two samples give the quantity different values, which spares the solver a search for its range.

        Unless `with_parameters`, samples that choose a parameter show nothing: the quantity may be a formula in it.
        """
        with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.SAMPLES):
            usable = takewhile(lambda each: with_parameters or not each.chosen, self.samples(term))
            return any(order(a, b) for a, b in pairwise(each.evaluator().value(term, {}) for each in usable))
        return False


class LayeredEngine(Engine):
    """An engine for more than tables can hold. It leaves the variables that tables do describe to another."""

    has_tables = False

    _tabled: Engine

    @property
    def parents(self) -> Mapping[str, Collection[str]]:
        return self._tabled.parents

    @property
    def tables(self) -> Mapping[str, CPT]:
        return self._tabled.tables

    def factors(self, names: Sequence[str]) -> "list[tuple[Factor, str]]":
        return self._tabled.factors(names)

    def chain_rule(self, outside: Sequence[str]) -> Iterator[tuple[str, CPT | tuple[str, ...]]]:
        return self._tabled.chain_rule(outside)

    def with_thresholds(self, term: Term) -> Term:
        return term

    def simplest(self, witness: Witness, goals: Sequence[Goal], serves: Callable[[Witness], bool]) -> Witness:
        return witness


def _is_always_defined(term: Term) -> bool:
    if isinstance(term, Prob | Moment):
        parts = list(walk(*children(term)))
        return term.given == TRUE and all(isinstance(part, RandomVar | Const) for part in parts)
    return isinstance(term, Param)
