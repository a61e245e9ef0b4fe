"""Which steps of a tree run on Python's integers, and which as residues. The figures are rough nanoseconds.

Residues are quicker, but cost a conversion each way, and every step of a run of them pays for the primes that its
last step needs. So the best cuts are found over the whole tree, for each of a ladder of prime counts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from symprob.tables.moduli import MOST_BITS, PRIME_BITS, Doubles
from symprob.tables.trees import Step

GMP_BITS = 3_000  # past this, GMP's integers stand in for Python's

_FEW_PRODUCTS = 600
_MACHINE_BITS = 50
_LADDER: Doubles = 1.15 ** np.arange(54, dtype=np.float64)
_TO_START = 150_000


def plain_cost(step: Step) -> float:
    first, second = (part.bits for part in step.parts)
    if step.bits > GMP_BITS:
        return 5_000 + step.products * (120 + step.bits / 60 + first * second / 6_000)
    return 5_000 + step.products * (40 + step.bits / 14 + first * second / 900)


def prime_cost(step: Step) -> float:
    """Of a step, for one prime."""
    return 0.15 * step.products + 1.2 * (step.cells + sum(part.cells for part in step.parts))


def _way_in(step: Step, primes: Any) -> Any:
    if step.bits <= _MACHINE_BITS:
        return 5_000 + 50 * step.cells
    return 30_000 + step.cells * (130 + step.bits / 6) + step.cells * (1.5 + step.bits / 250) * primes


def _way_out(step: Step) -> float:
    if step.bits <= _MACHINE_BITS:
        return 30 * step.cells
    return _TO_START + step.cells * (250 + step.bits * 0.8 + step.bits**2 / 5_000)


def run_cost(steps: Sequence[Step], outputs: Sequence[Step], bits: int) -> float:
    """Of running all these steps as residues, for numbers of this length."""
    primes, inputs = bits / PRIME_BITS + 1, {part for step in steps for part in step.parts}.difference(steps)
    converting = sum(float(_way_in(step, primes)) for step in inputs) + sum(map(_way_out, outputs))
    return converting + sum(35_000 + primes * (3_000 + prime_cost(step)) for step in steps)


def _rung(step: Step) -> int:
    return int(_LADDER.searchsorted(step.bits / PRIME_BITS)) if step.bits > _MACHINE_BITS else 0


def runs(steps: Sequence[Step]) -> tuple[dict[Step, Step], dict[Step, float]]:
    """For each step that is to run as residues, the last of its run; and each subtree's cost. Parts come first."""
    whole: dict[Step, float] = {}  # the least cost of having the step's table as integers
    within: dict[Step, Doubles] = {}  # and of having it as residues, by the rung
    stays: dict[Step, Doubles] = {}  # by the rung, what is saved if it is worked out within its parent's run
    ends = set()
    for step in steps:
        whole[step] = plain_cost(step) + whole[step.parts[0]] + whole[step.parts[1]] if step.parts else 0
        if step.products <= _FEW_PRODUCTS or step.bits > 0.9 * MOST_BITS:
            continue
        cost = 35_000 + prime_cost(step) * (_LADDER if step.bits > _MACHINE_BITS else np.ones_like(_LADDER))
        for part in step.parts:
            converted = whole[part] + _way_in(part, _LADDER)
            if part in within:
                stays[part] = converted - within[part]
            cost += np.minimum(converted, within.pop(part)) if part in within else converted
        within[step] = cost
        if (ended := float(cost[_rung(step)]) + _way_out(step)) < whole[step]:
            whole[step] = ended
            ends.add(step)
    return _chosen(steps, ends, stays), whole


def _chosen(steps: Sequence[Step], ends: set[Step], stays: dict[Step, Doubles]) -> dict[Step, Step]:
    last: dict[Step, Step] = {}
    for step in reversed(steps):
        if step in ends:
            last.setdefault(step, step)
        if step in last:
            rung = _rung(last[step])
            last.update((part, last[step]) for part in step.parts if part in stays and stays[part][rung] > 0)
    return last
