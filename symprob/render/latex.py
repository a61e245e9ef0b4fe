"""Answers as a whole LaTeX document. It is written as the answers come, so the preamble is ready for any name."""

from collections.abc import Iterable, Sequence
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
    Remark,
    WordsPiece,
    assignment_phrase,
    blocks,
)
from symprob.render.screen import width
from symprob.results import Answer, SheetHeading
from symprob.syntax.prose import paragraphs

_PAGE_WIDTH = 80  # in digits
_COLUMN_GAP = 3
_BAR_WIDTH = 14
_BAR_POINTS = 60
_ROWS_KEPT_TOGETHER = 25
_WIDEST_LEFT = 24
_LONGEST_BOX = 600

_OPENING = r"""% !TeX program = lualatex
% Compile with lualatex, twice to line up long tables. If this file is all ASCII, pdflatex works too.
\documentclass[fleqn]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,booktabs,iftex,longtable}
\ifluatex
  % Letters that Latin Modern lacks come from the first of these fonts that is installed and has them.
  \usepackage{fontspec}
  \directlua{
    local installed = {}
    for _, name in ipairs({
      "DejaVu Serif", "DejaVu Sans", "Noto Serif CJK KR", "Noto Sans CJK KR", "UnBatang", "Malgun Gothic",
      "Apple SD Gothic Neo", "FandolSong", "Microsoft YaHei", "FreeSerif", "Noto Sans Devanagari", "Noto Sans Thai",
      "Arial Unicode MS", "Segoe UI", "Segoe UI Symbol",
    }) do
      if luaotfload.aux.resolve_fontname(name) then table.insert(installed, name .. ":mode=node;") end
    end
    luaotfload.add_fallback("others", installed)
  }
  \setmainfont{Latin Modern Roman}[RawFeature={fallback=others}]
\else
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
\fi
\tracinglostchars=2
\raggedright
\setlength{\parskip}{1.5ex}
\setlength{\lineskiplimit}{2pt}
\setlength{\lineskip}{3pt}
\setlength{\LTleft}{1.5em}
\setlength{\LTpre}{1ex}
\setlength{\LTpost}{0pt}
\renewcommand{\arraystretch}{1.3}
\newcommand{\answer}[1]{\par\hangindent=1.5em $\displaystyle #1$\par}
\newcommand{\remark}[1]{\par{\parskip=2pt \leftskip=1.5em \hangindent=1.5em $#1$\par}}
\newcommand{\kept}[1]{\par\nopagebreak\hspace*{1.5em}#1\par}
\newcommand{\together}{\par\penalty0 \ifdim\dimexpr\pagegoal-\pagetotal<9\baselineskip\newpage\fi}
% A worked solution. \beside leaves a \step the width that the left side does not take.
\allowdisplaybreaks
\setlength{\mathindent}{0pt}
\newcommand{\solution}{\par\addvspace{1ex}\hrule height 0.2pt\nobreak\null\nobreak%
  \abovedisplayskip=1.5ex \belowdisplayskip=1ex \abovedisplayshortskip=1.5ex \belowdisplayshortskip=1ex}
\newlength{\stepwidth}
\newcommand{\beside}[1]{\par\settowidth{\stepwidth}{$\displaystyle #1$}%
  \setlength{\stepwidth}{\dimexpr\linewidth-\stepwidth-2em}\vspace{-\baselineskip}\vspace{-\parskip}\noindent}
\newcommand{\heading}[1]{\rlap{\parbox[t]{\linewidth}{\raggedright$\displaystyle #1$}}\quad}
\newcommand{\step}[2]{\parbox[t]{\stepwidth}{\raggedright\lineskiplimit=2pt \lineskip=3pt
  $\displaystyle #1$\hskip 2em plus 1fil\penalty0 \null\nobreak\hfill{\small$#2$}}}
\begin{document}
\null % so that a run with no answers still makes a page

"""


