"""Whether the facts can all hold, and if not, which of them conflict."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.conflicts import Doubt, conflict_among, minimal_conflict
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.evaluator import NetworkEvaluator
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Claim, Edges, Fact, terms_of
from symprob.model.distributions import Draw
from symprob.model.facts import FactBase
from symprob.model.rewrite import scopes
from symprob.model.terms import Const, Value, as_number, walk
from symprob.model.variables import Kind, Origin, not_listed

if TYPE_CHECKING:
    from symprob.inference.constraints.subproblems import Subproblem

_OTHER_SIZES = (3, 4, 5, 6, 1)


def consistent(compiled: CompiledModel) -> CompiledModel:
    """The same facts, in an instance with enough values for each variable of any size that they can all hold.

    Raises `InconsistentError` if they conflict, or asks for a variable's values if none of the sizes tried will do.
    """
    model = compiled.model
    if not _conflicts(compiled):
        return compiled
    conflict = _smallest_conflict(model, compiled.facts)
    if all(model.any_size.keys().isdisjoint(model.subjects(fact.content)) for fact in conflict):
        raise conflict_among(conflict)
    instantiated = list(filter(model.is_listed, model.any_size))
    for size in _OTHER_SIZES:
        if not _conflicts(other := CompiledModel(model.with_sizes(dict.fromkeys(instantiated, size)), compiled.facts)):
            return other
    names = (name for fact in conflict for name in model.subjects(fact.content) if name in model.any_size)
    raise not_listed(next(names), "and these facts cannot be used until they are", conflict[-1].span)


def _conflicts(compiled: CompiledModel) -> bool:
    """Whether the facts are proved to conflict. Sets `compiled.is_consistent`, and `compiled.doubt` if undecided."""
    evaluator, is_settled = NetworkEvaluator(compiled), True
    for constraint in compiled.all_constraints():
        from symprob.inference.judge import is_satisfied  # whole tables leave no constraint, and start without it

        try:
            if not is_satisfied(evaluator, constraint.claim):
                return True
        except Underdetermined:
            is_settled = False
    compiled.is_consistent = is_settled or not _some_subproblem_conflicts(compiled)
    return not compiled.is_consistent


def _some_subproblem_conflicts(compiled: CompiledModel) -> bool:
    from symprob.inference.constraints.problem import Problem
    from symprob.inference.constraints.subproblems import subproblems_of

    for subproblem in subproblems_of(compiled).all():
        constraints = [*subproblem.constraints, *compiled.facts_about(subproblem.outside)]
        try:
            with budget.allow(Share.CONSISTENCY):
                if constraints and not Problem(compiled, (), subproblem).is_consistent():
                    return True
        except (Undecided, Underdetermined) as why:
            if _has_a_sample(compiled, subproblem):
                continue
            compiled.doubt = Doubt("facts", constraints[0].spans[0].line, str(why))
    return False


def _has_a_sample(compiled: CompiledModel, subproblem: "Subproblem") -> bool:
    """Whether a plain distribution satisfies the facts, as one may where a constant such as π stops the solver."""
    from symprob.inference.constraints.witness import samples

    with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.SAMPLES):
        return any(samples(compiled, (), subproblem=subproblem))
    return False


def _smallest_conflict(model: FactBase, suspects: Sequence[Fact]) -> list[Fact]:
    """Facts that conflict, none of them needless: first no needless line, then no needless statement."""

    def conflict(groups: Sequence[Sequence[Fact]]) -> bool:
        kept = {fact for group in groups for fact in group}
        facts = [fact for fact in suspects if fact in kept]
        return _conflicts(CompiledModel(_with_room(model, facts), facts))

    facts = suspects
    for place in (lambda span: (span.source, span.line), lambda span: span):
        groups: dict[Hashable, list[Fact]] = {}
        for fact in sorted(facts, key=lambda each: not isinstance(each.content, Edges)):  # edges go last, if at all
            groups.setdefault(place(fact.span), []).append(fact)
        facts = [fact for group in minimal_conflict(list(groups.values()), conflict) for fact in group]
    return [fact for fact in suspects if fact in facts]


def _with_room(model: FactBase, facts: Sequence[Fact]) -> FactBase:
    """The model with spare values for each drawn variable whose draw is not among these facts.

    Without its draw a variable could have other values, so a conflict that rests on its values must name the draw.
    """
    drawn = {
        name for fact in facts if isinstance(fact.content, Draw) for name in fact.content.targets + fact.content.parents
    }
    claims = [fact.content for fact in facts if isinstance(fact.content, Claim)]
    numbers = [part.value for claim in claims for part in walk(*terms_of(claim)) if isinstance(part, Const)]
    whole = [int(number) for number in numbers if isinstance(number, int)]
    wider: dict[str, tuple[Value, ...]] = {}
    for name in {name for claim in claims for scope in scopes(model, claim) for name in model.under(scope)} - drawn:
        variable = model.variables[name]
        if variable.origin is Origin.DRAWN and variable.kind is not Kind.EVENT:
            spare: list[Value] = [""]
            if variable.kind is Kind.NUMBER:
                spare = [
                    *whole,
                    min(whole, default=0) - 1,
                    max([*whole, *map(as_number, variable.support.positions)]) + 1,
                ]
            wider[name] = tuple(dict.fromkeys([*variable.support.positions, *spare]))
    return model.with_values(wider)
