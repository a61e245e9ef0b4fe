"""The words of a problem's statement, and the mathematics between dollar signs in them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# As in Pandoc, so that "$5 or $10" is money: no space inside a single dollar sign, and no digit after the last.
_MATHEMATICS = re.compile(r"\\\$|\$\$((?>(?:[^$\\]|\\.)+))\$\$|\$(?!\s)((?>(?:[^$\\]|\\.)+))(?<!\s)\$(?!\d)", re.DOTALL)


class Stretch(NamedTuple):
    """`text` is what is `written` without its dollar signs, or for words with `\\$` as a plain one."""

    written: str
    text: str
    is_mathematics: bool


def stretches(statement: str) -> Iterator[Stretch]:
    """The words and the mathematics in turn."""
    end = 0
    for found in _MATHEMATICS.finditer(statement):
        if inside := found[1] or found[2]:
            yield _words(statement[end : found.start()])
            yield Stretch(found[0], inside, True)
            end = found.end()
    yield _words(statement[end:])


def _words(written: str) -> Stretch:
    return Stretch(written, written.replace("\\$", "$"), False)


def paragraphs(statement: str) -> list[str]:
    """A blank line parts paragraphs, and any other line end is a space."""
    found = re.split(r"\n[ \t]*\n", statement)
    return [" ".join(paragraph.split()) for paragraph in found if paragraph.strip()]
