"""The part of a LaTeX document that its reader sees. Every line keeps its number."""

import re
from functools import partial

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


def is_latex(name: str, text: str) -> bool:
    return name.lower().endswith((".tex", ".latex")) or "\\documentclass" in text or "\\begin{document}" in text


def blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def body(text: str) -> str:
    """Without comments and preamble, and with the writer's macros expanded."""
    text = _COMMENT.sub(lambda found: found[0].partition("%")[0], text)
    text = _HIDDEN.sub(blank, _COMMENT_AFTER_A_DIGIT.sub("", text))
    macros = _DEFINITION.findall(text)[:_MOST_MACROS]
    preamble, begin, rest = text.partition("\\begin{document}")
    text = "\n" * preamble.count("\n") + rest if begin else text
    text = _DEFINITION.sub(blank, text.partition("\\end{document}")[0])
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


def with_whole_rows(text: str) -> str:
    r"""In a display, only `\\` ends a row."""
    return _DISPLAY.sub(lambda display: "\\\\".join(map(_on_one_line, display[0].split("\\\\"))), text)


def _on_one_line(row: str) -> str:
    opening = re.match(r"(?:\\begin\{[\w*]+\}|\\\[)?\s*", row)
    start = opening.end() if opening else 0
    return row[:start] + " ".join(row[start:].split()) + "\n" * row.count("\n", start)
