"""Finds every value in a student's work: at the end of a chain, in a sentence or in code. It never sees the key."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symprob.apps.grade.assignment import SheetProblem
from symprob.apps.grade.candidate import Candidate, Strength, is_one_number
from symprob.apps.grade.chain_reading import ChainReader, ReadChain, Side
from symprob.apps.grade.code.computed import Computed
from symprob.apps.grade.emphasis import Weigher
from symprob.apps.grade.event_phrases import lone_mention, probability_mentions, without_mentions
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.rows import UNKNOWN_VALUE, as_printed
from symprob.apps.grade.vocabulary import numbers_in_text
from symprob.maths.numbers import is_rational
from symprob.model.terms import (
    Moment,
    Param,
    Prob,
    Term,
    children,
    has_probability,
    is_argmax,
    is_op,
    parameters_in,
    walk,
)
from symprob.teaching.check.rounding.tolerance import lone_literal

_DIGIT = re.compile(rf"[\d¼-¾⅐-⅞∞{UNKNOWN_VALUE}]|\\infty|\boo\b")
_ARITHMETIC = re.compile(rf"[-+*/×·^\\{UNKNOWN_VALUE}]")
_IN_ANY_FORMULA = re.compile(r"\^\s?\{?2\}?|_\{[^{}]*\}|(?<![\d.])1\s*-(?=\s*[^\W\d])|(?<=[^\W\d])\s?-\s?1\b")
_OUTCOMES = re.compile(
    r"[^=]{1,40}= (?:\d+(?:,\d\d?){2,}|\\?\{[\d() ]*,[\d(), ]*\\?\}|\(\d ?, ?\d\))"
)  # a list, and no value
_ONLY_PLUSES = re.compile(r"[ +]+")
_DIGITS_OF_A_FLOAT = 14
_NAME = re.compile(r"(?!\d)(?:\\?\w+\s?(?:[(\[](?>(?:[^()\[\]]|\([^()]*+\))*)[)\]])?|[\w{}\\ ]+)")


class CandidateReader:
    """Turns the passages of one problem into candidates."""

    def __init__(self, problem: SheetProblem, reader: ChainReader) -> None:
        self._givens, self._reader, self._weigher = problem.givens, reader, Weigher(problem)

    def candidates(self, passages: Sequence[Passage]) -> Iterator[Candidate]:
        formulas: dict[str, str] = {}
        for passage in passages:
            row = passage.row
            if passage.name:
                self._reader.define(passage)
            elif row.kind == "picture":
                yield Candidate(passage, Strength.MENTIONED, doubt="the answer may be in a picture")
            elif passage.fault:
                yield Candidate(passage, Strength.OFFERED, doubt=f"line {row.line} could not be read: {passage.fault}")
            elif row.result:
                yield from filter(None, [self._of_code(passage, row.result)])
            elif passage.links or _DIGIT.search(passage.text):
                chain = self._reader.read(passage)
                if found := self._of_chain(passage, chain):
                    yield replace(found, formula=formulas.pop(found.name, ""))
                elif chain.sides[0].text:
                    formulas[chain.sides[0].text] = " = ".join(side.text for side in chain.equal_sides[1:])
                compared = chain.sides[len(chain.equal_sides) :]
                yield from (Candidate.of_number(passage, side) for side in compared if side.value is not None)

    def _of_code(self, passage: Passage, result: Computed) -> Candidate | None:
        words = f"{result.before} {result.after}".strip() or f"{passage.context.before} {result.comment}"
        strength = Strength.OFFERED if result.is_shown and not result.is_one_of_many else Strength.MENTIONED
        if self._weigher.is_called_the_answer(result.name):
            strength = Strength.STATED if result.is_shown else Strength.OFFERED
        found, line = Candidate(passage, strength, name=result.name, words=words), passage.row.line
        for mention in list(probability_mentions(result.before))[-1:]:
            head = self._reader.side(result.before[mention.start : mention.end])
            found = replace(found, name=head.text, quantities=(head.term,) if head.term else ())
        if result.disagrees:
            doubt = f"the stored output of line {line} is not what its code gives"
            return replace(found, strength=Strength.OFFERED, text=result.printed, doubt=doubt)
        if isinstance(result.value, bool) or (not result.is_shown and (result.is_random or result.value is None)):
            return None
        if result.is_random:
            return replace(found, strength=Strength.OFFERED, doubt=f"the output of line {line} is from a simulation")
        if not (sides := self._sides_of(result)):
            return replace(found, strength=Strength.MENTIONED, doubt=f"the code in line {line} is not plain arithmetic")
        found = self._valued(found, ReadChain(sides, ("≈",) * (len(sides) - 1), line=line))
        if result.value is None:
            return replace(found, is_stored=True)
        is_a_sum_check = found.value == 1 and "+" in result.formula
        is_restated = found.is_given and bool(found.name) and not self._weigher.is_called_the_answer(found.name)
        return replace(
            found,
            strength=Strength.MENTIONED if is_a_sum_check or is_restated else strength,
            text=found.text if found.literal else as_printed(result.value, digits=7) + "%" * result.is_percent,
            inputs=found.inputs | result.inputs,
            is_worked=found.is_worked or not found.literal,
        )

    def _sides_of(self, result: Computed) -> tuple[Side, ...]:
        """Its formula, and then its digits if the code rounds it; or else only its stored output."""
        sign = "%" if result.is_percent else ""
        if result.value is None or isinstance(result.value, bool):
            texts = [result.printed + sign]
        else:
            is_typed = re.fullmatch(r"[\d.]+", result.formula) is not None
            texts = [f"{result.formula}{sign}" if is_typed or not sign else f"({result.formula})/100"]
            if result.places is not None:
                texts.append(as_printed(result.value, places=result.places) + sign)
        sides = tuple(map(self._reader.side, texts))
        exact = result.value
        if sides[0].term is None and exact is not None and not is_rational(exact):  # our language has no name for it
            sides = sides[1:] or (self._reader.side(as_printed(exact, digits=_DIGITS_OF_A_FLOAT) + sign),)
        return sides if all(side.value is not None for side in sides) else ()

    def _of_chain(self, passage: Passage, chain: ReadChain) -> Candidate | None:
        sides, context = chain.equal_sides, passage.context
        heads = [side for side in (sides[0], sides[-1]) if side.value is None and side.text]
        found = Candidate(
            passage,
            Strength.OFFERED,
            quantities=tuple(side.term for side in heads if side.term and _is_one_quantity(side.term)),
            name=next((side.text for side in heads if not may_hide_a_value(side)), ""),
            words=f"{context.before} {context.trail}",
        )
        end = max((at for at, side in enumerate(sides) if side.value is not None), default=None)
        after = sides[-1:] if end is None else sides[end + 1 :]
        if any(map(may_hide_a_value, after)) or (end is None and found.name and not sides[-1].text):
            return _unread(found)
        if end is None:
            return None
        is_said_roughly = end > 0 and _digits(sides[end]) == 1 < _digits(sides[end - 1])  # as in `.0602 = 6%`
        found = self._valued(found, chain.up_to(end - is_said_roughly))
        is_an_equation = any(side.text and not _is_a_name(side) for side in after)
        if is_an_equation or (len(sides) == 1 and chain.links):
            return replace(found, strength=Strength.NONE)
        found = self._weigher.weighed(found)
        is_on_the_way = end > 0 and sides[0].text and not sides[0].term and not _is_a_name(sides[0])  # as 0.7x = 0.5 is
        is_on_the_way = is_on_the_way and not _ONLY_PLUSES.fullmatch(without_mentions(sides[0].text))
        first = sides[0].term if sides[0].value is None else None
        if first and _is_an_unknown(first):
            if found.value == 1:  # the total that fixes a density's constant
                return replace(found, strength=Strength.NONE)
            is_on_the_way = True
        is_weak = bool(is_on_the_way) and not found.is_worked and len(sides) == 2
        is_weak |= found.value == 1 and "+" in passage.text and not found.quantities  # a check that all add up
        return replace(found, strength=min(found.strength, Strength.MENTIONED)) if is_weak else found

    def _valued(self, found: Candidate, chain: ReadChain) -> Candidate:
        """The candidate with the value that the chain ends in, and with what that was worked out from."""
        last, terms = chain.sides[-1], [side.term for side in chain.sides if side.term and side.value is not None]
        literal = lone_literal(terms[-1])
        parts = (self._reader.plain(part) for term in terms for part in list(walk(term))[1:])
        worked = (side for at, side in enumerate(chain.sides[:-1]) if side.value is not None or (at and not side.term))
        written = (number for side in worked for number in numbers_in_text(side.text) if number != last.value)
        is_derived = any(side.value is None for side in chain.sides[1:])
        is_plain = all(map(is_one_number, terms)) and not self._is_counted(terms)
        return replace(
            found,
            value=last.value,
            text=literal.text if literal and last.value == literal.value else last.text,
            literal=literal,
            chain=chain,
            inputs=frozenset({*written, *(each for each in parts if each is not None)}),
            is_worked=not all(map(is_one_number, terms)) or (len(terms) > 1 and not lone_literal(terms[0])),
            is_given=is_plain and not is_derived and last.value in self._givens,
        )

    def _is_counted(self, terms: Sequence[Term]) -> bool:
        """Whether a chain starts with a fraction of the student's own counts, as `6/8 = 0.75` does."""
        if len(terms) < 2 or not is_op(terms[0], "/"):
            return False
        top, bottom = (self._reader.plain(each) for each in children(terms[0]))
        if not (is_rational(top) and is_rational(bottom)) or bottom in (10, 100, 1000):
            return False
        return math.gcd(int(top), int(bottom)) > 1 and not self._givens.issuperset([top, bottom])


