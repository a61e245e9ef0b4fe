"""A run as one JSON object, written a result at a time, one to a line."""

import json
import re
from collections.abc import Sequence

from symprob.render.screen import is_hidden
from symprob.results import Result


class JsonWriter:
    """Gives the object's text piece by piece. JSON is UTF-8, so a stream in another encoding needs `ascii_only`."""

    opening = '{"results": ['

    def __init__(self, ascii_only: bool = False) -> None:
        self.ascii_only = ascii_only
        self._separator = ""

    def result(self, result: Result) -> str:
        separator, self._separator = self._separator, ","
        return f"{separator}\n  {self._dump(result.to_dict())}"

    def closing(self, notes: Sequence[str] = ()) -> str:
        return "\n]" + (f', "notes": {self._dump(list(notes))}' if notes else "") + "}\n"

    def _dump(self, value: object) -> str:
        text = json.dumps(value, ensure_ascii=self.ascii_only, allow_nan=False)
        # `json` lets through control characters above the first 32, and lone surrogates.
        return re.sub("[^ -~]", lambda char: json.dumps(char[0])[1:-1] if is_hidden(char[0]) else char[0], text)
