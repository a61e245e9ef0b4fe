"""Means, and means of products, of sums: term by term, pair by pair, or in one pass over the whole sum."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from fractions import Fraction
from itertools import product
from typing import TypeGuard

from symprob import limits
from symprob.errors import LimitError
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.alike_terms import AlikeTerms, Coefficient, Monomials
from symprob.inference.finite.cumulative import CumulativeWeights
from symprob.inference.finite.mechanisms import Outcomes, Positions, Rows
from symprob.inference.finite.network import Network, are_apart
from symprob.inference.finite.with_replacement import WithReplacement
from symprob.inference.tables import CPT, Underdetermined
from symprob.maths.bignum import ratio
from symprob.maths.graphs import parents_first
from symprob.maths.numbers import (
    Scalar,
    UndefinedValue,
    add,
    divide,
    from_sympy,
    is_rational,
    multiply,
    parameters,
    subtract,
    to_sympy,
)
from symprob.model.circuit import Domain, is_whole_domain
from symprob.model.claims import Independence
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, apply, fold
from symprob.model.linear_forms import LinearForm
from symprob.model.terms import (
    ONE,
    TRUE,
    Const,
    Op,
    Param,
    RandomVar,
    Term,
    Terms,
    Value,
    conjuncts,
    is_random,
    joined,
    mentioned,
    op,
)
from symprob.model.unparse import text_of

_LONG_SUM = 16  # of a sum that counts as long

_FEW_OUTCOMES = 2_000  # with no more, a product is sooner weighed whole than taken apart
_FEW_TERMS = 8
_FEW_KINDS = 40  # of pairs of terms; so few are weighed with no look at the whole sum
_CELLS_IN_A_QUERY = 100  # of the whole sum's tables, which cost as much as one pair of terms
_CELLS_IN_A_JET = 40
_FEWEST_QUERIES = 500
_HIGHEST_POWER = 8  # that is multiplied out
_MOST_MONOMIALS = 50_000
_MOST_PRODUCTS = 200  # pairs of values, past which the mean of a product comes from the square of a sum
_NOT_THIS_WAY = (Underdetermined, LimitError)  # a short way that meets a gap or a limit leaves the plain way open


class _Jet:
    """A weight, and the weighted sums of v and of v² that it carries."""

    __slots__ = ("first", "second", "weight")

    def __init__(self, weight: int | Fraction, first: int | Fraction, second: int | Fraction) -> None:
        self.weight, self.first, self.second = weight, first, second

    def __add__(self, other: "_Jet | int") -> "_Jet":
        if not isinstance(other, _Jet):
            return _Jet(self.weight + other, self.first, self.second)
        return _Jet(self.weight + other.weight, self.first + other.first, self.second + other.second)

    def __mul__(self, other: "_Jet | int") -> "_Jet":
        if not isinstance(other, _Jet):
            return _Jet(self.weight * other, self.first * other, self.second * other)
        second = self.second * other.weight + 2 * self.first * other.first + self.weight * other.second
        return _Jet(self.weight * other.weight, self.first * other.weight + self.weight * other.first, second)

    __radd__, __rmul__ = __add__, __mul__


def _are_rational(values: Domain) -> TypeGuard[Sequence[int | Fraction]]:
    return is_whole_domain(values) or all(map(is_rational, values))


def as_a_sum(model: FactBase, term: Term) -> Monomials:
    """The term as a weighted sum of others, through its `let`s. The empty product carries the constant."""
    weights: dict[Terms, Coefficient] = {}

    def take(form: LinearForm, scale: Coefficient) -> None:
        constant = fold(form.constant, {})
        is_a_number = isinstance(constant, Const) and is_rational(constant.value)
        rest = ((), constant.value) if isinstance(constant, Const) and is_a_number else ((form.constant,), 1)
        for factors, weight in [*(((atom,), its) for atom, its in form.weights.items()), *([rest] if rest[1] else ())]:
            total = weights.get(factors, 0) + weight * scale
            weights[factors] = total.numerator if total.denominator == 1 else total

    take(LinearForm.of(term), 1)
    for name in reversed(parents_first(mentioned(term), lambda each: model.variables[each].parts)):
        definition = model.variables[name].definition
        if definition and (key := (RandomVar(name),)) in weights:
            form = LinearForm.of(definition)
            if isinstance(definition, RandomVar) or definition not in form.weights:
                take(form, weights.pop(key))
    return weights


def _multiplicands(model: FactBase, terms: Iterable[Term]) -> Terms:
    """Terms with the same product, where products, small powers and `let`s of those are taken apart."""
    found: list[Term] = []
    pending = list(terms)[::-1]
    while pending:
        term = pending.pop()
        inner = (model.variables[term.name].definition or term) if isinstance(term, RandomVar) else term
        match inner if is_random(inner) and len(found) + len(pending) < _MOST_MONOMIALS else None:
            case Op("*", parts):
                pending += reversed(parts)
            case Op("^", (base, Const(int(power)))) if 0 < power <= _HIGHEST_POWER:
                pending += [base] * power
            case Op("/", (top, bottom)) if not is_random(bottom):
                pending += op("/", ONE, bottom), top
            case _:
                found.append(term)
    return tuple(found)


def in_pairs(network: Network, term: Term, given: Term) -> list[Term] | None:
    """A few small terms whose sum has the mean of this long sum, or product of two, whatever the parameters are."""
    model = network.model
    factors = _multiplicands(model, [term])
    sums = [as_a_sum(model, each) for each in (factors if len(factors) == 2 else (ONE, term))]
    if max(map(len, sums)) <= _FEW_TERMS or not (alike := _alike(network, sums, given)):
        return None
    is_short = math.prod(len(alike.collected(each)) for each in sums) <= _FEW_KINDS
    return _terms_of(alike.multiplied(*sums)) if is_short else None


def _alike(network: Network | None, sums: Sequence[Monomials], given: Term) -> AlikeTerms | None:
    terms = {factor: None for each in sums for factors in each for factor in factors}
    with suppress(Underdetermined):
        return AlikeTerms(network, terms, given) if network else None
    return None


def _multiplied_out(sums: Sequence[Monomials]) -> Monomials:
    found: dict[Terms, Coefficient] = {}
    for choice in product(*(each.items() for each in sums)):
        factors = tuple(factor for its, _ in choice for factor in its)
        found[factors] = found.get(factors, 0) + math.prod([weight for _, weight in choice])
    return found


def _at_the_cost_of(queries: int, tables: Sequence[CPT], degree: int) -> AbstractContextManager[None]:
    """Limits that refuse the whole of a product, from its sizes alone, where so many small queries are less work."""
    if len({parent for table in tables for parent in table.parents}) >= _LONG_SUM:
        return nullcontext()  # along a chain, no query is small
    cells = _CELLS_IN_A_QUERY * max(queries, _FEWEST_QUERIES)
    has_jets = degree == 2 and not any(table.from_urn for table in tables)
    return limits.tightened(max_cells=cells if has_jets else cells * _CELLS_IN_A_JET, max_values=cells // 10)


def _terms_of(polynomial: Monomials) -> list[Term]:
    return [joined("*", its if weight == 1 else (Const(weight), *its), ONE) for its, weight in polynomial.items()]


class Means:
    """Means under one possible condition. The terms hold no symbol, parameter or inner probability.

    `network` holds the tables that the facts give for them. Without one, no way is taken that reads the tables.
    """

    def __init__(
        self, evaluator: Evaluator, cumulative: CumulativeWeights, network: Network | None, given: Term
    ) -> None:
        self._cumulative = cumulative
        self._evaluator, self._model, self._network, self._given = evaluator, evaluator.model, network, given
        self._means: dict[Term, Scalar] = {}
        self._urns: dict[CPT, WithReplacement] = {}

    def covariance(self, first: Term, second: Term) -> Scalar:
        together = self._of_a_product((first, second))
        return subtract(together, multiply(self.expectation(first), self.expectation(second)))

    def expectation(self, term: Term) -> Scalar:
        """Term by term, unless each of many terms would repeat the work of the others."""
        if term not in self._means:
            self._means[term] = self._of_a_sum(term)
        return self._means[term]

    def _of_a_sum(self, term: Term) -> Scalar:
        whole = terms = as_a_sum(self._model, term)
        if len(terms) > 2 and (alike := _alike(self._network, [terms], self._given)):
            terms = alike.collected(terms)
        is_long = len(terms) >= _LONG_SUM and not self._holds_a_long_sum(next(iter(terms)))
        if is_long and self._has_every_table(parts := _terms_of(whole)):
            with suppress(*_NOT_THIS_WAY):
                has_condition = self._given != TRUE
                if has_condition and self._is_better_convolved(parts):
                    return self._weighed(term)
                if (has_condition or self._is_deep(parts)) and (found := self._in_one_pass(parts)):
                    return found[0]
        return apply("+", 0, *(multiply(weight, self._of_a_product(its)) for its, weight in terms.items()))

    def _of_a_product(self, terms: Terms) -> Scalar:
        factors = _multiplicands(self._model, terms)
        random = tuple(filter(is_random, factors))
        if len(factors) < 2 or not random or not self._network or self._has_few_outcomes(random):
            return self._whole(terms)
        constant = self._weighed(joined("*", (each for each in factors if not is_random(each)), ONE))
        if len(random) == 1:
            return multiply(constant, self.expectation(random[0]))
        known = {each: as_a_sum(self._model, each) for each in random}
        sums = [known[each] for each in random]
        if any(len(each) > 1 for each in sums) and (found := self._in_pairs(random, sums)) is not None:
            return multiply(constant, found)
        return self._by_independence(terms)

    def _holds_a_long_sum(self, terms: Terms) -> bool:
        """Whether a factor is one, as in `(X1 - mean(X[1..20]))^2`. Such a product is better multiplied out."""
        return any(len(as_a_sum(self._model, each)) >= _LONG_SUM for each in _multiplicands(self._model, terms))

    def _has_few_outcomes(self, terms: Terms) -> bool:
        return self._model.cell_count(self._model.bases(mentioned(*terms))) <= _FEW_OUTCOMES

    def _in_pairs(self, factors: Terms, sums: Sequence[Monomials]) -> Scalar | None:
        """The mean of a product of sums, multiplied out. The whole product is weighed instead if that is less work."""
        halves = sums[: len(sums) // 2], sums[len(sums) // 2 :]
        if any(math.prod(map(len, half)) > _MOST_MONOMIALS for half in halves) or not (
            alike := _alike(self._network, sums, self._given)
        ):
            return None
        left, right = map(_multiplied_out, halves)
        kinds = len(alike.collected(left)) * len(alike.collected(right))
        urn = self._urn_of(factors) if kinds > _FEW_KINDS and len(sums) == 2 else None
        if urn and (at_once := urn.of_two_sums(left, right)) is not None:
            return at_once
        if kinds > _FEW_KINDS or len(sums) > 2:
            with suppress(LimitError), _at_the_cost_of(max(kinds, len(left) + len(right)), alike.tables, len(sums)):
                return self._whole(factors)
        if kinds > limits.current().max_values:
            return None
        with suppress(*_NOT_THIS_WAY):
            pairs = alike.multiplied(left, right)
            found = apply("+", 0, *(multiply(weight, self._by_independence(its)) for its, weight in pairs.items()))
            self._evaluator.tables_used.append(alike.tables)
            return found
        return None

    def _by_independence(self, terms: Terms) -> Scalar:
        """The mean of a product, as a product of means if nothing joins its different factors."""
        for grouped in dict.fromkeys((_multiplicands(self._model, terms), terms)) if self._network else ():
            powers = Counter(grouped)
            if len(powers) > 1 and self._are_apart(tuple(powers)):
                return apply("*", *(self._whole((each,) * power) for each, power in powers.items()))
        with suppress(LimitError):
            if len(set(terms)) > 1 and (urn := self._urn_of(terms)) and (found := urn.mean(terms)) is not None:
                return found
        return self._whole(terms)

    def _urn_of(self, terms: Terms) -> WithReplacement | None:
        """The one plain urn that all their draws come from, if nothing is given."""
        if not self._network or self._given != TRUE:
            return None
        urn, *others = {self._network.tables.get(name) for name in self._model.bases(mentioned(*terms))} or {None}
        if others or not urn or not urn.from_urn or urn.parents or not urn.is_numeric or len(urn.targets) < 2:
            return None
        if urn not in self._urns:
            self._urns[urn] = WithReplacement(self._model, urn)
        return self._urns[urn]

    def _are_apart(self, terms: Terms) -> bool:
        assert self._network
        with suppress(*_NOT_THIS_WAY):
            if are_apart(self._network, Independence(tuple(zip(terms, strict=True)), (), self._given)):
                tables = self._network.tables
                names = (key for key in self._network.ancestors(mentioned(*terms)) if isinstance(key, str))
                self._evaluator.tables_used.append(list({tables[key]: None for key in names if key in tables}))
                return True
        return False

    def _whole(self, terms: Terms) -> Scalar:
        """The mean of a product, with no sum multiplied out."""
        if len(terms) == 2 and terms[0] == terms[1]:
            return self._of_a_square(terms[0])
        if len(terms) == 2 and self._has_many_products(terms):
            first, second, both = map(self._of_a_square, (*terms, op("+", *terms)))
            return divide(subtract(both, add(first, second)), 2)
        return self._weighed(terms[0], len(terms)) if len(set(terms)) == 1 else self._weighed(joined("*", terms, ONE))

    def _has_many_products(self, terms: Terms) -> bool:
        """Whether the product would have so many values that 2XY = (X + Y)² - X² - Y² is cheaper."""
        domains = [self._model.circuit.domain(self._model.circuit.key(term)) for term in terms]
        return math.prod(map(len, domains)) > _MOST_PRODUCTS and not any(UNDEFINED in each for each in domains)

    def _of_a_square(self, term: Term) -> Scalar:
        parts = _terms_of(as_a_sum(self._model, term))
        if len(parts) >= _LONG_SUM and self._has_every_table(parts) and not self._is_better_convolved(parts):
            with suppress(*_NOT_THIS_WAY):
                if found := self._in_one_pass(parts):
                    self._means[term] = found[0]
                    return found[1]
        self._means[term] = self._weighed(term)
        return self._weighed(term, power=2)

    def _has_every_table(self, terms: Sequence[Term]) -> bool:
        names = self._model.bases(mentioned(*terms, self._given))
        return self._network is not None and all(name in self._network.tables for name in names)

    def _is_deep(self, terms: Sequence[Term]) -> bool:
        """Whether some terms have long histories, so that a question about each would be quadratic in all."""
        assert self._network
        samples = (terms[0], terms[len(terms) // 2], terms[-2], terms[-1])
        return any(len(self._network.ancestors(mentioned(term))) > _LONG_SUM for term in samples)

    def _is_better_convolved(self, terms: Sequence[Term]) -> bool:
        """Whether the sum's distribution is the shorter way: for a hand, or given another sum or extreme of many."""
        assert self._network
        model = self._model
        if any(self._network.tables[name].from_urn for name in model.bases(mentioned(*terms))):
            return True
        ties_many = any(len(model.bases(mentioned(part))) >= _LONG_SUM for part in conjuncts(self._given))
        return ties_many and not self._is_deep(terms)

    def _in_one_pass(self, terms: Sequence[Term]) -> tuple[Fraction, Fraction] | None:
        """E[S] and E[S²] of the terms' sum S. None unless all their values are rational.

        It never finds the sum's distribution. Each term v weighs exp(v t), kept to second order in t, and the weights
        then multiply to those of the whole sum.
        """
        assert self._network
        circuit, weighings = self._model.circuit, []
        for at, key in enumerate(map(circuit.key, terms)):
            values = circuit.domain(key)
            if not _are_rational(values):
                return None
            rows: dict[Positions, Outcomes] = {
                (position,): [((0,), _Jet(1, +value, value * value))] for position, value in enumerate(values)
            }
            weighings.append(Rows((key,), (("weighing", at),), (len(values), 1), rows))
        joint = self._network.joint((), self._given, weighings)
        self._evaluator.tables_used.append(joint.tables)
        jet = joint.weights[()]
        first, second = (ratio(each.numerator, each.denominator * jet.weight) for each in (jet.first, jet.second))
        return first, second

    def _weighed(self, term: Term, power: int = 1) -> Scalar:
        """The mean of a power of the term, from its distribution."""
        if isinstance(term, Const) and is_rational(term.value):
            return (+term.value) ** power
        if (found := self._cumulative.mean(term, power, self._given)) is not None:
            return found
        weights = self._evaluator.joint((term,), self._given).weights
        if (UNDEFINED,) in weights:
            raise UndefinedValue(f"`{text_of(term)}` is undefined on some outcome that can occur")
        total: Scalar = 0
        for (value,), weight in weights.items():
            total = add(total, multiply(math.prod([self._without_parameters(value)] * power), weight))
        return divide(total, sum(weights.values()))

    def _without_parameters(self, value: Value) -> Value:
        """The value with the stated numbers put in. A `let` may have been made before its parameters were stated."""
        if is_rational(value) or not parameters(value):
            return value
        formula = to_sympy(value)
        numbers = {each: to_sympy(self._evaluator.value(Param(each.name), {})) for each in formula.free_symbols}
        if not (number := formula.subs(numbers)).is_real:  # SymPy's own roots and 1/0 are not ours
            raise Underdetermined(parameters(value)[0])
        return from_sympy(number)
