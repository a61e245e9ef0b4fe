"""Finds the chains and the `let` lines among a submission's words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from symprob.grading.pieces import MATHS, Piece, open_brackets, pieces
from symprob.grading.rows import BREAK, LINK, Row

_LET = re.compile(
    rf"(?:^|(?<=[.,;:]))[\s{BREAK}*-]*(?:\w+,? )?(?i:let)[\s{BREAK}]+([\w\\{{}}]+)[\s{BREAK}]*:?=([^;]*);?"
)
_LOAD = re.compile(r"""(?:^|[;:])\s*(?i:load|data|learn from|naive_bayes \w+ from)\s*["“”']""")
_BULLET = re.compile(r"\s*[-*+•]\s")
_REASONS = frozenset(["since", "because", "as", "using", "by", "where", "with", "from", "given", "recall", "note"])
_CONNECTIVES = _REASONS | {"so", "and", "then", "thus", "hence", "therefore", "but", "while", "which", "or"}
_MOST_ROWS_IN_A_BRACKET = 8
_NOT_TEXT = "it is not UTF-8 text; save the file as UTF-8"


@dataclass
class Passage:
    """A chain, the definition of `name`, or a line that is unreadable for the reason in `fault`."""

    line: int
    text: str = ""
    name: str = ""
    fault: str = ""
    links: int = 0
    doubts: set[int] = field(default_factory=set)  # the chain's lines, from 0, whose extent was a guess
    last: Piece | None = None

    def extend(self, run: Sequence[Piece]) -> None:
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


def _may_be_apart(before: Piece, piece: Piece, ahead: Sequence[Piece]) -> bool:
    """`18/67 (0.27)`, `0.067 P(B) = 0.3` and `18/67!` parse, but may not mean what they parse as."""
    if before.kind != "atom" or piece.kind != "atom":
        return False
    is_a_gloss = [each.type for each in piece.inside] == ["NUMBER"] and all(e.kind == "link" for e in ahead[:1])
    starts_a_chain = before.type == "NUMBER" and [each.type for each in ahead] == ["GROUP", "LINK"]
    is_an_exclamation = piece.type == "BANG" and not ahead
    return len(piece.gap) > 1 or is_an_exclamation or (bool(piece.gap) and (is_a_gloss or starts_a_chain))


def passages(rows: Sequence[Row], numbers: Collection[str]) -> list[Passage]:
    finder = _Finder(set(numbers))
    for row in _with_brackets_closed(rows):
        finder.read(row)
    return [each for each in finder.found if each.links or each.name or each.fault]


def _with_brackets_closed(rows: Sequence[Row]) -> Iterator[Row]:
    at = 0
    while at < len(rows):
        row, text, count = rows[at], rows[at].text, 1
        if open_brackets(text) > 0 and re.search(LINK, text):
            for more, following in enumerate(rows[at + 1 : at + _MOST_ROWS_IN_A_BRACKET], 2):
                text += " " + following.text.strip()
                if following.is_labelled or open_brackets(text) <= 0:
                    row, count = (row, 1) if following.is_labelled else (replace(row, text=text), more)
                    break
        yield row
        at += count


