"""Whose each file is: by the names in Canvas's download, by its folder, or else by itself."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from symprob.apps.grade.submissions import CANVAS_NAME, Submission
from symprob.phrases import listed

_RESUBMITTED = re.compile(r"(?:-[0-9]+| \([0-9]+\))$")  # which Canvas or a browser adds to a name that is taken


@dataclass(frozen=True, slots=True)
class Student:
    """One person and their files. `id` picks their numbers and finds the decisions on their work.

    `other_names` are those that they would have beside other classmates.
    """

    name: str
    id: str
    files: tuple[Submission, ...]
    user_id: str = ""
    is_late: bool = False
    is_from_canvas: bool = False
    other_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _CanvasName:
    """What a name says if Canvas gave it. `path` is that of the file, folder or zip so named, without its ending."""

    name: str
    user_id: str
    is_late: bool
    upload: str
    path: str


def students_of(
    submissions: Sequence[Submission], plain_names: bool = False, by_folder: bool = False
) -> tuple[list[Student], list[str]]:
    """The students in the order of their first files, and notes on whose files were taken or kept together."""
    read = [None if plain_names else _canvas_name(each) for each in submissions]
    doubted = _contradicted([each for each in read if each])
    trusted = [each if each and each.name not in doubted else None for each in read]
    folders = _own_folders(submissions)
    owned: defaultdict[Hashable, list[int]] = defaultdict(list)
    choices: dict[Hashable, Sequence[str]] = {}
    for at, (file, canvas, folder) in enumerate(zip(submissions, trusted, folders, strict=True)):
        person: Hashable = (canvas.name, canvas.user_id) if canvas else folder if by_folder else at
        owned[person].append(at)
        choices[person] = _tails(folder, 1) if by_folder and not canvas else _names_for(file, canvas)
    students = []
    for person, name in _distinct(choices).items():
        canvas, files = trusted[owned[person][0]], tuple(submissions[at] for at in owned[person])
        user_id = canvas.user_id if canvas else ""
        is_late = any(said.is_late for at in owned[person] if (said := read[at]))
        others = () if user_id else tuple(each for each in choices[person] if each != name)
        students.append(Student(name, user_id or name, files, user_id, is_late, bool(canvas), others))
    notes = []
    if apart := [each.place for each, said, canvas in zip(submissions, read, trusted, strict=True) if said != canvas]:
        notes.append(f"{listed(apart)} look like Canvas's names, but their ids clash, so each is its own student")
    if shared := [each.name for each in students if len(each.files) > 1]:
        way_out = "leave out --by-folder" if by_folder else "use --plain-names"
        notes.append(f"several files are graded together for {listed(shared)}; if they are not one person's, {way_out}")
    if not (by_folder or plain_names):
        notes += _seeming_to_belong([(f, d) for f, d, said in zip(submissions, folders, read, strict=True) if not said])
    return students, notes


def as_one_student(students: Sequence[Student], given_id: str) -> Student:
    """The one student whose files these all are, with the id that was given for them, if any."""
    first = next((each for each in students if each.is_from_canvas), students[0])
    one = replace(first, files=tuple(file for each in students for file in each.files))
    if not given_id:
        return one
    if first.is_from_canvas:
        return replace(one, id=given_id, other_names=(first.id,))
    return replace(one, name=given_id, id=given_id, other_names=())


def own_name(file: Submission) -> str:
    """The file's name as its student gave it, without what an upload adds."""
    name = file.place.rpartition("/")[2]
    if (found := CANVAS_NAME.fullmatch(name)) and found["upload"]:
        name = name[found.end("upload") + 1 :]
    stem, ending = os.path.splitext(name)
    return _RESUBMITTED.sub("", stem) + ending.lower()


def _canvas_name(submission: Submission) -> _CanvasName | None:
    """The outermost, since a student chooses the names inside their own zip."""
    for part in re.finditer("[^/]+", submission.place):
        if found := CANVAS_NAME.fullmatch(part[0]):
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


def _own_folders(submissions: Sequence[Submission]) -> list[str]:
    """For each file the path of its outermost folder or zip in the class. With none, its own without the ending."""
    roots = [_slashed(each.file).removesuffix(_slashed(each.place)) for each in submissions]
    paths = [_slashed(each.place).split("/") for each in submissions]
    below: defaultdict[str, list[list[str]]] = defaultdict(list)
    for root, path in zip(roots, paths, strict=True):
        below[root].append(path)
    depths = {root: _wrapping(some) for root, some in below.items()}
    folders = []
    for root, path in zip(roots, paths, strict=True):
        folder = root + "/".join(path[: depths[root] + 1])
        is_a_file = len(path) == depths[root] + 1 or folder.lower().endswith(".zip")
        folders.append(os.path.splitext(folder)[0] if is_a_file else folder)
    return folders


def _wrapping(paths: Sequence[Sequence[str]]) -> int:
    """How many folders wrap the whole class, as when its folder was zipped."""
    depth = 0
    while all(len(path) > depth + 1 and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return depth if len({path[depth] for path in paths if len(path) > depth + 1}) > 1 else 0


def _seeming_to_belong(files: Sequence[tuple[Submission, str]]) -> list[str]:
    """A note on files of different kinds that share a folder or a name, such as a report and its PDF."""
    endings: defaultdict[str, set[str]] = defaultdict(set)
    for file, folder in files:
        endings[folder].add(os.path.splitext(file.place)[1].lower())
    if not (places := [file.place for file, folder in files if len(endings[folder]) > 1]):
        return []
    return [
        f"{listed(places)} are each graded as a student of their own; "
        "if the files that share a folder or a name are one student's, use --by-folder"
    ]


def _names_for(submission: Submission, canvas: _CanvasName | None) -> list[str]:
    """What its student could be called, shortest first."""
    if canvas:
        return [canvas.name or canvas.user_id, f"{canvas.name}_{canvas.user_id}".strip("_")]
    longer = _tails(_slashed(submission.file), submission.place.count("/") + 2)
    return [os.path.splitext(submission.place)[0], submission.place, *longer]


def _tails(path: str, fewest: int) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[-count:]) for count in range(fewest, len(parts) + 1)]


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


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
