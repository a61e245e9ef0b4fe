"""A Jupyter notebook, in format 3 or 4, with what its cells printed."""

import json
import re

from symprob.io.documents import bounds
from symprob.io.documents.block_writer import BlockWriter, cleaned_text
from symprob.io.documents.blocks import Document
from symprob.io.documents.html_reader import decoded_picture
from symprob.io.documents.markdown_reader import MarkdownReader

_PICTURES = ("image/png", "image/jpeg", "image/gif", "png", "jpeg", "image/svg+xml", "svg")
_SHOWS_A_FILE = re.compile(r"\bImage\b|imread|imshow|include_graphics|display_(?:png|jpeg)")
_OBJECT = re.compile(r"<IPython\.[\w.]+ object>")


def read_notebook(text: str) -> Document:
    try:
        notebook = _fields(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        raise bounds.damaged("notebook") from None
    if not isinstance(notebook.get("cells", notebook.get("worksheets")), list):
        raise bounds.damaged("notebook")
    about = _fields(notebook.get("metadata"))
    kernel, details = _fields(about.get("kernelspec")), _fields(about.get("language_info"))
    language = _text(kernel.get("language") or details.get("name") or ("r" if kernel.get("name") == "ir" else ""))
    writer = BlockWriter()
    markdown = MarkdownReader(writer)
    for sheet in _entries(notebook.get("worksheets")) or [notebook]:
        for cell in _entries(sheet.get("cells")):
            source = _text(cell.get("source", cell.get("input")))
            if cell.get("cell_type") == "code":
                _code_cell(cell, source, language or _text(cell.get("language")) or "python", writer, markdown)
            elif cell.get("cell_type") == "heading":
                level = cell.get("level")
                markdown.read("#" * (level if isinstance(level, int) and 0 < level < 7 else 1) + " " + source)
            else:
                attached = _fields(cell.get("attachments"))
                markdown.read(source, {name: _picture(_fields(data)) or b"" for name, data in attached.items()})
    return writer.document(has_lines=False)


def _code_cell(
    cell: dict[str, object], source: str, language: str, writer: BlockWriter, markdown: MarkdownReader
) -> None:
    outputs = _entries(cell.get("outputs"))
    if re.match(r"%%(?:latex|markdown)\b", source):
        markdown.read(source.partition("\n")[2])
        return
    if not source.strip() and not outputs:
        return
    printed: list[str] = []
    pictures, typeset = [], []
    has_failed = False
    for output in outputs:
        data = _fields(output.get("data")) or output
        plain = _text(data.get("text/plain", data.get("text")))
        if output.get("output_type") in ("error", "pyerr"):
            has_failed = True
        elif output.get("output_type") == "stream":
            printed += [plain] * (output.get("name", output.get("stream")) != "stderr")
        elif (picture := _picture(data)) is not None and not (plain and "text/latex" in data):
            pictures.append(picture)
        elif _OBJECT.fullmatch(plain.strip()):
            typeset.append(_text(data.get("text/markdown", data.get("text/latex"))))
        else:
            printed.append("\n" * (printed[-1:] != [] and not printed[-1].endswith("\n")) + plain + "\n")
    writer.code(source, "r" if re.match(r"%%R\b", source) else language, is_run=True)
    if outputs or cell.get("execution_count", cell.get("prompt_number")) is not None:
        writer.output("".join(printed), has_failed)
    for picture in pictures:
        writer.picture("output", picture, is_plot=not _SHOWS_A_FILE.search(source))
    for shown in typeset:
        markdown.read(shown)


def _picture(data: dict[str, object]) -> bytes | None:
    kind = next((kind for kind in _PICTURES if kind in data), None)
    if kind is None:
        return None
    return b"" if "svg" in kind else decoded_picture(_text(data[kind]))


def _fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _entries(value: object) -> list[dict[str, object]]:
    return [_fields(entry) for entry in value] if isinstance(value, list) else []


def _text(value: object) -> str:
    """A notebook stores a text whole, or as a list of its lines."""
    lines = value if isinstance(value, list) else [value]
    return cleaned_text("".join(line for line in lines if isinstance(line, str)))
