"""The engines, and the choice among them. The solver is imported only when the tables fall short."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from symprob.inference.conflicts import Doubt
from symprob.inference.engine import Engine, Needs, Solver, Witness
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.evaluator import InstanceEvaluator, NetworkEvaluator
from symprob.inference.tables import CPT
from symprob.model.claims import Best, Fact, Goal, Query, Relation, terms_of
from symprob.model.distributions import Draw
from symprob.model.facts import FactBase
from symprob.model.support import AnySize
from symprob.model.terms import ConditionalMoment, Value, has_entropy, walk

if TYPE_CHECKING:
    from symprob.maths.factors.factor import Factor

_FIRST_SIZE = 2  # the smallest at which a variable can depend on another
_NO_QUESTION = Needs()


class FiniteEngine(Engine):
    """Variables with listed values: exact elimination where the tables are whole, and else polynomial conditions."""

    def __init__(self, model: FactBase, facts: Sequence[Fact], compiled: CompiledModel | None = None) -> None:
        self.model, self.facts = model, facts
        self._compiled = compiled or CompiledModel(model, facts)

    def extended(self, facts: Sequence[Fact]) -> Engine:
        """The engine for facts that start with these, whose variables have kept their values."""
        return FiniteEngine(self.model, facts, self._compiled.extended(facts))

    def under(self, facts: Sequence[Fact], *goals: Goal) -> Engine:
        model, own = self.model, set(self.facts)
        added = (*(fact.content for fact in facts if fact not in own), *goals)
        names = [name for each in added for name in model.subjects(each)]
        sizes = {name: len(self.instance.values(name)) for name in filter(self.instance.is_listed, model.any_size)}
        return engine_for(model, facts, [*sizes, *names], sizes, Needs(any(map(model.takes_calculus, goals))))

    def check_consistency(self) -> Doubt | None:
        from symprob.inference.constraints.consistency import consistent

        self._compiled = consistent(self._compiled)
        return self._compiled.doubt

    def forget_gates(self) -> None:
        self.model.forget_gates()
        self.instance.forget_gates()

    @property
    def known(self) -> Mapping[str, Value]:
        return self._compiled.known

    @property
    def parents(self) -> Mapping[str, Collection[str]]:
        return self._compiled.parents

    @property
    def tables(self) -> Mapping[str, CPT]:
        return self._compiled.tables

    def ancestors(self, names: Sequence[str]) -> list[str]:
        return list(map(str, self._compiled.network.ancestors(names)))

    def posterior(self, target: str, observed: Mapping[str, Value]) -> dict[Value, int]:
        """Weights in proportion to the target's posterior, given values of variables. All of these are in `tables`."""
        return self._compiled.network.posterior(target, observed)

    def factors(self, names: Sequence[str]) -> "list[tuple[Factor, str]]":
        return self._compiled.network.factors(names)

    def chain_rule(self, outside: Sequence[str]) -> Iterator[tuple[str, CPT | tuple[str, ...]]]:
        implied, _ = self._compiled.implied(outside, list(self.tables))
        before = list(implied.anchors)
        for name in dict.fromkeys([*implied.tables, *implied.variables]):
            yield name, implied.tables.get(name) or tuple(before)
            before.append(name)

    def evaluator(self) -> Evaluator:
        return NetworkEvaluator(self._compiled)

    def solver(self, *goals: Goal) -> Solver:
        from symprob.inference.constraints.solver import ConstraintSolver

        return ConstraintSolver(self, self._compiled, goals)

    def samples(self, *goals: Goal) -> Iterator[Witness]:
        from symprob.inference.constraints.witness import samples

        return samples(self._compiled, goals)

    def unknowns(self, *goals: Goal) -> list[str]:
        from symprob.inference.constraints.subproblems import subproblems_of

        return subproblems_of(self._compiled).touched_by(goals).names

    def simplest(self, witness: Witness, goals: Sequence[Goal], serves: Callable[[Witness], bool]) -> Witness:
        from symprob.inference.constraints.witness import simplest

        is_own = witness.model is self.instance
        return simplest(self._compiled if is_own else CompiledModel(witness.model, self.facts), witness, goals, serves)

    def from_two_coins(self, witness: Witness, goals: Sequence[Goal]) -> Iterator[Witness]:
        from symprob.inference.constraints.coins import from_two_coins

        is_own = witness.model is self.instance
        return from_two_coins(self._compiled if is_own else CompiledModel(witness.model, self.facts), goals)

    def completed(self, witness: Witness | None, goals: Sequence[Goal]) -> Witness:
        from symprob.inference.constraints.witness import completed_witness

        model = witness.model if witness else self.instance
        rest = dict.fromkeys(_of_any_size(model, model.any_size), _FIRST_SIZE)
        return completed_witness(self._compiled, witness, goals, model.with_sizes(rest))

    def at(self, instance: FactBase) -> Engine:
        return FiniteEngine(instance, self.facts)


