"""One chain against the facts of one setting: its steps, and the questions that it answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from symprob.checking.decimals import written
from symprob.checking.derivation import Judged, judge_chain
from symprob.checking.diagnosis import diagnose
from symprob.checking.faults import WORDS
from symprob.checking.numbers import Numbers
from symprob.checking.reporting import check
from symprob.errors import LimitError
from symprob.exact.arithmetic import absolute, order, subtract
from symprob.exact.numbers import parameters
from symprob.grading.problem import Question
from symprob.grading.spelling import plain, same
from symprob.model.operations import apply
from symprob.model.stated import Stated
from symprob.model.terms import Const, Term, has_probability
from symprob.resolving.derivations import chain
from symprob.running.workspace import Workspace
from symprob.syntax import tree

WHOLE = -1  # in place of a table's row

_MOST_DRIFT = Fraction(2, 100)
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Fault:
    """A step that is wrong or undecided."""

    step: int
    is_wrong: bool
    mistake: str
    message: str


@dataclass(frozen=True)
class Answered:
    """`doubt` is why a person should look even if every step holds. A weak answer is a bound or a proportion."""

    question: int
    row: int = WHOLE
    doubt: str = ""
    is_weak: bool = False


@dataclass(frozen=True)
class Finding:
    faults: tuple[Fault, ...]
    answers: tuple[Answered, ...]


def judge(workspace: Workspace, statement: tree.Check, questions: dict[int, Question], explain: bool) -> Finding:
    """A name that the problem does not know is an error here: as a new event, it would make a true step wrong."""
    lines, links = chain(workspace.scope({}, may_create=False), statement), statement.chain.operators
    numbers = Numbers(workspace.about(*lines))
    judged = judge_chain(numbers, lines, links)
    matching = _Matching(workspace.model, numbers, lines, links, judged)
    answers = tuple(found for at, question in questions.items() for found in matching.answers(at, question))
    faults = [_fault(numbers, at, each) for at, each in enumerate(judged, 1) if not each.ruling.holds]
    if explain and any(fault.is_wrong for fault in faults):
        with suppress(LimitError):  # fuller words are never worth a verdict
            steps = check(numbers.knowledge, lines, links, [line.span for line in statement.chain.operands])
            faults = [Fault(f.step, f.is_wrong, f.mistake, steps[f.step - 1].message or f.message) for f in faults]
    return Finding(tuple(faults), answers)


def _fault(numbers: Numbers, at: int, judged: Judged) -> Fault:
    ruling = judged.ruling
    is_wrong = ruling.verdict == "wrong"
    is_plain = is_wrong and ruling.failure and not judged.across
    mistakes = diagnose(numbers, judged.step, ruling).mistakes if is_plain else []
    mistake = "early-rounding" if "early-rounding" in mistakes else next(iter(mistakes), "")
    return Fault(at, is_wrong, mistake, f"it looks like {WORDS[mistake]}" if mistake else ruling.reason)


class _Matching:
    def __init__(
        self, model: Stated, numbers: Numbers, lines: Sequence[Term], links: Sequence[str], judged: Sequence[Judged]
    ) -> None:
        self.model, self.numbers, self.lines = model, numbers, lines
        self.plain = [plain(model, line) for line in lines]
        self.links = ["=" if link == "≈" else link for link in links]
        self.is_rounded = any(each.roundings for each in judged)

    def answers(self, at: int, question: Question) -> Iterator[Answered]:
        if question.start is not None and question.end is not None:
            yield from self._proofs(
                at, plain(self.model, question.start), question.link, plain(self.model, question.end)
            )
        elif question.start is not None:
            for row, start in enumerate((question.start, *question.rows), WHOLE):
                if same(self.model, self.plain[0], plain(self.model, start)):
                    yield from self._values(at, row)

    def _values(self, at: int, row: int) -> Iterator[Answered]:
        """`P(A) = 1/3 < 1/2` answers with 1/3."""
        end = next((place for place, link in enumerate(self.links) if link != "="), len(self.links))
        if end and not has_probability(self.plain[end]):
            yield Answered(at, row, self._about_the_number(self.lines[end]))
        elif not has_probability(self.plain[-1]):
            yield Answered(at, row, f"the chain has a `{self.links[end]}`, so it gives no value", is_weak=True)

    def _about_the_number(self, final: Term) -> str:
        if not self.is_rounded:
            return ""
        exact, value = self.numbers.fixed(self.lines[0]), self.numbers.fixed(final)
        if exact is None or value is None or parameters(exact) or parameters(value):
            return "it is rounded, and there is no one number to compare it with"
        decimal = written(final) if isinstance(final, Const) else None
        if order(exact, value) == 0:
            return ""
        if decimal and decimal.significant_digits <= 1:
            return f"{decimal.text} is inexact, and has only one significant digit"
        is_far = order(absolute(subtract(value, exact)), apply("*", _MOST_DRIFT, absolute(exact))) > 0
        is_a_rounding = decimal is not None and decimal.may_stand_for(exact)
        return "the final number is over 2% from the exact one" if is_far and not is_a_rounding else ""

    def _proofs(self, at: int, left: Term, link: str, right: Term) -> Iterator[Answered]:
        ways = [(left, link, right), (right, _REVERSED.get(link, link), left)]
        needed = [
            wanted
            for start, wanted, end in ways
            if same(self.model, self.plain[0], start) and same(self.model, self.plain[-1], end)
        ]
        if not needed:
            return
        if not any(map(self._establishes, needed)):
            yield Answered(at, doubt=f"the chain's links do not add up to `{link}`", is_weak=True)
        elif set(self.plain) <= {self.plain[0], self.plain[-1]}:
            yield Answered(at, doubt="the proof only restates the claim")
        else:
            yield Answered(at, doubt="the proof rests on rounded numbers" * self._leans_on_rounding())

    def _leans_on_rounding(self) -> bool:
        if not self.is_rounded:
            return False
        first, last = self.numbers.fixed(self.lines[0]), self.numbers.fixed(self.lines[-1])
        return first is None or first != last or set(self.links) != {"="}

    def _establishes(self, wanted: str) -> bool:
        others = [link for link in self.links if link != "="]
        if wanted == "!=":
            return others == ["!="] or self._establishes("<") or self._establishes(">")
        is_one_way = all(link in (wanted[0], f"{wanted[0]}=") for link in others)
        return is_one_way and (wanted in others or wanted not in ("<", ">"))
