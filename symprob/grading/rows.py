"""A submission as rows of text, without Markdown, LaTeX layout or labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from symprob.grading import latex
from symprob.source import Source

BREAK = "\ue000"  # where markup ended a formula or began one
LINK = r"[=<>≈≃≠≤≥⩽⩾∝＝]|\\(?:approx|propto|[lg]eq?(?:slant)?|[lg]t|neq?)(?![A-Za-z])"

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|~~(?=\S)[^~\n]*=(?:[^~\n]|~(?!~))*+~~", re.S)
_ARGUMENT = r"\{[^{}\n]*+\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"^\s*(?:[-=_*~]\s*){3,}$|^\s*(?:```|~~~)\w*\s*$": "",
        r"</?(?:br|p|div|span|b|i|u|em|strong|li|ul|ol|code|pre|h\d)\s*/?>|&nbsp;": " ",
        r"(?<![\w)\]}*])(\*{1,3}|__)(?=[^\s*])(.{1,500}?)(?<=[^\s*])\1(?![A-Za-z\d(.]\w|[\d(])": r"\2",
        rf"\\(?:label|tag|(?:eq)?ref|[hv]space|(?:text)?color|[hv]?phantom)\*?{_ARGUMENT}": " ",
        rf"\\includegraphics(?:\[[^\]]*+\])?{_ARGUMENT}": " ",
        rf"\\(?:overset|stackrel)\{{(?:[^{{}}]|{_ARGUMENT})*+\}}\s*\{{([^{{}}]*+)\}}": r" \1 ",
        r"\\(?:emph|underline|fbox|(?:short)?intertext)\s*\{": r"\\text{",
        r"\\(?:item|part|question)\b(?:\[[^\]]*+\])?|\\(?:(?:sub)*section|paragraph)\*?(?=\{)": " (a) ",
        rf"\\begin\{{(?:array|alignat\*?|tabular)\}}{_ARGUMENT}|\\(?:begin|end){_ARGUMENT}(?:\[[^\]]*+\])?": BREAK,
        r"\$+|`(?<!``)(?!`)|\\[\[\]()]|\\q?quad(?![A-Za-z])": BREAK,
        r"={1,2}>|-{1,2}>|<=+>|<-{2,}|[⇒⟹⇔⟺→∴]|\\(?:implies|iff|therefore|(?:Long|Left)?[Rr]ightarrow)\b": " ; ",
        r"(?<=\d)(?:\.{3}|…|\\[lc]?dots\b)": " ",
        r"(?<=\d) ?(?i:per ?cent|prozent|pour ?cent|por ciento|퍼센트)": "%",
        r"(?<=\s)~=|=~(?=\s)|≒|≅|\\simeq\b": "≈",
        r"\\(?=[*#])|(?<==)\{\}|\{\}(?==)": "",
        r"(?<=[\u2e80-\ud7ff])(?=Pr?\()": " ",  # scripts that leave no space between words
    }.items()
]
_MARGIN = re.compile(r"^(?:>(?!=) ?)+|^\s*#+(?=\s)")
_NUMBER = r"(?:\d{1,2}[a-z]?|[A-Za-z]|[ivx]{2,4})"
_LABEL = re.compile(
    rf"(?:[\s{BREAK}]*+(?:(?i:part|problem|question|exercise|task|step|q)\.? ?{_NUMBER}\b(?:\.\d+)*[.:)]?"
    rf"|\d{{0,2}}\({_NUMBER}\)[.:]?|\[{_NUMBER}\]|{_NUMBER}(?:\.\d+)?[):]|{_NUMBER}\.|\d{{1,2}}[a-z]|[①-⑳])"
    rf"(?=[\s{BREAK}]++(?![\s*/+×·^-])|\s*$|Pr?\(|\s+- ))+"
)


@dataclass(frozen=True)
class Row:
    line: int
    text: str
    is_labelled: bool = False  # so it starts something new


def rows(name: str, text: str) -> Iterator[Row]:
    text = Source(text).text.replace(BREAK, " ")
    text = latex.body(text) if latex.is_latex(name, text) else _HIDDEN.sub(latex.blank, text)
    for number, line in enumerate(latex.with_whole_rows(text).split("\n"), 1):
        for part in re.split(r"\\\\(?:\[[\d.]+\w\w\])?|\\newline\b", line):
            yield _row(number, part)


def _row(number: int, text: str) -> Row:
    if not text.strip():
        return Row(number, "")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    is_heading = text.lstrip().startswith("#")
    text = _MARGIN.sub("", text)
    label = _LABEL.match(text)
    return Row(number, text[label.end() :] if label else text, is_heading or bool(label))
