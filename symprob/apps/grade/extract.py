"""Finds the chains and the `let` lines among a submission's words.

What might be mathematics is kept as such. The chain then cannot be read, which is safer than reading part of it.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, TypeAlias

from symprob.apps.grade.rows import BREAK, LINK, LONGEST_ROW, TextRow
from symprob.model.functions import FUNCTIONS
from symprob.source import Source
from symprob.syntax.lexer import tokens
from symprob.syntax.tokens import Token

_FragmentKind: TypeAlias = Literal["atom", "link", "operator", "word", "stop", "break", "aside"]
_MATHS = ("atom", "link", "operator")

_OPERATORS = frozenset(["PLUS", "MINUS", "TIMES", "DOT", "DIVIDE", "POWER", "MOD", "SUBSCRIPT"])
_TAKES_A_NAME = frozenset(["SERIES", "ARGMAX", "FRAC", "BINOM", "SQRT", "LINK"])
_OF_ONE_NUMBER = [name for each in FUNCTIONS.values() if each.arity == 1 for name in each.spellings]
_FUNCTIONS = frozenset(["P", "Pr", "E", "Var", "SD", "Cov", "map", "mle", "MAP", "MLE", *_OF_ONE_NUMBER])
_ARITHMETIC = frozenset(["times", "plus", "minus", "over", "divided", "squared", "mod", "log", "ln", "choose"])
_SILENT = frozenset(
    [r"\qed", r"\qedhere", r"\square", r"\blacksquare", r"\Box", r"\checkmark", r"\hfill", r"\noindent"]
)
_DEEPEST = 20

_LET = re.compile(rf"(?:^|(?<=[.,;:]))[\s{BREAK}*-]*+(?:\w+,? )?(?i:let)[\s{BREAK}]++([\w\\{{}}]+)[\s{BREAK}]*+:?[=＝]")
_END_OF_LET = re.compile(rf"[;{BREAK}]|\.(?=\s|$)|, (?=so|then|and|let)| and (?=let )")
_WORDS = re.compile(r"(?<![\w\\(|])(?!not |and |or )[^\W\d]{2,} [^\W\d]{2,}(?![\w()|])")
_LOAD = re.compile(r"""(?:^|[;:])\s*(?i:load|data|learn from|naive_bayes \w+ from)\s*["“”']""")
_BULLET = re.compile(r"\s*[-*+•]\s")
_REASONS = frozenset(["since", "because", "as", "using", "by", "where", "with", "from", "given", "recall", "note"])
_CONCLUSIONS = frozenset(["so", "then", "thus", "hence", "therefore"])
_CONNECTIVES = _REASONS | _CONCLUSIONS | {"and", "but", "while", "which", "or"}
_MOST_ROWS_IN_A_BRACKET = 8
_REFUSED = {
    re.compile("\ufffd"): "it is not UTF-8 text; save the file as UTF-8",
    re.compile("\0"): "it holds an invisible NUL character; type the line again",
    _LOAD: "a submission cannot load a file",
}


@dataclass(frozen=True)
class Fragment:
    """A token outside all brackets, or a whole bracket. `gap` is the space before it."""

    kind: _FragmentKind
    type: str
    text: str
    gap: str
    inside: tuple["Fragment", ...] = ()


def _fragments(text: str, numbers: Collection[str]) -> list[Fragment]:
    """The row cut into mathematics and the words around it. `numbers` are the names that stand for numbers."""
    found = {token.span.start: token for token in reversed(list(tokens(Source(text))))}
    return _Row(list(reversed(found.values())), numbers, text.lstrip().startswith("|")).between(0, len(found), 0)


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


