"""Answers, a handout or a key as a whole LaTeX document. Answers are written as they come, so the preamble suits any.

A page ends only at a `\\maybreak`, unless what lies between two of them is taller than a page.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from symprob.render import typesetting
from symprob.render.captions import caption, words_as_latex
from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.layout import (
    COLON,
    Aligned,
    Block,
    Grid,
    Line,
    Phrase,
    Piece,
    QueryPiece,
    Remark,
    WordsPiece,
    assignment_phrase,
    blocks,
    phrase_latex,
)
from symprob.render.printout import Illustration, PrintedFacts, PrintedItem, PrintedQuestion, Printout, WorkedAnswer
from symprob.render.screen import visible, width
from symprob.render.sentences import sentence_latex
from symprob.results import Answer, SheetHeading
from symprob.source import Span
from symprob.syntax.prose import paragraphs

_PAGE_WIDTH = 80  # in digits
_COLUMN_GAP = 3
_BAR_WIDTH = 14
_BAR_POINTS = 60
_ROWS_KEPT_TOGETHER = 25
_LONGEST_BOX = 600  # characters; TeX cannot measure a line much longer

_PREAMBLE = r"""% !TeX program = lualatex
% Compile with lualatex. If this file is all ASCII, pdflatex works too.
\documentclass[fleqn]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,booktabs,graphicx,iftex}
\ifluatex
  % Letters that Latin Modern lacks come from the first of these fonts that is installed and has them.
  \usepackage{fontspec}
  \directlua{
    local installed = {}
    for _, name in ipairs({
      "DejaVu Serif", "DejaVu Sans", "Noto Serif CJK KR", "Noto Sans CJK KR", "UnBatang", "Malgun Gothic",
      "Apple SD Gothic Neo", "FandolSong", "Microsoft YaHei", "Noto Sans Devanagari", "Noto Sans Bengali",
      "Noto Sans Tamil", "Noto Sans Thai", "FreeSerif", "Arial Unicode MS", "Segoe UI", "Segoe UI Symbol", "Symbola",
    }) do
      local tags = {Devanagari = "dev2", Bengali = "bng2", Tamil = "tml2", Thai = "thai"}
      local options = ":mode=harf;script=" .. (tags[name:sub(11)] or "dflt") .. ";"
      if luaotfload.aux.resolve_fontname(name) then table.insert(installed, name .. options) end
    end
    luaotfload.add_fallback("others", installed)
  }
  \setmainfont{Latin Modern Roman}[RawFeature={fallback=others}]