class AnySizeEngine(FiniteEngine):
    """Facts in which some variable may have any number of values.

    It computes on one instance, in which each has a few. So its evaluator refuses any term that holds such a variable,
    and its solver gives a range only where fewer facts, which need no instance, give the same.
    """

    def __init__(self, model: FactBase, facts: Sequence[Fact], sizes: Mapping[str, int]) -> None:
        super().__init__(model.with_sizes(sizes), facts)
        self.model = model

    def prepare(self) -> None:
        """Go on to a larger instance if the facts cannot hold in the first."""
        if not self._compiled.is_consistent:
            self.check_consistency()

    @property
    def instance(self) -> FactBase:
        return self._compiled.model

    def evaluator(self) -> Evaluator:
        return InstanceEvaluator(self._compiled)

    def relaxed(self) -> Engine:
        from symprob.inference.constraints.problem import without_any_size

        return self.under(without_any_size(self._compiled))


def needs_of(model: FactBase, facts: Iterable[Fact], said: Sequence[Query]) -> Needs:
    """What these questions need, with the facts that bear on them."""
    chain = any(map(model.chains.are_run_by, said))
    if _is_for_moments(model, facts, said):  # one engine serves every such question
        return Needs(chain=chain, moments=True)
    return Needs(any(map(model.takes_calculus, said)), chain, moments=False)


def engine_for(
    model: FactBase,
    facts: Sequence[Fact],
    names: Collection[str],
    sizes: Mapping[str, int] | None = None,
    needs: Needs = _NO_QUESTION,
    earlier: Engine | None = None,
) -> Engine:
    """The engine that suits the supports of `names`, which are all the variables in the facts and the questions.

    `sizes` may say with how many values to start, for variables that may have any number. `earlier` may be
    an engine for the first of the facts, whose variables have not changed since.
    """
    if _is_for_moments(model, facts, ()) if needs.moments is None else needs.moments:
        from symprob.inference.moments.moment_engine import MomentEngine

        return MomentEngine(model, facts, _for_what_is_drawn)
    if needs.chain or model.chains.are_needed(facts):
        from symprob.inference.markov.chain_engine import ChainEngine

        return ChainEngine(model, facts, engine_for)
    if needs.calculus or (model.calculus_facts and any(_takes_calculus(model, fact) for fact in facts)):
        from symprob.inference.density.formula_engine import FormulaEngine

        return FormulaEngine(model, facts, engine_for)
    if any_size := _of_any_size(model, names):
        return AnySizeEngine(model, facts, {name: (sizes or {}).get(name, _FIRST_SIZE) for name in any_size})
    if type(earlier) is FiniteEngine and earlier.model is model:
        return earlier.extended(facts)
    return FiniteEngine(model, facts)


def engine_for_families(model: FactBase, facts: Sequence[Fact], said: Sequence[Query]) -> Engine | None:
    """The engine for families of unknown size, if their members are all drawn, or known only by their moments."""
    from symprob.inference.density.family_engine import family_engine

    is_drawn = not (model.chains.are_needed(facts, said) or _is_for_moments(model, facts, said))
    if is_drawn and (engine := family_engine(model, facts, said, engine_for)):
        return engine
    from symprob.inference.moments.moment_engine import sample_engine

    return sample_engine(model, facts, said, _for_what_is_drawn)


def _takes_calculus(model: FactBase, fact: Fact) -> bool:
    """A draw need not be one that the model has filed, since `check` tries misreadings of them."""
    is_a_new_draw = isinstance(fact.content, Draw) and fact not in model.topics.of_fact
    return model.takes_calculus(fact.content) if is_a_new_draw else fact in model.calculus_facts


def _is_for_moments(model: FactBase, facts: Iterable[Fact], said: Sequence[Query]) -> bool:
    """Whether the facts and the questions have a variable that is known only by its moments, or a conditional one."""
    if not (model.any_size or model.conditionals or model.chains):
        return False
    if model.entropies:  # which take their variables to have finitely many values
        facts = list(facts)
        goals = said or [fact.content for fact in facts if isinstance(fact.content, Relation)]
        terms = [term for each in goals if not isinstance(each, Best) for term in terms_of(each)]
        if has_entropy(*terms) and not any(isinstance(part, ConditionalMoment) for part in walk(*terms)):
            return False
    from symprob.model.known_by_moments import takes_moments

    return takes_moments(model, facts, said)


def _for_what_is_drawn(model: FactBase, facts: Sequence[Fact], goals: Sequence[Goal]) -> Engine:
    """For facts that the model need not have, and that are about no variable of any size."""
    said = (*goals, *(fact.content for fact in facts if fact not in model.topics.of_fact))
    return engine_for(model, facts, (), needs=Needs(any(map(model.takes_calculus, said)), moments=False))


def _of_any_size(model: FactBase, names: Collection[str]) -> list[str]:
    """Of these names, the variables that have no values here, not even in an instance."""
    found = (name for name in names if name in model.any_size) if model.any_size else ()
    return [name for name in found if isinstance(model.variables[name].support, AnySize)]