class _Row:
    def __init__(self, its_tokens: list[Token], numbers: Collection[str], is_a_table: bool) -> None:
        self.tokens, self.numbers, self.is_a_table = its_tokens, numbers, is_a_table
        self.closers = dict(self._pairs())

    def _pairs(self) -> Iterator[tuple[int, int]]:
        opened = []
        for at, token in enumerate(self.tokens):
            if token.type == "OPEN":
                opened.append(at)
            elif token.type == "CLOSE" and opened:
                yield opened.pop(), at

    def between(self, at: int, end: int, depth: int) -> list[Fragment]:
        found: list[Fragment] = []
        while at < end:
            token, before = self.tokens[at], found[-1] if found else None
            if at in self.closers:
                found.append(self._bracket(at, before, depth))
            elif token.type != "AMPERSAND":
                found.append(Fragment(self._kind(at, before), token.type, token.span.text, self._gap(at)))
            at = self.closers.get(at, at) + 1
        return found

    def _type(self, at: int) -> str:
        return self.tokens[at].type if at < len(self.tokens) else ""

    def _gap(self, at: int) -> str:
        """Markup that the lexer dropped still keeps two words apart."""
        span = self.tokens[at].span
        gap = span.source.text[self.tokens[at - 1].span.end if at else 0 : span.start].expandtabs()
        if not gap.strip():
            return " " * len(gap)
        return "" if self._type(at) in ("OPEN", "CLOSE", "PRIME", "POWER", "SUBSCRIPT") else " "

    def _bracket(self, at: int, before: Fragment | None, depth: int) -> Fragment:
        end, gap = self.closers[at], self._gap(at)
        text = "".join(self._gap(each) + self.tokens[each].span.text for each in range(at, end + 1))
        text = text.replace(BREAK, " ").lstrip()
        is_needed = before is not None and before.kind in _MATHS and (before.kind != "atom" or not gap)
        is_needed |= before is not None and before.kind == "atom" and before.type in ("NAME", *_TAKES_A_NAME)
        if is_needed or depth > _DEEPEST:
            return Fragment("atom", "GROUP", text, gap)
        inside = self.between(at + 1, end, depth + 1)
        is_aside = any(piece.kind in ("word", "aside", "link") for piece in inside)
        return Fragment("aside" if is_aside else "atom", "GROUP", text, gap, tuple(inside))

    def _kind(self, at: int, before: Fragment | None) -> _FragmentKind:
        token, after = self.tokens[at], before.kind if before else None
        match token.type:
            case "LINK":
                return "link"
            case "NAME":
                return "atom" if self._is_maths(at, before) else "word"
            case "MINUS" if after in ("word", "stop") or (after != "link" and self._is_a_word(at + 1)):
                return "stop"  # a dash
            case operator if operator in _OPERATORS:
                return "word" if after == "word" and self._is_a_word(at + 1) else "operator"
            case "AND" if token.span.text == "&&":
                return "break"
            case "UNKNOWN" if token.text == BREAK:
                return "break"
            case "BANG" if before and "." in before.text:
                return "stop"
            case "NUMBER" | "VULGAR" | "FRAC" | "BINOM" | "SQRT" | "SERIES" | "ARGMAX":
                return "atom"
        if self._is_punctuation(at, before):
            return "stop"
        is_attached = after in _MATHS and token.text not in _SILENT
        return "atom" if is_attached and (token.type != "STRING" or after != "atom") else "word"

    def _is_punctuation(self, at: int, before: Fragment | None) -> bool:
        token = self.tokens[at]
        if before and before.type == self._type(at + 1) == "NUMBER" and not self._gap(at) + self._gap(at + 1):
            return False  # as in 0,5 and 18:67
        if token.type == "UNKNOWN":
            return token.text in '.。∎—"“”…' or (unicodedata.category(token.text) == "So" and token.text != "\ufffd")
        return token.type in ("COMMA", "COLON", "SEMICOLON", "QUESTION", "ARROW", "DOTS") or (
            token.type == "BAR" and self.is_a_table
        )

    def _is_called(self, at: int) -> bool:
        return self._type(at + 1) == "OPEN" and (self.tokens[at].text in _FUNCTIONS or not self._gap(at + 1))

    def _is_a_word(self, at: int) -> bool:
        if self._type(at) != "NAME" or self._is_called(at):
            return False
        text = self.tokens[at].text
        is_known = text in self.numbers or text in _FUNCTIONS
        return not is_known and (len(text) > 1 or self._type(at + 1) == "NAME")

    def _is_maths(self, at: int, before: Fragment | None) -> bool:
        text, following = self.tokens[at].text, self._type(at + 1)
        if self._is_called(at) or text in self.numbers or following == "LINK":
            return True
        if before is None or before.kind not in _MATHS:
            return text in ("log", "ln") or (following in _OPERATORS - {"MINUS"} and not self._is_a_word(at + 2))
        if before.kind != "atom" or before.type in _TAKES_A_NAME or text in _ARITHMETIC:
            return True
        is_a_letter = len(text) == 1 and text < "\u0400" and not text.isupper() and not self._is_a_word(at + 1)
        is_glued = text.isascii() and not self._gap(at)
        return is_a_letter or is_glued or (following in _OPERATORS - {"MINUS"} and not self._is_a_word(at + 2))


@dataclass
class Passage:
    """A stretch that is judged as one: a chain, the definition of `name`, or a line unreadable for its `fault`."""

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
            gap = piece.gap[:1] if at else " "
            self.text += gap + piece.text if self.text else piece.text
            self.links += piece.kind == "link"
            self.last = piece

    def doubt(self) -> None:
        """Marks the chain's current line as one whose extent was a guess."""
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


