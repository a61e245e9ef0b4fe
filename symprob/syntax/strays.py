"""Characters and commands that are never right, each with what its writer may have wanted."""

import re
import unicodedata

from symprob.errors import NotationError, closest
from symprob.syntax.words import Token

STRAYS = frozenset(["UNKNOWN", "COMMAND", "LONG_OVERLINE"])

_RANGE = "a range is written `1..6`, and a list of variables `X[1..5]`"
_HINTS = {
    spelling: hint
    for spellings, hint in {
        '" “ ” „': "close the quotes on the same line",
        r"… ⋯ \dots \ldots \cdots": _RANGE,
        "%": "a percent sign follows a number; a remainder is `mod`, and a comment starts with `#`",
        "\\": "for `A` but not `B`, write `A - B`; for `A` given `B`, write `A | B`",
        r"⊂ ⊆ \subset \subseteq": "say that `A` is inside `B` with `P(A, not B) = 0`",
        r"∅ \emptyset \varnothing": "say that `A` and `B` cannot both happen with `disjoint A, B`",
        r"\not": "ask the claim itself, as in `A ⊥ B?`; the answer may be `no`",
        r"∞ \infty": "every variable has finitely many values, so give a number",
        r"⇒ ⟹ \Rightarrow \implies": "put each statement on its own line; an edge is written `A -> B`",
        "∑ ∏": "say what it ranges over, as in `sum_y`",
        r"\sum \prod": "say what it ranges over, as in `\\sum_y`",
        "\x1b": "this starts a terminal's colour code; copy the text again without colours",
        "`": "quote a name with double quotes",
    }.items()
    for spelling in spellings.split()
}
_COMMANDS = "frac binom sqrt cap cup mid neg overline cdot times le ge ne in sum prod perp approx setminus text Pr log"


def stray(token: Token) -> NotationError:
    if token.type == "LONG_OVERLINE":
        letters = re.findall(r"[A-Z]\d*", unicodedata.normalize("NFD", token.text)) or [token.text]
        readings = [f"not ({' and '.join(letters)})", " and ".join(f"not {letter}" for letter in letters)]
        return NotationError("this may be one bar, or a bar on each letter", token.span, readings=readings)
    hint = _about_a_dot(token) if token.text == "." else _HINTS.get(token.text)
    if token.type == "COMMAND":
        near = closest(token.text[1:], _COMMANDS.split())
        hint = hint or (f"did you mean `\\{near[0]}`?" if near else "write it in plain notation")
        return NotationError(f"cannot read the command `{token.text[:40]}`", token.span, hint)
    shown = f"`{token.span.text}`" if token.span.text.isprintable() else f"character U+{ord(token.span.text):04X}"
    return NotationError(f"unexpected {shown}", token.span, hint or "a name with this in it needs quotes")


def _about_a_dot(dot: Token) -> str:
    line = dot.span.source.line_text(dot.span.line)
    before, after = line[: dot.span.column - 1], line[dot.span.column :]
    if after.startswith(".."):
        return (
            "write a repeating decimal as a fraction, such as `1/3`" if re.search(r"\.\d+$", before[-40:]) else _RANGE
        )
    if after[:1].isalpha():
        return 'a name with a dot in it needs quotes, as in `load "alarm.bif"`'
    if after.strip() and before.strip().isalnum():
        return "leave out the label, or make it a comment with `#`"
    return "remove it: a decimal point needs a digit after it, and a statement needs no full stop"
