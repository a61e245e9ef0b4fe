"""Lists the submissions in files, folders and zips, and whose each is. A zip is read in memory, and never unpacked."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from symprob.errors import FileError, closest
from symprob.phrases import listed

_CANVAS = re.compile(
    r"""
    (?: (?P<anonymous_late>LATE_)? (?P<anonymous>anon_[0-9A-Za-z]+)
      | (?P<name>.*?) (?: (?<=[0-9])_question_[1-9][0-9]*  # of a quiz, where the user's id is part of the name
                        | (?P<late>_LATE|_late)? _(?P<user_id>[1-9][0-9]*) ) )
    _ (?: (?P<upload>[1-9][0-9]*)_.+ | (?:text|link)\.\w+ )
    """,
    re.S | re.X,
)
_CLUTTER = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.git|\.ipynb_checkpoints")
_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_MOST_IN_A_STUDENTS_ZIP = 100


class Unreadable(Exception):
    """Why a submission has no text to grade."""


@dataclass(frozen=True, slots=True)
class Submission:
    """One file, which `read` reads or refuses with `Unreadable`.

    `place` is its path below the folder or zip that was named. `with_students` fills in whose it is.
    """

    file: str
    place: str
    read: Callable[[], bytes]
    student: str = ""
    user_id: str = ""
    is_late: bool = False
    is_from_canvas: bool = False


@dataclass(frozen=True, slots=True)
class _CanvasName:
    """What a name says if Canvas gave it. `path` is that of the file, folder or zip so named, without its ending."""

    name: str
    user_id: str
    is_late: bool
    upload: str
    path: str


def with_students(submissions: Sequence[Submission], plain_names: bool) -> tuple[list[Submission], list[str]]:
    """The submissions with their students, and notes. Files share a student only by Canvas's names, with a note."""
    read = [None if plain_names else _canvas_name(each) for each in submissions]
    doubted = _contradicted([each for each in read if each])
    trusted = [each if each and each.name not in doubted else None for each in read]
    people: list[Hashable] = [(each.name, each.user_id) if each else at for at, each in enumerate(trusted)]
    names = _distinct(dict(zip(people, map(_names_for, submissions, trusted), strict=True)))
    named = [
        replace(
            submission,
            student=names[person],
            user_id=canvas.user_id if canvas else "",
            is_late=bool(said and said.is_late),
            is_from_canvas=bool(canvas),
        )
        for submission, person, said, canvas in zip(submissions, people, read, trusted, strict=True)
    ]
    notes = []
    if apart := [each.place for each, said, canvas in zip(submissions, read, trusted, strict=True) if said != canvas]:
        notes.append(f"{listed(apart)} look like Canvas's names, but their ids clash, so each is its own student")
    if shared := [names[person] for person, count in Counter(people).items() if count > 1]:
        notes.append(
            f"Canvas's names give several files to {listed(shared)}; if those are different people's, use --plain-names"
        )
    return named, notes


def _canvas_name(submission: Submission) -> _CanvasName | None:
    """The outermost, since a student chooses the names inside their own zip."""
    for part in re.finditer("[^/]+", submission.place):
        if found := _CANVAS.fullmatch(part[0]):
            path = submission.file.removesuffix(submission.place[part.end() :])
            name, is_late = found["anonymous"] or found["name"], bool(found["late"] or found["anonymous_late"])
            return _CanvasName(name, found["user_id"] or "", is_late, found["upload"] or "", os.path.splitext(path)[0])
    return None


def _contradicted(found: Sequence[_CanvasName]) -> set[str]:
    """The names that Canvas cannot have given: there a user has one name, and an upload is one file."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    paths: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for each in found:
        names[each.user_id].add(each.name)
        paths[each.name, each.user_id, each.upload].add(each.path)
    renamed = {name for user_id, some in names.items() if user_id and len(some) > 1 for name in some}
    return renamed | {name for (name, *_), some in paths.items() if len(some) > 1}


def _names_for(submission: Submission, canvas: _CanvasName | None) -> list[str]:
    """What its student could be called, shortest first."""
    if canvas:
        return [canvas.name or canvas.user_id, f"{canvas.name}_{canvas.user_id}".strip("_")]
    parts = submission.file.replace(os.sep, "/").split("/")
    longer = ["/".join(parts[-count:]) for count in range(submission.place.count("/") + 2, len(parts) + 1)]
    return [os.path.splitext(submission.place)[0], submission.place, *longer]


def _distinct(choices: Mapping[Hashable, Sequence[str]]) -> dict[Hashable, str]:
    """For each person the first of their names that nobody else could have. A spreadsheet ignores letter case."""
    claims = Counter(name for names in choices.values() for name in {each.casefold() for each in names})
    chosen = {}
    for person, names in choices.items():
        name, copy = next((each for each in names if claims[each.casefold()] == 1), ""), 0
        while not name:  # as for two entries of one name in a zip
            copy += 1
            if not claims[f"{names[-1]} ({copy})".casefold()]:
                name = f"{names[-1]} ({copy})"
                claims[name.casefold()] = 1
        chosen[person] = name
    return chosen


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
        return [each for path in dict.fromkeys(paths) for each in self._named(path)]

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
        entries, above = _entries(archive), f"{name}/" if _CANVAS.fullmatch(name) else ""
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
            return [_refused(found.file, found.place, f"the zip holds {len(names):,} files")]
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
