"""Finds the chains, the lone numbers and the `let` lines among a submission's words.

What might be mathematics is kept as such. That side of the chain then cannot be read, which is safer than reading part
of it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from typing import NamedTuple

from symprob.apps.grade.fragments import MATHS, Fragment, fragments
from symprob.apps.grade.phrasing import THEREFORE, ends_a_clause
from symprob.apps.grade.rows import LONGEST_ROW, TextRow
from symprob.apps.grade.tidying import BREAK, LINK

_LET = re.compile(rf"(?:^|(?<=[.,;:]))[\s{BREAK}*-]*+(?:\w+,? )?(?i:let)[\s{BREAK}]++([\w\\{{}}]+)[\s{BREAK}]*+:?[=＝]")
_END_OF_LET = re.compile(rf"[;{BREAK}]|\.(?=\s|$)|, (?=so|then|and|let)| and (?=let )")
_WORDS = re.compile(r"(?<![\w\\(|])(?!not |and |or )[^\W\d]{2,} [^\W\d]{2,}(?![\w()|])")
_FRACTION_BAR = re.compile(r"[=≈] ?[-_─—]{3,}+\s*+(?:$|[=≈])")
_BULLET = re.compile(r"\s*[-*+•]\s")
_REASONS = frozenset(["since", "because", "as", "using", "by", "where", "with", "from", "given", "recall", "note"])
_CONCLUSIONS = frozenset([*THEREFORE, "then"])
_CONNECTIVES = _REASONS | _CONCLUSIONS | {"and", "but", "while", "which", "or"}
_COPULA = re.compile(r"(?i)(?:(?:is|equals?|are|be|would|will|then|now|just|simply|therefore|to|:) ?)+")
_ROUGHLY = re.compile(r"(?i)\b(?:about|approx\w*|roughly|around|nearly)\b")
_COUNTS = re.compile(r"(?i)(?!.*(?:prob|chance)).*\b(?:number|total|outcome|ways|cases|favou?rable)")
_MOST_ROWS_IN_A_BRACKET = 8
_LONGEST_QUOTE = 300
_CONTEXT = 40  # fragments on either side
_UNREADABLE = "\ufffd"  # in place of a NUL, or of bytes that are not UTF-8


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


@dataclass(frozen=True)
class Surroundings:
    """The words around a passage: those next to it, and all of its sentence."""

    lead: str = ""
    trail: str = ""
    before: str = ""
    after: str = ""
    sentence: tuple[int, int] = (0, 0)  # its row, and its place there


class RowSpan(NamedTuple):
    """Where a passage stands among the rows that it was found in."""

    first: int = 0
    last: int = 0
    left: int = 0  # the characters of its last row that follow it

    def text_after(self, rows: Sequence[TextRow]) -> str:
        last = rows[self.last].text
        return "\n".join([last[max(len(last) - self.left, 0) :], *(row.text for row in rows[self.last + 1 :])])


@dataclass(eq=False)
class Passage:
    """A chain, a lone expression, the definition of `name`, or a row that is unreadable for its `fault`."""

    row: TextRow
    sides: list[list[Fragment]] = field(default_factory=lambda: [[]])
    links: list[str] = field(default_factory=list)
    context: Surroundings = field(default_factory=Surroundings)
    name: str = ""
    fault: str = ""
    doubts: set[int] = field(default_factory=set)  # the sides whose extent was a guess
    is_a_reason: bool = False  # after a word such as `since`
    is_aside: bool = False  # in brackets among words
    whole: str = ""  # the text of a definition or of an unreadable row
    span: RowSpan = field(default_factory=RowSpan)

    def extend(self, run: Sequence[Fragment]) -> None:
        is_repeated = (run[0].kind == "link" and bool(self.links)) or run[0].text == self._last_text
        if (
            self.is_unfinished
            and is_repeated
            and run[0].kind != "atom"
            and (run[0].kind != "link" or not self.sides[-1])
        ):
            run = run[1:]  # at the end of one row and the start of the next
        for at, piece in enumerate(run):
            if at and _may_be_apart(run[at - 1], piece, run[at + 1 : at + 3]):
                self.doubt()
            if piece.kind == "link":
                self.links.append(piece.text)
                self.sides.append([])
            else:
                self.sides[-1].append(piece if at else replace(piece, gap=" "))

    def doubt(self) -> None:
        """Marks the chain's current side as one whose extent was a guess."""
        self.doubts.add(len(self.links))

    @property
    def _last_text(self) -> str:
        return self.sides[-1][-1].text if self.sides[-1] else ""

    @property
    def is_unfinished(self) -> bool:
        return self.sides[-1][-1].kind != "atom" if self.sides[-1] else bool(self.links)

    @property
    def text(self) -> str:
        linked = (f" {link} {side_text(side)}" for link, side in zip(self.links, self.sides[1:], strict=True))
        return self.whole or (side_text(self.sides[0]) + "".join(linked)).strip()

    @property
    def quote(self) -> str:
        """Its code, its chain or its row, for a person to read."""
        text = self.row.result.source if self.row.result else self.text if self.links else self.row.text
        text = " ".join(text.replace(BREAK, " ").split())
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]} ..."


