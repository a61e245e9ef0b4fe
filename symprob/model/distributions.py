"""The distributions that `~` can give a variable, and the rows of a table that a draw from one makes.

A distribution is a list of weights, a table from data, a stated formula, or has a name. To add a finite one with a
name, write a subclass of `NamedDistribution` under `@distribution(...)` at the end of this file. Draws, `explain`, the
hints of errors, completion and the page's notation card all read `DISTRIBUTIONS`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, TypeAlias, TypeVar, cast

from symprob import budget, limits
from symprob.maths.bignum import digits, in_lowest_terms, ratio
from symprob.maths.numbers import choose, exact_text, is_rational, plainest
from symprob.model.functions import UNDEFINED, fold, is_plain, outcome_of
from symprob.model.support import EVENT, Finite, Support
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    as_number,
    conjuncts,
    is_op,
    joined,
    mentioned,
    minus,
    op,
    parameters_in,
    walk,
)
from symprob.model.variables import Variable, label
from symprob.records import fields_only, record

if TYPE_CHECKING:
    from symprob.io.data.counts import Counted

Values: TypeAlias = tuple[Value, ...]
Weight: TypeAlias = int | Fraction | Term  # a term where it holds a parameter or is irrational
WeightRow: TypeAlias = dict[Values, Weight]

_BITS_IN_A_CELL = 16  # how long numbers count against the limit on cells


class NoRow(Exception):
    """Says why a draw has no distribution under some values of its parents, such as a chance above 1."""


_Expansion: TypeAlias = tuple[dict[str, Values], dict[Values, WeightRow | NoRow]]  # the parents' values, and the rows


class _Written:
    """A distribution that is written in terms. The turns of a loop may share one, and so share what it caches."""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        assert isinstance(self, Listed | NamedDistribution | StatedPiece)
        return mentioned(*law_terms(self))

    @cached_property
    def own_row(self) -> dict[Values, WeightRow | NoRow]:
        """Where it has no variables: its one row, once that is made."""
        return {}


@record
class Listed(_Written):
    """Outcomes with weights. `relative` weights are counts, to be divided by their sum."""

    outcomes: tuple[tuple[Terms, Term], ...]
    relative: bool

    @cached_property
    def terms(self) -> Terms:
        return tuple([term for keys, weight in self.outcomes for term in (*keys, weight)])

    def legal(self) -> Term:
        """The event that the weights make a distribution."""
        weights = [weight for _, weight in self.outcomes]
        whole = op(">", op("+", *weights), ZERO) if self.relative else op("=", op("+", *weights), ONE)
        return all_of([*(op(">=", weight, ZERO) for weight in weights), whole])


@record
class StatedPiece(_Written):
    """One line of a stated `density`, `cdf` or `mass` function: its formula where its range holds.

    Both are terms in the variables themselves, so `2x for 0 < x < 1` holds `RandomVar("X")`. Unlike other draws, it
    says nothing of the variables that are not its parents.
    """

    kind: str
    formula: Term
    range: Term
    is_relative: bool = False  # after `∝`, so it is still to be divided by the total of all the pieces


class Argument(ABC):
    """Declares a parameter in the body of a `NamedDistribution`, in the order that a draw gives them.

    On an instance, the attribute is the term that the draw gave. `role` names the parameter in messages, and
    `symbols` are what books call it. A draw may name an argument by one of those, or by the attribute.
    """

    may_be_unknown: ClassVar[bool] = False  # a chance may stay a symbol, but a size decides which values there are

    def __init__(self, role: str, *symbols: str) -> None:
        self.role, self.symbols = role, symbols

    def __set_name__(self, owner: type["NamedDistribution"], name: str) -> None:
        self._position = len(owner.parameters)
        owner.parameters = {**owner.parameters, name: self}

    def __get__(self, law: "NamedDistribution", owner: type) -> Term:
        return law.arguments[self._position]

    def allows(self, term: Term) -> Term:
        """The event that the parameter may have this value, for a term that is random or unknown."""
        return TRUE

    @abstractmethod
    def checked(self, term: Term) -> Term:
        """The folded term in its plainest form. Raises `NoRow` if the parameter cannot have that value."""


class WholeNumber(Argument):
    """An integer of either sign."""

    def allows(self, term: Term) -> Term:
        return op("=", op("floor", term), term)

    def checked(self, term: Term) -> Const:
        return Const(self.number(term))

    def number(self, term: Term) -> int:
        """The term's value. Raises `NoRow` if the parameter cannot have it."""
        value = outcome_of(term, {})
        if isinstance(value, str) or value is UNDEFINED or not is_rational(number := plainest(value)) or number % 1:
            raise NoRow(f"{self.role} must be a whole number")
        return int(number)


