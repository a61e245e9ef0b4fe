"""Pictures, as SVG strings made with no outside program.

- `pictures_for(model, answer)`: a `Picture(kind, title, svg)` for each picture that suits the answer, perhaps none.
  The kinds are `bars`, `tree`, `curve` and `graph`. Call it before the model is told more: with `model.stream`, as each
  answer arrives. It changes nothing, and leaves out a picture that would take long or could not be read.
- `graph_svg(model, question=None)` and `graph_dot(model, question=None)`: the whole dependency graph, with a question
  marked on it. That is an answer, or the text of a question, which is then not answered.

An SVG may be saved as a file or put straight into HTML, where it takes the colour of the text around it. It holds no
script, link or id, and every name in it is escaped.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import prod
from typing import Literal

from symprob import budget, limits
from symprob.api import Model
from symprob.budget import Share, Undecided
from symprob.errors import NotationError, SymprobError
from symprob.inference.engine import Engine
from symprob.inference.inquiry import Inquiry
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Exact, UndefinedValue, parameters, tidied
from symprob.maths.separation import Separation, dependency_graph
from symprob.model.claims import Best, Independence, Query, Relation, splits, terms_of
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED
from symprob.model.terms import (
    TRUE,
    Moment,
    Prob,
    RandomVar,
    Term,
    Value,
    all_of,
    conjuncts,
    free_symbols,
    mentioned,
    observed,
    taking,
    walk,
)
from symprob.model.unparse import Unparsed
from symprob.model.variables import MESSAGE_MARK, label
from symprob.render.svg.charts import Branch, bars_svg, tree_svg
from symprob.render.svg.graph import Diagram, Parents, network_dot, network_svg
from symprob.resolve import statements as claims
from symprob.results import Answer, Derivation, Table, ValueAnswer
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.workspace import Workspace

_MOST_STAGES = 3
_MOST_LEAVES = 27

Kind = Literal["bars", "tree", "curve", "graph"]

_MOST_NODES = 80  # beside an answer; `graph_svg` draws any number
_GRAPH = "Dependency graph"


# § The numbers of a probability tree. Each comes from the engine, as the answer to a question of its own.


def stages_of(engine: Engine, query: Prob) -> list[str]:
    """The two or three variables behind the question, causes first. Empty if it is no such problem."""
    model, causes = engine.model, _causes(engine)
    found = model.bases(mentioned(query))
    for name in found:
        found += [cause for cause in model.bases(causes.get(name, [])) if cause not in found]
        if len(found) > _MOST_STAGES:
            return []
    if len(found) < 2 or model.unlisted(*map(RandomVar, found)) or any(MESSAGE_MARK in name for name in found):
        return []
    if prod(len(model.values(name)) for name in found) > _MOST_LEAVES:
        return []
    left, order = [name for name in model.variables if name in found], []
    while left:
        ready = (name for name in left if not {*model.bases(causes.get(name, []))} & {*left} - {name})
        order.append(next(ready, left[0]))
        left.remove(order[-1])
    return order


def _causes(engine: Engine) -> dict[str, list[str]]:
    """A node's parents; outside the graph, what the facts give a variable's probability under."""
    causes = {name: list(its) for name, its in engine.model.parents.items()}
    formulas = (fact.content.formula for fact in engine.facts if isinstance(fact.content, Relation))
    for part in (part for part in walk(*formulas) if isinstance(part, Prob)):
        for name in mentioned(part.event):
            if name not in engine.parents:
                causes.setdefault(name, []).extend(mentioned(part.given))
    return causes


class Grower:
    """Raises `Underdetermined` if the facts leave a branch open. A branch that cannot happen is left out."""

    def __init__(self, engine: Engine, query: Prob, stages: list[str], may_solve: bool) -> None:
        self._inquiry, self._query, self._stages = Inquiry(engine), query, stages
        self._may_solve = may_solve

    def branches(self, before: tuple[Value, ...] = ()) -> tuple[Branch, ...]:
        if len(before) == len(self._stages):
            return ()
        values = self._inquiry.engine.model.values(self._stages[len(before)])
        grown = (self._branch((*before, value)) for value in values if value is not UNDEFINED)
        return tuple(filter(None, grown))

    def _branch(self, values: tuple[Value, ...]) -> Branch | None:
        stage, path = self._stages[len(values) - 1], self._path(values)
        if (joint := self._probability(path, TRUE)) == 0:
            return None
        chance = self._probability(taking((RandomVar(stage),), values[-1:]), self._path(values[:-1]))
        name = (stage if values[-1] else f"not {stage}") if isinstance(values[-1], bool) else label(values[-1])
        is_given = len(values) == len(self._stages) and self._holds(self._query.given, path)
        is_asked = is_given and self._holds(self._query.event, path)
        is_given = is_asked or (is_given and self._query.given != TRUE)
        return Branch(name, chance, joint, self.branches(values), is_given, is_asked)

    def _holds(self, event: Term, path: Term) -> bool:
        """What stands for each row of a table in turn is no one event."""
        return not free_symbols(event) and self._probability(event, path) == 1

    def _path(self, values: tuple[Value, ...]) -> Term:
        return all_of(taking((RandomVar(stage),), (value,)) for stage, value in zip(self._stages, values, strict=False))

    def _probability(self, event: Term, given: Term) -> Exact:
        found = (self._inquiry if self._may_solve else self._inquiry.evaluator).value(Prob(event, given), {})
        if isinstance(found, tuple):
            raise Underdetermined(self._stages[0])
        return tidied(found)


# § The part of a model that a graph shows, and what a question marks on it.


def diagram(model: FactBase, query: Query | None = None) -> Diagram:
    parents = {node: list(its) for node, its in model.parents.items() if MESSAGE_MARK not in node}
    if query is None:
        return Diagram(parents)
    asked, given = _roles(query)
    _add_lets(model, parents, [*asked, *given])
    path = _open_path(parents, query) if isinstance(query, Independence) else ()
    return Diagram(parents, frozenset(parents.keys() & asked), frozenset(parents.keys() & given), path)


def _roles(query: Query) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Where several probabilities have different conditions, no node is simply given."""
    if isinstance(query, Best):
        return query.targets, mentioned(query.evidence)
    if isinstance(query, Independence):
        return mentioned(*(term for group in query.groups for term in group)), mentioned(*query.given, query.condition)
    terms = terms_of(query)
    conditions = {part.given for part in walk(*terms) if isinstance(part, Prob | Moment)}
    given = mentioned(*conditions) if len(conditions) == 1 else ()
    return tuple(name for name in mentioned(*terms) if name not in given), given


