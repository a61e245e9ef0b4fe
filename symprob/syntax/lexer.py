"""Source text to tokens, each in its canonical spelling. Markup is dropped here."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from symprob.deferred import regex
from symprob.source import Source, Span
from symprob.syntax.diagnostics import LONGEST_NAME
from symprob.syntax.lalr import terminals
from symprob.syntax.latex_text import GREEK, unescape
from symprob.syntax.tokens import Token

_MACRON, _OVERLINE = "\u0304", "\u0305"

_CANONICAL = {
    "AND": "and", "OR": "or", "NOT": "not", "IN": "in", "MOD": "mod", "PRIME": "'", "BAR": "|", "COMMA": ",",
    "MINUS": "-", "SETMINUS": "∖", "TIMES": "*", "DOT": "·", "DIVIDE": "/", "POWER": "^", "COLON": ":",
}  # fmt: skip
_LINKS = {
    spelling: link
    for link, spellings in {
        "=": "==",
        "!=": r"≠ \ne \neq \not=",
        "<": r"\lt",
        ">": r"\gt",
        "<=": r"≤ ⩽ ≦ \le \leq \leqslant",
        ">=": r"≥ ⩾ ≧ \ge \geq \geqslant",
        "≈": r"≃ \approx",
        "∝": r"\propto \varpropto",
        "not in": r"∉ \notin \not\in",
    }.items()
    for spelling in spellings.split()
}
_BRACKETS = {r"\{": "{", r"\lbrace": "{", r"\}": "}", r"\rbrace": "}"}
_BRACKETS |= dict.fromkeys(["⌋", "⌉", r"\rfloor", r"\rceil"], ")")
_SPACE = r"(?: |\\[,!;])*"
_UNDERSET = regex(
    rf"(\\arg{_SPACE})?\\underset *(?P<index>\{{(?:[^{{}}\n]|\{{[^{{}}\n]{{0,200}}\}}){{1,200}}\}}) *"
    rf"\{{(\\(?:operatorname\*?|mathrm|text)\{{)?(?(1)|\\?arg{_SPACE})\\?(?P<which>max|min)(?(3)\}})\}}"
)
_MARKED_LABEL = regex(  # `\hat{y}` or `y^*`, before `= argmax`
    r"(?:\\(?:wide)?hat *(?:\{(?P<name>\\?\w{1,12})\})?|\^\{?(?:\*|\\star|\\ast)\}?)"
    r"(?=[^=(\n]{0,30}=[ &$]{0,9}(?:\\?arg|\\underset|\\operatorname|\\mathop|\\text|\\mathrm))"
)
_BRACED_ARRAY = regex(  # the older way to write `cases`
    r"\\left *\\(?:\{|lbrace)\s*\\begin\{array\}\{[lcr ]+\}(?=(?:(?!\{array\})[\s\S]){0,2000}\{array\}\s*\\right *\.)"
)
_SPACED_SIGN = regex(  # LaTeX's `~` is a space. Round a sign that no event follows, it cannot be `not`
    r"~(?<!~~)(~{0,9}) *&?(?:[=<>≤≥≈+]|\\(?:[lg]eq?|approx|sim|in))&? *~\1(?!~)"
)
_IID = r"(?i:iid|i\.i\.d\.?)"
_DRAWN_IID = regex(  # each way to write it before a distribution, whose draws are independent anyway
    rf"(?:(?<=[\w\]}}] )(?:(?:are +)?{_IID}(?: *(?:~|∼|\\sim\b))?|(?:~|∼|\\sim\b) *{_IID})(?= )"
    rf"|\\(?:overset|stackrel)\{{(?:\\\w{{1,9}}\{{{_IID}\}}|{_IID})\}}\{{\\sim\}})"
    r"(?= *(?!draws)(?:\{|[\w\\{}]{1,30} ?[(\[]))"
)
_ENDS = ("NAME", "CLOSE")  # of a case, before a full stop
_COMMAND_NAMES = {
    **dict.fromkeys(("Pr", "P", "Prob"), "P"),
    **dict.fromkeys(("E", "Ex"), "E"),
    **{spelling: name for name in ("Var", "Cov", "Corr") for spelling in (name, name.lower())},
    "given": "given",
    "varepsilon": "ε",
    "varphi": "φ",
    **{name: name for name in ("log", "ln", "exp", "min", "max", "sin", "cos", "tan", "arctan", "arcsin")},
}
_BARRED_LETTERS = regex(f"(?:[A-Z][{_MACRON}{_OVERLINE}]?(?:_?\\d+)?)+|[a-z][{_MACRON}{_OVERLINE}](?:_?\\w)?\\d*")
_BARRED_LETTER = regex(f"([A-Za-z])([{_MACRON}{_OVERLINE}]?)((?:_\\w)?\\d*)")


def tokens(source: Source) -> Iterator[Token]:
    """The tokens of the text. What cannot be read becomes a token too, which `lines` refuses."""
    text = source.text
    plain = text if text.isascii() else text.translate({ord(each): _stand_in(each) for each in set(text)})
    if "arg" in plain:
        plain = _UNDERSET.sub(_as_a_subscript, _MARKED_LABEL.sub(_without_its_mark, plain))
    if "{array}" in plain:
        plain = _BRACED_ARRAY.sub(lambda found: r"\begin{cases}".ljust(len(found[0])), plain)
    if "iid" in plain.lower().replace(".", ""):
        plain = _DRAWN_IID.sub(lambda found: "~".ljust(len(found[0])), plain)
    plain = _SPACED_SIGN.sub(lambda found: found[0].replace("~", " "), plain)
    spelled = _with_cases(_spelled(source, plain)) if "cases}" in plain else _spelled(source, plain)
    return _without_markup(spelled) if "\\" in plain or "$" in plain else spelled


@cache
def _stand_in(character: str) -> str:
    """One character that lexes as this one should. NFKC over the whole text would turn `P(A)²` into `P(A)2`."""
    category = unicodedata.category(character)
    if category.startswith("M") or character in "\u200c\u200d":
        return "a"  # marks belong to a name, though `\w` leaves them out
    if category in ("Zs", "Cf"):
        return " "
    if category == "Nd":
        return str(unicodedata.decimal(character))
    plain = unicodedata.normalize("NFKC", character)
    is_variant = unicodedata.decomposition(character).startswith(("<wide>", "<font>", "<small>"))
    return plain if is_variant and len(plain) == 1 else character


def _spelled(source: Source, plain: str) -> Iterator[Token]:
    """`plain` is the text with a stand-in for each rare character."""
    for found in terminals().finditer(plain):
        if (kind := found.lastgroup or "") == "BLANK":
            continue
        span, text = Span(source, found.start(), found.end()), found[0]
        if kind in _CANONICAL:
            yield Token(kind, _CANONICAL[kind], span)
        elif kind == "NAME" and len(text) > LONGEST_NAME:
            yield Token("LONG_NAME", text, span)
        elif kind == "NAME":
            yield from _names(span)
        elif kind == "STRING":
            yield Token(kind, _string(span), span)
        elif kind == "LINK":
            yield Token(kind, _LINKS.get("".join(text.split()), text), span)
        elif kind in ("OPEN", "CLOSE"):
            yield Token(kind, _BRACKETS.get(text, text), span)
        elif kind == "NUMBER":
            yield Token(kind, _number(text), span)
        else:
            yield from _rare(kind, text, span)


def _without_its_mark(found: re.Match[str]) -> str:
    name = found["name"] or ""
    return name.rjust(len(found[0]) - 1) + " "


def _as_a_subscript(found: re.Match[str]) -> str:
    """`\\underset{c}{argmax}` as `\\argmax_{c}`, with the index and all that follows in their places."""
    start = f"\\arg{found['which']}_".ljust(found.start("index") - found.start())
    return (start + found["index"]).ljust(len(found[0]))


def _string(span: Span) -> str:
    text = span.source.text[span.start + 1 : span.end - 1].replace("\xa0", " ").replace("\u202f", " ")
    return re.sub(r'\\(["\\])', r"\1", text) if "\\" in text else text


def _number(text: str) -> str:
    is_plain = text.replace(".", "").isdecimal()
    return text if is_plain else re.sub(r"[ \\,]", "", text).replace("−", "-").lower()


def _rare(kind: str, text: str, span: Span) -> Iterator[Token]:
    match kind:
        case "ROUNDING":
            yield Token("NAME", "floor" if text in ("⌊", r"\lfloor") else "ceil", span)
            kind, text = "OPEN", "("
        case "LATEX_STRING":
            kind, text = "STRING", unescape(span.text[len(r"\text{``") : -len("''}")])
        case "INFINITY":
            kind, text = "NAME", "∞"
        case "TABLE":
            text = span.text[3:-3]
        case "ARROW":
            text = "<-" if text[0] in "<←⟵" or text in (r"\gets", r"\leftarrow") else "->"
        case "ARGMAX":
            text = "argmax" if "max" in text.lower() else "argmin"
        case "SERIES" if found := re.search("[⋃∪]|cup|([⋂∩]|cap)", text):
            text = "⋂" if found[1] else "⋃"
        case "SERIES":
            text = "sum" if text.lstrip("\\")[0] in "sSΣ∑" else "prod"
        case "COMMAND" if name := _COMMAND_NAMES.get(text[1:]) or GREEK.get(text[1:]):
            kind, text = "NAME", name
    yield Token(kind, text, span)


def _names(span: Span) -> Iterator[Token]:
    """A name; or for `ĀB`, the letters with their complements."""
    text = span.text.replace("\\_", "_")
    if text.isascii():
        yield Token("NAME", text, span)
        return
    text = unicodedata.normalize("NFKC", re.sub("(?<!_)([ᵢⱼₐ-ₜ]+)", r"_\1", text))
    letters = unicodedata.normalize("NFD", text)
    if letters.count(_OVERLINE) > 1 and letters.isupper():
        yield Token("LONG_OVERLINE", text, span)
    elif not letters.isascii() and _BARRED_LETTERS.fullmatch(letters):
        for letter, bar, index in _BARRED_LETTER.findall(letters):
            yield Token("NAME", letter + index, span)
            yield from [Token("PRIME", "'", span)] * len(bar)
    else:
        yield Token("NAME", text, span)


def _with_cases(spelled: Iterable[Token]) -> Iterator[Token]:
    """A `cases` block after `=` as one line: `2x for 0 < x < 1, 0 for otherwise`. A `~` in it is a space."""
    is_inside, before = False, ""
    for token in spelled:
        if token.type == "BEGIN" and token.text.endswith("cases}") and before == "LINK":
            is_inside = True
        elif token.type == "END":
            is_inside = False
        elif is_inside and (token.type == "NEWLINE" or token.text == "~" or (token.text == "." and before in _ENDS)):
            continue
        elif is_inside and token.type == "AMPERSAND":
            token = Token("NAME", "for", token.span)
        elif is_inside and (token.type == "SEMICOLON" or token.text.startswith("\\\\")):
            token = Token("COMMA", ",", token.span)
        before = before if token.type == "MARKUP" else token.type
        yield token


def _without_markup(spelled: Iterable[Token]) -> Iterator[Token]:
    braces: list[bool] = []  # for each open bracket, whether it is a wrapper's
    aligned = 0
    for token in spelled:
        match token.type:
            case "MARKUP":
                continue
            case "BEGIN" | "END":
                aligned = aligned + 1 if token.type == "BEGIN" else max(aligned - 1, 0)
                continue
            case "AMPERSAND" if aligned and all(braces):
                continue
            case "WRAPPER" | "FONT":
                if "{" in token.text:
                    braces.append(True)
                continue
            case "OPEN":
                braces.append(False)
            case "CLOSE" if braces and braces.pop() and token.text == "}":
                continue
        yield token
