"""Answers as HTML with MathML, for the web page and for notebooks. A fragment needs only `STYLE`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from html import escape

from symprob.records import record
from symprob.render.captions import caption, words_as_html
from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.layout import (
    COLON,
    Aligned,
    Block,
    DecimalPiece,
    Grid,
    Line,
    NumberPiece,
    Phrase,
    Piece,
    QueryPiece,
    Remark,
    SignPiece,
    answer_blocks,
    blocks,
    is_long_fraction,
)
from symprob.render.mathml import UnknownLatex, mathml
from symprob.render.screen import visible
from symprob.render.sentences import sentence_html
from symprob.results import Answer, Derivation, SheetHeading
from symprob.syntax.prose import paragraphs

_MOST_ROWS = 500
_LONGEST_TYPESET = 2_000  # characters
_LONGEST_IN_A_CELL, _LONGEST_IN_A_LINE = 13, 40  # characters of a fraction, before its decimal goes first
_LONG_DIGITS = re.compile("[0-9]{29}")  # MathML cannot break a number, and text can
_CODE = re.compile("`([^`]+)`")
_SHORT_CALL = re.compile(r"\b\w{1,3}\([^()<>]{1,40}\)")  # such as P(A | B), which reads badly across two lines
_MARKS = {
    "✓": ("right", "holds"),
    "≈": ("rounded", "holds as rounded or approximated"),
    "✗": ("wrong", "wrong"),
    "?": ("unsure", "undecided"),
}

STYLE = """\
.sp-answer {
  --sp-faint: color-mix(in srgb, currentColor 72%, transparent);
  --sp-rule: color-mix(in srgb, currentColor 16%, transparent);
  --sp-accent: color-mix(in srgb, #2f6fed 72%, currentColor);
  --sp-right: color-mix(in srgb, #17a057 68%, currentColor);
  --sp-wrong: color-mix(in srgb, #ee3b35 76%, currentColor);
  --sp-unsure: color-mix(in srgb, #d98a00 66%, currentColor);
  line-height: 1.5;
  overflow-wrap: anywhere;
  text-align: left;
}
.sp-answer math, .sp-line, .sp-sign, .sp-table td {
  font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "Noto Sans Math", math, serif;
}
.sp-answer math { padding: 0.15em 0; }
.sp-answer mfrac > * { padding: 0.08em 0.1em; }
.sp-answer munder { padding-bottom: 0.2em; }
.sp-answer mtd { padding: 0.15em 1em 0.15em 0.1em; text-align: left; text-align: -webkit-left; }
.sp-answer mtd:last-child { padding-right: 0; }
.sp-answer code { font-size: 0.92em; }
.sp-line { font-size: 1.15em; min-width: 0; overflow: auto hidden; padding: 0.2em 0; }
@media (max-width: 480px) { .sp-answer .sp-line, .sp-answer .sp-sign { font-size: 1em; } }
/* A phone would hide that the line goes on. */
.sp-line::-webkit-scrollbar, .sp-table::-webkit-scrollbar { height: 5px; width: 5px; }
.sp-line::-webkit-scrollbar-thumb, .sp-table::-webkit-scrollbar-thumb { background: var(--sp-faint); }
.sp-plain, .sp-result { white-space: pre-wrap; }
.sp-result { color: var(--sp-accent); }
.sp-group { align-items: baseline; display: inline-flex; flex-wrap: wrap; }
.sp-tied { display: inline-block; }
.sp-long { display: inline-block; max-height: 12em; max-width: 100%; overflow-y: auto; vertical-align: top; }
.sp-fold summary { color: var(--sp-accent); cursor: pointer; font: 0.85rem/1.5 system-ui, sans-serif; }
.sp-answer td .sp-fold summary { white-space: nowrap; }
.sp-answer td .sp-fold[open] .sp-long { min-width: 9em; }
.sp-answer mrow.sp-wraps {
  align-items: baseline; display: flex; flex-wrap: wrap; justify-content: center; max-width: calc(100cqw - 2.6em);
  row-gap: 0.25em; width: max-content;
}
.sp-remark, .sp-note, .sp-why { color: var(--sp-faint); font-size: 0.9em; }
.sp-remark { margin: 0.2em 0; white-space: pre-wrap; }
.sp-remark math, .sp-why math { font-size: 1.15em; }
.sp-remark > div + div { margin-top: 0.25em; }
.sp-note { margin-top: 0.35em; }
.sp-heading > * { margin: 0.2em 0; }
.sp-heading h3 { font-size: 1.35em; }
.sp-heading h4 { font-size: 1.15em; }
.sp-heading h5 { font-size: 1em; }

.sp-step { align-items: baseline; display: flex; gap: 0.5em; margin-top: 0.3em; }
.sp-mark { flex: none; font-weight: 700; text-align: center; width: 1.2em; }
.sp-right .sp-mark, .sp-rounded .sp-mark { color: var(--sp-right); }
.sp-wrong .sp-mark, .sp-wrong + .sp-remark { color: var(--sp-wrong); }
.sp-unsure .sp-mark { color: var(--sp-unsure); }
.sp-check-correct > :first-child .sp-result { color: var(--sp-right); }
.sp-check-wrong > :first-child .sp-result { color: var(--sp-wrong); }
.sp-check-undecided > :first-child .sp-result { color: var(--sp-unsure); }
.sp-step + .sp-remark { margin: 0 0 0.5em 2.2em; }
.sp-check-wrong > .sp-remark:has(+ .sp-chain) { border-top: 1px solid var(--sp-rule); padding-top: 0.5em; }
.sp-step + .sp-table, .sp-step + .sp-remark + .sp-table { margin-left: 2em; }

.sp-chain { margin: 0.4em 0; }
.sp-row { align-items: baseline; display: flex; flex-wrap: wrap; gap: 0 0.4em; padding-left: 1em; }
.sp-row > .sp-line { flex: 1 1 auto; max-width: calc(100% - 1.3em); }
.sp-sign { font-size: 1.15em; }
.sp-why { margin-left: auto; padding-left: 1.5em; text-align: right; }

.sp-table { margin: 0.3em 0; max-height: 28em; overflow: auto; }
.sp-answer table { border-collapse: collapse; margin: 0; overflow-wrap: normal; }
.sp-answer th, .sp-answer td {
  border-bottom: 1px solid var(--sp-rule);
  padding: 0.25em 1.2em 0.25em 0.2em;
  text-align: left;
}
.sp-answer th { color: var(--sp-faint); font-size: 0.85em; font-weight: 600; }
.sp-answer td .sp-plain, .sp-answer td .sp-result { white-space: pre; }
.sp-answer td span.sp-long { overflow-wrap: anywhere; white-space: normal; }
.sp-answer .sp-share { min-width: 3em; padding-right: 0.2em; width: 11em; }
.sp-answer svg.sp-bar { background: var(--sp-rule); border-radius: 2px; display: block; height: 0.6em; width: 100%; }
@media (max-width: 480px) { .sp-answer :is(th, td) { padding-right: 0.6em; } }
.sp-bar rect { fill: var(--sp-accent); }
"""


def answer_html(answer: Answer, digits: int = DEFAULT_DIGITS) -> str:
    """The answer with its worked solution, if it has one, and its notes."""
    parts = [*map(_block, blocks(answer, digits)), *map(_note, answer.notes)]
    verdict = f" sp-check-{answer.verdict}" if isinstance(answer, Derivation) else ""
    # The other two classes keep a notebook from reading a name with dollar signs as LaTeX.
    return f'<div class="sp-answer{verdict} tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def heading_html(heading: SheetHeading) -> str:
    """The title of a sheet, or the label of a problem or a part with its statement."""
    tag = {"sheet": "h3", "problem": "h4", "part": "h5"}[heading.level]
    words = "".join(f"<p>{words_as_html(paragraph)}</p>" for paragraph in paragraphs(heading.statement))
    label = f"<{tag}>{words_as_html(caption(heading))}</{tag}>"
    return f'<div class="sp-answer sp-heading tex2jax_ignore mathjax_ignore">{label}{words}</div>'


def solution_html(answer: Answer, digits: int = DEFAULT_DIGITS) -> str:
    """The worked solution, to go under the plain answer, which it does not repeat."""
    whole = blocks(answer, digits)
    plain = [*blocks(replace(answer, work=None), digits), *answer_blocks(answer, digits)]
    working = [block for block in whole if block not in plain]
    return f'<div class="sp-answer">{"".join(map(_block, working or whole))}</div>'


def question_html(answer: Answer) -> str:
    """The question alone."""
    return f'<div class="sp-answer">{_block(Line((QueryPiece(answer.reading),)))}</div>'


def step_html(shown: Sequence[Block], goes_on: bool, notes: Iterable[str] = ()) -> str:
    """One step of a solution. If it `goes_on` with a chain, the chain's left side is not repeated."""
    first, *rest = shown
    opening = _rows(first) if goes_on and isinstance(first, Aligned) else _block(first)
    return f'<div class="sp-answer">{"".join([opening, *map(_block, rest), *map(_note, notes)])}</div>'


def paper_html(shown: Sequence[Block]) -> str:
    """Blocks to be printed, so no fraction in a table is folded."""
    parts = (_table(block) if isinstance(block, Grid) else _block(block) for block in shown)
    return f'<div class="sp-answer">{"".join(parts)}</div>'


def _note(note: str) -> str:
    return f'<div class="sp-note">Note: {prose_html(note)}</div>'


def text_html(text: str) -> str:
    """The text, safe in an element or a quoted attribute."""
    return escape(visible(text))


def prose_html(text: str) -> str:
    """One of our messages, in which notation stands between backquotes."""
    html = "<br>".join(_CODE.sub(r"<code>\1</code>", text_html(line)) for line in text.split("\n"))
    return _SHORT_CALL.sub(r'<span class="sp-tied">\g<0></span>', html)


def _block(block: Block) -> str:
    match block:
        case Line((SignPiece(mark), *rest)) if mark in _MARKS:
            kind, label = _MARKS[mark]
            badge = f'<span class="sp-mark" role="img" aria-label="{label}">{mark}</span>'
            return f'<div class="sp-step sp-{kind}">{badge}<div class="sp-line">{_phrase(rest)}</div></div>'
        case Line((*asked, SignPiece(link), exact, SignPiece() as sign, DecimalPiece() as decimal)) if is_long_fraction(
            exact, _LONGEST_IN_A_LINE
        ):
            start = (*asked, *([] if link == " = " else [COLON]), sign)
            return f'<div class="sp-line">{_phrase(start)}{_as_result(decimal)}</div>{_folded(exact)}'
        case Line(phrase):
            return f'<div class="sp-line">{_phrase(phrase)}</div>'
        case Remark(lines, flows):
            words = map(sentence_html if flows else prose_html, lines)
            return f'<div class="sp-remark">{"".join(f"<div>{line}</div>" for line in words)}</div>'
        case Aligned():
            return _aligned(block)
        case Grid():
            return _table(_decimals_first(block))


def _aligned(block: Aligned) -> str:
    return f'<div class="sp-chain"><div class="sp-line">{_phrase(block.left)}</div>{_rows(block)}</div>'


def _rows(block: Aligned) -> str:
    return "".join(
        f'<div class="sp-row"><span class="sp-sign">{link.text.strip()}</span><div class="sp-line">{_phrase(row)}</div>'
        f'<div class="sp-why">{sentence_html(why)}</div></div>'
        for (row, why), link in zip(block.rows, block.links, strict=True)
    )


@record
class _FoldedPiece(NumberPiece):
    """A fraction that shows only on request."""


def _decimals_first(grid: Grid) -> Grid:
    """Where exact numbers would push their decimals out of view, they come last, and the long ones are folded."""
    at = grid.keys
    has_decimals = [piece.text for cell in grid.head[at:] for piece in cell] == ["exact", "decimal"]
    if not has_decimals or not any(
        is_long_fraction(piece, _LONGEST_IN_A_CELL) for row in grid.rows for piece in row[at]
    ):
        return grid

    def cells(exact: Phrase, decimal: Phrase) -> tuple[Phrase, Phrase]:
        if decimal and isinstance(number := exact[0], NumberPiece) and is_long_fraction(number, _LONGEST_IN_A_CELL):
            exact = (_FoldedPiece(number.exact),)
        return decimal or exact, exact

    rows = tuple((*row[:at], *cells(*row[at:])) for row in grid.rows)
    return replace(grid, head=(*grid.head[:at], *reversed(grid.head[at:])), rows=rows)


def _folded(exact: Piece) -> str:
    text = text_html(exact.text)
    word = "fraction" if "/" in text else "in full"
    return f'<details class="sp-fold"><summary>{word}</summary><span class="sp-result sp-long">{text}</span></details>'


def _as_result(decimal: DecimalPiece) -> str:
    return f'<span class="sp-result">{_piece(decimal)}</span>'


def _table(grid: Grid) -> str:
    head = "".join(f'<th scope="col">{_phrase(cell)}</th>' for cell in grid.head) + ("<td></td>" if grid.bars else "")
    shown = grid.rows[:_MOST_ROWS]
    rows = "".join(_row(row, grid.bars[at] if grid.bars else None) for at, row in enumerate(shown))
    table = f'<div class="sp-table"><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>'
    cut = _note(f"these are the first {len(shown):,} of {len(grid.rows):,} rows; `symprob run` prints them all")
    return table + cut if len(shown) < len(grid.rows) else table


def _row(cells: Iterable[Phrase], share: Fraction | None) -> str:
    bar = "" if share is None else f'<td class="sp-share">{_bar(share)}</td>'
    return "<tr>" + "".join(f"<td>{''.join(map(_cell_piece, cell))}</td>" for cell in cells) + bar + "</tr>"


def _cell_piece(piece: Piece) -> str:
    """Stacked fractions would double a table's height."""
    if isinstance(piece, _FoldedPiece):
        return _folded(piece)
    if isinstance(piece, NumberPiece) and isinstance(piece.exact, Fraction) and not _LONG_DIGITS.search(piece.text):
        return f'<span class="sp-result">{piece.text.replace("-", "−")}</span>'
    return _piece(piece)


def _bar(share: Fraction) -> str:
    """Drawn in SVG, since a strict page allows no `style` attribute. A share above 0 always shows."""
    thousandths = max(share.numerator * 1000 // share.denominator, 8 if share else 0)
    return (
        '<svg class="sp-bar" viewBox="0 0 1000 60" preserveAspectRatio="none" aria-hidden="true">'
        f'<rect width="{thousandths}" height="60"></rect></svg>'
    )


def _phrase(phrase: Iterable[Piece]) -> str:
    """A line may break before a decimal's sign or bracket, but not between them."""
    parts: list[str] = []
    after_a_decimal = False
    for piece in phrase:
        if parts and (isinstance(piece, DecimalPiece) or (after_a_decimal and piece.text == ")")):
            parts[-1] = f'<span class="sp-tied">{parts[-1]}{_piece(piece)}</span>'
        else:
            parts.append(_piece(piece))
        after_a_decimal = isinstance(piece, DecimalPiece)
    return "".join(parts)


def _piece(piece: Piece) -> str:
    text = text_html(piece.text)
    kind = "sp-result" if piece.role == "answer" else "sp-plain"
    if not isinstance(piece, QueryPiece | NumberPiece | DecimalPiece):
        return f'<span class="{kind}">{text}</span>'
    if typeset := _typeset(piece):
        return f'<span class="{kind}" title="{text}">{typeset}</span>'
    return f'<span class="{kind} sp-long">{text}</span>'


def _typeset(piece: Piece) -> str | None:
    text = piece.text
    if len(text) > _LONGEST_TYPESET or _LONG_DIGITS.search(text) or text != visible(text):
        return None
    try:
        if isinstance(piece, NumberPiece):
            return mathml(piece.plain_latex)
        return mathml(piece.reading.latex if isinstance(piece, QueryPiece) else piece.latex)
    except (UnknownLatex, RecursionError):
        return None
