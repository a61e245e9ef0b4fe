"""Marks as data, in words and in files: a class's summary, a gradebook, feedback, and Gradescope's results.

The data are plain, so that they can cross from a worker. Each file appears whole or not at all.
"""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from symprob.apps.grade.submissions import Submission
from symprob.io.files import naming, whole_file
from symprob.phrases import counted
from symprob.render.screen import visible
from symprob.teaching.check.mistakes import WORDS

Status: TypeAlias = Literal["correct", "wrong", "review", "missing"]
_STATUSES: tuple[Status, ...] = ("correct", "wrong", "review", "missing")

_MOST_MISTAKES = 5
_MOST_LISTED = 30
_LONGEST_REASON = 160


@dataclass(frozen=True)
class Mark:
    """One question of one submission. `line` and `chain` are those of the chain that counted."""

    query: str
    status: Status
    reason: str = ""
    first_wrong: int | None = None
    mistake: str = ""
    line: int | None = None
    chain: str = ""


@dataclass(frozen=True)
class StrayLine:
    """A line that counts for no question, and is wrong or could not be read."""

    line: int
    text: str
    reason: str


@dataclass(frozen=True)
class Graded:
    """One submission: a mark for each question, and remarks on its other lines."""

    marks: tuple[Mark, ...]
    remarks: tuple[StrayLine, ...] = ()
    cause: str = ""  # why none of it was graded

    @classmethod
    def refused(cls, queries: Sequence[str], cause: str) -> "Graded":
        """A submission that was not graded, with every question left for review."""
        return cls(tuple(Mark(query, "review", cause) for query in queries), cause=cause)

    @property
    def review(self) -> bool:
        """Whether a person should look at it."""
        return bool(self.remarks) or any(mark.status == "review" for mark in self.marks)

    @property
    def correct(self) -> int:
        return sum(mark.status == "correct" for mark in self.marks)

    def review_reasons(self) -> list[str]:
        """One line for each thing to look at."""
        if self.cause:
            return [self.cause]
        marks = [f"question {at}: {mark.reason}" for at, mark in enumerate(self.marks, 1) if mark.status == "review"]
        remarks = [f"line {remark.line} {remark.reason}" for remark in self.remarks]
        return [reason.partition("\n")[0] for reason in marks + remarks]

    def to_dict(self, file: str) -> dict[str, object]:
        questions = [{"query": m.query, "status": m.status, "first_wrong": m.first_wrong} for m in self.marks]
        return {"file": file, "questions": questions, "review": self.review}


MarksWriter: TypeAlias = Callable[[Submission, Graded], None]

_DEVICES = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")  # which Windows keeps for itself
_LONGEST_NAME = 50


def _mark_lines(mark: Mark) -> Iterator[str]:
    if mark.chain:
        yield f"line {mark.line}: {mark.chain}"
    yield from mark.reason.splitlines()


def _remark_lines(remark: StrayLine) -> Iterator[str]:
    yield f"line {remark.line}: {remark.text}"
    yield from (f"  {line}" for line in f"it {remark.reason}".splitlines())


def _feedback(submission: Submission, result: Graded) -> Iterator[str]:
    yield f"{submission.student}: {result.correct} of {len(result.marks)} correct"
    if result.cause:
        yield from ("", f"This file was not graded: {result.cause}.")
        return
    for at, mark in enumerate(result.marks, 1):
        yield from (
            "",
            f"{at}. {mark.query}: {'to be looked at by a person' if mark.status == 'review' else mark.status}",
        )
        yield from (f"   {line}" for line in _mark_lines(mark))
    if result.remarks:
        yield from ("", "Other lines")
        yield from (f"   {line}" for remark in result.remarks for line in _remark_lines(remark))


class Summary:
    """The class in a few lines. It keeps counts only, so that its size does not grow with the class."""

    def __init__(self, queries: Sequence[str]) -> None:
        self._queries = queries
        self._statuses: Counter[tuple[int, str]] = Counter()
        self._mistakes: Counter[tuple[int, str]] = Counter()
        self._listed: list[str] = []
        self._total = self._to_review = 0

    def add(self, submission: Submission, result: Graded) -> None:
        self._total += 1
        self._statuses.update((at, mark.status) for at, mark in enumerate(result.marks, 1))
        self._mistakes.update((at, mark.mistake) for at, mark in enumerate(result.marks, 1) if mark.mistake)
        self._to_review += result.review
        if result.review and self._to_review <= _MOST_LISTED:
            reasons = [
                r if len(r) <= _LONGEST_REASON else f"{r[:_LONGEST_REASON]} ..." for r in result.review_reasons()
            ]
            self._listed += [f"  {submission.place}", *(f"    {reason}" for reason in reasons[:_MOST_MISTAKES])]

    def lines(self) -> Iterator[str]:
        yield f"{counted(self._total, 'submission')}, {self._to_review:,} to review"
        yield from ("", "".join(f"{status:>9}" for status in _STATUSES) + "  question")
        for at, query in enumerate(self._queries, 1):
            yield "".join(f"{self._statuses[at, status]:>9,}" for status in _STATUSES) + f"  {at}. {query}"
        if self._mistakes:
            yield from ("", "Commonest mistakes")
            for (at, name), count in sorted(self._mistakes.items(), key=lambda e: (-e[1], e[0]))[:_MOST_MISTAKES]:
                yield f"{count:>5,}  question {at}: {WORDS[name]}"
        if self._listed:
            yield from ("", "To review", *self._listed)
        if self._to_review > _MOST_LISTED:
            yield f"  and {self._to_review - _MOST_LISTED:,} more; --gradebook lists them all"


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{visible(line)}\n" for line in lines)


