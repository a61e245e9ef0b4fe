"""What a wrong step looks like, and what would have made it true. None of this bears on the verdict."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, combinations, count, islice, product

from symprob import budget
from symprob.budget import Price, Share, Undecided
from symprob.errors import ModelError
from symprob.inference.decide import decide
from symprob.inference.decision import Decision
from symprob.inference.engine import Engine, Unsupported
from symprob.inference.judge import is_satisfied
from symprob.inference.propositions import Asserted, Evaluation, Step
from symprob.inference.tables import Underdetermined
from symprob.maths.bignum import machine_words
from symprob.maths.numbers import Scalar, UndefinedValue
from symprob.model.claims import Claim, Disjoint, Fact, Independence, Relation, terms_of
from symprob.model.facts import FactBase
from symprob.model.functions import apply
from symprob.model.terms import (
    LOGIC,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    free_symbols,
    has_entropy,
    has_probability,
    is_a_density,
    is_op,
    measures_in,
    mentioned,
    op,
    replaced,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Kind
from symprob.resolve.lookup import bare_variable
from symprob.source import NOWHERE
from symprob.teaching.check.chain import Judged
from symprob.teaching.check.faulty_laws import factorizations, misreadings
from symprob.teaching.check.faulty_moments import slips_in
from symprob.teaching.check.faulty_readings import misread_as
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.rounding.tolerance import Literal, as_literal, decimals_in, rounds
from symprob.teaching.check.thresholds import as_densities, as_probabilities
from symprob.teaching.laws import Rewrite, chance, probabilities_in, setting_of

WORDS = {
    "transposed-conditional": "the two sides of a bar swapped: P(A | B) is not P(B | A)",
    "marginal-vs-conditional-independence": "independence given something confused with independence without it",
    "pairwise-vs-mutual": "independence of each pair taken for independence of all of them",
    "independent-as-disjoint": "independent events confused with events that cannot both happen",
    "assumed-independence": "independence that the facts do not give",
    "assumed-disjoint": "an overlap left out, as if the events could not both happen",
    "missing-weights": "cases added up without the chance of each case",
    "not-a-partition": "a sum over cases that overlap, or that leave something out",
    "dropped-prior": "a prior left out",
    "complemented-condition": "the complement taken on the wrong side of the bar: P(A | not B) is not 1 - P(A | B)",
    "de-morgan": "`and` and `or` mixed up; a complement turns each into the other",
    "joint-as-conditional": "a joint probability taken for a conditional one: P(A, B) is not P(A | B)",
    "assumed-subset": "one event taken to lie inside another, as if it could not happen without it",
    "flipped-complement": "an event in place of its complement",
    "unsquared-factor": "a factor that was not squared: Var(aX) is a² Var(X)",
    "subtracted-variances": "a variance subtracted: Var(-Y) is Var(Y), so the variances of a difference add too",
    "shifted-variance": "a constant added to a spread: adding a constant changes no variance and no SD",
    "added-sds": "SDs added, as if the terms moved together: for independent terms it is the variances that add",
    "half-of-total-variance": "half of the law of total variance: Var(X) is E[Var(X | Y)] + Var(E[X | Y])",
    "mean-of-a-function": "a function of the mean taken for the mean of the function: E[X²] is not E[X]²",
    "density-as-probability": "the height of a density taken for a probability: a probability is an area under it, "
    "and one value has no area",
    "rate-for-mean": "a rate and a mean mixed up: they are reciprocals, and the λ of e^(-λt) is the rate",
    "sd-for-variance": "an SD and a variance mixed up: the variance is the square, and z divides by the SD",
    "missing-jacobian": "a change of variable without its factor: if x = h(y), the density of Y is f_X(h(y)) |h'(y)|",
    "wrong-limits": "the wrong limits: sketch where the density is positive and the event holds, and cover just that",
    "off-by-one": "a count that is off by one: see whether the end value is included, and where the count starts",
    "wrong-given": "a given number misquoted",
    "early-rounding": "rounding too early: keep more digits until the last line",
    "arithmetic": "a slip in the arithmetic",
}

_MOST_MISREADINGS = 300
_MOST_ASSUMPTIONS = 10
_MOST_FACTS = 20
_MOST_WORDS = 20  # machine words, in a number that someone may have rounded by hand
_MOST_PARTS = 40
_MOST_VARIABLES = 5
_OF_NUMBERS = ("early-rounding", "arithmetic")


def _likely_assumptions(names: Sequence[str]) -> Iterator[Claim]:
    """Independences between these variables that a writer may have assumed, the simplest first."""
    variables = [RandomVar(name) for name in names] if len(names) <= _MOST_VARIABLES else []
    for size in range(3):
        for a, b in combinations(variables, 2):
            for given in combinations([each for each in variables if each not in (a, b)], size):
                yield Independence(((a,), (b,)), given, TRUE)
        if size == 0 and len(variables) > 2:
            yield Independence(tuple(zip(variables, strict=True)), (), TRUE)


def _about_variables(claim: Claim | None) -> Claim | None:
    """The claim with `X` for each `X = x`, since independence at each value is independence of variables."""
    if not isinstance(claim, Independence):
        return claim

    def plain(event: Term) -> list[Term]:
        return [RandomVar(name) if (name := bare_variable(part)) else part for part in conjuncts(event)]

    given = plain(claim.condition)
    each = tuple(part for part in given if isinstance(part, RandomVar))
    groups = tuple(tuple(plain(group[0])) for group in claim.groups)
    if len(groups) > 2:  # `independent` lists one thing for each group
        pairs = zip(groups, claim.groups, strict=True)
        groups = tuple(group if len(group) == 1 else written for group, written in pairs)
    return Independence(groups, each, all_of(part for part in given if part not in each))


def _repairs(model: FactBase, claim: Claim) -> list[Claim]:
    """The facts to suggest for an assumption: itself, unless its sides share a variable.

    `A ⊥ A or B` only says the step again. It holds where one side is certain, so that is suggested instead.
    """
    if not isinstance(claim, Independence):
        return [claim]
    bases = [set(model.bases(mentioned(*group))) for group in claim.groups]
    if all(a.isdisjoint(b) for a, b in combinations(bases, 2)):
        return [claim]
    sides = (group for group in reversed(claim.groups) if all(_is_an_event(model, term) for term in group))
    return [Relation(op("=", Prob(all_of(side), claim.condition), ONE)) for side in sides]


def _is_an_event(model: FactBase, term: Term) -> bool:
    if isinstance(term, RandomVar):
        return model.variables[term.name].kind is Kind.EVENT
    return not isinstance(term, Op) or term.operator in LOGIC


class _Confusions:
    """Finds a true fact that an assumption was mistaken for. `is_true` says whether the facts entail a step."""

    def __init__(self, engine: Engine, step: Step, is_true: Callable[[Step], bool]) -> None:
        self._engine, self._step, self._is_true = engine, step, is_true

    def behind(self, claim: Claim | None) -> str | None:
        """The name of the mistake, if the facts give something like the claim: say, pairwise for mutual."""
        if not self._engine.facts:
            return None
        if isinstance(claim, Disjoint):
            first, last = claim.events[0], claim.events[-1]
            return "independent-as-disjoint" if self._factorizes(first, last, ()) else None
        return self._behind_independence(claim) if isinstance(claim, Independence) else None

    def _behind_independence(self, claim: Independence) -> str | None:
        names = mentioned(*claim.members)
        first, last = all_of(claim.groups[0]), all_of(claim.groups[-1])
        given = mentioned(*claim.given, claim.condition)
        if not mentioned(first) or not mentioned(last) or len(names) > _MOST_VARIABLES:
            return None
        if self._engine.model.rests_on_infinite(*names):  # its tests go value by value
            return None
        are_events = all(_is_an_event(self._engine.model, RandomVar(name)) for name in names)
        are_events &= all(_is_an_event(self._engine.model, side) for side in (first, last))
        if are_events and self._is_true(Step(chance([first, last]), "=", ZERO)):
            return "independent-as-disjoint"
        if len(names) > 2 and all(self._are_independent(a, b, given) for a, b in combinations(names, 2)):
            return "pairwise-vs-mutual"
        conditions = [(), *((name,) for name in self._nearby() if name not in names)][:_MOST_VARIABLES]
        a, b = mentioned(first)[0], mentioned(last)[0]
        if any(set(each) != set(given) and self._are_independent(a, b, each) for each in conditions):
            return "marginal-vs-conditional-independence"
        return None

    def _nearby(self) -> list[str]:
        model, facts = self._engine.model, self._engine.facts[:_MOST_FACTS]
        names = model.subjects(op("=", *self._step.sides))
        names += [name for fact in facts for name in model.subjects(fact.content)]
        return [name for name in dict.fromkeys(names) if name in model.variables and not model.rests_on_infinite(name)]

    def _are_independent(self, a: str, b: str, given: Sequence[str]) -> bool:
        model, variables = self._engine.model, map(RandomVar, (a, b, *given))
        x, y, *z = (each if _is_an_event(model, each) else op("=", each, ValueSymbol(each.name)) for each in variables)
        return a != b and self._factorizes(x, y, z)

    def _factorizes(self, x: Term, y: Term, given: Sequence[Term]) -> bool:
        return self._is_true(Step(chance([x, y], given), "=", op("*", chance([x], given), chance([y], given))))


@dataclass
class Diagnosis:
    """Keys of `WORDS`, the likeliest first, and a fact that would make the step true."""

    mistakes: list[str] = field(default_factory=list)
    assumption: Claim | None = None


def diagnose(numbers: Numbers, judged: Judged) -> Diagnosis:
    """The mistakes that a step looks like, the likeliest first. Only a step that fails by itself has any."""
    decision = judged.decision
    is_a_slip = decision.verdict == "wrong" and decision.failure and not judged.across and not judged.drift
    with numbers.guessing() as spare:
        found = _diagnose_slip(spare, judged.step, decision) if is_a_slip and not judged.approximation else Diagnosis()
        if decision.verdict == "wrong" and not (judged.across or judged.drift or judged.approximation):
            found = _with_misreadings(spare, judged, found)
    if judged.is_rounded_too_early:
        found.mistakes = [*(name for name in found.mistakes if name not in _OF_NUMBERS), "early-rounding"]
    return found


def _with_misreadings(numbers: Numbers, judged: Judged, found: Diagnosis) -> Diagnosis:
    """Adds a misread parameter, density or limit. Where there are tables, it comes after any misremembered law."""
    step, names = judged.step, []
    if type(step) is Step and step.link == "=":
        with suppress(Undecided), budget.allow(Share.MISTAKES):
            names = list(misread_as(numbers, judged, judged.decision.evaluator(numbers.engine)))
    if not names:
        return found
    if not numbers.engine.has_tables:
        return found if names == ["flipped-complement"] and set(found.mistakes) - {"wrong-given"} else Diagnosis(names)
    laws = [name for name in found.mistakes if name not in (*_OF_NUMBERS, "wrong-given")]
    return Diagnosis(list(dict.fromkeys([*laws, *names, *found.mistakes])), found.assumption)


def _diagnose_slip(numbers: Numbers, step: Step, decision: Decision[Evaluation]) -> Diagnosis:
    search, before = _MistakeSearch(numbers, step, decision), probabilities_in(step.left)
    found, is_an_equation, assumption = search.found, type(step) is Step and step.link == "=", None
    has_tables = numbers.engine.has_tables
    unstated = () if has_tables else (ModelError,)  # a guess may need a joint distribution that the facts do not give
    with suppress(Undecided, Underdetermined, *unstated), budget.allow(Share.MISTAKES):
        # Any change at all would make two sides differ, and many would mend a bound on a tail.
        if step.link in ("=", "∝") or (has_tables and step.link != "!="):
            search.misread_laws()
        if is_an_equation and before and not found.mistakes:
            search.misquoted_numbers()
        may_be_open = has_tables or not numbers.engine.has_distributions
        if may_be_open and not found.mistakes and not search.is_fixed and any(map(has_probability, step.sides)):
            search.missing_assumption()
        search.confusions()
        if found.assumption:
            offers = _repairs(numbers.engine.model, found.assumption)
            assumption = next((claim for claim in offers if search.verdict_with(claim) == "proved"), None)
        if is_an_equation and not found.mistakes and _is_rounded_on_the_way(numbers, step):
            found.mistakes.append("early-rounding")
    if _is_only_algebra(step, has_tables) and not found.mistakes:
        return Diagnosis(["arithmetic"])
    # Up to a factor, swapping the sides of a bar is leaving out the prior.
    names = WORDS if type(step) is Step else dict.fromkeys(["dropped-prior", *WORDS])
    return Diagnosis([name for name in names if name in found.mistakes], assumption)


def _is_only_algebra(step: Step, has_tables: bool) -> bool:
    """Whether no law of probability comes into the step. A moment that goes straight to its number is a sum."""
    before, after = map(measures_in, step.sides)
    is_worked_out = has_tables and not after and not probabilities_in(step.left)
    if step.link != "=" and has_entropy(*step.sides):
        return False
    return not before or is_worked_out or (step.link == "=" and set(before) == set(after))


class _MistakeSearch:
    """Tries each kind of mistake on a wrong step, and adds to `found` those that would make it true."""

    def __init__(self, numbers: Numbers, step: Step, decision: Decision[Evaluation]) -> None:
        self.numbers, self.engine, self.step = numbers, numbers.engine, step
        self.evaluator = decision.evaluator(numbers.engine)
        self.is_fixed = decision.witness is None
        self.found = Diagnosis()
        self._failure = decision.failure
        self._at = decision.failure.at if decision.failure else {}
        self._mends: dict[Claim, str] = {}

    def _is_true(self, step: Step) -> bool:
        """Whether the facts entail a guessed step. The counterexample comes first, since most guesses fail there."""
        budget.spend(Price.STEP)
        with suppress(UndefinedValue, Underdetermined, *() if self.engine.has_tables else (ModelError, Unsupported)):
            at = {symbol: self._at[symbol] for symbol in step.symbols() if symbol in self._at}
            there = step.between(*(with_values(side, at) for side in step.sides))
            there = replace(there, within=with_values(step.within, at))
            reading = there.read(self.evaluator, thorough=False)
            if (final := self._rounded_result(step)) and rounds(final, reading.left):
                return (value := self.numbers.fixed(step.left)) is not None and rounds(final, value)
            return reading.holds and decide(self.engine, step, Share.SIDE_QUESTION).holds
        return False

    def _rounded_result(self, step: Step) -> Literal | None:
        """The decimal that ends an equation; None if the true value rounds to it too, as it then confirms no guess."""
        final = as_literal(step.right) if type(step) is Step and step.link == "=" else None
        if final is None or final.is_whole or not final.value or self._failure is None:
            return None
        return None if rounds(final, self._failure.left) else final

    def misread_laws(self) -> None:
        for guess, step in self._misread_steps():
            if guess.rule not in self.found.mistakes and self._is_true(step):
                self.found.mistakes.append(guess.rule)
                self.found.assumption = self.found.assumption or _about_variables(guess.assumes)

    def _misread_steps(self) -> Iterator[tuple[Rewrite, Step]]:
        """The step with one probability replaced by what it may have been taken for."""
        step, model = self.step, self.engine.model
        if has_densities := any(map(is_a_density, walk(*step.sides))):
            step = step.between(*map(as_probabilities, step.sides))
        sums = filter(_is_a_weighted_sum, walk(*step.sides))
        summed = set(map(id, walk(*sums)))
        setting = setting_of(self.engine, [*step.sides, *self._quoted_probabilities()])
        for side, other in (step.sides, step.sides[::-1]):
            terms, others = probabilities_in(side), probabilities_in(other)
            guesses = ((p, each) for p in terms for each in misreadings(p, setting, others, id(p) in summed))
            as_if = ((q, each) for q in measures_in(side) for each in factorizations(self.engine.model, q, others))
            slips = ((q, each) for q in measures_in(side) for each in slips_in(self.engine.model, q, other))
            for term, guess in chain(*(islice(each, _MOST_MISREADINGS) for each in (guesses, as_if, slips))):
                changed = replaced(side, {term: guess.result}, stop=(Prob, Moment))
                if changed == ONE:  # a lone probability is no prior, and 1 in its place mends any lower bound
                    continue
                sides = (changed, other) if side is step.left else (other, changed)
                yield guess, step.between(*(as_densities(model, each) for each in sides) if has_densities else sides)

    def _quoted_probabilities(self) -> list[Term]:
        """Probabilities from the facts, which suggest the cases where the right side has only numbers."""
        if probabilities_in(self.step.right):
            return []
        model, facts = self.engine.model, self.engine.facts[:_MOST_FACTS]
        stated = probabilities_in(*(fact.content.formula for fact in facts if isinstance(fact.content, Relation)))
        parents = (parent for name in mentioned(self.step.left) for parent in model.parents.get(name, ()))
        drawn = (
            Prob(op("=", RandomVar(name), Const(model.values(name)[0])), TRUE)
            for name in parents
            if name not in model.any_size and not model.has_infinitely_many(name)
        )
        return [*(each for each in stated if not free_symbols(each)), *drawn]

    def misquoted_numbers(self) -> None:
        left, right, given = self.step.left, self.step.right, self.numbers.given
        values = [value for term in probabilities_in(left) if (value := self.numbers.fixed(term)) is not None]
        quoted = list(_quoted_numbers(right))
        if quoted[:1] == [right]:  # one number misquotes only a probability that the facts state
            stated = [value for value in values if value in given] if isinstance(left, Prob) else []
        else:
            stated = list(dict.fromkeys([*values, *given]))
        for value, part in islice(product(stated, quoted), _MOST_MISREADINGS):
            if self._is_true(self.step.between(left, _with_occurrence(right, part, Const(value)))):
                self.found.mistakes.append("wrong-given")
                return

    def missing_assumption(self) -> None:
        claims = _likely_assumptions(mentioned(*self.step.sides))
        broken = (claim for claim in claims if not is_satisfied(self.evaluator, claim))
        if claim := next(filter(self._is_mended_by, islice(broken, _MOST_ASSUMPTIONS)), None):
            self.found.assumption = claim
            self.found.mistakes.append("assumed-independence")

    def _is_mended_by(self, claim: Claim) -> bool:
        return self.verdict_with(claim) in ("proved", "provided")

    def verdict_with(self, claim: Claim) -> str:
        """The verdict on the step with the claim as one more fact; empty if they conflict or it still fails."""
        if any(map(free_symbols, terms_of(claim))):  # it is about one value, which no fact could name
            return ""
        if claim not in self._mends:
            supposed = self.engine.under([*self.engine.facts, Fact(claim, NOWHERE)])
            decision = None if self.is_fixed else decide(supposed, self.step, Share.WITH_AN_ASSUMPTION)
            self._mends[claim] = (
                decision.verdict if decision and decision.holds and _can_all_hold(supposed, claim) else ""
            )
        return self._mends[claim]

    def confusions(self) -> None:
        if name := _Confusions(self.engine, self.step, self._is_true).behind(self.found.assumption):
            self.found.mistakes.append(name)


def _can_all_hold(supposed: Engine, claim: Claim) -> bool:
    """Whether the facts, with the claim among them, are shown to be consistent. `decide` takes that for granted."""
    with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
        return any(supposed.samples(claim)) or supposed.solver(claim).where_defined(Asserted(claim)) is not None
    return False


def _is_a_weighted_sum(term: Term) -> bool:
    if is_op(term, "+"):
        return all(is_op(part, "*") for part in term.operands)
    return isinstance(term, Aggregate) and term.operator == "sum"


def _quoted_numbers(term: Term) -> Iterator[Term]:
    """The numbers that could be probabilities. Exponents are left out: a root of a high order could take minutes."""
    if isinstance(term, Const) or _is_a_fraction(term):
        yield term
    if not isinstance(term, Prob):
        for part in term.operands[:1] if is_op(term, "^") else children(term):
            yield from _quoted_numbers(part)


def _is_a_fraction(term: Term) -> bool:
    return is_op(term, "/") and all(isinstance(p, Const) and not any(decimals_in(p)) for p in term.operands)


def _with_occurrence(term: Term, old: Term, new: Term) -> Term:
    """The term with that one object replaced, where `replaced` would change every part equal to it."""
    return new if term is old else with_children(term, lambda part: _with_occurrence(part, old, new))


def _is_rounded_on_the_way(numbers: Numbers, step: Step) -> bool:
    """Whether rounding parts of the left side to 2, 3 or 4 digits, in unwritten work, gives the right side."""
    line, final = numbers.filled(step.left), as_literal(step.right)
    if final is None or final.is_whole or numbers.plain(line) is None:
        return False
    parts = list(enumerate(islice(walk(line), _MOST_PARTS)))
    choices = [
        {at for at, _ in parts},
        *({at for at, part in parts if isinstance(part, kind)} for kind in (Const, Op)),
        *({at} for at, _ in parts),
    ]
    for digits, significant, places in product((2, 3, 4), (False, True), choices):
        with suppress(UndefinedValue):
            value = _rounded_at(line, count(), places, lambda number: _rounded(number, digits, significant))  # noqa: B023
            if rounds(final, value):
                return True
    return False


def _rounded_at(term: Term, turns: Iterator[int], places: set[int], change: Callable[[Fraction], Fraction]) -> Scalar:
    """The term's value with the parts at these places, counted in the order written, rounded."""
    place = next(turns)
    if isinstance(term, Op):
        value = apply(term.operator, *(_rounded_at(part, turns, places, change) for part in term.operands))
    else:
        value = term.value if isinstance(term, Const) else 0
    return change(value) if place in places and isinstance(value, Fraction) and value.denominator > 1 else value


def _rounded(number: Fraction, digits: int, significant: bool) -> Fraction:
    """To that many places or significant digits, with halves away from 0. A very long number is left alone."""
    if machine_words(number) > _MOST_WORDS:
        return number
    size, scale = abs(number), Fraction(10) ** digits
    while significant and size and size * scale < 10 ** (digits - 1):
        scale *= 10
    while significant and size * scale >= 10**digits:
        scale /= 10
    return math.floor(size * scale + Fraction(1, 2)) / scale * (1 if number >= 0 else -1)