def side_text(side: Sequence[Fragment]) -> str:
    return "".join(piece.gap[:1] + piece.text for piece in side).strip()


def _words(pieces: Sequence[Fragment]) -> str:
    return " ".join(piece.text for piece in pieces if piece.kind != "break")


def _may_be_apart(before: Fragment, piece: Fragment, ahead: Sequence[Fragment]) -> bool:
    """`18/67 (0.27)`, `0.067 P(B) = 0.3` and `18/67!` parse, but may not mean what they parse as."""
    if before.kind != "atom" or piece.kind != "atom" or piece.text.startswith("{"):
        return False
    is_bracketed = [each.type for each in piece.inside] == ["NUMBER"] or (before.type, piece.type) == (
        "NUMBER",
        "GROUP",
    )
    is_a_gloss = is_bracketed and all(each.kind == "link" for each in ahead[:1])
    starts_a_chain = before.type == "NUMBER" and [each.type for each in ahead] == ["GROUP", "LINK"]
    starts_a_chain &= piece.text.lstrip("\\") not in ("ln", "log", "exp", "Phi", "Φ")
    is_an_exclamation = piece.type == "BANG" and not ahead
    return len(piece.gap) > 1 or is_an_exclamation or (bool(piece.gap) and (is_a_gloss or starts_a_chain))


def passages(rows: Sequence[TextRow], numbers: Collection[str]) -> list[Passage]:
    """The passages in the rows, in order. `numbers` are the names that stand for numbers.

    A value in code and a picture are each a passage with no sides.
    """
    finder = _Finder(set(numbers))
    for row, span in _with_brackets_closed(rows):
        finder.read(row, span)
    return [each for each in finder.found if each.links or each.row.kind != "table"]


def _with_brackets_closed(rows: Sequence[TextRow]) -> Iterator[tuple[TextRow, RowSpan]]:
    at = 0
    while at < len(rows):
        row, text, count = rows[at], rows[at].text, 1
        if _open_brackets(text) > 0 and re.search(LINK, text):
            for more, following in enumerate(rows[at + 1 : at + _MOST_ROWS_IN_A_BRACKET], 2):
                text += " " + following.text.lstrip()
                if following.starts_anew or following.kind != row.kind:
                    break
                if _open_brackets(text) <= 0:
                    row, count = replace(row, text=text), more
                    break
        yield row, RowSpan(at, at + count - 1)
        at += count


