"""The problem file: its questions, each with the facts that stand where it is asked, and which terms ask them."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from symprob import limits
from symprob.apps.grade.marks import SheetQuestion
from symprob.errors import ModelError
from symprob.inference.unroll import symbol_values
from symprob.limits import Limits
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Best, Query, Relation
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    LINKS,
    TRUE,
    Const,
    Let,
    Op,
    Prob,
    RandomVar,
    Term,
    children,
    free_symbols,
    mentioned,
    op,
    with_children,
    with_values,
)
from symprob.resolve import statements
from symprob.results import Answer, Failure, Result, Table, Verdict
from symprob.runner import Runner
from symprob.source import Source
from symprob.syntax import ast
from symprob.workspace import Bound, Workspace

_MOST_ROWS = 200  # of a table that may be answered a row at a time

_ORDERLESS = frozenset(["and", "or", "+", "*", "=", "!="])
_NESTING = frozenset(["and", "or", "+", "*"])
_MOST_OUTCOMES = 1_300  # tried to compare two events; four dice have 1,296


@dataclass(frozen=True)
class GradedQuestion:
    """A question of the problem file. `setting` is the place of its facts in `Assignment.settings`.

    A chain answers it from `start`: to a number, or for a claim to `end`. With no `start`, no chain can.
    """

    query: str
    setting: int
    start: Term | None = None
    link: str = "="
    end: Term | None = None
    rows: tuple[Term, ...] = ()  # of a table, which may be answered one at a time


@dataclass(frozen=True)
class _Asked:
    statement: ast.Question
    bound: Bound
    answer: Answer
    facts: Hashable


class _Listing(Runner):
    """Runs the whole file, so that a fault in it shows before any student is marked."""

    def __init__(self, its_limits: Limits) -> None:
        super().__init__(its_limits)
        self.asked: list[_Asked] = []

    def ask(self, question: ast.Question | ast.Check, bound: Bound) -> Result:
        if isinstance(question, ast.Check):
            hint = "write a claim to prove as an equation followed by `?`"
            raise ModelError("a problem file cannot hold a `check`", question.span, hint)
        result = super().ask(question, bound)
        if isinstance(result, Answer):
            supposed = len(self.asked) if question.suppositions else None
            self.asked.append(_Asked(question, bound, result, (self.workspace.model.journal.mark(), supposed)))
        return result


class _Replay(Runner):
    """Runs the facts above one question, and no others."""

    def __init__(self, its_limits: Limits, questions_above: int) -> None:
        super().__init__(its_limits)
        self._to_pass = questions_above

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        if isinstance(statement, ast.Question) and asks:
            self._to_pass -= 1
        elif self._to_pass >= 0:
            yield from super().execute(statement, bound, asks)


class Assignment:
    """A problem file that has been run. Any error in it is raised.

    A setting is a workspace with the facts that stand at a question, and questions with the same facts share one.
    `doubts` are notes for the instructor, on questions that no student could get right.
    """

    def __init__(self, source: Source, its_limits: Limits) -> None:
        self.source, self.limits = source, its_limits
        self.settings: list[Workspace] = []
        self.questions: list[GradedQuestion] = []
        listing = _Listing(its_limits)
        _run(listing, source)
        if not listing.asked:
            hint = "add one such as `P(A | B)`, or a claim that ends in `?`; the problem file comes first"
            raise ModelError(f"`{source.name}` asks no question", hint=hint)
        self.varies = False
        self.questions_as_set = [
            SheetQuestion(each.answer.query, key=str(each.answer.to_dict().get("exact", ""))) for each in listing.asked
        ]
        self.doubts = [doubt for asked in listing.asked for doubt in _doubts(asked.answer)]
        places: dict[Hashable, int] = {}
        for at, asked in enumerate(listing.asked):
            if places.setdefault(asked.facts, len(places)) == len(self.settings):
                self.settings.append(self._setting(at, asked))
            with limits.applied(its_limits):
                self.questions.append(self._question(asked, places[asked.facts]))
        self.doubts += [
            f"no chain can answer `{each.query}`; mark it by hand" for each in self.questions if not each.start
        ]

    @property
    def queries(self) -> list[str]:
        return [question.query for question in self.questions]

    @property
    def numbers(self) -> set[str]:
        """The names of parameters, and of numbers defined with `let`."""
        return {name for setting in self.settings for name in setting.model.names.quantities}

    def _setting(self, at: int, asked: _Asked) -> Workspace:
        replay = _Replay(self.limits, at)
        _run(replay, self.source)
        with limits.applied(self.limits):
            for fact in asked.statement.suppositions:
                replay.workspace.state(fact, asked.bound)
            replay.workspace.check_facts()
        return replay.workspace

    def _question(self, asked: _Asked, setting: int) -> GradedQuestion:
        workspace, text = self.settings[setting], asked.answer.query
        query: Query = statements.query(workspace.scope(asked.bound, may_create=False), asked.statement.claim)
        match query:
            case Best():
                return GradedQuestion(text, setting, query.as_argmax())
            case Relation(Op(link, (left, right))) if link in LINKS:
                return GradedQuestion(text, setting, left, link, right)
            case Term() if isinstance(asked.answer, Table) and len(asked.answer.rows) <= _MOST_ROWS:
                cases = symbol_values(workspace.model, free_symbols(query))
                return GradedQuestion(text, setting, query, rows=tuple(with_values(query, case) for case in cases))
            case Term():
                return GradedQuestion(text, setting, query)
        return GradedQuestion(text, setting)


def _doubts(answer: Answer) -> Iterator[str]:
    """Notes on an answer that no student could reach, since a slip in the problem would cost the whole class."""
    if isinstance(answer, Verdict) and answer.verdict in ("no", "depends"):
        yield f"`{answer.query}` does not follow from the facts, so every proof of it will be wrong"
    elif answer.kind in ("range", "undefined"):
        yield f"the facts do not fix `{answer.query}`, so every number given for it will be wrong"


def _run(runner: Runner, source: Source) -> None:
    for result in runner.stream(source):
        if isinstance(result, Failure):
            raise result.error


def normal_form(model: FactBase, term: Term) -> Term:
    """The term with each `let` written out, and the operands in one order where order means nothing."""
    if isinstance(term, Let):
        return normal_form(model, term.term)
    if isinstance(term, RandomVar) and (definition := without_lets(model, term, once=True)) is not term:
        return normal_form(model, definition)
    match term := with_children(term, lambda part: normal_form(model, part)):
        case Op("not", (Op("not", (inner,)),)):
            return inner
        case Op("/", (Const(int() | Fraction() as top), Const(int() | Fraction() as bottom))) if bottom:
            return Const(Fraction(top) / bottom)
        case Op("=", (RandomVar() as event, Const(bool() as value))):
            return event if value else op("not", event)
        case Op(operator, operands) if operator in _ORDERLESS:
            parts = (part for operand in operands for part in _spliced(operator, operand))
            return Op(operator, tuple(sorted(parts, key=_order)))
    return term


def _spliced(operator: str, operand: Term) -> tuple[Term, ...]:
    is_nested = operator in _NESTING and isinstance(operand, Op) and operand.operator == operator
    return children(operand) if is_nested else (operand,)


def _order(term: Term) -> str:
    """Not `repr`, which also shows how a number or a symbol was written."""
    own = (getattr(term, name, "") for name in ("operator", "kind", "name", "variable", "copy", "value"))
    return f"{type(term).__name__} {' '.join(map(str, own))}({','.join(map(_order, children(term)))})"


def are_same(model: FactBase, one: Term, other: Term) -> bool:
    """Whether two terms in `normal_form` are one thing written in two ways. Having the same value is not enough.

    Events are the same if they hold in the same outcomes, as `X > 4` and `X >= 5` may.
    """
    if one == other:
        return True
    if isinstance(one, Prob) and isinstance(other, Prob):
        return _same_event(model, one.given, other.given) and _same_event(model, one.event, other.event)
    if type(one) is not type(other) or with_children(one, lambda _: TRUE) != with_children(other, lambda _: TRUE):
        return False
    left = list(children(other))
    for part in children(one):
        places = range(len(left) if isinstance(one, Op) and one.operator in _ORDERLESS else 1)
        if (at := next((at for at in places if are_same(model, part, left[at])), None)) is None:
            return False
        del left[at]
    return True


def _same_event(model: FactBase, one: Term, other: Term) -> bool:
    if one == other:
        return True
    names = mentioned(one)
    if set(names) != set(mentioned(other)) or not set(model.any_size).isdisjoint(names):
        return False
    values = [model.values(name) for name in names]
    if math.prod(map(len, values)) > _MOST_OUTCOMES:
        return False
    try:
        outcomes = (dict(zip(names, outcome, strict=True)) for outcome in product(*values))
        return all((first := fold(one, each)) in (TRUE, FALSE) and first == fold(other, each) for each in outcomes)
    except UndefinedValue:
        return False
