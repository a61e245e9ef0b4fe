"""The verdict on one exact step: by the tables, by a symbolic proof, by plain samples, and last by the solver."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from symprob import limits
from symprob.algebra.conditions import every
from symprob.answering.drafts import Asking
from symprob.checking.proving import Proof, prove
from symprob.checking.steps import Reading, Step
from symprob.exact.arithmetic import NoValue
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.limits import Undecided
from symprob.model.claims import Edges, Independence
from symprob.model.stated import Stated
from symprob.model.terms import Each, Op, Over, Ref, has_probability, parameters_in, walk
from symprob.resolving.lookup import bare_variable
from symprob.solving.consistency import is_satisfied
from symprob.solving.distribution import Distribution
from symprob.solving.problem import Problem
from symprob.solving.sampling import samples

MOST_VALUES = 4


@dataclass(frozen=True)
class Ruling:
    verdict: Literal["proved", "provided", "rounded", "wrong", "undecided"]
    proof: Proof | None = None
    failure: Reading | None = None
    distribution: Distribution | None = None  # where it fails; None if the tables alone show that
    reason: str = ""

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "provided", "rounded")


_NEVER_DEFINED = Ruling(
    "wrong", reason="its sides are never both defined: a condition is impossible, or a divisor is 0"
)


def decide(knowledge: Knowledge, step: Step, share: float = 1) -> Ruling:
    is_listed = not Asking(knowledge, []).unlisted(Op("=", step.sides))
    try:
        with suppress(Unsettled):
            if is_listed:
                return _by_the_tables(knowledge, step)
        with limits.solver_budget(share):
            return _Search(knowledge, step, is_listed).ruling()
    except NoValue as fault:
        return replace(_NEVER_DEFINED, reason=f"a side is undefined, since {fault.reason}")
    except (Undecided, Unsettled) as why:
        return Ruling("undecided", reason=str(why))


def _by_the_tables(knowledge: Knowledge, step: Step) -> Ruling:
    reading = step.read(Evaluator(knowledge))
    if not reading.holds:
        return Ruling("wrong", failure=reading)
    if not any(has_probability(side) or parameters_in(side) for side in step.sides):
        return Ruling("proved", Proof("nothing", is_general=False))
    proof = None
    with suppress(Undecided), limits.solver_budget(1 / 5):
        proof = prove(knowledge, step) if all(map(has_probability, step.sides)) else None
    return Ruling("proved", proof if proof and not proof.needs_positive else Proof("numbers", is_general=False))


class _Search:
    def __init__(self, knowledge: Knowledge, step: Step, is_listed: bool) -> None:
        self.knowledge, self.step, self.is_listed = knowledge, step, is_listed

    def ruling(self) -> Ruling:
        proof = prove(self.knowledge, self.step)
        for distribution, reading in self._sampled(self.knowledge):
            if not reading.holds:
                return Ruling("wrong", failure=reading, distribution=distribution)
            if proof and not proof.needs_positive:
                return Ruling("proved", proof)
        problem = Problem(self.knowledge, self.step.sides)
        defined, _ = self.step.conditions(problem.terms)
        is_general = self.is_listed and not problem.unlisted
        if not problem.is_possible(defined):
            return _NEVER_DEFINED if is_general else self._for_any_size(None)
        if proof and not proof.needs_positive:
            return Ruling("proved", proof)
        if not is_general:
            return self._for_any_size(proof)
        return self._refuted(problem) or Ruling("proved", Proof(self._basis(), is_general=False))

    def _sampled(self, knowledge: Knowledge) -> Iterator[tuple[Distribution, Reading]]:
        for distribution in samples(knowledge, self.step.sides):
            try:
                reading = self.step.read(Evaluator(distribution), thorough=False)
            except NoValue:
                continue
            yield distribution, reading

    def _refuted(self, problem: Problem) -> Ruling | None:
        """None if it fails nowhere."""
        defined, fails = self.step.conditions(problem.terms)
        if not problem.is_possible(fails):
            return None
        positive = problem.space.positive()
        point = problem.example(every([fails, positive]), plain=True)
        is_wrong = point is not None or not problem.is_possible(every([defined, positive]))
        point = problem.example(fails, plain=True) if point is None else point
        distribution = Distribution(problem.knowledge, [(problem, point or {})])
        evaluator = Evaluator(distribution)
        reading = self.step.read(evaluator)
        if reading.holds or not all(is_satisfied(evaluator, each.claim) for each in problem.space.constraints):
            raise Undecided("a counterexample failed its check in fractions")
        return Ruling("wrong" if is_wrong else "provided", failure=reading, distribution=distribution)

    def _basis(self) -> str:
        knowledge = self.knowledge
        if not knowledge.facts or self._holds_without(Knowledge(knowledge.model, [])):
            return "nothing"
        return (
            "independence" if all(isinstance(f.content, Edges | Independence) for f in knowledge.facts) else "numbers"
        )

    def _holds_without(self, fewer: Knowledge) -> bool:
        with suppress(Undecided), limits.solver_budget(1 / 10):
            if all(reading.holds for _, reading in self._sampled(fewer)):
                problem = Problem(fewer, self.step.sides)
                return not problem.is_possible(self.step.conditions(problem.terms)[1])
        return False

    def _for_any_size(self, proof: Proof | None) -> Ruling:
        """Variables that may have any number of values: a failure at one size refutes, but no one size proves."""
        model, at_a_zero = self.knowledge.model, None
        if self._is_about_single_values() and self._holds_without(Knowledge(model, [])):
            return Ruling("proved", Proof("nothing", is_general=True))
        instances = [self.knowledge, *(Knowledge(each, self.knowledge.facts) for each in self._sizes() if not proof)]
        for distribution, reading in (found for each in instances[1:] for found in self._sampled(each)):
            if not reading.holds:
                return Ruling("wrong", failure=reading, distribution=distribution)
        for knowledge in instances:
            with suppress(Undecided), limits.solver_budget(1 / 4):
                ruling = self._refuted(Problem(knowledge, self.step.sides))
                if ruling and ruling.verdict == "wrong":
                    return ruling
                at_a_zero = at_a_zero or ruling
        if proof:
            return replace(at_a_zero or Ruling("provided"), proof=proof)
        raise Undecided(f"no proof was found for any number of values, and no counterexample with up to {MOST_VALUES}")

    def _is_about_single_values(self) -> bool:
        """Then `X = x` is just an event, and with no facts to keep, two values can stand for any number."""
        parts = list(walk(*self.step.sides))
        compared = sum(isinstance(part, Op) and bare_variable(part) is not None for part in parts)
        resized = sum(
            isinstance(part, Ref)
            and not self.knowledge.model.resized.isdisjoint(self.knowledge.model.under([part.name]))
            for part in parts
        )
        symbols = sum(isinstance(part, Each) for part in parts)
        return (
            type(self.step) is Step
            and compared == resized == symbols
            and not any(isinstance(part, Over) for part in parts)
        )

    def _sizes(self) -> Iterator[Stated]:
        model = self.knowledge.model
        names = list(
            dict.fromkeys(
                [
                    *Asking(self.knowledge, []).unlisted(Op("=", self.step.sides)),
                    *Problem(self.knowledge, self.step.sides).unlisted,
                ]
            )
        )
        for size in range(3, MOST_VALUES + 1):
            for some in dict.fromkeys([*zip(names[:6], strict=True), tuple(names)]):
                yield model.with_values(dict.fromkeys(some, tuple(range(1, size + 1))))
