"""Posteriors for programs: of one variable given some values, or of every variable given the same evidence."""

from contextlib import suppress
from functools import partial

from symprob import budget, limits, results
from symprob.errors import NotationError
from symprob.inference.engine import Engine
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import UndefinedValue, ratio
from symprob.model.terms import Op, Prob, RandomVar, Term, ValueSymbol, all_of, free_symbols
from symprob.model.unparse import Unparsed
from symprob.model.variables import MESSAGE_MARK, Kind, label
from symprob.questions import Draft, answer
from symprob.render.notes import independence_used
from symprob.resolve import statements
from symprob.source import Source, Span
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.workspace import Workspace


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
        draft = drafts.get(name) or answer(workspace.about(question), question, notes)
        answers[name] = draft(span=span, reading=Unparsed(question), notes=tuple(dict.fromkeys(notes)))
        notes.clear()
    return answers


def _condition(workspace: Workspace, evidence: str) -> tuple[Term, Span, list[str]]:
    """The evidence is read just as it would be after the bar of a question."""
    source = Source(f"P(1 = 1 | {evidence})" if evidence.strip() else "P(1 = 1)", name="given")
    span, scope = Span(source, 0, len(source.text)), workspace.scope({}, may_create=False)
    limits.require("max_file_bytes", len(source.text), "this text")
    match list(parse(source)):
        case [ast.Question(claim, (), False)] if isinstance(asked := statements.query(scope, claim), Prob):
            if not free_symbols(asked):
                return asked.given, span, scope.notes
    raise NotationError("the evidence must be an event", span, "give each variable a value, as in `X = 1, Y = high`")


def _shared(engine: Engine, given: Term, notes: list[str]) -> dict[str, Draft]:
    model, evaluator = engine.model, engine.evaluator()
    names = [name for name in engine.tables if MESSAGE_MARK not in name]
    drafts: dict[str, Draft] = {}
    for name, weights in evaluator.posteriors(names, evaluator.random(given, {})).items():
        budget.check_timeout()
        total, pairs = sum(weights), zip(model.values(name), weights, strict=True)
        rows = tuple(results.Row((label(value),), ratio(weight, total)) for value, weight in pairs)
        drafts[name] = partial(results.Table, variables=(name,), rows=rows)
    notes += independence_used(engine, [list(dict.fromkeys(engine.tables[name] for name in drafts))])
    return drafts
