"""The engine for variables with infinitely many values, and for integrals, series, densities and quantiles."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property

from sympy import Expr

from symprob import budget
from symprob.errors import InconsistentError, ModelError
from symprob.inference.conflicts import Doubt
from symprob.inference.density.allowed import Allowed, allowed_by
from symprob.inference.density.asides import asides_on
from symprob.inference.density.closed_forms import ClosedForms
from symprob.inference.density.estimate_solver import EstimateSolver
from symprob.inference.density.formula_evaluator import FormulaEvaluator
from symprob.inference.density.formula_solver import FormulaSolver, ParameterValues
from symprob.inference.density.joint_law import JointLaw, ancestry, beyond_tables
from symprob.inference.density.truths import with_symbols
from symprob.inference.engine import Aside, Engine, LayeredEngine, Witness
from symprob.inference.evaluate import Evaluator
from symprob.maths.calculus.regions import Region
from symprob.maths.numbers import Exact, Scalar, from_sympy, to_sympy
from symprob.maths.sympy_guard import sympy_lock
from symprob.model.claims import Edges, Fact, Goal, Query, Relation
from symprob.model.distributions import Draw, law_terms
from symprob.model.facts import FactBase
from symprob.model.terms import Term, Value, is_argmax, parameters_in

EngineFor = Callable[[FactBase, Sequence[Fact], Collection[str]], Engine]


class FormulaEngine(LayeredEngine):
    """It answers only where the facts give one distribution for each value of the parameters, and then by a formula.

    The variables that tables describe are left to an engine from `finite_engine_for`.
    """

    def __init__(
        self,
        model: FactBase,
        facts: Sequence[Fact],
        finite_engine_for: EngineFor,
        untabled_facts: Collection[Fact] = (),
    ) -> None:
        self.model, self.facts, self._finite_engine_for = model, facts, finite_engine_for
        subjects = {fact: model.subjects(fact.content) for fact in facts}
        self._variables = {fact: [name for name in its if name in model.variables] for fact, its in subjects.items()}
        names = list(dict.fromkeys(name for its in self._variables.values() for name in its))
        untabled = beyond_tables(model, names)
        for_tables = [
            fact
            for fact, its in self._variables.items()
            if fact not in model.calculus_facts and fact not in untabled_facts and untabled.isdisjoint(its)
        ]
        left_to_tables = [fact for fact in for_tables if self._variables[fact]]
        left = set(left_to_tables)
        self._own = [fact for fact in facts if fact not in left]
        self._tabled = finite_engine_for(
            model, for_tables if left_to_tables else [], [name for name in names if name not in untabled]
        )
        in_tables = (name for fact in left_to_tables for name in subjects[fact] if name not in model.variables)
        self._in_tables = list(dict.fromkeys(in_tables))
        self._law = JointLaw(model, facts, self._tabled, untabled)

    @cached_property
    def _allowed(self) -> Allowed:
        return self._allowed_by(self._own)

    def _allowed_by(self, facts: Sequence[Fact]) -> Allowed:
        with sympy_lock, budget.uncounted():  # each fact has a budget of its own
            return allowed_by(self._law, facts, self._tabled, self._in_tables)

    @cached_property
    def _forms(self) -> ClosedForms:
        return ClosedForms(self._law, self._allowed)

    def under(self, facts: Sequence[Fact], *goals: Goal) -> Engine:
        return FormulaEngine(self.model, facts, self._finite_engine_for)

    def narrowed(self, *said: Query) -> Engine:
        """A question about tabled variables is not touched by what is only drawn below them or beside them."""
        model = self.model
        names = [name for each in said for name in model.subjects(each)]
        variables = [name for name in names if name in model.variables]
        if not variables or any(map(model.takes_calculus, said)) or beyond_tables(model, variables):
            return self
        tabled = {name for fact in self._tabled.facts for name in model.subjects(fact.content)}.union(names)
        for fact in (fact for fact in self._own if self._variables[fact] or fact in model.calculus_facts):
            parameters = set(model.subjects(fact.content)) - set(self._variables[fact])
            if not isinstance(fact.content, Draw | Edges) or not tabled.isdisjoint(parameters):
                return self
        return self._finite_engine_for(model, self._tabled.facts, [*variables, *ancestry(model, variables)])

    def check_consistency(self) -> Doubt | None:
        doubt = self._tabled.check_consistency()
        if (test := self._allowed.failed) and test.may_wait and test.facts[-1] is self.model.facts[-1]:
            return Doubt("a missing piece", reason=test.fault)
        self.prepare()
        return doubt or self._allowed.doubt

    def prepare(self) -> None:
        """Refuse facts that cannot hold, which until a question came may have been waiting for one more piece."""
        if (test := self._allowed.failed) is None:
            return
        span = test.facts[-1].span
        if test.is_a_model_error:
            raise ModelError(test.fault, span, "leave that case out with a condition or a range")
        blamed = self._conflict(test.facts)
        these = "this fact" if len(blamed) == 1 else "these facts together"
        raise InconsistentError(
            test.fault or f"no distribution satisfies {these}", [fact.span for fact in blamed], "check its numbers"
        )

    def _conflict(self, last: Sequence[Fact]) -> list[Fact]:
        """The facts that failed, the claims without which they would not have, and the draws that these need."""
        model, kept = self.model, list(self._own)
        for fact in (fact for fact in self._own if isinstance(fact.content, Relation) and fact not in last):
            fewer = [each for each in kept if each is not fact]
            if self._allowed_by(fewer).failed:
                kept = fewer
        claims = [fact for fact in kept if fact in last or isinstance(fact.content, Relation)]
        names = {name for fact in claims for name in model.subjects(fact.content)}
        names.update(ancestry(model, names & set(model.variables)))

        def is_needed(fact: Fact) -> bool:
            if not isinstance(draw := fact.content, Draw):
                return fact in claims
            return not names.isdisjoint([*draw.targets, *parameters_in(*law_terms(draw.law))])

        return list(filter(is_needed, self.facts))

    def forget_gates(self) -> None:
        self._tabled.forget_gates()
        vars(self).pop("_forms", None)

    def tidied(self, number: Scalar) -> Exact:
        return from_sympy(to_sympy(number))

    def regions(self, term: Term) -> list[Region]:
        return [with_symbols(each, self.model, term) for each in self._allowed.regions]

    def formula_on(self, term: Term, region: Region) -> Expr:
        return self._forms.quantities.on(region).number(term)

    def asides(self, query: Query) -> list[Aside]:
        return asides_on(query, self.facts, self._forms)

    @property
    def known(self) -> Mapping[str, Value]:
        return self._forms.known

    def ancestors(self, names: Sequence[str]) -> list[str]:
        return ancestry(self.model, names)

    def evaluator(self) -> Evaluator:
        return FormulaEvaluator(self._forms)

    def solver(self, *goals: Goal) -> FormulaSolver:
        is_a_search = any(is_argmax(each) and any(map(self.model.is_endless, each.symbols)) for each in goals)
        return (EstimateSolver if is_a_search else FormulaSolver)(self._forms, goals)

    def samples(self, *goals: Goal) -> Iterator[Witness]:
        return self.solver(*goals).samples()

    def unknowns(self, *goals: Goal) -> list[str]:
        return [each.name for each in self._forms.parameters(*goals) if each.name not in self.known]

    def completed(self, witness: Witness | None, goals: Sequence[Goal]) -> Witness:
        return witness or next(self.samples(*goals), None) or ParameterValues(self._forms, {})

    def at(self, instance: FactBase) -> Engine:
        return FormulaEngine(instance, self.facts, self._finite_engine_for)
