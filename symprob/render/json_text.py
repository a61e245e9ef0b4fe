"""One JSON object round a long list, which is written as its items come, one to a line."""

import json
import re
from collections.abc import Callable, Iterable

from symprob.render.screen import is_hidden


class JsonWriter:
    """Writes `{"key": [items]}`, with any other fields `before` and `after` the list.

    A run that is interrupted leaves the object open, so it cannot pass for whole. Every stream can carry ASCII, and
    only one in UTF-8 may do without `ascii_only`.
    """

    def __init__(self, write: Callable[[str], object], key: str, ascii_only: bool = True, **before: object) -> None:
        self._write, self._separator = write, ""
        self._encoder = json.JSONEncoder(ensure_ascii=ascii_only, allow_nan=False)
        write(self._dump(before | {key: []}).removesuffix("]}"))

    def add(self, items: Iterable[object]) -> None:
        """Adds one item or more, in one write."""
        self._write(self._separator + ",".join(f"\n  {self._dump(item)}" for item in items))
        self._separator = ","

    def close(self, **after: object) -> None:
        self._write(f"\n], {self._dump(after).removeprefix('{')}\n" if after else "\n]}\n")

    def _dump(self, value: object) -> str:
        text = self._encoder.encode(value)
        if text.isprintable():
            return text
        # `json` lets through control characters above the first 32, and lone surrogates.
        return re.sub("[^ -~]", lambda char: json.dumps(char[0])[1:-1] if is_hidden(char[0]) else char[0], text)
