"""An answer as `text/latex`: mathematics alone, in what MathJax, KaTeX and LaTeX with amsmath and amssymb all set.

None of them breaks a line inside an array, so lines are broken here, for the page of nbconvert's PDF.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.layout import Aligned, Block, Grid, Line, Phrase, Piece, Remark, blocks, phrase_latex
from symprob.render.sentences import sentence_latex
from symprob.results import Answer
from symprob.syntax.latex_text import GREEK, unescape

_PAGE_WIDTH = 80  # characters
_WIDEST_LEFT = 24
_BAR_EMS = 6
_MOST_ROWS = 500
# Of one formula: a page cannot break inside it, and MathJax refuses over 5 kB.
_ROWS_TOGETHER, _LONGEST_TOGETHER = 16, 4_000

_WORDS = r"\\text\{((?:\\symbol\{34\}|\\text[a-z]+\{\}|\\.|[^{}\\])*)\}"
_BREAK = re.compile(r"\\(?:allowbreak|penalty\d+) ?(?:%\n)?")
_TOKEN = re.compile(rf"{_WORDS}|{_BREAK.pattern}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_FRACTION = re.compile(r"\\frac\{(\d+)\}\{(\d+)\}")
_BETWEEN_WORDS = re.compile(r"(?<=\w) \}\} ?\{\\text\{")
_CODE = re.compile("`([^`]+)`")
_OPENERS, _CLOSERS = ("{", r"\left", r"\begin"), ("}", r"\right", r"\end")
_BREAKS_BEFORE = ("+", "-", r"\times", r"\cdot", r"\approx")
# The three read these differently inside `\text`, and alike outside it.
_SIGNS = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{letter: rf"{{\{name}}}" for name, letter in GREEK.items()},
    **{char: f"{{{char}}}" for char in "<>|"},
    "\\": r"{\backslash}",
    "~": r"{\sim}",
    "^": r"\hat{\ }",
    "`": r"\grave{\ }",
    "√": r"{\surd}",
}


def notebook_latex(answer: Answer, digits: int = DEFAULT_DIGITS) -> str:
    """The answer with its work and notes: one formula, or if it is long, several with blank lines between."""
    shown = [*blocks(answer, digits), *(Remark((f"Note: {note}",)) for note in answer.notes)]
    rows = [row for block in shown for row in _block(block)]
    if len(rows) == 1:
        return rf"$\displaystyle {rows[0]}$"
    return "\n\n".join("$" + _environment("aligned", (f"& {row}" for row in run)) + "$" for run in _runs(rows))


def _runs(rows: Iterable[str]) -> Iterator[list[str]]:
    run: list[str] = []
    for row in rows:
        together = "\n".join([*run, row])
        if run and (together.count("\n") >= _ROWS_TOGETHER or len(together) > _LONGEST_TOGETHER):
            yield run
            run = []
        run.append(row)
    yield run


def _environment(name: str, rows: Iterable[str], columns: str = "") -> str:
    return rf"\begin{{{name}}}{columns} " + " \\\\\n".join(rows) + rf" \end{{{name}}}"


def _block(block: Block) -> list[str]:
    match block:
        case Line(phrase):
            first, *rest = _lines(phrase_latex(phrase), _PAGE_WIDTH)
            return [first, *(rf"\qquad {line}" for line in rest)]
        case Remark(lines):
            sentences = (sentence_latex(_CODE.sub(r"\1", line)) for line in lines)
            return [rf"\quad {line}" for sentence in sentences for line in _lines(sentence, _PAGE_WIDTH)]
        case Aligned():
            return _aligned(block)
        case Grid():
            return _table(block)


def _aligned(chain: Aligned) -> list[str]:
    """Reasons stand in a column if they all fit there, and otherwise under their lines."""
    left = _lines(phrase_latex(chain.left), _PAGE_WIDTH)
    start = left.pop() if len(left) == 1 and _width(left[0]) <= _WIDEST_LEFT else r"\quad"
    room, rows = _PAGE_WIDTH - _width(start), []
    parts = [_lines(phrase_latex(phrase), room) for phrase, _ in chain.rows]
    spare = room - max(_width(line) for lines in parts for line in lines)
    reasons = [_lines(sentence_latex(why), room) if why else [] for _, why in chain.rows]
    are_beside = all(_width("".join(reason)) < spare for reason in reasons)
    for (first, *rest), reason, link in zip(parts, reasons, chain.links, strict=True):
        rows += [f"&{link.latex}{first}", *(rf"&\qquad {line}" for line in rest)]
        if reason and are_beside:
            rows[-1] += f" && {''.join(reason)}"
        else:
            rows += [rf"&\qquad\qquad {line}" for line in reason]
    runs = (_environment("aligned", [f"{{{start}}} {run[0]}", *run[1:]]) for run in _runs(rows))
    return [*left, *runs]


def _table(grid: Grid) -> list[str]:
    def row(cells: Iterable[Phrase]) -> str:
        lines = (_lines("".join(map(_in_a_cell, cell)), _PAGE_WIDTH // 2) for cell in cells)
        return " & ".join(f"{{{each[0]}}}" if len(each) == 1 else _environment("array", each, "{l}") for each in lines)

    bars = [rf" & \rule{{{float(share) * _BAR_EMS:.2f}em}}{{1ex}}" for share in grid.bars]
    rows = [row(cells) + (bars[at] if bars else "") for at, cells in enumerate(grid.rows[:_MOST_ROWS])]
    columns = "{" + "l" * (len(grid.head) + bool(bars)) + "}"
    tables = (
        r"\quad " + _environment("array", [row(grid.head), rf"\hline {run[0]}", *run[1:]], columns)
        for run in _runs(rows)
        if run
    )
    cut = rf"\quad \text{{these are the first {len(rows):,} of {len(grid.rows):,} rows}}"
    return [*tables, cut] if len(rows) < len(grid.rows) else [*tables]


def _in_a_cell(piece: Piece) -> str:
    """Stacked fractions would touch from row to row."""
    return "/".join(found.groups()) if (found := _FRACTION.fullmatch(piece.latex)) else piece.latex


def _lines(latex: str, room: int) -> list[str]:
    """The formula in lines of about `room` characters, cut outside any group: at a sign, or where it allows."""
    pieces, depth = [""], 0
    for found in _TOKEN.finditer(latex):
        token, is_a_break = found[0], bool(_BREAK.match(found[0]))
        if not depth and (is_a_break or token in _BREAKS_BEFORE):
            pieces.append("")
        depth += (token in _OPENERS) - (token in _CLOSERS)
        pieces[-1] += " " if is_a_break else token if found[1] is None else _words(found[1])
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if lines[-1] and _width(lines[-1] + piece) > room:
            lines.append("{}")
        lines[-1] += piece
    return [_BETWEEN_WORDS.sub(" ", line.replace("\n", " ")) for line in lines]


def _words(escaped: str) -> str:
    def is_a_sign(char: str) -> bool:
        return char in _SIGNS or (not char.isascii() and unicodedata.category(char) == "Sm")

    text = unescape(escaped.replace("``", "“").replace("''", "”"))
    runs = (
        "".join(_SIGNS.get(char, f"{{{char}}}") for char in run) if are_signs else rf"\text{{{''.join(run)}}}"
        for are_signs, run in groupby(text, is_a_sign)
    )
    return f"{{{''.join(runs)}}}"


def _width(latex: str) -> int:
    """In characters, roughly. A fraction counts as its two halves side by side."""
    return len(re.sub(r"\\[A-Za-z]+|[{}^_]", "", latex))
