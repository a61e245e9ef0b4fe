"""A class under review: what the page shows of it, and the decisions that the page sends."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from symprob.apps.grade.decisions import DecisionsFile, Ruling, SavedRuling, traces_of
from symprob.apps.grade.marks import Mark, SheetQuestion
from symprob.apps.grade.points import Scheme, points_text, read_points
from symprob.apps.grade.scores import Score, Scorecard, short_names
from symprob.apps.grade.together import HandedIn
from symprob.apps.review.shelf import Shelf
from symprob.apps.review.typeset import statement_pieces
from symprob.apps.web.requests import Refused
from symprob.render.screen import visible

_LONGEST_COMMENT = 5_000
_TYPESET_FRACTION = re.compile(r"\\[dt]?frac\{([0-9]+)\}\{([0-9]+)\}")


@dataclass(frozen=True)
class Reruling:
    """One student's decision, from the one that the page showed to a new one. None is no decision."""

    student: int
    was: Ruling | None
    to: Ruling | None


class Desk:
    """Students and questions go by their places, from 0."""

    def __init__(
        self, title: str, questions: Sequence[SheetQuestion], decisions: DecisionsFile, scheme: Scheme, shelf: Shelf
    ) -> None:
        self._title, self._decisions, self._scheme = title, decisions, scheme
        self.questions, self.shelf = questions, shelf
        self.works: list[HandedIn] = []
        self._cards: dict[int, tuple[list[SavedRuling], Scorecard]] = {}

    def add(self, work: HandedIn) -> HandedIn:
        self.works.append(work)
        return work

    def revision(self) -> str:
        """Changes whenever any tab or process decides anything."""
        self._decisions.refresh()
        return self._decisions.revision

    def _card(self, student: int) -> Scorecard:
        saved = self._decisions.on(self.works[student])
        if student not in self._cards or self._cards[student][0] != saved:
            self._cards[student] = saved, Scorecard.of(self.works[student], saved, self._scheme)
        return self._cards[student][1]

    def view(self, question: int) -> dict[str, object]:
        """One question with every student's mark, and how much is left of each question."""
        revision = self.revision()
        cards = [self._card(student) for student in range(len(self.works))]
        listed = [
            {"name": name, "query": each.query, "left": sum(card.scores[at].points is None for card in cards)}
            for at, (name, each) in enumerate(zip(short_names(self.questions), self.questions, strict=True))
        ]
        versions: dict[SheetQuestion, int] = {}
        groups: dict[Hashable, int] = {}
        rows = []
        for student, card in enumerate(cards):
            mark, score = card.work.marks[question][0], card.scores[question]
            version = versions.setdefault(mark.question, len(versions))
            is_alone = not mark.answer or bool(score.outdated)
            group = groups.setdefault(
                student if is_alone else (version, mark.status, mark.is_a_slip, _value_of(mark.answer)), student
            )
            who = {"student": student, "name": card.work.student.name, "late": card.work.student.is_late}
            rows.append(who | {"version": version, "group": group} | _row(mark, score))
        return {
            "title": self._title,
            "file": self._decisions.path.name,
            "revision": revision,
            "question": question,
            "questions": listed,
            "versions": [self._version(each) for each in versions],
            "rows": rows,
        }

    def _version(self, question: SheetQuestion) -> dict[str, object]:
        words = {"setup": statement_pieces(question.setup), "statement": statement_pieces(question.statement)}
        return words | {
            "query": question.query,
            "key": question.key,
            "worth": points_text(self._scheme.worth(question)),
        }

    def decide(self, question: int, changes: Sequence[Reruling]) -> None:
        """Saves all of the changes, or none if any decision is no longer the one that the page showed."""
        removed, added = [], []
        with self._decisions.locked():
            for change in changes:
                card = self._card(change.student)
                score, work = card.scores[question], card.work
                if score.ruling != change.was:
                    fault = f"the mark of {work.student.name} was changed elsewhere, and is now shown as it is"
                    raise Refused(409, visible(fault))
                removed += [each.saved for each in score.standings if not each.change]
                if change.to:
                    _require_sound(change.to, score)
                    trace = traces_of([mark.question for mark, _ in work.marks])[question]
                    added.append(SavedRuling(work.student.id, work.digest, trace, points_text(score.worth), change.to))
            self._decisions.save(removed, added)


def _value_of(answer: str) -> Fraction | str:
    """The number, if it is a decimal, a fraction or a percentage. Any other answer equals only its own spelling."""
    typeset = _TYPESET_FRACTION.fullmatch(answer)
    text = "/".join(typeset.groups()) if typeset else re.sub(" ?/ ?", "/", answer)
    number = re.sub(r" ?\\?%$", "", text)
    value = read_points(number)
    return answer if value is None else value if number == text else value / 100


def _require_sound(ruling: Ruling, score: Score) -> None:
    if ruling.points is not None and ruling.points > score.worth:
        raise Refused(400, f"the question is worth only {points_text(score.worth)}")
    if len(ruling.comment) > _LONGEST_COMMENT:
        raise Refused(400, f"a comment has at most {_LONGEST_COMMENT:,} characters")


def _row(graded: Mark, score: Score) -> dict[str, object]:
    """`graded` is the grader's own mark."""
    outdated = score.outdated and score.outdated.saved.ruling.to_dict() | {"change": score.outdated.change}
    return {
        "graded": graded.status,
        "answer": graded.answer,
        "reason": graded.reason,
        "names": graded.names,
        "line": graded.line,
        "status": score.mark.status,
        "points": None if score.points is None else points_text(score.points),
        "ruling": score.ruling and score.ruling.to_dict(),
        "outdated": outdated,
    }
