"""Connected components, a topological order, and the moral graph."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class Groups(Generic[T]):
    """A union-find that lists members in the order first seen, so that no answer depends on the hash seed."""

    def __init__(self) -> None:
        self._group_of: dict[T, list[T]] = {}
        self._seen: dict[T, int] = {}

    def join(self, members: Iterable[T]) -> None:
        joined: list[T] | None = None
        for member in members:
            self._seen.setdefault(member, len(self._seen))
            group = self._group_of.setdefault(member, [member])
            if joined is not None and group is not joined:
                smaller, joined = sorted((group, joined), key=len)
                joined += smaller
                self._group_of.update(dict.fromkeys(smaller, joined))
            else:
                joined = group

    def with_all_joined(self, members: Iterable[T]) -> list[T]:
        """These members, and all that are in a group with one of them."""
        groups = {
            id(group): group for group in [self._group_of.get(member) or [member] for member in dict.fromkeys(members)]
        }
        found = [member for group in groups.values() for member in group]
        return sorted(found, key=lambda member: self._seen.get(member, len(self._seen)))

    def all(self) -> list[list[T]]:
        firsts = {id(group): group[0] for group in self._group_of.values()}
        return [self.with_all_joined([first]) for first in firsts.values()]

    def first(self, member: T) -> T:
        """The same member for a whole group, for as long as nothing more is joined."""
        return self._group_of.get(member, [member])[0]


def parents_first(goals: Sequence[T], parents_of: Callable[[T], Sequence[T]]) -> list[T]:
    """The goals and their ancestors, depth first: each comes after its parents, and no sooner than it is needed."""
    order: list[T] = []
    seen: set[T] = set()
    path: list[tuple[T, Iterator[T]]] = []
    waiting = iter(goals)
    while True:
        for node in waiting:
            if node not in seen:
                seen.add(node)
                path.append((node, waiting))
                waiting = iter(parents_of(node))
                break
        else:
            if not path:
                return order
            node, waiting = path.pop()
            order.append(node)


def interactions(parents: Mapping[str, Sequence[str]], nodes: Sequence[str]) -> dict[str, set[str]]:
    """For each of `nodes`, the others that it still depends on directly once all the rest are given.

    Two nodes interact if the moral graph of the ancestors joins them by a path outside `nodes`.
    """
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
