"""Pictures of a model and its answers, as SVG strings made with no outside program.

An SVG may be saved as a file or put straight into HTML, where it takes the colour of the text around it. It holds no
script, link or id, and every name in it is escaped.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from symprob import budget, limits
from symprob.api import Model
from symprob.budget import Share, Undecided
from symprob.errors import NotationError, SymprobError
from symprob.inference.engine import Engine
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import UndefinedValue, parameters
from symprob.model.claims import Best, Independence, Query, terms_of
from symprob.model.facts import FactBase
from symprob.model.terms import APPROXIMATIONS, Moment, Prob, Term, free_symbols, mentioned
from symprob.model.unparse import Unparsed
from symprob.questions import query_of
from symprob.render.svg.charts import TreeBuilder, bars_svg, curve_svg, stages_of, tree_svg
from symprob.render.svg.graph import Diagram, around, diagram, network_dot, network_svg
from symprob.results import Answer, Derivation, Table, ValueAnswer
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.workspace import Workspace

if TYPE_CHECKING:
    from symprob.render.svg.profiles import Formulas

__all__ = ["Picture", "graph_dot", "graph_svg", "pictures_for"]

_Kind = Literal["bars", "tree", "curve", "distribution", "region", "graph", "transitions"]

MOST_NODES = 80  # beside an answer; `graph_svg` draws any number
_MOST_NEIGHBOURS = 20
_GRAPH = "Dependency graph"
_DECIMAL = re.compile(r"(?<!\.)\.\d|\d%")


@dataclass(frozen=True)
class Picture:
    """One picture of an answer. `title` is plain text, and `svg` is markup."""

    kind: _Kind
    title: str
    svg: str

    @property
    def height(self) -> int:
        """In pixels."""
        return int(self.svg.partition(' height="')[2].partition('"')[0])

    def _repr_svg_(self) -> str:
        return self.svg


def graph_svg(model: Model, question: Answer | str | None = None) -> str:
    """The whole dependency graph, with a question marked on it: an answer, or text, which is then not answered."""
    with _as_asked(model, question) as query:
        return network_svg(_whole_diagram(model.workspace.model, query), _GRAPH)


def graph_dot(model: Model, question: Answer | str | None = None) -> str:
    """The same graph as `graph_svg`, in Graphviz's DOT language."""
    with _as_asked(model, question) as query:
        return network_dot(_whole_diagram(model.workspace.model, query))


def _whole_diagram(model: FactBase, query: Query | None) -> Diagram:
    model.families.require_known_sizes("drawn as a graph")
    if model.chains:
        from symprob.model.chain_members import bring_in_first_steps

        bring_in_first_steps(model)
    return diagram(model, query)


def pictures_for(model: Model, answer: Answer, kinds: Sequence[str] = ()) -> list[Picture]:
    """Each picture that suits the answer, perhaps none. With `kinds`, only the first of those kinds that does.

    Call it before the model is told more: with `model.stream`, as each answer arrives. It changes nothing, and leaves
    out a picture that would take long or could not be read. Only the timeout raises, as a `LimitError`.
    """
    found: list[Picture] = []
    for make in () if isinstance(answer, Derivation) else (_MAKERS[kind] for kind in kinds or _MAKERS):
        if kinds and found:
            break
        with (
            limits.applied(model.limits),
            suppress(SymprobError, Undecided, Underdetermined, UndefinedValue, RecursionError),
            _as_asked(model, answer) as query,
            budget.allow(Share.PICTURE),
        ):
            is_for_chains = make in (_bars, _transitions)
            if query is None or (model.workspace.model.chains.are_run_by(query) and not is_for_chains):
                continue
            if picture := make(model.workspace, answer, query):
                found.append(picture)
    return found


@contextmanager
def _as_asked(model: Model, asked: Answer | str | None) -> Iterator[Query | None]:
    """Gives the resolved question, with its `where` facts and the event of its message in force for the block."""
    reading, workspace = asked.reading if isinstance(asked, Answer) else None, model.workspace
    with workspace.for_now(), limits.applied(model.limits):
        if isinstance(reading, Unparsed) and not reading.suppositions and _is_known(workspace, reading.query):
            yield reading.query
        elif asked is None:
            yield None
        else:
            claim = _supposing(workspace, asked if isinstance(asked, str) else asked.reading.text)
            yield query_of(workspace, workspace.scope({}, may_create=False), claim, {})


def _is_known(workspace: Workspace, query: Query) -> bool:
    terms = (query.as_argmax(),) if isinstance(query, Best) else terms_of(query)
    return all(name in workspace.model.variables for name in mentioned(*terms))


def _supposing(workspace: Workspace, text: str) -> ast.Statement:
    """States what the question supposes, and returns what it asks. The `?` may be left out."""
    parsed = list(parse(Source(text.rstrip().removesuffix("?") + "?", "question"))) if text.strip() else []
    if len(parsed) != 1 or not isinstance(question := parsed[0], ast.Question):
        raise NotationError("a graph can mark one question", hint="write one such as `P(A | B)` or `A ⊥ B | C?`")
    for fact in question.suppositions:
        workspace.state(fact, {})
    workspace.check_facts()
    return question.claim


