"""Which steps of a tree run on Python's integers, and which as residues. The figures are rough nanoseconds.

Residues are quicker, but cost a conversion each way. Every step of a run of them pays for the primes that its last
step needs, and going from one run to the next pays for extending them. So the best cuts are found over the whole tree,
for each of a ladder of prime counts.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from symprob.tables.moduli import MOST_BITS, PRIME_BITS, Doubles
from symprob.tables.trees import MACHINE_BITS, Contraction

GMP_BITS = 600  # past this, GMP's integers stand in for Python's

_FEW_IN_A_STEP = 600
_LADDER: Doubles = 1.15 ** np.arange(54, dtype=np.float64)
_TO_START = 80_000
_TO_RECOVER = 70_000
_TO_EXTEND = 70_000
_STEP = 35_000


def plain_cost(step: Contraction) -> float:
    first, second = (part.bits for part in step.parts)
    if step.bits > GMP_BITS:
        return 5_000 + step.products * (120 + step.bits / 60 + first * second / 6_000)
    return 5_000 + step.products * (40 + step.bits / 14 + first * second / 900)


def prime_cost(step: Contraction) -> float:
    """Of a step, for one prime."""
    return 0.15 * step.products + 1.2 * (step.cells + sum(part.cells for part in step.parts))


def _way_in(step: Contraction, primes: Any) -> Any:
    is_short = step.bits <= MACHINE_BITS
    once = 5_000 + 50 * step.cells if is_short else 30_000 + step.cells * (130 + step.bits / 6)
    return once + (0 if is_short else step.cells * (1.5 + step.bits / 250)) * primes


def _way_out(step: Contraction) -> float:
    if step.bits <= MACHINE_BITS:
        return 30 * step.cells
    return _TO_RECOVER + step.cells * (250 + step.bits * 0.8 + step.bits**2 / 5_000)


def _way_across(step: Contraction) -> Doubles:
    """From the end of one run into another, by the rung of that."""
    if step.bits <= MACHINE_BITS:
        return np.full_like(_LADDER, _way_out(step) + _way_in(step, 1))
    known = step.bits / PRIME_BITS + 1
    return _TO_EXTEND + step.cells * (8 * known + (2 + known / 14) * np.maximum(_LADDER - known, 0))


def run_cost(steps: Sequence[Contraction], outputs: Sequence[Contraction], bits: int) -> float:
    """Of running all these steps as residues, for numbers of this length."""
    primes, inputs = bits / PRIME_BITS + 1, {part for step in steps for part in step.parts}.difference(steps)
    converting = sum(float(_way_in(step, primes)) for step in inputs) + sum(map(_way_out, outputs))
    return _TO_START + converting + sum(_STEP + primes * (3_000 + prime_cost(step)) for step in steps)


def _rung(step: Contraction) -> int:
    return int(_LADDER.searchsorted(step.bits / PRIME_BITS)) if step.bits > MACHINE_BITS else 0


def runs(steps: Sequence[Contraction]) -> tuple[dict[Contraction, Contraction], dict[Contraction, float]]:
    """For each step that is to run as residues, the last of its run; and each step's cost. Parts come first."""
    whole: dict[Contraction, float] = {}  # the least cost of having the step's table as integers
    ended: dict[Contraction, float] = {}  # of having it as the end of a run
    within: dict[Contraction, Doubles] = {}  # and of having it within a longer run, by the rung
    ways: dict[Contraction, tuple[Doubles, Doubles, Doubles]] = {}  # into its parent's run, in those three forms
    recovered, costs = set(), {}
    for step in steps:
        if not step.parts:
            whole[step] = 0
            continue
        costs[step] = plain_cost(step)
        whole[step] = costs[step] + whole[step.parts[0]] + whole[step.parts[1]]
        if step.products <= _FEW_IN_A_STEP or step.bits > 0.9 * MOST_BITS:
            continue
        cost = _STEP + prime_cost(step) * (_LADDER if step.bits > MACHINE_BITS else np.ones_like(_LADDER))
        for part in step.parts:
            converted = whole[part] + _way_in(part, _LADDER)
            if part in within:
                ways[part] = converted, ended[part] + _way_across(part), within.pop(part)
                converted = reduce(np.minimum, ways[part])
            cost += converted
        within[step], ended[step] = cost, float(cost[_rung(step)]) + _TO_START
        if (written_out := ended[step] + _way_out(step)) < whole[step]:
            whole[step] = written_out
            recovered.add(step)
    last = _chosen(steps, recovered, ways)
    return last, costs | {step: _STEP + prime_cost(step) * end.bits / PRIME_BITS for step, end in last.items()}


def _chosen(
    steps: Sequence[Contraction], recovered: set[Contraction], ways: Mapping[Contraction, Sequence[Doubles]]
) -> dict[Contraction, Contraction]:
    last: dict[Contraction, Contraction] = {}
    for step in reversed(steps):
        if step in recovered:
            last.setdefault(step, step)
        for part in filter(ways.__contains__, step.parts) if step in last else ():
            converted, across, within = (way[_rung(last[step])] for way in ways[part])
            if min(across, within) < converted:
                last[part] = part if across < within else last[step]
    return last
