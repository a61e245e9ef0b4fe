"""Marks for the teacher: a summary, JSON, a gradebook, and Canvas's import. A file appears whole or not at all."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias, get_args

from symprob.apps.grade.marks import SheetQuestion, Status
from symprob.apps.grade.points import points_decimal, points_number
from symprob.apps.grade.scores import Score, Scorecard, short_names, titled
from symprob.io.files import naming, whole_file
from symprob.phrases import counted
from symprob.render.screen import visible
from symprob.teaching.check.mistakes import WORDS

MarksWriter: TypeAlias = Callable[[Scorecard], None]

_MOST_MISTAKES = 5
_MOST_LISTED = 10
_MOST_REASONS = 3
_LONGEST_REASON = 110


def json_entries(card: Scorecard) -> list[dict[str, object]]:
    """An entry for each of the student's files, all with the same marks."""
    files = [each.file for each in card.work.student.files]
    marks = {"questions": [_json_question(score) for score in card.scores], "review": card.review}
    return [{"file": file} | marks | ({"graded_together": files} if len(files) > 1 else {}) for file in files]


def _json_question(score: Score) -> dict[str, object]:
    mark, question = score.mark, score.mark.question
    return {
        "query": question.query,
        "status": mark.status,
        "first_wrong": mark.first_wrong,
        "problem": question.problem or None,
        "part": question.part or None,
        "answer": mark.answer or None,
        "points": None if score.points is None else points_number(score.points),
        "max_points": points_number(score.worth),
    }


def _called(name: str) -> str:
    return f"question {name}" if name.isdecimal() else name


def _review_reasons(card: Scorecard, names: Sequence[str]) -> list[str]:
    """One line for each thing to look at. Questions with the same reason share it."""
    if card.cause:
        return [card.cause]
    questions: dict[str, list[str]] = {}
    for name, score in zip(names, card.scores, strict=True):
        if score.mark.status == "review":
            questions.setdefault(score.mark.reason.partition("\n")[0], []).append(_called(name))
    return [f"{', '.join(some)}: {reason}" for reason, some in questions.items()]


class Summary:
    """The class in a few lines. It keeps counts only, so that its size does not grow with the class."""

    def __init__(self, questions: Sequence[SheetQuestion]) -> None:
        self._questions, self._names = questions, short_names(questions)
        self._statuses: Counter[tuple[int, str]] = Counter()
        self._mistakes: Counter[tuple[int, str]] = Counter()
        self._listed: list[str] = []
        self._total = self._files = self._to_review = self._decided = self._outdated = 0

    def add(self, card: Scorecard) -> None:
        marks = [score.mark for score in card.scores]
        self._total += 1
        self._files += len(card.work.files)
        self._statuses.update((at, mark.status) for at, mark in enumerate(marks))
        self._mistakes.update((at, mark.mistake) for at, mark in enumerate(marks) if mark.mistake)
        self._decided += sum(bool(score.ruling) for score in card.scores)
        self._outdated += sum(bool(score.outdated) for score in card.scores)
        self._to_review += card.review
        if card.review and self._to_review <= _MOST_LISTED:
            student, reasons = card.work.student, _review_reasons(card, self._names)
            self._listed.append(f"  {student.name if len(student.files) > 1 else student.files[0].place}")
            self._listed += [
                f"    {each if len(each) <= _LONGEST_REASON else each[:_LONGEST_REASON] + ' ...'}"
                for each in reasons[:_MOST_REASONS]
            ]
            if len(reasons) > _MOST_REASONS:
                self._listed.append(f"    and {len(reasons) - _MOST_REASONS:,} more")

    def lines(self) -> Iterator[str]:
        files = f" in {self._files:,} files" if self._files > self._total else ""
        yield f"{counted(self._total, 'submission')}{files}, {self._to_review:,} to review"
        if self._decided or self._outdated:
            outdated = f", and {self._outdated:,} outdated by a change" if self._outdated else ""
            yield f"{counted(self._decided, 'decision')} applied{outdated}"
        yield from ("", "".join(f"{status:>9}" for status in get_args(Status)) + "  question")
        for at, (name, question) in enumerate(zip(self._names, self._questions, strict=True)):
            counts = "".join(f"{self._statuses[at, status]:>9,}" for status in get_args(Status))
            yield f"{counts}  {titled(name, question.query)}"
        if self._mistakes:
            yield from ("", "Commonest mistakes")
            for (at, mistake), count in sorted(self._mistakes.items(), key=lambda e: (-e[1], e[0]))[:_MOST_MISTAKES]:
                yield f"{count:>5,}  {_called(self._names[at])}: {WORDS.get(mistake, mistake)}"
        if self._listed:
            yield from ("", "To review, with --review", *self._listed)
        if self._to_review > _MOST_LISTED:
            yield f"  and {self._to_review - _MOST_LISTED:,} more; --gradebook lists them all"


def _cell(text: str) -> str:
    """The text, defused: a spreadsheet runs a cell that starts like a formula, and some split a row at `;`."""
    return re.sub(r"(?:^|(?<=;))(?=\s*[-=+@＝＋－＠])", "'", visible(text))


@contextmanager
def _csv_file(path: Path) -> Iterator[Callable[..., None]]:
    with whole_file(path, "utf-8-sig") as stream:  # without the mark, Excel guesses another encoding

        def write(*cells: str) -> None:
            with naming(path):
                csv.writer(stream).writerow(map(_cell, cells))

        yield write


def _final_total(card: Scorecard) -> str:
    """Empty while anything is to be reviewed, so that nobody takes part of a total for the whole."""
    return "" if card.review else points_decimal(card.total)


@contextmanager
def gradebook(path: Path, questions: Sequence[SheetQuestion]) -> Iterator[MarksWriter]:
    """Writes a CSV file with a row for each file. The rows of one student have the same marks, and say so."""
    names = short_names(questions)
    with _csv_file(path) as write:

        def add(card: Scorecard) -> None:
            student, statuses = card.work.student, [score.mark.status for score in card.scores]
            who = student.name, student.user_id, "yes" if student.is_late else "no"
            review = "yes" if card.review else "no", " | ".join(_review_reasons(card, names))
            points = ["" if score.points is None else points_decimal(score.points) for score in card.scores]
            totals = _final_total(card), points_decimal(card.total), points_decimal(card.worth)
            for at, file in enumerate(student.files):
                repeats = student.files[0].file if at else ""
                write(*who, file.file, *statuses, str(statuses.count("correct")), *review, *points, *totals, repeats)

        titles = [titled(name, question.query) for name, question in zip(names, questions, strict=True)]
        points = [*(f"points {name}" for name in names), "total", "total_so_far", "max_points"]
        write("student", "user_id", "late", "file", *titles, "correct", "review", "why", *points, "same_marks_as")
        yield add


@contextmanager
def canvas_import(path: Path, worth: Fraction) -> Iterator[MarksWriter]:
    """Writes the CSV file that Canvas's gradebook imports, a row for each student. Its name is the assignment's."""
    with _csv_file(path) as write:
        write("Student", "ID", "SIS User ID", "SIS Login ID", "Section", path.stem)
        write("Points Possible", "", "", "", "", points_decimal(worth))
        yield lambda card: write(card.work.student.name, card.work.student.user_id, "", "", "", _final_total(card))
