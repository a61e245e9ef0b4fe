"""Marks for the student: a file of feedback, and Gradescope's results. A file appears whole or not at all.

With `hints`, neither holds the key or any value that the student did not write.
"""

import json
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from symprob.apps.grade.points import points_number, points_text
from symprob.apps.grade.report import MarksWriter
from symprob.apps.grade.scores import Score, Scorecard, label_of, short_names, titled
from symprob.apps.grade.students import Student
from symprob.io.files import naming, whole_file
from symprob.render.screen import visible

_DEVICES = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")  # which Windows keeps for itself
_LONGEST_NAME = 50
_LONGEST_SUBJECT = 100
_STATUS_WORDS = {"carried": "right, given your earlier answer", "missing": "no answer was found"}


def _subjects(card: Scorecard) -> list[str]:
    """Each question in the sheet's own words, or in notation where those do not tell it from another."""
    questions = [score.mark.question for score in card.scores]
    counts = Counter((label_of(each), each.statement) for each in questions)
    return [
        textwrap.shorten(each.statement, _LONGEST_SUBJECT, placeholder=" ...")
        if each.statement and counts[label_of(each), each.statement] == 1
        else each.query
        for each in questions
    ]


def _out_of(points: Fraction, worth: Fraction) -> str:
    return f"{points_text(points)} of {points_text(worth)} point{'' if worth == 1 else 's'}"


def _verdict(score: Score) -> str:
    if score.points is None:
        return "A person will look at this answer; its score is not final."
    status = score.mark.status
    is_by_hand = score.ruling is not None and score.ruling.status is not None
    is_a_slip = status == "wrong" and score.mark.is_a_slip and bool(score.points)
    words = "wrong by one slip" if is_a_slip else _STATUS_WORDS.get(status, status)
    return f"{words.capitalize()}: {_out_of(score.points, score.worth)}{', marked by a person' if is_by_hand else ''}"


def _explained(score: Score, hints: bool, told: set[str]) -> Iterator[str]:
    """The lines on one question. `told` is how names were read for the question before, which is not said again."""
    mark = score.mark
    yield (verdict := _verdict(score))
    place = ", ".join(filter(None, [score.file, f"line {mark.line}" if mark.line else ""]))
    if mark.answer:
        yield f"Your answer was read as {mark.answer}" + (f" ({place})" if place else "")
    if mark.chain and mark.chain != mark.answer:
        yield from _led(f"From {place}: " if place and not mark.answer else "From: ", mark.chain)
    if mark.names and mark.names not in told:
        yield from _led("How your names were read: ", mark.names)
    told.clear()
    told.add(mark.names)
    if not (hints and mark.status == "correct"):  # what its rounded numbers stand for may be another part's key
        remarks = (mark.hint if hints else mark.reason).splitlines()
        yield from (line for line in remarks if not verdict.lower().startswith(line))
    if mark.question.key and mark.status not in ("correct", "review") and not hints:
        yield from _led("The right answer: ", mark.question.key)
    if score.ruling and score.ruling.comment:
        yield from _led("Comment: ", score.ruling.comment)


def _led(lead: str, text: str) -> Iterator[str]:
    for at, line in enumerate(text.splitlines()):
        yield f"{'  ' if at else lead}{line}"


def _file_notes(card: Scorecard) -> Iterator[str]:
    files = card.work.files
    if len(files) > 1:
        yield f"Graded together: {', '.join(each.file.place for each in files)}"
    if card.review:
        yield from (f"{each.file.place} was not graded: {each.graded.cause}" for each in files if each.graded.cause)


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{visible(line)}\n" for line in lines)


def _feedback(card: Scorecard, hints: bool) -> Iterator[str]:
    waiting = sum(score.points is None for score in card.scores)
    so_far = f" so far; a person will look at {waiting} of the answers" if waiting else ""
    yield f"{card.work.student.name}: {_out_of(card.total, card.worth)}{so_far}"
    yield from _file_notes(card)
    if card.cause:
        return
    names = short_names([score.mark.question for score in card.scores])
    told: set[str] = set()
    for name, subject, score in zip(names, _subjects(card), card.scores, strict=True):
        yield from ("", titled(name, subject))
        yield from (f"   {line}" for line in _explained(score, hints, told))


@contextmanager
def feedback_folder(folder: Path, hints: bool) -> Iterator[MarksWriter]:
    """Writes a text file for each student, named after them."""
    taken: set[str] = set()

    def add(card: Scorecard) -> None:
        path = folder / f"{_free_name(card.work.student, taken)}.feedback.txt"
        with whole_file(path) as stream, naming(path):
            stream.write(_text(_feedback(card, hints)))

    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    yield add


def _free_name(student: Student, taken: set[str]) -> str:
    """Distinct even where the file system ignores letter case and the form of accents."""
    stem = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFKC", student.name))[:_LONGEST_NAME].strip("_-")
    user_id = student.user_id[:20]
    stem = "_".join(filter(None, [stem.removesuffix(f"_{user_id}") or "student", user_id]))
    name, copy = stem, 1
    while name.casefold() in taken or _DEVICES.fullmatch(name):
        copy += 1
        name = f"{stem}-{copy}"
    taken.add(name.casefold())
    return name


@contextmanager
def gradescope(path: Path, hints: bool) -> Iterator[MarksWriter]:
    """Writes results.json, for one student."""
    with whole_file(path) as stream:

        def add(card: Scorecard) -> None:
            with naming(path):
                stream.write(json.dumps(_results(card, hints), indent=2) + "\n")

        yield add


def _results(card: Scorecard, hints: bool) -> dict[str, object]:
    notes = list(_file_notes(card))
    if card.review:
        notes.insert(0, "This score is not final: an answer marked (to review) counts 0 until a person has graded it.")
    subjects = zip(_subjects(card), card.scores, strict=True)
    return {
        "score": points_number(card.total),
        "output": _text(notes),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": [_test(at, subject, score, hints) for at, (subject, score) in enumerate(subjects, 1)],
        "extra_data": {"review": card.review},
    }


def _test(at: int, subject: str, score: Score, hints: bool) -> dict[str, object]:
    label = label_of(score.mark.question)
    name = visible(titled(label, subject) if label else subject)
    return {
        "number": str(at),
        "name": f"{name} (to review)" if score.points is None else name,
        "score": points_number(score.points or Fraction()),
        "max_score": points_number(score.worth),
        "output": _text(_explained(score, hints, set())),
        "output_format": "text",
        "tags": [score.mark.status],
    }
