"""Marks as plain data, so that they can cross from a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, TypeAlias

from symprob.io.documents.blocks import Block

Status: TypeAlias = Literal["correct", "carried", "wrong", "review", "missing"]

IN_DOUBT = "a person will look at this answer"  # the hint, where the reason would tell whether a number is right
FROM_AN_EARLIER_PART = "it may rightly use the answer of an earlier part, which is not right"


@dataclass(frozen=True)
class SheetQuestion:
    """A question as the sheet has it. `problem` and `part` are labels, which are empty where it gives none."""

    query: str
    problem: str = ""
    part: str = ""
    points: Fraction | None = None  # what it is worth, if the sheet says
    setup: str = ""  # its problem's statement
    statement: str = ""  # its part's
    key: str = ""  # the right answer, as text


@dataclass(frozen=True)
class Mark:
    """One question of one submission."""

    question: SheetQuestion
    status: Status
    reason: str = ""  # a few lines for the student, which may give the right value
    hint: str = ""  # the same with no value that the student did not write
    answer: str = ""  # as it was read, such as `0.27` or `no`
    line: int | None = None  # where the answer stands
    chain: str = ""  # the chain, sentence or code that it was read from
    names: str = ""  # how the student's own names were read, if they have any
    first_wrong: int | None = None
    mistake: str = ""
    is_a_slip: bool = False  # it is wrong, and mending one number makes every step hold
    work: tuple[Block, ...] = ()  # all that stands under its part; its problem or the whole file if that is in doubt

    def doubted(self, reason: str, hint: str = "") -> "Mark":
        """The same answer, left for review."""
        unjudged = replace(self, first_wrong=None, mistake="", is_a_slip=False)
        return replace(unjudged, status="review", reason=reason, hint=hint or reason)


@dataclass(frozen=True)
class Graded:
    """One submission: a mark for each question."""

    marks: tuple[Mark, ...]
    cause: str = ""  # why none of it was graded

    @classmethod
    def refused(cls, questions: Sequence[SheetQuestion], cause: str) -> "Graded":
        """A submission that was not graded, with every question left for review."""
        return cls(tuple(Mark(question, "review", cause, cause) for question in questions), cause)

    @property
    def review(self) -> bool:
        """Whether a person should look at it."""
        return any(mark.status == "review" for mark in self.marks)
