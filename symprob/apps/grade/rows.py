"""A submission as rows of text, without Markdown, LaTeX layout or labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from symprob.source import Source

_ENVIRONMENTS = r"(?:align|aligned|alignat|flalign|equation|eqnarray|gather|multline|split|displaymath)\*?"
_DISPLAY = re.compile(rf"(?<!\\)\\\[.{{0,4000}}?\\\]|\\begin\{{({_ENVIRONMENTS})\}}.{{0,4000}}?\\end\{{\1\}}", re.S)
_COMMENT = re.compile(r"(?<![\\\d])(?>(?:\\\\)*)%.*")
_COMMENT_AFTER_A_DIGIT = re.compile(r"(?<=\d%)[ \t]*[^\W\d].*")
_HIDDEN = re.compile(r"\\iffalse\b.*?(?:\\fi\b|\Z)|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)", re.S)
_GROUP = r"\{((?>(?:[^{}]++|\{(?>(?:[^{}]++|\{[^{}]*+\})*)\})*))\}"
_DEFINITION = re.compile(
    rf"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|def)\*?\{{?\\([A-Za-z]+)\}}?(?:\[([1-3])\])?{_GROUP}"
)
_MOST_MACROS = 100
_LONGEST_MACRO = 200
_LONGEST_EXPANDED = 200_000

BREAK = "\ue000"  # where markup ended a formula or began one
LINK = r"[=<>≈≃≠≤≥⩽⩾∝＝]|\\(?:approx|propto|[lg]eq?(?:slant)?|[lg]t|neq?)(?![A-Za-z])"
LONGEST_ROW = 20_000

_HIDDEN_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|(?:^|(?<=\\\\))[ \t]*+%[^\n]*|~~(?=\S)[^~\n]*=(?>(?:[^~\n]++|~(?!~))*)~~", re.S | re.M
)
_ARGUMENT = r"\{[^{}\n]*+\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"[\u200b\u200e\u200f\u2060\ufeff]": "",  # marks of no width, which come with pasted text
        r"^\s*(?:[-=_*~]\s*){3,}$|^\s*(?:```|~~~)\w*\s*$": "",
        r"</?(?:br|p|div|span|b|i|u|em|strong|li|ul|ol|code|pre|h\d)\s*/?>|&nbsp;": " ",
        r"(?<![\w)\]}*])(\*{1,3}|__)(?=[^\s*])(.{1,500}?)(?<=[^\s*])\1(?![A-Za-z\d(.]\w|[\d(])": r"\2",
        rf"\\(?:label|tag|(?:eq)?ref|[hv]space|(?:text)?color|[hv]?phantom)\*?{_ARGUMENT}": " ",
        rf"\\includegraphics(?:\[[^\]]*+\])?{_ARGUMENT}": " ",
        rf"\\(?:overset|stackrel)\{{(?>(?:[^{{}}]++|{_ARGUMENT})*)\}}\s*\{{([^{{}}]*+)\}}": r" \1 ",
        r"\\(?:emph|underline|fbox|(?:short)?intertext)\s*\{": r"\\text{",
        r"\\(?:item|part|question)\b(?:\[[^\]]*+\])?|\\(?:(?:sub)*section|paragraph)\*?(?=\{)": " (a) ",
        rf"\\begin\{{(?:array|alignat\*?|tabular)\}}{_ARGUMENT}|\\(?:begin|end){_ARGUMENT}(?:\[[^\]]*+\])?": BREAK,
        r"\$+|`(?<!``)(?!`)|\\[\[\]()]|\\q?quad(?![A-Za-z])": BREAK,
        r"={1,2}>|-{1,2}>|<=+>|<-{2,}|[⇒⟹⇔⟺→∴]|\\(?:implies|iff|therefore|(?:Long|Left)?[Rr]ightarrow)\b": " ; ",
        r"(?<=\d)(?:\.{3}|…|\\[lc]?dots\b)": " ",
        r"(?<=\d) ?(?i:per ?cent|prozent|pour ?cent|por ciento|퍼센트)": "%",
        r"(?<=\d)x(?=\.?\d)": " x ",
        r"\b(?:i\.e|e\.g)\.|(?<=\s)-{2,3}(?=\s+[^\W\d])": ",",
        r"=\s*(?:about|approx(?:imately|\.)?|roughly|~)(?=\s*\.?\d)|(?<=\s)~(?=\s*\d*\.\d)": "≈",
        r"(?<=\s)~=|=~(?=\s)|≒|≅|\\simeq\b": "≈",
        r"\\(?=[*#])|(?<==)\{\}|\{\}(?==)": "",
        r"(?<=[\u2e80-\ud7ff])(?=Pr?\()": " ",  # scripts that leave no space between words
    }.items()
]
_MARGIN = re.compile(r"^(?:>(?!=) ?)+|^\s*#+(?=\s)")
_NUMBER = r"(?:\d{1,2}[a-z]?|[A-Za-z]|[ivx]{2,4})"
_LABEL = re.compile(
    rf"(?:[\s{BREAK}]*+(?:(?i:part|problem|question|exercise|task|step|q)\.? ?{_NUMBER}\b(?:\.\d+)*[.:)]?"
    rf"|\d{{0,2}}[(（]{_NUMBER}[)）][.:]?|\[{_NUMBER}\]|{_NUMBER}(?:\.\d+)?[):]|{_NUMBER}\.|\d{{1,2}}[a-z]|[①-⑳])"
    rf"(?=[\s{BREAK}]++(?![\s*/+×·^-])|\s*$|Pr?\(|\s+- ))+"
)


@dataclass(frozen=True)
class TextRow:
    """A line of a submission, or a row of a display in it. `line` is where it stands in the file."""

    line: int
    text: str
    is_labelled: bool = False  # so it starts something new
    is_unclear: bool = False  # in LaTeX, `5%` may be a percentage, or 5 and a comment


def rows(name: str, text: str) -> Iterator[TextRow]:
    """The rows that a reader of the file would see. Its `name` helps to tell whether it is LaTeX."""
    text = Source(text).text.replace(BREAK, " ")
    in_latex = _is_latex(name, text)
    text = _latex_body(text) if in_latex else _HIDDEN_MARKUP.sub(_blank, text)
    for number, line in enumerate(_with_whole_rows(text).split("\n"), 1):
        for part in re.split(r"\\\\(?:\[[\d.]+\w\w\])?|\\newline\b", line):
            yield replace(_row(number, part), is_unclear=in_latex and re.search(r"\d%", part) is not None)


def _row(number: int, text: str) -> TextRow:
    if not text.strip() or len(text) > LONGEST_ROW:
        return TextRow(number, text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    is_heading = text.lstrip().startswith("#")
    text = _MARGIN.sub("", text)
    label = _LABEL.match(text)
    return TextRow(number, text[label.end() :] if label else text, is_heading or bool(label))


def _is_latex(name: str, text: str) -> bool:
    return name.lower().endswith((".tex", ".latex")) or "\\documentclass" in text or "\\begin{document}" in text


def _blank(found: re.Match[str]) -> str:
    """Only the line ends of the match, so that later lines keep their numbers."""
    return "\n" * found[0].count("\n")


def _latex_body(text: str) -> str:
    """What the reader sees: no comments or preamble, and the writer's macros expanded. Every line keeps its number."""
    text = _COMMENT.sub(lambda found: found[0].partition("%")[0], text)
    text = _HIDDEN.sub(_blank, _COMMENT_AFTER_A_DIGIT.sub("", text))
    macros = _DEFINITION.findall(text)[:_MOST_MACROS]
    preamble, begin, rest = text.partition("\\begin{document}")
    text = "\n" * preamble.count("\n") + rest if begin else text
    text = _DEFINITION.sub(_blank, text.partition("\\end{document}")[0])
    text = re.sub(r"~(?![A-Za-z(])", " ", text)  # a space, unless it may be meant for "not"
    for name, count, meaning in reversed(macros):  # a macro may use those above it
        if len(meaning) <= _LONGEST_MACRO and len(text) <= _LONGEST_EXPANDED:
            use = rf"(?<!\\)\\{name}(?![A-Za-z])" + rf"\s*{_GROUP}" * int(count or 0)
            text = re.sub(use, partial(_expanded, " ".join(meaning.split())), text)
    return text


def _expanded(meaning: str, use: re.Match[str]) -> str:
    for at, argument in enumerate(use.groups(), 1):
        meaning = meaning.replace(f"#{at}", argument)
    return f" {meaning} "


def _with_whole_rows(text: str) -> str:
    r"""In a display, only `\\` ends a row."""
    return _DISPLAY.sub(lambda display: "\\\\".join(map(_on_one_line, display[0].split("\\\\"))), text)


def _on_one_line(row: str) -> str:
    opening = re.match(r"(?:\\begin\{[\w*]+\}|\\\[)?\s*", row)
    start = opening.end() if opening else 0
    return row[:start] + " ".join(row[start:].split()) + "\n" * row.count("\n", start)