class _Finder:
    def __init__(self, numbers: set[str]) -> None:
        self.numbers = numbers
        self.found: list[Passage] = []
        self.open: Passage | None = None  # what a row that starts with a link carries on
        self.is_adjacent = False  # whether no prose has come since
        self.in_a_list = False

    def read(self, row: Row) -> None:
        if row.is_labelled:
            self.open = None
        if "\ufffd" in row.text or _LOAD.search(row.text):
            self._refuse(row, _NOT_TEXT if "\ufffd" in row.text else "a submission cannot load a file")
        elif row.text.strip(f" \t{BREAK}"):
            text = _LET.sub(lambda let: self._let(row.line, let), row.text)
            self._scan(row.line, pieces(self._without_bullet(text), self.numbers))

    def _refuse(self, row: Row, fault: str) -> None:
        if self.open and re.match(rf"[\s&]*(?:{LINK}|[-+*/\ufffd])", row.text):
            self.open.doubt()
        self.open = Passage(row.line, row.text.strip(), fault=fault)
        self.found.append(self.open)

    def _let(self, line: int, let: re.Match[str]) -> str:
        """Takes the definition out of the row, and leaves any sentence after it."""
        definition, *rest = re.split(
            rf"(?<=\S)\s*{BREAK}|\.(?=\s|$)|, (?=so|then|and|let)| and (?=let )", let[2], maxsplit=1
        )
        self.found.append(Passage(line, f"let {let[1]} = {definition.strip(BREAK + ' ,')}", name=let[1]))
        self.numbers.add(let[1])
        self.open = None
        return " ; " + _LET.sub(lambda more: self._let(line, more), "".join(rest))

    def _without_bullet(self, text: str) -> str:
        bullet, was_in_a_list = _BULLET.match(text), self.in_a_list
        self.in_a_list = False
        if bullet is None:
            return text
        if self.open and self.is_adjacent and not was_in_a_list and not re.match(LINK, text[bullet.end() :]):
            has_link = re.search(LINK, text) is not None
            if has_link and "+" not in bullet[0]:
                self.open.doubt()  # a list item, or the rest of a long line
            if not has_link or "+" in bullet[0] or text[0].isspace():
                return text
        self.in_a_list = True
        return text[bullet.end() :]

    def _scan(self, line: int, row: Sequence[Piece]) -> None:
        before: list[Piece] = []  # what stands between the last run of mathematics and the next
        latest: Passage | None = None
        for is_maths, group in groupby(row, lambda piece: piece.kind in MATHS):
            if is_maths:
                latest, before = self._place(line, list(group), before, latest), []
                continue
            before = list(group)
            for aside in (piece for piece in before if piece.kind == "aside"):
                inner = _Finder(self.numbers)
                inner._scan(line, aside.inside)
                self.found += [each for each in inner.found if not re.match(LINK, each.text)]
        self.is_adjacent = self.open is not None and latest is not None and (latest is self.open or latest.links > 0)
        if self.open and not self.open.links and any(piece.kind == "word" for piece in before):
            self.open = None

    def _place(self, line: int, run: list[Piece], before: list[Piece], latest: Passage | None) -> Passage:
        """Carry a chain on with this run, or start one. `latest` is where the row's last run went."""
        words = [piece.text.lower() for piece in before if piece.kind == "word"]
        is_stopped = any(piece.kind == "stop" for piece in before)
        has_link = any(piece.kind == "link" for piece in run)
        is_direct = not words and not is_stopped and (latest is not None or self.is_adjacent)
        target = latest or self.open
        if target and (run[0].kind == "link" or (is_direct and (target.is_unfinished or run[0].kind == "operator"))):
            if not is_direct or (latest is None and has_link and run[0].kind == "atom"):
                target.doubts |= {target.links, target.links + (run[0].kind == "atom")}
            target.extend(run)
            return target
        passage = Passage(line)
        may_go_on = not is_stopped and len(words) <= 3 and _CONNECTIVES.isdisjoint(words)
        if latest and may_go_on and (words or not has_link):
            latest.doubt()  # as in "18 out of 67"
            passage.doubt()
        elif latest is None and target and is_direct and not has_link:
            target.doubt()  # perhaps a factor that did not fit on the row above
        passage.extend(run)
        self.found.append(passage)
        self._consider(passage, latest, not _REASONS.isdisjoint(words))
        return passage

    def _consider(self, passage: Passage, latest: Passage | None, is_a_reason: bool) -> None:
        """Which chain the next row would carry on. A reason beside a step is not it."""
        is_beside = latest is not None and self.open is not None and self.open.links > 0 and self._is_on_row(latest)
        if is_beside and (is_a_reason or not passage.links or (self.open and self.open.line < passage.line)):
            return
        if passage.links or "(" in passage.text or "[" in passage.text:
            if is_beside or (is_a_reason and self.open):
                passage.doubts.add(passage.links + 1)
            self.open = passage

    def _is_on_row(self, latest: Passage) -> bool:
        return latest is self.open or latest.links > 0