\else
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
\fi
\tracinglostchars=3 % a letter that no font has is an error; install a font that has it, and name it above
\raggedright
\raggedbottom
\setlength{\parskip}{1ex}
\setlength{\lineskiplimit}{2pt}
\setlength{\lineskip}{3pt}
\setlength{\fboxsep}{5pt}
\setlength{\nulldelimiterspace}{2pt} % so that the main bar of a compound fraction is clearly the longest
\interlinepenalty=9000
% A page ends at a \maybreak, the more readily the lower its number, and at a \hold only if it must.
\newcommand{\maybreak}[1]{\par\nobreak\vskip 0pt plus .3\textheight\penalty#1\vskip 0pt plus -.3\textheight}
\newcommand{\hold}{\par\penalty9000 }
\newcommand{\heading}[2]{\vspace{2ex}{#1\bfseries #2\par}\nobreak}
\newcommand{\answer}[1]{{\hangindent=1.5em $\displaystyle #1$\par}\hold}
\newcommand{\remark}[1]{{\leftskip=1.5em $#1$\par}\hold}
\newsavebox{\measured}
\newlength{\room}
\newcommand{\kept}[1]{\sbox{\measured}{#1}\setlength{\room}{\dimexpr\linewidth-1.5em}\hspace*{1.5em}%
  \ifdim\wd\measured>\room\resizebox{\room}{!}{\usebox{\measured}}\else\usebox{\measured}\fi\hold}
\newcommand{\result}[1]{\vspace{2pt}\sbox{\measured}{$\displaystyle #1$}\setlength{\room}{\dimexpr\linewidth-3em}%
  \kept{\fbox{\ifdim\wd\measured>\room\parbox{\room}{\raggedright\lineskiplimit=2pt \lineskip=3pt
  $\displaystyle #1$}\else$\displaystyle #1$\fi}}}
\newcommand{\resulttable}[2]{\kept{\fbox{\begin{tabular}{@{}l@{}}#1\\\addlinespace #2\end{tabular}}}}
% A \chain has a left side and \step{link}{formula}{reason}s. The left side stands beside them if there is room.
\newlength{\side}
\newlength{\widest}
\newcommand{\reason}[1]{\sbox{\measured}{\small$#1$}\hskip 2em plus 1fil\penalty-5 \null\nobreak\hfill
  \ifdim\wd\measured>.55\linewidth\parbox[t]{.55\linewidth}{\raggedleft\small$#1$}\else\usebox{\measured}\fi}
\newcommand{\step}[3]{{\parskip=3pt \leftskip=\dimexpr\side+4em\relax\noindent\hskip-2.5em\llap{\beside}%
  \binoppenalty=100 \def\allowbreak{\penalty200 }%
  $\displaystyle{}#1#2$\if\relax\detokenize{#3}\relax\else\reason{#3}\fi\par}\def\beside{}\hold}
\newcommand{\longchain}[2]{{\setlength{\side}{1em}\def\beside{}\remark{\displaystyle #1}#2}}
\newcommand{\chain}[2]{\vspace{2pt}\settowidth{\side}{$\displaystyle #1$}\global\widest=.45\linewidth
  {\renewcommand{\step}[3]{\settowidth{\room}{$\displaystyle{}##1##2$}\ifdim\room>\widest\global\widest=\room\fi}#2}%
  \ifdim\dimexpr\side+\widest+2em\relax>\linewidth\longchain{#1}{#2}%
  \else\vspace{\dimexpr\parskip-3pt}{\def\beside{$\displaystyle #1$}#2}\fi}
"""
_BEGIN = "\\begin{document}\n"
_END = "\\end{document}\n"
_READILY, _AT_NEED = "\\maybreak{0}\n", "\\maybreak{600}\n"


class LatexWriter:
    """A document is `opening`, then each `answer`, then `closing`."""

    opening = _PREAMBLE + _BEGIN + "\\null % so that a run with no answers still makes a page\n\n"
    closing = _END
    shortened = False

    def __init__(self, digits: int = DEFAULT_DIGITS) -> None:
        self.digits = digits
        self._is_under_a_heading = False

    def heading(self, heading: SheetHeading) -> str:
        opening = "" if self._is_under_a_heading else _READILY
        self._is_under_a_heading = True
        return opening + _heading(heading)

    def answer(self, answer: Answer) -> str:
        return self._entry(blocks(answer, self.digits), is_worked=bool(answer.work))

    def question(self, answer: Answer) -> str:
        """The question alone."""
        return self._entry([Line((QueryPiece(answer.reading),))])

    def unanswered(self, span: Span | None, why: str) -> str:
        """Stands where an answer would, with the line as it was typed."""
        typed = f" to line {span.line}: {span.source.line_text(span.line).strip()[:_LONGEST_BOX]}" if span else ""
        return self._entry([Line((WordsPiece(f"No answer{typed}"),)), Remark(tuple(why.replace("`", "").split("\n")))])

    def _entry(self, shown: Sequence[Block], is_worked: bool = False) -> str:
        opening = "" if self._is_under_a_heading else _READILY + ("\\medskip\n" if is_worked else "")
        self._is_under_a_heading = False
        return opening + _flow(shown) + "\n"


def printout_latex(printout: Printout) -> str:
    has_pictures = any(isinstance(item, Illustration) for item in printout.items)
    name = [] if printout.is_key else ["Name: \\rule[-2pt]{65mm}{0.4pt}"]
    details = "\\hskip 2em plus 1fill\\relax\n".join(
        [*name, *(typesetting.text_latex(visible(each)) for each in printout.details)]
    )
    parts = [
        _PREAMBLE + ("\\usepackage{tikz}\n" if has_pictures else "") + _BEGIN,
        f"{{\\LARGE\\bfseries {words_as_latex(printout.title)}{' -- Key' if printout.is_key else ''}\\par}}\n",
        f"\\bigskip\n{details}\n\\par\\medskip\\hrule\\nobreak\n\n",
    ]
    for before, item in zip((None, *printout.items), printout.items, strict=False):
        parts += [_break_between(before, item), *_item(item)]
    return "".join(parts) + _END


def _break_between(before: PrintedItem | None, item: PrintedItem) -> str:
    """A question stays with what follows it, and a problem's statement with its first part."""
    if before is None or (isinstance(before, SheetHeading) and not before.statement):
        return "" if isinstance(item, PrintedQuestion) else "\\par\\nobreak\n"
    if not isinstance(item, SheetHeading):
        return _READILY if isinstance(before, WorkedAnswer) else _AT_NEED
    is_after_the_setup = isinstance(before, PrintedFacts) or (
        isinstance(before, SheetHeading) and before.level == "problem"
    )
    return "\n" + (_AT_NEED if item.level == "part" and is_after_the_setup else _READILY)


def _item(item: PrintedItem) -> Iterator[str]:
    match item:
        case SheetHeading():
            yield _heading(item)
        case PrintedFacts(phrases, tables):
            yield _remark(";\\quad\\penalty-5\n".join(map(phrase_latex, phrases))) + _flow(tables)
        case PrintedQuestion(phrase):
            yield _block(Line(phrase))
        case Illustration(_, svg):
            from symprob.render.svg.tikz import tikz

            yield f"\\kept{{{tikz(svg)}}}\n"
        case WorkedAnswer(working, result):
            yield _flow(working) + _boxed(result)


def _heading(heading: SheetHeading) -> str:
    label, words = words_as_latex(caption(heading)), list(map(words_as_latex, paragraphs(heading.statement)))
    statement = f"\n{_AT_NEED}".join(words) + ("\\hold\n" if words else "")
    if heading.level == "part":
        return f"\\vspace{{1ex}}\\textbf{{{label}}}\\enspace " + (statement or "\n")
    size = "\\Large" if heading.level == "sheet" else "\\large"
    return f"\\heading{{{size}}}{{{label}}}\n{statement}"


def _flow(shown: Sequence[Block]) -> str:
    """A line or a sentence stays with the block that it leads to, and a last sentence with what it concludes."""
    parts = []
    for before, block in zip((None, *shown), shown, strict=False):
        leads_on = isinstance(before, Line) or (isinstance(before, Remark) and not isinstance(block, Remark))
        concludes = block is shown[-1] and isinstance(block, Remark)
        parts += ["" if before is None else _AT_NEED if leads_on or concludes else _READILY, _block(block)]
    return "".join(parts)


def _boxed(result: Sequence[Block]) -> str:
    """A box cannot run over a page, so a very long answer has none."""
    match result:
        case [Line(phrase)] if _length(phrase) <= _LONGEST_BOX:
            return f"\\result{{{phrase_latex(phrase)}}}\n"
        case [Line(phrase), Grid() as grid] if _length(phrase) <= _PAGE_WIDTH and _fits(grid):
            head = f"$\\displaystyle {phrase_latex(phrase)}$"
            return "".join(f"{_AT_NEED}\\resulttable{{{head}}}{{{table}}}\n" for table in _tables(grid))
    return _READILY + _flow(result)


def _block(block: Block) -> str:
    match block:
        case Line(phrase):
            return f"\\answer{{{phrase_latex(phrase)}}}\n"
        case Remark(lines):
            return "".join(_remark(sentence_latex(line)) for line in lines)
        case Aligned():
            return _aligned(block)
        case Grid() if _fits(block):
            return _READILY.join(f"\\kept{{{table}}}\n" for table in _tables(block))
        case Grid():
            return _AT_NEED.join(_remark(phrase_latex(_in_line(block, row))) for row in block.rows)


def _aligned(block: Aligned) -> str:
    steps = "".join(
        f"  \\step{{{link.latex.strip()}}}{{{phrase_latex(row)}}}{{{_reason(why)}}}%\n"
        for link, (row, why) in zip(block.links, block.rows, strict=True)
    )
    is_long = max(map(_length, (block.left, *(row for row, _ in block.rows)))) > _LONGEST_BOX
    return f"\\{'longchain' if is_long else 'chain'}{{{phrase_latex(block.left)}}}{{%\n{steps}}}\n"


def _reason(why: str) -> str:
    return why and sentence_latex(why if len(why) <= _LONGEST_BOX else why[:_LONGEST_BOX] + "…")


def _length(phrase: Phrase) -> int:
    return sum(map(_width, phrase))


def _remark(latex: str) -> str:
    return f"\\remark{{{latex or '{}'}}}\n"


def _fits(grid: Grid) -> bool:
    columns = zip(grid.head, *grid.rows, strict=True)
    widths = [max(map(_length, column)) for column in columns]
    return sum(widths) + _COLUMN_GAP * len(widths) + (_BAR_WIDTH if grid.bars else 0) <= _PAGE_WIDTH


def _width(piece: Piece) -> int:
    """At most, in digits. A capital is about one and a half, and a W or an M is two."""
    if not isinstance(piece, WordsPiece):
        return width(piece.text)
    return width(piece.text) + sum(char.isupper() + (char in "MWmw@%") for char in piece.text) * 2 // 3


def _in_line(grid: Grid, row: Sequence[Phrase]) -> Phrase:
    """A row as a paragraph, which can break across lines and pages as a cell cannot."""
    numbers = [piece for phrase in row[grid.keys :] for piece in phrase]
    return (*assignment_phrase(grid.head[: grid.keys], row[: grid.keys]), *([COLON, *numbers] if numbers else []))


def _tables(grid: Grid) -> Iterator[str]:
    """The grid in lengths that fit on a page, each with the head."""
    bars = [[_bar(share)] for share in grid.bars] or [[] for _ in grid.rows]
    rows = [_row([*map(_cell, row), *bar]) for row, bar in zip(grid.rows, bars, strict=True)]
    head = f"{{{'l' * (len(grid.head) + bool(grid.bars))}}}\n\\toprule\n{_row(map(_cell, grid.head))}\\midrule\n"
    tallest = max((row.count("\\\\") for row in rows), default=1)  # in lines, of a formula in cases
    most = max(_ROWS_KEPT_TOGETHER // tallest, 1)
    for start in range(0, len(rows), most):
        body = "\\addlinespace[3pt]\n".join(rows[start : start + most])  # or fractions would touch those below
        yield f"\\begin{{tabular}}{head}{body}\\bottomrule\n\\end{{tabular}}"


def _cell(phrase: Phrase) -> str:
    return f"${phrase_latex(phrase)}$" if phrase else "{}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _bar(share: Fraction) -> str:
    hundredths = max(share.numerator * _BAR_POINTS * 100 // share.denominator, 30 if share else 0)
    return rf"\rule{{{hundredths // 100}.{hundredths % 100:02}pt}}{{1ex}}"
