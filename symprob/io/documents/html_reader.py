"""HTML as the blocks that a browser would show: a typed entry, a knitted report or an exported notebook."""

import base64
import re
from collections.abc import Callable, Mapping
from typing import cast
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from symprob.io.documents import bounds
from symprob.io.documents.block_writer import BlockWriter, cleaned_text, script
from symprob.io.documents.blocks import Document
from symprob.io.documents.mathml_reader import mathml_latex
from symprob.io.documents.numbering import BULLET, NumberStyle, styled, whole_number
from symprob.io.documents.tex_formulas import typed_formula_rows
from symprob.io.documents.tex_stream import TexStream
from symprob.io.documents.typed_formulas import FORMULA, formula_in

_UNSEEN = frozenset(["head", "title", "style", "script", "template", "noscript", "nav", "button", "del", "s", "strike"])
_UNSEEN_CLASSES = frozenset(
    [
        "MathJax_Preview",
        "katex-html",
        "anchor-link",
        "prompt",
        "jp-InputPrompt",
        "jp-OutputPrompt",
        "screenreader-only",
        "sr-only",
        "visually-hidden",
        "hidden",
        "d-none",
        "tocify",
    ]
)
_UNSEEN_STYLE = re.compile(r"display:none|visibility:hidden|text-decoration[\w-]*:[^;]{0,50}line-through")
_STRESS_STYLE = re.compile(
    r"font-weight:(?:bold|[6-9]00)|text-decoration[\w-]*:underline|background(?:-color)?:(?!#fff\b|#ffffff|white|transparent)"
)
_STRESSES = ("b", "strong", "u", "mark")
_PARAGRAPHS = frozenset(
    [
        "p",
        "div",
        "section",
        "article",
        "header",
        "footer",
        "main",
        "aside",
        "figure",
        "figcaption",
        "center",
        "dl",
        "dt",
        "dd",
        "details",
        "summary",
        "tr",
        "td",
        "th",
        "caption",
        "table",
    ]
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LIST_STYLES = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "lower-roman": "i",
    "upper-roman": "I",
    "decimal": "1",
}
_OUTPUTS = frozenset(["cell-output", "cell-output-display", "output_area", "output_subarea", "jp-OutputArea-output"])
_CELLS = frozenset(["cell-code", "input_area", "jp-InputArea-editor"])
_LANGUAGE = re.compile(r"(?:^| )(?:language-|highlight-|hl-)?i?(r|python|julia|matlab|bash|sql)3?(?= |$)", re.I)
_DRAWN_FORMULA = re.compile(r"https?://(?:latex\.codecogs\.com/[\w.]+\?|render\.github[\w./]+\?math=)(.+)")
_FORMULA = re.compile(FORMULA)


def read_html(text: str) -> Document:
    writer = BlockWriter()
    HtmlReader(writer, TexStream()).read(text)
    return writer.document()


def decoded_picture(encoded: str) -> bytes:
    """The bytes that Base64 text stands for, or none if it is broken."""
    try:
        return base64.b64decode(encoded + "==")
    except ValueError:
        return b""