def _add_lets(model: FactBase, parents: Parents, names: list[str]) -> None:
    """A `let` of nodes is a child of what it is built from."""
    for name in names:
        if name in model.variables and all(base in parents for base in model.bases([name])):
            for part in model.under([name]):
                if definition := model.variables[part].definition:
                    parents.setdefault(part, list(mentioned(definition)))


def _open_path(parents: Parents, claim: Independence) -> tuple[str, ...]:
    """None is shown under evidence such as `X > 3`, which does not block a path as knowing X would."""
    given = (*claim.given, *map(observed, conjuncts(claim.condition)))
    if not all(isinstance(term, RandomVar) and term.name in parents for term in (*claim.terms[:-1], *given)):
        return ()
    separation = Separation(dependency_graph(parents), mentioned(*given))
    paths = (separation.open_path(mentioned(*left), set(mentioned(*right))) for left, right in splits(claim))
    return tuple(map(str, next(filter(None, paths), ())))


# § Which pictures suit an answer.


@dataclass(frozen=True)
class Picture:
    """`title` is plain text, and `svg` is markup."""

    kind: Kind
    title: str
    svg: str

    def _repr_svg_(self) -> str:
        return self.svg


def graph_svg(model: Model, question: Answer | str | None = None) -> str:
    with _as_asked(model, question) as query:
        return network_svg(diagram(model.workspace.model, query), _GRAPH)