class Count(WholeNumber):
    """An integer that is at least 0."""

    def allows(self, term: Term) -> Term:
        return op("and", super().allows(term), op(">=", term, ZERO))

    def number(self, term: Term) -> int:
        if (count := super().number(term)) < 0:
            raise NoRow(f"{self.role} cannot be negative")
        return count


class Chance(Argument):
    """A number from 0 to 1, or a formula in unknown parameters."""

    may_be_unknown = True

    def allows(self, term: Term) -> Term:
        return op("and", op(">=", term, ZERO), op("<=", term, ONE))

    def checked(self, term: Term) -> Term:
        chance = _as_weight(term)
        if not isinstance(chance, Term) and not 0 <= chance <= 1:
            raise NoRow(f"{self.role} {exact_text(chance)} is not between 0 and 1")
        return term


class ClosedForm(NamedTuple):
    """A formula for a moment, and the words with which a worked solution cites it."""

    term: Term
    reason: str


@record
class NamedDistribution(_Written, ABC):
    """A distribution with a name, at the arguments that a draw gave it.

    A subclass declares its parameters as `Argument`s, and gives `example`, `summary`, `support` and `mass`.
    These speak in terms, not numbers, so that one formula both makes a row and is shown in a worked solution.
    """

    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]]
    parameters: ClassVar[Mapping[str, Argument]] = {}
    example: ClassVar[str]  # a draw, for the notation card
    summary: ClassVar[str]  # a few words, for the card and for completion
    cites_formula: ClassVar[bool] = True  # whether a worked solution says "the binomial formula" beside the mass
    is_eponymous: ClassVar[bool] = False  # named after a person, so a sentence gives it a capital
    sum_law: ClassVar[str] = ""  # the closure law of `plus`, as a worked solution states it
    additive_arguments: ClassVar[int] = 0  # so many first ones add up in a sum of draws that share the others
    in_words: ClassVar[str] = ""  # its name in a solution, with `{}` for each argument, and `{reading}` or `{counting}`
    on_the_order: ClassVar[str] = ""  # a hint, where books disagree on the order of two arguments, so they need names

    arguments: Terms
    reading: str = ""  # where books disagree on what the arguments mean; see `InfiniteDistribution`

    @classmethod
    def signature(cls) -> str:
        """How it is written, as in `binomial(trials, chance)`."""
        return f"{cls.name}({', '.join(cls.parameters)})"

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        name = self.signature().partition("(")[0].replace("_", " ")
        return name.capitalize() if self.is_eponymous else name

    @property
    def reading_title(self) -> str:
        """The name of its reading in a sentence."""
        return {"var": "variance", "sd": "standard deviation"}.get(self.reading, self.reading)

    def written(self, arguments: Sequence[str]) -> str:
        """As it would stand after `~`, with these texts for its arguments."""
        return f"{self.signature().partition('(')[0]}({', '.join(arguments)})"

    @classmethod
    def place_of(cls, written: str) -> int | None:
        """The position of the parameter with this name or symbol. Letter case matters only in a single letter."""
        name = written.lower() if len(written) > 1 else written
        names = ((own, *parameter.symbols) for own, parameter in cls.parameters.items())
        return next((at for at, its in enumerate(names) if name in its), None)

    @classmethod
    def has_formulas_for_its_ends(cls) -> bool:
        """Whether it gives `ends` of its own, so that a size may be a parameter."""
        return cls.ends is not NamedDistribution.ends

    @property
    def has_an_open_size(self) -> bool:
        """Whether a parameter decides which values it has, as in `binomial(n, p)`."""
        pairs = zip(self.parameters.values(), self.arguments, strict=False)
        return any(not kind.may_be_unknown and type(term) is not Const and parameters_in(term) for kind, term in pairs)

    def check(self) -> None:
        """Raises `NoRow` if arguments that are each allowed do not fit together."""

    def fits(self) -> Term:
        """The event that `check` passes, for arguments that are random or unknown."""
        return TRUE

    def legal(self) -> Term:
        """The event that the arguments make a distribution."""
        pairs = zip(self.parameters.values(), self.arguments, strict=True)
        return all_of([*(parameter.allows(term) for parameter, term in pairs), self.fits()])

    @abstractmethod
    def support(self) -> Support:
        """The values that it can give."""

    def ends(self) -> tuple[Term | None, Term | None]:
        """Its least and greatest values, or None for no bound. Give them if an argument may have infinitely many."""
        values = [as_number(value) for value in _listed_support(self)]
        return Const(min(values)), Const(max(values))

    def covers(self, x: Term) -> Term:
        """The event that `x` lies between its ends."""
        low, high = self.ends()
        return all_of([*([op(">=", x, low)] if low else []), *([op("<=", x, high)] if high else [])])

    @abstractmethod
    def mass(self, k: Term) -> Term:
        """P(X = k) for a `k` in the support, as a textbook writes it."""

    def written_mass(self, k: Term) -> Term:
        """`mass` for a whole `k`, where a worked solution has a plainer form."""
        return self.mass(k)

    def mean(self) -> ClosedForm | None:
        """None if it is better found from the values."""
        return None

    def variance(self) -> ClosedForm | None:
        """None if it is better found as E[X^2] - E[X]^2."""
        return None

    def general(self) -> "NamedDistribution":
        """The same distribution, in the widest family that is closed under sums."""
        return self

    def plus(self, other: Self) -> Self | None:
        """The distribution of the sum of independent draws from both, if a closure law gives it."""
        count = self.additive_arguments
        if not count or (self.arguments[count:], self.reading) != (other.arguments[count:], other.reading):
            return None
        sums = (fold(op("+", *pair), {}) for pair in zip(self.arguments[:count], other.arguments, strict=False))
        return replace(self, arguments=(*sums, *self.arguments[count:]))

    def times(self, factor: Fraction) -> "NamedDistribution | None":
        """The distribution of a multiple of a draw, if it stays in the family."""
        return None

    def at(self, values: Mapping[str, Value]) -> Self:
        """The distribution where its parents have these values. Raises `NoRow` if an argument is not allowed."""
        pairs = zip(self.parameters.values(), self.arguments, strict=True)
        law = type(self)(tuple([parameter.checked(fold(term, values)) for parameter, term in pairs]), self.reading)
        law.check()
        return law

    def row(self) -> WeightRow:
        """The mass of each value, for a result of `at`. Override it only with a quicker way to the same numbers."""
        row: WeightRow = {}
        for k in _listed_support(self):
            budget.check_timeout()
            row[k,] = _as_weight(fold(self.mass(Const(k)), {}))
        return row