class HtmlReader:
    """With `write_text` it reads HTML that was made from Markdown, whose text and lines that function sees to."""

    def __init__(
        self,
        writer: BlockWriter,
        stream: TexStream,
        write_text: Callable[[str], None] | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ) -> None:
        self._writer = writer
        self._stream = stream
        self._is_markdown = write_text is not None
        self._write_text = write_text or self._write_with_formulas
        self._attachments = attachments or {}
        self._numbers: list[int] = []  # of the next item of each open list

    def read(self, text: str) -> None:
        bounds.require_at_most(len(text), bounds.MOST_MARKUP_BYTES, "characters")
        parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
        # What follows the end of the body is shown by a browser, and would be dropped here.
        page = etree.fromstring(re.sub(r"(?i)</(?:body|html) *>", "", text).encode() or b" ", parser)
        if page is not None:
            self._element(page, 0)

    def _text(self, text: str | None) -> None:
        if text:
            self._write_text(text)

    def _write_with_formulas(self, text: str) -> None:
        text = cleaned_text(text)
        written = at = 0
        while found := _FORMULA.search(text, at):
            at = found.start() + 1
            if formula := formula_in(found):
                self._writer.write(text[written : found.start()].replace("\n", " "))
                self._formula(*formula)
                written = at = found.end()
        self._writer.write(text[written:].replace("\n", " "))

    def _formula(self, latex: str, is_display: bool) -> None:
        self._writer.formula(typed_formula_rows(latex, self._stream), is_display)

    def _children(self, node: Element, depth: int) -> None:
        self._text(node.text)
        for child in node:
            self._element(child, depth + 1)
            self._text(child.tail)

    def _element(self, node: Element, depth: int) -> None:
        bounds.require_depth(depth)
        writer, tag, classes = self._writer, node.tag, _classes(node)
        line = whole_number(node.get("data-line"), 0) if self._is_markdown else node.sourceline or 0
        writer.line = max(writer.line, line)
        style = node.get("style", "").lower().replace(" ", "")
        if tag == "script" and node.get("type", "").startswith("math/tex"):
            if not _is_drawn_before(node):
                self._formula(cleaned_text(node.text or ""), "display" in node.get("type"))
        elif tag in _UNSEEN or classes & _UNSEEN_CLASSES or "hidden" in node.attrib or _UNSEEN_STYLE.search(style):
            writer.write(" ")
        elif not self._leaf(node, depth):
            is_stressed = tag in _STRESSES or (tag == "span" and _STRESS_STYLE.search(style) is not None)
            is_quoted = tag == "blockquote" or "callout" in classes
            if is_quoted:
                writer.end_paragraph()
            writer.stress += is_stressed
            writer.quotes += is_quoted
            self._container(node, depth)
            if is_quoted:
                writer.end_paragraph()
            writer.stress -= is_stressed
            writer.quotes -= is_quoted

    def _leaf(self, node: Element, depth: int) -> bool:
        """Whether the element is read as one thing, which is now done."""
        writer, tag = self._writer, node.tag
        if tag == "br":
            writer.break_line()
        elif tag == "hr":
            writer.rule()
        elif tag == "wbr" and "data-line" in node.attrib:  # stands between the paragraphs of Markdown
            writer.end_paragraph()
            self._children(node, depth - 1)
        elif tag == "input" and node.get("type", "text") in ("text", "number"):
            writer.write(f" {cleaned_text(node.get('value', ''))} ")
        elif tag == "math":
            bounds.require_depth(_height(node))
            self._formula(mathml_latex(node), node.get("display") == "block")
        elif tag == "img" and (latex := _equation(node)):
            self._formula(cleaned_text(latex), False)
        elif tag in ("img", "svg", "embed", "object", "iframe", "canvas", "select"):
            self._picture(node)
        elif "data-mathml" in node.attrib or (tag == "mjx-container" and node.find(".//math") is not None):
            for math in node.iter("math"):
                self._leaf(math, depth)
        elif tag in ("sup", "sub") and not self._is_markdown:
            writer.write(script("^" if tag == "sup" else "_", " ".join(_content(node).split())))
        elif tag == "pre" and not self._is_markdown:
            self._preformatted(node)
        else:
            return False
        return True

    def _container(self, node: Element, depth: int) -> None:
        writer, tag = self._writer, node.tag
        if tag in _HEADINGS:
            writer.open_whole("heading", int(tag[1]))
            self._children(node, depth)
            writer.close_whole()
        elif tag in ("ol", "ul"):
            writer.end_item()
            self._numbers.append(whole_number(node.get("start"), 1))
            writer.level += 1
            self._children(node, depth)
            writer.end_item()
            writer.level -= 1
            self._numbers.pop()
        elif tag == "li":
            writer.item(self._label(node))
            self._children(node, depth)
            writer.end_item()
        elif tag == "table" and not _is_layout(node):
            self._table(node, depth)
        elif tag in ("sup", "sub"):
            writer.write("^{" if tag == "sup" else "_{")
            self._children(node, depth)
            writer.write("}")
        elif tag in _PARAGRAPHS or tag == "pre":
            writer.end_paragraph()
            self._children(node, depth)
            writer.end_paragraph()
        else:
            self._children(node, depth)

    def _label(self, item: Element) -> str:
        if self._is_markdown and "data-label" in item.attrib:
            return cleaned_text(item.get("data-label"))
        holder = next(item.iterancestors("ol", "ul"), None)
        styles = item.get("style", "") + ";" + ("" if holder is None else holder.get("style", ""))
        named = re.search(r"list-style(?:-type)?: *([\w-]+)", styles)
        if named and named[1] == "none":
            return ""
        if holder is None or holder.tag == "ul":
            return BULLET
        number = whole_number(item.get("value"), self._numbers[-1])
        self._numbers[-1] = number + 1
        style = (named and _LIST_STYLES.get(named[1])) or item.get("type") or holder.get("type")
        return styled(number, cast(NumberStyle, style) if style in _LIST_STYLES.values() else "1") + "."

    def _table(self, table: Element, depth: int) -> None:
        self._writer.open_whole("table")
        for row in table.iter("tr", "caption"):
            for at, cell in enumerate([row] if row.tag == "caption" else row):
                if at:
                    self._writer.end_cell()
                self._element(cell, depth + 1)
            self._writer.end_row()
        self._writer.close_whole()

    def _picture(self, node: Element) -> None:
        address = node.get("src") or node.get("data") or ""
        blocks = self._writer.blocks
        self._writer.end_paragraph()
        is_after_code = bool(blocks) and (blocks[-1].is_run or blocks[-1].is_plot)
        is_knitted = "figure-" in address[:300] or (
            is_after_code
            and not self._is_markdown
            and "include_graphics" not in blocks[-1].text
            and "width" in node.attrib
            and not node.get("alt")
        )
        is_plot = is_knitted or bool(_classes_around(node) & _OUTPUTS)
        if address.startswith("data:"):
            self._writer.picture(node.get("alt") or "picture", decoded_picture(address.partition(",")[2]), is_plot)
        else:
            name = unquote(address).removeprefix("attachment:")
            self._writer.picture(name or node.get("alt") or "picture", self._attachments.get(name, b""), is_plot)

    def _preformatted(self, node: Element) -> None:
        text, around = _content(node), _classes_around(node)
        named = _LANGUAGE.search(" ".join(sorted(around.union(*map(_classes, node.iter("code"))))))
        language = named[1] if named else ""
        if around & _OUTPUTS:
            kinds = {holder.get("data-mime-type") for holder in node.iterancestors()}
            is_aside = around & {"cell-output-stderr", "output_stderr"} or "application/vnd.jupyter.stderr" in kinds
            has_failed = bool(around & {"cell-output-error", "output_error"}) or "Traceback (most recent" in text
            self._writer.output("" if is_aside and not has_failed else re.sub("(?m)^## ", "", text), has_failed)
        elif around & _CELLS or node.get("class") in ("r", "python"):
            self._writer.code(text, language, is_run=True)
        else:
            self._writer.listing(text, language)


