"""Terms as polynomials in their atoms: the parts that are no sums, products or whole powers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import reduce

from symprob.budget import Undecided
from symprob.maths import polynomial
from symprob.maths.numbers import UndefinedValue, is_rational
from symprob.maths.polynomial import Monomial, Polynomial, as_fraction, coefficients, leading, monic, quotient
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.rewrite import is_partial
from symprob.model.terms import (
    FALSE,
    LINKS,
    LOGIC,
    ONE,
    TRUE,
    ZERO,
    Const,
    Let,
    Op,
    Param,
    Term,
    all_of,
    any_of,
    is_op,
    is_random,
    joined,
    op,
    parameters_in,
    walk,
    with_children,
)

_HIGHEST_POWER = 64  # past it, a power is an atom


class Ring:
    """Reads terms as polynomials and writes them back. `solved` has the atoms that equations have eliminated."""

    def __init__(self) -> None:
        self.terms: list[Term] = []  # of the atoms, by their numbers
        self.random: set[int] = set()
        self.events: set[int] = set()  # the atoms that are 0 or 1
        self.solved: dict[int, Polynomial] = {}
        self._numbers: dict[Term, int] = {}
        self._inside: dict[int, set[int]] = {}  # the parameters in each compound atom
        self._squares: dict[int, Polynomial] = {}  # of roots and absolute values
        self._divisors: dict[int, Polynomial] = {}  # by their reciprocals
        self._partial: dict[int, None] = {}  # the atoms just read that may have no value

    def number_of(self, atom: Term) -> int:
        if (found := self._numbers.get(atom)) is None:
            inside = set() if isinstance(atom, Param) else {self.number_of(Param(p)) for p in parameters_in(atom)}
            found = self._numbers[atom] = len(self.terms)
            self.terms.append(atom)
            if inside:
                self._inside[found] = inside
            if is_random(atom):
                self.random.add(found)
        return found

    def atom(self, term: Term, is_partial: bool = False) -> Polynomial:
        number = self.number_of(term)
        if is_partial and number not in self.random:
            self._partial[number] = None
        return Polynomial.unknown(number)

    def atoms_under(self, value: Polynomial) -> set[int]:
        """Its atoms, and the parameters inside them."""
        return value.unknowns.union(*(self._inside.get(each, ()) for each in value.unknowns))

    # From terms.

    def read(self, term: Term) -> Polynomial:
        """Raises `UndefinedValue` if the term has no value whatever its atoms are."""
        match term:
            case Const(value) if value is UNDEFINED:
                raise UndefinedValue("it divides by 0, or has no value for another reason")
            case Const(value) if is_rational(value):
                return Polynomial.of(Fraction(value))
            case Let(_, inner):
                return self.read(inner)
            case Param():
                return self.settled(self.atom(term))
            case Op("+" | "count", parts):
                return self.reduced(Polynomial.sum(map(self.read, parts)))
            case Op("neg", (inner,)):
                return -self.read(inner)
            case Op("*", parts):
                return self.product(map(self.read, parts))
            case Op("/", (top, bottom)):
                return self.product([self.reciprocal(self.read(bottom)), self.read(top)])
            case Op("^", (base, exponent)) if (power := self._whole(exponent)) is not None:
                value = self.read(base)
                return self.product([value if power >= 0 else self.reciprocal(value)] * abs(power))
            case Op("sqrt", (inner,)):
                return self.root(self.read(inner), is_partial=True)
            case Op("abs", (inner,)):
                return self.magnitude(self.read(inner))
        return self.leaf(term)

    def _whole(self, exponent: Term) -> int | None:
        value = None if is_random(exponent) else self.read(exponent)
        if value is None or not value.is_constant or value.constant.denominator != 1:
            return None
        return int(value.constant) if abs(value.constant) <= _HIGHEST_POWER else None

    def leaf(self, term: Term) -> Polynomial:
        """A quantity that is no arithmetic."""
        if is_op(term, *LOGIC):
            term = op("if", term, ONE, ZERO)
        if is_op(term, "if"):
            test, *branches = term.operands
            if isinstance(known := self._or_undefined(test), Const):
                return self.read(known if known.value is UNDEFINED else branches[not known.value])
            return self.atom(op("if", known, *map(self._or_undefined, branches)), is_partial=True)
        if not isinstance(term, Op):
            return self.atom(term)
        found = fold(Op(term.operator, tuple(self.term(self.read(each)) for each in term.operands)), {})
        return self.read(found) if isinstance(found, Const) else self.atom(found, is_partial(found))

    def product(self, factors: Iterable[Polynomial]) -> Polynomial:
        return reduce(lambda a, b: self.reduced(a * b), factors, polynomial.ONE)

    def reciprocal(self, value: Polynomial) -> Polynomial:
        if not value:
            raise UndefinedValue("it divides by 0")
        scale, (first, *others) = Polynomial.of(1 / leading(value)), value.terms
        divisors = [monic(value)] if others else [Polynomial.unknown(u) for u, power in first for _ in range(power)]
        return self.product([scale, *map(self._reciprocal, divisors)])

    def _reciprocal(self, divisor: Polynomial) -> Polynomial:
        if (only := lone_atom(divisor)) in self._divisors:
            return self._divisors[only]
        if only in self._squares and self._squares[only].is_constant:
            return divisor * (1 / self._squares[only].constant)
        found = self.atom(inverse := op("/", ONE, self.term(divisor)), is_partial=True)
        if not is_random(inverse):  # N · (1/N) is not 1 where N is 0
            self._divisors[self.number_of(inverse)] = divisor
        return found

    def root(self, square: Polynomial, is_partial: bool = False) -> Polynomial:
        if isinstance(found := fold(op("sqrt", self.term(square)), {}), Const):
            return self.read(found)
        if not is_random(found) or not is_partial:  # √X · √X is not X where X is negative
            self._squares[self.number_of(found)] = square
        return self.atom(found, is_partial)

    def magnitude(self, value: Polynomial) -> Polynomial:
        if value.is_constant:
            return Polynomial.of(abs(value.constant))
        number = self.number_of(op("abs", self.term(unit := monic(value))))
        if len(unit.terms) <= _HIGHEST_POWER:
            self._squares[number] = self.product([unit, unit])
        return Polynomial.unknown(number) * abs(leading(value))

    def reduced(self, value: Polynomial) -> Polynomial:
        """With no power of an event, no square of a root, and no divisor beside its reciprocal."""
        for atom in sorted(value.unknowns, reverse=True):
            if atom not in self.events and atom not in self._squares and atom not in self._divisors:
                continue
            parts, x = coefficients(value, atom), Polynomial.unknown(atom)
            if atom in self._divisors:
                for power in range(len(parts) - 1, 0, -1):
                    if parts[power] and (lower := quotient(parts[power], self._divisors[atom])) is not None:
                        parts[power - 1 : power + 1] = parts[power - 1] + lower, polynomial.ZERO
                value = Polynomial.sum(each * x**power for power, each in enumerate(parts))
            elif len(parts) > 2 and atom in self.events:
                value = parts[0] + Polynomial.sum(parts[1:]) * x
            elif len(parts) > 2:
                square = self._squares[atom]
                return self.reduced(Polynomial.sum(c * square ** (k // 2) * x ** (k % 2) for k, c in enumerate(parts)))
        return value

    def settled(self, value: Polynomial) -> Polynomial:
        """With each solved atom replaced, inside other quantities too."""
        changes = {}
        for atom in value.unknowns - self.random:
            if atom in self.solved:
                changes[atom] = self.settled(self.solved[atom])
            elif not self.solved.keys().isdisjoint(self._inside.get(atom, ())):
                changes[atom] = self.read(self.terms[atom])
        return self.substituted(value, changes)

    def substituted(self, value: Polynomial, changes: dict[int, Polynomial]) -> Polynomial:
        if not changes:
            return value
        parts = []
        for monomial, coefficient in value.terms.items():
            part = Polynomial({tuple(each for each in monomial if each[0] not in changes): coefficient})
            parts.append(reduce(Polynomial.__mul__, (changes[u] ** n for u, n in monomial if u in changes), part))
        return self.reduced(Polynomial.sum(parts))

    def solved_for(self, atom: int, equation: Polynomial) -> Polynomial | None:
        """The atom's value where the polynomial is 0, if it is linear in it with a coefficient that cannot be 0."""
        rest, *slopes = coefficients(equation, atom)
        if len(slopes) != 1 or len(slopes[0].terms) != 1 or not slopes[0].unknowns <= self._divisors.keys():
            return None
        found = self.product([-rest, self.reciprocal(slopes[0])])
        return None if atom in self.atoms_under(found) | self.atoms_under(slopes[0]) else found

    def by_monomial(self, value: Polynomial) -> dict[Monomial, Polynomial]:
        """The coefficient of each product of random atoms."""
        found: dict[Monomial, Polynomial] = {}
        for monomial, coefficient in value.terms.items():
            random = tuple(each for each in monomial if each[0] in self.random)
            rest = tuple(each for each in monomial if each[0] not in self.random)
            found.setdefault(random, Polynomial({})).terms[rest] = coefficient
        return found

    # To terms.

    def term(self, value: Polynomial) -> Term:
        """The one term for the polynomial. An event guards the factors beside it, which need no value without it."""
        parts = []
        for monomial, coefficient in sorted(value.terms.items()):
            number = as_fraction(coefficient)
            factors: list[Term] = [] if number == 1 else [Const(int(number) if number.denominator == 1 else number)]
            plain = ((self.terms[u], power) for u, power in monomial if u not in self.events)
            factors += (atom if power == 1 else op("^", atom, Const(power)) for atom, power in plain)
            part, events = joined("*", factors, ONE), [self.terms[u] for u, _ in monomial if u in self.events]
            parts.append(op("if", all_of(events), part, ZERO) if events else part)
        return joined("+", parts, ZERO)

    def compared(self, value: Polynomial, link: str) -> Term:
        """`value link 0`, which is true or false for a number."""
        is_a_sum_of_squares = all(c > 0 and not any(n % 2 for _, n in each) for each, c in value.terms.items())
        if link == ">=" and is_a_sum_of_squares and all(isinstance(self.terms[u], Param) for u in value.unknowns):
            return TRUE
        return _decided(op(link, self.term(value), ZERO))

    def having_values(self, atoms: Iterable[int]) -> list[Term]:
        """Claims that hold just where these atoms have values."""
        return [op("=", op("*", ZERO, self.terms[each]), ZERO) for each in atoms]

    @contextmanager
    def noting_gaps(self) -> Iterator[dict[int, None]]:
        """Gathers the atoms that are read inside and may have no value."""
        outer, self._partial = self._partial, {}
        try:
            yield self._partial
        finally:
            self._partial = outer

    def simplified(self, term: Term) -> Term:
        """A quantity or a claim in normal form. It has a value just where the term has, whatever cancels."""
        if is_op(term, "and", "or"):
            return (both if term.operator == "and" else either)(map(self.simplified, term.operands))
        if is_op(term, "not"):
            return fold(op("not", self.simplified(term.operands[0])), {})
        if is_op(term, "in"):
            return either(self.simplified(op("=", term.operands[0], each)) for each in term.operands[1:])
        if is_op(term, *LINKS):
            difference = self.simplified(op("+", term.operands[0], op("neg", term.operands[1])))
            return _decided(op(term.operator, difference, ZERO))
        if isinstance(term, Const):
            return term
        with self.noting_gaps() as gaps:
            value = self.read(term)
        lost = [op("*", ZERO, self.terms[each]) for each in gaps if each not in value.unknowns]
        return joined("+", [self.term(value), *lost], ZERO)

    def _or_undefined(self, term: Term) -> Term:
        try:
            return self.simplified(term)
        except UndefinedValue:
            return Const(UNDEFINED)


