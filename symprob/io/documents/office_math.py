"""Word's equations as LaTeX."""

from lxml.etree import _Element as Element

from symprob.io.documents import notation_marks as marks
from symprob.io.documents.word_package import is_on, is_unseen, setting

_STRIKES = ("m.strikeH", "m.strikeBLTR", "m.strikeTLBR")


def equation_latex(equation: Element) -> str:
    return marks.with_binomials(_content(equation))


def _content(node: Element | None) -> str:
    parts: list[str] = []
    struck: list[str] = []  # neighbours that are struck out, which are judged together
    for child in () if node is None else node:
        latex = _latex(child)
        if latex and _is_struck(child) and not _is_struck(node):
            struck.append(latex)
        elif latex:
            parts += [f"\\cancel{{{''.join(struck)}}}"] * bool(struck) + [latex]
            struck = []
    return "".join(parts + [f"\\cancel{{{''.join(struck)}}}"] * bool(struck))


def _is_struck(node: Element) -> bool:
    return (node.find(".//m.r") is not None and all(map(is_unseen, node.iter("m.r")))) or is_unseen(node)


def _latex(node: Element) -> str:
    tag = node.tag
    if tag.endswith("Pr") or tag in ("del", "moveFrom") or is_on(node, "rPr/vanish"):
        return ""

    def part(name: str) -> str:
        return _content(node.find(f"m.{name}"))

    def option(name: str, default: str) -> str:
        return setting(node, f"{tag}Pr/m.{name}", default)

    match tag:
        case "m.r" | "r":
            if node.find("del") is not None:
                return ""
            text = "".join(piece.text or "" for piece in node.iter("m.t", "t"))
            latex = marks.words(text) if tag == "r" or is_on(node, "m.rPr/m.nor") else marks.symbols(text)
            return " \\\\ " * (node.find("br") is not None or node.find("m.rPr/m.brk") is not None) + latex
        case "m.f":
            return marks.marked_fraction(part("num"), part("den"), option("type", "bar") != "noBar")
        case "m.sSup" | "m.sSub" | "m.sSubSup":
            return marks.scripted(part("e"), part("sub"), part("sup"))
        case "m.sPre":
            return marks.scripted("{}", part("sub"), part("sup")) + part("e")
        case "m.d":
            inside = marks.symbols(option("sepChr", "|")).join(map(_content, node.findall("m.e")))
            return marks.symbols(option("begChr", "(")) + inside + marks.symbols(option("endChr", ")"))
        case "m.bar":
            return f"\\{'overline' if option('pos', 'bot') == 'top' else 'underline'}{{{part('e')}}}"
        case "m.acc":
            return marks.accented(part("e"), marks.symbols(option("chr", "\u0302")))
        case "m.rad":
            return marks.root(part("e"), part("deg"))
        case "m.nary":
            return marks.scripted(marks.symbols(option("chr", "∫")), part("sub"), part("sup")) + " " + part("e")
        case "m.func":
            return part("fName") + " " + part("e")
        case "m.limLow" | "m.limUpp" if node.find("m.e/m.groupChr") is not None:
            return part("e")
        case "m.limLow":
            return marks.scripted(part("e"), part("lim"), "")
        case "m.limUpp":
            return marks.accented(part("e"), part("lim"))
        case "m.eqArr":
            return marks.array([_content(row) for row in node.findall("m.e")])
        case "m.m":
            return marks.array([" & ".join(map(_content, row.findall("m.e"))) for row in node.findall("m.mr")])
        case "m.borderBox":
            is_struck = any(is_on(node, f"m.borderBoxPr/{strike}") for strike in _STRIKES)
            return f"\\{'cancel' if is_struck else 'boxed'}{{{part('e')}}}"
        case "m.phant" if option("show", "1") in ("0", "off", "false"):
            return ""
    return _content(node)
