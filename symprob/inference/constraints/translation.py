"""Probabilities, moments and claims as polynomial conditions on the unknowns of a space."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product

from symprob.budget import Undecided
from symprob.errors import ModelError
from symprob.inference.constraints.encode import NOTHING, Algebra, Encoded, built_from
from symprob.inference.constraints.step_functions import StepFunctions, Thresholded
from symprob.inference.constraints.subproblems import Subproblem
from symprob.inference.constraints.unknowns import Space
from symprob.inference.engine import Unsupported
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.evaluator import NetworkEvaluator
from symprob.inference.finite.means import in_pairs
from symprob.inference.finite.outcomes import separating_parameters
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import symbol_values, term_by_term
from symprob.maths.conditions import ALWAYS, NEVER, Condition, every, has_sign, negated_condition, some
from symprob.maths.numbers import UndefinedValue, is_rational
from symprob.maths.polynomial import Polynomial
from symprob.maths.quotients import Quotient
from symprob.model.claims import Claim, Disjoint, Goal, Independence, Relation, splits
from symprob.model.distributions import Values
from symprob.model.functions import UNDEFINED
from symprob.model.rewrite import by_definition, is_partial, summands
from symprob.model.terms import (
    LOGIC,
    TRUE,
    ZERO,
    Aggregate,
    Const,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    as_number,
    children,
    free_symbols,
    has_probability,
    is_op,
    is_random,
    mentioned,
    op,
    parameters_in,
    replaced,
    walk,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of

_MOST_CASES = 40


class Translation(Algebra):
    """Encodes a subproblem's facts into `space.conditions` when it is made, and then any question about them."""

    def __init__(
        self, compiled: CompiledModel, subproblem: Subproblem, goals: Sequence[Goal], fixed: Mapping[str, Fraction]
    ) -> None:
        """`fixed` has parameters that the facts are known to fix, though they do not give them outright."""
        super().__init__()
        self._known_parameters = {**compiled.known, **fixed}
        self._evaluator = NetworkEvaluator(compiled)
        self._inner: dict[str, Term] = {}  # quantities inside random terms, each standing as a parameter
        self._stated: dict[Polynomial, Polynomial] = {}  # probabilities that a fact gives as numbers
        self._complements: list[tuple[Term, Polynomial]] = []
        self._means: dict[Term, Encoded] = {}  # of the terms that hold thresholds
        self.steps = StepFunctions()
        self.space = Space(compiled, subproblem, goals)
        self.space.conditions += (has_sign(self.space.parameter(name) - value, "=") for name, value in fixed.items())
        self.space.make_unknowns(self.weight)
        claims = [constraint.claim for constraint in self.space.constraints]
        others = [claim for claim in claims if not self._state_number(claim)]
        if others:
            self._stated |= {self._raw_mass(op("not", event))[0]: rest for event, rest in self._complements}
        # Masses are taken to be never negative, which must not be used on the claims that make them so.
        for claim in sorted(others, key=lambda each: not _is_about_parameters(each)):
            self.space.conditions += self.claim(claim)

    def allowed(self, *conditions: Condition, asked: Sequence[Polynomial] = ()) -> Condition:
        """That the facts and these conditions hold, in unknowns that give the `asked` polynomials their meaning."""
        return every([self.steps.without(every([*self.space.conditions, *conditions])), *self.steps.defining(*asked)])

    def _state_number(self, claim: Claim) -> bool:
        """Adds a claim such as P(A) = 1/2, and returns false for any other kind.

        The number then stands for P(A) in the other facts, which makes P(A, B) = P(A) P(B) linear.
        """
        match claim:
            case Relation(Op("=", (Prob(event, Const(True)), Const(number)))) if number is not UNDEFINED:
                if parameters_in(self._random(event)):
                    return False
                (mass, defined), stated = self._raw_mass(event), Polynomial.of(as_number(number))
                self.space.conditions += [defined, has_sign(mass - stated, "=")]
                self._stated[mass] = stated
                self._complements.append((event, 1 - stated))
                return True
        return False

    def _random(self, term: Term) -> Term:
        """A random term with each quantity inside it as a number, if the tables give it, or else as a parameter."""
        if isinstance(term, RandomVar | Const):
            return term
        if isinstance(term, Aggregate) and is_random(term):
            return self._random(term_by_term(self.space.model, term))
        if isinstance(term, Op):
            return with_children(term, self._random)
        try:
            return Const(self._evaluator.value(term, {}))
        except UndefinedValue:
            return Const(UNDEFINED)
        except Underdetermined:
            if isinstance(term, Param):
                return term
            self._inner[name := text_of(term)] = term
            return Param(name)

    def _may_be_undefined(self, term: Term) -> bool:
        model = self.space.model
        definitions = (model.variables[name].definition for name in model.under(mentioned(term)))
        parts = walk(term, *filter(None, definitions))
        return any(part == Const(UNDEFINED) or (is_partial(part) and not _is_a_plain_division(part)) for part in parts)

    def _raw_mass(self, event: Term) -> tuple[Polynomial, Condition]:
        """P(event), and the condition that the event is defined on every outcome that can occur."""
        event, zero = self._random(event), Polynomial.of(0)
        if event == TRUE:
            return Polynomial.of(1), ALWAYS
        if not self._may_be_undefined(event):
            return self.space.joint((), event).get((), zero), ALWAYS
        masses = self.space.joint((event,), TRUE)
        return masses.get((True,), zero), has_sign(masses.get((UNDEFINED,), zero), "=")

    def _known(self, mass: Polynomial) -> Quotient:
        """A probability as a quotient, or its number if a fact states one. Its factors are noted as never negative."""
        value = Quotient.of(mass if mass.is_constant else self._stated.get(mass, mass))
        self.never_negative.update(value.powers)
        return value

    def _mass(self, event: Term) -> Encoded:
        if found := self._by_thresholds(event):
            self.never_negative.update(found.value.powers)
            return found
        if parameters_in(self._random(event)):  # as in P(a X > 3), which has cases for each value of X
            return self._total(event, TRUE)
        mass, defined = self._raw_mass(event)
        return Encoded(self._known(mass), defined)

    def _by_thresholds(self, term: Term) -> Encoded | None:
        """The mean of an event or a number whose parameters are all in thresholds. None for any other term."""
        if not parameters_in(term := self._random(term)) or not (split := Thresholded(term)).is_whole:
            return None
        if term not in self._means:
            parts = [self.quantity(test.threshold) for test in split.tests]
            thresholds = [self._as_polynomial(part) for part in parts]
            masses = self.space.joint(split.columns, TRUE)
            for defined in dict.fromkeys(part.defined for part in parts if part.defined != ALWAYS):
                tests = [test for test, part in zip(split.tests, parts, strict=True) if part.defined == defined]
                if not split.is_undefined_with(tests, masses):  # an `and` or an `if` may excuse it
                    raise Undecided(f"a threshold in `{text_of(term)}` may be undefined")
            requires = [each.defined for each in parts]
            if self._may_be_undefined(term):
                self.steps.by_unknown[gaps := self.space.new_unknown()] = split.mean(masses, thresholds, of_gaps=True)
                requires.append(has_sign(Polynomial.unknown(gaps), "="))
            self.steps.by_unknown[unknown := self.space.new_unknown()] = split.mean(masses, thresholds)
            self._means[term] = Encoded(Quotient.of(Polynomial.unknown(unknown)), every(requires))
        return self._means[term]

    def _as_polynomial(self, part: Encoded) -> Polynomial:
        if part.value.denominator.is_constant:
            return part.value.numerator
        unknown = Polynomial.unknown(self.space.new_unknown())
        self._define(part.defined, has_sign(unknown * part.value.denominator - part.value.numerator, "="))
        return unknown

    def _given(self, top: Encoded, given: Term) -> Encoded:
        """`top` over P(given), which it then needs to be positive."""
        mass = self._mass(given)
        below = mass.value
        needs = tuple(below.powers) if below.scale else (Polynomial.of(0),)
        return built_from(top.value * below**-1, top, Encoded(below, mass.requires, needs))

    def atom(self, term: Prob | Moment | Param) -> Encoded:
        match term:
            case Param(name) if name in self._inner:
                return self.quantity(self._inner[name])
            case Param(name):
                known = self._known_parameters
                return Encoded(Quotient.of(as_number(known[name]) if name in known else self.space.parameter(name)))
            case Prob(event, given):
                return self._given(self._mass(all_of([event, given])), given)
            case Moment("E", (operand,), given):
                whole = self._random(operand)
                terms = in_pairs(self.space.compiled.network, whole, self._random(given))
                parts = [self._total(part, given) for part in terms or summands(self.space.model, whole)]
                return self._given(built_from(Quotient.sum(part.value for part in parts), *parts), given)
            case Moment("entropy"):
                raise Unsupported("the facts do not give the whole distribution that its entropies need")
            case Moment("SD", operands, given):  # as a power, which unlike `sqrt` a weight of 0 may excuse
                return self.quantity(op("^", Moment("Var", operands, given), Const(Fraction(1, 2))))
        assert isinstance(term, Moment)
        return self.quantity(by_definition(term))

    def _total(self, term: Term, given: Term) -> Encoded:
        """The sum of value times probability over the outcomes in `given`."""
        if found := self._by_thresholds(op("if", given, term, ZERO)):
            return found
        if parameters_in(self._random(given)):
            return self._total(op("if", self._random(given), term, ZERO), TRUE)
        columns, parts = _columns(term := self._random(term)), []
        masses = self.space.joint(columns, self._random(given))
        if _has_cases(term):
            if len(masses) > _MOST_CASES:
                raise Undecided(f"`{text_of(term)}` has cases for each of more than {_MOST_CASES} values")
            if any(is_op(part, "and", "or") and self._may_be_undefined(part) for part in walk(term)):
                raise Undecided(f"a part of `{text_of(term)}` may be undefined")  # which an `and` can excuse
        for values, mass in masses.items():
            value = replaced(term, dict(zip(columns, map(Const, values), strict=True)))
            parts.append(self._weighted(self.quantity(value), mass))
        inner = (self.quantity(Param(name)) for name in parameters_in(term) if name in self._inner)
        return Encoded(Quotient.sum(part.value for part in parts), every(each.defined for each in (*parts, *inner)))

    def _weighted(self, value: Encoded, mass: Polynomial) -> Encoded:
        """Value times probability. An outcome that cannot occur needs no value."""
        whole, is_excused = Encoded(value.value * self._known(mass), value.defined), has_sign(mass, "=")
        if value.defined == NEVER:
            return Encoded(NOTHING, is_excused)
        is_excused = every([is_excused, negated_condition(value.defined)])
        if is_excused == NEVER or not self.is_possible(is_excused):
            return whole
        return self._cases([(ALWAYS, whole), (is_excused, Encoded(NOTHING))])

    def claim(self, claim: Claim) -> tuple[Condition, Condition]:
        """Where the claim is defined, and where it then holds."""
        if isinstance(claim, Independence):
            return self._independence(claim)
        if isinstance(claim, Disjoint):
            masses, defined = zip(*map(self._raw_mass, claim.ruled_out), strict=True)
            return every(defined), every(has_sign(mass, "=") for mass in masses)
        cases = symbol_values(self.space.model, free_symbols(claim.formula))
        each = [self.formula(with_values(claim.formula, values)) for values in cases]
        if len(each) == 1:
            return each[0]
        return some(defined for defined, _ in each), every(
            some([negated_condition(defined), holds]) for defined, holds in each
        )

    def _independence(self, claim: Independence) -> tuple[Condition, Condition]:
        mass, defined = self._raw_mass(claim.condition)
        holds = every(each for left, right in splits(claim) for each in self._products(claim, left, right))
        terms = filter(self._may_be_undefined, map(self._random, claim.terms[:-1]))
        gaps = (self.space.joint((term,), self._random(claim.condition)).get((UNDEFINED,)) for term in terms)
        is_possible = ALWAYS if self.is_stating else has_sign(mass, ">")
        return every([defined, is_possible, *(has_sign(gap, "=") for gap in gaps if gap)]), holds

    def _products(self, claim: Independence, left: Terms, right: Terms) -> list[Condition]:
        """P(a, b, z) P(z) = P(a, z) P(b, z). The last a and the last b follow from the others."""
        condition, width = self._random(claim.condition), len(claim.given)

        def masses(terms: Terms) -> dict[Values, Quotient]:
            found = self.space.joint(tuple(map(self._random, claim.given + terms)), condition)
            for name in (name for column in zip(*found, strict=True) for name in separating_parameters(column)):
                hint = f"state it first, as in `{name} = 2`"
                raise ModelError(f"`{text_of(claim)}` needs a number for `{name}`", hint=hint)
            return {values: self._known(mass) for values, mass in found.items()}

        known = masses(()) if claim.given or condition != TRUE else {(): Quotient.of(1)}
        lefts, rights, both = masses(left), masses(right), masses(left + right)
        equations = []
        for z, total in known.items():
            a_values, b_values = ([key for key in side if key[:width] == z][:-1] for side in (lefts, rights))
            for a, b in product(a_values, b_values):
                joint = both.get(a + b[width:], Quotient.of(0))
                equations.append(self.compare(joint * total - lefts[a] * rights[b], "="))
        return equations


def _is_about_parameters(claim: Claim) -> bool:
    return isinstance(claim, Relation) and not has_probability(claim.formula)


def _is_a_plain_division(term: Term) -> bool:
    divisor = term.operands[1] if is_op(term, "/") else None
    return isinstance(divisor, Const) and is_rational(divisor.value) and divisor.value != 0


def _has_cases(term: Term) -> bool:
    """Whether the term compares something that holds a parameter."""
    parts = (part for part in walk(term) if is_op(part, *LOGIC, "abs", "min", "max"))
    return any(map(parameters_in, parts))


def _columns(term: Term) -> Terms:
    """The random parts to list the values of.

    SymPy would cancel 0 / p, and cannot compare a parameter, so such a term is put together afterwards.
    """
    if not _has_cases(term) and not any(is_partial(part) and parameters_in(part) for part in walk(term)):
        return (term,)
    return tuple(dict.fromkeys(_without_parameters(term)))


def _without_parameters(term: Term) -> Iterator[Term]:
    if parameters_in(term):
        yield from (each for part in children(term) for each in _without_parameters(part))
    elif is_random(term):
        yield term
