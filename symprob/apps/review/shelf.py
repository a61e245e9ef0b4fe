"""The pictures that documents hold, kept on disk while a review lasts so that they do not fill the memory."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from symprob.apps.grade.marks import Graded
from symprob.apps.grade.together import digest_of
from symprob.io.documents.blocks import Block
from symprob.io.files import naming

_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.S),
    "image/avif": re.compile(rb"....ftypavif", re.S),
    "image/bmp": re.compile(rb"BM"),
    "image/svg+xml": re.compile(rb"(?:\xef\xbb\xbf)?\s{0,200}(?=<).{0,2000}?<svg[\s>]", re.S),
}


def picture_type(data: bytes) -> str | None:
    """The media type, if a browser can show this as a picture."""
    return next((kind for kind, signature in _SIGNATURES.items() if signature.match(data)), None)


class Shelf:
    """Pictures by their digest, in a private folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digests: set[str] = set()

    def without_pictures(self, graded: Graded) -> Graded:
        """The same marks, where each picture's `image` is the digest that `picture` takes."""
        blocks = {id(block): block for mark in graded.marks for block in mark.work}  # questions share their blocks
        light = {key: self._shelved(block) for key, block in blocks.items()}
        marks = (replace(mark, work=tuple(light[id(block)] for block in mark.work)) for mark in graded.marks)
        return replace(graded, marks=tuple(marks))

    def _shelved(self, block: Block) -> Block:
        if not block.image:
            return block
        if (digest := digest_of(block.image)) not in self._digests:
            with naming(self._folder):
                (self._folder / digest).write_bytes(block.image)
            self._digests.add(digest)
        return replace(block, image=digest.encode())

    def picture(self, digest: str) -> bytes | None:
        try:
            return (self._folder / digest).read_bytes() if digest in self._digests else None
        except OSError:
            return None


@contextmanager
def shelf() -> Iterator[Shelf]:
    with tempfile.TemporaryDirectory(prefix="symprob-", ignore_cleanup_errors=True) as folder:
        yield Shelf(Path(folder))
