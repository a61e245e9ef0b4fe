"""Gives each node and bend of an acyclic graph its place: in layers, with few crossings (Sugiyama's method).

`layered` finds the layers and their order, and `placed_slots` the coordinates. Counts bound the work, not a clock.
"""

import random
from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import median

from symprob.render.svg.canvas import Point

_MOST_BENDS = 20_000
_ORDERING_WORK = 150_000  # slots and links, times the sweeps over them
_SWEEPS = 8
_MOST_TRIES = 30

NODE_HEIGHT = 26
_GAP = 10
_PAGE = 680  # a wider graph is turned on its side, if that makes it narrower
_LEAST_RUN, _MOST_RUN = 36, 170  # of an edge, between two layers
_PLACING_WORK = 100_000
_MOST_PASSES = 40


@dataclass
class Layers:
    """Slots are numbered, the nodes first. Each of the others is a bend, where a long edge passes through a layer."""

    names: list[str]
    rows: list[list[int]]
    above: list[list[int]]
    below: list[list[int]]
    routes: list[list[int]]  # the slots of each edge, from parent to child


def layered(parents: Mapping[str, Sequence[str]]) -> Layers:
    """Sorts the graph into layers, each in an order with few crossings."""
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
    """How many pairs of links between neighbouring rows cross."""
    count = 0
    for upper, lower in pairwise(rows):
        place = {slot: at for at, slot in enumerate(lower)}
        seen: list[int] = []
        for end in (end for slot in upper for end in sorted(place[other] for other in below[slot])):
            count += len(seen) - bisect_right(seen, end)
            insort(seen, end)
    return count


@dataclass(frozen=True)
class Placed:
    """Each slot's centre on the page. `reach` is how far its layer extends on either side, along the flow."""

    centres: list[Point]
    reach: list[float]
    width: float
    height: float
    sideways: bool


def placed_slots(layers: Layers, widths: Sequence[float]) -> Placed:
    """Places the slots for nodes of these widths: top to bottom, or left to right if that fits a page better."""
    upright = _placed(layers, widths, sideways=False)
    if upright.width <= _PAGE:
        return upright
    return min(upright, _placed(layers, widths, sideways=True), key=lambda each: each.width)


def _placed(layers: Layers, widths: Sequence[float], sideways: bool) -> Placed:
    bends = [0.0] * (len(layers.above) - len(widths))
    wide, high = [*widths, *bends], [NODE_HEIGHT] * len(widths) + bends
    breadth, length = (high, wide) if sideways else (wide, high)
    across = _across(layers, breadth)
    along, reach, end = [0.0] * len(across), [0.0] * len(across), 0.0
    for at, row in enumerate(layers.rows):
        slant = max((abs(across[slot] - across[other]) for slot in row for other in layers.above[slot]), default=0)
        half = max((length[slot] for slot in row), default=0) / 2
        end += min(max(_LEAST_RUN, slant * (0.45 if sideways else 0.2)), _MOST_RUN) if at else 0
        for slot in row:
            along[slot], reach[slot] = end + half, half
        end += 2 * half
    side = max(place + size / 2 for place, size in zip(across, breadth, strict=True))
    if sideways:
        return Placed(list(zip(along, across, strict=True)), reach, end, side, sideways)
    return Placed(list(zip(across, along, strict=True)), reach, side, end, sideways)


def _across(layers: Layers, sizes: Sequence[float]) -> list[float]:
    """Each row in turn moves as near to its neighbours as its order allows."""
    place = [0.0] * len(sizes)
    passes = max(2, min(_MOST_PASSES, _PLACING_WORK // (len(sizes) + sum(map(len, layers.above)))))
    for turn in range(passes):
        for row in layers.rows[:: -1 if turn % 2 else 1]:
            linked = ([place[other] for other in layers.above[slot] + layers.below[slot]] for slot in row)
            wanted = [median(its) if its else place[slot] for slot, its in zip(row, linked, strict=True)]
            for slot, found in zip(row, _apart(wanted, [sizes[slot] for slot in row]), strict=True):
                place[slot] = found
    start = min(at - size / 2 for at, size in zip(place, sizes, strict=True))
    return [at - start for at in place]


def _apart(wanted: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """The nearest places that keep the order and do not overlap: neighbours that collide move as one block."""
    offsets = list(accumulate(((a + b) / 2 + _GAP for a, b in pairwise(sizes)), initial=0.0))[: len(sizes)]
    blocks: list[tuple[float, int]] = []
    for wish, offset in zip(wanted, offsets, strict=True):
        total, count = wish - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            more, members = blocks.pop()
            total, count = total + more, count + members
        blocks.append((total, count))
    shifts = (total / count for total, count in blocks for _ in range(count))
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]