def _listed_support(law: NamedDistribution) -> Values:
    support = law.support()
    assert isinstance(support, Finite), "only a finite distribution has rows"
    return support.values


@fields_only
class Tabulated:
    """Rows from data, with the counts and the smoothing that they came from."""

    rows: dict[Values, WeightRow]
    counted: "Counted | None" = None
    smoothing: str = ""
    size: int = 0  # the number of rows, for a data file


Distribution: TypeAlias = Listed | NamedDistribution | StatedPiece | Tabulated


@fields_only
class Draw:
    """One `~`: the rows of its targets' joint table where the parents meet the condition.

    From an urn, each row holds its contents, and the targets come out in order.
    """

    targets: tuple[str, ...]
    condition: Term
    law: Distribution
    from_urn: bool
    parents: tuple[str, ...]
    _rows: dict[tuple[int, ...], _Expansion] = field(default_factory=dict, repr=False)  # by the parents' sizes

    @property
    def has_open_contents(self) -> bool:
        """Whether it is from an urn that holds an unknown number of items."""
        return self.from_urn and bool(parameters_in(*law_terms(self.law)))

    @cached_property
    def has_analytic_chances(self) -> bool:
        """Whether a weight or an argument holds Φ or an irrational quantity, for which a table has no polynomial."""
        law = self.law
        terms = [weight for _, weight in law.outcomes] if isinstance(law, Listed) else law_terms(law)
        return any(is_op(it, "Φ") or (isinstance(it, Const) and _is_irrational(it.value)) for it in walk(*terms))

    def with_targets(self, targets: tuple[str, ...]) -> "Draw":
        """A draw of as many other variables, which shares the rows of this one."""
        return Draw(targets, self.condition, self.law, self.from_urn, self.parents, self._rows)

    def rows(
        self, values_of: Callable[[str], Values], parents: Iterable[Variable] = ()
    ) -> Mapping[Values, WeightRow | NoRow]:
        """A row for each combination of the parents' values that meets the condition.

        With the `parents` at hand, the one row of `X = 3` is found without trying each value of X.
        """
        if isinstance(self.law, Tabulated):
            return self.law.rows
        domains = {parent: values_of(parent) for parent in self.parents}
        sizes = tuple(map(len, domains.values()))
        if sizes not in self._rows or self._rows[sizes][0] != domains:  # a `where` adds values and takes them back
            self._rows[sizes] = domains, dict(self._expanded(_narrowed(self.condition, domains, parents)))
        return self._rows[sizes][1]

    def _expanded(self, domains: dict[str, Values]) -> Iterator[tuple[Values, WeightRow | NoRow]]:
        assert not isinstance(self.law, Tabulated)
        used = self.law.variables
        made: dict[Values, WeightRow | NoRow] = {} if used or self.from_urn else self.law.own_row
        cells = 0
        for combination in _matching(self.condition, domains):
            values = dict(zip(domains, combination, strict=True))
            arguments = tuple(map(values.__getitem__, used))
            if arguments not in made:
                made[arguments] = row = self._row(values)
                cells += 1 if isinstance(row, NoRow) else len(row)
                limits.require("max_cells", cells, "this draw")
            yield combination, made[arguments]

    def _row(self, values: Mapping[str, Value]) -> WeightRow | NoRow:
        try:
            if isinstance(self.law, NamedDistribution):
                return self.law.at(values).row()
            assert isinstance(self.law, Listed)
            weights = _listed(self.law, values)
            return _urn(weights, len(self.targets)) if self.from_urn else _normalized(weights, self.law.relative)
        except NoRow as fault:
            return fault


