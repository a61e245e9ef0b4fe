"""The engine for variables that are known only by their moments, and for conditional moments as random variables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import InconsistentError, ModelError
from symprob.inference.conflicts import Doubt, conflict_among, minimal_conflict
from symprob.inference.engine import (
    Aside,
    Engine,
    LayeredEngine,
    SeparateDraws,
    Solver,
    TakenAsWhole,
    Unsupported,
    Witness,
)
from symprob.inference.evaluate import Evaluator
from symprob.inference.moments.drawn import Drawn, PlainEngineFor
from symprob.inference.moments.moment_evaluator import MomentEvaluator
from symprob.inference.moments.moment_facts import MomentFacts, by_the_algebra
from symprob.inference.moments.moment_solver import MomentSolver
from symprob.inference.moments.sample_facts import SampleFacts
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Exact, Scalar, UndefinedValue
from symprob.model.claims import Best, Edges, Fact, Goal, Independence, Query, terms_of
from symprob.model.distributions import Draw, StatedPiece
from symprob.model.facts import FactBase
from symprob.model.known_by_moments import as_real_numbers, is_drawn
from symprob.model.terms import FALSE, TRUE, MemberValue, Moment, Prob, Term, Value, free_symbols, members_in, walk
from symprob.model.variables import Kind


class MomentEngine(LayeredEngine):
    """It turns the facts and a question into claims about unknown numbers, for an engine from `plain_engine_for`.

    In its `model`, a variable of any size has any real values.
    """

    has_distributions = False

    def __init__(self, model: FactBase, facts: Sequence[Fact], plain_engine_for: PlainEngineFor) -> None:
        self.model, self.facts = as_real_numbers(model), facts
        self._stated, self._plain_engine_for = model, plain_engine_for
        self._drawn = Drawn(model, facts, plain_engine_for)
        self._tabled = self._drawn.engine

    @cached_property
    def _givens(self) -> MomentFacts:
        return by_the_algebra(lambda: MomentFacts(self._drawn))

    def under(self, facts: Sequence[Fact], *goals: Goal) -> "MomentEngine":
        return MomentEngine(self._stated, facts, self._plain_engine_for)

    def at(self, instance: FactBase) -> Engine:
        return self

    def check_consistency(self) -> Doubt | None:
        doubt = self._tabled.check_consistency()
        try:
            if not self.conflicts():
                is_shown = self._givens.problem().has_a_theorem or any(self.samples())
                return doubt or (None if is_shown else self._doubt("no distribution with these moments was found"))
        except Undecided as why:
            return self._doubt(str(why))

        def conflict(facts: Sequence[Fact]) -> bool:
            with suppress(Undecided, ModelError):
                return self.under(facts).conflicts()
            return False

        raise conflict_among(minimal_conflict(list(self.facts), conflict))

    def _doubt(self, reason: str) -> Doubt:
        return Doubt("facts", self.facts[0].span.line, reason)

    def conflicts(self) -> bool:
        """Whether the facts on moments are proved to conflict. Raises `Undecided` if the solver cannot tell."""
        problem = by_the_algebra(self._givens.problem)
        if not problem.claims or FALSE in problem.claims:
            return bool(problem.claims)
        try:
            doubt = problem.engine(*problem.claims).check_consistency()
        except InconsistentError:
            return True
        if doubt:
            raise Undecided(doubt.reason)
        return False

    def prepare(self) -> None:
        self._tabled.prepare()

    def forget_gates(self) -> None:
        self._tabled.forget_gates()
        self.model = as_real_numbers(self._stated)
        vars(self).pop("_givens", None)

    def tidied(self, number: Scalar) -> Exact:
        return self._tabled.tidied(number)

    def for_working(self, term: Term) -> Engine:
        is_plain = isinstance(term, Prob) and is_drawn(self._stated, term)
        drawn = self._drawn.engine_with((), [term]) if is_plain else self
        return drawn if is_plain and drawn.fixed_value(term) is not None else self

    def in_basic_moments(self, term: Term, with_facts: bool = False) -> Term:
        if not with_facts:
            facts = [each for each in self.facts if isinstance(each.content, Independence | Draw | Edges)]
            return self.under([*facts, *self._drawn.facts]).in_basic_moments(term, with_facts=True)
        algebra = self._givens.algebra
        return by_the_algebra(lambda: algebra.written_out(term))

    def asides(self, query: Query) -> list[Aside]:
        parts = walk(query) if isinstance(query, Term) else ()
        is_corrected = any(isinstance(each, Moment) and each.kind == "continuity" for each in parts)
        draws = (fact.content for fact in self.facts if isinstance(fact.content, Draw))
        roots = {each.targets for each in draws if not each.parents and not isinstance(each.law, StatedPiece)}
        found = self._tabled.asides(TRUE)
        if len(roots) > 1 or self._stated.chains.are_run_by(query):
            found.append(SeparateDraws())
        return [*found, TakenAsWhole()] if is_corrected else found

    @property
    def known(self) -> Mapping[str, Value]:
        return self._tabled.known

    def ancestors(self, names: Sequence[str]) -> list[str]:
        return self._tabled.ancestors(names)

    def evaluator(self) -> Evaluator:
        return MomentEvaluator(self.model, lambda: self._givens)

    def solver(self, *goals: Goal) -> Solver:
        return MomentSolver(self, self._givens, goals)

    def fixed_value(self, term: Term, share: Fraction = Share.FIXED_VALUE) -> Value | None:
        with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(share):
            if not free_symbols(term) and MomentSolver(self, self._givens, [term]).is_seen_to_vary(term):
                return None
        return super().fixed_value(term, share)

    def is_seen_to_vary(self, term: Term, with_parameters: bool) -> bool:
        """Never by samples, which are costly to make; `fixed_value` has a quicker way."""
        return False

    def samples(self, *goals: Goal) -> Iterator[Witness]:
        return MomentSolver(self, self._givens, goals).samples()

    def unknowns(self, *goals: Goal) -> list[str]:
        return [name for goal in goals for name in self._stated.subjects(goal) if name in self._stated.any_size]

    def completed(self, witness: Witness | None, goals: Sequence[Goal]) -> Witness:
        if (found := witness or next(self.samples(*goals), None)) is None:
            raise Undecided("no distribution with these moments was found")
        return found


def sample_engine(
    model: FactBase, facts: Sequence[Fact], said: Sequence[Query], plain_engine_for: PlainEngineFor
) -> MomentEngine | None:
    """The engine for moments of families of unknown size. None unless their members may have any real values."""
    schemas = model.families.about(model, *said)
    asked = tuple(term for each in said if not isinstance(each, Best) for term in terms_of(each))
    parts = list(walk(*asked, *(term for schema in schemas for term in schema.terms)))
    families = [model.families.by_name.get(each.family) for each in members_in(*parts)]
    if not families or not all(each and each.member and each.member.kind is Kind.OPEN for each in families):
        return None
    if any(isinstance(each, MemberValue) for each in parts) or any(map(model.families.family_of, model.variables)):
        return None
    if not any(isinstance(each, Moment) for each in parts) or any(isinstance(each, Best) for each in said):
        return None
    try:
        engine = MomentEngine(model, [*facts, *SampleFacts(model, schemas, asked).facts], plain_engine_for)
    except Unsupported:
        return None
    engine.check_consistency()
    return engine
