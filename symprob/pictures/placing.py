"""Gives each slot of a layered graph its place on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median

from symprob.pictures.canvas import Point
from symprob.pictures.layers import Layers

NODE_HEIGHT = 26
_GAP = 10
_PAGE = 680  # a wider graph is turned on its side, if that makes it narrower
_LEAST_RUN, _MOST_RUN = 36, 170  # of an edge, between two layers
_PLACING_WORK = 100_000
_MOST_PASSES = 40


@dataclass(frozen=True)
class Placed:
    """`reach` is how far each slot's layer extends on either side of its centre, along the flow."""

    centres: list[Point]
    reach: list[float]
    width: float
    height: float
    sideways: bool


def placed(layers: Layers, widths: Sequence[float]) -> Placed:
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
