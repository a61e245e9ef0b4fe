"""The verdict on one exact step: by the tables, by a symbolic proof, by plain samples, and last by the solver."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, islice
from typing import Literal

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.asking import Asking
from symprob.inference.constraints.any_size import without_any_size
from symprob.inference.constraints.logs import product_of_logs
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.witness import Witness, is_satisfied, samples
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.network import Underdetermined
from symprob.inference.steps import Evaluation, Step
from symprob.inference.symbolic.normal_form import Marginals, NotSymbolic, with_plain_sums
from symprob.inference.symbolic.prove import Proof, prove
from symprob.maths.conditions import every, signs
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Edges, Independence
from symprob.model.facts import FactBase
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Op,
    RandomVar,
    Term,
    ValueSymbol,
    children,
    has_probability,
    mentioned,
    parameters_in,
)

MOST_VALUES = 4
_MOST_TO_WIDEN_ALONE = 6

_FEW = 24


# § Variables with any number of values: a failure at one size refutes, and only sometimes does one size prove.


def widened(model: FactBase, names: Sequence[str]) -> Iterator[FactBase]:
    """More values for one variable at a time, which keeps a counterexample small, and then for all."""
    choices = dict.fromkeys([*((name,) for name in names[:_MOST_TO_WIDEN_ALONE]), tuple(names)])
    for size in range(3, MOST_VALUES + 1):
        for some in choices:
            yield model.with_values(dict.fromkeys(some, tuple(range(1, size + 1))))


def typical_instance(model: FactBase, step: Step) -> tuple[FactBase, Step] | None:
    """Sizes and a step such that, if it holds there with no facts, this step holds at every size.

    A step that only asks whether X = x, X = x', … cannot tell the other values of X apart, so one stands for them all.
    """
    if type(step) is not Step:
        return None
    with suppress(NotSymbolic):
        return _with_one_more_value(model, step), step
    with suppress(NotSymbolic):
        step = _without_sums(model, step)
        return _with_one_more_value(model, step), step
    return None


def _with_one_more_value(model: FactBase, step: Step) -> FactBase:
    symbols = dict.fromkeys(symbol for side in step.sides for symbol in _single_values(model, side))
    counts = Counter(symbol.variable for symbol in symbols)
    return model.with_values({name: tuple(range(1, count + 2)) for name, count in counts.items()})


def _single_values(model: FactBase, term: Term) -> Iterator[ValueSymbol]:
    """Raises `NotSymbolic` at any other use of a variable whose values are not listed."""
    match term:
        case Op("=" | "!=", (RandomVar(name), ValueSymbol(variable, _, _, ()) as symbol)) if (
            name == variable in model.resized
        ):
            yield symbol
            return
        case RandomVar():
            names = mentioned(term)
        case ValueSymbol():
            names = (term.variable,)
        case Aggregate():
            names = tuple(symbol.variable for symbol in term.symbols)
        case _:
            names = ()
    if not model.resized.isdisjoint(model.under([name for name in names if name in model.variables])):
        raise NotSymbolic
    for part in children(term):
        yield from _single_values(model, part)


def _without_sums(model: FactBase, step: Step) -> Step:
    """The difference is the same wherever no probability is 0, and a link that is not strict survives the limit."""
    if step.link not in ("=", "<=", ">="):
        raise NotSymbolic
    marginals = Marginals(model, None, writes_out=False)
    left, right = (marginals.of(with_plain_sums(model, side)) for side in step.sides)
    return step.between(marginals.as_term(left - right), ZERO)


@dataclass(frozen=True)
class Decision:
    verdict: Literal["proved", "provided", "rounded", "wrong", "undecided"]
    proof: Proof | None = None
    failure: Evaluation | None = None
    distribution: Witness | None = None  # where it fails; None if the tables alone show that
    reason: str = ""

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "provided", "rounded")


_NEVER_DEFINED = Decision(
    "wrong", reason="its sides are never both defined: a condition is impossible, or a divisor is 0"
)


def decide(knowledge: CompiledModel, step: Step, share: Fraction = Share.VERDICT) -> Decision:
    is_listed = not _unlisted(knowledge, step)
    try:
        with suppress(Underdetermined):
            if is_listed:
                return _by_the_tables(knowledge, step)
        with budget.allow(share):
            return _Search(knowledge, step, is_listed).ruling()
    except UndefinedValue as fault:
        return replace(_NEVER_DEFINED, reason=f"a side is undefined, since {fault.reason}")
    except (Undecided, Underdetermined) as why:
        return Decision("undecided", reason=str(why))


def _by_the_tables(knowledge: CompiledModel, step: Step) -> Decision:
    reading = step.read(Evaluator(knowledge))
    if not reading.holds:
        return Decision("wrong", failure=reading)
    if not any(has_probability(side) or parameters_in(side) for side in step.sides):
        return Decision("proved", Proof("nothing", is_general=False))
    proof = None
    with suppress(Undecided), budget.allow(Share.GROUNDS):
        proof = prove(knowledge, step) if all(map(has_probability, step.sides)) else None
    return Decision("proved", proof if proof and not proof.needs_positive else Proof("numbers", is_general=False))


class _Search:
    def __init__(self, knowledge: CompiledModel, step: Step, is_listed: bool) -> None:
        self.knowledge, self.step, self.is_listed = knowledge, step, is_listed

    def ruling(self) -> Decision:
        sampled = _sampled(self.knowledge, self.step)
        early = list(islice(sampled, 2 if self._is_small() else 0))  # cheaper than a proof that fails
        proof = prove(self.knowledge, self.step) if all(reading.holds for _, reading in early) else None
        is_proved, is_defined = proof is not None and not proof.needs_positive, False
        for distribution, reading in chain(early, sampled):
            if not reading.holds:
                return Decision("wrong", failure=reading, distribution=distribution)
            if is_proved:
                return Decision("proved", proof)
            is_defined = True
        if is_defined and (ruling := self._without_logs()):
            return ruling
        problem = Problem(self.knowledge, self.step.sides)
        is_general = self.is_listed and not problem.unlisted
        if not is_defined and not self._can_be_defined(problem):
            return _NEVER_DEFINED if is_general else self._for_any_size(problem, None, is_defined=False)
        if is_proved:
            return Decision("proved", proof)
        if not is_general:
            return self._for_any_size(problem, proof, is_defined=True)
        return self._refuted(problem) or Decision("proved", Proof(self._basis(), is_general=False))

    def _is_small(self) -> bool:
        model = self.knowledge.model
        names = model.bases(mentioned(*self.step.sides))
        is_few = len(self.knowledge.facts) <= _FEW and len(model.parents) <= _FEW
        return is_few and model.cell_count(names) <= _FEW

    def _can_be_defined(self, problem: Problem) -> bool:
        """To the solver a log is just another unknown, so it cannot show that a log of a log has a value."""
        defined, _ = self.step.conditions(problem.terms)
        if not problem.is_possible(defined):
            return False
        opaque = set(problem.terms.opaque.values())
        if any(not opaque.isdisjoint(each.polynomial.unknowns) for each in signs(defined)):
            raise Undecided("no distribution was found in which both sides are defined")
        return True

    def _without_logs(self) -> Decision | None:
        """Sums of logs compare as their products do, and the solver knows only polynomials."""
        left, right = (product_of_logs(side) for side in self.step.sides)
        if type(self.step) is not Step or left is None or right is None:
            return None
        ruling = decide(self.knowledge, self.step.between(left, right), Share.WITHOUT_LOGS)
        return ruling if ruling.verdict == "proved" else None

    def _refuted(self, problem: Problem) -> Decision | None:
        """None if it fails nowhere."""
        defined, fails = self.step.conditions(problem.terms)
        if not problem.is_possible(fails):
            return None
        positive = problem.space.positive()
        point = problem.example(every([fails, positive]), plain=True)
        is_wrong = point is not None or not problem.is_possible(every([defined, positive]))
        point = problem.example(fails, plain=True) if point is None else point
        distribution = Witness(problem.knowledge, [(problem, point or {})])
        evaluator = Evaluator(distribution)
        reading = self.step.read(evaluator)
        if reading.holds or not all(is_satisfied(evaluator, each.claim) for each in problem.space.constraints):
            raise Undecided("a counterexample failed its check in fractions")
        return Decision("wrong" if is_wrong else "provided", failure=reading, distribution=distribution)

    def _basis(self) -> str:
        knowledge = self.knowledge
        if not knowledge.facts or _holds_with_no_facts(knowledge.model, self.step):
            return "nothing"
        return "independence" if _is_structural(knowledge) else "numbers"

    def _can_be_positive(self, knowledge: CompiledModel) -> bool:
        """False is no evidence."""
        if _is_structural(knowledge):
            return True
        with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
            problem = Problem(knowledge, self.step.sides)
            return problem.example(problem.space.positive()) is not None
        return False

    def _for_any_size(self, problem: Problem, proof: Proof | None, is_defined: bool) -> Decision:
        model, at_a_zero = self.knowledge.model, None
        if is_defined and (typical := typical_instance(model, self.step)) and _holds_with_no_facts(*typical):
            return Decision("proved", Proof("nothing", is_general=True))
        if is_defined and self.is_listed and _holds_given(without_any_size(self.knowledge), self.step):
            return Decision("proved", Proof(self._basis(), is_general=False))
        names = list(dict.fromkeys([*_unlisted(self.knowledge, self.step), *problem.unlisted]))
        wider = [CompiledModel(each, self.knowledge.facts) for each in widened(model, names)]
        if proof and any(map(self._can_be_positive, [self.knowledge, *wider])):
            wider = []
        else:
            proof = None  # one that needs no zeros says nothing where the facts force one
        for distribution, reading in (found for each in wider for found in _sampled(each, self.step)):
            if not reading.holds:
                return Decision("wrong", failure=reading, distribution=distribution)
        for knowledge in [self.knowledge, *wider]:
            with suppress(Undecided), budget.allow(Share.ONE_SIZE):
                ruling = self._refuted(Problem(knowledge, self.step.sides))
                if ruling and ruling.verdict == "wrong":
                    return ruling
                at_a_zero = at_a_zero or ruling
        if proof:
            return replace(at_a_zero or Decision("provided"), proof=proof)
        raise Undecided(f"no proof was found for any number of values, and no counterexample with up to {MOST_VALUES}")


def _is_structural(knowledge: CompiledModel) -> bool:
    return all(isinstance(fact.content, Edges | Independence) for fact in knowledge.facts)


def _unlisted(knowledge: CompiledModel, step: Step) -> list[str]:
    return Asking(knowledge, []).unlisted(Op("=", step.sides))


def _sampled(knowledge: CompiledModel, step: Step) -> Iterator[tuple[Witness, Evaluation]]:
    for distribution in samples(knowledge, step.sides):
        try:
            reading = step.read(Evaluator(distribution), thorough=False)
        except UndefinedValue:
            continue
        yield distribution, reading


def _holds_with_no_facts(model: FactBase, step: Step) -> bool:
    return _holds_given(CompiledModel(model, []), step)


def _holds_given(knowledge: CompiledModel, step: Step) -> bool:
    """False is no evidence."""
    with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
        if all(reading.holds for _, reading in _sampled(knowledge, step)):
            problem = Problem(knowledge, step.sides)
            return not problem.is_possible(step.conditions(problem.terms)[1])
    return False
