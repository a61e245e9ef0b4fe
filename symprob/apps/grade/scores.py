"""A student's marks as every report gives them: with their points, and after a reviewer's decisions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from symprob.apps.grade.decisions import Ruling, SavedRuling, Standing, standings
from symprob.apps.grade.marks import Mark, SheetQuestion
from symprob.apps.grade.points import Scheme
from symprob.apps.grade.together import HandedIn


@dataclass(frozen=True)
class Score:
    """One question of one student. `points` is None while it is to be reviewed."""

    mark: Mark
    points: Fraction | None
    worth: Fraction
    file: str  # where the mark is from, if the student has several
    standings: tuple[Standing, ...]

    @property
    def ruling(self) -> Ruling | None:
        """The reviewer's decision, if one holds."""
        return self.standings[-1].saved.ruling if self.standings and not self.outdated else None

    @property
    def outdated(self) -> Standing | None:
        """The last decision, if none holds any longer."""
        return self.standings[-1] if self.standings and self.standings[-1].change else None


@dataclass(frozen=True)
class Scorecard:
    """One student's scores."""

    work: HandedIn
    scores: tuple[Score, ...]

    @classmethod
    def of(cls, work: HandedIn, saved: Sequence[SavedRuling], scheme: Scheme) -> "Scorecard":
        found = standings(saved, work, [scheme.worth(mark.question) for mark, _ in work.marks])
        scores = (
            _score(mark, source.file.place if len(work.files) > 1 else "", some, scheme)
            for (mark, source), some in zip(work.marks, found, strict=True)
        )
        return cls(work, tuple(scores))

    @property
    def review(self) -> bool:
        """Whether a person should look at it."""
        return any(score.points is None for score in self.scores)

    @property
    def total(self) -> Fraction:
        """The points earned so far."""
        return sum((score.points for score in self.scores if score.points), Fraction())

    @property
    def worth(self) -> Fraction:
        return sum((score.worth for score in self.scores), Fraction())

    @property
    def cause(self) -> str:
        """Why nothing was graded, unless a reviewer has seen to some of it."""
        return "" if any(score.standings for score in self.scores) else self.work.cause


def _score(mark: Mark, file: str, found: Sequence[Standing], scheme: Scheme) -> Score:
    points = None
    if found and (last := found[-1]).change:
        done = f"marked it {last.saved.ruling.status}" if last.saved.ruling.status else "commented on it"
        reason = f"{last.change} has changed since a reviewer {done}"
        mark = replace(mark, status="review", reason=reason, hint=reason, first_wrong=None, mistake="")
    elif found and (ruling := found[-1].saved.ruling).status:
        points = ruling.points
        if ruling.status != mark.status:  # the grader's words would contradict it
            reason = "a reviewer has set it aside" if ruling.status == "review" else ""
            mark = replace(mark, status=ruling.status, reason=reason, hint=reason, first_wrong=None, mistake="")
    earned = scheme.earned(mark) if points is None else points
    return Score(mark, earned, scheme.worth(mark.question), file, tuple(found))


def label_of(question: SheetQuestion) -> str:
    """Such as `2(a)`, `Part B (a)` or `(a)`. It is empty where the sheet gives no labels."""
    gap = " " if question.part and question.problem and not question.problem[-1].isdigit() else ""
    return question.problem + gap + (f"({question.part})" if question.part else "")


def short_names(questions: Sequence[SheetQuestion]) -> list[str]:
    """What each question is called: its label, numbered where several share it, or else its number."""
    labels = [label_of(question) for question in questions]
    counts, seen = Counter(labels), Counter[str]()
    names = []
    for at, label in enumerate(labels, 1):
        seen[label] += 1
        names.append(f"{label} #{seen[label]}" if label and counts[label] > 1 else label)
        names[-1] = names[-1] or (f"#{at}" if str(at) in counts else str(at))
    return names


def titled(name: str, text: str) -> str:
    """The text after a question's short name, as in `2(a) P(A)` or `3. P(A)`."""
    return f"{name}{'.' if name.isdecimal() else ''} {text}"
