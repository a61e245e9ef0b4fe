"""A PDF as lines of text and pictures."""

import io
import logging
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTContainer, LTCurve, LTImage, LTItem, LTPage
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import resolve1
from pdfminer.utils import Matrix, Rect

from symprob import budget
from symprob.errors import SymprobError
from symprob.io.documents import bounds
from symprob.io.documents.block_writer import KNITTED_LINE, KNITTED_VALUE, BlockWriter, cleaned_text
from symprob.io.documents.blocks import Document
from symprob.io.documents.notation_marks import plain_letters
from symprob.io.documents.pdf_layout import Glyph, PageLine, PageRule, Style, page_lines, without_equation_numbers

# The library warns of every flaw that it works around, which would otherwise reach the terminal.
logging.getLogger("pdfminer").addHandler(logging.NullHandler())

# TeX's large signs hang from their place. For each code: its text, how far below that its baseline is, and its reach.
_DROPS = {0.81: (0, 1, 2, 3), 1.11: (16, 17, 104, 105), 1.41: (18, 19, 20, 21), 1.71: (32, 33, 34, 35)}
_LARGE_SIGNS = {
    **{code: ("()[]"[at], drop, drop - 0.1) for drop, codes in _DROPS.items() for at, code in enumerate(codes)},
    **{code: ("√", drop, drop - 0.25) for code, drop in enumerate(_DROPS, 112)},
    12: ("|", 0.55, 0.3),  # one piece of a tall bar
    80: (r"\sum", 0.75, 0.7),
    81: (r"\prod", 0.75, 0.7),
    82: (r"\int", 0.8, 0.7),
    88: (r"\sum", 0.95, 1.4),
    89: (r"\prod", 0.95, 1.4),
    90: (r"\int", 1.36, 1.4),
}
_TYPEWRITER = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|^(?:CM|SF)[IS]?TT")
_MATH_ITALIC = re.compile(r"^CMMI|MathItalic")
_BOLD = re.compile(r"(?i)bold|^(?:CM|SF)BX")
_AS_TYPED = str.maketrans("ˆ˜−‘’", "^~-''")
_UNKNOWN_BULLET = re.compile("^[\ufffd\uf0a7\uf0b7] +(?=[A-Z][a-z(])")
_MOST_RULES = 2000  # a page with more is a drawing
_CURVES_IN_A_DRAWING = 20


def read_pdf(data: bytes) -> Document:
    _require_small_streams(data)
    writer = BlockWriter(keeps_spaces=True)
    for number, (page, has_notes) in enumerate(_pages(data), 1):
        _write_page(page, writer)
        if has_notes:
            writer.picture(f"notes on page {number}")
    return replace(writer.document(has_lines=False), has_loose_formulas=True)


def _require_small_streams(data: bytes) -> None:
    """Refuse streams that unpack to too much, before the library unpacks them whole. Pictures stay packed."""
    total = 0
    for found in re.finditer(rb"(?<!end)stream\r?\n", data):
        head = data[max(0, found.start() - 400) : found.start()].rpartition(b" obj")[2]
        if re.search(rb"/Subtype\s*/Image", head):
            continue
        unpacker = zlib.decompressobj()
        try:
            for at in range(found.end(), len(data), 4096):
                total += len(unpacker.decompress(data[at : at + 4096]))
                bounds.require_at_most(total, bounds.MOST_BYTES, "bytes, unpacked")
                if unpacker.eof:
                    break
        except zlib.error:
            continue


class _Device(PDFPageAggregator):
    """Refuses a page while it is drawn. Figures may hold one another many times over, and marks fill the memory."""

    figures = 0

    def begin_figure(self, name: str, bbox: Rect, matrix: Matrix) -> None:
        self.figures += 1
        budget.check_timeout()
        bounds.require_at_most(self.figures, bounds.MOST_PAGE_MARKS, "figures")
        super().begin_figure(name, bbox, matrix)

    def render_char(self, *arguments: Any, **options: Any) -> float:
        _require_few_marks(len(self.cur_item))
        return super().render_char(*arguments, **options)

    def paint_path(self, *arguments: Any, **options: Any) -> None:
        _require_few_marks(len(self.cur_item))
        super().paint_path(*arguments, **options)


def _require_few_marks(count: int) -> None:
    bounds.require_at_most(count, bounds.MOST_PAGE_MARKS, "letters and lines on a page")


def _pages(data: bytes) -> Iterator[tuple[LTPage, bool]]:
    """Each page, and whether somebody has written or drawn on it afterwards."""
    resources = PDFResourceManager()
    device = _Device(resources)
    interpreter = PDFPageInterpreter(resources, device)
    try:
        pages = list(PDFPage.get_pages(io.BytesIO(data), maxpages=bounds.MOST_PAGES + 1))
        bounds.require_at_most(len(pages), bounds.MOST_PAGES, "pages")
        for page in pages:
            budget.check_timeout()
            interpreter.process_page(page)
            kinds = {
                getattr(resolve1(note).get("Subtype"), "name", "")
                for note in resolve1(page.annots) or ()
                if isinstance(resolve1(note), dict)
            }
            yield device.get_result(), bool(kinds & {"Ink", "FreeText", "Stamp", "StrikeOut", "Widget"})
    except (SymprobError, MemoryError):
        raise
    except PDFEncryptionError:
        raise bounds.locked("PDF") from None
    except Exception:  # on a damaged file the library raises errors of every kind
        raise bounds.damaged("PDF") from None
    if not pages:
        raise bounds.damaged("PDF")


