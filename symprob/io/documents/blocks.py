"""What a reader of a document sees, whatever its format: a flat list of blocks.

Nothing hidden is here: no comment, style, preamble, front matter, chunk option or struck-out text.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

# Marks inside a block's text. They are private-use characters, which are removed from the document's own text.
MATH_OPEN, MATH_CLOSE = "\ue000", "\ue001"  # around a formula, which is in LaTeX or as it was typed
CODE_OPEN, CODE_CLOSE = "\ue002", "\ue003"  # around inline code whose value the rendered document would show
PERCENT_OR_COMMENT = (
    "\ue004"  # LaTeX's bare `%` after a digit, which starts a comment but may be meant as a percent sign
)

BlockKind: TypeAlias = Literal["text", "heading", "table", "code", "picture", "rule"]


@dataclass(frozen=True)
class Block:
    """A paragraph, heading, table, piece of code, picture, or rule across the page.

    `text` has a line for each line that its writer meant: a row of a display or a table, a line after a break, or a
    typed line of plain text or Markdown. A table's cells are joined by ` | `. A picture's text is its file's name.
    """

    kind: BlockKind
    text: str
    line: int  # where it starts in the file, from 1; in a format without lines, among those of the blocks
    label: str = ""  # of the list item that it starts, as shown: `(a)`, `2.`, or `•`
    level: int = 0  # of a heading, from 1; otherwise how many lists it is inside
    is_quoted: bool = False  # set apart, as in a block quote, a call-out or a problem's environment
    stressed: tuple[str, ...] = ()  # the stretches of `text` that are bold, boxed, underlined or highlighted
    language: str = ""  # of code or inline code, in lower case; empty if the document does not say
    is_run: bool = False  # code that the document runs, as a notebook's cell is, and not code that it only shows
    is_script: bool = False  # a whole file of code, whose writer may have run it a line at a time
    output: str | None = None  # what the code printed, where the document stores that
    has_failed: bool = False  # its stored output holds an error
    is_plot: bool = False  # a picture that code drew
    image: bytes = b""  # a picture's content, if the document holds it


@dataclass(frozen=True)
class Document:
    """One file's blocks, in reading order."""

    blocks: tuple[Block, ...]
    has_loose_formulas: bool = False  # as in a PDF, where fractions and powers come apart