def graph_dot(model: Model, question: Answer | str | None = None) -> str:
    with _as_asked(model, question) as query:
        return network_dot(diagram(model.workspace.model, query))


def pictures_for(model: Model, answer: Answer) -> list[Picture]:
    """The pictures that suit the answer and fit their budget. Only the timeout raises, as a `LimitError`."""
    found = []
    for make in () if isinstance(answer, Derivation) else (_bars, _curve, _tree, _graph):
        with (
            limits.applied(model.limits),
            suppress(SymprobError, Undecided, Underdetermined, UndefinedValue, RecursionError),
            _as_asked(model, answer) as query,
            budget.allow(Share.PICTURE),
        ):
            found += [make(model.workspace, answer, query)] if query is not None else []
    return list(filter(None, found))


@contextmanager
def _as_asked(model: Model, asked: Answer | str | None) -> Iterator[Query | None]:
    """The question, while all that it brought in holds once more: what follows `where`, and the event of a message."""
    reading, workspace = asked.reading if isinstance(asked, Answer) else None, model.workspace
    with workspace.for_now(), limits.applied(model.limits):
        if isinstance(reading, Unparsed) and not reading.suppositions and _is_known(workspace, reading.query):
            yield reading.query
        elif asked is None:
            yield None
        else:
            claim = _supposing(workspace, asked if isinstance(asked, str) else asked.reading.text)
            yield claims.query(workspace.scope({}, may_create=False), claim)


def _is_known(workspace: Workspace, query: Query) -> bool:
    terms = (query.as_argmax(),) if isinstance(query, Best) else terms_of(query)
    return all(name in workspace.model.variables for name in mentioned(*terms))


def _supposing(workspace: Workspace, text: str) -> ast.Statement:
    """States what the question supposes, and returns what it asks. The `?` may be left out."""
    statements = list(parse(Source(text.rstrip().removesuffix("?") + "?", "question"))) if text.strip() else []
    if len(statements) != 1 or not isinstance(question := statements[0], ast.Question):
        raise NotationError("a graph can mark one question", hint="write one such as `P(A | B)` or `A ⊥ B | C?`")
    for fact in question.suppositions:
        workspace.state(fact, {})
    workspace.check_facts()
    return question.claim


def _facts_about(workspace: Workspace, query: Query) -> Engine:
    with budget.uncounted():  # the workspace keeps them for later questions
        return workspace.about(query)


def _picture(kind: Kind, title: str, svg: str | None) -> Picture | None:
    return Picture(kind, title, svg) if svg else None


def _bars(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    return _picture("bars", "Bars", bars_svg(answer, query)) if isinstance(answer, Table) else None


def _curve(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    if (
        not isinstance(answer, ValueAnswer)
        or not isinstance(query, Term)
        or len(names := parameters(answer.exact)) != 1
    ):
        return None
    from symprob.render.svg.charts import curve_svg
    from symprob.render.svg.tracing import allowed_values, traced

    trace = traced(answer.exact, allowed_values(_facts_about(workspace, query), query, names[0]))
    return _picture("curve", f"Curve in {names[0]}", curve_svg(trace, names[0], answer.query))


def _tree(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    if not isinstance(answer, ValueAnswer | Table) or not isinstance(query, Prob):
        return None
    engine = _facts_about(workspace, query)
    if not (stages := stages_of(engine, query)):
        return None
    roots = Grower(engine, query, stages, may_solve=isinstance(answer, ValueAnswer)).branches()
    return _picture("tree", "Probability tree", tree_svg(roots, stages, query))


def _graph(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    """Two nodes and an arrow tell nothing that the question does not."""
    if len(workspace.model.parents) > _MOST_NODES:
        return None
    marked = diagram(workspace.model, query)
    is_telling = isinstance(query, Independence) or sum(map(len, marked.parents.values())) > 1
    return Picture("graph", _GRAPH, network_svg(marked, _GRAPH)) if marked.asked and is_telling else None
