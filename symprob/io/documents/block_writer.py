"""Gathers what a reader of any format finds into blocks."""

import re
from dataclasses import replace
from itertools import accumulate

from symprob import budget
from symprob.io.documents.blocks import CODE_CLOSE, CODE_OPEN, MATH_CLOSE, MATH_OPEN, Block, BlockKind, Document
from symprob.source import UNDECODED, Source

STRESS_ON, STRESS_OFF = "\ue00e", "\ue00f"  # around stressed text, until its block is made

_MARKS = re.compile("[\ue000-\ue00f\U000f0000-\U000fffff]")
_WITHOUT_WIDTH = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")
_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000\f\v]")
_STRESS = re.compile(f"([{STRESS_ON}{STRESS_OFF}])")
_SPACES = re.compile(f"[ \t][ \t{STRESS_ON}{STRESS_OFF}]*")
_RAISED_FRACTION = re.compile(r"\^\{(\d+)\}[/⁄]_\{(\d+)\}")
KNITTED_LINE = re.compile(r"(?:##|#>)(?: |$)")
KNITTED_VALUE = re.compile(r"(?:##|#>) +\[\d+\] ")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def cleaned_text(text: str) -> str:
    """A document's own text, with one kind of line end and of space, and with none of our marks."""
    text = _WITHOUT_WIDTH.sub("", UNDECODED.sub("\ufffd", text))
    return Source(_SPACE.sub(" ", _MARKS.sub(" ", text))).text


def script(sign: str, text: str) -> str:
    """Raised (`^`) or lowered (`_`) text as it would be typed. The ending of `2nd` is no power."""
    content = text.strip()
    if not content or content in ("st", "nd", "rd", "th"):
        return text
    return f"{sign}{{{content}}}" + " " * text.endswith(" ")


