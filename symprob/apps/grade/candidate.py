"""A value in a student's work that may be an answer."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from functools import cached_property

from symprob.apps.grade.chain_reading import ReadChain, Side
from symprob.apps.grade.event_phrases import outline_of, probability_mentions, without_mentions
from symprob.apps.grade.extract import Passage
from symprob.maths.numbers import (
    Scalar,
    absolute,
    divide,
    infinite_sign,
    is_rational,
    multiply,
    order,
    parameters,
    sign,
)
from symprob.model.terms import Const, Term, children, is_op
from symprob.teaching.check.rounding.tolerance import Literal, is_within, lone_literal, rounds, truncates

_FLOAT_DIGITS = 12  # that a computer's arithmetic can be trusted to keep
_COPIED = Fraction(1, 100)  # a number this close to a result may be that result, rounded
_MISCOPIED = Fraction(1, 20)
_MOMENTS = {
    "Var": (
        r"vari[aâ]n(?!t)|(?<![a-z])var[xy]?(?![a-z])|\b(?:V|(?-i:D))\s?[(\[]|(?:sigma|σ)\s?(?:\^\{?2|²)"
        r"|дисперс|方差|분산"
    ),
    "SD": (
        r"standard?.?(?:dev|abw|afw)|\bs\.d\b|\bstd|stdev|\bsigma\b|σ|(?<![a-z])sd(?![a-z])"
        r"|desvia|desvio|deviazione|écart|simpangan|отклонени|标准差|標準差|표준 ?편차"
    ),
    "E": (
        r"expect|average|(?<![a-z])(?:mean|avg|ev|ex|mu)(?![a-z]| ?\^ ?2)|\b(?:E|(?-i:M))\s?[(\[]|μ"
        r"|esp[eé]ra[nd]|\bm[eé]dia\b|moyenne|erwartung|mittelwert|verwachting|rata-?(?:an|rata)|harapan"
        r"|ожидани|средне[ем]|期望|均值|평균|기댓값"
    ),
}
_SHORTCUT = re.compile(
    r"E[(\[].+(?:\^\{?2\}?|²)[)\]][-−–][(\[]?(?:E[(\[].+[)\]]|μ|\\mu)(?:\^\{?2\}?|²)"
)  # E[X²] - E[X]²
_MOMENT = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in _MOMENTS.items()), re.I)


class Strength(IntEnum):
    """How plainly a value is offered."""

    NONE = 0  # rejected, or a number of another kind
    MENTIONED = 1
    OFFERED = 2  # worked out, shown by code, or the point of its sentence
    STATED = 3  # called the answer


@dataclass(eq=False)
class Candidate:
    """One with a `doubt` and no `value` stands for something that cannot be read."""

    passage: Passage
    strength: Strength
    value: Scalar | None = None
    text: str = ""  # the value as it was written
    literal: Literal | None = None  # if it is one number in digits, and so may be a rounding
    chain: ReadChain | None = None  # that ends in it
    quantities: tuple[Term, ...] = ()  # that its chain names
    name: str = ""  # what heads its chain, or its variable in code
    formula: str = ""  # what an earlier chain with no value says that its name equals
    words: str = ""  # around it
    inputs: frozenset[Scalar] = field(default_factory=frozenset)  # the numbers that it was worked out from
    is_worked: bool = False
    is_alone: bool = False  # no words that matter stand around it
    is_led_to: bool = False  # by words such as `the probability is`
    is_given: bool = False
    is_stored: bool = False  # an output that we could not work out
    doubt: str = ""

    @classmethod
    def of_number(cls, passage: Passage, side: Side) -> "Candidate":
        """A number that is not offered at all."""
        return cls(passage, Strength.NONE, side.value, side.text, lone_literal(side.term) if side.term else None)

    @property
    def is_a_percentage(self) -> bool:
        return self.text.endswith("%")

    @property
    def is_in_code(self) -> bool:
        return self.passage.row.kind == "value"

    @property
    def is_bare(self) -> bool:
        """Whether it is a number with no words, name or working."""
        return self.is_alone and not (self.is_worked or self.name or self.is_in_code)

    @property
    def is_derived(self) -> bool:
        """Whether its chain goes through a formula in probabilities."""
        return self.chain is not None and any([*probability_mentions(side.text)] for side in self.chain.sides[1:])

    @property
    def place(self) -> tuple[int, ...]:
        """What puts candidates in reading order."""
        return *self.passage.row.place, self.passage.span.last, -self.passage.span.left

    @property
    def working(self) -> Term:
        """The first side of its chain that is only numbers."""
        assert self.chain is not None
        return next(side.term for side in self.chain.sides if side.term and side.value is not None)

    @property
    def clause(self) -> str:
        """The words that are said of it, with its name."""
        context = self.passage.context
        lead = re.split("[,;]", context.lead)[-1]
        return f"{lead} {self.name} {re.split(r'[,;(]|because|since', context.trail)[0]}"

    @cached_property
    def moment(self) -> str:
        """`E`, `Var` or `SD`, if its name or the nearest words say that it is one."""
        if _SHORTCUT.fullmatch(self.name.replace(" ", "")[:200]):
            return "Var"
        result = self.passage.row.result
        before = (result and result.before) or self.passage.context.before
        named, nearest = _MOMENT.search(self.name), [*_MOMENT.finditer(f"{before} {self.name}")][-1:]
        found = named or next(iter(nearest), None) or _MOMENT.search(self.words if result else self.clause)
        return (found and found.lastgroup) or ""

    @cached_property
    def outline(self) -> str | None:
        """The form of the probability that heads its chain, if one does. A quotient of two is a conditional one."""
        outlines = [outline_of(mention.event) for mention in probability_mentions(self.name)]
        if len(outlines) > 1:
            return "|" if re.search(r"/|frac", without_mentions(self.name)) else ""
        return next(iter(outlines), None)

    def is_a_rounding_of(self, value: Scalar) -> bool:
        """Whether it is the value exactly, rounded, cut off, or as a float holds it."""
        if self.value is None or parameters(value) or parameters(self.value):
            return self.value == value
        if not order(self.value, value):
            return True
        if self.literal is None or infinite_sign(value) or sign(self.value) * sign(value) <= 0:
            return False
        size, digits = absolute(value), self.literal.significant_digits
        is_a_float = is_a_float_for(self.literal, size)
        return rounds(self.literal, size) or (digits > 1 and truncates(self.literal, size)) or is_a_float

    def stands_for(self, value: Scalar) -> bool:
        """Whether it is a rounding of the value, as a share or as a percentage."""
        return any(map(self.is_a_rounding_of, (value, multiply(value, 100), divide(value, 100))))

    def agrees_with(self, other: "Candidate") -> bool:
        """Whether the two are one value, perhaps in two forms."""
        if self.value is None or other.value is None:
            return False
        return self.stands_for(other.value) or other.stands_for(self.value)

    def is_near(self, other: "Candidate") -> bool:
        """Whether the two are so close that they are two tries at one quantity, or one is a miscopy."""
        return is_rational(self.value) and is_rational(other.value) and is_within(_MISCOPIED, self.value, other.value)

    def is_used_by(self, other: "Candidate") -> bool:
        """Whether the other was worked out from this one, by its name or by its value."""
        working = f"{other.passage.text};{other.formula * (self.name != other.name)}"
        if len(self.name) > 3 and self.name.replace(" ", "") in working.replace(" ", "")[1:]:
            return True
        inputs = other.inputs_in_order
        return any((at := bisect_left(inputs, low)) < len(inputs) and inputs[at] <= high for low, high in self._copies)

    @cached_property
    def inputs_in_order(self) -> list[Fraction | int]:
        return sorted(filter(is_rational, self.inputs))

    @cached_property
    def _copies(self) -> list[tuple[Fraction, Fraction]]:
        """The ranges in which a number may be this one, rounded, as a share or as a percentage."""
        if not is_rational(self.value):
            return []
        forms = (Fraction(self.value) * scale for scale in (Fraction(1), Fraction(100), Fraction(1, 100)))
        return [(each - abs(each) * _COPIED, each + abs(each) * _COPIED) for each in forms]


def is_a_float_for(literal: Literal, size: Scalar) -> bool:
    """Whether it is a computer's long output for the value, whose last digits are noise."""
    is_long = literal.significant_digits >= _FLOAT_DIGITS and not literal.is_whole
    return is_long and is_within(Fraction(1, 10**_FLOAT_DIGITS), literal.value, size)


def moments_in(text: str) -> list[str]:
    """Which of `E`, `Var` and `SD` the text speaks of, in order."""
    return list(dict.fromkeys(each.lastgroup or "" for each in _MOMENT.finditer(text)))


def is_finite_constant(value: Scalar) -> bool:
    return not parameters(value) and not infinite_sign(value)


def is_one_number(term: Term) -> bool:
    """Whether it is a number in digits, or a fraction of two whole ones."""
    if is_op(term, "/"):
        return all((literal := lone_literal(each)) is not None and literal.is_whole for each in children(term))
    return isinstance(term, Const) or lone_literal(term) is not None


def distinct_values(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The candidates, with each value that is only said again joined to the one before it."""
    groups: list[list[Candidate]] = []
    for each in candidates:
        if groups and each.agrees_with(groups[-1][-1]):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def final_results(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The different values that nothing later is worked out from."""
    groups = distinct_values(candidates)
    return [
        group
        for at, group in enumerate(groups)
        if not any(group[-1].is_used_by(each) for later in groups[at + 1 :] for each in later)
    ]
