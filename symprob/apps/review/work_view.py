"""One student's work on one question, as data for the page."""

import os
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from urllib.parse import unquote

from symprob.apps.grade.students import own_name
from symprob.apps.grade.submissions import Submission
from symprob.apps.grade.together import GradedFile, HandedIn
from symprob.apps.review.typeset import block_pieces
from symprob.io.documents.blocks import MATH_CLOSE, MATH_OPEN, Block

_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg")
_MOST_SHOWN = 50_000  # characters from one file
_LEAST_CHARGE = 50  # for a block, however short


def work_view(work: HandedIn, student: int, question: int) -> list[dict[str, object]]:
    """Each file with its work on the question, from the one whose mark counts. Addresses are relative to the page."""
    counting = work.marks[question][1]
    order = sorted(range(len(work.files)), key=lambda at: work.files[at] is not counting)
    blocks = {at: _shown(work.files[at].graded.marks[question].work) for at in order}
    documents = [at for at in order if not _is_a_picture(work.files[at].file)]
    named = {
        (at, block.text): _named_file(work, work.files[at], block.text)
        for at in documents
        for block in blocks[at]
        if block.kind == "picture" and not block.image
    }

    def address(at: int, block: Block) -> str | None:
        if block.image:
            return f"pictures/{block.image.decode()}"
        file = named.get((at, block.text))
        return None if file is None else f"students/{student}/pictures/{file}"

    views = []
    for at in order:
        each = work.files[at]
        if at in documents:
            shown = [_block_view(block, address(at, block)) for block in blocks[at]]
        elif at in named.values():
            shown = []  # it is shown where the text puts it
        else:
            shown = [_block_view(Block("picture", own_name(each.file), 1), f"students/{student}/pictures/{at}")]
        is_cut = len(blocks[at]) < len(each.graded.marks[question].work)
        views.append(
            {
                "name": own_name(each.file),
                "address": f"students/{student}/files/{at}",
                "cause": each.graded.cause if at in documents else "",
                "blocks": shown,
                "is_empty": at in documents and not (shown or each.graded.cause),
                "is_cut": is_cut
                or any(len(block.text) + len(block.output or "") > _MOST_SHOWN for block in blocks[at]),
            }
        )
    return views


def _shown(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    room = _MOST_SHOWN
    for at, block in enumerate(blocks):
        if room <= 0:
            return blocks[:at]
        room -= max(len(block.text) + len(block.output or ""), _LEAST_CHARGE)
    return blocks


def _block_view(block: Block, address: str | None) -> dict[str, object]:
    text = block.text[:_MOST_SHOWN]
    view: dict[str, object] = {"kind": block.kind, "line": block.line, "label": block.label, "quoted": block.is_quoted}
    match block.kind:
        case "picture":
            return view | {"name": text[:200], "address": address}
        case "code":
            return view | {"text": text, "output": (block.output or "")[:_MOST_SHOWN]}
        case "table":
            return view | {"rows": [list(map(block_pieces, _cells(row))) for row in text.split("\n")]}
    return view | {"pieces": block_pieces(text)}


def _cells(row: str) -> list[str]:
    """A bar inside a formula or brackets is a condition, and divides nothing."""
    cells: list[list[str]] = []
    depth = 0
    for part in row.split(" | "):
        if depth <= 0:
            cells.append([])
            depth = 0
        cells[-1].append(part)
        depth += sum(map(part.count, ["(", MATH_OPEN])) - sum(map(part.count, [")", MATH_CLOSE]))
    return [" | ".join(parts) for parts in cells]


def _is_a_picture(file: Submission) -> bool:
    return file.place.lower().endswith(_PICTURE_ENDINGS)


def _named_file(work: HandedIn, document: GradedFile, name: str) -> int | None:
    """Which of this student's own files a document means by the name, if exactly one fits best."""
    if re.match("[a-zA-Z][a-zA-Z0-9+.-]+://", name):
        return None
    path = PurePosixPath(unquote(name).replace("\\", "/"))
    pictures = {at: each.file for at, each in enumerate(work.files) if _is_a_picture(each.file)}
    beside = os.path.normpath(PurePosixPath(document.file.place).parent / path)
    wanted = _loosely(path.name)
    tests: tuple[Callable[[Submission], bool], ...] = (
        lambda file: os.path.normpath(file.place) == beside,
        lambda file: _loosely(file.place.rpartition("/")[2]) == wanted,
        lambda file: _loosely(own_name(file)) == wanted,
        lambda file: _loosely(os.path.splitext(own_name(file))[0]) == wanted,  # LaTeX leaves out the ending
    )
    for fits in tests:
        if found := [at for at, file in pictures.items() if fits(file)]:
            return found[0] if len(found) == 1 else None
    return None


def _loosely(name: str) -> str:
    """An upload may rewrite spaces."""
    return re.sub("[ +_]", "_", name.casefold())