def _classes(node: Element) -> set[str]:
    return set(node.get("class", "").split())


def _classes_around(node: Element) -> set[str]:
    return _classes(node).union(*map(_classes, node.iterancestors()))


def _content(node: Element) -> str:
    for line_break in node.iter("br"):
        line_break.text = "\n"
    return cleaned_text("".join(node.itertext()))


def _height(node: Element) -> int:
    height = depth = 0
    for event, _ in etree.iterwalk(node, events=("start", "end")):
        depth += 1 if event == "start" else -1
        height = max(height, depth)
    return height


def _equation(picture: Element) -> str:
    """The LaTeX of a picture that Canvas or a web service draws from it."""
    if drawn := _DRAWN_FORMULA.match(unquote(picture.get("src", "")[:5000])):
        return re.sub(r"\\(?:inline|bg_\w+|dpi\{\d+\})|&space;", " ", drawn[1]).replace("&plus;", "+")
    is_equation = "equation_image" in _classes(picture)
    named = picture.get("title") or picture.get("alt", "").removeprefix("LaTeX:") if is_equation else ""
    return str(picture.get("data-equation-content") or named)


def _is_drawn_before(source: Element) -> bool:
    """Whether MathJax has put MathML for this script before it, which has been read."""
    drawn = source.getprevious()
    return drawn is not None and "MathJax" in drawn.get("class", "") and drawn.find(".//math") is not None


def _is_layout(table: Element) -> bool:
    """Whether the table only frames text, whose paragraphs must then stay apart."""
    has_blocks = next(table.iterdescendants("table", "pre", "ol", "ul", "br", *_HEADINGS), None) is not None
    return has_blocks or any(len(cell.findall("p")) > 1 for cell in table.iter("td"))
