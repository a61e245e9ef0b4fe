"""Which of some nodes still depend on each other directly, once all the others among them are given."""

from collections.abc import Mapping, Sequence
from itertools import combinations


def interactions(parents: Mapping[str, Sequence[str]], nodes: Sequence[str]) -> dict[str, set[str]]:
    """Two nodes interact if the moral graph of the ancestors joins them by a path outside `nodes`."""
    around: dict[str, set[str]] = {node: set() for node in nodes}
    pending = list(nodes)
    while pending:
        family = [node := pending.pop(), *parents[node]]
        pending += [member for member in family if member not in around]
        for member in family:
            around.setdefault(member, set())
        for a, b in combinations(family, 2):
            around[a].add(b)
            around[b].add(a)
    return {node: _reached(around, node, set(nodes)) for node in nodes}


def _reached(around: Mapping[str, set[str]], start: str, ends: set[str]) -> set[str]:
    seen, pending = {start}, [start]
    while pending:
        fresh = around[pending.pop()] - seen
        seen |= fresh
        pending += fresh - ends
    return seen & ends - {start}
