"""D-separation.

A path is blocked by a node in its middle that is given, unless both arrows point into that node. Such a collider
blocks the path by itself, until it or one of its descendants is given. Where every path between two sets of nodes
is blocked, they are independent in every distribution that the graph allows.

The search visits each edge in each direction once; networkx's own test is exponential on layered graphs.
"""

from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeAlias, TypeVar

import networkx as nx

Vertex: TypeAlias = Hashable
Path: TypeAlias = Sequence[Vertex]
_V = TypeVar("_V", bound=Vertex)


def dependency_graph(parents: Mapping[_V, Iterable[_V]]) -> nx.DiGraph:
    """The graph with an arrow from each parent to its child."""
    graph = nx.DiGraph()
    graph.add_nodes_from(parents)
    graph.add_edges_from((parent, child) for child, its in parents.items() for parent in its)
    return graph


def with_ancestors(graph: nx.DiGraph, nodes: Collection[Vertex]) -> set[Vertex]:
    return {node for layer in nx.bfs_layers(graph.reverse(copy=False), list(nodes)) for node in layer}


class Separation:
    """The paths of a graph once the nodes `given` are known."""

    def __init__(self, graph: nx.DiGraph, given: Collection[Vertex]) -> None:
        self.graph = graph
        self.given = frozenset(given)
        self._opened = with_ancestors(graph, given)

    def blocks(self, node: Vertex, is_collider: bool) -> bool:
        return node not in self._opened if is_collider else node in self.given

    def open_path(self, sources: Collection[Vertex], targets: Collection[Vertex]) -> Path | None:
        """A shortest path that nothing blocks, or None if the two sets are separated."""
        came_from: dict[tuple[Vertex, bool], tuple[Vertex, bool] | None] = {(node, False): None for node in sources}
        pending = deque(came_from)
        while pending:
            state = node, along_arrow = pending.popleft()
            if node in targets:
                return _retraced(came_from, state)
            onward = [] if self.blocks(node, False) else [(child, True) for child in self.graph.succ[node]]
            onward += [] if self.blocks(node, along_arrow) else [(parent, False) for parent in self.graph.pred[node]]
            for following in onward:
                if following not in came_from:
                    came_from[following] = state
                    pending.append(following)
        return None

    def colliders(self, path: Path) -> list[Vertex]:
        triples = zip(path, path[1:], path[2:], strict=False)
        return [node for a, node, b in triples if self.graph.has_edge(a, node) and self.graph.has_edge(b, node)]

    def paths(self, sources: Collection[Vertex], targets: Collection[Vertex], most: int = 20) -> Iterator[Path]:
        """The paths between two sets, shortest first."""
        start, end = object(), object()
        undirected = nx.Graph(self.graph.edges)
        undirected.add_edges_from([*((start, node) for node in sources), *((node, end) for node in targets)])
        if nx.has_path(undirected, start, end):
            ends = {*sources, *targets}
            paths = islice(nx.shortest_simple_paths(undirected, start, end), max(most, 20))
            yield from (path[1:-1] for path in paths if ends.isdisjoint(path[2:-2]))


def _retraced(came_from: Mapping[tuple[Vertex, bool], tuple[Vertex, bool] | None], last: tuple[Vertex, bool]) -> Path:
    path = []
    state: tuple[Vertex, bool] | None = last
    while state is not None:
        path.append(state[0])
        state = came_from[state]
    return path[::-1]
