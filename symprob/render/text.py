"""Answers as plain text, for a terminal or a pipe."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from symprob.deferred import regex
from symprob.render.captions import caption
from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.layout import (
    Aligned,
    Block,
    Grid,
    Line,
    NumberPiece,
    Phrase,
    Piece,
    QueryPiece,
    Remark,
    blocks,
    brace,
    cases_ending,
)
from symprob.render.screen import PLAIN, Screen, width
from symprob.results import Answer, SheetHeading
from symprob.syntax.prose import paragraphs

_TOKEN = regex(r'"(?:[^"\\]|\\.)*"| [-+×*/=≈] |.', re.DOTALL)
_OUTSIDE_BRACKETS = regex(r" (?![^()]{0,40}\))")
_BETWEEN_FORMULAS = regex(r"(?<![-+×/=<>~≈⊥|])(?![ ][-+×/=<>~≈⊥|])" + _OUTSIDE_BRACKETS.pattern)

_INDENT = _GAP = "  "
_BAR_CELLS = 20
_EIGHTHS = " ▏▎▍▌▋▊▉█"
_LONGEST_NUMBER = 50  # characters; a longer one is shortened on a terminal, and elsewhere moves to the end of its row
_LONG_DIGITS = regex(r"(?<![\w.])[0-9]{25,}")
_MOST_LINES = 3
_DEEPEST_INDENT = 28
_PAGE = 110  # columns, for working on a wide screen or in a pipe
_REASON_GAP = 4


class _Cell(NamedTuple):
    text: str
    width: int


class TextWriter:
    """Writes one answer after another. `shortened` turns true once anything has been left out to fit the screen."""

    opening = closing = ""

    def __init__(self, screen: Screen = PLAIN, digits: int = DEFAULT_DIGITS) -> None:
        self.screen = screen
        self.digits = digits
        self.shortened = False
        self._last_height = 0
        self._is_started = False

    def answer(self, answer: Answer) -> str:
        return self.blocks(blocks(answer, self.digits))

    def blocks(self, shown: Iterable[Block]) -> str:
        lines = [line for block in shown for line in self._block(block)]
        # One-line answers stay together; taller ones are set apart.
        apart = self._last_height and max(self._last_height, len(lines)) > 1
        self._last_height, self._is_started = len(lines), True
        return ("\n" if apart else "") + "".join(line.rstrip(" ") + "\n" for line in lines)

    def heading(self, heading: SheetHeading) -> str:
        """A part's statement runs on from its label, and a problem's starts under it."""
        label, words = self.screen.safe(caption(heading)), list(map(self.screen.safe, paragraphs(heading.statement)))
        if heading.level == "part" and words:
            words[0] = f"{label} {words[0]}"
        else:
            words.insert(0, label)
        text = "".join(line + "\n" for each in words for line in _wrapped(each, self._page, ""))
        apart, self._last_height, self._is_started = self._is_started, 0, True
        return ("\n" if apart else "") + text.replace(label, self.screen.paint(label, "answer"), 1)

    def _block(self, block: Block) -> list[str]:
        match block:
            case Line(phrase) if cases_ending(phrase):
                return self._in_pieces(phrase)
            case Line(phrase):
                return ["".join(self.screen.paint(self._spell(piece), piece.role) for piece in phrase)]
            case Remark():
                return self._remark(block)
            case Grid():
                return self._grid(block)
            case Aligned():
                return self._aligned(block)

    def _in_pieces(self, phrase: Phrase) -> list[str]:
        """The brace stands beside the question, or under it if the lines would be too long."""
        left, cases = self._cell(phrase[:-1]), self._lines(phrase[-1:])
        if left.width + _widest(cases) > self._page:
            return [left.text, *(_INDENT + case.text for case in cases)]
        middle = (len(cases) - 1) // 2
        return [(left.text if at == middle else " " * left.width) + case.text for at, case in enumerate(cases)]

    def _lines(self, phrase: Phrase) -> list[_Cell]:
        """One line, or one for each piece of a formula that stands alone."""
        if len(phrase) != 1 or not (cases := cases_ending([self._showable(phrase[0])])):
            return [self._cell(phrase)]
        parts = brace(len(cases)) if self.screen.can_show("⎧") else "{" * len(cases)
        formulas = [self.screen.safe(self._shorten(case.formula)) for case in cases]
        room, lines = max(map(width, formulas)) + len(_GAP), []
        for part, formula, case in zip(parts, formulas, cases, strict=True):
            rest = " " * (room - width(formula)) + self.screen.safe(case.condition)
            lines.append(
                _Cell(f"{part} {self.screen.paint(formula, 'answer')}{rest}", width(f"{part} {formula}{rest}"))
            )
        return lines

    def _showable(self, piece: Piece) -> Piece:
        if isinstance(piece, NumberPiece) and not self.screen.can_show(piece.text):
            return replace(piece, as_typed=True)
        return piece

    def _remark(self, remark: Remark) -> list[str]:
        lines = [_INDENT + self.screen.safe(self._fewer_digits(line)) for line in remark.lines]
        if not remark.flows:
            return lines
        return [part for line in lines for part in _wrapped(line, self._page, _INDENT * 2)]

    def _aligned(self, block: Aligned) -> list[str]:
        """Reasons stand in a column, except that one that does not fit there goes under its line."""
        left = self._cell(block.left)
        lines = [left.text] if left.width > _DEEPEST_INDENT else []
        indent = len(_INDENT) + 1 if lines else left.width
        room = self._page - indent - len(" = ")
        rows = [(self._pieces(phrase, room), self.screen.safe(why)) for phrase, why in block.rows]
        fitting = [cells[-1].width for cells, why in rows if cells[-1].width + _REASON_GAP + width(why) <= room]
        column = max(fitting, default=0) + _REASON_GAP
        for ((first, *rest), why), link in zip(rows, block.links, strict=True):
            lines.append(f"{' ' * indent if lines else left.text}{self._spell(link)}{first.text}")
            lines += [" " * (indent + len(" = ")) + cell.text for cell in rest]
            used = (first, *rest)[-1].width
            gap = min(max(column - used, _REASON_GAP), room - used - width(why))
            if why and gap >= _REASON_GAP:
                lines[-1] += " " * gap + self.screen.paint(why, "faint")
            elif why:
                margin = " " * (indent + len(" = ") + _REASON_GAP)
                lines += [self.screen.paint(part, "faint") for part in _wrapped(margin + why, self._page, margin)]
        return lines

    def _pieces(self, phrase: Phrase, room: int) -> list[_Cell]:
        """A line of working, broken before a sign where it is too long."""
        cell = self._cell(phrase)
        if cell.width <= room:
            return [cell]
        return [_Cell(part, width(part)) for part in _broken("".join(map(self._spell, phrase)), room)]

    @property
    def _page(self) -> int:
        return min(self.screen.columns or _PAGE, _PAGE)

    def _spell(self, piece: Piece) -> str:
        piece = self._showable(piece)
        return self.screen.safe(
            self._shorten(piece.text) if isinstance(piece, NumberPiece | QueryPiece) else piece.text
        )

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
        rows = [line for row in grid.rows for line in zip_longest(*map(self._lines, row), fillvalue=_Cell("", 0))]
        columns = [[title, *(row[index] for row in rows)] for index, title in enumerate(head)]
        # Numbers of hundreds of digits go last, so that the decimals and bars stay in sight.
        keys, numbers = columns[: grid.keys], columns[grid.keys :]
        near = keys + [column for column in numbers if _widest(column) <= _LONGEST_NUMBER]
        far = [column for column in numbers if _widest(column) > _LONGEST_NUMBER]
        shares = grid.bars if len(rows) == len(grid.rows) else ()
        bars = self._bars(shares, len(_INDENT) + sum(_widest(column) + len(_GAP) for column in columns))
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


def _wrapped(line: str, room: int, margin: str) -> list[str]:
    """Prose in lines of `room` columns, with short formulas kept whole. Lines after the first start with `margin`."""
    words = line.lstrip(" ")
    runs = _BETWEEN_FORMULAS.split(words)
    first, *rest = (part for run in runs for part in (_OUTSIDE_BRACKETS.split(run) if 2 * width(run) > room else [run]))
    return _filled([line[: len(line) - len(words)] + first, *rest], room, margin)


def _broken(formula: str, room: int) -> list[str]:
    """A formula in lines of `room` columns, cut before a plus or a minus if that is enough, or else at an operand."""
    pieces = [formula]
    for signs, deepest in (("+-", 0), ("×*/≈P", 0), ("+-", 1), ("×*/P", 1)):
        pieces = [
            part for piece in pieces for part in ([piece] if width(piece) <= room else _cut(piece, signs, deepest))
        ]
    lines = _filled(pieces, room, "")
    if any(each.startswith("P(") for each in lines[1:]):  # a product that is cut needs its sign
        first, *rest = _filled(pieces, room - len("× "), "")
        lines = [first, *(f"× {each}" if each.startswith("P(") else each for each in rest)]
    return lines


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