class _Finder:
    """Gathers passages a row at a time, carrying a chain on from one row to the next."""

    def __init__(self, numbers: set[str]) -> None:
        self.numbers = numbers
        self.found: list[Passage] = []
        self.open: Passage | None = None  # what a row that starts with a link carries on
        self.is_adjacent = False  # whether no prose has come since
        self.in_a_list = False
        self.is_after_a_stop = False  # the row above ends a sentence
        self.introduction = ""  # the words above, which a row of bare mathematics goes on from
        self.count = 0  # of the rows so far
        self.span = RowSpan()  # of the row that is being read

    def read(self, row: TextRow, span: RowSpan) -> None:
        self.count, self.span = self.count + 1, span
        if row.labels:
            self.open, self.introduction = None, ""
        self.is_adjacent &= bool(row.text.strip()) or not row.written.strip()  # a copied statement stands between
        self.is_adjacent &= not row.starts_anew
        if row.kind in ("value", "picture"):
            context = Surroundings(before=self.introduction, sentence=(self.count, 0))
            self.found.append(Passage(row, context=context, span=span))
            self.open, self.introduction = None, self.introduction if row.result and not row.result.is_shown else ""
        elif row.kind == "comment":
            self.introduction = row.text or self.introduction
        elif _UNREADABLE in row.text:
            self._refuse(row, "it holds a NUL, or is not UTF-8 text; save the file as UTF-8")
        elif len(row.text) > LONGEST_ROW:
            self._refuse(row, f"it has over {LONGEST_ROW:,} characters")
        elif _FRACTION_BAR.search(row.text):
            self._refuse(row, "it is a fraction drawn over three lines")
        elif row.text.strip(f" \t{BREAK}"):
            self._scan(row, fragments(self._without_bullet(self._without_lets(row)), self.numbers, row.kind == "table"))
            self.is_after_a_stop = row.text.rstrip(f" {BREAK}").endswith((".", ":"))
            if row.is_unclear and self.open:
                self.open.doubts.update(range(len(self.open.sides)))

    def _refuse(self, row: TextRow, fault: str) -> None:
        if self.open and re.match(rf"[\s&]*(?:{LINK}|[-+*/{_UNREADABLE}])", row.text):
            self.open.doubt()
        self.open = None
        self.found.append(Passage(row, fault=fault, whole=row.text.strip(), span=self.span))

    def _without_lets(self, row: TextRow) -> str:
        """Takes each definition out of the row, and leaves the sentences around it in their places."""
        kept, text = "", row.text
        while let := _LET.search(text):
            rest = text[let.end() :].lstrip(f" {BREAK}")
            definition, *after = _END_OF_LET.split(rest, maxsplit=1)
            whole, following = f"let {let[1]} = {definition.strip(' ,')}", "".join(after)
            self.found.append(Passage(row, name=let[1], whole=whole, span=self.span))
            self.numbers.add(let[1])
            self.open = None
            kept, text = kept + f"{text[: let.start()]} ; ".ljust(len(text) - len(following)), following
        return kept + text

    def _without_bullet(self, text: str) -> str:
        """`- ` starts a list item, or the rest of a long line."""
        bullet, was_in_a_list = _BULLET.match(text), self.in_a_list
        self.in_a_list &= re.match(LINK, text.lstrip()) is not None  # the item goes on
        if bullet is None:
            return text
        rest = text[bullet.end() :]
        if (
            self.open
            and self.is_adjacent
            and not was_in_a_list
            and not self.is_after_a_stop
            and not re.match(LINK, rest)
        ):
            has_link, has_words = re.search(LINK, rest) is not None, _WORDS.search(rest) is not None
            if has_words or ("+" not in bullet[0] and (has_link or not text[0].isspace())):
                self.open.doubt()
            if not _WORDS.match(rest.lstrip("0123456789.% ")) and (not has_link or bullet[0][0] not in "-*•"):
                return text
        self.in_a_list = True
        return rest.rjust(len(text))

    def _scan(self, row: TextRow, pieces: Sequence[Fragment]) -> None:
        before: Sequence[Fragment] = ()  # what stands between the last run of mathematics and the next
        latest: Passage | None = None
        at = 0
        for is_maths, group in groupby(pieces, lambda piece: piece.kind in MATHS):
            run = list(group)
            if is_maths:
                latest, before = self._place(row, run, before, latest), ()
                self._set_among_words(latest, pieces, at, at + len(run))
                latest.span = latest.span._replace(last=self.span.last, left=len(row.text) - run[-1].end)
            else:
                before = run
                for aside in (piece for piece in run if piece.kind == "aside"):
                    self._scan_aside(row, aside)
            at += len(run)
        self.is_adjacent = self.open is not None and latest is not None and (latest is self.open or bool(latest.links))
        if self.open and not self.open.links and any(piece.kind == "word" for piece in before):
            self.open = None
        self.introduction = _words(_last_sentence(pieces[-_CONTEXT:-1])) + " " + _words(pieces[-1:]) if before else ""

    def _scan_aside(self, row: TextRow, aside: Fragment) -> None:
        inner = _Finder(self.numbers)
        inner.span = self.span
        inner._scan(row, aside.inside)
        self.found += [replace(each, is_aside=True) for each in inner.found if each.sides[0]]

    def _set_among_words(self, passage: Passage, pieces: Sequence[Fragment], start: int, end: int) -> None:
        """The words before are those of the passage's first run, and the words after those of its last."""
        earlier, later = _last_sentence(pieces[max(start - _CONTEXT, 0) : start]), pieces[end : end + _CONTEXT]
        later = list(takewhile(lambda piece: not ends_a_clause(piece.text), later))
        trail = _words(list(takewhile(lambda piece: piece.kind not in MATHS, later)))
        context = passage.context
        if context.sentence == (0, 0):
            lead = _words(list(takewhile(lambda piece: piece.kind not in MATHS, earlier[::-1]))[::-1])
            is_first = all(piece.kind == "break" for piece in pieces[:start][:_CONTEXT])
            context = Surroundings(lead, before=self.introduction if is_first else _words(earlier))
        sentence = self.count, start - len(earlier)
        passage.context = replace(context, trail=trail, after=_words(later), sentence=sentence)

    def _place(self, row: TextRow, run: list[Fragment], before: Sequence[Fragment], latest: Passage | None) -> Passage:
        """Carry a chain on with this run, or start one. `latest` is where the row's last run went."""
        words = [piece.text.lower() for piece in before if piece.kind == "word"]
        is_stopped = any(piece.kind == "stop" for piece in before)
        has_link = any(piece.kind == "link" for piece in run)
        is_direct = not words and not is_stopped and (latest is not None or self.is_adjacent)
        if latest and (link := _link_in_words(latest, before)) and run[0].kind == "atom":
            latest.extend([Fragment("link", "LINK", link, " ", before[-1].end), *run])
            return latest
        target = latest or self.open
        is_aligned = "&" in row.text or _CONNECTIVES.union(["this", "that", "it", "is"]).issuperset(words)
        is_after_a_name = bool(before) and (before[-1].kind == "aside" or (latest is None and not is_aligned))
        is_after_a_name |= latest is None and target is not None and _is_a_count_in(target, run)
        is_after_a_name |= latest is None and target is not None and not self.is_adjacent and _is_past(target, run)
        goes_on = is_direct and target and (target.is_unfinished or run[0].kind == "operator")
        if target and (goes_on or (run[0].kind == "link" and not is_after_a_name)):
            if not is_direct or (latest is None and has_link and run[0].kind == "atom"):
                target.doubts |= {len(target.links), len(target.links) + (run[0].kind == "atom")}
            target.extend(run)
            return target
        passage = Passage(row, span=self.span)
        may_go_on = not is_stopped and len(words) <= 3 and _CONNECTIVES.isdisjoint(words)
        if latest and may_go_on and (words or not has_link) and (latest.links or has_link):
            latest.doubt()  # as in "0.9 mal 0.02"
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
        if held and is_beside and (is_a_reason or not passage.links or held.row is not passage.row):
            return
        if passage.links or len(passage.sides[0]) > 1 or "(" in passage.text:
            is_a_conclusion = bool(held and held.is_a_reason) or not _CONCLUSIONS.isdisjoint(words)
            if (is_beside and not is_a_conclusion) or (is_a_reason and held):
                passage.doubts.add(len(passage.links) + 1)
            self.open, passage.is_a_reason = passage, is_a_reason


