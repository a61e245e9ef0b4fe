"""One `check` to its marked steps. The caller holds it to the limits, and takes back what it supposes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.model.claims import RoundedResult
from symprob.model.facts import FactBase
from symprob.model.terms import TRUE, Const, Term
from symprob.model.unparse import Unparsed
from symprob.render.notes import smoothing_used
from symprob.resolve import statements
from symprob.resolve.statements import chain, chain_range
from symprob.resolve.unstated_names import names_to_make_whole, refuse_unstated, undefined_names
from symprob.results import WORST_FIRST, Answer, Derivation
from symprob.syntax import ast
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.reporting import check
from symprob.teaching.check.rounding.candidates import rounded_results
from symprob.workspace import Bound, Workspace


def verdict_on(
    workspace: Workspace, statement: ast.Check, bound: Bound, hints: bool = False
) -> tuple[Answer, list[RoundedResult]]:
    """The verdict on a derivation, and the rounded results that later ones may use.

    With `hints` it gives nothing away: no value, no counterexample, and no way on from the last good line.
    """
    scope = workspace.scope(bound, may_create=True)
    statement = statements.without_gaps(statements.without_a_label(scope, statement))
    written, generic = statement.chain, None
    if workspace.may_be_generic(statement, bound):
        from symprob.resolve.generic_members import generic_chain

        generic = generic_chain(workspace, scope, statement)
    if generic is None and (turns := workspace.for_each_member(statement, bound)):
        return _verdict_on_each(workspace, turns, hints)
    lines, within = generic or (own := chain(scope, statement), chain_range(scope, statement, own))
    spans, families = [line.span for line in written.operands], workspace.model.families
    if families and families.bear_on(workspace.model, *lines):
        from symprob.teaching.check.small_sizes import check_every_size

        steps = tuple(check_every_size(workspace, lines, written.operators, spans, hints, within))
        reading = Unparsed(families.as_written(lines[0]))
        found = Derivation(span=statement.span, reading=reading, notes=tuple(scope.notes), steps=steps)
        return _with_new_names(workspace.model, found, lines), []
    reading = Unparsed(lines[0])
    if workspace.model.chains and written.operators[0] == "=":  # a bound or an approximation needs the sum as it is
        from symprob.model.random_lengths import with_sums_unrolled

        lines = [with_sums_unrolled(workspace.model, line, statement.span) for line in lines]
    engine = workspace.about(*lines) if within == TRUE else workspace.about(*lines, within)
    steps = tuple(check(engine, lines, written.operators, spans, hints, within))
    notes = tuple(scope.notes + smoothing_used(engine.facts))
    found = Derivation(span=statement.span, reading=reading, notes=notes, steps=steps)
    if found.verdict == "rounded":
        return found, rounded_results(Numbers(engine), lines, written.operators)
    if found.verdict == "approximated":  # whose exact value may be out of reach
        with suppress(Undecided), Numbers(engine).guessing() as spare, budget.allow(Share.ONE_READING):
            accepted = rounded_results(spare, lines, written.operators)
            return found, [replace(each, is_approximated=True) for each in accepted]
    found = _with_new_names(workspace.model, found, lines)
    if hints or found.first_wrong is None or written.operators[found.first_wrong - 1] not in ("=", "≈"):
        return found, []
    from symprob.teaching.explain.solutions import continuation

    return replace(found, work=continuation(engine, lines[found.first_wrong - 1])), []


def _with_new_names(model: FactBase, found: Derivation, lines: Sequence[Term]) -> Derivation:
    """With notes on the new names that may be why it does not hold. Raises if one gives it a second reading."""
    if found.first_wrong is not None:
        so_far = lines[: found.first_wrong + 1]
        refuse_unstated(model, so_far, found.span)
        return replace(found, notes=(*found.notes, *undefined_names(model, so_far[-2:], found.span)))
    if found.verdict == "undecided":
        return replace(found, notes=(*found.notes, *names_to_make_whole(model, lines, found.span)))
    return found


def _verdict_on_each(
    workspace: Workspace, turns: Sequence[tuple[dict[str, Const], ast.Check]], hints: bool
) -> tuple[Answer, list[RoundedResult]]:
    """The worst of the verdicts at each value of the free indices, and the first of those."""
    ranked, found = (*WORST_FIRST, "correct"), []
    for values, statement in turns:
        with workspace.for_now():
            verdict, accepted = verdict_on(workspace, statement, values, hints)
        assert isinstance(verdict, Derivation)
        where = ", ".join(f"{name} = {at.value}" for name, at in values.items())
        note = f"this was checked for each member, and is shown for {where}"
        found.append(replace(verdict, notes=(*verdict.notes, note)) if values else verdict)
    return min(found, key=lambda each: ranked.index(each.verdict)), accepted if len(turns) == 1 else []
