"""A handout or a key as the items that every format prints, in their order."""

from dataclasses import dataclass

from symprob.render.layout import (
    COLON,
    Aligned,
    Block,
    DecimalPiece,
    Grid,
    Line,
    Phrase,
    SignPiece,
    answer_blocks,
    blocks,
    is_long_fraction,
)
from symprob.results import Answer, Choice, SheetHeading, Table

_LONGEST_FRACTION = 40  # characters


@dataclass(frozen=True)
class PrintedFacts:
    """Facts of a problem, in the language. The last may have a table that was typed in the sheet."""

    phrases: tuple[Phrase, ...]
    tables: tuple[Grid, ...] = ()


@dataclass(frozen=True)
class PrintedQuestion:
    """A question that no statement words: `Find P(A | B).`"""

    phrase: Phrase


@dataclass(frozen=True)
class WorkedAnswer:
    """The working, and then the `result`, which goes in a box."""

    working: tuple[Block, ...]
    result: tuple[Block, ...]

    @staticmethod
    def of(answer: Answer, digits: int) -> "WorkedAnswer":
        boxed = [each for each in answer_blocks(answer, digits) if isinstance(each, Line | Grid)]
        boxed = boxed if isinstance(answer, Table | Choice) else boxed[:1]
        working = [each for each in blocks(answer, digits) if each not in boxed]
        match working[-1:]:
            case [Aligned((left,), ((_, ""),))] if left.text == answer.query:  # it says only what the box does
                working.pop()
        return WorkedAnswer(tuple(working), tuple(map(_readable, boxed)))


def _readable(block: Block) -> Block:
    """A fraction too long to read is left to its decimal."""
    match block:
        case Line((*asked, SignPiece(link), exact, SignPiece() as sign, DecimalPiece() as decimal)) if is_long_fraction(
            exact, _LONGEST_FRACTION
        ):
            return Line((*asked, sign, decimal)) if link == " = " else Line((*asked, COLON, sign, decimal))
    return block


@dataclass(frozen=True)
class Illustration:
    """`title` is plain text, and `svg` is one of our pictures."""

    title: str
    svg: str


PrintedItem = SheetHeading | PrintedFacts | PrintedQuestion | Illustration | WorkedAnswer


@dataclass(frozen=True)
class Printout:
    """`details` stand under the title: the total of the points, and whose numbers these are."""

    title: str
    details: tuple[str, ...]
    is_key: bool
    items: tuple[PrintedItem, ...]
