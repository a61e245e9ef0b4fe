"""A Word document as the blocks that Word would show."""

import posixpath
import re
from itertools import groupby

from lxml.etree import _Element as Element

from symprob.io.documents.block_writer import BlockWriter, cleaned_text, script
from symprob.io.documents.blocks import Document
from symprob.io.documents.notation_marks import plain_letters
from symprob.io.documents.numbering import BULLET, NumberStyle, styled, whole_number
from symprob.io.documents.office_math import equation_latex
from symprob.io.documents.tex_formulas import typed_formula_rows
from symprob.io.documents.tex_stream import TexStream
from symprob.io.documents.word_package import WordPackage, attribute, is_on, is_unseen, setting

_FORMATS: dict[str, NumberStyle] = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-", "br": "\n", "cr": "\n"}
# The font Symbol has these signs at other characters' codes.
_SYMBOL_FONT = dict(
    zip(
        "\xb4\xb8\xc7\xc8\xbb\xb9\xa3\xb3\xd7\xd8\xd9\xda\xde\xae\xa2\xb7\xe5\xbd\\^",
        "×÷∩∪≈≠≤≥⋅¬∧∨⇒→′•∑|∴⊥",
        strict=True,
    )
)
_SCRIPTS = {"superscript": "^", "subscript": "_"}
_SKIPPED = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "Fallback")


def read_word(package: WordPackage, main: str) -> Document:
    """`main` is the name of the part that holds the text."""
    reader = _WordReader(package, main)
    reader.children(package.tree(main))
    return reader.writer.document(has_lines=False)


class _Numbering:
    """Counts the items of each list, as Word does."""

    def __init__(self, definitions: Element) -> None:
        self._kinds = {attribute(kind, "abstractNumId"): kind for kind in definitions.findall("abstractNum")}
        self._lists = {attribute(entry, "numId"): entry for entry in definitions.findall("num")}
        self._counts: dict[str, dict[int, int]] = {}  # lists of one kind count on from each other
        self._started: set[tuple[str, int]] = set()

    def label(self, list_id: str, depth: int) -> str:
        entry = self._lists.get(list_id)
        if entry is None:
            return ""
        kind = setting(entry, "abstractNumId")
        changes = {whole_number(attribute(change, "ilvl"), 0): change for change in entry.findall("lvlOverride")}
        defined = [
            *(self._kinds[kind].findall("lvl") if kind in self._kinds else ()),
            *entry.findall("lvlOverride/lvl"),
        ]
        levels = {whole_number(attribute(level, "ilvl"), 0): level for level in defined}
        if depth not in levels:
            return ""
        starts = {at: whole_number(setting(level, "start"), 1) for at, level in levels.items()}
        counts = {at: count for at, count in self._counts.get(kind, {}).items() if at <= depth}
        if depth in changes and (restart := setting(changes[depth], "startOverride")):
            starts[depth] = whole_number(restart, 1)
            if (list_id, depth) not in self._started:
                counts.pop(depth, None)
        self._started.add((list_id, depth))
        counts[depth] = counts.get(depth, starts[depth] - 1) + 1
        self._counts[kind] = counts

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            style = _FORMATS.get(setting(levels[at], "numFmt"), "1") if at in levels else "1"
            return styled(counts.get(at, starts.get(at, 1)), style)

        pattern = cleaned_text(setting(levels[depth], "lvlText"))[:100].strip()
        if setting(levels[depth], "numFmt") == "bullet":
            # Word makes a list of a line that starts with a minus sign.
            return pattern if pattern in ("", "-", "+", "*") else BULLET
        return re.sub("%([1-9])", number, pattern)


