"""The distribution of every variable, given the same evidence."""

from contextlib import suppress
from functools import partial

from symprob import budget, limits, results
from symprob.answering.drafts import Draft
from symprob.answering.notes import independence_used
from symprob.answering.questions import answer
from symprob.errors import NotationError
from symprob.exact.arithmetic import UndefinedValue
from symprob.exact.numbers import ratio
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Underdetermined
from symprob.inference.quantities import Evaluator
from symprob.model.terms import Op, Prob, RandomVar, Term, ValueSymbol, all_of, free_symbols
from symprob.model.variables import MESSAGE_MARK, Kind, label
from symprob.model.wording import Unparsed
from symprob.resolving import claims
from symprob.running.proofs import proves
from symprob.running.workspace import Workspace
from symprob.source import Source, Span
from symprob.syntax import tree
from symprob.syntax.parser import parse


def marginals(workspace: Workspace, evidence: str) -> dict[str, results.Answer]:
    """What the shared pass does not reach, such as a `let` or a table with gaps, is asked as a question of its own."""
    given, span, notes = _condition(workspace, evidence)
    notes += workspace.check_facts()
    questions = {
        name: Prob(Op("=", (RandomVar(name), ValueSymbol(name, written=name))), given)
        for name, variable in workspace.model.variables.items()
        if MESSAGE_MARK not in name and variable.kind not in (Kind.OPEN, Kind.TEXT)
    }
    drafts: dict[str, Draft] = {}
    with suppress(UndefinedValue, Underdetermined):
        together = Prob(all_of([question.event for question in questions.values()]), given)
        drafts = _shared(workspace.about(together), given, notes)
    answers = {}
    for name, question in questions.items():
        budget.check_timeout()
        draft = drafts.get(name) or answer(workspace.about(question), question, notes, proves)
        answers[name] = draft(span=span, reading=Unparsed(question), notes=tuple(dict.fromkeys(notes)))
        notes.clear()
    return answers


def _condition(workspace: Workspace, evidence: str) -> tuple[Term, Span, list[str]]:
    """The evidence is read just as it would be after the bar of a question."""
    source = Source(f"P(1 = 1 | {evidence})" if evidence.strip() else "P(1 = 1)", name="given")
    span, scope = Span(source, 0, len(source.text)), workspace.scope({}, may_create=False)
    limits.require("max_file_bytes", len(source.text), "this text")
    match list(parse(source)):
        case [tree.Question(claim, (), False)] if isinstance(asked := claims.query(scope, claim), Prob):
            if not free_symbols(asked):
                return asked.given, span, scope.notes
    raise NotationError("the evidence must be an event", span, "give each variable a value, as in `X = 1, Y = high`")


def _shared(knowledge: CompiledModel, given: Term, notes: list[str]) -> dict[str, Draft]:
    model = knowledge.model
    if model.resized:
        return {}
    names = [name for name in knowledge.tables if MESSAGE_MARK not in name]
    drafts: dict[str, Draft] = {}
    for name, weights in knowledge.network.posteriors(names, Evaluator(knowledge).random(given, {})).items():
        budget.check_timeout()
        total, pairs = sum(weights), zip(model.values(name), weights, strict=True)
        rows = tuple(results.Row((label(value),), ratio(weight, total)) for value, weight in pairs)
        drafts[name] = partial(results.Table, variables=(name,), rows=rows)
    notes += independence_used(knowledge, [list(dict.fromkeys(knowledge.tables[name] for name in drafts))])
    return drafts