def _facts_about(workspace: Workspace, query: Query) -> Engine:
    with budget.uncounted():  # the workspace keeps them for later questions
        return workspace.about(query)


def _picture(kind: _Kind, title: str, svg: str | None) -> Picture | None:
    return Picture(kind, title, svg) if svg else None


def _bars(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    return _picture("bars", "Bars", bars_svg(answer, query)) if isinstance(answer, Table) else None


def _formulas(workspace: Workspace, answer: Answer, query: Query) -> "Formulas | None":
    """What draws a value that takes calculus, unless it depends on a parameter."""
    if not isinstance(answer, ValueAnswer) or (engine := _facts_about(workspace, query)).has_tables:
        return None
    if not engine.has_distributions:
        return None
    from symprob.render.svg.profiles import Formulas

    assert isinstance(query, Term)
    is_open = len(parameters(answer.exact)) > len(free_symbols(query))
    return None if is_open else Formulas(engine, workspace.about)


def _distribution(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    if not isinstance(query, Prob | Moment) or not (formulas := _formulas(workspace, answer, query)):
        return None
    from symprob.render.svg.approximation_chart import approximation_svg
    from symprob.render.svg.density_chart import density_svg
    from symprob.render.svg.subjects import topic_of

    assert isinstance(answer, ValueAnswer)
    if (topic := topic_of(workspace.model, query)) is None:
        return None
    if isinstance(query, Moment) and query.kind in APPROXIMATIONS:
        return Picture("distribution", "Approximation", approximation_svg(formulas, topic, query.kind, answer.exact))
    return Picture("distribution", *density_svg(formulas, topic, query, answer.exact))


def _region(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    if not isinstance(query, Prob | Moment) or not (formulas := _formulas(workspace, answer, query)):
        return None
    from symprob.render.svg.region_chart import pair_of, region_svg

    assert isinstance(answer, ValueAnswer)
    pair = pair_of(workspace.model, query)
    return pair and Picture("region", "Region", region_svg(formulas, pair, answer.exact))


def _curve(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    if not isinstance(answer, ValueAnswer | Table) or not isinstance(query, Term):
        return None
    numbers = [answer.exact] if isinstance(answer, ValueAnswer) else [row.exact for row in answer.rows]
    if len(names := {name for each in numbers if each is not None for name in parameters(each)}) != 1:
        return None
    (name,), engine = names, _facts_about(workspace, query)
    if not engine.has_distributions:
        return None
    if not engine.has_tables:
        from symprob.render.svg.function_chart import answer_svg
        from symprob.render.svg.profiles import Formulas

        return _picture("curve", f"Curve in {name}", answer_svg(Formulas(engine, workspace.about), query, answer, name))
    if not isinstance(answer, ValueAnswer):
        return None
    from symprob.render.svg.tracing import allowed_values, traced

    trace = traced(answer.exact, allowed_values(engine, query, name))
    return _picture("curve", f"Curve in {name}", curve_svg(trace, name, answer.query))


def _tree(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    if not isinstance(answer, ValueAnswer | Table) or not isinstance(query, Prob):
        return None
    engine = _facts_about(workspace, query)
    if not (stages := stages_of(engine, query)):
        return None
    roots = TreeBuilder(engine, query, stages, may_solve=isinstance(answer, ValueAnswer)).branches()
    in_decimals = any(_DECIMAL.search(fact.span.text) for fact in engine.facts)
    return _picture("tree", "Probability tree", tree_svg(roots, stages, query, in_decimals))


def _graph(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    """The marked graph, or a part of a large one. One arrow alone tells nothing that the question does not."""
    marked = diagram(workspace.model, query)
    if len(workspace.model.parents) > MOST_NODES:
        part = around(marked, _MOST_NEIGHBOURS)
        title = f"{_GRAPH} around what is asked: {len(part.parents)} of {len(marked.parents):,} variables"
        is_readable = len(part.parents) <= MOST_NODES and any(part.parents.values())
        return Picture("graph", title, network_svg(part, title)) if marked.asked and is_readable else None
    is_telling = isinstance(query, Independence) or sum(map(len, marked.parents.values())) > 1
    return Picture("graph", _GRAPH, network_svg(marked, _GRAPH)) if marked.asked and is_telling else None


def _transitions(workspace: Workspace, answer: Answer, query: Query) -> Picture | None:
    """The diagram of the first chain that the question is about, and that has one."""
    model = workspace.model
    if not model.chains:
        return None
    from symprob.model.chain_members import completed_chain
    from symprob.render.svg.transition_diagram import transitions_svg

    for name in model.chains.named_in(query):
        if svg := transitions_svg(model, completed_chain(model, name, answer.span), title := f"Transitions of {name}"):
            return Picture("transitions", title, svg)
    return None


_MAKERS = {
    "bars": _bars,
    "distribution": _distribution,
    "region": _region,
    "curve": _curve,
    "tree": _tree,
    "graph": _graph,
    "transitions": _transitions,
}
