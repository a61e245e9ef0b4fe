"""Any text, made safe inside LaTeX's `\\text{}`, and read back."""

import re

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\symbol{34}",
    **{chr(code): f"\\textbackslash x{code:02x}" for code in (*range(32), *range(127, 160))},
}
_TABLE = str.maketrans(_ESCAPES)
_PLAIN = {escaped: character for character, escaped in _ESCAPES.items()}
_ESCAPED = "|".join(map(re.escape, _PLAIN))

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
)
_CAPITAL_NAMES = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
GREEK = dict(zip(f"{_GREEK_NAMES} {_CAPITAL_NAMES}".split(), "αβγδεζηθικλμνξπρστφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True))


def escape(text: str) -> str:
    return text.translate(_TABLE)


def unescape(text: str) -> str:
    return re.sub(_ESCAPED, lambda match: _PLAIN[match.group()], text)
