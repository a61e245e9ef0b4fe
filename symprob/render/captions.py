"""A sheet's headings and statements in words, LaTeX and HTML. Mathematics that we do not know stays plain text."""

import re
from itertools import accumulate

from symprob.maths.numbers import exact_text
from symprob.render.screen import visible
from symprob.results import SheetHeading
from symprob.syntax.latex_text import GREEK, escape
from symprob.syntax.prose import Stretch, stretches

_COMMANDS = """
    frac dfrac tfrac binom sqrt sum prod int infty lim log ln exp min max Pr times cdot div pm le leq ge geq ne neq
    approx sim propto in notin subset subseteq cap cup setminus emptyset mid vert perp neg land lor to rightarrow bar
    overline hat dots ldots cdots quad text mathrm mathbb mathbf mathcal operatorname varepsilon varphi
    lfloor rfloor lceil rceil
"""
_KNOWN = frozenset(f"\\{name}" for name in (*_COMMANDS.split(), *GREEK, *"{}%$,;! "))
_TOKEN = re.compile(r"\\[A-Za-z]+|\\?.", re.DOTALL)
_UNSAFE = re.compile(r"\^\^|[\^_]\s*(?:[\^_}]|$)|[^ -~]")
_LONGEST_TYPESET = 2_000
_BARE_ARGUMENT = re.compile(r"([\^_])\s*(\\[A-Za-z]+|[A-Za-z0-9])")
_OUR_SPELLINGS = {
    "|": r"\mid ", r"\vert": r"\mid ", r"\leq": r"\le ", r"\geq": r"\ge ", r"\neq": r"\ne ", r"\dfrac": r"\frac",
    r"\tfrac": r"\frac", r"\Pr": r"\text{Pr}", r"\mathrm": r"\text",
}  # fmt: skip


def caption(heading: SheetHeading) -> str:
    """`Problem 2`, `(a) [2 points]`, or the sheet's title."""
    place = heading.place
    if heading.level == "sheet":
        return " ".join(place.title.split())
    label = place.problem if heading.level == "problem" else place.part
    is_a_name = len(label.split()) > 1 or (label.isalpha() and len(label) > len("viii"))  # as `Part B` and `Bonus` are
    words = label if is_a_name else f"Problem {label}" if heading.level == "problem" else f"({label})"
    if place.points is None:
        return words
    whole, hundredths = divmod(place.points * 100, 100)
    is_short = hundredths.denominator == 1 and hundredths > 0
    points = f"{exact_text(whole)}.{int(hundredths):02}".rstrip("0") if is_short else exact_text(place.points)
    return f"{words} [{points} point{'' if place.points == 1 else 's'}]"


def words_as_latex(text: str) -> str:
    """One paragraph, for use outside mathematics."""
    return "".join(f"${each.text}$" if _is_typeset(each) else escape(_plain(each)) for each in stretches(text))


def words_as_html(text: str) -> str:
    """One paragraph."""
    from html import escape as html_escape

    return "".join(_as_mathml(each) or html_escape(_plain(each)) for each in stretches(text))


def _plain(stretch: Stretch) -> str:
    return visible(stretch.written if stretch.is_mathematics else stretch.text)


def _is_typeset(stretch: Stretch) -> bool:
    """Whether it is mathematics with paired braces, and with only commands that do nothing but typeset."""
    if not stretch.is_mathematics or len(stretch.text) > _LONGEST_TYPESET or _UNSAFE.search(stretch.text):
        return False
    tokens = _TOKEN.findall(stretch.text)
    depths = list(accumulate((token == "{") - (token == "}") for token in tokens))
    are_known = all(token in _KNOWN if token[0] == "\\" else token not in "#%&" for token in tokens)
    return are_known and min(depths) >= 0 == depths[-1]


def _as_mathml(stretch: Stretch) -> str:
    from symprob.render.mathml import UnknownLatex, mathml

    if not _is_typeset(stretch):
        return ""
    latex = "".join(_OUR_SPELLINGS.get(token, token) for token in _TOKEN.findall(stretch.text))
    try:
        return mathml(_BARE_ARGUMENT.sub(r"\1{\2}", latex))
    except (UnknownLatex, RecursionError):
        return ""
