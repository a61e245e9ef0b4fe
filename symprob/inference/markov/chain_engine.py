"""The engine for chains. It rewrites what is said of them, and leaves the rest to the engines that know no chain."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from symprob.errors import UnsupportedError
from symprob.inference.conflicts import Doubt
from symprob.inference.engine import (
    Aside,
    Engine,
    LayeredEngine,
    NeverDefined,
    SeparateDraws,
    Solver,
    StartMatters,
    Unsupported,
    Witness,
)
from symprob.inference.evaluate import Evaluator
from symprob.inference.markov.chain_evaluator import ChainEvaluator, as_a_formula
from symprob.inference.markov.chain_solver import ChainSolver
from symprob.inference.markov.reduction import Reduction
from symprob.inference.markov.residuals import NEVER_AGAIN, NO_VALUE, ResidualForms, linear_form
from symprob.inference.markov.underlying import EngineWithoutChains, Underlying
from symprob.maths.numbers import Exact, Scalar, UndefinedValue, is_rational, tidied
from symprob.model.chains import is_stationary
from symprob.model.claims import Best, Claim, Fact, Goal, Query, Relation, terms_of
from symprob.model.facts import FactBase
from symprob.model.functions import apply
from symprob.model.terms import (
    FALSE,
    LINKS,
    ONE,
    ZERO,
    Const,
    Term,
    Value,
    all_of,
    conjuncts,
    is_op,
    mentioned,
    op,
    replaced,
    walk,
)

if TYPE_CHECKING:
    from symprob.maths.factors.factor import Factor


class ChainEngine(LayeredEngine):
    """Exact linear algebra for distant times, limits, stationary laws and first times."""

    def __init__(self, model: FactBase, facts: Sequence[Fact], engine_for: EngineWithoutChains) -> None:
        self.model, self.facts, self._engine_for = model, facts, engine_for
        self._along = {each for each in facts if model.chains.are_run_by(each.content)}
        self._remarks: dict[Term, StartMatters] = {}
        self._state([each for each in facts if each not in self._along])

    def _state(self, plain_facts: Sequence[Fact]) -> None:
        self._stated = Underlying(self.model, plain_facts, self._engine_for)
        self._tabled = self._stated.plain

    @cached_property
    def _reduction(self) -> Reduction:
        return Reduction(self._underlying.plain.evaluator(), self._underlying.is_possible)

    @cached_property
    def _underlying(self) -> Underlying:
        if not self._along:
            return self._stated
        reduction = Reduction(self._tabled.evaluator(), self._stated.is_possible)
        return Underlying(self.model, [self._restated(each, reduction) for each in self.facts], self._engine_for)

    def _restated(self, fact: Fact, reduction: Reduction) -> Fact:
        if fact not in self._along:
            return fact
        assert isinstance(fact.content, Claim)
        try:
            links = conjuncts(reduction.reduced(as_a_formula(self.model, fact.content)))
        except UndefinedValue:
            links = (op("=", NO_VALUE, ZERO),)
        except Unsupported as why:
            raise UnsupportedError(str(why), fact.span) from None
        if self.model.takes_calculus(formula := all_of(map(_without_infinity, links))):
            raise UnsupportedError("a fact about a chain must be about known times, and compare numbers", fact.span)
        return Fact(Relation(formula), fact.span)

    def under(self, facts: Sequence[Fact], *goals: Goal) -> Engine:
        return ChainEngine(self.model, facts, self._engine_for)

    def at(self, instance: FactBase) -> Engine:
        return ChainEngine(instance, self.facts, self._engine_for)

    def check_consistency(self) -> Doubt | None:
        return self._tabled.check_consistency() or self._underlying.plain.check_consistency()

    def prepare(self) -> None:
        self._underlying.plain.prepare()

    def forget_gates(self) -> None:
        self._state(self._tabled.facts)
        for kept in ("_reduction", "_underlying"):
            vars(self).pop(kept, None)

    def tidied(self, number: Scalar) -> Exact:
        return tidied(number) if is_rational(number) else number

    def asides(self, query: Query) -> list[Aside]:
        model, terms = self.model, terms_of(query.as_argmax() if isinstance(query, Best) else query)
        stationary = mentioned(*(part for part in walk(*terms) if is_stationary(part)))
        found: list[Aside] = [each for name, each in self._reduction.long_run.classes.items() if name in stationary]
        found += dict.fromkeys(self._remarks.values())
        self._remarks.clear()
        families = [name for name in model.subjects(query) if name in model.chains]
        groups = [set(model.chains.with_sources([name])) for name in families]
        are_separate = any(one.isdisjoint(other) for one in groups for other in groups)
        return [*found, SeparateDraws()] if are_separate else found

    @property
    def known(self) -> Mapping[str, Value]:
        return self._underlying.plain.known

    def ancestors(self, names: Sequence[str]) -> list[str]:
        return self._tabled.ancestors([name for name in names if name in self.parents])

    def factors(self, names: Sequence[str]) -> "list[tuple[Factor, str]]":
        return self._tabled.factors([name for name in names if name in self.parents])

    def evaluator(self) -> Evaluator:
        evaluators: dict[Engine, Evaluator] = {}

        def evaluator_for(term: Term) -> Evaluator:
            engine = self._underlying.engine(term)
            return evaluators.get(engine) or evaluators.setdefault(engine, engine.evaluator())

        return ChainEvaluator(self._reduction, self.known, evaluator_for)

    def solver(self, *goals: Goal) -> Solver:
        return ChainSolver(self._reduction, self._underlying, self._remarks)

    def samples(self, *goals: Goal) -> Iterator[Witness]:
        return iter(())

    def unknowns(self, *goals: Goal) -> list[str]:
        names = dict.fromkeys(name for goal in goals for name in self.model.subjects(goal))
        return [name for name in names if name not in self.model.variables and name not in self.known]

    def completed(self, witness: Witness | None, goals: Sequence[Goal]) -> Witness:
        if witness is None:
            raise NeverDefined
        return witness


def _without_infinity(link: Term) -> Term:
    """A comparison in which a mean may be infinite, with the cases in which it is so decided."""
    if NEVER_AGAIN not in walk(link) or not is_op(link, *LINKS):
        return link
    if choice := next((part for part in walk(link) if is_op(part, "if") and NEVER_AGAIN in walk(part)), None):
        test, *branches = choice.operands
        then, otherwise = (_without_infinity(replaced(link, {choice: each})) for each in branches)
        truths = (op("if", each, ONE, ZERO) for each in (then, otherwise))  # only the one that is taken needs a value
        return op("=", op("if", test, *truths), ONE)
    sides = [ResidualForms({}, {}).rebuilt(each) for each in link.operands]
    if NO_VALUE in sides:
        return FALSE
    forms = [linear_form(each) for each in sides]
    if any(key != NEVER_AGAIN and NEVER_AGAIN in walk(key) for form in forms for key in form):
        return link
    left, right = (form.get(NEVER_AGAIN, 0) for form in forms)
    return Const(apply(link.operator, left, right)) if left or right else op(link.operator, *sides)
