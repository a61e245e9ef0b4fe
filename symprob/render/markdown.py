"""Answers as GitHub-flavoured Markdown. Only a statement has `$` mathematics, whose rules differ between viewers."""

import re
from collections.abc import Iterable

from symprob.render.captions import caption, checked_latex
from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.layout import (
    Aligned,
    Block,
    Grid,
    Line,
    Phrase,
    Piece,
    QueryPiece,
    Remark,
    blocks,
    brace,
    cases_ending,
)
from symprob.render.printout import Illustration, PrintedFacts, PrintedQuestion, Printout, WorkedAnswer
from symprob.render.screen import visible
from symprob.results import Answer, SheetHeading
from symprob.syntax.prose import paragraphs, stretches

# Markup anywhere in a line; a colon or dot that would make a link or an emoji; what would start a block.
_MARKUP = re.compile(r"[\\`*_\[\]<>|$&~^@#{}]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_LIST_MARK = re.compile(r"^([0-9]*)([-+.)])(?= |$)|^()([-=:])(?=[-=: ]*$)")
_SPELLED = {
    "<": r"\lt ", ">": r"\gt ", "*": r"\ast ", "](": "]{}(", r"\{": r"\lbrace ", r"\}": r"\rbrace ", "\\\\": r"\cr ",
    r"\,": r"\thinspace ", r"\;": r"\ ", r"\!": "",
}  # fmt: skip
_MARKUP_IN_MATHEMATICS = re.compile("|".join(map(re.escape, _SPELLED)))
_BLANK = 40  # characters, for a name


class MarkdownWriter:
    """Writes each block of an answer as a paragraph or a table."""

    opening = closing = ""
    shortened = False

    def __init__(self, digits: int = DEFAULT_DIGITS) -> None:
        self.digits = digits

    def heading(self, heading: SheetHeading) -> str:
        return _heading(heading) + "\n\n"

    def answer(self, answer: Answer) -> str:
        return "".join(_block(block) + "\n\n" for block in blocks(answer, self.digits))


def printout_markdown(printout: Printout, stem: str) -> tuple[str, dict[str, str]]:
    """The text, and its pictures by the names of their files, since viewers refuse a picture inside the text."""
    from urllib.parse import quote

    parts = [f"# {_statement(printout.title)}{' – Key' if printout.is_key else ''}"]
    parts += [] if printout.is_key else ["Name: " + "\\_" * _BLANK]
    parts += map(_escape, printout.details)
    pictures: dict[str, str] = {}
    for item in printout.items:
        match item:
            case SheetHeading():
                parts.append(_heading(item))
            case PrintedFacts(phrases, tables):
                parts += ["\n".join(f"- {_phrase(each)}" for each in phrases), *map(_block, tables)]
            case PrintedQuestion(phrase):
                parts.append(_phrase(phrase))
            case Illustration(title, svg):
                pictures[name := f"{stem}-{len(pictures) + 1}.svg"] = svg
                parts.append(f"![{_escape(title)}]({quote(name, errors='surrogateescape')})")
            case WorkedAnswer(working, result):
                parts += [*map(_block, working), "**Answer:** " + "\n\n".join(map(_block, result))]
    return "".join(part + "\n\n" for part in parts), pictures


def _heading(heading: SheetHeading) -> str:
    marks = {"sheet": "#", "problem": "##", "part": "###"}[heading.level]
    return "\n\n".join([f"{marks} {_statement(caption(heading))}", *map(_statement, paragraphs(heading.statement))])


def _statement(paragraph: str) -> str:
    """Its mathematics stays between dollar signs, in spellings that are no markup to a viewer that sets none."""
    parts = []
    for at, each in enumerate(stretches(paragraph)):
        if latex := checked_latex(each):
            parts.append(f"${_MARKUP_IN_MATHEMATICS.sub(lambda sign: _SPELLED[sign[0]], latex).strip()}$")
        else:
            parts.append((_escape if at else _prose)(each.written if each.is_mathematics else each.text))
    return "".join(parts)


def _block(block: Block) -> str:
    match block:
        case Line(phrase) if cases := cases_ending(phrase):
            pieces = (
                f"{part} **{_escape(formula)}** {_escape(condition)}"
                for part, (formula, condition) in zip(brace(len(cases)), cases, strict=True)
            )
            return "  \n".join([_phrase(phrase[:-1]).rstrip(" "), *pieces])
        case Line(phrase):
            return _phrase(phrase)
        case Remark(lines):
            return "  \n".join("> " + _prose(line) for line in lines)
        case Aligned(left, rows, links):
            steps = (
                f"{'' if at else _phrase(left) + ' '}{links[at].text.lstrip()}{_phrase(row)}"
                + (f" ({_escape(why)})" if why else "")
                for at, (row, why) in enumerate(rows)
            )
            return "  \n".join(steps)
        case Grid(head, rows):
            return "\n".join([_row(map(_phrase, head)), _row("---" for _ in head), *(_cells(row) for row in rows)])


def _cells(row: Iterable[Phrase]) -> str:
    return _row("".join(_escape(piece.text) for piece in phrase).strip(" ") for phrase in row)


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _phrase(phrase: Phrase) -> str:
    return "".join(map(_piece, phrase))


def _piece(piece: Piece) -> str:
    if isinstance(piece, QueryPiece):
        return _code(piece.text)
    return f"**{_escape(piece.text)}**" if piece.role == "answer" else _escape(piece.text)


def _prose(line: str) -> str:
    """Leading spaces would be dropped, or would start a block of code."""
    words = line.lstrip(" ")
    escaped = _LIST_MARK.sub(lambda mark: f"{mark[1] or ''}\\{mark[2] or mark[4]}", _escape(words))
    return "&nbsp;" * (len(line) - len(words)) + escaped


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(text))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text else ""
    return f"{fence}{space}{visible(text)}{space}{fence}"