def _is_irrational(value: Value) -> bool:
    return not is_plain(value) and value is not UNDEFINED


def law_terms(law: Distribution) -> Terms:
    """Its arguments, its values and weights, or its formula and range. A table from data has none."""
    if isinstance(law, StatedPiece):
        return law.formula, law.range
    if not isinstance(law, Listed):
        return law.arguments if isinstance(law, NamedDistribution) else ()
    return law.terms


def with_terms(law: NamedDistribution | Listed, change: Callable[[Term], Term]) -> NamedDistribution | Listed:
    """The distribution with `change` applied to each of its terms."""
    if isinstance(law, NamedDistribution):
        return replace(law, arguments=tuple(map(change, law.arguments)))
    return Listed(tuple((tuple(map(change, keys)), change(weight)) for keys, weight in law.outcomes), law.relative)


def _narrowed(condition: Term, domains: dict[str, Values], parents: Iterable[Variable]) -> dict[str, Values]:
    """The domains, with one value left to each of the parents that the condition observes."""
    narrowed, places = dict(domains), {parent.name: parent.support.positions for parent in parents}
    for part in conjuncts(condition):
        match part:
            case Op("=", (RandomVar(name), Const(value))) if value in places.get(name, ()):
                narrowed[name] = (domains[name][places[name][value]],)
    return narrowed


