"""Changes that can be taken back. Undoing costs what the changes cost, however large the model is."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class Journal:
    """An undo log: it makes changes to dicts and lists, and keeps how to reverse each."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []

    def mark(self) -> int:
        """The present state, for `roll_back`."""
        return len(self._undo)

    def put(self, mapping: dict[_K, _V], key: _K, value: _V) -> None:
        self._undo.append(
            partial(mapping.__setitem__, key, mapping[key]) if key in mapping else partial(mapping.pop, key, None)
        )
        mapping[key] = value

    def remove(self, mapping: dict[_K, _V], key: _K) -> None:
        """Deletes the key. Once this is taken back, the key comes last."""
        self._undo.append(partial(mapping.__setitem__, key, mapping[key]))
        del mapping[key]

    def append(self, items: list[_V], item: _V) -> None:
        self._undo.append(partial(items.__delitem__, slice(len(items), None)))
        items.append(item)

    def append_at(self, mapping: dict[_K, list[_V]], key: _K, item: _V) -> None:
        """Appends to the list under the key, or starts one."""
        if key in mapping:
            self.append(mapping[key], item)
        else:
            self.put(mapping, key, [item])

    def roll_back(self, mark: int) -> None:
        """Takes back every change since the mark, the latest first."""
        while len(self._undo) > mark:
            self._undo.pop()()
