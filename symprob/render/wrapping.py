"""Long lines of a worked solution, cut to the width of a screen."""

import re
from collections.abc import Iterable, Iterator

from symprob.render.screen import width

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"| [-+×*/=≈] |.', re.DOTALL)
_OUTSIDE_BRACKETS = re.compile(r" (?![^()]{0,40}\))")


def wrapped(line: str, room: int, margin: str) -> list[str]:
    """Prose, with `P(A | B)` kept whole. Lines after the first start with `margin`."""
    words = line.lstrip(" ")
    first, *rest = _OUTSIDE_BRACKETS.split(words)
    return _filled([line[: len(line) - len(words)] + first, *rest], room, margin)


def broken(formula: str, room: int) -> list[str]:
    """Before a plus or a minus if that is enough, and otherwise wherever an operand ends."""
    pieces = [formula]
    for signs, deepest in (("+-", 0), ("×*/≈P", 0), ("+-", 1), ("×*/P", 1)):
        pieces = [
            part for piece in pieces for part in ([piece] if width(piece) <= room else _cut(piece, signs, deepest))
        ]
    return _filled(pieces, room, "")


def _cut(formula: str, signs: str, deepest: int) -> Iterator[str]:
    piece, depth = "", 0
    for token in _TOKEN.findall(formula):
        starts_anew = token.strip() in signs and (len(token) == len(" + ") or (piece.endswith(") ") and token == "P"))
        if starts_anew and depth <= deepest and piece:
            yield piece.strip(" ")
            piece = ""
        depth += (token in "([{") - (token in ")]}")
        piece += token
    yield piece.strip(" ")


def _filled(pieces: Iterable[str], room: int, margin: str) -> list[str]:
    lines: list[str] = []
    for piece in pieces:
        if lines and width(lines[-1]) + 1 + width(piece) <= room:
            lines[-1] += " " + piece
        else:
            lines.append(margin + piece if lines else piece)
    return lines
