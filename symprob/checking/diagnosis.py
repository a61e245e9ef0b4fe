"""What a wrong step looks like, and what would have made it true. None of this bears on the verdict."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations, islice

from symprob import limits
from symprob.checking.deciding import Ruling, decide
from symprob.checking.decimals import written
from symprob.checking.faults import WORDS, misreadings
from symprob.checking.numbers import Numbers
from symprob.checking.rounding import is_early_rounding
from symprob.checking.steps import Step
from symprob.exact.arithmetic import NoValue, order
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.laws.rewrites import chance
from symprob.laws.settings import probabilities_in, replaced, setting_of
from symprob.limits import Undecided
from symprob.model.claims import Claim, Disjoint, Fact, Independence
from symprob.model.terms import (
    TRUE,
    Const,
    Each,
    Op,
    Over,
    Prob,
    Ref,
    Term,
    all_of,
    conjuncts,
    mentioned,
    op,
    walk,
    with_children,
)
from symprob.model.variables import Kind
from symprob.resolving.lookup import bare_variable
from symprob.solving.consistency import is_satisfied
from symprob.source import NOWHERE

_MOST_MISREADINGS = 300
_MOST_ASSUMPTIONS = 10
_MOST_VARIABLES = 5


@dataclass
class Diagnosis:
    mistakes: list[str] = field(default_factory=list)
    assumption: Claim | None = None


class _Doctor:
    def __init__(self, numbers: Numbers, step: Step, ruling: Ruling) -> None:
        self.numbers, self.knowledge, self.step = numbers, numbers.knowledge, step
        self.evaluator = Evaluator(ruling.distribution or numbers.knowledge)
        self.is_fixed = ruling.distribution is None
        self.found = Diagnosis()

    def _is_true(self, step: Step) -> bool:
        """Most guesses already fail in the counterexample."""
        with suppress(NoValue, Unsettled):
            reading, final = step.read(self.evaluator, thorough=False), written(step.right)
            if final and step.link == "=" and final.rounds(reading.left):
                return (value := self.numbers.fixed(step.left)) is not None and final.rounds(value)
            return reading.holds and decide(self.knowledge, step, 1 / 10).holds
        return False

    def misread_laws(self) -> None:
        step, setting = self.step, setting_of(self.knowledge, self.step.sides)
        summed = {id(p) for s in walk(*step.sides) if _is_a_sum(s) for p in walk(s) if isinstance(p, Prob)}
        for side, other in (step.sides, step.sides[::-1]):
            terms, others = probabilities_in(side), probabilities_in(other)
            guesses = (
                (term, each) for term in terms for each in misreadings(term, setting, others, id(term) in summed)
            )
            for term, guess in islice(guesses, _MOST_MISREADINGS):
                changed = replaced(side, term, guess.result)
                is_new = guess.rule not in self.found.mistakes
                if is_new and self._is_true(
                    step.between(*((changed, other) if side is step.left else (other, changed)))
                ):
                    self.found.mistakes.append(guess.rule)
                    self.found.assumption = self.found.assumption or _about_variables(guess.assumes)

    def misquoted_numbers(self) -> None:
        values = [value for term in probabilities_in(self.step.left) if (value := self.numbers.fixed(term)) is not None]
        stated = [value for value in values if any(order(value, each) == 0 for each in self.numbers.given())] or values
        is_one_number = not isinstance(self.step.right, Op) or _is_a_fraction(self.step.right)
        if is_one_number and not (
            len(values) == 1 and isinstance(self.step.left, Prob) and values[0] in self.numbers.given()
        ):
            return
        quoted = [
            part for part in walk(self.step.right, stop=(Prob,)) if isinstance(part, Const) or _is_a_fraction(part)
        ]
        for part, value in islice(((part, value) for part in quoted for value in stated), _MOST_MISREADINGS):
            if self._is_true(self.step.between(self.step.left, _with(self.step.right, part, Const(value)))):
                self.found.mistakes.append("wrong-given")
                return

    def missing_assumption(self) -> None:
        model = self.knowledge.model
        names = [Ref(name) for name in mentioned(*self.step.sides)]
        for claim in islice(
            filter(self._is_broken, _assumptions(names)), _MOST_ASSUMPTIONS if len(names) <= _MOST_VARIABLES else 0
        ):
            supposed = Knowledge(model, [*self.knowledge.facts, Fact(claim, NOWHERE)])
            if decide(supposed, self.step, 1 / 10).holds:
                self.found.assumption = claim
                self.found.mistakes.append("assumed-independence")
                return

    def _is_broken(self, claim: Claim) -> bool:
        return not is_satisfied(self.evaluator, claim)

    def kinds_of_independence(self) -> None:
        claim = self.found.assumption
        groups = (
            claim.groups
            if isinstance(claim, Independence)
            else tuple(zip(claim.events, strict=True))
            if isinstance(claim, Disjoint)
            else ()
        )
        if not groups or len(names := mentioned(*(term for group in groups for term in group))) > _MOST_VARIABLES:
            return
        given = set(mentioned(*claim.given, claim.condition)) if isinstance(claim, Independence) else set()
        others = [
            name
            for name in self.knowledge.model.subjects(op("=", *self.step.sides))
            if name in self.knowledge.model.variables
        ]
        others += [
            name
            for fact in self.knowledge.facts[:20]
            for name in self.knowledge.model.subjects(fact.content)
            if name in self.knowledge.model.variables
        ]
        first, second = mentioned(*groups[0])[0], mentioned(*groups[-1])[0]
        if isinstance(claim, Disjoint):
            self.found.mistakes += ["independent-as-disjoint"] * self._are_independent(first, second, ())
        elif len(names) > 2 and all(self._are_independent(a, b, tuple(given)) for a, b in combinations(names, 2)):
            self.found.mistakes.append("pairwise-vs-mutual")
        else:
            conditions = [(), *((name,) for name in dict.fromkeys(others) if name not in names)][:_MOST_VARIABLES]
            elsewhere = any(set(each) != given and self._are_independent(first, second, each) for each in conditions)
            self.found.mistakes += ["marginal-vs-conditional-independence"] * elsewhere

    def _are_independent(self, a: str, b: str, given: tuple[str, ...]) -> bool:
        x, y, *z = (
            Ref(n) if self.knowledge.model.variables[n].kind is Kind.EVENT else op("=", Ref(n), Each(n))
            for n in (a, b, *given)
        )
        return a != b and self._is_true(Step(chance([x, y], z), "=", op("*", chance([x], z), chance([y], z))))


def _is_a_sum(term: Term) -> bool:
    is_total = (
        isinstance(term, Op)
        and term.operator == "+"
        and all(isinstance(p, Op) and p.operator == "*" for p in term.operands)
    )
    return is_total or (isinstance(term, Over) and term.operator == "sum")


def _is_a_fraction(term: Term) -> bool:
    return (
        isinstance(term, Op)
        and term.operator == "/"
        and all(isinstance(p, Const) and not written(p) for p in term.operands)
    )


def _with(term: Term, old: Term, new: Term) -> Term:
    return new if term is old else with_children(term, lambda part: _with(part, old, new))


def _about_variables(claim: Claim | None) -> Claim | None:
    """Independence at each value of some symbols is independence of their variables."""
    if not isinstance(claim, Independence):
        return claim

    def plain(event: Term) -> list[Term]:
        return [Ref(name) if (name := bare_variable(part)) else part for part in conjuncts(event)]

    given = plain(claim.condition)
    each = tuple(part for part in given if isinstance(part, Ref))
    groups = tuple(tuple(plain(group[0])) for group in claim.groups)
    return Independence(groups, each, all_of(part for part in given if part not in each))


def _assumptions(variables: list[Ref]) -> Iterator[Claim]:
    for size in range(3):
        for a, b in combinations(variables, 2):
            for given in combinations([each for each in variables if each not in (a, b)], size):
                yield Independence(((a,), (b,)), given, TRUE)
        if size == 0 and len(variables) > 2:
            yield Independence(tuple(zip(variables, strict=True)), (), TRUE)


def diagnose(numbers: Numbers, step: Step, ruling: Ruling) -> Diagnosis:
    doctor, before = _Doctor(numbers, step, ruling), probabilities_in(step.left)
    found, is_an_equation = doctor.found, step.link == "="
    with suppress(Undecided, Unsettled), limits.solver_budget():
        doctor.misread_laws()
        if is_an_equation and before and not found.mistakes:
            doctor.misquoted_numbers()
        if not found.mistakes and not doctor.is_fixed and all(map(probabilities_in, step.sides)):
            doctor.missing_assumption()
        doctor.kinds_of_independence()
        if is_an_equation and "wrong-given" not in found.mistakes and is_early_rounding(numbers, step):
            found.mistakes = found.mistakes or ["early-rounding"]
    is_only_algebra = set(before) == set(probabilities_in(step.right)) and is_an_equation
    found.mistakes = found.mistakes or ["arithmetic"] * (is_only_algebra or not before)
    return Diagnosis([name for name in WORDS if name in found.mistakes], found.assumption)