def _decided(comparison: Term) -> Term:
    """Its truth, if it holds only constants."""
    if all(isinstance(each, Op | Const) for each in walk(comparison)):
        with suppress(Undecided):
            return Const(outcome_of(comparison, {}))
    return comparison


def lone_atom(value: Polynomial) -> int:
    """The atom that the polynomial is, or else -1."""
    match list(value.terms.items()):
        case [(((int(atom), 1),), coefficient)] if coefficient == 1:
            return atom
    return -1


def as_polynomial(monomial: Iterable[tuple[int, int]]) -> Polynomial:
    return Polynomial({tuple(monomial): polynomial.ONE.constant})


def both(claims: Iterable[Term]) -> Term:
    """The conjunction, without what is plainly true."""
    found = all_of(dict.fromkeys(claims))
    return FALSE if is_op(found, "and") and FALSE in found.operands else found


def either(claims: Iterable[Term]) -> Term:
    """The disjunction, without what is plainly false."""
    found = dict.fromkeys(each for each in claims if each != FALSE)
    return TRUE if TRUE in found else any_of(found)


def with_signs(term: Term) -> Term:
    """`a - 2b` for `a + (-2) b`, with what is added before what is taken away."""
    match term := with_children(term, with_signs):
        case Op("*", (Op("neg", (Const() as size,)), *factors)):
            return op("neg", joined("*", factors if size == ONE else [size, *factors], ONE))
        case Const(number) if is_rational(number) and number < 0:
            return op("neg", Const(-number))
        case Op("+", parts):
            return Op("+", tuple(sorted(parts, key=lambda each: (is_op(each, "neg"), isinstance(each, Const)))))
    return term
