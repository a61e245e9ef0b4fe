"""A stretch of a submission that is judged as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from symprob.grading.pieces import Fragment


@dataclass
class Passage:
    """A chain, the definition of `name`, or a line that is unreadable for the reason in `fault`."""

    line: int
    text: str = ""
    name: str = ""
    fault: str = ""
    links: int = 0
    doubts: set[int] = field(default_factory=set)  # the chain's lines, from 0, whose extent was a guess
    last: Fragment | None = None
    is_a_reason: bool = False  # after a word such as `since`

    def extend(self, run: Sequence[Fragment]) -> None:
        if self.last and self.last.kind != "atom" and self.last.text == run[0].text:
            run = run[1:]  # repeated at the start of the next row
        for at, piece in enumerate(run):
            if at and _may_be_apart(run[at - 1], piece, run[at + 1 : at + 3]):
                self.doubt()
            self.text += (piece.gap[:1] if at else " " * bool(self.text)) + piece.text
            self.links += piece.kind == "link"
            self.last = piece

    def doubt(self) -> None:
        self.doubts.add(self.links)

    @property
    def is_unfinished(self) -> bool:
        return self.last is not None and self.last.kind != "atom"


def _may_be_apart(before: Fragment, piece: Fragment, ahead: Sequence[Fragment]) -> bool:
    """`18/67 (0.27)`, `0.067 P(B) = 0.3` and `18/67!` parse, but may not mean what they parse as."""
    if before.kind != "atom" or piece.kind != "atom" or piece.text.startswith("{"):
        return False
    is_a_gloss = [each.type for each in piece.inside] == ["NUMBER"] and all(e.kind == "link" for e in ahead[:1])
    starts_a_chain = before.type == "NUMBER" and [each.type for each in ahead] == ["GROUP", "LINK"]
    is_an_exclamation = piece.type == "BANG" and not ahead
    return len(piece.gap) > 1 or is_an_exclamation or (bool(piece.gap) and (is_a_gloss or starts_a_chain))