def _matching(condition: Term, domains: Mapping[str, Values]) -> Iterator[Values]:
    """The combinations of values that meet the condition. Parts on one variable narrow it before any are formed."""
    narrowed, rest = dict(domains), []
    for part in conjuncts(condition):
        if len(names := mentioned(part)) == 1:
            narrowed[names[0]] = tuple([v for v in narrowed[names[0]] if outcome_of(part, {names[0]: v}) is True])
        else:
            rest.append(part)
    limits.require("max_cells", math.prod(map(len, narrowed.values())), "this draw")
    for combination in product(*narrowed.values()):
        budget.check_timeout()
        if not rest or all(outcome_of(part, dict(zip(narrowed, combination, strict=True))) is True for part in rest):
            yield combination


def as_term(weight: Weight) -> Term:
    return weight if isinstance(weight, Term) else Const(weight)


def _as_weight(term: Term) -> Weight:
    if not isinstance(term, Const):
        return term
    if term.value is UNDEFINED:
        raise NoRow("a weight is undefined")
    if not is_rational(term.value):  # such as a normal's tail
        return term
    weight: Weight = term.value if isinstance(term.value, Fraction) else int(term.value)
    return weight


def total(weights: Sequence[Weight]) -> Weight:
    """The sum of the weights, which is a term if any of them is."""
    numbers = sum(weight for weight in weights if not isinstance(weight, Term))
    terms = [weight for weight in weights if isinstance(weight, Term)]
    return joined("+", [*terms, *([Const(numbers)] if numbers else [])], ONE) if terms else numbers


def _listed(law: Listed, values: Mapping[str, Value]) -> WeightRow:
    row: WeightRow = {}
    for keys, written in law.outcomes:
        outcome, weight = tuple(outcome_of(key, values) for key in keys), _as_weight(fold(written, values))
        if UNDEFINED in outcome:
            raise NoRow("a value is undefined")
        if not isinstance(weight, Term) and weight < 0:
            raise NoRow(f"the weight of {', '.join(map(label, outcome))} is {exact_text(weight)}, which is negative")
        row[outcome] = total([row[outcome], weight]) if outcome in row else weight
    return row


def _normalized(weights: WeightRow, relative: bool) -> WeightRow:
    """Counts over their sum, or else the weights themselves, which must sum to 1."""
    whole = total(list(weights.values()))
    if isinstance(whole, Term):
        return {outcome: op("/", as_term(w), whole) for outcome, w in weights.items()} if relative else weights
    if relative and whole == 0:
        raise NoRow("the counts are all 0")
    if not relative and whole != 1:
        raise NoRow(f"the weights sum to {exact_text(whole)}, not 1")
    if whole == 1 and all(type(weight) is Fraction for weight in weights.values()):
        return weights
    return {outcome: Fraction(weight, whole) for outcome, weight in weights.items() if not isinstance(weight, Term)}


def urn_counts(contents: WeightRow) -> dict[Values, int]:
    """The row of an urn, whose weights were found to be counts when it was made."""
    return cast(dict[Values, int], contents)


def _urn(contents: WeightRow, drawn: int) -> WeightRow:
    """How many items of each kind the urn holds, which must be enough for the draws."""
    counts = {outcome: Count("a count").number(as_term(count)) for outcome, count in contents.items()}
    if sum(counts.values()) < drawn:
        raise NoRow(f"{drawn} cannot be drawn from {sum(counts.values())}")
    return {**counts}


def whole_numbers(first: int, last: int) -> range:
    """`first..last`, with both ends, if the limit on values allows so many."""
    limits.require("max_values", last - first + 1, "this range")
    return range(first, last + 1)


def _integer(term: Term) -> int:
    """The value of arithmetic on `WholeNumber` arguments that `at` has checked."""
    value = outcome_of(term, {})
    assert isinstance(value, int)
    return value


def integers(first: Term, last: Term) -> Support:
    """The support `first..last`."""
    return Finite(tuple(whole_numbers(_integer(first), _integer(last))))


def difference(a: Term, b: Term) -> Term:
    """`a - b`, worked out if it can be, so that a formula shows the exponent 7 and not `10 - 3`."""
    left, right = fold(a, {}), fold(b, {})
    if isinstance(found := fold(minus(left, right), {}), Const):
        return found
    return left if right == ZERO else ZERO if left == right else minus(left, right)


DISTRIBUTIONS: dict[str, type[NamedDistribution]] = {}  # by name, in the order that messages list them
_Named = TypeVar("_Named", bound=type[NamedDistribution])


