"""Standard output and standard error: what they can show, what to do when they are gone, and the exit statuses."""

import codecs
import errno
import io
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from symprob import progress
from symprob.errors import SymprobError
from symprob.render.error_text import error_text, note_text
from symprob.render.screen import Screen

ANSWERED = 0
NOT_SHOWN = 1  # a derivation is wrong or undecided
ERROR = 2
PIPE_CLOSED = 141  # what a shell reports for a program that SIGPIPE ended

_USUAL_COLUMNS = 80
_FEWEST_COLUMNS = 40

_QUIET_SECONDS = 0.5  # work that ends sooner shows no progress
_BAR_WIDTH = 20


class OutputError(OSError):
    """The results cannot be written."""


class Stream:
    """Flushes each write, so that results and errors come in order. Only an `essential` one fails when it is gone."""

    def __init__(self, file: TextIO | None, essential: bool = False, full: bool = False) -> None:
        self._file = file
        self._essential = essential
        terminal = file is not None and file.isatty()
        self.screen = Screen(
            encoding=codecs.lookup(getattr(file, "encoding", None) or "utf-8").name,
            colour=terminal and _wants_colour(),
            columns=_columns(file) if file and terminal and not full else None,
        )

    def use_utf8(self) -> None:
        if isinstance(self._file, io.TextIOWrapper):
            self._file.reconfigure(encoding="utf-8")

    def write(self, text: str) -> None:
        try:
            if self._file is None:
                raise OSError(errno.EBADF, "standard output is closed")
            self._file.write(text)
            self._file.flush()
        except OSError as error:
            self._discard()
            if self._essential:
                raise OutputError(error.errno, error.strerror) from None

    def lines(self, lines: Iterable[str]) -> None:
        self.write("".join(f"{self.screen.safe(line)}\n" for line in lines))

    def error(self, error: SymprobError) -> None:
        self.write(error_text(error, self.screen) + "\n")

    def note(self, note: str) -> None:
        self.write(note_text(note, self.screen) + "\n")

    def _discard(self) -> None:
        """Python flushes once more as it exits, and would complain again."""
        if self._file is not None:
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._file.fileno())


def _wants_colour() -> bool:
    # Of the Windows consoles, only Windows Terminal reads colour codes without being asked to.
    capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    return capable and not os.environ.get("NO_COLOR")


def _columns(terminal: TextIO) -> int:
    try:
        return max(os.get_terminal_size(terminal.fileno()).columns or _USUAL_COLUMNS, _FEWEST_COLUMNS)
    except OSError:
        return _USUAL_COLUMNS


class ProgressLine:
    """A line on standard error that shows how far long work has got."""

    def __init__(self) -> None:
        self._errors, self._lock = Stream(sys.stderr), threading.Lock()
        self._shown, self._since = "", time.monotonic()

    def show(self, share: float) -> None:
        if time.monotonic() - self._since >= _QUIET_SECONDS:
            text = f"working [{'#' * int(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {int(share * 100):3}%"
            with self._lock:
                if text != self._shown:
                    self._shown = text
                    self._errors.write("\r" + text)

    def clear(self) -> None:
        """Erases the line. Call it before anything else is written."""
        if self._shown:
            self._errors.write(f"\r{' ' * len(self._shown)}\r")
        self._shown, self._since = "", time.monotonic()


@contextmanager
def progress_line() -> Iterator[ProgressLine]:
    """Shows the progress of the work inside it, if standard error is a terminal."""
    line = ProgressLine()
    try:
        with progress.reported(line.show if sys.stderr is not None and sys.stderr.isatty() else None):
            yield line
    finally:
        line.clear()
