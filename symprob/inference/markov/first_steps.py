"""The mean of a random term from each state, by first-step analysis.

A term is a sum of monomials. One step takes a monomial to such a sum again, so their means obey linear equations, which
are solved one communicating class at a time. In a class that cannot be left, what the monomial waits for never comes.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from flint import fmpq

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.engine import Unsupported
from symprob.inference.markov.process import ChainState, Process
from symprob.inference.markov.residuals import (
    EMPTY,
    NEVER_AGAIN,
    NO_VALUE,
    ResidualForms,
    combination,
    is_fixed,
    is_open_ended,
    linear_form,
    plus,
    rational_constant,
)
from symprob.maths.markov_chains import communicating_classes, fixed_point
from symprob.maths.rational_functions import Element, as_element
from symprob.model.distributions import Values
from symprob.model.dummies import free_dummies
from symprob.model.terms import (
    FALSE,
    LOGIC,
    ONE,
    TRUE,
    ZERO,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    is_op,
    joined,
    mentioned,
    op,
    replaced,
    walk,
)
from symprob.model.unparse import text_of

Mean: TypeAlias = Element | Term  # a term for plus or minus infinity, and for no value
Unknown: TypeAlias = tuple[ChainState, int]  # the mean of the monomial with this number, from this state
Expansion: TypeAlias = dict[int, Element]
_Sizes: TypeAlias = Mapping[int, Term]  # for some monomials, a bound on the mean size of their factor
_Product: TypeAlias = tuple[Term, Terms]  # factors, which count only where the event holds

TIME = DummyVariable("time")  # the n of a formula in n

_SHORTEST_LEAP = 16
_SPARE_RESIDUALS = 3000  # beyond those that count down to a number in the term
_SPARE_PARTS = 400  # by which a residual may outgrow the term
_HIGHEST_POWER = 12


class FirstStep(NamedTuple):
    """With this weight, the chain moves to the state and the monomial becomes the sum."""

    weight: Element
    state: ChainState
    rest: Expansion
    of_either_sign: _Sizes = MappingProxyType({})  # the monomials whose scale in `rest` is a mean that may cancel


class FirstStepAnalysis:
    """`valued` may put a number for a probability or a mean of one draw that has infinitely many values."""

    def __init__(self, process: Process, valued: Callable[[Term], Term]) -> None:
        self.process, self.case, self._valued = process, process.case, valued
        self.algebra = ResidualForms(process.extents, {TIME: (0, math.inf)})
        self.monomials: list[Term] = []
        self._numbers: dict[Term, int] = {}
        self._ranks: dict[Term, int] = {}  # of factors, to put them in one order
        self._rests: dict[tuple[int, Values], list[tuple[Element, Expansion, _Sizes]]] = {}
        self._leaps: dict[int, tuple[int, Expansion]] = {}
        self._steps: dict[Unknown, list[FirstStep]] = {}
        self._means: dict[Unknown, Mean] = {}
        self._most_residuals, self._most_parts = _SPARE_RESIDUALS, _SPARE_PARTS

    def admit(self, term: Term) -> Expansion:
        """The expansion of a term that is asked about, with room for as many residuals as its size calls for."""
        parts = list(walk(term))
        largest = max(abs(math.ceil(rational_constant(part) or 0)) for part in parts)
        room = _SPARE_RESIDUALS + min(len(parts) * largest, limits.current().max_values)
        self._most_residuals = max(self._most_residuals, len(self.monomials) + room)
        self._most_parts = max(self._most_parts, _SPARE_PARTS + 10 * len(parts))
        return self._expansion(term)[0]

    def _expansion(self, term: Term, given: Term = TRUE) -> tuple[Expansion, _Sizes]:
        """The factors that are functions of the draws just made are replaced by their mean, given the event.

        That is right only where the rest has a mean, so it also tells which of those factors may have either sign.
        """
        found: Expansion = {}
        parts: dict[int, list[tuple[Element, Terms]]] = {}
        for (event, factors), scale in self._products(term).items():
            drawn = tuple(filter(_is_of_the_present, factors))
            rest = self.algebra.applied("*", *(each for each in factors if each not in drawn))
            number = self._number(self.algebra.applied("if", event, rest, ZERO))
            if self.process.stand_ins and self.monomials[number] != ONE:
                parts.setdefault(number, []).append((scale, drawn))
            if drawn:
                scale *= self.case.element(self._valued(Moment("E", (joined("*", drawn, ONE),), given)))
            found[number] = found.get(number, 0) + scale
        sizes = {number: size for number, its in parts.items() if (size := self._size(its, given))}
        return {number: scale for number, scale in found.items() if scale != 0}, sizes

    def _number(self, monomial: Term) -> int:
        if monomial not in self._numbers:
            if mentioned(monomial):
                raise Unsupported("it needs to remember a draw that has infinitely many values")
            if len(self.monomials) > self._most_residuals or len(list(walk(monomial))) > self._most_parts:
                raise Unsupported("it needs more of the past than a finite memory, or one of this size, can hold")
            self._numbers[monomial] = len(self.monomials)
            self.monomials.append(monomial)
        return self._numbers[monomial]

    def _size(self, parts: Sequence[tuple[Element, Terms]], given: Term) -> Term | None:
        """A bound on the mean size of a sum of multiples of products of the draws just made, if it has either sign."""
        if not any(drawn for _, drawn in parts):
            return None
        whole = Op("+", tuple(op("*", self.case.term(scale), *drawn) for scale, drawn in parts))
        members: dict[Term, Term] = {each: Member(name, ZERO) for name, each in self.process.stand_ins.items()}
        low, high = self.algebra.extent(replaced(whole, members))
        if not low < 0 < high:
            return None
        return ONE if max(-low, high) <= 1 else Moment("E", (op("abs", whole),), given)

    def _products(self, term: Term) -> dict[_Product, Element]:
        if is_fixed(term) and not any(part in (NEVER_AGAIN, NO_VALUE) for part in walk(term)):
            return {(TRUE, ()): self.case.element(term)} if term != ZERO else {}
        pieces: Iterable[tuple[_Product, Element]]
        match term:
            case Op("+" | "*") if term not in (form := linear_form(term)):
                parts = ((as_element(scale), self._products(key)) for key, scale in form.items())
                pieces = ((product, scale * each) for scale, its in parts for product, each in its.items())
            case Op("if", (test, then, otherwise)):
                branches = (test, then), (self.algebra.applied("not", test), otherwise)
                pieces = (each for event, rest in branches for each in self._times({(event, ()): fmpq(1)}, rest))
            case Op("*", (first, *others)):
                pieces = self._times(self._products(first), self.algebra.applied("*", *others))
            case Op("/", (top, bottom)) if is_fixed(bottom):
                pieces = self._times(self._products(top), op("/", ONE, bottom))
            case Op("^", (base, Const(int(power)))) if 0 < power <= _HIGHEST_POWER:
                pieces = self._times(self._products(base), op("^", base, Const(power - 1)) if power > 1 else ONE)
            case _:
                self._ranks.setdefault(term, len(self._ranks))
                return {(TRUE, (term,)): fmpq(1)}
        found: dict[_Product, Element] = {}
        for product, scale in pieces:
            found[product] = found.get(product, 0) + scale
        return found

    def _times(self, left: Mapping[_Product, Element], term: Term) -> Iterator[tuple[_Product, Element]]:
        for (test, others), factor in self._products(term).items():
            budget.spend(Price.VALUE * len(left))
            for (event, factors), scale in left.items():
                ordered = tuple(sorted(factors + others, key=self._ranks.__getitem__))
                yield (self.algebra.applied("and", event, test), ordered), scale * factor

    def steps(self, unknown: Unknown) -> list[FirstStep]:
        if unknown not in self._steps:
            limits.require("max_values", len(self._steps) // 10, "this question about a chain")
            self._steps[unknown] = found = self._first_steps(*unknown)
            budget.spend(Price.STEP + Price.ROW * len(found))
        return self._steps[unknown]

    def _first_steps(self, state: ChainState, number: int) -> list[FirstStep]:
        if number not in self._leaps:
            self._leaps[number] = self._leap(self.monomials[number])
        idle, later = self._leaps[number]
        if idle < 0:
            return []
        if idle and not state.script:
            return [FirstStep(weight, other, later) for other, weight in self.process.law_after(state, idle).items()]
        return [
            FirstStep(weight * chance, other, rest, sizes)
            for shown, other, weight in self.process.moves(state)
            for chance, rest, sizes in self._rests_after(number, shown)
        ]

    def _leap(self, monomial: Term) -> tuple[int, Expansion]:
        """How many steps can pass unseen, if many can, and the monomial after them. It is -1 for a constant."""
        if is_fixed(monomial):
            return -1, {}
        parts = [part for part in walk(monomial) if isinstance(part, Member | Indexed | DummyVariable)]
        idle = min(int(rational_constant(each.index) or 0) if isinstance(each, Member) else 0 for each in parts)
        if idle < _SHORTEST_LEAP:
            return 0, {}

        def nearer(part: Term) -> Term | None:
            return Member(part.family, plus(part.index, -idle)) if isinstance(part, Member) else None

        return idle, self._expansion(self.algebra.rebuilt(monomial, nearer))[0]

    def _rests_after(self, number: int, shown: Values) -> list[tuple[Element, Expansion, _Sizes]]:
        if (number, shown) not in self._rests:
            rest = self.algebra.after(self.monomials[number], self.process.as_terms(shown))
            found = list(self._by_cases(rest, TRUE)) if self.process.stand_ins else [(fmpq(1), *self._expansion(rest))]
            self._rests[number, shown] = found
        return self._rests[number, shown]

    def _by_cases(self, term: Term, given: Term) -> Iterator[tuple[Element, Expansion, _Sizes]]:
        """The term for each truth of its events about the draws just made, with the probability of that."""
        chance = fmpq(1) if given == TRUE else self.case.element(self._valued(Prob(given, TRUE)))
        if self.case.is_zero(chance):
            return
        event = next((part for part in walk(term) if is_op(part, *LOGIC) and _is_of_the_present(part)), None)
        if event is None:
            yield chance, *self._expansion(term, given)
            return
        for truth, known in ((TRUE, event), (FALSE, op("not", event))):
            yield from self._by_cases(self.algebra.rebuilt(replaced(term, {event: truth})), all_of([given, known]))

    def following(self, unknown: Unknown) -> list[Unknown]:
        return [(step.state, number) for step in self.steps(unknown) for number in (*step.rest, *step.of_either_sign)]

    def mean(self, steps: Sequence[FirstStep]) -> Mean:
        """The weighted sum of the means after these steps."""

        def unsolved(unknowns: Iterable[Unknown]) -> list[Unknown]:
            return [each for each in unknowns if each not in self._means]

        roots = unsolved((state, number) for _, state, rest, _ in steps for number in rest)
        for found in communicating_classes(roots, lambda unknown: unsolved(self.following(unknown))):
            if found[0] not in self._means:
                self._means.update(self._solved(found))
        return self.total(steps, self._means)

    def mean_from(self, state: ChainState, term: Term) -> Mean:
        return self.mean([FirstStep(fmpq(1), state, self.admit(term))])

    def total(self, steps: Iterable[FirstStep], means: Mapping[Unknown, Mean]) -> Mean:
        """`mean`, from these means. One that is not given counts as 0."""
        found, beyond = fmpq(0), set[Term]()
        for weight, state, rest, of_either_sign in steps:
            for number in of_either_sign:
                if isinstance(mean := means.get((state, number)), Term):
                    beyond.update((mean, combination((-1, mean))))
            for number, scale in rest.items():
                if not isinstance(mean := means.get((state, number), 0), Term):
                    found += weight * scale * mean
                else:
                    self.process.require_shape()
                    beyond.add(mean if mean == NO_VALUE else combination((self.case.sign(scale), mean)))
        return joined_means(found, beyond - {ZERO})

    def _solved(self, unknowns: Sequence[Unknown]) -> Mapping[Unknown, Mean]:
        first = unknowns[0]
        if not self.steps(first):
            return {first: self._constant(self.monomials[first[1]])}
        if len(unknowns) == 1 and first not in self.following(first):
            return {first: self.total(self.steps(first), self._means)}
        rows, is_closed = self.matrix(unknowns)
        for step in (step for each in unknowns for step in self.steps(each)):
            sizes = (self._valued(size) for number, size in step.of_either_sign.items() if (step.state, number) in rows)
            if any(self.case.can_exceed_one(self.case.element(size), ">") for size in sizes):
                raise Unsupported("no rule shows that a product of so many factors of either sign has a mean")
        if is_closed:
            return {(state, at): self.mean_from(state, self._at_infinity(state, at)) for state, at in unknowns}
        constants = {each: self.total(self.steps(each), self._means) for each in unknowns}
        if beyond := {each for each in constants.values() if isinstance(each, Term)}:
            if any(self.case.sign(weight) < 0 for row in rows.values() for weight in row.values()):
                beyond.add(NO_VALUE)
            return dict.fromkeys(unknowns, joined_means(fmpq(0), beyond))
        return fixed_point(rows, constants)

    def _constant(self, monomial: Term) -> Mean:
        if monomial not in (ONE, NEVER_AGAIN, NO_VALUE):
            raise Unsupported(f"it needs the value of {text_of(monomial)}")
        return fmpq(1) if monomial == ONE else monomial

    def matrix(self, unknowns: Sequence[Unknown]) -> tuple[dict[Unknown, dict[Unknown, Element]], bool]:
        """The equations within one class, and whether it is closed. If not, the powers of its matrix tend to 0."""
        self.process.require_shape()
        rows: dict[Unknown, dict[Unknown, Element]] = {each: {} for each in unknowns}
        scales, can_be_left = set[Element](), False
        for unknown, row in rows.items():
            for weight, state, rest, _ in self.steps(unknown):
                inside = [(other, scale) for number, scale in rest.items() if (other := (state, number)) in rows]
                if len(inside) > 1:
                    raise Unsupported("no rule shows that its mean is finite")
                can_be_left |= not inside
                for other, scale in inside:
                    row[other] = row.get(other, 0) + weight * scale
                    scales.add(scale)
        if scales == {fmpq(1)}:
            return rows, not can_be_left
        is_damped = can_be_left or not all(self.case.can_exceed_one(each, ">=") for each in scales)
        if not is_damped or any(self.case.can_exceed_one(each, ">") for each in scales):
            raise Unsupported("it has a power of a random time, whose base is not known to be between -1 and 1")
        return rows, False

    def _at_infinity(self, state: ChainState, number: int) -> Term:
        """The monomial, on the runs from this state, in which none of its open ranges ever comes to an end."""

        def settled(part: Term) -> Term | None:
            if not is_open_ended(part) or free_dummies(part):
                return None
            assert isinstance(part, Indexed)
            low, high = (self.algebra.rebuilt(end, settled) for end in (part.low, part.high))
            inside = self.algebra.inside(part.dummy, low)
            rest = self.algebra.indexed(part.operator, part.dummy, low, high, inside.rebuilt(part.body, settled))
            if not isinstance(rest, Indexed) or any(map(is_open_ended, walk(low, high, part.body))):
                return rest
            if part.operator in ("first", "and", "or"):
                return EMPTY[part.operator]
            if part.operator in ("min", "max") and not self.process.stand_ins and _is_of_the_members(part.body):
                return EMPTY[part.operator]  # the record so far is never broken
            if part.operator == "+" and 0 in (extent := self.algebra.extent(rest)):
                grows = Indexed("or", rest.dummy, rest.low, rest.high, inside.applied("!=", rest.body, ZERO))
                if not isinstance(chance := self.mean_from(state, grows), Term):
                    return ZERO if chance == 0 else combination((-1 if extent[0] else 1, NEVER_AGAIN))
            return rest

        found = self.algebra.rebuilt(self.monomials[number], settled)
        if any(map(is_open_ended, walk(found))) or found == self.monomials[number]:
            raise Unsupported("no rule gives its value on the runs that go on for ever")
        return found


def _is_of_the_present(term: Term) -> bool:
    """Whether it holds a stand-in for a draw just made, and nothing that is still to come."""
    parts = list(walk(term))
    is_drawn = any(isinstance(part, RandomVar) for part in parts)
    return is_drawn and not any(isinstance(part, Member | Indexed | DummyVariable) for part in parts)


def _is_of_the_members(term: Term) -> bool:
    """Whether the time bears on it only by the members that it picks."""
    return not any(isinstance(part, Indexed | DummyVariable) for part in walk(term, stop=(Member,)))


def joined_means(finite: Element, beyond: set[Term]) -> Mean:
    """The sum of a number and of these infinite or missing ones."""
    if NO_VALUE in beyond:
        return NO_VALUE
    if len(beyond) > 1:
        raise Unsupported("it is a difference of terms whose means are both infinite")
    return next(iter(beyond), finite)