def distribution(name: str, aliases: tuple[str, ...] = ()) -> Callable[[_Named], _Named]:
    """Registers a class under a name and its aliases, all in lower case."""

    def register(family: _Named) -> _Named:
        if taken := [each for each in (name, *aliases) if distribution_called(each)]:
            raise ValueError(f"`{taken[0]}` already names a distribution")
        family.name, family.aliases = name, aliases
        DISTRIBUTIONS[name] = family
        return family

    return register


def distribution_called(written: str) -> type[NamedDistribution] | None:
    """The class with this name or alias, in any letter case, and with or without `_` between its words."""
    names = {name := written.lower(), name.replace("_", "")}
    found = (each for each in DISTRIBUTIONS.values() if each.name in names or not names.isdisjoint(each.aliases))
    return DISTRIBUTIONS.get(name) or next(found, None)


CHANCE_SYMBOLS = ("p", "θ", "π", "theta", "pi", "prob", "probability")


@distribution("uniform", aliases=("unif", "u"))
class Uniform(NamedDistribution):
    """Each whole number from `first` to `last` is as likely as the next. `uniform({a, b})` resolves to a `Listed`."""

    example = "D, D2 ~ uniform(1..6)"
    summary = "equally likely"
    cites_formula = False

    first = WholeNumber("the first value")
    last = WholeNumber("the last value")

    @classmethod
    def signature(cls) -> str:
        return "uniform(first..last)"

    def check(self) -> None:
        if _integer(self.last) < _integer(self.first):
            raise NoRow("the range is empty")

    def support(self) -> Support:
        return integers(*self.ends())

    def fits(self) -> Term:
        return op("<=", self.first, self.last)

    def ends(self) -> tuple[Term, Term]:
        return self.first, self.last

    @property
    def count(self) -> Term:
        """How many values it has."""
        return fold(self.last if self.first == ONE else op("+", minus(self.last, self.first), ONE), {})

    def mass(self, k: Term) -> Term:
        return op("/", ONE, self.count)

    def mean(self) -> ClosedForm:
        return ClosedForm(op("/", op("+", self.first, self.last), Const(2)), "a uniform on a..b has mean (a + b)/2")

    def variance(self) -> ClosedForm:
        spread = op("/", minus(op("^", self.count, Const(2)), ONE), Const(12))
        return ClosedForm(spread, "a uniform on k values has variance (k² - 1)/12")

    def row(self) -> WeightRow:
        values = _listed_support(self)
        return dict.fromkeys(zip(values, strict=True), Fraction(1, len(values)))


@distribution("bernoulli", aliases=("bern", "ber"))
class Bernoulli(NamedDistribution):
    """An event that happens with this chance."""

    example = "A ~ bernoulli(1/3)"
    summary = "an event"
    is_eponymous = True
    cites_formula = False

    chance = Chance("the chance", *CHANCE_SYMBOLS)

    def support(self) -> Support:
        return EVENT

    def mass(self, k: Term) -> Term:
        if k == TRUE:
            return self.chance
        failure = minus(ONE, self.chance)
        return failure if k == FALSE else op("if", k, self.chance, failure)

    def general(self) -> NamedDistribution:
        return Binomial((ONE, self.chance))


