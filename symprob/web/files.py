"""Copies of the dropped files, in a private folder that lasts as long as the server."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from symprob.web.asking import Refused

MOST_BYTES = 50_000_000  # in one file
_MOST_HELD = 500_000_000
_SMALLEST_CHARGE = 100_000  # so that empty files cannot pile up either


class Store:
    """Files go by the digest of their content. The oldest make room, since the page can send a file again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sizes: dict[str, int] = {}

    def add(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if digest not in self._sizes:
            with _on_disk():
                (self._folder / digest).write_bytes(data)
            self._sizes[digest] = max(len(data), _SMALLEST_CHARGE)
        while sum(self._sizes.values()) > _MOST_HELD:
            self._forget(next(iter(self._sizes)))
        return digest

    def _forget(self, digest: str) -> None:
        del self._sizes[digest]
        with suppress(OSError):
            (self._folder / digest).unlink()

    @contextmanager
    def laid_out(self, files: Mapping[str, str]) -> Iterator[Path]:
        """A folder that holds these files under their names, and nothing else."""
        for digest in files.values():
            if digest not in self._sizes or not (self._folder / digest).exists():
                self._sizes.pop(digest, None)
                raise Refused(409, "the server no longer has a dropped file; drop it in again")
            self._sizes[digest] = self._sizes.pop(digest)
        with _on_disk():
            folder = tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True)
        with folder as name:
            with _on_disk():
                for file, digest in files.items():
                    _place(self._folder / digest, Path(name, file))
            yield Path(name)


def _place(held: Path, named: Path) -> None:
    try:
        os.link(held, named)
    except FileExistsError:
        raise Refused(400, f"two files are named like {named.name!r}, apart from letter case; remove one") from None
    except OSError:  # not every file system has links
        with held.open("rb") as source, named.open("xb") as copy:
            shutil.copyfileobj(source, copy)


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(507, f"the server cannot write to its temporary folder: {error.strerror}") from None
