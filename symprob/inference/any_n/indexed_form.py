"""A normal form for quantities with sums and products over an index.

A product from a to b is F(b) / F(a - 1), where F(t) is the product of one factor from 1 to t. A sum is G(b) - G(a - 1)
likewise. F and G are unknowns only where t has no constant term: F(n - 1) is F(n) over its last factor. So ranges can
be cut, joined and shifted, and a product that telescopes cancels.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import mul

from symprob.inference.any_n.index_cases import NotShown, Unsettled, at_index, height
from symprob.inference.any_n.masses import NOTHING, UNIT, StripMasses
from symprob.inference.any_n.strips import PLACE, Strip, Strips
from symprob.maths.affine import Affine
from symprob.maths.bignum import as_fraction
from symprob.maths.numbers import is_rational
from symprob.maths.polynomial import Polynomial
from symprob.maths.quotients import Quotient
from symprob.model.dummies import free_dummies
from symprob.model.index_forms import affine, term_of
from symprob.model.rewrite import by_definition, is_partial
from symprob.model.terms import (
    ONE,
    Aggregate,
    Const,
    DummyVariable,
    Indexed,
    Let,
    Member,
    MemberAggregate,
    MemberValue,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    children,
    free_symbols,
    is_op,
    is_random,
    joined,
    op,
    parameters_in,
    replaced,
    walk,
    with_values,
)
from symprob.model.variables import Kind

_LONGEST_WRITTEN_OUT = 8
_HIGHEST_POWER = 12
_DEEPEST = 8  # of ranges inside ranges, and parts of them
_PREFIXES = {"*": "Π", "+": "Σ"}  # the operators of F and G
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)
_BOUND_COPY = 99  # more primes than anyone writes


class IndexedForm(StripMasses):
    """Brings quantities to the normal form, in one case. Two that get the same form are equal."""

    _depth = 0

    def of(self, term: Term) -> Quotient:
        """Raises `NotShown` or `Unsettled`."""
        match term:
            case Const(value) if is_rational(value):
                return Quotient.of(Fraction(value))
            case DummyVariable():
                index = self.case.index(term)
                parts = (self.atoms.of(DummyVariable(name)) * Quotient.of(times) for name, times in index.multiples)
                return Quotient.sum([*parts, Quotient.of(index.constant)])
            case ValueSymbol() | Param() | MemberValue() | Op("e" | "pi", ()):
                return self.atoms.of(self.case.canonical(term))
            case Op("share"):
                return self.atoms.of(term, frozenset())
            case Let(_, inner):
                return self.of(inner)
            case Prob(event, given):
                return self.divided(self.mean([event, given]), self.mean([given]))
            case Moment("E", (operand,), given):
                return self.divided(self.mean([operand, given]), self.mean([given]))
            case Moment("Var" | "SD" | "Cov"):
                return self.of(by_definition(term))
            case Indexed():
                return self._indexed(term)
            case Aggregate("sum" | "prod", (first, *rest), body):
                inner = Aggregate(term.operator, tuple(rest), body) if rest else body
                if values := first.among or [
                    it.value
                    for it in self.values_of(first.variable)
                    if first.variable == self.assumed.cases or term.operator == "prod"
                ]:
                    bodies = (with_values(inner, {first: value}) for value in values)
                    return self.of(Op("+" if term.operator == "sum" else "*", tuple(bodies)))
                if term.operator == "sum":
                    return self._over_values((first,), inner)
            case MemberAggregate("sum", members, body):
                return self._over_values(members, body)
            case Op():
                return self._arithmetic(term)
        raise NotShown

    def _arithmetic(self, term: Op) -> Quotient:
        match term:
            case Op("+", parts):
                return Quotient.sum(map(self.of, parts))
            case Op("neg", (part,)):
                return -self.of(part)
            case Op("*", parts):
                return reduce(mul, map(self.of, parts), UNIT)
            case Op("/", (top, bottom)):
                return self.divided(self.of(top), self.of(bottom))
            case Op("^", (base, exponent)) if (times := affine(exponent)) and not parameters_in(exponent):
                times, value = times.at(self.case.values), self.of(base)
                if times.number is not None and abs(times.constant) > _HIGHEST_POWER:
                    raise NotShown
                if times.number is not None:
                    return value**times.constant if times.constant >= 0 else self.divided(UNIT, value**-times.constant)
                if self.case.holds(times):
                    return self.over("*", Affine.of(1), times, lambda _: value)
                return self.divided(UNIT, self.over("*", Affine.of(1), times * -1, lambda _: value))
            case Op("log", (inner,)):
                return self._log(self.of(inner))
            case Op("sqrt" | "abs" | "^" | "!" | "C" as operator, parts):
                return self.atoms.of(Op(operator, tuple(self.as_term(self.of(part)) for part in parts)))
        raise NotShown

    def _log(self, value: Quotient) -> Quotient:
        """Each log is read as that of an absolute value, which is the same wherever it is defined."""
        parts = [
            self.atoms.of(op("log", Const(base))) * Quotient.of(power) for base, power in _factors(abs(value.scale))
        ]
        for factor, power in value.powers.items():
            match term := self.as_term(Quotient.of(factor)):
                case Indexed("Π", dummy, low, high, body):
                    part = self.of(Indexed("Σ", dummy, low, high, op("log", body)))
                case _:
                    part = self.atoms.of(op("log", term))
            parts.append(part * Quotient.of(power))
        return Quotient.sum(parts)

    def as_term(self, value: Quotient) -> Term:
        """One term for the value, whatever the order in which its atoms were met."""

        def product(scale: Fraction, powers: Iterator[tuple[Term, int]]) -> Term:
            factors = sorted((term if power == 1 else op("^", term, Const(power)) for term, power in powers), key=repr)
            return joined("*", factors if scale == 1 else [Const(scale), *factors], ONE)

        def polynomial(factor: Polynomial) -> Term:
            summands = (
                product(as_fraction(scale), ((self.atoms.terms[at], power) for at, power in monomial))
                for monomial, scale in factor.terms.items()
            )
            return joined("+", sorted(summands, key=repr), ONE)

        return product(value.scale, ((polynomial(factor), power) for factor, power in value.powers.items()))

    def terms_in(self, value: Quotient) -> list[Term]:
        return [self.atoms.terms[at] for at in sorted({at for factor in value.powers for at in factor.unknowns})]

    def mean(self, factors: Sequence[Term]) -> Quotient:
        """The mean of a product, in which an event counts as 1 or 0. Sums in it are multiplied out."""
        for at, factor in enumerate(factors):
            if self.model.kind(factor) is Kind.EVENT:
                continue
            rest = [*factors[:at], *factors[at + 1 :]]
            match factor:
                case _ if not is_random(factor):
                    return self.of(factor) * self.mean(rest)
                case Op("+" | "count", parts):
                    return Quotient.sum(self.mean([part, *rest]) for part in parts)
                case Op("*", parts):
                    return self.mean([*parts, *rest])
                case Op("neg", (part,)):
                    return -self.mean([part, *rest])
                case Op("/", (top, bottom)) if not is_random(bottom):
                    return self.divided(self.mean([top, *rest]), self.of(bottom))
                case Op("^", (base, Const(int(power)))) if 1 <= power <= 4:
                    return self.mean([*[base] * power, *rest])
                case Indexed("+" | "count", dummy, low, high, body):
                    ends = self.case.index(low), self.case.index(high)
                    return self.over("+", *ends, lambda it: self.mean([at_index(body, dummy.name, it), *rest]))  # noqa: B023
        if not all(map(_is_plain, factors)):
            raise NotShown
        reader = self.reader
        cubes = reduce(reader.meet, map(reader.factor, factors), Counter([frozenset[Strip]()]))
        return Quotient.sum(self._by_cases(strips) * Quotient.of(times) for strips, times in cubes.items() if times)

    def _by_cases(self, strips: Strips) -> Quotient:
        name = self.assumed.cases
        if not name or not strips or any(strip.subject == name for strip in strips):
            return self.mass(*strips)
        cases = (self.taking(name, Affine(), RandomVar(name), value) for value in self.values_of(name))
        return Quotient.sum(self.mass(*strips, case) for case in cases)

    def _indexed(self, term: Indexed) -> Quotient:
        low, high, name, body = self.case.index(term.low), self.case.index(term.high), term.dummy.name, term.body
        operator = {"Π": "*", "Σ": "+"}.get(term.operator, term.operator)
        if operator not in _PREFIXES or (operator != term.operator and not self.case.holds(high)):
            raise NotShown
        indices = (affine(part.index) for part in walk(body) if isinstance(part, Member | MemberValue))
        if {index.times(name) for index in indices if index} - {0} == {-1}:  # it runs backwards
            body = at_index(body, name, low + high - name)
        found = self.over(operator, low, high, lambda at: self.of(at_index(body, name, at)))
        if term.operator == "Π" and not found.scale:
            raise NotShown
        return found

    def over(self, operator: str, low: Affine, high: Affine, body: Callable[[Affine], Quotient]) -> Quotient:
        case, empty = self.case, UNIT if operator == "*" else NOTHING
        if self._depth == _DEEPEST:
            raise NotShown
        if (count := (high - low + 1).number) is not None and count <= _LONGEST_WRITTEN_OUT:
            return _combined(operator, [body(low + at) for at in range(count)])
        if case.shows(low - high):
            return body(low) if case.holds(high - low) else empty
        if not case.holds(high - low + 1):
            return empty
        self._depth += 1
        at = Affine.of(name := f"#{self._depth}")
        try:
            with self.supposing(at - low, high - at):
                value = body(at)
        except Unsettled as split:
            if not (sign := split.form.times(name)):
                raise
            last = at - split.form - 1 if sign == 1 else at + split.form  # of the first part
            if abs(sign) != 1 or not (case.holds(last - low + 1) and case.holds(high - last)):
                raise NotShown from None
            return _combined(operator, [self.over(operator, *ends, body) for ends in ((low, last), (last + 1, high))])
        else:
            return (self._product if operator == "*" else self._sum)(value, name, low, high)
        finally:
            self._depth -= 1

    def _product(self, value: Quotient, name: str, low: Affine, high: Affine) -> Quotient:
        if not value.scale:
            return NOTHING if self.case.holds(high - low) else UNIT
        factors = [(Quotient.of(base), power) for base, power in _factors(value.scale)]
        factors += [(Quotient.of(factor), power) for factor, power in value.powers.items()]
        parts = []
        for factor, power in factors:
            term = self.as_term(factor)
            if DummyVariable(name) not in free_dummies(term):
                count = high - low + 1
                powers = (self._prefix("*", term, name, Affine.of(it)) ** times for it, times in count.multiples)
                parts.append(_combined("*", [factor**count.constant, *powers]) ** power)
            elif self._is_never_nil(factor):
                term, shift = _shifted(term, name)
                ends = (self._prefix("*", term, name, end + shift) for end in (high, low - 1))
                parts.append(self.divided(*ends) ** power)
            else:
                whole = Indexed("*", DummyVariable(name), term_of(low, ()), term_of(high, ()), term)
                parts.append(self.atoms.of(self.case.canonical(whole)) ** power)
        return _combined("*", parts)

    def _is_never_nil(self, value: Quotient) -> bool:
        """Whether a factor is no polynomial that is 0 at some index in every distribution, as `i - j` is."""
        (factor,), terms = value.powers, self.terms_in(value)
        if any(isinstance(part, DummyVariable) for part in terms) or any(
            isinstance(it, Indexed) and it.operator != "Π" for it in terms
        ):
            return False
        if len(factor.terms) == 1 or () in factor.terms:
            return not any(is_op(part, "log", "sqrt", "abs", "^", "!", "C") for part in terms)
        sets = sorted((self.atoms.strips.get(at, frozenset()) for at in factor.unknowns), key=len)
        return factor.degree == 1 and all(sets) and all(sets[0] < other for other in sets[1:])

    def _sum(self, value: Quotient, name: str, low: Affine, high: Affine) -> Quotient:
        parts = []
        for fixed, moving in self._summands(value, lambda term: DummyVariable(name) in free_dummies(term)):
            if not moving.powers:
                parts.append(fixed * self.of(term_of(high - low + 1, ())))
                continue
            term, shift = _shifted(self.as_term(moving), name)
            parts.append(
                fixed * (self._prefix("+", term, name, high + shift) - self._prefix("+", term, name, low - 1 + shift))
            )
        return Quotient.sum(parts)

    def _summands(self, value: Quotient, moves: Callable[[Term], bool]) -> Iterator[tuple[Quotient, Quotient]]:
        """The value multiplied out: each summand as what stays the same, and what moves."""

        def apart(whole: Quotient) -> tuple[Quotient, Quotient]:
            moving = {
                it: power for it, power in whole.powers.items() if any(map(moves, self.terms_in(Quotient.of(it))))
            }
            return whole * Quotient(Fraction(1), moving) ** -1, Quotient(Fraction(1), moving)

        outer, inner = apart(value)
        below = Quotient(Fraction(1), {factor: power for factor, power in inner.powers.items() if power < 0})
        for monomial, scale in inner.numerator.terms.items() if value.scale else ():
            fixed, moving = apart(
                Quotient(as_fraction(scale), {Polynomial.unknown(at): power for at, power in monomial}) * below
            )
            yield outer * fixed, moving

    def _prefix(self, operator: str, term: Term, name: str, end: Affine) -> Quotient:
        """F or G of the term, at `end`."""
        if abs(end.constant) > _LONGEST_WRITTEN_OUT:
            raise NotShown
        base, is_a_product = end - end.constant, operator == "*"
        whole = Indexed(_PREFIXES[operator], DummyVariable(name), ONE, term_of(base, ()), term)
        if not is_a_product and (total := self._over_a_partition(term, name, base)):
            base, start = total
        else:
            start = self.atoms.of(self.case.canonical(whole)) if base.names else UNIT if is_a_product else NOTHING
        steps = (end - base).constant
        places = [base + step for step in range(min(steps, 0) + 1, max(steps, 0) + 1)]
        extra = _combined(operator, [self.of(at_index(term, name, place)) for place in places])
        if is_a_product and not extra.scale:
            raise NotShown
        if steps >= 0:
            return _combined(operator, [start, extra])
        return self.divided(start, extra) if is_a_product else start - extra

    def _over_a_partition(self, term: Term, name: str, base: Affine) -> tuple[Affine, Quotient] | None:
        """The last case of a partition and G there, if that is near `base` and the term is the mass of one case."""
        at = Affine.of(name)
        for subject, first, last in (extent for extent, is_whole in self.disjoint if is_whole and base.names):
            assert first and last
            low, high = first.at(self.case.values), last.at(self.case.values)
            if (high - base).names:
                continue
            try:
                with self.supposing(at - low, high - at):
                    strips = self._strips_in(term)
                    rest = self.divided(self.of(term), self.mass(*strips))
            except (Unsettled, NotShown):
                continue
            others = [it for it in strips if it.subject != subject]
            is_one_case = set(strips) == {Strip(subject, at, at, Member(subject[:-2], PLACE), 1), *others}
            moving = free_dummies(op("*", self.as_term(rest), *(it.term() for it in others)))
            if is_one_case and DummyVariable(name) not in moving:
                return high, Quotient.sum([rest * self.mass(*others), self._prefix("+", term, name, low - 1)])
        return None

    def _strips_in(self, term: Term, keep: Callable[[Term], bool] = lambda _: True) -> list[Strip]:
        """What the probabilities in the term are about, over all of each range. It is only a guess at a marginal."""
        if isinstance(term, Prob | Moment):
            *factors, given = (part for it in children(term) for part in (it.operands if is_op(it, "*") else (it,)))
            reader, empty = self.reader, Counter([frozenset[Strip]()])
            cubes = reduce(reader.meet, map(reader.factor, [*factors, given] if keep(term) else []), empty)
            return list(max(cubes, key=len, default=()))
        if not isinstance(term, Indexed):
            return [strip for part in children(term) for strip in self._strips_in(part, keep)]
        low, high, at = self.case.index(term.low), self.case.index(term.high), Affine.of(name := f"#{height(term)}'")
        with self.supposing(at - low - _LONGEST_WRITTEN_OUT, high - at - _LONGEST_WRITTEN_OUT):
            if not self.case.allows():
                return [
                    it
                    for end in range(max((high - low + 1).number or 0, 0))
                    for it in self._strips_in(at_index(term.body, term.dummy.name, low + end), keep)
                ]
            strips = self._strips_in(at_index(term.body, term.dummy.name, at), keep)
        return [it.between(it.low.at({name: low}), it.high.at({name: high})) for it in strips]

    def _over_values(self, members: Terms, body: Term) -> Quotient:
        """The sum over the values of a variable or of some members. A term goes if it is a marginal of them."""
        if is_op(body, "+"):
            return Quotient.sum(self._over_values(members, part) for part in body.operands)
        (bound,) = self.reader.event(all_of(map(at_own_value, members)))
        if not bound:
            return self.of(body)
        symbols = [self.case.canonical(it) for it in members if isinstance(it, ValueSymbol)]
        families = {it.family for it in walk(*members) if isinstance(it, MemberValue)}

        def may_move(term: Term) -> bool:
            own = (part for part in walk(term) if isinstance(part, MemberValue) and part.family in families)
            return any(it in symbols for it in free_symbols(term)) or any(own)

        def moves(term: Term) -> bool:
            return any(it in symbols for it in free_symbols(term)) or self._may_hold(term, bound)

        parts, written = [], self._strips_in(body, may_move)
        for fixed, moving in self._summands(self.of(body), moves):
            held = (self.atoms.strips.get(at, ()) for factor in moving.powers for at in factor.unknowns)
            guesses = (
                self._marginal(moving, bound, it, moves) for it in (written, [it for each in held for it in each])
            )
            if (total := next(filter(None, guesses), None)) is None:
                inner = self.as_term(moving)
                own = {
                    it: ValueSymbol(it.variable, _BOUND_COPY + sum(isinstance(part, Aggregate) for part in walk(inner)))
                    for it in symbols
                    if isinstance(it, ValueSymbol)
                }
                stuck = (
                    Aggregate("sum", tuple(own.values()), replaced(inner, dict(own.items())))
                    if own
                    else MemberAggregate("sum", members, inner)
                )
                total = self.atoms.of(self.case.canonical(stuck))
            parts.append(fixed * total)
        return Quotient.sum(parts)

    def _may_hold(self, term: Term, bound: Strips, ranges: tuple[Affine, ...] = ()) -> bool:
        """Whether the value of one of these members may stand in the term."""
        if isinstance(term, MemberValue):
            own, index = (it for it in bound if it.subject == f"{term.family}[]"), self.case.index(term.index)
            return any(self.case.allows(*ranges, index - it.low, it.high - index) for it in own)
        if isinstance(term, Indexed):
            at = Affine.of(term.dummy.name)
            low, high = self.case.index(term.low), self.case.index(term.high)
            if term.operator not in _PREFIXES.values() or self.case.shows(high):
                ranges += at - low, high - at
        return any(self._may_hold(part, bound, ranges) for part in children(term))

    def _marginal(
        self, value: Quotient, bound: Strips, guess: list[Strip], moves: Callable[[Term], bool]
    ) -> Quotient | None:
        """The sum, if the value is the mass of these strips times something that does not move."""
        try:
            whole = self.reader.merged(it for it in [*guess, *bound] if self.case.holds(it.high - it.low))
        except NotShown:
            return None
        others = list(whole or ())
        for strip in bound:
            for own in [it for it in others if it[3:] == strip[3:] and it.subject == strip.subject]:
                if self.case.holds(strip.low - own.low) and self.case.holds(own.high - strip.high):
                    others.remove(own)
                    others += own.between(own.low, strip.low - 1), own.between(strip.high + 1, own.high)
        others = [it for it in others if self.case.holds(it.high - it.low)]
        if whole is None or not (mass := self.mass(*whole)).scale:
            return None
        rest = value * mass**-1
        return (
            None
            if any(map(moves, [*self.terms_in(rest), *(it.term() for it in others)]))
            else rest * self.mass(*others)
        )


def at_own_value(symbol: Term) -> Term:
    """`X = x`, for a symbol or a list of them."""
    match symbol:
        case Indexed(_, dummy, low, high, body):
            return Indexed("and", dummy, low, high, at_own_value(body))
        case MemberValue(family, index):
            return op("=", Member(family, index), symbol)
    assert isinstance(symbol, ValueSymbol)
    return op("=", RandomVar(symbol.variable), symbol)


def _is_plain(term: Term) -> bool:
    """Whether a random term holds no probability, and has a value on every outcome."""
    return not any(
        isinstance(part, Prob | Moment | Aggregate | MemberAggregate)
        or (is_partial(part) and is_random(children(part)[-1]))
        for part in walk(term)
    )


def _combined(operator: str, values: Sequence[Quotient]) -> Quotient:
    return reduce(mul, values, UNIT) if operator == "*" else Quotient.sum(values)


def _shifted(term: Term, name: str) -> tuple[Term, int]:
    """The term with its latest subscript at the index itself, and by how much its range moves for that."""
    parts = (part for part in walk(term) if isinstance(part, Member | MemberValue | Indexed))
    ends = (end for part in parts for end in children(part)[:2])
    shift = max((it.constant for it in map(affine, ends) if it and it.times(name) == 1), default=0)
    return at_index(term, name, Affine.of(name) - shift), shift


def _factors(number: Fraction) -> Iterator[tuple[int, int]]:
    """The number as powers of -1, of small primes, and of what those leave."""
    if not number:
        raise NotShown
    if number < 0:
        yield -1, 1
    for rest, sign in ((abs(number.numerator), 1), (number.denominator, -1)):
        for prime in _SMALL_PRIMES:
            while rest % prime == 0:
                rest //= prime
                yield prime, sign
        if rest > 1:
            yield rest, sign
