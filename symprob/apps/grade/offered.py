"""Every value in a student's work, with how plainly it is offered as an answer. Nothing here knows the key."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from enum import IntEnum
from fractions import Fraction
from functools import cached_property

from symprob.apps.grade.assignment import SheetProblem
from symprob.apps.grade.code.computed import Computed
from symprob.apps.grade.event_phrases import mentions, outline_of
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.rows import UNKNOWN_VALUE
from symprob.apps.grade.tidying import BREAK
from symprob.apps.grade.vocabulary import content_words, numbers_in_text, stems_in
from symprob.apps.grade.working import Checker, ReadChain, Side
from symprob.maths.numbers import (
    Scalar,
    absolute,
    divide,
    is_rational,
    multiply,
    order,
    parameters,
    enclosure,
    exact_text,
)
from symprob.model.terms import Const, Moment, Op, Prob, Term, children, has_probability, is_argmax, walk
from symprob.teaching.check.rounding.tolerance import Literal, is_within, lone_literal, rounds, truncates

_FLOAT_ERROR = Fraction(1, 10**12)
_LONGEST_QUOTE = 300

_ANSWER = re.compile(r"(?i)\b(?:answers?|ans|final|respuesta|resposta|ответ|antwort|réponse)\b|답|答")
_TOPIC = re.compile(
    r"(?i)pro?b|chance|likel|odds|percent|share|fraction|proportion|rate\b|expect|average|mean\b|deviation|varia|result"
    r"|\b(?:so|thus|hence|therefore)\b|вероятн|wahrscheinl|확률|概率|機率"
)
_LEADS_TO_A_VALUE = re.compile(
    r"(?i)(?:\b(?:is|are|be|was|equals?|to|gives?|gets?|got|have|yields?|of|at|es|é|est|ist|равна)|[:≈~])"
    r"(?: (?:an?|the|only|just|still|also|about|approx\w*|around|roughly|nearly|exactly|then|therefore|now|[:~≈]))*\W*$"
)
_REJECTS = re.compile(
    r"(?i)(?:\b(?:not|never|isn ' t|than|vs|versus|instead of|compared (?:to|with)|who (?:got|get|said)|unlike|above|below"
    r"|over|under|least|most|within|between|from|by|per|parts?|problem|question|exercise|section|chapter|page|figure"
    r"|table|equation|theorem|step|after|(?:up|\d) to))(?: (?:the|a|about|just|only|be|equal|to|\.))*\W*$"
)
_COUNTS_SOMETHING = re.compile(r"(?i)(?:decimal|places?|digits?|hours?|minutes?|points?|st|nd|rd|th)\b")
_GIVES_A_REASON = re.compile(
    r"(?i)(?:\b(?:because|since|whereas|while|although|we know|are told)|^\W*(?:if|given|note|recall))\b[^,]*$"
)
_CONCLUDES = re.compile(r"(?i)\b(?:so|thus|hence|therefore|then)\b")
_REMAINDER = re.compile(r"(?i)\b(?:remaining|the rest|conversely|check(?:ed|ing| that)|sanity|verif\w+)\b")
_FILLER = frozenset(
    [
        "so",
        "thus",
        "hence",
        "therefore",
        "about",
        "approximately",
        "approx",
        "roughly",
        "around",
        "or",
        "only",
        "just",
        "equal",
        "equals",
        "get",
        "gives",
        "which",
        "dollars",
        "dollar",
        "finally",
        "ans",
        "answer",
        "final",
        "total",
        "result",
    ]
)
_MOMENTS = {
    "SD": r"standard.?dev|\bs\.?d\b|\bstd|stdev|\bsigma\b|σ|(?<![a-z])sd(?![a-z])",
    "Var": r"variance|(?<![a-z])var(?![a-z])|\bV\s?[(\[]|(?:sigma|σ)\s?(?:\^\{?2|²)",
    "E": r"expect|average|(?<![a-z])(?:mean|avg|ev|ex|mu)(?![a-z])|\bE\s?[(\[]|μ",
}
_MOMENT = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in reversed(_MOMENTS.items())), re.I)


class Strength(IntEnum):
    """How plainly a value is offered."""

    NONE = 0  # rejected, or a number of another kind
    MENTIONED = 1
    OFFERED = 2  # worked out, shown by code, or the point of its sentence
    STATED = 3  # called the answer


@dataclass(eq=False)
class Candidate:
    """A value in the work. One with a `doubt` and no `value` stands for something that cannot be read."""

    passage: Passage
    strength: Strength
    value: Scalar | None = None
    text: str = ""  # the value as it was written
    literal: Literal | None = None  # if it is one number in digits, and so may be a rounding
    chain: ReadChain | None = None  # that ends in it
    quantities: tuple[Term, ...] = ()  # that its chain names
    name: str = ""  # a head of its chain that could not be matched, or its variable in code
    words: str = ""  # around it
    inputs: frozenset[Scalar] = field(default_factory=frozenset)
    is_worked: bool = False
    is_alone: bool = False  # no words stand around it
    is_given: bool = False
    is_stored: bool = False  # an output that we could not work out
    doubt: str = ""

    @property
    def is_a_percentage(self) -> bool:
        return self.text.endswith("%")

    @property
    def is_in_code(self) -> bool:
        return self.passage.row.kind == "value"

    @property
    def quote(self) -> str:
        row = self.passage.row
        text = row.result.source if row.result else self.passage.text if self.passage.links else row.text
        text = " ".join(text.replace(BREAK, " ").split())
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]} ..."

    @cached_property
    def moment(self) -> str:
        """`E`, `Var` or `SD`, if its name or the nearest words say that it is one."""
        result, context = self.passage.row.result, self.passage.context
        before = (result.before or context.before) if result else context.before
        nearest = (
            [*_MOMENT.finditer(self.name)][:1]
            or [*_MOMENT.finditer(before)][-1:]
            or [*_MOMENT.finditer(self.words)][:1]
        )
        return (nearest[0].lastgroup or "") if nearest else ""

    @cached_property
    def outline(self) -> str | None:
        """The form of the probability that heads its chain, if one does."""
        return next((outline_of(mention.event) for mention in mentions(self.name)), None)

    def stands_for(self, value: Scalar) -> bool:
        """Whether it is the value, or a rounding of it, as a share or as a percentage."""
        if self.value is None or parameters(value) or parameters(self.value):
            return self.value == value
        scaled = (value, multiply(value, 100), divide(value, 100))
        return any(self.is_a_rounding_of(each) for each in scaled)

    def is_a_rounding_of(self, value: Scalar) -> bool:
        """Whether it is the value exactly, rounded, cut off, or as a float holds it."""
        assert self.value is not None
        if not order(self.value, value):
            return True
        if self.literal is None or order(multiply(self.value, value), 0) <= 0:
            return False
        size, digits = absolute(value), self.literal.significant_digits
        is_cut = digits >= 2 and truncates(self.literal, size)
        return rounds(self.literal, size) or is_cut or (digits >= 12 and is_within(_FLOAT_ERROR, self.value, value))

    def agrees_with(self, other: "Candidate") -> bool:
        """Whether the two are one value, perhaps in two forms."""
        if self.value is None or other.value is None:
            return False
        return self.stands_for(other.value) or other.stands_for(self.value)

    def is_used_by(self, other: "Candidate") -> bool:
        """Whether the other was worked out from this one."""
        if self.name and len(self.name) > 3 and self.name.replace(" ", "") in other.passage.text.replace(" ", "")[1:]:
            return True
        if not is_rational(self.value):
            return False
        near = (each for each in other.inputs if is_rational(each))
        return any(
            is_within(Fraction(1, 100), each, self.value * scale)
            for each in near
            for scale in (1, 100, Fraction(1, 100))
        )


class CandidateReader:
    """Turns the passages of one problem into candidates."""

    def __init__(self, problem: SheetProblem, checker: Checker) -> None:
        self.problem, self.checker = problem, checker
        self.topic = frozenset(each for each in stems_in(problem.text) if each[0].isalpha())

    def candidates(self, passages: Sequence[Passage]) -> Iterator[Candidate]:
        for passage in passages:
            row = passage.row
            if passage.name:
                self.checker.define(passage)
            elif row.kind == "picture":
                yield Candidate(passage, Strength.MENTIONED, doubt="the answer may be in a picture")
            elif passage.fault:
                yield Candidate(passage, Strength.OFFERED, doubt=f"line {row.line} could not be read: {passage.fault}")
            elif row.result:
                yield from self._of_code(passage, row.result)
            elif passage.links or re.search(rf"[\d¼-¾⅐-⅞{UNKNOWN_VALUE}]", passage.text):
                yield from self._of_chain(passage, self.checker.read(passage))

    def _of_code(self, passage: Passage, result: Computed) -> Iterator[Candidate]:
        words = f"{result.before} {result.after}".strip() or f"{passage.context.before} {result.comment}"
        found = Candidate(
            passage, Strength.OFFERED if result.is_shown else Strength.MENTIONED, name=result.name, words=words
        )
        line, percent = passage.row.line, "%" if result.is_percent else ""
        if result.is_random:
            yield from (
                [replace(found, doubt=f"the output of line {line} comes from a simulation")] if result.is_shown else ()
            )
        elif result.disagrees:
            yield replace(
                found, doubt=f"the stored output of line {line} is not what its code gives", text=result.printed
            )
        elif result.value is None and (side := self.checker.side(result.printed + percent)).value is not None:
            yield self._valued(replace(found, is_stored=True), ReadChain((side,)))
        elif result.value is None or isinstance(result.value, bool):
            if result.is_shown and result.value is None:
                yield replace(
                    found, strength=Strength.MENTIONED, doubt=f"the code in line {line} is not plain arithmetic"
                )
        elif (formula := self.checker.side(f"({result.formula})/100" if percent else result.formula)).value is not None:
            sides = [formula]
            if result.places is not None or (percent and not result.inputs):
                sides.append(self.checker.side(_in_digits(result.value, result.places) + percent))
            found = self._valued(found, ReadChain(tuple(sides), ("≈",) * (len(sides) - 1)))
            found.inputs |= result.inputs
            if len(sides) == 1 and found.is_worked:
                found.literal, found.text = None, _shown(result.value) + percent
            is_a_check = found.value == 1 and "+" in result.formula
            if result.is_one_of_many or is_a_check or (found.is_given and result.name and not found.is_worked):
                found.strength = Strength.MENTIONED
            yield found

    def _of_chain(self, passage: Passage, chain: ReadChain) -> Iterator[Candidate]:
        sides, context = chain.equal_sides, passage.context
        heads = [side for side in sides if side.value is None and side.text]
        found = Candidate(
            passage,
            Strength.OFFERED,
            quantities=tuple(side.term for side in (sides[0], sides[-1]) if side.term and _is_one_quantity(side.term)),
            name=next(
                (each.text for each in heads[:1] if each in (sides[0], sides[-1]) and not _may_hide_a_value(each)), ""
            ),
            words=f"{context.before} {context.trail}",
        )
        end = max((at for at, side in enumerate(sides) if side.value is not None), default=None)
        unread = [side for side in sides[0 if end is None else end + 1 :] if _may_hide_a_value(side)]
        if (unread and (end is not None or unread[-1] is sides[-1])) or (
            end is None and not sides[-1].text and found.name
        ):
            is_set_apart = bool(passage.links) or not (context.lead or context.trail)
            if is_set_apart or re.search(rf"[-+*/×·^{UNKNOWN_VALUE}]|\\", passage.text):
                strength = Strength.OFFERED if is_set_apart else Strength.MENTIONED
                yield replace(found, strength=strength, doubt=f"line {passage.row.line} could not be read to its end")
        elif end is not None:
            found = self._valued(found, ReadChain(sides[: end + 1], chain.links[:end], chain.doubts))
            found.strength = self._strength(found, chain, end)
            yield found
        for side in chain.sides[len(sides) :]:
            if side.value is not None:
                yield self._valued(Candidate(passage, Strength.NONE), ReadChain((side,)))

    def _valued(self, found: Candidate, chain: ReadChain) -> Candidate:
        """The candidate with the value that the chain ends in, and with what that was worked out from."""
        last, terms = chain.sides[-1], [side.term for side in chain.sides if side.term and side.value is not None]
        assert last.term is not None
        literal = lone_literal(last.term)
        parts = (part for term in terms for part in list(walk(term))[1:])
        inputs = {value for part in parts if (value := self.checker.arithmetic.plain(part)) is not None}
        inputs |= {number for side in chain.sides[1:-1] if side.term is None for number in numbers_in_text(side.text)}
        is_worked = any(not _is_one_number(term) for term in terms) or (len(terms) > 1 and not lone_literal(terms[0]))
        text = literal.text if literal and last.value == literal.value else last.text
        return replace(
            found,
            value=last.value,
            text=text,
            literal=literal,
            chain=chain,
            inputs=frozenset(inputs),
            is_worked=is_worked or (found.is_in_code and not literal),
            is_given=all(map(_is_one_number, terms)) and last.value in self.problem.givens,
        )

    def _strength(self, found: Candidate, chain: ReadChain, end: int) -> Strength:
        passage, context = found.passage, found.passage.context
        is_an_equation = any(side.text and not _is_a_name(side) for side in chain.equal_sides[end + 1 :])
        is_a_bound = len(chain.links) > 0 and end == 0 and chain.links[0] not in "=≈"
        is_rejected = not found.name and (_REJECTS.search(context.lead) is not None and not passage.links)
        if is_an_equation or is_a_bound or is_rejected or _COUNTS_SOMETHING.match(context.trail):
            return Strength.NONE
        is_first = not context.sentence[1]
        sentence = f"{context.lead if passage.links else context.before} {context.after}"
        found.is_alone = _FILLER.issuperset(
            each
            for each in content_words(sentence if context.lead or not is_first else context.after)
            if each[0].isalpha()
        )
        clause = _CONCLUDES.split(context.before)[-1]
        if passage.row.kind == "table" or passage.is_aside or _GIVES_A_REASON.search(clause):
            return Strength.MENTIONED
        is_stressed = any(found.text in each and len(each) < len(found.text) + 20 for each in passage.row.stressed)
        is_led_to = not context.lead or _LEADS_TO_A_VALUE.search(context.lead) is not None
        if _ANSWER.search(f"{clause} {found.name}") and is_led_to and not _ANSWER.search(self.problem.text):
            return Strength.STATED
        if _REMAINDER.search(context.before) and not _REMAINDER.search(self.problem.text):
            return Strength.MENTIONED
        if (
            end
            and not _is_a_name(chain.sides[0])
            and chain.sides[0].term is None
            and chain.sides[0].text
            and not found.is_worked
        ):
            return Strength.MENTIONED  # an equation on the way, such as 0.7x = 0.5
        is_derived = len(chain.sides) > 2 and any(side.value is None for side in chain.sides[1:])
        if (
            found.is_given
            and not is_derived
            and (found.name or not (found.is_alone or is_stressed or self._is_the_point(found)))
        ):
            return Strength.MENTIONED
        is_offered = found.is_alone or is_stressed or bool(passage.links) or self._is_the_point(found)
        return Strength.OFFERED if is_offered else Strength.MENTIONED

    def _is_the_point(self, found: Candidate) -> bool:
        """Whether its sentence is about what was asked, and is there to give this value."""
        context = found.passage.context
        sentence = f"{context.before} {context.after}"
        shared = len(stems_in(sentence) & self.topic)
        is_led_to = _LEADS_TO_A_VALUE.search(context.lead or context.before) is not None
        if found.is_given:
            return (
                is_led_to
                and _CONCLUDES.search(context.before) is not None
                and _TOPIC.search(context.before) is not None
            )
        is_whole = found.literal is not None and found.literal.is_whole
        return (is_led_to or not is_whole) and (_TOPIC.search(sentence) is not None or shared > 1)


def _is_one_quantity(term: Term) -> bool:
    return isinstance(term, Prob | Moment) or is_argmax(term)


def _is_one_number(term: Term) -> bool:
    """Whether it is a number in digits, or a fraction of two whole ones."""
    if isinstance(term, Op) and term.operator == "/":
        return all((literal := lone_literal(each)) is not None and literal.is_whole for each in children(term))
    return isinstance(term, Const) or lone_literal(term) is not None


def _is_a_name(side: Side) -> bool:
    """Whether it is one quantity or one word, known or not."""
    if side.term:
        return _is_one_quantity(side.term)
    whole = next(mentions(side.text), None)
    is_one_call = re.fullmatch(r"\\?\w+\s?(?:[(\[][^()\[\]]*[)\]])?|[\w{}\\ ]+", side.text) is not None
    return (whole is not None and (whole.start, whole.end) == (0, len(side.text))) or (
        is_one_call and not side.text[0].isdecimal()
    )


def _may_hide_a_value(side: Side) -> bool:
    """Whether it could not be read, and has digits outside its probabilities."""
    if (side.term is not None and has_probability(side.term)) or side.term is not None or not side.text:
        return False
    outside, at = "", 0
    for mention in mentions(side.text):
        outside, at = outside + side.text[at : mention.start] + " P ", mention.end
    outside += side.text[at:]
    has_digits = re.search(rf"(?<![\w_^{{])\d|\{{\d|{UNKNOWN_VALUE}", outside) is not None
    return (has_digits and " P " not in outside and not _is_a_name(side)) or UNKNOWN_VALUE in outside


def _in_digits(value: Scalar, places: int | None) -> str:
    """A value that code has rounded, with its trailing zeros."""
    if not is_rational(value) or places is None:
        return _shown(value)
    whole, part = divmod(int(abs(value) * 10 ** max(places, 0)), 10 ** max(places, 0))
    return f"{'-' if value < 0 else ''}{whole}" + (f".{part:0{places}}" if places > 0 else "")


def _shown(value: Scalar) -> str:
    """The number to the digits that R would print."""
    if not is_rational(value):
        return exact_text(value) if parameters(value) else _shown(enclosure(value)[0])
    return f"{Context(7).divide(Decimal(value.numerator), Decimal(value.denominator)):f}"
