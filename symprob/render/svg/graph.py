"""The dependency graph with what a question marks on it, as SVG and as DOT."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from symprob.model.claims import Best, Independence, Query, splits, terms_of
from symprob.model.facts import FactBase
from symprob.model.terms import Moment, Prob, RandomVar, conjuncts, mentioned, observed, walk
from symprob.model.variables import MESSAGE_MARK
from symprob.render.screen import visible
from symprob.render.svg.canvas import BLUE, INK, ORANGE, Canvas, Look, Point, clipped, measure, svg_points
from symprob.render.svg.graph_layout import NODE_HEIGHT, Layers, Placed, layered, placed_slots

_PADDING = 9
_ARROW = 8
_KEY = 30
_PLAIN: Look = {"fill": INK, "fill_opacity": 0.04, "stroke": INK, "stroke_opacity": 0.6}
_ASKED: Look = {"fill": BLUE, "fill_opacity": 0.12, "stroke": BLUE, "stroke_width": 2.5}
_GIVEN: Look = {"fill": INK, "fill_opacity": 0.28, "stroke": INK, "stroke_width": 1.5}


_Parents = dict[str, list[str]]


@dataclass(frozen=True)
class Diagram:
    """A graph, and the nodes to mark on it."""

    parents: _Parents
    asked: frozenset[str] = frozenset()
    given: frozenset[str] = frozenset()
    path: tuple[str, ...] = ()  # one that the given nodes leave open

    @property
    def path_edges(self) -> set[tuple[str, str]]:
        return {edge for a, b in pairwise(self.path) for edge in ((a, b), (b, a))}


def diagram(model: FactBase, query: Query | None = None) -> Diagram:
    """The model's graph, with the nodes that the query asks about, those that it is given, and an open path."""
    parents = {node: list(its) for node, its in model.parents.items() if MESSAGE_MARK not in node}
    if query is None:
        return Diagram(parents)
    asked, given = _roles(query)
    _add_lets(model, parents, [*asked, *given])
    path = _open_path(parents, query) if isinstance(query, Independence) else ()
    return Diagram(parents, frozenset(parents.keys() & asked), frozenset(parents.keys() & given), path)


def around(whole: Diagram, most: int) -> Diagram:
    """The marked nodes, and up to `most` of the others, nearest first to those that are asked about."""
    neighbours = {node: list(its) for node, its in whole.parents.items()}
    for child, its in whole.parents.items():
        for parent in its:
            neighbours.setdefault(parent, []).append(child)
    kept = whole.asked | whole.given | set(whole.path)
    nearest = [node for node in whole.parents if node in whole.asked]
    for node in nearest:  # which grows, breadth first
        nearest += [each for each in neighbours[node] if each not in nearest]
        if len(nearest) >= most + len(kept):
            break
    kept |= set([node for node in nearest if node not in kept][:most])
    parents = {node: [each for each in its if each in kept] for node, its in whole.parents.items() if node in kept}
    return replace(whole, parents=parents)


