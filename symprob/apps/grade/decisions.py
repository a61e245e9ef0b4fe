"""A reviewer's decisions, and the file beside the problem that keeps them.

Each is kept with the work and the question that it was made on. It holds while both are the same, and is otherwise
outdated. An outdated one is never removed, so it holds again if the work or the question comes back.
"""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, get_args

from symprob.apps.grade.marks import SheetQuestion, Status
from symprob.apps.grade.points import points_text, read_points
from symprob.apps.grade.submissions import DECISIONS_ENDING
from symprob.apps.grade.together import HandedIn, digest_of
from symprob.errors import FileError
from symprob.io.files import naming, whole_file

_FORMAT, _VERSION = "symprob review", 1
_LONGEST_WAIT = 10  # seconds, for another process to finish saving
_WAY_OUT = "it is left as it is; mend it, or move it away to grade without those decisions"

_Field = TypeVar("_Field")


@dataclass(frozen=True, slots=True)
class Ruling:
    """What a reviewer decided. With no `status` the grader's stands, and with no `points` the status gives them."""

    status: Status | None = None
    points: Fraction | None = None
    comment: str = ""

    @classmethod
    def read(cls, data: object) -> "Ruling":
        """From JSON. Raises `ValueError` if it is malformed."""
        if not isinstance(data, dict) or not {"status", "points", "comment"} <= data.keys():
            raise ValueError("a decision has `status`, `points` and `comment`")
        status, points = data["status"], data["points"]
        if status is not None and status not in get_args(Status):
            raise ValueError(f"`status` is one of {', '.join(get_args(Status))}")
        if points is not None and (points := read_points(_field(data, "points", str))) is None:
            raise ValueError("points are a number such as 2, 0.5 or 1/3")
        if points is not None and status in (None, "review"):
            raise ValueError("points go with a status other than review")
        return cls(status, points, _field(data, "comment", str))

    def to_dict(self) -> dict[str, object]:
        points = None if self.points is None else points_text(self.points)
        return {"status": self.status, "points": points, "comment": self.comment}


@dataclass(frozen=True, slots=True)
class QuestionTrace:
    """Enough of a question to find it in a later sheet. `wording` is the digest of its statements, if it has any."""

    problem: str
    part: str
    query: str
    key: str
    wording: str
    repeat: int  # how many earlier questions are the same in all of the above
    number: int
    sheet: str  # a short digest of each question that the sheet had


@dataclass(frozen=True, slots=True)
class SavedRuling:
    """A decision and what it was made on. `student` is an id, `work` a digest, and `worth` the question's points."""

    student: str
    work: str
    question: QuestionTrace
    worth: str
    ruling: Ruling


@dataclass(frozen=True, slots=True)
class Standing:
    """A decision that bears on a question. `change` is what has changed since, if anything."""

    saved: SavedRuling
    change: str = ""


def traces_of(questions: Sequence[SheetQuestion]) -> tuple[QuestionTrace, ...]:
    seen: Counter[tuple[str, str, str, str, str]] = Counter()
    identities = []
    for each in questions:
        words = [each.setup.split(), each.statement.split()]
        same = each.problem, each.part, each.query, each.key, _short_digest(words) if any(words) else ""
        identities.append((*same, seen[same]))
        seen[same] += 1
    sheet = " ".join(map(_short_digest, identities))
    return tuple(QuestionTrace(*each, number, sheet) for number, each in enumerate(identities, 1))


def _short_digest(value: object) -> str:
    return digest_of(json.dumps(value).encode())[:10]


# Ways to find a question among those that are new to a sheet, the surest first, and whether it then has only another
# label. A false value finds nothing.
_LIKENESSES: tuple[tuple[Callable[[QuestionTrace], Hashable], bool], ...] = (
    (lambda q: (q.query, q.key, q.wording, q.repeat, "" if q.wording else q.problem), True),
    (lambda q: (q.problem, q.part, q.query), False),
    (lambda q: q.wording, False),
    (lambda q: (q.problem or q.part) and (q.problem, q.part), False),
    (lambda q: q.query, False),
    (lambda q: q.number, False),
    (lambda q: not (q.problem or q.part), False),
)


@lru_cache(maxsize=1024)
def _found_again(old: QuestionTrace, traces: tuple[QuestionTrace, ...]) -> tuple[list[int], bool]:
    """The places that the question may have now, and whether it is unchanged."""
    before, now = old.sheet.split(), traces[0].sheet.split()
    if (own := _short_digest([old.problem, old.part, old.query, old.key, old.wording, old.repeat])) in now:
        return [now.index(own)], True
    new = [at for at, each in enumerate(now) if each not in before]
    for likeness, is_unchanged in _LIKENESSES:
        if (sign := likeness(old)) and (places := [at for at in new if likeness(traces[at]) == sign]):
            return places, is_unchanged and len(places) == 1
    return [], False


