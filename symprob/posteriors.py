"""Posteriors for programs: of one variable given some values, or of every variable given the same evidence."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from numbers import Rational
from typing import Any, cast

from symprob import budget, limits, results
from symprob.errors import ModelError, NamingError, NotationError, UnsupportedError, closest
from symprob.inference.engine import Engine
from symprob.inference.tables import Underdetermined
from symprob.limits import Limits
from symprob.maths.bignum import ratio
from symprob.maths.numbers import Exact, UndefinedValue, parameters
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED
from symprob.model.support import Reals
from symprob.model.terms import Const, Moment, Op, Prob, RandomVar, Term, Value, ValueSymbol, all_of, free_symbols, op
from symprob.model.unparse import Unparsed
from symprob.model.variables import MESSAGE_MARK, Kind, label
from symprob.model.whole_terms import is_whole_by_form
from symprob.phrases import listed, shown
from symprob.questions import Draft, answer
from symprob.render.notes import independence_used
from symprob.resolve import statements
from symprob.source import NOWHERE, Source, Span
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.workspace import Workspace


class _Chances(dict[Value, Exact]):
    """A value may be looked up by its text, just as it may be observed."""

    def __missing__(self, text: object) -> Exact:
        if (value := _written(self, text)) is None:
            raise KeyError(text)
        return self[value]


def _written(values: Iterable[Value], text: object) -> Value | None:
    """The value that is written so, if any."""
    for value in values:
        if label(value) == text or (isinstance(value, bool) and str(value) == text):
            return value
    return None


def posterior(workspace: Workspace, held_to: Limits, target: str, evidence: Mapping[str, object]) -> dict[Value, Exact]:
    """P(target = value | evidence) for each value. Raises `ModelError` unless the facts give each as a number.

    The numbers are fractions, except where variables with infinitely many values make them irrational.
    """
    model = workspace.model
    if engine := workspace.with_tables_for([target, *evidence]):
        with limits.applied(held_to, alarm=False), suppress(Underdetermined):
            observed = {name: _value(model, name, value) for name, value in evidence.items()}
            if chances := _normalised(engine.posterior(target, observed)):
                return chances
    with limits.applied(held_to):
        return _as_a_question(workspace, _variable(model, target), evidence)


def _normalised(weights: Mapping[Value, Any]) -> _Chances | None:
    """None unless the weights are integers, and not all 0."""
    if (total := sum(weights.values())) and isinstance(total, int):
        return _Chances({value: ratio(weight, total) for value, weight in weights.items()})
    return None


def _as_a_question(workspace: Workspace, target: str, evidence: Mapping[str, object]) -> _Chances:
    model, variable = workspace.model, RandomVar(target)
    if model.has_infinitely_many(target):
        hint = "`ask` gives its density, its mass function or the probability of an event"
        raise ModelError(f"{shown(target)} has infinitely many values, so no dict can hold them", hint=hint)
    observed = [(_variable(model, name), value) for name, value in evidence.items()]
    given = all_of(op("=", RandomVar(name), Const(_value(model, name, value))) for name, value in observed)
    engine, values = workspace.about(Prob(variable, given)), model.values(target)
    with suppress(UndefinedValue, Underdetermined):
        weights = engine.evaluator().joint((variable,), given).weights if engine.has_tables else {}
        attained = workspace.attained(target) if weights and (UNDEFINED,) not in weights else ()
        if fractions := _normalised({value: weights.get((value,), 0) for value in attained}):
            return fractions
    question = Prob(op("=", variable, ValueSymbol(target)), given)
    found = answer(engine, question, [])(span=NOWHERE, reading=Unparsed(question), notes=())
    if isinstance(found, results.Undefined):
        raise ModelError(f"`{found.query}` is undefined, since {found.reason}", hint="check the evidence")
    assert isinstance(found, results.Table)
    chances = {row.values[0]: row.exact for row in found.rows if _is_a_chance(row.exact, engine)}
    if len(chances) < len(found.rows):
        what = "fractions" if engine.has_tables else "numbers"
        raise ModelError(f"the facts do not give `{found.query}` as {what}", hint="`ask` shows what they do give")
    return _Chances({value: chances[label(value)] for value in values if label(value) in chances})


def _is_a_chance(exact: Exact | None, engine: Engine) -> bool:
    return isinstance(exact, Fraction) or (exact is not None and not engine.has_tables and not parameters(exact))


def _variable(model: FactBase, name: str) -> str:
    """The variable with this name, in which `X_1` is `X1`."""
    found = [each for each in model.names.spelled(str(name)) if each in model.variables]
    if len(found) == 1:
        return found[0]
    if found:
        raise NamingError(f"{shown(str(name))} may be any of {listed(found)}", hint="spell it as its file does")
    near = closest(str(name), list(model.variables))
    raise NamingError(f"there is no variable {shown(str(name))}", hint=f"did you mean `{near[0]}`?" if near else "")


def _value(model: FactBase, name: str, value: object) -> Value:
    """A value of the variable, which is given as itself or as its text."""
    if model.has_infinitely_many(name):
        return _number(name, value)
    values, written = model.values(name), str(value)
    if written in values:
        return written
    if (found := _written(values, written)) is not None:
        return found
    if isinstance(value, Rational) and not isinstance(value, bool) and value in values:
        return values[values.index(value)]
    hint = f"its values are {listed([label(each) for each in values])}"
    raise ModelError(f"{shown(written)} is not a value of `{name}`", hint=hint)


def _number(name: str, value: object) -> Fraction:
    """A float stands for the decimal that it prints as."""
    if isinstance(value, Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    from symprob.io.data.table import number_in_cell

    if (number := number_in_cell(str(value))) is None:
        raise ModelError(f"{shown(str(value))} is not a value of `{name}`", hint="give a number, such as 1.5")
    return number


def marginals(workspace: Workspace, evidence: str) -> dict[str, results.Answer]:
    """The distribution of every variable given the evidence, by name: a table, or a formula if it has no end of values.

    What the shared pass does not reach, such as a `let` or a table with gaps, is asked as a question of its own.
    """
    given, span, notes = _condition(workspace, evidence)
    notes += workspace.check_facts()
    questions = {
        name: Prob(Op("=", (RandomVar(name), ValueSymbol(name, written=name))), given)
        for name, variable in workspace.model.variables.items()
        if MESSAGE_MARK not in name
        and variable.kind not in (Kind.OPEN, Kind.TEXT)
        and name not in workspace.model.chains
    }
    drafts: dict[str, Draft] = {}
    tabled = [each.event for each in questions.values() if not workspace.model.takes_calculus(each)]
    with suppress(UndefinedValue, Underdetermined):
        if tabled and (engine := workspace.about(Prob(all_of(tabled), given))).has_tables:
            drafts = _shared(engine, given, notes)
    answers = {}
    for name, question in questions.items():
        budget.check_timeout()
        asked, draft = (question, drafts[name]) if name in drafts else _alone(workspace, name, question, notes)
        answers[name] = draft(span=span, reading=Unparsed(asked), notes=tuple(dict.fromkeys(notes)))
        notes.clear()
    return answers


def _alone(workspace: Workspace, name: str, question: Prob, notes: list[str]) -> tuple[Term, Draft]:
    """The question for one variable, and its answer. A continuous one has its density, or its CDF if it has atoms."""
    model, asked = workspace.model, cast(Term, question)
    is_real = any(isinstance(model.variables[base].support, Reals) for base in model.bases([name]))
    try:
        if is_real and model.has_infinitely_many(name) and not is_whole_by_form(model, RandomVar(name)):
            sides = RandomVar(name), ValueSymbol(name, written=name.lower())
            mass = answer(workspace.about(question), question, [])(span=NOWHERE, reading=Unparsed(question), notes=())
            has_atoms = not isinstance(mass, results.ValueAnswer) or mass.exact != 0
            given = question.given
            asked = Prob(Op("<=", sides), given) if has_atoms else Moment("density", (Op("=", sides),), given)
        return asked, answer(workspace.about(asked), asked, notes)
    except UnsupportedError as error:
        message = f"no formula was found for the distribution of {shown(name)}: {error.message}"
        raise UnsupportedError(message, hint="ask for the other variables one by one") from None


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
    """The tables that one pass over the network gives."""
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
