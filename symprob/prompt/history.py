"""Earlier entries, in the user's own data folder. If that cannot be read or written, the prompt does without."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
from prompt_toolkit.history import History

_MOST_READ = 1 << 20  # bytes, from the end


class SavedHistory(History):
    """One JSON string a line. Each is appended in one write, so that two prompts can share the file."""

    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        self._path = path or user_data_path("symprob", appauthor=False) / "history"

    def load_history_strings(self) -> Iterator[str]:
        for line in reversed(self._tail().splitlines()):
            with suppress(ValueError, RecursionError):
                if isinstance(entry := json.loads(line), str):
                    yield entry

    def _tail(self) -> bytes:
        if os.path.isfile(self._path):
            with suppress(OSError), self._path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _MOST_READ, 0))
                return file.read()
        return b""

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._path, "ab", buffering=0, opener=_private) as file:
                file.write(json.dumps(string).encode("ascii") + b"\n")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0), 0o600)