@distribution("binomial", aliases=("bin", "binom", "b"))
class Binomial(NamedDistribution):
    """The number of successes in independent trials: C(n, k) p^k (1 - p)^(n - k)."""

    example = "K ~ binomial(10, 1/2)"
    summary = "successes"
    additive_arguments = 1
    in_words = "binomial with {} trials and success probability {}"
    sum_law = "A sum of independent binomials with the same chance is binomial, and the trials add"

    trials = Count("the number of trials", "n", "N", "m", "size")
    chance = Chance("the chance", *CHANCE_SYMBOLS)

    def support(self) -> Support:
        return integers(*self.ends())

    def ends(self) -> tuple[Term, Term]:
        return ZERO, self.trials

    def mass(self, k: Term) -> Term:
        n, p = self.trials, self.chance
        return op("*", op("C", n, k), op("^", p, k), op("^", minus(ONE, p), difference(n, k)))

    def mean(self) -> ClosedForm:
        return ClosedForm(op("*", self.trials, self.chance), "a binomial has mean np")

    def variance(self) -> ClosedForm:
        n, p = self.trials, self.chance
        return ClosedForm(op("*", n, p, minus(ONE, p)), "a binomial has variance np(1 - p)")

    def row(self) -> WeightRow:
        n, p = _integer(self.trials), _as_weight(self.chance)
        if isinstance(p, Term):
            return super().row()
        successes = _listed_support(self)
        if p.denominator == 1:
            return {(k,): Fraction(k == n * p) for k in successes}
        limits.require("max_cells", n * n * p.denominator.bit_length() // _BITS_IN_A_CELL, "this draw")
        return dict(zip(zip(successes), self._chances(n, p.numerator, p.denominator), strict=True))

    @staticmethod
    def _chances(n: int, wins: int, tries: int) -> Iterator[Fraction]:
        """The masses for p = wins/tries, each from the one before.

        The gcd stays short: only C(n, k) shares factors with tries^n, and it holds no prime more than log2(n) times.
        """
        losses, scale, shared = tries - wins, tries**n, tries ** min(n, n.bit_length())
        weight = losses**n
        denominators: dict[int, int] = {}
        for k in range(n + 1):
            budget.check_timeout()
            if (common := math.gcd(weight % shared, shared)) not in denominators:
                denominators[common] = scale // common
            yield in_lowest_terms(weight // common, denominators[common])
            weight = weight * ((n - k) * wins) // ((k + 1) * losses)


@distribution("hypergeometric", aliases=("hyp", "hyper", "hypergeom"))
class Hypergeometric(NamedDistribution):
    """The number of good items among those drawn without replacement: C(g, k) C(t - g, d - k) / C(t, d)."""

    example = "H ~ hypergeometric(9, 4, 3)"
    summary = "good ones drawn"

    # Books swap the letters of the last two, but the distribution is symmetric in those.
    total = Count("each argument", "N", "population")
    good = Count("each argument", "K", "M", "D", "G", "R", "k", "m", "r", "successes")
    drawn = Count("each argument", "n", "draws", "sample")

    def check(self) -> None:
        size, good, drawn = map(_integer, self.arguments)
        if (most := max(good, drawn)) > size:
            raise NoRow(f"in {self.signature()}, {digits(most)} is more than the total {digits(size)}")

    def fits(self) -> Term:
        return op("<=", op("max", self.good, self.drawn), self.total)

    def support(self) -> Support:
        return integers(*self.ends())

    def ends(self) -> tuple[Term, Term]:
        return op("max", ZERO, minus(self.drawn, minus(self.total, self.good))), op("min", self.good, self.drawn)

    def mass(self, k: Term) -> Term:
        others = op("C", difference(self.total, self.good), difference(self.drawn, k))
        return op("/", op("*", op("C", self.good, k), others), op("C", self.total, self.drawn))

    def mean(self) -> ClosedForm:
        mean = op("*", self.drawn, op("/", self.good, self.total))
        return ClosedForm(self._zero_up_to(0, mean), "a hypergeometric has mean nK/N")

    def variance(self) -> ClosedForm:
        share, left = op("/", self.good, self.total), op("/", minus(self.total, self.drawn), minus(self.total, ONE))
        spread = op("*", self.drawn, share, minus(ONE, share), left)
        return ClosedForm(self._zero_up_to(1, spread), "a hypergeometric has variance n(K/N)(1 - K/N)(N - n)/(N - 1)")

    def _zero_up_to(self, size: int, formula: Term) -> Term:
        """The formula, or 0 for a total so small that it would be 0/0."""
        if any(isinstance(each, Const) and _integer(each) > size for each in self.arguments):
            return formula  # no argument is above the total
        return ZERO if isinstance(self.total, Const) else op("if", op("<=", self.total, Const(size)), ZERO, formula)

    def row(self) -> WeightRow:
        size, good, drawn = map(_integer, self.arguments)
        ways = choose(size, drawn)
        counts = map(as_number, _listed_support(self))
        return {(k,): ratio(choose(good, k) * choose(size - good, drawn - k), ways) for k in counts}
