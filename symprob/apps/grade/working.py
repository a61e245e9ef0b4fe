"""A student's chains as terms, as far as their sides can be read, and the verdicts on their steps."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from symprob import limits
from symprob.apps.grade.extract import Passage, side_text
from symprob.apps.grade.matching import Matching
from symprob.apps.grade.plausibility import is_no_law
from symprob.errors import LimitError, SymprobError
from symprob.inference.tables import Underdetermined
from symprob.limits import Limits
from symprob.maths.numbers import Scalar, UndefinedValue, divide, is_rational
from symprob.model.terms import (
    Const,
    Op,
    Term,
    ValueSymbol,
    as_number,
    free_symbols,
    has_probability,
    is_argmax,
    parameters_in,
    walk,
)
from symprob.render.evidence import obstacle_text
from symprob.resolve import declarations, statements
from symprob.source import NOWHERE, Source
from symprob.syntax import ast
from symprob.syntax.lexer import tokens
from symprob.syntax.parser import parse
from symprob.teaching.check.chain import Judged, judge_chain
from symprob.teaching.check.feedback import advice, roundings
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.mistakes import WORDS, diagnose
from symprob.teaching.check.reporting import check
from symprob.teaching.check.rounding.candidates import rounded_results
from symprob.teaching.check.rounding.tolerance import as_literal, is_within
from symprob.workspace import Workspace

_SAME_SIZE = Fraction(1, 4)  # two numbers this close are not a share and its percentage
_MOST_SIDES = 40


@dataclass(frozen=True)
class Side:
    """One side of a chain. `term` is None if it cannot be read, and `value` unless it has no probability in it."""

    text: str
    term: Term | None = None
    value: Scalar | None = None


@dataclass(frozen=True)
class ReadChain:
    """`links` join the sides, and are in their canonical spellings."""

    sides: tuple[Side, ...]
    links: tuple[str, ...] = ()
    doubts: frozenset[int] = frozenset()  # the sides whose extent was a guess

    @property
    def equal_sides(self) -> tuple[Side, ...]:
        """Those up to the first link that is not `=` or `≈`."""
        return self.sides[: next((at for at, link in enumerate(self.links) if link not in "=≈"), len(self.links)) + 1]

    def starting_with(self, quantity: Term) -> "ReadChain":
        """The chain of this one's numbers, as a claim about the quantity."""
        sides = [side if side.value is not None else Side(side.text) for side in self.equal_sides]
        links = ("≈", *self.links[: len(sides) - 1])
        return ReadChain((Side("", quantity), *sides), links, frozenset(at + 1 for at in self.doubts))


@dataclass(frozen=True)
class Fault:
    """A step that is wrong or undecided. `step` counts the chain's links from 1."""

    step: int
    judged: Judged
    mistake: str
    reason: str  # may give right values
    hint: str  # gives none
    is_a_guess: bool  # it is unclear where its text starts or ends

    @property
    def is_wrong(self) -> bool:
        return self.judged.decision.verdict == "wrong" and not self.is_a_guess

    @property
    def may_be_rounding(self) -> bool:
        return self.mistake == "early-rounding" or self.judged.is_rounded_too_early


@dataclass(frozen=True)
class Findings:
    """What the steps of one chain come to."""

    steps: tuple[Judged, ...] = ()
    faults: tuple[Fault, ...] = ()
    roundings: tuple[str, ...] = ()  # a line of feedback for each rounded step
    is_cut_short: bool = False  # by a limit


