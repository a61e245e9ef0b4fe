"""LaTeX for the parts of a formula that MathML and Word both describe."""

import re
import unicodedata

from symprob.io.documents.block_writer import cleaned_text

_ESCAPES = {
    **{character: "\\" + character for character in "{}%#$"},
    "\u2061": "",
    "\u2062": " ",
    "\u2063": ",",
    "\u2064": "+",
    "\\": "\\setminus ",
    "\n": " ",
    "ℎ": "h",
}
_ACCENTS = {
    **dict.fromkeys("¯‾_―−-\u0304\u0305", "\\overline"),
    **dict.fromkeys("^ˆ\u0302", "\\hat"),
    **dict.fromkeys("~˜\u0303", "\\tilde"),
    **dict.fromkeys("→\u20d7", "\\vec"),
    **dict.fromkeys("˙\u0307", "\\dot"),
}
_OPERATORS = {"∑": "\\sum", "∏": "\\prod", "∫": "\\int", "⋃": "\\bigcup", "⋂": "\\bigcap"}
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ff]")


def plain_letters(text: str) -> str:
    """With `P` for the italic or bold `𝑃` that formula editors use."""
    return _STYLED_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)


def symbols(text: str) -> str:
    """The characters of a formula, as LaTeX."""
    return "".join(_ESCAPES.get(character, character) for character in plain_letters(cleaned_text(text)))


def words(text: str) -> str:
    """Text inside a formula. Signs and numbers that are only set upright stay mathematics."""
    return f"\\text{{{symbols(text)}}}" if re.search(r"[^\W\d]{2}", text) else symbols(text)


def scripted(base: str, below: str, above: str) -> str:
    base = _OPERATORS[base] + " " * (not below and not above) if base in _OPERATORS else base
    is_prime = above != "" and not above.strip("′'")
    raised = "'" * len(above) if is_prime else f"^{{{above}}}" * bool(above)
    return base + f"_{{{below}}}" * bool(below) + raised


def accented(base: str, accent: str) -> str:
    if accent in _ACCENTS:
        return f"{_ACCENTS[accent]}{{{base}}}"
    return base if accent in ("⏞", "︷") else f"\\overset{{{accent}}}{{{base}}}"


def marked_fraction(above: str, below: str, has_bar: bool) -> str:
    """Without its bar it is a stack, which `with_binomials` makes a binomial coefficient."""
    return f"\\frac{{{above}}}{{{below}}}" if has_bar else f"{{{above} \\atop {below}}}"


def root(content: str, degree: str) -> str:
    return "\\sqrt" + f"[{degree}]" * bool(degree) + f"{{{content}}}"


def array(rows: list[str]) -> str:
    return "\\begin{array}{l}" + " \\\\ ".join(rows) + "\\end{array}"


def with_binomials(formula: str) -> str:
    """A stack of two in round brackets is a binomial coefficient."""
    part = r"([^{}&]{1,100}?)"
    rows = rf"\\begin\{{array\}}\{{l\}}{part} \\\\ ([^{{}}&\\]{{1,100}})\\end\{{array\}}"
    stack = rf"\((?:\{{{part} \\atop {part}\}}|{rows})\)"
    return re.sub(stack, lambda found: f"\\binom{{{found[1] or found[3]}}}{{{found[2] or found[4]}}}", formula)