def _items(holder: LTItem) -> Iterator[LTItem]:
    waiting = [holder]
    while waiting:
        item = waiting.pop()
        if isinstance(item, LTContainer):
            waiting += reversed(list(item))
        else:
            yield item


def _write_page(page: LTPage, writer: BlockWriter) -> None:
    items = list(_items(page))
    _require_few_marks(len(items))
    characters = [item for item in items if isinstance(item, LTChar) and item.get_text().strip() and item.size > 0]
    upright = [each for each in characters if each.upright]  # the few others stand along the axes of plots
    glyphs = list(_with_tall_bars(map(_glyph, upright if 2 * len(upright) > len(characters) else characters)))
    glyphs = without_equation_numbers(glyphs, page.width)
    shapes = [item for item in items if isinstance(item, LTCurve | LTImage)]
    rules = [
        PageRule(shape.x0, shape.x1, (shape.y0 + shape.y1) / 2) for shape in shapes if shape.height < 1.5 < shape.width
    ]
    pictures = [(shape.y1, _jpeg(shape)) for shape in shapes if isinstance(shape, LTImage) and shape.height > 5]
    curves = [shape for shape in shapes if type(shape) is LTCurve and shape.height >= 1.5]
    if len(curves) >= _CURVES_IN_A_DRAWING or (curves and not glyphs):
        pictures.append((max(curve.y1 for curve in curves), b""))
    lines = page_lines(glyphs, rules if len(rules) <= _MOST_RULES else [])
    if _ends_in_its_number(page, lines):
        lines.pop()
    placed: list[tuple[float, PageLine | bytes]] = [*((line.baseline, line) for line in lines), *pictures]
    is_knitted = any(_is_typewritten(line) and KNITTED_VALUE.match(line.text) for line in lines)
    in_order = (item for _, item in sorted(placed, key=lambda entry: -entry[0]))
    for is_listed, run in groupby(in_order, lambda item: is_knitted and _is_typewritten(item)):
        if is_listed:
            _write_listing([item.text for item in run if isinstance(item, PageLine)], writer)
        else:
            _write_text(run, page, writer)


def _is_typewritten(item: PageLine | bytes) -> bool:
    return isinstance(item, PageLine) and item.style == "typewriter"


def _write_text(items: Iterable[PageLine | bytes], page: LTPage, writer: BlockWriter) -> None:
    last = page.height
    for item in items:
        if isinstance(item, bytes):
            writer.picture(f"picture on page {page.pageid}", item)
            continue
        if last - item.baseline > 1.7 * item.size:
            writer.end_paragraph()
        writer.stress = int(item.style == "bold")
        writer.write(_UNKNOWN_BULLET.sub("• ", item.text).replace("=⇒", "⇒").replace("−→", "→"))
        writer.break_line()
        last = item.baseline
    writer.end_paragraph()


def _write_listing(lines: list[str], writer: BlockWriter) -> None:
    """R code with what it printed, or text that is only set in the same type."""
    text = "\n".join(lines)
    if "<-" not in text and not any(map(KNITTED_LINE.match, lines)):
        writer.code(text, "")
        return
    for is_output, group in groupby(lines, lambda line: KNITTED_LINE.match(line) is not None):
        if is_output:
            writer.listing("\n".join(group), "")
        else:
            writer.code("\n".join(group), "r", is_run=True)


def _ends_in_its_number(page: LTPage, lines: list[PageLine]) -> bool:
    if not lines or lines[-1].baseline > page.height / 5:
        return False
    is_apart = len(lines) == 1 or lines[-2].baseline - lines[-1].baseline > 1.8 * lines[-1].size
    return is_apart and re.fullmatch(rf"(?:Page )?{page.pageid}(?: of \d+)?", lines[-1].text) is not None


def _glyph(character: LTChar) -> Glyph:
    text, baseline, size = character.get_text(), character.matrix[5], character.size
    unknown = re.fullmatch(r"\(cid:(\d+)\)", text)
    if re.search("CMEX|MathExtension", str(character.fontname), re.I) and (unknown or text.isalpha()):
        text, drop, reach = _LARGE_SIGNS.get(int(unknown[1]) if unknown else ord(text[0]), ("\ufffd", 0.0, 0.0))
        return Glyph(text, character.x0, character.x1, baseline - drop * size, size, reach * size)
    text = "\ufffd" if unknown else text
    text = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text, font = plain_letters(cleaned_text(text)).replace("\n", " "), str(character.fontname).rpartition("+")[2]
    style: Style = "typewriter" if _TYPEWRITER.search(font) else "bold" if _BOLD.search(font) else ""
    text = text.translate(_AS_TYPED) if style == "typewriter" else text
    slant = 0.11 * size if text.isupper() and _MATH_ITALIC.search(font) else 0  # TeX leaves room for it: `V ar`
    return Glyph(text, character.x0, character.x1 + slant, baseline, size, style=style)


def _with_tall_bars(glyphs: Iterable[Glyph]) -> Iterator[Glyph]:
    """TeX stacks a tall bar from pieces."""
    for is_a_bar, run in groupby(glyphs, lambda glyph: glyph.text == "|" and glyph.reach and (glyph.left,)):
        pieces = list(run)
        middle = (pieces[0].baseline + pieces[-1].baseline) / 2
        reach = (len(pieces) + 1) * pieces[0].reach
        yield from [replace(pieces[0], baseline=middle, reach=reach)] if is_a_bar else pieces


def _jpeg(picture: LTImage) -> bytes:
    """A picture's content, if the PDF holds it as a file that a browser can show."""
    content = picture.stream.get_rawdata() or b""
    return content if content.startswith(b"\xff\xd8\xff") else b""
