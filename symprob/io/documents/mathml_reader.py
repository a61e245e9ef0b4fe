"""MathML as LaTeX."""

from lxml.etree import _Element as Element

from symprob.io.documents import notation_marks as marks
from symprob.io.documents.block_writer import cleaned_text


def mathml_latex(math: Element) -> str:
    """The LaTeX that the formula was made from, if it keeps that, and otherwise LaTeX for what it shows."""
    for note in math.iter("annotation"):
        if "tex" in note.get("encoding", "").lower():
            return cleaned_text(note.text or "")
    return marks.with_binomials(_latex(math))


def _latex(node: Element) -> str:
    tag = node.tag
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        text = "".join(node.itertext())
        return marks.words(text) if tag in ("mtext", "ms") else marks.symbols(text.strip())
    if tag in ("mphantom", "annotation", "annotation-xml", "mspace"):
        return " "
    parts = [_latex(child) for child in node]
    first, second, third, *_ = *parts, "", "", ""
    match tag:
        case "mfrac":
            return marks.marked_fraction(first, second, node.get("linethickness", "1").strip("0.ptxem") != "")
        case "msup":
            return marks.scripted(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return first if tag == "munder" and second in ("_", "⏟", "︸") else marks.scripted(first, second, third)
        case "mover":
            return marks.accented(first, second)
        case "msqrt":
            return marks.root("".join(parts), "")
        case "mroot":
            return marks.root(first, second)
        case "mfenced":
            between = marks.symbols(node.get("separators", ",")[:1])
            return marks.symbols(node.get("open", "(")) + between.join(parts) + marks.symbols(node.get("close", ")"))
        case "menclose":
            notation = node.get("notation", "")
            command = "cancel" if "strike" in notation else "overline" if notation == "top" else "boxed"
            return f"\\{command}{{{''.join(parts)}}}"
        case "mtable":
            return marks.array(parts)
        case "mtr" | "mlabeledtr":
            return " & ".join(parts[tag == "mlabeledtr" :])
    tags = [child.tag for child in node]
    return "".join(" " * (at > 0 and tags[at - 1] == tags[at] == "mn") + part for at, part in enumerate(parts))