def _roles(query: Query) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The variables asked about, and those given. Where probabilities have different conditions, none is given."""
    if isinstance(query, Best):
        return query.targets, mentioned(query.evidence)
    if isinstance(query, Independence):
        return mentioned(*query.members), mentioned(*query.given, query.condition)
    terms = terms_of(query)
    conditions = {part.given for part in walk(*terms) if isinstance(part, Prob | Moment)}
    given = mentioned(*conditions) if len(conditions) == 1 else ()
    return tuple(name for name in mentioned(*terms) if name not in given), given


def _add_lets(model: FactBase, parents: _Parents, names: list[str]) -> None:
    """Adds each `let` of nodes among the names, as a child of what it is built from."""
    for name in names:
        if name in model.variables and all(base in parents for base in model.bases([name])):
            for part in model.under([name]):
                if definition := model.variables[part].definition:
                    parents.setdefault(part, list(mentioned(definition)))


def _open_path(parents: _Parents, claim: Independence) -> tuple[str, ...]:
    """A path that the given nodes leave open, or an empty one.

    None is shown under evidence such as `X > 3`, which does not block a path as knowing X would.
    """
    given = (*claim.given, *map(observed, conjuncts(claim.condition)))
    if not all(isinstance(term, RandomVar) and term.name in parents for term in (*claim.terms[:-1], *given)):
        return ()
    from symprob.maths.separation import Separation, dependency_graph  # which imports networkx

    separation = Separation(dependency_graph(parents), mentioned(*given))
    paths = (separation.open_path(mentioned(*left), set(mentioned(*right))) for left, right in splits(claim))
    return tuple(map(str, next(filter(None, paths), ())))


def network_svg(diagram: Diagram, title: str) -> str:
    canvas = Canvas()
    if not diagram.parents:
        canvas.text(0, 8, words := "no edges or draws are stated")
        return canvas.svg(measure(words), 16, title)
    layers = layered(diagram.parents)
    widths = [max(measure(clipped(name)) + 2 * _PADDING, NODE_HEIGHT + 6) for name in layers.names]
    page, on_path = placed_slots(layers, widths), diagram.path_edges
    for route, points in _edges(layers, page, widths):
        _draw_edge(canvas, points, page.sideways, (layers.names[route[0]], layers.names[route[-1]]) in on_path)
    for name, (x, y), width in zip(layers.names, page.centres, widths, strict=False):
        look = _GIVEN if name in diagram.given else _ASKED if name in diagram.asked else _PLAIN
        canvas.add("rect", "", x=x - width / 2, y=y - NODE_HEIGHT / 2, width=width, height=NODE_HEIGHT, rx=8, **look)
        canvas.text(x, y, clipped(name), "middle", tip=name)
    key = _draw_key(canvas, diagram, page.height + _KEY - 6)
    return canvas.svg(max(page.width, key), page.height + (_KEY if key else 0), title)


def _edges(layers: Layers, page: Placed, widths: Sequence[float]) -> Iterator[tuple[list[int], list[Point]]]:
    """Each edge as the points, across and along the flow, at which it enters and leaves each layer."""
    centres = [(y, x) if page.sideways else (x, y) for x, y in page.centres]
    arrivals: dict[int, list[list[int]]] = {}
    for route in sorted(layers.routes, key=lambda route: centres[route[-2]]):
        arrivals.setdefault(route[-1], []).append(route)
    for child, routes in arrivals.items():
        # Arrowheads stand side by side, in the order that they come from.
        apart = min(12.0, ((NODE_HEIGHT if page.sideways else widths[child]) - 8) / len(routes))
        for at, route in enumerate(routes):
            points = []
            for slot in route:
                across, along = centres[slot]
                if slot == child:
                    across += (at - (len(routes) - 1) / 2) * apart
                points += [(across, along - page.reach[slot]), (across, along + page.reach[slot])]
            start, end = ((widths[slot] if page.sideways else NODE_HEIGHT) / 2 for slot in (route[0], child))
            points[0] = points[0][0], centres[route[0]][1] + start
            points[-1] = points[-1][0], centres[child][1] - end
            yield route, points


def _draw_edge(canvas: Canvas, points: list[Point], sideways: bool, is_open: bool) -> None:
    """Straight through each layer and curved between them, so that it meets no node on the way."""

    def spelled(*some: Point) -> str:
        return svg_points([(along, across) if sideways else (across, along) for across, along in some])

    *way, entry, tip = points
    is_flush = math.isclose(entry[1], tip[1], abs_tol=_ARROW)
    way.append((tip[0], tip[1] - _ARROW) if is_flush else entry)
    path = f"M{spelled(way[0])}"
    for leaving, entering in zip(way[1::2], way[2::2], strict=True):
        run = (entering[1] - leaving[1]) * 0.4
        bends = (leaving[0], leaving[1] + run), (entering[0], entering[1] - run)
        path += f"L{spelled(leaving)}C{spelled(*bends, entering)}"
    path += "" if is_flush else f"L{spelled((tip[0], tip[1] - _ARROW))}"
    colour, opacity, half = (ORANGE, 1, 5.0) if is_open else (INK, 0.6, 3.5)
    canvas.add("path", d=path, fill="none", stroke=colour, stroke_width=3 if is_open else 1.2, opacity=opacity)
    head = spelled(tip, (tip[0] - half, tip[1] - _ARROW), (tip[0] + half, tip[1] - _ARROW))
    canvas.add("polygon", points=head, fill=colour, opacity=opacity)


def _draw_key(canvas: Canvas, diagram: Diagram, y: float) -> float:
    """Draws what the marks mean, and returns its width."""
    x = 0.0
    entries = ("asked", diagram.asked, _ASKED), ("given", diagram.given, _GIVEN), ("open path", diagram.path, None)
    for words, _, look in (entry for entry in entries if entry[1]):
        if look:
            canvas.add("rect", "", x=x, y=y - 6, width=18, height=12, rx=4, **look)
        else:
            canvas.line([(x, y), (x + 18, y)], ORANGE, stroke_width=3)
        canvas.text(x + 24, y, words)
        x += measure(words) + 38
    return x


def network_dot(diagram: Diagram) -> str:
    """The diagram for Graphviz. Nodes are numbered, since DOT cannot spell every name as an identifier."""
    number, on_path = {name: at for at, name in enumerate(diagram.parents)}, diagram.path_edges
    lines = ["digraph {", "  node [shape=box, style=rounded];"]
    for name, at in number.items():
        look = f', color="{BLUE}", penwidth=2.5' if name in diagram.asked else ""
        look = ', style="rounded,filled", fillcolor="#c8c8c8"' if name in diagram.given else look
        lines.append(f'  n{at} [label="{_dot_text(name)}"{look}];')
    for child, its in diagram.parents.items():
        for parent in its:
            look = f' [color="{ORANGE}", penwidth=3]' if (parent, child) in on_path else ""
            lines.append(f"  n{number[parent]} -> n{number[child]}{look};")
    return "\n".join([*lines, "}", ""])


def _dot_text(name: str) -> str:
    """A label reads both backslash escapes and HTML's entities."""
    return visible(name).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
