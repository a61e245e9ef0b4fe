"""Text and its formulas as data for the page, which builds elements from it and never reads any of it as markup."""

import re
from contextlib import suppress
from typing import TypeAlias
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from symprob.io.documents.blocks import CODE_CLOSE, CODE_OPEN, MATH_CLOSE, MATH_OPEN

MathTree: TypeAlias = "tuple[str, dict[str, str], list[MathTree | str]]"  # a tag, its attributes and its children

_TOKENS = frozenset(["mi", "mn", "mo", "mtext", "mspace"])
_LAYOUTS = frozenset(
    ["math", "mrow", "mstyle", "mpadded", "menclose", "mfrac", "msqrt", "mroot", "mtable", "mtr", "mtd"]
)
_SCRIPTS = frozenset(["msub", "msup", "msubsup", "munder", "mover", "munderover"])
_TAGS = _TOKENS | _LAYOUTS | _SCRIPTS
# None of these can link, load, hide or move anything.
_ATTRIBUTES = {
    "accent": re.compile("true|false"),
    "displaystyle": re.compile("true|false"),
    "stretchy": re.compile("true|false"),
    "mathvariant": re.compile("normal"),
    "linethickness": re.compile("0"),
    "minsize": re.compile(r"[0-2]\.[0-9]+em"),
    "notation": re.compile("[a-z ]+"),
    "width": re.compile(r"[0-2](\.[0-9]+)?em"),
}

_MARKED = re.compile(
    f"{MATH_OPEN}([^{MATH_OPEN}{MATH_CLOSE}]*){MATH_CLOSE}|{CODE_OPEN}([^{CODE_OPEN}{CODE_CLOSE}]*){CODE_CLOSE}"
)
_STRAY_MARKS = re.compile(f"[{MATH_OPEN}{MATH_CLOSE}{CODE_OPEN}{CODE_CLOSE}]")
_DOLLARS = re.compile(r"(?<!\\)\$\$?(?=[^\s$])([^$]*[^\s$\\])\$\$?(?![0-9])")
# A macro can expand without end.
_LEFT_AS_TYPED = re.compile(r"\\(?:[gex]?def|let|(?:re)?new[a-z]+|provide[a-z]+|DeclareMathOperator)(?![a-zA-Z])")
_LONGEST_FORMULA = 2_000
_MOST_NODES = 5_000


def block_pieces(text: str) -> list[dict[str, object]]:
    """A block's text as plain text, code and formulas. Each has its `text`, and a formula may have `math` too."""
    found: list[dict[str, object]] = []
    for at, piece in enumerate(_MARKED.split(text)):
        if not piece:
            continue
        if at % 3 != 1:
            found.append({"kind": "code" if at % 3 else "text", "text": _STRAY_MARKS.sub("", piece)})
            continue
        for row, line in enumerate(piece.split("\n")):
            if row:
                found.append({"kind": "text", "text": "\n"})
            found.append({"kind": "formula", "text": line, "math": math_tree(line)})
    return found


def statement_pieces(text: str) -> list[dict[str, object]]:
    """The same for a sheet's statement, whose formulas stand between dollar signs."""
    return block_pieces(_DOLLARS.sub(rf"{MATH_OPEN}\1{MATH_CLOSE}", " ".join(text.split())))


def math_tree(formula: str) -> "MathTree | None":
    """The formula as MathML, or None if it is not LaTeX or cannot be shown faithfully."""
    if (
        len(formula) > _LONGEST_FORMULA
        or not re.search(r"\\[a-zA-Z]|[_^]\{", formula)
        or _LEFT_AS_TYPED.search(formula)
    ):
        return None
    with suppress(Exception):  # the library's errors have no common base
        root = convert_to_element(re.sub(r"(?<!\\)%", r"\\%", formula))  # comments are gone, so this is a percentage
        if len(list(root.iter())) <= _MOST_NODES and all(map(_is_allowed, root.iter())):
            return _tree(root)
    return None


def _is_allowed(element: Element) -> bool:
    return element.tag in _TAGS and "linebreak" not in element.attrib


def _tree(element: Element) -> MathTree:
    kept = {
        name: value for name, value in element.items() if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    }
    text = re.sub("&#x([0-9A-F]{1,5});", lambda code: chr(int(code[1], 16)), element.text or "")
    children: list[MathTree | str] = [text] if text and element.text != "&" else []  # a bare `&` only aligns
    return element.tag, kept, children + [_tree(child) for child in element]