class _WordReader:
    def __init__(self, package: WordPackage, main: str) -> None:
        self.writer = BlockWriter()
        self._package = package
        self._links = package.links(main)
        self._stream = TexStream()
        folder = posixpath.dirname(main)
        self._styles = {attribute(style, "styleId"): style for style in package.tree(f"{folder}/styles.xml")}
        self._numbering = _Numbering(package.tree(f"{folder}/numbering.xml"))

    def children(self, node: Element) -> None:
        for sign, group in groupby(node, _script_sign):
            if sign:
                self.writer.write(script(sign, "".join(_run_text(run) for run in group if not is_unseen(run))))
            else:
                for child in group:
                    self._element(child)

    def _element(self, node: Element) -> None:
        tag = node.tag
        if tag == "p":
            self._paragraph(node)
        elif tag == "r":
            self._run(node)
        elif tag == "tbl":
            self._table(node)
        elif tag == "m.oMath":
            rows = typed_formula_rows(equation_latex(node), self._stream)
            self.writer.formula(rows, is_display=node.getparent().tag == "m.oMathPara")
        elif tag in ("drawing", "pict", "object"):
            self._drawing(node)
        elif tag in ("contentPart", "altChunk"):  # ink, or a document inside this one
            self.writer.picture("drawing")
        elif tag in ("footnoteReference", "endnoteReference"):
            self.writer.picture("note")
        elif tag in ("instrText", "fldSimple") and (attribute(node, "instr") or node.text or "").split()[:1] == ["EQ"]:
            self.writer.picture("equation field")
        elif tag not in _SKIPPED:
            self.children(node)

    def _with_styles(self, node: Element, path: str) -> list[Element]:
        """The element, then its style and the styles that this is based on."""
        chain = [node]
        name = setting(node, path)
        while name in self._styles and len(chain) < 10:
            chain.append(self._styles[name])
            name = setting(chain[-1], "basedOn")
        return chain

    def _paragraph(self, node: Element) -> None:
        writer, chain = self.writer, self._with_styles(node, "pPr/pStyle")

        def inherited(path: str) -> str:
            return next(filter(None, (setting(holder, path) for holder in chain)), "")

        style = inherited("name").lower() or setting(node, "pPr/pStyle").lower()
        if style.startswith("toc "):
            return
        depth = whole_number(inherited("pPr/numPr/ilvl"), 0)
        is_deleted = node.find("pPr/rPr/del") is not None
        label = "" if is_deleted else self._numbering.label(inherited("pPr/numPr/numId"), depth)
        named = re.fullmatch(r"heading ?([1-9])|title", style)
        outline = int(named[1] or 1) if named else whole_number(inherited("pPr/outlineLvl"), 9) + 1
        is_quoted = "quote" in style or style == "block text"
        writer.end_paragraph()
        writer.level = depth + 1 if label else 0
        writer.quotes += is_quoted
        if label:
            writer.item(label)
        if style == "source code":
            writer.listing("".join(map(_run_text, node.iter("r"))), "")
        elif 0 < outline < 10:
            writer.open_whole("heading", outline)
            self.children(node)
            writer.close_whole()
        else:
            self.children(node)
        writer.end_item()
        writer.quotes -= is_quoted

    def _run(self, run: Element) -> None:
        chain = self._with_styles(run, "rPr/rStyle")
        if any(map(is_unseen, chain)):
            self.writer.write(" ")
            return
        is_stressed = any(is_on(holder, f"rPr/{name}") for holder in chain for name in ("b", "u", "highlight", "bdr"))
        self.writer.stress += is_stressed
        for child in run:
            if (text := _piece_text(child)) == "\n":
                self.writer.break_line()
            elif text:
                self.writer.write(text.replace("\n", " "))
            else:
                self._element(child)
        self.writer.stress -= is_stressed

    def _table(self, table: Element) -> None:
        rows = [row.findall("tc") for row in table.findall("tr") if row.find("trPr/del") is None]
        is_layout = all(len(row) == 1 for row in rows) or any(_has_lines(cell) for row in rows for cell in row)
        if is_layout or table.find("sdt") is not None or table.find("tr/sdt") is not None:
            self.children(table)
            return
        self.writer.level = 0
        self.writer.open_whole("table")
        for row in rows:
            for at, cell in enumerate(row):
                if at:
                    self.writer.end_cell()
                self.children(cell)
            self.writer.end_row()
        self.writer.close_whole()

    def _drawing(self, node: Element) -> None:
        boxes = [
            box for box in node.iter("txbxContent") if next(box.iterancestors("drawing", "pict", "object")) is node
        ]
        pictures = [
            picture
            for picture in node.iter("blip", "imagedata")
            if next(picture.iterancestors("drawing", "pict", "object")) is node
        ]
        for box in boxes:
            self.children(box)
        for picture in pictures:
            name = self._links.get(attribute(picture, "embed") or attribute(picture, "id") or "", "picture")
            self.writer.picture(posixpath.basename(name), self._package.content(name))
        if any(attribute(shape, "hr") for shape in node):
            self.writer.rule()
        elif not boxes and not pictures:
            self.writer.picture("drawing", is_plot=node.find(".//chart") is not None)


def _has_lines(cell: Element) -> bool:
    """Whether a cell holds several lines of text, so that its table only frames them."""
    paragraphs = [paragraph for paragraph in cell.iter("p") if "".join(paragraph.itertext()).strip()]
    return len(paragraphs) > 1 or cell.find(".//br") is not None


def _script_sign(node: Element) -> str:
    return _SCRIPTS.get(setting(node, "rPr/vertAlign"), "") if node.tag == "r" else ""


def _run_text(run: Element) -> str:
    return "".join(map(_piece_text, run))


def _piece_text(piece: Element) -> str:
    if piece.tag == "t":
        return re.sub(
            "[\uf020-\uf0ff]", lambda found: _symbol(ord(found[0])), plain_letters(cleaned_text(piece.text or ""))
        )
    if piece.tag == "sym":
        code = attribute(piece, "char") or ""
        is_known = attribute(piece, "font") == "Symbol" and re.fullmatch("[0-9A-Fa-f]{1,4}", code)
        return _symbol(int(code, 16)) if is_known else "→" if code.upper() in ("F0E0", "F0E8") else "\ufffd"
    return _CHARACTERS.get(piece.tag, "")


def _symbol(code: int) -> str:
    character = chr(code & 0xFF)
    return _SYMBOL_FONT.get(character, character if character in " !%(),*+-./0123456789:;<=>[]|" else "\ufffd")
