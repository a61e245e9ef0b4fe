"""The algebra of expectation: any mean as a polynomial in the moments that no rule takes apart."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from symprob.inference.engine import Unsupported
from symprob.inference.moments.cuts import subject_of, threshold_event
from symprob.inference.moments.drawn import Drawn
from symprob.inference.moments.ring import Ring, as_polynomial, both, either, lone_atom, with_signs
from symprob.inference.moments.splitting import Keys, Splitter
from symprob.inference.unroll import term_by_term
from symprob.maths import polynomial
from symprob.maths.numbers import UndefinedValue
from symprob.maths.polynomial import Monomial, Polynomial, degree_of, quotient
from symprob.model.events import negation
from symprob.model.infinity import few_values
from symprob.model.known_by_moments import is_drawn
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    LINKS,
    TRUE,
    ZERO,
    Aggregate,
    ConditionalMoment,
    Const,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    conjuncts,
    is_op,
    is_random,
    joined,
    minus,
    op,
    parameters_in,
    taking,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind

NOTHING_GIVEN: Keys = frozenset()

_MOST_CASES = 4096  # values of what a conditional mean is given
_MOST_OPEN_CASES = 16  # the same, where the facts do not fix the mean at each


class Regression(NamedTuple):
    """A fact that gives a moment for each value of some variables: E[monomial | on] = value."""

    monomial: Monomial
    on: Keys
    value: Polynomial


class Expectations(Ring):
    """A moment that no rule takes apart is an unknown: a parameter that is named after it, such as `Cov(X, Y)`."""

    def __init__(self, drawn: Drawn) -> None:
        super().__init__()
        self.drawn, self.model, self.splitter = drawn, drawn.model, Splitter(drawn.model, drawn.others)
        self.unknowns: dict[int, Monomial] = {}  # each with what it is the mean of, if it is one
        self.regressions: list[Regression] = []
        self.claims: list[Term] = []  # about numbers, and known to hold
        self._means: dict[tuple[Monomial, Keys], Polynomial] = {}
        self._keys: dict[int, Keys] = {}
        self._is_drawn: dict[int, bool] = {}
        self._signs: dict[tuple[Polynomial, Term, int], set[int]] = {}
        self._functions: dict[int, Polynomial | None] = {}

    def add(self, regression: Regression) -> None:
        self.regressions.append(regression)
        self._means.clear()

    def unknown(self, name: str, monomial: Monomial = ()) -> Polynomial:
        self.unknowns[self.number_of(Param(name))] = monomial
        return self.atom(Param(name))

    def unknowns_in(self, *terms: Term) -> list[str]:
        return [name for name in parameters_in(*terms) if self.number_of(Param(name)) in self.unknowns]

    def signs(self, value: Polynomial, supposing: Term = TRUE) -> set[int]:
        """The signs that a quantity may have."""
        if value.is_constant:
            return {(value.constant > 0) - (value.constant < 0)}
        if (key := (value, supposing, len(self.claims))) not in self._signs:
            self._signs[key] = self.drawn.signs(self.term(value), [*self.claims, *conjuncts(supposing)])
        return self._signs[key]

    def is_drawn(self, *atoms: int) -> bool:
        for atom in atoms:
            if atom not in self._is_drawn:
                self._is_drawn[atom] = is_drawn(self.model, self.terms[atom])
        return all(map(self._is_drawn.__getitem__, atoms))

    def keys(self, *atoms: int) -> Keys:
        """What these atoms are functions of."""
        for atom in (each for each in atoms if each not in self._keys):
            parts = list(walk(self.terms[atom], stop=(ConditionalMoment, Prob, Moment)))
            given = (key for part in parts if isinstance(part, ConditionalMoment) for key in part.on)
            self._keys[atom] = frozenset([*(part for part in parts if isinstance(part, RandomVar | Member)), *given])
        return NOTHING_GIVEN.union(*map(self._keys.__getitem__, atoms))

    def _follow_from(self, keys: Keys, on: Keys) -> bool:
        return all(key in on or self.splitter.bases(key) <= on for key in keys)

    def _parted(self, monomial: Monomial, on: Keys) -> tuple[Monomial, Monomial]:
        """The factors that are functions of `on`, and the others."""
        known = tuple(f for f in monomial if on and (self.terms[f[0]] in on or self._follow_from(self.keys(f[0]), on)))
        return known, tuple(each for each in monomial if each not in known)

    # Random terms.

    def leaf(self, term: Term) -> Polynomial:
        if isinstance(term, Aggregate):
            return self.read(term_by_term(self.model, term))
        if not is_random(term):
            return super().leaf(term)
        is_plain = is_drawn(self.model, term)
        match term:
            case RandomVar(name) if (definition := self.model.variables[name].definition) and not is_plain:
                return self.read(definition)
            case _ if self.model.kind(term) is Kind.EVENT and not is_op(term, "if"):
                return self._indicator(self.event(term))
            case RandomVar():
                return self.atom(term)
            case Op("if", (test, then, otherwise)) if not is_plain:
                chosen = self.read(test)
                return self.product([chosen, self.read(then)]) + self.product([1 - chosen, self.read(otherwise)])
            case Op("max" | "min" as operator, (first, second)) if not is_plain:
                a, b = self.read(first), self.read(second)
                return (a + b + self.magnitude(a - b) * (1 if operator == "max" else -1)) * Fraction(1, 2)
            case Op("^", (base, exponent)) if not is_plain and base == op("e"):
                parts = [its * as_polynomial(each) for each, its in self.by_monomial(self.read(exponent)).items()]
                blocks = self.splitter.blocks([self.keys(*each.unknowns & self.random) for each in parts])
                powers = (op("^", base, self._normal(self.term(Polynomial.sum(parts[p] for p in it)))) for it in blocks)
                return self.product(map(self.atom, powers))
            case Op():
                return self.atom(self.filled(term) if is_plain else with_children(term, self._normal))
        raise Unsupported(f"`{text_of(term)}` is beyond the algebra of moments")

    def filled(self, term: Term) -> Term:
        """A term of drawn variables, with each quantity in it in normal form."""
        if isinstance(term, RandomVar | Const) or (self.model.kind(term) is Kind.LABEL and not isinstance(term, Op)):
            return term
        if isinstance(term, Aggregate):
            return self.filled(term_by_term(self.model, term))
        return with_children(term, self.filled) if isinstance(term, Op) else self.term(self.read(term))

    def _normal(self, term: Term) -> Term:
        return self.term(self._worked_out(self.read(term)))

    def event(self, term: Term) -> Term:
        """The event in comparisons of a subject with a quantity, but for its parts that are about drawn variables."""
        if not is_random(term):
            return self.simplified(term)
        if is_drawn(self.model, term):
            return self.filled(term)
        match term:
            case RandomVar(name) if definition := self.model.variables[name].definition:
                return self.event(definition)
            case Op("and" | "or" as operator, parts):
                return (both if operator == "and" else either)(map(self.event, parts))
            case Op("not", (inner,)):
                return Const(not found.value) if isinstance(found := self.event(inner), Const) else op("not", found)
            case Op("in", (subject, *values)):
                return either(self.event(op("=", subject, each)) for each in values)
            case Op(link, (left, right)) if link in LINKS and Kind.LABEL not in map(self.model.kind, (left, right)):
                return self._sign_event(self._worked_out(self.read(minus(left, right))), link)
        raise Unsupported(f"`{text_of(term)}` is beyond the algebra of moments")

    def _sign_event(self, gap: Polynomial, link: str) -> Term:
        """`gap link 0`, by cases if it holds the indicator of one event."""
        tests = [atom for atom in gap.unknowns & self.events if not self.is_drawn(atom)]
        if len(tests) != 1:
            return threshold_event(self, self.signs, gap, link)
        cases = enumerate([op("not", self.terms[tests[0]]), self.terms[tests[0]]])
        gaps = ((case, self.substituted(gap, {tests[0]: Polynomial.of(truth)})) for truth, case in cases)
        return either(both([case, self.event(op(link, self.term(its), ZERO))]) for case, its in gaps)

    def _indicator(self, event: Term) -> Polynomial:
        if not is_random(event):
            return self.read(event)
        is_plain = is_drawn(self.model, event)
        if is_op(event, "not") or (is_plain and is_op(event, "!=", ">", ">=")):
            return 1 - self._indicator(negation(event))
        if is_op(event, "and", "or") and not is_plain and subject_of(event) is None:
            by_subject: dict[Term, list[Term]] = {}
            for part in event.operands:
                by_subject.setdefault(subject_of(part) or part, []).append(part)
            parts = [self._indicator(joined(event.operator, its, TRUE)) for its in by_subject.values()]
            return self.product(parts) if event.operator == "and" else 1 - self.product(1 - each for each in parts)
        self.events.add(self.number_of(event))
        return self.atom(event)

    # Means.

    def mean(self, value: Polynomial, on: Keys = NOTHING_GIVEN) -> Polynomial:
        """The mean given `on`, which is random unless nothing is given."""
        parts = []
        for monomial, coefficient in self.by_monomial(value).items():
            if (monomial, on) not in self._means:
                self._means[monomial, on] = self._mean_of(monomial, on) if monomial else polynomial.ONE
            parts.append(coefficient * self._means[monomial, on])
        return self.settled(self.reduced(Polynomial.sum(parts)))

    def covariance(self, first: Polynomial, second: Polynomial) -> Polynomial:
        """Summed over blocks that are independent, so that a long sum is never squared."""
        ours, theirs = self.by_monomial(first), self.by_monomial(second)
        monomials = [each for each in ours | theirs if each]
        parts = []
        for block in self.splitter.blocks([self.keys(*dict(each)) for each in monomials]):
            own = [monomials[at] for at in block]
            a, b = (Polynomial.sum(its[m] * as_polynomial(m) for m in own if m in its) for its in (ours, theirs))
            if a and b and self.is_drawn(*(a.unknowns | b.unknowns) & self.random):
                parts.append(self._as_a_part(Moment("Cov", (self.term(a), self.term(b)), TRUE)))
            elif a and b:
                parts += self.mean(self.product([a, b])), -self.product([self.mean(a), self.mean(b)])
        return self.reduced(Polynomial.sum(parts))

    def of_the_draws(self, measure: Prob | Moment) -> Polynomial:
        found = self.drawn.number(measure)
        return self.read(found) if isinstance(found, Const) else self.atom(found, is_partial=measure.given != TRUE)

    def _as_a_part(self, measure: Prob | Moment) -> Polynomial:
        """A sum may have a mean though two of its terms have none."""
        try:
            return self.of_the_draws(measure)
        except UndefinedValue:
            is_by_cases = any(is_op(part, "if") for part in walk(measure))  # as the algebra writes a conditional mean
            what = "a part of it is undefined on some outcome" if is_by_cases else f"`{text_of(measure)}` is undefined"
            raise Unsupported(f"{what}, and the algebra of moments needs it") from None

    def _mean_of(self, monomial: Monomial, on: Keys) -> Polynomial:
        known, rest = self._parted(monomial, on)
        if known:
            return self.product([as_polynomial(known), self.mean(as_polynomial(rest), on)])
        atoms, whole = list(dict(monomial)), as_polynomial(monomial)
        events = [self.terms[atom] for atom in atoms if atom in self.events and self.is_drawn(atom)]
        if not on and self.is_drawn(*atoms):
            is_a_chance = len(events) == len(atoms)
            return self._as_a_part(Prob(both(events), TRUE) if is_a_chance else Moment("E", (self.term(whole),), TRUE))
        if events and not self.of_the_draws(Prob(both(events), TRUE)):
            return polynomial.ZERO
        if groups := self.splitter.split(list(map(self.keys, atoms)), on):
            return self.product(self.mean(as_polynomial(monomial[p] for p in places), its) for places, its in groups)
        for changed in self._with_the_same_mean(monomial, on):
            return self.mean(changed, on)
        if on:
            return self.atom(ConditionalMoment(Moment("E", (self.term(whole),), TRUE), tuple(sorted(on, key=text_of))))
        moment = self.moment_named(monomial)
        means = (
            []
            if isinstance(moment, Prob) or moment.kind == "E"
            else [self.mean(Polynomial.unknown(each)) for each in (atoms[0], atoms[-1])]
        )
        return self.unknown(text_of(with_signs(moment)), monomial) + (self.product(means) if means else 0)

    def moment_named(self, monomial: Monomial) -> Prob | Moment:
        """The moment that is the unknown in the monomial's mean. One of the second degree is central."""
        if self.events.issuperset(dict(monomial)):
            return Prob(both(self.terms[atom] for atom, _ in monomial), TRUE)
        if degree_of(monomial) != 2 or not self.events.isdisjoint(dict(monomial)):
            return Moment("E", (self.term(as_polynomial(monomial)),), TRUE)
        return Moment("Var" if len(monomial) == 1 else "Cov", tuple(self.terms[atom] for atom, _ in monomial), TRUE)

    def _with_the_same_mean(self, monomial: Monomial, on: Keys) -> Iterator[Polynomial]:
        """Simpler terms with the same mean given `on`, by the tower rule or by what an atom stands for."""
        whole, atoms = as_polynomial(monomial), list(dict(monomial))
        for each in self.regressions:
            known, rest = self._parted(monomial, each.on)
            if rest == each.monomial and self._follow_from(on, each.on):
                yield self.product([as_polynomial(known), each.value])
        inner = {atom: its for atom in atoms if isinstance(its := self.terms[atom], ConditionalMoment)}
        wider = [frozenset(each.on) for each in inner.values() if self._follow_from(on, frozenset(each.on))]
        if widest := max(wider, key=len, default=None):
            known, rest = self._parted(monomial, widest)
            if rest:
                yield self.product([as_polynomial(known), self.mean(as_polynomial(rest), widest)])
            outer = [(atom, power) for atom, power in monomial if atom in inner and self.keys(atom) == widest]
            if degree_of(tuple(outer)) == 1:
                yield self.substituted(whole, {outer[0][0]: self.read(averaged_in(inner[outer[0][0]]))})
        if cause := self.splitter.common_cause(list(map(self.keys, atoms)), on):
            yield self.mean(whole, cause)
        if (worked_out := self._worked_out(whole)) != whole:
            yield worked_out
        for atom in atoms:
            if is_op(term := self.terms[atom], "abs") and len(self.keys(atom)) == 1 and not self.is_drawn(atom):
                side = 2 * self.read(op(">=", term.operands[0], ZERO)) - 1
                yield self.substituted(whole, {atom: self.product([side, self.read(term.operands[0])])})

    # Conditional means as functions of what they are given.

    def _worked_out(self, value: Polynomial) -> Polynomial:
        for atom in sorted(value.unknowns - self._functions.keys()):
            term = self.terms[atom]
            if isinstance(term, ConditionalMoment):
                self._functions[atom] = self._as_a_function(term)
            elif isinstance(term, Op) and atom not in self.events and term.operator in ("/", "sqrt", "abs"):
                is_waiting = any(isinstance(part, ConditionalMoment) for part in walk(term))
                self._functions[atom] = self.read(with_children(term, self._normal)) if is_waiting else None
        changes = {atom: found for atom in value.unknowns if (found := self._functions.get(atom)) is not None}
        return self.substituted(value, changes)

    def _as_a_function(self, term: ConditionalMoment) -> Polynomial | None:
        model, operand = self.model, self._worked_out(self.read(averaged_in(term)))
        if not all(is_drawn(model, each) for each in term.on):
            return None
        is_plain = self.is_drawn(*operand.unknowns & self.random)
        domains = [few_values(each, model.variables, model.values) for each in term.on]
        if None in domains:
            found = self.drawn.as_a_function(self.term(operand), term.on) if is_plain else None
            return None if found is None else self.read(found)
        means: dict[Term, Polynomial] = {}
        may_coincide = parameters_in(*(without_lets(model, each) for each in term.on))
        for count, values in enumerate(product(*filter(None, domains))):
            if count >= (_MOST_CASES if is_plain else _MOST_OPEN_CASES):
                return None
            if mass := self.mean(self.read(case := taking(term.on, values))):
                first = all_of([case, *map(negation, means)]) if may_coincide else case  # as a and 1 do where a is 1
                means[first] = self._share(self.mean(self.product([operand, self.read(case)])), mass)
        if all(self.unknowns.keys().isdisjoint(self.atoms_under(each)) for each in means.values()):
            return self.atom(_by_cases([(case, self.term(mean)) for case, mean in means.items()]))
        return Polynomial.sum(self.product([self.read(case), mean]) for case, mean in means.items())

    def _share(self, total: Polynomial, mass: Polynomial) -> Polynomial:
        """The quotient; or any number where the mass is 0, since no outcome then has it."""
        if (found := quotient(total, mass)) is not None:
            return found
        top, bottom = self.term(total), self.term(mass)
        return self.atom(op("if", op("=", bottom, ZERO), ZERO, op("/", top, bottom)))

    def variable_of(self, value: Polynomial) -> int | None:
        """The atom that the polynomial is, if that is a variable known by its moments."""
        is_a_variable = (atom := lone_atom(value)) >= 0 and isinstance(self.terms[atom], RandomVar | Member)
        return atom if is_a_variable and not self.is_drawn(atom) else None


def averaged_in(term: ConditionalMoment) -> Term:
    """The X of an atom E[X | Y]."""
    assert isinstance(term.measure, Moment)
    return term.measure.operands[0]


def _by_cases(cases: Sequence[tuple[Term, Term]]) -> Term:
    parts: Terms = tuple(op("if", case, value, ZERO) for case, value in cases)
    return op("if", TRUE, Op("+", parts), ZERO) if len(parts) > 1 else parts[0]
