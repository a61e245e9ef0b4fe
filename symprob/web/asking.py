"""What the page may ask for, checked before any work is done."""

import json
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]  # what a job tells the page, as JSON

_KINDS = ("answers", "solution", "latex", "describe")
_MOST_FILES = 50
_LONGEST_NAME = 200  # bytes
_NOT_A_PLAIN_NAME = re.compile(r"[/\\:]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|$)", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Refused(Exception):
    """A request that gets an HTTP status and a sentence, and no work."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Job:
    """`files` gives each dropped file's digest by its name. `opened` numbers, from 0, the questions to work out."""

    kind: str
    text: str = ""
    files: dict[str, str] = field(default_factory=dict)
    opened: frozenset[int] = frozenset()


def job_in(kind: str, body: bytes) -> Job:
    if kind not in _KINDS:
        raise Refused(404, "there is no such page")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        raise Refused(400, "the request is not JSON") from None
    if not isinstance(fields, dict):
        raise Refused(400, "the request is not a JSON object")
    text, files, opened = fields.get("text", ""), fields.get("files", {}), fields.get("opened", [])
    if not (isinstance(text, str) and isinstance(files, dict) and _all(files.values(), str)):
        raise Refused(400, "`text` must be a string, and `files` must map names to digests")
    if not (isinstance(opened, list) and _all(opened, int)):
        raise Refused(400, "`opened` must be a list of whole numbers")
    if len(files) > _MOST_FILES:
        raise Refused(413, f"the page holds at most {_MOST_FILES} files; remove one")
    named = {_plain_name(name): digest for name, digest in files.items()}
    return Job(kind, _SURROGATE.sub("\ufffd", text), named, frozenset(opened))


def _all(items: Any, kind: type) -> bool:
    return all(type(item) is kind for item in items)


def _plain_name(name: str) -> str:
    """A name that is one file in one folder on every system. Accents are composed, as they are in a problem."""
    is_sound = name.isprintable() and 0 < len(name.encode()) <= _LONGEST_NAME
    if not is_sound or _NOT_A_PLAIN_NAME.search(name):
        raise Refused(400, f"{name[:_LONGEST_NAME]!r} cannot be a file's name here; rename the file")
    return unicodedata.normalize("NFC", name)
