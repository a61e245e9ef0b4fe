"""Reading text and networks from a path, and saving a file whole. Readers are imported only when they are needed."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import TextIO

from symprob import budget, limits
from symprob.errors import FileError, closest
from symprob.source import Source, Span

_FORMATS = {".bif": "BIF", ".xml": "XMLBIF", ".bifxml": "XMLBIF", ".xmlbif": "XMLBIF", ".net": "NET", ".xdsl": "XDSL"}
_CHUNK_BYTES = 1 << 16


def is_network(path: Path) -> bool:
    """Whether the file's name has the extension of a network format."""
    return format_of(path) is not None


def read_source(path: Path) -> Source:
    """The text of a `.prob` file, within `--max-file-bytes`."""
    return decode_source(read_bytes(path, "max_file_bytes"), str(path), path.parent)


def decode_source(data: bytes, name: str, folder: Path | None) -> Source:
    """As `read_source`, for bytes that are read already."""
    if len(data) > limits.current().max_file_bytes:
        raise limits.exceeded("max_file_bytes", f"`{name}` is too large")
    return decode_text(data, name, folder)


def format_of(path: Path) -> str | None:
    """The network format that the extension names, such as `BIF` for `.bif.gz`, or None."""
    name = re.sub(r"( ?\(\d+\))?\.gz$", "", path.name.lower())  # a browser numbers a second download
    return next((kind for suffix, kind in _FORMATS.items() if name.endswith(suffix)), None)


def read_bytes(path: Path, limit: str) -> bytes:
    """The bytes of a plain file, within the limit of this name."""
    if "\0" in str(path):
        raise FileError(f"the file name {str(path)!r} holds a NUL character", hint="remove it")
    try:
        _require_plain_file(path, limit)
        with path.open("rb") as stream:
            return read_within(limit, stream, f"`{path}` is too large")
    except (FileNotFoundError, NotADirectoryError):
        raise FileError(f"there is no file `{path}`", hint=_near_name(path)) from None
    except PermissionError:
        raise FileError(f"there is no permission to read `{path}`", hint="allow reading it and its folder") from None
    except OSError as error:
        raise FileError(f"`{path}` cannot be read: {error.strerror}", hint="check its path") from None
    except UnicodeError:
        raise FileError(f"{str(path)!a} cannot be a file name on this system", hint="check its path") from None


def _require_plain_file(path: Path, limit: str) -> None:
    """Checked before opening, because opening a pipe waits for a writer."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise FileError(f"`{path}` is a folder", hint="name a file in it")
    if not stat.S_ISREG(status.st_mode):
        raise FileError(f"`{path}` is a device or a pipe, which may never end", hint="save its text to a file first")
    limits.require(limit, status.st_size, f"`{path}`")


def _near_name(path: Path) -> str:
    with suppress(OSError):
        if near := closest(path.name, sorted(os.listdir(path.parent))):
            return f"did you mean `{path.parent / near[0]}`?"
        return "check its name and its folder"
    return f"there is no folder `{path.parent}` to look in"


def read_within(limit: str, stream: BufferedIOBase, finding: str) -> bytes:
    """The rest of the stream, within the limit of this name. A file or an archive may be larger than it claims."""
    room = getattr(limits.current(), limit)
    kept = []
    while chunk := stream.read(_CHUNK_BYTES):
        budget.check_timeout()
        room -= len(chunk)
        if room < 0:
            raise limits.exceeded(limit, finding)
        kept.append(chunk)
    return b"".join(kept)


def decode_text(data: bytes, name: str, folder: Path | None, encoding: str = "UTF-8", errors: str = "strict") -> Source:
    """The bytes as text, or an error that shows where they stop being text."""
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        raise _not_text(data[: error.start].decode(encoding, "replace"), name, encoding) from None
    if "\0" in text:
        raise _not_text(text, name, encoding, ", since it holds a NUL character")
    return Source(text, name, folder)


def _not_text(readable: str, name: str, encoding: str, why: str = "") -> FileError:
    """Shows the text only as far as the fault, to keep raw bytes off the terminal."""
    source = Source(readable.partition("\0")[0] + "\ufffd", name)
    place = Span(source, len(source.text) - 1, len(source.text))
    return FileError(f"line {place.line} of `{name}` is not {encoding} text{why}", place, "save the file as UTF-8")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn an `OSError` into a `FileError` about writing `path`."""
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot write `{path}`: {error.strerror}", hint="check the path and its folder") from None


def require_free(path: Path, replace: bool) -> None:
    """Refuse to write to a folder or a device, or without `replace` to a file that exists."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise FileError(f"cannot write `{path}`: it is a folder or a device", hint="name a file")
    if not replace and os.path.lexists(path):
        raise FileError(f"`{path}` already exists", hint="choose another name, or replace it with --force")


@contextmanager
def whole_file(path: Path, encoding: str = "utf-8", replace: bool = True) -> Iterator[TextIO]:
    """A stream whose file appears whole or not at all: it is written beside `path`, and then moved there."""
    require_free(path, replace)
    draft = path.with_name(f".symprob-{os.urandom(6).hex()}.tmp")
    try:
        with naming(path):
            stream = draft.open("x", encoding=encoding, newline="")
        try:
            with suppress(OSError):  # a file that was kept private stays so
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield stream
        finally:
            with naming(path):
                stream.close()
        with naming(path):
            _publish(draft, path, replace)
    finally:
        with suppress(OSError):
            draft.unlink()


def _publish(draft: Path, path: Path, replace: bool) -> None:
    """A link fails if the name was taken meanwhile, where a move would replace it. Some file systems have no links."""
    if not replace:
        with suppress(OSError):
            return os.link(draft, path)
        require_free(path, replace)
    draft.replace(path)
    return None