class LatexWriter:
    """A document is `opening`, then each `answer`, then `closing`."""

    opening = _OPENING
    closing = "\\end{document}\n"
    shortened = False

    def __init__(self, digits: int = DEFAULT_DIGITS) -> None:
        self.digits = digits

    def heading(self, heading: SheetHeading) -> str:
        label, words = words_as_latex(caption(heading)), "\n\n".join(map(words_as_latex, paragraphs(heading.statement)))
        opening = {"sheet": "\\section*{%s}\n", "problem": "\\subsection*{%s}\n", "part": "\\together\\textbf{%s} "}
        return opening[heading.level] % label + words + "\n\n"

    def answer(self, answer: Answer) -> str:
        parts = [_block(block) for block in blocks(answer, self.digits)]
        # A question does not stay behind at the foot of a page, away from its table.
        opening = "\\together\n" if len(parts) > 1 else ""
        return opening + ("\\solution\n" if answer.work else "") + "".join(parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case Line(phrase):
            return f"\\answer{{{_phrase(phrase)}}}\n"
        case Remark(lines):
            return "".join(_remark(typesetting.words_latex(line)) for line in lines)
        case Aligned():
            return _aligned(block)
        case Grid():
            return (
                _table(block) if _fits(block) else "".join(_remark(_phrase(_in_line(block, row))) for row in block.rows)
            )


def _aligned(block: Aligned) -> str:
    """Each row is a box in which its mathematics can break, and its reason stands at the right margin."""
    left, left_width = _phrase(block.left), sum(map(_width, block.left))
    rows = [(_phrase(row), typesetting.words_latex(why) if why else "{}") for row, why in block.rows]
    longest = max(left_width, *(sum(map(_width, row)) + len(why) for row, why in block.rows))
    if longest > _LONGEST_BOX:  # a box cannot run over a page
        return f"\\answer{{{left}}}\n" + "".join(_remark(rf"{{}}= {row} \quad {why}") for row, why in rows)
    if left_width <= _WIDEST_LEFT:
        opening, start = f"\\beside{{{left}}}\n", f"{left} "
    else:
        opening, start = "\\beside{\\quad}\n", f"\\heading{{{left}}} \\\\*\n"
    steps = " \\\\\n".join(f"&= \\step{{{row}}}{{{why}}}" for row, why in rows)
    return f"{opening}\\begin{{align*}}\n{start}{steps}\n\\end{{align*}}\n"


def _remark(latex: str) -> str:
    return f"\\remark{{{latex or '{}'}}}\n"


def _phrase(phrase: Phrase) -> str:
    return "".join(piece.latex for piece in phrase)


def _fits(grid: Grid) -> bool:
    columns = zip(grid.head, *grid.rows, strict=True)
    widths = [max(sum(map(_width, phrase)) for phrase in column) for column in columns]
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


def _table(grid: Grid) -> str:
    bars = [[_bar(share)] for share in grid.bars] or [[] for _ in grid.rows]
    rows = [_row([*map(_cell, row), *bar]) for row, bar in zip(grid.rows, bars, strict=True)]
    head = f"{{{'l' * (len(grid.head) + bool(grid.bars))}}}\n\\toprule\n{_row(map(_cell, grid.head))}\\midrule\n"
    if len(rows) <= _ROWS_KEPT_TOGETHER:  # unlike a longtable, this lines up on the first run
        return f"\\kept{{\\begin{{tabular}}{head}{''.join(rows)}\\bottomrule\n\\end{{tabular}}}}\n"
    return f"\\begin{{longtable}}{head}\\endhead\n\\bottomrule\n\\endfoot\n{''.join(rows)}\\end{{longtable}}\n"


def _cell(phrase: Phrase) -> str:
    return f"${_phrase(phrase)}$" if phrase else "{}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _bar(share: Fraction) -> str:
    hundredths = max(share.numerator * _BAR_POINTS * 100 // share.denominator, 30 if share else 0)
    return rf"\rule{{{hundredths // 100}.{hundredths % 100:02}pt}}{{1ex}}"