def _cell(text: str) -> str:
    """The text, defused: a spreadsheet runs a cell that starts like a formula, and some split a row at `;`."""
    return re.sub(r"(?:^|(?<=;))(?=\s*[-=+@＝＋－＠])", "'", visible(text))


@contextmanager
def gradebook(path: Path, queries: Sequence[str]) -> Iterator[MarksWriter]:
    """Writes a CSV file with a row for each submission."""
    with whole_file(path, "utf-8-sig") as stream:  # without the mark, Excel guesses another encoding

        def write(*cells: str) -> None:
            with naming(path):
                csv.writer(stream).writerow(map(_cell, cells))

        def add(submission: Submission, result: Graded) -> None:
            who = submission.student, submission.user_id, "yes" if submission.is_late else "no", submission.file
            review = "yes" if result.review else "no", " | ".join(result.review_reasons())
            write(*who, *(mark.status for mark in result.marks), str(result.correct), *review)

        questions = (f"{at}. {query}" for at, query in enumerate(queries, 1))
        write("student", "user_id", "late", "file", *questions, "correct", "review", "why")
        yield add


@contextmanager
def feedback_folder(folder: Path) -> Iterator[MarksWriter]:
    """Writes a text file for each submission, named after its student."""
    taken: set[str] = set()

    def add(submission: Submission, result: Graded) -> None:
        path = folder / f"{_free_name(submission, taken)}.feedback.txt"
        with whole_file(path) as stream, naming(path):
            stream.write(_text(_feedback(submission, result)))

    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    yield add


def _free_name(submission: Submission, taken: set[str]) -> str:
    """Distinct even where the file system ignores letter case and the form of accents."""
    stem = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFKC", submission.student))[:_LONGEST_NAME].strip("_-")
    user_id = submission.user_id[:20]
    stem = "_".join(filter(None, [stem.removesuffix(f"_{user_id}") or "student", user_id]))
    name, copy = stem, 1
    while name.casefold() in taken or _DEVICES.fullmatch(name):
        copy += 1
        name = f"{stem}-{copy}"
    taken.add(name.casefold())
    return name


@contextmanager
def gradescope(path: Path, points: float) -> Iterator[MarksWriter]:
    """Writes results.json. Gradescope runs once for each student, so all the files are taken as one student's."""
    files: list[tuple[str, Graded]] = []
    with whole_file(path) as stream:
        yield lambda submission, result: files.append((submission.place, result))
        with naming(path):
            stream.write(json.dumps(_results(files, points), indent=2) + "\n")


def _results(files: Sequence[tuple[str, Graded]], points: float) -> dict[str, object]:
    is_all_graded = not any(result.cause for _, result in files)
    marks = [_merged(each, is_all_graded) for each in zip(*(result.marks for _, result in files), strict=True)]
    notes = []
    if any(mark.status == "review" for mark in marks):
        notes.append("This score is not final: an answer marked (to review) counts 0 until a person has graded it.")
    if len(files) > 1:
        notes.append(f"Graded together: {', '.join(name for name, _ in files)}")
    notes += [f"{name} was not graded: {result.cause}" for name, result in files if result.cause]
    notes += [line for _, result in files for remark in result.remarks for line in _remark_lines(remark)]
    tests = [_test(at, mark, points) for at, mark in enumerate(marks, 1)]
    return {
        "score": sum(_score(mark, points) for mark in marks),
        "output": _text(notes),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": tests,
        "extra_data": {"review": any(r.review for _, r in files) or any(mark.status == "review" for mark in marks)},
    }


def _merged(marks: Sequence[Mark], is_all_graded: bool) -> Mark:
    """One question across a student's files, which have no order to say which attempt is the last."""
    answered = [mark for mark in marks if mark.chain]
    if len({mark.status for mark in answered}) > 1:
        return replace(answered[0], status="review", reason="several files answer it, with different results")
    if answered and answered[0].status == "wrong" and not is_all_graded:
        return replace(answered[0], status="review", reason="a file that was not graded may hold another answer")
    return next(iter(answered or [mark for mark in marks if mark.status == "review"] or marks))


def _score(mark: Mark, points: float) -> float:
    return points if mark.status == "correct" else 0


def _test(at: int, mark: Mark, points: float) -> dict[str, object]:
    name, opening = visible(mark.query), str(mark.status)
    if mark.status == "review":
        name, opening = f"{name} (to review)", "A person will look at this answer; its score is not final."
    return {
        "number": str(at),
        "name": name,
        "score": _score(mark, points),
        "max_score": points,
        "output": _text([opening, *_mark_lines(mark)]),
        "output_format": "text",
        "tags": [mark.status],
    }