class Checker:
    """Reads and judges one student's chains under one question's facts. It is used inside `Workspace.for_now`."""

    def __init__(self, setting: Workspace, its_limits: Limits, matching: Matching, explain: bool) -> None:
        self.setting, self.limits, self.matching, self.explain = setting, its_limits, matching, explain
        self.is_strained = False  # work was cut off, perhaps halfway through a change
        self._chains: dict[Passage, ReadChain] = {}
        self._findings: dict[ReadChain, Findings] = {}
        self._undefined: set[str] = set()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One piece of work under the limits, which is given up if it fails."""
        try:
            with self.setting.all_or_nothing(), limits.applied(self.limits):
                yield
        except SymprobError as error:
            self.is_strained |= isinstance(error, LimitError)

    @cached_property
    def arithmetic(self) -> Numbers:
        return Numbers(self.setting.about())

    def fixed(self, term: Term) -> Scalar | None:
        with self.attempt():
            return Numbers(self.setting.about(term)).fixed(term)
        return None

    def _formula(self, term: Term) -> Scalar | None:
        """The value of arithmetic on parameters: a number if the facts fix them, and else a formula."""
        if (value := self.fixed(term)) is None:
            with suppress(Underdetermined, UndefinedValue):
                return as_number(self.setting.about(term).evaluator().value(term, {}))
        return value

    def define(self, passage: Passage) -> None:
        """Takes in a `let`. A name that is defined twice is not read again, since it would have its first meaning."""
        if self.setting.model.names.spelled(passage.name):
            self._undefined.add(passage.name) if passage.name in self._defined else None
            return
        with self.attempt():
            match list(parse(Source(self.matching.readings(passage.text, self._has_p)[0]))):
                case [ast.Let() as statement]:
                    declarations.let(self.setting.scope({}, may_create=False), statement)
                    self._defined.add(passage.name)

    @cached_property
    def _defined(self) -> set[str]:
        return set()

    @property
    def _has_p(self) -> bool:
        return "p" in self.setting.model.names.quantities

    def read(self, passage: Passage) -> ReadChain:
        if passage not in self._chains:
            texts, links = [side_text(side) for side in passage.sides], [_canonical(each) for each in passage.links]
            terms = self._terms(texts, links) if 1 < len(texts) <= _MOST_SIDES else None
            sides = [self._side(*each) for each in zip(texts, terms, strict=True)] if terms else map(self.side, texts)
            chain = ReadChain(tuple(sides), tuple(links), frozenset(passage.doubts))
            self._chains[passage] = self._with_gloss_apart(chain, passage)
        return self._chains[passage]

    def side(self, text: str) -> Side:
        terms = self._terms([text, "0"], ["="]) if text else None
        return self._side(text, terms[0]) if terms else Side(text)

    def _terms(self, texts: Sequence[str], links: Sequence[str]) -> list[Term] | None:
        """A name that the problem does not know makes it unreadable: as a new event, it would make a true step wrong."""
        text = texts[0] + "".join(f" {link} {each}" for link, each in zip(links, texts[1:], strict=True))
        if not self._undefined.isdisjoint(re.findall(r"\w+", text)):
            return None
        for reading in self.matching.readings(text, self._has_p):
            with self.attempt():
                match list(parse(Source(f"check {reading}"))):
                    case [ast.Check() as statement] if len(statement.chain.operands) == len(texts):
                        return statements.chain(self.setting.scope({}, may_create=False), statement)
        return None

    def _side(self, text: str, term: Term) -> Side:
        if isinstance(term, ValueSymbol) or (text in ("e", "pi") and not parameters_in(term)):
            return Side(text)  # more likely a name of the student's
        if has_probability(term) or is_argmax(term) or free_symbols(term):
            return Side(text, term)
        with self.attempt():
            value = self._formula(term) if parameters_in(term) else self.arithmetic.plain(term)
            is_a_winner = value is None and not any(
                isinstance(part, Op) and part.operator == "/" for part in walk(term)
            )
            return Side(text, term, value) if value is not None or is_a_winner else Side(text)
        return Side(text)

    def _with_gloss_apart(self, chain: ReadChain, passage: Passage) -> ReadChain:
        """`18/67 (0.27)` is one number in two forms, and no product, if the two are all but equal."""
        start, last = passage.sides[-1][:-1], passage.sides[-1][-1:]
        if not start or not last[0].text.startswith("(") or not last[0].gap or start[-1].kind != "atom":
            return chain
        number, gloss = self.side(side_text(start)), self.side(last[0].text[1:-1].strip(" ~≈="))
        if not is_rational(number.value) or not is_rational(gloss.value) or number.text.strip("()") == gloss.text:
            return chain
        is_a_product = all(re.fullmatch(r"[(\d.)]+", each.text) for each in (number, gloss))
        if is_a_product or not is_within(Fraction(1, 20), gloss.value, number.value):
            return chain
        forms = (
            (gloss, number) if number.term and as_literal(number.term) and "%" not in gloss.text else (number, gloss)
        )
        return ReadChain((*chain.sides[:-1], *forms), (*chain.links, "≈"), chain.doubts - {len(chain.links)})

    def lawless_step(self, chain: ReadChain) -> int | None:
        """The first step in names that could not be matched which is no law, whatever they mean."""
        for step, (link, (left, right)) in enumerate(zip(chain.links, pairwise(chain.sides), strict=True), 1):
            is_unread = link == "=" and None in (left.term, right.term) and chain.doubts.isdisjoint([step - 1, step])
            if is_unread and is_no_law(left.text, right.text, lambda text: self.side(text).value):
                return step
        return None

    def judge(self, chain: ReadChain) -> Findings:
        """The verdicts on the steps between its readable sides. Its accepted roundings then serve later chains."""
        if chain not in self._findings:
            self._findings[chain] = Findings()
            for places in _readable_runs(chain):
                found = self._findings[chain]
                more = self._judged(chain, places)
                self._findings[chain] = Findings(
                    found.steps + more.steps,
                    found.faults + more.faults,
                    found.roundings + more.roundings,
                    found.is_cut_short or more.is_cut_short,
                )
        return self._findings[chain]

    def _judged(self, chain: ReadChain, places: Sequence[int]) -> Findings:
        links = [_joined(chain.links[start:end]) for start, end in pairwise(places)]
        with self.attempt():
            sides = [chain.sides[at] for at in places]
            numbers = Numbers(self.setting.about(*(side.term for side in sides if side.term)))
            lines = _on_one_scale(numbers, sides)
            judged = judge_chain(numbers, lines, links)
            steps = list(zip(places[1:], judged, strict=True))
            faults = [
                _fault(numbers, chain, places[at], *each) for at, each in enumerate(steps) if not each[1].decision.holds
            ]
            if self.explain and any(fault.is_wrong for fault in faults):
                faults = _explained(numbers, lines, links, faults, places)
            rounded = [(at, each) for at, each in steps if each.decision.holds and each.rounding]
            if rounded and all(each.decision.verdict in ("proved", "rounded") for each in judged):
                model = self.setting.model
                for result in rounded_results(numbers, lines, links):
                    model.journal.append(model.rounded_results, result)
            notes = (f"≈ {'; '.join(roundings(each))}" for _, each in rounded)
            return Findings(tuple(judged), tuple(faults), tuple(notes))
        return Findings(is_cut_short=True)


def _canonical(link: str) -> str:
    return next(tokens(Source(link))).text


def _readable_runs(chain: ReadChain) -> Iterator[list[int]]:
    """The places of the readable sides. An unreadable one is passed over between equalities, and else ends a run."""
    run: list[int] = []
    for at, side in enumerate(chain.sides[:_MOST_SIDES]):
        if side.term is None:
            continue
        if run and at - run[-1] > 1 and not set(chain.links[run[-1] : at]) <= {"=", "≈"}:
            yield from [run] if len(run) > 1 else ()
            run = []
        run.append(at)
    yield from [run] if len(run) > 1 else ()


def _joined(links: Sequence[str]) -> str:
    return "≈" if "≈" in links else links[0]


def _on_one_scale(numbers: Numbers, sides: Sequence[Side]) -> list[Term]:
    """The lines, with each percentage that lacks its sign as a share, as in `45 + 35 = 80%`."""
    terms = [side.term for side in sides if side.term]
    shares = [side.value for side in sides if "%" in side.text]
    if has_probability(terms[0]) and any(is_rational(side.value) and side.value > 1 for side in sides):
        shares.append(numbers.fixed(terms[0]))
    elif not shares and is_rational(first := sides[0].value) and 0 < first < 1:
        shares.append(first)
    return [
        _as_a_share(term) if _is_a_percentage(side.value, shares) else term
        for term, side in zip(terms, sides, strict=True)
    ]


def _is_a_percentage(value: Scalar | None, shares: Sequence[Scalar | None]) -> bool:
    known = (each for each in shares if is_rational(each) and 0 < each <= 1)
    return is_rational(value) and any(is_within(_SAME_SIZE, divide(value, 100), each) for each in known)


def _as_a_share(term: Term) -> Term:
    if (literal := as_literal(term)) and not literal.text.endswith("%"):
        return Const(literal.value / 100, f"{literal.text}%")
    return Op("/", (term, Const(100)))


def _fault(numbers: Numbers, chain: ReadChain, start: int, step: int, judged: Judged) -> Fault:
    diagnosis = diagnose(numbers, judged)
    mistake = "early-rounding" if "early-rounding" in diagnosis.mistakes else next(iter(diagnosis.mistakes), "")
    reason = "\n".join(advice(judged, replace(diagnosis, assumption=None))) or obstacle_text(judged.decision)
    hint = f"it looks like {WORDS[mistake]}" if mistake else ""
    return Fault(step, judged, mistake, reason, hint, not chain.doubts.isdisjoint([start, step]))


def _explained(
    numbers: Numbers, lines: Sequence[Term], links: Sequence[str], faults: list[Fault], places: Sequence[int]
) -> list[Fault]:
    """The faults with both sides' values in their reasons, which costs more than the verdicts."""
    with suppress(LimitError):  # fuller words are never worth a verdict
        steps = check(numbers.engine, lines, links, [NOWHERE] * len(lines))
        return [replace(each, reason=steps[places.index(each.step) - 1].message or each.reason) for each in faults]
    return faults