def passages(rows: Sequence[TextRow], numbers: Collection[str]) -> list[Passage]:
    """The passages in the rows, in order. `numbers` are the names that stand for numbers."""
    finder = _Finder(set(numbers))
    for row in _with_brackets_closed(rows):
        finder.read(row)
    return [each for each in finder.found if each.links or each.name or each.fault]


def _with_brackets_closed(rows: Sequence[TextRow]) -> Iterator[TextRow]:
    at = 0
    while at < len(rows):
        row, text, count = rows[at], rows[at].text, 1
        if _open_brackets(text) > 0 and re.search(LINK, text):
            for more, following in enumerate(rows[at + 1 : at + _MOST_ROWS_IN_A_BRACKET], 2):
                text += " " + following.text.strip()
                if following.is_labelled or _open_brackets(text) <= 0:
                    row, count = (row, 1) if following.is_labelled else (replace(row, text=text), more)
                    break
        yield row
        at += count


class _Finder:
    """Gathers passages a row at a time, carrying a chain on from one row to the next."""

    def __init__(self, numbers: set[str]) -> None:
        self.numbers = numbers
        self.found: list[Passage] = []
        self.open: Passage | None = None  # what a row that starts with a link carries on
        self.is_adjacent = False  # whether no prose has come since
        self.in_a_list = False

    def read(self, row: TextRow) -> None:
        if row.is_labelled:
            self.open = None
        if fault := next((fault for sign, fault in _REFUSED.items() if sign.search(row.text)), ""):
            self._refuse(row, fault)
        elif len(row.text) > LONGEST_ROW:
            if re.search(LINK, row.text):
                self._refuse(row, f"it has over {LONGEST_ROW:,} characters")
        elif row.text.strip(f" \t{BREAK}"):
            self._scan(row.line, _fragments(self._without_bullet(self._without_lets(row.line, row.text)), self.numbers))
            if row.is_unclear and self.open:
                self.open.doubts.update(range(self.open.links + 1))

    def _refuse(self, row: TextRow, fault: str) -> None:
        if self.open and re.match(rf"[\s&]*(?:{LINK}|[-+*/\0\ufffd])", row.text):
            self.open.doubt()
        self.open = Passage(row.line, row.text.strip(), fault=fault)
        self.found.append(self.open)

    def _without_lets(self, line: int, text: str) -> str:
        """Takes each definition out of the row, and leaves the sentences around it."""
        kept = ""
        while let := _LET.search(text):
            rest = text[let.end() :].lstrip(f" {BREAK}")
            definition, *after = _END_OF_LET.split(rest, maxsplit=1)
            self.found.append(Passage(line, f"let {let[1]} = {definition.strip(' ,')}", name=let[1]))
            self.numbers.add(let[1])
            self.open = None
            kept, text = f"{kept}{text[: let.start()]} ; ", "".join(after)
        return kept + text

    def _without_bullet(self, text: str) -> str:
        """`- ` starts a list item, or the rest of a long line."""
        bullet, was_in_a_list = _BULLET.match(text), self.in_a_list
        self.in_a_list = False
        if bullet is None:
            return text
        rest = text[bullet.end() :]
        if self.open and self.is_adjacent and not was_in_a_list and not re.match(LINK, rest):
            has_link, has_words = re.search(LINK, rest) is not None, _WORDS.search(rest) is not None
            if has_words or ("+" not in bullet[0] and (has_link or not text[0].isspace())):
                self.open.doubt()
            if not _WORDS.match(rest.lstrip("0123456789.% ")) and (not has_link or bullet[0][0] not in "-*•"):
                return text
        self.in_a_list = True
        return rest

    def _scan(self, line: int, row: Sequence[Fragment]) -> None:
        before: list[Fragment] = []  # what stands between the last run of mathematics and the next
        latest: Passage | None = None
        for is_maths, group in groupby(row, lambda piece: piece.kind in _MATHS):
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

    def _place(self, line: int, run: list[Fragment], before: list[Fragment], latest: Passage | None) -> Passage:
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
        self._consider(passage, latest, words)
        return passage

    def _consider(self, passage: Passage, latest: Passage | None, words: Sequence[str]) -> None:
        """Which chain the next row would carry on. A reason beside a step is not it."""
        is_a_reason, held = not _REASONS.isdisjoint(words), self.open
        is_beside = bool(latest and held and held.links and (latest is held or latest.links))
        if held and is_beside and (is_a_reason or not passage.links or held.line < passage.line):
            return
        if passage.links or "(" in passage.text or "[" in passage.text:
            is_a_conclusion = bool(held and held.is_a_reason) or not _CONCLUSIONS.isdisjoint(words)
            if (is_beside and not is_a_conclusion) or (is_a_reason and held):
                passage.doubts.add(passage.links + 1)
            self.open, passage.is_a_reason = passage, is_a_reason
