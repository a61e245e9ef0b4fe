"""Marks in words: feedback for a student, and the summary of a class."""

from collections import Counter
from collections.abc import Iterator, Sequence

from symprob.checking.faults import WORDS
from symprob.grading.marks import STATUSES, Graded, Mark, StrayLine
from symprob.grading.submissions import Submission
from symprob.phrases import counted

_MOST_MISTAKES = 5
_MOST_LISTED = 30
_LONGEST_REASON = 160


def mark_lines(mark: Mark) -> Iterator[str]:
    if mark.chain:
        yield f"line {mark.line}: {mark.chain}"
    yield from mark.reason.splitlines()


def remark_lines(remark: StrayLine) -> Iterator[str]:
    yield f"line {remark.line}: {remark.text}"
    yield from (f"  {line}" for line in f"it {remark.reason}".splitlines())


def feedback(submission: Submission, result: Graded) -> Iterator[str]:
    yield f"{submission.student}: {result.correct} of {len(result.marks)} correct"
    if result.cause:
        yield from ("", f"This file was not graded: {result.cause}.")
        return
    for at, mark in enumerate(result.marks, 1):
        yield from (
            "",
            f"{at}. {mark.query}: {'to be looked at by a person' if mark.status == 'review' else mark.status}",
        )
        yield from (f"   {line}" for line in mark_lines(mark))
    if result.remarks:
        yield from ("", "Other lines")
        yield from (f"   {line}" for remark in result.remarks for line in remark_lines(remark))


class Summary:
    """Keeps counts only, so that its size does not grow with the class."""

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
        yield from ("", "".join(f"{status:>9}" for status in STATUSES) + "  question")
        for at, query in enumerate(self._queries, 1):
            yield "".join(f"{self._statuses[at, status]:>9,}" for status in STATUSES) + f"  {at}. {query}"
        if self._mistakes:
            yield from ("", "Commonest mistakes")
            for (at, name), count in sorted(self._mistakes.items(), key=lambda e: (-e[1], e[0]))[:_MOST_MISTAKES]:
                yield f"{count:>5,}  question {at}: {WORDS[name]}"
        if self._listed:
            yield from ("", "To review", *self._listed)
        if self._to_review > _MOST_LISTED:
            yield f"  and {self._to_review - _MOST_LISTED:,} more; --gradebook lists them all"
