"""Probabilities and moments as they are written, in terms of the means that the algebra works out."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symprob.errors import ModelError
from symprob.inference.engine import Unsupported
from symprob.inference.evaluate import ImpossibleCondition
from symprob.inference.lattices import widest_lattice
from symprob.inference.moments.cuts import lines_of, subject_of
from symprob.inference.moments.expectations import NOTHING_GIVEN
from symprob.inference.moments.member_sums import SumExpectations
from symprob.inference.moments.ring import as_polynomial, with_signs
from symprob.inference.moments.splitting import Keys
from symprob.maths.numbers import UndefinedValue, common_step, is_rational
from symprob.maths.polynomial import Monomial, Polynomial, as_fraction
from symprob.model.chains import is_stationary
from symprob.model.functions import UNDEFINED
from symprob.model.infinity import few_values
from symprob.model.known_by_moments import is_a_stand_in, is_drawn
from symprob.model.terms import (
    APPROXIMATIONS,
    FALSE,
    MOMENT_KINDS,
    ONE,
    TRUE,
    ZERO,
    Calculus,
    ConditionalMoment,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    all_of,
    any_of,
    children,
    is_op,
    is_random,
    measures_in,
    members_in,
    mentioned,
    op,
    parameters_in,
    replaced,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.weights import weights_of
from symprob.model.whole_terms import is_whole_by_form


class MomentAlgebra(SumExpectations):
    """Reads any term."""

    def read(self, term: Term) -> Polynomial:
        weights = self._weights(term) if is_op(term, "*") and not is_random(term) else []
        if not weights or (is_void := self.simplified(any_of(op("=", each, ZERO) for each in weights))) == FALSE:
            return super().read(term)
        whole: Term = Const(UNDEFINED)
        with suppress(UndefinedValue):
            whole = with_children(term, self.simplified)
        return Polynomial({}) if is_void == TRUE else self.atom(op("if", is_void, ZERO, whole), is_partial=True)

    def written_out(self, term: Term) -> Term:
        """The term in the moments that are unknown, as a textbook would write it."""
        plain = self.term(self._worked_out(self.read(term)))
        unknowns = (self.number_of(Param(name)) for name in parameters_in(plain))
        names: dict[Term, Term] = {
            self.terms[u]: self.moment_named(self.unknowns[u]) for u in unknowns if u in self.unknowns
        }
        if any(is_a_stand_in(each.index) for each in members_in(plain, *names.values())):
            raise Unsupported("a member that stands for others has no name")
        return with_signs(replaced(plain, names))

    def _weights(self, term: Op) -> list[Term]:
        """As in textbooks, E[X | A] P(A) is 0 where P(A) is 0."""
        factors = term.operands
        conditional = (at for at, each in enumerate(factors) if any(m.given != TRUE for m in measures_in(each)))
        places = {place for at in conditional for place in weights_of(self.model, factors, at)}
        return [factors[at] for at in sorted(places)]

    def leaf(self, term: Term) -> Polynomial:
        if isinstance(term, ConditionalMoment):
            on = (each.operands[0] if is_op(each, "count") and len(each.operands) == 1 else each for each in term.on)
            return self._measure(term.measure, frozenset(on))
        if isinstance(term, Calculus | SetBuilder) and not is_random(term):
            return self._with_calculus(term)
        if not isinstance(term, Prob | Moment):
            return super().leaf(term)
        if is_drawn(self.model, term) and not is_stationary(term):
            filled = with_children(term, self.filled)
            assert isinstance(filled, Prob | Moment)
            return self.of_the_draws(filled)
        if isinstance(term, Prob) or term.kind in MOMENT_KINDS:
            return self._measure(term, NOTHING_GIVEN)
        if term.kind in APPROXIMATIONS:
            return self._approximated(term)
        raise Unsupported(f"`{text_of(term)}` needs a distribution, and moments do not give one")

    def _with_calculus(self, term: Term) -> Polynomial:
        """An unknown moment inside an integral, a limit or a set would be one number, though the index bears on it."""
        if isinstance(term, Calculus) and term.operator == "limit" and (law := self._by_the_weak_law(term)) is not None:
            return Polynomial.of(law)
        found = with_children(term, self.simplified)
        for name in self.unknowns_in(found):
            raise Unsupported(f"it needs `{name}`, which the facts do not fix")
        return self.atom(found, is_partial=True)

    def _by_the_weak_law(self, limit: Calculus) -> int | None:
        """The limit of `P(|T| >= ε)` or of `P(|T| < ε)`, where E[T²]/ε² goes to 0. A fact may tie ε to the index."""
        match limit.body:
            case Prob(Op("<" | "<=" | ">" | ">=" as link, (Op("abs", (gap,)), margin)), Const(True)):
                is_fixed = not is_random(margin) and {limit.dummy, Param(limit.dummy.name)}.isdisjoint(walk(margin))
                if is_fixed and self.signs(self.read(margin)) == {1}:
                    mean_square = Moment("E", (op("^", gap, Const(2)),), TRUE)
                    square = replace(limit, body=op("/", mean_square, op("^", margin, Const(2))))
                    return int(link[0] == "<") if self.signs(self.read(square)) == {0} else None
        return None

    def _measure(self, term: Prob | Moment, on: Keys) -> Polynomial:
        mean = self._mean_given(term.given, on)
        if isinstance(term, Prob):
            return mean(self.read(term.event))
        if term.kind == "E":
            is_plain = term.given == TRUE and not on
            return self._mean_by_parts(term.operands[0]) if is_plain else mean(self.read(term.operands[0]))
        first = self.read(term.operands[0])
        second = self.read(term.operands[1]) if term.kind == "Cov" else first
        if term.given == TRUE and not on:
            found = self.covariance(first, second)
        else:
            found = self.reduced(mean(self.product([first, second])) - self.product([mean(first), mean(second)]))
        return self.root(found) if term.kind == "SD" else found

    def _mean_by_parts(self, term: Term) -> Polynomial:
        """Through the covariance, the mean of a product of two long sums needs no product of each two terms."""
        match term:
            case RandomVar(name) if (definition := self.model.variables[name].definition) and not is_drawn(
                self.model, term
            ):
                return self._mean_by_parts(definition)
            case Op("+", parts):
                return self.reduced(Polynomial.sum(map(self._mean_by_parts, parts)))
            case Op("/", (top, bottom)) if not is_random(bottom):
                return self.product([self.reciprocal(self.read(bottom)), self._mean_by_parts(top)])
            case Op("*", (factor, other)) if not is_random(factor):
                return self.product([self.read(factor), self._mean_by_parts(other)])
            case Op("^", (first as second, Const(2))) | Op("*", (first, second)):
                a, b = self.read(first), self.read(second)
                if len(a.terms) > 2 < len(b.terms):
                    return self.reduced(self.covariance(a, b) + self.product([self.mean(a), self.mean(b)]))
        return self.mean(self.read(term))

    def _mean_given(self, given: Term, on: Keys) -> Callable[[Polynomial], Polynomial]:
        if given == TRUE:
            return lambda value: self.mean(value, on)

        def mean(value: Polynomial) -> Polynomial:
            if not on and is_drawn(self.model, given):  # which may be one value of a continuous variable
                function = self.mean(value, frozenset(map(RandomVar, mentioned(given))))
                if self.is_drawn(*function.unknowns & self.random):
                    self.of_the_draws(Prob(TRUE, self.filled(given)))  # it has no value where this has none
                    parts = self.by_monomial(function).items()
                    return self.reduced(Polynomial.sum(its * drawn_mean(each) if each else its for each, its in parts))
            chosen = self.read(given)
            if not (mass := self.mean(chosen, on)):
                raise self._impossible(given)
            return self.product([self.mean(self.product([value, chosen]), on), self.reciprocal(mass)])

        def drawn_mean(monomial: Monomial) -> Polynomial:
            return self.of_the_draws(Moment("E", (self.term(as_polynomial(monomial)),), self.filled(given)))

        return mean

    def _impossible(self, given: Term) -> Exception:
        if self.model.rests_on_infinite(*mentioned(given)) and any(
            is_op(each, "=") for each in (given, *children(given))
        ):
            return Unsupported(f"the facts give no moment where `{text_of(given)}`")
        return ImpossibleCondition.of(given)

    def _lattice(self, total: Polynomial) -> tuple[Polynomial, Fraction]:
        """A value of a sum, and the step between its values.

        To ask for the correction is to say that the terms that are known only by their moments are whole.
        """
        parts = list(walk(*(self.terms[atom] for atom in total.unknowns)))
        drawn = (each for each in parts if self._is_a_drawn_variable(each) and not self._listed(each))
        is_linear = total.unknowns <= self.random and total.degree == 1
        is_plain = all(
            isinstance(each, RandomVar | Member | Indexed | DummyVariable | Param) or each == ONE for each in parts
        )
        if not (is_linear and is_plain and all(is_whole_by_form(self.model, each) for each in drawn)):
            message = f"`{text_of(self.term(total))}` is not known to move in equal steps, as the correction needs"
            raise ModelError(message, hint="leave out `with continuity`")
        start, steps = total, list[Fraction]()
        while atoms := sorted(start.unknowns & self.random):
            # Sums come first, as each leaves a multiple of its length, which may be random too.
            atom = max(atoms, key=lambda each: isinstance(self.terms[each], Indexed))
            term, weight = self.terms[atom], as_fraction(start.terms[((atom, 1),)])
            first, *others = self._telling_values(term.body if isinstance(term, Indexed) else term)
            steps += (weight * (each - first) for each in others)
            sizes = (
                (size for size, _ in self._opened(term, [term])) if isinstance(term, Indexed) else [Polynomial.of(1)]
            )
            start += (Polynomial.sum(sizes) * first - as_polynomial([(atom, 1)])) * weight
        return start, common_step(steps)

    def _telling_values(self, term: Term) -> list[Fraction]:
        """A value of a variable or member, and others that show its step."""
        if listed := self._listed(term):
            return listed
        start, step = Fraction(0), Fraction(1)
        if isinstance(term, RandomVar) and self._is_a_drawn_variable(term) and is_drawn(self.model, term):
            mean = self.drawn.number(Moment("E", (term,), TRUE))
            near = Fraction(mean.value) // 1 if isinstance(mean, Const) and is_rational(mean.value) else 0
            start, step = widest_lattice(term, Fraction(near), step, lambda it: bool(self.of_the_draws(Prob(it, TRUE))))
        return [start, start + step]

    def _is_a_drawn_variable(self, term: Term) -> bool:
        name = term.family if isinstance(term, Member) else term.name if isinstance(term, RandomVar) else ""
        return name in self.model.variables and name not in self.model.any_size

    def _listed(self, term: Term) -> list[Fraction]:
        """The values of a drawn variable or member, if they are a few fractions."""
        values = few_values(term, self.model.variables, self.model.values) if self._is_a_drawn_variable(term) else ()
        return [Fraction(each) for each in values] if values and all(map(is_rational, values)) else []

    def _approximated(self, term: Moment) -> Polynomial:
        """The probability under the normal distribution with the subject's mean and variance."""
        event, given = self.event(term.operands[0]), self.event(term.given)
        if (subject := subject_of(all_of([event, given]))) is None:
            message = "an approximation is of one sum or variable, and this event is not about just one"
            raise ModelError(message, hint="approximate each part by itself")
        total = self.read(subject)
        if term.kind == "poisson":
            raise ModelError(f"`{text_of(subject)}` is not known to be a count", hint="leave out `with poisson`")
        start, step = self._lattice(total) if term.kind == "continuity" else (Polynomial({}), Fraction(0))
        mean, variance = self.mean(total), self.covariance(total, total)
        for atom in sorted(self.atoms_under(mean + variance) & self.unknowns.keys()):
            missing = parameters_in(self.terms[atom])[0]
            message = f"the normal approximation needs a mean and a variance, and the facts do not give `{missing}`"
            raise ModelError(message, hint="state it, or say that the terms are `independent`")
        if not variance:
            raise ModelError("the normal approximation needs a variance that is finite and not 0")
        scale = self.reciprocal(self.root(variance))

        def below(end: Polynomial | None, is_past: bool, default: int) -> Term:
            """The chance of a value under the end; or with `is_past`, of one up to it."""
            if end is None:
                return Const(default)
            if step:
                place = op("floor" if is_past else "ceil", op("/", self.term(end - start), Const(step)))
                end = start + (self.read(place) + Fraction(1 if is_past else -1, 2)) * step
            return op("Φ", self.term(self.product([end - mean, scale])))

        def chance(*events: Term) -> Term:
            cases = []
            for line in lines_of(self, self.signs, events):
                ends = (
                    (below(each.high, each.has_high, 1), op("neg", below(each.low, not each.has_low, 0)))
                    for each in line.stretches(line.where(*events))
                )
                cases.append(op("if", line.supposing, op("+", ZERO, *(end for pair in ends for end in pair)), ZERO))
            return op("+", ZERO, *cases)

        return self.read(op("/", chance(event, given), chance(given)))
