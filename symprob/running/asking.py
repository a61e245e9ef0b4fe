"""One question or `check` to its answer. The caller holds it to the limits, and takes back what it supposes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from symprob.answering.counted import smoothing_used, zero_counts
from symprob.answering.posterior import posterior
from symprob.answering.questions import answer
from symprob.exact.numbers import parameters
from symprob.model.claims import Claim
from symprob.model.rounded import RoundedResult
from symprob.model.wording import Unparsed
from symprob.resolving import claims
from symprob.resolving.derivations import chain
from symprob.resolving.plain import Posterior
from symprob.resolving.typos import suspects
from symprob.results import Answer, Derivation, Range, Table, Undefined, ValueAnswer, Verdict
from symprob.running.proofs import proves
from symprob.running.workspace import Bound, Workspace
from symprob.source import Span
from symprob.syntax import tree


def answer_to(workspace: Workspace, question: tree.Question, bound: Bound, by_loops: Sequence[Claim]) -> Answer:
    """`by_loops` are the values that loops round the question have supposed for parameters."""
    notes: list[str] = []
    supposed: list[tree.Statement | Claim] = list(by_loops)
    for fact in question.suppositions:
        notes += workspace.state(fact, bound)
        stated = workspace.model.facts[-1].content
        supposed.append(stated if isinstance(stated, Claim) else fact)
    scope = workspace.scope(bound, may_create=False)
    query = claims.query(scope, question.claim)
    notes += scope.notes
    notes += workspace.check_facts()
    knowledge = workspace.about(query)
    misspelt = cache(partial(suspects, workspace.model, knowledge.facts, query))
    draft = answer(knowledge, query, notes, proves, misspelt)
    notes += smoothing_used(knowledge.facts)
    found = draft(span=question.span, reading=Unparsed(query, tuple(supposed)), notes=tuple(notes))
    if _is_left_open(found):
        found = replace(found, notes=(*misspelt(), *found.notes))
    if isinstance(found, Undefined):
        found = replace(found, reason=found.reason + zero_counts(knowledge.model, query))
    if question.explain:
        from symprob.explaining.solutions import work_for

        return replace(found, work=work_for(knowledge, query, found))
    return found


def _is_left_open(found: Answer) -> bool:
    match found:
        case ValueAnswer(exact=exact):
            return bool(parameters(exact))
        case Table(rows=rows):
            return any(row.parts for row in rows)
        case Verdict(verdict=verdict):
            return verdict == "depends"
    return isinstance(found, Range)


def verdict_on(workspace: Workspace, statement: tree.Check, bound: Bound) -> tuple[Answer, list[RoundedResult]]:
    """The verdict on a derivation, and the rounded results that later ones may use."""
    from symprob.checking.numbers import Numbers
    from symprob.checking.reporting import check
    from symprob.checking.reuse import rounded_results

    scope, written = workspace.scope(bound, may_create=True), statement.chain
    lines = chain(scope, statement)
    knowledge = workspace.about(*lines)
    steps = tuple(check(knowledge, lines, written.operators, [line.span for line in written.operands]))
    notes = tuple(scope.notes + smoothing_used(knowledge.facts))
    found = Derivation(span=statement.span, reading=Unparsed(lines[0]), notes=notes, steps=steps)
    if found.verdict == "rounded":
        return found, rounded_results(Numbers(knowledge), lines, written.operators)
    if found.first_wrong is None or written.operators[found.first_wrong - 1] not in ("=", "≈"):
        return found, []
    from symprob.explaining.solutions import continuation

    return replace(found, work=continuation(knowledge, lines[found.first_wrong - 1])), []


def plain_answer(workspace: Workspace, asked: Posterior, span: Span) -> Answer | None:
    """What `answer_to` would give, several times sooner; or None, which leaves the question to it."""
    knowledge = workspace.about_names(asked.positions)
    if not (found := posterior(knowledge, asked.positions)):
        return None
    exact, notes = found
    return ValueAnswer(
        span=span, reading=Unparsed(asked.term), notes=(*notes, *smoothing_used(knowledge.facts)), exact=exact
    )
