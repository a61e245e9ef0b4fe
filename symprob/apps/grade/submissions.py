"""Lists the submissions in files, folders and zips. A zip is read in memory, and never unpacked."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from symprob.errors import FileError, closest

CANVAS_NAME = re.compile(
    r"""
    (?: (?P<anonymous_late>LATE_)? (?P<anonymous>anon_[0-9A-Za-z]+)
      | (?P<name>.*?) (?: (?<=[0-9])_question_[1-9][0-9]*  # of a quiz, where the user's id is part of the name
                        | (?P<late>_LATE|_late)? _(?P<user_id>[1-9][0-9]*) ) )
    _ (?: (?P<upload>[1-9][0-9]*)_.+ | (?:text|link)\.\w+ )
    """,
    re.S | re.X,
)
DECISIONS_ENDING = ".symprob-review.json"
_OURS = re.compile(rf".*{re.escape(DECISIONS_ENDING)}(?:\.lock)?|\.symprob-[0-9a-f]+\.tmp")
_CLUTTER = re.compile(rf"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.git|\.ipynb_checkpoints|{_OURS.pattern}")
_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_MOST_IN_A_STUDENTS_ZIP = 100


class Unreadable(Exception):
    """Why a submission has no text to grade."""


@dataclass(frozen=True, slots=True)
class Submission:
    """One file, which `read` reads or refuses with `Unreadable`. `place` is its path below the folder or zip named."""

    file: str
    place: str
    read: Callable[[], bytes]


class Collector:
    """Lists the submissions under some paths, without reading them.

    Zips stay open until `closing` ends. `skipped` are our own files, which may lie among the submissions.
    """

    def __init__(self, most_bytes: int, skipped: Collection[Path], closing: ExitStack) -> None:
        self._most, self._closing = most_bytes, closing
        self._skipped = {os.path.realpath(path) for path in skipped}

    def collect(self, paths: Sequence[Path]) -> list[Submission]:
        for path in paths:
            _require(path)
        return [each for path in dict.fromkeys(paths) if not _OURS.fullmatch(path.name) for each in self._named(path)]

    def _named(self, path: Path) -> Iterator[Submission]:
        if os.path.isdir(path):
            yield from self._folder(str(path), "")
        elif path.suffix.lower() == ".zip" and os.path.isfile(path):
            yield from self._class_zip(str(path), path.name)
        else:
            yield Submission(str(path), path.name, partial(self._file, str(path)))

    def _folder(self, folder: str, place: str) -> Iterator[Submission]:
        try:
            names = sorted(name for name in os.listdir(folder) if not _CLUTTER.fullmatch(name))
        except OSError as error:
            yield _refused(folder, place or folder, f"the folder cannot be opened: {error.strerror}")
            return
        if place and not names:
            yield _refused(folder, place, "the folder is empty")
        for name in names:
            path, below = os.path.join(folder, name), f"{place}/{name}" if place else name
            if os.path.islink(path):
                yield _refused(path, below, "it is a link to another file")
            elif os.path.realpath(path) in self._skipped:
                continue
            elif os.path.isdir(path):
                yield from self._folder(path, below)
            else:
                yield from self._or_its_entries(Submission(path, below, partial(self._file, path)))

    def _file(self, path: str) -> bytes:
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("it is a device or a pipe, which may never end")
            self._require_size(status.st_size)
            with open(path, "rb") as stream:
                return stream.read(status.st_size)
        except OSError as error:
            raise Unreadable(f"it cannot be opened: {error.strerror}") from None

    def _require_size(self, size: int) -> None:
        if size > self._most:
            raise Unreadable(f"it has {size:,} bytes, past the limit of {self._most:,}; --max-file-bytes raises it")

    def _class_zip(self, file: str, name: str) -> Iterator[Submission]:
        try:
            archive = self._closing.enter_context(zipfile.ZipFile(file))
        except _DAMAGED:
            yield _refused(file, name, "the zip is damaged")
            return
        entries, above = _entries(archive), f"{name}/" if CANVAS_NAME.fullmatch(name) else ""
        if not entries:
            yield _refused(file, name, "the zip is empty")
        for entry in entries:
            read = partial(self._entry, archive, entry)
            yield from self._or_its_entries(Submission(f"{file}/{entry.filename}", above + entry.filename, read))

    def _or_its_entries(self, found: Submission) -> list[Submission]:
        """A student's own zip is opened, and no zip inside that."""
        if not found.file.lower().endswith(".zip"):
            return [found]
        try:
            names = [entry.filename for entry in _entries(zipfile.ZipFile(io.BytesIO(found.read())))]
        except Unreadable:
            return [found]
        except _DAMAGED:
            return [_refused(found.file, found.place, "the zip is damaged")]
        if not 0 < len(names) <= _MOST_IN_A_STUDENTS_ZIP:
            cause = f"the zip holds {len(names):,} files, and a student's may hold 1 to {_MOST_IN_A_STUDENTS_ZIP}"
            return [_refused(found.file, found.place, cause)]
        return [
            Submission(f"{found.file}/{name}", f"{found.place}/{name}", partial(self._inner_entry, found, at))
            for at, name in enumerate(names)
        ]

    def _inner_entry(self, outer: Submission, at: int) -> bytes:
        try:
            archive = zipfile.ZipFile(io.BytesIO(outer.read()))
            return self._entry(archive, _entries(archive)[at])
        except (*_DAMAGED, IndexError):
            raise Unreadable("the zip is damaged") from None

    def _entry(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        path = PurePosixPath(entry.filename.replace("\\", "/"))
        if ".." in path.parts or path.is_absolute() or stat.S_ISLNK(entry.external_attr >> 16):
            raise Unreadable("it points outside its zip")
        if entry.filename.endswith("/"):
            raise Unreadable("the folder is empty")
        self._require_size(entry.file_size)
        # The other methods cannot be stopped at a size, so a false header could fill the memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("it is compressed with an unusual method; unpack the zip first")
        try:
            with archive.open(entry) as stream:
                return stream.read(entry.file_size + 1)
        except _DAMAGED:
            raise Unreadable("its zip entry is damaged or needs a password") from None


def _entries(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files, and the folders with nothing in them, each of which may be a student's."""
    kept = [each for each in archive.infolist() if not any(map(_CLUTTER.fullmatch, each.filename.split("/")))]
    filled = {f"{parent}/" for each in kept for parent in PurePosixPath(each.filename).parents}
    return sorted((each for each in kept if each.filename not in filled), key=lambda each: each.filename)


def _refused(file: str, place: str, cause: str) -> Submission:
    def read() -> bytes:
        raise Unreadable(cause)

    return Submission(file, place, read)


def _require(path: Path) -> None:
    if not os.path.lexists(path):
        near = (
            closest(path.name, sorted(os.listdir(path.parent)))
            if os.access(path.parent, os.R_OK) and path.parent.is_dir()
            else []
        )
        hint = f"did you mean `{path.parent / near[0]}`?" if near else "check its name and its folder"
        raise FileError(f"there is no file or folder `{path}`", hint=hint)
