"""One mark for each question from all of a student's files, which have no order to say which attempt is the last."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from symprob.apps.grade.marks import Graded, Mark
from symprob.apps.grade.students import Student, own_name
from symprob.apps.grade.submissions import Submission


@dataclass(frozen=True)
class GradedFile:
    """A file and its marks. `digest` is that of its content, or of the cause if it cannot be read."""

    file: Submission
    graded: Graded
    digest: str

    @property
    def is_pdf(self) -> bool:
        return self.file.place.lower().endswith(".pdf")


@dataclass(frozen=True)
class HandedIn:
    """All that one student handed in. `marks` has, for each question, the mark that counts and the file it is from."""

    student: Student
    files: tuple[GradedFile, ...]
    marks: tuple[tuple[Mark, GradedFile], ...]

    @classmethod
    def of(cls, student: Student, files: Sequence[GradedFile]) -> "HandedIn":
        marks = zip(*(each.graded.marks for each in files), strict=True)
        return cls(student, tuple(files), tuple(_counting(list(zip(each, files, strict=True))) for each in marks))

    @property
    def digest(self) -> str:
        """Of the work alone, whatever its files are called."""
        return digest_of(" ".join(sorted(each.digest for each in self.files)).encode())

    @property
    def cause(self) -> str:
        """Why nothing was graded, if so."""
        return self.files[0].graded.cause if all(each.graded.cause for each in self.files) else ""


_Found = tuple[Mark, GradedFile]


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def _counting(found: Sequence[_Found]) -> _Found:
    # What was read best comes first, so a report speaks before its PDF.
    found = sorted(found, key=lambda each: (bool(each[1].graded.cause), not each[0].answer, each[1].is_pdf))
    marked = [each for each in found if each[0].status not in ("review", "missing")]
    doubted = [each for each in found if each[0].status == "review" and not any(_is_a_copy(each, m) for m in marked)]
    if not marked:
        mark, file = next(iter(doubted or found))
        if file.graded.cause and not found[0][1].graded.cause:
            mark = _to_review(mark, f"the answer may be in {file.file.place}")
        elif doubted and not (mark.answer or mark.chain) and len(doubted) < len(found):
            mark = replace(mark, reason=f"{file.file.place}: {mark.reason}", hint=f"{file.file.place}: {mark.hint}")
        return mark, file
    mark, file = marked[0]
    answers = marked + [each for each in doubted if each[0].answer or each[0].chain]
    if len({(each.status, each.is_a_slip) for each, _ in answers}) > 1:
        results = ", ".join(f"{each.answer or 'one'} in {where.file.place}" for each, where in answers)
        return _to_review(mark, f"several files answer it, with different results: {results}"), file
    if doubted and mark.status == "wrong":
        return _to_review(mark, f"{doubted[0][1].file.place} may hold another answer"), file
    return mark, file


def _is_a_copy(doubted: _Found, marked: _Found) -> bool:
    """Whether the first is a PDF made from the second's file, as far as their names or their answers tell."""
    (mark, file), (source_mark, source) = doubted, marked
    if not file.is_pdf or source.is_pdf:
        return False
    stem, source_stem = (os.path.splitext(own_name(each.file))[0] for each in (file, source))
    return stem == source_stem or (bool(mark.answer) and mark.answer == source_mark.answer)


def _to_review(mark: Mark, reason: str) -> Mark:
    return replace(mark, status="review", reason=reason, hint=reason, first_wrong=None, mistake="", is_a_slip=False)
