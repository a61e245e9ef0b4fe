"""One chain against the facts of one setting: its steps, and the questions that it answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from symprob.checking.derivation import Judged, judge_chain
from symprob.checking.diagnosis import diagnose
from symprob.checking.drift import is_a_rounding
from symprob.checking.literals import Spelling, literals_in, lone_literal, numbered
from symprob.checking.messages import advice, roundings
from symprob.checking.numbers import Numbers
from symprob.checking.reporting import check
from symprob.checking.reuse import rounded_results
from symprob.checking.rounding import is_within
from symprob.errors import LimitError
from symprob.exact.arithmetic import order
from symprob.exact.numbers import parameters
from symprob.grading.problem import GradedQuestion
from symprob.grading.spelling import plain, same
from symprob.model.rounded import RoundedResult
from symprob.model.stated import FactBase
from symprob.model.terms import Term, has_probability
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
    is_drift: bool = False  # its rounding is allowed by itself, and took the result too far


@dataclass(frozen=True)
class Answered:
    """`doubt` is why a person should look even if every step holds. A weak answer is a bound or a proportion."""

    question: int
    row: int = WHOLE
    doubt: str = ""
    is_weak: bool = False


@dataclass(frozen=True)
class JudgedChain:
    """Of the student's earlier results, only those that are written like one of its `numbers` can bear on it."""

    faults: tuple[Fault, ...]
    answers: tuple[Answered, ...]
    roundings: tuple[str, ...]  # a line of feedback for each rounded step
    results: tuple[RoundedResult, ...]  # for the student's later chains
    numbers: frozenset[Spelling]
    earlier: tuple[RoundedResult, ...]  # those that it was judged with

    def applies_to(self, model: FactBase) -> bool:
        """Whether the chain would be judged the same with the rounded results that the model now has."""
        return _written_like(self.numbers, model) == self.earlier


def _written_like(numbers: frozenset[Spelling], model: FactBase) -> tuple[RoundedResult, ...]:
    return tuple(result for result in model.rounded_results if result.spelling in numbers)


def judge(
    workspace: Workspace, statement: tree.Check, questions: dict[int, GradedQuestion], explain: bool
) -> JudgedChain:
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
            faults = [replace(f, message=steps[f.step - 1].message or f.message) for f in faults]
    rounded = {at: each for at, each in enumerate(judged, 1) if each.ruling.holds and each.rounding}
    is_accepted = bool(rounded) and all(each.ruling.verdict in ("proved", "rounded") for each in judged)
    spellings = frozenset(literal.spelling for line in numbered(lines) for literal in literals_in(line))
    return JudgedChain(
        tuple(faults),
        answers,
        roundings=tuple(f"≈ step {at} is rounded: {'; '.join(roundings(each))}" for at, each in rounded.items()),
        results=tuple(rounded_results(numbers, lines, links)) if is_accepted else (),
        numbers=spellings,
        earlier=_written_like(spellings, workspace.model),
    )


def _fault(numbers: Numbers, at: int, judged: Judged) -> Fault:
    diagnosis = diagnose(numbers, judged)
    mistake = "early-rounding" if "early-rounding" in diagnosis.mistakes else next(iter(diagnosis.mistakes), "")
    words = "\n".join(advice(judged, replace(diagnosis, assumption=None)))
    return Fault(at, judged.ruling.verdict == "wrong", mistake, words or judged.ruling.reason, judged.drift is not None)


class _Matching:
    def __init__(
        self, model: FactBase, numbers: Numbers, lines: Sequence[Term], links: Sequence[str], judged: Sequence[Judged]
    ) -> None:
        self.model, self.numbers, self.lines = model, numbers, lines
        self.plain = [plain(model, line) for line in lines]
        self.links = ["=" if link == "≈" else link for link in links]
        self.is_rounded = any(each.rounding for each in judged)

    def answers(self, at: int, question: GradedQuestion) -> Iterator[Answered]:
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
        if order(exact, value) == 0:
            return ""
        if (literal := lone_literal(final)) and literal.significant_digits <= 1:
            return f"{literal.text} is inexact, and has only one significant digit"
        if is_within(_MOST_DRIFT, value, exact) or is_a_rounding(self.numbers, final, exact, is_after_about=True):
            return ""
        return "the final number is over 2% from the exact one"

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
            yield Answered(at, doubt="the proof rests on rounded numbers" if self._leans_on_rounding() else "")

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
