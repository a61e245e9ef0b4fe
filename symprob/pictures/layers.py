"""Sorts an acyclic graph into layers, in an order with few crossings. The work is bounded by counts, not by a clock."""

import random
from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise

_MOST_BENDS = 20_000
_ORDERING_WORK = 150_000  # slots and links, times the sweeps over them
_SWEEPS = 8
_MOST_TRIES = 30


@dataclass
class Layers:
    """Slots are numbered, the nodes first. Each of the others is a bend, where a long edge passes through a layer."""

    names: list[str]
    rows: list[list[int]]
    above: list[list[int]]
    below: list[list[int]]
    routes: list[list[int]]  # the slots of each edge, from parent to child


def layered(parents: Mapping[str, Sequence[str]]) -> Layers:
    names = list(parents)
    number = {name: at for at, name in enumerate(names)}
    inward = [[number[parent] for parent in parents[name]] for name in names]
    depth = _depths(inward)
    routes = _routes([(parent, child) for child, its in enumerate(inward) for parent in its], depth)
    layers = Layers(names, [[] for _ in range(max(depth) + 1)], [[] for _ in depth], [[] for _ in depth], routes)
    for slot, row in enumerate(depth):
        layers.rows[row].append(slot)
    for upper, lower in (link for route in routes for link in pairwise(route)):
        if depth[lower] == depth[upper] + 1:
            layers.above[lower].append(upper)
            layers.below[upper].append(lower)
    layers.rows = _untangled(layers)
    return layers


def _depths(inward: list[list[int]]) -> list[int]:
    """Below every parent; and then just above its children, where that shortens more edges than it stretches."""
    order = list(TopologicalSorter(dict(enumerate(inward))).static_order())
    depth = [0] * len(inward)
    children: list[list[int]] = [[] for _ in inward]
    for node in order:
        for parent in inward[node]:
            depth[node] = max(depth[node], depth[parent] + 1)
            children[parent].append(node)
    for node in reversed(order):
        if children[node] and len(children[node]) >= len(inward[node]):
            depth[node] = min(depth[child] for child in children[node]) - 1
    return depth


def _routes(edges: list[tuple[int, int]], depth: list[int]) -> list[list[int]]:
    """Adds the bends to `depth`. If there would be too many, the longest edges go straight."""
    routes, room = [], _MOST_BENDS
    for parent, child in sorted(edges, key=lambda edge: depth[edge[1]] - depth[edge[0]]):
        passed = range(depth[parent] + 1, depth[child])
        room -= len(passed)
        first = len(depth)
        depth += passed if room >= 0 else ()
        routes.append([parent, *range(first, len(depth)), child])
    return routes


def _untangled(layers: Layers) -> list[list[int]]:
    """The best of several starts, each improved by sweeps up and down. The first start is the order as stated."""
    sweeps = max(2, _ORDERING_WORK // (len(layers.above) + sum(map(len, layers.above))))
    chance, rows = random.Random(0), [list(row) for row in layers.rows]
    best, fewest = layers.rows, crossings(layers.rows, layers.below)
    for sweep in range(min(sweeps, _SWEEPS * _MOST_TRIES)):
        if not fewest:
            break
        if sweep and not sweep % _SWEEPS:
            rows = [chance.sample(row, len(row)) for row in rows]
        _sweep(rows[::-1] if sweep % 2 else rows, layers.below if sweep % 2 else layers.above)
        _swap_neighbours(rows, layers)
        if (count := crossings(rows, layers.below)) < fewest:
            best, fewest = [list(row) for row in rows], count
    return best


def _sweep(rows: list[list[int]], links: list[list[int]]) -> None:
    """Each slot goes to the mean place of its neighbours in the row before. One with none stays where it is."""
    for before, row in pairwise(rows):
        place = {slot: at for at, slot in enumerate(before)}
        mean = {slot: sum(place[other] for other in links[slot]) / len(links[slot]) for slot in row if links[slot]}
        moved = iter(sorted(mean, key=mean.__getitem__))
        row[:] = [next(moved) if slot in mean else slot for slot in row]


def _swap_neighbours(rows: list[list[int]], layers: Layers) -> None:
    place = {slot: at for row in rows for at, slot in enumerate(row)}

    def crossed(left: int, right: int) -> int:
        count = 0
        for links in (layers.above, layers.below):
            ends = sorted(place[other] for other in links[left])
            count += sum(len(ends) - bisect_right(ends, place[other]) for other in links[right])
        return count

    for row in rows:
        for at in range(len(row) - 1):
            left, right = row[at : at + 2]
            if crossed(right, left) < crossed(left, right):
                row[at : at + 2] = right, left
                place[right], place[left] = at, at + 1


def crossings(rows: list[list[int]], below: list[list[int]]) -> int:
    count = 0
    for upper, lower in pairwise(rows):
        place = {slot: at for at, slot in enumerate(lower)}
        seen: list[int] = []
        for end in (end for slot in upper for end in sorted(place[other] for other in below[slot])):
            count += len(seen) - bisect_right(seen, end)
            insort(seen, end)
    return count
