"""Answers as plain text, for a terminal or a pipe."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.layout import Aligned, Block, Grid, Line, Phrase, Remark, blocks
from symprob.render.pieces import Number, Piece, Query
from symprob.render.screen import PLAIN, Screen, width
from symprob.results import Answer

_INDENT = _GAP = "  "
_BAR_CELLS = 20
_EIGHTHS = " ▏▎▍▌▋▊▉█"
_LONGEST_NUMBER = 50  # characters; a longer one is shortened on a terminal, and elsewhere moves to the end of its row
_LONG_DIGITS = re.compile(r"(?<![\w.])[0-9]{25,}")
_MOST_LINES = 3
_DEEPEST_INDENT = 24
_WIDEST_BESIDE_A_REASON = 70


class _Cell(NamedTuple):
    text: str
    width: int


class TextWriter:
    """`shortened` turns true once anything has been left out to fit the screen."""

    opening = closing = ""

    def __init__(self, screen: Screen = PLAIN, digits: int = DEFAULT_DIGITS) -> None:
        self.screen = screen
        self.digits = digits
        self.shortened = False
        self._last_height = 0

    def answer(self, answer: Answer) -> str:
        lines = [line for block in blocks(answer, self.digits) for line in self._block(block)]
        # One-line answers stay together; taller ones are set apart.
        apart = self._last_height and max(self._last_height, len(lines)) > 1
        self._last_height = len(lines)
        return ("\n" if apart else "") + "".join(line.rstrip(" ") + "\n" for line in lines)

    def _block(self, block: Block) -> list[str]:
        match block:
            case Line(phrase):
                return ["".join(self.screen.paint(self._spell(piece), piece.role) for piece in phrase)]
            case Remark(lines):
                return [_INDENT + self.screen.safe(self._fewer_digits(line)) for line in lines]
            case Grid():
                return self._grid(block)
            case Aligned():
                return self._aligned(block)

    def _aligned(self, block: Aligned) -> list[str]:
        """Reasons stand in a column, except that one beside a long line goes under it."""
        left, cells = self._cell(block.left), [self._cell(phrase) for phrase, _ in block.rows]
        indent = min(left.width, _DEEPEST_INDENT)
        lines = [left.text] * (left.width > indent)
        column = max((cell.width for cell in cells if cell.width <= _WIDEST_BESIDE_A_REASON), default=0)
        for cell, (_, why) in zip(cells, block.rows, strict=True):
            start, reason = (
                f"{' ' * indent if lines else left.text} = {cell.text}",
                self.screen.paint(self.screen.safe(why), "faint"),
            )
            is_beside = cell.width <= column or not why
            lines += (
                [start + (" " * (column - cell.width + 4) + reason) * bool(why)]
                if is_beside
                else [start, " " * (indent + 7) + reason]
            )
        return lines

    def _spell(self, piece: Piece) -> str:
        return self.screen.safe(self._shorten(piece.text) if isinstance(piece, Number | Query) else piece.text)

    def _shorten(self, text: str) -> str:
        text = self._fewer_digits(text)
        if self.screen.columns is None or len(text) <= _MOST_LINES * self.screen.columns:
            return text
        self.shortened = True
        keep = self.screen.columns // 2
        return f"{text[:keep]} …[{len(text) - 2 * keep:,} characters]… {text[-keep:]}"

    def _fewer_digits(self, text: str) -> str:
        if self.screen.columns is None or len(text) <= _LONGEST_NUMBER:
            return text
        text, count = _LONG_DIGITS.subn(lambda run: f"{run[0][:6]}…[{len(run[0]):,} digits]", text)
        self.shortened |= count > 0
        return text

    def _grid(self, grid: Grid) -> list[str]:
        head = [_Cell(self.screen.paint(cell.text, "faint"), cell.width) for cell in map(self._cell, grid.head)]
        columns = [[title, *(self._cell(row[index]) for row in grid.rows)] for index, title in enumerate(head)]
        # Numbers of hundreds of digits go last, so that the decimals and bars stay in sight.
        keys, numbers = columns[: grid.keys], columns[grid.keys :]
        near = keys + [column for column in numbers if _widest(column) <= _LONGEST_NUMBER]
        far = [column for column in numbers if _widest(column) > _LONGEST_NUMBER]
        bars = self._bars(grid.bars, len(_INDENT) + sum(_widest(column) + len(_GAP) for column in columns))
        *padded, last = near + bars + far
        texts = [*map(_pad, padded), [cell.text for cell in last]]
        return [_INDENT + _GAP.join(row) for row in zip(*texts, strict=True)]

    def _cell(self, phrase: Phrase) -> _Cell:
        texts = [self._spell(piece) for piece in phrase]
        texts[:1] = [text.lstrip(" ") for text in texts[:1]]
        painted = (self.screen.paint(text, piece.role) for text, piece in zip(texts, phrase, strict=True))
        return _Cell("".join(painted), sum(map(width, texts)))

    def _bars(self, shares: Sequence[Fraction], used: int) -> list[list[_Cell]]:
        cells = _BAR_CELLS if self.screen.columns is None else min(_BAR_CELLS, self.screen.columns - used)
        if not shares or cells < _BAR_CELLS // 4:
            return []
        bars = [self._bar(share, cells) for share in shares]
        return [[_Cell("", 0), *(_Cell(self.screen.paint(bar, "bar"), len(bar)) for bar in bars)]]

    def _bar(self, share: Fraction, cells: int) -> str:
        """Only 0 is empty, and only 1 is full."""
        whole, part = divmod(max(share.numerator * cells * 8 // share.denominator, 1 if share else 0), 8)
        if self.screen.can_show(_EIGHTHS):
            return (_EIGHTHS[8] * whole + _EIGHTHS[part]).rstrip()
        return "#" * whole + ("." if part else "")


def _widest(column: Sequence[_Cell]) -> int:
    return max(cell.width for cell in column)


def _pad(column: Sequence[_Cell]) -> list[str]:
    widest = _widest(column)
    return [cell.text + " " * (widest - cell.width) for cell in column]
