"""Changes that can be taken back. Undoing costs what the changes cost, however large the model is."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")
_ABSENT = object()


class Journal:
    """An undo log: it makes changes to dicts and lists, and keeps how to reverse each."""

    def __init__(self) -> None:
        # Three items for each change: the dict or list, the key or place, and what was there. An object for each
        # would give the garbage collector most of its work on a large model.
        self._undo: list[Any] = []

    def mark(self) -> int:
        """The present state, for `roll_back`."""
        return len(self._undo)

    def put(self, mapping: dict[_K, _V], key: _K, value: _V) -> None:
        self._undo += mapping, key, mapping.get(key, _ABSENT)
        mapping[key] = value

    def put_missing(self, mapping: dict[_K, _V], items: Mapping[_K, _V]) -> None:
        """Puts the items whose keys it does not have."""
        for key, value in items.items():
            if key not in mapping:
                self.put(mapping, key, value)

    def remove(self, mapping: dict[_K, _V], key: _K) -> None:
        """Deletes the key. Once this is taken back, the key comes last."""
        self._undo += mapping, key, mapping[key]
        del mapping[key]

    def append(self, items: list[_V], item: _V) -> None:
        self._undo += items, len(items), _ABSENT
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
            holder, key, before = self._undo[-3:]
            del self._undo[-3:]
            if before is not _ABSENT:
                holder[key] = before
            elif isinstance(holder, list):
                del holder[key:]
            else:
                holder.pop(key, None)
