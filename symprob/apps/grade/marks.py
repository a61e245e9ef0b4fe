"""What grading finds. Plain data, so that it can cross from a worker to the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["correct", "wrong", "review", "missing"]
STATUSES: tuple[Status, ...] = ("correct", "wrong", "review", "missing")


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
