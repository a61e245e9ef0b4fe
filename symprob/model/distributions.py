"""Draws: the distributions that `~` can name, and the rows of a table that each one gives."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TypeAlias

from symprob import budget, limits
from symprob.io.data.counts import Counted
from symprob.maths.digits import digits
from symprob.maths.numbers import choose, exact_text, in_lowest_terms, is_rational, plainest, ratio
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.terms import ONE, Const, Op, Term, Terms, Value, conjuncts, joined, mentioned, minus, op
from symprob.model.variables import label

Values: TypeAlias = tuple[Value, ...]
Weight: TypeAlias = int | Fraction | Term  # a term where it holds a parameter or is irrational
WeightRow: TypeAlias = dict[Values, Weight]

_BITS_IN_A_CELL = 16  # how long numbers count against the limit on cells


class NoRow(Exception):
    """Under these values of its parents, a draw names no distribution."""


_Expansion: TypeAlias = tuple[dict[str, Values], dict[Values, WeightRow | NoRow]]  # the parents' values, and the rows


class _Written:
    """The turns of a loop may share one law, and then share what is worked out from it."""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        assert isinstance(self, Listed | NamedDistribution)
        return mentioned(*law_terms(self))

    @cached_property
    def own_row(self) -> dict[Values, WeightRow | NoRow]:
        """Where it has no variables: its one row, once that is made."""
        return {}


@dataclass(frozen=True)
class Listed(_Written):
    """Outcomes with weights. `relative` weights are counts, to be divided by their sum."""

    outcomes: tuple[tuple[Terms, Term], ...]
    relative: bool


@dataclass(frozen=True)
class NamedDistribution(_Written):
    name: str  # uniform bernoulli binomial hypergeometric
    arguments: Terms


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Rows from data, with the counts and the smoothing that they came from."""

    rows: dict[Values, WeightRow]
    counted: Counted | None = None
    smoothing: str = ""
    size: int = 0  # the number of rows, for a data file


Distribution: TypeAlias = Listed | NamedDistribution | Tabulated


@dataclass(frozen=True, eq=False)
class Draw:
    """Rows of the targets' joint table. From an urn, each row holds its contents and the targets come out in order."""

    targets: tuple[str, ...]
    condition: Term
    law: Distribution
    from_urn: bool
    parents: tuple[str, ...]
    _rows: dict[tuple[int, ...], _Expansion] = field(default_factory=dict, repr=False)  # by the parents' sizes

    def rows(self, values_of: Callable[[str], Values]) -> Mapping[Values, WeightRow | NoRow]:
        """A row for each combination of the parents' values that meets the condition."""
        if isinstance(self.law, Tabulated):
            return self.law.rows
        domains = {parent: values_of(parent) for parent in self.parents}
        sizes = tuple(map(len, domains.values()))
        if sizes not in self._rows or self._rows[sizes][0] != domains:  # a `where` adds values and takes them back
            self._rows[sizes] = domains, dict(self._expanded(domains))
        return self._rows[sizes][1]

    def _expanded(self, domains: dict[str, Values]) -> Iterator[tuple[Values, WeightRow | NoRow]]:
        assert not isinstance(self.law, Tabulated)
        used = self.law.variables
        made: dict[Values, WeightRow | NoRow] = {} if used or self.from_urn else self.law.own_row
        cells = 0
        for combination in matching(self.condition, domains):
            values = dict(zip(domains, combination, strict=True))
            arguments = tuple(values[name] for name in used)
            if arguments not in made:
                made[arguments] = row = self._row(values)
                cells += 1 if isinstance(row, NoRow) else len(row)
                limits.require("max_cells", cells, "this draw")
            yield combination, made[arguments]

    def _row(self, values: Mapping[str, Value]) -> WeightRow | NoRow:
        try:
            if isinstance(self.law, NamedDistribution):
                return _FAMILIES[self.law.name](*(fold(argument, values) for argument in self.law.arguments))
            assert isinstance(self.law, Listed)
            weights = _listed(self.law, values)
            return _urn(weights, len(self.targets)) if self.from_urn else _distribution(weights, self.law.relative)
        except NoRow as fault:
            return fault


def law_terms(law: Distribution) -> Terms:
    if not isinstance(law, Listed):
        return law.arguments if isinstance(law, NamedDistribution) else ()
    return tuple(term for keys, weight in law.outcomes for term in (*keys, weight))


def with_terms(law: NamedDistribution | Listed, change: Callable[[Term], Term]) -> NamedDistribution | Listed:
    if isinstance(law, NamedDistribution):
        return NamedDistribution(law.name, tuple(map(change, law.arguments)))
    return Listed(tuple((tuple(map(change, keys)), change(weight)) for keys, weight in law.outcomes), law.relative)


def matching(condition: Term, domains: Mapping[str, Values]) -> Iterator[Values]:
    """The combinations of values that meet the condition. Parts on one variable narrow it before any are formed."""
    narrowed, rest = dict(domains), []
    for part in conjuncts(condition):
        if len(names := mentioned(part)) == 1:
            narrowed[names[0]] = tuple(v for v in narrowed[names[0]] if outcome_of(part, {names[0]: v}) is True)
        else:
            rest.append(part)
    limits.require("max_cells", math.prod(map(len, narrowed.values())), "this draw")
    for combination in product(*narrowed.values()):
        budget.check_timeout()
        if all(outcome_of(part, dict(zip(narrowed, combination, strict=True))) is True for part in rest):
            yield combination


