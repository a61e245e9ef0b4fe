"""Any file that is handed in, as a document. The reader of a format is imported only when it is needed."""

import posixpath
import re

from symprob.errors import FileError
from symprob.io.documents import bounds
from symprob.io.documents.block_writer import cleaned_text
from symprob.io.documents.blocks import Block, Document

_EXPORT = "save or export it as .docx, PDF or plain text"
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".webp", ".heic", ".heif", ".tif", ".tiff", ".svg", ".avif")
_PICTURE_START = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:hei[cx]|mif1|avif)", re.S)
_SCRIPTS = {".r": "r", ".py": "python"}
_MARKDOWN = (".md", ".markdown", ".rmd", ".qmd", ".rmarkdown")
_OTHER_KINDS = {
    ".doc": "an old Word file (.doc)",
    ".rtf": "rich text (.rtf)",
    ".pages": "a Pages file",
    ".odt": "an OpenDocument file",
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "a spreadsheet"),
    **dict.fromkeys((".pptx", ".ppt", ".key"), "a slide show"),
}


def read_document(name: str, data: bytes) -> Document:
    """What a reader of the file would see. A `FileError` says why it cannot be read, and calls the file "it".

    A PDF, a Word file and a picture are known by their content, and the kinds of text by the ending of `name`.
    """
    bounds.require_at_most(len(data), bounds.MOST_BYTES, "bytes")
    file = posixpath.basename(name)
    ending = posixpath.splitext(file)[1].lower()
    if not data:
        return Document(())
    if data.lstrip()[:5] == b"%PDF-" or (ending == ".pdf" and b"%PDF-" in data[:1024]):
        from symprob.io.documents.pdf_reader import read_pdf

        return read_pdf(data)
    if data.startswith(b"PK\x03\x04"):
        return _read_archive(data, ending)
    if ending in _PICTURES or _PICTURE_START.match(data):
        return Document((Block("picture", cleaned_text(file), 1, image=data),))
    _require_text(data, ending)
    try:
        return _read_text(cleaned_text(data.decode("utf-8-sig", "replace")), ending)
    except RecursionError:  # markup of several kinds inside one another, each within the limit
        raise bounds.too_much(bounds.MOST_LEVELS, "levels of nesting") from None


def _other_kind(kind: str) -> FileError:
    return FileError(f"it is {kind}, which is not read", hint=_EXPORT)


def _read_archive(data: bytes, ending: str) -> Document:
    from symprob.io.documents.word_package import WordPackage
    from symprob.io.documents.word_reader import read_word

    package = WordPackage(data)
    main = min((name for name in package.names if re.fullmatch(r"word/document\d*\.xml", name)), default=None)
    if main:
        return read_word(package, main)
    if ending in _OTHER_KINDS:
        raise _other_kind(_OTHER_KINDS[ending])
    raise FileError("it is a zip archive that holds no Word document", hint=f"unpack it, or {_EXPORT}")


def _require_text(data: bytes, ending: str) -> None:
    if data.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in data:
        raise bounds.locked("Word file")
    if data.startswith(b"{\\rtf"):
        raise _other_kind(_OTHER_KINDS[".rtf"])
    if ending in _OTHER_KINDS or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise _other_kind(_OTHER_KINDS.get(ending, _OTHER_KINDS[".doc"]))
    if ending in (".pdf", ".docx"):
        raise bounds.damaged("PDF" if ending == ".pdf" else "Word file")
    start = data[:4096]
    controls = len(re.findall(rb"[\0-\x08\x0e-\x1a]", start))
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or (controls > 2 and controls * 20 > len(start)):
        raise FileError("it is binary, or in an encoding such as UTF-16", hint="save it as UTF-8 text, .docx or PDF")


def _read_text(text: str, ending: str) -> Document:
    if not text.strip():
        return Document(())
    if ending in _SCRIPTS:
        return Document((Block("code", text.rstrip(), 1, language=_SCRIPTS[ending], is_run=True, is_script=True),))
    if ending == ".ipynb" or (re.match(r'\s*+\{\s*+"', text) and '"nbformat"' in text):
        from symprob.io.documents.notebook_reader import read_notebook

        return read_notebook(text)
    if ending in (".html", ".htm", ".xhtml") or (
        ending not in _MARKDOWN and re.match(r"(?i)\s*+<(?:!doctype )?html", text)
    ):
        from symprob.io.documents.html_reader import read_html

        return read_html(text)
    if ending in (".tex", ".latex", ".ltx") or (
        ending not in _MARKDOWN and re.search(r"\\documentclass|\\begin\{document\}", text)
    ):
        from symprob.io.documents.latex_reader import read_latex

        return read_latex(text)
    from symprob.io.documents.markdown_reader import read_markdown, read_plain_text

    return read_markdown(text) if ending in _MARKDOWN else read_plain_text(text)
