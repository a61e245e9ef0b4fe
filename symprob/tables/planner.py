"""The order of elimination, by weighted min-fill. It sees sizes and never cells, so its cost is known beforehand."""

import heapq
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from symprob import limits
from symprob.tables.factor import Key

_MOST_NEIGHBOURS_TO_SCORE = 40  # more than this make a table past any limit, and scoring them is quadratic


@dataclass(frozen=True)
class Plan:
    order: tuple[Key, ...]
    largest: int  # cells of the largest table
    work: int  # cells of all the tables


def plan(scopes: Iterable[Sequence[Key]], sizes: Mapping[Key, int], stages: Sequence[Collection[Key]]) -> Plan:
    """Eliminate the variables of each stage before those of the next. Those in no stage are kept."""
    graph = _Interactions(scopes, sizes)
    order, tables = [], []
    for stage in stages:
        for variable, cells in graph.eliminate([variable for variable in graph.neighbours if variable in stage]):
            order.append(variable)
            tables.append(cells)
            if cells > limits.current().max_cells:
                return Plan((), cells, cells)
    tables.append(math.prod(sizes[variable] for variable in graph.neighbours))
    return Plan(tuple(order), max(tables), sum(tables))


class _Interactions:
    """The graph in which two variables are joined when some factor holds both."""

    def __init__(self, scopes: Iterable[Sequence[Key]], sizes: Mapping[Key, int]) -> None:
        self.sizes = sizes
        self.neighbours: dict[Key, set[Key]] = {}
        for scope in scopes:
            for variable in scope:
                self.neighbours.setdefault(variable, set()).update(scope)
        for variable, around in self.neighbours.items():
            around.remove(variable)

    def _cells(self, variable: Key) -> int:
        return self.sizes[variable] * math.prod(map(self.sizes.__getitem__, self.neighbours[variable]))

    def _score(self, variable: Key) -> tuple[int, int, int]:
        around, sizes, neighbours = self.neighbours[variable], self.sizes, self.neighbours
        if len(around) > _MOST_NEIGHBOURS_TO_SCORE:
            return 1, len(around), 0
        fill, cells = 0, sizes[variable]
        for one in around:
            cells *= sizes[one]
            if len(apart := around - neighbours[one]) > 1:  # `one` itself is always there
                fill += sizes[one] * (sum(map(sizes.__getitem__, apart)) - sizes[one])
        return 0, fill, cells

    def eliminate(self, variables: list[Key]) -> Iterable[tuple[Key, int]]:
        places = {variable: place for place, variable in enumerate(variables)}
        scores = {variable: self._score(variable) for variable in variables}
        queue = [(score, places[variable]) for variable, score in scores.items()]
        heapq.heapify(queue)
        while queue:
            score, place = heapq.heappop(queue)
            variable = variables[place]
            if scores.get(variable) != score:
                continue
            limits.check_time()
            yield variable, self._cells(variable)
            del scores[variable]
            for other in self._remove(variable):
                if other in scores and (rescored := self._score(other)) != scores[other]:
                    scores[other] = rescored
                    heapq.heappush(queue, (rescored, places[other]))

    def _remove(self, variable: Key) -> set[Key]:
        """Join the variable's neighbours, and return the variables whose score may have changed."""
        around = self.neighbours.pop(variable)
        for other in around:
            self.neighbours[other].remove(variable)
        changed = set(around)
        for a, b in combinations(around, 2):
            if b not in self.neighbours[a]:
                changed |= self.neighbours[a] & self.neighbours[b]
                self.neighbours[a].add(b)
                self.neighbours[b].add(a)
        return changed