def as_term(weight: Weight) -> Term:
    return weight if isinstance(weight, Term) else Const(weight)


def as_weight(term: Term) -> Weight:
    if not isinstance(term, Const):
        return term
    if term.value is UNDEFINED:
        raise NoRow("a weight is undefined")
    weight: Weight = term.value if isinstance(term.value, Fraction) else int(term.value)
    return weight


def total(weights: Sequence[Weight]) -> Weight:
    numbers = sum(weight for weight in weights if not isinstance(weight, Term))
    terms = [weight for weight in weights if isinstance(weight, Term)]
    return joined("+", [*terms, *([Const(numbers)] if numbers else [])], ONE) if terms else numbers


def _listed(law: Listed, values: Mapping[str, Value]) -> WeightRow:
    row: WeightRow = {}
    for keys, written in law.outcomes:
        outcome, weight = tuple(outcome_of(key, values) for key in keys), as_weight(fold(written, values))
        if UNDEFINED in outcome:
            raise NoRow("a value is undefined")
        if not isinstance(weight, Term) and weight < 0:
            raise NoRow(f"the weight of {', '.join(map(label, outcome))} is {exact_text(weight)}, which is negative")
        row[outcome] = total([row[outcome], weight]) if outcome in row else weight
    return row


def _distribution(weights: WeightRow, relative: bool) -> WeightRow:
    whole = total(list(weights.values()))
    if isinstance(whole, Term):
        return {outcome: op("/", as_term(w), whole) for outcome, w in weights.items()} if relative else weights
    if relative and whole == 0:
        raise NoRow("the counts are all 0")
    if not relative and whole != 1:
        raise NoRow(f"the weights sum to {exact_text(whole)}, not 1")
    return {outcome: Fraction(weight, whole) for outcome, weight in weights.items() if not isinstance(weight, Term)}


def _urn(contents: WeightRow, drawn: int) -> WeightRow:
    counts = {outcome: _count(as_term(count), "a count") for outcome, count in contents.items()}
    if sum(counts.values()) < drawn:
        raise NoRow(f"{drawn} cannot be drawn from {sum(counts.values())}")
    return dict(counts)


def _whole(term: Term, role: str) -> int:
    value = outcome_of(term, {})
    if isinstance(value, str) or value is UNDEFINED or not is_rational(number := plainest(value)) or number % 1:
        raise NoRow(f"{role} must be a whole number")
    return int(number)


def _count(term: Term, role: str) -> int:
    if (count := _whole(term, role)) < 0:
        raise NoRow(f"{role} cannot be negative")
    return count


def _chance(term: Term) -> Weight:
    chance = as_weight(term)
    if not isinstance(chance, Term) and not 0 <= chance <= 1:
        raise NoRow(f"the chance {exact_text(chance)} is not between 0 and 1")
    return chance


def whole_numbers(first: int, last: int) -> range:
    limits.require("max_values", last - first + 1, "this range")
    return range(first, last + 1)


def _uniform(first: Term, last: Term) -> WeightRow:
    numbers = whole_numbers(_whole(first, "the first value"), _whole(last, "the last value"))
    if not numbers:
        raise NoRow("the range is empty")
    return dict.fromkeys(zip(numbers, strict=True), Fraction(1, len(numbers)))


def _bernoulli(chance: Term) -> WeightRow:
    return {(True,): _chance(chance), (False,): as_weight(fold(minus(ONE, chance), {}))}


def _binomial(trials: Term, chance: Term) -> WeightRow:
    n, p = _count(trials, "the number of trials"), _chance(chance)
    successes = whole_numbers(0, n)
    if isinstance(p, Term):
        powers = ((op("^", p, Const(k)), op("^", minus(ONE, p), Const(n - k))) for k in successes)
        return {(k,): Op("*", (Const(choose(n, k)), *both)) for k, both in enumerate(powers)}
    if p.denominator == 1:
        return {(k,): Fraction(k == n * p) for k in successes}
    limits.require("max_cells", n * n * p.denominator.bit_length() // _BITS_IN_A_CELL, "this draw")
    return dict(zip(zip(successes), _binomial_chances(n, p.numerator, p.denominator), strict=True))


def _binomial_chances(n: int, wins: int, tries: int) -> Iterator[Fraction]:
    """Only C(n, k) shares factors with the denominator, and it holds no prime more than log2(n) times."""
    losses, scale, shared = tries - wins, tries**n, tries ** min(n, n.bit_length())
    weight = losses**n
    denominators: dict[int, int] = {}
    for k in range(n + 1):
        budget.check_timeout()
        if (common := math.gcd(weight % shared, shared)) not in denominators:
            denominators[common] = scale // common
        yield in_lowest_terms(weight // common, denominators[common])
        weight = weight * ((n - k) * wins) // ((k + 1) * losses)


def _hypergeometric(*arguments: Term) -> WeightRow:
    size, good, drawn = (_count(argument, "each argument") for argument in arguments)
    if good > size or drawn > size:
        most = digits(max(good, drawn))
        raise NoRow(f"in hypergeometric(total, good, drawn), {most} is more than the total {digits(size)}")
    ways = choose(size, drawn)
    hits = whole_numbers(max(0, drawn - (size - good)), min(good, drawn))
    return {(k,): ratio(choose(good, k) * choose(size - good, drawn - k), ways) for k in hits}


_FAMILIES: dict[str, Callable[..., WeightRow]] = {
    "uniform": _uniform,
    "bernoulli": _bernoulli,
    "binomial": _binomial,
    "hypergeometric": _hypergeometric,
}
