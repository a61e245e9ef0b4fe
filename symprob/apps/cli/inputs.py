"""Runs what the command line names: files, standard input and `-e` texts."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from symprob import limits
from symprob.api import Model
from symprob.errors import FileError, NotationError, SymprobError
from symprob.io.files import decode_source
from symprob.results import Failure, Result
from symprob.source import Source, Span

_CHUNK = 1 << 20
_UNDECODED = re.compile("[\ud800-\udfff]")  # how Python hands over bytes that the locale cannot read


def results(
    model: Model, bounds: limits.Limits, files: Sequence[str], texts: Sequence[str], given: str | None = None
) -> Iterator[Result]:
    """The results of the files, the texts and, with `given`, all marginals, up to the first fatal error."""
    for stream in _streams(model, bounds, files, texts):
        for result in stream:
            yield result
            if isinstance(result, Failure) and result.fatal:
                return
    if given is not None:
        yield from _marginals(model, given)


def _marginals(model: Model, given: str) -> Iterator[Result]:
    try:
        answers = model.marginals(_argument(given).text)
    except SymprobError as error:
        yield Failure(error=error, fatal=True)
    else:
        yield from answers.values()


def _streams(
    model: Model, bounds: limits.Limits, files: Sequence[str], texts: Sequence[str]
) -> Iterator[Iterator[Result]]:
    for name in files:
        yield _stream(model, partial(_standard_input, bounds)) if name == "-" else model.stream_file(Path(name))
    for text in texts:
        yield _stream(model, partial(_argument, text))


def _stream(model: Model, read: Callable[[], Source]) -> Iterator[Result]:
    try:
        source = read()
    except SymprobError as error:
        yield Failure(error=error, fatal=True)
    else:
        yield from model.stream(source)


def _standard_input(bounds: limits.Limits) -> Source:
    if sys.stdin is None:
        raise FileError("cannot read standard input: it is closed")
    try:
        data = _read_at_most(bounds.max_file_bytes + 1)  # off the clock: someone may be typing
    except OSError as error:
        raise FileError(f"cannot read standard input: {error.strerror}") from None
    with limits.applied(bounds):
        return decode_source(data, "<stdin>", None)


def _read_at_most(count: int) -> bytes:
    """In chunks, since one `read` would set aside the whole of a raised limit."""
    data = bytearray()
    while len(data) < count and (chunk := os.read(sys.stdin.fileno(), min(_CHUNK, count - len(data)))):
        data += chunk
    return bytes(data)


def _argument(text: str) -> Source:
    if _UNDECODED.search(text):
        text = os.fsencode(text).decode("utf-8", "surrogateescape")  # it may be UTF-8 under an ASCII locale
    source = Source(text, name="-e", folder=None)
    if found := _UNDECODED.search(source.text):
        readable = Source(_UNDECODED.sub("\ufffd", source.text), name="-e")
        hint = "set the terminal to UTF-8, or put the text in a file"
        raise NotationError("this is not UTF-8 text", Span(readable, found.start(), found.end()), hint)
    return source