def standings(saved: Sequence[SavedRuling], work: HandedIn, worths: Sequence[Fraction]) -> list[list[Standing]]:
    """For each question, those of the student's decisions that bear on it. The one that counts is the last."""
    found: list[list[Standing]] = [[] for _ in worths]
    if not saved:
        return found
    traces, digest = traces_of([mark.question for mark, _ in work.marks]), work.digest
    for each in saved:
        places, is_unchanged = _found_again(each.question, traces)
        for at in places:
            is_worth_the_same = each.ruling.points is None or each.worth == points_text(worths[at])
            change = "the work" if each.work != digest else "" if is_unchanged and is_worth_the_same else "the question"
            found[at].append(Standing(each, change))
    return [sorted(some, key=lambda each: not each.change) for some in found]


def decisions_path(problem: Path) -> Path:
    return problem.parent / f"{problem.stem}{DECISIONS_ENDING}"


class DecisionsFile:
    """The decisions as they were last read. A file that is damaged or too new raises `FileError`, and is left alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.revision = ""  # changes whenever the decisions do
        self._saved: dict[str, list[SavedRuling]] = {}
        self.refresh()

    def __len__(self) -> int:
        return sum(map(len, self._saved.values()))

    def on(self, work: HandedIn) -> list[SavedRuling]:
        """The decisions on this student, the oldest first."""
        return [each for name in (*work.student.other_names, work.student.id) for each in self._saved.get(name, ())]

    def refresh(self) -> None:
        """Reads what other processes have saved."""
        try:
            if os.path.lexists(self.path) and not os.path.isfile(self.path):
                raise FileError(f"`{self.path}` is not a file of decisions", hint=_WAY_OUT)
            data = self.path.read_bytes()
        except FileNotFoundError:
            self._saved, self.revision = {}, ""
        except OSError as error:
            raise FileError(f"`{self.path}` cannot be read: {error.strerror}", hint=_WAY_OUT) from None
        else:
            if digest_of(data) != self.revision:
                self._saved, self.revision = self._parsed(data), digest_of(data)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Brings the decisions up to date, and keeps other processes from saving meanwhile."""
        from filelock import FileLock, Timeout

        path = Path(os.path.realpath(self.path))
        lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=_LONGEST_WAIT)
        with naming(self.path):
            try:
                lock.acquire()
            except Timeout:
                raise FileError(f"another process is holding `{self.path}`", hint="try again") from None
        try:
            self.refresh()
            yield
        finally:
            lock.release()

    def save(self, removed: Sequence[SavedRuling], added: Sequence[SavedRuling]) -> None:
        """Makes the whole change or none of it. Call it while the file is `locked`."""
        gone = set(removed)
        saved = {name: [each for each in some if each not in gone] for name, some in self._saved.items()}
        for each in added:
            saved.setdefault(each.student, []).append(each)
        lines = ",".join(f"\n  {_line(each)}" for some in saved.values() for each in some)
        text = f'{{"format": "{_FORMAT}", "version": {_VERSION}, "decisions": [{lines}\n]}}\n'
        with whole_file(Path(os.path.realpath(self.path))) as stream, naming(self.path):
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        self._saved, self.revision = saved, digest_of(text.encode())

    def _parsed(self, data: bytes) -> dict[str, list[SavedRuling]]:
        saved: defaultdict[str, list[SavedRuling]] = defaultdict(list)
        where = ""
        try:
            whole = json.loads(data)
            if _field(whole, "format", str) != _FORMAT or _field(whole, "version", int) < 1:
                raise ValueError("it does not state its format")
            if whole["version"] > _VERSION:
                fault = f"`{self.path}` is in format version {whole['version']}, and this symprob reads {_VERSION}"
                raise FileError(fault, hint="it is left as it is; upgrade symprob")
            for at, entry in enumerate(_field(whole, "decisions", list), 1):
                where = f" at decision {at}"
                each = _entry(entry)
                saved[each.student].append(each)
        except (ValueError, RecursionError) as error:
            raise FileError(f"`{self.path}` is damaged{where}: {error}", hint=_WAY_OUT) from None
        return saved


def _line(saved: SavedRuling) -> str:
    question = {each.name: getattr(saved.question, each.name) for each in fields(QuestionTrace)}
    made_on = {"work": saved.work, "worth": saved.worth, "question": question}
    return json.dumps({"student": saved.student, **saved.ruling.to_dict(), **made_on})


def _entry(data: object) -> SavedRuling:
    question = _field(data, "question", dict)
    problem, part, query, key, wording, sheet = (
        _field(question, name, str) for name in ("problem", "part", "query", "key", "wording", "sheet")
    )
    repeat, number = (_field(question, name, int) for name in ("repeat", "number"))
    trace = QuestionTrace(problem, part, query, key, wording, repeat, number, sheet)
    student, work, worth = (_field(data, name, str) for name in ("student", "work", "worth"))
    return SavedRuling(student, work, trace, worth, Ruling.read(data))


def _field(data: object, name: str, kind: type[_Field]) -> _Field:
    if not isinstance(data, dict) or type(value := data.get(name)) is not kind:
        raise ValueError(f"`{name}` is missing or of the wrong type")
    return value
