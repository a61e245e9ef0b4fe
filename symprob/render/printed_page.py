"""A handout or a key as one HTML file, which needs no other and is laid out for paper."""

from collections.abc import Sequence

from symprob.render.captions import caption, words_as_html
from symprob.render.html import STYLE, paper_html, text_html
from symprob.render.layout import Aligned, Block, Line
from symprob.render.printout import Illustration, PrintedFacts, PrintedItem, PrintedQuestion, Printout, WorkedAnswer
from symprob.render.screen import width
from symprob.results import SheetHeading
from symprob.syntax.prose import paragraphs

_WIDEST_LEFT, _LINE = 34, 105  # characters of the text, which is wider than what is typeset
_FOR_PAPER = """\
@page { margin: 20mm; @bottom-center { content: counter(page); font: 9pt serif; } }
html { background: #fff; color: #000; color-scheme: light; }
body {
  font: 11pt "Latin Modern Roman", "STIX Two Text", Cambria, Georgia, "Noto Serif CJK KR", serif;
  margin: 2em auto;
  max-width: 170mm;
  padding: 0 1em;
  print-color-adjust: exact;
}
@media print { body { margin: 0; max-width: none; padding: 0; } }
body.sp-answer, body .sp-answer { line-height: 1.35; overflow-wrap: break-word; word-break: keep-all; }
header { border-bottom: 1px solid; padding-bottom: 0.4em; }
header p { display: flex; flex-wrap: wrap; gap: 0.5em 2em; justify-content: space-between; }
.name::after { border-bottom: 1px solid; content: ""; display: inline-block; margin-left: 0.5em; width: 70mm; }
h1 { font-size: 1.6em; margin: 0 0 0.8em; }
h2 { font-size: 1.2em; margin: 1.4em 0 0.3em; }
p { margin: 0.5em 0; text-align: start; }
header, h2, .statement, .facts, .sp-remark > div { break-after: avoid; }
.facts, figure, .working, .result { break-before: avoid; }
figure + .working { break-before: auto; }
.part { margin-top: 0.9em; }
.facts, .working, .result, figure { margin: 0.5em 0 0.5em 1.5em; }
.facts > div { align-items: baseline; display: flex; flex-wrap: wrap; gap: 0 1.5em; }
.sp-answer .sp-line, .sp-answer .sp-sign { font-size: 1em; }
.sp-answer .sp-line, .sp-answer .sp-table, .sp-answer .sp-long { max-height: none; overflow: visible; }
.sp-answer .sp-result, .sp-answer .sp-remark { color: inherit; font-size: 1em; }
.part.bare, .part.bare + .task, .part.bare + .task div { display: inline; }
.part.bare::before { content: ""; display: block; height: 0.9em; }
.task { margin: 0.5em 0; }
.task div { font-family: inherit; padding: 0; }
.task .sp-plain { white-space: normal; }
.facts .sp-table { flex-basis: 100%; }
.beside .sp-chain { align-items: baseline; display: grid; grid-template-columns: max-content minmax(0, 1fr); }
.beside .sp-row { grid-column: 2; padding-left: 0.4em; }
.sp-chain, .sp-row, .sp-table, tr, p, figure, .facts, .result { break-inside: avoid; }
.result { border: 1px solid; max-width: calc(100% - 3em); padding: 0.2em 0.7em; width: fit-content; }
figure > svg { height: auto; max-width: 100%; zoom: 0.8; }
"""


def printout_html(printout: Printout) -> str:
    title = f"{printout.title} – Key" if printout.is_key else printout.title
    name = "" if printout.is_key else '<span class="name">Name:</span>'
    details = "".join(f"<span>{text_html(each)}</span>" for each in printout.details)
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html>\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{text_html(title)}</title>\n<style>\n{STYLE}{_FOR_PAPER}</style>\n</head>",
            '<body class="sp-answer">',
            f"<header><h1>{words_as_html(title)}</h1><p>{name}{details}</p></header>",
            *(_item(item, printout.is_key) for item in printout.items),
            "</body>\n</html>\n",
        ]
    )


def _item(item: PrintedItem, is_key: bool) -> str:
    match item:
        case SheetHeading():
            label, words = words_as_html(caption(item)), list(map(words_as_html, paragraphs(item.statement)))
            if item.level == "problem":
                return f"<h2>{label}</h2>" + "".join(f'<p class="statement" dir="auto">{each}</p>' for each in words)
            first, *rest = words or [""]
            kind = "statement bare" if not words else "statement" if is_key else ""
            opening = f'<p class="part {kind}"><b>{label}</b> <bdi>{first}</bdi></p>'
            return opening + "".join(f'<p class="{kind}" dir="auto">{each}</p>' for each in rest)
        case PrintedFacts(phrases, tables):
            return f'<div class="facts">{_blocks([*map(Line, phrases), *tables])}</div>'
        case PrintedQuestion(phrase):
            return f'<div class="task{" statement" if is_key else ""}">{_blocks([Line(phrase)])}</div>'
        case Illustration(_, svg):
            return f"<figure>{svg}</figure>"
        case WorkedAnswer(working, result):
            return (
                f'<div class="working">{"".join(map(_step, working))}</div><div class="result">{_blocks(result)}</div>'
            )


def _step(block: Block) -> str:
    """A chain's left side stands beside its first row if it is short, and no row needs the width."""
    if isinstance(block, Aligned):
        left, *rows = (
            sum(width(piece.text) for piece in each) for each in (block.left, *(row for row, _ in block.rows))
        )
        if left <= _WIDEST_LEFT and left + max(rows) <= _LINE:
            return f'<div class="beside">{_blocks([block])}</div>'
    return _blocks([block])


def _blocks(shown: Sequence[Block]) -> str:
    return paper_html(shown) if shown else ""