def _unread(found: Candidate) -> Candidate | None:
    """Something with digits that is no number. Among words, and with no arithmetic in it, it is not even a doubt."""
    passage = found.passage
    is_set_apart = bool(passage.links) or not (passage.context.lead or passage.context.trail)
    if (not is_set_apart and not _ARITHMETIC.search(passage.text)) or _OUTCOMES.fullmatch(passage.text):
        return None
    strength = Strength.OFFERED if is_set_apart else Strength.MENTIONED
    return replace(found, strength=strength, doubt=f"line {passage.row.line} could not be read to its end")


def _digits(side: Side) -> int:
    """The significant digits of a side that is one number; 0 for any other."""
    return literal.significant_digits if side.term and (literal := lone_literal(side.term)) else 0


def _is_one_quantity(term: Term) -> bool:
    return isinstance(term, Prob | Moment | Param) or is_argmax(term)


def _is_an_unknown(term: Term) -> bool:
    """Whether it is arithmetic on a constant that is yet to be found, as `9c` is."""
    return bool(parameters_in(term)) and not isinstance(term, Param) and not has_probability(term)


def _is_a_name(side: Side) -> bool:
    """Whether it is one quantity or one word, known or not."""
    if side.term:
        return _is_one_quantity(side.term)
    return lone_mention(side.text) is not None or (
        _NAME.fullmatch(side.text) is not None and not re.match(r"\\.?(?:frac|binom|sqrt)", side.text)
    )


def may_hide_a_value(side: Side) -> bool:
    """Whether it could not be read, and has digits but no probability."""
    if side.term or not side.text:
        return False
    has_digits = re.search(r"(?<![\w_])\d", _IN_ANY_FORMULA.sub("", side.text)) is not None
    return UNKNOWN_VALUE in side.text or (
        has_digits and without_mentions(side.text) == side.text and not _is_a_name(side)
    )
