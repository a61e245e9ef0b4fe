"""A line on a terminal's standard error that shows how far long work has got."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from symprob.cli.streams import Stream
from symprob.tables import progress

_QUIET_SECONDS = 0.5
_WIDTH = 20


class ProgressLine:
    def __init__(self) -> None:
        self._errors, self._lock = Stream(sys.stderr), threading.Lock()
        self._shown, self._since = "", time.monotonic()

    def show(self, share: float) -> None:
        if time.monotonic() - self._since >= _QUIET_SECONDS:
            text = f"working [{'#' * int(share * _WIDTH):.<{_WIDTH}}] {int(share * 100):3}%"
            with self._lock:
                if text != self._shown:
                    self._shown = text
                    self._errors.write("\r" + text)

    def clear(self) -> None:
        """Before anything else is written."""
        if self._shown:
            self._errors.write(f"\r{' ' * len(self._shown)}\r")
        self._shown, self._since = "", time.monotonic()


@contextmanager
def progress_line() -> Iterator[ProgressLine]:
    line = ProgressLine()
    try:
        with progress.reported(line.show if sys.stderr is not None and sys.stderr.isatty() else None):
            yield line
    finally:
        line.clear()