def _last_sentence(pieces: Sequence[Fragment]) -> list[Fragment]:
    return list(takewhile(lambda piece: not ends_a_clause(piece.text), reversed(pieces)))[::-1]


def _is_past(above: Passage, run: Sequence[Fragment]) -> bool:
    """Whether a chain has come to one number, so that a row with a sum or a product is not its next step."""
    first = takewhile(lambda piece: piece.kind != "link", run[1:])
    is_arithmetic = any(piece.kind == "operator" and piece.type != "DIVIDE" for piece in list(first)[1:])
    return bool(above.links) and [piece.type for piece in above.sides[-1]] == ["NUMBER"] and is_arithmetic


def _is_a_count_in(above: Passage, run: Sequence[Fragment]) -> bool:
    """Whether a row such as `= 3/6` starts afresh from the count in `Outcomes = 6`, and does not equal it."""
    count = re.fullmatch(r"[^\W\d]{3,} = ([1-9]\d{0,8})", above.text)
    share = re.match(r"= ?(\d{1,9}) ?/ ?(\d{1,9}) ?(?:$|[=≈])", side_text(run))
    if not count or not share or not _COUNTS.match(f"{above.context.lead} {above.text}"):
        return False
    return count[1] in share.groups() and int(share[1]) < int(share[2])


def _link_in_words(passage: Passage, between: Sequence[Fragment]) -> str:
    """The link in `P(A) is about 0.3`, if the words after a lone quantity say no more than that."""
    is_a_quantity = not passage.links and [piece.type for piece in passage.sides[0]] == ["NAME", "GROUP"]
    plain, roughly = _ROUGHLY.subn("", _words(between))
    if not is_a_quantity or not _COPULA.fullmatch(" ".join(plain.split())):
        return ""
    return "≈" if roughly else "="
