"""A sheet's headings and statements in words, LaTeX and HTML. Mathematics that we do not know stays plain text."""

import re
from contextlib import suppress
from fractions import Fraction

from symprob.deferred import regex
from symprob.maths.numbers import exact_text
from symprob.render.screen import visible
from symprob.render.typesetting import text_latex
from symprob.results import SheetHeading
from symprob.syntax.latex_text import GREEK
from symprob.syntax.prose import Stretch, stretches

_SIGNS = """
    sum prod int iint infty lim log ln exp sin cos tan min max arg Pr times cdot div pm le leq ge geq ne neq lt gt
    approx sim propto equiv in notin subset subseteq cap cup bigcap bigcup setminus emptyset varnothing mid vert lvert
    rvert perp neg lnot land lor wedge vee to rightarrow Rightarrow implies iff forall exists partial prime ell circ
    dots ldots cdots quad qquad varepsilon varphi vartheta lfloor rfloor lceil rceil displaystyle top
"""
_ON_ONE = "sqrt bar overline hat widehat tilde mathrm mathbb mathbf mathcal mathit mathsf operatorname"
_ARGUMENTS = {
    **dict.fromkeys((*_SIGNS.split(), *GREEK, *"{}%$,;! "), 0),
    **dict.fromkeys(_ON_ONE.split(), 1),
    **dict.fromkeys(("frac", "dfrac", "tfrac", "binom", "dbinom"), 2),
}
_TOKEN = regex(r"\\text\{[^\\{}$&#%^_~`]*\}|\\(?:begin|end)\{cases\}|\\[A-Za-z]+|[^\W -~α-ωΓ-Ω]+|\\?.", re.DOTALL)
_SIGN_NAMES = "le ge ne approx times cdot cap cup in infty to pm perp subset"
_NAMED = (*zip(_SIGN_NAMES.split(), "≤≥≠≈×·∩∪∈∞→±⊥⊂", strict=True), *GREEK.items())
_SPELLINGS = {sign: (f"\\{name}", " ") for name, sign in _NAMED} | {"−": ("-",)}
_FENCES = {*"()[]|.", r"\{", r"\}", r"\lfloor", r"\rfloor", r"\lceil", r"\rceil"}
_CLOSERS = {"{": "}", r"\left": r"\right", r"\begin{cases}": r"\end{cases}"}
_LONGEST_TYPESET = 2_000


def caption(heading: SheetHeading) -> str:
    """`Problem 2`, `(a) [2 points]`, or the sheet's title."""
    place = heading.place
    if heading.level == "sheet":
        return " ".join(place.title.split())
    label = place.problem if heading.level == "problem" else place.part
    is_a_name = len(label.split()) > 1 or (label.isalpha() and len(label) > len("viii"))  # as `Part B` and `Bonus` are
    words = label if is_a_name else f"Problem {label}" if heading.level == "problem" else f"({label})"
    return words if place.points is None else f"{words} [{points_words(place.points)}]"


def points_words(points: Fraction) -> str:
    whole, hundredths = divmod(points * 100, 100)
    is_short = hundredths.denominator == 1 and hundredths > 0
    number = f"{exact_text(whole)}.{int(hundredths):02}".rstrip("0") if is_short else exact_text(points)
    return f"{number} point{'' if points == 1 else 's'}"


def words_as_latex(text: str) -> str:
    """One paragraph, for use outside mathematics."""
    parts = ((checked_latex(each), each) for each in stretches(text))
    return "".join(f"${latex}$" if latex else text_latex(_plain(each)) for latex, each in parts)


def words_as_html(text: str) -> str:
    """One paragraph."""
    from html import escape

    return "".join(_as_mathml(checked_latex(each)) or escape(_plain(each)) for each in stretches(text))


def _plain(stretch: Stretch) -> str:
    return visible(stretch.written if stretch.is_mathematics else stretch.text)


def checked_latex(stretch: Stretch) -> str:
    """Empty unless it is mathematics that TeX will take, with only commands that do nothing but typeset."""
    if not stretch.is_mathematics or len(stretch.text) > _LONGEST_TYPESET or not stretch.text.isprintable():
        return ""
    tokens = [it for each in _TOKEN.findall(stretch.text) for it in _SPELLINGS.get(each, (each,))]
    try:
        _read_up_to("", [each for each in reversed(tokens) if each != " "])
    except (ValueError, IndexError, RecursionError):
        return ""
    # TeX's fonts for mathematics have no other letters.
    return "".join(each if each[0].isascii() else rf"\text{{{each}}}" for each in tokens).strip()


def _read_up_to(closer: str, tokens: list[str]) -> None:
    """Pops tokens up to the closer. Raises `ValueError` or `IndexError` where TeX would stop with an error."""
    scripts, has_a_condition = "", False
    while (token := tokens.pop() if tokens or closer else "") != closer:
        if token in ("^", "_", "'"):
            script = token.replace("'", "^")
            if script in scripts and not (scripts.endswith("'") and token != "_"):
                raise ValueError(token)
            scripts += "^'" if token == "'" else script
            if token != "'":
                _read_argument(tokens)
            continue
        scripts = ""
        if closer == r"\end{cases}" and (token == "\\\\" or (token == "&" and not has_a_condition)):
            has_a_condition = token == "&"
        elif token in _CLOSERS:
            if token == r"\left" and tokens.pop() not in _FENCES:
                raise ValueError(token)
            _read_up_to(_CLOSERS[token], tokens)
            if token == r"\left" and tokens.pop() not in _FENCES:
                raise ValueError(token)
        elif token[0] == "\\" and token[1:] in _ARGUMENTS:
            if token == r"\sqrt" and tokens[-1] == "[" and tokens[-2].isalnum() and tokens[-3] == "]":
                del tokens[-3:]
            for _ in range(_ARGUMENTS[token[1:]]):
                _read_argument(tokens)
        elif not token.startswith(r"\text{") and token[0] in "\\}#%&`":
            raise ValueError(token)


def _read_argument(tokens: list[str]) -> None:
    if (token := tokens.pop()) == "{":
        _read_up_to("}", tokens)
    elif (
        not (token.isascii() and token.isalnum()) and token not in "+-*" and token[1:] not in (*GREEK, "infty", "prime")
    ):
        raise ValueError(token)


def _as_mathml(latex: str) -> str:
    if not latex:
        return ""
    from html import unescape
    from xml.etree.ElementTree import tostring

    from latex2mathml.converter import convert_to_element

    with suppress(Exception):  # the library's errors have no common base
        root = convert_to_element(latex)
        for element in root.iter():
            element.text = element.text and unescape(element.text)
        return tostring(root, "unicode", short_empty_elements=False)
    return ""
