"""Finds the chains and the `let` lines among a submission's words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from symprob.grading.passage import Passage
from symprob.grading.pieces import MATHS, Fragment, open_brackets, pieces
from symprob.grading.rows import BREAK, LINK, LONGEST_ROW, TextRow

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


def passages(rows: Sequence[TextRow], numbers: Collection[str]) -> list[Passage]:
    finder = _Finder(set(numbers))
    for row in _with_brackets_closed(rows):
        finder.read(row)
    return [each for each in finder.found if each.links or each.name or each.fault]


def _with_brackets_closed(rows: Sequence[TextRow]) -> Iterator[TextRow]:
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

    def read(self, row: TextRow) -> None:
        if row.is_labelled:
            self.open = None
        if fault := next((fault for sign, fault in _REFUSED.items() if sign.search(row.text)), ""):
            self._refuse(row, fault)
        elif len(row.text) > LONGEST_ROW:
            if re.search(LINK, row.text):
                self._refuse(row, f"it has over {LONGEST_ROW:,} characters")
        elif row.text.strip(f" \t{BREAK}"):
            self._scan(row.line, pieces(self._without_bullet(self._without_lets(row.line, row.text)), self.numbers))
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
