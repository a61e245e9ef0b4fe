"""Every file that we write appears whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from symprob.errors import FileError


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turns the system's errors into ours."""
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot write `{path}`: {error.strerror}", hint="check the path and its folder") from None


def require_free(path: Path, replace: bool) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise FileError(f"cannot write `{path}`: it is a folder or a device", hint="name a file")
    if not replace and os.path.lexists(path):
        raise FileError(f"`{path}` already exists", hint="choose another name, or replace it with --force")


@contextmanager
def whole_file(path: Path, encoding: str = "utf-8", replace: bool = True) -> Iterator[TextIO]:
    """Written beside its place, and moved there once it is complete."""
    require_free(path, replace)
    draft = path.with_name(f".symprob-{secrets.token_hex(6)}.tmp")
    try:
        with naming(path):
            stream = draft.open("x", encoding=encoding, newline="")
        try:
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