class BlockWriter:
    """A reader keeps `line`, `level`, `quotes` and `stress` up to date as it goes, and writes what it finds."""

    def __init__(self, keeps_spaces: bool = False) -> None:
        self.blocks: list[Block] = []
        self.line = 0  # stays 0 in a format without lines
        self.level = 0
        self.quotes = 0
        self.stress = 0
        self._keeps_spaces = keeps_spaces
        self._label = ""
        self._language = ""
        self._parts: list[str] = []
        self._start: Block | None = None  # the block that is being written, without its text
        self._wholes = 0  # how many headings and tables are open
        self._waiting: list[Block] = []  # found inside them

    @property
    def is_in_whole(self) -> bool:
        return self._wholes > 0

    def write(self, text: str) -> None:
        if self._start is None and text.strip():
            self._start = self._block("text")
        self._parts.append(f"{STRESS_ON}{text}{STRESS_OFF}" if self.stress else text)

    def ends_with(self, endings: tuple[str, ...]) -> bool:
        return bool(self._parts) and self._parts[-1].rstrip(STRESS_OFF).endswith(endings)

    def break_line(self) -> None:
        self._parts.append(" " if self._wholes else "\n")

    def end_cell(self) -> None:
        self._parts.append(" | ")

    def end_row(self) -> None:
        self._parts.append("\n" if self._wholes <= 1 else " ")

    def formula(self, rows: list[str], is_display: bool) -> None:
        for at, row in enumerate(rows):
            if at or is_display:
                self.break_line()
            self.write(MATH_OPEN + row + MATH_CLOSE)
        if is_display:
            self.break_line()

    def inline_code(self, code: str, language: str) -> str:
        """The code between its marks, for the block that is being written."""
        self._language = language
        return CODE_OPEN + " ".join(code.split()) + CODE_CLOSE

    def item(self, label: str) -> None:
        """Start a list item. Its label goes to the next block."""
        if self._wholes:
            self.write(f" {label} ")
            return
        self.end_item()
        self._label = label

    def end_item(self) -> None:
        """An item with nothing in it still shows its label."""
        self.end_paragraph()
        if self._label:
            self._add(self._block("text"))

    def end_paragraph(self) -> None:
        if self._wholes:
            self._parts.append(" ")
            return
        budget.check_timeout()
        start, marked, language = self._start, "".join(self._parts), self._language
        self._start, self._parts, self._language = None, [], ""
        if start is None:
            return
        if not self._keeps_spaces:
            marked = _SPACES.sub(lambda spaces: " " + "".join(_STRESS.findall(spaces[0])), marked)
        plain, stretches = _without_stress(_RAISED_FRACTION.sub(r" \\frac{\1}{\2}", marked))
        lines = (line.rstrip() if self._keeps_spaces else line.strip() for line in plain.split("\n"))
        text = "\n".join(filter(None, lines))
        if text or start.label:
            self.blocks.append(replace(start, text=text, stressed=stretches, language=language))

    def open_whole(self, kind: BlockKind, level: int | None = None) -> None:
        """Start a heading or a table, which is one block whatever it holds."""
        self.end_paragraph()
        if not self._wholes:
            self._start = replace(self._block(kind), level=self.level if level is None else level)
        self._wholes += 1

    def close_whole(self) -> None:
        self._wholes -= 1
        self.end_paragraph()
        if not self._wholes:
            self.blocks += self._waiting
            self._waiting = []

    def heading(self, text: str, level: int) -> None:
        self.open_whole("heading", level)
        self.write(text)
        self.close_whole()

    def rule(self) -> None:
        self.end_paragraph()
        self._add(self._block("rule"))

    def picture(self, name: str, image: bytes = b"", is_plot: bool = False) -> None:
        self.end_paragraph()
        self._add(replace(self._block("picture"), text=cleaned_text(name), image=image, is_plot=is_plot))

    def code(self, text: str, language: str, is_run: bool = False, output: str | None = None) -> None:
        self.end_paragraph()
        text = text.strip("\n").rstrip()
        self._add(replace(self._block("code"), text=text, language=language.lower(), is_run=is_run, output=output))

    def listing(self, text: str, language: str) -> None:
        """Code that is shown, or what knitr printed for the code before it, or code with its results among it."""
        lines = text.strip("\n").rstrip().split("\n")
        if all(KNITTED_LINE.match(line) for line in lines) and (not language or KNITTED_VALUE.match(lines[0])):
            printed = "\n".join(line[3:] for line in lines)
            is_warning = printed.startswith("Warning") and not any(map(KNITTED_VALUE.match, lines))
            self.output("" if is_warning else printed, has_failed=re.search("^Error\\b", printed, re.M) is not None)
            return
        start = 0
        for at, line in enumerate(lines):
            if KNITTED_VALUE.match(line):
                if start < at:
                    self.code("\n".join(lines[start:at]), language)
                self.output(line[3:])
                start = at + 1
        if start < len(lines):
            self.code("\n".join(lines[start:]), language)

    def output(self, text: str, has_failed: bool = False) -> None:
        """Add to what the last code printed. If the document hides that code, an empty block stands for it."""
        self.end_paragraph()
        blocks = self._waiting if self._wholes else self.blocks
        at = len(blocks) - 1
        while at >= 0 and blocks[at].is_plot:
            at -= 1
        if at < 0 or blocks[at].kind != "code":
            self.code("", "r")  # knitr's, since a notebook shows every cell
            at = len(blocks) - 1
        code = blocks[at]
        printed = "\n".join(filter(None, (code.output, _COLOUR_CODE.sub("", text).strip("\n").rstrip())))
        blocks[at] = replace(code, is_run=True, output=printed, has_failed=code.has_failed or has_failed)

    def document(self, has_lines: bool = True) -> Document:
        while self._wholes:
            self.close_whole()
        self.end_item()
        if has_lines:
            return Document(tuple(self.blocks))
        lines = accumulate((block.text.count("\n") + 1 for block in self.blocks), initial=1)
        return Document(tuple(replace(block, line=line) for block, line in zip(self.blocks, lines, strict=False)))

    def _block(self, kind: BlockKind) -> Block:
        label, self._label = self._label, ""
        return Block(kind, "", self.line, label, self.level, self.quotes > 0)

    def _add(self, block: Block) -> None:
        (self._waiting if self._wholes else self.blocks).append(block)


def _without_stress(marked: str) -> tuple[str, tuple[str, ...]]:
    """The text without the marks of stress, and the stretches of each line that they were around."""
    plain, stretches, depth = [], [], 0
    for part in _STRESS.split(marked):
        if part in (STRESS_ON, STRESS_OFF):
            depth = max(0, depth + (1 if part == STRESS_ON else -1))
        elif part:
            plain.append(part)
            stretches.append(part if depth else "\n")
    return "".join(plain), tuple(filter(None, map(str.strip, "".join(stretches).split("\n"))))
